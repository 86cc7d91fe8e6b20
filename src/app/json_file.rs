//! A JSON file that the window keeps between runs, and that several windows may share.
//!
//! A file that cannot be understood is never overwritten: it is set aside, or else it is no longer written. Each change
//! is made to what the file holds at that moment, under a lock, so that no window undoes the work of another.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use glidefield_process::replace::write_atomically;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

pub(crate) struct JsonFile {
    /// `None` if nothing is kept.
    path: Option<PathBuf>,
    /// What messages call the contents, in the plural.
    contents: &'static str,
    /// The version of the format. A file of any other version is not read.
    version: u32,
}

#[derive(Deserialize)]
struct Header {
    version: Option<u32>,
}

impl JsonFile {
    pub(crate) fn new(path: Option<PathBuf>, contents: &'static str, version: u32) -> Self {
        Self { path, contents, version }
    }

    /// Reads the file. A missing one gives the default. The error is a message for the user.
    pub(crate) fn read<T: Default + DeserializeOwned>(&mut self) -> Result<T, String> {
        let Some(path) = self.path.clone() else { return Ok(T::default()) };
        let cause = match self.parse(&path) {
            Ok(value) => return Ok(value),
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(T::default()),
            Err(error) => error,
        };
        let contents = self.contents;
        if let Ok(aside) = set_aside(&path) {
            return Err(format!(
                "The {contents} could not be read ({cause}), and were set aside as {}.",
                aside.display()
            ));
        }
        self.path = None;
        Err(format!("{} could not be read ({cause}), so {contents} will not be kept.", path.display()))
    }

    fn parse<T: DeserializeOwned>(&self, path: &Path) -> io::Result<T> {
        let bytes = fs::read(path)?;
        let text = encoding_rs::UTF_8.decode(&bytes).0;
        let Header { version } = serde_json::from_str(&text)?;
        if let Some(version) = version.filter(|&version| version != self.version) {
            let cause = format!("it is of version {version}, and this program reads version {}", self.version);
            return Err(io::Error::other(cause));
        }
        Ok(serde_json::from_str(&text)?)
    }

    /// Reads the file afresh, lets `change` edit its contents, and writes them back. If the file had to be set aside,
    /// the change is made to the default. The error is a message for the user.
    pub(crate) fn update<T: Default + Serialize + DeserializeOwned>(
        &mut self,
        change: impl FnOnce(&mut T),
    ) -> Result<(), String> {
        let Some(path) = self.path.clone() else { return Ok(()) };
        let contents = self.contents;
        let failure = |cause: io::Error| format!("The {contents} were not kept: {}: {cause}", path.display());
        let _lock = lock_beside(&path).map_err(failure)?;
        let mut value = T::default();
        let outcome = self.read().map(|read| value = read);
        if self.path.is_some() {
            change(&mut value);
            write_atomically(&path, |out| Ok(serde_json::to_writer_pretty(out, &value)?)).map_err(failure)?;
        }
        outcome
    }
}

/// Waits until no other window is changing `file`, and keeps them from it while the returned file is open.
fn lock_beside(file: &Path) -> io::Result<File> {
    file.parent().map_or(Ok(()), fs::create_dir_all)?;
    let lock = File::options().append(true).create(true).open(file.with_extension("lock"))?;
    lock.lock()?;
    Ok(lock)
}

/// Renames an unreadable `file` to the first free name that ends in `damaged-N.json`, and returns the new path.
fn set_aside(file: &Path) -> io::Result<PathBuf> {
    let mut names = (1..1000).map(|number| file.with_extension(format!("damaged-{number}.json")));
    let aside = names.find(|name| !name.exists()).ok_or(io::ErrorKind::AlreadyExists)?;
    fs::rename(file, &aside).map(|()| aside)
}
