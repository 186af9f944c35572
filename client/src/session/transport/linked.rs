//! A server that is reached through a link.

use std::time::Duration;

use anyhow::{Error, Result, anyhow};
use bytes::BytesMut;
use medulla_link::{Link, Viewer, ViewerEvent};
use medulla_local::{Config, now};
use tokio::time::{Instant, timeout};

use crate::session::patience::BRIEF;
use crate::session::{Patience, Target, Unreachable, relay_access};

/// A remote that has used up a brief patience is remembered for so long, and is meanwhile tried for less.
const SILENCE_REMEMBERED: Duration = Duration::from_secs(60);
const AFTER_SILENCE: Duration = Duration::from_millis(600);

pub struct Linked {
    viewer: Viewer,
    target: Target,
    /// When it first broke since the host last said anything. Sessions that bring nothing do not renew patience.
    broke_at: Option<Instant>,
    /// A host also answers for a share that has ended, but that is not to see the remote.
    has_served: bool,
}

impl Linked {
    pub async fn open(link: Link, target: Target, patience: Patience) -> Result<Self> {
        let access = relay_access(&Config::load()?, Some(&link.relay))?;
        let silent_at = target.remote().and_then(|remote| remote.last_silent());
        let was_silent = silent_at.is_some_and(|at| now().since(at) < SILENCE_REMEMBERED);
        let limit = match patience.at_first() {
            Some(BRIEF) if was_silent => AFTER_SILENCE,
            limit => limit.unwrap_or(Duration::MAX),
        };
        let mut linked =
            Self { viewer: Viewer::open(link, &access)?, target, broke_at: None, has_served: false };
        linked.connect(limit, patience.trusts_absence()).await?;
        Ok(linked)
    }

    pub async fn reconnect(&mut self, patience: Patience) -> Result<()> {
        let spent = self.broke_at.get_or_insert_with(Instant::now).elapsed();
        self.connect(
            patience.after_a_break().map_or(Duration::MAX, |limit| limit.saturating_sub(spent)),
            false,
        )
        .await
    }

    async fn connect(&mut self, limit: Duration, trusts_absence: bool) -> Result<()> {
        let began = Instant::now();
        let mut reason = anyhow!("the relay does not answer");
        while let Ok(event) = timeout(limit.saturating_sub(began.elapsed()), self.viewer.next()).await {
            match event? {
                ViewerEvent::Connected => return Ok(()),
                ViewerEvent::Lost { why, is_certain: true } if trusts_absence => {
                    return Err(self.unreachable(&why));
                }
                ViewerEvent::Lost { why, .. } => reason = why,
                ViewerEvent::Reply(_) => {}
            }
        }
        if let Some(remote) = self.target.remote().filter(|_| trusts_absence && limit >= BRIEF) {
            remote.note_silent();
        }
        Err(self.unreachable(&reason))
    }

    pub fn send(&self, message: Vec<u8>) {
        self.viewer.send(message);
    }

    pub async fn recv(&mut self) -> Result<Option<BytesMut>> {
        let ViewerEvent::Reply(reply) = self.viewer.next().await? else {
            self.note_heard();
            return Ok(None);
        };
        Ok(Some(reply))
    }

    pub fn note_served(&mut self) {
        self.broke_at = None;
        if !self.has_served {
            self.has_served = true;
            self.note_heard();
        }
    }

    fn unreachable(&self, reason: &Error) -> Error {
        let reason = format!("{reason:#}");
        let message =
            self.target.remote().map_or(reason.clone(), |remote| remote.unreachable_because(&reason));
        Unreachable::new(reason, message).into()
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
