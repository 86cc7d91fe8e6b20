//! Streams that writers write through.

use std::io::{self, BufWriter, Write};

use flate2::Compression;
use flate2::write::GzEncoder;

use super::limits;

pub(super) fn buffered<T, E: From<io::Error>>(
    out: impl Write,
    fill: impl FnOnce(&mut dyn Write) -> Result<T, E>,
) -> Result<T, E> {
    let mut out = BufWriter::with_capacity(1 << 16, out);
    let result = fill(&mut out)?;
    out.flush()?;
    Ok(result)
}

/// A stream, and the bytes that have been written to it. Flushing is left to the stream's owner.
pub(super) struct Counted<W>(pub W, pub u64);

impl<W: Write> Write for Counted<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.write(bytes).inspect(|&length| self.1 += length as u64)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// gzip that never packs so well that a reader would take it for a bomb. Where it would, it ends deflate's blocks
/// early, which costs five bytes each and changes nothing for any other program.
pub(super) struct Gzip<W: Write> {
    encoder: GzEncoder<Counted<W>>,
    plain: u64,
    /// The most blocks of cells that a reader will need to have earned.
    blocks: u64,
}

impl<W: Write> Gzip<W> {
    pub fn new(out: W, blocks: u64) -> Self {
        Self { encoder: GzEncoder::new(Counted(out, 0), Compression::default()), plain: 0, blocks }
    }

    pub fn finish(self) -> io::Result<()> {
        self.encoder.finish().map(drop)
    }
}

impl<W: Write> Write for Gzip<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let packed = self.encoder.get_ref().1;
        // A byte of text fills a few blocks of cells at most, and the end of a deflate block earns twenty.
        let piece = match () {
            () if limits::blocks(packed) < self.blocks => Some(4),
            () if limits::is_bomb(packed, self.plain + self.plain / 4) => Some(256),
            () => None,
        };
        let length = self.encoder.write(&bytes[..piece.unwrap_or(1 << 16).min(bytes.len())])?;
        self.plain += length as u64;
        piece.map_or(Ok(()), |_| self.encoder.flush())?;
        Ok(length)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
