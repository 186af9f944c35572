//! Reaching, starting and stopping the two background processes. Every wait here has an end.

use std::fs::{File, TryLockError};
use std::io::{self, ErrorKind};
use std::path::Path;
use std::process::Stdio;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use medulla_os::Process;
use medulla_os::limits::Ceiling;
use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use tokio::io::AsyncReadExt;
use tokio::net::UnixStream;
use tokio::process::Command;
use tokio::time::sleep;

use crate::claim::Claim;
use crate::listener::check_peer;
use crate::{Config, Daemon, Home};

/// How long a daemon may take over what it does at once.
const PATIENCE: Duration = Duration::from_secs(10);

/// How long it may take to start, which for a server includes catching up with every task.
const START_PATIENCE: Duration = Duration::from_secs(30);

/// How long a wait lasts before the daemon is checked for having been stopped.
const STOP_CHECK: Duration = Duration::from_secs(1);

const START_TRIES: u32 = 10;
const RETRY: Duration = Duration::from_millis(5);

impl Daemon {
    /// Connects to it, or gives `None` if it is not running.
    pub async fn connect(self, home: &Home) -> Result<Option<UnixStream>> {
        let began = Instant::now();
        loop {
            match self.try_socket(home).await {
                Ok(stream) => return check_peer(&stream).map(|()| Some(stream)),
                Err(error) if is_absent(&error) => {}
                Err(error) => return Err(error).with_context(|| home.unusable()),
            }
            let Some(pid) = self.pid(home)? else { return Ok(None) };
            self.check_progress(pid, began, PATIENCE, "does not answer")?;
            // It is starting, or ending, or its socket was deleted and this makes it bind another.
            kill(pid, Signal::SIGUSR1).ok();
            sleep(RETRY).await;
        }
    }

    /// Connects to it, first starting it from `program` if it is not running.
    pub async fn connect_or_start(self, home: &Home, program: &Path) -> Result<UnixStream> {
        if let Some(stream) = self.connect(home).await?.filter(|stream| !self.is_cramped(stream)) {
            return Ok(stream);
        }
        let _turn = self.take_turn(home).await?;
        match self.connect(home).await? {
            Some(stream) if self.is_cramped(&stream) => {
                drop(stream);
                self.replace(home, program).await
            }
            Some(stream) => Ok(stream),
            None => self.start(home, program).await,
        }
    }

    /// Replaces it with one started from `program`. Signals alone do it, so any release can be replaced.
    pub async fn restart(self, home: &Home, program: &Path) -> Result<UnixStream> {
        let _turn = self.take_turn(home).await?;
        self.replace(home, program).await
    }

    /// Its process id, if it is running. A daemon must not ask this about itself, which would unlock its file.
    pub fn pid(self, home: &Home) -> Result<Option<Pid>> {
        Ok(Claim::holder(home, self)?.map(|pid| Pid::from_raw(pid as i32)))
    }

    /// Waits until `pid` no longer has this role.
    pub async fn wait_until_gone(self, home: &Home, pid: Pid) -> Result<()> {
        let began = Instant::now();
        while self.pid(home)? == Some(pid) {
            self.check_progress(pid, began, PATIENCE, "has not ended")?;
            sleep(RETRY).await;
        }
        Ok(())
    }

    /// Fails once a wait has reached its `limit`, and sooner if the daemon is stopped.
    fn check_progress(self, pid: Pid, began: Instant, limit: Duration, symptom: &str) -> Result<()> {
        let is_stopped =
            || matches!(Process::find(pid.as_raw() as u32), Ok(Some(daemon)) if daemon.is_stopped());
        if began.elapsed() >= STOP_CHECK && is_stopped() {
            bail!("the {self} (pid {pid}) {symptom}, as it is stopped; `kill -CONT {pid}` continues it");
        }
        ensure!(began.elapsed() < limit, "the {self} (pid {pid}) {symptom}; see {self}.log");
        Ok(())
    }

    /// Whether it is a server under hard limits that one started from here would be free of. Replacing a server
    /// costs nothing, and a keeper without tasks goes with it.
    fn is_cramped(self, stream: &UnixStream) -> bool {
        let ceiling = || Ceiling::of(stream.peer_cred().ok()?.pid()? as u32);
        self == Self::Server && ceiling().is_some_and(|ceiling| Ceiling::own().is_above(ceiling))
    }

    async fn try_socket(self, home: &Home) -> io::Result<UnixStream> {
        // It may lead through a descriptor, which must stay open until the connection is made.
        let socket = home.socket(&self.socket_name())?;
        UnixStream::connect(&socket).await
    }

    /// Waits until nobody else is starting this daemon. That only spares needless starts, as just one can claim
    /// the role, so a command that is stuck in its turn is not waited for long.
    async fn take_turn(self, home: &Home) -> Result<File> {
        home.prepare()?;
        let file = home.create(&format!("{self}.start"))?;
        let began = Instant::now();
        loop {
            match file.try_lock() {
                Err(TryLockError::WouldBlock) if began.elapsed() < PATIENCE => sleep(RETRY).await,
                Ok(()) | Err(TryLockError::WouldBlock) => return Ok(file),
                Err(TryLockError::Error(error)) => return Err(error).with_context(|| home.unusable()),
            }
        }
    }

    async fn replace(self, home: &Home, program: &Path) -> Result<UnixStream> {
        if self.end(home, Signal::SIGTERM).await.is_err() {
            self.end(home, Signal::SIGKILL).await?;
        }
        self.start(home, program).await
    }

    async fn end(self, home: &Home, signal: Signal) -> Result<()> {
        let Some(pid) = self.pid(home)? else { return Ok(()) };
        kill(pid, signal).and_then(|()| kill(pid, Signal::SIGCONT)).ok();
        self.wait_until_gone(home, pid).await
    }

    async fn start(self, home: &Home, program: &Path) -> Result<UnixStream> {
        // One that is killed as it starts has no complaint, and deserves a successor like any other.
        for _ in 0..START_TRIES {
            tokio::select! {
                launched = self.launch(home, program) => launched?,
                stuck = self.watch_start(home) => stuck?,
            }
            if let Some(stream) = self.connect(home).await? {
                return Ok(stream);
            }
        }
        bail!("the {self} keeps ending as it starts; see {self}.log")
    }

    /// A daemon closes its stderr once it is ready, so whatever arrives there is why it failed.
    async fn launch(self, home: &Home, program: &Path) -> Result<()> {
        let mut launcher = Command::new(program)
            .args(self.arguments())
            .env(Home::VARIABLE, home.path())
            .env(Config::DIRECTORY_VARIABLE, Config::directory()?)
            .env_remove(crate::TASK_VARIABLE)
            .env_remove(Self::HANDOVER_VARIABLE)
            .current_dir("/")
            .stdin(Stdio::null())
            .stdout(Stdio::null())
            .stderr(Stdio::piped())
            .spawn()
            .with_context(|| format!("cannot start the {self} from {}", program.display()))?;
        let mut complaint = String::new();
        launcher.stderr.take().expect("it is piped").read_to_string(&mut complaint).await?;
        // There is nothing to reap where SIGCHLD is ignored, or in the keeper, which reaps every child.
        launcher.wait().await.ok();
        ensure!(complaint.is_empty(), "{}", complaint.trim().trim_start_matches("medulla: "));
        Ok(())
    }

    /// Fails when a start has taken too long. The daemon is left to go on with it.
    async fn watch_start(self, home: &Home) -> Result<()> {
        let began = Instant::now();
        loop {
            sleep(STOP_CHECK).await;
            match self.pid(home)? {
                Some(pid) => self.check_progress(pid, began, START_PATIENCE, "has not finished starting")?,
                None => {
                    ensure!(began.elapsed() < PATIENCE, "the {self} was launched, but has not begun to start")
                }
            }
        }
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
