//! What it takes to release an agent's process, and to start it again. Both read files, and so may block.

use std::ffi::OsString;

use anyhow::{Result, ensure};
use medulla_model::task::TaskId;
use medulla_os::Tree;

use crate::conversation::continuing;
use crate::store::Store;

/// The command that continues a task's conversation, if it has one that can be continued.
pub fn continuation(store: &Store, task: TaskId) -> Result<Option<Vec<OsString>>> {
    let (command, file) = store.peek(|db| Ok((db.command_and_cwd(task)?.0, db.last_session_file(task)?)))?;
    let Some(file) = file else { return Ok(None) };
    let Some(command) = continuing(&command, &file) else { return Ok(None) };
    ensure!(file.is_file(), "its conversation cannot be continued, as {} is gone", file.display());
    Ok(Some(command))
}

/// Whether ending the program with this pid is known to lose nothing.
pub fn loses_nothing(store: &Store, task: TaskId, keeper: u32, pid: u32) -> bool {
    matches!(continuation(store, task), Ok(Some(_)))
        && Tree::new(None, keeper, Some(pid)).has_background_jobs() == Ok(false)
}
