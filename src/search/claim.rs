//! The lock that keeps two searches from writing one results file.

use std::fs::{self, File, TryLockError};
use std::io::{self, Write};
use std::path::PathBuf;

/// A lock file, which is removed when this is dropped. The system unlocks one that a killed process leaves.
#[derive(Debug)]
pub(super) struct Claim {
    path: PathBuf,
    file: File,
}

impl Claim {
    /// Takes the lock, or returns `None` if another process has it.
    pub(super) fn take(path: PathBuf) -> io::Result<Option<Self>> {
        loop {
            let file = File::options().write(true).create(true).truncate(false).open(&path)?;
            match file.try_lock() {
                Err(TryLockError::WouldBlock) => return Ok(None),
                // Some network file systems have no locks, and are still where a cluster's results must go.
                Err(TryLockError::Error(error)) => {
                    log::warn!("{} cannot be locked, so run no second search on it: {error}", path.display());
                }
                Ok(()) => {}
            }
            if file.metadata()?.len() == 0 {
                return Ok(Some(Self { path, file }));
            }
            // Its last owner removed it after it was opened here. Any other file of that name is no lock of ours.
            if fs::metadata(&path).is_ok_and(|named| named.len() > 0) {
                fs::remove_file(&path)?;
            }
        }
    }
}

impl Drop for Claim {
    /// Marks the removed file, so that a process which has just opened it knows to open the name again.
    fn drop(&mut self) {
        if let Err(error) = fs::remove_file(&self.path).and_then(|()| self.file.write_all(b"removed")) {
            log::debug!("{} was not cleared away: {error}", self.path.display());
        }
    }
}
