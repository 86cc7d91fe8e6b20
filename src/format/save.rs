//! Writing a pattern to a stream or a file. A file is replaced whole, or not at all.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use flate2::Compression;
use flate2::write::GzEncoder;
use tempfile::NamedTempFile;

use super::outline::Outline;
use super::{Format, WriteError, life, limits, macrocell, plaintext, png, points, rle};
use crate::model::rule::RuleSpec;
use crate::model::{Body, Pattern};

/// Writes `pattern` in `format`, and returns what the user should know about the result, a sentence each.
pub fn write(pattern: &Pattern, format: Format, out: &mut dyn Write) -> Result<Vec<String>, WriteError> {
    match format {
        Format::Rle => rle::write(pattern, out),
        Format::Plaintext => plaintext::write(pattern, out),
        Format::Life106 => life::write(pattern, out),
        Format::Macrocell => macrocell::write(pattern, out),
        Format::Points => points::write(pattern, out),
        Format::Png => png::write(pattern, out),
        _ => Err(WriteError::ReadOnly(format)),
    }
}

/// The cells and the rule as RLE, with no position and no comments: what goes on the clipboard.
pub fn to_rle(pattern: &Pattern) -> Result<String, WriteError> {
    let mut text = Vec::new();
    rle::write_cells(&Outline::of(&pattern.body)?, &RuleSpec::of(&pattern.setting), &mut text)?;
    Ok(String::from_utf8_lossy(&text).into_owned())
}

/// Saves `pattern` in the format of the name's extension, and returns notices as [`write`] does. `-` is standard
/// output.
pub fn save(pattern: &Pattern, path: &Path) -> Result<Vec<String>, WriteError> {
    let (format, gzip) = format_of(path)?;
    if path == Path::new("-") {
        return buffered(io::stdout().lock(), |out| write(pattern, format, out));
    }
    replace(path, |out| if gzip { write_gzipped(pattern, format, out) } else { write(pattern, format, out) })
        .map_err(|error| name_file(error, path))
}

/// Finds out now whether [`save`] could make this file, so that a long run does not end in a refusal.
pub fn check_destination(path: &Path) -> Result<(), WriteError> {
    format_of(path)?;
    if path != Path::new("-") {
        temporary_beside(&resolved(path)).map_err(|error| name_file(error.into(), path))?;
    }
    Ok(())
}

/// Makes or replaces the file at `path` with what `fill` writes. If anything fails, the old file stays whole.
pub fn write_atomically(path: &Path, fill: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
    replace(path, fill)
}

fn format_of(path: &Path) -> Result<(Format, bool), WriteError> {
    Format::for_saving(path).ok_or_else(|| WriteError::Extension(path.display().to_string()))
}

fn name_file(error: WriteError, path: &Path) -> WriteError {
    match error {
        WriteError::Io(error) => WriteError::File { file: path.display().to_string(), error },
        other => other,
    }
}

fn write_gzipped(pattern: &Pattern, format: Format, out: &mut dyn Write) -> Result<Vec<String>, WriteError> {
    let mut plain = Counted(GzEncoder::new(Counted(out, 0), Compression::default()), 0);
    let mut notices = buffered(&mut plain, |out| write(pattern, format, out))?;
    let packed = plain.0.finish()?.1;
    let vast = matches!(&pattern.body, Body::Flat(cells) if cells.block_count() as u64 > limits::blocks(packed));
    if limits::is_bomb(packed, plain.1) || (vast && format != Format::Macrocell) {
        notices.push("the file packs so well that it looks like a gzip bomb; unpack it before opening it here".into());
    }
    Ok(notices)
}

fn buffered<T, E: From<io::Error>>(out: impl Write, fill: impl FnOnce(&mut dyn Write) -> Result<T, E>) -> Result<T, E> {
    let mut out = BufWriter::with_capacity(1 << 16, out);
    let result = fill(&mut out)?;
    out.flush()?;
    Ok(result)
}

/// The file that `path` names, so that saving through a link replaces its target and not the link.
fn resolved(path: &Path) -> PathBuf {
    fs::canonicalize(path).unwrap_or_else(|_| path.to_owned())
}

/// A new file that can take the place of `path`, or `None` if that is a pipe or a device, which cannot be replaced.
fn temporary_beside(path: &Path) -> io::Result<Option<NamedTempFile>> {
    let old = fs::metadata(path).ok();
    match &old {
        Some(old) if old.is_dir() => return Err(io::ErrorKind::IsADirectory.into()),
        Some(old) if !old.is_file() => return Ok(None),
        Some(old) if old.permissions().readonly() => return Err(io::Error::other("the file is read-only")),
        _ => {}
    }
    let folder = path.parent().filter(|folder| *folder != Path::new("")).unwrap_or(Path::new("."));
    // Made as any other file is, so that it has the usual permissions and not a temporary file's private ones.
    let made = tempfile::Builder::new().prefix(".glidefield-").make_in(folder, |path| File::create_new(path));
    let temporary = made.map_err(|error| match error.kind() {
        io::ErrorKind::NotFound => io::Error::new(io::ErrorKind::NotFound, "its folder does not exist"),
        kind => kind.into(),
    })?;
    old.map_or(Ok(()), |old| temporary.as_file().set_permissions(old.permissions()))?;
    Ok(Some(temporary))
}

fn replace<T, E: From<io::Error>>(path: &Path, fill: impl FnOnce(&mut dyn Write) -> Result<T, E>) -> Result<T, E> {
    let path = resolved(path);
    let Some(temporary) = temporary_beside(&path)? else { return buffered(File::create(path)?, fill) };
    unfinished().push(temporary.path().to_owned());
    let result =
        buffered(temporary.as_file(), fill).and_then(|result| Ok(temporary.as_file().sync_all().map(|()| result)?));
    unfinished().retain(|other| other != temporary.path());
    let result = result?;
    temporary.persist(path).map_err(|failure| failure.error)?;
    Ok(result)
}

/// The temporary files of the saves in progress.
fn unfinished() -> MutexGuard<'static, Vec<PathBuf>> {
    static FILES: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());
    FILES.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Removes what the saves in progress have written so far, for a process that is about to end without unwinding.
pub fn discard_unfinished_saves() {
    unfinished().drain(..).for_each(|path| drop(fs::remove_file(path)));
}

/// A stream, and the bytes that have been written to it.
struct Counted<W>(W, u64);

impl<W: Write> Write for Counted<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.write(bytes).inspect(|&length| self.1 += length as u64)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}
