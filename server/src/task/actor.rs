//! A task's one owner. It never waits for anything but its next event: whatever takes time goes on in a [`Slot`].

use std::ffi::OsString;
use std::sync::Arc;

use anyhow::Result;
use medulla_model::task::{State, TaskId};
use tokio::sync::{mpsc, oneshot, watch};
use tokio::task::spawn_blocking;
use tokio::time::Instant;

use super::cue::{Cue, Status, Waiter};
use super::display::Display;
use super::handle::Task;
use super::input::Typist;
use super::input::submission::{Submission, fresh_id};
use super::life::{Legacy, Life, Phase};
use super::looking::Lookout;
use super::looking::sight::Sight;
use super::parking::loses_nothing;
use super::projection::Projection;
use super::slot::Slot;
use super::surroundings::Surroundings;
use crate::agents::Agent;
use crate::conversation::{Follower, waking};
use crate::deadline;
use crate::emulator::Emulator;
use crate::journal::{Offset, Position};
use crate::keeper::protocol::{Directive, Receipt, ToKeeper};
use crate::state::Touch;
use crate::store::{Span, Standing, TimeLimits};

/// Where the following of a task begins: what the store has of it, and what its keeper does.
pub struct Origin {
    pub id: TaskId,
    pub parent: Option<TaskId>,
    pub standing: Standing,
    pub limits: TimeLimits,
    pub legacy: Legacy,
    pub agent: Option<&'static dyn Agent>,
    pub span: Option<Span>,
    pub emulator: Emulator,
    /// How much of the journal the emulator has taken in.
    pub position: Position,
    /// The journal's end, unless no keeper has the task.
    pub journal_end: Option<Offset>,
    pub has_draft: bool,
    pub held: Vec<Submission>,
}

/// Gives a task its owner. It is among the live ones until it has ended.
pub fn spawn(around: &Arc<Surroundings>, origin: Origin) -> Arc<Task> {
    let Origin {
        id,
        parent,
        standing,
        limits,
        legacy,
        agent,
        span,
        emulator,
        position,
        journal_end,
        has_draft,
        held,
    } = origin;
    let life = Life::new(&standing, limits, legacy, fresh_id(), Instant::now());
    let status = watch::Sender::new(Status {
        standing,
        is_settled: life.is_settled(),
        is_agent: life.is_agent(),
        has_conversation: span.is_some(),
        shortfall: None,
        failure: None,
    });
    let (cues, inbox) = mpsc::unbounded_channel();
    let (nudges, nudged) = mpsc::unbounded_channel();
    let display = Display::new(emulator);
    let task = Arc::new(Task {
        id,
        parent,
        display,
        answering: ().into(),
        cues,
        nudges,
        status: status.subscribe(),
    });
    let projection = Projection::new(task.clone(), around.clone(), nudged, position, journal_end);
    let actor = Actor {
        lookout: Lookout::new(task.clone(), around.clone(), Follower::new(id, agent, span), &life),
        typist: Typist::new(task.clone(), around.clone(), has_draft, held),
        task: task.clone(),
        around: around.clone(),
        inbox,
        status,
        life,
        storing: Slot::default(),
        weighing: Slot::default(),
        waiters: Vec::new(),
        killers: None,
        is_to_wake_afresh: false,
    };
    around.live.insert(task.clone());
    tokio::spawn(actor.run(projection));
    task
}

struct Actor {
    task: Arc<Task>,
    around: Arc<Surroundings>,
    inbox: mpsc::UnboundedReceiver<Cue>,
    status: watch::Sender<Status>,
    life: Life,
    lookout: Lookout,
    typist: Typist,
    /// A write to the store, which gives the standing that is then there.
    storing: Slot<Standing>,
    weighing: Slot<Finding>,
    waiters: Vec<Waiter>,
    /// Once it has been told to end, those who want to know what is left of it.
    killers: Option<Vec<oneshot::Sender<String>>>,
    is_to_wake_afresh: bool,
}

/// What has been found out before parking or waking.
enum Finding {
    IsParkable(bool),
    WakesBy(Result<Vec<OsString>>),
}

impl Actor {
    async fn run(mut self, projection: Projection) {
        let mut projecting = tokio::spawn(projection.follow());
        let (projection, end) = loop {
            let due = self.advance(Instant::now());
            tokio::select! {
                // What the keeper said before the journal ended comes before that end.
                biased;
                Some(cue) = self.inbox.recv() => self.take(cue, Instant::now()),
                sight = self.lookout.next() => {
                    if let Some(sight) = sight {
                        self.saw(&sight, Instant::now());
                    }
                }
                scene = self.typist.next_scene() => {
                    let now = Instant::now();
                    if let Some(touch) = scene.and_then(|scene| self.typist.act_on(&scene, &self.life, now)) {
                        self.life.sent_input(touch, now, self.lookout.is_relayed());
                        if self.typist.queue.has_asked_for_turn() {
                            self.life.expect_turn(now);
                        }
                        if let Some(message) = self.typist.queue.handed_message() {
                            self.lookout.entered(Some(message));
                        }
                        self.lookout.touched(touch);
                        self.lookout.sent(now);
                    }
                }
                stored = self.storing.finished() => self.publish(stored),
                finding = self.weighing.finished() => self.decide(finding, Instant::now()),
                ended = &mut projecting => break ended.expect("a projection does not panic"),
                () = deadline::at(due) => {}
            }
        };

        let Self {
            task, around, inbox, status, life, lookout, mut storing, typist, waiters, killers, ..
        } = self;
        lookout.finish().await;
        if !storing.is_free() {
            storing.finished().await;
        }
        // Everyone who has asked something learns that there will be no answer.
        drop((inbox, typist, waiters, killers));
        let (state, failure) = projection.conclude(end, life.phase() != Phase::Starting).await;
        around.live.remove(task.id);
        status.send_modify(|status| {
            status.standing = Standing::new(state, None);
            status.failure = failure;
        });
    }

    fn take(&mut self, cue: Cue, now: Instant) {
        match cue {
            Cue::Look(asker) => self.lookout.ask_for_sight(asker),
            Cue::CatchUp(asker) => self.lookout.ask_for_conversation(asker),
            Cue::Await(waiter) => self.waiters.push(waiter),
            Cue::Submit(submission, answer) => self.typist.submit(*submission, answer, &self.life, now),
            Cue::Attach(keyboard, size) => {
                self.typist.attach(keyboard, size);
                self.lookout.typed(now);
            }
            Cue::Keys(keyboard, bytes, is_typing) => {
                if is_typing {
                    self.life.typed(Touch::of(&bytes), now, self.lookout.is_relayed());
                    self.lookout.touched(Touch::of(&bytes));
                }
                if matches!(&bytes[..], b"\r" | b"\x1b[13u") {
                    self.lookout.entered(None);
                }
                self.typist.pass_keys(keyboard, bytes, is_typing, now);
                self.lookout.typed(now);
            }
            Cue::Detach(keyboard) => self.typist.detach(keyboard),
            Cue::Kill(killer) => {
                self.killers.get_or_insert_default().push(killer);
                self.direct(Directive::Kill);
            }
            Cue::WakeAfresh => self.is_to_wake_afresh = self.life.phase() == Phase::Parked,
            Cue::Progress => self.made_progress(now),
            Cue::Program(Some(pid)) => self.life.program_started(pid, now),
            Cue::Program(None) => {
                if self.life.program_parked(now) {
                    self.typist.waking_failed("it did not start; `medulla log --output` has what it said");
                }
            }
            Cue::Receipt(id, receipt) => {
                self.typist.receive(id, receipt, now);
                if receipt == Receipt::Dormant {
                    // An earlier server began to park it.
                    self.life.begin_parking();
                }
            }
            Cue::Shortfall(text) => self.status.send_modify(|status| status.shortfall = Some(text)),
            Cue::Survivors(text) => {
                for killer in self.killers.iter_mut().flat_map(|killers| killers.drain(..)) {
                    killer.send(text.clone()).ok();
                }
            }
            Cue::Reconnected => self.repeat(),
        }
    }

    /// Starts whatever is due, publishes the status, and says when something more may be due.
    fn advance(&mut self, now: Instant) -> Option<Instant> {
        if let Some(at) = self.lookout.take_output() {
            self.life.saw_output(at);
            self.tell_parent_of_progress();
        }
        let stored = self.status.borrow().standing.clone();
        let due = [
            self.typist.advance(&self.life, now),
            self.lookout.advance(&self.life, !self.waiters.is_empty(), now),
            self.store(&stored, now),
            self.weigh(now),
        ];
        self.publish(stored);
        due.into_iter().flatten().min()
    }

    fn saw(&mut self, sight: &Sight, now: Instant) {
        // Until its interface is believed, coming to rest would read as its answer to a message.
        if sight.is_agent_unready || sight.verdict.is_agent_at_rest() && !self.life.is_agent() {
            self.typist.queue.saw_agent_unready(now);
        }
        if let Some(input_box) = &sight.verdict.input_box {
            self.typist.queue.saw_input_box(!input_box.draft.is_empty(), now);
        }
        if let Some(at) = sight.reply_age.and_then(|age| now.checked_sub(age)) {
            self.life.saw_reply(at);
        }
        let was_dormant = self.life.is_dormant();
        let was_waiting = self.life.prompt().is_some();
        if !self.life.observe(sight.pid, sight.sound_verdict(), &sight.turn, now) {
            return;
        }
        self.tell_parent_of_progress();
        let Standing { state, asked, .. } = self.life.standing();
        if (was_waiting || state == State::Working) && sight.verdict.input_box.is_none() {
            self.typist.queue.draft_was_taken();
        }
        if let Some(asked) = asked.filter(|_| was_dormant) {
            let question = &asked.question;
            self.typist
                .waking_failed(&format!("it asks a question first ({question}); see `medulla answer`"));
        }
    }

    /// Stores a change of standing, or a stall. One write is under way at a time, so they land in order.
    fn store(&mut self, stored: &Standing, now: Instant) -> Option<Instant> {
        if !self.storing.is_free() {
            return None;
        }
        let (id, store, standing) = (self.task.id, self.around.store.clone(), self.life.standing());
        if standing != *stored {
            let old = stored.clone();
            self.storing.start(async move {
                let new = standing.clone();
                store.persist(move |db| db.set_standing(id, &old, &new, medulla_local::now())).await;
                store.news.announce_all();
                standing
            });
        } else if let Some(silence) = self.life.take_stall(now) {
            self.storing.start(async move {
                store.persist(move |db| db.add_stall(id, silence, medulla_local::now())).await;
                store.news.events.announce();
                standing
            });
        }
        self.life.stall_at().filter(|_| self.storing.is_free())
    }

    /// Begins to find out what parking or waking needs to know.
    fn weigh(&mut self, now: Instant) -> Option<Instant> {
        if !self.weighing.is_free() {
            return None;
        }
        let (task, around) = (&self.task, &self.around);
        match (self.life.phase(), self.life.park_at()) {
            (Phase::Parked, _) if self.typist.wants_waking() || self.is_to_wake_afresh => {
                let afresh = std::mem::take(&mut self.is_to_wake_afresh);
                self.weighing.start(find_way_to_wake(task.clone(), around.clone(), afresh));
            }
            (Phase::Running(pid), Some(at)) if at <= now => {
                self.weighing.start(find_if_parkable(task.clone(), around.clone(), pid));
            }
            (_, park_at) => return park_at,
        }
        None
    }

    fn decide(&mut self, finding: Finding, now: Instant) {
        match finding {
            Finding::IsParkable(is_parkable) => {
                let is_at_rest = self.life.park_at().is_some_and(|at| at <= now) && self.life.is_settled();
                let is_in_use = self.typist.is_in_use() || self.around.live.has_child_of(self.task.id);
                if is_parkable && is_at_rest && !is_in_use {
                    self.life.begin_parking();
                    self.direct(Directive::Park);
                } else {
                    self.life.put_off_parking(now);
                }
            }
            // The replay may have shown that an earlier server woke it.
            Finding::WakesBy(_) if self.life.phase() != Phase::Parked => {}
            Finding::WakesBy(command) => {
                let wake = command.map(|command| ToKeeper::Task(self.task.id, Directive::Wake(command)));
                match wake.and_then(|wake| self.around.keeper.try_send(wake)) {
                    Ok(()) => self.life.begin_waking(),
                    Err(error) => self.typist.waking_failed(&format!("{error:#}")),
                }
            }
        }
    }

    /// Says again all that the keeper may have missed.
    fn repeat(&mut self) {
        self.life.cancel_waking();
        self.typist.repeat();
        if let Phase::Parking(_) = self.life.phase() {
            self.direct(Directive::Park);
        }
        if self.killers.is_some() {
            self.direct(Directive::Kill);
        }
    }

    /// A standing is published only once it is `stored`, so that whoever is woken by it can read it there.
    fn publish(&mut self, stored: Standing) {
        let is_current = stored == self.life.standing();
        let status = Status {
            is_settled: is_current && self.life.is_settled(),
            is_agent: if is_current { self.life.is_agent() } else { self.status.borrow().is_agent },
            has_conversation: self.lookout.has_conversation(),
            standing: stored,
            ..self.status.borrow().clone()
        };
        for waiter in
            self.waiters.extract_if(.., |waiter| waiter.answer.is_closed() || (waiter.is_wanted)(&status))
        {
            waiter.answer.send(status.clone()).ok();
        }
        if *self.status.borrow() != status {
            self.status.send_replace(status);
        }
    }

    fn made_progress(&mut self, now: Instant) {
        self.life.made_progress(now);
        self.tell_parent_of_progress();
    }

    fn tell_parent_of_progress(&self) {
        if let Some(parent) = self.task.parent.and_then(|parent| self.around.live.get(parent)) {
            parent.tell(Cue::Progress);
        }
    }

    fn direct(&self, directive: Directive) {
        self.around.keeper.direct(self.task.id, directive);
    }
}

async fn find_way_to_wake(task: Arc<Task>, around: Arc<Surroundings>, afresh: bool) -> Finding {
    task.display.replayed().await;
    Finding::WakesBy(waking(&around.store, task.id, afresh).await)
}

async fn find_if_parkable(task: Arc<Task>, around: Arc<Surroundings>, pid: u32) -> Finding {
    let id = task.id;
    let finding = spawn_blocking(move || loses_nothing(&around.store, id, around.keeper.pid(), pid));
    let is_safe = finding.await.expect("reading does not panic");
    // The look also brings what is known of its draft and its mode up to date.
    // One that shows an error is going to try again.
    let is_at_rest = |sight: Arc<Sight>| sight.verdict.is_agent_at_rest() && sight.verdict.error.is_none();
    Finding::IsParkable(is_safe && task.look().await.is_some_and(is_at_rest))
}
