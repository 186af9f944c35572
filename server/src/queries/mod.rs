//! What can be asked about tasks, live or ended, without changing them.

pub mod explain;
pub mod transcripts;
pub mod waiting;

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use medulla_local::now;
use medulla_model::screen::Screen;
use medulla_model::share::Scope;
use medulla_model::task::{TaskId, TaskInfo};
use tokio::time::timeout;

use crate::emulator::Emulator;
use crate::journal::Position;
use crate::store::{Damaged, Lane, Store};
use crate::task::Surroundings;

/// How long a listing waits for a busy task's newest rev.
const LIST_PATIENCE: Duration = Duration::from_millis(200);

pub fn info(store: &Store, task: TaskId) -> Result<TaskInfo> {
    store.peek(|db| db.task(task))
}

pub async fn list(around: &Surroundings, lane: Lane, scope: &Scope, all: bool) -> Result<Vec<TaskInfo>> {
    timeout(LIST_PATIENCE, transcripts::flush(around, scope)).await.ok();
    if !all {
        return roster(&around.store, scope);
    }
    let scope = scope.clone();
    around.store.read_for(lane, move |db| db.list(&scope, true, now())).await
}

/// The short list, with each task's rev as of its last commit.
pub fn roster(store: &Store, scope: &Scope) -> Result<Vec<TaskInfo>> {
    store.peek(|db| db.list(scope, false, now()))
}

/// A live task's screen, or an ended one's last.
pub async fn screen(around: &Surroundings, task: TaskId) -> Result<Arc<Screen>> {
    match around.live.find(task).await {
        Some(task) => Ok(task.display.screen().await),
        None => Ok(last_commit(&around.store, &info(&around.store, task)?)?.0.screen()),
    }
}

/// The terminal as of a task's last commit, and how much of the journal it had taken in.
pub fn last_commit(store: &Store, task: &TaskInfo) -> Result<(Emulator, Position)> {
    match store.peek(|db| db.checkpoint(task.id))? {
        Some((checkpoint, position)) => Ok((Emulator::restore(&checkpoint).context(Damaged)?, position)),
        None => Ok((Emulator::new(task.id, task.size), Position::default())),
    }
}
