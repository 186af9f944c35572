//! Searching transcripts.

use regex::{Regex, RegexBuilder};
use serde::{Deserialize, Serialize};

use super::block::checked;
use super::{Block, Progress, Seq, Stream};
use crate::task::TaskId;

/// The most lines of context on each side of a match.
pub const MAX_CONTEXT: u16 = 1000;

/// What to look for, in text without its colours.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Pattern {
    /// The text, or the expression.
    pub text: String,
    /// Whether it is a regular expression.
    pub is_regex: bool,
    /// Whether case is ignored.
    pub ignores_case: bool,
}

/// An expression that cannot be used.
#[derive(Debug, thiserror::Error)]
#[error("bad regular expression: {0}")]
pub struct BadPattern(String);

impl Pattern {
    /// Its matcher, in which `^` and `$` stand for the ends of any line.
    pub fn compile(&self) -> Result<Regex, BadPattern> {
        let source = if self.is_regex { self.text.clone() } else { regex::escape(&self.text) };
        let built = RegexBuilder::new(&source).multi_line(true).case_insensitive(self.ignores_case).build();
        // The library draws its error over several lines, of which the last names the cause.
        built.map_err(|error| {
            BadPattern(error.to_string().lines().last().unwrap_or_default().replace("error: ", ""))
        })
    }
}

/// A place in one stream of one task.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Place {
    /// The task.
    pub task: TaskId,
    /// The stream.
    pub stream: Stream,
    /// The part.
    pub seq: Seq,
}

/// Which way a search goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Course {
    /// Through every stream of the oldest task and on to the newest, with this much context.
    All(u16),
    /// To the nearest match at or after a place, in its stream.
    Next,
    /// To the nearest at or before it.
    Previous,
}

/// Asks for the parts that match.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct SearchQuery {
    /// One task, or all that the viewer may see.
    pub task: Option<TaskId>,
    /// What to look for.
    pub pattern: Pattern,
    /// Where to start; by default, at the very beginning.
    pub from: Option<Place>,
    /// Where to go from there.
    pub course: Course,
}

/// A page of a search. It may be empty and still have a next.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Found {
    /// The parts that match and those around them, in order. Context may repeat the previous page's.
    #[serde(with = "checked")]
    pub blocks: Vec<Block>,
    /// The tasks of the blocks.
    pub tasks: Vec<Progress>,
    /// Where to go on from.
    pub next: Option<Place>,
}
