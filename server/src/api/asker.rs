//! Who asks, and all that they can reach. Each task that they name passes through [`Asker::allow`], and
//! each listing is made within their scope, so a task outside that is the same as one that does not exist.

use std::sync::Arc;

use anyhow::{Result, bail, ensure};
use medulla_model::protocol::Right;
use medulla_model::screen::Screen;
use medulla_model::share::{Grant, Scope};
use medulla_model::task::{TaskId, TaskInfo};
use tokio::sync::SemaphorePermit;

use crate::queries;
use crate::registry::Registry;
use crate::shares::{Seat, Share, Shares};
use crate::store::{Lane, no_such_task};
use crate::task::{Surroundings, Task};

#[derive(Clone)]
pub struct Asker {
    pub registry: Arc<Registry>,
    who: Who,
}

#[derive(Clone)]
enum Who {
    Owner(Arc<Shares>),
    Guest(Arc<Share>),
}

impl Asker {
    pub fn owner(registry: Arc<Registry>, shares: Arc<Shares>) -> Self {
        Self { registry, who: Who::Owner(shares) }
    }

    pub fn guest(registry: Arc<Registry>, share: Arc<Share>) -> Self {
        Self { registry, who: Who::Guest(share) }
    }

    pub fn around(&self) -> &Surroundings {
        &self.registry.around
    }

    pub fn right(&self) -> Right {
        match self.who {
            Who::Owner(_) => Right::Owner,
            Who::Guest(_) => Right::Watch,
        }
    }

    pub fn lane(&self) -> Lane {
        match self.who {
            Who::Owner(_) => Lane::Owner,
            Who::Guest(_) => Lane::Guest,
        }
    }

    /// Waits until this asker may begin another search or playback, which keeps the permit while it runs.
    pub async fn admit_scan(&self) -> Option<SemaphorePermit<'_>> {
        let Who::Guest(share) = &self.who else { return None };
        share.scans.acquire().await.ok()
    }

    pub fn grant(&self) -> &Grant {
        match &self.who {
            Who::Owner(_) => &Grant { scope: Scope::All, expires_at: None },
            Who::Guest(share) => &share.stored.grant,
        }
    }

    pub fn scope(&self) -> &Scope {
        &self.grant().scope
    }

    pub fn allow(&self, task: TaskId) -> Result<TaskId> {
        ensure!(self.scope().covers(task), no_such_task(task));
        Ok(task)
    }

    pub fn shares(&self) -> Result<Arc<Shares>> {
        let Who::Owner(shares) = &self.who else { bail!("shares are only for the owner") };
        Ok(shares.clone())
    }

    /// A task as this asker is to see it.
    pub fn present(&self, task: TaskInfo) -> TaskInfo {
        match &self.who {
            Who::Owner(shares) => TaskInfo { watchers: shares.watchers(task.id), ..task },
            Who::Guest(_) => {
                TaskInfo { parent: task.parent.and_then(|parent| self.allow(parent).ok()), ..task }
            }
        }
    }

    pub fn present_all(&self, tasks: Vec<TaskInfo>) -> Vec<TaskInfo> {
        tasks.into_iter().map(|task| self.present(task)).collect()
    }

    /// Tells the owner what lost tasks have left running.
    pub async fn note_survivors(&self, tasks: &mut [TaskInfo]) {
        if let Who::Owner(_) = self.who {
            self.registry.survivors.note_in(tasks).await;
        }
    }

    /// Tells the owner why the tasks stand still, if that is known.
    pub fn trouble(&self) -> Option<String> {
        let Surroundings { keeper, store, .. } = self.around();
        let is_store_failing = *store.is_failing().borrow();
        let store = is_store_failing
            .then(|| "the database cannot be written, so tasks are held; see server.log".into());
        keeper.trouble().or(store).filter(|_| self.right() == Right::Owner)
    }

    pub fn info(&self, task: TaskId) -> Result<TaskInfo> {
        Ok(self.present(queries::info(&self.around().store, self.allow(task)?)?))
    }

    pub async fn screen(&self, task: TaskId) -> Result<Arc<Screen>> {
        queries::screen(self.around(), self.allow(task)?).await
    }

    /// The task if it is live, and for a guest, a place among its watchers.
    pub async fn watch(&self, task: TaskId) -> Result<(Option<Arc<Task>>, Option<Seat>)> {
        let live = self.around().live.find(self.allow(task)?).await;
        Ok((live, if let Who::Guest(share) = &self.who { Some(share.seat(Some(task))) } else { None }))
    }

    /// Waits until a task that has ended is resumed.
    pub async fn resumption(&self, task: TaskId) -> Arc<Task> {
        let mut changes = self.around().store.news.roster.subscribe();
        loop {
            if let Some(live) = self.around().live.find(task).await {
                return live;
            }
            changes.changed().await.ok();
        }
    }
}
