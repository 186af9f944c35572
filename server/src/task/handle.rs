//! What the rest of the server holds of a live task.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use medulla_model::screen::Size;
use medulla_model::task::TaskId;
use tokio::sync::{mpsc, oneshot, watch};

use super::cue::{Cue, Nudge, Status, Waiter};
use super::display::{Display, Shown};
use super::input::keyboards::KeyboardId;
use super::input::submission::{Submission, Untyped};
use super::looking::sight::Sight;
use crate::journal::Offset;
use crate::keeper::protocol::FromKeeper;

pub struct Task {
    pub id: TaskId,
    pub parent: Option<TaskId>,
    pub display: Display,
    /// Held for all the keys of one answer.
    pub(super) answering: tokio::sync::Mutex<()>,
    pub(super) cues: mpsc::UnboundedSender<Cue>,
    pub(super) nudges: mpsc::UnboundedSender<Nudge>,
    pub(super) status: watch::Receiver<Status>,
}

impl Task {
    pub fn status(&self) -> Status {
        self.status.borrow().clone()
    }

    pub fn has_ended(&self) -> bool {
        self.status.borrow().has_ended()
    }

    /// Waits until its program has started, or cannot.
    pub async fn started(&self) -> Status {
        self.status_when(|status| status.standing.has_started() || status.has_ended()).await
    }

    /// Waits until its end and all of its output are stored.
    pub async fn ended(&self) -> Status {
        self.status_when(Status::has_ended).await
    }

    /// The first status that is wanted, however briefly it holds, or else the last.
    pub async fn until(&self, is_wanted: impl Fn(&Status) -> bool + Send + Sync + 'static) -> Status {
        let is_wanted = Box::new(is_wanted);
        match self.ask(|answer| Cue::Await(Waiter { is_wanted, answer })).await {
            Some(status) => status,
            None => self.ended().await,
        }
    }

    /// What it shows right now, unless it has ended.
    pub async fn look(&self) -> Option<Arc<Sight>> {
        self.ask(Cue::Look).await
    }

    /// Returns once the keeper has the submission. Dropping this withdraws it, if that is not too late.
    pub async fn submit(&self, submission: Submission) -> Result<(), Untyped> {
        self.ask(|answer| Cue::Submit(submission.into(), answer)).await.unwrap_or(Err(Untyped::Ended))
    }

    /// Gives a terminal the keyboard, which wakes the task and keeps it awake.
    pub fn attach(self: Arc<Self>, size: Size) -> Attachment {
        static ATTACHED: AtomicU64 = AtomicU64::new(0);
        let keyboard = Attachment { task: self, id: ATTACHED.fetch_add(1, Ordering::Relaxed) };
        keyboard.resize(size);
        keyboard
    }

    /// Starts a parked agent in a new conversation.
    pub fn wake_afresh(&self) {
        self.tell(Cue::WakeAfresh);
    }

    /// Ends its processes. Gives those that are left, in words, or `None` once it has ended with none.
    pub async fn kill(&self) -> Option<String> {
        let survivors = self.ask(Cue::Kill).await;
        if survivors.is_none() {
            self.ended().await;
        }
        survivors
    }

    /// Whether the transcript is known to have all that there is.
    pub fn is_stored(&self) -> bool {
        self.display.is_stored() && !self.status.borrow().has_conversation
    }

    /// Waits until the transcript has all that the screen has shown, and that its agent has written.
    pub async fn flush(&self) {
        let (done, flushed) = oneshot::channel();
        self.nudge(Nudge::Flush(done));
        if self.status.borrow().has_conversation {
            self.ask(Cue::CatchUp).await;
        }
        flushed.await.ok();
    }

    /// Has any new lines committed soon, for someone who follows the transcript.
    pub fn hurry(&self) {
        if !self.display.is_stored() {
            self.nudge(Nudge::Hurry);
        }
    }

    /// Takes in what the keeper says of it.
    pub fn hear(&self, message: FromKeeper) {
        match message {
            FromKeeper::Appended(_, end) => self.nudge(Nudge::Grew(end)),
            FromKeeper::Failed(_, reason) => self.abandon(Some(reason)),
            FromKeeper::Receipt(_, id, receipt) => self.tell(Cue::Receipt(id, receipt)),
            FromKeeper::Shortfall(_, text) => self.tell(Cue::Shortfall(text)),
            FromKeeper::Survivors(_, text) => self.tell(Cue::Survivors(text)),
            _ => {}
        }
    }

    /// The keeper still has it, after a break in the connection.
    pub fn reconnected(&self, journal_end: Offset) {
        self.nudge(Nudge::Grew(journal_end));
        self.nudge(Nudge::Reconnected);
        self.tell(Cue::Reconnected);
    }

    /// No keeper has it, so it ends with what its journal holds. `failure` says why it could not be started.
    pub fn abandon(&self, failure: Option<String>) {
        self.nudge(Nudge::Closed(failure));
    }

    /// Waits until the screen has all the output that there is by now.
    pub(super) async fn read_output(&self) {
        let (done, read) = oneshot::channel();
        self.nudge(Nudge::Read(done));
        read.await.ok();
    }

    pub(super) fn tell(&self, cue: Cue) {
        self.cues.send(cue).ok();
    }

    fn nudge(&self, nudge: Nudge) {
        self.nudges.send(nudge).ok();
    }

    async fn ask<T>(&self, cue: impl FnOnce(oneshot::Sender<T>) -> Cue) -> Option<T> {
        let (answer, answered) = oneshot::channel();
        self.tell(cue(answer));
        answered.await.ok()
    }

    async fn status_when(&self, holds: impl Fn(&Status) -> bool) -> Status {
        self.status.clone().wait_for(holds).await.ok();
        self.status()
    }
}

/// Tells a viewer when a task's screen or status may have changed.
pub struct Updates {
    screen: watch::Receiver<Shown>,
    status: watch::Receiver<Status>,
}

impl Updates {
    pub fn of(task: &Task) -> Self {
        Self { screen: task.display.changes(), status: task.status.clone() }
    }

    pub fn mark_seen(&mut self) {
        self.screen.mark_unchanged();
        self.status.mark_unchanged();
    }

    /// Waits for the next change, or gives `None` if there can be none. Cancel safe.
    pub async fn next(changes: Option<&mut Self>) -> Option<()> {
        let Self { screen, status } = changes?;
        tokio::select! {
            changed = screen.changed() => changed.ok(),
            changed = status.changed() => changed.ok(),
        }
    }
}

/// One terminal's hold on a task's keyboard.
pub struct Attachment {
    task: Arc<Task>,
    id: KeyboardId,
}

impl Attachment {
    /// Whether it is to the present run of that task.
    pub fn is_to(&self, task: TaskId) -> bool {
        self.task.id == task && !self.task.has_ended()
    }

    pub fn resize(&self, size: Size) {
        self.task.tell(Cue::Attach(self.id, size));
    }

    /// Passes on what the terminal sent. Reports of the mouse or of focus are not typing.
    pub fn send(&self, bytes: Vec<u8>, is_typing: bool) {
        self.task.tell(Cue::Keys(self.id, bytes, is_typing));
    }
}

impl Drop for Attachment {
    fn drop(&mut self) {
        self.task.tell(Cue::Detach(self.id));
    }
}
