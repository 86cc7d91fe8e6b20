//! The file that says which tabs the window had, so that the next run can open them again.
//!
//! It never holds unsaved edits, which are the autosaves' job. All windows share it, and each replaces only the tabs
//! that it has itself opened or written.

use std::path::PathBuf;

use glidefield_document::DocumentStatus;
use glidefield_model::Topology;
use glidefield_tasks::BoardOptions;
use num_bigint::BigInt;
use serde::{Deserialize, Serialize};

use crate::json_file::JsonFile;

const VERSION: u32 = 1;
/// The most tabs of other windows that are kept beside a window's own.
const MOST_OTHER_TABS: usize = 40;

/// Where a tab's board comes from.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum KeptBoard {
    File(PathBuf),
    /// A board that has no file, as macrocell text.
    Text(String),
}

/// The command line's options with which a file was opened, as text.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct KeptOptions {
    rule: Option<String>,
    rule_text: Option<String>,
    embed_rule: bool,
    board: Option<String>,
    border: Option<String>,
}

impl KeptOptions {
    pub(crate) fn of(options: &BoardOptions) -> Self {
        Self {
            rule: options.rule.as_ref().map(ToString::to_string),
            rule_text: options.rule_text.clone(),
            embed_rule: options.embed_rule,
            board: options.board.as_ref().map(ToString::to_string),
            border: options.border.as_ref().map(ToString::to_string),
        }
    }

    /// The options again. One that does not parse is left out, and the board's [`Identity`] then differs.
    pub(crate) fn parsed(&self) -> BoardOptions {
        BoardOptions {
            rule: self.rule.as_ref().and_then(|text| text.parse().ok()),
            rule_text: self.rule_text.clone(),
            embed_rule: self.embed_rule,
            board: self.board.as_ref().and_then(|text| text.parse().ok()),
            border: self.border.as_ref().and_then(|text| text.parse().ok()),
            random: None,
        }
    }
}

/// What a file must give again for a kept generation and view to apply.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Identity {
    rule: String,
    topology: String,
    border: Option<String>,
    /// The fingerprint of the file's contents.
    stamp: Option<String>,
}

impl Identity {
    pub(crate) fn of(status: &DocumentStatus) -> Self {
        let topology = status.setting.topology;
        Self {
            rule: status.setting.rule.to_string(),
            topology: topology.to_string(),
            border: if let Topology::Bounded { border, .. } = topology { Some(border.to_string()) } else { None },
            stamp: status.origin.as_ref().and_then(|origin| origin.stamp.clone()),
        }
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct KeptTab {
    pub name: String,
    pub board: KeptBoard,
    pub options: KeptOptions,
    pub identity: Identity,
    /// Whether the board had edits that its file lacks, so that the file does not lead to its generation.
    pub was_edited: bool,
    #[serde(with = "decimal")]
    pub generation: BigInt,
    /// `None` if the board was never shown.
    pub view: Option<KeptView>,
    /// Whether the user has been told that the file's folder is missing, as that of an unmounted drive is.
    pub is_away: bool,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct KeptView {
    /// The column of the cell at the centre.
    #[serde(with = "decimal")]
    pub x: BigInt,
    #[serde(with = "decimal")]
    pub y: BigInt,
    /// How far across the centre lies from the middle of that cell, in pixels.
    pub offset_x: f64,
    pub offset_y: f64,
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
    /// A sentence for each board that could not be kept, to be shown when the tabs are next opened.
    pub losses: Vec<String>,
}

impl Default for KeptTabs {
    fn default() -> Self {
        Self { version: VERSION, tabs: Vec::new(), active: 0, beside: None, losses: Vec::new() }
    }
}

impl KeptTabs {
    /// Drops the oldest tabs beyond the limit. Those with files go first, since their boards are safe.
    fn drop_oldest(&mut self) {
        while self.tabs.len() > MOST_OTHER_TABS {
            match self.tabs.iter().position(|tab| matches!(tab.board, KeptBoard::File(_))) {
                Some(at) => drop(self.tabs.remove(at)),
                None => {
                    let name = self.tabs.remove(0).name;
                    self.losses.push(format!("{name} was not kept, because there were too many tabs."));
                }
            }
        }
    }
}

/// The file of kept tabs, as one window uses it.
pub(crate) struct TabsFile {
    pub file: JsonFile,
    /// The boards in the file that this window has opened or written.
    pub own: Vec<KeptBoard>,
}

impl TabsFile {
    pub(crate) fn new(path: Option<PathBuf>) -> Self {
        Self { file: JsonFile::new(path, "tabs", VERSION), own: Vec::new() }
    }

    /// Puts `new` in place of this window's tabs, after those of other windows. The error is a message for the user.
    pub(crate) fn store(&mut self, new: KeptTabs) -> Result<(), String> {
        let boards: Vec<KeptBoard> = new.tabs.iter().map(|tab| tab.board.clone()).collect();
        self.file.update(|all: &mut KeptTabs| {
            all.tabs.retain(|tab| !self.own.contains(&tab.board) && !boards.contains(&tab.board));
            all.drop_oldest();
            all.active = all.tabs.len() + new.active;
            all.beside = new.beside.map(|at| all.tabs.len() + at);
            all.tabs.extend(new.tabs);
            all.losses.extend(new.losses);
            all.losses.dedup();
        })?;
        self.own = boards;
        Ok(())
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
