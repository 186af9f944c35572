//! A mailbox on a relay, kept open by push where a WebSocket can be had and by polling where not.

pub mod messages;
mod poll;
mod push;
mod tls;

use std::convert::Infallible;
use std::pin::pin;
use std::sync::Mutex;
use std::time::Duration;

use anyhow::{Error, Result};
use backon::{BackoffBuilder, ExponentialBuilder};
use futures_util::future::OptionFuture;
use medulla_model::share::RelayAccess;
use tokio::sync::mpsc;
use tokio::time::{Instant, sleep, timeout};
use tokio_util::task::AbortOnDropHandle;

use crate::RelayUrl;
use messages::{Cursor, Denial, Envelope, Letter, Owner};
pub use tls::provider as tls_provider;

/// How many letters may wait in each direction.
const QUEUE: usize = 64;

/// How long a relay may take to open a mailbox.
const OPEN_PATIENCE: Duration = Duration::from_secs(4);

/// Some networks swallow WebSockets, so polling starts beside one that has not opened by then.
const POLL_AFTER: Duration = Duration::from_secs(1);

/// The waits before opening a mailbox again. Jitter, which may double one, keeps those that lost a relay
/// together from all coming back together.
const REOPEN: ExponentialBuilder = ExponentialBuilder::new()
    .with_min_delay(Duration::from_millis(25))
    .with_max_delay(Duration::from_secs(1))
    .with_jitter()
    .without_max_times();

/// After a mailbox has lasted this long, those waits start over.
const STEADY: Duration = Duration::from_secs(2);

/// The waits before a poller tries for push again.
const RETRY_PUSH: ExponentialBuilder = ExponentialBuilder::new()
    .with_min_delay(Duration::from_secs(1))
    .with_max_delay(Duration::from_secs(30))
    .without_max_times();

/// What happens to a mailbox.
pub enum Event {
    /// Letters can now pass.
    Opened,
    /// They cannot, for this reason. It is being opened again.
    Closed(Error),
    /// A letter came.
    Received(Envelope),
}

/// A mailbox, open for as long as this lives. Letters sent while it is closed are lost.
pub struct Mailbox {
    /// Takes letters to send.
    pub letters: mpsc::Sender<Letter>,
    events: mpsc::Receiver<Event>,
    _carrier: AbortOnDropHandle<()>,
}

/// What both ways of reaching a relay work with.
struct Line {
    relay: RelayUrl,
    tls: rustls::ClientConfig,
    owner: Owner,
    cursor: Mutex<Option<Cursor>>,
    events: mpsc::Sender<Event>,
}

impl Mailbox {
    /// Starts opening the mailbox.
    pub fn open(relay: RelayUrl, access: &RelayAccess, owner: Owner) -> Result<Self> {
        let (letters, outbox) = mpsc::channel(QUEUE);
        let (sender, events) = mpsc::channel(QUEUE);
        let tls = tls::client(&relay, access.trusted_certificates.as_deref())?;
        let line = Line { relay, tls, owner, cursor: Mutex::default(), events: sender };
        let carrier = AbortOnDropHandle::new(tokio::spawn(line.keep_open(outbox, access.poll_only)));
        Ok(Self { letters, events, _carrier: carrier })
    }

    /// The next event. Cancel safe.
    pub async fn next(&mut self) -> Event {
        self.events.recv().await.expect("the carrier runs until the mailbox is dropped")
    }
}

impl Line {
    async fn keep_open(self, mut outbox: mpsc::Receiver<Letter>, poll_only: bool) {
        let mut pauses = REOPEN.build();
        loop {
            let began = Instant::now();
            let Err(error) =
                if poll_only { poll::carry(&self, &mut outbox).await } else { self.carry(&mut outbox).await };
            self.report(Event::Closed(error.context(format!("cannot use the relay at {}", self.relay))))
                .await;
            if began.elapsed() > STEADY {
                pauses = REOPEN.build();
            }
            tokio::select! {
                () = sleep(pauses.next().expect("they have no end")) => {}
                () = async { while outbox.recv().await.is_some() {} } => return,
            }
        }
    }

    async fn carry(&self, outbox: &mut mpsc::Receiver<Letter>) -> Result<Infallible> {
        let mut first = pin!(push::open(self));
        let socket = match timeout(POLL_AFTER, &mut first).await {
            Ok(Ok(socket)) => socket,
            Ok(Err(error)) if error.is::<Denial>() => return Err(error),
            tried => tokio::select! {
                failed = poll::carry(self, outbox) => return failed,
                socket = async {
                    match OptionFuture::from(tried.is_err().then_some(first)).await {
                        Some(Ok(socket)) => socket,
                        _ => self.regain_push().await,
                    }
                } => socket,
            },
        };
        push::carry(self, socket, outbox).await
    }

    async fn regain_push(&self) -> push::Socket {
        let mut pauses = RETRY_PUSH.build();
        loop {
            sleep(pauses.next().expect("they have no end")).await;
            if let Ok(socket) = push::open(self).await {
                return socket;
            }
        }
    }

    fn cursor(&self) -> std::sync::MutexGuard<'_, Option<Cursor>> {
        self.cursor.lock().expect("nothing panics while it is held")
    }

    async fn report(&self, event: Event) {
        self.events.send(event).await.ok();
    }
}
