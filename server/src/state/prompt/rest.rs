//! A prompt is at rest. This tells one from a spinner or a log, which keep changing with nobody answering.

use std::sync::Arc;
use std::time::Duration;

use tokio::time::Instant;

use super::reading::Reading;

/// After it has just shown something else, a program must rest for this long.
const LEAST: Duration = Duration::from_millis(120);

/// After a faint prompt that went by itself, the next must last so many times as long, up to this.
const GROWTH: u32 = 4;
const MOST: Duration = Duration::from_secs(60);

#[derive(Default)]
pub struct Rest {
    /// What the last look read, and since when looks have read that.
    last: Option<(Arc<Reading>, Instant)>,
    /// Whether the look before those read another prompt.
    follows_another: bool,
    believed_at: Option<Instant>,
    /// How long a faint prompt must have rested.
    owed: Duration,
    due: Option<Instant>,
}

impl Rest {
    pub fn see(&mut self, reading: Option<Arc<Reading>>, now: Instant) {
        let last = self.last.take();
        let since = last.as_ref().zip(reading.as_ref()).filter(|((last, _), reading)| last.is_same(reading));
        let since = since.map(|((_, since), _)| *since);
        self.follows_another = if since.is_some() { self.follows_another } else { last.is_some() };
        (self.last, self.due) = (reading.map(|reading| (reading, since.unwrap_or(now))), None);
    }

    pub fn is_long_enough(&mut self, now: Instant) -> bool {
        let Some((reading, since)) = &self.last else { return true };
        let is_certain = reading.is_in_agent || reading.tty.is_being_read;
        let least = if self.follows_another && !is_certain { LEAST } else { Duration::ZERO };
        let due = *since + if reading.is_faint { self.owed.max(least) } else { least };
        self.due = Some(due).filter(|&due| now < due);
        self.due.is_none()
    }

    /// When what was last read will have rested for long enough, if it has not.
    pub fn due(&self) -> Option<Instant> {
        self.due
    }

    pub fn note_believed(&mut self, now: Instant) {
        self.believed_at = Some(now);
    }

    /// What was believed to be a prompt has given way to another, with no input.
    pub fn note_replaced(&mut self, now: Instant) {
        if let Some(lasted) = self.believed_at.take().map(|at| now - at) {
            self.owed = if lasted < MOST {
                ((lasted + LEAST + self.owed) * GROWTH).min(MOST)
            } else {
                Duration::ZERO
            };
        }
    }

    pub fn note_input(&mut self) {
        self.owed = Duration::ZERO;
    }
}
