//! Routing over core NATS. Its subscriptions are the only record of where a mailbox is.
//!
//! | Subject | Subscriber | Carries |
//! |---|---|---|
//! | `medulla.v1.mailbox.ADDRESS` | The relay with that mailbox | A [`Message`] |
//! | `medulla.v1.hosts` | Every relay | The address of a host whose sessions are over |
//! | `medulla.v1.absent.RELAY.FROM.TO` | The relay that sent a parcel | NATS's "no responders" for it |
//! | `medulla.v1.inbox.>` | The relay that forwarded an errand | Its answer |

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, ensure};
use async_nats::connection::State;
use async_nats::{Client, Event, Subscriber};
use futures_util::StreamExt;
use futures_util::future::BoxFuture;
use medulla_link::Address;
use medulla_link::mailbox::messages::MAX_PUSHED;
use medulla_model::codec;
use serde::{Deserialize, Serialize};
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};
use tokio::sync::{Mutex, Notify, OwnedSemaphorePermit, oneshot};
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;

use super::{Branch, Errand, NatsAccess, News, Parcel, Routing};
use crate::mailbox::Label;

const HOSTS: &str = "medulla.v1.hosts";

/// How long NATS has to take a connection, and a relay to answer an errand, beyond any wait in it.
const PATIENCE: Duration = Duration::from_secs(1);

/// The default is a minute, and three unanswered pings show that a server is dead.
const PING_EVERY: Duration = Duration::from_secs(1);
const RECONNECT_EVERY: Duration = Duration::from_millis(200);

/// How many messages may wait on one subscription. It is read without pause, so only a burst does.
const SUBSCRIPTION_QUEUE: usize = 8192;

/// What is sent to the relay that has a mailbox.
#[derive(Serialize, Deserialize)]
enum Message {
    Parcel(Parcel),
    Errand(Label, Errand),
    /// Another relay has it now.
    Claimed,
}

/// What waits to go out. The library's own queue makes its callers wait, and they hold locks.
enum Outgoing {
    Claim(Address, CancellationToken),
    Send(Parcel, OwnedSemaphorePermit),
    Announce(Address),
    Flush(oneshot::Sender<()>),
}

/// A relay's connection to NATS.
pub struct Nats {
    client: Client,
    /// The start of this relay's `absent` subjects.
    absent: String,
    outgoing: UnboundedSender<Outgoing>,
    inbox: Mutex<Inbox>,
    /// Signalled when the connection breaks.
    broken: Notify,
}

struct Inbox {
    outgoing: UnboundedReceiver<Outgoing>,
    events: UnboundedReceiver<Event>,
    hosts: Subscriber,
    absences: Subscriber,
}

fn subject(address: Address) -> String {
    format!("medulla.v1.mailbox.{address}")
}

impl Nats {
    /// Connects. A connection that breaks later is made again for as long as that takes.
    pub async fn connect(access: &NatsAccess) -> Result<Self> {
        let (outgoing, queue) = unbounded_channel();
        let (report, events) = unbounded_channel();
        let options = async_nats::ConnectOptions::new()
            .name("medulla relay")
            .no_echo()
            .custom_inbox_prefix("medulla.v1.inbox")
            .connection_timeout(PATIENCE)
            .ping_interval(PING_EVERY)
            .reconnect_delay_callback(|attempt| if attempt > 1 { RECONNECT_EVERY } else { Duration::ZERO })
            .subscription_capacity(SUBSCRIPTION_QUEUE)
            .event_callback(move |event| {
                report.send(event).ok();
                std::future::ready(())
            });
        let client = access.connect(options).await?;
        let limit = client.max_payload();
        ensure!(limit >= MAX_PUSHED, "NATS's max_payload is {limit} bytes; a letter needs {MAX_PUSHED}");
        let absent = format!("medulla.v1.absent.{}.", medulla_link::new_token());
        let (hosts, absences) =
            (client.subscribe(HOSTS).await?, client.subscribe(format!("{absent}>")).await?);
        Ok(Self {
            client,
            absent,
            outgoing,
            inbox: Inbox { outgoing: queue, events, hosts, absences }.into(),
            broken: Notify::new(),
        })
    }

    async fn transmit(&self, next: Outgoing, branch: &Arc<dyn Branch>) -> Result<()> {
        let (client, encode) = (&self.client, |message: Message| codec::encode(&message).into());
        match next {
            Outgoing::Claim(_, closed) if closed.is_cancelled() => {}
            Outgoing::Claim(address, closed) => {
                let receiving = receive(
                    client.clone(),
                    client.subscribe(subject(address)).await?,
                    address,
                    branch.clone(),
                );
                tokio::spawn(closed.run_until_cancelled_owned(receiving));
                client.publish(subject(address), encode(Message::Claimed)).await?;
            }
            Outgoing::Send(parcel, _memory) => {
                let absent = format!("{}{}.{}", self.absent, parcel.from.address, parcel.to);
                client
                    .publish_with_reply(subject(parcel.to), absent, encode(Message::Parcel(parcel)))
                    .await?;
                branch.metrics().routed.inc();
            }
            Outgoing::Announce(host) => client.publish(HOSTS, codec::encode(&host).into()).await?,
            Outgoing::Flush(_done) => client.flush().await?,
        }
        Ok(())
    }

    /// Core NATS delivers at most once, so a break may have lost any letter, and any other relay's claim.
    async fn follow(&self, events: &mut UnboundedReceiver<Event>, branch: &dyn Branch) {
        let mut last = Event::Connected;
        while let Some(event) = events.recv().await {
            match event {
                Event::Disconnected => {
                    branch.metrics().nats_disconnections.inc();
                    branch.take_news(News::Isolated);
                    self.broken.notify_waiters();
                }
                Event::SlowConsumer(_) => _ = branch.metrics().dropped.inc(),
                _ => {}
            }
            if event != last {
                tracing::warn!("NATS: {event}");
            }
            last = event;
        }
    }

    /// The sender and the recipient of the parcel that found nobody.
    fn absentee(&self, subject: &str) -> Option<(Address, Address)> {
        let (from, to) = subject.strip_prefix(&self.absent)?.split_once('.')?;
        Address::parse(from).zip(Address::parse(to))
    }
}

impl Routing for Nats {
    fn claim(&self, address: Address, closed: CancellationToken) {
        self.outgoing.send(Outgoing::Claim(address, closed)).ok();
    }

    fn send(&self, parcel: Parcel, memory: OwnedSemaphorePermit) -> bool {
        // The library would keep it for after the reconnect, when its session is over.
        self.is_connected() && self.outgoing.send(Outgoing::Send(parcel, memory)).is_ok()
    }

    fn announce(&self, host: Address) {
        if self.is_connected() {
            self.outgoing.send(Outgoing::Announce(host)).ok();
        }
    }

    fn forward(&self, label: Label, errand: Errand) -> BoxFuture<'_, Option<Vec<u8>>> {
        Box::pin(async move {
            let (patience, message) = (errand.wait() + PATIENCE, Message::Errand(label, errand));
            let request = self.client.request(subject(label.address), codec::encode(&message).into());
            let broken = self.broken.notified();
            let answer = tokio::select! {
                answer = timeout(patience, request), if self.is_connected() => answer.ok()?.ok()?,
                () = broken, if self.is_connected() => return None,
                else => return None,
            };
            Some(answer.payload.into()).filter(|answer: &Vec<u8>| !answer.is_empty())
        })
    }

    fn batch_limit(&self) -> usize {
        (self.client.max_payload() / MAX_PUSHED).max(1)
    }

    fn is_connected(&self) -> bool {
        self.client.connection_state() == State::Connected
    }

    fn flush(&self) -> BoxFuture<'_, ()> {
        let (done, flushed) = oneshot::channel();
        self.outgoing.send(Outgoing::Flush(done)).ok();
        Box::pin(async { flushed.await.unwrap_or(()) })
    }

    fn run(&self, branch: Arc<dyn Branch>) -> BoxFuture<'_, ()> {
        Box::pin(async move {
            let Inbox { outgoing, events, hosts, absences } = &mut *self.inbox.lock().await;
            let sending = async {
                while let Some(next) = outgoing.recv().await {
                    if let Err(error) = self.transmit(next, &branch).await {
                        tracing::warn!("cannot write to NATS: {error}");
                    }
                }
            };
            let announcements = async {
                while let Some(message) = hosts.next().await {
                    if let Ok(host) = codec::decode(&message.payload) {
                        branch.take_news(News::HostLeft(host));
                    }
                }
            };
            let bounces = async {
                while let Some(message) = absences.next().await {
                    if let Some((from, to)) = self.absentee(&message.subject) {
                        branch.take_news(News::Bounced { from, to });
                    }
                }
            };
            tokio::join!(sending, announcements, bounces, self.follow(events, &*branch));
        })
    }
}

/// Takes in what is sent to one mailbox. An empty answer says that it is not here after all.
async fn receive(client: Client, mut messages: Subscriber, address: Address, branch: Arc<dyn Branch>) {
    while let Some(async_nats::Message { payload, reply, .. }) = messages.next().await {
        let errand = match codec::decode(&payload) {
            Ok(Message::Parcel(parcel)) => match branch.take_parcel(parcel) {
                true => continue,
                false => None,
            },
            Ok(Message::Errand(label, errand)) => Some((label, errand)),
            Ok(Message::Claimed) => return branch.take_news(News::Claimed(address)),
            Err(_) => continue,
        };
        let (client, branch) = (client.clone(), branch.clone());
        tokio::spawn(async move {
            let answer = match errand {
                Some((label, errand)) => branch.run_errand(label, errand).await,
                None => None,
            };
            client.publish(reply?, answer.unwrap_or_default().into()).await.ok()
        });
    }
}
