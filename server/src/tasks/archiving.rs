//! Compresses the journals behind their commits, and keeps each recording within its bound.

use std::sync::Arc;
use std::time::Duration;

use medulla_local::Config;
use medulla_model::task::TaskId;
use tokio::sync::watch;
use tokio::task::spawn_blocking;
use tokio::time::sleep;

use super::Tasks;
use crate::journal::{Journal, Offset, SEGMENT_BYTES};

/// How much of each task's recording is kept, compressed, unless the config says.
const DEFAULT_MEGABYTES: u64 = 256;

/// Compressing waits this long, so that a burst of output is over first.
const DELAY: Duration = Duration::from_secs(2);

impl Tasks {
    /// Archives a live task's journal each time that its `committed` offset has entered another segment.
    pub(super) async fn keep_archived(self: Arc<Self>, task: TaskId, mut committed: watch::Receiver<Offset>) {
        let mut archived = *committed.borrow();
        while committed.wait_for(|offset| offset / SEGMENT_BYTES != archived / SEGMENT_BYTES).await.is_ok() {
            sleep(DELAY).await;
            archived = *committed.borrow();
            self.archive(task, Some(archived)).await;
        }
    }

    /// Archives what an earlier server committed, and ended before it could archive.
    pub(super) async fn archive_leftovers(self: Arc<Self>) {
        for task in Journal::list(&self.home) {
            match self.store.read(move |db| Ok((db.task(task)?, db.checkpoint(task)?))).await {
                Ok((info, _)) if info.state.has_ended() => self.archive(task, None).await,
                Ok((_, Some((_, offset)))) => self.archive(task, Some(offset)).await,
                _ => {}
            }
        }
    }

    /// Archives a journal up to `offset`, or all of it, and forgets the keyframes of what that drops.
    pub(super) async fn archive(&self, task: TaskId, offset: Option<Offset>) {
        let (journal, _turn) = (Journal::of(&self.home, task), self.archiving.lock().await);
        if offset.is_none() && self.live(task).is_some() {
            return; // It has been resumed.
        }
        let outcome = async {
            match spawn_blocking(move || journal.archive(offset, limit())).await?? {
                0 => Ok(()),
                first => self.store.write(move |db| db.forget_keyframes(task, first)).await,
            }
        };
        if let Err(error) = outcome.await {
            tracing::warn!(%task, "cannot archive the journal: {error:#}");
        }
    }
}

/// A mistake in the config must not cost a recording that it was meant to keep.
fn limit() -> u64 {
    Config::load()
        .map_or(u64::MAX, |config| config.recording_mb.unwrap_or(DEFAULT_MEGABYTES).saturating_mul(1 << 20))
}
