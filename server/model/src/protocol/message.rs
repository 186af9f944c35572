//! The envelope: one tag byte, then a body.
//!
//! What is sent many times a second is compact, and the rest has named fields. The body of a call or
//! of an answer is left as bytes, so that what is wrong with it concerns that call alone.

use serde::{Deserialize, Serialize};

use super::{Call, Refusal};
use crate::codec::{self, DecodeError, named};
use crate::control::Keyboard;
use crate::screen::Frame;
use crate::task::{TaskId, TaskInfo};

/// Pairs an answer with its call; chosen by the client.
pub type CallId = u32;

/// From a client to the server.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub enum Request {
    /// Reports the last frame applied, which lets more follow.
    Ack {
        /// The stream.
        task: TaskId,
        /// The frame's `seq`.
        seq: u64,
    },
    /// Starts a task's screen stream, or changes a running one.
    Subscribe(Subscribe),
    /// Ends a stream.
    Unsubscribe(TaskId),
    /// One of the [`calls`](super::calls), or one of a later release.
    Call {
        /// What its answer will bear.
        id: CallId,
        /// Its [`Call::NAME`].
        name: String,
        /// Its named fields.
        arguments: Vec<u8>,
    },
    /// Ends a call. Its answer may be on the way already.
    Cancel(CallId),
    /// A compact [`Keyboard`], to be decoded only if its sender may type. Nothing answers it.
    Keyboard(Vec<u8>),
}

/// How a client wants a task's screen.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Subscribe {
    /// The task to watch.
    pub task: TaskId,
    /// The most frames to send in a second.
    pub max_fps: u16,
    /// Whether a running stream starts over with a full frame.
    pub resync: bool,
}

impl Request {
    const ACK: u8 = 0;
    const SUBSCRIBE: u8 = 1;
    const UNSUBSCRIBE: u8 = 2;
    const CALL: u8 = 3;
    const CANCEL: u8 = 4;
    const KEYBOARD: u8 = 5;

    /// The request that makes `call`.
    pub fn call<C: Call>(id: CallId, call: &C) -> Self {
        Self::Call { id, name: C::NAME.into(), arguments: named::encode(call) }
    }

    /// The request that passes on what an attached terminal does.
    pub fn keyboard(keyboard: &Keyboard) -> Self {
        Self::Keyboard(codec::encode(keyboard))
    }

    /// Its bytes.
    pub fn encode(&self) -> Vec<u8> {
        match self {
            Self::Ack { task, seq } => envelope(Self::ACK, (task, seq), &[]),
            Self::Subscribe(subscribe) => envelope(Self::SUBSCRIBE, (), &named::encode(subscribe)),
            Self::Unsubscribe(task) => envelope(Self::UNSUBSCRIBE, task, &[]),
            Self::Call { id, name, arguments } => envelope(Self::CALL, (id, name), arguments),
            Self::Cancel(id) => envelope(Self::CANCEL, id, &[]),
            Self::Keyboard(keyboard) => envelope(Self::KEYBOARD, (), keyboard),
        }
    }

    /// The request in `message`, or `None` for a kind that a later release has added.
    pub fn decode(message: &[u8]) -> Result<Option<Self>, DecodeError> {
        let (tag, body) = codec::decode_start(message)?;
        Ok(Some(match tag {
            Self::ACK => codec::decode(body).map(|(task, seq)| Self::Ack { task, seq })?,
            Self::SUBSCRIBE => Self::Subscribe(named::decode(body)?),
            Self::UNSUBSCRIBE => Self::Unsubscribe(codec::decode(body)?),
            Self::CALL => {
                let ((id, name), arguments) = codec::decode_start(body)?;
                Self::Call { id, name, arguments: arguments.into() }
            }
            Self::CANCEL => Self::Cancel(codec::decode(body)?),
            Self::KEYBOARD => Self::Keyboard(body.into()),
            _ => return Ok(None),
        }))
    }
}

/// From the server to a client.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub enum Reply {
    /// The next frame of a task's stream.
    Frame(TaskId, Frame),
    /// A watched task: sent as its stream starts, when its state changes, and after its last frame.
    Status(Box<TaskInfo>),
    /// A stream cannot go on.
    Closed(Closed),
    /// The named fields of a call's [`Call::Answer`].
    Answer(CallId, Vec<u8>),
    /// A call has no answer.
    Refused(CallId, Refusal),
    /// The server is closing the connection, for this reason.
    Goodbye(Refusal),
}

/// The end of a stream.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Closed {
    /// The stream.
    pub task: TaskId,
    /// Why it cannot go on.
    pub refusal: Refusal,
}

impl Reply {
    const FRAME: u8 = 0;
    const STATUS: u8 = 1;
    const CLOSED: u8 = 2;
    const ANSWER: u8 = 3;
    const REFUSED: u8 = 4;
    const GOODBYE: u8 = 5;

    /// Its bytes.
    pub fn encode(&self) -> Vec<u8> {
        match self {
            Self::Frame(task, frame) => envelope(Self::FRAME, (task, frame), &[]),
            Self::Status(task) => envelope(Self::STATUS, (), &named::encode(task)),
            Self::Closed(closed) => envelope(Self::CLOSED, (), &named::encode(closed)),
            Self::Answer(id, answer) => envelope(Self::ANSWER, id, answer),
            Self::Refused(id, refusal) => envelope(Self::REFUSED, id, &named::encode(refusal)),
            Self::Goodbye(refusal) => envelope(Self::GOODBYE, (), &named::encode(refusal)),
        }
    }

    /// The reply in `message`, or `None` for a kind that a later release has added.
    pub fn decode(message: &[u8]) -> Result<Option<Self>, DecodeError> {
        let (tag, body) = codec::decode_start(message)?;
        Ok(Some(match tag {
            Self::FRAME => codec::decode(body).map(|(task, frame)| Self::Frame(task, frame))?,
            Self::STATUS => Self::Status(named::decode(body)?),
            Self::CLOSED => Self::Closed(named::decode(body)?),
            Self::ANSWER => codec::decode_start(body).map(|(id, answer)| Self::Answer(id, answer.into()))?,
            Self::REFUSED => {
                let (id, refusal) = codec::decode_start(body)?;
                Self::Refused(id, named::decode(refusal)?)
            }
            Self::GOODBYE => Self::Goodbye(named::decode(body)?),
            _ => return Ok(None),
        }))
    }
}

/// The tag and `head` as bincode, then `rest` as it is.
fn envelope(tag: u8, head: impl Serialize, rest: &[u8]) -> Vec<u8> {
    let mut message = codec::encode(&(tag, head));
    message.extend_from_slice(rest);
    message
}
