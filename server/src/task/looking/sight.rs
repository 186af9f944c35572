//! What one look at a task has found.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use medulla_model::screen::Screen;
use medulla_os::{Tty, Unknown};

use crate::state::{Evidence, Verdict};
use crate::task::turns::TurnEvidence;

pub struct Sight {
    /// The program that was looked at.
    pub pid: Option<u32>,
    /// Between a program's end and the journal's word of it, there is none.
    pub has_program: bool,
    /// What the system would not tell of it.
    pub unknown: Option<Unknown>,
    pub verdict: Verdict,
    pub evidence: Evidence,
    pub turn: TurnEvidence,
    pub screen: Arc<Screen>,
    /// The last of its foreground processes.
    pub innermost: Option<u32>,
    /// Its terminal's device and settings, if they are known.
    pub terminal: Option<(PathBuf, Tty)>,
    /// Whether an agent would lose a message, as one that is on its way would.
    pub is_agent_unready: bool,
    /// Whether its agent has begun a turn whose session may yet be found.
    pub is_binding: bool,
    /// How long ago its agent last replied, by its session.
    pub reply_age: Option<Duration>,
    /// Where its conversation comes from, or why it has none.
    pub conversation: String,
}

impl Sight {
    /// Whether the system may tell more another time, as when it was short of files.
    pub fn is_spoilt(&self) -> bool {
        self.unknown.as_ref().is_some_and(|unknown| !unknown.is_forbidden())
    }

    /// The verdict, if it is one to change a state on.
    pub fn sound_verdict(&self) -> Option<&Verdict> {
        (self.has_program && !self.is_spoilt()).then_some(&self.verdict)
    }
}
