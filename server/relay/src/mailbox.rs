//! One mailbox: a bounded queue of numbered envelopes, with one reader at a time.

use std::collections::VecDeque;
use std::num::NonZeroU32;
use std::time::Duration;

use governor::{DefaultDirectRateLimiter, RateLimiter};
use medulla_link::Address;
use medulla_link::mailbox::messages::{Batch, Cursor, Denial, Envelope, MAX_BATCH, POLL_WAIT};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use tokio::sync::{Notify, OwnedSemaphorePermit};
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;

use crate::rate::Rate;

/// The most that may wait in one mailbox. More is dropped, and the session that loses it starts over.
const MAX_BYTES: usize = 8 << 20;

/// More of the relay's own word in a row says nothing new, and anyone could fill its memory by causing it.
const MAX_REPEATS: usize = 8;

/// A polled mailbox goes when it has not been polled for this long.
const UNPOLLED: Duration = POLL_WAIT.saturating_add(Duration::from_secs(15));

/// In kibibytes, with each letter and request counted as one at least.
const VIEWER_RATE: Rate = Rate { per_second: 1_000, burst: 2_000 };
const HOST_RATE: Rate = Rate { per_second: 200_000, burst: 400_000 };

/// What is known of a mailbox's owner, once its key has been seen.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Label {
    pub address: Address,
    /// A viewer's host.
    pub host: Option<Address>,
}

pub struct Mailbox {
    pub label: Label,
    closed: CancellationToken,
    queue: Mutex<Queue>,
    changed: Notify,
    rate: DefaultDirectRateLimiter,
}

struct Queue {
    /// Each with its share of the relay's memory.
    envelopes: VecDeque<(Envelope, OwnedSemaphorePermit)>,
    bytes: usize,
    /// The id before the first envelope's.
    after: Cursor,
    reader: ReadingTurn,
    /// Unset while a WebSocket is reading.
    expires: Option<Instant>,
}

/// The right to read a mailbox, until another reader comes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct ReadingTurn(u64);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Delivery {
    /// Envelopes are forgotten as they are read.
    Push,
    /// They stay until they are acknowledged.
    Poll,
}

impl Mailbox {
    pub fn new(label: Label) -> Self {
        let after =
            Cursor { series: getrandom::u32().expect("the system has a source of randomness"), id: 0 };
        let expires = Some(Instant::now() + UNPOLLED);
        let queue = Queue { envelopes: VecDeque::new(), bytes: 0, after, reader: ReadingTurn(0), expires };
        let rate = if label.host.is_some() { VIEWER_RATE } else { HOST_RATE };
        Self {
            label,
            closed: CancellationToken::new(),
            queue: Mutex::new(queue),
            changed: Notify::new(),
            rate: RateLimiter::direct(rate.quota()),
        }
    }

    /// Checks a request from its owner.
    pub fn reopen(&self, label: Label) -> Result<(), Denial> {
        self.charge(0).and(if label == self.label { Ok(()) } else { Err(Denial::Superseded) })
    }

    /// Turns its reader away, and any that comes later.
    pub fn close(&self) {
        self.closed.cancel();
        self.changed.notify_waiters();
    }

    pub fn closed(&self) -> CancellationToken {
        self.closed.clone()
    }

    /// Counts something that the owner sent against its rate.
    pub fn charge(&self, bytes: usize) -> Result<(), Denial> {
        let cost = NonZeroU32::MIN.saturating_add((bytes >> 10) as u32);
        self.rate.check_n(cost).ok().and_then(Result::ok).ok_or(Denial::Rate)
    }

    /// Adds an envelope with its share of the relay's memory, and says whether there was room for it.
    pub fn put(&self, envelope: Envelope, share: OwnedSemaphorePermit) -> bool {
        let mut queue = self.queue.lock();
        let repeats = || queue.envelopes.iter().rev().take_while(|(last, _)| *last == envelope).count();
        if envelope.payload.is_empty() && repeats() >= MAX_REPEATS {
            return true;
        } else if queue.bytes + share.num_permits() > MAX_BYTES {
            return false;
        }
        queue.bytes += share.num_permits();
        queue.envelopes.push_back((envelope, share));
        drop(queue);
        self.changed.notify_waiters();
        true
    }

    /// Acknowledges up to `cursor`, and takes over from any earlier reader.
    pub fn take_turn(&self, cursor: Option<Cursor>, delivery: Delivery) -> ReadingTurn {
        let mut queue = self.queue.lock();
        if let Some(cursor) = cursor.filter(|cursor| cursor.series == queue.after.series) {
            match cursor.id.saturating_sub(queue.after.id) as usize {
                count if count <= queue.envelopes.len() => queue.remove(count).for_each(drop),
                // A cursor from the future would make its owner drop all that is to come.
                _ => queue.after.series = queue.after.series.wrapping_add(1),
            }
        }
        queue.reader.0 += 1;
        queue.expires = (delivery == Delivery::Poll).then(|| Instant::now() + UNPOLLED);
        self.changed.notify_waiters();
        queue.reader
    }

    /// Waits until there is something to read. Cancel safe.
    pub async fn filled(&self, turn: ReadingTurn) -> Result<(), Denial> {
        loop {
            let changed = self.changed.notified();
            match &*self.queue.lock() {
                queue if queue.reader != turn || self.closed.is_cancelled() => {
                    return Err(Denial::Superseded);
                }
                queue if !queue.envelopes.is_empty() => return Ok(()),
                _ => {}
            }
            changed.await;
        }
    }

    /// The oldest envelopes.
    pub fn read(&self, limit: usize, delivery: Delivery) -> Batch {
        let mut queue = self.queue.lock();
        let (after, count) = (queue.after, limit.min(MAX_BATCH).min(queue.envelopes.len()));
        let envelopes = match delivery {
            Delivery::Push => queue.remove(count).collect(),
            Delivery::Poll => {
                queue.envelopes.iter().take(count).map(|(envelope, _)| envelope.clone()).collect()
            }
        };
        Batch { after, envelopes }
    }

    pub fn is_read_by(&self, turn: ReadingTurn) -> bool {
        self.queue.lock().reader == turn && !self.closed.is_cancelled()
    }

    pub fn has_expired(&self, now: Instant) -> bool {
        self.queue.lock().expires.is_some_and(|expires| expires <= now) && !self.closed.is_cancelled()
    }
}

impl Queue {
    fn remove(&mut self, count: usize) -> impl Iterator<Item = Envelope> {
        self.after.id += count as u64;
        self.envelopes.drain(..count).map(|(envelope, share)| {
            self.bytes -= share.num_permits();
            envelope
        })
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use medulla_link::MailboxKey;
    use tokio::sync::Semaphore;

    use super::*;

    fn filled_with(count: u8, size: u32) -> Mailbox {
        let mailbox = Mailbox::new(Label { address: MailboxKey::generate().address(), host: None });
        let memory = Arc::new(Semaphore::new(1 << 30));
        for index in 0..count {
            let share = memory.clone().try_acquire_many_owned(size).unwrap();
            mailbox.put(Envelope { from: None, payload: vec![index] }, share);
        }
        mailbox
    }

    fn poll(mailbox: &Mailbox, cursor: Option<Cursor>, limit: usize) -> (Cursor, Vec<u8>) {
        mailbox.take_turn(cursor, Delivery::Poll);
        let batch = mailbox.read(limit, Delivery::Poll);
        (batch.after, batch.envelopes.iter().map(|envelope| envelope.payload[0]).collect())
    }

    #[test]
    fn envelopes_come_in_limited_batches_until_they_are_acknowledged() {
        let mailbox = filled_with(100, 1);
        let (start, first) = poll(&mailbox, None, 2);
        assert_eq!((first, poll(&mailbox, Some(start), 3).1), (vec![0, 1], vec![0, 1, 2]));
        let ack = Cursor { id: 2, ..start };
        for _repeated in 0..2 {
            assert_eq!(poll(&mailbox, Some(ack), 1), (ack, vec![2]));
        }
        assert_eq!(poll(&mailbox, Some(ack), 1000).1.len(), MAX_BATCH);
        let (renumbered, kept) = poll(&mailbox, Some(Cursor { id: 9999, ..start }), 1);
        assert!(renumbered.series != start.series && kept == [2]);
    }

    #[test]
    fn a_mailbox_is_bounded() {
        assert_eq!(filled_with(20, 1 << 20).queue.lock().envelopes.len(), 8);
    }

    #[test]
    fn a_viewer_that_sends_too_much_is_refused() {
        let address = MailboxKey::generate().address();
        let mailbox = Mailbox::new(Label { address, host: Some(address) });
        assert_eq!(mailbox.charge(32 << 10), Ok(()));
        assert_eq!((0..10_000).try_for_each(|_| mailbox.charge(32 << 10)), Err(Denial::Rate));
    }
}
