//! What this user's settings say of relays.

use anyhow::{Context, Result};
use medulla_link::RelayUrl;
use medulla_local::Config;
use medulla_model::share::RelayAccess;

/// How this user reaches a relay, or else the embedded one, but for a host's token.
pub fn relay_access(config: &Config, relay: Option<&RelayUrl>) -> Result<RelayAccess> {
    // A server may have been started without the variable, so what it names goes along with a share.
    let file = config
        .relay_ca
        .clone()
        .or_else(|| std::env::var_os("SSL_CERT_FILE").filter(|f| !f.is_empty()).map(Into::into));
    let read = |file: std::path::PathBuf| {
        std::fs::read_to_string(&file)
            .with_context(|| format!("cannot read the certificates in {}", file.display()))
    };
    let trusted_certificates =
        file.filter(|_| relay.is_some_and(RelayUrl::is_secure)).map(read).transpose()?;
    Ok(RelayAccess { token: None, trusted_certificates, poll_only: medulla_local::is_push_disabled() })
}
