//! Keeps the number of retractions in proportion to the lines that are kept.
//!
//! A retraction is stored for good, since a reader may come back with any cursor. A program that redraws
//! by deleting rows would add them without end. So once a task has used up its allowance, its retracted
//! lines are spare: new lines take their identities, just as if they had been redrawn in place.

use std::collections::VecDeque;

/// How many more lines a task may retract than it has kept.
const ALLOWANCE: usize = 1024;

#[derive(Debug)]
pub struct Spares<Line> {
    /// How much of the allowance is used.
    used: usize,
    /// The retracted lines beyond it, the oldest first.
    lines: VecDeque<Line>,
}

impl<Line> Default for Spares<Line> {
    fn default() -> Self {
        Self { used: 0, lines: VecDeque::new() }
    }
}

impl<Line> Spares<Line> {
    pub fn note_retracted(&mut self, line: Line) {
        if self.used < ALLOWANCE {
            self.used += 1;
        } else {
            self.lines.push_back(line);
        }
    }

    /// A line that is kept pays for one retraction.
    #[inline]
    pub fn note_kept(&mut self) {
        if self.lines.pop_front().is_none() {
            self.used = self.used.saturating_sub(1);
        }
    }

    pub fn take(&mut self) -> Option<Line> {
        self.lines.pop_back()
    }
}
