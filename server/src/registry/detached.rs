//! An agent may have a daemon run its commands, outside its task. They are known by the session in their environment.

use std::ffi::OsString;
use std::time::Duration;

use anyhow::Result;
use futures_util::future::join_all;
use medulla_model::share::Scope;
use medulla_model::task::{State, TaskId};
use medulla_os::{Survivor, Tree};
use tokio::task::spawn_blocking;
use tokio::time::{sleep, timeout};

use crate::agents::AGENTS;
use crate::state::Activity;
use crate::task::{Submission, Surroundings, Task, fresh_id};

/// How long an agent has to stop its turn before it is ended anyway.
const INTERRUPT_PATIENCE: Duration = Duration::from_secs(3);

/// A command can run before its session has been tied to a task. So many tries, so far apart, outlast that.
const BINDING_TRIES: usize = 10;
const BINDING_PAUSE: Duration = Duration::from_millis(250);

/// Takes the variables that name an agent's session out of a new task's environment, and gives the session.
pub fn take_session(env: &mut Vec<(OsString, OsString)>) -> Option<String> {
    let names_session = |name: &OsString| {
        AGENTS.iter().filter_map(|agent| agent.profile().session_variable).any(|variable| name == variable)
    };
    env.extract_if(.., |(name, _)| names_session(name)).last()?.1.into_string().ok()
}

/// The task whose agent is in a session. A daemon gives every command the id of the task that started the daemon.
pub async fn task_in(around: &Surroundings, session: &str) -> Result<Option<TaskId>> {
    for _ in 0..BINDING_TRIES {
        if let Some(task) = around.store.peek(|db| db.task_in_session(session))? {
            return Ok(Some(task));
        }
        let mut in_turn = around.live.within(&Scope::All);
        in_turn.retain(|task| task.status().has_conversation && task.status().standing.state != State::Idle);
        let sights = join_all(in_turn.iter().map(|task| task.look())).await;
        if !sights.iter().flatten().any(|sight| sight.is_binding) {
            break;
        }
        sleep(BINDING_PAUSE).await;
    }
    around.store.peek(|db| db.task_in_session(session))
}

/// Takes a last look at a task that is about to be ended, and stops a turn that would go on without it.
pub async fn interrupt(task: &Task) {
    let interrupting = async {
        let sight = task
            .look()
            .await
            .filter(|sight| sight.verdict.is_agent && sight.verdict.activity != Activity::Idle)?;
        let profile = sight.verdict.agent?.profile();
        profile.session_variable?;
        let id = fresh_id();
        task.submit(Submission { id, text: None, keys: profile.interrupt.into(), precondition: None })
            .await
            .ok()?;
        Some(task.until(|status| status.standing.state == State::Idle).await)
    };
    if task.status().has_conversation {
        timeout(INTERRUPT_PATIENCE, interrupting).await.ok();
    }
}

/// Ends the commands of the session that a task's agent was in, and gives those that are left.
pub async fn end_commands(around: &Surroundings, task: TaskId) -> Result<Vec<Survivor>> {
    let Some(span) = around.store.peek(|db| db.last_span(task))? else { return Ok(Vec::new()) };
    let is_elsewhere = around.store.peek(|db| db.task_in_session(&span.session.id))?.is_some();
    let Some(variable) = span.agent.profile().session_variable.filter(|_| !is_elsewhere) else {
        return Ok(Vec::new());
    };
    let keeper = around.keeper.pid();
    Ok(spawn_blocking(move || Tree::marked(variable, &span.session.id, keeper)).await??.end().await?)
}
