//! The room that tasks take on disk, and getting it back.

use anyhow::{Result, ensure};
use medulla_local::now;
use medulla_model::task::TaskId;
use tokio::task::spawn_blocking;

use super::Recordings;

impl Recordings {
    pub async fn sizes(&self, tasks: Vec<TaskId>) -> Result<Vec<u64>> {
        /// How many tasks are sized up before another read gets its turn.
        const AT_ONCE: usize = 64;
        let mut sizes = Vec::new();
        for batch in tasks.chunks(AT_ONCE) {
            let batch: Vec<_> = batch.iter().map(|&task| (task, self.journal(task))).collect();
            let measured = self.store.read(move |db| {
                let sizes = batch.iter().map(|(task, journal)| Ok(db.size(*task)? + journal.size()));
                sizes.collect::<Result<Vec<_>>>()
            });
            sizes.extend(measured.await?);
        }
        Ok(sizes)
    }

    /// Deletes those of some tasks that have ended. By the time this returns, no file has any of their text.
    pub async fn remove(&self, tasks: Vec<TaskId>) -> Result<()> {
        let mut outcome = Ok(());
        for task in tasks {
            outcome = outcome.and(self.withdraw(task).await);
        }
        self.store.news.announce_all();
        outcome.and(self.finish_removals().await)
    }

    /// Erases what is left of removed tasks, those that an earlier server did not finish included.
    pub(super) async fn finish_removals(&self) -> Result<()> {
        let tasks = self.store.peek(|db| db.removals())?;
        if tasks.is_empty() {
            return Ok(());
        }
        for &task in &tasks {
            self.delete_journal(task).await?;
        }
        self.store.erase_removed(tasks).await
    }

    /// Makes a task vanish for all readers.
    async fn withdraw(&self, task: TaskId) -> Result<()> {
        // Resuming takes this too, so the task stays ended.
        let _hold = self.hold(task).await;
        if let Ok(info) = self.store.peek(|db| db.task(task)) {
            let name = info.name;
            ensure!(info.state.has_ended(), "'{name}' is still running; end it with `medulla kill` first");
        }
        if self.store.remove(task, now()).await.is_ok() {
            return Ok(());
        }
        // The disk may have filled before there was a ballast. Then only the recording can make room.
        self.delete_journal(task).await?;
        self.store.remove(task, now()).await
    }

    async fn delete_journal(&self, task: TaskId) -> Result<()> {
        let journal = self.journal(task);
        Ok(spawn_blocking(move || journal.delete()).await?)
    }
}
