//! How a relay reaches the mailboxes that are not on it.
//!
//! A mailbox is on one relay: the one with its owner's WebSocket, or the one that its first poll came to.

mod nats;
mod nats_access;

use std::future::{pending, ready};
use std::sync::Arc;

use futures_util::future::BoxFuture;
use medulla_link::Address;
pub use nats::Nats;
pub use nats_access::NatsAccess;
use serde::{Deserialize, Serialize};
use tokio::sync::OwnedSemaphorePermit;
use tokio_util::sync::CancellationToken;

use crate::errand::Errand;
use crate::mailbox::Label;
use crate::office::Office;

/// A letter on its way.
#[derive(Serialize, Deserialize)]
pub struct Parcel {
    pub from: Label,
    pub to: Address,
    #[serde(with = "serde_bytes")]
    pub payload: Vec<u8>,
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

    /// Hands `office` what the others send, for as long as this is polled.
    fn run(&self, office: Arc<Office>) -> BoxFuture<'_, ()>;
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

    fn run(&self, _: Arc<Office>) -> BoxFuture<'_, ()> {
        Box::pin(pending())
    }
}
