//! Where NATS is, and how a relay proves itself to it.

use std::path::PathBuf;

use anyhow::{Context, Result, anyhow, ensure};
use async_nats::{Client, ConnectOptions, ServerAddr};
use percent_encoding::percent_decode_str;

/// What it takes to connect to NATS.
pub struct NatsAccess {
    /// One URL, or several with commas between. One may hold a token, or a user and a password.
    pub urls: String,
    /// A `.creds` file.
    pub credentials: Option<PathBuf>,
    /// Certificate authorities to trust in place of the system's, as PEM.
    pub authorities: Option<PathBuf>,
    /// A client certificate and its key, as PEM.
    pub identity: Option<(PathBuf, PathBuf)>,
}

impl NatsAccess {
    /// No error repeats a URL, which may hold a password.
    pub(super) async fn connect(&self, mut options: ConnectOptions) -> Result<Client> {
        let urls = self.urls.split(',').map(str::trim).filter(|url| !url.is_empty());
        let servers: Vec<ServerAddr> = urls.map(str::parse).collect::<Result<_, _>>().unwrap_or_default();
        ensure!(
            !servers.is_empty()
                && servers.iter().all(|server| !server.is_websocket() && !server.host().is_empty()),
            "a NATS URL looks like nats://HOST:4222, or tls://USER:PASSWORD@HOST:4222"
        );
        let decode = |text| percent_decode_str(text).decode_utf8_lossy().into_owned();
        options = match servers.iter().find_map(|server| Some((server.username()?, server.password()))) {
            Some((user, Some(password))) => options.user_and_password(decode(user), decode(password)),
            Some((token, None)) => options.token(decode(token)),
            None => options,
        };
        if let Some(file) = &self.credentials {
            let unreadable = || format!("cannot read the NATS credentials in {}", file.display());
            options = options.credentials_file(file).await.with_context(unreadable)?;
        }
        if let Some(file) = &self.authorities {
            options = options.add_root_certificates(file.clone()).require_tls(true);
        }
        if let Some((certificate, key)) = &self.identity {
            options = options.add_client_certificate(certificate.clone(), key.clone()).require_tls(true);
        }
        let places: Vec<_> =
            servers.iter().map(|server| format!("{}:{}", server.host(), server.port())).collect();
        let connected = options.connect(servers).await;
        connected.map_err(|error| anyhow!("cannot connect to NATS at {}: {error}", places.join(", ")))
    }
}
