//! Shares: read-only access to some tasks, for whoever has the link.

use std::fmt;
use std::str::FromStr;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::task::{TaskId, TaskName};
use crate::time::Timestamp;

/// What its owner calls a share, written as 8 hexadecimal digits. It opens nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct ShareId(pub u32);

/// Text that is not a share's id.
#[derive(Debug, thiserror::Error)]
#[error("a share's id has 8 hexadecimal digits; `medulla shares` lists them")]
pub struct BadShareId;

impl FromStr for ShareId {
    type Err = BadShareId;

    fn from_str(text: &str) -> Result<Self, BadShareId> {
        u32::from_str_radix(text.trim(), 16).map(Self).or(Err(BadShareId))
    }
}

impl fmt::Display for ShareId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:08x}", self.0)
    }
}

/// Which tasks a viewer may see.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Scope {
    /// Every task, now and in future.
    All,
    /// These, whatever later takes their names.
    Only(Vec<TaskId>),
}

impl Scope {
    /// Whether it has `task`.
    pub fn covers(&self, task: TaskId) -> bool {
        match self {
            Self::All => true,
            Self::Only(tasks) => tasks.contains(&task),
        }
    }
}

/// Asks what this viewer has been given.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct GrantQuery {}

/// What a viewer has been given.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Grant {
    /// The tasks.
    pub scope: Scope,
    /// When it ends, if ever.
    pub expires_at: Option<Timestamp>,
}

/// What it takes to use a relay, beside its URL.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct RelayAccess {
    /// The relay's token, which only hosts need.
    pub token: Option<String>,
    /// Certificate authorities to trust beside the system's, as PEM.
    pub trusted_certificates: Option<String>,
    /// Whether to poll without trying for a WebSocket.
    pub poll_only: bool,
}

/// Makes a share, and asks for its link once the relay has taken it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct NewShare {
    /// Chosen by the client, so that a retry finds the share that the first try made.
    pub id: ShareId,
    /// The tasks.
    pub scope: Scope,
    /// The relay's URL, or `None` for one inside the server.
    pub relay: Option<String>,
    /// How to use the relay.
    pub access: RelayAccess,
    /// How long it lasts, if not for ever.
    pub lifetime: Option<Duration>,
}

/// A share that has been made.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Shared {
    /// The share.
    pub share: ShareInfo,
    /// Its link.
    pub link: String,
}

/// Ends a share.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Unshare {
    /// The share.
    pub share: ShareId,
}

/// Asks for the shares that are open.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct SharesQuery {}

/// Some shares.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ShareList {
    /// The oldest first.
    pub shares: Vec<ShareInfo>,
}

/// A share, as its owner sees it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ShareInfo {
    /// Its id.
    pub id: ShareId,
    /// What it gives.
    pub grant: Grant,
    /// The names of its tasks that still exist, unless it has all.
    pub names: Vec<TaskName>,
    /// Its relay's URL.
    pub relay: String,
    /// Why the relay cannot be used just now.
    pub trouble: Option<String>,
    /// How many viewers are connected.
    pub viewers: u32,
}
