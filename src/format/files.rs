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
    /// Whether a notice starts with the name of the file that it is about.
    names_files: bool,
}

/// What a message calls an input.
pub fn input_name(file: &Path) -> String {
    if file == Path::new("-") { "standard input".into() } else { file.display().to_string() }
}

impl Files {
    /// Finds rules through `rules`, and tells `notices` of anything harmless, after the name of its file.
    pub fn new(rules: Rules, notices: Notices) -> Self {
        Self { rules, notices, names_files: true }
    }

    /// For a user who can see which file a notice is about.
    pub fn without_file_names(self) -> Self {
        Self { names_files: false, ..self }
    }

    /// See [`Rules::beside`].
    pub fn beside(self, file: &Path) -> Self {
        Self { rules: self.rules.beside(file), ..self }
    }

    /// See [`Rules::choosing`].
    pub fn choosing(self, rule: Option<&str>) -> Self {
        Self { rules: self.rules.choosing(rule), ..self }
    }

    /// Where its notices go, so that related work can send its own to the same place.
    pub fn notices(&self) -> &Notices {
        &self.notices
    }

    fn tell(&self, file: Option<&str>, sentences: &[String]) {
        for sentence in sentences {
            match file.filter(|_| self.names_files) {
                Some(file) => self.notices.tell(&format!("{file}: {sentence}")),
                None => self.notices.tell(sentence),
            }
        }
    }

    /// See [`Rules::read_path`]. From now on [`Self::save`] knows what the file holds.
    pub fn read_path(&self, path: &Path, expected: Option<Format>) -> Result<Loaded, ReadError> {
        let loaded = self.rules.read_path(path, expected)?;
        inputs::note_read(path, &loaded);
        self.tell(Some(&input_name(path)), &loaded.notices);
        Ok(loaded)
    }

    /// See [`Rules::read_bytes`].
    pub fn read_bytes(&self, bytes: &[u8], name: &str) -> Result<Loaded, ReadError> {
        let loaded = self.rules.read_bytes(bytes, name)?;
        self.tell(Some(name), &loaded.notices);
        Ok(loaded)
    }

    /// See [`Rules::read_pasted`].
    pub fn read_pasted(&self, text: &str) -> Result<Loaded, ReadError> {
        let loaded = self.rules.read_pasted(text)?;
        self.tell(Some("pasted text"), &loaded.notices);
        Ok(loaded)
    }

    /// See [`Rules::find`].
    pub fn find_rule(&self, text: &str) -> Result<RuleSpec, ReadError> {
        let (spec, notices) = self.rules.find(text)?;
        self.tell(None, &notices);
        Ok(spec)
    }

    /// See [`Rules::reopen`].
    pub fn reopen_rule(&self, path: &Path, name: &str) -> Result<glidefield_model::Rule, ReadError> {
        let (rule, notices) = self.rules.reopen(path, name)?;
        self.tell(None, &notices);
        Ok(rule)
    }

    /// See [`Destination::save`]. Returns the notices that it has told.
    pub fn save(&self, pattern: &Pattern, destination: &Destination<'_>) -> Result<Vec<String>, WriteError> {
        let notices = destination.save(pattern)?;
        self.tell(Some(&destination.path.display().to_string()), &notices);
        Ok(notices)
    }

    /// The contents of a file that holds `pattern`, and opens in any folder.
    pub fn to_bytes(&self, pattern: &Pattern, format: Format) -> Result<Vec<u8>, WriteError> {
        let mut bytes = Vec::new();
        self.tell(None, &save::write(pattern, format, &mut bytes)?);
        Ok(bytes)
    }
}
