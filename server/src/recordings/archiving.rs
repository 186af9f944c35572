//! Compresses the journals behind their commits, and keeps each recording within its bound.

use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use medulla_local::Config;
use medulla_model::task::TaskId;
use tokio::task::spawn_blocking;
use tokio::time::sleep;

use super::Recordings;
use crate::journal::{Journal, Offset, SEGMENT_BYTES};
use crate::store::Archivable;

/// How much of each task's recording is kept, compressed, unless the config says.
const DEFAULT_MEGABYTES: u64 = 256;

/// Compressing waits this long, so that a burst of output is over first.
const DELAY: Duration = Duration::from_secs(2);

impl Recordings {
    /// Notes that a commit has moved a live task's stored offset, and so may have freed a segment.
    pub fn committed(self: &Arc<Self>, task: TaskId, from: Offset, to: Offset) {
        if from / SEGMENT_BYTES == to / SEGMENT_BYTES {
            return;
        }
        let is_new = self.due.lock().insert(task);
        if is_new {
            let recordings = self.clone();
            tokio::spawn(async move {
                sleep(DELAY).await;
                recordings.archive(task).await;
            });
        }
    }

    /// Notes that a task's end is stored, which frees all of its journal.
    pub fn ended(self: &Arc<Self>, task: TaskId) {
        let recordings = self.clone();
        tokio::spawn(async move { recordings.archive(task).await });
    }

    /// Finishes the removing and the archiving that an earlier server left undone.
    pub async fn archive_leftovers(self: Arc<Self>) {
        if let Err(error) = self.finish_removals().await {
            tracing::warn!("cannot finish removing tasks: {error:#}");
        }
        for task in Journal::list(&self.home) {
            self.archive(task).await;
        }
    }

    async fn archive(&self, task: TaskId) {
        // In this order, or a task would be held for as long as others are compressed.
        let _turn = self.compressing.lock().await;
        let _hold = self.hold(task).await;
        self.due.lock().remove(&task);
        if let Err(error) = self.compress_and_trim(task).await {
            tracing::warn!(%task, "cannot archive the journal: {error:#}");
        }
    }

    async fn compress_and_trim(&self, task: TaskId) -> Result<()> {
        let before = match self.store.peek(|db| db.archivable(task))? {
            Archivable::Nothing => return Ok(()),
            Archivable::Before(offset) => Some(offset),
            Archivable::All => None,
        };
        let journal = self.journal(task);
        let keyframes = self.store.read(move |db| db.keyframe_sizes(task)).await?;
        let archive = move || journal.compress(before).and_then(|()| journal.trim(limit(), &keyframes));
        match spawn_blocking(archive).await?? {
            0 => Ok(()),
            first => self.store.write(move |db| db.forget_keyframes(task, first)).await,
        }
    }
}

/// A mistake in the config must not cost a recording that it was meant to keep.
fn limit() -> u64 {
    Config::load()
        .map_or(u64::MAX, |config| config.recording_mb.unwrap_or(DEFAULT_MEGABYTES).saturating_mul(1 << 20))
}
