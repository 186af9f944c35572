//! The keeper: parent of every task, and owner of their ptys. It parses none of their output, so it
//! has no reason to crash, and it brings the server back when that does.

mod connection;
mod handover;
mod kept_tasks;
pub mod link;
pub mod protocol;
mod revival;
mod service;
mod task;

use anyhow::Result;
use handover::Handover;
use medulla_local::{Daemon, Home};

use crate::background;

/// Becomes the keeper of `home`, unless a keeper is only asking whether it could. Call it before any thread exists.
pub fn run(home: Home) -> Result<()> {
    let handover = match std::env::var_os(Daemon::HANDOVER_VARIABLE) {
        Some(value) if value == handover::REHEARSAL => return handover::rehearse(),
        Some(value) => Some(Handover::receive(&value)?),
        None => {
            background::detach(Daemon::Keeper)?;
            None
        }
    };
    medulla_os::daemon::yield_to_shutdown();
    // As a task of the runtime's, it is woken by the others without a system call.
    background::run(async { tokio::spawn(service::run(home, handover)).await? })
}
