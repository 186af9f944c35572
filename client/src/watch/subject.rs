//! All that is known of the task being watched.

use anyhow::Result;
use medulla_model::screen::Screen;
use medulla_model::task::TaskInfo;
use tokio::sync::watch;

use crate::session::{Health, Session, Subscription};

pub struct Subject {
    pub session: Session,
    subscription: Subscription,
    health: watch::Receiver<Health>,
    /// The task as it was found, until its stream says more.
    found: TaskInfo,
}

impl Subject {
    pub fn open(session: Session, task: TaskInfo, max_fps: u16) -> Self {
        Self {
            subscription: session.subscribe(task.id, max_fps),
            health: session.health(),
            session,
            found: task,
        }
    }

    pub fn task(&self) -> &TaskInfo {
        self.subscription.status().unwrap_or(&self.found)
    }

    pub fn name(&self) -> String {
        self.session.target().qualify(&self.task().name)
    }

    pub fn screen(&self) -> Option<&Screen> {
        self.subscription.screen()
    }

    /// Whether the task has ended, and its last screen has come.
    pub fn is_final(&self) -> bool {
        self.subscription.status().is_some_and(|task| task.state.has_ended())
    }

    /// Why the screen may be stale.
    pub fn trouble(&self) -> Option<String> {
        match &*self.health.borrow() {
            Health::Reconnecting => Some("reconnecting…".into()),
            Health::Silent(silence) => Some(silence.clone()),
            _ => None,
        }
    }

    /// Waits until there is something new to draw. Cancel safe.
    pub async fn changed(&mut self) -> Result<()> {
        tokio::select! {
            changed = self.subscription.changed() => changed,
            Ok(()) = self.health.changed() => Ok(()),
        }
    }

    pub fn drawn(&mut self) {
        self.subscription.drawn();
    }
}
