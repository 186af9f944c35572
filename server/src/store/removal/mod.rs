//! Removes tasks, so that their space comes back and none of their text stays in the database's files.
//!
//! One small transaction makes a task vanish for readers, and lists it in `removals`. The rest is done
//! in short steps, between which other tasks commit, and which a later server takes up after a crash:
//! its rows are purged, the copies that SQLite left of them are scrubbed, and the log is emptied.

mod ballast;
mod purge;
mod scrub;
#[cfg(test)]
mod tests;

use std::time::Duration;

use anyhow::{Result, ensure};
use backon::{ExponentialBuilder, Retryable};
use medulla_model::task::TaskId;
use medulla_model::time::Timestamp;

use super::schema::BUSY_PATIENCE;
use super::{Store, Writer};
pub use ballast::Ballast;
pub use scrub::Pages;

/// About how many bytes one step changes: usually, and on a disk that has only the ballast's room.
const STEP_BYTES: usize = 2 << 20;
const CRAMPED_STEP_BYTES: usize = 256 << 10;

/// How long one try at emptying the log may wait for readers. Commits wait meanwhile.
const READER_PATIENCE: Duration = Duration::from_millis(50);

/// How long a step that fails is tried again.
const RETRIES: ExponentialBuilder = ExponentialBuilder::new()
    .with_min_delay(Duration::from_millis(10))
    .with_max_delay(Duration::from_millis(500))
    .with_max_times(15);

impl Store {
    /// Makes an ended task vanish. [`Self::erase_removed`] does the rest.
    pub async fn remove(&self, task: TaskId, now: Timestamp) -> Result<()> {
        self.write(move |db| db.with_room(|db, _| db.remove(task, now))).await
    }

    /// Erases these removed tasks from the database's files.
    pub async fn erase_removed(&self, tasks: Vec<TaskId>) -> Result<()> {
        // Purging moves pages, and could move one behind a scrub that is under way.
        let _alone = self.erasing.lock().await;
        for &task in &tasks {
            while self.step(move |db, bytes| db.purge_some(task, bytes)).await? {}
        }
        self.step(|db, _| db.scrub_old_overflow()).await?;
        let mut next = Some(0);
        while let Some(stretch) = next {
            next = self.step(move |db, _| db.scrub(stretch)).await?;
        }
        self.step(move |db, _| db.forget_removals(&tasks)).await
    }

    /// Does one step. If it fails, a reader may be keeping the log in use, so guests then have to wait.
    async fn step<T: Send + 'static>(
        &self,
        step: impl Fn(&mut Writer, usize) -> Result<T> + Clone + Send + 'static,
    ) -> Result<T> {
        let attempt = || {
            let step = step.clone();
            self.write(move |db| db.with_room(step))
        };
        if let Ok(done) = attempt().await {
            return Ok(done);
        }
        let _no_guests = self.readers.without_guests().await;
        attempt.retry(RETRIES).sleep(tokio::time::sleep).await
    }
}

#[derive(Debug, thiserror::Error)]
#[error("another program is reading the database, so deleted text is still in its files")]
struct LogInUse;

impl Writer {
    /// Even deleting needs room, in the log. If a step fails, a smaller one is tried in the ballast's.
    fn with_room<T>(&mut self, step: impl Fn(&mut Self, usize) -> Result<T>) -> Result<T> {
        match step(self, STEP_BYTES) {
            Err(error) if !error.is::<LogInUse>() => {}
            outcome => return outcome,
        }
        self.ballast.release();
        let outcome = step(self, CRAMPED_STEP_BYTES);
        // This is what gives space back. It may fail until further steps have made the database smaller.
        self.empty_log().ok();
        self.ballast.fill();
        outcome
    }

    /// Makes a change that must not be lost, if need be in the room that the ballast can spare.
    pub(super) fn at_a_pinch(&mut self, write: impl Fn(&mut Self) -> Result<()>) -> Result<()> {
        match self.ballast.has_spare_room() {
            true => self.with_room(|db, _| write(db)),
            false => write(self),
        }
    }

    /// Moves all of the write-ahead log into the database file, and cuts both to size.
    fn empty_log(&self) -> Result<()> {
        self.db.busy_timeout(READER_PATIENCE)?;
        let is_busy = self.db.query_one("PRAGMA wal_checkpoint(TRUNCATE)", [], |row| row.get::<_, bool>(0));
        self.db.busy_timeout(BUSY_PATIENCE)?;
        ensure!(!is_busy?, LogInUse);
        Ok(())
    }
}
