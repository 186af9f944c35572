//! Starts, resumes and stops tasks, and keeps the live ones in step with the keeper's inventory.
//!
//! Each command here runs to its end, even if whoever gave it does not stay for that.

mod detached;
mod family;
mod launch;
mod recovery;
mod survivors;

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail, ensure};
use futures_util::future::join_all;
use medulla_model::control::{Answer, Resume, Run, Send, ServerStatus, Started};
use medulla_model::input::Key;
use medulla_model::prompt::Choice;
use medulla_model::share::Scope;
use medulla_model::task::{State, TaskId, TaskInfo};
use medulla_model::time::Timestamp;
use medulla_os::Process;
use tokio::sync::{RwLock, watch};
use tokio::time::{sleep, timeout};

use crate::conversation::waking;
use crate::keeper::link::{self, Tidings};
use crate::queries::info;
use crate::task::{self, Submission, Surroundings, Task, Untyped};
use family::Families;
pub use survivors::Survivors;

/// A round of signals takes six seconds. The rest is for a busy machine.
const KILL_PATIENCE: Duration = Duration::from_secs(20);

/// By then a kill has named any survivors, so a task whose program has gone only has output left to store.
const KILL_ROUND: Duration = Duration::from_secs(8);

/// How long an answer waits for the tasks to be reconciled with a keeper that has gone.
const STEP_PATIENCE: Duration = Duration::from_secs(2);

pub struct Registry {
    pub around: Arc<Surroundings>,
    pub survivors: Survivors,
    families: Arc<Families>,
    /// Whether new tasks are taken. It is read for as long as one is stored and not yet live.
    is_admitting: RwLock<bool>,
    /// Whether the live tasks are those of the keeper's inventory.
    is_in_step: watch::Sender<bool>,
}

impl Registry {
    /// Finds the keeper, and picks up every live task where its last commit left it.
    pub async fn recover(around: Arc<Surroundings>) -> Result<(Arc<Self>, Tidings)> {
        let (opening, tidings) = around.keeper.connect().await?;
        recovery::recover(&around, opening).await?;
        let families = Families::new(around.clone());
        for parent in around.store.peek(|db| db.parents_to_tell(None))? {
            families.attend(parent);
        }
        let survivors = Survivors::new(around.clone());
        let registry = Arc::new(Self {
            around,
            survivors,
            families,
            is_admitting: true.into(),
            is_in_step: watch::Sender::new(true),
        });
        tokio::spawn(registry.clone().replace_old_keeper());
        Ok((registry, tidings))
    }

    /// Hands each task what the keeper says of it, through any breaks, until the keeper has been dismissed.
    pub async fn follow_keeper(self: Arc<Self>, mut tidings: Tidings) {
        loop {
            while let Some((id, message)) = tidings.next().await {
                if let Some(task) = self.around.live.get(id) {
                    task.hear(message);
                }
            }
            self.is_in_step.send_replace(false);
            let Some(next) = recovery::reconnect(&self.around).await else { return };
            tidings = next.tidings;
            let is_in_step = self.is_in_step.clone();
            tokio::spawn(async move {
                recovery::await_ends(&next.ending).await;
                is_in_step.send_replace(true);
            });
        }
    }

    /// Just after the keeper has gone, waits until its tasks are known to be lost.
    pub async fn in_step(&self) {
        timeout(STEP_PATIENCE, self.is_in_step.subscribe().wait_for(|&is_in_step| is_in_step)).await.ok();
    }

    /// Gives the task once its program has started, and what that could not be given of its caller's limits.
    pub async fn run(self: &Arc<Self>, mut run: Run) -> Result<Started> {
        if let Some(session) = detached::take_session(&mut run.process.env).filter(|_| !run.is_parent_named) {
            run.parent = detached::task_in(&self.around, &session).await?.or(run.parent);
        }
        let (registry, id) = (self.clone(), run.id);
        let task =
            tokio::spawn(async move { registry.admit(launch::run(&registry.around, run)).await }).await??;
        self.once_started(id, task).await
    }

    /// The same for an ended task. If it is an agent, that continues its conversation.
    pub async fn resume(self: &Arc<Self>, mut resume: Resume) -> Result<Started> {
        detached::take_session(&mut resume.caller.env);
        let (registry, id) = (self.clone(), resume.task);
        let task = info(&self.around.store, id)?;
        if let Some(parked) =
            self.around.live.get(id).filter(|_| resume.afresh && task.state == State::Parked)
        {
            return self.wake_afresh(&parked).await;
        }
        self.survivors.require_none(&task).await?;
        let resuming = async move {
            let _hold = registry.around.recordings.hold(id).await;
            let mut advice = None;
            let task = registry.admit(launch::resume(&registry.around, resume, &mut advice)).await?;
            registry.families.attend(id);
            anyhow::Ok((task, advice))
        };
        let (task, advice) = tokio::spawn(resuming).await??;
        Ok(Started { advice, ..self.once_started(id, task).await? })
    }

    /// Types a message or keys, and returns once the keeper has them. Those that still wait end with their sender.
    pub async fn send(&self, Send { id, task, text, keys }: Send) -> Result<()> {
        let before = info(&self.around.store, task)?;
        let outcome = match self.around.live.find(task).await {
            Some(task) => {
                let submitting = task.submit(Submission { id, text, keys, precondition: None });
                self.around
                    .keeper
                    .unless_stopped(submitting)
                    .await
                    .context("what you sent may yet be typed")?
            }
            None => Err(Untyped::Ended),
        };
        outcome.map_err(|why| anyhow!("'{}' {why}", before.name))?;
        self.note_attention(&before).await;
        Ok(())
    }

    /// Answers one prompt, and returns once the program has taken that.
    pub async fn answer(self: &Arc<Self>, answer: Answer) -> Result<()> {
        tokio::spawn(self.clone().see_answer_through(answer)).await?
    }

    pub async fn mark_seen(&self, task: TaskId, as_of: Timestamp) -> Result<()> {
        if self.around.store.write(move |db| db.mark_seen(task, as_of)).await? {
            self.around.store.news.roster.announce();
        }
        Ok(())
    }

    /// Ends a task's processes, or says which it could not.
    pub async fn kill(self: &Arc<Self>, id: TaskId) -> Result<TaskInfo> {
        tokio::spawn(self.clone().end_processes(id)).await?
    }

    /// Takes no more tasks and ends the keeper, after which [`Self::follow_keeper`] returns.
    pub async fn stop(self: &Arc<Self>, kill: bool) -> Result<()> {
        tokio::spawn(self.clone().shut_down(kill)).await?
    }

    pub fn status(&self) -> ServerStatus {
        let Surroundings { keeper, live, .. } = &*self.around;
        ServerStatus {
            version: env!("CARGO_PKG_VERSION").into(),
            pid: std::process::id(),
            keeper_pid: keeper.pid(),
            live_tasks: live.count(),
            keeper_note: keeper.trouble().or_else(|| {
                Some(format!("the keeper is upgraded once it has no tasks, as {}", keeper.lag()?))
            }),
        }
    }

    /// Whoever types into a task has seen how it was.
    async fn note_attention(&self, task: &TaskInfo) {
        if task.unseen {
            self.mark_seen(task.id, task.state_since).await.ok();
        }
    }

    async fn see_answer_through(self: Arc<Self>, answer: Answer) -> Result<()> {
        let Surroundings { keeper, live, store, .. } = &*self.around;
        let before = info(store, answer.task)?;
        let Some(task) = live.find(answer.task).await else {
            let was_taken = store.peek(|db| db.answer_to(answer.task, answer.prompt))? == Some(answer.id);
            ensure!(was_taken, "'{}' {}", before.name, Untyped::Ended);
            return Ok(());
        };
        let outcome = keeper.unless_stopped(task::answer(&task, store, &answer)).await?;
        outcome.map_err(|why| anyhow!("'{}' {why:#}", before.name))?;
        self.note_attention(&before).await;
        let Answer { id, task, choice: Some(Choice::No), text: text @ Some(_), .. } = answer else {
            return Ok(());
        };
        let instead = Send { id: !id, task, text, keys: vec![Key::ENTER] };
        self.send(instead).await.context("the request was refused, but the words did not follow")
    }

    async fn admit(
        &self,
        launch: impl Future<Output = Result<Option<Arc<Task>>>>,
    ) -> Result<Option<Arc<Task>>> {
        let is_admitting = self.is_admitting.read().await;
        ensure!(*is_admitting, "the server is stopping; try again");
        self.around.keeper.connected().await?;
        let task = launch.await?;
        if let Some(parent) = task.as_ref().and_then(|task| task.parent) {
            self.families.attend(parent);
        }
        Ok(task)
    }

    /// It keeps its environment, and the messages that wait for it.
    async fn wake_afresh(&self, task: &Task) -> Result<Started> {
        waking(&self.around.store, task.id, true).await?;
        task.wake_afresh();
        let starting = task.until(|status| status.standing.state != State::Parked);
        self.around
            .keeper
            .answer_within(link::PATIENCE, starting)
            .await
            .context("the task has yet to start")?;
        self.once_started(task.id, None).await
    }

    async fn once_started(&self, id: TaskId, task: Option<Arc<Task>>) -> Result<Started> {
        let Some(task) = task else {
            return Ok(Started { task: info(&self.around.store, id)?, shortfall: None, advice: None });
        };
        let starting = self.around.keeper.answer_within(link::PATIENCE * 3, task.started());
        let status = starting.await.context("the task has yet to start")?;
        match status.failure {
            Some(failure) => bail!(failure),
            None => {
                Ok(Started { task: info(&self.around.store, id)?, shortfall: status.shortfall, advice: None })
            }
        }
    }

    async fn end_processes(self: Arc<Self>, id: TaskId) -> Result<TaskInfo> {
        let Surroundings { keeper, live, store, .. } = &*self.around;
        let name = info(store, id)?.name;
        let unknown = || format!("cannot tell what is left of '{name}'");
        let mut left = Vec::new();
        if let Some(task) = live.find(id).await {
            // A database that cannot be written must not keep a task from being ended.
            store.write(move |db| db.note_kill(id)).await.ok();
            detached::interrupt(&task).await;
            let Ok(survivors) = keeper.unless_stopped(timeout(KILL_PATIENCE, end_program(&task))).await?
            else {
                let program =
                    task.status().standing.pid.map(|pid| format!(" (pid {pid})")).unwrap_or_default();
                bail!("'{name}'{program} has been told to end, and has not; see keeper.log");
            };
            if let Some(survivors) = survivors {
                bail!("cannot end all of '{name}': {survivors}");
            }
            left = detached::end_commands(&self.around, id).await.with_context(unknown)?;
        }
        // The keeper ends nothing for a task that had no program by the time that it was told.
        let tree = self.survivors.tree(&info(store, id)?).await.with_context(unknown)?;
        left.extend(tree.end().await.with_context(unknown)?);
        let left: Vec<_> = left.iter().map(ToString::to_string).collect();
        ensure!(left.is_empty(), "cannot end all of '{name}': {}", left.join(", "));
        // What a lost task had left is in the list.
        store.news.roster.announce();
        info(store, id)
    }

    async fn shut_down(self: Arc<Self>, kill: bool) -> Result<()> {
        let Surroundings { keeper, live, .. } = &*self.around;
        if let Some(trouble) = keeper.trouble() {
            bail!(trouble);
        }
        {
            let mut is_admitting = self.is_admitting.write().await;
            let count = live.count();
            let (tasks, them) = if count == 1 { ("task is", "it") } else { ("tasks are", "them") };
            ensure!(
                kill || count == 0,
                "{count} {tasks} still running; `medulla server stop --kill` ends {them}"
            );
            *is_admitting = false;
        }
        let outcomes = join_all(live.within(&Scope::All).iter().map(|task| self.kill(task.id))).await;
        let failures: Vec<_> =
            outcomes.into_iter().filter_map(Result::err).map(|error| format!("{error:#}")).collect();
        if !failures.is_empty() {
            *self.is_admitting.write().await = true;
            bail!("the server goes on: {}", failures.join("; "));
        }
        // If no keeper can be had, there is none to end either.
        keeper.connected().await.ok();
        keeper.dismiss();
        Ok(())
    }

    /// A keeper that cannot move to this server's program makes way for one that runs it, once it has no tasks.
    async fn replace_old_keeper(self: Arc<Self>) {
        let Surroundings { keeper, live, store, .. } = &*self.around;
        let mut roster = store.news.roster.subscribe();
        while keeper.lag().is_some() {
            if live.count() == 0 {
                let is_admitting = self.is_admitting.write().await;
                if *is_admitting && live.count() == 0 {
                    return keeper.retire();
                }
            }
            roster.changed().await.ok();
        }
    }
}

/// Gives the processes that could not be ended, in words. It does not wait for a long backlog of output.
async fn end_program(task: &Task) -> Option<String> {
    let pid = task.status().standing.pid;
    let has_gone = async {
        sleep(KILL_ROUND).await;
        pid.is_some_and(|pid| Process::find(pid).is_ok_and(|found| found.is_none_or(|it| it.has_exited())))
    };
    tokio::select! {
        survivors = task.kill() => survivors,
        true = has_gone => None,
    }
}
