//! All that a viewer can reach. Each task that it names passes through [`Access::allow`], and each
//! listing is made within its scope, so a task outside that is the same as one that does not exist.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::sync::Arc;

use anyhow::{Result, ensure};
use medulla_model::screen::{Frame, Screen};
use medulla_model::share::{Grant, Scope};
use medulla_model::task::{TaskId, TaskInfo};
use medulla_model::viewer::{Answer, Query, Roster};

use crate::shares::{Seat, Share, Shares};
use crate::state::Verdict;
use crate::store::{Lane, no_such_task};
use crate::tasks::{Audience, LiveTask, Tasks};

#[derive(Clone)]
pub struct Access {
    tasks: Arc<Tasks>,
    who: Who,
}

#[derive(Clone)]
enum Who {
    Owner(Arc<Shares>),
    Guest(Arc<Share>),
}

impl Access {
    pub fn owner(tasks: Arc<Tasks>, shares: Arc<Shares>) -> Self {
        Self { tasks, who: Who::Owner(shares) }
    }

    pub fn guest(tasks: Arc<Tasks>, share: Arc<Share>) -> Self {
        Self { tasks, who: Who::Guest(share) }
    }

    pub async fn answer(self, query: Query) -> Result<Answer> {
        let (tasks, scope) = (&self.tasks, &self.grant().scope);
        let lane = match self.who {
            Who::Owner(_) => Lane::Owner,
            Who::Guest(_) => Lane::Guest,
        };
        Ok(match query {
            Query::List { all } => Answer::Tasks(self.present_all(tasks.list(lane, scope, all).await?)),
            Query::Find(name) => Answer::Task(self.present(tasks.find(scope, &name)?)),
            Query::Screen(task) => Answer::Screen(Frame::single(&*self.screen(task).await?)),
            Query::Wait(task) => Answer::Task(self.present(tasks.wait(self.allow(task)?).await?)),
            Query::Snapshot(query) => {
                self.allow(query.task)?;
                Answer::Snapshot(tasks.snapshot(lane, query).await?)
            }
            Query::Sealed(query) => {
                self.allow(query.task)?;
                Answer::Sealed(tasks.sealed(lane, query).await?)
            }
            Query::Changes(query) => Answer::Changes(tasks.changes(lane, scope, query).await?),
            Query::Until(task, states) => {
                let is_wanted = |verdict: &Verdict| states.contains(&verdict.activity.into());
                Answer::Task(self.present(tasks.until(self.allow(task)?, is_wanted).await?))
            }
            Query::Events(query) => Answer::Events(tasks.store().events(lane, scope, query).await?),
            Query::Search(query) => Answer::Found(tasks.search(lane, scope, query).await?),
            Query::Playback(query) => {
                self.allow(query.task)?;
                Answer::Playback(tasks.recordings.playback(lane, query).await?)
            }
            Query::Explain(task) => {
                Answer::Explanation(tasks.explain(self.allow(task)?, Audience::Viewer).await?)
            }
            Query::ChildrenDone(task) => {
                Answer::Tasks(self.present_all(tasks.children_done(self.allow(task)?, scope, false).await?))
            }
            Query::Grant => Answer::Grant(self.grant().clone()),
            Query::Roster(seen) => Answer::Roster(self.roster(seen).await?),
        })
    }

    pub fn info(&self, task: TaskId) -> Result<TaskInfo> {
        Ok(self.present(self.tasks.info(self.allow(task)?)?))
    }

    pub async fn screen(&self, task: TaskId) -> Result<Arc<Screen>> {
        self.tasks.screen(self.allow(task)?).await
    }

    /// The task if it is live, and for a guest, a place among its watchers.
    pub async fn watch(&self, task: TaskId) -> Result<(Option<Arc<LiveTask>>, Option<Seat>)> {
        let live = self.tasks.find_live(self.allow(task)?).await;
        Ok((live, if let Who::Guest(share) = &self.who { Some(share.seat(Some(task))) } else { None }))
    }

    /// Waits until a task that has ended is resumed.
    pub async fn resumption(&self, task: TaskId) -> Arc<LiveTask> {
        let mut changes = self.tasks.roster_changes();
        loop {
            if let Some(live) = self.tasks.find_live(task).await {
                return live;
            }
            changes.changed().await.ok();
        }
    }

    async fn roster(&self, seen: Option<u32>) -> Result<Roster> {
        let mut changes = self.tasks.roster_changes();
        loop {
            let tasks = self.present_all(self.tasks.roster(&self.grant().scope)?);
            let states: Vec<_> = tasks
                .iter()
                .map(|task| {
                    (task.id, task.state.name(), task.state_since.0, &task.question, task.watchers.is_some())
                })
                .collect();
            let version = BuildHasherDefault::<DefaultHasher>::default().hash_one(states) as u32;
            if seen != Some(version) {
                return Ok(Roster { version, tasks });
            }
            changes.changed().await?;
        }
    }

    fn grant(&self) -> &Grant {
        match &self.who {
            Who::Owner(_) => &Grant { scope: Scope::All, expires_at: None },
            Who::Guest(share) => &share.stored.grant,
        }
    }

    fn allow(&self, task: TaskId) -> Result<TaskId> {
        ensure!(self.grant().scope.covers(task), no_such_task(task));
        Ok(task)
    }

    fn present(&self, task: TaskInfo) -> TaskInfo {
        match &self.who {
            Who::Owner(shares) => TaskInfo { watchers: shares.watchers(task.id), ..task },
            Who::Guest(_) => {
                TaskInfo { parent: task.parent.and_then(|parent| self.allow(parent).ok()), ..task }
            }
        }
    }

    fn present_all(&self, tasks: Vec<TaskInfo>) -> Vec<TaskInfo> {
        tasks.into_iter().map(|task| self.present(task)).collect()
    }
}
