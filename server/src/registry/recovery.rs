//! Reconciles the store with the keeper's inventory, as a server starts and after a break in their connection.
//!
//! | The store has the task as | The keeper has it | It does not |
//! |---|---|---|
//! | Live | It carries on from its last commit | It ends with what its journal holds |
//! | Ended | It was resumed since the database was saved, and is live again | |
//! | Unknown | It is taken over, and its transcript made anew from its recording | |

use std::collections::HashMap;
use std::ffi::OsString;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use backon::{BackoffBuilder, ExponentialBuilder};
use futures_util::future::join_all;
use medulla_local::{Daemon, now};
use medulla_model::control::Send;
use medulla_model::screen::Size;
use medulla_model::share::Scope;
use medulla_model::task::{State, TaskId, TaskInfo};
use tokio::time::{sleep, timeout};

use crate::agents;
use crate::journal::Offset;
use crate::keeper::link::{Opening, Tidings};
use crate::keeper::protocol::{Directive, Inventory, Kept};
use crate::queries::last_commit;
use crate::store::{Adoption, Damaged, Standing};
use crate::task::{self, Legacy, Origin, Submission, Surroundings, Task};

/// How long the ends of the tasks that no keeper has are waited for. Only a long journal takes longer.
const ENDS_PATIENCE: Duration = Duration::from_secs(5);

/// The pauses between tries at a keeper that cannot be reached.
const RECONNECTING: ExponentialBuilder = ExponentialBuilder::new()
    .with_min_delay(Duration::from_millis(100))
    .with_max_delay(Duration::from_secs(5))
    .without_max_times();

pub async fn recover(around: &Arc<Surroundings>, Opening { inventory, mut kept, .. }: Opening) -> Result<()> {
    let stored = around.store.peek(|db| db.live_tasks())?;
    let is_stored = |id: &&TaskId| stored.iter().any(|task| task.id == **id);
    for &id in inventory.journal_ends.keys().filter(|id| !is_stored(id)) {
        if let Err(error) = take_over(around, id, kept.remove(&id), inventory.pid).await {
            tracing::error!(task = %id, "cannot take it over from the keeper: {error:#}");
        }
    }

    let Inventory { journal_ends, held, drafts, .. } = inventory;
    let mut submissions: HashMap<_, Vec<_>> = HashMap::new();
    for Send { id, task, text, keys } in held.into_iter().filter_map(|input| input.try_into().ok()) {
        submissions.entry(task).or_default().push(Submission { id, text, keys, precondition: None });
    }
    let mut ending: Vec<Arc<Task>> = Vec::new();
    for info in around.store.peek(|db| db.live_tasks())? {
        let id = info.id;
        let (emulator, position) = match last_commit(&around.store, &info) {
            Err(error) if error.is::<Damaged>() => {
                tracing::error!(task = %id, "it is lost: {error:#}");
                // Its program must not run on where nobody can see or end it.
                around.keeper.direct(id, Directive::Kill);
                around.store.write(move |db| db.lose(id, now())).await?;
                continue;
            }
            restored => restored?,
        };
        let (limits, span) = around.store.peek(|db| Ok((db.time_limits(id)?, db.open_span(id)?)))?;
        let standing = around.store.peek(|db| db.standing(id))?;
        let answer = standing
            .prompt_id()
            .map(|prompt| around.store.peek(|db| db.answer_to(id, prompt)))
            .transpose()?;
        let TaskInfo { parent, agent, .. } = info;
        let origin = Origin {
            id,
            parent,
            standing,
            limits,
            legacy: Legacy { has_first_prompt: false, was_answered: answer.flatten().is_some() },
            agent: agent.as_deref().and_then(agents::named),
            span,
            emulator,
            position,
            journal_end: journal_ends.get(&id).copied(),
            has_draft: drafts.contains(&id),
            held: submissions.remove(&id).unwrap_or_default(),
        };
        let task = task::spawn(around, origin);
        if !journal_ends.contains_key(&id) {
            ending.push(task);
        }
    }
    // No command may find one of them still at work.
    await_ends(&ending).await;
    Ok(())
}

pub struct Reconnection {
    pub tidings: Tidings,
    /// The tasks that this keeper does not have.
    pub ending: Vec<Arc<Task>>,
}

/// Connects to the same keeper or to a new one, unless none is wanted, and tells each task whether that has it.
pub async fn reconnect(around: &Surroundings) -> Option<Reconnection> {
    let mut pauses = RECONNECTING.build();
    while !around.keeper.is_dismissed() {
        match around.keeper.connect().await {
            Ok((opening, tidings)) => {
                return Some(Reconnection {
                    tidings,
                    ending: reconcile(around, &opening.inventory.journal_ends),
                });
            }
            Err(error) => tracing::error!("cannot reach a keeper: {error:#}"),
        }
        if matches!(Daemon::Keeper.pid(&around.home), Ok(None)) {
            reconcile(around, &HashMap::new());
            // Nothing is left to serve, and nothing to serve it from.
            if !around.home.path().exists() {
                return None;
            }
        }
        sleep(pauses.next().unwrap_or_default()).await;
    }
    None
}

pub async fn await_ends(tasks: &[Arc<Task>]) {
    timeout(ENDS_PATIENCE, join_all(tasks.iter().map(|task| task.ended()))).await.ok();
}

/// Gives the tasks that the keeper does not have.
fn reconcile(around: &Surroundings, journal_ends: &HashMap<TaskId, Offset>) -> Vec<Arc<Task>> {
    let mut ending = Vec::new();
    for task in around.live.within(&Scope::All) {
        match journal_ends.get(&task.id) {
            Some(&end) => task.reconnected(end),
            None => {
                task.abandon(None);
                ending.push(task);
            }
        }
    }
    ending
}

/// Has the store know a task of the keeper's as live.
async fn take_over(around: &Surroundings, id: TaskId, kept: Option<Kept>, keeper: u32) -> Result<()> {
    if let Ok(ended) = around.store.peek(|db| db.task(id)) {
        let (_, committed) = last_commit(&around.store, &ended)?;
        return around.store.write(move |db| db.reopen(id, committed.offset)).await;
    }
    let Kept { name, parent, command, cwd, size, pid, .. } = kept.map_or_else(|| describe(id, keeper), Ok)?;
    let adoption = Adoption {
        id,
        name: name.and_then(|name| name.try_into().ok()),
        parent,
        command,
        cwd,
        size: size.into(),
        standing: Standing::new(if pid.is_some() { State::Working } else { State::Parked }, pid),
    };
    around.store.write(move |db| db.adopt(&adoption, now())).await
}

/// A keeper of the first release says nothing of a task but its id, so the system is asked. A parked one has no program.
fn describe(id: TaskId, keeper: u32) -> Result<Kept> {
    let leader = medulla_os::leader_of(id, keeper).context("cannot find its program")?;
    let arguments =
        leader.as_ref().and_then(|leader| leader.arguments().ok()).filter(|words| !words.is_empty());
    let directory = leader.as_ref().and_then(|leader| leader.directory().ok()?);
    Ok(Kept {
        id,
        name: None,
        parent: None,
        command: arguments
            .unwrap_or_else(|| vec!["unknown".into()])
            .into_iter()
            .map(OsString::from)
            .collect(),
        cwd: directory.unwrap_or_else(|| "/".into()).into(),
        size: Size::DEFAULT.into(),
        pid: leader.map(|leader| leader.pid),
    })
}
