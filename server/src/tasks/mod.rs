//! The tasks of one home: the live ones in memory, and all of them in the store.

mod explaining;
mod family;
mod framing;
mod input;
mod keeper_link;
mod live;
mod observer;
mod parking;
mod projection;
mod reading;
mod sending;
mod stall;
mod starting;

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use anyhow::{Result, ensure};
use futures_util::future::{join_all, try_join3};
use medulla_local::{Config, Home, now};
use medulla_model::control::ServerStatus;
use medulla_model::task::{State, TaskId, TaskInfo};
use medulla_os::Tree;
use parking_lot::Mutex;
use tokio::runtime::Handle;
use tokio::time::Instant;

use crate::conversation::Follower;
use crate::emulator::Emulator;
use crate::journal::Offset;
use crate::keeper::protocol::{Directive, Inventory, ToKeeper};
use crate::recordings::Recordings;
use crate::state::{RuleFile, Verdict};
use crate::store::{Damaged, OpenSpan, Store};
pub use explaining::Audience;
use keeper_link::KeeperLink;
pub use live::{LiveTask, Phase};
use observer::Observer;
use projection::Projection;

pub struct Tasks {
    home: Home,
    store: Arc<Store>,
    pub recordings: Arc<Recordings>,
    /// Where floods, commits, looks and shares are done, so that none holds up the main thread.
    pub bulk: Handle,
    keeper: KeeperLink,
    rules: RuleFile,
    started: Instant,
    live: Mutex<HashMap<TaskId, Arc<LiveTask>>>,
    /// Whether new tasks are taken. It is held while one is stored but not yet live.
    admitting: tokio::sync::Mutex<bool>,
}

/// Where the following of a live task begins.
struct Start {
    info: TaskInfo,
    emulator: Emulator,
    /// How much of the journal the emulator has taken in.
    offset: Offset,
    /// The journal's end, if a keeper knows it.
    backlog: Option<Offset>,
    span: Option<OpenSpan>,
}

impl Tasks {
    /// Opens the store, finds the keeper, and picks up every live task where its last commit left it.
    pub async fn recover(home: Home, bulk: Handle) -> Result<Arc<Self>> {
        let store = Arc::new(Store::open(&home.file("medulla.db"))?);
        let tasks = Arc::new(Self {
            recordings: Recordings::new(home.clone(), store.clone()),
            store,
            home,
            bulk,
            keeper: KeeperLink::new()?,
            rules: RuleFile::new(&Config::directory()?),
            started: Instant::now(),
            live: Mutex::default(),
            admitting: true.into(),
        });
        let Inventory { journal_ends, held, drafts, .. } = tasks.keeper.connect(&tasks.home).await?;
        for info in tasks.store.peek(|db| db.live_tasks())? {
            let (emulator, offset) = match tasks.last_commit(&info) {
                Err(error) if error.is::<Damaged>() => {
                    tracing::error!(task = %info.id, "it is lost: {error:#}");
                    // Its program must not run on where nobody can see or end it.
                    tasks.keeper.send(ToKeeper::Task(info.id, Directive::Kill));
                    tasks.store.write(move |db| db.lose(info.id, now())).await?;
                    continue;
                }
                restored => restored?,
            };
            let span = tasks.store.peek(|db| db.open_span(info.id))?;
            let backlog = journal_ends.get(&info.id).copied();
            let live = tasks.project(Start { info, emulator, offset, backlog, span });
            live.has_draft.store(drafts.contains(&live.id), Ordering::Relaxed);
        }
        tasks.deliver_held(held.into_iter().filter_map(|held| held.try_into().ok()).collect());
        tokio::spawn(tasks.recordings.clone().archive_leftovers());
        Ok(tasks)
    }

    /// Passes on the keeper's reports. If it dies, its tasks are lost and another takes its place.
    pub async fn follow_keeper(&self) -> Result<()> {
        loop {
            self.keeper.dispatch(|task| self.live(task)).await;
            let admitting = self.admitting.lock().await;
            if !*admitting {
                return Ok(());
            }
            tracing::error!("the keeper has gone");
            self.all_live().iter().for_each(|live| live.close_journal(None));
            self.keeper.connect(&self.home).await?;
        }
    }

    pub async fn kill(&self, task: TaskId) -> Result<TaskInfo> {
        let live = self.find_live(task).await;
        let has_no_program = live.as_ref().is_none_or(|live| live.is_dormant());
        if live.is_some() {
            self.keeper.send(ToKeeper::Task(task, Directive::Kill));
        }
        let info = self.wait(task).await?;
        if has_no_program {
            Tree::new(Some(task), self.keeper.pid(), None).end().await.ok();
        }
        Ok(info)
    }

    pub fn store(&self) -> &Arc<Store> {
        &self.store
    }

    pub fn status(&self) -> ServerStatus {
        ServerStatus {
            version: env!("CARGO_PKG_VERSION").into(),
            pid: std::process::id(),
            keeper_pid: self.keeper.pid(),
            live_tasks: self.live.lock().len(),
        }
    }

    /// Takes no more tasks and ends the keeper, after which [`Self::follow_keeper`] returns.
    pub async fn stop(&self, kill: bool) -> Result<()> {
        {
            let mut admitting = self.admitting.lock().await;
            let count = self.live.lock().len();
            let (tasks, them) = if count == 1 { ("task is", "it") } else { ("tasks are", "them") };
            ensure!(
                kill || count == 0,
                "{count} {tasks} still running; `medulla server stop --kill` ends {them}"
            );
            *admitting = false;
        }
        join_all(self.all_live().iter().map(|live| self.kill(live.id))).await;
        self.keeper.send(ToKeeper::Quit);
        Ok(())
    }

    /// The task, unless it has ended. One that is being started is waited for.
    pub async fn find_live(&self, task: TaskId) -> Option<Arc<LiveTask>> {
        if self.live(task).is_none() {
            drop(self.admitting.lock().await);
        }
        self.live(task)
    }

    fn live(&self, task: TaskId) -> Option<Arc<LiveTask>> {
        self.live.lock().get(&task).cloned()
    }

    fn all_live(&self) -> Vec<Arc<LiveTask>> {
        self.live.lock().values().cloned().collect()
    }

    /// The terminal as of a task's last commit, and the journal offset that goes with it.
    fn last_commit(&self, info: &TaskInfo) -> Result<(Emulator, Offset)> {
        match self.store.peek(|db| db.checkpoint(info.id))? {
            Some((checkpoint, offset)) => Ok((Emulator::restore(&checkpoint)?, offset)),
            None => Ok((Emulator::new(info.id, info.size), 0)),
        }
    }

    fn project(self: &Arc<Self>, Start { info, emulator, offset, backlog, span }: Start) -> Arc<LiveTask> {
        let without_pid = if info.state == State::Parked { Phase::Parked } else { Phase::Starting };
        let (phase, verdict) = (info.pid.map_or(without_pid, Phase::Running), Verdict::assumed(&info));
        let (live, inbox, questions) =
            LiveTask::new(info.id, info.parent, emulator, phase, verdict, backlog.unwrap_or(Offset::MAX));
        self.live.lock().insert(info.id, live.clone());
        tokio::spawn(Projection::new(self.clone(), live.clone(), offset).run(inbox));
        tokio::spawn(Observer::new(self.clone(), live.clone(), Follower::new(info.id, span)).run(questions));
        let (tasks, task) = (self.clone(), live.clone());
        tokio::spawn(async move {
            let services = async {
                let (stall_after, park_after) = tasks.store.peek(|db| db.time_limits(info.id))?;
                let (stalls, parking) = (
                    tasks.clone().watch_for_stalls(&task, stall_after),
                    tasks.clone().park_when_idle(&task, park_after),
                );
                try_join3(stalls, parking, tasks.report_children(&task)).await
            };
            tokio::select! {
                _ = task.reach(Phase::is_over) => {}
                Err(error) = services => tracing::warn!(task = %task.id, "cannot look after it: {error:#}"),
            }
        });
        if let Some(parent) = info.parent.and_then(|parent| self.live(parent)) {
            parent.adopted.notify_one();
        }
        live
    }
}
