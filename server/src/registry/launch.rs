//! Starts a task's program: that of a new task, or of an ended one again.
//!
//! Either may be asked for twice. The second time gives the task that the first started, if that is still live.

use std::ffi::OsString;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use medulla_local::now;
use medulla_model::control::{Invocation, Resume, Run};
use medulla_model::task::{State, TaskId, TaskInfo};

use crate::agents::{self, AGENTS, Launch};
use crate::conversation::continuation;
use crate::emulator::Emulator;
use crate::journal::{Journal, Offset, Position};
use crate::keeper::protocol::Particulars;
use crate::queries::{info, last_commit};
use crate::state::SHELLS;
use crate::store::{LastTurn, Standing, TimeLimits};
use crate::task::{self, Legacy, Origin, Surroundings, Task};

pub async fn run(around: &Arc<Surroundings>, run: Run) -> Result<Option<Arc<Task>>> {
    let id = run.id;
    ensure!(id == TaskId::from_random(id.0), "a task's id has 48 bits");
    let (created, run) = around.store.write(move |db| Ok((db.create(&run, now())?, run))).await?;
    let Some(info) = created else { return Ok(around.live.find(id).await) };
    let limits = TimeLimits::new(run.stall_after, run.park_after);
    let gives_prompt =
        |agent| matches!(Launch::find(agent, &run.process.command), Ok(Some(launch)) if launch.has_prompt());
    let has_first_prompt = AGENTS.into_iter().any(gives_prompt);
    let outset = Outset {
        limits,
        emulator: Emulator::new(id, info.size),
        offset: 0,
        last_turn: LastTurn::default(),
        has_first_prompt,
    };
    Ok(Some(launch(around, &info, outset, run.process)))
}

/// Whoever calls this holds the task's recording, so no other resume of it is under way.
pub async fn resume(
    around: &Arc<Surroundings>,
    resume: Resume,
    advice: &mut Option<String>,
) -> Result<Option<Arc<Task>>> {
    let (Resume { task: id, ended_at, afresh, caller }, store) = (resume, around.store.clone());
    let info = info(&store, id)?;
    if !info.state.has_ended() || info.state_since != ended_at {
        return Ok(around.live.find(id).await);
    }
    if let Some(ending) = around.live.get(id) {
        ending.ended().await;
    }
    let ((_, cwd), limits) = store.peek(|db| Ok((db.command_and_cwd(id)?, db.time_limits(id)?)))?;
    let (emulator, committed) = last_commit(&store, &info)?;
    let offset = Journal::of(&around.home, id).clear_start(committed.offset)?;
    let start =
        continuation(&store, id, afresh).await.with_context(|| format!("cannot resume '{}'", info.name))?;
    let command = start.command;
    *advice = start.advice;
    let last_turn = LastTurn { outcome: None, summary: None, ..store.peek(|db| db.standing(id))?.last_turn };
    around.store.write(move |db| db.reopen(id, offset)).await?;

    let cwd = last_directory_of_shell(&info).unwrap_or(cwd);
    let mut process = Invocation { command, cwd: cwd.clone(), size: info.size, ..caller };
    process.env.push(("PWD".into(), cwd));
    Ok(Some(launch(
        around,
        &info,
        Outset { limits, emulator, offset, last_turn, has_first_prompt: false },
        process,
    )))
}

/// Where a task that is just an interactive shell last was, or what is left of the way there.
fn last_directory_of_shell(info: &TaskInfo) -> Option<OsString> {
    let (program, arguments) = info.command.split_first()?;
    let is_shell =
        SHELLS.contains(&program.rsplit('/').next()?) && arguments.iter().all(|word| word.starts_with('-'));
    // A relative path to it would lead elsewhere from there.
    let can_move = program.starts_with('/') || !program.contains('/');
    let last = Path::new(info.directory.as_ref().filter(|_| is_shell && can_move)?);
    last.ancestors().find(|directory| directory.is_dir()).map(Into::into)
}

/// What a task starts from.
struct Outset {
    limits: TimeLimits,
    emulator: Emulator,
    offset: Offset,
    last_turn: LastTurn,
    has_first_prompt: bool,
}

/// Nothing here can fail or wait, so a task that has been stored as live always gets its owner.
fn launch(around: &Arc<Surroundings>, info: &TaskInfo, outset: Outset, process: Invocation) -> Arc<Task> {
    let Outset { limits, emulator, offset, last_turn, has_first_prompt } = outset;
    let origin = Origin {
        id: info.id,
        parent: info.parent,
        standing: Standing { last_turn, ..Standing::new(State::Starting, None) },
        limits,
        legacy: Legacy { has_first_prompt, was_answered: false },
        agent: info.agent.as_deref().and_then(agents::named),
        span: None,
        emulator,
        position: Position { offset, fed: 0 },
        journal_end: Some(offset),
        has_draft: false,
        held: Vec::new(),
    };
    let task = task::spawn(around, origin);
    let particulars = Particulars {
        name: Some(info.name.to_string()),
        parent: info.parent,
        limits: process.limits.clone(),
    };
    if let Err(error) = around.keeper.start(info.id, process.into(), offset, particulars) {
        task.abandon(Some(format!("{error:#}")));
    }
    task
}
