//! Weighs what is known of a task at one moment.

use std::cell::LazyCell;
use std::time::Duration;

use medulla_model::screen::Screen;
use medulla_model::text::one_line;
use medulla_os::{Process, Tty};

use super::rules::{Attention, Match, Program, Rules, input_box};
use super::screen_text::ScreenText;
use super::{Activity, Verdict};
use crate::agents::Agent;
use crate::emulator::StatusReport;

const SHELLS: [&str; 12] =
    ["bash", "zsh", "fish", "sh", "dash", "ash", "ksh", "mksh", "tcsh", "csh", "nu", "elvish"];
const PAGERS: [&str; 4] = ["less", "more", "most", "pager"];

/// A full-screen program that no rule knows is idle once it has drawn nothing for this long.
pub const FULL_SCREEN_REST: Duration = Duration::from_secs(2);

/// An agent that has drawn nothing for this long is up, though its settings may hide what would show that.
const START_UP_SILENCE: Duration = Duration::from_secs(8);

/// The processes that have the terminal's foreground.
#[derive(Clone, Debug, Default)]
pub struct Foreground {
    /// Parents first.
    pub names: Vec<String>,
    /// The only one was started with no script or command to run.
    pub is_bare: bool,
    pub is_polling: bool,
}

impl Foreground {
    pub fn of(job: &[Process]) -> Self {
        let has_only_flags = |words: Vec<String>| words.iter().skip(1).all(|word| word.starts_with('-'));
        Self {
            names: job.iter().map(|process| process.name.clone()).collect(),
            is_bare: matches!(job, [only] if only.arguments().is_ok_and(has_only_flags)),
            is_polling: job.last().is_some_and(|process| process.is_polling() == Ok(true)),
        }
    }
}

pub struct Evidence {
    pub report: Option<StatusReport>,
    pub tty: Tty,
    pub foreground: Foreground,
    /// The agent among those processes, and whether it has ever shown its input box.
    pub agent: Option<&'static dyn Agent>,
    pub has_shown_input_box: bool,
    /// Whether it is new, and has not yet shown that it is up.
    pub is_agent_new: bool,
    /// How long ago it last printed of its own accord.
    pub silent_for: Duration,
}

impl Evidence {
    fn attention(&self) -> Attention {
        match (self.tty.takes_keys || self.tty.is_being_read, self.foreground.is_polling) {
            (true, _) => Attention::Input,
            (false, true) => Attention::Polling,
            (false, false) => Attention::Nothing,
        }
    }

    fn program(&self) -> Program {
        let may_be_starting = self.is_agent_new && self.silent_for < START_UP_SILENCE;
        Program { attention: self.attention(), agent: self.agent, may_be_starting }
    }

    fn runs(&self, programs: &[&str]) -> bool {
        self.foreground.names.last().is_some_and(|name| programs.contains(&name.as_str()))
    }
}

pub fn judge(evidence: &Evidence, rules: &Rules, screen: &Screen) -> Verdict {
    let view = LazyCell::new(|| ScreenText::new(screen));
    let verdict = weigh(evidence, rules, || &view);
    let agent = evidence.agent.or(verdict.agent);
    if !evidence.tty.takes_keys || verdict.activity == Activity::Waiting {
        return Verdict { agent, ..verdict };
    }
    let input_box = agent.and_then(|agent| input_box(agent, &view));
    // A message would go to whatever has taken the box's place.
    if evidence.has_shown_input_box
        && input_box.is_none()
        && verdict.activity == Activity::Idle
        && !view.text.is_empty()
    {
        let question = Some("(a view or menu is open)".into());
        let waiting = Verdict::new(Activity::Waiting, "its agent is at rest, and shows no input box");
        return Verdict { question, is_agent: true, agent, ..waiting };
    }
    Verdict { agent, input_box, ..verdict }
}

/// The program's own report comes first, then its terminal and processes, then rules over its screen.
fn weigh<'a>(evidence: &Evidence, rules: &Rules, view: impl FnOnce() -> &'a ScreenText<'a>) -> Verdict {
    let Evidence { report, tty, foreground, silent_for, .. } = evidence;
    let verdict = |activity, reason: &str| Verdict::new(activity, reason);
    let busy = || verdict(Activity::Working, "nothing is reading the terminal");
    match report {
        Some(StatusReport::Working) => {
            return Verdict { is_agent: true, ..verdict(Activity::Working, "it reports working (OSC 7501)") };
        }
        None if evidence.attention() == Attention::Nothing && !rules.has_own() => return busy(),
        _ => {}
    }

    let view = view();
    let asking = |question: String, reason: &str| {
        let question = Some(one_line(&question)).filter(|question| !question.is_empty());
        Verdict {
            question: question.or_else(|| Some("(input)".into())),
            ..verdict(Activity::Waiting, reason)
        }
    };
    let ruled = rules.find(view, evidence.program()).and_then(|Match { rule, start, agent }| {
        let reason = format!("the rule '{}' matches its screen", rule.name);
        let ruled = match rule.state? {
            // A program that reads lines asks on the cursor's, whatever menu it has printed above.
            Activity::Waiting if rule.agent && !tty.takes_keys && view.has_prompt() => {
                asking(view.line_question(), &reason)
            }
            Activity::Waiting => asking(rule.question(view, start), &reason),
            activity => verdict(activity, &reason),
        };
        Some(Verdict { is_agent: rule.agent && tty.takes_keys, agent, ..ruled })
    });
    let shown_question = ruled.clone().filter(|ruled| ruled.activity == Activity::Waiting);
    match report {
        Some(StatusReport::Blocked(message)) => {
            let question = message.clone().or(shown_question.and_then(|shown| shown.question));
            let blocked = asking(
                question.unwrap_or_else(|| view.line_question()),
                "it reports being blocked (OSC 7501)",
            );
            return Verdict { is_agent: tty.takes_keys || !tty.is_being_read, ..blocked };
        }
        // Agents report some of their own menus as being at rest.
        Some(_) => {
            let at_rest = || Verdict {
                is_agent: true,
                ..verdict(Activity::Idle, "it reports being at rest (OSC 7501)")
            };
            return shown_question.unwrap_or_else(at_rest);
        }
        None => {}
    }

    // A shell's `read -n` also takes keys, but blocks in `read` and leaves pastes unmarked.
    let is_editing =
        tty.takes_keys && (foreground.is_polling || (tty.is_being_read && view.is_pasting_marked));
    if evidence.runs(&SHELLS) && foreground.is_bare && is_editing {
        return verdict(Activity::Idle, "a shell is editing its command line");
    }
    if evidence.runs(&PAGERS) && (tty.is_being_read || foreground.is_polling) && tty.takes_keys {
        return asking(format!("(pager) {}", view.line_question()), "a pager is waiting for a key");
    }
    if let Some(ruled) = ruled {
        return ruled;
    }
    let is_listening = tty.is_being_read || (tty.takes_keys && foreground.is_polling);
    let has_prompt =
        view.cursor_line.as_ref().is_some_and(|line| line.trim_end().ends_with([':', '>', ']', ')']));
    match (is_listening, view.is_alternate && tty.takes_keys) {
        (false, _) => busy(),
        (true, true) if view.text.is_empty() => {
            verdict(Activity::Working, "a full-screen program has yet to draw")
        }
        (true, true) if *silent_for >= FULL_SCREEN_REST => {
            verdict(Activity::Idle, "a full-screen program is at rest")
        }
        (true, true) => verdict(Activity::Working, "a full-screen program is drawing"),
        (true, false) if tty.is_being_read => {
            asking(view.line_question(), "a process is blocked reading the terminal")
        }
        (true, false) if has_prompt && !tty.is_transparent => {
            asking(view.line_question(), "a line editor is waiting after a prompt")
        }
        (true, false) => verdict(Activity::Working, "it takes keys, but shows no prompt"),
    }
}
