//! The encrypted part of a session, and the timers by which each end notices loss.

use std::time::Duration;

use snow::StatelessTransportState;
use tokio::time::{Instant, sleep_until};

use super::{Body, Number, Packet};

/// The most that one packet carries, and so the largest request.
pub const MAX_PLAINTEXT: usize = 32 << 10;

const TAG_BYTES: usize = 16;

/// An empty packet follows a burst this closely. If the burst's last packet was lost, that shows it.
const TRAILER: Duration = Duration::from_secs(1);

/// Empty packets then come this far apart, and a peer that misses one by much is taken for dead.
const KEEPALIVE: Duration = Duration::from_secs(12);
const SILENCE: Duration = Duration::from_secs(17);

/// A packet was lost or overtaken, so the session is over.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("a message was lost on the way")]
pub struct Gap;

pub enum Timer {
    /// Send an empty packet.
    Keepalive,
    /// The other end has gone silent.
    Silence,
}

pub struct Channel {
    session: Number,
    keys: StatelessTransportState,
    sent: u64,
    received: u64,
    keepalive_at: Instant,
    heard_at: Instant,
}

impl Channel {
    pub(super) fn new(session: Number, keys: StatelessTransportState) -> Self {
        let now = Instant::now();
        Self { session, keys, sent: 0, received: 0, keepalive_at: now + TRAILER, heard_at: now }
    }

    pub fn session(&self) -> Number {
        self.session
    }

    /// Whether the other end has sent anything, which proves that its handshake was no replay.
    pub fn is_confirmed(&self) -> bool {
        self.received > 0
    }

    pub fn seal(&mut self, plaintext: &[u8]) -> Packet {
        let mut ciphertext = vec![0; plaintext.len() + TAG_BYTES];
        self.keys.write_message(self.sent, plaintext, &mut ciphertext).expect("it fits a Noise message");
        self.keepalive_at = Instant::now() + if plaintext.is_empty() { KEEPALIVE } else { TRAILER };
        self.sent += 1;
        Packet { session: self.session, body: Body::Data(self.sent - 1, ciphertext) }
    }

    /// A packet's plaintext. One that is forged or repeated has none, like a keepalive.
    pub fn open(&mut self, nonce: u64, ciphertext: &[u8]) -> Result<Vec<u8>, Gap> {
        let mut plaintext = vec![0; ciphertext.len()];
        let length = self.keys.read_message(nonce, ciphertext, &mut plaintext).ok();
        let Some(length) = length.filter(|_| nonce >= self.received) else { return Ok(Vec::new()) };
        if nonce > self.received {
            return Err(Gap);
        }
        (self.received, self.heard_at) = (nonce + 1, Instant::now());
        plaintext.truncate(length);
        Ok(plaintext)
    }

    /// Waits for whichever timer is due first. Cancel safe.
    pub async fn timer(&self) -> Timer {
        let silence_at = self.heard_at + SILENCE;
        sleep_until(self.keepalive_at.min(silence_at)).await;
        if self.keepalive_at < silence_at { Timer::Keepalive } else { Timer::Silence }
    }
}
