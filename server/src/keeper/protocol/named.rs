//! Carries a struct as MessagePack with its fields named, so that a reader passes over those it does not know.

use serde::de::{self, DeserializeOwned};
use serde::{Deserializer, Serialize, Serializer, ser};

pub fn serialize<T: Serialize, S: Serializer>(value: &T, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_bytes(&rmp_serde::to_vec_named(value).map_err(ser::Error::custom)?)
}

pub fn deserialize<'de, T: DeserializeOwned, D: Deserializer<'de>>(deserializer: D) -> Result<T, D::Error> {
    let bytes: Vec<u8> = serde_bytes::deserialize(deserializer)?;
    rmp_serde::from_slice(&bytes).map_err(de::Error::custom)
}
