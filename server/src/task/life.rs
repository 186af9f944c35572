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

use crate::state::{Activity, Tracker, Verdict};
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

pub struct Life {
    phase: Phase,
    tracker: Tracker,
    limits: TimeLimits,
    /// Since when it has been left alone, as far as parking goes.
    unused_since: Instant,
    /// When it or a descendant last printed or changed state, unless a stall has been raised since.
    progress_at: Option<Instant>,
}

impl Life {
    /// Takes up a task where the store has it.
    pub fn new(stored: &Standing, limits: TimeLimits, now: Instant) -> Self {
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
        let mut tracker = Tracker::new(Verdict::assumed(activity, stored.question.clone()));
        if activity != Activity::Working {
            tracker.taken_over(now);
        }
        Self { phase, tracker, limits, unused_since: now, progress_at: Some(now) }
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
        Standing { state: self.state(), pid: self.pid(), question: self.verdict().question.clone() }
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
    /// state or the question has changed.
    pub fn observe(&mut self, pid: Option<u32>, verdict: Option<&Verdict>, now: Instant) -> bool {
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
            return false;
        };
        let has_changed = self.tracker.observe(verdict.clone(), now);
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
    pub fn sent_input(&mut self, now: Instant, is_relayed: bool) {
        self.tracker.sent_input(now, is_relayed);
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
        self.tracker.look_again_at()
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
        self.tracker = Tracker::new(Verdict::assumed(Activity::Working, None));
        self.made_progress(now);
    }
}

#[cfg(test)]
pub mod tests {
    use super::*;

    pub const SECOND: Duration = Duration::from_secs(1);

    pub fn agent(activity: Activity) -> Verdict {
        let question = (activity == Activity::Waiting).then(|| "Allow?".into());
        Verdict { question, is_agent: true, ..Verdict::new(activity, "") }
    }

    impl Life {
        /// An agent with the pid 7, which may be silent for 30 s and idle for 60.
        pub fn of_agent(activity: Activity, now: Instant) -> Self {
            let limits = TimeLimits { stall_after: Some(30 * SECOND), park_after: Some(60 * SECOND) };
            let mut life =
                Self::new(&Standing { state: State::Starting, pid: None, question: None }, limits, now);
            life.program_started(7, now);
            life.show(&agent(activity), now);
            life
        }

        /// It has shown this for long enough to be believed.
        pub fn show(&mut self, verdict: &Verdict, now: Instant) {
            self.observe(self.pid(), Some(verdict), now - SECOND);
            self.observe(self.pid(), Some(verdict), now);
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
            assert_eq!(life.standing(), Standing { state: State::Parked, pid: None, question: None });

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
        for (state, pid, question) in [
            (State::Starting, None, None),
            (State::Starting, Some(7), None),
            (State::Working, Some(7), None),
            (State::Waiting, Some(7), Some("Allow?".to_owned())),
            (State::Idle, Some(7), None),
            (State::Parked, None, None),
        ] {
            let stored = Standing { state, pid, question };
            let mut life = Life::new(&stored, TimeLimits::default(), now);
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
            assert!(!life.observe(Some(6), Some(&agent(Activity::Idle)), at));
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
