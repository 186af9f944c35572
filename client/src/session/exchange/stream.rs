//! The client's end of one task's screen stream: applying frames, asking to start over, acknowledging.

use std::time::Duration;

use medulla_model::Malformed;
use medulla_model::protocol::{Refusal, Request, Subscribe};
use medulla_model::screen::{ACK_EVERY, Frame, Received, Replica};
use medulla_model::task::{TaskId, TaskInfo};
use tokio::sync::watch;
use tokio::time::Instant;

use crate::session::subscription::Latest;

/// How long an ack waits for more frames to cover.
const ACK_WAIT: Duration = Duration::from_millis(500);

/// One that covers enough waits only for the terminal to show the last, as it wakes the server.
const FULL_ACK_WAIT: Duration = Duration::from_millis(1);

pub struct ScreenStream {
    task: TaskId,
    /// The most that any watcher has asked for.
    max_fps: u16,
    watchers: Vec<watch::Sender<Latest>>,
    replica: Replica,
    status: Option<TaskInfo>,
    /// The last frame applied on this connection, and the last of those that has been drawn.
    applied: u64,
    drawn: u64,
    ack_due: Option<Instant>,
}

impl ScreenStream {
    pub fn new(task: TaskId) -> Self {
        let replica = Replica::default();
        Self {
            task,
            max_fps: 0,
            watchers: Vec::new(),
            replica,
            status: None,
            applied: 0,
            drawn: 0,
            ack_due: None,
        }
    }

    pub fn is_live(&self) -> bool {
        self.status.as_ref().is_none_or(|status| !status.state.has_ended())
    }

    pub fn is_unwatched(&self) -> bool {
        self.watchers.iter().all(watch::Sender::is_closed)
    }

    pub fn add_watcher(&mut self, watcher: watch::Sender<Latest>, max_fps: u16) -> Request {
        if self.replica.screen().is_some() {
            watcher.send_replace(self.latest());
        }
        self.watchers.retain(|watcher| !watcher.is_closed());
        self.watchers.push(watcher);
        self.max_fps = self.max_fps.max(max_fps);
        self.subscribe(false)
    }

    /// Prepares for a new connection, whose numbering starts over.
    pub fn start_over(&mut self) -> Request {
        self.replica.reconnect();
        self.applied = 0;
        self.drawn = 0;
        self.ack_due = None;
        self.subscribe(false)
    }

    /// Takes in a frame, and gives any request that must follow at once.
    pub fn receive_frame(&mut self, frame: &Frame) -> Result<Option<Request>, Malformed> {
        match self.replica.receive(frame)? {
            Received::Applied => {
                self.applied = frame.seq;
                // A full frame may be of a stream that was ended and begun again, and so counts from 1.
                self.drawn = self.drawn.min(frame.seq.saturating_sub(1));
                self.publish();
                Ok(None)
            }
            Received::Resync => Ok(Some(self.subscribe(true))),
            Received::Ignored => Ok(None),
        }
    }

    pub fn receive_status(&mut self, status: TaskInfo) {
        self.status = Some(status);
        self.publish();
    }

    pub fn close(self, refusal: Refusal) {
        for watcher in &self.watchers {
            watcher.send_modify(|latest| latest.closed = Some(refusal.clone()));
        }
    }

    pub fn drawn(&mut self, seq: u64, now: Instant) {
        if seq <= self.drawn || seq > self.applied {
            return;
        }
        let covers_enough = seq / ACK_EVERY > self.drawn / ACK_EVERY;
        let due = now + if covers_enough { FULL_ACK_WAIT } else { ACK_WAIT };
        self.ack_due = Some(self.ack_due.map_or(due, |earlier| due.min(earlier)));
        self.drawn = seq;
    }

    pub fn ack_due(&self) -> Option<Instant> {
        self.ack_due
    }

    pub fn take_ack(&mut self, now: Instant) -> Option<Request> {
        self.ack_due.take_if(|due| *due <= now)?;
        Some(Request::Ack { task: self.task, seq: self.drawn })
    }

    fn subscribe(&self, resync: bool) -> Request {
        Request::Subscribe(Subscribe { task: self.task, max_fps: self.max_fps, resync })
    }

    fn latest(&self) -> Latest {
        let screen = self.replica.screen().cloned();
        Latest { screen, seq: self.applied, status: self.status.clone(), closed: None }
    }

    fn publish(&self) {
        for watcher in &self.watchers {
            watcher.send_replace(self.latest());
        }
    }
}
