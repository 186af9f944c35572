//! What is known of a task at one moment, apart from its screen.

use std::time::Duration;

use medulla_os::{Process, Tty};

use super::prompt::{EarlierPrompts, PendingCall};
use super::rules::{Attention, Program};
use crate::agents::Agent;
use crate::emulator::{Flow, ReportedState, StatusReport};

/// These pass all input on to another terminal: one of this machine, and one elsewhere.
const LOCAL_RELAYS: [&str; 5] = ["sudo", "su", "doas", "run0", "script"];
const REMOTE_RELAYS: [&str; 5] = ["ssh", "mosh-client", "docker", "podman", "kubectl"];

/// An agent that has drawn nothing for this long is up, though its settings may hide what would show that.
const START_UP_SILENCE: Duration = Duration::from_secs(8);

/// The processes that have the terminal's foreground.
#[derive(Clone, Debug, Default)]
pub struct Foreground {
    /// Parents first.
    pub names: Vec<String>,
    /// The only one was started with no script or command to run.
    pub is_bare: bool,
    pub is_polling: bool,
    /// A signal has stopped one of them, or a child that one waits for.
    pub is_stopped: bool,
}

impl Foreground {
    pub fn of(job: &[Process]) -> Self {
        let has_only_flags = |words: Vec<String>| words.iter().skip(1).all(|word| word.starts_with('-'));
        Self {
            names: job.iter().map(|process| process.name.clone()).collect(),
            is_bare: matches!(job, [only] if only.arguments().is_ok_and(has_only_flags)),
            is_polling: job.last().is_some_and(|process| process.is_polling() == Ok(true)),
            is_stopped: job.last().is_some_and(|process| process.is_held_by_signal() == Ok(true)),
        }
    }

    pub fn has_local_relay(&self) -> bool {
        self.names.iter().any(|name| LOCAL_RELAYS.contains(&name.as_str()))
    }

    pub fn has_remote_relay(&self) -> bool {
        self.names.iter().any(|name| REMOTE_RELAYS.contains(&name.as_str()))
    }
}

pub struct Evidence {
    pub report: Option<StatusReport>,
    pub tty: Tty,
    pub foreground: Foreground,
    /// The agent among those processes, and whether it has ever shown its input box.
    pub agent: Option<&'static dyn Agent>,
    pub has_shown_input_box: bool,
    /// Whether it is new, and has not yet shown that it is up.
    pub is_agent_new: bool,
    /// How long ago it last printed of its own accord.
    pub silent_for: Duration,
    /// The calls that its agent's session has no results for.
    pub calls: Vec<PendingCall>,
    pub earlier: EarlierPrompts,
    pub flow: Flow,
}

impl Evidence {
    pub(super) fn attention(&self) -> Attention {
        match (self.tty.takes_keys || self.tty.is_being_read, self.foreground.is_polling) {
            (true, _) => Attention::Input,
            (false, true) => Attention::Polling,
            (false, false) => Attention::Nothing,
        }
    }

    pub(super) fn reported(&self) -> Option<&ReportedState> {
        self.report.as_ref().map(|report| &report.state)
    }

    pub(super) fn program(&self) -> Program {
        let may_be_starting = self.is_agent_new && self.silent_for < START_UP_SILENCE;
        Program { attention: self.attention(), agent: self.agent, may_be_starting }
    }

    pub(super) fn runs(&self, programs: &[&str]) -> bool {
        self.foreground.names.last().is_some_and(|name| programs.contains(&name.as_str()))
    }
}
