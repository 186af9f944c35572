//! Reads a session file a batch at a time, while its agent may still be writing it.

use std::fs::File;
use std::io::{BufRead, BufReader, Read, Seek, SeekFrom};
use std::path::Path;
use std::sync::LazyLock;

use anyhow::{Context, Result, ensure};
use medulla_model::time::Timestamp;
use medulla_model::transcript::{Message, MessageKind};
use regex::{Captures, Regex};
use serde_json::Value;

use super::{claude, codex};
use crate::store::Entry;

/// A longer record is passed over. The longest real ones hold images, in a few megabytes.
const MAX_RECORD: u64 = 32 << 20;

/// A batch ends once this much of the file has been read.
const BATCH_BYTES: u64 = 4 << 20;

/// A file says whose it is within this many records.
const OPENING_RECORDS: usize = 50;

/// Escape sequences and control characters, but for tabs and line feeds.
static CONTROLS: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"\x1b\[[0-?]*[ -/]*[@-~]|\x1b\][^\x07\x1b\n]*(?:\x07|\x1b\\)|[\p{Cc}--[\t\n]]")
        .expect("it is valid")
});

/// JSON's escapes, taken whole: a backslash, a surrogate pair, or (captured) half of one.
static ESCAPES: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?i)\\\\|\\ud[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2}|(\\ud[89a-f][0-9a-f]{2})")
        .expect("it is valid")
});

#[derive(Default)]
pub struct Batch {
    pub entries: Vec<Entry>,
    /// Where to read from next. A last line that has no end yet is read again.
    pub offset: u64,
    /// How many whole lines were not records.
    pub unreadable: u64,
    pub is_last: bool,
}

struct Lines {
    reader: BufReader<File>,
    line: Vec<u8>,
}

impl Lines {
    fn open(path: &Path, offset: u64) -> Result<Self> {
        // Opening a pipe could wait for ever.
        ensure!(path.metadata()?.is_file(), "it is not a regular file");
        let mut file = File::open(path)?;
        file.seek(SeekFrom::Start(offset))?;
        Ok(Self { reader: BufReader::with_capacity(64 << 10, file), line: Vec::new() })
    }

    /// Reads a line, and gives its length in the file if it has an end.
    fn advance(&mut self) -> Result<Option<u64>> {
        self.line.clear();
        let mut length = (&mut self.reader).take(MAX_RECORD).read_until(b'\n', &mut self.line)? as u64;
        if length == MAX_RECORD && !self.line.ends_with(b"\n") {
            length += self.reader.skip_until(b'\n')? as u64;
            self.line = b"too long\n".into();
        }
        Ok(self.line.ends_with(b"\n").then_some(length))
    }

    /// The line as a record; `Null` if it is blank, and `None` if it is anything else.
    fn record(&self) -> Option<Value> {
        let text = String::from_utf8_lossy(&self.line);
        let text = text.trim_start_matches('\u{feff}').trim();
        // JavaScript cuts strings in the middle of a character, and writes the half that is left.
        let mended = || {
            ESCAPES.replace_all(text, |found: &Captures<'_>| {
                found.get(1).map_or(&found[0], |_| "\u{fffd}").to_owned()
            })
        };
        if text.is_empty() {
            Some(Value::Null)
        } else {
            serde_json::from_str(text).or_else(|_| serde_json::from_str(&mended())).ok()
        }
    }
}

/// The first record that says which conversation a file holds, with the name that it gives to that.
pub fn opening(path: &Path) -> Result<(String, Value)> {
    let (mut lines, mut records) = (Lines::open(path, 0)?, 0);
    while records < OPENING_RECORDS {
        let has_end = lines.advance()?.is_some();
        let record = lines.record().unwrap_or(false.into());
        if let Some(session) = claude::session(&record).or_else(|| codex::session(&record)) {
            return Ok((session, record));
        }
        records = if has_end { records + usize::from(!record.is_null()) } else { OPENING_RECORDS };
    }
    None.context("it is not a session file of Claude Code or Codex")
}

/// The messages that come after `offset`.
pub fn read_batch(path: &Path, offset: u64) -> Result<Batch> {
    let (mut lines, mut batch) = (Lines::open(path, offset)?, Batch { offset, ..Batch::default() });
    while !batch.is_last && batch.offset - offset < BATCH_BYTES {
        let length = lines.advance()?;
        match lines.record() {
            Some(record) => {
                batch.entries.extend(entries(&record, batch.entries.last().map(|entry| entry.at)))
            }
            None => batch.unreadable += u64::from(length.is_some()),
        }
        (batch.offset, batch.is_last) = (batch.offset + length.unwrap_or(0), length.is_none());
    }
    Ok(batch)
}

fn entries(record: &Value, previous: Option<Timestamp>) -> Vec<Entry> {
    let (id, drafts) = match (claude::read(record), codex::read(record)) {
        (Some((id, drafts)), _) => (id.to_owned(), drafts),
        (_, Some((Some(id), draft))) => (id.to_owned(), vec![draft]),
        // A record has its time and its ordinal, so no other is like it.
        (_, Some((None, draft))) => {
            (format!("{:016x}", xxhash_rust::xxh3::xxh3_64(record.to_string().as_bytes())), vec![draft])
        }
        (None, None) => return Vec::new(),
    };
    let time = record["timestamp"].as_str().and_then(|time| time.parse::<jiff::Timestamp>().ok());
    let at = time
        .map(|time| Timestamp(time.as_millisecond().max(0) as u64))
        .or(previous)
        .unwrap_or_else(medulla_local::now);
    let drafts = drafts
        .into_iter()
        .enumerate()
        .filter(|(_, (_, kind, text))| *kind == MessageKind::ToolResult || !text.trim().is_empty());
    let entry = |(index, (role, kind, text)): (usize, super::Draft)| {
        let id = if index == 0 { id.clone() } else { format!("{id}:{index}") };
        Entry { message: Message { id, role, kind }, at, text: CONTROLS.replace_all(&text, "").into() }
    };
    drafts.map(entry).collect()
}
