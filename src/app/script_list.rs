//! The scripts that the Scripts menu and the command search offer. Folders are only listed, on another thread: no
//! script is read until the user runs it.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::mpsc::Receiver;

use glidefield_document::file_name;

use crate::background;
use crate::file_purpose::FilePurpose;

/// The most directory entries that are examined in one folder and all its subfolders.
const MOST_ENTRIES: usize = 5000;
/// The most levels of subfolders that are listed.
const DEEPEST: usize = 3;
/// A subfolder that holds one of these files is a library for other scripts, such as Golly's `gplus`.
const LIBRARY_FILES: [&str; 2] = ["init.lua", "__init__.py"];

pub(crate) struct ScriptFolder {
    pub path: PathBuf,
    /// The subfolders that hold any script.
    pub folders: Vec<ScriptFolder>,
    pub scripts: Vec<PathBuf>,
    /// Why the listing may lack some scripts, in words for the user.
    pub omission: Option<String>,
}

impl ScriptFolder {
    /// Lists `path` and `depth` levels of its subfolders. `left` counts down the entries that may still be examined.
    fn list(path: PathBuf, depth: usize, left: &mut usize) -> Self {
        let read = fs::read_dir(&path).and_then(|entries| {
            entries.take(*left + 1).map(|entry| Ok(entry?.path())).collect::<std::io::Result<Vec<_>>>()
        });
        let mut omission = read.as_ref().err().map(|cause| format!("Cannot be listed: {cause}"));
        let mut entries = read.unwrap_or_default();
        if entries.len() > *left {
            entries.truncate(*left);
            omission = Some("Too many files to list them all".into());
        }
        *left -= entries.len();
        entries.retain(|entry| !file_name(entry).starts_with('.'));
        entries.sort_by_cached_key(|entry| file_name(entry).to_lowercase());
        let mut folder = Self { path, folders: Vec::new(), scripts: Vec::new(), omission };
        for entry in entries {
            if FilePurpose::Script.suits(&entry) && entry.is_file() {
                folder.scripts.push(entry);
            } else if depth > 0 && entry.is_dir() && !LIBRARY_FILES.iter().any(|file| entry.join(file).exists()) {
                let inner = Self::list(entry, depth - 1, left);
                if !inner.is_empty() {
                    folder.folders.push(inner);
                } else if folder.omission.is_none() {
                    folder.omission = inner.omission.map(|why| format!("{}: {why}", file_name(&inner.path)));
                }
            }
        }
        folder
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.scripts.is_empty() && self.folders.is_empty()
    }

    /// Appends the scripts of this folder and its subfolders to `all`.
    pub(crate) fn add_scripts<'a>(&'a self, all: &mut Vec<&'a Path>) {
        all.extend(self.scripts.iter().map(PathBuf::as_path));
        for folder in &self.folders {
            folder.add_scripts(all);
        }
    }
}

#[derive(Default)]
pub(crate) struct ScriptList {
    /// The latest listing of each folder.
    pub folders: Vec<ScriptFolder>,
    listing: Option<Receiver<Vec<ScriptFolder>>>,
}

impl ScriptList {
    /// Starts to list `paths` afresh.
    pub(crate) fn refresh(&mut self, paths: Vec<PathBuf>, context: &egui::Context) {
        let list = |path| ScriptFolder::list(path, DEEPEST, &mut { MOST_ENTRIES });
        self.listing = Some(background::start(context, move || paths.into_iter().map(list).collect()));
    }

    /// Takes a new listing, if one has arrived.
    pub(crate) fn update(&mut self) {
        if let Some(folders) = self.listing.as_ref().and_then(|listing| listing.try_recv().ok()) {
            self.folders = folders;
        }
    }
}
