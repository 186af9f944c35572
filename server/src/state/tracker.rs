//! Turns verdicts into a state that does not flap, and knows when the state has yet to answer input.

use std::time::Duration;

use tokio::time::Instant;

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

pub struct Tracker {
    current: Verdict,
    /// A verdict that differs from the current one, and since when.
    candidate: Option<(Activity, Instant)>,
    /// When input was sent to which the state has yet to answer, and how long that may take.
    unanswered: Option<(Instant, Duration)>,
    /// When an agent was sent a message to which its session has no reply yet.
    turn_asked_at: Option<Instant>,
    is_relayed: bool,
}

impl Tracker {
    pub fn new(current: Verdict) -> Self {
        Self { current, candidate: None, unanswered: None, turn_asked_at: None, is_relayed: false }
    }

    pub fn current(&self) -> &Verdict {
        &self.current
    }

    /// Whether the current state is known to come after all input.
    pub fn is_settled(&self) -> bool {
        self.unanswered.is_none()
    }

    pub fn sent_input(&mut self, now: Instant, is_relayed: bool) {
        let grace = if self.current.is_agent { GRACE_AGENT } else { GRACE_UNSEEN };
        (self.unanswered, self.candidate, self.is_relayed) = (Some((now, grace)), None, is_relayed);
    }

    /// An earlier server may just have sent input.
    pub fn taken_over(&mut self, now: Instant) {
        self.unanswered = Some((now, GRACE_TAKEN_OVER));
    }

    pub fn expect_turn(&mut self, now: Instant) {
        (self.unanswered, self.turn_asked_at) = (Some((now, GRACE_TURN)), Some(now));
    }

    pub fn saw_reply(&mut self, at: Instant) {
        self.turn_asked_at.take_if(|asked_at| at >= *asked_at);
    }

    pub fn saw_output(&mut self, now: Instant) {
        if let Some((sent, grace)) = &mut self.unanswered
            && now >= *sent
            && !self.current.is_agent
            && !self.is_relayed
        {
            *grace = (*grace).min(now - *sent + GRACE_SEEN);
        }
    }

    /// Takes in a verdict, and says whether the state or the question has changed.
    pub fn observe(&mut self, verdict: Verdict, now: Instant) -> bool {
        // The echo of an answer, and a dialog that is wrapped anew, are not new questions.
        let is_same_question = match (&self.current.question, &verdict.question) {
            (Some(old), Some(new)) => {
                new.starts_with(old.as_str()) || old.ends_with(new.as_str()) || new.ends_with(old.as_str())
            }
            (old, new) => old == new,
        };
        if verdict.activity == self.current.activity && is_same_question {
            self.candidate = None;
            self.end_grace(now);
            self.current = Verdict { question: self.current.question.take(), ..verdict };
            return false;
        }
        let since = self
            .candidate
            .filter(|(activity, _)| *activity == verdict.activity)
            .map_or(now, |(_, since)| since);
        let is_confirmed = now >= since + CONFIRM;
        self.candidate = (!is_confirmed).then_some((verdict.activity, since));
        if is_confirmed {
            // An agent may rest for a moment between its start-up, its queue and its turn.
            let is_early = self.turn_asked_at.is_some() && verdict.is_agent_at_rest();
            self.unanswered = is_early.then_some((now, GRACE_AGENT));
            self.current = verdict;
        }
        is_confirmed
    }

    /// There was nothing to judge, so what was about to be believed is not.
    pub fn saw_nothing(&mut self, now: Instant) {
        self.candidate = None;
        self.end_grace(now);
    }

    fn end_grace(&mut self, now: Instant) {
        if self.unanswered.take_if(|(sent, grace)| now >= *sent + *grace).is_some() {
            self.turn_asked_at = None;
        }
    }

    /// When another verdict is needed, whatever the task does.
    pub fn look_again_at(&self) -> Option<Instant> {
        let confirm = self.candidate.map(|(_, since)| since + CONFIRM);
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
        let (mut tracker, start) = (Tracker::new(verdict(Working)), Instant::now());
        let changes = [(0, Idle), (100, Working), (150, Idle), (250, Idle), (270, Idle), (400, Idle)]
            .map(|(time, activity)| tracker.observe(verdict(activity), start + Duration::from_millis(time)));
        assert_eq!(changes, [false, false, false, false, true, false]);
    }

    #[test]
    fn the_state_from_before_input_is_not_its_answer() {
        let (mut tracker, start) = (Tracker::new(verdict(Idle)), Instant::now());
        let mut settled_after = |sent: bool, time, activity| {
            let now = start + Duration::from_millis(time);
            if sent {
                tracker.sent_input(now, false);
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
