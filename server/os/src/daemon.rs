//! What it takes to be a daemon.

use std::io;
use std::path::Path;
use std::sync::atomic::Ordering;

use nix::sys::stat::{Mode, umask};
use nix::unistd::setsid;

use crate::{limits, sys};

/// Exists only where systemd runs the machine.
const SYSTEMD_MARK: &str = "/run/systemd/system";

/// Carries on in an orphan with no tie to whoever launched this process, but for stderr.
/// The process must still have only one thread, and no files of its own.
pub fn detach() -> io::Result<()> {
    sys::fork_clean()?;
    setsid()?;
    umask(Mode::S_IRWXG | Mode::S_IRWXO);
    limits::shed();
    Ok(())
}

/// From now on no signal that can be caught ends or stops this process, though its own faults still do.
/// Handlers that are added later work, and programs that it starts have the default actions.
pub fn withstand_signals() -> io::Result<()> {
    sys::catch_all_signals()
}

/// Lets SIGTERM end this process after all, if systemd sends it. At a shutdown, that would otherwise wait for a
/// minute and a half.
pub fn yield_to_shutdown() {
    sys::OBEYS_MANAGER.store(Path::new(SYSTEMD_MARK).exists(), Ordering::Relaxed);
}
