//! Questions about tasks as they are now, and their answers.

use serde::{Deserialize, Serialize};

use crate::codec::fields::compact;
use crate::screen::Frame;
use crate::task::{State, TaskId, TaskInfo};

/// Asks for the tasks, live ones first.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct List {
    /// Whether to include those that ended long ago.
    pub all: bool,
}

/// Some tasks.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct TaskList {
    /// The tasks.
    pub tasks: Vec<TaskInfo>,
    /// Why what it says of them may be stale.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub trouble: Option<String>,
}

/// Asks for the short list of tasks, once it has changed.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct RosterQuery {
    /// The [`Roster::version`] that the asker has.
    pub seen: Option<u32>,
}

/// A list of tasks that can be followed.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Roster {
    /// Changes when a task comes, goes or changes state.
    pub version: u32,
    /// The tasks.
    pub tasks: Vec<TaskInfo>,
}

/// Asks for the task with an id, or else the newest with a name.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Find {
    /// The id or the name.
    pub name: String,
}

/// Asks for a task's screen.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ScreenQuery {
    /// The task.
    pub task: TaskId,
}

/// A whole screen.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct FullFrame {
    /// It has no base.
    #[serde(with = "compact")]
    pub frame: Frame,
}

/// Asks what decided a task's state.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Explain {
    /// The task.
    pub task: TaskId,
}

/// The evidence on a task's state. Only its owner is told of paths and programs.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Explanation {
    /// Each a label and a value.
    pub lines: Vec<(String, String)>,
}

/// Asks for a task, once it has ended.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Wait {
    /// The task.
    pub task: TaskId,
}

/// Asks for a task, once it has ended or is in some state. A state from before a `send` does not count.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Until {
    /// The task.
    pub task: TaskId,
    /// The states that will do.
    pub states: Vec<State>,
}

/// Asks for those of a task's children that the asker may see, once each has ended or finished its turn.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ChildrenDone {
    /// The parent.
    pub task: TaskId,
}
