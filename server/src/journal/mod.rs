//! A task's journal: what happened on its pty, and when. The keeper appends and the server reads.
//!
//! A journal is a directory of segments, each named for the offset at which it starts. A record is
//! a header, then its payload. All numbers are little-endian.
//!
//! | Bytes | Header field |
//! |---|---|
//! | 4 | The low bits of the XXH3 of the rest of the record |
//! | 4 | The payload's length |
//! | 8 | Milliseconds since the Unix epoch |
//! | 1 | The kind of event |

mod archive;

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use medulla_local::Home;
use medulla_model::screen::Size;
use medulla_model::task::{Exit, TaskId};
use medulla_model::text::printable;
use medulla_model::time::Timestamp;
use xxhash_rust::xxh3::xxh3_64;

pub use archive::Player;

/// A position in a journal, counted across its segments.
pub type Offset = u64;

/// A place in a journal that may lie within a record.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Position {
    /// Where the record starts.
    pub offset: Offset,
    /// How much of its output comes before the place.
    pub fed: usize,
}

/// The most output in one record.
pub const MAX_OUTPUT: usize = 64 << 10;

const HEADER: usize = 17;
pub const SEGMENT_BYTES: u64 = 4 << 20;
const SEGMENT_SUFFIX: &str = ".v1";

#[derive(Debug, PartialEq, Eq)]
pub enum Event {
    Started {
        pid: u32,
    },
    Output(Vec<u8>),
    Resized(Size),
    Exited(Exit),
    /// The program has gone, and the task waits for it to be started again.
    Parked,
}

impl Event {
    /// Output in which medulla says something of its own, on a line of the primary screen.
    pub fn notice(text: &str) -> Self {
        Self::Output(format!("\x18\x1b[?1047l\x1b[m\r\n[medulla: {}]\r\n", printable(text)).into())
    }

    /// Adds its kind and payload.
    pub fn write(&self, out: &mut Vec<u8>) {
        match self {
            Self::Started { pid } => out.extend([1].into_iter().chain(pid.to_le_bytes())),
            Self::Output(bytes) => {
                out.push(2);
                out.extend_from_slice(bytes);
            }
            Self::Resized(size) => {
                out.extend([3].into_iter().chain(size.cols().to_le_bytes()).chain(size.rows().to_le_bytes()));
            }
            Self::Exited(Exit::Code(code)) => out.extend([4, *code]),
            Self::Exited(Exit::Signal(signal)) => out.extend([5, *signal]),
            Self::Parked => out.push(6),
        }
    }

    pub fn read(bytes: &[u8]) -> Option<Self> {
        Some(match *bytes {
            [1, a, b, c, d] => Self::Started { pid: u32::from_le_bytes([a, b, c, d]) },
            [2, ref output @ ..] => Self::Output(output.to_vec()),
            [3, a, b, c, d] => {
                Self::Resized(Size::new(u16::from_le_bytes([a, b]), u16::from_le_bytes([c, d])).ok()?)
            }
            [4, code] => Self::Exited(Exit::Code(code)),
            [5, signal] => Self::Exited(Exit::Signal(signal)),
            [6] => Self::Parked,
            _ => return None,
        })
    }
}

/// Where one task's journal is.
#[derive(Clone, Debug)]
pub struct Journal {
    live: PathBuf,
    archive: PathBuf,
}

impl Journal {
    pub fn of(home: &Home, task: TaskId) -> Self {
        Self {
            live: home.file("journal").join(task.to_string()),
            archive: home.file("recordings").join(task.to_string()),
        }
    }

    /// The tasks that have one that is not all archived.
    pub fn list(home: &Home) -> Vec<TaskId> {
        file_names(&home.file("journal"))
            .unwrap_or_default()
            .iter()
            .filter_map(|name| TaskId::parse(name))
            .collect()
    }

    pub fn create(&self, start: Offset) -> io::Result<Writer> {
        Ok(Writer { segment: self.create_segment(start)?, journal: self.clone(), end: start })
    }

    /// Carries on with the [`Writer::segment`] of a writer that had come as far as `end`.
    pub fn continue_in(&self, file: File, start: Offset, end: Offset) -> Writer {
        Writer { segment: Segment { file, start }, journal: self.clone(), end }
    }

    pub fn read_from(&self, offset: Offset) -> Reader {
        Reader { journal: self.clone(), segment: None, history: None, offset }
    }

    /// Its bytes on disk.
    pub fn size(&self) -> u64 {
        let files = [&self.live, &self.archive].into_iter().flat_map(fs::read_dir).flatten().flatten();
        files.filter_map(|file| Some(file.metadata().ok()?.len())).sum()
    }

    pub fn delete(&self) {
        fs::remove_dir_all(&self.live).ok();
        fs::remove_dir_all(&self.archive).ok();
    }

    fn segment(&self, start: Offset) -> PathBuf {
        self.live.join(format!("{start:016x}{SEGMENT_SUFFIX}"))
    }

    fn create_segment(&self, start: Offset) -> io::Result<Segment> {
        fs::create_dir_all(&self.live)?;
        Ok(Segment { file: File::create(self.segment(start))?, start })
    }

    fn segment_starts(&self) -> io::Result<Vec<Offset>> {
        segment_starts(&self.live, SEGMENT_SUFFIX)
    }
}

fn segment_starts(directory: &Path, suffix: &str) -> io::Result<Vec<Offset>> {
    let start = |name: String| Offset::from_str_radix(name.strip_suffix(suffix)?, 16).ok();
    let mut starts: Vec<_> = file_names(directory)?.into_iter().filter_map(start).collect();
    starts.sort_unstable();
    Ok(starts)
}

fn file_names(directory: &Path) -> io::Result<Vec<String>> {
    match fs::read_dir(directory) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(Vec::new()),
        entries => entries?.map(|entry| Ok(entry?.file_name().to_string_lossy().into_owned())).collect(),
    }
}

struct Segment {
    file: File,
    start: Offset,
}

pub struct Writer {
    journal: Journal,
    segment: Segment,
    end: Offset,
}

impl Writer {
    pub fn end(&self) -> Offset {
        self.end
    }

    /// The file that it is writing, and the offset at which that starts.
    pub fn segment(&self) -> (&File, Offset) {
        (&self.segment.file, self.segment.start)
    }

    /// Ends the segment early, for a process that may not write so large a file.
    pub fn begin_segment(&mut self) -> io::Result<()> {
        self.segment.file.set_len(self.end - self.segment.start)?;
        self.segment = self.journal.create_segment(self.end)?;
        Ok(())
    }

    /// Appends a record. After a failure, trying again overwrites whatever part of it was written.
    pub fn append(&mut self, at: Timestamp, event: &Event) -> io::Result<()> {
        if self.end - self.segment.start >= SEGMENT_BYTES {
            self.segment = self.journal.create_segment(self.end)?;
        }
        let mut record = [[0; 8], at.0.to_le_bytes()].concat();
        event.write(&mut record);
        let length = (record.len() - HEADER) as u32;
        record[4..8].copy_from_slice(&length.to_le_bytes());
        let checksum = checksum(&record);
        record[..4].copy_from_slice(&checksum);
        self.segment.file.write_all_at(&record, self.end - self.segment.start)?;
        self.end += record.len() as u64;
        Ok(())
    }
}

fn checksum(record: &[u8]) -> [u8; 4] {
    (xxh3_64(&record[4..]) as u32).to_le_bytes()
}

fn record_length(header: &[u8; HEADER]) -> Option<usize> {
    let length = u32::from_le_bytes(*header[4..].first_chunk()?) as usize;
    (length <= MAX_OUTPUT).then_some(HEADER + length)
}

fn decode(record: &[u8]) -> Option<(Timestamp, Event)> {
    // No clock gives a time that is too large for the database.
    let at = Timestamp(i64::from_le_bytes(*record[8..].first_chunk()?).try_into().ok()?);
    Some((at, Event::read(&record[HEADER - 1..]).filter(|_| record[..4] == checksum(record))?))
}

/// Whether a read failed for what is in the journal, so that trying again is no use.
pub fn is_damage(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::InvalidData | ErrorKind::UnexpectedEof)
}

pub struct Reader {
    journal: Journal,
    segment: Option<Segment>,
    /// Plays the recording, up to the live segment that starts at this offset.
    history: Option<(Player, Offset)>,
    offset: Offset,
}

impl Reader {
    /// Where the next record starts.
    pub fn offset(&self) -> Offset {
        self.offset
    }

    /// The next record, or `None` at the end of the journal. A torn or damaged record is an error.
    ///
    /// A reader is seldom further behind than the live segments, but one for a fresh or restored database is.
    pub fn next(&mut self) -> io::Result<Option<(Timestamp, Event)>> {
        if self.history.is_none() {
            if let Some(record) = self.next_live()? {
                return Ok(Some(record));
            }
            let later = self.journal.segment_starts()?.into_iter().find(|&start| start > self.offset);
            let from = self.offset.max(self.journal.earliest()?.unwrap_or(0));
            self.history = later.map(|later| (self.journal.play_from(from), later));
        }
        let Some((player, until)) = &mut self.history else { return Ok(None) };
        let record = player.next()?;
        self.offset = player.offset();
        if self.offset >= *until {
            self.history = None;
            self.segment = None;
        }
        Ok(record)
    }

    fn next_live(&mut self) -> io::Result<Option<(Timestamp, Event)>> {
        if self.segment.as_ref().is_none_or(|segment| self.offset - segment.start >= SEGMENT_BYTES) {
            let start = self.journal.segment_starts()?.into_iter().rfind(|&start| start <= self.offset);
            let open = |start| File::open(self.journal.segment(start)).map(|file| Segment { file, start });
            self.segment = start.map(open).transpose()?;
        }
        let Some(Segment { file, start }) = &self.segment else { return Ok(None) };
        let damaged = || io::Error::new(ErrorKind::InvalidData, format!("damaged at offset {}", self.offset));
        let position = self.offset - start;
        // Most records that a person waits for are short, and take one read.
        let mut head = [0; 512];
        let read = file.read_at(&mut head, position)?;
        if read == 0 && position > 0 && self.journal.segment(self.offset).exists() {
            // The segment was ended early.
            self.segment = None;
            return self.next();
        } else if read == 0 {
            return Ok(None);
        }
        let length = head.first_chunk().and_then(record_length).ok_or_else(damaged)?;
        let mut record = vec![0; length];
        let (start, rest) = record.split_at_mut(read.min(length));
        start.copy_from_slice(&head[..start.len()]);
        file.read_exact_at(rest, position + start.len() as u64)?;
        let decoded = decode(&record).ok_or_else(damaged)?;
        self.offset += record.len() as u64;
        Ok(Some(decoded))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read_all(journal: &Journal, from: Offset) -> io::Result<Vec<Event>> {
        let mut reader = journal.read_from(from);
        std::iter::from_fn(|| reader.next().transpose()).map(|record| Ok(record?.1)).collect()
    }

    #[test]
    fn records_read_back_across_segments_and_once_archived() {
        let directory = tempfile::tempdir().unwrap();
        let journal =
            Journal { live: directory.path().join("live"), archive: directory.path().join("archive") };
        let mut events = vec![Event::Started { pid: 7 }, Event::Resized(Size::new(300, 2).unwrap())];
        events.extend((0..150).map(|byte| Event::Output(vec![byte; MAX_OUTPUT])));
        events.push(Event::Exited(Exit::Signal(9)));
        let mut writer = journal.create(0).unwrap();
        let ends: Vec<_> =
            events.iter().map(|e| writer.append(Timestamp(1), e).map(|()| writer.end()).unwrap()).collect();
        assert_eq!(read_all(&journal, 0).unwrap(), events);

        journal.compress(Some(ends[100])).unwrap();
        assert_eq!(journal.segment_starts().unwrap().len(), 2);
        assert_eq!(read_all(&journal, ends[100]).unwrap(), events[101..]);
        let play = |from| {
            let mut player = journal.play_from(from);
            std::iter::from_fn(move || player.next().unwrap()).map(|record| record.1).collect::<Vec<_>>()
        };
        assert_eq!(play(0), events);

        journal.compress(None).unwrap();
        let first = journal.trim(0, &[].into()).unwrap();
        assert!(
            first > 2 * SEGMENT_BYTES && journal.earliest().unwrap() == Some(first) && !journal.live.exists()
        );
        assert_eq!(play(ends[140]), events[141..]);
    }

    #[test]
    fn a_changed_or_missing_byte_is_an_error() {
        let directory = tempfile::tempdir().unwrap();
        let journal =
            Journal { live: directory.path().join("live"), archive: directory.path().join("archive") };
        let mut writer = journal.create(0).unwrap();
        writer.append(Timestamp(1), &Event::Output(b"hello".into())).unwrap();
        writer.segment.file.write_all_at(b"j", HEADER as u64).unwrap();
        assert!(read_all(&journal, 0).is_err());
        writer.segment.file.set_len(5).unwrap();
        assert!(read_all(&journal, 0).is_err());
    }
}
