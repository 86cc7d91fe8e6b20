//! The way in and out for every front end: reading and saving, with each notice told and each input guarded.

use std::path::Path;

use glidefield_model::Pattern;
use glidefield_model::rule::RuleSpec;
use glidefield_process::notices::Notices;

use super::error::{ReadError, WriteError};
use super::file_format::Format;
use super::loaded::Loaded;
use super::rules::Rules;
use super::save::Destination;
use super::{inputs, save};

/// Reads and saves patterns for a user.
#[derive(Clone, Debug)]
pub struct Files {
    rules: Rules,
    notices: Notices,
    /// Whether each warning to the user starts with the name of the file that the warning is about.
    names_files: bool,
}

/// The name by which messages refer to `file`: its path, or "standard input" for `-`.
pub fn input_name(file: &Path) -> String {
    if file == Path::new("-") { "standard input".into() } else { file.display().to_string() }
}

impl Files {
    /// Makes a reader and saver that finds rules through `rules`, and sends warnings to `notices`, each prefixed with
    /// its file's name.
    pub fn new(rules: Rules, notices: Notices) -> Self {
        Self { rules, notices, names_files: true }
    }

    /// Leaves file names out of the warnings about reading and saving, for a user who can already see which file is
    /// meant.
    pub fn without_file_names(self) -> Self {
        Self { names_files: false, ..self }
    }

    /// Looks for `.rule` files first in the folder that holds `file`.
    pub fn beside(self, file: &Path) -> Self {
        Self { rules: self.rules.beside(file), ..self }
    }

    /// Makes each read also look up `rule`, which the user wants in place of the pattern's own. See
    /// [`Rules::choosing`].
    pub fn choosing(self, rule: Option<&str>) -> Self {
        Self { rules: self.rules.choosing(rule), ..self }
    }

    /// The receiver of warnings about reading and saving files, so that callers can send their own warnings to the same
    /// place.
    pub fn notices(&self) -> &Notices {
        &self.notices
    }

    /// Sends each of `sentences` to the user as a warning, prefixed with the name of `file` unless names are turned
    /// off.
    fn tell(&self, file: Option<&str>, sentences: &[String]) {
        for sentence in sentences {
            match file.filter(|_| self.names_files) {
                Some(file) => self.notices.tell(&format!("{file}: {sentence}")),
                None => self.notices.tell(sentence),
            }
        }
    }

    /// Reads a pattern file, in the `expected` format if one is given, and tells the user of any warnings, such as that
    /// part of the file was skipped. Records what the file holds, so that [`Self::save`] does not overwrite it with
    /// less.
    pub fn read_path(&self, path: &Path, expected: Option<Format>) -> Result<Loaded, ReadError> {
        let loaded = self.rules.read_path(path, expected)?;
        inputs::note_read(path, &loaded);
        self.tell(Some(&input_name(path)), &loaded.notices);
        Ok(loaded)
    }

    /// Reads a pattern from the contents of a file, and tells the user of any warnings, such as that part of the file
    /// was skipped. Messages call the file `name`.
    pub fn read_bytes(&self, bytes: &[u8], name: &str) -> Result<Loaded, ReadError> {
        let loaded = self.rules.read_bytes(bytes, name)?;
        self.tell(Some(name), &loaded.notices);
        Ok(loaded)
    }

    /// Reads a pattern from clipboard text, which may have prose around it, and tells the user of any warnings, such as
    /// that part of the text was skipped.
    pub fn read_pasted(&self, text: &str) -> Result<Loaded, ReadError> {
        let loaded = self.rules.read_pasted(text)?;
        self.tell(Some("pasted text"), &loaded.notices);
        Ok(loaded)
    }

    /// Finds a rule by its notation, name or file path, with any grid suffix, and tells the user of any harmless
    /// mistakes in the rule's file.
    pub fn find_rule(&self, text: &str) -> Result<RuleSpec, ReadError> {
        let (spec, notices) = self.rules.find(text)?;
        self.tell(None, &notices);
        Ok(spec)
    }

    /// Reloads the rule file at `path`, keeping the rule's old `name`, and tells the user of any harmless mistakes in
    /// the file.
    pub fn reopen_rule(&self, path: &Path, name: &str) -> Result<glidefield_model::Rule, ReadError> {
        let (rule, notices) = self.rules.reopen(path, name)?;
        self.tell(None, &notices);
        Ok(rule)
    }

    /// Saves `pattern` to `destination`. Any warnings, such as that other programs will not see the saved rule, are
    /// told to the user and also returned.
    pub fn save(&self, pattern: &Pattern, destination: &Destination<'_>) -> Result<Vec<String>, WriteError> {
        let notices = destination.save(pattern)?;
        self.tell(Some(&destination.path.display().to_string()), &notices);
        Ok(notices)
    }

    /// Encodes `pattern` as the contents of a file in `format`, which needs no `.rule` file beside it to be opened.
    pub fn to_bytes(&self, pattern: &Pattern, format: Format) -> Result<Vec<u8>, WriteError> {
        let mut bytes = Vec::new();
        self.tell(None, &save::write(pattern, format, &mut bytes)?);
        Ok(bytes)
    }
}
