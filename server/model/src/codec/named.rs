//! MessagePack with named fields, for whatever must be able to grow.
//!
//! A reader passes over the fields that it does not know. So a later release may add any field that
//! has a default, or is an `Option`.

use serde::de::{DeserializeOwned, IgnoredAny};
use serde::{Deserialize, Deserializer, Serialize};

use super::DecodeError;

/// Passing over an unknown field takes stack in proportion to its depth.
const MAX_DEPTH: usize = 32;

/// The bytes of `value`.
pub fn encode<T: Serialize>(value: &T) -> Vec<u8> {
    rmp_serde::to_vec_named(value).expect("every message type is serializable")
}

/// The value that `bytes` starts with. Strings are read in place, so a forged length reserves nothing.
pub fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, DecodeError> {
    let mut reader = rmp_serde::Deserializer::from_read_ref(bytes);
    reader.set_max_depth(MAX_DEPTH);
    T::deserialize(&mut reader).map_err(|error| DecodeError(error.to_string()))
}

/// Reads the `Unknown` variant of an open enum, whatever name and payload it has in a later release.
pub(crate) fn anything<'de, D: Deserializer<'de>>(reader: D) -> Result<(), D::Error> {
    IgnoredAny::deserialize(reader).map(drop)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn forged_lengths_are_errors() {
        assert!(decode::<String>(b"\xdb\xff\xff\xff\xff").is_err());
        assert!(decode::<Vec<u64>>(b"\xdd\xff\xff\xff\xff").is_err());
        assert!(decode::<IgnoredAny>(b"\xdf\xff\xff\xff\xff").is_err());
    }

    #[test]
    fn depth_is_bounded() {
        let nested_lists = |depth| [vec![0x91; depth], vec![0]].concat();
        assert!(decode::<IgnoredAny>(&nested_lists(MAX_DEPTH / 2)).is_ok());
        assert!(decode::<IgnoredAny>(&nested_lists(1_000_000)).is_err());
    }
}
