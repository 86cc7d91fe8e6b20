//! The folders that a script can ask for by name, and where the user's Golly is.

use std::path::{Path, PathBuf};

use rustc_hash::FxHashMap;
use tempfile::TempDir;

use crate::ScriptError;

/// Where Linux distributions install Golly.
const INSTALLED: [&str; 2] = ["/usr/share/golly", "/usr/local/share/golly"];

pub(crate) struct Folders {
    /// The folder of the script. Empty under the Python package.
    pub script: PathBuf,
    /// The folders that the script has changed, by name.
    chosen: FxHashMap<String, PathBuf>,
    /// Is made when it is first asked for, and deleted when the script ends.
    pub temporary: Option<TempDir>,
}

/// `folder` as Golly writes one, with a separator at its end.
pub(crate) fn with_separator(folder: &Path) -> String {
    folder.join("").display().to_string()
}

impl Folders {
    pub(crate) fn new(script: PathBuf) -> Self {
        Self { script, chosen: FxHashMap::default(), temporary: None }
    }

    /// The user's Golly: the one that `GOLLY_HOME` names, or else the one among whose scripts or patterns this script
    /// lies, or else an installed one.
    pub(crate) fn golly(&self) -> Option<PathBuf> {
        if let Some(home) = std::env::var_os("GOLLY_HOME") {
            return std::path::absolute(home).ok().filter(|home| home.is_dir());
        }
        let parts =
            self.script.ancestors().filter(|folder| folder.ends_with("Scripts") || folder.ends_with("Patterns"));
        let around = parts.filter_map(Path::parent).find(|home| home.join("Scripts/Lua/gplus").is_dir());
        around.or_else(|| INSTALLED.iter().map(Path::new).find(|home| home.is_dir())).map(Path::to_owned)
    }

    fn temporary(&mut self) -> Result<PathBuf, ScriptError> {
        let folder = match self.temporary.take() {
            Some(folder) => folder,
            None => tempfile::Builder::new().prefix("glidefield-").tempdir()?,
        };
        Ok(self.temporary.insert(folder).path().into())
    }

    /// The folder called `name`, which is made if it is one for scripts to write in.
    pub(crate) fn get(&mut self, name: &str) -> Result<PathBuf, ScriptError> {
        // Golly still takes two older names.
        let name = if matches!(name, "patterns" | "scripts") { "files" } else { name };
        if let Some(folder) = self.chosen.get(name) {
            return Ok(folder.clone());
        }
        let mut rules = || glidefield_format::user_rules().map_or_else(|| Ok(self.temporary()?.join("rules")), Ok);
        let folder: Result<PathBuf, ScriptError> = match name {
            "temp" => return self.temporary(),
            "app" | "files" => return Ok(std::path::absolute(self.golly().unwrap_or_else(|| self.script.join(".")))?),
            "rules" => rules(),
            "data" => rules().map(|rules| rules.with_file_name("")),
            "download" => rules().map(|rules| rules.with_file_name("downloads")),
            _ => Err(ScriptError::new(format!("{name:?} is not app, data, temp, rules, files or download"))),
        };
        let folder = folder?;
        std::fs::create_dir_all(&folder)?;
        Ok(folder)
    }

    /// Changes the folder called `name`, until the script ends.
    pub(crate) fn set(&mut self, name: &str, folder: &Path) -> Result<(), ScriptError> {
        let name = if name == "patterns" { "files" } else { name };
        if !matches!(name, "rules" | "files" | "download") {
            return Err(ScriptError::new(format!("{name:?} is not rules, files or download, which can be changed")));
        }
        if !folder.is_dir() {
            return Err(ScriptError::new(format!("{} is not a folder", folder.display())));
        }
        self.chosen.insert(name.into(), folder.into());
        Ok(())
    }
}

/// The names of the files in `folder`, and then those of its folders, each with a separator. `None` if there is no such
/// folder.
pub(crate) fn list(folder: &Path) -> Result<Option<Vec<String>>, ScriptError> {
    if !folder.is_dir() {
        return Ok(None);
    }
    let mut files = Vec::new();
    let mut folders = Vec::new();
    for entry in std::fs::read_dir(folder)? {
        let entry = entry?;
        if entry.path().is_dir() {
            folders.push(with_separator(entry.file_name().as_ref()));
        } else {
            files.push(entry.file_name().display().to_string());
        }
    }
    files.sort();
    folders.sort();
    Ok(Some([files, folders].concat()))
}
