//! A session: one Noise handshake, then numbered packets that must all arrive, in order.
//!
//! The pattern is NKpsk0. The viewer knows the host's public key, so nobody else can answer, not even
//! another holder of the link. The password, mixed in first, keeps out everyone without the link.

mod channel;
mod replies;

use anyhow::{Result, ensure};
use medulla_model::codec;
use medulla_model::protocol::VERSION;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use snow::{Builder, HandshakeState};

use crate::keys::{Secret, ShareKeys};
use crate::noise::noise;
pub use channel::{Channel, MAX_PLAINTEXT, Timer};
pub use replies::{Deflater, Inflater};

/// Room for what Noise adds to the payload of either half of a handshake.
const HANDSHAKE_OVERHEAD: usize = 64;

/// Counts a viewer's sessions, so that stragglers from an earlier one can be told apart.
pub type Number = u32;

/// The payload of every letter.
#[derive(Debug, Serialize, Deserialize)]
pub struct Packet {
    pub session: Number,
    pub body: Body,
}

#[derive(Debug, Serialize, Deserialize)]
pub enum Body {
    /// A nonce, and what was encrypted with it.
    Data(u64, #[serde(with = "serde_bytes")] Vec<u8>),
    /// The viewer's half of the handshake.
    Hello(#[serde(with = "serde_bytes")] Vec<u8>),
    /// The host's half.
    Welcome(#[serde(with = "serde_bytes")] Vec<u8>),
    /// The host has no such session. Anyone could say so, and it costs only another handshake.
    Reset,
    /// The host could not decrypt the hello.
    Reject,
}

fn prologue(session: Number) -> String {
    format!("medulla link {session}")
}

fn psk(secret: &Secret) -> [u8; 32] {
    Sha256::digest(secret.password).into()
}

/// What each half of a handshake carries. A peer of version 1 reads no more than a version, so with
/// anything after that it would blame the link's secret, and not its own age.
fn introduction() -> Vec<u8> {
    codec::encode(&VERSION)
}

fn write_half(handshake: &mut HandshakeState, payload: &[u8]) -> Result<Vec<u8>> {
    let mut message = vec![0; payload.len() + HANDSHAKE_OVERHEAD];
    let length = handshake.write_message(payload, &mut message)?;
    message.truncate(length);
    Ok(message)
}

/// The sender's version. A later release may say more after it.
fn read_half(handshake: &mut HandshakeState, message: &[u8]) -> Option<u32> {
    let mut payload = vec![0; message.len()];
    let length = handshake.read_message(message, &mut payload).ok()?;
    let (version, _) = codec::decode_start(&payload[..length]).ok()?;
    Some(version)
}

/// A viewer's handshake, waiting for the host's half.
pub struct Greeting {
    session: Number,
    handshake: HandshakeState,
}

impl Greeting {
    pub fn start(secret: &Secret, session: Number) -> Result<(Self, Packet)> {
        Self::saying(&introduction(), secret, session)
    }

    fn saying(payload: &[u8], secret: &Secret, session: Number) -> Result<(Self, Packet)> {
        let (prologue, psk) = (prologue(session), psk(secret));
        let builder =
            noise().prologue(prologue.as_bytes())?.psk(0, &psk)?.remote_public_key(&secret.host_public)?;
        let mut handshake = builder.build_initiator()?;
        let hello = Packet { session, body: Body::Hello(write_half(&mut handshake, payload)?) };
        Ok((Self { session, handshake }, hello))
    }

    /// The channel, or `None` if `welcome` is not the host's answer to this greeting.
    pub fn finish(mut self, welcome: &[u8]) -> Result<Option<Channel>> {
        let Some(theirs) = read_half(&mut self.handshake, welcome) else { return Ok(None) };
        let older = if theirs < VERSION { "the host's" } else { "this" };
        ensure!(theirs == VERSION, "the host runs another release of medulla; upgrade {older} copy");
        Ok(Some(Channel::new(self.session, self.handshake.into_stateless_transport_mode()?)))
    }
}

/// What a holder of the link is given.
pub struct Admission {
    /// The host's half of the handshake.
    pub welcome: Packet,
    /// None for a viewer of another version, which learns this one from the welcome, and leaves.
    pub channel: Option<Channel>,
}

/// Answers `hello`, if it comes from a holder of the link.
pub fn answer(keys: &ShareKeys, session: Number, hello: &[u8]) -> Option<Admission> {
    answer_saying(&introduction(), keys, session, hello)
}

fn answer_saying(payload: &[u8], keys: &ShareKeys, session: Number, hello: &[u8]) -> Option<Admission> {
    let (prologue, psk) = (prologue(session), psk(&keys.secret));
    let builder = noise().prologue(prologue.as_bytes()).and_then(|builder| builder.psk(0, &psk)).ok()?;
    let mut handshake =
        builder.local_private_key(&keys.host_private).and_then(Builder::build_responder).ok()?;
    let version = read_half(&mut handshake, hello)?;
    let welcome = Packet { session, body: Body::Welcome(write_half(&mut handshake, payload).ok()?) };
    let channel = Channel::new(session, handshake.into_stateless_transport_mode().ok()?);
    Some(Admission { welcome, channel: (version == VERSION).then_some(channel) })
}

#[cfg(test)]
mod tests {
    use super::channel::Gap;
    use super::*;

    fn bytes(packet: Packet) -> Vec<u8> {
        let (Body::Hello(bytes) | Body::Welcome(bytes) | Body::Data(_, bytes)) = packet.body else {
            panic!("empty")
        };
        bytes
    }

    fn connect(keys: &ShareKeys) -> (Channel, Channel) {
        let (greeting, hello) = Greeting::start(&keys.secret, 1).unwrap();
        let Admission { channel, welcome } = answer(keys, 1, &bytes(hello)).unwrap();
        (greeting.finish(&bytes(welcome)).unwrap().unwrap(), channel.unwrap())
    }

    #[test]
    fn a_handshake_needs_the_password_and_its_own_number() {
        let keys = ShareKeys::generate().unwrap();
        let hello = |secret, session| bytes(Greeting::start(&secret, session).unwrap().1);
        assert!(answer(&keys, 1, &hello(keys.secret, 1)).is_some());
        assert!(answer(&keys, 2, &hello(keys.secret, 1)).is_none());
        assert!(answer(&keys, 1, &hello(Secret { password: [0; 16], ..keys.secret }, 1)).is_none());
    }

    #[test]
    fn either_half_may_say_more() {
        let keys = ShareKeys::generate().unwrap();
        let longer = [introduction(), vec![7; 5000]].concat();
        let (greeting, hello) = Greeting::saying(&longer, &keys.secret, 1).unwrap();
        let admission = answer_saying(&longer, &keys, 1, &bytes(hello)).unwrap();
        assert!(admission.channel.is_some());
        assert!(greeting.finish(&bytes(admission.welcome)).unwrap().is_some());
    }

    #[test]
    fn a_peer_of_version_1_is_named_as_the_one_to_upgrade() {
        assert_eq!(codec::decode::<u32>(&introduction()).unwrap(), VERSION, "it can read no more than this");
        let keys = ShareKeys::generate().unwrap();
        let (_, old_hello) = Greeting::saying(&[1], &keys.secret, 1).unwrap();
        assert!(answer(&keys, 1, &bytes(old_hello)).unwrap().channel.is_none());

        let (greeting, hello) = Greeting::start(&keys.secret, 1).unwrap();
        let old_welcome = answer_saying(&[1], &keys, 1, &bytes(hello)).unwrap().welcome;
        let error = greeting.finish(&bytes(old_welcome)).err().unwrap();
        assert!(error.to_string().contains("upgrade the host's copy"));
    }

    #[test]
    fn holding_the_link_is_not_enough_to_answer_as_the_host() {
        let keys = ShareKeys::generate().unwrap();
        let impostor = ShareKeys { secret: keys.secret, ..ShareKeys::generate().unwrap() };
        let (greeting, hello) = Greeting::start(&keys.secret, 1).unwrap();
        assert!(answer(&impostor, 1, &bytes(hello)).is_none());
        assert_ne!(impostor.mailbox.address(), keys.mailbox.address());

        let (_, own_hello) = Greeting::start(&keys.secret, 1).unwrap();
        let replayed_welcome = answer(&keys, 1, &bytes(own_hello)).unwrap().welcome;
        assert!(greeting.finish(&bytes(replayed_welcome)).unwrap().is_none());
    }

    #[test]
    fn what_is_altered_or_replayed_is_dropped_and_a_loss_is_noticed() {
        let keys = ShareKeys::generate().unwrap();
        let ((mut viewer, mut host), (_, mut other_host)) = (connect(&keys), connect(&keys));
        let [first, _, third] = [b"one", b"two", b"3rd"].map(|text| bytes(host.seal(text)));
        let mut altered = first.clone();
        altered[0] ^= 1;
        assert_eq!(viewer.open(0, &altered), Ok(vec![]));
        assert_eq!(viewer.open(0, &bytes(other_host.seal(b"one"))), Ok(vec![]));
        assert_eq!(viewer.open(1, &first), Ok(vec![]));
        assert_eq!(viewer.open(0, &first), Ok(b"one".into()));
        assert_eq!(viewer.open(0, &first), Ok(vec![]));
        assert_eq!(viewer.open(2, &third), Err(Gap));
    }
}
