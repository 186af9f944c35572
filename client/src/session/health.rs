//! How a session stands.

use anyhow::Error;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Health {
    /// There has been no connection yet.
    Connecting,
    Connected,
    /// The connection broke, so what is known may be stale.
    Reconnecting,
    /// This machine's server is there but does not answer, in words that name it.
    Silent(String),
    /// A remote has failed for this reason, and is being tried again.
    Away(String),
    /// The session is over.
    Failed(Failure),
}

/// The link may be good, but it does not lead to its host just now.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct Unreachable {
    reason: String,
    message: String,
}

impl Unreachable {
    pub(super) fn new(reason: String, message: String) -> Self {
        Self { reason, message }
    }

    /// Why a machine cannot be used, whatever the error, without the machine's name.
    pub fn reason(error: &Error) -> String {
        error.downcast_ref::<Self>().map_or_else(|| format!("{error:#}"), |known| known.reason.clone())
    }
}

/// An error that every call and subscription of a session can have a copy of.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Failure {
    Unreachable(Unreachable),
    Other(String),
}

impl Failure {
    pub(super) fn of(error: Error) -> Self {
        error.downcast().map_or_else(|other| Self::Other(format!("{other:#}")), Self::Unreachable)
    }

    pub fn into_error(self) -> Error {
        match self {
            Self::Unreachable(unreachable) => unreachable.into(),
            Self::Other(message) => Error::msg(message),
        }
    }
}
