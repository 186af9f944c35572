//! Gathers a task's output into the records of its journal, and reports each one.

use std::mem;
use std::time::Duration;

use medulla_local::now;
use medulla_model::task::TaskId;
use medulla_model::time::Timestamp;
use tokio::sync::mpsc::UnboundedSender;
use tokio::time::{Instant, sleep, timeout_at};

use super::Report;
use super::pty::PtyIo;
use crate::journal::{self, Event, MAX_OUTPUT, Offset};

/// Output that follows a record this closely waits for more, so that a flood makes few records.
const GATHER: Duration = Duration::from_millis(2);

/// How much is read from one pty before the others get a turn: two of the kernel's buffers. Each can take
/// a tenth of a millisecond to fill.
const TURN_BYTES: usize = 2 * 4095;

/// How long processes that outlive the program may go on printing.
const LINGER: Duration = Duration::from_millis(250);

pub(super) struct Recorder {
    task: TaskId,
    journal: journal::Writer,
    reports: UnboundedSender<Report>,
    /// What has been read and not yet recorded.
    output: Vec<u8>,
    /// Whether the last read left some in the pty.
    has_more: bool,
    output_since: Option<Timestamp>,
    pub next_record: Instant,
}

impl Recorder {
    pub fn new(task: TaskId, journal: journal::Writer, reports: UnboundedSender<Report>) -> Self {
        Self {
            task,
            journal,
            reports,
            output: Vec::new(),
            has_more: false,
            output_since: None,
            next_record: Instant::now(),
        }
    }

    pub fn end(&self) -> Offset {
        self.journal.end()
    }

    /// Waits for output, and takes one turn's worth. False means that there will be no more. Cancel safe.
    pub async fn read(&mut self, io: &PtyIo) -> bool {
        let limit = self.output.len() + TURN_BYTES;
        let is_open = io.read(&mut self.output, limit).await;
        self.has_more = self.output.len() == limit;
        is_open
    }

    /// Records what was just read, unless it is better to wait for more.
    pub async fn gathered(&mut self) {
        self.output_since.get_or_insert_with(now);
        if self.output.len() + TURN_BYTES > MAX_OUTPUT || Instant::now() >= self.next_record {
            self.flush().await;
        }
        if self.has_more {
            tokio::task::yield_now().await;
        }
    }

    pub fn has_output(&self) -> bool {
        !self.output.is_empty()
    }

    pub async fn flush(&mut self) {
        let (at, output) = (self.output_since.take().unwrap_or_else(now), mem::take(&mut self.output));
        if !output.is_empty() {
            self.append(at, Event::Output(output)).await;
            self.next_record = Instant::now() + GATHER;
        }
    }

    /// Records the last output of a program that has ended.
    pub async fn drain(&mut self, io: &PtyIo) {
        let deadline = Instant::now() + LINGER;
        while Instant::now() < deadline && timeout_at(deadline, self.read(io)).await == Ok(true) {
            self.gathered().await;
        }
        // However late it is, what the program itself wrote is in the pty, which holds less than this.
        for _ in 0..2 {
            self.flush().await;
            io.read_now(&mut self.output, MAX_OUTPUT).ok();
        }
        self.flush().await;
    }

    /// Appends to the journal. While that fails, nothing is read, so the task waits and loses nothing.
    pub async fn append(&mut self, at: Timestamp, event: Event) {
        while let Err(error) = self.journal.append(at, &event) {
            tracing::warn!(task = %self.task, "cannot write the journal: {error}");
            sleep(Duration::from_secs(1)).await;
        }
        let is_last = matches!(event, Event::Exited(_));
        self.reports
            .send(Report::Appended { task: self.task, journal_end: self.journal.end(), is_last })
            .ok();
    }
}
