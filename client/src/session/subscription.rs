//! One watcher's view of a task's screen stream.

use anyhow::{Result, bail};
use medulla_model::protocol::Refusal;
use medulla_model::screen::Screen;
use medulla_model::task::{TaskId, TaskInfo};
use tokio::sync::watch;

use super::Session;
use super::exchange::DriverInput;

/// All that a stream has brought. A watcher that is slow sees only the newest.
#[derive(Clone, Default)]
pub struct Latest {
    pub screen: Option<Screen>,
    /// The frame that brought the screen.
    pub seq: u64,
    pub status: Option<TaskInfo>,
    /// Why the stream cannot go on.
    pub closed: Option<Refusal>,
}

pub struct Subscription {
    session: Session,
    task: TaskId,
    updates: watch::Receiver<Latest>,
    latest: Latest,
    is_drawn: bool,
}

impl Subscription {
    pub(super) fn new(session: Session, task: TaskId, max_fps: u16) -> Self {
        let (watcher, updates) = watch::channel(Latest::default());
        session.send(DriverInput::Subscribe { task, max_fps, watcher });
        Self { session, task, updates, latest: Latest::default(), is_drawn: true }
    }

    /// Waits for a new screen or status. The last ones stay through a break, and after an error. Cancel safe.
    pub async fn changed(&mut self) -> Result<()> {
        self.updates.changed().await.map_err(|_| self.session.failure())?;
        self.latest.clone_from(&self.updates.borrow_and_update());
        self.is_drawn = false;
        match &self.latest.closed {
            Some(refusal) => bail!(refusal.clone()),
            None => Ok(()),
        }
    }

    pub fn screen(&self) -> Option<&Screen> {
        self.latest.screen.as_ref()
    }

    pub fn status(&self) -> Option<&TaskInfo> {
        self.latest.status.as_ref()
    }

    /// Lets more frames come. Call it after drawing, so that the server learns a true pace.
    pub fn drawn(&mut self) {
        if !self.is_drawn {
            self.is_drawn = true;
            self.session.send(DriverInput::Drawn { task: self.task, seq: self.latest.seq });
        }
    }
}

impl Drop for Subscription {
    fn drop(&mut self) {
        // The exchange knows which watcher has left by its closed channel.
        self.updates = watch::channel(Latest::default()).1;
        self.session.send(DriverInput::Unsubscribe(self.task));
    }
}
