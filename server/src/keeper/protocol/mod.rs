//! What the server and the keeper say to each other.
//!
//! A keeper outlives servers and releases, so no message ever changes. The enums only gain variants, at their
//! ends, each at a new [`Level`] and sent only to a peer of that level. A struct that travels with its fields
//! named may also gain an optional field.
//!
//! A keeper of the first release opens with an [`Inventory`]. A later one opens with an [`Introduction`], a
//! [`Kept`] for each task, a `Held` for each held input, and then an inventory that holds none.

mod named;
#[cfg(test)]
mod tests;
mod values;

use std::collections::HashMap;
use std::ffi::OsString;

use medulla_local::wire::Protocol;
use medulla_model::task::TaskId;
use medulla_os::limits::Limits;
use serde::{Deserialize, Serialize};
pub use values::{Binary, Dimensions, HeldInput, Program};

use crate::journal::Offset;

pub const PROTOCOL: Protocol = Protocol { name: "keeper", version: 1 };

/// How much of the protocol a peer knows.
pub type Level = u32;

/// The level of a keeper that opens with its inventory.
pub const FIRST_LEVEL: Level = 1;

/// The level from which a keeper introduces itself.
pub const INTRODUCED_LEVEL: Level = 2;

/// This release's level.
pub const LEVEL: Level = INTRODUCED_LEVEL;

/// The largest message that a keeper takes. The first release hangs up on a larger one, and later ones skip it.
pub const MAX_TO_KEEPER: usize = 8 << 20;

/// How far a journal may run ahead of a live server, and so how much a Ctrl-C has to wait for.
pub const MAX_LEAD: Offset = 512 << 10;

#[derive(Debug, Serialize, Deserialize)]
pub enum ToKeeper {
    /// Names the program from which to start a server when this one goes.
    Hello(OsString),
    /// Starts a task, with its journal at this offset.
    Spawn(TaskId, Box<Program>, Offset),
    Task(TaskId, Directive),
    /// Input that waits for its task to wake. The keeper only hands it to the next server, once for each id.
    Hold(Box<HeldInput>),
    /// The held input with this id waits no more.
    Release(TaskId, u64),
    /// Whether text has been typed into a task and not submitted.
    Draft(TaskId, bool),
    /// Ends the keeper, once it has no tasks.
    Quit,
    /// The server's level, in answer to an introduction.
    Level(Level),
    /// `Spawn`, with more to know about the task.
    Start(TaskId, Box<Program>, Offset, #[serde(with = "named")] Box<Particulars>),
    /// Has the keeper become this program, with all that it has. Send nothing more until the connection closes,
    /// which means that it has, or it says `Stayed`.
    MoveTo(OsString),
}

/// What one task is to do.
#[derive(Debug, Serialize, Deserialize)]
pub enum Directive {
    /// The server has read the journal this far.
    Consumed(Offset),
    /// The terminal's answers to the output up to an offset. A replay's repeats are dropped.
    Answer(Offset, #[serde(with = "serde_bytes")] Vec<u8>),
    /// Input from the owner. With an id, it gets a receipt, and is taken only once.
    Input(Option<u64>, #[serde(with = "serde_bytes")] Vec<u8>),
    Resize(Dimensions),
    /// Starts a round of ending the task's processes, unless one is under way.
    Kill,
    /// Ends the task's processes, but keeps the task.
    Park,
    /// Starts a parked task with this command.
    Wake(Vec<OsString>),
}

#[derive(Debug, Serialize, Deserialize)]
pub enum FromKeeper {
    /// The last message of the opening.
    Inventory(Inventory),
    Appended(TaskId, Offset),
    /// A task could not be started, for this reason.
    Failed(TaskId, String),
    /// The input with this id has arrived.
    Receipt(TaskId, u64, Receipt),
    Introduction(#[serde(with = "named")] Box<Introduction>),
    Kept(#[serde(with = "named")] Box<Kept>),
    Held(Box<HeldInput>),
    /// A task lacks some of its caller's limits or priorities. It comes before the task's first `Appended`.
    Shortfall(TaskId, String),
    /// A round of `Kill` is over, and could not end these. It comes before any `Appended` of the task's exit.
    Survivors(TaskId, String),
    /// The keeper cannot move, for this reason, and carries on as it was.
    Stayed(String),
}

impl ToKeeper {
    /// The least level of a keeper that may be sent this.
    pub fn level(&self) -> Level {
        match self {
            Self::Hello(_) | Self::Spawn(..) | Self::Task(..) | Self::Quit => FIRST_LEVEL,
            Self::Hold(_) | Self::Release(..) | Self::Draft(..) => FIRST_LEVEL,
            Self::Level(_) | Self::Start(..) | Self::MoveTo(_) => INTRODUCED_LEVEL,
        }
    }
}

impl FromKeeper {
    /// The task that it is about, unless it is part of an opening or of a move.
    pub fn task(&self) -> Option<TaskId> {
        match self {
            Self::Appended(task, _) | Self::Failed(task, _) | Self::Receipt(task, ..) => Some(*task),
            Self::Shortfall(task, _) | Self::Survivors(task, _) => Some(*task),
            Self::Inventory(_) | Self::Introduction(_) | Self::Kept(_) | Self::Held(_) | Self::Stayed(_) => {
                None
            }
        }
    }

    /// The least level of a server that may be sent this.
    pub fn level(&self) -> Level {
        match self {
            Self::Inventory(_) | Self::Appended(..) | Self::Failed(..) | Self::Receipt(..) => FIRST_LEVEL,
            Self::Introduction(_) | Self::Kept(_) | Self::Held(_) => INTRODUCED_LEVEL,
            Self::Shortfall(..) | Self::Survivors(..) | Self::Stayed(_) => INTRODUCED_LEVEL,
        }
    }
}

/// Who a keeper is.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Introduction {
    pub level: Level,
    pub release: String,
    pub binary: Binary,
}

/// What a server says of a task beside its program.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Particulars {
    pub name: Option<String>,
    pub parent: Option<TaskId>,
    /// Its caller's, as the system layer gives them. They overrule the program's `open_files`.
    pub limits: Limits,
}

/// A task, in enough detail for a server that has never heard of it. Its environment stays with the keeper.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Kept {
    pub id: TaskId,
    /// One that was started by `Spawn` has none.
    pub name: Option<String>,
    pub parent: Option<TaskId>,
    pub command: Vec<OsString>,
    pub cwd: OsString,
    pub size: Dimensions,
    /// One that is parked has none.
    pub pid: Option<u32>,
}

/// What a keeper has, and what it remembers for the next server.
#[derive(Debug, Serialize, Deserialize)]
pub struct Inventory {
    pub pid: u32,
    /// A task that is not here has a journal that will grow no more.
    pub journal_ends: HashMap<TaskId, Offset>,
    /// Only the first release puts any here.
    pub held: Vec<HeldInput>,
    pub drafts: Vec<TaskId>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Receipt {
    Taken,
    /// Too much is waiting already.
    Full,
    /// The task is parked, or is being parked.
    Dormant,
}
