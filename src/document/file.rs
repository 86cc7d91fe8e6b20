//! The file that a board came from or was last saved to, and the one rule for when Save may replace it unasked.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use glidefield_format::Format;
use glidefield_tasks::Start;
use num_bigint::BigUint;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

/// A file up to this size is known by its contents, which is sure. A larger one is known by its time.
const MOST_HASHED: u64 = 4 << 20;

/// The last part of a path, to show.
pub fn file_name(file: &Path) -> String {
    file.file_name().unwrap_or(file.as_os_str()).to_string_lossy().into_owned()
}

/// Why Save does not simply write to the board's file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Doubt {
    /// The board has no file that it could be written back to: it is untitled, or from an archive, a picture or a
    /// puzzle.
    NoFile,
    /// The file holds more than was read.
    PartlyRead(PathBuf),
    /// The file holds what the board no longer can, such as states that its rule lacks.
    WouldLose {
        /// The file, which is left as it was.
        file: PathBuf,
        /// What would be lost, in words for the user.
        lost: String,
    },
    /// Something else has written to the file.
    ChangedOnDisk(PathBuf),
    /// The file holds one generation, and the board shows another.
    OtherGeneration {
        /// The board's own file, which Save would replace.
        file: PathBuf,
        /// The generation that the file holds.
        saved: BigUint,
        /// The generation that the board shows.
        shown: BigUint,
        /// Whether the board can return to the file's generation with all its edits.
        can_return: bool,
    },
}

/// What tells one version of a file from another.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum FileFingerprint {
    Contents([u8; 32]),
    SizeAndTime(u64, SystemTime),
}

impl FileFingerprint {
    /// The fingerprint of the file at `path`, if it is an ordinary file that can be read.
    pub(crate) fn of(path: &Path) -> Option<Self> {
        let metadata = fs::metadata(path).ok().filter(fs::Metadata::is_file)?;
        Some(match metadata.len() {
            ..=MOST_HASHED => Self::Contents(Sha256::digest(fs::read(path).ok()?).into()),
            size => Self::SizeAndTime(size, metadata.modified().ok()?),
        })
    }
}

/// What is known of a file's contents. An autosave keeps it.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Contents {
    /// `None` for a file that the board cannot be written back to.
    stamp: Option<FileFingerprint>,
    partial: bool,
    /// The generation that the file holds, in decimal.
    generation: String,
}

#[derive(Clone, Debug)]
pub(super) struct BoardFile {
    pub path: PathBuf,
    pub contents: Contents,
}

impl BoardFile {
    /// A file that had `stamp` just before `start` was read from it.
    pub(crate) fn opened(path: PathBuf, stamp: Option<FileFingerprint>, start: &Start) -> Self {
        let is_pattern = Format::for_saving(&path).is_some_and(|(format, _)| format != Format::Png);
        let stamp = stamp.filter(|_| is_pattern && start.puzzle.is_none());
        let generation = start.pattern.setting.generation.to_string();
        Self { path, contents: Contents { stamp, partial: start.partial, generation } }
    }

    /// A file to which `generation` has just been written.
    pub(crate) fn saved(path: PathBuf, generation: &BigUint) -> Self {
        Self {
            contents: Contents {
                stamp: FileFingerprint::of(&path),
                partial: false,
                generation: generation.to_string(),
            },
            path,
        }
    }

    /// Why Save must ask for a name, whatever the board shows and whatever is on the disk.
    pub(crate) fn lasting_doubt(file: Option<&Self>) -> Option<Doubt> {
        match file.filter(|file| file.contents.stamp.is_some()) {
            Some(file) => file.contents.partial.then(|| Doubt::PartlyRead(file.path.clone())),
            None => Some(Doubt::NoFile),
        }
    }

    /// Where Save may write generation `shown` with no question. The board has had all its edits `since` a generation.
    pub(crate) fn destination(file: Option<&Self>, shown: &BigUint, since: &BigUint) -> Result<PathBuf, Doubt> {
        if let Some(doubt) = Self::lasting_doubt(file) {
            return Err(doubt);
        }
        let Self { path: file, contents: Contents { stamp, generation, .. } } = file.ok_or(Doubt::NoFile)?.clone();
        let saved: BigUint = generation.parse().map_err(|_| Doubt::NoFile)?;
        if !file.exists() {
            Ok(file)
        } else if FileFingerprint::of(&file) != stamp {
            Err(Doubt::ChangedOnDisk(file))
        } else if saved != *shown {
            let can_return = (since..shown).contains(&&saved);
            Err(Doubt::OtherGeneration { file, saved, shown: shown.clone(), can_return })
        } else {
            Ok(file)
        }
    }
}
