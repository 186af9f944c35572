//! What the two daemons do alike.

use std::fs::File;
use std::sync::Mutex;

use anyhow::{Result, ensure};
use file_rotate::compression::Compression;
use file_rotate::suffix::AppendCount;
use file_rotate::{ContentLimit, FileRotate};
use medulla_local::{Daemon, Home};
use medulla_os::limits::Ceiling;
use tokio::runtime::Builder;

/// A log has this much, and one older file as much again.
const LOG_BYTES: usize = 1 << 20;

/// Under a lower limit on file size, not even an empty database and one record of a journal are sure to fit.
const LEAST_FILE_BYTES: u64 = 256 << 10;

/// Cuts every tie to whoever launched this process, but for stderr.
pub fn detach(daemon: Daemon) -> Result<()> {
    medulla_os::daemon::detach()?;
    let limit = Ceiling::own().file_bytes;
    ensure!(
        limit >= LEAST_FILE_BYTES,
        "cannot start the {daemon} where no file may be over {limit} bytes (ulimit -f); run `medulla ls` without that limit first"
    );
    Ok(())
}

/// Runs a daemon's life on this thread. What a person waits for stays here, as waking another takes longer than
/// most of it does.
pub fn run(life: impl Future<Output = Result<()>>) -> Result<()> {
    medulla_os::daemon::withstand_signals()?;
    medulla_os::wake_promptly();
    let runtime = Builder::new_current_thread().enable_all().build()?;
    let outcome = runtime.block_on(life);
    runtime.shutdown_background();
    outcome.inspect_err(|error| tracing::error!("{error:#}"))
}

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
