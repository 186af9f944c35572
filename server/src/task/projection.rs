//! Follows one task's journal through its emulator and into the store.
//!
//! The journal already holds everything, so a commit can wait until a reader asks, much has piled
//! up, or a little time has passed.

use std::sync::Arc;
use std::time::Duration;

use medulla_local::now;
use medulla_model::task::{Exit, State};
use medulla_model::text::one_line;
use medulla_model::time::Timestamp;
use tokio::sync::{mpsc, oneshot};
use tokio::task::{JoinHandle, yield_now};
use tokio::time::{Instant, sleep};

use super::cue::{Cue, Nudge};
use super::handle::Task;
use super::surroundings::Surroundings;
use crate::conversation::Ending;
use crate::deadline;
use crate::emulator::{Emulator, Unsaved};
use crate::journal::{self, Event, Journal, Offset, Position};
use crate::keeper::protocol::{Directive, MAX_LEAD};
use crate::store::{Commit, LastWord};

/// The most journal, and the most text, between two commits. This bounds memory, and a recovery's replay.
const COMMIT_BYTES: usize = 1 << 20;

const COMMIT_EDITS_AFTER: Duration = Duration::from_secs(1);
const COMMIT_SCREEN_AFTER: Duration = Duration::from_secs(30);

/// The least time between the commits that a follower of the transcript asks for: of new lines, and of redrawn ones.
const COMMIT_FOLLOWED_AFTER: Duration = Duration::from_millis(40);
const COMMIT_REDRAWN_AFTER: Duration = Duration::from_millis(500);

/// How long the emulator may run before other tasks get a turn, and before this one's readers do.
const TURN: Duration = Duration::from_millis(1);
const STRETCH: Duration = Duration::from_millis(50);

/// The pause before a journal that cannot be read is tried again.
const RETRY: Duration = Duration::from_secs(1);

const DAMAGE: &str = "the journal is damaged from here on; `medulla resume` starts the task again";

pub struct Projection {
    task: Arc<Task>,
    around: Arc<Surroundings>,
    nudges: mpsc::UnboundedReceiver<Nudge>,
    journal: Journal,
    reader: journal::Reader,
    /// How much of the next record an earlier server has taken in.
    already_fed: usize,
    /// Output of which only a part has been taken in. A few bytes can make a screenful of lines.
    unfed: Option<Unfed>,
    /// Where the journal ended when this began, if a keeper had the task.
    backlog: Option<Offset>,
    /// Where it ends now; [`Offset::MAX`] once no keeper will add to it, so that it is read to its last record.
    journal_end: Offset,
    failure: Option<String>,
    /// Those who wait for the journal to be read up to an offset, and for a commit.
    readers: Vec<(Offset, oneshot::Sender<()>)>,
    flushers: Vec<oneshot::Sender<()>>,
    /// The offsets last reported to the keeper, last handed to the store, and of the last keyframe.
    reported: Offset,
    committed: Offset,
    keyframed: Offset,
    last_commit: Instant,
    commit_due: Option<Instant>,
    committing: Option<JoinHandle<()>>,
    last_record: Timestamp,
    unsaved: Unsaved,
    sync_ends: Option<Instant>,
}

struct Unfed {
    /// Of its record, and of the first byte that has not been taken in.
    position: Position,
    bytes: Vec<u8>,
}

/// How a journal ends.
pub enum End {
    Exited(Exit),
    Abandoned,
}

impl Projection {
    pub fn new(
        task: Arc<Task>,
        around: Arc<Surroundings>,
        nudges: mpsc::UnboundedReceiver<Nudge>,
        position: Position,
        journal_end: Option<Offset>,
    ) -> Self {
        let journal = Journal::of(&around.home, task.id);
        Self {
            reader: journal.read_from(position.offset),
            task,
            around,
            nudges,
            journal,
            already_fed: position.fed,
            unfed: None,
            backlog: journal_end,
            journal_end: journal_end.unwrap_or(Offset::MAX),
            failure: None,
            readers: Vec::new(),
            flushers: Vec::new(),
            reported: 0,
            committed: position.offset,
            keyframed: position.offset,
            last_commit: Instant::now(),
            commit_due: None,
            committing: None,
            last_record: Timestamp::default(),
            unsaved: Unsaved::Nothing,
            sync_ends: None,
        }
    }

    /// Reads the journal to its end.
    pub async fn follow(mut self) -> (Self, End) {
        loop {
            if self.is_behind()
                && let Some(end) = self.step().await
            {
                return (self, end);
            }
            self.report_progress();
            if !self.flushers.is_empty() && self.task.display.is_replayed() {
                self.flush().await;
            }
            tokio::select! {
                biased;
                () = deadline::at(self.commit_due) => self.commit(None).await,
                () = deadline::at(self.sync_ends) => {
                    self.task.display.emulator().end_sync();
                    self.sync_ends = None;
                    self.task.display.note_change();
                }
                Some(nudge) = self.nudges.recv() => {
                    self.take(nudge);
                    while let Ok(nudge) = self.nudges.try_recv() {
                        self.take(nudge);
                    }
                }
                // A backlog of small records must not keep the thread to itself.
                () = yield_now(), if self.is_behind() => {}
            }
        }
    }

    /// Stores the task's end. Gives its last state, and why its program did not start, if it has not.
    pub async fn conclude(mut self, end: End, has_started: bool) -> (State, Option<String>) {
        let (id, around) = (self.task.id, self.around.clone());
        if let End::Abandoned = end {
            // A program whose journal was destroyed must not run on where nobody can see or end it.
            around.keeper.direct(id, Directive::Kill);
        }
        let outcome = match end {
            End::Exited(exit) => {
                self.commit_last(self.last_record, Some(exit)).await;
                (State::Exited(exit), None)
            }
            End::Abandoned if has_started => {
                let seen_at = if self.backlog.is_some() { now() } else { self.last_record };
                around.store.persist(move |db| db.note_loss(id, seen_at)).await;
                self.commit_last(now(), None).await;
                (State::Lost, None)
            }
            End::Abandoned => {
                if self.committed == 0 {
                    around.store.persist(move |db| db.forget(id)).await;
                    self.journal.delete();
                } else {
                    around.store.persist(move |db| db.close_again(id)).await;
                }
                let failure = self.failure.take();
                (State::Lost, failure.or(Some("the keeper ended before the task began; try again".into())))
            }
        };
        self.task.display.note_replayed();
        around.recordings.ended(id);
        outcome
    }

    fn take(&mut self, nudge: Nudge) {
        match nudge {
            Nudge::Grew(end) => self.journal_end = self.journal_end.max(end),
            Nudge::Closed(failure) => {
                self.journal_end = Offset::MAX;
                self.failure = failure;
            }
            Nudge::Read(reader) => self.readers.push((self.journal_end, reader)),
            Nudge::Flush(flusher) => self.flushers.push(flusher),
            Nudge::Hurry if self.unsaved < Unsaved::Edits => {}
            Nudge::Hurry => {
                let is_redraw = self.unsaved == Unsaved::Edits;
                self.commit_by(
                    self.last_commit + if is_redraw { COMMIT_REDRAWN_AFTER } else { COMMIT_FOLLOWED_AFTER },
                );
            }
            Nudge::Reconnected => self.reported = 0,
        }
    }

    /// How much of the journal the emulator has taken in.
    fn position(&self) -> Position {
        let next = Position { offset: self.reader.offset(), fed: self.already_fed };
        self.unfed.as_ref().map_or(next, |unfed| unfed.position)
    }

    fn is_behind(&self) -> bool {
        self.position().offset < self.journal_end
    }

    /// Acts on the next record, or on more of the last.
    async fn step(&mut self) -> Option<End> {
        if self.unfed.is_none()
            && let Some(end) = self.take_record().await
        {
            return Some(end);
        }
        if let Some(unfed) = self.unfed.take() {
            self.feed(unfed).await;
        }
        self.task.display.note_change();
        if self.plan_commit() {
            self.commit(None).await;
        }
        None
    }

    async fn take_record(&mut self) -> Option<End> {
        let position = self.position();
        let (at, event) = match self.reader.next() {
            Ok(Some(record)) => record,
            Ok(None) => return Some(End::Abandoned),
            Err(error) => {
                tracing::error!(task = %self.task.id, "cannot read the journal: {error}");
                if !journal::is_damage(&error) {
                    sleep(RETRY).await;
                    return None;
                }
                if self.task.status().standing.has_started()
                    && let Event::Output(notice) = Event::notice(DAMAGE)
                {
                    self.task.display.emulator().feed(&notice, now());
                }
                return Some(End::Abandoned);
            }
        };
        self.last_record = at;
        self.already_fed = 0;
        match event {
            Event::Started { pid } => self.change_program(Some(pid), position.offset == 0).await,
            Event::Parked => self.change_program(None, false).await,
            Event::Output(bytes) => self.unfed = Some(Unfed { position, bytes }),
            Event::Resized(size) => self.task.display.emulator().resize(size, at),
            // The keeper had the task after this, so it is the end of an earlier run, which the store has forgotten.
            Event::Exited(_) if Some(self.reader.offset()) <= self.backlog => {}
            Event::Exited(exit) => return Some(End::Exited(exit)),
        }
        None
    }

    /// Notes that the task's program has started, or that it is parked. The store has that before any commit that
    /// lies beyond it, and that commit before the next such change, so no replay misses one or goes back on one.
    async fn change_program(&mut self, pid: Option<u32>, is_first: bool) {
        self.task.tell(Cue::Program(pid));
        self.task.until(move |status| status.standing.has_started() && status.standing.pid == pid).await;
        if !is_first {
            if pid.is_some() {
                self.task.display.emulator().start_over();
            }
            self.commit(None).await;
            self.settle().await;
        }
    }

    async fn feed(&mut self, unfed: Unfed) {
        let (task, at) = (self.task.clone(), self.last_record);
        if unfed.rest().len() <= task.display.emulator().slice() {
            task.display.emulator().feed(unfed.rest(), at);
        } else {
            let feeding = self.around.bulk.spawn(async move { unfed.feed_a_stretch(&task, at).await });
            self.unfed = feeding.await.expect("the emulator catches its panics");
        }
        if self.unfed.is_none() {
            let answers = self.task.display.emulator().take_answers();
            if !answers.is_empty() {
                self.around.keeper.direct(self.task.id, Directive::Answer(self.reader.offset(), answers));
            }
        }
    }

    /// Sets the time of the next commit, and says whether it cannot wait.
    fn plan_commit(&mut self) -> bool {
        let emulator = self.task.display.emulator();
        let (unsaved, bytes) = (emulator.unsaved(), emulator.unsaved_bytes());
        let has_notifications = emulator.has_notifications();
        self.sync_ends = emulator.sync_time_left(now()).map(|left| Instant::now() + left);
        drop(emulator);
        if std::mem::replace(&mut self.unsaved, unsaved) != unsaved {
            let delay = if unsaved == Unsaved::Screen { COMMIT_SCREEN_AFTER } else { COMMIT_EDITS_AFTER };
            self.commit_by(Instant::now() + delay);
            if unsaved >= Unsaved::Edits {
                self.around.store.news.transcripts.announce();
            }
        }
        if has_notifications {
            self.commit_by(self.last_commit + COMMIT_FOLLOWED_AFTER);
        }
        bytes.max((self.position().offset - self.committed) as usize) >= COMMIT_BYTES
    }

    fn commit_by(&mut self, time: Instant) {
        self.commit_due = Some(self.commit_due.map_or(time, |due| due.min(time)));
    }

    /// Starts a commit, which runs while the next output is emulated.
    async fn commit(&mut self, end: Option<(Timestamp, Option<Exit>)>) {
        self.settle().await;
        let position = self.position();
        let stretch = |offset| offset / COMMIT_BYTES as Offset;
        let is_keyframe = position.fed == 0 && stretch(position.offset) != stretch(self.keyframed);
        let (task, keyframe) = (self.task.clone(), is_keyframe.then_some(self.last_record));
        let taking = self.around.bulk.spawn(async move {
            task.display.set_committing(true);
            let mut emulator = task.display.emulator();
            let (edits, notifications) = (emulator.take_edits(), emulator.take_notifications());
            let (size, checkpoint) = (emulator.size(), emulator.checkpoint());
            let last_word = end.map(|_| last_word(&mut emulator)).unwrap_or_default();
            Commit {
                task: task.id,
                edits,
                notifications,
                size,
                checkpoint,
                position,
                keyframe,
                end,
                last_word,
            }
        });
        let commit = taking.await.expect("taking a commit does not panic");
        self.committing =
            Some(tokio::spawn(store(commit, self.committed, self.task.clone(), self.around.clone())));
        if is_keyframe {
            self.keyframed = position.offset;
        }
        self.committed = position.offset;
        self.last_commit = Instant::now();
        self.commit_due = None;
        self.unsaved = Unsaved::Nothing;
    }

    async fn commit_last(&mut self, at: Timestamp, exit: Option<Exit>) {
        self.task.display.emulator().finish();
        self.commit(Some((at, exit))).await;
        self.settle().await;
    }

    /// Waits for the commit that is under way.
    async fn settle(&mut self) {
        if let Some(committing) = self.committing.take() {
            committing.await.ok();
        }
    }

    async fn flush(&mut self) {
        if self.unsaved >= Unsaved::Edits {
            self.commit(None).await;
        }
        self.settle().await;
        for flusher in self.flushers.drain(..) {
            flusher.send(()).ok();
        }
    }

    /// Tells all who care how far the journal has been read.
    fn report_progress(&mut self) {
        let offset = self.position().offset;
        if self.backlog.is_some_and(|backlog| offset >= backlog) {
            self.task.display.note_replayed();
        }
        for (_, reader) in self.readers.extract_if(.., |(wanted, _)| offset >= *wanted) {
            reader.send(()).ok();
        }
        if offset - self.reported >= MAX_LEAD / 4 {
            self.reported = offset;
            self.around.keeper.direct(self.task.id, Directive::Consumed(offset));
        }
    }
}

impl Unfed {
    fn rest(&self) -> &[u8] {
        self.bytes.get(self.position.fed..).unwrap_or_default()
    }

    /// Feeds the emulator until it is time for a commit or for the task's readers. Gives any that is left.
    async fn feed_a_stretch(mut self, task: &Task, at: Timestamp) -> Option<Self> {
        let (began, mut turn_began) = (Instant::now(), Instant::now());
        loop {
            let is_full = {
                let mut emulator = task.display.emulator();
                self.position.fed = self.bytes.len() - emulator.feed_some(self.rest(), at).len();
                emulator.unsaved_bytes() >= COMMIT_BYTES
            };
            let now = Instant::now();
            if self.rest().is_empty() {
                return None;
            } else if is_full || now - began > STRETCH {
                return Some(self);
            } else if now - turn_began > TURN {
                yield_now().await;
                turn_began = Instant::now();
            }
        }
    }
}

fn last_word(emulator: &mut Emulator) -> LastWord {
    let report = emulator.reported_end().map(Ending::reported).map(|ending| (ending.outcome, ending.summary));
    let screen = emulator.screen();
    LastWord {
        report,
        line: screen.rows.iter().rev().map(|row| one_line(&row.text())).find(|line| !line.is_empty()),
    }
}

async fn store(commit: Commit, after: Offset, task: Arc<Task>, around: Arc<Surroundings>) {
    if task.status().has_conversation && task.display.is_replayed() {
        // If an agent has left, readers must know so before they see the lines that came after it.
        task.look().await;
    }
    let (offset, has_events) =
        (commit.position.offset, commit.end.is_some() || !commit.notifications.is_empty());
    let commit = Arc::new(commit);
    around.store.persist(move |db| db.commit(&commit)).await;
    task.display.set_committing(false);
    around.store.news.transcripts.announce();
    if has_events {
        around.store.news.events.announce();
    }
    around.recordings.committed(task.id, after, offset);
}
