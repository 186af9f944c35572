//! Reaching, starting and stopping the two background processes.
//!
//! A running daemon holds a record lock on its lock file. The kernel says who holds it, so the pid
//! that gets signalled is never stale.

use std::fs::{File, TryLockError};
use std::io::ErrorKind;
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;
use std::process::Stdio;
use std::time::{Duration, Instant};
use std::{fmt, io};

use anyhow::{Context, Result, bail, ensure};
use nix::fcntl::{FcntlArg, fcntl};
use nix::libc;
use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use tokio::io::AsyncReadExt;
use tokio::net::UnixStream;
use tokio::process::Command;

use crate::listener::check_peer;
use crate::{Config, Home};

const PATIENCE: Duration = Duration::from_secs(10);
const START_TRIES: u32 = 10;
const RETRY: Duration = Duration::from_millis(5);

/// One of the background processes of a home.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Daemon {
    /// Emulates, stores and serves.
    Server,
    /// Owns the ptys, and outlives servers.
    Keeper,
}

impl fmt::Display for Daemon {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Server => "server",
            Self::Keeper => "keeper",
        })
    }
}

impl Daemon {
    /// Connects to it, or gives `None` if it is not running.
    pub async fn connect(self, home: &Home) -> Result<Option<UnixStream>> {
        let deadline = Instant::now() + PATIENCE;
        loop {
            match self.try_socket(home).await {
                Ok(stream) => return check_peer(&stream).map(|()| Some(stream)),
                Err(error) if is_absent(&error) => {}
                Err(error) => return Err(error).with_context(|| home.unusable()),
            }
            let Some(pid) = self.pid(home)? else { return Ok(None) };
            ensure!(Instant::now() < deadline, "the {self} (pid {pid}) does not answer; see {self}.log");
            // It is starting, or ending, or its socket was deleted and this makes it bind another.
            kill(pid, Signal::SIGUSR1).ok();
            tokio::time::sleep(RETRY).await;
        }
    }

    /// Connects to it, first starting it from `program` if it is not running.
    pub async fn connect_or_start(self, home: &Home, program: &Path) -> Result<UnixStream> {
        if let Some(stream) = self.connect(home).await? {
            return Ok(stream);
        }
        let _turn = self.take_turn(home).await?;
        match self.connect(home).await? {
            Some(stream) => Ok(stream),
            None => self.start(home, program).await,
        }
    }

    /// Replaces it with one started from `program`. Signals alone do it, so any release can be replaced.
    pub async fn restart(self, home: &Home, program: &Path) -> Result<UnixStream> {
        let _turn = self.take_turn(home).await?;
        for signal in [Signal::SIGTERM, Signal::SIGKILL] {
            if let Some(pid) = self.pid(home)? {
                kill(pid, signal).and_then(|()| kill(pid, Signal::SIGCONT)).ok();
                self.wait_until_gone(home, pid).await.ok();
            }
        }
        self.start(home, program).await
    }

    /// Its process id, if it is running.
    pub fn pid(self, home: &Home) -> Result<Option<Pid>> {
        let file = match File::open(home.file(&format!("{self}.lock"))) {
            Err(error) if is_absent(&error) => return Ok(None),
            file => file.with_context(|| home.unusable())?,
        };
        let mut holder = whole_file();
        fcntl(&file, FcntlArg::F_GETLK(&mut holder))?;
        if holder.l_type == libc::F_UNLCK as libc::c_short {
            return Ok(None);
        }
        ensure!(holder.l_pid > 0, "the {self} of {} runs in another pid namespace", home.path().display());
        Ok(Some(Pid::from_raw(holder.l_pid)))
    }

    /// Waits until `pid` no longer has this role.
    pub async fn wait_until_gone(self, home: &Home, pid: Pid) -> Result<()> {
        let deadline = Instant::now() + PATIENCE;
        while self.pid(home)? == Some(pid) {
            ensure!(Instant::now() < deadline, "the {self} (pid {pid}) has not ended; see {self}.log");
            tokio::time::sleep(RETRY).await;
        }
        Ok(())
    }

    /// Takes this role for as long as the file stays open.
    pub(crate) fn claim(self, home: &Home) -> Result<File> {
        let file = open_lock(home, &format!("{self}.lock"))?;
        fcntl(&file, FcntlArg::F_SETLK(&whole_file()))
            .with_context(|| format!("another {self} is running"))?;
        Ok(file)
    }

    pub(crate) fn socket_name(self) -> String {
        format!("{self}.sock")
    }

    async fn try_socket(self, home: &Home) -> io::Result<UnixStream> {
        let socket = home.socket(&self.socket_name())?;
        UnixStream::connect(&socket).await
    }

    /// Waits until nobody else is starting this daemon.
    async fn take_turn(self, home: &Home) -> Result<File> {
        home.prepare()?;
        let file = open_lock(home, &format!("{self}.start"))?;
        let deadline = Instant::now() + PATIENCE * 6;
        loop {
            match file.try_lock() {
                Ok(()) => return Ok(file),
                Err(TryLockError::WouldBlock) if Instant::now() < deadline => tokio::time::sleep(RETRY).await,
                Err(TryLockError::WouldBlock) => bail!("another command is stuck starting the {self}"),
                Err(TryLockError::Error(error)) => return Err(error).with_context(|| home.unusable()),
            }
        }
    }

    async fn start(self, home: &Home, program: &Path) -> Result<UnixStream> {
        // One that is killed as it starts has no complaint, and deserves a successor like any other.
        for _ in 0..START_TRIES {
            self.launch(home, program).await?;
            if let Some(stream) = self.connect(home).await? {
                return Ok(stream);
            }
        }
        bail!("the {self} keeps ending as it starts; see {self}.log")
    }

    /// A daemon closes its stderr once it is ready, so whatever arrives there is why it failed.
    async fn launch(self, home: &Home, program: &Path) -> Result<()> {
        let mut launcher = Command::new(program)
            .args(["daemon", &self.to_string()])
            .env(Home::VARIABLE, home.path())
            .env(Config::DIRECTORY_VARIABLE, Config::directory()?)
            .env_remove(crate::TASK_VARIABLE)
            .current_dir("/")
            .stdin(Stdio::null())
            .stdout(Stdio::null())
            .stderr(Stdio::piped())
            .spawn()
            .with_context(|| format!("cannot start the {self} from {}", program.display()))?;
        let mut complaint = String::new();
        launcher.stderr.take().expect("it is piped").read_to_string(&mut complaint).await?;
        // Where SIGCHLD is ignored, there is nothing to reap.
        launcher.wait().await.ok();
        ensure!(complaint.is_empty(), "{}", complaint.trim().trim_start_matches("medulla: "));
        Ok(())
    }
}

fn is_absent(error: &io::Error) -> bool {
    // A full backlog reads as `WouldBlock`.
    matches!(
        error.kind(),
        ErrorKind::NotFound
            | ErrorKind::ConnectionRefused
            | ErrorKind::ConnectionReset
            | ErrorKind::WouldBlock
    )
}

fn open_lock(home: &Home, name: &str) -> Result<File> {
    let mut options = File::options();
    options.create(true).write(true).mode(0o600);
    options.open(home.file(name)).with_context(|| home.unusable())
}

fn whole_file() -> libc::flock {
    let (l_type, l_whence) = (libc::F_WRLCK as libc::c_short, libc::SEEK_SET as libc::c_short);
    libc::flock { l_type, l_whence, l_start: 0, l_len: 0, l_pid: 0 }
}
