//! Decides whether a live task is working, waiting for a person, or idle.

mod judge;
mod rules;
mod screen_text;
#[cfg(test)]
mod tests;
mod tracker;

pub use judge::{Evidence, FULL_SCREEN_REST, Foreground, judge};
use medulla_model::task::State;
pub use rules::RuleFile;
pub use screen_text::ScreenText;
pub use tracker::Tracker;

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
    /// The evidence that decided.
    pub reason: String,
}

impl Verdict {
    /// What stands for a verdict until the first look at a task.
    pub fn assumed(activity: Activity, question: Option<String>) -> Self {
        Self { activity, question, is_agent: false, reason: "it has just started".into() }
    }

    pub fn is_agent_at_rest(&self) -> bool {
        self.is_agent && self.activity == Activity::Idle
    }

    /// Whether Enter would choose an option, rather than submit text.
    pub fn is_dialog(&self) -> bool {
        self.is_agent && self.activity == Activity::Waiting
    }
}
