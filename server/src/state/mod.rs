//! Decides whether a live task is working, waiting for a person, or idle.

mod input_box;
mod judge;
mod pattern;
mod rules;
mod screen_text;
#[cfg(test)]
mod tests;
mod tracker;

pub use input_box::InputBox;
pub use judge::{Evidence, FULL_SCREEN_REST, Foreground, judge};
use medulla_model::task::State;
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
    pub question: Option<String>,
    /// Whether an agent's own report or interface decided.
    pub is_agent: bool,
    /// The agent that is running, or else the one whose rule decided.
    pub agent: Option<&'static dyn Agent>,
    /// Its input box, if that shows.
    pub input_box: Option<InputBox>,
    /// The evidence that decided.
    pub reason: String,
}

impl Verdict {
    /// What stands for a verdict until the first look at a task.
    pub fn assumed(activity: Activity, question: Option<String>) -> Self {
        Self { question, ..Self::new(activity, "it has just started") }
    }

    pub fn new(activity: Activity, reason: &str) -> Self {
        Self {
            activity,
            question: None,
            is_agent: false,
            agent: None,
            input_box: None,
            reason: reason.into(),
        }
    }

    pub fn is_agent_at_rest(&self) -> bool {
        self.is_agent && self.activity == Activity::Idle
    }

    /// Whether Enter would choose an option, rather than submit text.
    pub fn is_dialog(&self) -> bool {
        self.is_agent && self.activity == Activity::Waiting
    }
}
