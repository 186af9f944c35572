//! A session's replies form one deflate stream, so each frame is compressed against those before it.
//! In the stream, each is a 32-bit big-endian length and that many bytes.

use std::io::Write;

use anyhow::{Result, ensure};
use bytes::BytesMut;
use flate2::write::DeflateDecoder;
use flate2::{Compress, Compression, FlushCompress};
use medulla_model::codec::MAX_MESSAGE;
use tokio_util::codec::{Decoder, LengthDelimitedCodec};

pub struct Deflater(Compress);

impl Deflater {
    pub fn new() -> Self {
        Self(Compress::new(Compression::default(), false))
    }

    /// The next stretch of the stream, from which all of `reply` can be read.
    pub fn deflate(&mut self, reply: &[u8]) -> Result<Vec<u8>> {
        let input = [&(reply.len() as u32).to_be_bytes()[..], reply].concat();
        let mut output = Vec::with_capacity(input.len() + input.len() / 8 + 64);
        // A partial flush costs 10 bits, where a sync flush costs 5 bytes.
        self.0.compress_vec(&input, &mut output, FlushCompress::Partial)?;
        ensure!(output.len() < output.capacity(), "deflate grew its input by more than it can");
        Ok(output)
    }
}

pub struct Inflater {
    stream: DeflateDecoder<Vec<u8>>,
    inflated: BytesMut,
    framing: LengthDelimitedCodec,
}

impl Inflater {
    pub fn new() -> Self {
        let framing = LengthDelimitedCodec::builder().max_frame_length(MAX_MESSAGE).new_codec();
        Self { stream: DeflateDecoder::new(Vec::new()), inflated: BytesMut::new(), framing }
    }

    /// Takes in one packet's worth, which deflate cannot grow beyond 33 MB.
    pub fn push(&mut self, bytes: &[u8]) -> Result<()> {
        self.stream.write_all(bytes)?;
        self.stream.flush()?;
        self.inflated.extend_from_slice(&std::mem::take(self.stream.get_mut()));
        Ok(())
    }

    pub fn next(&mut self) -> Result<Option<BytesMut>> {
        Ok(self.framing.decode(&mut self.inflated)?)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_reply_can_be_read_as_soon_as_its_bytes_are_in() {
        let (mut deflater, mut inflater) = (Deflater::new(), Inflater::new());
        let noise =
            |length| (0..length).map(|_| char::from(crate::keys::random::<1>()[0] / 2)).collect::<String>();
        for text in [noise(0), noise(5), "x".repeat(3_000_000), noise(100_000), noise(1)] {
            let reply = BytesMut::from(text.as_str());
            deflater.deflate(&reply).unwrap().chunks(1000).for_each(|chunk| inflater.push(chunk).unwrap());
            assert_eq!((inflater.next().unwrap(), inflater.next().unwrap()), (Some(reply), None));
        }
    }
}
