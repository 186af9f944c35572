//! A task's screen as it was.

use serde::{Deserialize, Serialize};

use crate::codec::fields::compact;
use crate::codec::named::anything;
use crate::screen::{Patch, Size};
use crate::task::TaskId;
use crate::time::Timestamp;

/// Asks for the screen at one time, and for how it went on.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct PlaybackQuery {
    /// The task.
    pub task: TaskId,
    /// The time; by default, the earliest that is kept.
    pub from: Option<Timestamp>,
    /// The most changes to add.
    pub steps: u16,
}

/// A stretch of a recording.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Playback {
    /// The first and the last time that can be asked for.
    pub extent: (Timestamp, Timestamp),
    /// A full patch for the time that was asked for, then a patch for each later change.
    #[serde(with = "compact")]
    pub steps: Vec<(Timestamp, Patch)>,
    /// Whether the recording goes on after the last step.
    pub has_more: bool,
}

/// Asks for a page of a task's output. Only its owner may: a link's host is not trusted to have filtered that.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ExportQuery {
    /// The task.
    pub task: TaskId,
    /// Where to go on from; by default, the start.
    pub from: Option<ExportCursor>,
}

/// How far an export has come.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct ExportCursor {
    /// The position in the recording.
    pub offset: u64,
    /// The start of a character or sequence that ends after it.
    #[serde(with = "serde_bytes")]
    pub unfinished: Vec<u8>,
}

/// A stretch of a task's output, for another player.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ExportPage {
    /// What happened, and when.
    pub events: Vec<(Timestamp, Exported)>,
    /// Where the next page starts, if there is one.
    pub next: Option<ExportCursor>,
}

/// One event of an export.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Exported {
    /// The screen at the start, as a full patch.
    Screen(#[serde(with = "compact")] Patch),
    /// Output, with only the sequences that draw.
    Output(String),
    /// A new size.
    Resized(Size),
    /// One of a later release.
    #[serde(untagged, deserialize_with = "anything")]
    Unknown,
}
