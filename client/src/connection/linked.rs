//! A server that is reached through a link.

use std::time::Duration;

use anyhow::{Error, Result, anyhow, ensure};
use medulla_link::{Link, Viewer, ViewerEvent};
use medulla_local::{Config, now};
use medulla_model::viewer::{Reply, Request};
use tokio::time::{Instant, timeout_at};

use super::{Target, relay_access};

/// How long to try for a first session, and for a later one.
const USUAL: (Duration, Duration) = (Duration::from_secs(8), Duration::from_secs(60));

/// How long to try for one machine among several; and for one that has stayed silent within so long.
const BRIEF: Duration = Duration::from_secs(2);
const AFTER_SILENCE: (Duration, Duration) = (Duration::from_millis(600), Duration::from_secs(60));

/// So many sessions in a row, each ended at once and without a reply, mean that the host cannot read a request.
const FRUITLESS: (u32, Duration) = (50, Duration::from_secs(2));

/// How long a link that does not work is tried.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Patience {
    /// For one machine among several. At the start, the relay's word that it is away is taken at once.
    Brief,
    /// As long as usual, but the relay's word is taken too.
    Probing,
    Usual,
    /// For commands that are meant to run for long.
    Endless,
}

/// The link may be good, but it does not lead to its host just now.
#[derive(Debug, thiserror::Error)]
#[error("{message}")]
pub struct Unreachable {
    pub reason: String,
    message: String,
}

pub struct Linked {
    viewer: Viewer,
    target: Target,
    pub patience: Patience,
    /// When the session began, and how many have ended since the last reply.
    session: (Instant, u32),
    /// A host also answers for a share that has ended, but that is not to see the remote.
    has_served: bool,
}

impl Linked {
    pub async fn open(link: Link, target: Target, patience: Patience) -> Result<Self> {
        let access = relay_access(&Config::load()?, Some(&link.relay))?;
        let viewer = Viewer::open(link, &access)?;
        let mut linked = Self { viewer, target, patience, session: (Instant::now(), 0), has_served: false };
        let silent_at = linked.target.remote().and_then(|remote| remote.last_silent());
        let limit = match patience {
            Patience::Brief if silent_at.is_some_and(|at| now().since(at) < AFTER_SILENCE.1) => {
                AFTER_SILENCE.0
            }
            Patience::Brief => BRIEF,
            _ => USUAL.0,
        };
        linked.connect(limit, matches!(patience, Patience::Brief | Patience::Probing)).await?;
        Ok(linked)
    }

    pub async fn reconnect(&mut self) -> Result<()> {
        self.session.1 = if self.session.0.elapsed() < FRUITLESS.1 { self.session.1 + 1 } else { 0 };
        ensure!(
            self.session.1 < FRUITLESS.0,
            "the host keeps ending the session; its medulla may need upgrading"
        );
        self.connect(if self.patience == Patience::Brief { BRIEF } else { USUAL.1 }, false).await
    }

    async fn connect(&mut self, limit: Duration, trusts_absence: bool) -> Result<()> {
        let (mut deadline, mut reason) = (Instant::now() + limit, anyhow!("the relay does not answer"));
        loop {
            match timeout_at(deadline, self.viewer.next()).await {
                Ok(event) => match event? {
                    ViewerEvent::Connected => {
                        self.session.0 = Instant::now();
                        return Ok(());
                    }
                    ViewerEvent::Lost { why, is_certain: true } if trusts_absence => {
                        return Err(self.unreachable(&why));
                    }
                    ViewerEvent::Lost { why, .. } => reason = why,
                    ViewerEvent::Reply(_) => {}
                },
                Err(_) if self.patience == Patience::Endless => deadline += limit,
                Err(_) => {
                    self.target
                        .remote()
                        .filter(|_| trusts_absence && limit >= BRIEF)
                        .inspect(|remote| remote.note_silent());
                    return Err(self.unreachable(&reason));
                }
            }
        }
    }

    pub async fn send(&self, request: Request) {
        self.viewer.send(request).await;
    }

    pub async fn recv(&mut self) -> Result<Option<Reply>> {
        let ViewerEvent::Reply(reply) = self.viewer.next().await? else {
            self.note_heard();
            return Ok(None);
        };
        self.session.1 = 0;
        if !self.has_served && !matches!(reply, Reply::Goodbye(_)) {
            self.has_served = true;
            self.note_heard();
        }
        Ok(Some(reply))
    }

    fn unreachable(&self, reason: &Error) -> Error {
        let reason = format!("{reason:#}");
        let message =
            self.target.remote().map_or(reason.clone(), |remote| remote.unreachable_because(&reason));
        Unreachable { reason, message }.into()
    }

    fn note_heard(&self) {
        if let Some((remote, at)) =
            self.target.remote().filter(|_| self.has_served).zip(self.viewer.heard_at())
        {
            remote.note_seen(at.into());
        }
    }
}

impl Drop for Linked {
    fn drop(&mut self) {
        self.note_heard();
    }
}
