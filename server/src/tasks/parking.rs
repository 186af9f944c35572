//! Releases the process of an agent that has long been idle, and starts it again when it is wanted.

use std::ffi::OsString;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use anyhow::{Context, Error, Result, bail, ensure};
use medulla_local::now;
use medulla_model::task::{State, TaskId};
use medulla_os::Tree;
use tokio::task::spawn_blocking;
use tokio::time::timeout;

use super::observer::Question;
use super::{LiveTask, Phase, Tasks};
use crate::conversation::continuing;
use crate::keeper::protocol::{Directive, ToKeeper};
use crate::state::Activity;

/// How long an agent has to reach its prompt before whoever woke it is told that it has not.
const WAKE_PATIENCE: Duration = Duration::from_secs(60);

impl Tasks {
    /// The command that continues a task's conversation, if it has one that can be continued.
    pub(super) fn continuation(&self, task: TaskId) -> Result<Option<Vec<OsString>>> {
        let (command, file) =
            self.store.peek(|db| Ok((db.command_and_cwd(task)?.0, db.last_session_file(task)?)))?;
        let Some((command, file)) = file.and_then(|file| Some((continuing(&command, &file)?, file))) else {
            return Ok(None);
        };
        ensure!(file.is_file(), "its conversation cannot be continued, as {} is gone", file.display());
        Ok(Some(command))
    }

    pub(super) async fn park_when_idle(
        self: Arc<Self>,
        live: &LiveTask,
        limit: Option<Duration>,
    ) -> Result<()> {
        let (Some(limit), mut restatements) = (limit, live.restatements()) else { return Ok(()) };
        loop {
            let info = self.info(live.id)?;
            if info.state != State::Idle {
                restatements.changed().await?;
                continue;
            }
            // After a restart, terminals have yet to attach again.
            let left = limit.saturating_sub(now().since(info.state_since).min(self.started.elapsed()));
            // Whatever keeps it from being parked now may have passed later.
            let pause = if left.is_zero() { self.try_to_park(live).await.map(|()| limit)? } else { left };
            timeout(pause, restatements.changed()).await.ok();
        }
    }

    async fn try_to_park(&self, live: &LiveTask) -> Result<()> {
        let _no_sending = live.sending.lock().await;
        let Phase::Running(pid) = live.phase() else { return Ok(()) };
        let tree = Tree::new(None, self.keeper.pid(), Some(pid));
        if !matches!(self.continuation(live.id), Ok(Some(_)))
            || spawn_blocking(move || tree.has_background_jobs()).await? != Ok(false)
        {
            return Ok(());
        }
        let verdict = live.ask(Question::Look).await.map(|sight| sight.verdict);
        let is_at_rest = verdict
            .is_some_and(|verdict| verdict.is_agent && verdict.activity == Activity::Idle)
            && live.standing.borrow().is_settled;
        let is_in_use = Arc::strong_count(&live.keyboards) > 1
            || live.has_draft.load(Ordering::Relaxed)
            || self.all_live().iter().any(|other| other.parent == Some(live.id));
        if is_at_rest && !is_in_use && live.advance(&Phase::Running(pid), Phase::Parking) {
            self.keeper.send(ToKeeper::Task(live.id, Directive::Park));
            live.reach(|phase| *phase != Phase::Parking).await;
        }
        Ok(())
    }

    /// Wakes a task whenever it is parked, for as long as this is polled. It ends only in failure.
    pub async fn keep_awake(&self, live: &LiveTask) -> Error {
        loop {
            let late = || anyhow::anyhow!("it has not reached its prompt within a minute");
            if let Err(error) = timeout(WAKE_PATIENCE, self.rouse(live)).await.unwrap_or_else(|_| Err(late()))
            {
                return error;
            }
            live.reach(|phase| *phase == Phase::Parked).await;
        }
    }

    async fn rouse(&self, live: &LiveTask) -> Result<()> {
        live.replayed().await;
        if live.reach(|phase| *phase != Phase::Parking).await == Phase::Parked {
            let command = self.continuation(live.id)?.context("it has no conversation")?;
            if live.advance(&Phase::Parked, Phase::Waking) {
                self.keeper.send(ToKeeper::Task(live.id, Directive::Wake(command)));
            }
        } else if !live.is_dormant() {
            return Ok(());
        }
        tokio::select! {
            _ = live.reach(|phase| *phase == Phase::Parked) => bail!("it did not start; `medulla log --output` has what it said"),
            awake = self.until(live.id, |verdict| !verdict.is_dormant()) => match awake?.question {
                Some(question) => bail!("it asks a question first ({question}); answer with --key"),
                None => Ok(()),
            },
        }
    }
}
