//! What there is to know about a task.

use std::cmp::{Ordering, Reverse};
use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::codec::named::anything;
use crate::prompt::Prompt;
use crate::screen::Size;
use crate::text::is_unprintable;
use crate::time::{Rev, Timestamp};

/// A task's permanent identity: 48 random bits, written as 12 hexadecimal digits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct TaskId(pub u64);

impl TaskId {
    /// The id made from the low bits of a random number.
    pub fn from_random(bits: u64) -> Self {
        Self(bits & ((1 << 48) - 1))
    }

    /// The id that `text` spells, if it spells one.
    pub fn parse(text: &str) -> Option<Self> {
        let digits = text.len() == 12 && text.bytes().all(|byte| byte.is_ascii_hexdigit());
        u64::from_str_radix(text, 16).ok().filter(|_| digits).map(Self)
    }
}

impl fmt::Display for TaskId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:012x}", self.0)
    }
}

/// A name that is safe to show and cannot be mistaken for an option or a link.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct TaskName(String);

/// A name that breaks the rules for names.
#[derive(Debug, thiserror::Error)]
#[error(
    "a name has 1 to 64 printable characters, no ':' or '/', no '-' at its start and no space at either end"
)]
pub struct BadName;

impl TaskName {
    const MAX_CHARS: usize = 64;

    fn allows(c: char) -> bool {
        !is_unprintable(c) && c != ':' && c != '/'
    }

    /// The `nth` choice of name for a task that runs `program`: `vim`, `vim-2`, `vim-3`…
    pub fn for_program(program: &str, nth: u32) -> Self {
        let file = program.rsplit('/').next().unwrap_or_default();
        let stem: String = file.chars().filter(|&c| Self::allows(c)).take(Self::MAX_CHARS / 2).collect();
        let stem = stem.trim_matches(|c: char| c == '-' || c.is_whitespace());
        let stem = if stem.is_empty() { "task" } else { stem };
        Self(if nth > 1 { format!("{stem}-{nth}") } else { stem.to_owned() })
    }

    /// The name as text.
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl TryFrom<String> for TaskName {
    type Error = BadName;

    fn try_from(name: String) -> Result<Self, BadName> {
        let valid = (1..=Self::MAX_CHARS).contains(&name.chars().count())
            && name.chars().all(Self::allows)
            && !name.starts_with('-')
            && name.trim() == name;
        if valid { Ok(Self(name)) } else { Err(BadName) }
    }
}

impl FromStr for TaskName {
    type Err = BadName;

    fn from_str(name: &str) -> Result<Self, BadName> {
        name.to_owned().try_into()
    }
}

impl fmt::Display for TaskName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// How a task's program ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Exit {
    /// It exited with this status.
    Code(u8),
    /// This signal ended it.
    Signal(u8),
}

impl Exit {
    /// The status that a shell would report.
    pub fn shell_status(self) -> u8 {
        match self {
            Self::Code(code) => code,
            Self::Signal(signal) => signal.saturating_add(128),
        }
    }
}

/// Where a task is in its life.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum State {
    /// Recorded, with its program about to start.
    Starting,
    /// Its program is busy.
    Working,
    /// Its program is blocked on a person.
    Waiting,
    /// Its program is at its prompt.
    Idle,
    /// Its program ended, and all of its output is stored.
    Exited(Exit),
    /// The keeper or the machine went down under it.
    Lost,
    /// An idle agent whose process has been released. Input starts it again.
    Parked,
    /// One of a later release. It counts as live.
    #[serde(untagged, deserialize_with = "anything")]
    Unknown,
}

impl State {
    /// The word that listings use.
    pub fn name(self) -> &'static str {
        match self {
            Self::Starting => "starting",
            Self::Working => "working",
            Self::Waiting => "waiting",
            Self::Idle => "idle",
            Self::Exited(_) => "exited",
            Self::Lost => "lost",
            Self::Parked => "parked",
            Self::Unknown => "unknown",
        }
    }

    /// The exit code, and the signal, of which a task that has exited has one.
    pub fn code_and_signal(self) -> (Option<u8>, Option<u8>) {
        match self {
            Self::Exited(Exit::Code(code)) => (Some(code), None),
            Self::Exited(Exit::Signal(signal)) => (None, Some(signal)),
            _ => (None, None),
        }
    }

    /// Whether the task can print nothing more.
    pub fn has_ended(self) -> bool {
        matches!(self, Self::Exited(_) | Self::Lost)
    }
}

/// How a turn or a task ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    /// It finished.
    Done,
    /// It met an error.
    Failed,
    /// It met a usage limit.
    Limited,
    /// Someone stopped its turn.
    Interrupted,
    /// It was ended by `kill`.
    Killed,
    /// One of a later release.
    #[serde(untagged, deserialize_with = "anything")]
    Unknown,
}

impl Outcome {
    /// The word that listings use.
    pub fn name(self) -> &'static str {
        match self {
            Self::Done => "done",
            Self::Failed => "failed",
            Self::Limited => "limited",
            Self::Interrupted => "interrupted",
            Self::Killed => "killed",
            Self::Unknown => "unknown",
        }
    }

    /// Whether the work was left undone, and not by anyone's wish.
    pub fn is_failure(self) -> bool {
        matches!(self, Self::Failed | Self::Limited)
    }
}

/// A task, as viewers see it. It holds nothing of the task's environment.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct TaskInfo {
    /// Its identity.
    pub id: TaskId,
    /// Its name, which a later task may reuse.
    pub name: TaskName,
    /// Where it is in its life.
    pub state: State,
    /// When it came into that state.
    pub state_since: Timestamp,
    /// What it is waiting for, in one line.
    pub question: Option<String>,
    /// The same in full.
    #[serde(default)]
    pub prompt: Option<Prompt>,
    /// How its last turn or its program ended, unless it is at work.
    #[serde(default)]
    pub outcome: Option<Outcome>,
    /// The start of its last answer, or its error.
    #[serde(default)]
    pub summary: Option<String>,
    /// Whether its owner has yet to look at that outcome.
    #[serde(default)]
    pub unseen: bool,
    /// How many turns it has finished.
    #[serde(default)]
    pub turns: u32,
    /// Where its foreground program is now.
    #[serde(default)]
    pub directory: Option<String>,
    /// The git branch there.
    #[serde(default)]
    pub branch: Option<String>,
    /// The name of the agent that runs in it, or that did when it was parked or ended.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub agent: Option<String>,
    /// Its program's process id, while that runs.
    pub pid: Option<u32>,
    /// Its program and arguments, with bytes that are not UTF-8 replaced.
    pub command: Vec<String>,
    /// The directory that it started in, likewise.
    pub cwd: String,
    /// The size of its terminal.
    pub size: Size,
    /// The task that started it.
    pub parent: Option<TaskId>,
    /// When it started.
    pub created_at: Timestamp,
    /// A cursor that is past everything in its transcript so far.
    pub rev: Rev,
    /// How many watch it through links, if it is shared. Only the owner is told.
    pub watchers: Option<u32>,
    /// The processes that still run, if it was lost. Only the owner is told.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub survivors: Vec<u32>,
}

impl TaskInfo {
    /// The order of every list: waiting tasks from the one that has waited longest, then unseen failures and
    /// other unseen outcomes from the latest, then idle tasks, the other live ones, and the ended from the latest.
    pub fn by_need(&self, other: &Self) -> Ordering {
        let need = |task: &Self| {
            let latest = Some(Reverse(task.state_since));
            match task.state {
                State::Waiting => (0, Some(task.state_since), None),
                _ if task.unseen && task.outcome.is_some_and(Outcome::is_failure) => (1, None, latest),
                _ if task.unseen => (2, None, latest),
                State::Idle => (3, None, None),
                state => (4, None, latest.filter(|_| state.has_ended())),
            }
        };
        need(self).cmp(&need(other))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_follow_the_rules() {
        for good in ["build", "端末 2", "a.b_c-d"] {
            assert!(good.parse::<TaskName>().is_ok(), "{good}");
        }
        for bad in ["", "-a", " a", "a:b", "a/b", "a\x1b[2J", "a\n", &"x".repeat(65)] {
            assert!(bad.parse::<TaskName>().is_err(), "{bad:?}");
        }
    }

    #[test]
    fn a_default_name_is_always_valid() {
        for (program, nth, name) in
            [("/bin/vim", 1, "vim"), ("./a:b\x1b", 2, "ab-2"), ("-", 1, "task"), ("dir/", 3, "task-3")]
        {
            assert_eq!(TaskName::for_program(program, nth), name.parse().unwrap());
        }
    }

    #[test]
    fn an_id_reads_back_in_either_case() {
        let id = TaskId::from_random(0xffff_00ab_cdef_0123);
        assert_eq!(id.to_string(), "00abcdef0123");
        assert_eq!(TaskId::parse("00ABCDEF0123"), Some(id));
        assert_eq!(TaskId::parse("+0abcdef0123"), None);
    }
}
