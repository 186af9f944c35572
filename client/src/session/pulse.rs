//! Tells a server that is slow from one that does not answer. It reads no clock.
//!
//! Silence is counted in beats, each set from when the last was noticed. So however long this
//! process was itself suspended or held up, that counts for one beat, and the server is not blamed.

use std::time::Duration;

use tokio::time::Instant;

const BEAT: Duration = Duration::from_secs(1);

/// How many beats a ping may go unanswered.
const PATIENT_BEATS: u32 = 4;

/// While pings are all that there is to say, they come further apart, up to this.
const LONGEST_REST: Duration = Duration::from_secs(10);

#[derive(Debug, PartialEq, Eq)]
pub enum Beat {
    Ping,
    Wait,
    /// The server does not answer. No beat follows until it does.
    Alarm,
}

pub struct Pulse {
    due: Option<Instant>,
    /// Beats since the server was last heard.
    silent_beats: u32,
    rest: Duration,
}

impl Pulse {
    pub fn new(now: Instant) -> Self {
        Self { due: Some(now + BEAT), silent_beats: 0, rest: BEAT }
    }

    /// When to [`Self::beat`].
    pub fn due(&self) -> Option<Instant> {
        self.due
    }

    pub fn heard(&mut self, now: Instant) {
        if self.silent_beats > 0 {
            self.rest = (self.rest * 2).min(LONGEST_REST);
        }
        self.silent_beats = 0;
        self.due = Some(now + self.rest);
    }

    /// Notes that somebody now waits for the server, who should soon learn if that is in vain.
    pub fn asked(&mut self, now: Instant) {
        self.rest = BEAT;
        self.due = self.due.map(|due| due.min(now + BEAT));
    }

    pub fn beat(&mut self, now: Instant) -> Beat {
        self.silent_beats += 1;
        let is_patient = self.silent_beats <= PATIENT_BEATS;
        self.due = is_patient.then_some(now + BEAT);
        match self.silent_beats {
            1 => Beat::Ping,
            _ if is_patient => Beat::Wait,
            _ => Beat::Alarm,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn next_beat(pulse: &mut Pulse) -> Option<Beat> {
        pulse.due().map(|due| pulse.beat(due))
    }

    #[test]
    fn silence_brings_one_ping_and_then_one_alarm() {
        let mut pulse = Pulse::new(Instant::now());
        let beats: Vec<_> = std::iter::from_fn(|| next_beat(&mut pulse)).collect();
        assert_eq!(beats, [Beat::Ping, Beat::Wait, Beat::Wait, Beat::Wait, Beat::Alarm]);
        pulse.heard(Instant::now());
        assert_eq!(next_beat(&mut pulse), Some(Beat::Ping));
    }

    #[test]
    fn a_server_that_answers_pings_is_asked_less_and_less_until_something_is_wanted() {
        let mut now = Instant::now();
        let mut pulse = Pulse::new(now);
        for _ in 0..20 {
            now = pulse.due().unwrap();
            assert_eq!(pulse.beat(now), Beat::Ping);
            pulse.heard(now);
        }
        assert_eq!(pulse.due(), Some(now + LONGEST_REST));
        pulse.asked(now);
        assert_eq!(pulse.due(), Some(now + BEAT));
    }

    #[test]
    fn an_hour_suspended_is_one_beat() {
        let mut pulse = Pulse::new(Instant::now());
        assert_eq!(next_beat(&mut pulse), Some(Beat::Ping));
        let continued = Instant::now() + Duration::from_secs(3600);
        assert_eq!((pulse.beat(continued), pulse.due()), (Beat::Wait, Some(continued + BEAT)));
    }
}
