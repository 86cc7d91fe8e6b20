//! Writing gzip, with the same limit on its ratio that readers apply, so that what is saved can be read again.

use std::io::{self, Write};

use flate2::Compression;
use flate2::write::GzEncoder;

use super::limits;

/// A writer that counts the bytes written to `stream`. Its `flush` does nothing: that is left to the stream's owner.
struct CountingWriter<W> {
    stream: W,
    written: u64,
}

impl<W: Write> Write for CountingWriter<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.stream.write(bytes).inspect(|&length| self.written += length as u64)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// A gzip writer that fails once its output is so compressed that a reader would refuse it as a decompression bomb.
pub(super) struct Gzip<W: Write> {
    encoder: GzEncoder<CountingWriter<W>>,
    /// The number of bytes written, before compression.
    plain: u64,
}

impl<W: Write> Gzip<W> {
    pub(crate) fn new(out: W) -> Self {
        Self { encoder: GzEncoder::new(CountingWriter { stream: out, written: 0 }, Compression::default()), plain: 0 }
    }

    pub(crate) fn finish(self) -> io::Result<()> {
        self.encoder.finish().map(drop)
    }
}

impl<W: Write> Write for Gzip<W> {
    /// Compresses `bytes`. Fails once the bytes taken in (`self.plain`) exceed their compressed size by so much that a
    /// reader would refuse the file as a decompression bomb.
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let length = self.encoder.write(bytes)?;
        self.plain += length as u64;
        if limits::is_bomb(self.encoder.get_ref().written, self.plain) {
            return Err(io::Error::other(
                "it would unpack to over 1 GiB, more than 100 times its size; save it as .mc",
            ));
        }
        Ok(length)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
