//! Counts a task's turns, and keeps how the last one ended. It does no I/O and reads no clock.

use std::time::Duration;

use medulla_model::task::Outcome;
use tokio::time::Instant;

use crate::conversation::Ending;
use crate::state::{Activity, Verdict};
use crate::store::LastTurn;

/// For so long after an agent has come to rest, its session may have yet to say how its turn ended.
const RECORDING: Duration = Duration::from_millis(1500);
const RECORDING_CHECK: Duration = Duration::from_millis(150);

/// An agent that has been at rest for this long is not going to take up the prompt that it was started with.
const FIRST_TURN_BEGINS: Duration = Duration::from_secs(5);

/// What a look has found of a task's turns.
#[derive(Clone, Default)]
pub struct TurnEvidence {
    pub ending: Option<Ending>,
    pub has_session: bool,
}

pub struct Turns {
    pub last: LastTurn,
    /// Whether it has been given something, and whether it has worked, since that turn ended.
    was_asked: bool,
    has_worked: bool,
    /// Whether it has yet to answer a prompt on its command line.
    owes_first_turn: bool,
    /// When it came to rest with either outstanding, and when it was last seen so.
    rest: Option<(Instant, Instant)>,
}

impl Turns {
    pub fn new(last: LastTurn, has_first_prompt: bool) -> Self {
        Self {
            last,
            was_asked: has_first_prompt,
            has_worked: false,
            owes_first_turn: has_first_prompt,
            rest: None,
        }
    }

    pub fn asked(&mut self) {
        (self.was_asked, self.rest) = (true, None);
    }

    /// Whether an agent that seems at rest is only on its way to its first prompt.
    pub fn is_yet_to_begin(&mut self, seen: &Verdict, evidence: &TurnEvidence, now: Instant) -> bool {
        if !self.owes_first_turn {
            return false;
        } else if !seen.is_agent_at_rest() {
            self.rest = None;
            return false;
        }
        let (since, _) = self.note_rest(now);
        let has_ended = evidence.ending.as_ref().is_some_and(|ending| !ending.is_tentative);
        self.owes_first_turn = !has_ended && now < since + FIRST_TURN_BEGINS;
        self.owes_first_turn
    }

    /// Takes in what is believed of the task. Says whether a turn has ended.
    pub fn observe(
        &mut self,
        believed: &Verdict,
        evidence: &TurnEvidence,
        is_settled: bool,
        now: Instant,
    ) -> bool {
        let is_at_input_box = believed.activity == Activity::Waiting && believed.input_box.is_some();
        if believed.activity != Activity::Idle && !is_at_input_box {
            self.has_worked |= believed.is_agent && !self.owes_first_turn;
            self.rest.take_if(|_| !self.owes_first_turn);
            return false;
        }
        let is_open = self.was_asked || self.has_worked;
        let is_late = is_open && now >= self.note_rest(now).0 + RECORDING && is_settled;
        let fresh = evidence.ending.clone().filter(|ending| ending.mark != self.last.mark);
        // An agent that medulla knows may work as it starts, with nothing to do.
        let has_had_turn =
            believed.is_agent && self.has_worked && (self.was_asked || believed.agent.is_none());
        let (mark, outcome, summary) = match fresh {
            Some(ending) if !ending.is_tentative || is_late => (ending.mark, ending.outcome, ending.summary),
            None if has_had_turn && !evidence.has_session && (is_late || believed.agent.is_none()) => {
                (self.last.mark, Outcome::Done, None)
            }
            _ => {
                if is_late {
                    self.close();
                }
                return false;
            }
        };
        // Without anything in between, this is only more exact word of the same turn.
        let is_new = is_open || self.last.outcome.is_none();
        self.last =
            LastTurn { count: self.last.count + u32::from(is_new), mark, outcome: Some(outcome), summary };
        self.close();
        is_new
    }

    /// When another look is needed, whatever the task does.
    pub fn look_again_at(&self) -> Option<Instant> {
        self.rest.map(|(_, seen_at)| seen_at + RECORDING_CHECK)
    }

    /// There was nothing to judge.
    pub fn saw_nothing(&mut self) {
        self.rest = None;
    }

    fn note_rest(&mut self, now: Instant) -> (Instant, Instant) {
        *self.rest.insert((self.rest.map_or(now, |(since, _)| since), now))
    }

    fn close(&mut self) {
        (self.was_asked, self.has_worked, self.owes_first_turn, self.rest) = (false, false, false, None);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::state::Activity::{Idle, Working};
    use crate::task::life::tests::{SECOND, agent};

    fn known(activity: Activity) -> Verdict {
        Verdict { agent: crate::agents::named("codex"), ..agent(activity) }
    }

    fn ended(mark: i64, outcome: Outcome, is_tentative: bool) -> TurnEvidence {
        TurnEvidence {
            ending: Some(Ending { mark, outcome, summary: None, is_tentative }),
            has_session: true,
        }
    }

    #[test]
    fn starting_up_is_no_turn() {
        let (mut turns, now) = (Turns::new(LastTurn::default(), false), Instant::now());
        for (activity, at) in [(Working, now), (Idle, now), (Idle, now + 2 * SECOND)] {
            assert!(!turns.observe(&known(activity), &TurnEvidence::default(), true, at));
        }
        assert_eq!((turns.look_again_at(), turns.last), (None, LastTurn::default()));
    }

    #[test]
    fn a_turn_counts_once_however_its_ending_is_learnt() {
        let (mut turns, now) = (Turns::new(LastTurn::default(), false), Instant::now());
        turns.asked();
        let mut see = |evidence, at| (turns.observe(&known(Idle), &evidence, true, at), turns.last.outcome);
        assert_eq!(see(ended(1, Outcome::Interrupted, true), now), (false, None));
        assert_eq!(see(ended(-1, Outcome::Failed, false), now), (true, Some(Outcome::Failed)));
        assert_eq!(see(ended(2, Outcome::Limited, false), now), (false, Some(Outcome::Limited)));
        turns.asked();
        let ends = [now, now + 2 * SECOND]
            .map(|at| turns.observe(&known(Idle), &ended(3, Outcome::Interrupted, true), true, at));
        assert_eq!((ends, turns.last.count), ([false, true], 2));
    }

    #[test]
    fn an_agent_with_a_first_prompt_is_not_at_rest_until_it_has_answered_or_plainly_will_not() {
        for (evidence, after) in
            [(ended(2, Outcome::Done, false), SECOND), (TurnEvidence::default(), 5 * SECOND)]
        {
            let (mut turns, now) = (Turns::new(LastTurn::default(), true), Instant::now());
            assert!(turns.is_yet_to_begin(&known(Idle), &TurnEvidence::default(), now));
            assert!(!turns.is_yet_to_begin(&known(Idle), &evidence, now + after));
        }
    }
}
