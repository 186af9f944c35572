//! The keeper's end of a server's connection. Whatever a server sends or fails to read, the keeper goes on.

use std::io::ErrorKind;
use std::os::fd::AsRawFd;

use bytes::{Buf, BufMut, BytesMut};
use medulla_model::codec;
use nix::sys::socket;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::UnixStream;

use super::protocol::{FromKeeper, INTRODUCED_LEVEL, Level, MAX_TO_KEEPER, PROTOCOL, ToKeeper};

/// Each message follows its length, which is big-endian.
const LENGTH_BYTES: usize = size_of::<u32>();

/// The room that a buffer keeps between messages.
const USUAL_BYTES: usize = 8 << 10;

pub struct ServerEnd {
    stream: UnixStream,
    /// Until the server says more, it is taken to know what an opening needs.
    pub level: Level,
    incoming: BytesMut,
    /// How much of an oversized message is still to be passed over.
    skipping: usize,
    /// What the server has yet to take. Tasks soon wait for a server that does not read, which bounds this.
    outgoing: BytesMut,
}

fn greeting() -> String {
    format!("medulla {} {}", PROTOCOL.name, PROTOCOL.version)
}

impl ServerEnd {
    pub fn new(stream: UnixStream) -> Self {
        let (incoming, outgoing) = Default::default();
        let mut connection = Self { stream, level: INTRODUCED_LEVEL, incoming, skipping: 0, outgoing };
        connection.send_frame(greeting().as_bytes());
        connection
    }

    /// Whether the other end turns out to be a server. Cancel safe.
    pub async fn is_greeted(&mut self) -> bool {
        self.next_frame().await.is_some_and(|frame| frame == greeting().as_bytes())
    }

    /// Sends a message if the server knows its kind. It never waits.
    pub fn send(&mut self, message: &FromKeeper) {
        if message.level() <= self.level {
            self.send_frame(&codec::encode(message));
        }
    }

    /// The next message that can be read, or `None` once the server has gone. Cancel safe.
    pub async fn receive(&mut self) -> Option<ToKeeper> {
        loop {
            match codec::decode(&self.next_frame().await?) {
                Ok(message) => return Some(message),
                Err(error) => tracing::warn!("skipped an {error}"),
            }
        }
    }

    /// Lets [`Self::receive`] give what has been sent so far, and then come to an end.
    pub fn close(&mut self) {
        socket::shutdown(self.stream.as_raw_fd(), socket::Shutdown::Both).ok();
    }

    /// Waits until the server has taken everything, or has gone.
    pub async fn flush(&mut self) {
        while !self.outgoing.is_empty() && self.stream.writable().await.is_ok() {
            self.write();
        }
    }

    fn send_frame(&mut self, frame: &[u8]) {
        self.outgoing.put_u32(frame.len() as u32);
        self.outgoing.put_slice(frame);
        self.write();
    }

    fn write(&mut self) {
        match self.stream.try_write(&self.outgoing) {
            Ok(written) => discard(&mut self.outgoing, written),
            Err(error) if error.kind() == ErrorKind::WouldBlock => {}
            // Reading finds out that the server has gone.
            Err(_) => self.outgoing.clear(),
        }
    }

    /// Writes what is waiting meanwhile.
    async fn next_frame(&mut self) -> Option<Vec<u8>> {
        loop {
            if let Some(frame) = self.take_frame() {
                return Some(frame);
            }
            self.incoming.reserve(USUAL_BYTES);
            let (mut reader, mut writer) = self.stream.split();
            tokio::select! {
                read = reader.read_buf(&mut self.incoming) => if !matches!(read, Ok(1..)) {
                    return None;
                },
                written = writer.write(&self.outgoing), if !self.outgoing.is_empty() => {
                    let done = written.unwrap_or(self.outgoing.len());
                    discard(&mut self.outgoing, done);
                }
            }
        }
    }

    fn take_frame(&mut self) -> Option<Vec<u8>> {
        loop {
            let skipped = self.skipping.min(self.incoming.len());
            discard(&mut self.incoming, skipped);
            self.skipping -= skipped;

            let length = u32::from_be_bytes(*self.incoming.first_chunk()?) as usize;
            if length <= MAX_TO_KEEPER {
                let frame = self.incoming.get(LENGTH_BYTES..LENGTH_BYTES + length)?.to_vec();
                discard(&mut self.incoming, LENGTH_BYTES + length);
                return Some(frame);
            }
            tracing::warn!("skipped a message of {length} bytes");
            self.skipping = LENGTH_BYTES + length;
        }
    }
}

/// Drops the start of a buffer, and gives back the room that a large message took.
fn discard(buffer: &mut BytesMut, count: usize) {
    buffer.advance(count);
    if buffer.is_empty() && buffer.try_reclaim(4 * USUAL_BYTES) {
        *buffer = BytesMut::new();
    }
}

#[cfg(test)]
mod tests {
    use medulla_model::task::TaskId;

    use super::*;

    fn framed(frame: &[u8]) -> Vec<u8> {
        [&(frame.len() as u32).to_be_bytes(), frame].concat()
    }

    #[tokio::test]
    async fn a_message_that_cannot_be_read_costs_only_itself() {
        let (ours, mut server) = UnixStream::pair().unwrap();
        let frames =
            [greeting().into(), vec![200], vec![6; MAX_TO_KEEPER + 1], codec::encode(&ToKeeper::Quit)];
        tokio::spawn(async move { server.write_all(&frames.map(|frame| framed(&frame)).concat()).await });

        let mut connection = ServerEnd::new(ours);
        assert!(connection.is_greeted().await);
        assert!(matches!(connection.receive().await, Some(ToKeeper::Quit)));
        assert!(connection.receive().await.is_none());
    }

    #[tokio::test]
    async fn a_server_that_does_not_read_is_still_heard_to_its_last_word() {
        let (ours, mut server) = UnixStream::pair().unwrap();
        let mut connection = ServerEnd::new(ours);
        connection.send(&FromKeeper::Failed(TaskId(1), "long".repeat(1 << 20)));
        server.write_all(&framed(&codec::encode(&ToKeeper::Quit))).await.unwrap();

        connection.close();
        assert!(matches!(connection.receive().await, Some(ToKeeper::Quit)));
        assert!(connection.receive().await.is_none());
    }
}
