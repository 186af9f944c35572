//! How a daemon reports: to its launcher until it is ready, and then to its log.

use std::fs::File;
use std::sync::Mutex;

use anyhow::Result;
use file_rotate::compression::Compression;
use file_rotate::suffix::AppendCount;
use file_rotate::{ContentLimit, FileRotate};
use medulla_local::{Daemon, Home};

/// A log has this much, and one older file as much again.
const LOG_BYTES: usize = 1 << 20;

/// Sends events and panics to the daemon's log.
pub fn start_log(home: &Home, daemon: Daemon) {
    let (path, limit) = (home.file(&format!("{daemon}.log")), ContentLimit::BytesSurpassed(LOG_BYTES));
    let file = FileRotate::new(path, AppendCount::new(1), limit, Compression::None, None);
    tracing_subscriber::fmt()
        .with_writer(Mutex::new(file))
        .with_target(false)
        .log_internal_errors(false)
        .init();
    std::panic::set_hook(Box::new(|panic| tracing::error!("{panic}")));
    tracing::info!(pid = std::process::id(), version = env!("CARGO_PKG_VERSION"), "started");
}

/// Lets go of stderr, which tells the launcher that all went well.
pub fn report_ready() -> Result<()> {
    Ok(nix::unistd::dup2_stderr(File::options().write(true).open("/dev/null")?)?)
}
