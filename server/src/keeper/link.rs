//! The server's end of its connection to the keeper.
//!
//! A broken connection says nothing about the keeper's tasks. Only the inventory of the next one does.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail, ensure};
use medulla_local::wire::{self, Reader, WireError, Writer};
use medulla_local::{Daemon, Home};
use medulla_model::codec::{self, MAX_MESSAGE};
use medulla_model::task::TaskId;
use medulla_os::Process;
use tokio::sync::mpsc::{UnboundedSender, unbounded_channel};
use tokio::sync::watch;
use tokio::time::{sleep, timeout};

use super::protocol::{
    Binary, Directive, FIRST_LEVEL, FromKeeper, HeldInput, Introduction, Inventory, Kept, LEVEL, Level,
    MAX_TO_KEEPER, PROTOCOL, Particulars, Program, ToKeeper,
};
use crate::journal::Offset;

/// How long a keeper may take over something that it does at once.
pub const PATIENCE: Duration = Duration::from_secs(10);

/// How often a keeper that is waited for is checked for having been stopped.
const STOP_CHECK: Duration = Duration::from_secs(2);

/// A keeper that is leaving, dying or moving takes a connection and drops it. So many in a row are more than that.
const TRIES: usize = 10;

/// A keeper of the first release puts all held input in one message, and is of no use once that is too large.
const MAX_HELD_AT_FIRST_LEVEL: usize = 64 << 10;

pub struct KeeperLink {
    home: Home,
    /// Taken at the start, as the system's name for it changes once the file is replaced.
    program: PathBuf,
    connection: watch::Sender<Option<Contact>>,
    is_dismissed: AtomicBool,
}

struct Contact {
    pid: u32,
    level: Level,
    /// Why it does not run this server's program.
    lag: Option<String>,
    outbox: UnboundedSender<ToKeeper>,
}

/// All that a keeper says as a connection opens.
pub struct Opening {
    pub inventory: Inventory,
    /// A keeper of the first release describes none.
    pub kept: HashMap<TaskId, Kept>,
    introduction: Option<Introduction>,
}

/// What it says from then on.
pub struct Tidings(Reader<FromKeeper>);

impl KeeperLink {
    pub fn new(home: Home) -> Result<Self> {
        let program = std::env::current_exe()?;
        Ok(Self { home, program, connection: watch::Sender::default(), is_dismissed: false.into() })
    }

    /// Connects, having started a keeper if there was none, or moved one to this server's program.
    pub async fn connect(&self) -> Result<(Opening, Tidings)> {
        self.connection.send_replace(None);
        let (mut may_move, mut lag) = (true, None);
        for _ in 0..TRIES {
            let stream = Daemon::Keeper.connect_or_start(&self.home, &self.program).await?;
            let (reader, mut writer) = wire::open(stream, PROTOCOL, MAX_MESSAGE).await;
            let mut tidings = Tidings(reader);
            writer.send(ToKeeper::Hello(self.program.clone().into())).await.ok();
            let opening = self.answer_within(PATIENCE, tidings.opening()).await?;
            let Some(opening) = opening.context("cannot take over the running tasks from their keeper")?
            else {
                continue;
            };
            let Some(introduction) = &opening.introduction else {
                self.install(
                    opening.inventory.pid,
                    FIRST_LEVEL,
                    Some("it is of the first release".into()),
                    writer,
                );
                return Ok((opening, tidings));
            };
            writer.send(ToKeeper::Level(LEVEL)).await.ok();
            let is_current =
                Binary::at(&self.program).ok().is_none_or(|binary| binary == introduction.binary);
            if !is_current && std::mem::take(&mut may_move) {
                // If it stays, it has said more since its inventory, so that is asked for anew either way.
                writer.send(ToKeeper::MoveTo(self.program.clone().into())).await.ok();
                lag = self.answer_within(PATIENCE * 2, tidings.reason_for_staying()).await?;
                continue;
            }
            self.install(
                opening.inventory.pid,
                introduction.level,
                lag.map(|why| format!("it cannot move: {why}")),
                writer,
            );
            return Ok((opening, tidings));
        }
        bail!("the keeper keeps hanging up; see keeper.log")
    }

    /// Waits until there is a keeper to tell things to.
    pub async fn connected(&self) -> Result<()> {
        let mut connection = self.connection.subscribe();
        self.answer_within(PATIENCE, async { connection.wait_for(Option::is_some).await.is_ok() })
            .await
            .map(drop)
    }

    /// Its process id, or 0 while there is none.
    pub fn pid(&self) -> u32 {
        let connected = self.connection.borrow().as_ref().map(|connection| connection.pid);
        connected.or_else(|| Some(Daemon::Keeper.pid(&self.home).ok()??.as_raw() as u32)).unwrap_or(0)
    }

    /// Why it does not run this server's program, if it does not.
    pub fn lag(&self) -> Option<String> {
        self.connection.borrow().as_ref()?.lag.clone()
    }

    /// Why it will not answer, if that is known.
    pub fn trouble(&self) -> Option<String> {
        let pid = self.pid();
        let is_stopped =
            Process::find(pid).is_ok_and(|keeper| keeper.is_some_and(|keeper| keeper.is_stopped()));
        is_stopped.then(|| {
            format!(
                "the keeper (pid {pid}) does not answer, as it is stopped; `kill -CONT {pid}` continues it"
            )
        })
    }

    /// The outcome of something that needs the keeper, unless that is stopped.
    pub async fn unless_stopped<T>(&self, work: impl Future<Output = T>) -> Result<T> {
        let stopped = async {
            loop {
                sleep(STOP_CHECK).await;
                if let Some(trouble) = self.trouble() {
                    return anyhow!(trouble);
                }
            }
        };
        tokio::select! {
            biased;
            outcome = work => Ok(outcome),
            error = stopped => Err(error),
        }
    }

    /// The same, and unless it takes longer than `limit`.
    pub async fn answer_within<T>(&self, limit: Duration, work: impl Future<Output = T>) -> Result<T> {
        let outcome = self.unless_stopped(timeout(limit, work)).await?;
        outcome.map_err(|_| anyhow!("the keeper (pid {}) does not answer; see keeper.log", self.pid()))
    }

    /// Sends a message, unless it is too large. If the connection is broken, its sender repeats it on the next.
    pub fn try_send(&self, message: ToKeeper) -> Result<()> {
        let size = codec::encode(&message).len();
        ensure!(size <= MAX_TO_KEEPER, "it comes to {size} bytes, over the limit of {MAX_TO_KEEPER}");
        if let Some(connection) = &*self.connection.borrow() {
            ensure!(message.level() <= connection.level, "the keeper is too old for that");
            connection.outbox.send(message).ok();
        }
        Ok(())
    }

    /// The same, for one that is small and that every keeper knows.
    pub fn send(&self, message: ToKeeper) {
        if let Err(error) = self.try_send(message) {
            tracing::error!("a message for the keeper was dropped: {error:#}");
        }
    }

    pub fn direct(&self, task: TaskId, directive: Directive) {
        self.send(ToKeeper::Task(task, directive));
    }

    pub fn start(
        &self,
        task: TaskId,
        program: Program,
        offset: Offset,
        particulars: Particulars,
    ) -> Result<()> {
        let message = match self.is_of_first_release() {
            true => ToKeeper::Spawn(task, program.into(), offset),
            false => ToKeeper::Start(task, program.into(), offset, particulars.into()),
        };
        self.try_send(message).context("cannot start a program with such large arguments and environment")
    }

    pub fn hold(&self, input: HeldInput) -> Result<()> {
        ensure!(
            !self.is_of_first_release() || codec::encode(&input).len() <= MAX_HELD_AT_FIRST_LEVEL,
            "until the keeper is upgraded, it keeps no message over {MAX_HELD_AT_FIRST_LEVEL} bytes"
        );
        self.try_send(ToKeeper::Hold(input.into()))
    }

    /// Has a keeper without tasks leave. Whatever needs one waits for the next.
    pub fn retire(&self) {
        self.send(ToKeeper::Quit);
        self.connection.send_replace(None);
    }

    /// The same, when no other is wanted.
    pub fn dismiss(&self) {
        self.is_dismissed.store(true, Ordering::Relaxed);
        self.send(ToKeeper::Quit);
    }

    pub fn is_dismissed(&self) -> bool {
        self.is_dismissed.load(Ordering::Relaxed)
    }

    fn is_of_first_release(&self) -> bool {
        self.connection.borrow().as_ref().is_some_and(|connection| connection.level == FIRST_LEVEL)
    }

    fn install(&self, pid: u32, level: Level, lag: Option<String>, mut writer: Writer<ToKeeper>) {
        let (outbox, mut queue) = unbounded_channel();
        tokio::spawn(async move {
            while let Some(message) = queue.recv().await
                && writer.send(message).await.is_ok()
            {}
        });
        self.connection.send_replace(Some(Contact { pid, level, lag, outbox }));
    }
}

impl Tidings {
    /// The next message about a task, or `None` once the connection is broken. Cancel safe.
    pub async fn next(&mut self) -> Option<(TaskId, FromKeeper)> {
        loop {
            let message =
                self.read().await.inspect_err(|error| tracing::info!("lost the keeper: {error}")).ok()?;
            if let Some(task) = message.task() {
                return Some((task, message));
            }
        }
    }

    /// `None` if the keeper hangs up first.
    async fn opening(&mut self) -> Result<Option<Opening>, WireError> {
        let (mut introduction, mut kept, mut held) = (None, HashMap::new(), Vec::new());
        loop {
            match self.read().await {
                Ok(FromKeeper::Introduction(said)) => introduction = Some(*said),
                Ok(FromKeeper::Kept(task)) => drop(kept.insert(task.id, *task)),
                Ok(FromKeeper::Held(input)) => held.push(*input),
                Ok(FromKeeper::Inventory(mut inventory)) => {
                    inventory.held.extend(held);
                    return Ok(Some(Opening { inventory, kept, introduction }));
                }
                Ok(_) => {}
                Err(WireError::Closed) => return Ok(None),
                Err(error) => return Err(error),
            }
        }
    }

    /// `None` if it has moved.
    async fn reason_for_staying(&mut self) -> Option<String> {
        loop {
            if let FromKeeper::Stayed(reason) = self.read().await.ok()? {
                return Some(reason);
            }
        }
    }

    /// Passes over what it cannot decode, which costs only that message.
    async fn read(&mut self) -> Result<FromKeeper, WireError> {
        loop {
            match self.0.recv().await {
                Err(WireError::Garbage(error)) => {
                    tracing::warn!("skipped a message of the keeper's: {error}")
                }
                outcome => return outcome,
            }
        }
    }
}
