//! What only Linux tells: the processes on a terminal, and what they are waiting for.
//!
//! Nothing here needs the right to trace a process, so it works for any user and under Yama.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::ErrorKind;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::OpenOptionsExt;
use std::path::PathBuf;
use std::time::Duration;

use medulla_model::time::Timestamp;
use nix::fcntl::OFlag;
use nix::sys::termios::{LocalFlags, OutputFlags, tcgetattr};

/// The most processes of one task that are looked at.
const MAX_PROCESSES: usize = 256;

/// The unit of times under `/proc`.
const TICK: Duration = Duration::from_millis(10);

/// What tells this boot from others.
pub fn boot_id() -> String {
    fs::read_to_string("/proc/sys/kernel/random/boot_id").unwrap_or_default()
}

#[derive(Clone, Debug)]
pub struct Process {
    pub pid: u32,
    pub name: String,
    is_zombie: bool,
    pub parent: u32,
    group: u32,
    pub session: u32,
    /// When it started, in ticks since boot. With the pid, this names it for good.
    pub start_ticks: u64,
    terminal: u32,
    terminal_group: i64,
}

impl Process {
    pub fn find(pid: u32) -> Option<Self> {
        let stat = fs::read(format!("/proc/{pid}/stat")).ok()?;
        let stat = String::from_utf8_lossy(&stat);
        let (name, fields) = stat.split_once('(')?.1.rsplit_once(") ")?;
        let fields: Vec<_> = fields.split(' ').collect();
        Some(Self {
            pid,
            name: name.into(),
            is_zombie: *fields.first()? == "Z",
            parent: fields.get(1)?.parse().ok()?,
            group: fields.get(2)?.parse().ok()?,
            session: fields.get(3)?.parse().ok()?,
            terminal: fields.get(4)?.parse().ok()?,
            terminal_group: fields.get(5)?.parse().ok()?,
            start_ticks: fields.get(19)?.parse().ok()?,
        })
    }

    /// The running processes that are in none of these sessions.
    pub fn outside(sessions: &HashSet<u32>) -> impl Iterator<Item = Self> {
        let session = |pid: u32| nix::unistd::getsid(Some(nix::unistd::Pid::from_raw(pid as i32)));
        numbered("/proc")
            .filter(move |&pid| session(pid).is_ok_and(|id| !sessions.contains(&(id.as_raw() as u32))))
            .filter_map(Self::find)
            .filter(|process| !process.is_zombie)
    }

    pub fn child_pids(parent: u32) -> impl Iterator<Item = u32> {
        numbered(&format!("/proc/{parent}/task")).flat_map(move |thread| {
            let list =
                fs::read_to_string(format!("/proc/{parent}/task/{thread}/children")).unwrap_or_default();
            list.split_whitespace().filter_map(|pid| pid.parse().ok()).collect::<Vec<_>>()
        })
    }

    /// Those of it and its descendants that have its terminal's foreground, parents first.
    pub fn foreground(&self) -> Vec<Self> {
        let (mut family, mut next) = (vec![self.clone()], 0);
        while let Some(parent) = family.get(next).filter(|_| family.len() < MAX_PROCESSES) {
            let children: Vec<_> = parent.children().filter(|child| child.session == self.session).collect();
            family.extend(children);
            next += 1;
        }
        family.retain(|process| i64::from(process.group) == self.terminal_group && !process.is_zombie);
        family
    }

    pub fn foreground_group(&self) -> i64 {
        self.terminal_group
    }

    /// Its terminal's device, if that is a pty.
    pub fn terminal(&self) -> Option<PathBuf> {
        let (major, minor) =
            (nix::sys::stat::major(self.terminal.into()), nix::sys::stat::minor(self.terminal.into()));
        (major == 136).then(|| format!("/dev/pts/{minor}").into())
    }

    pub fn started_at(&self) -> Timestamp {
        let uptime = nix::time::clock_gettime(nix::time::ClockId::CLOCK_BOOTTIME)
            .map_or(Duration::ZERO, Duration::from);
        let age = uptime.saturating_sub(Duration::from_millis(self.start_ticks * TICK.as_millis() as u64));
        medulla_local::now() - age
    }

    pub fn arguments(&self) -> Vec<String> {
        String::from_utf8_lossy(&self.read("cmdline")).split_terminator('\0').map(String::from).collect()
    }

    /// The values that variables had when it started.
    pub fn variables<const N: usize>(&self, names: [&str; N]) -> [Option<PathBuf>; N] {
        let environment = self.read("environ");
        names.map(|name| {
            let mut entries = environment.split(|&byte| byte == 0);
            let value = entries.find_map(|entry| entry.strip_prefix(name.as_bytes())?.strip_prefix(b"="))?;
            (!value.is_empty()).then(|| OsStr::from_bytes(value).into())
        })
    }

    /// The files and sockets that it has open for writing, which shows in the mode of each descriptor's link.
    pub fn writable_files(&self) -> impl Iterator<Item = PathBuf> {
        let descriptors = fs::read_dir(format!("/proc/{}/fd", self.pid)).into_iter().flatten().flatten();
        descriptors.filter_map(|descriptor| {
            let (link, file) = (descriptor.metadata().ok()?, fs::read_link(descriptor.path()).ok()?);
            // The number may have been used again between the two.
            let is_same = descriptor.metadata().ok()?.permissions() == link.permissions();
            (is_same && !link.permissions().readonly()).then_some(file)
        })
    }

    /// Whether it sleeps in `select`, `poll` or `epoll`, where it may be waiting for its terminal.
    pub fn is_polling(&self) -> bool {
        let channel = String::from_utf8_lossy(&self.read("wchan")).into_owned();
        channel.contains("poll") || channel.contains("select")
    }

    /// Whether it takes connections on a unix socket.
    pub fn is_listening(&self) -> bool {
        const LISTENING: &str = "00010000";
        let files: HashSet<_> = self.writable_files().collect();
        String::from_utf8_lossy(&self.read("net/unix")).lines().any(|socket| {
            let fields: Vec<_> = socket.split_whitespace().collect();
            matches!(fields[..], [_, _, _, LISTENING, _, _, inode, ..] if files.contains(&PathBuf::from(format!("socket:[{inode}]"))))
        })
    }

    fn children(&self) -> impl Iterator<Item = Self> {
        Self::child_pids(self.pid).take(MAX_PROCESSES).filter_map(Self::find)
    }

    fn read(&self, file: &str) -> Vec<u8> {
        fs::read(format!("/proc/{}/{file}", self.pid)).unwrap_or_default()
    }
}

fn numbered(directory: &str) -> impl Iterator<Item = u32> + use<> {
    fs::read_dir(directory)
        .into_iter()
        .flatten()
        .filter_map(|entry| entry.ok()?.file_name().to_str()?.parse().ok())
}

/// How a terminal is set, and whether it is being read.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Tty {
    /// The program takes single keys, rather than lines that the kernel edits.
    pub takes_keys: bool,
    pub echo_is_off: bool,
    /// Output passes unchanged too, as it does through ssh and other programs that relay a terminal.
    pub is_transparent: bool,
    /// A process is blocked in a `read` of it.
    pub is_being_read: bool,
}

impl Tty {
    pub fn inspect(device: &std::path::Path) -> Option<Self> {
        let flags = OFlag::O_NOCTTY | OFlag::O_NONBLOCK;
        let file = File::options().read(true).custom_flags(flags.bits()).open(device).ok()?;
        let settings = tcgetattr(&file).ok()?;
        // A blocked reader holds the terminal's read lock, and then even a read of nothing would block.
        let read = nix::unistd::read(&file, &mut []).map_err(std::io::Error::from);
        Some(Self {
            takes_keys: !settings.local_flags.contains(LocalFlags::ICANON),
            echo_is_off: !settings.local_flags.contains(LocalFlags::ECHO),
            is_transparent: !settings.output_flags.contains(OutputFlags::OPOST),
            is_being_read: read.is_err_and(|error| error.kind() == ErrorKind::WouldBlock),
        })
    }
}
