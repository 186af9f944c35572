//! Looks at a live task when it may have changed, and publishes its state.
//!
//! Output prompts a look. So does a change in how its terminal is set or read, which is checked
//! less and less often while a busy task stays silent, and never for an idle one.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use medulla_os::{Process, Tty};

use medulla_local::now;
use tokio::sync::{mpsc, oneshot};
use tokio::time::Instant;

use super::{LiveTask, Phase, Tasks};
use crate::conversation::{Follower, names_agent};
use crate::deadline;
use crate::state::{Activity, Evidence, FULL_SCREEN_REST, Foreground, Tracker, Verdict, View, judge};

/// A look comes this long after output pauses, and at least this often while it does not.
const PAUSE: Duration = Duration::from_millis(20);
const BUSY_LOOK: Duration = Duration::from_millis(150);

/// Output this soon after a keystroke is its echo.
const ECHO: Duration = Duration::from_millis(200);

/// A person who has pressed no key for this long has stopped typing. What is left may be no more than an arrow key.
const TYPING_PAUSE: Duration = Duration::from_secs(60);

/// An agent joins or reorders messages that come closer together than the first of these. An idle one
/// has until the second to begin its turn.
const MESSAGE_GAP: (Duration, Duration) = (Duration::from_millis(300), Duration::from_secs(1));

/// An agent that has not shown itself after this long is not going to.
const AGENT_START: Duration = Duration::from_secs(30);

/// While a task has been silent for less than so long, its terminal is checked so often.
const CHECKS: [(Duration, Duration); 3] = [
    (Duration::from_secs(10), Duration::from_millis(150)),
    (Duration::from_secs(120), Duration::from_millis(1200)),
    (Duration::MAX, Duration::from_millis(4800)),
];

/// What the rest of the server asks of the observer.
pub enum Question {
    /// What does the task show right now?
    Look(oneshot::Sender<Sight>),
    /// Input has been sent, to which the state has yet to answer.
    Sent(oneshot::Sender<()>),
    /// A person has pressed a key.
    Typed,
    /// Store what is new in the conversation.
    CatchUp(oneshot::Sender<()>),
    /// The task has ended.
    Finish(oneshot::Sender<()>),
}

pub struct Sight {
    pub verdict: Verdict,
    pub evidence: Evidence,
    pub conversation: String,
    /// Whether a person is in the middle of typing something.
    pub is_being_typed_in: bool,
    /// Whether an agent is starting or taking in earlier input, and so would mangle a message.
    pub is_occupied: bool,
}

pub struct Observer {
    tasks: Arc<Tasks>,
    live: Arc<LiveTask>,
    tracker: Tracker,
    follower: Follower,
    /// The terminal's device, and how it was at the last look.
    terminal: Option<(PathBuf, Tty)>,
    /// The newest report, and the process group that made it.
    reporter: Option<(u64, i64)>,
    printed_at: Instant,
    typed_at: Instant,
    /// When an agent was last sent input, or last seen to be starting.
    occupied_at: Option<Instant>,
    looked_at: Instant,
}

impl Observer {
    pub fn new(tasks: Arc<Tasks>, live: Arc<LiveTask>, follower: Follower) -> Self {
        let (tracker, now) = (Tracker::new(live.standing.borrow().verdict.clone()), Instant::now());
        Self {
            tasks,
            live,
            tracker,
            follower,
            terminal: None,
            reporter: None,
            printed_at: now,
            typed_at: now - ECHO,
            occupied_at: None,
            looked_at: now,
        }
    }

    pub async fn run(mut self, mut questions: mpsc::UnboundedReceiver<Question>) {
        if self.tracker.current().activity == Activity::Idle {
            // What a new server replays is not new output, so it does not end the task's rest.
            self.live.replayed().await;
            self.printed_at -= FULL_SCREEN_REST;
        }
        let mut changes = self.live.changes();
        // Set while there is output that has not been looked at: when it began, and when to look.
        let mut unseen = Some((Instant::now(), Instant::now() + PAUSE));
        loop {
            self.note_conversation();
            let look_at = [unseen.map(|(_, at)| at), self.tracker.look_again_at(), self.rest_at()]
                .into_iter()
                .flatten()
                .min();
            tokio::select! {
                question = questions.recv() => match question {
                    Some(Question::Look(sight)) => self = self.look_aside(Some(sight)).await,
                    Some(Question::Sent(done)) => {
                        let is_relayed = self.terminal.as_ref().is_some_and(|(_, tty)| tty.is_transparent);
                        self.tracker.sent_input(Instant::now(), is_relayed);
                        self.live.standing.send_modify(|standing| standing.is_settled = false);
                        self.printed_at = Instant::now();
                        self.occupied_at = self.tracker.current().is_agent.then(Instant::now);
                        done.send(()).ok();
                    }
                    Some(Question::Typed) => {
                        self.typed_at = Instant::now();
                        unseen.get_or_insert((self.typed_at, self.typed_at + BUSY_LOOK));
                    }
                    Some(Question::CatchUp(done)) => {
                        self = self.catch_up_aside().await;
                        done.send(()).ok();
                    }
                    Some(Question::Finish(_done)) => {
                        let bulk = self.tasks.bulk.clone();
                        return drop(bulk.spawn(async move { self.follower.finish(&self.tasks.store).await }).await);
                    }
                    None => return,
                },
                // One wake-up in each pause is enough to know that output is still coming.
                _ = changes.changed(), if unseen.is_none() => unseen = Some(self.saw_output(Instant::now())),
                () = deadline::at(look_at) => {
                    let began = unseen.take().map(|(began, _)| began);
                    if changes.has_changed().unwrap_or(false) {
                        changes.mark_unchanged();
                        unseen = Some(self.saw_output(began.unwrap_or_else(Instant::now)));
                    }
                    if unseen.is_none_or(|(began, _)| began.elapsed() >= BUSY_LOOK) || self.tracker.look_again_at() == look_at {
                        self = self.look_aside(None).await;
                        unseen = unseen.map(|(_, at)| (Instant::now(), at));
                    }
                }
                () = deadline::at(self.check_at()), if unseen.is_none() => {
                    let has_changed = self.terminal.as_ref().is_none_or(|(device, tty)| Tty::inspect(device) != Ok(*tty));
                    if has_changed || self.follower.has_agent() || self.looked_at < self.printed_at + FULL_SCREEN_REST {
                        self = self.look_aside(None).await;
                    }
                }
            }
        }
    }

    /// Files under `/proc` and in the user's home can block whoever reads them, so looks keep off the main thread.
    async fn look_aside(mut self, asker: Option<oneshot::Sender<Sight>>) -> Self {
        let looking = self.tasks.bulk.clone().spawn(async move {
            let sight = self.look().await;
            if let Some(asker) = asker {
                asker.send(sight).ok();
            }
            self
        });
        looking.await.expect("a look does not panic")
    }

    async fn catch_up_aside(mut self) -> Self {
        let reading = self.tasks.bulk.clone().spawn(async move {
            self.follower.catch_up(&self.tasks.store).await;
            self
        });
        reading.await.expect("reading does not panic")
    }

    fn saw_output(&mut self, began: Instant) -> (Instant, Instant) {
        let now = Instant::now();
        self.tracker.saw_output(now);
        self.tasks.note_progress(&self.live);
        if now >= self.typed_at + ECHO {
            self.printed_at = now;
        }
        (began, now + PAUSE)
    }

    /// When a program that has stopped drawing will have been still for long enough to be idle.
    fn rest_at(&self) -> Option<Instant> {
        let takes_keys = self.terminal.as_ref().is_some_and(|(_, tty)| tty.takes_keys);
        Some(self.printed_at + FULL_SCREEN_REST).filter(|&at| takes_keys && at > self.looked_at)
    }

    /// When to check on a task that could change without printing.
    fn check_at(&self) -> Option<Instant> {
        let current = self.tracker.current();
        if matches!(current.activity, Activity::Idle | Activity::Parked) || current.is_dialog() {
            return None;
        }
        let is_awaited = self.live.standing.receiver_count() > 0;
        let (_, period) =
            CHECKS.into_iter().find(|&(silence, _)| is_awaited || self.printed_at.elapsed() < silence)?;
        // All tasks check on one beat, so that the server wakes once for them all.
        let beats = self.tasks.started.elapsed().as_millis() / period.as_millis() + 1;
        Some(self.tasks.started + period * beats as u32)
    }

    async fn look(&mut self) -> Sight {
        let (screen, began) = (self.live.screen().await, now());
        let leader = if let Phase::Running(pid) = self.live.phase() {
            Process::find(pid).ok().flatten()
        } else {
            None
        };
        let job = leader.as_ref().and_then(|leader| leader.foreground().ok()).unwrap_or_default();
        let evidence = self.gather(leader.as_ref(), &job);
        let verdict = judge(&evidence, &self.tasks.rules.rules(), || View::new(&screen));
        self.looked_at = Instant::now();
        let is_new_agent = |process: &Process| {
            began.since(process.started_at()) < AGENT_START
                && names_agent(&process.arguments().unwrap_or_default())
        };
        if !verdict.is_agent && verdict.activity == Activity::Working && job.iter().any(is_new_agent) {
            self.occupied_at = Some(self.looked_at);
        }
        if let Some(activity) = self.dormancy(&verdict) {
            let verdict = Verdict::dormant(activity);
            let before = std::mem::replace(&mut self.tracker, Tracker::new(verdict.clone()));
            if self.follower.has_agent() {
                self.follower.finish(&self.tasks.store).await;
            }
            self.publish(before.current().activity != activity).await;
            return self.sight(verdict, evidence);
        }
        // Between a program's end and the journal's word of it, there is nothing to judge.
        let has_changed = !job.is_empty() && self.tracker.observe(verdict.clone(), self.looked_at);
        if job.is_empty() {
            self.tracker = Tracker::new(self.tracker.current().clone());
            if matches!(self.live.phase(), Phase::Running(_)) {
                self.follower.observe(&self.tasks.store, &job, began, false, String::new).await;
            }
        } else {
            // The conversation comes first, so that whoever is woken by the state can read all of it.
            let is_in_turn = verdict.is_agent && verdict.activity == Activity::Working;
            self.follower
                .observe(&self.tasks.store, &job, began, is_in_turn, || View::new(&screen).text)
                .await;
            self.publish(has_changed).await;
        }
        self.sight(verdict, evidence)
    }

    fn sight(&self, verdict: Verdict, evidence: Evidence) -> Sight {
        let is_being_typed_in =
            self.live.has_draft.load(Ordering::Relaxed) && self.typed_at.elapsed() < TYPING_PAUSE;
        let is_yet_to_begin = self.tracker.current().activity == Activity::Idle && !self.tracker.is_settled();
        let gap = if is_yet_to_begin { MESSAGE_GAP.1 } else { MESSAGE_GAP.0 };
        let is_occupied = self.occupied_at.is_some_and(|at| at.elapsed() < gap);
        Sight { verdict, evidence, conversation: self.follower.explanation(), is_being_typed_in, is_occupied }
    }

    /// A woken agent is starting until it is at its prompt, or asks something.
    fn dormancy(&self, verdict: &Verdict) -> Option<Activity> {
        let is_up =
            verdict.activity == Activity::Waiting || verdict.is_agent && verdict.activity == Activity::Idle;
        match self.live.phase() {
            Phase::Parked | Phase::Waking => Some(Activity::Parked),
            _ => (self.tracker.current().is_dormant() && !is_up).then_some(Activity::Starting),
        }
    }

    fn gather(&mut self, leader: Option<&Process>, job: &[Process]) -> Evidence {
        self.terminal = leader
            .and_then(Process::terminal)
            .and_then(|device| Tty::inspect(&device).ok().map(|tty| (device, tty)));
        let group = leader.map_or(0, Process::foreground_group);
        // A program that is killed or suspended cannot take its report back.
        let report = self.live.emulator.lock().report().filter(|(number, _)| {
            self.reporter.take_if(|(known, _)| known != number);
            self.reporter.get_or_insert((*number, group)).1 == group
        });
        let foreground = Foreground {
            names: job.iter().map(|process| process.name.clone()).collect(),
            is_bare: matches!(job, [only] if only.arguments().is_ok_and(|words| words.iter().skip(1).all(|word| word.starts_with('-')))),
            is_polling: job.last().is_some_and(|process| process.is_polling() == Ok(true)),
        };
        let tty = self.terminal.as_ref().map(|(_, tty)| *tty).unwrap_or_default();
        Evidence {
            report: report.map(|(_, report)| report),
            tty,
            foreground,
            silent_for: self.printed_at.elapsed(),
        }
    }

    fn note_conversation(&self) {
        self.live.has_conversation.store(self.follower.has_conversation(), Ordering::Relaxed);
    }

    async fn publish(&mut self, has_changed: bool) {
        self.note_conversation();
        let (id, verdict) = (self.live.id, self.tracker.current().clone());
        if has_changed {
            let (state, question) = (verdict.activity.into(), verdict.question.clone());
            self.tasks.store.persist(move |db| db.set_state(id, state, question.as_deref(), now())).await;
            self.tasks.store.news.announce_all();
            self.tasks.note_progress(&self.live);
            if verdict.activity == Activity::Working {
                self.tasks.set_draft(&self.live, false);
            }
            self.live.restated.send_modify(|count| *count += 1);
        }
        let standing = super::live::Standing { verdict, is_settled: self.tracker.is_settled() };
        self.live.standing.send_if_modified(|known| std::mem::replace(known, standing.clone()) != standing);
    }
}
