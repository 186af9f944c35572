//! Keeps one task: copies its output to its journal, parks and wakes it, and sees it to its end.

mod bulletin;
mod ending;
mod frozen;
mod handle;
mod input;
mod launch;
mod recorder;
mod stage;

use std::ffi::OsString;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
pub use bulletin::{Bulletin, Milestone};
use ending::Ending;
pub use frozen::FrozenTask;
use handle::Instruction;
pub use handle::{Freeze, TaskHandle};
use input::Input;
use launch::launch;
use medulla_local::Home;
use medulla_model::task::{Exit, TaskId};
use medulla_os::limits::{Ceiling, Limits};
use medulla_os::{Children, Exiting, Pty, Spawned, Tree};
use recorder::Recorder;
use stage::{Intent, Stage};
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};
use tokio::sync::watch;
use tokio::time::{Instant, sleep};

use super::protocol::{Directive, FromKeeper, MAX_LEAD, Program, Receipt};
use crate::deadline;
use crate::journal::{Event, Journal, Offset};

/// The disk is checked for room after this much output.
const ROOM_CHECK_BYTES: Offset = 64 << 10;

/// How often it is checked while it has none.
const ROOM_CHECK_PERIOD: Duration = Duration::from_millis(500);

/// How long processes that outlive the program may go on printing.
const LINGER: Duration = Duration::from_millis(250);

const OUT_OF_TIME: &str = "the keeper has nearly used up the processor time that it was started with (ulimit -t); \
                           end its tasks, and run `medulla server restart`";

/// What all tasks share with the keeper's main loop.
#[derive(Clone)]
pub struct Facilities {
    pub home: Home,
    pub children: Children,
    pub ceiling: Ceiling,
    /// Whether a server is there to keep up with the journals.
    pub followed: watch::Receiver<bool>,
    pub bulletins: UnboundedSender<Bulletin>,
}

pub struct KeptTask {
    id: TaskId,
    facilities: Facilities,
    /// It has the environment, which waking needs and which is never written to disk.
    program: Program,
    limits: Limits,
    recorder: Recorder,
    input: Input,
    /// How much of the journal the server has read.
    consumed: Offset,
    /// How far the journal may grow before the disk is checked again.
    room_until: Offset,
    is_out_of_time: bool,
    intent: Intent,
    stage: Stage,
    exiting: Option<Exiting>,
    /// When to close the terminal of a program that has gone.
    linger_until: Option<Instant>,
    pty: Option<Pty>,
    ending: Option<Ending>,
}

impl KeptTask {
    /// Starts the program, with a journal from `offset` on.
    pub fn start(
        id: TaskId,
        program: Program,
        limits: Limits,
        offset: Offset,
        facilities: Facilities,
    ) -> Result<(TaskHandle, Spawned)> {
        ensure!(!facilities.ceiling.is_time_nearly_up(), OUT_OF_TIME);
        let journal = Journal::of(&facilities.home, id);
        let journal = journal.create(offset).context("cannot create the task's journal")?;
        let (pty, spawned) = launch(&program, &limits)?;
        let mut task = Self {
            id,
            recorder: Recorder::new(id, journal, facilities.bulletins.clone()),
            facilities,
            program,
            limits,
            input: Input::default(),
            consumed: offset,
            room_until: 0,
            is_out_of_time: false,
            intent: Intent::Exit,
            stage: Stage::Over,
            exiting: None,
            linger_until: None,
            pty: None,
            ending: None,
        };
        task.begin_run(pty, spawned.pid);
        Ok((task.set_going(), spawned))
    }

    fn set_going(self) -> TaskHandle {
        let (handle, instructions) = unbounded_channel();
        tokio::spawn(self.keep(instructions));
        TaskHandle(handle)
    }

    async fn keep(mut self, mut instructions: UnboundedReceiver<Instruction>) {
        while !matches!(self.stage, Stage::Over) || self.recorder.is_stuck() {
            // What is left when the program has gone is little, and is taken whatever else holds.
            let lacks_room = self.stage.is_running() && !self.has_room();
            let is_held = lacks_room || self.stage.is_running() && (self.is_far_ahead() || !self.has_time());
            let may_read = !is_held && !self.recorder.is_stuck();
            let flush_at = self.recorder.flush_at();
            let waiting = self.input.waiting.as_slices().0;
            tokio::select! {
                Some(is_open) = async { Some(self.recorder.read(self.pty.as_ref()?).await) }, if may_read => {
                    self.recorder.gathered().await;
                    if !is_open {
                        self.hang_up();
                    }
                }
                () = deadline::at(flush_at) => self.recorder.flush(),
                Some(written) = async { Some(self.pty.as_ref()?.write(waiting).await) }, if !waiting.is_empty() => {
                    self.input.waiting.drain(..written.unwrap_or(self.input.waiting.len()));
                }
                Some(instruction) = instructions.recv() => match instruction {
                    Instruction::Obey(directive) => self.obey(directive),
                    Instruction::Freeze { answer, thawed } => {
                        answer.send(self.frozen()).ok();
                        thawed.await.ok();
                    }
                },
                () = async { sleep(ROOM_CHECK_PERIOD).await }, if lacks_room => {}
                Ok(()) = self.facilities.followed.changed() => {}
                Some(exit) = async { self.exiting.as_mut()?.await.ok() } => self.linger(exit),
                () = deadline::at(self.linger_until) => self.hang_up(),
                Some(outcome) = async { self.ending.as_mut()?.round_over().await } => self.end_round(outcome),
            }
            self.move_on();
        }
    }

    fn has_room(&mut self) -> bool {
        let end = self.recorder.end();
        if end >= self.room_until && !self.facilities.home.is_nearly_full() {
            self.room_until = end + ROOM_CHECK_BYTES;
        }
        end < self.room_until
    }

    /// Whether the keeper can afford to read more. At its limit it would be killed, and every task lost.
    fn has_time(&mut self) -> bool {
        if !self.is_out_of_time && self.facilities.ceiling.is_time_nearly_up() {
            self.is_out_of_time = true;
            self.recorder.record(Event::notice(&format!("output is held, as {OUT_OF_TIME}")));
        }
        !self.is_out_of_time
    }

    fn is_far_ahead(&self) -> bool {
        self.recorder.end() >= self.consumed + MAX_LEAD && *self.facilities.followed.borrow()
    }

    fn begin_run(&mut self, pty: Pty, pid: u32) {
        self.stage = Stage::Running { pid };
        self.exiting = Some(self.facilities.children.watch(pid));
        self.pty = Some(pty);
        self.recorder.record(Event::Started { pid });
        self.recorder.record(Event::Resized(self.program.size.into()));
    }

    fn linger(&mut self, exit: Exit) {
        if let Stage::Running { pid } = self.stage {
            self.stage = Stage::Lingering { pid, exit };
        }
        self.exiting = None;
        self.input.waiting.clear();
        if let Some(pty) = &mut self.pty {
            pty.release_slave();
            self.linger_until = Some(Instant::now() + LINGER);
        }
    }

    /// Closes the terminal. The kernel then sends SIGHUP to its session's leader, whoever's that is.
    fn hang_up(&mut self) {
        self.linger_until = None;
        if let Some(pty) = self.pty.take() {
            self.recorder.read_rest(&pty);
        }
    }

    /// Parks or ends a task that has nothing left to wait for.
    fn move_on(&mut self) {
        if self.pty.is_some() || self.is_being_ended() {
            return;
        }
        match (self.stage, self.intent) {
            (Stage::Lingering { exit, .. }, Intent::Park | Intent::OnTrial) => {
                self.recorder.record(Event::Parked);
                self.stage = Stage::Parked { exit };
                self.intent = Intent::OnTrial;
                self.ending = None;
            }
            (Stage::Lingering { exit, .. }, _) | (Stage::Parked { exit }, Intent::Kill) => {
                self.recorder.record(Event::Exited(exit));
                self.stage = Stage::Over;
            }
            _ => {}
        }
    }

    fn obey(&mut self, directive: Directive) {
        match directive {
            Directive::Consumed(offset) => self.consumed = self.consumed.max(offset),
            Directive::Answer(offset, bytes) => self.input.answer(offset, bytes),
            Directive::Input(id, bytes) => {
                if let (Some(receipt), Some(id)) = (self.take_input(id, bytes), id) {
                    self.tell_server(FromKeeper::Receipt(self.id, id, receipt));
                }
            }
            Directive::Resize(size) => {
                self.program.size = size;
                if let Some(pty) = &self.pty {
                    self.recorder.record(Event::Resized(size.into()));
                    pty.resize(size.into()).ok();
                }
            }
            Directive::Kill => self.kill(),
            Directive::Park => self.park(),
            Directive::Wake(command) => self.wake(command),
        }
    }

    /// There is no receipt from a task that is about to end: its end is the answer.
    fn take_input(&mut self, id: Option<u64>, bytes: Vec<u8>) -> Option<Receipt> {
        match (self.stage, self.intent) {
            (_, Intent::Park) => Some(Receipt::Dormant),
            (Stage::Running { .. }, _) if self.pty.is_none() => Some(Receipt::Full),
            (Stage::Running { .. }, _) => {
                let receipt = self.input.take(id, bytes);
                if receipt == Receipt::Taken && self.intent == Intent::OnTrial {
                    self.intent = Intent::Exit;
                }
                Some(receipt)
            }
            (_, Intent::OnTrial) => Some(Receipt::Dormant),
            (_, Intent::Exit | Intent::Kill) => None,
        }
    }

    fn kill(&mut self) {
        if matches!(self.stage, Stage::Over) || self.intent == Intent::Kill && self.is_being_ended() {
            return;
        }
        self.intent = Intent::Kill;
        let tree = self.ending.as_ref().map_or_else(|| self.tree(), Ending::tree).afresh(self.id);
        if tree.is_leader_out_of_reach() {
            self.hang_up();
        }
        self.ending = Some(Ending::begin(tree));
    }

    fn park(&mut self) {
        if self.stage.is_running() && self.intent != Intent::Kill && !self.is_being_ended() {
            self.intent = Intent::Park;
            self.ending = Some(Ending::begin(self.tree()));
        }
    }

    fn wake(&mut self, command: Vec<OsString>) {
        if !matches!(self.stage, Stage::Parked { .. }) || self.intent == Intent::Kill {
            return;
        }
        match launch(&Program { command, ..self.program.clone() }, &self.limits) {
            Ok((pty, spawned)) => {
                self.input.waiting.clear();
                self.begin_run(pty, spawned.pid);
            }
            Err(error) => {
                self.recorder.record(Event::notice(&format!("{error:#}")));
                self.recorder.record(Event::Parked);
            }
        }
    }

    /// What is on its terminal. That is all that parking ends: what an agent has left to run on its own stays.
    fn tree(&self) -> Tree {
        Tree::new(None, std::process::id(), self.stage.session())
    }

    fn is_being_ended(&self) -> bool {
        self.ending.as_ref().is_some_and(Ending::is_under_way)
    }

    fn end_round(&mut self, outcome: Result<(), String>) {
        let Err(survivors) = outcome else { return };
        tracing::warn!(task = %self.id, "cannot end {survivors}");
        self.hang_up();
        if self.intent == Intent::Kill {
            self.tell_server(FromKeeper::Survivors(self.id, survivors));
        }
    }

    fn tell_server(&self, message: FromKeeper) {
        self.facilities.bulletins.send(Bulletin::ForServer(message)).ok();
    }
}
