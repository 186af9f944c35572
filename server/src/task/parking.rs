//! Whether an agent's process may be released.

use medulla_model::task::TaskId;
use medulla_os::Tree;

use crate::conversation::can_be_parked;
use crate::store::Store;

/// Whether ending the program with this pid is known to lose nothing. It may block.
pub fn loses_nothing(store: &Store, task: TaskId, keeper: u32, pid: u32) -> bool {
    matches!(can_be_parked(store, task), Ok(true))
        && Tree::new(None, keeper, Some(pid)).has_background_jobs() == Ok(false)
}
