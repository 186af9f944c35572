//! When to look at a task. It does no I/O and reads no clock.
//!
//! Output prompts a look, but however it comes, no more than one in each period: what a busy task costs follows the
//! time, and not the number of its writes. A silent task's terminal is checked for a change in how it is set or
//! read, less and less often, and never while it is idle.

use std::time::Duration;

use tokio::time::Instant;

use crate::state::FULL_SCREEN_REST;

/// A look comes this long after output begins, by when most programs have finished drawing.
const PAUSE: Duration = Duration::from_millis(20);

/// The least time from a look to one that output prompts.
const PERIOD: Duration = Duration::from_millis(120);

/// The time from a look that was spoilt to the next.
const RETRY: Duration = Duration::from_secs(1);

/// Output this soon after a keystroke is its echo.
const ECHO: Duration = Duration::from_millis(200);

/// While a task has been silent for less than `silence`, its terminal is checked once in each `period`.
struct Checks {
    silence: Duration,
    period: Duration,
}

const CHECKS: [Checks; 3] = [
    Checks { silence: Duration::from_secs(10), period: Duration::from_millis(150) },
    Checks { silence: Duration::from_secs(120), period: Duration::from_millis(1200) },
    Checks { silence: Duration::MAX, period: Duration::from_millis(4800) },
];

pub struct Schedule {
    /// All tasks count their checks from this, so that the server wakes once for them all.
    beat: Instant,
    /// Set while something has happened that has not been looked at.
    due: Option<Instant>,
    looked_at: Option<Instant>,
    /// The last look that output has caused. One that was asked for does not put off the next.
    paced_at: Option<Instant>,
    checked_at: Instant,
    /// When it last printed of its own accord, or was sent a message.
    printed_at: Instant,
    typed_at: Option<Instant>,
}

impl Schedule {
    pub fn new(beat: Instant, is_at_rest: bool, now: Instant) -> Self {
        let printed_at = if is_at_rest { now - FULL_SCREEN_REST } else { now };
        Self {
            beat,
            due: Some(now + PAUSE),
            looked_at: None,
            paced_at: None,
            checked_at: now,
            printed_at,
            typed_at: None,
        }
    }

    /// While this holds, further output need wake nobody.
    pub fn is_look_due(&self) -> bool {
        self.due.is_some()
    }

    pub fn silent_for(&self, now: Instant) -> Duration {
        now - self.printed_at
    }

    pub fn saw_output(&mut self, at: Instant) {
        if self.typed_at.is_none_or(|typed_at| at >= typed_at + ECHO) {
            self.printed_at = self.printed_at.max(at);
        }
        self.look_by((at + PAUSE).max(self.paced_at.map_or(at, |paced_at| paced_at + PERIOD)));
    }

    /// A person has pressed a key, or the terminal has been resized.
    pub fn typed(&mut self, now: Instant) {
        self.typed_at = Some(now);
        self.look_by(now + PERIOD);
    }

    pub fn sent(&mut self, now: Instant) {
        (self.printed_at, self.paced_at) = (now, None);
    }

    pub fn began_look(&mut self, now: Instant) {
        self.paced_at = self.due.take().map(|_| now).or(self.paced_at);
        self.looked_at = Some(now);
        self.checked_at = now;
    }

    /// A look has found nothing to go by.
    pub fn spoilt(&mut self, now: Instant) {
        self.look_by(now + RETRY);
    }

    pub fn checked(&mut self, now: Instant) {
        self.checked_at = now;
    }

    /// Whether the last look came after the task had been still for long enough to be idle.
    pub fn has_seen_rest(&self) -> bool {
        self.looked_at >= Some(self.printed_at + FULL_SCREEN_REST)
    }

    /// A program that takes keys is also looked at once it has come to rest.
    pub fn look_at(&self, takes_keys: bool) -> Option<Instant> {
        let rest_at = (takes_keys && !self.has_seen_rest()).then_some(self.printed_at + FULL_SCREEN_REST);
        self.due.into_iter().chain(rest_at).min()
    }

    /// When to check on a task that could change without printing. One that is awaited is checked often.
    pub fn check_at(&self, is_awaited: bool) -> Option<Instant> {
        let silence = if is_awaited { Duration::ZERO } else { self.silent_for(self.checked_at) };
        let period = CHECKS.iter().find(|checks| silence < checks.silence)?.period;
        // A check straight after a look would find nothing new, and in a busy task would double the looks.
        let earliest = self.checked_at.max(self.looked_at? + PERIOD);
        let beats = (earliest - self.beat).as_millis() / period.as_millis() + 1;
        self.due.is_none().then(|| self.beat + period * beats as u32)
    }

    fn look_by(&mut self, time: Instant) {
        self.due = Some(self.due.map_or(time, |due| due.min(time)));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const MILLISECOND: Duration = Duration::from_millis(1);

    fn looked_at(start: Instant) -> Schedule {
        let mut schedule = Schedule::new(start, false, start);
        schedule.began_look(start);
        schedule
    }

    #[test]
    fn the_number_of_looks_follows_the_time_and_not_the_writes() {
        for gap in [1, 7, 30, 100] {
            let start = Instant::now();
            let (mut schedule, mut looks) = (looked_at(start), 0);
            for time in 1..=12_000 {
                let now = start + time * MILLISECOND;
                if time % gap == 0 {
                    schedule.saw_output(now);
                }
                if schedule.look_at(true).or(schedule.check_at(true)).is_some_and(|at| at <= now) {
                    schedule.began_look(now);
                    looks += 1;
                }
            }
            assert!((95..=100).contains(&looks), "{looks} looks for a write every {gap} ms");
        }
    }

    #[test]
    fn output_after_a_quiet_time_is_looked_at_promptly_and_again_at_rest() {
        let start = Instant::now();
        let (mut schedule, at) = (looked_at(start), start + Duration::from_secs(60));
        schedule.saw_output(at);
        assert_eq!(schedule.look_at(true), Some(at + PAUSE));
        schedule.began_look(at + PAUSE);
        assert_eq!([schedule.look_at(false), schedule.look_at(true)], [None, Some(at + FULL_SCREEN_REST)]);
        schedule.began_look(at + FULL_SCREEN_REST);
        assert_eq!(schedule.look_at(true), None);
    }

    #[test]
    fn an_echo_does_not_end_a_silence() {
        let start = Instant::now();
        let (mut schedule, at) = (looked_at(start), start + Duration::from_secs(60));
        schedule.typed(at);
        schedule.saw_output(at + MILLISECOND);
        assert_eq!(schedule.silent_for(at), Duration::from_secs(60));
    }

    #[test]
    fn checks_grow_rare_unless_the_task_is_awaited() {
        let start = Instant::now();
        let mut schedule = looked_at(start);
        let gaps = [6_000, 24_000, 240_000].map(|silence| {
            let now = start + silence * MILLISECOND;
            schedule.checked(now);
            [false, true].map(|is_awaited| (schedule.check_at(is_awaited).unwrap() - now).as_millis())
        });
        assert_eq!(gaps, [[150, 150], [1200, 150], [4800, 150]]);
    }
}
