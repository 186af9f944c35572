//! A message or keys for a task, and what decides whether typing them now would do harm.

use medulla_model::input::{Key, Text};
use medulla_model::screen::Modes;
use tokio::time::Instant;

use crate::state::Verdict;

/// The kernel cuts a longer line short, when it is the one editing lines.
const MAX_COOKED_LINE: usize = 4095;

/// Chosen by its sender, so that one which is sent again is typed only once.
pub type SubmissionId = u64;

#[derive(Clone, Debug)]
pub struct Submission {
    pub id: SubmissionId,
    pub text: Option<Text>,
    /// Pressed after the text.
    pub keys: Vec<Key>,
    pub precondition: Option<Precondition>,
}

/// What must hold at the very moment that a submission is typed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Precondition {
    /// An agent is at its prompt, and no person is typing there.
    BetweenTurns,
}

/// Why a submission has not been typed. Each reads on from the task's name.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Untyped {
    #[error("has ended, so it takes no input")]
    Ended,
    #[error("is showing a dialog, which a message could answer by accident ({0}); choose with --key")]
    Dialog(String),
    #[error(
        "reads by lines, and its terminal would cut one of {0} bytes to {MAX_COOKED_LINE}; send shorter lines"
    )]
    LongLine(usize),
    #[error("has the message in its input box, but not submitted, as {0}")]
    Unsubmitted(&'static str),
    #[error("has not shown the message that was pasted, so nothing was submitted")]
    NotShown,
    #[error("is not reading its input, and too much is waiting for it already")]
    NotReading,
    #[error("has too many messages waiting for it")]
    TooMany,
    #[error("cannot be sent this: {0}")]
    TooLarge(String),
    #[error("is no longer between turns")]
    Unmet,
    #[error("has not been ready for input for a minute, so nothing was typed")]
    NeverReady,
    #[error("was sent this a minute ago, and the keeper has not said that it arrived; see keeper.log")]
    Unconfirmed,
    /// Unlike after any other, the submission is not lost.
    #[error("cannot be woken: {0}. What you sent is kept, and goes in when it does wake")]
    Held(String),
    #[error("cannot be woken, and what you sent cannot be kept until it can: {0}")]
    NotHeld(String),
}

/// What a task showed to a look.
#[derive(Clone, Debug)]
pub struct Scene {
    pub began: Instant,
    /// Whether it comes after all the output that had been printed by then.
    pub is_current: bool,
    pub verdict: Verdict,
    pub modes: Modes,
    /// Whether the kernel may be editing its lines.
    pub reads_lines: bool,
}

impl Scene {
    /// What is in its agent's input box, if that can be read.
    pub fn draft(&self) -> Option<&str> {
        self.verdict.input_box.as_ref().map(|input_box| input_box.draft.as_str())
    }
}

impl Submission {
    /// Whether it goes in whatever the task shows.
    pub fn is_blind(&self) -> bool {
        self.text.is_none() && self.precondition.is_none()
    }

    /// Its text, if that is to be submitted.
    pub fn message(&self) -> Option<&str> {
        let text = self.text.as_ref()?.as_str().trim();
        (!text.is_empty() && self.keys.first() == Some(&Key::ENTER)).then_some(text)
    }

    /// Whether it is for an agent's program, such as `/clear`, rather than for its model.
    pub fn is_command(&self) -> bool {
        self.message().is_some_and(|text| text.starts_with(['/', '!']))
    }

    pub fn encode_keys(&self, scene: &Scene) -> String {
        self.keys.iter().map(|key| key.encode(&scene.modes)).collect()
    }

    /// The bytes that the program wants for its text, unless it would do harm.
    pub fn encode_text(&self, scene: &Scene, is_being_typed_in: bool) -> Result<String, Untyped> {
        let is_met = match self.precondition {
            Some(Precondition::BetweenTurns) => scene.verdict.is_agent_at_rest() && !is_being_typed_in,
            None => true,
        };
        if !is_met {
            return Err(Untyped::Unmet);
        }
        if self.text.is_some() && scene.verdict.is_dialog() {
            return Err(Untyped::Dialog(scene.verdict.question.clone().unwrap_or_default()));
        }
        let typed = self.text.as_ref().map(|text| text.encode(&scene.modes)).unwrap_or_default();
        let longest = typed.split(['\r', '\n']).map(str::len).max().unwrap_or(0);
        if scene.reads_lines && longest > MAX_COOKED_LINE {
            return Err(Untyped::LongLine(longest));
        }
        Ok(typed)
    }
}
