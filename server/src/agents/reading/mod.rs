//! What all agents share in turning their records into messages.

pub mod jsonl;
pub mod wording;

use std::path::{Path, PathBuf};

use anyhow::Result;
use medulla_model::text::disarmed;
use medulla_model::time::Timestamp;
use medulla_model::transcript::{Message, MessageKind, Role};
use serde_json::Value;

use super::Session;
use crate::static_regex::static_regex;

/// A batch ends once this much has been read.
pub const BATCH_BYTES: usize = 4 << 20;

static_regex!(
    /// Escape sequences and control characters, but for tabs and line feeds.
    CONTROLS,
    r"\x1b\[[0-?]*[ -/]*[@-~]|\x1b\][^\x07\x1b\n]*(?:\x07|\x1b\\)|[\p{Cc}--[\t\n]]"
);

/// How far a session has been read. Only its agent knows what the text means; none means not at all.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Bookmark(pub String);

/// What a session says of itself.
pub struct Opening {
    pub session: Session,
    /// Where it began.
    pub directory: Option<PathBuf>,
    /// Tells it from any other session that has been at the same path.
    pub identity: String,
    pub is_subagents: bool,
}

impl Opening {
    pub fn new(file: &Path, id: &str, directory: Option<&str>) -> Self {
        Self {
            session: Session { file: file.into(), id: id.into() },
            directory: directory.map(PathBuf::from),
            identity: id.into(),
            is_subagents: false,
        }
    }
}

/// They end when there is nothing more to read for now.
pub type Batches = Box<dyn Iterator<Item = Result<Batch>> + Send>;

#[derive(Default)]
pub struct Batch {
    pub entries: Vec<Entry>,
    /// Where to read from next.
    pub bookmark: Bookmark,
    /// How many records could not be read.
    pub unreadable: u64,
}

/// One message of a session.
#[derive(Debug)]
pub struct Entry {
    pub message: Message,
    pub at: Timestamp,
    pub text: String,
}

/// A message as a record has it, before it has an id or clean text.
pub struct Said {
    message: Message,
    text: String,
}

impl Said {
    pub fn new(role: Role, kind: MessageKind, text: impl Into<String>) -> Self {
        Self { message: Message::new(String::new(), role, kind), text: text.into() }
    }

    pub fn call(id: &Value, text: String) -> Self {
        Self::new(Role::Assistant, MessageKind::ToolCall, text).of_call(id)
    }

    pub fn result(call: &Value, text: impl Into<String>, is_error: bool) -> Self {
        let mut said = Self::new(Role::Tool, MessageKind::ToolResult, text).of_call(call);
        said.message.is_error = is_error;
        said
    }

    fn of_call(mut self, id: &Value) -> Self {
        self.message.call_id = id.as_str().map(|id| clean(id).replace(['\t', '\n'], " "));
        self
    }

    /// Only a tool's result is worth keeping when it has no text.
    pub fn into_entry(self, id: String, at: Timestamp) -> Option<Entry> {
        let text = match self.message.kind {
            // Someone may be asked to approve it, so nothing in it is hidden.
            MessageKind::ToolCall => disarmed(&self.text),
            _ => clean(&self.text),
        };
        let is_kept = self.message.kind == MessageKind::ToolResult || !self.text.trim().is_empty();
        is_kept.then_some(Entry { message: Message { id, ..self.message }, at, text })
    }
}

/// The messages of one record. The first has the record's id, and the others are numbered after it.
pub fn numbered(id: &str, at: Timestamp, said: impl IntoIterator<Item = Said>) -> Vec<Entry> {
    let entry = |(index, said): (usize, Said)| {
        said.into_entry(if index == 0 { id.into() } else { format!("{id}:{index}") }, at)
    };
    said.into_iter().enumerate().filter_map(entry).collect()
}

/// A time in RFC 3339.
pub fn time_of(value: &Value) -> Option<Timestamp> {
    let time: jiff::Timestamp = value.as_str()?.parse().ok()?;
    Some(Timestamp(time.as_millisecond().max(0) as u64))
}

fn clean(text: &str) -> String {
    CONTROLS.replace_all(text, "").into()
}
