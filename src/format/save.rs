//! Writing a pattern to a stream or a file. A file is replaced whole, or not at all.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use num_bigint::BigUint;
use tempfile::NamedTempFile;

use super::outline::{Outline, written_comments};
use super::stream::{Gzip, buffered};
use super::{Format, WriteError, life, limits, macrocell, plaintext, png, points, rle};
use crate::model::rule::RuleSpec;
use crate::model::{Bounds, Pattern};

/// Refuses what a reader would refuse, before a cell is spelt out or a byte is written.
fn check(pattern: &Pattern, format: Format) -> Result<(), WriteError> {
    let board = pattern.setting.topology;
    // A large tree takes longer to measure than to write.
    let is_free = matches!(format, Format::Macrocell | Format::Rle) && board.size() == (None, None);
    let bounds = if is_free { None } else { pattern.body.bounds() };
    let rect = bounds.as_ref().map(Bounds::to_rect);
    let is_boxed = |most: u128| {
        bounds
            .as_ref()
            .is_none_or(|Bounds { width, height, .. }| width * height <= most.into() && *width <= limits::LINE.into())
    };
    let comments: usize = written_comments(pattern).iter().map(|line| line.len() + limits::COMMENT_OVERHEAD).sum();
    let unreadable = |reason: &str| Err(WriteError::Unreadable(reason.into()));
    let past = |limit| Err(WriteError::Limit { format, limit });
    match format {
        _ if let Some(flaw) = board.flaw().or_else(|| pattern.setting.rule.flaw(&board)) => {
            unreadable(&format!("its board has {flaw}"))
        }
        _ if board.size() != (None, None) && bounds.as_ref().is_some_and(|bounds| !board.holds(bounds)) => {
            unreadable("it does not fit on its board")
        }
        _ if usize::from(pattern.body.highest_state()) >= pattern.setting.rule.states() => {
            unreadable("a cell is in a state that its rule lacks")
        }
        _ if comments > limits::COMMENTS => unreadable("its comments are longer than 16 MiB"),
        _ if pattern.setting.generation >= BigUint::from(10u8).pow(limits::DIGITS as u32) => {
            unreadable("its generation has more than 2,000 digits")
        }
        Format::Plaintext if !is_boxed(limits::PICTURE) => past("a box of 2^32 cells, 2^24 wide"),
        Format::Png if !is_boxed(limits::PIXELS) => past("a box of 2^30 cells, 2^24 wide"),
        Format::Life106 | Format::Points if rect == Some(None) || pattern.body.count() > limits::LISTED.into() => {
            past("2^28 cells with 64-bit coordinates")
        }
        _ => Ok(()),
    }
}

/// Writes `pattern` in `format`, and returns what the user should know about the result, a sentence each.
pub fn write(pattern: &Pattern, format: Format, out: &mut dyn Write) -> Result<Vec<String>, WriteError> {
    let rule = &pattern.setting.rule;
    let is_plain = Format::WRITTEN.contains(&format) && !matches!(format, Format::Rle | Format::Macrocell);
    if is_plain && rule.has_marks() {
        let plain = pattern.clone().without_marks()?;
        let notice = format!("{format} has no marks, so the live cells were saved, under {}", plain.setting.rule);
        return Ok([vec![notice], write(&plain, format, out)?].concat());
    }
    if is_plain && pattern.body.has_states() {
        return Err(WriteError::States(format));
    }
    check(pattern, format)?;
    let mut notices = match format {
        Format::Rle => rle::write(pattern, out),
        Format::Plaintext => plaintext::write(pattern, out),
        Format::Life106 => life::write(pattern, out),
        Format::Macrocell => macrocell::write(pattern, out),
        Format::Points => points::write(pattern, out),
        Format::Png => png::write(pattern, out),
        _ => Err(WriteError::ReadOnly(format)),
    }?;
    notices.extend(
        rule.text_to_embed()
            .filter(|_| is_plain && rule.file().is_some_and(|file| file.defines_rule))
            .map(|_| format!("{format} cannot hold the table of {rule}, so it opens only where {rule}.rule is found")),
    );
    if format == Format::Macrocell && rule.range().is_some() {
        notices.push("Golly opens a pattern under a range rule only as RLE".into());
    }
    Ok(notices)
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
    save_as(pattern, path, format_of(path)?)
}

/// Likewise in a format, compressed or not, whatever the name.
pub fn save_as(pattern: &Pattern, path: &Path, (format, gzip): (Format, bool)) -> Result<Vec<String>, WriteError> {
    if path == Path::new("-") {
        return buffered(io::stdout().lock(), |out| write(pattern, format, out));
    }
    replace(path, |out| if gzip { write_gzipped(pattern, format, out) } else { write(pattern, format, out) })
        .map_err(|error| name_file(error, path))
}

/// Finds out now whether [`save`] could make this file, so that a long run does not end in a refusal.
pub fn check_destination(path: &Path) -> Result<(), WriteError> {
    format_of(path)?;
    if path == Path::new("-") { Ok(()) } else { check_writable(path) }
}

/// Finds out now whether [`write_atomically`] could make this file.
pub fn check_writable(path: &Path) -> Result<(), WriteError> {
    let _no_exit_meanwhile = unfinished();
    resolved(path).and_then(|path| temporary_beside(&path)).map(drop).map_err(|error| name_file(error.into(), path))
}

/// Saves what could not be saved as `path`, in a new file beside it or else in the system's temporary folder: as a
/// macrocell, which holds any size, or failing that as RLE, which takes less memory. Returns where.
pub fn rescue(pattern: &Pattern, path: &Path) -> Result<PathBuf, WriteError> {
    let name = path.file_name().map(|name| name.to_string_lossy()).filter(|name| name != "-").unwrap_or("board".into());
    let stem = Path::new(name.strip_suffix(".gz").unwrap_or(&name)).with_extension("");
    let attempt = |folder: &Path, extension: &str| {
        let path = free_name(folder, &stem.to_string_lossy(), extension, |path| path.symlink_metadata().is_err());
        save(pattern, &path).map(|_| path)
    };
    let within = |folder: &Path| attempt(folder, "mc").or_else(|error| attempt(folder, "rle").map_err(|_| error));
    within(path.parent().unwrap_or(Path::new(""))).or_else(|error| within(&std::env::temp_dir()).map_err(|_| error))
}

/// The first of `stem`, `stem-2`, `stem-3` and so on, with `extension` and in `folder`, that `is_free`.
pub fn free_name(folder: &Path, stem: &str, extension: &str, is_free: impl Fn(&PathBuf) -> bool) -> PathBuf {
    let suffixes = std::iter::once(String::new()).chain((2..).map(|copy| format!("-{copy}")));
    suffixes.map(|suffix| folder.join(format!("{stem}{suffix}.{extension}"))).find(is_free).unwrap_or_default()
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
    let mut gzip = Gzip::new(out);
    let notices = buffered(&mut gzip, |out| write(pattern, format, out))?;
    gzip.finish()?;
    Ok(notices)
}

/// The file that `path` names, so that saving through a link replaces its target, or makes it, and not the link.
fn resolved(path: &Path) -> io::Result<PathBuf> {
    /// Linux follows no more.
    const MOST_LINKS: usize = 40;
    let mut path = path.to_owned();
    for _ in 0..MOST_LINKS {
        // What a link such as /dev/stdout leads to may have no name.
        if fs::metadata(&path).is_ok_and(|about| !about.is_file()) {
            return Ok(path);
        }
        match fs::read_link(&path) {
            Ok(target) => path = path.parent().unwrap_or(Path::new("")).join(target),
            Err(_) => return Ok(path),
        }
    }
    Err(io::Error::other("it is a link that leads back to itself"))
}

/// Whether saving to `output` would replace `input`.
pub fn is_same_file(input: &Path, output: &Path) -> bool {
    // A shell may have given the program the file as its standard input.
    let input = if input == Path::new("-") { Path::new("/dev/stdin") } else { input };
    fs::canonicalize(input).is_ok_and(|input| fs::canonicalize(output).is_ok_and(|it| it == input))
}

/// A new file that can take the place of `path`, or `None` if that is a pipe or a device, which cannot be replaced.
fn temporary_beside(path: &Path) -> io::Result<Option<NamedTempFile>> {
    let old = match fs::metadata(path) {
        Err(error) if error.kind() == io::ErrorKind::InvalidFilename => return Err(error),
        _ if path.as_os_str().to_string_lossy().ends_with(std::path::is_separator) => {
            return Err(io::ErrorKind::IsADirectory.into());
        }
        old => old.ok(),
    };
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
    let path = resolved(path)?;
    let made = {
        let mut unfinished = unfinished();
        temporary_beside(&path)?.inspect(|temporary| unfinished.push(temporary.path().to_owned()))
    };
    let Some(temporary) = made else { return buffered(File::create(path)?, fill) };
    let result =
        buffered(temporary.as_file(), fill).and_then(|result| Ok(temporary.as_file().sync_all().map(|()| result)?));
    // The list stays locked until the file has its name or is gone.
    let mut unfinished = unfinished();
    unfinished.retain(|other| other != temporary.path());
    result.and_then(move |result| Ok(temporary.persist(path).map(|_| result).map_err(|failure| failure.error)?))
}

/// The temporary files of the saves in progress.
fn unfinished() -> MutexGuard<'static, Vec<PathBuf>> {
    static FILES: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());
    FILES.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Removes what the saves in progress have written so far, for a process that is about to end without unwinding.
/// Returns whether there were any. No save can begin or end after this.
pub fn discard_unfinished_saves() -> bool {
    let files = unfinished();
    files.iter().for_each(|path| drop(fs::remove_file(path)));
    let any = !files.is_empty();
    std::mem::forget(files);
    any
}
