//! The calls that only read. Each keeps to the asker's scope.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use anyhow::Result;
use medulla_model::codec::named;
use medulla_model::protocol::Right;
use medulla_model::protocol::calls::{
    Changes, ChangesQuery, ChildrenDone, Events, EventsQuery, Explain, Explanation, Find, Found, FullFrame,
    Grant, GrantQuery, List, Ping, Playback, PlaybackQuery, Pong, Roster, RosterQuery, ScreenQuery,
    SealedPage, SealedQuery, SearchQuery, Snapshot, SnapshotQuery, TaskInfo, TaskList, Until, Wait,
};
use medulla_model::screen::{Frame, Size};

use super::Handler;
use crate::api::asker::Asker;
use crate::queries::explain::{Audience, explain};
use crate::queries::{self, transcripts, waiting};
use crate::task::Status;

impl Handler for Ping {
    async fn handle(self, asker: &Asker) -> Result<Pong> {
        Ok(Pong { trouble: asker.trouble() })
    }
}

impl Handler for GrantQuery {
    async fn handle(self, asker: &Asker) -> Result<Grant> {
        Ok(asker.grant().clone())
    }
}

impl Handler for List {
    async fn handle(self, asker: &Asker) -> Result<TaskList> {
        asker.registry.in_step().await;
        let mut tasks = queries::list(asker.around(), asker.lane(), asker.scope(), self.all).await?;
        asker.note_survivors(&mut tasks).await;
        Ok(TaskList { tasks: asker.present_all(tasks), trouble: asker.trouble() })
    }
}

impl Handler for RosterQuery {
    async fn handle(self, asker: &Asker) -> Result<Roster> {
        let mut changes = asker.around().store.news.roster.subscribe();
        loop {
            let mut tasks = asker.present_all(queries::roster(&asker.around().store, asker.scope())?);
            asker.note_survivors(&mut tasks).await;
            let version = roster_version(&tasks);
            if self.seen != Some(version) {
                return Ok(Roster { version, tasks });
            }
            changes.changed().await?;
        }
    }
}

fn roster_version(tasks: &[TaskInfo]) -> u32 {
    let telling = |task: &TaskInfo| {
        named::encode(&TaskInfo {
            rev: 0,
            size: Size::DEFAULT,
            watchers: task.watchers.map(|_| 0),
            ..task.clone()
        })
    };
    let states: Vec<_> = tasks.iter().map(telling).collect();
    BuildHasherDefault::<DefaultHasher>::default().hash_one(states) as u32
}

impl Handler for Find {
    async fn handle(self, asker: &Asker) -> Result<TaskInfo> {
        asker.registry.in_step().await;
        Ok(asker.present(asker.around().store.peek(|db| db.find(asker.scope(), &self.name))?))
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
        Ok(Explanation { lines: explain(asker.around(), asker.allow(self.task)?, audience).await? })
    }
}

impl Handler for Wait {
    async fn handle(self, asker: &Asker) -> Result<TaskInfo> {
        Ok(asker.present(waiting::end(asker.around(), asker.allow(self.task)?).await?))
    }
}

impl Handler for Until {
    async fn handle(self, asker: &Asker) -> Result<TaskInfo> {
        let is_wanted = move |status: &Status| self.states.contains(&status.standing.state);
        Ok(asker.present(waiting::until(asker.around(), asker.allow(self.task)?, is_wanted).await?))
    }
}

impl Handler for ChildrenDone {
    async fn handle(self, asker: &Asker) -> Result<TaskList> {
        let children = waiting::children_done(asker.around(), asker.allow(self.task)?, asker.scope()).await?;
        Ok(TaskList { tasks: asker.present_all(children), trouble: None })
    }
}

impl Handler for SnapshotQuery {
    async fn handle(self, asker: &Asker) -> Result<Snapshot> {
        asker.allow(self.task)?;
        transcripts::snapshot(asker.around(), asker.lane(), self).await
    }
}

impl Handler for SealedQuery {
    async fn handle(self, asker: &Asker) -> Result<SealedPage> {
        asker.allow(self.task)?;
        asker.around().store.read_for(asker.lane(), move |db| db.sealed(&self)).await
    }
}

impl Handler for ChangesQuery {
    async fn handle(self, asker: &Asker) -> Result<Changes> {
        transcripts::changes(asker.around(), asker.lane(), asker.scope(), self).await
    }
}

impl Handler for SearchQuery {
    async fn handle(self, asker: &Asker) -> Result<Found> {
        let _place = asker.admit_scan().await;
        transcripts::search(asker.around(), asker.lane(), asker.scope(), self).await
    }
}

impl Handler for EventsQuery {
    async fn handle(self, asker: &Asker) -> Result<Events> {
        asker.around().store.events(asker.lane(), asker.scope(), self).await
    }
}

impl Handler for PlaybackQuery {
    async fn handle(self, asker: &Asker) -> Result<Playback> {
        asker.allow(self.task)?;
        let _place = asker.admit_scan().await;
        asker.around().recordings.playback(asker.lane(), self).await
    }
}
