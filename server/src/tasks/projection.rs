//! Follows one task's journal through its emulator and into the store.
//!
//! The journal already holds everything, so a commit can wait until a reader asks, much has piled
//! up, or a little time has passed.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use medulla_local::now;
use medulla_model::task::Exit;
use medulla_model::time::Timestamp;
use tokio::task::{JoinHandle, yield_now};
use tokio::time::{Instant, sleep};

use super::live::Inbox;
use super::observer::Question;
use super::{LiveTask, Phase, Tasks};
use crate::deadline;
use crate::emulator::Unsaved;
use crate::journal::{self, Event, Journal, Offset};
use crate::keeper::protocol::{Directive, MAX_LEAD, ToKeeper};
use crate::store::Commit;

/// The most journal, and the most text, between two commits. This bounds a recovery's replay.
const COMMIT_BYTES: usize = 1 << 20;

const COMMIT_EDITS_AFTER: Duration = Duration::from_secs(1);
const COMMIT_SCREEN_AFTER: Duration = Duration::from_secs(30);

/// The least time between the commits that a follower of the transcript asks for: of new lines, and of redrawn ones.
const COMMIT_FOLLOWED_AFTER: Duration = Duration::from_millis(40);
const COMMIT_REDRAWN_AFTER: Duration = Duration::from_millis(500);

/// How long the emulator may run before other tasks get a turn.
const TURN: Duration = Duration::from_millis(1);

const DAMAGE: &str = "the journal is damaged from here on; `medulla resume` starts the task again";

pub struct Projection {
    tasks: Arc<Tasks>,
    live: Arc<LiveTask>,
    journal: Journal,
    reader: journal::Reader,
    /// The offsets last reported to the keeper and last handed to the store.
    reported: Offset,
    committed: Offset,
    last_commit: Instant,
    commit_due: Option<Instant>,
    committing: Option<JoinHandle<()>>,
    last_record: Timestamp,
    unsaved: Unsaved,
    sync_ends: Option<Instant>,
}

/// How a journal ends.
enum End {
    Exited(Timestamp, Exit),
    Abandoned,
}

impl Projection {
    pub fn new(tasks: Arc<Tasks>, live: Arc<LiveTask>, offset: Offset) -> Self {
        let journal = Journal::of(&tasks.home, live.id);
        Self {
            reader: journal.read_from(offset),
            tasks,
            live,
            journal,
            reported: 0,
            committed: offset,
            last_commit: Instant::now(),
            commit_due: None,
            committing: None,
            last_record: Timestamp::default(),
            unsaved: Unsaved::Nothing,
            sync_ends: None,
        }
    }

    pub async fn run(mut self, mut inbox: Inbox) {
        let end = loop {
            let is_behind = self.reader.offset() < inbox.supply.borrow_and_update().end;
            if is_behind && let Some(end) = self.take_record().await {
                break end;
            }
            let is_behind = self.reader.offset() < inbox.supply.borrow_and_update().end;
            self.report_progress();
            let caught_up = self.reader.offset() >= inbox.backlog;
            self.live.caught_up.send_if_modified(|was| std::mem::replace(was, caught_up) != caught_up);
            tokio::select! {
                biased;
                Some(first) = inbox.flushes.recv(), if caught_up => {
                    let mut waiting = vec![first];
                    waiting.extend(std::iter::from_fn(|| inbox.flushes.try_recv().ok()));
                    self.flush().await;
                    waiting.into_iter().for_each(|done| done.send(()).unwrap_or(()));
                }
                () = self.live.hurry.notified(), if self.unsaved >= Unsaved::Edits => {
                    let is_redraw = self.unsaved == Unsaved::Edits;
                    self.commit_by(self.last_commit + if is_redraw { COMMIT_REDRAWN_AFTER } else { COMMIT_FOLLOWED_AFTER });
                }
                () = deadline::at(self.commit_due) => self.commit(None).await,
                () = deadline::at(self.sync_ends) => {
                    self.live.emulator.lock().end_sync();
                    self.sync_ends = None;
                    self.live.changed.send_replace(());
                }
                // A backlog of small records must not keep the thread to itself.
                () = yield_now(), if is_behind => {}
                _ = inbox.supply.changed() => {}
            }
        };
        let failure = inbox.supply.borrow().failure.clone();
        self.finish(end, failure).await;
    }

    /// Acts on the next record.
    async fn take_record(&mut self) -> Option<End> {
        let is_first = self.reader.offset() == 0;
        let (at, event) = match self.reader.next() {
            Ok(Some(record)) => record,
            Ok(None) => return Some(End::Abandoned),
            Err(error) => {
                tracing::error!(task = %self.live.id, "cannot read the journal: {error}");
                if !journal::is_damage(&error) {
                    sleep(Duration::from_secs(1)).await;
                    return None;
                }
                if self.live.phase() != Phase::Starting
                    && let Event::Output(notice) = Event::notice(DAMAGE)
                {
                    self.live.emulator.lock().feed(&notice, now());
                }
                return Some(End::Abandoned);
            }
        };
        self.last_record = at;
        match event {
            Event::Started { pid } => self.change_program(Some(pid), is_first).await,
            Event::Parked => self.change_program(None, false).await,
            Event::Output(bytes) => self.feed(bytes, at).await,
            Event::Resized(size) => self.live.emulator.lock().resize(size, at),
            Event::Exited(exit) => return Some(End::Exited(at, exit)),
        }
        self.live.changed.send_replace(());
        if self.plan_commit() {
            self.commit(None).await;
        }
        None
    }

    /// Notes that the task's program has started, or that it is parked.
    async fn change_program(&mut self, pid: Option<u32>, is_first: bool) {
        let (id, at) = (self.live.id, self.last_record);
        self.tasks.store.persist(move |db| db.set_pid(id, pid, at)).await;
        if !is_first {
            if pid.is_some() {
                self.live.emulator.lock().start_over();
            }
            // So that no replay takes the task through a state that it has left.
            self.commit(None).await;
            self.settle().await;
        }
        self.live.phase.send_replace(pid.map_or(Phase::Parked, Phase::Running));
        self.tasks.store.news.roster.announce();
    }

    async fn feed(&mut self, bytes: Vec<u8>, at: Timestamp) {
        if bytes.len() <= self.live.emulator.lock().slice() {
            self.live.emulator.lock().feed(&bytes, at);
        } else {
            let live = self.live.clone();
            let feeding = self.tasks.bulk.spawn(async move {
                let (mut rest, mut turn_began) = (&bytes[..], Instant::now());
                while !rest.is_empty() {
                    rest = live.emulator.lock().feed_some(rest, at);
                    if turn_began.elapsed() > TURN {
                        yield_now().await;
                        turn_began = Instant::now();
                    }
                }
            });
            feeding.await.ok();
        }
        let answers = self.live.emulator.lock().take_answers();
        if !answers.is_empty() {
            self.order(Directive::Answer(self.reader.offset(), answers));
        }
    }

    /// Sets the time of the next commit, and says whether it cannot wait.
    fn plan_commit(&mut self) -> bool {
        let (unsaved, bytes, sync_left, has_notifications) = {
            let emulator = self.live.emulator.lock();
            (
                emulator.unsaved(),
                emulator.unsaved_bytes(),
                emulator.sync_time_left(now()),
                emulator.has_notifications(),
            )
        };
        self.sync_ends = sync_left.map(|left| Instant::now() + left);
        if std::mem::replace(&mut self.unsaved, unsaved) != unsaved {
            let delay = if unsaved == Unsaved::Screen { COMMIT_SCREEN_AFTER } else { COMMIT_EDITS_AFTER };
            self.commit_by(Instant::now() + delay);
            if unsaved >= Unsaved::Edits {
                self.tasks.store.news.transcripts.announce();
            }
        }
        if has_notifications {
            self.commit_by(self.last_commit + COMMIT_FOLLOWED_AFTER);
        }
        bytes.max((self.reader.offset() - self.committed) as usize) >= COMMIT_BYTES
    }

    fn commit_by(&mut self, time: Instant) {
        self.commit_due = Some(self.commit_due.map_or(time, |due| due.min(time)));
    }

    /// Starts a commit, which runs while the next output is emulated.
    async fn commit(&mut self, end: Option<(Timestamp, Option<Exit>)>) {
        self.settle().await;
        let (task, journal_offset) = (self.live.id, self.reader.offset());
        let stretch = |offset| offset / COMMIT_BYTES as Offset;
        let keyframe = (stretch(journal_offset) != stretch(self.committed)).then_some(self.last_record);
        let live = self.live.clone();
        let taking = self.tasks.bulk.spawn(async move {
            let mut emulator = live.emulator.lock();
            live.is_committing.store(true, Ordering::Release);
            let (edits, notifications, size) =
                (emulator.take_edits(), emulator.take_notifications(), emulator.size());
            Arc::new(Commit {
                task,
                edits,
                notifications,
                size,
                checkpoint: emulator.checkpoint(),
                journal_offset,
                keyframe,
                end,
            })
        });
        let commit = taking.await.expect("taking a commit does not panic");
        let (tasks, live, previous) = (self.tasks.clone(), self.live.clone(), self.committed);
        let has_events = end.is_some() || !commit.notifications.is_empty();
        let may_hide_lines =
            self.live.has_conversation.load(Ordering::Relaxed) && *self.live.caught_up.borrow();
        self.committing = Some(tokio::spawn(async move {
            if may_hide_lines {
                // If an agent has left, readers must know so before they see the lines that came after it.
                live.ask(Question::Look).await;
            }
            tasks.store.persist(move |db| db.commit(&commit)).await;
            live.is_committing.store(false, Ordering::Release);
            tasks.store.news.transcripts.announce();
            if has_events {
                tasks.store.news.events.announce();
            }
            tasks.recordings.committed(task, previous, journal_offset);
        }));
        (self.committed, self.last_commit) = (journal_offset, Instant::now());
        (self.commit_due, self.unsaved) = (None, Unsaved::Nothing);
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
    }

    fn report_progress(&mut self) {
        if self.reader.offset() - self.reported >= MAX_LEAD / 4 {
            self.reported = self.reader.offset();
            self.order(Directive::Consumed(self.reported));
        }
    }

    fn order(&self, order: Directive) {
        self.tasks.keeper.send(ToKeeper::Task(self.live.id, order));
    }

    async fn finish(mut self, end: End, failure: Option<String>) {
        let id = self.live.id;
        self.live.caught_up.send_replace(true);
        self.live.ask(Question::Finish).await;
        let phase = if matches!(end, End::Abandoned) && self.live.phase() == Phase::Starting {
            if self.committed == 0 {
                self.tasks.store.persist(move |db| db.forget(id)).await;
                self.journal.delete();
            } else {
                self.tasks.store.persist(move |db| db.close_again(id)).await;
            }
            Phase::Failed(failure.unwrap_or("the keeper ended before the task began; try again".into()))
        } else {
            // A program whose journal was destroyed must not run on where nobody can see or end it.
            if let End::Abandoned = end {
                self.order(Directive::Kill);
            }
            self.live.emulator.lock().finish();
            match end {
                End::Exited(at, exit) => self.commit(Some((at, Some(exit)))).await,
                End::Abandoned => self.commit(Some((now(), None))).await,
            }
            self.settle().await;
            Phase::Ended
        };
        self.tasks.live.lock().remove(&id);
        self.tasks.recordings.ended(id);
        self.live.phase.send_replace(phase);
        self.tasks.store.news.roster.announce();
        self.live.changed.send_replace(());
    }
}
