//! Waits for tasks to reach a state.

use anyhow::Result;
use medulla_model::share::Scope;
use medulla_model::task::{State, TaskId, TaskInfo};

use super::info;
use crate::task::{Status, Surroundings};

pub async fn end(around: &Surroundings, id: TaskId) -> Result<TaskInfo> {
    if let Some(task) = around.live.find(id).await {
        task.ended().await;
    }
    info(&around.store, id)
}

/// Waits until a task has ended, or has a status that is wanted and later than all input.
pub async fn until(
    around: &Surroundings,
    id: TaskId,
    is_wanted: impl Fn(&Status) -> bool + Send + Sync + 'static,
) -> Result<TaskInfo> {
    let Some(task) = around.live.find(id).await else { return info(&around.store, id) };
    // A silent task may not have been checked for a while.
    task.look().await;
    let status = task.until(move |status| status.is_settled && is_wanted(status)).await;
    let info = info(&around.store, id)?;
    // It may have moved on already.
    Ok(match status.has_ended() {
        true => info,
        false => status.standing.applied_to(info),
    })
}

/// Waits until the task has dealt with what was sent: it is at its prompt, asks for another line, or has ended.
pub async fn turn_over(around: &Surroundings, id: TaskId) -> Result<TaskInfo> {
    let is_busy = |status: &Status| matches!(status.standing.state, State::Working | State::Starting);
    until(around, id, move |status| !is_busy(status) && !status.shows_dialog()).await
}

/// Whether a child has ended or, being an agent, finished its turn.
pub fn is_done(around: &Surroundings, child: &TaskInfo) -> bool {
    let status = around.live.get(child.id).map(|task| task.status());
    // The store was read a moment ago, and the two must agree on what is to be said of the child.
    let agrees = |status: &Status| {
        (status.standing.state, status.standing.last_turn.count) == (child.state, child.turns)
    };
    child.state.has_ended() || status.is_some_and(|status| status.has_finished_turn() && agrees(&status))
}

/// Waits for a moment at which each child is done.
pub async fn children_done(around: &Surroundings, parent: TaskId, scope: &Scope) -> Result<Vec<TaskInfo>> {
    loop {
        let mut children = around.store.read(move |db| db.children(parent)).await?;
        children.retain(|child| scope.covers(child.id));
        if children.iter().all(|child| is_done(around, child)) {
            return Ok(children);
        }
        for busy in children.iter().filter(|child| !is_done(around, child)) {
            // It fails if the child is removed meanwhile, and then the child is no longer listed.
            until(around, busy.id, Status::has_finished_turn).await.ok();
        }
    }
}
