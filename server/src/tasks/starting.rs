//! Starts tasks: new ones, and ended ones again.

use std::sync::Arc;

use anyhow::{Result, bail, ensure};
use medulla_local::now;
use medulla_model::control::{Process, Resume, Run};
use medulla_model::task::{TaskId, TaskInfo};

use super::{LiveTask, Phase, Start, Tasks};
use crate::emulator::Emulator;
use crate::journal::{Journal, Offset};
use crate::keeper::protocol::ToKeeper;

impl Tasks {
    pub async fn run(self: &Arc<Self>, run: Run) -> Result<TaskInfo> {
        let (id, size) = (run.id, run.process.size);
        ensure!(id == TaskId::from_random(id.0), "a task's id has 48 bits");
        let admitting = self.admitting.lock().await;
        ensure!(*admitting, "the server is stopping; try again");
        let (created, run) = self.store.write(move |db| Ok((db.create(&run, now())?, run))).await?;
        let live = match created {
            Some(info) => Some(self.launch(info, Emulator::new(id, size), 0, run.process)),
            None => self.live(id),
        };
        drop(admitting);
        self.once_started(id, live).await
    }

    /// Starts an ended task again. If it is an agent, that continues its conversation.
    pub async fn resume(self: &Arc<Self>, Resume { task, ended_at, caller }: Resume) -> Result<TaskInfo> {
        if let Some(live) = self.live(task)
            && self.info(task)?.state.has_ended()
        {
            live.reach(Phase::is_over).await;
        }
        let hold = self.recordings.hold(task).await;
        let admitting = self.admitting.lock().await;
        ensure!(*admitting, "the server is stopping; try again");
        let (info, mut live) = (self.info(task)?, self.live(task));
        if live.is_none() && info.state_since == ended_at {
            let (command, cwd) = self.store.peek(|db| db.command_and_cwd(task))?;
            let command = self.continuation(task)?.unwrap_or(command);
            let (emulator, committed) = self.last_commit(&info)?;
            let offset = Journal::of(&self.home, task).clear_start(committed)?;
            self.store.write(move |db| db.reopen(task, offset)).await?;
            let mut env = caller.env;
            env.push(("PWD".into(), cwd.clone()));
            let process = Process { command, cwd, env, size: info.size, ..caller };
            live = Some(self.launch(self.info(task)?, emulator, offset, process));
        }
        drop((admitting, hold));
        self.once_started(task, live).await
    }

    fn launch(
        self: &Arc<Self>,
        info: TaskInfo,
        emulator: Emulator,
        offset: Offset,
        process: Process,
    ) -> Arc<LiveTask> {
        let live = self.project(Start { info, emulator, offset, backlog: Some(offset), span: None });
        self.keeper.send(ToKeeper::Spawn(live.id, Box::new(process.into()), offset));
        live
    }

    async fn once_started(&self, task: TaskId, live: Option<Arc<LiveTask>>) -> Result<TaskInfo> {
        if let Some(live) = live
            && let Phase::Failed(reason) = live.reach(|phase| *phase != Phase::Starting).await
        {
            bail!(reason);
        }
        self.info(task)
    }
}
