//! From a path or some bytes to the stream of one pattern, through any gzip and zip around it.
//!
//! Each layer is told by its first bytes, not by its name. The layers are limited in number, and what they unpack to is
//! measured against the outermost size, so a decompression bomb is refused as it is read.

use std::cell::Cell;
use std::fs::File;
use std::io::{self, BufReader, Cursor, Read, Seek};
use std::path::Path;
use std::sync::Arc;

use flate2::read::MultiGzDecoder;

use super::archive::{self, ZipDirectory};
use super::error::ReadError;
use super::file_format::Format;
use super::loaded::Loaded;
use super::pattern_builder::PatternBuilder;
use super::rules::{Rules, is_old_rule};
use super::text::Text;
use super::{detect, limits, png, viewer};

const GZIP: &[u8] = b"\x1f\x8b";
/// The first bytes of a zip archive: the signature of its first file, or of its directory if it has no files.
const ZIP: [&[u8]; 2] = [b"PK\x03\x04", b"PK\x05\x06"];
const PNG: &[u8] = b"\x89PNG";

impl Rules {
    /// Reads a pattern from the contents of a file in any format. Errors call the file `name`. `self` says where to
    /// look for the pattern's rule.
    pub fn read_bytes(&self, bytes: &[u8], name: &str) -> Result<Loaded, ReadError> {
        // The two `None`s: no format is expected, and no path within an archive is asked for.
        ReadRequest::new(name, None, None, self.clone()).stream(bytes).map_err(|error| error.in_file(name))
    }

    /// Reads text from the clipboard, which may have prose around the pattern.
    pub fn read_pasted(&self, text: &str) -> Result<Loaded, ReadError> {
        self.read_bytes(text.as_bytes(), "pasted text")
    }

    /// Reads a file in any format. `-` is standard input, and `all.zip/guns/p30.rle` is a file in an archive. If it
    /// should be in some `format`, its mistakes are explained in that format's terms. `self` says where to look for the
    /// pattern's rule, and the file's own folder is searched too. A `.rule` file gives an empty board under that rule.
    pub fn read_path(&self, path: &Path, format: Option<Format>) -> Result<Loaded, ReadError> {
        if path == Path::new("-") {
            let name = "standard input";
            return ReadRequest::new(name, format, None, self.clone())
                .stream(io::stdin().lock())
                .map_err(|error| error.in_file(name));
        }
        let is_rule = path.extension().is_some_and(|end| end == "rule") || is_old_rule(&path.to_string_lossy());
        if is_rule && path.is_file() && format.is_none() {
            return PatternBuilder::new(Format::Rule, self.clone()).finish_rule(self.open(path)?);
        }
        let archive = path.ancestors().skip(1).find(|ancestor| ancestor.is_file());
        let member = archive.and_then(|archive| path.strip_prefix(archive).ok());
        let member =
            member.map(|inside| inside.iter().map(|part| part.to_string_lossy()).collect::<Vec<_>>().join("/"));
        let path = archive.unwrap_or(path);
        let name = path.display().to_string();
        ReadRequest::new(&name, format, member.as_deref(), self.clone().beside(path))
            .file(path)
            .map_err(|error| error.in_file(&name))
    }
}

/// Reads up to four bytes from `stream`, which is enough to recognise gzip, zip and PNG.
fn signature(stream: &mut impl Read) -> io::Result<Vec<u8>> {
    let mut start = Vec::new();
    stream.take(4).read_to_end(&mut start)?;
    Ok(start)
}

/// A request to read one pattern, as it passes down through the gzip and zip layers around the pattern.
struct ReadRequest<'a> {
    name: String,
    /// The format that the pattern must be in, or `None` to detect it.
    format: Option<Format>,
    /// The path that is wanted within an archive.
    member: Option<&'a str>,
    /// The layers of gzip and zip that have been opened so far.
    layers: u32,
    rules: Rules,
}

impl<'a> ReadRequest<'a> {
    fn new(name: &str, format: Option<Format>, member: Option<&'a str>, rules: Rules) -> Self {
        Self { name: name.to_owned(), format, member, layers: 0, rules }
    }

    /// Reads the pattern from the file at `path`. A zip archive on disk is read by seeking; all else is streamed.
    fn file(self, path: &Path) -> Result<Loaded, ReadError> {
        let mut file = File::open(path)?;
        let start = signature(&mut file)?;
        let metadata = file.metadata()?;
        if !metadata.is_file() || !ZIP.contains(&&start[..]) {
            return self.stream(Cursor::new(start).chain(file));
        }
        let mut file = BufReader::new(file);
        let directory = ZipDirectory::of_file(&mut file, path, &metadata)?;
        self.archive(&directory, file, metadata.len())
    }

    /// Reads the pattern from the outermost `stream`, counting its bytes so that a decompression bomb can be refused.
    fn stream(self, stream: impl Read) -> Result<Loaded, ReadError> {
        let packed = Cell::new(0);
        self.decompress_and_read(&mut CountingReader { stream, packed: &packed }, &packed)
    }

    /// Opens any gzip and zip layers of `stream`, recursively, and reads the pattern inside. `packed` counts the
    /// compressed bytes read from the outermost stream, against which decompression bombs are measured. Fails if there
    /// are too many layers.
    fn decompress_and_read(mut self, mut stream: &mut dyn Read, packed: &Cell<u64>) -> Result<Loaded, ReadError> {
        // `self.member` is the path wanted within an archive, and `self.format` the format expected, if any.
        if self.layers > limits::LAYERS {
            return Err(past_limit!("it is compressed more than {} times over", limits::LAYERS));
        }
        let start = signature(&mut stream)?;
        let stream = start.as_slice().chain(stream);
        if start.starts_with(GZIP) {
            self.layers += 1;
            self.decompress_and_read(
                &mut Decompressed { stream: MultiGzDecoder::new(stream), packed, unpacked: 0 },
                packed,
            )
        } else if ZIP.contains(&&start[..]) {
            let mut whole = Vec::new();
            if stream.take(limits::ARCHIVE + 1).read_to_end(&mut whole)? as u64 > limits::ARCHIVE {
                return Err(past_limit!("an archive of more than 1 GiB must be a file of its own"));
            }
            let directory = ZipDirectory::read(Cursor::new(&whole), &self.name)?;
            self.archive(&directory, Cursor::new(whole), packed.get())
        } else if let Some(member) = self.member {
            Err(malformed!("this is not a zip archive, so it holds no {member:?}"))
        } else if is_old_rule(&self.name) && self.format.is_none() {
            let mut bytes = Vec::new();
            stream.take(limits::RULE + 1).read_to_end(&mut bytes)?;
            let found = self.rules.read_old(&bytes, &self.name)?;
            PatternBuilder::new(Format::Rule, self.rules).finish_rule(found)
        } else if start == PNG && self.format.is_none() {
            png::read(stream, self.rules).map(viewer::with_script_tied)
        } else {
            detect::read(Text::unwrapped(stream)?, &self.name, self.format, self.rules).map(viewer::with_script_tied)
        }
    }

    /// Reads the requested pattern, or the only one, from the zip archive in `source`. The archive's rule files become
    /// available to it. `length` is the archive's stored size in bytes, which caps an entry's claimed compressed size.
    fn archive(mut self, directory: &ZipDirectory, source: impl Read + Seek, length: u64) -> Result<Loaded, ReadError> {
        let (index, within) = directory.choose(self.member)?;
        let mut archive = directory.open(source);
        let member = archive.by_index(index).map_err(archive::damaged)?;
        let packed = Cell::new(member.compressed_size().min(length));
        let name = format!("{}/{}", self.name, directory.paths[index]);
        self.rules.zipped.push(Arc::clone(&directory.rules));
        self.rules.zipped_pattern.clone_from(&name);
        let inner = ReadRequest { name: name.clone(), member: within, layers: self.layers + 1, ..self };
        let mut stream = Decompressed { stream: member, packed: &packed, unpacked: 0 };
        let loaded = inner.decompress_and_read(&mut stream, &packed).map_err(|error| error.in_file(&name))?;
        // Mark the zip archive as only partly read: saving over it would replace the whole archive by just this one
        // pattern.
        Ok(Loaded { partial: true, ..loaded })
    }
}

/// A reader that adds the number of bytes read to the shared counter `packed`.
struct CountingReader<'a, R> {
    stream: R,
    packed: &'a Cell<u64>,
}

impl<R: Read> Read for CountingReader<'_, R> {
    /// Reads from the inner stream, and adds the bytes read to `self.packed`, the count of compressed bytes against
    /// which decompression bombs are measured.
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.stream.read(buffer)?;
        self.packed.set(self.packed.get() + length as u64);
        Ok(length)
    }
}

/// A decompressed stream that fails as a decompression bomb once `unpacked` bytes far exceed the `packed` ones.
struct Decompressed<'a, R> {
    stream: R,
    packed: &'a Cell<u64>,
    unpacked: u64,
}

impl<R: Read> Read for Decompressed<'_, R> {
    /// Reads decompressed bytes. Fails with a plain message if the compressed data are damaged, or if the bytes
    /// produced (`unpacked`) exceed the compressed bytes (`packed`) by enough to suggest a decompression bomb.
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.stream.read(buffer).map_err(|error| match error.kind() {
            io::ErrorKind::UnexpectedEof | io::ErrorKind::InvalidInput | io::ErrorKind::InvalidData => {
                io::Error::other(format!("the compressed data is damaged or cut short ({error})"))
            }
            _ => error,
        })?;
        self.unpacked += length as u64;
        if limits::is_bomb(self.packed.get(), self.unpacked) {
            return Err(io::Error::other(
                "it unpacks to over 1 GiB, more than 100 times its size; if it is really a pattern, unpack it first",
            ));
        }
        Ok(length)
    }
}
