//! What is kept of tasks on disk: playing it back, compressing it, measuring it and deleting it.

mod archiving;
mod export;
mod holds;
mod playback;
mod rerun;
mod space;
mod starts;
#[cfg(test)]
mod tests;
mod timeline;

use std::collections::HashSet;
use std::sync::Arc;

use medulla_local::Home;
use medulla_model::task::TaskId;
use parking_lot::Mutex;

use crate::journal::{Journal, Offset};
use crate::store::Store;
pub use holds::Hold;
use holds::Holds;

/// A page of a playback or an export ends once it has covered this much of the journal.
const PAGE_BYTES: Offset = 1 << 20;

pub struct Recordings {
    home: Home,
    store: Arc<Store>,
    holds: Holds,
    /// The tasks whose archiving is planned and has not begun.
    due: Mutex<HashSet<TaskId>>,
    /// Held while a journal is compressed, so that this never takes more than one core.
    compressing: tokio::sync::Mutex<()>,
}

impl Recordings {
    pub fn new(home: Home, store: Arc<Store>) -> Arc<Self> {
        Arc::new(Self { home, store, holds: Holds::default(), due: Mutex::default(), compressing: ().into() })
    }

    /// While the guard lasts, this task is neither archived nor removed.
    pub async fn hold(&self, task: TaskId) -> Hold {
        self.holds.take(task).await
    }

    fn journal(&self, task: TaskId) -> Journal {
        Journal::of(&self.home, task)
    }
}
