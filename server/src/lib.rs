//! medulla's two background processes.
//!
//! The keeper owns the ptys and writes a journal of each. The server is a projection of those
//! journals: it can die at any moment, and its successor carries on from the last commit.

mod agents;
mod api;
mod background;
mod conversation;
mod deadline;
mod emulator;
#[cfg(test)]
mod fuzz;
mod journal;
mod keeper;
mod memory;
mod notify;
mod queries;
mod recordings;
mod registry;
mod server;
mod shares;
mod state;
mod static_regex;
mod store;
mod task;

use anyhow::Result;
use medulla_local::{Daemon, Home};
pub use shares::RunRelay;
use tokio::runtime::Builder;

/// Becomes `daemon` for `home`, in the background. Call it before any thread exists.
pub fn run(daemon: Daemon, home: Home, run_relay: RunRelay) -> Result<()> {
    if daemon == Daemon::Keeper {
        return keeper::run(home);
    }
    background::detach(daemon)?;
    medulla_os::bound_spare_memory();
    background::run(async {
        let cores = std::thread::available_parallelism()?.get().clamp(2, 8);
        let bulk =
            Builder::new_multi_thread().worker_threads(cores).thread_name("bulk").enable_all().build()?;
        let outcome = server::run(home, run_relay, bulk.handle().clone()).await;
        bulk.shutdown_background();
        outcome
    })
}
