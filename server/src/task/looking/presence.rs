//! What has been seen so far of the agent in a task's foreground, which says how to read the next look.

use std::time::Duration;

use medulla_model::time::Timestamp;
use medulla_os::{Process, Tty};

use crate::agents::{Running, is_launching};
use crate::state::{Activity, Verdict};

/// A command that has not come to its agent after this long is not going to.
const AGENT_START: Duration = Duration::from_secs(30);

#[derive(Default)]
pub struct Presence {
    /// The agent's pid.
    pid: Option<u32>,
    has_taken_keys: bool,
    /// Whether it has reported its state, or drawn something that a rule knows.
    has_shown_itself: bool,
    pub has_shown_input_box: bool,
}

impl Presence {
    /// Forgets an agent that has gone.
    pub fn follow(&mut self, running: Option<&Running>) {
        let pid = running.map(|running| running.process.pid);
        if pid != self.pid {
            *self = Self { pid, ..Self::default() };
        }
    }

    pub fn note(&mut self, tty: Tty, verdict: &Verdict) {
        if self.pid.is_some() {
            self.has_taken_keys |= tty.takes_keys && verdict.is_agent;
            self.has_shown_itself |= verdict.is_agent;
            self.has_shown_input_box |= verdict.is_agent && verdict.input_box.is_some();
        }
    }

    pub fn is_new(&self, running: Option<&Running>, now: Timestamp) -> bool {
        !self.has_shown_itself
            && running.is_some_and(|running| now.since(running.process.started_at()) < AGENT_START)
    }

    /// Whether it is busy, and has put away the box that a message would go into.
    pub fn has_hidden_input_box(&self, verdict: &Verdict) -> bool {
        self.has_shown_input_box && verdict.input_box.is_none() && verdict.activity == Activity::Working
    }

    /// Whether it has handed its terminal back, as it does on Ctrl-Z, and nothing else has taken that.
    pub fn is_suspended(&self, tty: Tty) -> bool {
        self.has_taken_keys && !tty.takes_keys && !tty.is_being_read
    }

    /// Whether a message would be lost on an agent that is not up yet. One that has only shown a dialog may start anew.
    pub fn is_starting(&self, job: &[Process], tty: Tty, verdict: &Verdict, now: Timestamp) -> bool {
        let age = |process: &Process| now.since(process.started_at());
        let is_on_its_way = |process: &Process| match self.pid {
            Some(pid) => process.pid == pid && (age(process) < AGENT_START || tty.takes_keys),
            None => age(process) < AGENT_START && is_launching(process, age(process)),
        };
        verdict.activity == Activity::Working
            && !verdict.is_agent
            && !self.has_shown_input_box
            && job.iter().any(is_on_its_way)
    }
}
