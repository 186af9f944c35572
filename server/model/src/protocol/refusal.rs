//! Why a request was not met.

use serde::{Deserialize, Serialize};

use crate::codec::named::anything;

/// The end of one call, one stream or one connection.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[error("{message}")]
pub struct Refusal {
    /// For programs.
    pub kind: RefusalKind,
    /// For people: one line that names the cause and the next step.
    pub message: String,
}

/// The kinds of refusal that a client may want to tell apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum RefusalKind {
    /// It was understood and allowed, but could not be done.
    Failed,
    /// The server has no such call, so it is the older of the two.
    Unsupported,
    /// The asker lacks the right that it needs.
    Forbidden,
    /// The request could not be decoded.
    Unreadable,
    /// The request or its answer is over a limit of size.
    TooLarge,
    /// The connection has too many calls and streams open.
    Busy,
    /// One of a later release.
    #[serde(untagged, deserialize_with = "anything")]
    Unknown,
}

impl Refusal {
    /// A refusal of this kind.
    pub fn new(kind: RefusalKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into() }
    }

    /// Refuses `what`, which takes `size` bytes, if that is over `limit`.
    pub fn unless_within(what: &str, size: usize, limit: usize) -> Result<(), Self> {
        if size <= limit {
            return Ok(());
        }
        Err(Self::new(RefusalKind::TooLarge, format!("{what} takes {size} bytes, over the limit of {limit}")))
    }
}
