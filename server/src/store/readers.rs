//! The connections that lanes read with. Each is lent for one transaction, and never across a pause.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;
use parking_lot::Mutex;
use tokio::sync::{RwLock, RwLockWriteGuard};
use tokio_util::sync::CancellationToken;

use super::lane::OWNER_READ_THREADS;
use super::{Lane, Reader};

/// How many of SQLite's instructions run between two looks at whether the asker is still there.
const INSTRUCTIONS_PER_LOOK: i32 = 10_000;

pub struct Readers {
    path: PathBuf,
    idle: Mutex<Vec<Reader>>,
    /// Shared by the guests who are in a transaction.
    guests: RwLock<()>,
}

impl Readers {
    /// The owner's connections are opened now, so that reading still works when files have run out.
    pub fn open(path: &Path) -> Result<Self> {
        let idle: Vec<_> = (0..OWNER_READ_THREADS).map(|_| Reader::open(path)).collect::<Result<_>>()?;
        Ok(Self { path: path.into(), idle: idle.into(), guests: RwLock::new(()) })
    }

    /// Reads on the lane's threads. Dropping the future skips the job, or interrupts it.
    pub async fn read<T: Send + 'static>(
        self: Arc<Self>,
        lane: Lane,
        job: impl FnOnce(&Reader) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let abandoned = CancellationToken::new();
        let _asker = abandoned.clone().drop_guard();
        let interruptible = move |reader: &mut Reader| {
            reader.db.progress_handler(INSTRUCTIONS_PER_LOOK, Some(move || abandoned.is_cancelled()))?;
            let outcome = reader.at_one_moment(job);
            reader.db.progress_handler(0, None::<fn() -> bool>)?;
            outcome
        };
        lane.read(async move { self.lend(lane, interruptible).await }).await
    }

    /// Makes a short read on this thread, for a scan that is in its lane already.
    pub async fn read_here<T>(&self, lane: Lane, job: impl FnOnce(&Reader) -> Result<T>) -> Result<T> {
        self.lend(lane, |reader| reader.at_one_moment(job)).await
    }

    /// Waits for the guests' open transactions to end. No more begin while the guard lasts.
    pub async fn without_guests(&self) -> RwLockWriteGuard<'_, ()> {
        self.guests.write().await
    }

    async fn lend<T>(&self, lane: Lane, job: impl FnOnce(&mut Reader) -> Result<T>) -> Result<T> {
        let _place = match lane {
            Lane::Owner => None,
            Lane::Guest => Some(self.guests.read().await),
        };
        let spare = self.idle.lock().pop();
        let mut reader = spare.map_or_else(|| Reader::open(&self.path), Ok)?;
        let outcome = job(&mut reader);
        self.idle.lock().push(reader);
        outcome
    }
}
