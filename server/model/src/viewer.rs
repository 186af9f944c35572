//! The viewer protocol: everything that can be asked of a server without changing it.
//!
//! It needs only a transport that carries whole messages. Each query stands alone, so after a
//! reconnect a viewer asks again and loses nothing.

use serde::{Deserialize, Serialize};

use crate::Malformed;
use crate::control::ServerStatus;
use crate::event::{Events, EventsQuery};
use crate::recording::{ExportPage, Playback, PlaybackQuery};
use crate::screen::Frame;
use crate::share::{Grant, ShareInfo};
use crate::task::{State, TaskId, TaskInfo};
use crate::transcript::{
    Block, Changes, ChangesQuery, Found, SealedPage, SealedQuery, SearchQuery, Snapshot, SnapshotQuery,
};

/// The protocol's version, which each connection opens with. Both ends must have the same.
pub const VERSION: u32 = 1;

/// Pairs an answer with its question; chosen by the viewer.
pub type CallId = u32;

/// From a viewer to the server.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Request {
    /// Reports the last frame applied, which lets more follow.
    Ack {
        /// The stream.
        task: TaskId,
        /// The frame's `seq`.
        seq: u64,
    },
    /// Starts a task's screen stream, or changes a running one.
    Subscribe {
        /// The task to watch.
        task: TaskId,
        /// The most frames to send in a second.
        max_fps: u16,
        /// Whether a running stream starts over with a full frame.
        resync: bool,
    },
    /// Ends a stream.
    Unsubscribe {
        /// The stream.
        task: TaskId,
    },
    /// A question with one answer.
    Call(CallId, Query),
}

/// A question.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Query {
    /// The tasks, live ones first.
    List {
        /// Whether to include those that ended long ago.
        all: bool,
    },
    /// The task with this id, or else the newest with this name.
    Find(String),
    /// A task's screen, as one full frame.
    Screen(TaskId),
    /// A task, once it has ended.
    Wait(TaskId),
    /// The start of reading one transcript in its own order.
    Snapshot(SnapshotQuery),
    /// The next page of that.
    Sealed(SealedQuery),
    /// What changed after a rev, in rev order.
    Changes(ChangesQuery),
    /// What this viewer has been given.
    Grant,
    /// The short list of tasks, once its [`Roster::version`] is not this one.
    Roster(Option<u32>),
    /// A task, once it has ended or is in one of these states. A state from before a `send` does not count.
    Until(TaskId, Vec<State>),
    /// What has happened to tasks.
    Events(EventsQuery),
    /// The parts that match a pattern.
    Search(SearchQuery),
    /// A task's screen as it was.
    Playback(PlaybackQuery),
    /// What decided a task's state, without the paths and programs that only its owner is told of.
    Explain(TaskId),
    /// Those of a task's children that the viewer may see, once each has ended or finished its turn.
    ChildrenDone(TaskId),
}

/// From the server to a viewer.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Reply {
    /// The next frame of a task's stream.
    Frame(TaskId, Frame),
    /// A watched task: sent as its stream starts, when its state changes, and after its last frame.
    Status(TaskInfo),
    /// A stream cannot go on.
    Closed(TaskId, Refusal),
    /// The answer to a call.
    Answer(CallId, Result<Answer, Refusal>),
    /// The server is closing the connection, for this reason.
    Goodbye(Refusal),
}

/// The answer to a query or a command.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Answer {
    /// To [`Query::List`].
    Tasks(Vec<TaskInfo>),
    /// To [`Query::Find`], [`Query::Wait`], and commands that start or end a task.
    Task(TaskInfo),
    /// To [`Query::Screen`].
    Screen(Frame),
    /// To [`Query::Snapshot`].
    Snapshot(Snapshot),
    /// To [`Query::Sealed`].
    Sealed(SealedPage),
    /// To [`Query::Changes`].
    Changes(Changes),
    /// To [`Query::Grant`].
    Grant(Grant),
    /// To [`Query::Roster`].
    Roster(Roster),
    /// To a command that has nothing to report.
    Done,
    /// To the status command.
    Server(ServerStatus),
    /// To the command that makes a share: it, and its link.
    Shared(ShareInfo, String),
    /// To the command that lists shares.
    Shares(Vec<ShareInfo>),
    /// To [`Query::Events`].
    Events(Events),
    /// To [`Query::Explain`] and its command: labelled lines.
    Explanation(Vec<(String, String)>),
    /// To the command that imports a file: its task, and how many of its lines were not records.
    Imported(TaskInfo, u64),
    /// To [`Query::Search`].
    Found(Found),
    /// To [`Query::Playback`].
    Playback(Playback),
    /// To the command that exports a recording.
    Export(ExportPage),
    /// To the command that asks for tasks' sizes on disk.
    Sizes(Vec<u64>),
}

/// A list of tasks that can be followed.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Roster {
    /// Changes when a task comes, goes or changes state.
    pub version: u32,
    /// The tasks.
    pub tasks: Vec<TaskInfo>,
}

/// Why a request was not met: one line that names the cause and the next step.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[error("{0}")]
pub struct Refusal(pub String);

impl Reply {
    /// Checks the transcript text in a reply. Frames are checked as they are applied.
    pub fn check(&self) -> Result<(), Malformed> {
        let blocks = match self {
            Self::Answer(_, Ok(Answer::Snapshot(snapshot))) => &snapshot.on_screen,
            Self::Answer(_, Ok(Answer::Sealed(page))) => &page.blocks,
            Self::Answer(_, Ok(Answer::Changes(changes))) => &changes.blocks,
            Self::Answer(_, Ok(Answer::Found(found))) => &found.blocks,
            _ => return Ok(()),
        };
        blocks.iter().try_for_each(Block::check)
    }
}
