//! The part of a journal that the server has finished with, compressed and kept as the task's recording.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::PathBuf;

use medulla_model::time::Timestamp;

use super::{Event, Journal, Offset, SEGMENT_BYTES, decode, record_length, segment_starts};

const ARCHIVED_SUFFIX: &str = ".v1.zst";

/// A segment counts as no less than this, for its file and its rows. Repetitive output compresses to nothing.
const LEAST_BYTES: u64 = 16 << 10;

impl Journal {
    /// Compresses the segments that lie wholly before `offset`, or all if that is `None`.
    pub fn compress(&self, offset: Option<Offset>) -> io::Result<()> {
        let starts = self.segment_starts()?;
        let ends = starts.iter().skip(1).map(|&end| Some(end)).chain([None]);
        for (&start, _) in starts
            .iter()
            .zip(ends)
            .filter(|(_, end)| offset.is_none() || end.is_some_and(|end| Some(end) <= offset))
        {
            let compressed = zstd::bulk::compress(&fs::read(self.segment(start))?, 1)?;
            fs::create_dir_all(&self.archive)?;
            // Until the segment itself is gone, nobody reads this.
            let mut file = File::create(self.archived(start))?;
            file.write_all(&compressed).and_then(|()| file.sync_all())?;
            fs::remove_file(self.segment(start))?;
        }
        if offset.is_none() {
            fs::remove_dir(&self.live).ok();
        }
        Ok(())
    }

    /// Drops the oldest compressed segments until at most `limit` bytes are left, but for the newest. The
    /// `keyframes`, which are bytes by offset, count with their segments. Gives where it now starts.
    pub fn trim(&self, limit: u64, keyframes: &BTreeMap<Offset, u64>) -> io::Result<Offset> {
        let (mut first, mut size, mut end) = (None, 0, Offset::MAX);
        for start in segment_starts(&self.archive, ARCHIVED_SUFFIX)?.into_iter().rev() {
            let keyframe_bytes: u64 = keyframes.range(start..end).map(|(_, bytes)| bytes).sum();
            size += (self.archived(start).metadata()?.len() + keyframe_bytes).max(LEAST_BYTES);
            end = start;
            if size > limit && first.is_some() {
                fs::remove_file(self.archived(start))?;
            } else {
                first = Some(start);
            }
        }
        Ok(first.unwrap_or(0))
    }

    /// Where the oldest segment that is kept starts.
    pub fn earliest(&self) -> io::Result<Option<Offset>> {
        Ok(self.all_starts()?.into_iter().min())
    }

    /// An offset beyond all that is here, and beyond `committed`, of which a power cut may have left less.
    pub fn clear_start(&self, committed: Offset) -> io::Result<Offset> {
        Ok(self.all_starts()?.into_iter().fold(committed, Offset::max) + 2 * SEGMENT_BYTES)
    }

    pub fn play_from(&self, offset: Offset) -> Player {
        Player { journal: self.clone(), segment: (offset, Vec::new()), offset }
    }

    /// The live ones are listed first, so that one being archived just now is in either list.
    fn all_starts(&self) -> io::Result<Vec<Offset>> {
        Ok([self.segment_starts()?, segment_starts(&self.archive, ARCHIVED_SUFFIX)?].concat())
    }

    fn archived(&self, start: Offset) -> PathBuf {
        self.archive.join(format!("{start:016x}{ARCHIVED_SUFFIX}"))
    }

    fn load(&self, start: Offset) -> io::Result<Vec<u8>> {
        match fs::read(self.segment(start)) {
            Err(error) if error.kind() == ErrorKind::NotFound => {
                zstd::decode_all(File::open(self.archived(start))?)
            }
            bytes => bytes,
        }
    }
}

/// Reads a recording, archived or not, a segment at a time.
pub struct Player {
    journal: Journal,
    segment: (Offset, Vec<u8>),
    offset: Offset,
}

impl Player {
    /// Where the next record starts.
    pub fn offset(&self) -> Offset {
        self.offset
    }

    /// The next record. One that is torn ends its segment, and there is a gap before each resumed run.
    pub fn next(&mut self) -> io::Result<Option<(Timestamp, Event)>> {
        loop {
            if let Some(record) = self.take() {
                return Ok(Some(record));
            }
            // What was read of a live segment may have grown. It is whole if a later one was listed first.
            let starts = self.journal.all_starts()?;
            let start = starts.iter().copied().filter(|&start| start <= self.offset).max();
            let start =
                start.ok_or_else(|| io::Error::other("that part of the recording is no longer kept"))?;
            let later = starts.into_iter().filter(|&later| later > start).min();
            let is_loaded = start == self.segment.0 && !self.segment.1.is_empty();
            if later.is_some() || !is_loaded {
                self.segment = (start, self.journal.load(start)?);
            }
            match (self.take(), later) {
                (None, Some(later)) => self.offset = later,
                (record, _) => return Ok(record),
            }
        }
    }

    fn take(&mut self) -> Option<(Timestamp, Event)> {
        let rest = self.segment.1.get((self.offset - self.segment.0) as usize..).unwrap_or_default();
        let record = rest.first_chunk().and_then(record_length).and_then(|length| rest.get(..length));
        record.and_then(|record| decode(record).inspect(|_| self.offset += record.len() as u64))
    }
}
