//! Raises an event when a working task has been silent for longer than it was allowed.

use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use medulla_local::now;
use tokio::time::timeout;

use super::{LiveTask, Tasks};
use crate::state::Activity;

impl Tasks {
    /// Notes that a task has printed or changed state, which counts for its ancestors too.
    pub(super) fn note_progress(&self, live: &Arc<LiveTask>) {
        let lineage = std::iter::successors(Some(live.clone()), |child| self.live(child.parent?));
        lineage.for_each(|task| task.progress.send_replace(()));
    }

    pub(super) async fn watch_for_stalls(
        self: Arc<Self>,
        live: &LiveTask,
        limit: Option<Duration>,
    ) -> Result<()> {
        let (task, mut progress) = (live.id, live.progress.subscribe());
        let Some(limit) = limit else { return Ok(()) };
        loop {
            while timeout(limit, progress.changed()).await.is_ok() {}
            if live.standing.borrow().verdict.activity == Activity::Working {
                self.store.persist(move |db| db.add_stall(task, limit, now())).await;
                self.store.news.events.announce();
            }
            progress.changed().await?;
        }
    }
}
