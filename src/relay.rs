//! `medulla relay`, and the same relay inside the server.

use std::fs::{self, File};
use std::io::{ErrorKind, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::pin::Pin;

use anyhow::{Context, Result, bail, ensure};
use medulla_local::Home;
use medulla_model::text::printable;
use medulla_relay::{Alone, MAX_CONNECTIONS, Nats, NatsAccess, Routing, Settings, Tls};
use tokio::net::TcpListener;
use tokio::signal::unix::{SignalKind, signal};
use tokio_util::sync::CancellationToken;
use tracing_subscriber::filter::{LevelFilter, Targets};
use tracing_subscriber::prelude::*;

/// Run a relay, so that links work from anywhere
///
/// A relay passes encrypted letters between hosts and their viewers, and serves the page that opens
/// links in a browser. It stores nothing. Hosts must present its token, which is the one in
/// --token-file or MEDULLA_RELAY_TOKEN. With neither, a relay on loopback takes any host, and
/// any other makes a token and keeps it in relay.token in its home.
///
/// With --nats, any number of relays behind a load balancer act as one. /healthz says whether a
/// relay is ready, and /metrics is for Prometheus. On SIGTERM a relay sends its clients on to the
/// others, and exits.
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:\n  medulla relay --listen 127.0.0.1:8080")]
pub struct Relay {
    /// The address to listen on
    #[arg(long, value_name = "HOST:PORT")]
    listen: String,

    /// Serve HTTPS with this certificate chain, as PEM
    #[arg(long, value_name = "FILE", requires = "tls_key")]
    tls_cert: Option<PathBuf>,

    /// The certificate's private key, as PEM
    #[arg(long, value_name = "FILE", requires = "tls_cert")]
    tls_key: Option<PathBuf>,

    /// Read the token from this file
    #[arg(long, value_name = "FILE")]
    token_file: Option<PathBuf>,

    /// Let anyone host, without a token
    #[arg(long, conflicts_with = "token_file")]
    open: bool,

    /// Refuse connections beyond this many
    #[arg(long, value_name = "N", default_value_t = MAX_CONNECTIONS as u32)]
    #[arg(value_parser = clap::value_parser!(u32).range(1..))]
    max_connections: u32,

    #[command(flatten)]
    nats: NatsOptions,
}

#[derive(Debug, clap::Args)]
struct NatsOptions {
    /// Meet other relays through NATS: nats:// or tls://, then [USER:PASSWORD@]HOST:PORT; commas part several
    #[arg(long, value_name = "URL", env = "MEDULLA_NATS_URL", hide_env_values = true)]
    nats: Option<String>,

    /// Log in to NATS with this .creds file
    #[arg(long, value_name = "FILE", requires = "nats")]
    nats_creds: Option<PathBuf>,

    /// Trust these certificate authorities for NATS, as PEM
    #[arg(long, value_name = "FILE", requires = "nats")]
    nats_ca: Option<PathBuf>,

    /// Show NATS this client certificate, as PEM
    #[arg(long, value_name = "FILE", requires_all = ["nats", "nats_key"])]
    nats_cert: Option<PathBuf>,

    /// That certificate's private key, as PEM
    #[arg(long, value_name = "FILE", requires = "nats_cert")]
    nats_key: Option<PathBuf>,
}

impl NatsOptions {
    async fn routing(self) -> Result<Box<dyn Routing>> {
        let Some(urls) = self.nats else { return Ok(Box::new(Alone)) };
        let (credentials, authorities, identity) =
            (self.nats_creds, self.nats_ca, self.nats_cert.zip(self.nats_key));
        Ok(Box::new(Nats::connect(&NatsAccess { urls, credentials, authorities, identity }).await?))
    }
}

impl Relay {
    pub fn execute(self) -> Result<()> {
        medulla_os::limits::raise_file_limit()?;
        // async-nats logs every try to reconnect, where the relay logs only what changes.
        let ours = Targets::new().with_target("medulla_relay", LevelFilter::INFO);
        tracing_subscriber::fmt().with_writer(std::io::stderr).with_target(false).finish().with(ours).init();
        tokio::runtime::Runtime::new().context("cannot start")?.block_on(self.serve())
    }

    async fn serve(self) -> Result<()> {
        let tls = self.tls_cert.as_ref().zip(self.tls_key.as_ref());
        let tls = tls.map(|(certificate, key)| Tls::load(certificate, key)).transpose()?;
        let listener = TcpListener::bind(&self.listen).await;
        let listener =
            listener.with_context(|| format!("cannot listen on {} (write HOST:PORT)", self.listen))?;
        let (address, scheme) = (listener.local_addr()?, if tls.is_some() { "https" } else { "http" });
        let (token, admission) = self.token(address.ip().is_loopback())?;
        let routing = self.nats.routing().await?;

        let stop = CancellationToken::new();
        for kind in [SignalKind::terminate(), SignalKind::interrupt()] {
            let (mut signal, stop) = (signal(kind)?, stop.clone());
            tokio::spawn(async move { signal.recv().await.map(|()| stop.cancel()) });
        }
        writeln!(std::io::stderr(), "Listening on {scheme}://{address}\n{}", printable(&admission)).ok();
        let settings = Settings { token, tls, max_connections: self.max_connections as usize, routing };
        medulla_relay::serve(listener, settings, stop).await;
        Ok(())
    }

    /// The token, and a sentence on who may host.
    fn token(&self, is_loopback: bool) -> Result<(Option<String>, String)> {
        let file = match (&self.token_file, medulla_local::relay_token()) {
            _ if self.open => return Ok((None, "Anyone may host here.".into())),
            (Some(file), _) => file.clone(),
            (None, Some(token)) => {
                return Ok((Some(token), "Hosts need the token in MEDULLA_RELAY_TOKEN.".into()));
            }
            (None, None) if is_loopback => {
                return Ok((
                    None,
                    "Anyone who can reach it may host here; behind a proxy, use --token-file.".into(),
                ));
            }
            (None, None) if self.nats.nats.is_some() => {
                bail!("relays that act as one need the same token; give it with --token-file, or use --open")
            }
            (None, None) => own_token_file()?,
        };
        Ok((Some(read_token(&file)?), format!("Hosts need the token in {}.", file.display())))
    }
}

fn own_token_file() -> Result<PathBuf> {
    let home = Home::locate()?;
    home.prepare()?;
    let path = home.file("relay.token");
    let written = match File::options().write(true).create_new(true).mode(0o600).open(&path) {
        Err(error) if error.kind() == ErrorKind::AlreadyExists => Ok(()),
        file => file.and_then(|mut file| writeln!(file, "{}", medulla_link::new_token())),
    };
    written.with_context(|| format!("cannot write {}", path.display()))?;
    Ok(path)
}

fn read_token(file: &Path) -> Result<String> {
    let text =
        fs::read_to_string(file).with_context(|| format!("cannot read the token in {}", file.display()))?;
    let token = text.trim_start_matches('\u{feff}').trim();
    ensure!(!token.is_empty() && !token.contains('\n'), "{} must hold one line: the token", file.display());
    Ok(token.into())
}

/// The relay that a server runs on loopback for shares that name none.
pub fn embedded(listener: TcpListener, token: String) -> Pin<Box<dyn Future<Output = ()> + Send>> {
    let settings = Settings { token: Some(token), tls: None, max_connections: 512, routing: Box::new(Alone) };
    Box::pin(medulla_relay::serve(listener, settings, CancellationToken::new()))
}
