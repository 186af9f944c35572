//! What a relay tells the owner of a mailbox.

use medulla_damage::damage;
use medulla_model::codec::{decode, encode};
use proptest::prelude::*;

use crate::Address;
use crate::mailbox::messages::{Batch, Cursor, Denial, Envelope};

fn envelope(payload: &[u8]) -> Envelope {
    Envelope { from: Address::parse("AQIDBAUGBwgJCgsMDQ4PEA"), payload: payload.into() }
}

proptest! {
    #![proptest_config(medulla_damage::config())]

    #[test]
    fn a_damaged_envelope_holds_no_more_than_came(damage in damage()) {
        let damaged = damage.to(encode(&envelope(b"a letter")));
        if let Ok(Envelope { payload, .. }) = decode(&damaged) {
            prop_assert!(damaged.ends_with(&payload));
        }
    }

    #[test]
    fn a_damaged_answer_to_an_opening_is_refused_or_is_that_answer(is_open: bool, damage in damage()) {
        let answer = if is_open { Ok(()) } else { Err(Denial::Isolated) };
        let damaged = damage.to(encode(&answer));
        if let Ok(answer) = decode::<Result<(), Denial>>(&damaged) {
            prop_assert_eq!(answer.is_ok(), damaged.iter().all(|&byte| matches!(byte, 0 | 251..=253)));
        }
    }

    #[test]
    fn no_envelope_of_a_damaged_batch_is_delivered_twice(seen in prop::option::of(0..6u64), damage in damage()) {
        let envelopes = vec![envelope(b"one"), Envelope { from: None, payload: vec![] }];
        let answer = Ok::<_, Denial>(Batch { after: Cursor { series: 7, id: 2 }, envelopes });
        let damaged = damage.to(encode(&answer));
        let batch = || decode::<Result<Batch, Denial>>(&damaged).ok()?.ok();
        let mut cursor = seen.map(|id| Cursor { series: 7, id });
        if let Some(fresh) = batch().and_then(|batch| batch.take_fresh(&mut cursor)) {
            prop_assert!(batch().unwrap().envelopes.ends_with(&fresh));
            prop_assert_eq!(batch().unwrap().take_fresh(&mut cursor), Some(vec![]));
        }
    }
}
