//! Gathers a task's output into the records of its journal, and reports each one.

use std::collections::VecDeque;
use std::io::{self, ErrorKind};
use std::mem;
use std::time::Duration;

use anyhow::{Context, Result};
use medulla_local::now;
use medulla_model::task::TaskId;
use medulla_model::time::Timestamp;
use medulla_os::{Descriptor, Pty};
use serde::{Deserialize, Serialize};
use tokio::sync::mpsc::UnboundedSender;
use tokio::time::Instant;

use super::bulletin::{Bulletin, Milestone};
use crate::journal::{self, Event, Journal, MAX_OUTPUT, Offset};

/// Output that follows a record this closely waits for more, so that a flood makes few records.
const GATHER: Duration = Duration::from_millis(2);

/// How much is read from one pty before the others get a turn: two of the kernel's buffers. Each can take
/// a tenth of a millisecond to fill.
const TURN_BYTES: usize = 2 * 4095;

/// How often a journal that cannot be written is tried again.
const RETRY: Duration = Duration::from_secs(1);

pub struct Recorder {
    task: TaskId,
    journal: journal::Writer,
    bulletins: UnboundedSender<Bulletin>,
    /// What has been read and not yet recorded.
    output: Vec<u8>,
    /// Whether the last read left some in the pty.
    has_more: bool,
    output_since: Option<Timestamp>,
    /// Records that the journal has yet to take.
    unwritten: VecDeque<(Timestamp, Event)>,
    next_flush: Instant,
}

/// A recorder, as one keeper hands it to the next.
#[derive(Serialize, Deserialize)]
pub struct HandedRecorder {
    pub segment: Descriptor,
    segment_start: Offset,
    end: Offset,
    unwritten: Vec<HandedRecord>,
}

#[derive(Serialize, Deserialize)]
struct HandedRecord {
    milliseconds: u64,
    /// As the journal would have it.
    #[serde(with = "serde_bytes")]
    event: Vec<u8>,
}

impl Recorder {
    pub fn new(task: TaskId, journal: journal::Writer, bulletins: UnboundedSender<Bulletin>) -> Self {
        Self {
            task,
            journal,
            bulletins,
            output: Vec::new(),
            has_more: false,
            output_since: None,
            unwritten: VecDeque::new(),
            next_flush: Instant::now(),
        }
    }

    pub fn hand_over(&mut self) -> HandedRecorder {
        self.flush();
        let record = |(at, event): &(Timestamp, Event)| {
            let mut record = HandedRecord { milliseconds: at.0, event: Vec::new() };
            event.write(&mut record.event);
            record
        };
        let (file, segment_start) = self.journal.segment();
        let unwritten = self.unwritten.iter().map(record).collect();
        HandedRecorder { segment: Descriptor::of(file), segment_start, end: self.end(), unwritten }
    }

    pub fn take_over(
        task: TaskId,
        journal: &Journal,
        handed: HandedRecorder,
        bulletins: UnboundedSender<Bulletin>,
    ) -> Result<Self> {
        let writer = journal.continue_in(handed.segment.inherit()?.into(), handed.segment_start, handed.end);
        let mut recorder = Self::new(task, writer, bulletins);
        for HandedRecord { milliseconds, event } in handed.unwritten {
            let event = Event::read(&event).context("a record is of an unknown kind")?;
            recorder.unwritten.push_back((Timestamp(milliseconds), event));
        }
        Ok(recorder)
    }

    pub fn end(&self) -> Offset {
        self.journal.end()
    }

    /// Waits for output, and takes one turn's worth. False means that there will be no more. Cancel safe.
    pub async fn read(&mut self, pty: &Pty) -> bool {
        let limit = self.output.len() + TURN_BYTES;
        let is_open = pty.read(&mut self.output, limit).await;
        self.has_more = self.output.len() == limit;
        is_open
    }

    /// Records what was just read, unless it is better to wait for more.
    pub async fn gathered(&mut self) {
        self.output_since.get_or_insert_with(now);
        if self.output.len() + TURN_BYTES > MAX_OUTPUT || Instant::now() >= self.next_flush {
            self.flush();
        }
        if self.has_more {
            tokio::task::yield_now().await;
        }
    }

    /// Whether the journal cannot be written. Nothing is read meanwhile, so the task waits and loses nothing.
    pub fn is_stuck(&self) -> bool {
        !self.unwritten.is_empty()
    }

    /// When to [`flush`](Self::flush), if anything is waiting.
    pub fn flush_at(&self) -> Option<Instant> {
        (!self.output.is_empty() || self.is_stuck()).then_some(self.next_flush)
    }

    pub fn flush(&mut self) {
        let (at, output) = (self.output_since.take().unwrap_or_else(now), mem::take(&mut self.output));
        if !output.is_empty() {
            self.unwritten.push_back((at, Event::Output(output)));
            self.next_flush = Instant::now() + GATHER;
        }
        self.write();
    }

    /// Records something that has just happened, after the output so far.
    pub fn record(&mut self, event: Event) {
        self.flush();
        self.unwritten.push_back((now(), event));
        self.write();
    }

    /// Records what is in a pty that is about to be closed, which holds less than this takes.
    pub fn read_rest(&mut self, pty: &Pty) {
        for _ in 0..2 {
            self.flush();
            pty.read_now(&mut self.output, MAX_OUTPUT).ok();
        }
        self.flush();
    }

    fn write(&mut self) {
        while let Some((at, event)) = self.unwritten.front() {
            if let Err(error) = append(&mut self.journal, *at, event) {
                tracing::warn!(task = %self.task, "cannot write the journal: {error}");
                self.next_flush = Instant::now() + RETRY;
                return;
            }
            let (journal_end, milestone) = (self.journal.end(), Milestone::of(event));
            self.bulletins.send(Bulletin::Appended { task: self.task, journal_end, milestone }).ok();
            self.unwritten.pop_front();
        }
    }
}

/// A keeper under a limit on file size makes shorter segments.
fn append(journal: &mut journal::Writer, at: Timestamp, event: &Event) -> io::Result<()> {
    match journal.append(at, event) {
        Err(error) if error.kind() == ErrorKind::FileTooLarge => {
            journal.begin_segment()?;
            journal.append(at, event)
        }
        outcome => outcome,
    }
}
