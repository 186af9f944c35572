//! A server that is reached through a link.

use std::time::Duration;

use anyhow::{Context, Error, Result, anyhow};
use medulla_link::{Link, Viewer, ViewerEvent};
use medulla_local::Config;
use medulla_model::share::RelayAccess;
use medulla_model::viewer::{Reply, Request};
use tokio::time::{Instant, timeout_at};

/// How long to try for a first session, and for a later one.
const FIRST_PATIENCE: Duration = Duration::from_secs(8);
const LATER_PATIENCE: Duration = Duration::from_secs(60);

pub struct Remote {
    viewer: Viewer,
    is_persistent: bool,
}

impl Remote {
    pub async fn open(link: Link) -> Result<Self> {
        let mut remote =
            Self { viewer: Viewer::open(link, &relay_access(&Config::load()?)?)?, is_persistent: false };
        remote.connect(FIRST_PATIENCE).await?;
        Ok(remote)
    }

    pub fn persist(&mut self) {
        self.is_persistent = true;
    }

    pub async fn reconnect(&mut self) -> Result<()> {
        self.connect(LATER_PATIENCE).await
    }

    async fn connect(&mut self, patience: Duration) -> Result<()> {
        let (mut deadline, mut reason): (_, Option<Error>) = (Instant::now() + patience, None);
        loop {
            match timeout_at(deadline, self.viewer.next()).await {
                Ok(event) => match event? {
                    ViewerEvent::Connected => return Ok(()),
                    ViewerEvent::Lost(why) => reason = Some(why),
                    ViewerEvent::Reply(_) => {}
                },
                Err(_) if self.is_persistent => deadline += patience,
                Err(_) => return Err(reason.unwrap_or(anyhow!("the relay does not answer; check the link"))),
            }
        }
    }

    pub async fn send(&self, request: Request) {
        self.viewer.send(request).await;
    }

    pub async fn recv(&mut self) -> Result<Option<Reply>> {
        Ok(if let ViewerEvent::Reply(reply) = self.viewer.next().await? { Some(reply) } else { None })
    }
}

/// How this user reaches relays, but for a host's token.
pub fn relay_access(config: &Config) -> Result<RelayAccess> {
    // A server may have been started without the variable, so what it names goes along with a share.
    let file = config
        .relay_ca
        .clone()
        .or_else(|| std::env::var_os("SSL_CERT_FILE").filter(|f| !f.is_empty()).map(Into::into));
    let read = |file: std::path::PathBuf| {
        std::fs::read_to_string(&file)
            .with_context(|| format!("cannot read the certificates in {}", file.display()))
    };
    let trusted_certificates = file.map(read).transpose()?;
    Ok(RelayAccess { token: None, trusted_certificates, poll_only: medulla_local::is_push_disabled() })
}
