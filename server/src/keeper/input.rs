//! What is waiting to be typed into a task. Nothing is taken twice, though a new server may send it again.

use std::collections::VecDeque;

use super::protocol::Receipt;
use crate::journal::Offset;

/// Answers beyond this much unread input are dropped: the program is not listening.
const MAX_INPUT: usize = 64 << 10;

/// Beyond this much, the owner's input is refused too.
const MAX_OWNERS_INPUT: usize = 16 << 20;

/// How many ids of input are remembered. Only a retry after a crash repeats one.
const REMEMBERED_INPUTS: usize = 32;

#[derive(Default)]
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
        id.into_iter().for_each(|id| self.taken.push_front(id));
        self.taken.truncate(REMEMBERED_INPUTS);
        Receipt::Taken
    }
}
