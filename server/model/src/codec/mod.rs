//! Messages as bytes: compact, as bincode, or [`named`], as MessagePack. Nothing stored depends on either.

pub(crate) mod fields;
pub mod named;

use bincode::config::{self, Config};
use serde::{Serialize, de::DeserializeOwned};

/// The largest message of any kind. Transports set lower limits where they can.
pub const MAX_MESSAGE: usize = 64 << 20;

/// Bytes that are not a message of the expected type.
#[derive(Debug, thiserror::Error)]
#[error("unreadable message ({0})")]
pub struct DecodeError(String);

// Without a limit, a forged length would be allocated before any of it is read.
fn config() -> impl Config {
    config::standard().with_limit::<MAX_MESSAGE>()
}

/// The bytes of `message`.
pub fn encode<T: Serialize>(message: &T) -> Vec<u8> {
    bincode::serde::encode_to_vec(message, config()).expect("every message type is serializable")
}

/// The one message that `bytes` holds.
pub fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, DecodeError> {
    match decode_start(bytes)? {
        (message, []) => Ok(message),
        (_, rest) => Err(DecodeError(format!("{} bytes left over", rest.len()))),
    }
}

/// The value that `bytes` starts with, and the bytes after it.
pub fn decode_start<T: DeserializeOwned>(bytes: &[u8]) -> Result<(T, &[u8]), DecodeError> {
    match bincode::serde::decode_from_slice(bytes, config()) {
        Ok((value, used)) => Ok((value, &bytes[used..])),
        Err(error) => Err(DecodeError(error.to_string())),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_forged_length_is_an_error() {
        let huge_string = [253, 255, 255, 255, 255, 255, 255, 255, 127];
        assert!(decode::<String>(&huge_string).is_err());
    }

    #[test]
    fn trailing_bytes_are_an_error() {
        assert_eq!(decode::<u8>(&[7]).unwrap(), 7);
        assert!(decode::<u8>(&[7, 7]).is_err());
    }
}
