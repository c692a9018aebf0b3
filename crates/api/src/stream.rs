//! The format of pushes and bundles: zstd frames around JSON records and raw blobs.
//!
//! A record is its length, as four big-endian bytes, and its JSON. A blob has no framing, since
//! an earlier record gave its size and hash. Frames may end anywhere, so a sender can compress
//! piece by piece.

use std::io::{self, BufReader, Read};

use bytes::Bytes;
use serde::{Serialize, de::DeserializeOwned};
use skillyard_skill::Digest;

/// Carries the version of the format.
pub const MEDIA_TYPE: &str = "application/vnd.skillyard.stream.v1+zstd";

/// Room for the manifests of about 100,000 usual skills.
pub const MAX_RECORD_BYTES: usize = 128 << 20;

/// Text shrinks to about a third at this level, faster than a network carries it.
const COMPRESSION_LEVEL: i32 = 1;

#[derive(Debug, thiserror::Error)]
pub enum StreamError {
    #[error("the stream is cut short or damaged: {0}")]
    Io(#[from] io::Error),
    #[error("the stream holds a record that is not valid: {0}")]
    Record(#[from] serde_json::Error),
    #[error("the stream holds a record over the limit of {MAX_RECORD_BYTES} bytes")]
    RecordTooLarge,
    #[error("the bytes sent for blob {0} have another hash")]
    WrongHash(Digest),
}

/// One piece of a stream, gathered in memory.
#[derive(Debug, Default)]
pub struct Frame(Vec<u8>);

impl Frame {
    pub fn record(&mut self, record: &impl Serialize) -> Result<(), StreamError> {
        let json = serde_json::to_vec(record)?;
        if json.len() > MAX_RECORD_BYTES {
            return Err(StreamError::RecordTooLarge);
        }
        self.0.extend((json.len() as u32).to_be_bytes());
        self.0.extend(json);
        Ok(())
    }

    pub fn blob(&mut self, bytes: &[u8]) {
        self.0.extend_from_slice(bytes);
    }

    pub fn compress(self) -> Result<Bytes, StreamError> {
        Ok(zstd::bulk::compress(&self.0, COMPRESSION_LEVEL)?.into())
    }
}

/// Reads a stream, trusting none of it.
pub struct Reader<R: Read>(zstd::Decoder<'static, BufReader<R>>);

impl<R: Read> Reader<R> {
    pub fn new(source: R) -> Result<Self, StreamError> {
        Ok(Self(zstd::Decoder::new(source)?))
    }

    pub fn record<T: DeserializeOwned>(&mut self) -> Result<T, StreamError> {
        let mut length = [0; 4];
        self.0.read_exact(&mut length)?;
        let length = u32::from_be_bytes(length);
        if length as usize > MAX_RECORD_BYTES {
            return Err(StreamError::RecordTooLarge);
        }
        Ok(serde_json::from_slice(&self.exactly(length.into())?)?)
    }

    /// The next blob, if it has the hash that was promised.
    pub fn blob(&mut self, sha256: Digest, size: u64) -> Result<Bytes, StreamError> {
        let bytes = self.exactly(size)?;
        if Digest::of(&bytes) != sha256 {
            return Err(StreamError::WrongHash(sha256));
        }
        Ok(bytes.into())
    }

    /// Memory grows with the bytes that arrive, not with the size that is claimed.
    fn exactly(&mut self, size: u64) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::with_capacity(size.min(1 << 20) as usize);
        if self.0.by_ref().take(size).read_to_end(&mut bytes)? as u64 != size {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
        Ok(bytes)
    }
}

#[cfg(test)]
mod tests {
    use proptest::{collection::vec, prelude::*, test_runner::RngSeed};

    use super::*;

    fn encode(blobs: &[Vec<u8>]) -> Vec<u8> {
        let frames = blobs.iter().map(|blob| {
            let mut frame = Frame::default();
            frame.record(&(Digest::of(blob), blob.len())).unwrap();
            frame.blob(blob);
            frame.compress().unwrap()
        });
        frames.flatten().collect()
    }

    fn decode(stream: &[u8], count: usize) -> Result<Vec<Vec<u8>>, StreamError> {
        let mut reader = Reader::new(stream)?;
        let mut next = || {
            let (sha256, size) = reader.record()?;
            Ok(reader.blob(sha256, size)?.to_vec())
        };
        (0..count).map(|_| next()).collect()
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: RngSeed::Fixed(1),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

        #[test]
        fn a_stream_reads_back_whole_or_not_at_all(
            blobs in vec(vec(any::<u8>(), 0..300), 1..6),
            at in any::<prop::sample::Index>(),
        ) {
            let mut stream = encode(&blobs);
            prop_assert_eq!(&decode(&stream, blobs.len()).unwrap(), &blobs);

            let at = at.index(stream.len());
            prop_assert!(decode(&stream[..at], blobs.len()).is_err());

            stream[at] ^= 0x10;
            if let Ok(decoded) = decode(&stream, blobs.len()) {
                prop_assert_eq!(decoded, blobs);
            }
        }
    }
}
