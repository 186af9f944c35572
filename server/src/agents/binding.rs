//! Ties a terminal to a session when nothing names the process: by the prompt that both have, at the same moment.

use std::collections::HashSet;
use std::fs;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use medulla_model::time::Timestamp;
use medulla_model::transcript::{MessageKind, Role};

use super::reading::jsonl;
use super::{Agent, Bookmark, Entry, Opening, Session};

/// How long before a turn shows on screen its prompt may be recorded, how long after it usually is, and how long
/// either may take on a busy machine.
const PROMPT_BEFORE_TURN: Duration = Duration::from_secs(1);
const PROMPT_AFTER_TURN: Duration = Duration::from_secs(2);
const SLOWEST: Duration = Duration::from_secs(10);

/// For how long after a turn begins its screens are searched for its prompt.
const PROMPT_SHOWN: Duration = Duration::from_secs(1);

/// How much of the end of a prompt must have been on screen.
const PROMPT_END_CHARS: usize = 40;

/// A prompt with fewer letters could be a part of any text, so it must have had a row to itself.
const TELLING_CHARS: usize = 12;

/// A gap this wide parts a conversation from the sidebar beside it.
const GUTTER: &str = "   ";

pub struct Binding {
    pub session: Session,
    /// How it is known.
    pub evidence: &'static str,
}

/// What a terminal knows that may lead to its session.
#[derive(Clone, Default)]
pub struct Clues {
    /// The one that its agent was last found to write.
    pub bound: Option<Session>,
    pub turn: Option<Turn>,
    /// Those of other tasks' agents.
    pub taken: Vec<Session>,
}

/// A conversation has begun, and which session has it cannot be told.
#[derive(Debug, thiserror::Error)]
#[error("{count} {title} sessions began a turn with the same prompt at the same time")]
pub struct Ambiguity {
    count: usize,
    title: &'static str,
}

/// The start of a turn, as the terminal saw it.
#[derive(Clone, Debug)]
pub struct Turn {
    began: Timestamp,
    /// When its prompt may have been recorded.
    window: Range<Timestamp>,
    /// The letters and digits on the screens of that time.
    shown: String,
    /// Their rows, without any sidebar.
    rows: HashSet<String>,
    has_paused: bool,
}

impl Turn {
    /// One that was first seen at `began`, and had not begun at `rested`.
    pub fn new(began: Timestamp, rested: Timestamp) -> Self {
        let earliest = rested.clamp(began - SLOWEST, began - PROMPT_BEFORE_TURN);
        Self {
            began,
            window: earliest..began + PROMPT_AFTER_TURN,
            shown: String::new(),
            rows: HashSet::new(),
            has_paused: false,
        }
    }

    /// Notes whether it was still going on at some time, and what the screen showed.
    pub fn observe(&mut self, at: Timestamp, is_going_on: bool, screen: impl FnOnce() -> String) {
        if !self.has_paused {
            self.window.end = at.clamp(self.window.end, self.began + SLOWEST);
        }
        self.has_paused |= !is_going_on;
        if at.since(self.began) < PROMPT_SHOWN {
            let screen = screen();
            let left_column = screen.lines().filter_map(|row| row.trim_start().split(GUTTER).next());
            self.rows.extend(left_column.clone().map(String::from));
            self.shown.extend(letters(&screen).chain(left_column.flat_map(letters)));
        }
    }

    /// Whether its prompt should have been recorded by now.
    pub fn is_ripe(&self, now: Timestamp) -> bool {
        self.has_paused || now.since(self.began) >= PROMPT_AFTER_TURN
    }

    /// Whether no later prompt can be its own.
    pub fn is_closed(&self) -> bool {
        self.has_paused || self.window.end >= self.began + SLOWEST
    }

    /// No session that was last written before this has its prompt.
    pub fn earliest(&self) -> Timestamp {
        self.window.start
    }

    fn began_with(&self, entry: &Entry) -> bool {
        let mut ending: Vec<_> = letters(&entry.text).rev().take(PROMPT_END_CHARS).collect();
        ending.reverse();
        let last_line = entry.text.lines().last().unwrap_or_default().trim();
        let is_alone_on = |row: &String| {
            row.trim_end().strip_suffix(last_line).is_some_and(|mark| letters(mark).next().is_none())
        };
        (entry.message.role, entry.message.kind) == (Role::User, MessageKind::Text)
            && (self.window.start..=self.window.end).contains(&entry.at)
            && (ending.len() >= TELLING_CHARS || self.rows.iter().any(is_alone_on))
            && self.shown.contains(&String::from_iter(ending))
    }
}

/// Agents wrap a prompt, and some draw it as Markdown.
fn letters(text: &str) -> impl DoubleEndedIterator<Item = char> {
    text.chars().filter(|c| c.is_alphanumeric())
}

/// This terminal's turn must have put its prompt in some session, so if only one has such a prompt, that is the one.
/// `candidates` gives those that may, each with a bookmark from before the turn.
pub fn by_prompt(
    agent: &dyn Agent,
    clues: &Clues,
    candidates: impl FnOnce(&Turn) -> Result<Vec<(Session, Bookmark)>>,
) -> Result<Binding> {
    let title = agent.profile().title;
    let turn =
        clues.turn.as_ref().with_context(|| format!("{title}'s session is not known until a turn begins"))?;
    let has_prompt = |(session, from): &(Session, Bookmark)| {
        let batches = agent.read(session, from).into_iter().flatten().map_while(Result::ok);
        batches.flat_map(|batch| batch.entries).any(|entry| turn.began_with(&entry))
    };
    let free = candidates(turn)?.into_iter().filter(|(session, _)| !clues.taken.contains(session));
    let mut fitting: Vec<_> = free.filter(has_prompt).map(|(session, _)| session).collect();
    if let Some(bound) = clues.bound.as_ref().filter(|bound| fitting.contains(bound)) {
        fitting = vec![bound.clone()];
    }
    ensure!(fitting.len() <= 1, Ambiguity { count: fitting.len(), title });
    let session = fitting
        .pop()
        .with_context(|| format!("no {title} session has the prompt that this terminal showed"))?;
    Ok(Binding { session, evidence: "it alone has this terminal's prompt, at that moment" })
}

pub fn children(directory: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(directory).into_iter().flatten().filter_map(|entry| Some(entry.ok()?.path()))
}

pub fn modified(file: &Path) -> Timestamp {
    file.metadata().and_then(|file| file.modified()).map(Timestamp::from).unwrap_or_default()
}

/// Those of `files` that were written during a turn, with the sessions that `agent` finds in them.
pub fn written_during(
    turn: &Turn,
    agent: &dyn Agent,
    files: impl Iterator<Item = PathBuf>,
    is_wanted: impl Fn(&Opening) -> bool,
) -> Vec<(Session, Bookmark)> {
    let recent = files.filter(|file| {
        file.extension().is_some_and(|kind| kind == "jsonl") && modified(file) >= turn.earliest()
    });
    let openings = recent.flat_map(|file| agent.sessions_in(&file).unwrap_or_default());
    let candidate = |opening: Opening| {
        let tail = jsonl::tail(&opening.session.file);
        (opening.session, tail)
    };
    openings.filter(|opening| !opening.is_subagents && is_wanted(opening)).map(candidate).collect()
}
