//! The calls that only read. Each keeps to the asker's scope.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use anyhow::Result;
use medulla_model::protocol::Right;
use medulla_model::protocol::calls::{
    Changes, ChangesQuery, ChildrenDone, Done, Events, EventsQuery, Explain, Explanation, Find, Found,
    FullFrame, Grant, GrantQuery, List, Ping, Playback, PlaybackQuery, Roster, RosterQuery, ScreenQuery,
    SealedPage, SealedQuery, SearchQuery, Snapshot, SnapshotQuery, TaskInfo, TaskList, Until, Wait,
};
use medulla_model::screen::Frame;

use super::Handler;
use crate::api::asker::Asker;
use crate::state::Verdict;
use crate::tasks::Audience;

impl Handler for Ping {
    async fn handle(self, _: &Asker) -> Result<Done> {
        Ok(Done {})
    }
}

impl Handler for GrantQuery {
    async fn handle(self, asker: &Asker) -> Result<Grant> {
        Ok(asker.grant().clone())
    }
}

impl Handler for List {
    async fn handle(self, asker: &Asker) -> Result<TaskList> {
        let tasks = asker.tasks.list(asker.lane(), asker.scope(), self.all).await?;
        Ok(TaskList { tasks: asker.present_all(tasks) })
    }
}

impl Handler for RosterQuery {
    async fn handle(self, asker: &Asker) -> Result<Roster> {
        let mut changes = asker.tasks.roster_changes();
        loop {
            let tasks = asker.present_all(asker.tasks.roster(asker.scope())?);
            let version = roster_version(&tasks);
            if self.seen != Some(version) {
                return Ok(Roster { version, tasks });
            }
            changes.changed().await?;
        }
    }
}

fn roster_version(tasks: &[TaskInfo]) -> u32 {
    let states: Vec<_> = tasks
        .iter()
        .map(|task| (task.id, task.state.name(), task.state_since.0, &task.question, task.watchers.is_some()))
        .collect();
    BuildHasherDefault::<DefaultHasher>::default().hash_one(states) as u32
}

impl Handler for Find {
    async fn handle(self, asker: &Asker) -> Result<TaskInfo> {
        Ok(asker.present(asker.tasks.find(asker.scope(), &self.name)?))
    }
}

impl Handler for ScreenQuery {
    async fn handle(self, asker: &Asker) -> Result<FullFrame> {
        let screen = asker.screen(self.task).await?;
        Ok(FullFrame { frame: Frame::single(&screen) })
    }
}

impl Handler for Explain {
    async fn handle(self, asker: &Asker) -> Result<Explanation> {
        let audience = if asker.right() == Right::Owner { Audience::Owner } else { Audience::Viewer };
        Ok(Explanation { lines: asker.tasks.explain(asker.allow(self.task)?, audience).await? })
    }
}

impl Handler for Wait {
    async fn handle(self, asker: &Asker) -> Result<TaskInfo> {
        Ok(asker.present(asker.tasks.wait(asker.allow(self.task)?).await?))
    }
}

impl Handler for Until {
    async fn handle(self, asker: &Asker) -> Result<TaskInfo> {
        let is_wanted = |verdict: &Verdict| self.states.contains(&verdict.activity.into());
        Ok(asker.present(asker.tasks.until(asker.allow(self.task)?, is_wanted).await?))
    }
}

impl Handler for ChildrenDone {
    async fn handle(self, asker: &Asker) -> Result<TaskList> {
        let children = asker.tasks.children_done(asker.allow(self.task)?, asker.scope(), false).await?;
        Ok(TaskList { tasks: asker.present_all(children) })
    }
}

impl Handler for SnapshotQuery {
    async fn handle(self, asker: &Asker) -> Result<Snapshot> {
        asker.allow(self.task)?;
        asker.tasks.snapshot(asker.lane(), self).await
    }
}

impl Handler for SealedQuery {
    async fn handle(self, asker: &Asker) -> Result<SealedPage> {
        asker.allow(self.task)?;
        asker.tasks.sealed(asker.lane(), self).await
    }
}

impl Handler for ChangesQuery {
    async fn handle(self, asker: &Asker) -> Result<Changes> {
        asker.tasks.changes(asker.lane(), asker.scope(), self).await
    }
}

impl Handler for SearchQuery {
    async fn handle(self, asker: &Asker) -> Result<Found> {
        asker.tasks.search(asker.lane(), asker.scope(), self).await
    }
}

impl Handler for EventsQuery {
    async fn handle(self, asker: &Asker) -> Result<Events> {
        asker.tasks.store().events(asker.lane(), asker.scope(), self).await
    }
}

impl Handler for PlaybackQuery {
    async fn handle(self, asker: &Asker) -> Result<Playback> {
        asker.allow(self.task)?;
        asker.tasks.recordings.playback(asker.lane(), self).await
    }
}
