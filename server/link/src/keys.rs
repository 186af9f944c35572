//! The keys of a share, and the addresses that they give.

use std::fmt;

use anyhow::Result;
use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::noise::noise;

pub(crate) fn random<const N: usize>() -> [u8; N] {
    let mut bytes = [0; N];
    getrandom::fill(&mut bytes).expect("the system has a source of randomness");
    bytes
}

/// A new token for a relay.
pub fn new_token() -> String {
    URL_SAFE_NO_PAD.encode(random::<24>())
}

/// Opens a mailbox. Only its owner and the relay see it.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct MailboxKey([u8; 32]);

impl MailboxKey {
    /// A new key.
    pub fn generate() -> Self {
        Self(random())
    }

    /// Its mailbox's address. That is a hash, so knowing it is no help in opening the mailbox.
    pub fn address(&self) -> Address {
        Address(*Sha256::digest(self.0).first_chunk().expect("a digest has 32 bytes"))
    }
}

/// Where letters are sent.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Address([u8; 16]);

impl Address {
    /// The address that `text` spells, if it spells one.
    pub fn parse(text: &str) -> Option<Self> {
        URL_SAFE_NO_PAD.decode(text).ok()?.try_into().ok().map(Self)
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&URL_SAFE_NO_PAD.encode(self.0))
    }
}

/// What a viewer needs for a handshake: who the host is, and proof of having been given the link.
#[derive(Clone, Copy)]
pub(crate) struct Secret {
    pub host_public: [u8; 32],
    pub password: [u8; 16],
}

/// Everything that the host of a share keeps to itself, and the secret that it hands out.
#[derive(Clone)]
pub struct ShareKeys {
    pub(crate) mailbox: MailboxKey,
    pub(crate) host_private: [u8; 32],
    pub(crate) secret: Secret,
}

impl ShareKeys {
    /// New keys.
    pub fn generate() -> Result<Self> {
        let pair = noise().generate_keypair()?;
        let secret = Secret { host_public: pair.public[..].try_into()?, password: random() };
        Ok(Self { mailbox: MailboxKey::generate(), host_private: pair.private[..].try_into()?, secret })
    }

    /// The keys as they are stored.
    pub fn to_bytes(&self) -> Vec<u8> {
        [&self.mailbox.0[..], &self.host_private, &self.secret.to_bytes()].concat()
    }

    /// Reads what [`Self::to_bytes`] gave.
    pub fn from_bytes(bytes: &[u8]) -> Option<Self> {
        let (mailbox, rest) = bytes.split_first_chunk()?;
        let (host_private, secret) = rest.split_first_chunk()?;
        Some(Self {
            mailbox: MailboxKey(*mailbox),
            host_private: *host_private,
            secret: Secret::from_bytes(secret)?,
        })
    }
}

impl Secret {
    pub fn to_bytes(self) -> Vec<u8> {
        [&self.host_public[..], &self.password].concat()
    }

    pub fn from_bytes(bytes: &[u8]) -> Option<Self> {
        let (host_public, password) = bytes.split_first_chunk()?;
        Some(Self { host_public: *host_public, password: password.try_into().ok()? })
    }
}
