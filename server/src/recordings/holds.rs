//! A lock for each task's files.

use std::collections::HashMap;
use std::sync::{Arc, Weak};

use medulla_model::task::TaskId;
use tokio::sync::{Mutex, OwnedMutexGuard};

pub type Hold = OwnedMutexGuard<()>;

/// A lock exists only while somebody has it or waits for it.
#[derive(Default)]
pub struct Holds(parking_lot::Mutex<HashMap<TaskId, Weak<Mutex<()>>>>);

impl Holds {
    pub async fn take(&self, task: TaskId) -> Hold {
        self.lock_of(task).lock_owned().await
    }

    fn lock_of(&self, task: TaskId) -> Arc<Mutex<()>> {
        let mut locks = self.0.lock();
        locks.retain(|_, lock| lock.strong_count() > 0);
        let lock = locks.get(&task).and_then(Weak::upgrade).unwrap_or_default();
        locks.insert(task, Arc::downgrade(&lock));
        lock
    }
}

#[cfg(test)]
mod tests {
    use futures_util::FutureExt;

    use super::*;

    #[test]
    fn a_hold_keeps_out_others_of_its_own_task_only() {
        let holds = Holds::default();
        let first = holds.take(TaskId(1)).now_or_never().unwrap();
        assert!(holds.take(TaskId(1)).now_or_never().is_none());
        assert!(holds.take(TaskId(2)).now_or_never().is_some());
        drop(first);
        assert!(holds.take(TaskId(1)).now_or_never().is_some());
    }
}
