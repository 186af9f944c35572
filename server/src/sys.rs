//! All of medulla's unsafe code.

#![allow(unsafe_code)]

use std::fs::File;
use std::io;
use std::os::fd::{BorrowedFd, OwnedFd, RawFd};

use nix::libc;
use nix::sys::resource::{Resource, getrlimit, setrlimit};
use nix::sys::signal::{SigHandler, SigSet, Signal, signal};
use nix::sys::stat::{Mode, umask};
use nix::unistd::{ForkResult, fork, setsid};
use portable_pty::MasterPty;
use tokio::io::unix::AsyncFd;

const SHORTEST_TURN_NS: u64 = 100_000;

/// Carries on in an orphaned child, which has none of the launcher's descriptors or signal settings.
/// The process must still have only one thread, and no files of its own.
pub fn fork_clean() -> io::Result<()> {
    // SAFETY: with one thread, the child is as whole as the parent.
    if let ForkResult::Parent { .. } = unsafe { fork() }? {
        std::process::exit(0);
    }
    let open =
        std::fs::read_dir("/dev/fd")?.filter_map(|entry| entry.ok()?.file_name().to_str()?.parse().ok());
    for fd in open.filter(|&fd| fd > libc::STDERR_FILENO).collect::<Vec<RawFd>>() {
        // SAFETY: nothing in this process owns it: it is inherited, or the listing's and closed already.
        unsafe { libc::close(fd) };
    }
    let runtime_handles = [Signal::SIGPIPE, Signal::SIGSEGV, Signal::SIGBUS];
    for kind in Signal::iterator().filter(|kind| !runtime_handles.contains(kind)) {
        // SAFETY: the default action runs none of our code. It fails only for KILL and STOP.
        unsafe { signal(kind, SigHandler::SigDfl) }.ok();
    }
    Ok(SigSet::empty().thread_set_mask()?)
}

/// A descriptor of our own for a pty. The library's reader blocks, and its writer types an EOF when dropped.
pub fn duplicate(master: &dyn MasterPty) -> io::Result<OwnedFd> {
    let fd = master.as_raw_fd().ok_or(io::ErrorKind::Unsupported)?;
    // SAFETY: `master` keeps it open for this call.
    unsafe { BorrowedFd::borrow_raw(fd) }.try_clone_to_owned()
}

/// Lets the runtime say when `file` is ready.
pub fn register(file: File) -> io::Result<AsyncFd<File>> {
    // SAFETY: a `File` keeps one open descriptor for as long as it lives.
    Ok(unsafe { AsyncFd::register(file) }?)
}

/// Makes `command` lead a new session on its stdin's terminal, with its caller's mask and file limit.
pub fn start_session(command: &mut tokio::process::Command, mask: Mode, open_files: u64) {
    let prepare = move || {
        setsid()?;
        // SAFETY: this request takes an integer, not a pointer.
        nix::Error::result(unsafe { libc::ioctl(libc::STDIN_FILENO, libc::TIOCSCTTY as _, 0) })?;
        umask(mask);
        let (_, hard) = getrlimit(Resource::RLIMIT_NOFILE)?;
        Ok(setrlimit(Resource::RLIMIT_NOFILE, open_files.min(hard), hard)?)
    };
    // SAFETY: the closure makes only system calls, and neither allocates nor locks.
    unsafe { command.pre_exec(prepare) };
}

/// Asks for short turns on a core, which makes Linux 6.12 and later run this thread as soon as it wakes, ahead
/// of busy ones. Its share of the time stays the same, and no thread or program that it starts inherits this.
pub fn wake_promptly() {
    // SAFETY: it is all integers.
    let mut settings: libc::sched_attr = unsafe { std::mem::zeroed() };
    // SAFETY: the kernel writes no more than the size that it is given.
    let read =
        unsafe { libc::syscall(libc::SYS_sched_getattr, 0, &raw mut settings, size_of_val(&settings), 0) };
    if read == 0 && settings.sched_policy == libc::SCHED_OTHER as u32 && settings.sched_nice >= 0 {
        (settings.sched_runtime, settings.sched_flags) =
            (SHORTEST_TURN_NS, libc::SCHED_FLAG_RESET_ON_FORK as u64);
        // SAFETY: it reads only what the last call wrote.
        unsafe { libc::syscall(libc::SYS_sched_setattr, 0, &raw const settings, 0) };
    }
}

/// Bounds what glibc keeps at the end of each thread's heap, where [`release_free_memory`] does not reach.
pub fn bound_spare_memory() {
    #[cfg(target_env = "gnu")]
    for setting in [libc::M_TRIM_THRESHOLD, libc::M_MMAP_THRESHOLD] {
        // SAFETY: it takes only numbers.
        unsafe { libc::mallopt(setting, 2 << 20) };
    }
}

pub fn release_free_memory() {
    #[cfg(target_env = "gnu")]
    // SAFETY: it takes only a number.
    let _ = unsafe { libc::malloc_trim(0) };
}
