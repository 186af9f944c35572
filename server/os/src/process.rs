//! A process, and what it is waiting for.
//!
//! Nothing here needs the right to trace a process, so it works for any user and under Yama.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::fs;
use std::io::ErrorKind;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use medulla_model::time::Timestamp;
use nix::sys::signal::{Signal, killpg};
use nix::sys::stat::{major, minor};
use nix::time::{ClockId, clock_gettime};
use nix::unistd::{Pid, getsid};
use procfs_core::FromRead;
use procfs_core::process::Stat;

use crate::proc::{self, Unknown, unless_gone};

/// The most processes of one terminal that are looked at.
const MAX_PROCESSES: usize = 256;

/// The unit of times under `/proc`.
const TICK: Duration = Duration::from_millis(10);

/// The major number of every pty's device.
const PTY_MAJOR: u64 = 136;

/// The flags of a listening socket in `net/unix`.
const LISTENING: &str = "00010000";

/// A process, as it was when it was found. Once it has gone, it has no arguments, variables or files.
#[derive(Clone, Debug, Default)]
pub struct Process {
    /// Its id.
    pub pid: u32,
    /// The short name of its program.
    pub name: String,
    /// Its parent's id.
    pub parent: u32,
    /// The id of its session's leader.
    pub session: u32,
    /// When it started, in ticks since boot. With the pid, this names it for good.
    pub start_ticks: u64,
    state: char,
    threads: i64,
    group: i32,
    terminal: u32,
    terminal_group: i32,
}

impl Process {
    /// The process with this id, or `None` if there is certainly none.
    pub fn find(pid: u32) -> Result<Option<Self>, Unknown> {
        let path = format!("/proc/{pid}/stat");
        let bytes = proc::read(&path)?;
        if bytes.is_empty() {
            // With `hidepid`, other users' processes have no files.
            let hidden = || Unknown::unreadable(&path, ErrorKind::PermissionDenied.into());
            return if session_of(pid).is_some() { Err(hidden()) } else { Ok(None) };
        }
        let stat = Stat::from_read(&*bytes).map_err(|error| Unknown::because(format!("{path}: {error}")))?;
        Ok(Some(Self {
            pid,
            name: stat.comm,
            parent: stat.ppid as u32,
            session: stat.session as u32,
            start_ticks: stat.starttime,
            state: stat.state,
            threads: stat.num_threads,
            group: stat.pgrp,
            terminal: stat.tty_nr as u32,
            terminal_group: stat.tpgid,
        }))
    }

    /// Stands for a process of which this user may know only the session.
    pub(crate) fn hidden(pid: u32, session: u32) -> Self {
        Self { pid, session, name: "hidden".into(), ..Self::default() }
    }

    pub(crate) fn is_hidden(&self) -> bool {
        self.state == char::default()
    }

    /// Whether it has exited, and only waits for its parent to notice.
    pub fn has_exited(&self) -> bool {
        // The first thread also shows as a zombie when it has left the others running.
        matches!(self.state, 'Z' | 'X') && self.threads <= 1
    }

    /// Whether a signal has stopped it.
    pub fn is_stopped(&self) -> bool {
        self.state == 'T'
    }

    /// The same, or whether one has stopped all that runs below it, as happens to a prompt under `timeout`.
    pub fn is_held_by_signal(&self) -> Result<bool, Unknown> {
        if self.is_stopped() {
            return Ok(true);
        }
        let leaves = self.leaves()?;
        Ok(!leaves.is_empty() && leaves.iter().all(Self::is_stopped))
    }

    /// The program that it runs on a terminal of their own, as `sudo` does, or the shell that this runs in.
    pub fn relayed(&self) -> Result<Option<Self>, Unknown> {
        let is_inner = |process: &Self| process.terminal != self.terminal && process.terminal().is_some();
        Ok(self.descendants()?.into_iter().find(is_inner))
    }

    fn leaves(&self) -> Result<Vec<Self>, Unknown> {
        let all = self.descendants()?;
        Ok(all
            .iter()
            .filter(|process| all.iter().all(|other| other.parent != process.pid))
            .cloned()
            .collect())
    }

    /// Parents first.
    fn descendants(&self) -> Result<Vec<Self>, Unknown> {
        let mut family = self.family(|_| true)?;
        family.remove(0);
        Ok(family)
    }

    /// It and those of its descendants that are wanted, parents first.
    fn family(&self, is_wanted: impl Fn(&Self) -> bool) -> Result<Vec<Self>, Unknown> {
        let mut family = vec![self.clone()];
        let mut next = 0;
        while next < family.len() && family.len() < MAX_PROCESSES {
            for pid in family[next].child_pids()?.into_iter().take(MAX_PROCESSES) {
                family.extend(Self::find(pid)?.filter(&is_wanted));
            }
            next += 1;
        }
        Ok(family)
    }

    /// Those of it and its descendants that have its terminal's foreground, parents first.
    pub fn foreground(&self) -> Result<Vec<Self>, Unknown> {
        let mut family = self.family(|child| child.session == self.session)?;
        family.retain(|process| process.group == self.terminal_group && !process.has_exited());
        Ok(family)
    }

    /// The process group that has its terminal's foreground.
    pub fn foreground_group(&self) -> i64 {
        self.terminal_group.into()
    }

    /// Does what `fg` would for the job that has its terminal's foreground.
    pub fn continue_foreground(&self) {
        if self.terminal_group > 1 {
            killpg(Pid::from_raw(self.terminal_group), Signal::SIGCONT).ok();
        }
    }

    /// Its terminal's device, if that is a pty.
    pub fn terminal(&self) -> Option<PathBuf> {
        let device = self.terminal.into();
        (major(device) == PTY_MAJOR).then(|| format!("/dev/pts/{}", minor(device)).into())
    }

    /// When it started, on this machine's clock.
    pub fn started_at(&self) -> Timestamp {
        let uptime = clock_gettime(ClockId::CLOCK_BOOTTIME).map_or(Duration::ZERO, Duration::from);
        let age = uptime.saturating_sub(Duration::from_millis(self.start_ticks * TICK.as_millis() as u64));
        Timestamp::from(SystemTime::now()) - age
    }

    /// Its program, then its arguments.
    pub fn arguments(&self) -> Result<Vec<String>, Unknown> {
        Ok(String::from_utf8_lossy(&self.read("cmdline")?).split_terminator('\0').map(String::from).collect())
    }

    /// Its working directory, unless it has gone.
    pub fn directory(&self) -> Result<Option<PathBuf>, Unknown> {
        let link = self.path("cwd");
        unless_gone(&link, fs::read_link(&link))
    }

    /// The values that variables had when it started.
    pub fn variables<const N: usize>(&self, names: [&str; N]) -> Result<[Option<PathBuf>; N], Unknown> {
        let environment = self.read("environ")?;
        Ok(names.map(|name| {
            let mut entries = environment.split(|&byte| byte == 0);
            let value = entries.find_map(|entry| entry.strip_prefix(name.as_bytes())?.strip_prefix(b"="))?;
            (!value.is_empty()).then(|| OsStr::from_bytes(value).into())
        }))
    }

    /// The files and sockets that it has open for writing, which shows in the mode of each descriptor's link.
    pub fn writable_files(&self) -> Result<Vec<PathBuf>, Unknown> {
        let mut files = Vec::new();
        for descriptor in proc::numbered(&self.path("fd"))? {
            let link = self.path(&format!("fd/{descriptor}"));
            let is_writable = || fs::symlink_metadata(&link).map(|link| !link.permissions().readonly());
            let target = || {
                if !is_writable()? {
                    return Ok(None);
                }
                let file = fs::read_link(&link)?;
                // The number may have been used again meanwhile.
                Ok(is_writable()?.then_some(file))
            };
            files.extend(unless_gone(&link, target())?.flatten());
        }
        Ok(files)
    }

    /// Whether it sleeps in `select`, `poll` or `epoll`, where it may be waiting for its terminal.
    pub fn is_polling(&self) -> Result<bool, Unknown> {
        let bytes = self.read("wchan")?;
        let channel = String::from_utf8_lossy(&bytes);
        Ok(channel.contains("poll") || channel.contains("select"))
    }

    /// Whether it takes connections on a unix socket.
    pub fn is_listening(&self) -> Result<bool, Unknown> {
        let files = self.writable_files()?;
        let inodes: HashSet<_> = files
            .iter()
            .filter_map(|file| file.to_str()?.strip_prefix("socket:[")?.strip_suffix(']'))
            .collect();
        if inodes.is_empty() {
            return Ok(false);
        }
        Ok(String::from_utf8_lossy(&self.read("net/unix")?).lines().any(|socket| {
            let fields: Vec<_> = socket.split_whitespace().collect();
            matches!(fields[..], [_, _, _, LISTENING, _, _, inode, ..] if inodes.contains(inode))
        }))
    }

    pub(crate) fn child_pids(&self) -> Result<Vec<u32>, Unknown> {
        let threads = if self.threads == 1 { vec![self.pid] } else { proc::numbered(&self.path("task"))? };
        let mut pids = Vec::new();
        for thread in threads {
            let list = self.read(&format!("task/{thread}/children"))?;
            pids.extend(String::from_utf8_lossy(&list).split(' ').filter_map(|pid| pid.parse::<u32>().ok()));
        }
        Ok(pids)
    }

    fn path(&self, file: &str) -> String {
        format!("/proc/{}/{file}", self.pid)
    }

    fn read(&self, file: &str) -> Result<Vec<u8>, Unknown> {
        proc::read(&self.path(file))
    }
}

/// The session of the process with this id, if there is one. Anyone may ask, and it opens no file.
pub fn session_of(pid: u32) -> Option<u32> {
    let pid = i32::try_from(pid).ok().filter(|&pid| pid > 0)?;
    Some(getsid(Some(Pid::from_raw(pid))).ok()?.as_raw() as u32)
}

#[cfg(test)]
mod tests {
    use std::process::{Command, Stdio};

    use nix::sys::signal::kill;
    use nix::sys::wait::{Id, WaitPidFlag, waitid};

    use super::*;

    #[test]
    fn a_process_is_described_from_its_start_to_its_end() {
        let mut command = Command::new("sh");
        command.args(["-c", "kill -STOP $$"]).current_dir("/dev").env("COLOUR", "red").stdin(Stdio::null());
        let mut child = command.spawn().unwrap();
        let (id, pid) = (child.id(), Pid::from_raw(child.id() as i32));

        waitid(Id::Pid(pid), WaitPidFlag::WSTOPPED).unwrap();
        let process = Process::find(id).unwrap().unwrap();
        assert!(process.is_stopped() && !process.has_exited());
        assert_eq!(process.arguments().unwrap(), ["sh", "-c", "kill -STOP $$"]);
        assert_eq!(process.directory(), Ok(Some("/dev".into())));
        assert_eq!(process.variables(["COLOUR", "COL"]), Ok([Some("red".into()), None]));

        kill(pid, Signal::SIGKILL).unwrap();
        waitid(Id::Pid(pid), WaitPidFlag::WEXITED | WaitPidFlag::WNOWAIT).unwrap();
        assert!(Process::find(id).unwrap().unwrap().has_exited());
        child.wait().unwrap();
        assert!(Process::find(id).unwrap().is_none());
    }
}
