//! Weighs what is known of a task at one moment.

use std::cell::LazyCell;
use std::time::Duration;

use medulla_model::screen::Screen;
use medulla_os::Tty;

use super::evidence::Evidence;
use super::prompt::{self, Setting};
use super::rules::{Attention, Match, Rules, dialog_patterns, input_box};
use super::screen_text::ScreenText;
use super::{Activity, Verdict};
use crate::emulator::{ReportedState, Wanted};
use crate::static_regex::static_regex;

pub const SHELLS: [&str; 12] =
    ["bash", "zsh", "fish", "sh", "dash", "ash", "ksh", "mksh", "tcsh", "csh", "nu", "elvish"];
const PAGERS: [&str; 4] = ["less", "more", "most", "pager"];

/// A full-screen program that no rule knows is idle once it has drawn nothing for this long.
pub const FULL_SCREEN_REST: Duration = Duration::from_secs(2);

static_regex!(INVITATION, r"[:>] *$|[\p{L}\])] +$");
static_regex!(PROGRESS, r"^[|/\\-] |[0-9]%|[0-9]/[0-9]|[#=]{3}");

/// A verdict, but for the reading of its prompt.
#[derive(Clone)]
struct Weighing {
    verdict: Verdict,
    /// What a waiting program asks, as far as the deciding evidence says.
    headline: String,
    /// Whether typed words could be its answer.
    takes_words: bool,
}

impl From<Verdict> for Weighing {
    fn from(verdict: Verdict) -> Self {
        Self { verdict, headline: String::new(), takes_words: false }
    }
}

fn plainly(activity: Activity, reason: &str) -> Weighing {
    Verdict::new(activity, reason).into()
}

fn asking(headline: String, reason: &str) -> Weighing {
    Weighing { headline, takes_words: true, verdict: Verdict::new(Activity::Waiting, reason) }
}

fn wanting_keys(headline: String, reason: &str) -> Weighing {
    Weighing { takes_words: false, ..asking(headline, reason) }
}

impl Weighing {
    fn of_agent(mut self, is_agent: bool) -> Self {
        self.verdict.is_agent = is_agent;
        self
    }
}

pub fn judge(evidence: &Evidence, rules: &Rules, screen: &Screen) -> Verdict {
    let view = LazyCell::new(|| ScreenText::new(screen).with_flow(&evidence.flow));
    let mut weighing = weigh(evidence, rules, || &view);
    let agent = evidence.agent.or(weighing.verdict.agent);
    weighing.verdict.agent = agent;
    if evidence.tty.takes_keys && weighing.verdict.activity != Activity::Waiting {
        weighing.verdict.input_box = agent.and_then(|agent| input_box(agent, &view));
        // A message would go to whatever has taken the box's place.
        if evidence.has_shown_input_box
            && weighing.verdict.input_box.is_none()
            && weighing.verdict.activity == Activity::Idle
            && !view.text.is_empty()
        {
            let reason = "its agent is at rest, and shows no input box";
            weighing = wanting_keys("(a view or menu is open)".into(), reason).of_agent(true);
        }
    }
    let Weighing { verdict, headline, takes_words } = weighing;
    if verdict.activity != Activity::Waiting {
        return verdict;
    }

    let dialog = agent.filter(|_| verdict.is_agent).and_then(dialog_patterns);
    let sidebar = dialog.and_then(|dialog| dialog.sidebar).filter(|(from, _)| screen.size.cols() > *from);
    let beside =
        sidebar.map(|(_, width)| ScreenText::within(screen, screen.size.cols().saturating_sub(width)));
    let setting = Setting {
        headline: &headline,
        is_reported: matches!(evidence.reported(), Some(ReportedState::Blocked(Some(_)))),
        tty: Tty { takes_keys: evidence.tty.takes_keys && !evidence.foreground.is_stopped, ..evidence.tty },
        wanted: evidence.report.as_ref().and_then(|report| report.wanted),
        takes_words,
        takes_message: verdict.input_box.is_some(),
        dialog,
        calls: &evidence.calls,
        earlier: &evidence.earlier,
    };
    Verdict {
        reading: Some(prompt::read(beside.as_ref().unwrap_or(&view), &setting).into()),
        agent,
        ..verdict
    }
}

/// The program's own report comes first, then its terminal and processes, then rules over its screen.
fn weigh<'a>(evidence: &Evidence, rules: &Rules, view: impl FnOnce() -> &'a ScreenText<'a>) -> Weighing {
    let Evidence { tty, foreground, .. } = evidence;
    match evidence.reported() {
        _ if foreground.is_stopped && !(evidence.runs(&SHELLS) && foreground.is_bare) => {
            return wanting_keys("(stopped by a signal)".into(), "a signal has stopped it");
        }
        Some(ReportedState::Working) => {
            return plainly(Activity::Working, "it reports working (OSC 7501)").of_agent(true);
        }
        None if evidence.attention() == Attention::Nothing && !rules.has_own() => return busy(),
        _ => {}
    }

    let view = view();
    let ruled = by_rules(evidence, rules, view);
    let shown = |activity| ruled.clone().filter(|ruled| ruled.verdict.activity == activity);
    match evidence.reported() {
        Some(ReportedState::Blocked(message)) => {
            let headline = message.clone().or(shown(Activity::Waiting).map(|shown| shown.headline));
            let reason = "it reports being blocked (OSC 7501)";
            let mut blocked = asking(headline.unwrap_or_else(|| view.line_question()), reason);
            let wants_words =
                evidence.report.as_ref().is_some_and(|report| report.wanted == Some(Wanted::Question));
            blocked.takes_words = tty.is_being_read || tty.takes_keys && (wants_words || view.has_prompt());
            // An agent that is blocked at its input box wants a message.
            if shown(Activity::Idle).is_some_and(|shown| shown.verdict.is_agent) {
                let agent_box = evidence.agent.and_then(|agent| input_box(agent, view));
                blocked.verdict.input_box = agent_box.or(evidence.agent.is_none().then(Default::default));
            }
            let is_typed_at = wants_words && evidence.agent.is_none() && blocked.verdict.input_box.is_none();
            return blocked.of_agent((tty.takes_keys || !tty.is_being_read) && !is_typed_at);
        }
        // Agents report some of their own menus as being at rest.
        Some(_) => {
            let at_rest = || plainly(Activity::Idle, "it reports being at rest (OSC 7501)").of_agent(true);
            return shown(Activity::Waiting).unwrap_or_else(at_rest);
        }
        None => {}
    }

    // A shell's `read -n` also takes keys, but blocks in `read` and leaves pastes unmarked.
    let is_editing =
        tty.takes_keys && (foreground.is_polling || (tty.is_being_read && view.is_pasting_marked));
    if evidence.runs(&SHELLS) && foreground.is_bare && is_editing {
        return plainly(Activity::Idle, "a shell is editing its command line");
    }
    if evidence.runs(&PAGERS) && (tty.is_being_read || foreground.is_polling) && tty.takes_keys {
        return wanting_keys(format!("(pager) {}", view.line_question()), "a pager is waiting for a key");
    }
    ruled.unwrap_or_else(|| by_shape(evidence, view))
}

fn by_rules(evidence: &Evidence, rules: &Rules, view: &ScreenText<'_>) -> Option<Weighing> {
    let Match { rule, start, agent } = rules.find(view, evidence.program())?;
    let (reason, tty) = (format!("the rule '{}' matches its screen", rule.name), evidence.tty);
    let mut ruled = match rule.state? {
        // A program that reads lines asks on the cursor's, whatever menu it has printed above.
        Activity::Waiting if rule.agent && !tty.takes_keys && view.has_prompt() => {
            asking(view.line_question(), &reason)
        }
        Activity::Waiting if rule.agent && tty.takes_keys => {
            wanting_keys(rule.question(view, start), &reason)
        }
        Activity::Waiting => asking(rule.question(view, start), &reason),
        activity => plainly(activity, &reason),
    };
    (ruled.verdict.agent, ruled.verdict.error) = (agent, rule.error(view));
    Some(ruled.of_agent(rule.agent && tty.takes_keys))
}

/// A prompt takes keys or lines, and has drawn a question. That it is at rest takes more than one look to tell.
fn by_shape(evidence: &Evidence, view: &ScreenText<'_>) -> Weighing {
    let Evidence { tty, foreground, silent_for, earlier, .. } = evidence;
    let is_listening = tty.is_being_read || (tty.takes_keys && foreground.is_polling);
    let menu = prompt::lowest_menu(view)
        .filter(|menu| tty.takes_keys && evidence.agent.is_none() && menu.is_last_word(view));
    // A box may be drawn by a program outside the task, as gpg's is.
    if menu.is_some_and(|menu| is_listening || menu.is_boxed) {
        return wanting_keys(view.line_question(), "it takes keys, and shows options");
    }
    // A spinner hides the cursor.
    let line = view.cursor_line.as_deref().filter(|_| view.cursor().visible).unwrap_or_default();
    let invites = |line: &str| {
        INVITATION.is_match(line) && !PROGRESS.is_match(line)
            || earlier.is_being_answered(view)
            || view.has_drawn_cursor()
    };
    match (is_listening, view.is_alternate && tty.takes_keys) {
        (false, _) => busy(),
        (true, true) if view.text.is_empty() => {
            plainly(Activity::Working, "a full-screen program has yet to draw")
        }
        (true, true) if *silent_for >= FULL_SCREEN_REST => {
            plainly(Activity::Idle, "a full-screen program is at rest")
        }
        (true, true) => plainly(Activity::Working, "a full-screen program is drawing"),
        (true, false) if tty.is_being_read => {
            asking(view.line_question(), "a process is blocked reading the terminal")
        }
        (true, false) if invites(line) && !(tty.is_transparent && foreground.has_remote_relay()) => {
            asking(view.line_question(), "a line editor is waiting after a prompt")
        }
        (true, false) => plainly(Activity::Working, "it takes keys, but shows no prompt"),
    }
}

fn busy() -> Weighing {
    plainly(Activity::Working, "nothing is reading the terminal")
}
