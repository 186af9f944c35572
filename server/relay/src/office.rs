//! Opens and closes mailboxes, and takes each letter to its recipient, here or on another relay.
//!
//! An empty envelope says that a correspondent is gone, or that letters from it may have been lost.
//! Either way the session is over, and its viewer starts another at once.

use std::net::IpAddr;
use std::sync::Arc;
use std::time::Duration;

use medulla_link::Address;
use medulla_link::mailbox::messages::{Cursor, Denial, Envelope, Letter, MAX_PAYLOAD};
use parking_lot::Mutex;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::time::{Instant, sleep};
use tokio_util::sync::CancellationToken;

use crate::directory::Directory;
use crate::gate::Gate;
use crate::mailbox::{Label, Mailbox, ReadingTurn};
use crate::metrics::Metrics;
use crate::routing::{Parcel, Routing};

/// The most that may wait in all mailboxes together, and on its way to other relays.
const MEMORY: usize = 512 << 20;

/// What a letter is counted as beyond its payload.
const LETTER_BYTES: usize = 128;

const TIDY_EVERY: Duration = Duration::from_secs(5);

pub struct Office {
    pub gate: Gate,
    pub routing: Box<dyn Routing>,
    pub metrics: Metrics,
    /// Cancelled when the relay is to stop.
    pub stop: CancellationToken,
    directory: Mutex<Directory>,
    memory: Arc<Semaphore>,
}

impl Office {
    pub fn new(gate: Gate, routing: Box<dyn Routing>, stop: CancellationToken) -> Self {
        let (directory, memory) = (Mutex::default(), Semaphore::new(MEMORY).into());
        Self { gate, routing, metrics: Metrics::default(), stop, directory, memory }
    }

    /// The mailbox with this label, if it is here.
    pub fn find(&self, label: Label) -> Result<Option<Arc<Mailbox>>, Denial> {
        let found = self.directory.lock().get(label.address);
        found.map(|mailbox| mailbox.reopen(label).map(|()| mailbox)).transpose()
    }

    /// The same, made here if it is not. `cursor` is how far its owner had read it.
    pub fn open(&self, label: Label, cursor: Option<Cursor>, client: IpAddr) -> Result<Arc<Mailbox>, Denial> {
        let mut directory = self.directory.lock();
        if let Some(mailbox) = directory.get(label.address) {
            return mailbox.reopen(label).map(|()| mailbox);
        }
        if !self.routing.is_connected() {
            return Err(Denial::Isolated);
        }
        self.gate.count_opening(client)?;
        if directory.all().len() >= self.gate.capacity {
            return Err(Denial::Full);
        }
        let mailbox = Arc::new(Mailbox::new(label));
        self.routing.claim(label.address, mailbox.closed());
        directory.insert(mailbox.clone());
        if cursor.is_some() {
            self.interrupt(&directory, &mailbox);
        }
        Ok(mailbox)
    }

    /// Notes that an owner has started to read. A host that comes without a cursor has no sessions.
    pub fn greet(&self, mailbox: &Mailbox, cursor: Option<Cursor>) {
        if cursor.is_none() && mailbox.label.host.is_none() {
            self.interrupt(&self.directory.lock(), mailbox);
        }
    }

    /// Delivers a letter between a host and one of its viewers, or tells the sender that nobody is there.
    pub fn deliver(&self, sender: &Mailbox, Letter { to, payload }: Letter) -> Result<(), Denial> {
        if payload.len() > MAX_PAYLOAD {
            return Err(Denial::Size);
        }
        sender.charge(payload.len())?;
        self.metrics.letters.inc();
        self.metrics.letter_bytes.inc_by(payload.len() as u64);
        if let Some(to) = sender.label.host.or(to)
            && !self.route(Parcel { from: sender.label, to, payload })
        {
            self.put(sender, to, Vec::new());
        }
        Ok(())
    }

    /// Puts a parcel in its mailbox here, and says whether there is one that takes it.
    pub fn receive(&self, Parcel { from, to, payload }: Parcel) -> bool {
        let as_seen_by_viewer = from.host.is_none().then_some(from.address);
        let recipient = self.directory.lock().get(to).filter(|found| found.label.host == as_seen_by_viewer);
        let Some(recipient) = recipient else { return false };
        self.put(&recipient, from.address, payload);
        true
    }

    /// Tells a sender here that no relay has its recipient.
    pub fn bounce(&self, sender: Address, recipient: Address) {
        let sender = self.directory.lock().get(sender);
        if let Some(sender) = sender {
            self.put(&sender, recipient, Vec::new());
        }
    }

    /// Tells a host's viewers here that their sessions are over.
    pub fn tell_viewers(&self, host: Address) {
        self.directory.lock().viewers_of(host).for_each(|viewer| self.put(viewer, host, Vec::new()));
    }

    /// Lets go of a mailbox that has been opened on another relay.
    pub fn give_up(&self, address: Address) {
        self.directory.lock().remove(address);
    }

    /// Sends every client away, to come back to a relay that can reach the others.
    pub fn close_all(&self) {
        std::mem::take(&mut *self.directory.lock()).all().for_each(|mailbox| mailbox.close());
    }

    /// Removes a mailbox whose reader has left, unless it has another by now.
    pub fn close(&self, mailbox: &Mailbox, turn: ReadingTurn) {
        self.remove_if(mailbox, || mailbox.is_read_by(turn));
    }

    /// Removes the mailboxes that are no longer polled.
    pub async fn keep_tidy(&self) {
        loop {
            sleep(TIDY_EVERY).await;
            self.gate.forget_quiet_clients();
            let now = Instant::now();
            let expired: Vec<_> =
                self.directory.lock().all().filter(|mailbox| mailbox.has_expired(now)).cloned().collect();
            expired.iter().for_each(|mailbox| self.remove_if(mailbox, || mailbox.has_expired(now)));
        }
    }

    /// How many of the mailboxes here are hosts', and how many viewers'.
    pub fn census(&self) -> (usize, usize) {
        let directory = self.directory.lock();
        let hosts = directory.all().filter(|mailbox| mailbox.label.host.is_none()).count();
        (hosts, directory.all().len() - hosts)
    }

    pub fn waiting_bytes(&self) -> usize {
        MEMORY - self.memory.available_permits()
    }

    /// Says whether a parcel may have a recipient. Another relay's word that it has none comes later.
    fn route(&self, parcel: Parcel) -> bool {
        if self.directory.lock().get(parcel.to).is_some() {
            return self.receive(parcel);
        }
        self.reserve(&parcel.payload).is_none_or(|memory| self.routing.send(parcel, memory))
    }

    /// Removes a mailbox, and tells those who were writing to it.
    fn remove_if(&self, mailbox: &Mailbox, is_abandoned: impl FnOnce() -> bool) {
        let mut directory = self.directory.lock();
        if !is_abandoned() {
            return;
        }
        directory.remove(mailbox.label.address);
        let Some(host) = mailbox.label.host else { return self.interrupt(&directory, mailbox) };
        drop(directory);
        self.route(Parcel { from: mailbox.label, to: host, payload: Vec::new() });
    }

    /// Ends the sessions that pass through a mailbox, by telling their viewers.
    fn interrupt(&self, directory: &Directory, mailbox: &Mailbox) {
        let Label { address, host } = mailbox.label;
        if let Some(host) = host {
            return self.put(mailbox, host, Vec::new());
        }
        directory.viewers_of(address).for_each(|viewer| self.put(viewer, address, Vec::new()));
        self.routing.announce(address);
    }

    /// A viewer has only one correspondent, so it is spared the address.
    fn put(&self, recipient: &Mailbox, from: Address, payload: Vec<u8>) {
        let from = recipient.label.host.is_none().then_some(from);
        if let Some(memory) = self.reserve(&payload)
            && !recipient.put(Envelope { from, payload }, memory)
        {
            self.metrics.dropped.inc();
        }
    }

    /// A letter's share of the relay's memory. Without one, the letter is lost.
    fn reserve(&self, payload: &[u8]) -> Option<OwnedSemaphorePermit> {
        let share = self.memory.clone().try_acquire_many_owned((payload.len() + LETTER_BYTES) as u32);
        share.inspect_err(|_| _ = self.metrics.dropped.inc()).ok()
    }
}

#[cfg(test)]
mod tests {
    use std::net::Ipv4Addr;

    use medulla_link::MailboxKey;
    use medulla_link::mailbox::messages::{Owner, Side};

    use super::*;
    use crate::Alone;
    use crate::mailbox::Delivery;

    fn office(token: Option<&str>, capacity: usize) -> Office {
        Office::new(Gate::new(token, capacity), Box::new(Alone), CancellationToken::new())
    }

    fn open(office: &Office, role: Side) -> Result<Arc<Mailbox>, Denial> {
        let (owner, client) = (Owner { key: MailboxKey::generate(), role }, Ipv4Addr::LOCALHOST.into());
        office.open(office.gate.admit(&owner)?, None, client)
    }

    fn host(token: &str) -> Side {
        Side::Host { token: Some(token.into()) }
    }

    #[test]
    fn hosts_need_the_token_and_there_must_be_room() {
        let office = office(Some("right"), 2);
        assert_eq!(open(&office, host("wrong")).err(), Some(Denial::Token));
        assert_eq!(open(&office, Side::Host { token: None }).err(), Some(Denial::Token));
        let address = open(&office, host("right")).unwrap().label.address;
        assert!(open(&office, Side::Viewer(address)).is_ok());
        assert_eq!(open(&office, Side::Viewer(address)).err(), Some(Denial::Full));
    }

    #[test]
    fn letters_to_nobody_cannot_fill_the_relay() {
        let office = office(Some("secret"), 9);
        let viewer = open(&office, Side::Viewer(MailboxKey::generate().address())).unwrap();
        (0..1000).try_for_each(|_| office.deliver(&viewer, Letter { to: None, payload: vec![1] })).unwrap();
        assert_eq!(office.waiting_bytes(), 8 * LETTER_BYTES);
    }

    #[test]
    fn a_letter_and_the_whole_relay_are_bounded() {
        let office = Office { memory: Semaphore::new(3 * LETTER_BYTES + 3).into(), ..office(None, 9) };
        let host = open(&office, host("")).unwrap();
        let viewer = open(&office, Side::Viewer(host.label.address)).unwrap();
        let deliver = |size| office.deliver(&viewer, Letter { to: None, payload: vec![0; size] });
        assert_eq!(deliver(MAX_PAYLOAD + 1), Err(Denial::Size));
        (0..5).try_for_each(|_| deliver(1)).unwrap();
        assert_eq!((host.read(9, Delivery::Push).envelopes.len(), office.metrics.dropped.get()), (3, 2));
    }
}
