//! The file that says which tabs the window had, so that the next run can open them again.
//!
//! It never holds unsaved edits, which are the autosaves' job. A file that cannot be understood is set aside.

use std::path::{Path, PathBuf};
use std::{fs, io};

use glidefield_process::replace::write_atomically;
use num_bigint::BigInt;
use serde::{Deserialize, Serialize};

use crate::settings::set_aside;

/// The version of the file's format. A file of any other version is not read.
const VERSION: u32 = 1;

/// Where a tab's board comes from.
#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum KeptBoard {
    File(PathBuf),
    /// A board that has no file, as macrocell text.
    Text(String),
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct KeptTab {
    pub board: KeptBoard,
    /// The rule and the board's shape. If the file now gives others, the generation and the view no longer apply.
    pub rule: String,
    #[serde(with = "decimal")]
    pub generation: BigInt,
    pub view: KeptView,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct KeptView {
    /// The column of the cell at the centre.
    #[serde(with = "decimal")]
    pub x: BigInt,
    #[serde(with = "decimal")]
    pub y: BigInt,
    /// How far the centre lies from the middle of that cell, in pixels.
    pub offset: [f64; 2],
    /// The base-2 logarithm of the pixels that a cell is wide.
    pub zoom: f64,
    pub follows: bool,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct KeptTabs {
    version: u32,
    pub tabs: Vec<KeptTab>,
    /// The index of the tab that was in use.
    pub active: usize,
    /// The index of the tab that was shown beside it, if any.
    pub beside: Option<usize>,
}

impl Default for KeptTabs {
    fn default() -> Self {
        Self { version: VERSION, tabs: Vec::new(), active: 0, beside: None }
    }
}

impl KeptTabs {
    /// Reads `file`. There are no tabs if it is missing. The error is a message for the user.
    pub(crate) fn read(file: &Path) -> Result<Self, String> {
        let cause = match fs::read(file).and_then(|bytes| Ok(serde_json::from_slice::<Self>(&bytes)?)) {
            Ok(kept) if kept.version == VERSION => return Ok(kept),
            Ok(kept) => format!("it is of version {}, and this program reads version {VERSION}", kept.version),
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Self::default()),
            Err(error) => error.to_string(),
        };
        Err(match set_aside(file) {
            Ok(aside) => {
                format!("The last tabs could not be read ({cause}), and were set aside as {}.", aside.display())
            }
            Err(_) => format!("{} could not be read ({cause}).", file.display()),
        })
    }

    /// Replaces `file`. The error is a message for the user.
    pub(crate) fn write(&self, file: &Path) -> Result<(), String> {
        let made = file.parent().map_or(Ok(()), fs::create_dir_all);
        made.and_then(|()| write_atomically(file, |out| Ok(serde_json::to_writer_pretty(out, self)?)))
            .map_err(|cause| format!("The tabs were not kept: {}: {cause}", file.display()))
    }
}

/// Stores an integer of any size as a string of digits.
mod decimal {
    use num_bigint::BigInt;
    use serde::{Deserialize, Deserializer, Serializer, de};

    pub(super) fn serialize<S: Serializer>(number: &BigInt, out: S) -> Result<S::Ok, S::Error> {
        out.collect_str(number)
    }

    pub(super) fn deserialize<'a, D: Deserializer<'a>>(input: D) -> Result<BigInt, D::Error> {
        String::deserialize(input)?.parse().map_err(de::Error::custom)
    }
}
