//! The lock that keeps two searches from writing one results file.

use std::fs::{self, File, TryLockError};
use std::io::{self, Write};
use std::path::PathBuf;

/// A held lock file, which is removed when the `Claim` is dropped. If the process is killed, the operating system
/// releases the lock.
#[derive(Debug)]
pub(super) struct Claim {
    path: PathBuf,
    file: File,
}

impl Claim {
    /// Opens or creates the lock file at `path`, and locks it. `None` if another process holds the lock. A file system
    /// that has no locks only causes a warning.
    pub(super) fn take(path: PathBuf) -> io::Result<Option<Self>> {
        loop {
            let file = File::options().write(true).create(true).truncate(false).open(&path)?;
            match file.try_lock() {
                Err(TryLockError::WouldBlock) => return Ok(None),
                // Some network file systems have no file locks, but a computing cluster's search results must still be
                // saved there. So carry on without a lock.
                Err(TryLockError::Error(error)) => {
                    log::warn!("{} cannot be locked, so run no second search on it: {error}", path.display());
                }
                Ok(()) => {}
            }
            if file.metadata()?.len() == 0 {
                return Ok(Some(Self { path, file }));
            }
            // The opened lock file is not empty, which means that its last owner has removed it and written a word into
            // it since it was opened here. So open the path again. A non-empty file that still has this name is not one
            // of our locks, and is deleted.
            if fs::metadata(&path).is_ok_and(|named| named.len() > 0) {
                fs::remove_file(&path)?;
            }
        }
    }
}

impl Drop for Claim {
    /// Removes the lock file and then writes a word into it, so that a process which has just opened the old file knows
    /// to open the path again.
    fn drop(&mut self) {
        if let Err(error) = fs::remove_file(&self.path).and_then(|()| self.file.write_all(b"removed")) {
            log::debug!("{} was not cleared away: {error}", self.path.display());
        }
    }
}
