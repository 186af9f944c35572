//! The processes that outlive a lost task, as one does that ignores the hang-up of its terminal.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use medulla_model::task::{State, TaskId, TaskInfo};
use medulla_model::time::Timestamp;
use medulla_os::{Remains, Tree, left_behind};
use parking_lot::Mutex;
use tokio::task::spawn_blocking;
use tokio::time::{Instant, sleep};

use crate::store::Reader;
use crate::task::Surroundings;

/// How long a resume waits for those that are only slow to leave, and how often it looks.
const GRACE: Duration = Duration::from_secs(2);
const LOOK_AGAIN: Duration = Duration::from_millis(100);

pub struct Survivors {
    around: Arc<Surroundings>,
    /// The losses that were found to have left none, and so never will: each a task, and when it ended.
    cleared: Mutex<HashSet<(TaskId, Timestamp)>>,
}

impl Survivors {
    pub fn new(around: Arc<Surroundings>) -> Self {
        Self { around, cleared: Mutex::default() }
    }

    /// Notes in each lost task what it has left. A list is of more use without that than not at all.
    pub async fn note_in(&self, tasks: &mut [TaskInfo]) {
        let mut found = self.find(tasks).await.unwrap_or_default();
        for task in tasks {
            task.survivors = found
                .remove(&task.id)
                .into_iter()
                .flat_map(|left| left.processes)
                .map(|process| process.pid)
                .collect();
        }
    }

    /// Refuses a task whose program would run twice if it were started again, or unlisted if it were removed.
    pub async fn require_none(&self, task: &TaskInfo) -> Result<()> {
        let (name, deadline) = (&task.name, Instant::now() + GRACE);
        loop {
            let found = self.find(std::slice::from_ref(task)).await;
            let mut found =
                found.with_context(|| format!("cannot tell whether '{name}' still has processes"))?;
            let Some(Remains { processes, .. }) = found.remove(&task.id) else { return Ok(()) };
            if Instant::now() >= deadline {
                let named: Vec<_> = processes
                    .iter()
                    .take(5)
                    .map(|left| format!("{} (pid {})", left.name, left.pid))
                    .collect();
                bail!(
                    "'{name}' was lost, but some of it still runs: {}; end that with `medulla kill` first",
                    named.join(", ")
                );
            }
            sleep(LOOK_AGAIN).await;
        }
    }

    /// All that may be left of a task that has no program, or has been told to end it.
    pub async fn tree(&self, task: &TaskInfo) -> Result<Tree> {
        let left = self.find(std::slice::from_ref(task)).await?.remove(&task.id);
        Ok(left.map_or_else(|| Tree::new(Some(task.id), self.around.keeper.pid(), None), |left| left.tree))
    }

    async fn find(&self, tasks: &[TaskInfo]) -> Result<HashMap<TaskId, Remains>> {
        let lost =
            tasks.iter().filter(|task| task.state == State::Lost).map(|task| (task.id, task.state_since));
        let open: Vec<_> = lost.filter(|loss| !self.cleared.lock().contains(loss)).collect();
        if open.is_empty() {
            return Ok(HashMap::new());
        }
        let with_sessions =
            |db: &Reader| open.iter().map(|&(id, _)| Ok((id, db.lost_session(id)?))).collect();
        let (lost, keeper): (Vec<_>, _) = (self.around.store.peek(with_sessions)?, self.around.keeper.pid());
        let found = spawn_blocking(move || left_behind(lost, keeper)).await??;
        self.cleared.lock().extend(open.into_iter().filter(|(id, _)| !found.contains_key(id)));
        Ok(found)
    }
}
