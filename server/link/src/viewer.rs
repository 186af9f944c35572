//! A viewer's end of a link: opens one session after another, for as long as it is wanted.

use std::time::{Duration, SystemTime};

use anyhow::{Error, Result, anyhow, bail, ensure};
use backon::{BackoffBuilder, ExponentialBuilder};
use bytes::BytesMut;
use futures_util::FutureExt;
use medulla_model::codec;
use medulla_model::share::RelayAccess;
use tokio::sync::{mpsc, watch};
use tokio::time::timeout;
use tokio_util::task::AbortOnDropHandle;

use crate::mailbox::messages::{Letter, Owner, Side};
use crate::mailbox::{Event, Mailbox};
use crate::session::{Body, Channel, Greeting, Inflater, MAX_PLAINTEXT, Number, Packet, Timer};
use crate::{Link, MailboxKey};

/// How long to wait for a welcome, each time that none has come.
const WELCOME_PATIENCE: ExponentialBuilder = ExponentialBuilder::new()
    .with_min_delay(Duration::from_millis(500))
    .with_max_delay(Duration::from_secs(8))
    .without_max_times();

/// The pauses between handshakes that fail at once.
const PAUSES: ExponentialBuilder = ExponentialBuilder::new()
    .with_min_delay(Duration::from_millis(10))
    .with_max_delay(Duration::from_secs(1))
    .without_max_times();

/// One rejection may be a damaged hello; this many in a row are a wrong secret.
const REJECTIONS: u32 = 5;

/// What happens on a link.
pub enum ViewerEvent {
    /// A session has begun. The host knows nothing of earlier requests.
    Connected,
    /// The host says this.
    Reply(BytesMut),
    /// There is no session. Another is being tried.
    Lost {
        /// The reason.
        why: Error,
        /// Whether the relay has failed or has said that the host is away, rather than that no good answer came.
        is_certain: bool,
    },
}

/// A connection to a share.
pub struct Viewer {
    requests: mpsc::UnboundedSender<Vec<u8>>,
    events: mpsc::Receiver<Result<ViewerEvent>>,
    heard_at: watch::Receiver<Option<SystemTime>>,
    _carrier: AbortOnDropHandle<()>,
}

impl Viewer {
    /// Starts connecting.
    pub fn open(link: Link, access: &RelayAccess) -> Result<Self> {
        let owner = Owner { key: MailboxKey::generate(), role: Side::Viewer(link.address) };
        let mailbox = Mailbox::open(link.relay.clone(), access, owner)?;
        let (requests, outbox) = mpsc::unbounded_channel();
        let (sender, events) = mpsc::channel(8);
        let (heard, heard_at) = watch::channel(None);
        let carrier = Carrier { link, mailbox, is_open: false, session: 0, outbox, events: sender, heard };
        Ok(Self { requests, events, heard_at, _carrier: AbortOnDropHandle::new(tokio::spawn(carrier.run())) })
    }

    /// When something last came from the host.
    pub fn heard_at(&self) -> Option<SystemTime> {
        *self.heard_at.borrow()
    }

    /// Sends a request of at most [`crate::MAX_REQUEST`] bytes in the current session. Between sessions it is dropped.
    pub fn send(&self, request: Vec<u8>) {
        self.requests.send(request).ok();
    }

    /// The next event, or why the link can never work. Cancel safe.
    pub async fn next(&mut self) -> Result<ViewerEvent> {
        self.events.recv().await.unwrap_or_else(|| Err(anyhow!("the link has failed")))
    }
}

/// Why there is no session.
enum Setback {
    Rejected,
    Unanswered,
    Other(Error),
}

impl<E: Into<Error>> From<E> for Setback {
    fn from(error: E) -> Self {
        Self::Other(error.into())
    }
}

struct Carrier {
    link: Link,
    mailbox: Mailbox,
    is_open: bool,
    session: Number,
    outbox: mpsc::UnboundedReceiver<Vec<u8>>,
    events: mpsc::Sender<Result<ViewerEvent>>,
    heard: watch::Sender<Option<SystemTime>>,
}

impl Carrier {
    async fn run(mut self) {
        if let Err(error) = self.keep_connected().await {
            self.events.send(Err(error)).await.ok();
        }
    }

    async fn keep_connected(&mut self) -> Result<()> {
        let mut patiences = WELCOME_PATIENCE.build().peekable();
        let mut pauses = PAUSES.build();
        let mut rejections = Some(0);
        loop {
            let patience = patiences.peek().copied().unwrap_or_default();
            let setback = match self.handshake(patience).await? {
                Ok(channel) => {
                    pauses = PAUSES.build();
                    // The secret is now known to be right, whatever is said later.
                    rejections = None;
                    while self.outbox.try_recv().is_ok() {}
                    self.heard.send_replace(Some(SystemTime::now()));
                    self.report(ViewerEvent::Connected).await?;
                    self.carry(channel).await?
                }
                Err(setback) => setback,
            };
            rejections =
                rejections.map(|count| if matches!(setback, Setback::Rejected) { count + 1 } else { 0 });
            ensure!(rejections != Some(REJECTIONS), "the link's secret is wrong; copy the whole link again");
            let is_certain = matches!(setback, Setback::Other(_));
            let why = match setback {
                Setback::Rejected => anyhow!("the host does not accept this link"),
                Setback::Unanswered => {
                    patiences.next();
                    anyhow!("the host does not answer")
                }
                Setback::Other(reason) => reason,
            };
            self.report(ViewerEvent::Lost { why, is_certain }).await?;
            if self.is_open {
                // A host that comes back is announced, which ends the pause. Nothing from before it is of use.
                timeout(pauses.next().unwrap_or_default(), self.receive()).await.ok();
                while self.is_open && self.receive().now_or_never().is_some() {}
            }
        }
    }

    async fn handshake(&mut self, patience: Duration) -> Result<Result<Channel, Setback>> {
        while !self.is_open {
            match self.mailbox.next().await {
                Event::Opened => self.is_open = true,
                Event::Closed(reason) => return Ok(Err(reason.into())),
                Event::Received(_) => {}
            }
        }
        self.session += 1;
        let (greeting, hello) = Greeting::start(&self.link.secret, self.session)?;
        self.send(hello).await;
        Ok(match timeout(patience, self.receive()).await {
            Ok(Ok(Body::Welcome(welcome))) => greeting.finish(&welcome)?.ok_or(Setback::Rejected),
            Ok(Ok(Body::Reject)) => Err(Setback::Rejected),
            Ok(Ok(_)) => Err(anyhow!("the host's welcome was lost on the way").into()),
            Ok(Err(reason)) => Err(reason.into()),
            Err(_) => Err(Setback::Unanswered),
        })
    }

    /// Carries a session until it is lost. What the host itself gets wrong is an error instead.
    async fn carry(&mut self, mut channel: Channel) -> Result<Setback> {
        let mut inflater = Inflater::new();
        loop {
            let plaintext = tokio::select! {
                biased;
                Some(request) = self.outbox.recv() => request,
                received = receive(&mut self.mailbox, &mut self.is_open, self.session) => {
                    match received {
                        Ok(Body::Data(nonce, bytes)) => match channel.open(nonce, &bytes) {
                            Ok(bytes) => inflater.push(&bytes)?,
                            Err(gap) => return Ok(gap.into()),
                        },
                        Ok(Body::Reset) => return Ok(anyhow!("the host ended the session").into()),
                        Ok(_) => {}
                        Err(reason) => return Ok(reason.into()),
                    }
                    self.heard.send_replace(Some(SystemTime::now()));
                    while let Some(reply) = inflater.next()? {
                        self.report(ViewerEvent::Reply(reply)).await?;
                    }
                    continue;
                }
                timer = channel.timer() => match timer {
                    Timer::Keepalive => Vec::new(),
                    Timer::Silence => return Ok(anyhow!("the host has gone silent").into()),
                },
            };
            ensure!(plaintext.len() <= MAX_PLAINTEXT, "the request is too large for a link");
            self.send(channel.seal(&plaintext)).await;
        }
    }

    async fn receive(&mut self) -> Result<Body> {
        receive(&mut self.mailbox, &mut self.is_open, self.session).await
    }

    async fn send(&self, packet: Packet) {
        self.mailbox.letters.send(Letter { to: None, payload: codec::encode(&packet) }).await.ok();
    }

    async fn report(&self, event: ViewerEvent) -> Result<()> {
        self.events.send(Ok(event)).await.map_err(|_| anyhow!("nobody is listening"))
    }
}

/// The next packet of `session`, or why none can come. Cancel safe.
async fn receive(mailbox: &mut Mailbox, is_open: &mut bool, session: Number) -> Result<Body> {
    loop {
        match mailbox.next().await {
            Event::Opened => {}
            Event::Closed(reason) => {
                *is_open = false;
                return Err(reason);
            }
            Event::Received(envelope) if envelope.payload.is_empty() => {
                bail!("the share is not on the relay: it has ended, or its host is offline");
            }
            Event::Received(envelope) => match codec::decode::<Packet>(&envelope.payload) {
                Ok(packet) if packet.session == session => return Ok(packet.body),
                _ => {}
            },
        }
    }
}
