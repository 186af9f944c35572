//! A message or keys for a task, and what decides whether typing them now would do harm.

use std::sync::Arc;

use medulla_model::input::{Key, Text};
use medulla_model::prompt::PromptId;
use medulla_model::screen::Modes;
use tokio::time::Instant;

use super::draft::Draft;
use crate::state::{Activity, Form, OpenPrompt, Reading, Touch, Verdict};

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
#[derive(Clone, Debug)]
pub enum Precondition {
    /// An agent is at its prompt, and nothing has been typed there.
    BetweenTurns,
    /// It is at this prompt, set as in this reading. What is decisive could be the last of an answer.
    Asks { prompt: PromptId, shown: Arc<Reading>, progress: Progress, is_decisive: bool },
}

/// How much of an answer has gone in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Progress {
    /// Or nothing but arrows.
    Nothing,
    Typed,
    /// A key that could be its last.
    Decided,
}

pub fn fresh_id() -> SubmissionId {
    getrandom::u64().expect("the system has randomness").max(1)
}

/// Why a submission has not been typed. Each reads on from the task's name.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Untyped {
    #[error("has ended, so it takes no input")]
    Ended,
    #[error(
        "is showing a dialog, which a message could answer by accident ({0}); use `medulla answer`, or --key"
    )]
    Dialog(String),
    #[error("has text that a person has typed and not submitted; it must be submitted or cleared first")]
    Draft,
    #[error("is no longer at that prompt")]
    Stale,
    #[error("has a terminal that cannot tell one of those keys from another, so none was pressed")]
    NoSuchKey,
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
    /// Whether letters make a draft there, rather than being commands as they are to vim or top.
    fn edits_text(&self) -> bool {
        let is_at_line = self.verdict.activity != Activity::Working && !self.modes.alternate_screen;
        self.verdict.is_agent || self.reads_lines || is_at_line
    }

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

    /// What its bytes do to a prompt. Only an answer's last key ends one.
    pub fn touch(&self, bytes: &[u8]) -> Touch {
        match self.precondition {
            Some(Precondition::Asks { is_decisive: false, .. }) => Touch::of(bytes).min(Touch::Typed),
            _ => Touch::of(bytes),
        }
    }

    pub fn is_answer(&self) -> bool {
        matches!(self.precondition, Some(Precondition::Asks { .. }))
    }

    pub fn encode_keys(&self, scene: &Scene) -> Result<String, Untyped> {
        self.keys.iter().map(|key| key.encode(&scene.modes).ok_or(Untyped::NoSuchKey)).collect()
    }

    /// Whether typing it now would do harm.
    pub fn check(&self, scene: &Scene, open: Option<&OpenPrompt>, draft: Draft) -> Result<(), Untyped> {
        let (verdict, has_text) = (&scene.verdict, self.text.is_some());
        match &self.precondition {
            Some(Precondition::Asks { prompt, shown, progress, .. }) => {
                let open = open.filter(|open| {
                    open.asked.prompt.id == *prompt && (*progress == Progress::Decided || !open.is_spent())
                });
                let (open, reading) = open.zip(verdict.reading.as_ref()).ok_or(Untyped::Stale)?;
                let is_on_a_line = matches!(reading.form, Form::Line { .. });
                if !open.is_shown_in(reading) || !shown.is_set_as(reading) {
                    return Err(Untyped::Stale);
                } else if draft.is_personal() && is_on_a_line
                    || *progress == Progress::Nothing
                        && (!open.is_read_in(reading) || is_on_a_line && draft.exists())
                {
                    return Err(Untyped::Draft);
                }
                Ok(())
            }
            Some(Precondition::BetweenTurns) if !verdict.is_agent_at_rest() || draft.exists() => {
                Err(Untyped::Unmet)
            }
            _ if has_text && verdict.is_dialog() => {
                Err(Untyped::Dialog(verdict.question().unwrap_or_default()))
            }
            _ if has_text && draft.is_personal() && scene.edits_text() => Err(Untyped::Draft),
            _ => Ok(()),
        }
    }

    /// The bytes that the program wants for its text.
    pub fn encode_text(&self, scene: &Scene) -> Result<String, Untyped> {
        // In an agent, Enter would complete a last word that starts with `@`, or take a backslash for its own.
        let is_open_ended = |message: &str| {
            message.ends_with('\\')
                || message.split_whitespace().last().is_some_and(|word| word.starts_with('@'))
        };
        let closed = self.message().filter(|message| scene.verdict.agent.is_some() && is_open_ended(message));
        let closed = closed.and_then(|message| Text::try_from(format!("{message} ")).ok());
        let typed =
            closed.as_ref().or(self.text.as_ref()).map(|text| text.encode(&scene.modes)).unwrap_or_default();
        let longest = typed.split(['\r', '\n']).map(str::len).max().unwrap_or(0);
        if scene.reads_lines && longest > MAX_COOKED_LINE {
            return Err(Untyped::LongLine(longest));
        }
        Ok(typed)
    }
}
