//! Making or replacing a file atomically: it is written under another name beside its place, and then renamed.
//!
//! The new file has the old one's owner, group and mode, as far as the process may give them, and is at no moment open
//! to anyone to whom the old one was closed.

use std::fs::{self, File, Metadata};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use tempfile::NamedTempFile;

/// Who may use a file that does not exist yet.
#[derive(Clone, Copy)]
pub enum FileAccess<'a> {
    /// The new file gets the default permissions of any new file in its folder.
    Usual,
    /// The new file gets the owner, group and permissions of the file at this path, if that exists.
    Like(&'a Path),
    /// Only the user who creates the file may read or write it.
    OwnerOnly,
}

/// Makes or replaces the file at `path` with what `fill` writes. If anything fails, the old file stays whole. Once this
/// returns, the new one survives a power cut.
pub fn write_atomically(path: &Path, fill: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
    replace(path, FileAccess::Usual, fill)
}

/// Checks in advance that [`write_atomically`] could write to `path`, by creating and removing a temporary file beside
/// it. The error says why it could not.
pub fn check_writable(path: &Path) -> io::Result<()> {
    let _no_exit_meanwhile = unfinished();
    temporary_beside(&resolved(path)?, FileAccess::Usual)?;
    Ok(())
}

/// Lets `fill` write to `out` through a buffer, and flushes it.
pub fn buffered<T, E: From<io::Error>>(
    out: impl Write,
    fill: impl FnOnce(&mut dyn Write) -> Result<T, E>,
) -> Result<T, E> {
    let mut out = BufWriter::with_capacity(1 << 16, out);
    let result = fill(&mut out)?;
    out.flush()?;
    Ok(result)
}

/// Makes or replaces the file at `path` atomically: `fill` writes a temporary file, which is synced and then renamed. A
/// pipe or a device is written directly. `access` says who may use the file if it is new. Returns what `fill` does.
pub fn replace<T, E: From<io::Error>>(
    path: &Path,
    access: FileAccess<'_>,
    fill: impl FnOnce(&mut dyn Write) -> Result<T, E>,
) -> Result<T, E> {
    let path = resolved(path)?;
    let made = {
        // Create the temporary file and add it to the list of unfinished saves while that list is locked, so that a
        // process that is exiting can remove the file.
        let mut unfinished = unfinished();
        temporary_beside(&path, access)?.inspect(|temporary| unfinished.push(temporary.path().to_owned()))
    };
    let Some(temporary) = made else { return buffered(File::create(path)?, fill) };
    let written =
        buffered(temporary.as_file(), fill).and_then(|result| Ok(temporary.as_file().sync_all().map(|()| result)?));
    // Keep the list of unfinished saves locked until the temporary file has been renamed or removed.
    let mut unfinished = unfinished();
    unfinished.retain(|other| other != temporary.path());
    let renamed = written.and_then(|result| Ok(temporary.persist(&path).map(|_| result).map_err(|it| it.error)?));
    drop(unfinished);
    let result = renamed?;
    sync_folder(folder_of(&path))?;
    Ok(result)
}

/// Follows symbolic links from `path` to the file that it names, which need not exist yet. Saving through a link then
/// replaces or creates the target, and not the link. Fails if the links form a loop.
pub fn resolved(path: &Path) -> io::Result<PathBuf> {
    /// The most symbolic links that Linux follows in one path.
    const MOST_LINKS: usize = 40;
    let mut path = path.to_owned();
    for _ in 0..MOST_LINKS {
        // Stop at anything that is not a regular file: a link such as /dev/stdout may lead to a pipe, which has no
        // path.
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

/// The folder that holds `path`. For a bare name that is `.`, since an empty path cannot be opened.
pub fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| *folder != Path::new("")).unwrap_or(Path::new("."))
}

/// Creates a temporary file in the folder of `path`, to be renamed over `path` later. It gets the permissions of the
/// existing file, or else those that `access` asks for. `None` if `path` is a pipe or a device, which cannot be
/// replaced. A folder or a read-only file is an error.
fn temporary_beside(path: &Path, access: FileAccess<'_>) -> io::Result<Option<NamedTempFile>> {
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
    let model = match access {
        FileAccess::Like(other) if old.is_none() => fs::metadata(other).ok().filter(Metadata::is_file),
        _ => old,
    };
    // Whoever opens a file keeps their access when its mode changes. So create the file for its owner only, and set the
    // final permissions afterwards.
    let is_private = model.is_some() || matches!(access, FileAccess::OwnerOnly);
    let made =
        tempfile::Builder::new().prefix(".glidefield-").make_in(folder_of(path), |path| create(path, is_private));
    let temporary = made.map_err(|error| match error.kind() {
        io::ErrorKind::NotFound => io::Error::new(io::ErrorKind::NotFound, "its folder does not exist"),
        kind => kind.into(),
    })?;
    if let Some(model) = model {
        copy_access(&model, temporary.as_file())?;
    }
    Ok(Some(temporary))
}

/// Creates a file for writing, and fails if it exists. If `is_private`, only its owner may read or write it.
#[cfg(unix)]
fn create(path: &Path, is_private: bool) -> io::Result<File> {
    use std::os::unix::fs::OpenOptionsExt;

    File::options().write(true).create_new(true).mode(if is_private { 0o600 } else { 0o666 }).open(path)
}

#[cfg(not(unix))]
fn create(path: &Path, _is_private: bool) -> io::Result<File> {
    File::create_new(path)
}

/// Gives `file` the owner, group and mode of the file that `model` describes, as far as this process is allowed to.
#[cfg(unix)]
fn copy_access(model: &Metadata, file: &File) -> io::Result<()> {
    use std::os::unix::fs::{MetadataExt, PermissionsExt, fchown};

    // Only root may change a file's owner. Any other user may still change its group to a group that they belong to.
    let has_group = file.metadata()?.gid() == model.gid() || fchown(file, None, Some(model.gid())).is_ok();
    if let Err(error) = fchown(file, Some(model.uid()), None) {
        log::debug!("the new file cannot have the old one's owner: {error}");
    }
    let mut mode = model.mode() & 0o7777;
    if !has_group {
        // The file is in a different group than the original, so allow that group no more than all other users had.
        let as_others = (mode & 0o007) << 3;
        mode &= !0o070 | as_others;
    }
    file.set_permissions(fs::Permissions::from_mode(mode))
}

#[cfg(not(unix))]
fn copy_access(model: &Metadata, file: &File) -> io::Result<()> {
    file.set_permissions(model.permissions())
}

/// Makes the names in `folder` survive a power cut. That is not possible on Windows, on some network drives, or in a
/// folder that may not be listed.
pub fn sync_folder(folder: &Path) -> io::Result<()> {
    use io::ErrorKind::{InvalidInput, PermissionDenied, Unsupported};

    match File::open(folder).and_then(|folder| folder.sync_all()) {
        Err(error) if cfg!(windows) || matches!(error.kind(), InvalidInput | PermissionDenied | Unsupported) => Ok(()),
        synced => synced,
    }
}

/// Locks and returns the process-wide list of the temporary files of the saves in progress.
fn unfinished() -> MutexGuard<'static, Vec<PathBuf>> {
    static FILES: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());
    FILES.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Removes what the saves in progress have written so far, for a process that is about to end without unwinding.
/// Returns whether there were any. No save can begin or end after this.
pub fn discard_unfinished_saves() -> bool {
    let files = unfinished();
    for path in files.iter() {
        drop(fs::remove_file(path));
    }
    let any = !files.is_empty();
    // Never release the lock on the list of unfinished saves, so that no other save can begin or end.
    std::mem::forget(files);
    any
}
