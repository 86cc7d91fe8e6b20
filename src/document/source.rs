//! Where a pattern to open or paste comes from, and how it is read.

use std::path::PathBuf;

use glidefield_format::{Files, Format};
use glidefield_model::rule::RuleSpec;
use glidefield_model::{Pattern, Rule};
use glidefield_tasks::{BoardOptions, Start};

use crate::error::DocumentError;

/// Where a pattern comes from.
#[derive(Clone)]
pub enum PatternSource {
    /// The path of a file, and the command line's options for the board, such as its rule.
    File(PathBuf, BoardOptions),
    /// Text in any format, perhaps with prose around it.
    Text(String),
    /// A board made by the program.
    Made(Box<Start>),
}

impl From<Pattern> for PatternSource {
    fn from(pattern: Pattern) -> Self {
        Self::Made(Box::new(Start { pattern, ..Start::default() }))
    }
}

impl PatternSource {
    /// Interprets the clipboard's `text`: as a file if it is the absolute path or `file://` URL of one, and otherwise
    /// as a pattern. On Wayland, pasting a file stands in for dragging and dropping it, which winit does not report.
    pub fn pasted(text: &str) -> Self {
        let line = text.trim();
        let decoded =
            line.strip_prefix("file://").map(|path| percent_encoding::percent_decode_str(path).decode_utf8_lossy());
        let file = PathBuf::from(decoded.as_deref().unwrap_or(line));
        if file.is_absolute() && file.is_file() {
            Self::File(file, BoardOptions::default())
        } else {
            Self::Text(text.into())
        }
    }

    /// Reads the pattern, and returns the starting board and whether the source named its own rule. An apgcode
    /// (Catagolue's name for an object) means nothing without a rule, so if it names none it takes the `current` rule.
    pub(super) fn read(self, files: &Files, current: Rule) -> Result<(Start, bool), DocumentError> {
        let (loaded, mut options) = match self {
            Self::File(file, options) => {
                (files.clone().choosing(options.rule_text.as_deref()).read_path(&file, None)?, options)
            }
            Self::Text(text) if glidefield_format::apgcode::needs_rule(text.trim()) => {
                (files.read_pasted(&format!("{}/{current}", text.trim()))?, BoardOptions::default())
            }
            Self::Text(text) => (files.read_pasted(&text)?, BoardOptions::default()),
            Self::Made(start) => return Ok((*start, true)),
        };
        let rule_stated = loaded.rule_stated;
        if loaded.format == Format::Apgcode && !rule_stated {
            options.rule.get_or_insert(RuleSpec { rule: current, grid: None });
        }
        Ok((options.start(Some(loaded), files.notices())?, rule_stated))
    }
}
