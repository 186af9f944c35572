//! Fields that travel as a byte string. Each module is for `#[serde(with = "…")]`.

use serde::de::{DeserializeOwned, Error};
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_bytes::{ByteBuf, Bytes};

/// Bulk inside named fields, as bincode. JSON is for people to read, so there it is spelled out.
pub(crate) mod compact {
    use super::*;
    use crate::codec;

    pub fn serialize<T: Serialize, S: Serializer>(value: &T, writer: S) -> Result<S::Ok, S::Error> {
        match writer.is_human_readable() {
            true => value.serialize(writer),
            false => writer.serialize_bytes(&codec::encode(value)),
        }
    }

    pub fn deserialize<'de, T: DeserializeOwned, D: Deserializer<'de>>(reader: D) -> Result<T, D::Error> {
        codec::decode(<&[u8]>::deserialize(reader)?).map_err(|error| D::Error::custom(error.0))
    }
}

/// The part of something compact that can grow, as named fields.
pub(crate) mod growing {
    use super::*;
    use crate::codec::named;

    pub fn serialize<T: Serialize, S: Serializer>(value: &Option<T>, writer: S) -> Result<S::Ok, S::Error> {
        match writer.is_human_readable() {
            true => value.serialize(writer),
            false => value.as_ref().map(|value| ByteBuf::from(named::encode(value))).serialize(writer),
        }
    }

    pub fn deserialize<'de, T: DeserializeOwned, D: Deserializer<'de>>(
        reader: D,
    ) -> Result<Option<T>, D::Error> {
        let bytes = Option::<ByteBuf>::deserialize(reader)?;
        bytes.map(|bytes| named::decode(&bytes)).transpose().map_err(|error| D::Error::custom(error.0))
    }
}

/// The system's strings, which need not be UTF-8: one, a pair, or a list of either.
pub(crate) mod os_strings {
    use std::ffi::OsString;
    use std::os::unix::ffi::{OsStrExt, OsStringExt};

    use super::*;

    pub trait OsStrings {
        type Owned: DeserializeOwned;
        fn to_wire(&self) -> impl Serialize;
        fn from_wire(bytes: Self::Owned) -> Self;
    }

    impl OsStrings for OsString {
        type Owned = ByteBuf;

        fn to_wire(&self) -> impl Serialize {
            Bytes::new(self.as_bytes())
        }

        fn from_wire(bytes: ByteBuf) -> Self {
            Self::from_vec(bytes.into_vec())
        }
    }

    impl<T: OsStrings> OsStrings for (T, T) {
        type Owned = (T::Owned, T::Owned);

        fn to_wire(&self) -> impl Serialize {
            (self.0.to_wire(), self.1.to_wire())
        }

        fn from_wire((first, second): Self::Owned) -> Self {
            (T::from_wire(first), T::from_wire(second))
        }
    }

    impl<T: OsStrings> OsStrings for Vec<T> {
        type Owned = Vec<T::Owned>;

        fn to_wire(&self) -> impl Serialize {
            self.iter().map(T::to_wire).collect::<Vec<_>>()
        }

        fn from_wire(list: Self::Owned) -> Self {
            list.into_iter().map(T::from_wire).collect()
        }
    }

    pub fn serialize<T: OsStrings, S: Serializer>(value: &T, writer: S) -> Result<S::Ok, S::Error> {
        value.to_wire().serialize(writer)
    }

    pub fn deserialize<'de, T: OsStrings, D: Deserializer<'de>>(reader: D) -> Result<T, D::Error> {
        T::Owned::deserialize(reader).map(T::from_wire)
    }
}
