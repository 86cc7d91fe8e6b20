//! The file that a board came from or was last saved to, and the one rule for when Save may replace it unasked.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use glidefield_format::Format;
use glidefield_tasks::{BoardOptions, Start};
use num_bigint::BigInt;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

/// A file of up to this many bytes is checked for changes by a hash of its contents, which is reliable. A larger file
/// is checked by its size and modification time.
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
    /// Only part of this file was read, so saving over it would lose the rest.
    PartlyRead(PathBuf),
    /// Saving would lose something that the file holds and the board no longer can, such as states that the board's
    /// rule lacks.
    WouldLose {
        /// The file, which is left as it was.
        file: PathBuf,
        /// What would be lost, in words for the user.
        lost: String,
    },
    /// Something else has written to this file since the board was read from it or saved to it.
    ChangedOnDisk(PathBuf),
    /// The file holds one generation, and the board shows another.
    OtherGeneration {
        /// The board's own file, which Save would replace.
        file: PathBuf,
        /// The generation that the file holds.
        saved: BigInt,
        /// The generation that the board shows.
        shown: BigInt,
        /// Whether the board can return to the file's generation with all its edits.
        can_return: bool,
    },
}

/// A SHA-256 hash of a file, or its size and modification time, by which a change to the file is detected.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum FileFingerprint {
    Contents([u8; 32]),
    SizeAndTime(u64, SystemTime),
}

impl FileFingerprint {
    /// A fingerprint by which a change to the file at `path` can be detected: a hash of its contents, or if it has over
    /// `MOST_HASHED` bytes, its size and modification time. `None` unless it is an ordinary file that can be read.
    pub(crate) fn of(path: &Path) -> Option<Self> {
        let metadata = fs::metadata(path).ok().filter(fs::Metadata::is_file)?;
        Some(match metadata.len() {
            ..=MOST_HASHED => Self::Contents(Sha256::digest(fs::read(path).ok()?).into()),
            size => Self::SizeAndTime(size, metadata.modified().ok()?),
        })
    }
}

/// What is known of the contents of a board's file, to decide whether Save may replace it. Autosaves store this too.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Contents {
    /// The file's fingerprint when it was last read or written. `None` if the board cannot be written back to the file.
    stamp: Option<FileFingerprint>,
    /// Whether the file holds more than was read from it.
    partial: bool,
    /// The generation that the file holds, in decimal.
    generation: String,
}

/// How to get a board from its file again, and to tell whether the file is still the same.
#[derive(Debug, Default)]
pub struct FileOrigin {
    /// The options with which the file was opened. A file that the board was saved to needs none.
    pub options: BoardOptions,
    /// Text that changes when the file's contents do. `None` if it is not an ordinary file.
    pub stamp: Option<String>,
}

impl FileOrigin {
    pub(crate) fn new(options: BoardOptions, fingerprint: Option<&FileFingerprint>) -> Arc<Self> {
        let stamp = fingerprint.map(|fingerprint| match fingerprint {
            FileFingerprint::Contents(hash) => hash.map(|byte| format!("{byte:02x}")).concat(),
            FileFingerprint::SizeAndTime(size, time) => {
                format!("{size} {}", time.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default().as_nanos())
            }
        });
        Arc::new(Self { options, stamp })
    }
}

#[derive(Clone, Debug)]
pub(super) struct BoardFile {
    pub path: PathBuf,
    pub origin: Arc<FileOrigin>,
    pub contents: Contents,
}

impl BoardFile {
    /// Describes the file at `path`, from which the board `start` was read. `stamp` is the file's fingerprint from just
    /// before the read. It is kept only if Save could write the board back: not for a picture or a puzzle's input.
    pub(crate) fn opened(path: PathBuf, stamp: Option<FileFingerprint>, options: BoardOptions, start: &Start) -> Self {
        // A member of an archive changes with the archive.
        let whole = stamp.clone().or_else(|| path.ancestors().find_map(FileFingerprint::of));
        let origin = FileOrigin::new(options, whole.as_ref());
        let is_pattern = Format::for_saving(&path).is_some_and(|(format, _)| format != Format::Png);
        let stamp = stamp.filter(|_| is_pattern && start.puzzle.is_none());
        let generation = start.pattern.setting.signed_generation().to_string();
        Self { path, origin, contents: Contents { stamp, partial: start.partial, generation } }
    }

    /// Describes the file at `path`, to which the board has just been saved at `generation`.
    pub(crate) fn saved(path: PathBuf, generation: &BigInt) -> Self {
        let stamp = FileFingerprint::of(&path);
        Self {
            origin: FileOrigin::new(BoardOptions::default(), stamp.as_ref()),
            // `stamp` is a fingerprint by which a later change to the file is detected. `partial: false` says that the
            // file holds nothing that the board lacks.
            contents: Contents { stamp, partial: false, generation: generation.to_string() },
            path,
        }
    }

    /// Why Save must ask for a file name, whatever the board shows and whatever is on the disk: there is no `file` that
    /// can be written back, or only part of it was read. `None` if neither is so.
    pub(crate) fn lasting_doubt(file: Option<&Self>) -> Option<Doubt> {
        // A file has a `stamp` (a fingerprint of its contents) only if the board can be written back to that file.
        match file.filter(|file| file.contents.stamp.is_some()) {
            Some(file) => file.contents.partial.then(|| Doubt::PartlyRead(file.path.clone())),
            None => Some(Doubt::NoFile),
        }
    }

    /// The path to which Save may write without asking the user, or else the reason to ask. `shown` is the board's
    /// present generation. `since` is the farthest generation to which the board can go back without losing an edit.
    pub(crate) fn destination(file: Option<&Self>, shown: &BigInt, since: &BigInt) -> Result<PathBuf, Doubt> {
        if let Some(doubt) = Self::lasting_doubt(file) {
            return Err(doubt);
        }
        // `stamp` is the file's fingerprint from when the file was last read or written.
        let Self { path: file, contents: Contents { stamp, generation, .. }, .. } = file.ok_or(Doubt::NoFile)?.clone();
        let saved: BigInt = generation.parse().map_err(|_| Doubt::NoFile)?;
        if !file.exists() {
            Ok(file)
        } else if FileFingerprint::of(&file) != stamp {
            Err(Doubt::ChangedOnDisk(file))
        } else if saved != *shown {
            let can_return = (since.min(shown)..=since.max(shown)).contains(&&saved);
            Err(Doubt::OtherGeneration { file, saved, shown: shown.clone(), can_return })
        } else {
            Ok(file)
        }
    }
}
