//! Sees a message through an agent's input box. A busy agent can take Enter for a line end, or miss it, so the message
//! counts as delivered only once it has left the box.

use std::time::Duration;

use tokio::time::Instant;

use super::submission::{Scene, Submission, Untyped};
use crate::agents::Submitting;
use crate::state::{Activity, Form};

/// How often the box is looked at.
const PERIOD: Duration = Duration::from_millis(50);

/// For this long after an agent has shown a paste, it may still take Enter for a part of that.
const SETTLING: Duration = Duration::from_millis(100);

/// As a rule, an agent has drawn what it was sent by then.
const ECHO: Duration = Duration::from_millis(300);

/// By then an agent has ignored Enter. And a box that has not changed may have had its paste from an earlier server.
const REACTION: Duration = Duration::from_millis(1500);

/// By then nothing more is going to happen.
const PATIENCE: Duration = Duration::from_secs(15);

const MAX_PRESSES: u64 = 5;

/// So many words of a draft say whose it is.
const TELLING_WORDS: usize = 2;

pub struct Delivery {
    stage: Stage,
    began: Instant,
    /// When something was last typed for it.
    typed_at: Instant,
    /// When to look next.
    pub due: Instant,
    /// How often Enter has been pressed.
    pub presses: u64,
    was_idle: bool,
}

enum Stage {
    /// The text has gone in by itself, onto this draft.
    Pasted(Option<String>),
    Shown,
    Entered,
}

#[derive(PartialEq, Eq)]
pub enum Move {
    Wait,
    PressKeys,
    Finish,
}

impl Delivery {
    /// `None` unless the submission is a message for an agent whose box can be read, or that needs a pause.
    pub fn begin(submission: &Submission, scene: &Scene, now: Instant) -> Option<Self> {
        submission.message().filter(|_| scene.modes.bracketed_paste && !submission.is_answer())?;
        let (stage, presses) = match scene.verdict.agent?.profile().submitting {
            Submitting::OnceShown => (Stage::Pasted(scene.draft().map(String::from)), 0),
            Submitting::AtOnce => (scene.draft().map(|_| Stage::Entered)?, 1),
        };
        let was_idle = scene.verdict.activity == Activity::Idle;
        Some(Self { stage, began: now, typed_at: now, due: now + PERIOD, presses, was_idle })
    }

    pub fn advance(&mut self, submission: &Submission, scene: &Scene, now: Instant) -> Result<Move, Untyped> {
        let (waited, is_over) = (now - self.typed_at, now >= self.began + PATIENCE);
        let has_turn_begun =
            self.was_idle && scene.verdict.is_agent && scene.verdict.activity == Activity::Working;
        let has_asked = scene.verdict.reading.as_ref().is_some_and(|reading| reading.form != Form::Opaque);
        let is_in_box = scene.draft().is_some_and(|draft| is_of(submission, draft));
        // After a command, a second Enter could choose from the menu that the first has opened.
        let may_press_again = !submission.is_command() && self.presses < MAX_PRESSES;
        self.due = now + PERIOD;
        let next = match (&self.stage, scene.draft()) {
            (Stage::Entered, _) if has_turn_begun || has_asked => Move::Finish,
            // It may be starting anew, and come back with the message still in its box.
            (Stage::Entered, None) if !submission.is_command() && !is_over => Move::Wait,
            (Stage::Entered, _) if scene.verdict.is_dialog() => Move::Finish,
            (Stage::Entered, _) if !is_in_box && waited >= ECHO || submission.keys.len() > 1 => Move::Finish,
            (Stage::Entered, _) if is_over => return Err(Untyped::Unsubmitted("it does not take Enter")),
            (Stage::Entered, _) if waited >= REACTION && is_in_box && may_press_again => Move::PressKeys,
            (Stage::Entered, _) => Move::Wait,
            _ if scene.verdict.is_dialog() => return Err(Untyped::Unsubmitted("a dialog has opened")),
            (Stage::Shown, _) => Move::PressKeys,
            (Stage::Pasted(_), _) if is_over => return Err(Untyped::NotShown),
            (Stage::Pasted(before), draft) => {
                let is_shown = match draft {
                    Some(draft) => {
                        !draft.is_empty() && (before.as_deref() != Some(draft) || waited >= REACTION)
                    }
                    None => before.is_none() && waited >= REACTION,
                };
                if is_shown {
                    (self.stage, self.due) = (Stage::Shown, now + SETTLING);
                }
                Move::Wait
            }
        };
        if next == Move::PressKeys {
            (self.stage, self.typed_at, self.presses) = (Stage::Entered, now, self.presses + 1);
        }
        Ok(next)
    }
}

/// Whether a draft is that message, or stands for a paste, rather than being a hint or what a person has typed since.
fn is_of(submission: &Submission, draft: &str) -> bool {
    let message = submission.message().unwrap_or_default();
    let mut words = draft.split_whitespace().take(TELLING_WORDS).peekable();
    draft.to_lowercase().contains("[paste")
        || words.peek().is_some() && words.all(|word| message.contains(word))
}
