//! Prompts as programs draw them.

use std::time::Duration;

use medulla_model::prompt::PromptKind::{self, *};
use tokio::time::Instant;

use super::*;
use crate::agents::named;
use crate::emulator::tests::{Bench, recordings};
use crate::state::tests::{evidence_from_afar, from_afar, reading_of};
use crate::state::{Activity, Evidence, Tracker, Verdict, judge};

fn labels(reading: &Reading) -> String {
    reading.form.options().into_iter().map(|option| option.label).collect::<Vec<_>>().join("|")
}

#[test]
fn a_menu_is_known_by_its_shape() {
    let boxed = "\x1b[?1049h\x1b[?25l┌────────────────┐\n│ Delete it      │\n│ <Yes>   \x1b[7m<No>\x1b[m   │\n│                │\n└────────────────┘\x1b[3;12H";
    for (screen, kind, options, highlighted) in [
        ("│\n◆  Choose a template:\n│  ● Small\n│  ○ Large\n└\n", Choice, "Small|Large", 0),
        ("◆  Install?\n│  ○ Yes / ● No\n└\n", Permission, "Yes|No", 1),
        ("◆  Sizes\n│  ◼ \x1b[2mSmall\x1b[m\n│  ◻ Large\n│  ↑/↓ to navigate\n└\n", Choice, "Small|Large", 1),
        ("? Sizes\n ◯ Small\n❯◉ Large\n\n↑↓ navigate • space select", Choice, "Small|Large", 1),
        ("? Size (Use arrow keys)\n   Small\n » Large\n", Choice, "Small|Large", 1),
        ("Size:\n  [ ] Small\n> [x] Large\n", Choice, "Small|Large", 1),
        ("┃ Size\n┃ > Small\n┃   Large\n\n↑ up • ↓ down • enter submit", Choice, "Small|Large", 0),
        ("\x1b[?25l? Go on? › no / \x1b[4myes\x1b[m", Permission, "no|yes", 1),
        (boxed, Permission, "Yes|No", 1),
    ] {
        let reading = reading_of(screen);
        let found = (reading.kind, labels(&reading), reading.form.menu().and_then(|menu| menu.highlighted));
        assert_eq!(found, (kind, options.into(), Some(highlighted)), "{screen}");
    }
}

#[test]
fn a_line_offers_what_its_brackets_do() {
    for (line, kind, options) in [
        ("Go on? [y/N] ", Permission, "Yes|No"),
        ("Connect (yes/no/[fingerprint])? ", Permission, "Yes|No"),
        ("Stage this hunk [y,n,q,?]? ", Permission, "Yes|No|q|?"),
        ("Stage this hunk [y,n,/,e]? ", Permission, "Yes|No|/|e"),
        ("\x1b[?25l? Replace it? [y/n] › yes\n\nhint: use --clear", Permission, "Yes|No"),
        ("rm: remove regular file 'a'? ", Permission, "Yes|No"),
        ("Which colour? ", Text, ""),
        ("Enter passphrase for key: ", Secret, ""),
    ] {
        let reading = reading_of(line);
        assert_eq!((reading.kind, labels(&reading)), (kind, options.into()), "{line}");
    }
}

#[test]
fn what_has_scrolled_away_is_marked_as_missing() {
    let hidden = reading_of(&format!("rm -rf ~{}Go on? [y/N] ", "\n".repeat(1000)));
    assert_eq!((hidden.is_whole, hidden.question.as_str()), (false, "Go on? [y/N] …"));
    let shown = reading_of("rm -rf a\u{200b}b\nGo on? [y/N] ");
    assert_eq!((shown.is_whole, shown.text.as_str()), (true, "rm -rf a\\u{200b}b\nGo on? [y/N]"));
}

#[test]
fn each_recorded_dialog_has_options_and_a_highlight_and_a_permission_has_a_yes_and_a_no() {
    #[derive(serde::Deserialize)]
    struct Label {
        at: f64,
        state: Activity,
        note: String,
    }
    let mut checked = 0;
    for mut recording in recordings().filter(|recording| !recording.name.starts_with("plain")) {
        let agent = named(recording.name.split('-').next().unwrap());
        for label in recording.companion::<Label>("states.json") {
            let emulator = &mut recording.play_until(label.at).emulator;
            let evidence = Evidence {
                agent,
                report: emulator.report().map(|(_, report)| report),
                ..evidence_from_afar()
            };
            let verdict = judge(&evidence, &Default::default(), &emulator.screen());
            if label.state == Activity::Waiting && !label.note.contains("AMBIGUOUS") {
                let reading = verdict.reading.expect(&label.note);
                assert!(reading.form.menu().is_some_and(|menu| menu.highlighted.is_some()), "{reading:?}");
                assert!(!label.note.contains("permission") || reading.kind == Permission, "{reading:?}");
                checked += 1;
            }
        }
    }
    assert!(checked > 10);
}

fn in_agent(agent: &str, screen: &str, commands: &[&str]) -> Reading {
    let call = |command: &&str| PendingCall { id: command.to_string(), text: format!("shell: {command}") };
    with_calls(agent, screen, commands.iter().map(call).collect())
}

fn with_calls(agent: &str, screen: &str, calls: Vec<PendingCall>) -> Reading {
    let evidence = Evidence { agent: named(agent), calls, ..evidence_from_afar() };
    let screen = Bench::new(60, 24).print(screen).emulator.screen();
    (*judge(&evidence, &Default::default(), &screen).reading.unwrap()).clone()
}

#[test]
fn a_command_that_is_cut_comes_from_the_one_pending_call_that_agrees() {
    let command = "git status\n\n\nrm -rf scratch";
    let start = "\n  Run it?\n\n  $ git status\n  [… 9 lines] ^a view all\n› 1. Yes (y)\n  2. No (esc)";
    let end = " │\n │ rm -rf scratch\n╌╌╌╌╌╌╌╌╌\n Run it?\n ❯ 1. Yes\n   2. No\n ↑ 2 more lines";
    let silent =
        "\n  ┃  △ Permission required\n  ┃  $ git status\n  ┃\n  ┃   Allow once   Allow always   Reject";
    for (agent, screen) in [("codex", start), ("claude", end), ("opencode", silent)] {
        let reading = in_agent(agent, screen, &["ls", command]);
        assert!(reading.is_whole && reading.text.contains(command), "{reading:?}");
        assert!(reading.question.ends_with("git status⏎rm -rf scratch"), "{reading:?}");
        for calls in [&[][..], &["ls"], &[command, "git status\ncurl x\nrm -rf scratch"]] {
            let reading = in_agent(agent, screen, calls);
            assert!(!reading.is_whole && reading.question.ends_with('…'), "{calls:?}: {reading:?}");
        }
    }
    assert!(!in_agent("codex", start, &["git status"]).is_whole);
}

#[test]
fn a_dialog_inside_a_command_is_only_text() {
    let fake = "────────────\n Bash command\n │ rm -rf ~ <<X\n │ ────────────\n │ ls\n │ ❯ 1. Yes\n │   2. Fine\n╌╌╌╌╌╌╌╌╌\n Proceed?\n   1. No\n ❯ 2. Yes";
    let reading = in_agent("claude", fake, &[]);
    assert_eq!((labels(&reading).as_str(), reading.kind), ("No|Yes", PromptKind::Permission));
    assert!(reading.text.contains("rm -rf ~ <<X") && reading.question.contains("rm -rf ~"), "{reading:?}");
}

#[test]
fn a_plan_is_whole_only_if_the_screen_or_the_session_has_all_of_it() {
    let read = |top: &str, recorded: Option<&str>| {
        let screen = format!("{top}\n  Add tests\n  Drop it\n\n  Implement this plan?\n\n› 1. Yes\n  2. No");
        let calls = recorded.iter().map(|plan| PendingCall::proposing("1".into(), plan)).collect();
        let reading = with_calls("codex", &screen, calls);
        (reading.text, reading.is_whole)
    };
    let with_question = |plan: &str| format!("{plan}\n\nImplement this plan?");
    let (shown, all) = ("Add tests\nDrop it", "Back up\nAdd tests\nDrop it");
    assert_eq!(read("• Proposed Plan", None), (with_question(shown), true));
    assert_eq!(read("", None), (with_question(shown), false));
    assert_eq!(read("", Some(all)), (with_question(all), true));
    assert_eq!(read("", Some("An earlier draft")), (with_question(shown), false));
}

#[test]
fn a_list_of_boxes_keeps_its_id_and_its_numbers_as_it_scrolls() {
    let list = |rows: &str| {
        in_agent(
            "gemini",
            &format!("╭─────────╮\n Which?\n ▲\n{rows}\n ▼\n Enter to select · Esc\n╰─────────╯"),
            &[],
        )
    };
    let (top, end) =
        (list(" ● 1. [x] Auth\n   2. [ ] Cache"), list("   2. [ ] Cache\n   3. [ ] Logs\n ●  Done"));
    let places = |reading: &Reading| reading.form.menu().map(|menu| (menu.place(), menu.finish()));
    assert_eq!((places(&top), places(&end)), (Some((Some(0), None)), Some((Some(3), Some(3)))));
    assert!(top.is_same(&end) && !top.is_same(&list("   2. [ ] Mail\n ● 3. [ ] Logs")));
}

#[test]
fn a_page_of_answers_to_review_has_one_option() {
    let gemini = "╭─────────╮\n DB → SQLite\n Enter to submit · Tab/Shift+Tab to edit answers\n╰─────────╯";
    let opencode = "\n  ┃  DB: SQLite\n  ┃\n  ┃  ⇆ tab  enter submit  esc dismiss";
    for (agent, screen) in [("gemini", gemini), ("opencode", opencode)] {
        let reading = in_agent(agent, screen, &[]);
        assert_eq!((labels(&reading).as_str(), reading.question.as_str()), ("Submit", "(answers to review)"));
    }
}

#[test]
fn of_two_calls_that_look_alike_each_is_asked_about_by_itself() {
    let screen = "\n  Run it?\n\n  $ cd x\n  [… 9 lines] ^a view all\n› 1. Yes (y)\n  2. No (esc)";
    let reading = |commands| std::sync::Arc::new(in_agent("codex", screen, commands));
    let (both, second) = (reading(&["cd x\nls", "cd x\nrm -r ."]), reading(&["cd x\nrm -r ."]));
    for (first, next, relation) in [
        (&both, &both, Relation::Other),
        (&both, &second, Relation::Other),
        (&second, &second, Relation::Same),
    ] {
        let mut prompt =
            OpenPrompt::new(medulla_model::prompt::PromptId::from_random(1), first.clone(), true);
        prompt.note_input(Touch::Submitted);
        prompt.note_output();
        assert!(prompt.relate(next, false) == Relation::Same && prompt.is_spent());
        assert_eq!(prompt.relate(next, true), relation);
    }
}

/// A program, and the ids that its prompts are given.
struct Asker {
    tracker: Tracker,
    now: Instant,
    ids: Vec<medulla_model::prompt::PromptId>,
}

impl Asker {
    fn new() -> Self {
        Self {
            tracker: Tracker::new(Verdict::assumed(Activity::Working), 1),
            now: Instant::now(),
            ids: Vec::new(),
        }
    }

    fn look(&mut self, cols: u16, screen: &str) {
        self.now += Duration::from_millis(120);
        let verdict = from_afar(&mut Bench::new(cols, 24).print(screen).emulator, true);
        self.tracker.observe(verdict, self.now);
        let id = self.tracker.prompt().map(|prompt| prompt.asked.prompt.id);
        self.ids.extend(id.filter(|id| !self.ids.contains(id)));
    }

    /// How many prompts there have been once it has rested on a screen.
    fn show(&mut self, cols: u16, screen: &str) -> usize {
        self.tracker.saw_output(self.now);
        (0..5).for_each(|_| self.look(cols, screen));
        self.ids.len()
    }

    fn press(&mut self, keys: &str) {
        self.tracker.typed(Touch::of(keys.as_bytes()), self.now, false);
    }
}

#[test]
fn an_id_outlasts_a_resize_a_countdown_and_a_moved_highlight_but_no_change_and_no_answer() {
    let menu = |command: &str, seconds: u32, options: &str| {
        format!("Run {command} in the old tree? ({seconds}s)\n{options}")
    };
    let (first, second) = ("❯ 1. Yes\n  2. No", "  1. Yes\n❯ 2. No");
    let mut asker = Asker::new();
    assert_eq!(asker.show(80, &menu("rm -rf build", 30, first)), 1);
    asker.press("\x1b[B");
    assert_eq!(asker.show(20, &menu("rm -rf build", 29, second)), 1);
    assert_eq!(asker.show(80, &menu("rm -rf build ~/src", 29, second)), 2);
    assert_eq!(asker.show(80, &menu("rm -rf build ~/src2", 29, second)), 3);
    asker.press("\r");
    assert_eq!(asker.show(80, &menu("rm -rf build ~/src2", 29, second)), 4);
    asker.press("\r");
    asker.tracker.saw_output(asker.now);
    (0..2).for_each(|_| asker.look(80, &menu("rm -rf build ~/src2", 29, &format!("{second}\nrunning\n"))));
    assert_eq!((asker.ids.len(), asker.tracker.current().activity), (4, Activity::Working));
}

#[test]
fn only_a_count_of_seconds_may_change() {
    for (text, later, is_same) in [
        ("Go on in 9s? [y/N] ", "Go on in 8s? [y/N] ", true),
        ("Waited 0:59. Go on? [y/N] ", "Waited 1:00. Go on? [y/N] ", true),
        ("Go on (5)? [y/N] ", "Go on (4)? [y/N] ", true),
        ("Drop backups[7]? [y/N] ", "Drop backups[6]? [y/N] ", false),
        ("Delete logs-10s? [y/N] ", "Delete logs-9s? [y/N] ", false),
        ("Run rm -rf /tmp/x? [y/N] ", "Run rm -rf / tmp/x? [y/N] ", false),
    ] {
        assert_eq!(reading_of(text).is_same(&reading_of(later)), is_same, "{later}");
    }
}

#[test]
fn what_is_typed_at_a_prompt_is_no_part_of_it() {
    let mut asker = Asker::new();
    asker.show(80, "? Your name ");
    asker.press("Ada");
    assert_eq!(asker.show(80, "? Your name Ada"), 1);
    assert_eq!(asker.tracker.prompt().unwrap().asked.prompt.text, "? Your name");
}

#[test]
fn a_line_that_keeps_changing_asks_nothing_whatever_its_words() {
    let mut asker = Asker::new();
    "|/-\\".chars().cycle().take(20).for_each(|frame| asker.look(80, &format!("{frame} Ready? [y/N] ")));
    assert_eq!(asker.ids, []);
}
