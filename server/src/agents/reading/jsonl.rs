//! Reads a file of JSON records a batch at a time, while its agent may still be writing it.
//!
//! Its bookmark is the offset of the next line. A file may also be compressed, or be one JSON document, as long as it
//! is only read from its start.

use std::fs::File;
use std::io::{BufRead, BufReader, Read, Seek, SeekFrom};
use std::path::Path;

use anyhow::{Result, ensure};
use medulla_model::time::Timestamp;
use regex::Captures;
use serde_json::Value;

use super::{BATCH_BYTES, Batch, Batches, Bookmark, Entry, time_of};
use crate::static_regex::static_regex;

/// A longer record is passed over. The longest real ones hold images, in a few megabytes.
const MAX_RECORD: u64 = 32 << 20;

/// A file says whose it is within this many lines that are not blank.
const OPENING_RECORDS: usize = 50;

/// How much of the end of a file holds the turn that is under way.
const TAIL_BYTES: u64 = 3 << 20;

const BUFFER_BYTES: usize = 64 << 10;

static_regex!(
    /// JSON's escapes, taken whole: a backslash, a surrogate pair, or (captured) half of one.
    ESCAPES,
    r"(?i)\\\\|\\ud[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2}|(\\ud[89a-f][0-9a-f]{2})"
);

/// A record, with what its place in the file says.
pub struct Record {
    pub value: Value,
    /// Its `timestamp`, or else the last one before it.
    pub at: Timestamp,
    /// How many were read before it.
    pub index: u64,
}

/// Each object of a parsed record takes hundreds of bytes, however short it is.
const MAX_BRACKETS: usize = 250_000;

struct RecordFile {
    reader: Box<dyn BufRead + Send>,
    line: Vec<u8>,
    /// Of the first line that has not been read to its end.
    offset: u64,
    is_exhausted: bool,
    /// Whether there have been only blank lines.
    is_at_start: bool,
}

impl RecordFile {
    fn open(path: &Path, offset: u64) -> Result<Self> {
        // Opening a pipe could wait for ever.
        ensure!(path.metadata()?.is_file(), "it is not a regular file");
        let mut file = File::open(path)?;
        file.seek(SeekFrom::Start(offset))?;
        let reader: Box<dyn BufRead + Send> = match path.extension().is_some_and(|kind| kind == "zst") {
            true => Box::new(BufReader::with_capacity(BUFFER_BYTES, zstd::Decoder::new(file)?)),
            false => Box::new(BufReader::with_capacity(BUFFER_BYTES, file)),
        };
        Ok(Self { reader, line: Vec::new(), offset, is_exhausted: false, is_at_start: offset == 0 })
    }

    /// Reads a line. One that has no end yet is the last, and the offset stays before it.
    fn advance(&mut self) -> Result<()> {
        self.line.clear();
        let mut length = (&mut self.reader).take(MAX_RECORD).read_until(b'\n', &mut self.line)? as u64;
        if length == MAX_RECORD && !self.line.ends_with(b"\n") {
            length += self.reader.skip_until(b'\n')? as u64;
            self.line = b"too long\n".into();
        } else if self.is_at_start && self.text() == "{" {
            (&mut self.reader).take(MAX_RECORD).read_to_end(&mut self.line)?;
            self.is_exhausted = true;
        }
        self.is_at_start = self.is_at_start && self.text().is_empty();
        self.is_exhausted |= !self.line.ends_with(b"\n");
        self.offset += if self.is_exhausted { 0 } else { length };
        Ok(())
    }

    fn text(&self) -> String {
        String::from_utf8_lossy(&self.line).trim_start_matches('\u{feff}').trim().into()
    }

    /// The line as a record; `Null` if it is blank, and `None` if it is anything else.
    fn record(&self) -> Option<Value> {
        let text = self.text();
        // JavaScript cuts strings in the middle of a character, and writes the half that is left.
        let mended = || {
            ESCAPES.replace_all(&text, |found: &Captures<'_>| {
                found.get(1).map_or(&found[0], |_| "\u{fffd}").to_owned()
            })
        };
        if text.is_empty() {
            Some(Value::Null)
        } else if memchr::memchr2_iter(b'{', b'[', text.as_bytes()).nth(MAX_BRACKETS).is_some() {
            None
        } else {
            serde_json::from_str(&text).or_else(|_| serde_json::from_str(&mended())).ok()
        }
    }
}

/// The first thing that `recognise` makes of a record near the start of a file.
pub fn opening<T>(path: &Path, recognise: impl Fn(&Value) -> Option<T>) -> Result<Option<T>> {
    let (mut lines, mut records) = (RecordFile::open(path, 0)?, 0);
    while records < OPENING_RECORDS && !lines.is_exhausted {
        lines.advance()?;
        let record = lines.record().unwrap_or(false.into());
        if let Some(found) = recognise(&record) {
            return Ok(Some(found));
        }
        records += usize::from(!record.is_null());
    }
    Ok(None)
}

/// Shows `visit` each record that has one of `words` in it. The others are not parsed.
pub fn scan(path: &Path, words: &[&str], mut visit: impl FnMut(Value)) -> Result<()> {
    let mut lines = RecordFile::open(path, 0)?;
    while !lines.is_exhausted {
        lines.advance()?;
        if words.iter().any(|word| memchr::memmem::find(&lines.line, word.as_bytes()).is_some()) {
            lines.record().map(&mut visit);
        }
    }
    Ok(())
}

/// A bookmark from before the newest turn. It may be in the middle of a line.
pub fn tail(path: &Path) -> Bookmark {
    Bookmark(path.metadata().map_or(0, |file| file.len().saturating_sub(TAIL_BYTES)).to_string())
}

/// The messages that `entries` finds in the records after a bookmark.
pub fn read(path: &Path, from: &Bookmark, entries: fn(&Record) -> Option<Vec<Entry>>) -> Result<Batches> {
    let (offset, length) = (from.0.parse().unwrap_or(0), path.metadata()?.len());
    if offset == length {
        return Ok(Box::new(std::iter::empty()));
    }
    // A file that has shrunk was written anew. What is stored already is known by its ids.
    let mut lines = RecordFile::open(path, if length < offset { 0 } else { offset })?;
    let (mut at, mut index) = (None, 0);
    let mut next_batch = move || {
        let (mut batch, start) = (Batch::default(), lines.offset);
        while !lines.is_exhausted && lines.offset - start < BATCH_BYTES as u64 {
            lines.advance()?;
            match lines.record() {
                Some(Value::Null) => {}
                Some(value) => {
                    at = time_of(&value["timestamp"]).or(at);
                    let record = Record { value, at: at.unwrap_or_else(medulla_local::now), index };
                    batch.entries.extend(entries(&record).unwrap_or_default());
                    index += 1;
                }
                None => batch.unreadable += u64::from(!lines.is_exhausted),
            }
        }
        batch.bookmark = Bookmark(lines.offset.to_string());
        Ok((lines.offset > start || !batch.entries.is_empty()).then_some(batch))
    };
    Ok(Box::new(std::iter::from_fn(move || next_batch().transpose())))
}
