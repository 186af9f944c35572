//! The host's end of a share: takes handshakes, and carries each viewer's session.

use std::collections::HashMap;

use anyhow::{Error, Result, bail};
use medulla_model::codec;
use medulla_model::share::RelayAccess;
use tokio::sync::mpsc;
use tokio_util::task::AbortOnDropHandle;

use crate::mailbox::messages::{Envelope, Letter, Owner, Side};
use crate::mailbox::{Event, Mailbox};
use crate::session::{self, Admission, Body, Channel, Deflater, MAX_PLAINTEXT, Number, Packet, Timer};
use crate::{Address, RelayUrl, ShareKeys};

/// The most viewers of one share at a time.
const MAX_SESSIONS: usize = 1000;

/// How many of one viewer's packets may wait. More are dropped, which ends its session alone.
const SESSION_QUEUE: usize = 64;

/// What happens to a share.
pub enum HostEvent {
    /// The relay has taken it.
    Online,
    /// The relay cannot be used, for this reason. It is being tried again.
    Offline(Error),
    /// A holder of the link has connected.
    Visitor(Visitor),
}

/// One viewer's session. It ends when either channel closes.
pub struct Visitor {
    /// What it asks, undecoded.
    pub requests: mpsc::Receiver<Vec<u8>>,
    /// Takes what it is told.
    pub replies: mpsc::Sender<Vec<u8>>,
}

/// A share's mailbox and its sessions, all of which end when this is dropped.
pub struct Host {
    keys: ShareKeys,
    mailbox: Mailbox,
    sessions: HashMap<Address, Slot>,
    visitors: (mpsc::Sender<Visitor>, mpsc::Receiver<Visitor>),
}

struct Slot {
    session: Number,
    packets: mpsc::Sender<(u64, Vec<u8>)>,
    _carrier: AbortOnDropHandle<()>,
}

impl Host {
    /// Starts dialling the relay.
    pub fn open(relay: RelayUrl, access: &RelayAccess, keys: ShareKeys) -> Result<Self> {
        let owner = Owner { key: keys.mailbox, role: Side::Host { token: access.token.clone() } };
        let mailbox = Mailbox::open(relay, access, owner)?;
        Ok(Self { keys, mailbox, sessions: HashMap::new(), visitors: mpsc::channel(1) })
    }

    /// The next event. Sessions receive only while this is awaited. Cancel safe.
    pub async fn next(&mut self) -> HostEvent {
        loop {
            tokio::select! {
                Some(visitor) = self.visitors.1.recv() => return HostEvent::Visitor(visitor),
                event = self.mailbox.next() => match event {
                    Event::Opened => return HostEvent::Online,
                    Event::Closed(error) => {
                        self.sessions.clear();
                        return HostEvent::Offline(error);
                    }
                    Event::Received(Envelope { from: Some(viewer), payload }) => self.receive(viewer, &payload),
                    Event::Received(_) => {}
                },
            }
        }
    }

    fn receive(&mut self, viewer: Address, payload: &[u8]) {
        if payload.is_empty() {
            self.sessions.remove(&viewer);
        }
        let Ok(Packet { session, body }) = codec::decode(payload) else { return };
        let slot = self.sessions.get(&viewer).filter(|slot| !slot.packets.is_closed());
        let answer = match (body, slot) {
            (Body::Data(nonce, bytes), Some(slot)) if slot.session == session => {
                return drop(slot.packets.try_send((nonce, bytes)));
            }
            (_, Some(slot)) if slot.session >= session => return,
            (Body::Hello(hello), _) => match session::answer(&self.keys, session, &hello) {
                Some(Admission { channel: Some(channel), welcome }) => {
                    return self.admit(viewer, channel, welcome);
                }
                Some(Admission { channel: None, welcome }) => welcome.body,
                None => Body::Reject,
            },
            _ => Body::Reset,
        };
        self.mailbox.letters.try_send(letter(viewer, &Packet { session, body: answer })).ok();
    }

    fn admit(&mut self, viewer: Address, channel: Channel, welcome: Packet) {
        self.sessions.retain(|_, slot| !slot.packets.is_closed());
        if self.sessions.len() < MAX_SESSIONS {
            let (session, (packets, inbox)) = (channel.session(), mpsc::channel(SESSION_QUEUE));
            let carrier = Carrier { viewer, channel, inbox, letters: self.mailbox.letters.clone() };
            let carrier = AbortOnDropHandle::new(tokio::spawn(carrier.run(welcome, self.visitors.0.clone())));
            self.sessions.insert(viewer, Slot { session, packets, _carrier: carrier });
        }
    }
}

fn letter(viewer: Address, packet: &Packet) -> Letter {
    Letter { to: Some(viewer), payload: codec::encode(packet) }
}

struct Carrier {
    viewer: Address,
    channel: Channel,
    inbox: mpsc::Receiver<(u64, Vec<u8>)>,
    letters: mpsc::Sender<Letter>,
}

impl Carrier {
    async fn run(mut self, welcome: Packet, visitors: mpsc::Sender<Visitor>) {
        self.carry(welcome, visitors).await.ok();
        self.send(Packet { session: self.channel.session(), body: Body::Reset }).await.ok();
    }

    async fn carry(&mut self, welcome: Packet, visitors: mpsc::Sender<Visitor>) -> Result<()> {
        self.send(welcome).await?;
        let (to_server, requests) = mpsc::channel(8);
        let (replies, mut outbox) = mpsc::channel(2);
        let mut visitor = Some(Visitor { requests, replies });
        let mut deflater = None;
        loop {
            // The server may take no more requests until its replies have gone, so this never waits on it alone.
            let next_packet = async { (to_server.reserve().await, self.inbox.recv().await) };
            tokio::select! {
                biased;
                (room, Some((nonce, bytes))) = next_packet => {
                    let request = self.channel.open(nonce, &bytes)?;
                    if let Some(visitor) = visitor.take_if(|_| self.channel.is_confirmed()) {
                        visitors.send(visitor).await.ok();
                    }
                    // The server stops taking requests just before its last word, which must still go out.
                    if let Ok(room) = room && !request.is_empty() {
                        room.send(request);
                    }
                }
                reply = outbox.recv() => {
                    let Some(reply) = reply else { return Ok(()) };
                    for chunk in deflater.get_or_insert_with(Deflater::new).deflate(&reply)?.chunks(MAX_PLAINTEXT) {
                        let packet = self.channel.seal(chunk);
                        self.send(packet).await?;
                    }
                }
                timer = self.channel.timer() => match timer {
                    Timer::Keepalive => {
                        let packet = self.channel.seal(&[]);
                        self.send(packet).await?;
                    }
                    Timer::Silence => bail!("the viewer has gone silent"),
                },
            }
        }
    }

    async fn send(&self, packet: Packet) -> Result<()> {
        Ok(self.letters.send(letter(self.viewer, &packet)).await?)
    }
}
