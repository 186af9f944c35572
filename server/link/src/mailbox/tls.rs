//! Which relays' certificates to believe.

use std::sync::{Arc, LazyLock};

use anyhow::{Context, Result};
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use rustls::{ClientConfig, RootCertStore};

use crate::RelayUrl;

/// Read once, as a command may open hundreds of links.
static SYSTEM: LazyLock<Vec<CertificateDer<'static>>> =
    LazyLock::new(|| rustls_native_certs::load_native_certs().certs);

/// The cryptography behind TLS, for relays and their clients.
#[allow(
    deprecated,
    reason = "ring has no post-quantum exchange, but builds with only a C compiler, and quickly"
)]
pub fn provider() -> Arc<rustls::crypto::CryptoProvider> {
    rustls::crypto::ring::default_provider().into()
}

/// Trusts the system's authorities, and any in the PEM text `also`.
pub fn client(relay: &RelayUrl, also: Option<&str>) -> Result<ClientConfig> {
    let mut roots = RootCertStore::empty();
    if relay.is_secure() {
        roots.add_parsable_certificates(SYSTEM.iter().cloned());
        let also = CertificateDer::pem_slice_iter(also.unwrap_or_default().as_bytes())
            .collect::<Result<Vec<_>, _>>();
        roots.add_parsable_certificates(also.context("cannot read the relay's certificate authority")?);
    }
    let builder = ClientConfig::builder_with_provider(provider());
    Ok(builder.with_safe_default_protocol_versions()?.with_root_certificates(roots).with_no_client_auth())
}
