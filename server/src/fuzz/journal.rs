//! A journal's records, live and archived. They are framed here, so this also holds the format still.

use std::{fs, io, iter};

use medulla_damage::damage;
use medulla_local::Home;
use medulla_model::screen::{Size, diff};
use medulla_model::task::{Exit, TaskId};
use medulla_model::time::Timestamp;
use proptest::prelude::*;
use tempfile::TempDir;
use xxhash_rust::xxh3::xxh3_64;

use super::terminal::terminal;
use crate::journal::{Event, Journal, Offset, SEGMENT_BYTES, is_damage};

const TASK: TaskId = TaskId(1);
const AT: Timestamp = Timestamp(1_800_000_000_000);

/// The bytes of a record's time and kind, which its length leaves out.
const UNCOUNTED: usize = 9;

/// Where a resumed run's segment starts.
const NEXT_RUN: Offset = 2 * SEGMENT_BYTES;

type Record = (Timestamp, Event);

fn record() -> impl Strategy<Value = Record> {
    let event = prop_oneof![
        any::<u32>().prop_map(|pid| Event::Started { pid }),
        prop::collection::vec(any::<u8>(), 0..20).prop_map(Event::Output),
        // Around the length of the reader's first read.
        (480..520usize).prop_map(|length| Event::Output(vec![b'x'; length])),
        (2..20u16, 1..10u16).prop_map(|(cols, rows)| Event::Resized(Size::new(cols, rows).unwrap())),
        any::<u8>().prop_map(|code| Event::Exited(Exit::Code(code))),
        any::<u8>().prop_map(|signal| Event::Exited(Exit::Signal(signal))),
        prop::strategy::LazyJust::new(|| Event::Parked),
    ];
    event.prop_map(|event| (AT, event))
}

fn records() -> impl Strategy<Value = Vec<Record>> {
    prop::collection::vec(record(), 1..6)
}

/// A record's time, kind and payload.
fn body((at, event): &Record) -> Vec<u8> {
    let event = match event {
        Event::Started { pid } => [&[1][..], &pid.to_le_bytes()].concat(),
        Event::Output(bytes) => [&[2][..], bytes].concat(),
        Event::Resized(size) => [&[3][..], &size.cols().to_le_bytes(), &size.rows().to_le_bytes()].concat(),
        Event::Exited(Exit::Code(code)) => vec![4, *code],
        Event::Exited(Exit::Signal(signal)) => vec![5, *signal],
        Event::Parked => vec![6],
    };
    [&at.0.to_le_bytes()[..], &event].concat()
}

/// `body` after the right checksum and length.
fn framed(body: &[u8]) -> Vec<u8> {
    let length = body.len().saturating_sub(UNCOUNTED) as u32;
    let checked = [&length.to_le_bytes()[..], body].concat();
    [&(xxh3_64(&checked) as u32).to_le_bytes()[..], &checked].concat()
}

fn segment(records: &[Record]) -> Vec<u8> {
    records.iter().flat_map(|record| framed(&body(record))).collect()
}

/// The records at the start of `segment` that no damage has touched.
fn untouched<'a>(records: &'a [Record], damaged: &[u8]) -> &'a [Record] {
    let mut starts = (0..=records.len()).rev().map(|count| &records[..count]);
    starts.find(|start| damaged.starts_with(&segment(start))).unwrap()
}

/// One task's journal, in a home of its own.
struct Disk {
    home: Home,
    _directory: TempDir,
}

impl Disk {
    fn new() -> Self {
        let directory = tempfile::tempdir().unwrap();
        Self { home: Home::at(directory.path()), _directory: directory }
    }

    fn put_live(&self, start: Offset, bytes: &[u8]) {
        self.put("journal", &format!("{start:016x}.v1"), bytes);
    }

    fn put_archived(&self, start: Offset, bytes: &[u8]) {
        self.put("recordings", &format!("{start:016x}.v1.zst"), bytes);
    }

    fn put(&self, folder: &str, name: &str, bytes: &[u8]) {
        let directory = self.home.file(folder).join(TASK.to_string());
        fs::create_dir_all(&directory).unwrap();
        fs::write(directory.join(name), bytes).unwrap();
    }

    /// What the server would take in, and the error that stops it.
    fn read(&self) -> (Vec<Record>, Option<io::Error>) {
        let mut reader = Journal::of(&self.home, TASK).read_from(0);
        until_error(|| reader.next())
    }

    /// The same, for a replay.
    fn play(&self) -> (Vec<Record>, Option<io::Error>) {
        let mut player = Journal::of(&self.home, TASK).play_from(0);
        until_error(|| player.next())
    }
}

fn until_error(mut next: impl FnMut() -> io::Result<Option<Record>>) -> (Vec<Record>, Option<io::Error>) {
    let mut records = Vec::new();
    for record in iter::from_fn(|| next().transpose()) {
        match record {
            Ok(record) => records.push(record),
            Err(error) => return (records, Some(error)),
        }
    }
    (records, None)
}

proptest! {
    #![proptest_config(medulla_damage::config())]

    #[test]
    fn a_damaged_segment_is_read_up_to_the_damage(records in records(), damage in damage()) {
        let (disk, damaged) = (Disk::new(), damage.to(segment(&records)));
        let sound = untouched(&records, &damaged);
        disk.put_live(0, &damaged);
        let (read, error) = disk.read();
        prop_assert_eq!(&read, sound);
        prop_assert_eq!(error.as_ref().map(is_damage), (damaged != segment(sound)).then_some(true));

        disk.put_live(NEXT_RUN, &segment(&records));
        let (played, error) = disk.play();
        prop_assert!(error.is_none() && played.iter().eq(sound.iter().chain(&records)), "{played:?}");
    }

    #[test]
    fn a_damaged_archive_plays_nothing_that_was_not_recorded(records in records(), damage in damage()) {
        let archive = zstd::bulk::compress(&segment(&records), 1).unwrap();
        let (disk, damaged) = (Disk::new(), damage.to(&*archive));
        disk.put_archived(0, &damaged);
        let (played, _) = disk.play();
        prop_assert!(played.iter().all(|record| records.contains(record)), "{played:?}");
        prop_assert!(damaged != archive || played == records);
    }

    #[test]
    fn damage_with_a_right_checksum_is_refused_or_harmless(record in record(), damage in damage()) {
        let (disk, damaged) = (Disk::new(), framed(&damage.to(body(&record))));
        disk.put_live(0, &damaged);
        let (read, error) = disk.read();
        prop_assert_eq!(&disk.play().0, &read);
        if let Some(error) = error {
            prop_assert!(is_damage(&error) && read.is_empty());
            return Ok(());
        }
        prop_assert_eq!(segment(&read), damaged);
        let (mut emulator, (at, event)) = (terminal(&[]), &read[0]);
        prop_assert!(i64::try_from(at.0).is_ok(), "the database cannot hold the time {}", at.0);
        match event {
            Event::Output(bytes) => emulator.feed(bytes, *at),
            Event::Resized(size) => emulator.resize(*size, *at),
            _ => {}
        }
        prop_assert!(diff(None, &emulator.screen()).apply(None).is_ok());
    }
}
