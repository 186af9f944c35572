//! All of medulla's unsafe code.

#![allow(unsafe_code)]

use std::ffi::{c_int, c_void};
use std::fs::File;
use std::io;
use std::os::fd::{AsRawFd, BorrowedFd, FromRawFd, OwnedFd, RawFd};
use std::os::unix::process::CommandExt;
use std::process::Command;
use std::sync::atomic::{AtomicBool, Ordering};

use medulla_model::screen::Size;
use medulla_model::task::Exit;
use nix::errno::Errno;
use nix::libc;
use nix::sys::resource::Resource;
use nix::sys::signal::SigSet;
use nix::sys::stat::{Mode, umask};
use nix::unistd::{ForkResult, fork, getppid, setsid};
use portable_pty::MasterPty;
use tokio::io::unix::AsyncFd;

const SHORTEST_TURN_NS: u64 = 100_000;

/// Says that an io priority is one thread's.
const IOPRIO_WHO_PROCESS: c_int = 1;

/// The signals by which the kernel says that this process has done something impossible.
const FAULTS: [c_int; 6] =
    [libc::SIGSEGV, libc::SIGBUS, libc::SIGILL, libc::SIGFPE, libc::SIGTRAP, libc::SIGSYS];

/// The real-time signals that the C library keeps for itself, and will not set an action for.
const RESERVED_SIGNALS: [c_int; 2] = [32, 33];

/// Whether a SIGTERM from init, or from whoever else has adopted this process, ends it.
pub static OBEYS_MANAGER: AtomicBool = AtomicBool::new(false);

/// Carries on in an orphaned child, which has none of the launcher's descriptors.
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
    Ok(())
}

/// Gives every signal a handler that does nothing. Unlike being ignored, that is not passed on by `exec`.
pub fn catch_all_signals() -> io::Result<()> {
    // SAFETY: it is all integers, and an optional function.
    let mut action: libc::sigaction = unsafe { std::mem::zeroed() };
    action.sa_sigaction = shrug_off as *const () as usize;
    action.sa_flags = libc::SA_SIGINFO | libc::SA_RESTART | libc::SA_ONSTACK;
    // The stack for handlers has room for one, so none may interrupt another.
    action.sa_mask = *SigSet::all().as_ref();
    for signal in 1..=libc::SIGRTMAX() {
        // SAFETY: the handler is async-signal-safe. This fails only for KILL, STOP and the reserved ones.
        unsafe { libc::sigaction(signal, &raw const action, std::ptr::null_mut()) };
    }
    set_reserved_signals(libc::SIG_IGN);
    Ok(SigSet::empty().thread_set_mask()?)
}

extern "C" fn shrug_off(signal: c_int, info: *mut libc::siginfo_t, _: *mut c_void) {
    // SAFETY: the kernel passes a whole `siginfo_t`, and any bits make a pid.
    let (code, sender) = unsafe { ((*info).si_code, (*info).si_pid()) };
    let is_own_fault = FAULTS.contains(&signal) && code > 0;
    let is_shutdown = signal == libc::SIGTERM
        && OBEYS_MANAGER.load(Ordering::Relaxed)
        && (sender == 1 || sender == getppid().as_raw());
    if is_own_fault || is_shutdown {
        // SAFETY: both are async-signal-safe. The signal arrives again as this handler returns.
        unsafe {
            libc::signal(signal, libc::SIG_DFL);
            libc::raise(signal);
        }
    }
}

fn set_reserved_signals(disposition: libc::sighandler_t) {
    // The kernel's own `sigaction`: a handler, flags, a restorer and a mask.
    let action = [disposition, 0, 0, 0];
    for signal in RESERVED_SIGNALS {
        // SAFETY: the action runs none of our code, and medulla neither cancels threads nor changes its uid.
        unsafe { libc::syscall(libc::SYS_rt_sigaction, signal, &raw const action, 0usize, size_of::<u64>()) };
    }
}

/// A child that has ended, which is then forgotten. `nix` would lose one that a real-time signal ended.
pub fn reap_child() -> Option<(u32, Exit)> {
    let mut status = 0;
    // SAFETY: it writes one integer.
    let pid = unsafe { libc::waitpid(-1, &raw mut status, libc::WNOHANG) };
    let exit = match libc::WIFSIGNALED(status) {
        true => Exit::Signal(libc::WTERMSIG(status) as u8),
        false => Exit::Code(libc::WEXITSTATUS(status) as u8),
    };
    (pid > 0).then_some((pid as u32, exit))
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

pub fn set_window_size(terminal: BorrowedFd, size: Size) -> io::Result<()> {
    let size = libc::winsize { ws_row: size.rows(), ws_col: size.cols(), ws_xpixel: 0, ws_ypixel: 0 };
    // SAFETY: this request reads one `winsize`.
    Errno::result(unsafe { libc::ioctl(terminal.as_raw_fd(), libc::TIOCSWINSZ, &raw const size) })?;
    Ok(())
}

/// What a child does to itself between `fork` and `exec`, where it may neither allocate nor lock.
pub trait AfterFork: Send + Sync + 'static {
    fn apply(&self) -> nix::Result<()>;
}

/// Makes `command` lead a new session on its stdin's terminal, with a mask and settings of its own.
/// The place of each setting that is refused goes to `refusals`, as one byte.
pub fn start_session<S: AfterFork>(command: &mut Command, mask: Mode, settings: Vec<S>, refusals: OwnedFd) {
    let prepare = move || {
        setsid()?;
        // SAFETY: this request takes an integer, not a pointer.
        Errno::result(unsafe { libc::ioctl(libc::STDIN_FILENO, libc::TIOCSCTTY as _, 0) })?;
        umask(mask);
        set_reserved_signals(libc::SIG_DFL);
        for (place, setting) in settings.iter().enumerate() {
            if setting.apply().is_err() {
                nix::unistd::write(&refusals, &[place as u8])?;
            }
        }
        Ok(())
    };
    // SAFETY: the closure makes only system calls, and neither allocates nor locks.
    unsafe { command.pre_exec(prepare) };
}

/// Says whether a descriptor stays open through `exec`.
pub fn set_inheritable(fd: RawFd, is_inheritable: bool) -> nix::Result<()> {
    let flags = if is_inheritable { 0 } else { libc::FD_CLOEXEC };
    // SAFETY: it takes only numbers, and neither opens nor closes anything.
    Errno::result(unsafe { libc::fcntl(fd, libc::F_SETFD, flags) }).map(drop)
}

/// Takes a descriptor that came through `exec`, and lets it go through no other.
pub fn adopt(fd: RawFd) -> io::Result<OwnedFd> {
    // SAFETY: it takes only numbers.
    let flags = Errno::result(unsafe { libc::fcntl(fd, libc::F_GETFD) })?;
    if fd <= libc::STDERR_FILENO || flags & libc::FD_CLOEXEC != 0 {
        return Err(io::Error::other(format!("descriptor {fd} was not handed over")));
    }
    set_inheritable(fd, false)?;
    // SAFETY: it is open and has no owner, as all that this program opens or adopts is closed on `exec`.
    Ok(unsafe { OwnedFd::from_raw_fd(fd) })
}

/// A hard limit of a process, or for 0 of this one.
pub fn hard_limit(pid: u32, resource: Resource) -> nix::Result<u64> {
    let mut limit = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
    // SAFETY: it is given nothing to read, and writes one `rlimit`.
    Errno::result(unsafe { libc::prlimit(pid as _, resource as _, std::ptr::null(), &raw mut limit) })?;
    Ok(limit.rlim_max)
}

pub fn niceness() -> nix::Result<i32> {
    // SAFETY: it takes only numbers. Unlike the C library's, its answer is never negative.
    let inverted = Errno::result(unsafe { libc::syscall(libc::SYS_getpriority, libc::PRIO_PROCESS, 0) })?;
    Ok(20 - inverted as i32)
}

pub fn set_niceness(niceness: i32) -> nix::Result<()> {
    // SAFETY: it takes only numbers.
    Errno::result(unsafe { libc::setpriority(libc::PRIO_PROCESS, 0, niceness) }).map(drop)
}

pub fn io_priority() -> nix::Result<i32> {
    // SAFETY: it takes only numbers.
    Ok(Errno::result(unsafe { libc::syscall(libc::SYS_ioprio_get, IOPRIO_WHO_PROCESS, 0) })? as i32)
}

pub fn set_io_priority(priority: i32) -> nix::Result<()> {
    // SAFETY: it takes only numbers.
    Errno::result(unsafe { libc::syscall(libc::SYS_ioprio_set, IOPRIO_WHO_PROCESS, 0, priority) }).map(drop)
}

/// This thread's scheduling policy, and its real-time priority.
pub fn policy() -> nix::Result<(i32, i32)> {
    scheduling().map(|settings| (settings.sched_policy as i32, settings.sched_priority as i32))
}

pub fn set_policy(policy: i32, priority: i32) -> nix::Result<()> {
    let mut settings = scheduling()?;
    settings.sched_policy = policy as u32;
    settings.sched_priority = priority as u32;
    settings.sched_runtime = 0;
    set_scheduling(&settings)
}

/// Asks for short turns on a core, which makes Linux 6.12 and later run this thread as soon as it wakes, ahead
/// of busy ones. Its share of the time stays the same, and no thread or program that it starts inherits this.
pub fn wake_promptly() {
    if let Ok(mut settings) = scheduling()
        && settings.sched_policy == libc::SCHED_OTHER as u32
        && settings.sched_nice >= 0
    {
        settings.sched_runtime = SHORTEST_TURN_NS;
        settings.sched_flags = libc::SCHED_FLAG_RESET_ON_FORK as u64;
        set_scheduling(&settings).ok();
    }
}

fn scheduling() -> nix::Result<libc::sched_attr> {
    // SAFETY: it is all integers.
    let mut settings: libc::sched_attr = unsafe { std::mem::zeroed() };
    let size = size_of_val(&settings);
    // SAFETY: the kernel writes no more than the size that it is given.
    Errno::result(unsafe { libc::syscall(libc::SYS_sched_getattr, 0, &raw mut settings, size, 0) })?;
    Ok(settings)
}

fn set_scheduling(settings: &libc::sched_attr) -> nix::Result<()> {
    // SAFETY: it reads no more than the size in `settings`, which the kernel itself wrote there.
    Errno::result(unsafe { libc::syscall(libc::SYS_sched_setattr, 0, settings, 0) }).map(drop)
}

/// Bounds what glibc keeps at the end of each thread's heap, where [`release_free_memory`] does not reach.
pub fn bound_spare_memory() {
    #[cfg(target_env = "gnu")]
    for setting in [libc::M_TRIM_THRESHOLD, libc::M_MMAP_THRESHOLD] {
        // SAFETY: it takes only numbers.
        unsafe { libc::mallopt(setting, 2 << 20) };
    }
}

/// Gives the memory that the allocator holds in reserve back to the system.
pub fn release_free_memory() {
    #[cfg(target_env = "gnu")]
    // SAFETY: it takes only a number.
    let _ = unsafe { libc::malloc_trim(0) };
}
