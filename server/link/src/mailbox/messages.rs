//! What a relay and its clients say to each other, encoded as all of medulla's messages are.
//!
//! On a WebSocket the client sends [`Open`] and is answered with a `Result<(), Denial>`; then it
//! sends [`Letter`]s and is sent [`Envelope`]s. Over HTTP it posts a [`Post`], answered in the same
//! way, or a [`Poll`], answered with a `Result<Batch, Denial>`.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::{Address, MailboxKey};

/// The WebSocket's path. Its first segment is the version of everything in this module.
pub const PUSH_PATH: &str = "/v1/push";
/// Where a [`Poll`] goes.
pub const POLL_PATH: &str = "/v1/poll";
/// Where a [`Post`] goes.
pub const POST_PATH: &str = "/v1/post";

/// The largest payload of a letter.
pub const MAX_PAYLOAD: usize = 33 << 10;
/// The most letters in a post, and envelopes in a batch.
pub const MAX_BATCH: usize = 32;
/// The largest WebSocket message.
pub const MAX_PUSHED: usize = MAX_PAYLOAD + 1024;
/// The largest HTTP body.
pub const MAX_BODY: usize = MAX_BATCH * MAX_PUSHED;
/// How long a relay holds a poll of an empty mailbox.
pub const POLL_WAIT: Duration = Duration::from_secs(20);

/// Who is asking. A mailbox comes into being when it is first read.
#[derive(Clone, Serialize, Deserialize)]
pub struct Owner {
    /// The mailbox's key.
    pub key: MailboxKey,
    /// What the mailbox is for.
    pub role: Side,
}

/// The two kinds of mailbox.
#[derive(Clone, Serialize, Deserialize)]
pub enum Side {
    /// Exchanges letters with one host.
    Viewer(Address),
    /// Exchanges letters with its viewers.
    Host {
        /// The relay's token.
        token: Option<String>,
    },
}

/// The last envelope received, which acknowledges it and all before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Cursor {
    /// Changes when the mailbox's numbering starts over.
    pub series: u32,
    /// The envelope's id.
    pub id: u64,
}

/// Has envelopes pushed, starting with those that polling has not acknowledged.
#[derive(Serialize, Deserialize)]
pub struct Open {
    /// Who is asking.
    pub owner: Owner,
    /// How far polling had come.
    pub cursor: Option<Cursor>,
}

/// Asks for envelopes. They are delivered again until a cursor acknowledges them.
#[derive(Serialize, Deserialize)]
pub struct Poll {
    /// Who is asking.
    pub owner: Owner,
    /// The acknowledgement. A first poll has none, and is answered at once.
    pub cursor: Option<Cursor>,
    /// The most envelopes to return.
    pub limit: u32,
}

/// The answer to a poll.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct Batch {
    /// The envelopes' ids count up from the one after this.
    pub after: Cursor,
    /// The oldest envelopes.
    pub envelopes: Vec<Envelope>,
}

impl Batch {
    /// The envelopes that `cursor` has not seen, with it moved past them. `None` if their ids overflow.
    pub(crate) fn take_fresh(mut self, cursor: &mut Option<Cursor>) -> Option<Vec<Envelope>> {
        let end = self.after.id.checked_add(self.envelopes.len() as u64)?;
        let in_this_series = cursor.filter(|cursor| cursor.series == self.after.series);
        let seen = in_this_series.map_or(self.after.id, |cursor| cursor.id);
        *cursor = Some(Cursor { id: seen.max(end), ..self.after });
        let repeated = seen.clamp(self.after.id, end) - self.after.id;
        Some(self.envelopes.split_off(repeated as usize))
    }
}

/// Sends letters.
#[derive(Serialize, Deserialize)]
pub struct Post {
    /// Who is sending.
    pub owner: Owner,
    /// The letters, in order.
    pub letters: Vec<Letter>,
}

/// Something to deliver.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Letter {
    /// The viewer that it is for. A viewer's letters all go to its host.
    pub to: Option<Address>,
    /// What the relay cannot read.
    #[serde(with = "serde_bytes")]
    pub payload: Vec<u8>,
}

/// Something delivered.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Envelope {
    /// The viewer that it is from. A viewer's envelopes all come from its host.
    pub from: Option<Address>,
    /// A letter's payload. An empty one is the relay's word that the sender is not there, or has started afresh.
    #[serde(with = "serde_bytes")]
    pub payload: Vec<u8>,
}

/// Why a relay turns a request down.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
pub enum Denial {
    /// A host gave no token, or the wrong one.
    #[error("the relay wants its token (set MEDULLA_RELAY_TOKEN, or relay_token in config.toml)")]
    Token,
    /// The relay has as many mailboxes as it takes.
    #[error("the relay is full")]
    Full,
    /// The client is over a limit of rate.
    #[error("the relay takes no more so quickly")]
    Rate,
    /// A letter or a post is over a limit of size.
    #[error("the relay takes nothing so large")]
    Size,
    /// Another request is now reading this mailbox, or the relay no longer has it.
    #[error("the mailbox was closed, or opened again")]
    Superseded,
    /// The relay is one of several, and cannot reach the others.
    #[error("the relay has lost its connection to NATS")]
    Isolated,
}
