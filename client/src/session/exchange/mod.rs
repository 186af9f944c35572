//! What is open on a session: its calls, its streams and its keyboard. It does no I/O and reads no clock.

mod stream;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;

use anyhow::{Result, bail};
use medulla_model::control::Keyboard;
use medulla_model::protocol::calls::Ping;
use medulla_model::protocol::{CallId, Closed, Refusal, Reply, Request};
use medulla_model::task::TaskId;
use tokio::sync::{oneshot, watch};
use tokio::time::Instant;

use super::subscription::Latest;
use stream::ScreenStream;

/// The id of the session's own pings, whose answers nobody waits for.
pub const PING: CallId = 0;

/// The bytes of an answer, or why there is none.
pub type Answered = Result<Vec<u8>, Refusal>;

/// What the holders of a session ask of it.
pub enum DriverInput {
    Call {
        id: CallId,
        message: Vec<u8>,
        answer: oneshot::Sender<Answered>,
    },
    Cancel(CallId),
    Subscribe {
        task: TaskId,
        max_fps: u16,
        watcher: watch::Sender<Latest>,
    },
    Drawn {
        task: TaskId,
        seq: u64,
    },
    /// One of a task's watchers has gone.
    Unsubscribe(TaskId),
    Keyboard(Keyboard),
}

struct OpenCall {
    message: Vec<u8>,
    answer: oneshot::Sender<Answered>,
}

#[derive(Default)]
pub struct Exchange {
    calls: BTreeMap<CallId, OpenCall>,
    streams: BTreeMap<TaskId, ScreenStream>,
    /// The last [`Keyboard::Attach`] that went out, with which each new connection starts.
    attachment: Option<Request>,
    /// What the terminal has done since the connection broke.
    held_keys: Vec<Keyboard>,
    is_connected: bool,
    outgoing: Vec<Vec<u8>>,
}

impl Exchange {
    /// Whether anything waits on the server. The stream of a task that has ended does not.
    pub fn is_waiting(&self) -> bool {
        !self.calls.is_empty() || self.streams.values().any(ScreenStream::is_live)
    }

    /// The messages to send, in order.
    pub fn take_outgoing(&mut self) -> impl Iterator<Item = Vec<u8>> {
        self.outgoing.drain(..)
    }

    /// Puts all that is open to a new connection.
    pub fn connected(&mut self) {
        self.is_connected = true;
        self.outgoing.extend(self.attachment.as_ref().map(Request::encode));
        for keyboard in std::mem::take(&mut self.held_keys) {
            self.type_in(keyboard);
        }
        for stream in self.streams.values_mut() {
            self.outgoing.push(stream.start_over().encode());
        }
        self.outgoing.extend(self.calls.values().map(|call| call.message.clone()));
    }

    pub fn disconnected(&mut self) {
        self.is_connected = false;
        self.outgoing.clear();
    }

    pub fn run(&mut self, input: DriverInput, now: Instant) {
        match input {
            DriverInput::Call { id, message, answer } => {
                if self.is_connected {
                    self.outgoing.push(message.clone());
                }
                self.calls.insert(id, OpenCall { message, answer });
            }
            DriverInput::Cancel(id) => {
                if self.calls.remove(&id).is_some() {
                    self.send(&Request::Cancel(id));
                }
            }
            DriverInput::Subscribe { task, max_fps, watcher } => {
                let stream = self.streams.entry(task).or_insert_with(|| ScreenStream::new(task));
                let request = stream.add_watcher(watcher, max_fps);
                self.send(&request);
            }
            DriverInput::Drawn { task, seq } => {
                if let Some(stream) = self.streams.get_mut(&task) {
                    stream.drawn(seq, now);
                }
            }
            DriverInput::Unsubscribe(task) => {
                if self.streams.get(&task).is_some_and(ScreenStream::is_unwatched) {
                    self.streams.remove(&task);
                    self.send(&Request::Unsubscribe(task));
                }
            }
            DriverInput::Keyboard(keyboard) => self.type_in(keyboard),
        }
    }

    /// Takes in a reply. An error means that the server cannot be talked to any more.
    pub fn receive(&mut self, reply: Reply) -> Result<()> {
        match reply {
            Reply::Answer(id, answer) => self.answer(id, Ok(answer)),
            Reply::Refused(id, refusal) => self.answer(id, Err(refusal)),
            Reply::Frame(task, frame) => {
                if let Some(stream) = self.streams.get_mut(&task)
                    && let Some(request) = stream.receive_frame(&frame)?
                {
                    self.send(&request);
                }
            }
            Reply::Status(status) => {
                let status = *status;
                if let Some(stream) = self.streams.get_mut(&status.id) {
                    stream.receive_status(status);
                }
            }
            Reply::Closed(Closed { task, refusal }) => {
                if let Some(stream) = self.streams.remove(&task) {
                    stream.close(refusal);
                }
            }
            Reply::Goodbye(refusal) => bail!(refusal),
        }
        Ok(())
    }

    pub fn ping(&mut self) {
        self.send(&Request::call(PING, &Ping {}));
    }

    /// When to [`Self::acknowledge`].
    pub fn ack_due(&self) -> Option<Instant> {
        self.streams.values().filter_map(ScreenStream::ack_due).min()
    }

    pub fn acknowledge(&mut self, now: Instant) {
        let acks = self.streams.values_mut().filter_map(|stream| stream.take_ack(now));
        self.outgoing.extend(acks.map(|ack| ack.encode()));
    }

    fn answer(&mut self, id: CallId, answered: Answered) {
        if let Some(call) = self.calls.remove(&id) {
            call.answer.send(answered).ok();
        }
    }

    fn type_in(&mut self, keyboard: Keyboard) {
        if !self.is_connected {
            return self.held_keys.push(keyboard);
        }
        let request = Request::keyboard(&keyboard);
        self.send(&request);
        if let Keyboard::Attach(..) = keyboard {
            self.attachment = Some(request);
        }
    }

    /// Without a connection there is nothing to tell: the next one starts from what is open by then.
    fn send(&mut self, request: &Request) {
        if self.is_connected {
            self.outgoing.push(request.encode());
        }
    }
}
