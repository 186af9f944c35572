//! Decides whether a live task is working, waiting for a person, or idle.

mod evidence;
mod input_box;
mod judge;
mod pattern;
mod prompt;
mod rules;
mod screen_text;
#[cfg(test)]
pub mod tests;
mod tracker;

use std::sync::Arc;

pub use evidence::{Evidence, Foreground};
pub use input_box::InputBox;
pub use judge::{FULL_SCREEN_REST, SHELLS, judge};
use medulla_model::task::State;
pub use prompt::{Asked, EarlierPrompts, Form, Menu, OpenPrompt, PendingCall, Reading, Touch};
pub use rules::RuleFile;
pub use screen_text::ScreenText;
pub use tracker::Tracker;

use crate::agents::Agent;

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Activity {
    Working,
    Waiting,
    Idle,
}

impl From<Activity> for State {
    fn from(activity: Activity) -> Self {
        match activity {
            Activity::Working => Self::Working,
            Activity::Waiting => Self::Waiting,
            Activity::Idle => Self::Idle,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Verdict {
    pub activity: Activity,
    /// What it asks, if it is waiting.
    pub reading: Option<Arc<Reading>>,
    /// Whether an agent's own report or interface decided.
    pub is_agent: bool,
    /// The agent that is running, or else the one whose rule decided.
    pub agent: Option<&'static dyn Agent>,
    /// Its input box, if that shows.
    pub input_box: Option<InputBox>,
    /// What has stopped it, if only its screen says so.
    pub error: Option<String>,
    /// The evidence that decided.
    pub reason: String,
}

impl Verdict {
    /// What stands for a verdict until the first look at a task.
    pub fn assumed(activity: Activity) -> Self {
        Self::new(activity, "it has just started")
    }

    pub fn new(activity: Activity, reason: &str) -> Self {
        Self {
            activity,
            reading: None,
            is_agent: false,
            agent: None,
            input_box: None,
            error: None,
            reason: reason.into(),
        }
    }

    pub fn is_agent_at_rest(&self) -> bool {
        self.is_agent && self.activity == Activity::Idle
    }

    /// Whether Enter would choose an option, rather than submit text.
    pub fn is_dialog(&self) -> bool {
        let has_menu = self.reading.as_ref().is_some_and(|reading| reading.form.menu().is_some());
        self.activity == Activity::Waiting && (has_menu || self.is_agent && self.input_box.is_none())
    }

    pub fn question(&self) -> Option<String> {
        self.reading.as_ref().map(|reading| reading.question.clone())
    }
}
