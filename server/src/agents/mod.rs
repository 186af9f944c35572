//! Coding agents. All that is particular to one is in its file here, and in its screen rules under `rules/`.

mod binding;
mod claude;
mod codex;
mod copilot;
mod gemini;
mod opencode;
mod pi;
mod reading;
mod recognition;
mod resuming;

use std::fmt;
use std::path::{Path, PathBuf};

use anyhow::Result;
pub use binding::{Ambiguity, Binding, Clues, Turn};
use medulla_model::input::Key;
pub use reading::{Batches, Bookmark, Entry, Opening};
pub use recognition::{Running, is_launching};
use resuming::{Arguments, Syntax};
pub use resuming::{Launch, Past};

/// Where a screen could be that of several, the first counts.
pub const AGENTS: [&dyn Agent; 6] =
    [&opencode::Opencode, &gemini::Gemini, &copilot::Copilot, &pi::Pi, &codex::Codex, &claude::Claude];

/// Every method may block on files.
pub trait Agent: Sync {
    fn profile(&self) -> &'static Profile;

    /// The session that a running one is writing, on evidence that no other conversation can share. A failure says
    /// why there is none.
    fn bind(&self, running: &Running, clues: &Clues) -> Result<Binding>;

    /// The sessions in a file, if that is one of this agent's.
    fn sessions_in(&self, file: &Path) -> Result<Vec<Opening>>;

    /// The messages of a session from a bookmark on. Any of them may have been given before, under the same id.
    fn read(&self, session: &Session, from: &Bookmark) -> Result<Batches>;

    /// Where a session is now, unless it has been deleted.
    fn locate(&self, session: &Session) -> Option<Session> {
        session.file.is_file().then(|| session.clone())
    }

    /// Changes the arguments that it was started with, so that it may do no more than when it was last seen.
    /// Gives the directory to start it in, unless that is the task's own.
    fn restore(&self, arguments: &mut Arguments, past: &Past) -> Result<Option<PathBuf>>;

    /// The words that make it continue a session. They go before its other arguments.
    fn resuming(&self, session: &Session) -> Vec<String>;

    /// Whether it is going to prompt itself, which it can do only while its process runs.
    fn has_schedule(&self, _session: &Session) -> Result<bool> {
        Ok(false)
    }
}

/// What is fixed about an agent.
pub struct Profile {
    /// As `ls` gives it, and the store keeps it. It is also the name of its program.
    pub name: &'static str,
    /// As people know it.
    pub title: &'static str,
    /// Its npm package.
    pub package: &'static str,
    /// The text of its file under `rules/`.
    pub rules: &'static str,
    pub submitting: Submitting,
    /// The keys that end a turn.
    pub interrupt: &'static [Key],
    /// The variable that names the session in the commands that it runs, if those may run outside the task.
    pub session_variable: Option<&'static str>,
    pub syntax: Syntax,
}

/// When Enter is pressed after a message has been pasted.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Submitting {
    #[default]
    AtOnce,
    /// Any sooner, it would be taken for a part of the paste, or overtake that.
    OnceShown,
}

/// One conversation of an agent's.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Session {
    pub file: PathBuf,
    /// What the agent calls it.
    pub id: String,
}

pub fn named(name: &str) -> Option<&'static dyn Agent> {
    AGENTS.into_iter().find(|agent| agent.profile().name == name)
}

impl PartialEq for dyn Agent {
    fn eq(&self, other: &Self) -> bool {
        self.profile().name == other.profile().name
    }
}

impl Eq for dyn Agent {}

impl fmt::Debug for dyn Agent {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.profile().name)
    }
}
