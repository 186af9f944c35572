//! Turns verdicts into a state that does not flap, and knows when the state has yet to answer input.

use std::time::Duration;

use medulla_model::prompt::PromptId;
use tokio::time::Instant;
use xxhash_rust::xxh3::xxh3_64;

use super::prompt::{OpenPrompt, Relation, Rest, Touch};
use super::{Activity, Verdict};

/// How long a new verdict must hold before it is believed.
const CONFIRM: Duration = Duration::from_millis(120);

/// How long a program has to react to input before an unchanged state counts as its answer: when it
/// is an agent, when it has printed nothing or is on another machine, and when it has printed.
const GRACE_AGENT: Duration = Duration::from_secs(3);
const GRACE_UNSEEN: Duration = Duration::from_secs(1);
const GRACE_SEEN: Duration = Duration::from_millis(150);

/// How long a state that an earlier server stored must hold.
const GRACE_TAKEN_OVER: Duration = Duration::from_millis(400);

/// How long a busy agent may take to begin the turn that a message has asked for.
const GRACE_TURN: Duration = Duration::from_secs(10);

/// How long a prompt that an earlier server was answering is kept for the answerer to come back to.
const GRACE_ANSWERER: Duration = Duration::from_secs(2);

pub struct Tracker {
    current: Verdict,
    prompt: Option<OpenPrompt>,
    /// What the next prompt's id is made from.
    seed: u64,
    rest: Rest,
    /// A verdict that differs from the current one, and since when.
    candidate: Option<(Activity, Instant)>,
    /// When input was sent to which the state has yet to answer, and how long that may take.
    unanswered: Option<(Instant, Duration)>,
    /// When an agent was sent a message to which its session has no reply yet.
    turn_asked_at: Option<Instant>,
    /// Whether output says that the program is dealing with that input.
    reacts_by_printing: bool,
}

impl Tracker {
    /// `seed` must be random.
    pub fn new(current: Verdict, seed: u64) -> Self {
        Self {
            current,
            prompt: None,
            seed,
            rest: Rest::default(),
            candidate: None,
            unanswered: None,
            turn_asked_at: None,
            reacts_by_printing: false,
        }
    }

    /// For a program that has just started.
    pub fn start_over(&mut self) {
        *self = Self::new(Verdict::assumed(Activity::Working), self.seed);
    }

    pub fn current(&self) -> &Verdict {
        &self.current
    }

    pub fn prompt(&self) -> Option<&OpenPrompt> {
        self.prompt.as_ref()
    }

    /// Whether the current state is known to come after all input.
    pub fn is_settled(&self) -> bool {
        self.unanswered.is_none()
    }

    /// Input has gone in, from a sender who may wait for its effect.
    pub fn sent_input(&mut self, touch: Touch, now: Instant, is_relayed: bool) {
        // A program whose menu is only like an agent's is as quick as any other.
        let is_agent = self.prompt.as_ref().map_or(self.current.is_agent, OpenPrompt::is_in_agent);
        self.prompt.iter_mut().for_each(|prompt| _ = prompt.note_input(touch));
        self.rest.note_input();
        self.unanswered = Some((now, if is_agent { GRACE_AGENT } else { GRACE_UNSEEN }));
        (self.candidate, self.reacts_by_printing) = (None, !is_agent && !is_relayed);
    }

    /// A person has pressed keys.
    pub fn typed(&mut self, touch: Touch, now: Instant, is_relayed: bool) {
        if self.prompt.as_mut().is_some_and(|prompt| prompt.note_input(touch)) {
            self.sent_input(touch, now, is_relayed);
        }
    }

    /// An earlier server may just have sent input.
    pub fn take_over(&mut self, prompt: Option<OpenPrompt>, now: Instant) {
        let grace =
            if prompt.as_ref().is_some_and(OpenPrompt::is_spent) { GRACE_ANSWERER } else { GRACE_TAKEN_OVER };
        (self.unanswered, self.prompt) = (Some((now, grace)), prompt);
    }

    pub fn expect_turn(&mut self, now: Instant) {
        (self.unanswered, self.turn_asked_at) = (Some((now, GRACE_TURN)), Some(now));
    }

    pub fn saw_reply(&mut self, at: Instant) {
        self.turn_asked_at.take_if(|asked_at| at >= *asked_at);
    }

    /// A turn has ended, so the state has answered. After a failure, no reply is to be expected.
    pub fn settle(&mut self, has_failed: bool) {
        self.turn_asked_at.take_if(|_| has_failed);
        if self.turn_asked_at.is_none() && self.prompt.is_none() {
            self.unanswered = None;
        }
    }

    pub fn saw_output(&mut self, now: Instant) {
        if self.unanswered.is_none_or(|(sent, _)| now >= sent) {
            self.prompt.iter_mut().for_each(OpenPrompt::note_output);
        }
        if let Some((sent, grace)) =
            self.unanswered.as_mut().filter(|(sent, _)| now >= *sent && self.reacts_by_printing)
        {
            *grace = (*grace).min(now - *sent + GRACE_SEEN);
        }
    }

    /// Takes in a verdict, and says whether the state or the prompt has changed.
    pub fn observe(&mut self, mut verdict: Verdict, now: Instant) -> bool {
        let has_had_time = self.unanswered.is_none_or(|(sent, grace)| now >= sent + grace);
        let mut is_same_prompt = true;
        self.rest.see(verdict.reading.clone(), now);
        if let Some(reading) = verdict.reading.clone() {
            let relation =
                self.prompt.as_mut().map_or(Relation::Other, |prompt| prompt.relate(&reading, has_had_time));
            is_same_prompt = relation == Relation::Same;
            if !is_same_prompt && self.prompt.as_ref().is_some_and(|prompt| !prompt.has_had_input()) {
                self.rest.note_replaced(now);
            }
            if relation == Relation::Over || relation == Relation::Other && !self.rest.is_long_enough(now) {
                verdict =
                    Verdict::new(Activity::Working, "what it shows is no longer, or not yet, a question");
            }
        }
        if verdict.activity == self.current.activity && (is_same_prompt || verdict.reading.is_none()) {
            self.candidate = None;
            self.end_grace(now);
            self.current = verdict;
            return false;
        }
        let since = self
            .candidate
            .filter(|(activity, _)| *activity == verdict.activity)
            .map_or(now, |(_, since)| since);
        let is_confirmed = now >= since + CONFIRM;
        self.candidate = (!is_confirmed).then_some((verdict.activity, since));
        if is_confirmed {
            self.believe(verdict, now);
        }
        is_confirmed
    }

    fn believe(&mut self, verdict: Verdict, now: Instant) {
        // An agent may rest for a moment between its start-up, its queue and its turn.
        let is_early = self.turn_asked_at.is_some() && verdict.is_agent_at_rest();
        self.unanswered = is_early.then_some((now, GRACE_AGENT));
        self.rest.note_believed(now);
        self.seed = xxh3_64(&self.seed.to_le_bytes());
        let (id, is_dialog) = (PromptId::from_random(self.seed), verdict.is_dialog());
        self.prompt = verdict.reading.clone().map(|reading| match &self.prompt {
            Some(earlier) => earlier.followed_by(id, reading, is_dialog),
            None => OpenPrompt::new(id, reading, is_dialog),
        });
        self.current = verdict;
    }

    /// There was nothing to judge, so what was about to be believed is not.
    pub fn saw_nothing(&mut self, now: Instant) {
        self.candidate = None;
        self.rest.see(None, now);
        self.end_grace(now);
    }

    fn end_grace(&mut self, now: Instant) {
        if self.unanswered.take_if(|(sent, grace)| now >= *sent + *grace).is_some() {
            self.turn_asked_at = None;
        }
    }

    /// When another verdict is needed, whatever the task does.
    pub fn look_again_at(&self) -> Option<Instant> {
        let confirm = self.candidate.map(|(_, since)| since + CONFIRM).or(self.rest.due());
        confirm.or(self.unanswered.map(|(sent, grace)| sent + grace))
    }
}

#[cfg(test)]
mod tests {
    use super::Activity::*;
    use super::*;

    fn verdict(activity: Activity) -> Verdict {
        Verdict { is_agent: true, ..Verdict::new(activity, "") }
    }

    #[test]
    fn a_blip_changes_nothing() {
        let (mut tracker, start) = (Tracker::new(verdict(Working), 0), Instant::now());
        let changes = [(0, Idle), (100, Working), (150, Idle), (250, Idle), (270, Idle), (400, Idle)]
            .map(|(time, activity)| tracker.observe(verdict(activity), start + Duration::from_millis(time)));
        assert_eq!(changes, [false, false, false, false, true, false]);
    }

    #[test]
    fn the_state_from_before_input_is_not_its_answer() {
        let (mut tracker, start) = (Tracker::new(verdict(Idle), 0), Instant::now());
        let mut settled_after = |sent: bool, time, activity| {
            let now = start + Duration::from_millis(time);
            if sent {
                tracker.sent_input(Touch::Submitted, now, false);
            }
            tracker.saw_output(now);
            tracker.observe(verdict(activity), now);
            tracker.is_settled()
        };
        assert!(
            !settled_after(true, 0, Idle)
                && !settled_after(false, 900, Idle)
                && !settled_after(false, 950, Working)
        );
        assert!(settled_after(false, 1100, Working));
        assert!(!settled_after(true, 2000, Working) && settled_after(false, 5000, Working));
    }
}
