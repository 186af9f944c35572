//! Messages on a unix socket: each is a 32-bit big-endian length and that many bytes. The first in
//! each direction is text, such as `medulla viewer 2`, so that any two releases can compare versions.

use std::io;
use std::marker::PhantomData;

use bytes::{Bytes, BytesMut};
use futures_util::{SinkExt, StreamExt};
use medulla_model::codec::{self, DecodeError};
use serde::{Serialize, de::DeserializeOwned};
use tokio::net::UnixStream;
use tokio::net::unix::{OwnedReadHalf, OwnedWriteHalf};
use tokio_util::codec::{Encoder, FramedRead, FramedWrite, LengthDelimitedCodec};

/// The largest request: room for all the arguments and environment that Linux gives a program.
pub const MAX_REQUEST: usize = 8 << 20;

/// What a connection speaks.
#[derive(Clone, Copy, Debug)]
pub struct Protocol {
    /// Its name.
    pub name: &'static str,
    /// Its version, which both ends must share.
    pub version: u32,
}

/// What clients speak to the server.
pub const CLIENT: Protocol = Protocol { name: "viewer", version: medulla_model::protocol::VERSION };

/// Why no message could be read. Only after [`Self::Garbage`] can more be.
#[derive(Debug, thiserror::Error)]
pub enum WireError {
    /// The other end has gone.
    #[error("the connection closed")]
    Closed,
    /// A message is over the reader's limit.
    #[error("a message is over the limit of {0} bytes")]
    TooLarge(usize),
    /// The other end is some other program.
    #[error("the other end does not speak medulla's protocol")]
    Stranger,
    /// The other end is another release.
    #[error("the other end speaks version {theirs} of the protocol, not {ours}")]
    Version {
        /// This end's version.
        ours: u32,
        /// The other end's.
        theirs: u32,
    },
    /// This one message could not be decoded.
    #[error(transparent)]
    Garbage(#[from] DecodeError),
}

fn framing(limit: usize) -> LengthDelimitedCodec {
    LengthDelimitedCodec::builder().max_frame_length(limit).new_codec()
}

/// Sends the greeting, and gives the two halves. The reader checks the other end's greeting before
/// its first message, so that neither end waits a round trip for it.
pub async fn open_bytes(stream: UnixStream, protocol: Protocol, limit: usize) -> (ByteReader, ByteWriter) {
    let (read, write) = stream.into_split();
    let mut writer = ByteWriter(FramedWrite::new(write, framing(codec::MAX_MESSAGE)));
    // If the other end has gone, the reader will say so.
    writer.send(format!("medulla {} {}", protocol.name, protocol.version).into()).await.ok();
    (ByteReader { frames: FramedRead::new(read, framing(limit)), greeting: Some(protocol) }, writer)
}

/// The receiving half of a connection.
pub struct ByteReader {
    frames: FramedRead<OwnedReadHalf, LengthDelimitedCodec>,
    greeting: Option<Protocol>,
}

impl ByteReader {
    /// The next message. Cancel safe.
    pub async fn recv(&mut self) -> Result<BytesMut, WireError> {
        loop {
            let frame = match self.frames.next().await {
                Some(Ok(frame)) => frame,
                Some(Err(error)) if error.kind() == io::ErrorKind::InvalidData => {
                    let limit = self.frames.decoder().max_frame_length();
                    return Err(self.greeting.map_or(WireError::TooLarge(limit), |_| WireError::Stranger));
                }
                Some(Err(_)) | None => return Err(WireError::Closed),
            };
            match self.greeting.take() {
                Some(protocol) => check_greeting(&frame, protocol)?,
                None => return Ok(frame),
            }
        }
    }
}

/// A later release may say more after the version.
fn check_greeting(greeting: &[u8], protocol: Protocol) -> Result<(), WireError> {
    let greeting = String::from_utf8_lossy(greeting);
    let rest = greeting.strip_prefix(&format!("medulla {} ", protocol.name));
    match rest.and_then(|rest| rest.split(' ').next()?.parse().ok()) {
        Some(theirs) if theirs == protocol.version => Ok(()),
        Some(theirs) => Err(WireError::Version { ours: protocol.version, theirs }),
        None => Err(WireError::Stranger),
    }
}

/// The sending half of a connection. It refuses a message over [`codec::MAX_MESSAGE`], and can then go on.
pub struct ByteWriter(FramedWrite<OwnedWriteHalf, LengthDelimitedCodec>);

impl ByteWriter {
    /// Sends a message.
    pub async fn send(&mut self, message: Vec<u8>) -> io::Result<()> {
        self.queue(message)?;
        self.flush().await
    }

    /// Leaves a message for [`Self::flush`] to send.
    pub fn queue(&mut self, message: Vec<u8>) -> io::Result<()> {
        self.0.encoder().clone().encode(Bytes::from(message), self.0.write_buffer_mut())
    }

    /// Sends all that is queued. Cancel safe.
    pub async fn flush(&mut self) -> io::Result<()> {
        SinkExt::<Bytes>::flush(&mut self.0).await
    }
}

/// Like [`open_bytes`], for a protocol whose messages are compact values of one type each way.
pub async fn open<In, Out>(
    stream: UnixStream,
    protocol: Protocol,
    limit: usize,
) -> (Reader<In>, Writer<Out>) {
    let (reader, writer) = open_bytes(stream, protocol, limit).await;
    (Reader(reader, PhantomData), Writer(writer, PhantomData))
}

/// Whether a [`Reader`] with this `limit` would take `message`. One that it would not ends the connection.
pub fn check_size(message: &impl Serialize, limit: usize) -> Result<(), WireError> {
    if codec::encode(message).len() <= limit { Ok(()) } else { Err(WireError::TooLarge(limit)) }
}

/// A [`ByteReader`] that decodes.
pub struct Reader<T>(ByteReader, PhantomData<fn() -> T>);

impl<T: DeserializeOwned> Reader<T> {
    /// The next message. Cancel safe.
    pub async fn recv(&mut self) -> Result<T, WireError> {
        Ok(codec::decode(&self.0.recv().await?)?)
    }
}

/// A [`ByteWriter`] that encodes.
pub struct Writer<T>(ByteWriter, PhantomData<fn(T)>);

impl<T: Serialize> Writer<T> {
    /// Sends a message.
    pub async fn send(&mut self, message: T) -> io::Result<()> {
        let bytes = codec::encode(&message);
        drop(message);
        self.0.send(bytes).await
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn a_message_that_cannot_be_decoded_is_an_error_of_its_own() {
        let (here, there) = UnixStream::pair().unwrap();
        let (mut reader, _) = open::<bool, ()>(here, CLIENT, 100).await;
        let (_, mut writer) = open::<(), u8>(there, CLIENT, 100).await;
        writer.send(7).await.unwrap();
        writer.send(1).await.unwrap();
        assert!(matches!(reader.recv().await, Err(WireError::Garbage(_))));
        assert!(reader.recv().await.unwrap());
    }

    #[tokio::test]
    async fn the_check_of_size_agrees_with_the_reader() {
        let (here, there) = UnixStream::pair().unwrap();
        let (mut reader, _) = open::<String, ()>(here, CLIENT, 100).await;
        let (_, mut writer) = open::<(), String>(there, CLIENT, 100).await;
        for (length, fits) in [(99, true), (100, false)] {
            let message = "x".repeat(length);
            assert_eq!(check_size(&message, 100).is_ok(), fits);
            writer.send(message).await.unwrap();
            assert_eq!(reader.recv().await.is_ok(), fits);
        }
    }

    #[test]
    fn a_greeting_may_say_more() {
        let protocol = Protocol { name: "viewer", version: 2 };
        assert!(check_greeting(b"medulla viewer 2 and more", protocol).is_ok());
        assert!(matches!(check_greeting(b"medulla viewer 21", protocol), Err(WireError::Version { .. })));
    }
}
