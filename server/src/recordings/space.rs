//! The room that tasks take on disk, and getting it back.

use anyhow::{Result, ensure};
use medulla_local::now;
use medulla_model::task::TaskId;
use tokio::task::spawn_blocking;

use super::Recordings;
use crate::journal::Journal;
use crate::store::Reader;

/// How many tasks are sized up before another read gets its turn.
const SIZES_AT_ONCE: usize = 64;

impl Recordings {
    pub async fn sizes(&self, tasks: Vec<TaskId>) -> Result<Vec<u64>> {
        let mut sizes = Vec::new();
        for batch in tasks.chunks(SIZES_AT_ONCE) {
            let batch: Vec<_> = batch.iter().map(|&task| (task, self.journal(task))).collect();
            let size = |db: &Reader, (task, journal): (_, Journal)| Ok(db.size(task)? + journal.size());
            sizes.extend(
                self.store
                    .read(move |db| batch.into_iter().map(|task| size(db, task)).collect::<Result<Vec<_>>>())
                    .await?,
            );
        }
        Ok(sizes)
    }

    async fn delete(&self, task: TaskId) -> Result<()> {
        // Resuming takes this too, so the task stays ended.
        let _hold = self.hold(task).await;
        if let Ok(info) = self.store.peek(|db| db.task(task)) {
            ensure!(
                info.state.has_ended(),
                "'{}' is still running; end it with `medulla kill` first",
                info.name
            );
        }
        // The recording goes first: on a full disk, that makes the room for changing the database.
        let journal = self.journal(task);
        spawn_blocking(move || journal.delete()).await?;
        self.store.write(move |db| db.remove(task, now())).await
    }

    /// Deletes those of some tasks that have ended. By the time this returns, no file has any of their text.
    pub async fn remove(&self, tasks: Vec<TaskId>) -> Result<()> {
        let mut outcome = Ok(());
        for task in tasks {
            outcome = outcome.and(self.delete(task).await);
        }
        self.store.news.announce_all();
        while self.store.write(|db| db.shrink()).await? {}
        outcome
    }
}
