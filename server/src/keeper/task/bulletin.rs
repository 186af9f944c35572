//! What a task tells the keeper's main loop.

use medulla_model::task::TaskId;

use crate::journal::{Event, Offset};
use crate::keeper::protocol::FromKeeper;

pub enum Bulletin {
    /// Its journal has another record.
    Appended {
        task: TaskId,
        journal_end: Offset,
        milestone: Option<Milestone>,
    },
    ForServer(FromKeeper),
}

/// A record that changes whether a task has a program.
#[derive(Clone, Copy)]
pub enum Milestone {
    Started { pid: u32 },
    Parked,
    Exited,
}

impl Milestone {
    pub fn of(event: &Event) -> Option<Self> {
        match *event {
            Event::Started { pid } => Some(Self::Started { pid }),
            Event::Parked => Some(Self::Parked),
            Event::Exited(_) => Some(Self::Exited),
            _ => None,
        }
    }
}
