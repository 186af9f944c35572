//! Things that happen to tasks, which someone may want to be told of.

use serde::{Deserialize, Serialize};

use crate::prompt::Prompt;
use crate::task::{Outcome, State, TaskId, TaskName};
use crate::time::Timestamp;

/// Counts all of a home's events. Never used twice.
pub type EventId = u64;

/// Something that happened.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Event {
    /// Its place among all events.
    pub id: EventId,
    /// When it happened.
    pub at: Timestamp,
    /// The task.
    pub task: TaskId,
    /// The task's name.
    pub name: TaskName,
    /// The state that the task came into, or `None` for a notification of its own.
    pub state: Option<State>,
    /// The question, the notification's text, or for how long a working task has been silent.
    pub text: Option<String>,
    /// What a waiting task asked.
    #[serde(default)]
    pub prompt: Option<Prompt>,
    /// The options of that prompt that `answer` has chosen, counted from 1. It is empty if it was given words.
    #[serde(default)]
    pub chosen: Option<Vec<usize>>,
    /// How the turn or the task ended.
    #[serde(default)]
    pub outcome: Option<Outcome>,
    /// The start of its last answer, or its error.
    #[serde(default)]
    pub summary: Option<String>,
}

impl Event {
    /// `state`, `stall`, `exit` or `notification`.
    pub fn kind(&self) -> &'static str {
        match self.state {
            None => "notification",
            Some(State::Working) if self.text.is_some() => "stall",
            Some(state) if state.has_ended() => "exit",
            Some(_) => "state",
        }
    }
}

/// Asks for events, oldest first.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct EventsQuery {
    /// One task, or all that the viewer may see.
    pub task: Option<TaskId>,
    /// The cursor.
    pub since: EventId,
    /// Moves the cursor on until only this many events are left.
    pub last: Option<u64>,
    /// Whether to hold the answer back until there is an event.
    pub follow: bool,
}

/// A page of events.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Events {
    /// The events.
    pub events: Vec<Event>,
    /// The cursor to ask with next.
    pub through: EventId,
}
