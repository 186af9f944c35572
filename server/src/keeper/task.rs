//! Keeps one task: copies its output to its journal, parks and wakes it, and sees it to its end.

use std::os::unix::process::ExitStatusExt;
use std::time::Duration;

use anyhow::{Context, Result};
use medulla_local::Home;
use medulla_model::control::Process;
use medulla_model::task::{Exit, TaskId};
use tokio::process::Child;
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender};
use tokio::sync::watch;
use tokio::task::JoinHandle;
use tokio::time::sleep;

use super::Report;
use super::input::Input;
use super::protocol::{MAX_LEAD, Order, Receipt};
use super::pty::Pty;
use super::recorder::Recorder;
use crate::deadline;
use crate::hangup::Tree;
use crate::journal::{Event, Journal, Offset};

/// The disk is checked for room after this much output, and this often while it has none.
const ROOM_CHECK: (Offset, Duration) = (64 << 10, Duration::from_millis(500));

/// A task's ties to the keeper's main loop.
pub(super) struct Ties {
    pub orders: UnboundedReceiver<Order>,
    /// Whether a server is there to keep up with the journal.
    pub followed: watch::Receiver<bool>,
    pub reports: UnboundedSender<Report>,
}

pub(super) struct Task {
    id: TaskId,
    home: Home,
    ties: Ties,
    /// It has the environment, which waking needs and which is never written to disk.
    process: Process,
    recorder: Recorder,
    input: Input,
    consumed: Offset,
    fate: Fate,
}

/// What the end of the program is to mean.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Fate {
    Exit,
    /// It was woken and has had no input, so its end is a failure to wake, and it is parked again.
    OnTrial,
    Park,
    Killed,
}

/// One run of the task's program.
struct Run {
    pty: Pty,
    child: Child,
    pid: u32,
}

impl Run {
    fn start(process: &Process) -> Result<Self> {
        let pty = Pty::open(process.size).context("cannot open a pty")?;
        let child = pty.spawn(process)?;
        Ok(Self { pid: child.id().context("the program has no pid")?, pty, child })
    }
}

impl Task {
    /// Starts the program, with a journal from `offset` on.
    pub fn spawn(id: TaskId, process: Process, offset: Offset, home: &Home, ties: Ties) -> Result<()> {
        let journal = Journal::of(home, id).create(offset).context("cannot create the task's journal")?;
        let (run, recorder) = (Run::start(&process)?, Recorder::new(id, journal, ties.reports.clone()));
        let (home, input) = (home.clone(), Input::default());
        tokio::spawn(
            Self { id, home, ties, process, recorder, input, consumed: offset, fate: Fate::Exit }.keep(run),
        );
        Ok(())
    }

    async fn keep(mut self, mut run: Run) {
        let exit = loop {
            let exit = self.follow(run).await;
            if matches!(self.fate, Fate::Exit | Fate::Killed) {
                break exit;
            }
            let Some(next) = self.park().await else { break exit };
            (run, self.fate) = (next, Fate::OnTrial);
        };
        self.recorder.record(Event::Exited(exit));
        self.recorder.settle().await;
    }

    async fn follow(&mut self, Run { mut pty, mut child, pid }: Run) -> Exit {
        self.recorder.record(Event::Started { pid });
        self.recorder.record(Event::Resized(self.process.size));
        let (mut is_open, mut is_followed) = (true, *self.ties.followed.borrow_and_update());
        let (mut room_until, mut ending): (_, Option<JoinHandle<()>>) = (0, None);
        let status = loop {
            let (end, flush_at) = (self.recorder.end(), self.recorder.flush_at());
            if end >= room_until && !self.home.is_nearly_full() {
                room_until = end + ROOM_CHECK.0;
            }
            let is_held = self.recorder.is_stuck()
                || end >= room_until
                || is_followed && end >= self.consumed + MAX_LEAD;
            tokio::select! {
                more = self.recorder.read(&pty.io), if is_open && !is_held => {
                    is_open = more;
                    self.recorder.gathered().await;
                }
                () = deadline::at(flush_at) => self.recorder.flush(),
                written = pty.io.write(self.input.waiting.as_slices().0), if !self.input.waiting.is_empty() => {
                    self.input.waiting.drain(..written.unwrap_or(self.input.waiting.len()));
                }
                Some(order) = self.ties.orders.recv() => {
                    self.obey(order, Some(&mut pty));
                    if matches!(self.fate, Fate::Park | Fate::Killed) && ending.is_none() {
                        // Parking leaves alone what the agent has left running on its own.
                        let strays_of = (self.fate == Fate::Killed).then_some(self.id);
                        ending = Some(tokio::spawn(Tree::new(strays_of, std::process::id(), Some(pid)).end()));
                    }
                }
                () = sleep(ROOM_CHECK.1), if end >= room_until => {}
                Ok(()) = self.ties.followed.changed() => is_followed = *self.ties.followed.borrow(),
                status = child.wait() => break status.expect("the keeper is the task's parent"),
            }
        };
        pty.release_slave();
        self.recorder.drain(&pty.io).await;
        drop(pty);
        if let Some(ending) = ending {
            ending.await.ok();
        }
        status.code().map_or(Exit::Signal(status.signal().unwrap_or(0) as u8), |code| Exit::Code(code as u8))
    }

    /// Waits to be woken, unless it is killed first.
    async fn park(&mut self) -> Option<Run> {
        self.fate = Fate::OnTrial;
        self.recorder.record(Event::Parked);
        while self.fate != Fate::Killed {
            self.recorder.settle().await;
            match self.ties.orders.recv().await? {
                Order::Wake(command) => match Run::start(&Process { command, ..self.process.clone() }) {
                    Ok(run) => {
                        self.input.waiting.clear();
                        return Some(run);
                    }
                    Err(error) => {
                        self.recorder.record(Event::notice(&format!("{error:#}")));
                        self.recorder.record(Event::Parked);
                    }
                },
                order => self.obey(order, None),
            }
        }
        None
    }

    fn obey(&mut self, order: Order, pty: Option<&mut Pty>) {
        match order {
            Order::Consumed(offset) => self.consumed = self.consumed.max(offset),
            Order::Answer(offset, bytes) => self.input.answer(offset, bytes),
            Order::Input(id, bytes) => {
                let is_awake = pty.is_some() && self.fate != Fate::Park;
                let receipt = if is_awake { self.input.take(id, bytes) } else { Receipt::Dormant };
                if receipt == Receipt::Taken && self.fate == Fate::OnTrial {
                    self.fate = Fate::Exit;
                }
                if let Some(input) = id {
                    self.ties.reports.send(Report::Receipt { task: self.id, input, receipt }).ok();
                }
            }
            Order::Resize(size) => {
                self.process.size = size;
                if let Some(pty) = pty {
                    self.recorder.record(Event::Resized(size));
                    pty.resize(size).ok();
                }
            }
            Order::Kill => self.fate = Fate::Killed,
            Order::Park if self.fate != Fate::Killed => self.fate = Fate::Park,
            Order::Park | Order::Wake(_) => {}
        }
    }
}
