//! What the rest of the server holds of a task that has not ended.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Weak};

use medulla_model::screen::{Screen, Size};
use medulla_model::task::TaskId;
use parking_lot::Mutex;
use tokio::sync::{Notify, Semaphore, mpsc, oneshot, watch};

use super::framing::Framing;
use super::observer::Question;
use crate::emulator::{Emulator, Unsaved};
use crate::journal::Offset;
use crate::keeper::protocol::Receipt;
use crate::state::Verdict;

const MAX_QUEUED: usize = 16;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Phase {
    Starting,
    /// With its program's pid.
    Running(u32),
    /// Its processes have been told to go.
    Parking,
    Parked,
    /// The keeper has been told to start it again.
    Waking,
    /// Its end is committed.
    Ended,
    /// Its program did not start, for this reason.
    Failed(String),
}

impl Phase {
    pub fn is_over(&self) -> bool {
        matches!(self, Self::Ended | Self::Failed(_))
    }
}

/// How much of the journal there is to read.
#[derive(Clone, Debug, Default)]
pub struct Supply {
    /// Its end; [`Offset::MAX`] once no keeper will add to it, so that it is read to its last record.
    pub end: Offset,
    /// Why the keeper could not start the program.
    pub failure: Option<String>,
}

/// What a running task is doing.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Standing {
    pub verdict: Verdict,
    /// Whether the verdict is known to come after all that was sent to the task.
    pub is_settled: bool,
}

pub struct LiveTask {
    pub id: TaskId,
    pub(super) parent: Option<TaskId>,
    /// Signalled when it gets a child.
    pub(super) adopted: Notify,
    /// Signalled when it or a descendant prints or changes state.
    pub(super) progress: watch::Sender<()>,
    pub(super) emulator: Mutex<Emulator>,
    pub(super) framing: Mutex<Framing>,
    /// Signalled whenever the screen may have changed, and when the task ends.
    pub(super) changed: watch::Sender<()>,
    pub(super) phase: watch::Sender<Phase>,
    /// Whether the journal has been replayed to where an earlier server may have shown it.
    pub(super) caught_up: watch::Sender<bool>,
    pub(super) hurry: Notify,
    pub(super) restated: watch::Sender<u64>,
    pub(super) standing: watch::Sender<Standing>,
    /// Held for each `send`, so that one is checked against the screen that the one before it left.
    pub(super) sending: tokio::sync::Mutex<()>,
    /// Has a place for each message that may wait for it to wake.
    pub(super) queue: Arc<Semaphore>,
    /// The id of the last input that the keeper received, and what became of it.
    pub(super) receipts: watch::Sender<Option<(u64, Receipt)>>,
    /// Held while a receipt is awaited.
    pub(super) handing_over: tokio::sync::Mutex<()>,
    /// The size of the attached terminal that the task has its size from.
    pub size_setter: Mutex<Weak<Size>>,
    /// Each terminal that is attached interactively holds one.
    pub keyboards: Arc<()>,
    /// Whether changes have been taken from the emulator and are not yet in the store.
    pub(super) is_committing: AtomicBool,
    /// Whether an agent's session file may have news.
    pub(super) has_conversation: AtomicBool,
    /// Whether something has been typed and not submitted.
    pub(super) has_draft: AtomicBool,
    questions: mpsc::UnboundedSender<Question>,
    supply: watch::Sender<Supply>,
    flushes: mpsc::UnboundedSender<oneshot::Sender<()>>,
}

/// The projection's end of a [`LiveTask`].
pub struct Inbox {
    pub supply: watch::Receiver<Supply>,
    pub flushes: mpsc::UnboundedReceiver<oneshot::Sender<()>>,
    pub backlog: Offset,
}

impl LiveTask {
    pub(super) fn new(
        id: TaskId,
        parent: Option<TaskId>,
        emulator: Emulator,
        phase: Phase,
        verdict: Verdict,
        backlog: Offset,
    ) -> (Arc<Self>, Inbox, mpsc::UnboundedReceiver<Question>) {
        let questions = mpsc::unbounded_channel();
        let (supply, flushes) =
            (watch::channel(Supply { end: backlog, failure: None }), mpsc::unbounded_channel());
        let live = Self {
            id,
            parent,
            adopted: Notify::new(),
            progress: watch::Sender::new(()),
            emulator: Mutex::new(emulator),
            framing: Mutex::default(),
            changed: watch::Sender::new(()),
            phase: watch::Sender::new(phase),
            caught_up: watch::Sender::new(false),
            hurry: Notify::new(),
            standing: watch::Sender::new(Standing { verdict, is_settled: true }),
            restated: watch::Sender::new(0),
            sending: ().into(),
            queue: Semaphore::new(MAX_QUEUED).into(),
            receipts: watch::Sender::new(None),
            handing_over: ().into(),
            size_setter: Mutex::default(),
            keyboards: Arc::default(),
            is_committing: false.into(),
            has_conversation: true.into(),
            has_draft: false.into(),
            questions: questions.0,
            supply: supply.0,
            flushes: flushes.0,
        };
        (Arc::new(live), Inbox { supply: supply.1, flushes: flushes.1, backlog }, questions.1)
    }

    /// Waits until the journal is replayed as far as an earlier server may have read it.
    pub async fn replayed(&self) {
        self.caught_up.subscribe().wait_for(|&caught_up| caught_up).await.ok();
    }

    /// The screen, which is never older than one that an earlier server showed.
    pub async fn screen(&self) -> Arc<Screen> {
        self.replayed().await;
        self.emulator.lock().screen()
    }

    pub fn changes(&self) -> watch::Receiver<()> {
        self.changed.subscribe()
    }

    /// Signalled when a new state or question is stored.
    pub fn restatements(&self) -> watch::Receiver<u64> {
        self.restated.subscribe()
    }

    /// Differs whenever the store has something new to say of the task.
    pub fn status(&self) -> (Phase, u64) {
        (self.phase(), *self.restated.borrow())
    }

    pub fn phase(&self) -> Phase {
        self.phase.borrow().clone()
    }

    /// Moves to a phase, if it is still in the one before. Says whether it was.
    pub(super) fn advance(&self, from: &Phase, to: Phase) -> bool {
        self.phase.send_if_modified(|phase| phase == from && std::mem::replace(phase, to) == *from)
    }

    /// Whether it is parked, or on its way there or back.
    pub(super) fn is_dormant(&self) -> bool {
        matches!(self.phase(), Phase::Parking | Phase::Parked | Phase::Waking)
            || self.standing.borrow().verdict.is_dormant()
    }

    /// Waits for a phase.
    pub async fn reach(&self, wanted: impl FnMut(&Phase) -> bool) -> Phase {
        self.phase.subscribe().wait_for(wanted).await.map_or(Phase::Ended, |phase| phase.clone())
    }

    /// Whether the transcript is known to have all that there is.
    pub(super) fn is_stored(&self) -> bool {
        *self.caught_up.borrow()
            && self.emulator.lock().unsaved() < Unsaved::Edits
            && !self.is_committing.load(Ordering::Acquire)
            && !self.has_conversation.load(Ordering::Relaxed)
    }

    /// Waits until the transcript has all that the screen has shown.
    pub(super) async fn flush(&self) {
        let (done, flushed) = oneshot::channel();
        self.flushes.send(done).ok();
        flushed.await.ok();
    }

    pub(super) fn tell(&self, question: Question) {
        self.questions.send(question).ok();
    }

    /// The observer's answer, unless the task has ended.
    pub(super) async fn ask<T>(&self, question: fn(oneshot::Sender<T>) -> Question) -> Option<T> {
        let (answer, answered) = oneshot::channel();
        self.tell(question(answer));
        answered.await.ok()
    }

    pub(super) fn journal_grew(&self, end: Offset) {
        self.supply.send_modify(|supply| supply.end = supply.end.max(end));
    }

    pub(super) fn close_journal(&self, failure: Option<String>) {
        self.supply.send_replace(Supply { end: Offset::MAX, failure });
    }
}
