//! The tasks that have not ended, by id.

use std::collections::HashMap;
use std::sync::Arc;

use medulla_model::share::Scope;
use medulla_model::task::TaskId;
use parking_lot::Mutex;

use super::handle::Task;
use crate::store::Store;

pub struct LiveTasks {
    store: Arc<Store>,
    tasks: Mutex<HashMap<TaskId, Arc<Task>>>,
}

impl LiveTasks {
    pub fn new(store: Arc<Store>) -> Self {
        Self { store, tasks: Mutex::default() }
    }

    pub fn get(&self, id: TaskId) -> Option<Arc<Task>> {
        self.tasks.lock().get(&id).cloned()
    }

    /// The task, unless it has ended. One that is stored and has yet to get its owner is waited for.
    pub async fn find(&self, id: TaskId) -> Option<Arc<Task>> {
        let mut roster = self.store.news.roster.subscribe();
        loop {
            if let Some(task) = self.get(id) {
                return Some(task);
            }
            self.store.peek(|db| db.task(id)).ok().filter(|info| !info.state.has_ended())?;
            roster.changed().await.ok()?;
        }
    }

    pub fn within(&self, scope: &Scope) -> Vec<Arc<Task>> {
        let tasks = self.tasks.lock();
        match scope {
            Scope::All => tasks.values().cloned().collect(),
            Scope::Only(ids) => ids.iter().filter_map(|id| tasks.get(id).cloned()).collect(),
        }
    }

    pub fn count(&self) -> usize {
        self.tasks.lock().len()
    }

    pub(super) fn has_child_of(&self, parent: TaskId) -> bool {
        self.tasks.lock().values().any(|task| task.parent == Some(parent))
    }

    pub(super) fn insert(&self, task: Arc<Task>) {
        self.tasks.lock().insert(task.id, task);
        self.store.news.roster.announce();
    }

    pub(super) fn remove(&self, id: TaskId) {
        self.tasks.lock().remove(&id);
        self.store.news.roster.announce();
    }
}
