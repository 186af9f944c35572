//! The two ways to a server. Each carries whole messages, and can be made anew when it breaks.

mod linked;
mod local;

use anyhow::Result;
use bytes::BytesMut;
use medulla_link::Link;
use medulla_local::wire;
use tokio::net::UnixStream;

use super::{Patience, Target};
use linked::Linked;
use local::Local;
pub use local::{server_in_words, this_program};

pub enum Transport {
    Local(Box<Local>),
    Linked(Linked),
}

/// The largest request that can go to `target`.
pub fn max_request(target: &Target) -> usize {
    if target.is_local() { wire::MAX_REQUEST } else { medulla_link::MAX_REQUEST }
}

impl Transport {
    /// Connects, unless there is a `socket` to this machine's server already.
    pub async fn open(target: Target, socket: Option<UnixStream>, patience: Patience) -> Result<Self> {
        let link = match &target {
            Target::Local => return Ok(Self::Local(Local::open(socket).await?.into())),
            Target::Link(link) => Link::clone(link),
            Target::Remote(remote) => remote.link()?,
        };
        Ok(Self::Linked(Linked::open(link, target, patience).await?))
    }

    /// Connects again after [`Self::recv`] has given `None`.
    pub async fn reconnect(&mut self, patience: Patience) -> Result<()> {
        match self {
            Self::Local(local) => local.reconnect().await,
            Self::Linked(linked) => linked.reconnect(patience).await,
        }
    }

    /// Leaves a message to go out while [`Self::recv`] is awaited, so a server that does not read holds up nothing.
    pub fn send(&mut self, message: Vec<u8>) {
        match self {
            Self::Local(local) => local.send(message),
            Self::Linked(linked) => linked.send(message),
        }
    }

    /// The next message, or `None` if the connection is broken. Cancel safe.
    pub async fn recv(&mut self) -> Result<Option<BytesMut>> {
        match self {
            Self::Local(local) => local.recv().await,
            Self::Linked(linked) => linked.recv().await,
        }
    }

    /// Notes that the server has said something other than goodbye.
    pub fn note_served(&mut self) {
        if let Self::Linked(linked) = self {
            linked.note_served();
        }
    }
}
