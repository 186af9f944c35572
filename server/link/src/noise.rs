//! The Noise protocol that links use.

use std::sync::LazyLock;

use snow::Builder;
use snow::params::NoiseParams;

static PATTERN: LazyLock<NoiseParams> =
    LazyLock::new(|| "Noise_NKpsk0_25519_AESGCM_SHA256".parse().expect("snow is built with these"));

pub fn noise() -> Builder<'static> {
    Builder::new(PATTERN.clone())
}
