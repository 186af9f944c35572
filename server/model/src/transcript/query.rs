//! The two ways to read transcripts: one in its own order, or any number by what changed.

use serde::{Deserialize, Serialize};

use super::block::checked;
use super::{Block, Kind, Rev, Seq};
use crate::task::{TaskId, TaskName};
use crate::time::Timestamp;

/// The two sequences of parts that a task can have.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Stream {
    /// The lines on its terminal.
    Output,
    /// The messages of the agents that ran in it.
    Conversation,
}

/// Opens a consistent view of one stream.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct SnapshotQuery {
    /// The task.
    pub task: TaskId,
    /// The stream.
    pub stream: Stream,
    /// Leaves out the parts not changed after this.
    pub since: Rev,
    /// Leaves out all but this many last lines.
    pub last: Option<u64>,
}

/// The part of a transcript that can still change, and where to find the rest.
///
/// All other parts are sealed, so they can be fetched at leisure and merged in by `seq`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Snapshot {
    /// The lines on screen, one to a block, in `seq` order.
    #[serde(with = "checked")]
    pub on_screen: Vec<Block>,
    /// Asks for the first page of sealed lines.
    pub sealed: SealedQuery,
    /// How far the task had come.
    pub progress: Progress,
}

/// Asks for sealed lines in `seq` order.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct SealedQuery {
    /// The task.
    pub task: TaskId,
    /// The stream.
    pub stream: Stream,
    /// The first `seq` wanted.
    pub from: Seq,
    /// The `seq` to stop before, if any. The last block may run past it.
    pub before: Option<Seq>,
    /// Leaves out the parts not changed after this.
    pub since: Rev,
    /// Leaves out the parts changed after this, the rev of the snapshot.
    pub until: Rev,
}

/// A page of sealed lines.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct SealedPage {
    /// The lines. One that was on screen in the snapshot may be among them.
    #[serde(with = "checked")]
    pub blocks: Vec<Block>,
    /// Where the next page starts, if there is one.
    pub next: Option<Seq>,
}

/// Asks what changed after a rev.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ChangesQuery {
    /// One task, or all that the viewer may see.
    pub task: Option<TaskId>,
    /// The cursor.
    pub since: Rev,
    /// One stream, or both.
    pub stream: Option<Stream>,
    /// Moves the cursor on until only this many lines are left.
    pub last: Option<u64>,
    /// Holds the answer back until there is news.
    pub follow: Option<Follow>,
}

/// What counts as news to a follower, beside a change or the end of its task.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Follow {
    /// Unfinished lines that it holds, each of which is news once it is settled.
    pub holding: Vec<(TaskId, Seq)>,
}

/// A page of changes.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Changes {
    /// The changed parts, in rev order.
    #[serde(with = "checked")]
    pub blocks: Vec<Block>,
    /// The cursor to ask with next.
    pub through: Rev,
    /// The newest rev. There is another page if `through` is less.
    pub head: Rev,
    /// The tasks that the query or the blocks name.
    pub tasks: Vec<Progress>,
}

/// How far a task's transcript has come.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Progress {
    /// The task.
    pub task: TaskId,
    /// Its name.
    pub name: TaskName,
    /// The `seq` of the cursor's line, or `None` once the task has ended.
    pub writing: Option<Seq>,
    /// The times at which an agent ran whose conversation is known, in order.
    pub agent_spans: Vec<AgentSpan>,
}

/// A time for which a reader wants the conversation in place of the output.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct AgentSpan {
    /// When the agent started.
    pub from: Timestamp,
    /// When it ended, if it has.
    pub until: Option<Timestamp>,
    /// The `seq` at which its messages start. They go on up to the next span's.
    pub first_message: Seq,
}

impl Progress {
    /// A block without the lines that agents printed, which their conversation tells better.
    pub fn without_drawing(&self, block: Block) -> Vec<Block> {
        if block.kind != Kind::Output || self.agent_spans.is_empty() {
            return vec![block];
        }
        let covers =
            |span: &AgentSpan, time| span.from <= time && span.until.is_none_or(|until| time < until);
        block.filter(|part| !self.agent_spans.iter().any(|span| covers(span, part.created_at)))
    }

    /// Whether the program has moved on from this line. An ordinary one will not come back to it.
    pub fn has_settled(&self, seq: Seq) -> bool {
        self.writing.is_none_or(|writing| seq < writing)
    }
}
