//! Recordings of real programs, against model-labelled states.

use std::time::Duration;

use medulla_os::Tty;

use super::rules::Rules;
use super::*;
use crate::emulator::Emulator;
use crate::emulator::tests::{Bench, recordings};

#[derive(serde::Deserialize)]
struct Label {
    at: f64,
    state: Activity,
    note: String,
}

/// The verdict on a program behind ssh, of whose processes and terminal nothing can be known.
pub fn from_afar(emulator: &mut Emulator, is_told: bool) -> Verdict {
    let mut screen = (*emulator.screen()).clone();
    let report = emulator.report().filter(|_| is_told).map(|(_, report)| report);
    screen.title.retain(|_| is_told);
    judge(&Evidence { report, flow: emulator.flow(), ..evidence_from_afar() }, &Rules::default(), &screen)
}

pub fn evidence_from_afar() -> Evidence {
    let tty = Tty {
        takes_keys: true,
        echo_is_off: true,
        is_transparent: true,
        is_being_read: false,
        has_unread: false,
    };
    let foreground =
        Foreground { names: vec!["ssh".into()], is_bare: false, is_polling: true, is_stopped: false };
    Evidence {
        report: None,
        tty,
        foreground,
        agent: None,
        has_shown_input_box: false,
        is_agent_new: false,
        silent_for: Duration::ZERO,
        calls: Vec::new(),
        earlier: EarlierPrompts::default(),
        flow: Default::default(),
    }
}

#[test]
fn recordings_give_their_labels_with_and_without_reports_and_titles() {
    for is_told in [true, false] {
        let (mut checked, mut wrong) = (0, Vec::new());
        for mut recording in recordings() {
            for label in recording.companion::<Label>("states.json") {
                let verdict = from_afar(&mut recording.play_until(label.at).emulator, is_told);
                assert!(
                    verdict.activity != Activity::Waiting || !label.note.contains("TRAP"),
                    "{}",
                    recording.name
                );
                checked += 1;
                if verdict.activity != label.state {
                    wrong.push(format!("{} at {} ({}): {verdict:?}", recording.name, label.at, label.note));
                }
            }
        }
        println!("told: {is_told}; {} of {checked} wrong:\n{}", wrong.len(), wrong.join("\n"));
        assert!(checked > 0 && wrong.len() * 50 <= checked);
    }
}

/// The prompt of a program that takes keys and has printed this.
pub fn reading_of(output: &str) -> Arc<Reading> {
    from_afar(&mut Bench::new(80, 24).print(output).emulator, true).reading.unwrap()
}

fn verdict_on(cols: u16, output: &str) -> (Activity, String) {
    let verdict = from_afar(&mut Bench::new(cols, 24).print(output).emulator, true);
    (verdict.activity, verdict.question().unwrap_or_default())
}

#[test]
fn a_dialog_is_known_by_its_shape_in_any_words_and_at_any_width() {
    for (cols, screen, question) in [
        (80, " Fortfahren?\n   1. Ja\n ❯ 2. Nein\n\n esc", "Fortfahren?"),
        (80, "Pick one\n❯ 1. Keep\n  2. Drop\n", "Pick one"),
        (
            30,
            " Do you want to make this\n edit to a.py?\n ❯ 1. Yes\n   2. Yes, and do not ask\n      again",
            "Do you want to make this edit to a.py?",
        ),
        (80, "  Run it?\n\n  $ make\n\n› 1. Yes\n  2. No\n\n  enter to confirm", "Run it?⏎$ make"),
        (80, "? Which one?\n  red\n❯ green\n  blue", "? Which one?"),
        (20, "Overwrite the older backup? [y/N] ", "Overwrite the older backup? [y/N]"),
    ] {
        assert_eq!(verdict_on(cols, screen), (Activity::Waiting, question.into()));
    }
}

#[test]
fn what_only_looks_like_a_dialog_is_not_one() {
    let quoted = "Proceed?\n❯ 1. Yes\n  2. No\n";
    let input_box = |draft| format!("{rule}\n❯ {draft}\n{rule}\n  ? for shortcuts", rule = "─".repeat(40));
    for screen in [
        format!("{quoted}{}", input_box("")),
        format!("{quoted}me@host:~$ "),
        format!("{quoted}me@host:~$ echo sure?"),
        format!("● It says esc to interrupt.\n{}", input_box("1. one\n  2. two")),
    ] {
        assert_eq!(verdict_on(40, &screen).0, Activity::Idle, "{screen}");
    }
    for screen in [
        "Linking: ",
        "Any questions?\n",
        "Downloading 45% ",
        "#### ",
        "1. one\n2. two\n",
        " >_ OpenAI Codex\n ~\n\n› hi\n\n  esc cancel",
    ] {
        assert_eq!(verdict_on(40, screen).0, Activity::Working, "{screen}");
    }
}

#[test]
fn the_gravest_report_counts_until_it_is_cleared() {
    let report = |fields: &[&str]| {
        verdict_on(40, &fields.iter().map(|f| format!("\x1b]7501;{f}\x07")).collect::<String>())
    };
    let blocked = "state=blocked:id=a/b:kind=question:msg=V2hpY2gbW0o/Cg";
    assert_eq!(report(&[blocked, "state=working"]), (Activity::Waiting, r"Which\u{1b}[J?".into()));
    assert_eq!(report(&[blocked, "state=done", "state=clear:id=a", "state=unheard-of"]).0, Activity::Idle);
    assert_eq!(report(&["state=idle:id=x", "state=idle", "state=clear"]).0, Activity::Working);
}
