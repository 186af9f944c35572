//! What is waiting to be typed into a task. Nothing is taken twice, though a new server may send it again.

use std::collections::VecDeque;

use serde::{Deserialize, Serialize};

use crate::journal::Offset;
use crate::keeper::protocol::Receipt;

/// Answers beyond this much unread input are dropped: the program is not listening.
const MAX_INPUT: usize = 64 << 10;

/// Beyond this much, the owner's input is refused too.
const MAX_OWNERS_INPUT: usize = 16 << 20;

/// How many ids of input are remembered, in half a megabyte at most. Only a retry after a crash repeats one, and
/// it is far more than can go in ahead of that retry.
const REMEMBERED_INPUTS: usize = 1 << 16;

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Input {
    pub waiting: VecDeque<u8>,
    answered: Offset,
    taken: VecDeque<u64>,
}

impl Input {
    /// Takes the terminal's answers to the output up to `offset`.
    pub fn answer(&mut self, offset: Offset, bytes: Vec<u8>) {
        if offset > self.answered && self.waiting.len() < MAX_INPUT {
            self.answered = offset;
            self.waiting.extend(bytes);
        }
    }

    /// Takes the owner's input, unless it has taken it before.
    pub fn take(&mut self, id: Option<u64>, bytes: Vec<u8>) -> Receipt {
        if id.is_some_and(|id| self.taken.contains(&id)) {
            return Receipt::Taken;
        } else if self.waiting.len() + bytes.len() > MAX_OWNERS_INPUT {
            return Receipt::Full;
        }
        self.waiting.extend(bytes);
        if let Some(id) = id {
            self.taken.truncate(REMEMBERED_INPUTS - 1);
            self.taken.push_front(id);
        }
        Receipt::Taken
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_retry_is_known_after_many_other_inputs_and_memory_is_bounded() {
        let mut input = Input { taken: (2..=REMEMBERED_INPUTS as u64).collect(), ..Input::default() };
        let oldest = REMEMBERED_INPUTS as u64;
        for id in [1, 1, oldest] {
            assert_eq!(input.take(Some(id), b"x".into()), Receipt::Taken);
        }
        assert_eq!(input.waiting, b"x");

        input.take(Some(oldest + 1), b"y".into());
        assert_eq!(input.taken.len(), REMEMBERED_INPUTS);
    }
}
