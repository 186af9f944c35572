//! A session's packets, which a relay can alter, and the stream inside them, which a host can.

use std::sync::LazyLock;

use bytes::BytesMut;
use medulla_damage::{Damage, damage};
use medulla_model::codec::{decode, encode};
use proptest::prelude::*;

use crate::ShareKeys;
use crate::session::{Admission, Body, Deflater, Greeting, Inflater, Number, Packet, answer};

const SESSION: Number = 1;

static KEYS: LazyLock<ShareKeys> = LazyLock::new(|| ShareKeys::generate().unwrap());

/// What `packet` reads as after the damage, if that is another packet.
fn altered(packet: &Packet, damage: &Damage) -> Option<Packet> {
    decode(&damage.to(encode(packet))).ok().filter(|altered| encode(altered) != encode(packet))
}

fn contents(packet: &Packet) -> &[u8] {
    match &packet.body {
        Body::Hello(bytes) | Body::Welcome(bytes) | Body::Data(_, bytes) => bytes,
        empty => panic!("{empty:?} has none"),
    }
}

proptest! {
    #![proptest_config(medulla_damage::config())]

    #[test]
    fn an_altered_hello_is_not_answered(damage in damage()) {
        let (_, hello) = Greeting::start(&KEYS.secret, SESSION).unwrap();
        if let Some(Packet { session, body: Body::Hello(hello) }) = altered(&hello, &damage) {
            prop_assert!(answer(&KEYS, session, &hello).is_none());
        }
    }

    #[test]
    fn an_altered_welcome_opens_no_channel_and_is_not_the_end_of_the_link(damage in damage()) {
        let (greeting, hello) = Greeting::start(&KEYS.secret, SESSION).unwrap();
        let welcome = answer(&KEYS, SESSION, contents(&hello)).unwrap().welcome;
        if let Some(Packet { session: SESSION, body: Body::Welcome(welcome) }) = altered(&welcome, &damage) {
            prop_assert!(matches!(greeting.finish(&welcome), Ok(None)));
        }
    }

    #[test]
    fn altered_data_is_dropped_and_the_session_goes_on(damage in damage()) {
        let (greeting, hello) = Greeting::start(&KEYS.secret, SESSION).unwrap();
        let Admission { channel, welcome } = answer(&KEYS, SESSION, contents(&hello)).unwrap();
        let mut host = channel.unwrap();
        let mut viewer = greeting.finish(contents(&welcome)).unwrap().unwrap();
        let data = host.seal(b"plain");
        if let Some(Packet { session: SESSION, body: Body::Data(nonce, bytes) }) = altered(&data, &damage) {
            prop_assert_eq!(viewer.open(nonce, &bytes), Ok(vec![]));
        }
        prop_assert_eq!(viewer.open(0, contents(&data)), Ok(b"plain".into()));
    }

    #[test]
    fn a_damaged_stream_gives_the_replies_before_the_damage_and_then_stops(damage in damage()) {
        let (mut deflater, mut inflater) = (Deflater::new(), Inflater::new());
        let reply = || BytesMut::from("again and again and again");
        let [first, second] = [(); 2].map(|()| deflater.deflate(&reply()).unwrap());
        inflater.push(&first).unwrap();
        inflater.push(&damage.to(second)).ok();
        prop_assert_eq!(inflater.next().unwrap(), Some(reply()));
        let later = std::iter::from_fn(|| inflater.next().ok()?);
        prop_assert!(later.take(1000).count() < 1000);
    }
}
