//! Who may use the relay, and how many at a time.

use std::net::IpAddr;
use std::sync::Arc;

use governor::{DefaultKeyedRateLimiter, RateLimiter};
use medulla_link::mailbox::messages::{Denial, Owner, Side};
use sha2::{Digest, Sha256};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use crate::mailbox::Label;
use crate::rate::Rate;

/// New mailboxes from one IP address. A larger relay allows a larger burst.
const OPENINGS: Rate = Rate { per_second: 500, burst: 5_000 };

pub struct Gate {
    /// Digests are compared, so the time that it takes says nothing of the token.
    token_digest: Option<[u8; 32]>,
    /// The most connections, and the most mailboxes.
    pub capacity: usize,
    places: Arc<Semaphore>,
    openings: DefaultKeyedRateLimiter<IpAddr>,
}

impl Gate {
    pub fn new(token: Option<&str>, capacity: usize) -> Self {
        // When a relay fails, all of its clients come at once, and from the load balancer's address.
        let openings = Rate { burst: OPENINGS.burst.max(capacity as u32), ..OPENINGS };
        Self {
            token_digest: token.map(|token| Sha256::digest(token).into()),
            capacity,
            places: Semaphore::new(capacity).into(),
            openings: RateLimiter::keyed(openings.quota()),
        }
    }

    /// A place for one more connection, if there is one.
    pub fn enter(&self) -> Option<OwnedSemaphorePermit> {
        self.places.clone().try_acquire_owned().ok()
    }

    pub fn connections(&self) -> usize {
        self.capacity - self.places.available_permits()
    }

    /// Waits until the last connection has closed.
    pub async fn emptied(&self) {
        drop(self.places.acquire_many(self.capacity as u32).await);
    }

    /// The label of the mailbox that `owner` may use.
    pub fn admit(&self, owner: &Owner) -> Result<Label, Denial> {
        let host = match &owner.role {
            Side::Viewer(host) => Some(*host),
            Side::Host { token } => self.check_token(token.as_deref()).map(|()| None)?,
        };
        Ok(Label { address: owner.key.address(), host })
    }

    pub fn check_token(&self, token: Option<&str>) -> Result<(), Denial> {
        let given = token.map(|token| Sha256::digest(token).into());
        if self.token_digest.is_some() && given != self.token_digest {
            return Err(Denial::Token);
        }
        Ok(())
    }

    pub fn count_opening(&self, client: IpAddr) -> Result<(), Denial> {
        self.openings.check_key(&client).map_err(|_| Denial::Rate)
    }

    pub fn forget_quiet_clients(&self) {
        self.openings.retain_recent();
    }
}
