//! An outcome counts as seen once its task has stayed selected for a while.

use std::time::Duration;

use medulla_model::protocol::calls::MarkSeen;
use tokio::time::{Instant, sleep_until};

use super::list::ListedTask;
use super::machines::Machines;
use crate::session::Session;

/// Passing over a task takes less.
const DWELL: Duration = Duration::from_millis(1500);

#[derive(Default)]
pub struct Dwelling {
    /// The unseen outcome that is selected.
    on: Option<MarkSeen>,
    due: Option<(Instant, Session)>,
}

impl Dwelling {
    pub fn follow(&mut self, selected: Option<&ListedTask>, machines: &Machines) {
        let unseen = selected.filter(|task| task.info.unseen && task.machine.is_local());
        let on = unseen.map(|task| MarkSeen { task: task.info.id, as_of: task.info.state_since });
        if on != self.on {
            let session = unseen.and_then(|task| machines.session(task.key.machine).cloned());
            (self.due, self.on) = (session.map(|session| (Instant::now() + DWELL, session)), on);
        }
    }

    /// Waits until that time has passed, and tells the server. Cancel safe.
    pub async fn mark_seen(&mut self) {
        let (Some((due, session)), Some(seen)) = (&self.due, &self.on) else {
            return std::future::pending().await;
        };
        sleep_until(*due).await;
        session.call(seen.clone()).await.ok();
        self.due = None;
    }
}
