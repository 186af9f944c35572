//! What only a home's owner may ask: commands that change tasks, and questions about the server.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::codec::fields::os_strings;
use crate::input::{Key, Text};
use crate::prompt::{Choice, PromptId};
use crate::screen::Size;
use crate::task::{TaskId, TaskInfo, TaskName};
use crate::time::Timestamp;

/// From a terminal that is attached interactively.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Keyboard {
    /// Names the task, and the room that this terminal has for it. Sent again when that changes.
    Attach(TaskId, Size),
    /// Input for the task.
    Input {
        /// As the terminal sent them.
        #[serde(with = "serde_bytes")]
        bytes: Vec<u8>,
        /// Whether a person pressed a key, which gives the task this terminal's size.
        is_typing: bool,
    },
}

/// A task to start.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Run {
    /// Chosen by the client, so that a retry finds the task that the first try started.
    pub id: TaskId,
    /// Its name; by default, its program's.
    pub name: Option<TaskName>,
    /// The task that starts it, ignored if there is no such task.
    pub parent: Option<TaskId>,
    /// Whether that was named, rather than taken from the caller's environment.
    #[serde(default)]
    pub is_parent_named: bool,
    /// Whether an agent is to be told when it, or its children, are done.
    pub wakes: bool,
    /// How long it may work in silence before an event says so.
    pub stall_after: Option<Duration>,
    /// How long an agent may be idle before its process is released.
    pub park_after: Option<Duration>,
    /// The process.
    pub process: Invocation,
}

/// A task to start again.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Resume {
    /// The task.
    pub task: TaskId,
    /// When it ended, so that a retry does not start it a second time.
    pub ended_at: Timestamp,
    /// Whether its agent is to begin a new conversation. Only then may the task be a parked one.
    #[serde(default)]
    pub afresh: bool,
    /// What it inherits. Its command, directory and size are the task's own.
    pub caller: Invocation,
}

/// Input for a task.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Send {
    /// Chosen by the client and never 0, so that a retry types nothing twice.
    pub id: u64,
    /// The task.
    pub task: TaskId,
    /// A message, which is refused while the task shows a dialog.
    pub text: Option<Text>,
    /// Keys to press after it.
    pub keys: Vec<Key>,
}

/// An answer to one prompt, and to no other.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Answer {
    /// Chosen by the client and never 0, so that a retry types nothing twice.
    pub id: u64,
    /// The task.
    pub task: TaskId,
    /// The prompt.
    pub prompt: PromptId,
    /// The options to choose.
    pub choice: Option<Choice>,
    /// The words to give; after [`Choice::No`], what to do instead.
    pub text: Option<Text>,
}

/// Says that the owner has looked at a task's outcome.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct MarkSeen {
    /// The task.
    pub task: TaskId,
    /// Its [`TaskInfo::state_since`], so that a later outcome stays unseen.
    pub as_of: Timestamp,
}

/// Asks for a task, once it has dealt with what was sent.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct TurnOver {
    /// The task.
    pub task: TaskId,
}

/// Gives a task another name.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Rename {
    /// The task.
    pub task: TaskId,
    /// The name.
    pub name: TaskName,
}

/// Ends a task's processes, and asks for the task once they are gone.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Kill {
    /// The task.
    pub task: TaskId,
}

/// Deletes ended tasks.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Remove {
    /// The tasks.
    pub tasks: Vec<TaskId>,
}

/// Asks how much room some tasks take on disk.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct SizesQuery {
    /// The tasks.
    pub tasks: Vec<TaskId>,
}

/// The room that tasks take on disk.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Sizes {
    /// For each, in the order asked.
    pub bytes: Vec<u64>,
}

/// Makes a finished task of an agent's session file, or updates the one made of it before.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Import {
    /// The id for its task, unless it has one.
    pub id: TaskId,
    /// The task's name; by default, the file's.
    pub name: Option<TaskName>,
    /// The file's canonical path.
    #[serde(with = "os_strings")]
    pub file: OsString,
    /// The id of the session, if the file has several.
    #[serde(default)]
    pub session: Option<String>,
}

/// What came of an [`Import`].
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Imported {
    /// The task.
    pub task: TaskInfo,
    /// How many of the file's lines were not records.
    pub unreadable: u64,
}

/// Everything that a task's program inherits from its caller.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Invocation {
    /// The program, then its arguments.
    #[serde(with = "os_strings")]
    pub command: Vec<OsString>,
    /// Its working directory, absolute.
    #[serde(with = "os_strings")]
    pub cwd: OsString,
    /// Its whole environment; of two entries for one name, the later wins.
    #[serde(with = "os_strings")]
    pub env: Vec<(OsString, OsString)>,
    /// Its file mode mask.
    pub umask: u32,
    /// Its resource limits and priorities, as the system layer names and reads them.
    pub limits: BTreeMap<String, Vec<i64>>,
    /// The size of its terminal.
    pub size: Size,
}

/// A task that has been started, or started again.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Started {
    /// The task.
    pub task: TaskInfo,
    /// Those of its caller's limits and priorities that it could not be given, in words.
    pub shortfall: Option<String>,
    /// What its owner may want to do next.
    #[serde(default)]
    pub advice: Option<String>,
}

/// Stops the server and the keeper.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Stop {
    /// Whether to end live tasks rather than refuse.
    pub kill: bool,
}

/// Asks the server to describe itself.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct StatusQuery {}

/// A running server.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ServerStatus {
    /// The server's release.
    pub version: String,
    /// The server's process id.
    pub pid: u32,
    /// The keeper's process id.
    pub keeper_pid: u32,
    /// How many tasks are live.
    pub live_tasks: usize,
    /// Why the keeper does not answer, or is not yet of this release.
    pub keeper_note: Option<String>,
}
