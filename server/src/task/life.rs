//! A live task's life cycle, and the one place that says which [`State`] it is in. It does no I/O and reads no clock.
//!
//! ```text
//! Starting ─▶ Running ─▶ Parking ─▶ Parked ─▶ Waking ─▶ Woken ─▶ Running
//!                                     ▲─────────┴─────────┘ it did not come up
//! ```
//!
//! A task can end in any phase. That is the end of its journal, and of this.

use std::time::Duration;

use medulla_model::task::State;
use tokio::time::Instant;

use super::turns::{TurnEvidence, Turns};
use crate::state::{Activity, OpenPrompt, Touch, Tracker, Verdict};
use crate::store::{Standing, TimeLimits};

/// Those that have a program have its pid.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Phase {
    /// The keeper has been told to start it.
    Starting,
    Running(u32),
    /// Its processes have been told to go.
    Parking(u32),
    Parked,
    /// The keeper has been told to start it again.
    Waking,
    /// It has started again, and is not yet at its prompt.
    Woken(u32),
}

/// What a task brings with it, besides its standing.
#[derive(Clone, Copy, Default)]
pub struct Legacy {
    /// Its command gives its agent something to do.
    pub has_first_prompt: bool,
    /// An earlier server may have answered the prompt that it is at.
    pub was_answered: bool,
}

pub struct Life {
    phase: Phase,
    tracker: Tracker,
    turns: Turns,
    limits: TimeLimits,
    /// Since when it has been left alone, as far as parking goes.
    unused_since: Instant,
    /// When it or a descendant last printed or changed state, unless a stall has been raised since.
    progress_at: Option<Instant>,
}

impl Life {
    /// Takes up a task where the store has it. The ids of its prompts come from `seed`, which must be random.
    pub fn new(stored: &Standing, limits: TimeLimits, legacy: Legacy, seed: u64, now: Instant) -> Self {
        let phase = match (stored.state, stored.pid) {
            (State::Parked, _) => Phase::Parked,
            (_, None) => Phase::Starting,
            (State::Starting, Some(pid)) => Phase::Woken(pid),
            (_, Some(pid)) => Phase::Running(pid),
        };
        let activity = match stored.state {
            State::Waiting => Activity::Waiting,
            State::Idle => Activity::Idle,
            _ => Activity::Working,
        };
        let mut tracker = Tracker::new(Verdict::assumed(activity), seed);
        if activity != Activity::Working {
            tracker.take_over(
                stored.asked.clone().map(|asked| OpenPrompt::taken_over(asked, legacy.was_answered)),
                now,
            );
        }
        let turns = Turns::new(stored.last_turn.clone(), legacy.has_first_prompt);
        Self { phase, tracker, turns, limits, unused_since: now, progress_at: Some(now) }
    }

    pub fn phase(&self) -> Phase {
        self.phase
    }

    pub fn pid(&self) -> Option<u32> {
        match self.phase {
            Phase::Running(pid) | Phase::Parking(pid) | Phase::Woken(pid) => Some(pid),
            Phase::Starting | Phase::Parked | Phase::Waking => None,
        }
    }

    pub fn state(&self) -> State {
        match self.phase {
            Phase::Starting | Phase::Woken(_) => State::Starting,
            Phase::Running(_) | Phase::Parking(_) => self.verdict().activity.into(),
            Phase::Parked | Phase::Waking => State::Parked,
        }
    }

    pub fn standing(&self) -> Standing {
        let asked = self.prompt().map(|prompt| prompt.asked.clone());
        Standing { state: self.state(), pid: self.pid(), asked, last_turn: self.turns.last.clone() }
    }

    /// The prompt that it is believed to be at.
    pub fn prompt(&self) -> Option<&OpenPrompt> {
        self.tracker.prompt()
    }

    /// The verdict that is believed.
    pub fn verdict(&self) -> &Verdict {
        self.tracker.current()
    }

    /// Whether it is parked, or on its way there or back.
    pub fn is_dormant(&self) -> bool {
        !matches!(self.phase, Phase::Starting | Phase::Running(_))
    }

    /// Only agents are ever parked.
    pub fn is_agent(&self) -> bool {
        self.is_dormant() || self.verdict().is_agent
    }

    /// Whether its state is known to come after all that was sent to it.
    pub fn is_settled(&self) -> bool {
        self.tracker.is_settled()
    }

    /// The journal says that a program has started. A replay says so again of the one that is known.
    pub fn program_started(&mut self, pid: u32, now: Instant) {
        match self.phase {
            _ if self.pid() == Some(pid) => {}
            Phase::Parked | Phase::Waking => self.begin_anew(Phase::Woken(pid), now),
            _ => self.begin_anew(Phase::Running(pid), now),
        }
    }

    /// The journal says that it is parked. Gives whether that ends a try to wake it.
    pub fn program_parked(&mut self, now: Instant) -> bool {
        let was_waking = matches!(self.phase, Phase::Waking | Phase::Woken(_));
        self.begin_anew(Phase::Parked, now);
        was_waking
    }

    pub fn begin_parking(&mut self) {
        if let Phase::Running(pid) = self.phase {
            self.phase = Phase::Parking(pid);
        }
    }

    pub fn begin_waking(&mut self) {
        if self.phase == Phase::Parked {
            self.phase = Phase::Waking;
        }
    }

    /// The keeper may never have been told to wake it.
    pub fn cancel_waking(&mut self) {
        if self.phase == Phase::Waking {
            self.phase = Phase::Parked;
        }
    }

    /// Takes in a verdict on the program with this pid, or that there was nothing to judge. Gives whether the
    /// state or the prompt has changed.
    pub fn observe(
        &mut self,
        pid: Option<u32>,
        verdict: Option<&Verdict>,
        turn: &TurnEvidence,
        now: Instant,
    ) -> bool {
        let counts = |verdict: &&Verdict| match self.phase {
            Phase::Running(_) => true,
            // A woken agent is starting until it is at its prompt, or asks something.
            Phase::Woken(_) => verdict.activity == Activity::Waiting || verdict.is_agent_at_rest(),
            _ => false,
        };
        if pid != self.pid() {
            return false;
        }
        let Some(verdict) = verdict.filter(counts) else {
            self.tracker.saw_nothing(now);
            self.turns.saw_nothing();
            return false;
        };
        let mut verdict = verdict.clone();
        if self.turns.is_yet_to_begin(&verdict, turn, now) {
            (verdict.activity, verdict.reason) =
                (Activity::Working, "it has yet to answer its first prompt".into());
        }
        let seen = verdict.activity;
        let has_changed = self.tracker.observe(verdict, now);
        let (believed, is_settled) = (self.tracker.current(), self.tracker.is_settled());
        if believed.activity != seen {
            self.turns.saw_nothing();
        } else if self.turns.observe(believed, turn, is_settled, now) {
            self.tracker.settle(turn.ending.as_ref().is_some_and(|ending| ending.outcome.is_failure()));
        }
        if has_changed {
            if let Phase::Woken(pid) = self.phase {
                self.phase = Phase::Running(pid);
            }
            self.unused_since = now;
            self.made_progress(now);
        }
        has_changed
    }

    /// Input has been sent, to which the state has yet to answer.
    pub fn sent_input(&mut self, touch: Touch, now: Instant, is_relayed: bool) {
        self.note_request(touch);
        self.tracker.sent_input(touch, now, is_relayed);
    }

    /// A person has pressed keys.
    pub fn typed(&mut self, touch: Touch, now: Instant, is_relayed: bool) {
        self.note_request(touch);
        self.tracker.typed(touch, now, is_relayed);
    }

    /// Enter at an agent's input box gives it something to do.
    fn note_request(&mut self, touch: Touch) {
        if touch == Touch::Submitted && self.verdict().is_agent && !self.verdict().is_dialog() {
            self.turns.asked();
        }
    }

    /// That input was a message, for which an agent is going to work.
    pub fn expect_turn(&mut self, now: Instant) {
        self.tracker.expect_turn(now);
    }

    /// Its agent's session has a reply from this time.
    pub fn saw_reply(&mut self, at: Instant) {
        self.tracker.saw_reply(at);
    }

    pub fn saw_output(&mut self, at: Instant) {
        self.tracker.saw_output(at);
        self.made_progress(at);
    }

    pub fn made_progress(&mut self, at: Instant) {
        self.progress_at = self.progress_at.max(Some(at));
    }

    /// When another verdict is needed, whatever the task does.
    pub fn look_again_at(&self) -> Option<Instant> {
        self.tracker.look_again_at().into_iter().chain(self.turns.look_again_at()).min()
    }

    /// When it will have worked in silence for as long as it may.
    pub fn stall_at(&self) -> Option<Instant> {
        let at = self.progress_at? + self.limits.stall_after?;
        (self.state() == State::Working).then_some(at)
    }

    /// For how long it has been silent, if that makes a stall. One silence makes only one.
    pub fn take_stall(&mut self, now: Instant) -> Option<Duration> {
        self.stall_at().filter(|&at| at <= now)?;
        self.progress_at = None;
        self.limits.stall_after
    }

    /// When to see whether it can be parked.
    pub fn park_at(&self) -> Option<Instant> {
        let at = self.unused_since + self.limits.park_after?;
        (matches!(self.phase, Phase::Running(_)) && self.state() == State::Idle).then_some(at)
    }

    /// Whatever keeps it from being parked now may have passed later.
    pub fn put_off_parking(&mut self, now: Instant) {
        self.unused_since = now;
    }

    fn begin_anew(&mut self, phase: Phase, now: Instant) {
        self.phase = phase;
        self.tracker.start_over();
        self.turns.saw_nothing();
        self.made_progress(now);
    }
}

#[cfg(test)]
pub mod tests {
    use super::*;
    use crate::state::tests::reading_of;

    pub const SECOND: Duration = Duration::from_secs(1);

    pub fn agent(activity: Activity) -> Verdict {
        let reading = (activity == Activity::Waiting).then(|| reading_of("Allow?\n❯ Yes\n  No"));
        Verdict { reading, is_agent: true, ..Verdict::new(activity, "") }
    }

    impl Life {
        /// An agent with the pid 7, which may be silent for 30 s and idle for 60.
        pub fn of_agent(activity: Activity, now: Instant) -> Self {
            let limits = TimeLimits { stall_after: Some(30 * SECOND), park_after: Some(60 * SECOND) };
            let mut life =
                Self::new(&Standing::new(State::Starting, None), limits, Legacy::default(), 0, now);
            life.program_started(7, now);
            life.show(&agent(activity), now);
            life
        }

        /// It has shown this for long enough to be believed.
        pub fn show(&mut self, verdict: &Verdict, now: Instant) {
            self.observe(self.pid(), Some(verdict), &TurnEvidence::default(), now - SECOND);
            self.observe(self.pid(), Some(verdict), &TurnEvidence::default(), now);
        }
    }

    #[test]
    fn a_woken_agent_is_starting_until_it_is_at_its_prompt_or_asks() {
        for (shown, state) in [(Activity::Idle, State::Idle), (Activity::Waiting, State::Waiting)] {
            let now = Instant::now();
            let mut life = Life::of_agent(Activity::Idle, now);
            life.begin_parking();
            life.show(&agent(Activity::Working), now);
            assert_eq!((life.state(), life.is_dormant()), (State::Idle, true));
            assert!(!life.program_parked(now));
            life.begin_waking();
            assert_eq!(life.standing(), Standing::new(State::Parked, None));

            life.program_started(8, now);
            life.show(&agent(Activity::Working), now);
            life.show(&Verdict { is_agent: false, ..agent(Activity::Idle) }, now);
            assert_eq!((life.state(), life.is_dormant()), (State::Starting, true));
            life.show(&agent(shown), now);
            assert_eq!((life.state(), life.phase()), (state, Phase::Running(8)));
        }
    }

    #[test]
    fn being_parked_again_is_a_failure_to_wake_with_or_without_a_program() {
        let now = Instant::now();
        let mut life = Life::of_agent(Activity::Idle, now);
        life.program_parked(now);
        assert!(!life.program_parked(now));
        life.begin_waking();
        assert!(life.program_parked(now));
        life.program_started(8, now);
        assert!(life.program_parked(now));
    }

    #[test]
    fn every_standing_is_taken_up_as_it_was_stored_and_a_replay_changes_nothing() {
        let now = Instant::now();
        for (state, pid, asked) in [
            (State::Starting, None, None),
            (State::Starting, Some(7), None),
            (State::Working, Some(7), None),
            (State::Waiting, Some(7), Life::of_agent(Activity::Waiting, now).standing().asked),
            (State::Idle, Some(7), None),
            (State::Parked, None, None),
        ] {
            let stored = Standing { asked, ..Standing::new(state, pid) };
            let mut life = Life::new(&stored, TimeLimits::default(), Legacy::default(), 1, now);
            if let Some(pid) = pid {
                life.program_started(pid, now);
            }
            assert_eq!(life.standing(), stored);
        }
    }

    #[test]
    fn a_verdict_on_an_earlier_program_is_ignored() {
        let now = Instant::now();
        let mut life = Life::of_agent(Activity::Working, now);
        for at in [now, now + SECOND] {
            assert!(!life.observe(Some(6), Some(&agent(Activity::Idle)), &TurnEvidence::default(), at));
        }
        assert_eq!(life.state(), State::Working);
    }

    #[test]
    fn one_silence_at_work_is_one_stall() {
        let start = Instant::now();
        let mut life = Life::of_agent(Activity::Working, start);
        life.made_progress(start + 10 * SECOND);
        let stalls = [39, 40, 500].map(|seconds| life.take_stall(start + seconds * SECOND));
        assert_eq!(stalls, [None, Some(30 * SECOND), None]);
        life.saw_output(start + 500 * SECOND);
        assert_eq!(life.stall_at(), Some(start + 530 * SECOND));
        life.show(&agent(Activity::Idle), start + 510 * SECOND);
        assert_eq!(life.stall_at(), None);
    }

    #[test]
    fn only_time_spent_idle_counts_towards_parking() {
        let start = Instant::now();
        let mut life = Life::of_agent(Activity::Working, start);
        assert_eq!(life.park_at(), None);
        life.show(&agent(Activity::Idle), start + 100 * SECOND);
        assert_eq!(life.park_at(), Some(start + 160 * SECOND));
        life.put_off_parking(start + 160 * SECOND);
        assert_eq!(life.park_at(), Some(start + 220 * SECOND));
        life.begin_parking();
        assert_eq!(life.park_at(), None);
    }
}
