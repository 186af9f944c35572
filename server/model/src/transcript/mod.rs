//! The transcript: a task's lines, and the one cursor that follows every change to them.

mod block;
mod message;
mod query;
mod search;
pub mod styled;

pub use crate::time::Rev;
pub use block::{Block, Kind, MAX_PART_BYTES, Part, Stamp};
pub use message::{Message, MessageKind, Role};
pub use query::{
    AgentSpan, Changes, ChangesQuery, Follow, Progress, SealedPage, SealedQuery, Snapshot, SnapshotQuery,
    Stream,
};
pub use search::{BadPattern, Course, Found, MAX_CONTEXT, Pattern, Place, SearchQuery};

/// A part's place in its stream.
pub type Seq = u64;
