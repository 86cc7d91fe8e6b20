//! Why a file is being chosen. That decides the title of the file dialog, and which files it offers.

use std::path::Path;
use std::sync::Arc;

use glidefield_format::{self as format, Format};
use glidefield_render::export::{Animation, FileKind, Shot};

use crate::script::ScriptQuestion;

/// What to export: a picture with the camera, size and style in `shot`, or an `animation` that starts with it.
#[derive(Clone)]
pub(crate) struct ExportSpec {
    pub kind: FileKind,
    pub shot: Shot,
    pub animation: Option<Animation>,
}

/// What the user is choosing a file or a folder for.
#[derive(Clone)]
pub(crate) enum FilePurpose {
    Open,
    OpenInTab,
    /// A picture with which to draw live cells.
    Sprite,
    /// A folder to add to the pattern library.
    Folder,
    /// The folder of a search of random starting patterns, whose notable results are to be listed.
    Results,
    Save,
    /// A CSV file to write the population graph to.
    Series,
    /// A CSV file to write a search's census to.
    Census {
        /// The name to suggest, without its extension.
        stem: String,
        bytes: Arc<[u8]>,
    },
    Export(Box<ExportSpec>),
    Script,
    /// A folder whose scripts are to be listed in the Scripts menu.
    ScriptFolder,
    /// A file or folder that a running script has asked for.
    Answer(Arc<ScriptQuestion>),
}

impl FilePurpose {
    /// The title of the file dialog.
    pub(crate) fn title(&self) -> &str {
        match self {
            Self::Script => "Run a script",
            Self::ScriptFolder => "Add a folder of scripts",
            Self::Answer(question) => &question.title,
            Self::Open => "Open a pattern",
            Self::OpenInTab => "Open a pattern in a new tab",
            Self::Sprite => "Choose a picture for live cells",
            Self::Folder => "Add a folder to the library",
            Self::Results => "Choose a search's folder of results or of finds",
            Self::Save => "Save as",
            Self::Series | Self::Census { .. } | Self::Export(_) => "Export as",
        }
    }

    /// The label of the button that confirms the choice.
    pub(crate) fn verb(&self) -> &'static str {
        if self.is_folder() {
            "Use this folder"
        } else if matches!(self, Self::Script) {
            "Run"
        } else if self.writes() {
            "Save"
        } else {
            "Open"
        }
    }

    /// Whether the chosen file will be written, and not read.
    pub(crate) fn writes(&self) -> bool {
        matches!(self, Self::Save | Self::Series | Self::Census { .. } | Self::Export(_))
            || matches!(self, Self::Answer(it) if it.kind == "save")
    }

    /// Whether the chosen file will hold a picture or a table, and not a pattern.
    pub(crate) fn is_export(&self) -> bool {
        matches!(self, Self::Series | Self::Census { .. } | Self::Export(_))
    }

    pub(crate) fn is_folder(&self) -> bool {
        matches!(self, Self::Folder | Self::ScriptFolder | Self::Results)
            || matches!(self, Self::Answer(it) if it.kind == "folder")
    }

    /// The file extensions that suit the purpose `self`, without dots, the usual one first. Empty for a folder or a
    /// script's question.
    pub(crate) fn extensions(&self) -> Vec<&'static str> {
        match self {
            Self::Open | Self::OpenInTab => format::READ_EXTENSIONS.iter().copied().chain(["txt"]).collect(),
            Self::Sprite => vec!["png", "jpg", "jpeg"],
            Self::Folder | Self::ScriptFolder | Self::Results | Self::Answer(_) => Vec::new(),
            Self::Script => vec!["lua", "py"],
            Self::Save => Format::WRITTEN.iter().map(|format| format.extension()).chain(["gz"]).collect(),
            Self::Series | Self::Census { .. } => vec!["csv"],
            Self::Export(export) => vec![export.kind.extension()],
        }
    }

    /// Whether `file` has an extension that suits the purpose `self`, in upper or lower case. Any file suits a script's
    /// question (`Self::Answer`).
    pub(crate) fn suits(&self, file: &Path) -> bool {
        matches!(self, Self::Answer(_))
            || file
                .extension()
                .is_some_and(|found| self.extensions().iter().any(|known| found.eq_ignore_ascii_case(known)))
    }
}
