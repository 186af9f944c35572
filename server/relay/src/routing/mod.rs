//! How a relay reaches the mailboxes that are not on it.
//!
//! A mailbox is on one relay: the one with its owner's WebSocket, or the one that its first poll came to.

mod nats;
mod nats_access;

use std::future::{pending, ready};
use std::sync::Arc;
use std::time::Duration;

use futures_util::future::BoxFuture;
use medulla_link::Address;
use medulla_link::mailbox::messages::{Cursor, Letter};
pub use nats::Nats;
pub use nats_access::NatsAccess;
use serde::{Deserialize, Serialize};
use tokio::sync::OwnedSemaphorePermit;
use tokio_util::sync::CancellationToken;

use crate::mailbox::Label;
use crate::metrics::Metrics;

/// A letter on its way.
#[derive(Serialize, Deserialize)]
pub struct Parcel {
    pub from: Label,
    pub to: Address,
    #[serde(with = "serde_bytes")]
    pub payload: Vec<u8>,
}

/// A forwarded poll is put again this often, so that the death of the mailbox's relay is soon noticed.
const FORWARDED_WAIT: Duration = Duration::from_millis(500);

/// A request, as one relay passes it to another.
#[derive(Serialize, Deserialize)]
pub enum Errand {
    Poll { cursor: Option<Cursor>, limit: usize },
    Post(Vec<Letter>),
}

impl Errand {
    /// How long it may wait for a letter.
    pub fn wait(&self) -> Duration {
        if let Self::Poll { .. } = self { FORWARDED_WAIT } else { Duration::ZERO }
    }
}

/// What a relay learns from the others.
pub enum News {
    /// They cannot be reached.
    Isolated,
    /// This host's sessions are over.
    HostLeft(Address),
    /// None has the recipient of a parcel.
    Bounced { from: Address, to: Address },
    /// Another has taken this mailbox.
    Claimed(Address),
}

/// This relay, as the others reach it.
pub trait Branch: Send + Sync {
    fn metrics(&self) -> &Metrics;

    /// Says whether a mailbox here has taken it.
    fn take_parcel(&self, parcel: Parcel) -> bool;

    fn take_news(&self, news: News);

    /// Gives its encoded answer, if the mailbox is here.
    fn run_errand(&self, label: Label, errand: Errand) -> BoxFuture<'_, Option<Vec<u8>>>;
}

/// The other relays. Claims, parcels and announcements go out in the order that they are made.
pub trait Routing: Send + Sync {
    /// Takes a mailbox from any relay that has it, and has what is sent to it come here until it is `closed`.
    fn claim(&self, address: Address, closed: CancellationToken);

    /// Sends a parcel, holding `memory` until it has left. False if it cannot have a recipient.
    fn send(&self, parcel: Parcel, memory: OwnedSemaphorePermit) -> bool;

    /// Has every other relay tell a host's viewers that their sessions are over.
    fn announce(&self, host: Address);

    /// Has the relay with this mailbox run an errand, and gives its encoded answer if there is such a relay.
    fn forward(&self, label: Label, errand: Errand) -> BoxFuture<'_, Option<Vec<u8>>>;

    /// The most letters that one errand or its answer can carry.
    fn batch_limit(&self) -> usize;

    /// Whether the others can be reached.
    fn is_connected(&self) -> bool;

    /// Waits until all that was sent has left.
    fn flush(&self) -> BoxFuture<'_, ()>;

    /// Hands `branch` what the others send, for as long as this is polled.
    fn run(&self, branch: Arc<dyn Branch>) -> BoxFuture<'_, ()>;
}

/// The routing of a single relay: a mailbox that is not here is nowhere.
pub struct Alone;

impl Routing for Alone {
    fn claim(&self, _: Address, _: CancellationToken) {}

    fn send(&self, _: Parcel, _: OwnedSemaphorePermit) -> bool {
        false
    }

    fn announce(&self, _: Address) {}

    fn forward(&self, _: Label, _: Errand) -> BoxFuture<'_, Option<Vec<u8>>> {
        Box::pin(ready(None))
    }

    fn batch_limit(&self) -> usize {
        usize::MAX
    }

    fn is_connected(&self) -> bool {
        true
    }

    fn flush(&self) -> BoxFuture<'_, ()> {
        Box::pin(ready(()))
    }

    fn run(&self, _: Arc<dyn Branch>) -> BoxFuture<'_, ()> {
        Box::pin(pending())
    }
}
