//! Decides what is typed into a task, and when. It does no I/O and reads no clock.
//!
//! Submissions go in one at a time and in order, each checked against a look at the task that began after the
//! input before it. A person's keys do not wait for them.

use std::collections::VecDeque;
use std::time::Duration;

use tokio::time::Instant;

use super::delivery::{Delivery, Move};
use super::draft::Draft;
use super::submission::{Scene, Submission, SubmissionId, Untyped};
use crate::keeper::protocol::Receipt;
use crate::state::{Activity, Touch};
use crate::task::life::Life;

/// How many submissions may wait: for a task that is awake, and for one that is not.
const MAX_WAITING: usize = 1000;
const MAX_WAITING_TO_WAKE: usize = 16;

/// An agent joins or reorders messages that come closer together than this.
const MESSAGE_GAP: Duration = Duration::from_millis(300);

/// An idle agent has this long to begin the turn that a message has asked for.
const TURN_BEGINS_WITHIN: Duration = Duration::from_secs(1);

/// An agent shows what was typed within this time, so only then does an empty input box say anything.
const ECHO: Duration = Duration::from_millis(500);

/// How soon a submission that is kept is tried again.
const RETRY: Duration = Duration::from_millis(200);

/// After so long in which the queue has not moved, its senders are told.
const PATIENCE: Duration = Duration::from_secs(60);

/// What the queue's owner is to do.
#[derive(Debug, PartialEq, Eq)]
pub enum Step {
    /// Hand these bytes to the keeper, and bring back its receipt for this id.
    Type(SubmissionId, String),
    /// Tell its senders. Unless it is held, it has left the queue.
    Answer(SubmissionId, Result<(), Untyped>),
}

struct Queued {
    submission: Submission,
    /// It came while the task was dormant, so it waits for the prompt.
    needs_prompt: bool,
    /// Its sender has been told that it is kept. So it is never withdrawn, and waits where another would be refused.
    is_held: bool,
    /// Its text is in an agent's input box, or on its way there. It is never withdrawn either.
    delivery: Option<Delivery>,
}

/// Bytes whose receipt is awaited.
struct Handed {
    entry: Queued,
    /// The keeper takes each id once, so each step of a delivery has its own.
    id: SubmissionId,
    bytes: String,
}

pub struct InputQueue {
    waiting: VecDeque<Queued>,
    handed: Option<Handed>,
    draft: Draft,
    /// When input last went in that was no part of an answer.
    disturbed_at: Option<Instant>,
    /// When input last went in, or a submission came to an empty queue. An earlier look is out of date.
    moved_at: Instant,
    /// When an agent was last sent input, or last seen to be unready for a message.
    occupied_at: Option<Instant>,
    retry_at: Option<Instant>,
    /// Since when senders have been waiting without any being answered.
    stuck_since: Option<Instant>,
    /// Whether a submission has been turned away because of those that wait for the task to wake.
    has_overflowed: bool,
}

impl InputQueue {
    /// Takes over the draft and the held submissions of an earlier server.
    pub fn new(has_draft: bool, held: Vec<Submission>, now: Instant) -> Self {
        let entry = |submission| Queued { submission, needs_prompt: true, is_held: true, delivery: None };
        Self {
            waiting: held.into_iter().map(entry).collect(),
            handed: None,
            draft: Draft::taken_over(has_draft),
            disturbed_at: None,
            moved_at: now,
            occupied_at: None,
            retry_at: None,
            stuck_since: None,
            has_overflowed: false,
        }
    }

    pub fn has_draft(&self) -> bool {
        self.draft.exists()
    }

    pub fn is_empty(&self) -> bool {
        self.waiting.is_empty() && self.handed.is_none()
    }

    /// Whether a sender is waiting for the task to wake.
    pub fn wants_waking(&self) -> bool {
        self.waiting.iter().any(|entry| entry.needs_prompt && (!entry.is_held || self.has_overflowed))
    }

    pub fn held(&self) -> impl Iterator<Item = &Submission> {
        let entries = self.handed.iter().map(|handed| &handed.entry).chain(&self.waiting);
        entries.filter(|entry| entry.is_held).map(|entry| &entry.submission)
    }

    /// Adds a submission, unless it is here already.
    pub fn push(&mut self, submission: Submission, life: &Life, now: Instant) -> Result<(), Untyped> {
        if let Some(known) = self.waiting.iter_mut().find(|entry| entry.submission.id == submission.id) {
            // Its sender has not heard that it is kept.
            known.is_held = false;
        } else if self.handed.as_ref().is_none_or(|handed| handed.entry.submission.id != submission.id) {
            if self.waiting.len() >= if life.is_dormant() { MAX_WAITING_TO_WAKE } else { MAX_WAITING } {
                self.has_overflowed = life.is_dormant();
                return Err(Untyped::TooMany);
            }
            if self.next_up(life).is_none() {
                self.moved_at = now;
            }
            self.waiting.push_back(Queued {
                submission,
                needs_prompt: life.is_dormant(),
                is_held: false,
                delivery: None,
            });
        }
        self.stuck_since.get_or_insert(now);
        Ok(())
    }

    /// Drops a submission whose senders have all gone, unless that is too late.
    pub fn withdraw(&mut self, id: SubmissionId) {
        self.waiting.retain(|entry| entry.submission.id != id || entry.is_held || entry.delivery.is_some());
    }

    /// Drops the submission that the keeper cannot be handed, and gives its id.
    pub fn take_back(&mut self) -> Option<SubmissionId> {
        Some(self.handed.take()?.entry.submission.id)
    }

    /// Drops a submission that the keeper cannot keep.
    pub fn discard(&mut self, id: SubmissionId) {
        self.waiting.retain(|entry| entry.submission.id != id);
        self.handed.take_if(|handed| handed.entry.submission.id == id);
    }

    /// A person has pressed keys, which go in at once.
    pub fn person_typed(&mut self, bytes: &[u8], now: Instant) {
        self.draft.note(bytes, true);
        self.disturbed_at = Some(now);
        self.moved_at = now;
    }

    pub fn draft_was_taken(&mut self) {
        self.draft = Draft::default();
    }

    /// An agent's input box has been seen, which is better evidence than any keys.
    pub fn saw_input_box(&mut self, has_draft: bool, now: Instant) {
        if has_draft || now >= self.moved_at + ECHO {
            self.draft.saw(has_draft);
        }
    }

    pub fn saw_agent_unready(&mut self, now: Instant) {
        self.occupied_at = Some(now);
    }

    /// When it needs a [`Scene`], if it can get on with one.
    pub fn scene_wanted_at(&self, life: &Life) -> Option<Instant> {
        let entry = &self.waiting[self.next_up(life)?];
        if let Some(delivery) = &entry.delivery {
            return Some(delivery.due);
        }
        // Another's arrow key must have been drawn before the highlight is believed.
        if entry.submission.is_answer() {
            return Some(self.moved_at).max(self.disturbed_at.map(|at| at + MESSAGE_GAP));
        }
        let is_yet_to_begin = life.verdict().activity == Activity::Idle && !life.is_settled();
        let gap = if is_yet_to_begin { TURN_BEGINS_WITHIN } else { MESSAGE_GAP };
        let free_at = self.occupied_at.filter(|_| entry.submission.text.is_some()).map(|at| at + gap);
        Some(self.moved_at).max(free_at).max(self.retry_at.filter(|_| entry.is_held))
    }

    /// The submission whose turn it is.
    pub fn next(&self, life: &Life) -> Option<&Submission> {
        self.next_up(life).map(|place| &self.waiting[place].submission)
    }

    /// Checks the next submission against what the task shows, and types it in the same step.
    pub fn advance(&mut self, scene: &Scene, life: &Life, now: Instant) -> Option<Step> {
        self.scene_wanted_at(life).filter(|&wanted_at| wanted_at <= scene.began)?;
        let place = self.next_up(life)?;
        let Queued { submission, delivery, is_held, .. } = &mut self.waiting[place];
        if !scene.is_current && !submission.is_blind() {
            return None;
        }
        let typing = match delivery {
            Some(delivery) => match delivery.advance(submission, scene, now) {
                Ok(Move::Wait) => return None,
                Ok(Move::PressKeys) => submission.encode_keys(scene).map(Some),
                finished => finished.map(|_| None),
            },
            None => submission.check(scene, life.prompt(), self.draft).and_then(|()| {
                let (text, keys) = (submission.encode_text(scene)?, submission.encode_keys(scene)?);
                *delivery = Delivery::begin(submission, scene, now);
                let is_text_alone = delivery.as_ref().is_some_and(|delivery| delivery.presses == 0);
                Ok(Some(if is_text_alone { text } else { text + &keys }))
            }),
        };
        if *is_held && matches!(typing, Err(Untyped::Dialog(_) | Untyped::Unmet | Untyped::Draft)) {
            self.retry_at = Some(now + RETRY);
            return None;
        }
        let entry = self.waiting.remove(place)?;
        let id = entry.submission.id;
        if entry.needs_prompt {
            self.has_overflowed = false;
            self.waiting.iter_mut().for_each(|later| later.needs_prompt = false);
        }
        self.stuck_since = Some(now);
        let Ok(Some(bytes)) = typing else { return Some(Step::Answer(id, typing.map(drop))) };
        self.draft.note(bytes.as_bytes(), false);
        self.disturbed_at = if entry.submission.is_answer() { self.disturbed_at } else { Some(now) };
        self.occupied_at = life.is_agent().then_some(now);
        self.moved_at = now;
        let id =
            entry.delivery.as_ref().map_or(id, |delivery| id.wrapping_add(delivery.presses).wrapping_sub(1));
        self.handed = Some(Handed { entry, id, bytes: bytes.clone() });
        Some(Step::Type(id, bytes))
    }

    /// The message that has just been typed.
    pub fn handed_message(&self) -> Option<&str> {
        self.handed.as_ref()?.entry.submission.message()
    }

    /// What has just been typed does this to a prompt.
    pub fn touch(&self) -> Option<Touch> {
        self.handed.as_ref().map(|handed| handed.entry.submission.touch(handed.bytes.as_bytes()))
    }

    /// Whether what has just been typed asks an agent for a turn.
    pub fn has_asked_for_turn(&self) -> bool {
        self.handed
            .as_ref()
            .is_some_and(|handed| handed.entry.delivery.is_some() && !handed.entry.submission.is_command())
    }

    /// The step whose receipt has not come, for a keeper that may not have had it.
    pub fn unconfirmed(&self) -> Option<Step> {
        self.handed.as_ref().map(|handed| Step::Type(handed.id, handed.bytes.clone()))
    }

    pub fn receive(&mut self, id: SubmissionId, receipt: Receipt, now: Instant) -> Option<Step> {
        let mut entry = self.handed.take_if(|handed| handed.id == id)?.entry;
        let id = entry.submission.id;
        self.moved_at = now;
        entry.delivery.take_if(|_| receipt != Receipt::Taken);
        match receipt {
            Receipt::Taken if entry.delivery.is_some() => {}
            Receipt::Taken => return Some(Step::Answer(id, Ok(()))),
            Receipt::Full if !entry.is_held => return Some(Step::Answer(id, Err(Untyped::NotReading))),
            Receipt::Full => self.retry_at = Some(now + RETRY),
            Receipt::Dormant => entry.needs_prompt = true,
        }
        self.waiting.push_front(entry);
        None
    }

    /// Keeps all that waits for the task to wake, which it has not, for this reason.
    pub fn hold(&mut self, why: &str) -> Vec<Step> {
        let mut steps = Vec::new();
        self.has_overflowed = false;
        for entry in self.waiting.iter_mut().filter(|entry| entry.needs_prompt) {
            entry.is_held = true;
            steps.push(Step::Answer(entry.submission.id, Err(Untyped::Held(why.into()))));
        }
        steps
    }

    /// When to [`give_up`](Self::give_up), if any sender is still waiting then.
    pub fn give_up_at(&self) -> Option<Instant> {
        self.stuck_since.map(|since| since + PATIENCE)
    }

    /// Nobody is waiting for an answer.
    pub fn senders_left(&mut self) {
        self.stuck_since = None;
    }

    /// Answers every sender.
    pub fn give_up(&mut self) -> Vec<Step> {
        self.stuck_since = None;
        let mut steps = self.hold("it has not reached its prompt within a minute");
        for entry in self.waiting.iter().filter(|entry| !entry.needs_prompt) {
            let why = if entry.is_held {
                Untyped::Held("it is not at its prompt".into())
            } else {
                Untyped::NeverReady
            };
            steps.push(Step::Answer(entry.submission.id, Err(why)));
        }
        self.waiting.retain(|entry| entry.is_held);
        if let Some(Handed { entry, .. }) = &self.handed {
            steps.push(Step::Answer(entry.submission.id, Err(Untyped::Unconfirmed)));
        }
        steps
    }

    /// The place of the submission whose turn it is.
    fn next_up(&self, life: &Life) -> Option<usize> {
        if self.handed.is_some() || life.is_dormant() {
            return None;
        }
        let verdict = life.verdict();
        if let Some(delivering) = self.waiting.iter().position(|entry| entry.delivery.is_some()) {
            return Some(delivering);
        }
        let is_blocked = |entry: &Queued| {
            entry.needs_prompt && verdict.activity != Activity::Idle
                || entry.is_held && entry.submission.text.is_some() && verdict.is_dialog()
        };
        // Those that are blocked may be waiting for this very answer, or for a turn to be interrupted.
        let may_overtake =
            |entry: &Queued| verdict.activity == Activity::Waiting || entry.submission.text.is_none();
        match is_blocked(self.waiting.front()?) {
            false => Some(0),
            true => self.waiting.iter().position(|entry| !is_blocked(entry) && may_overtake(entry)),
        }
    }
}
