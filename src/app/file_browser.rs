//! The state and the file list of the built-in file dialog. `dialogs::chooser` lays out the rest of that dialog.
//!
//! A folder may be large, or far away, so it is always listed on another thread.

use std::path::{Path, PathBuf};
use std::sync::mpsc::Receiver;
use std::{fs, io};

use egui::{Button, Context, RichText, Ui, vec2};
use glidefield_document::file_name;

use crate::file_purpose::FilePurpose;
use crate::{background, look};

/// The height of a row of the list, in points.
const ROW_HEIGHT: f32 = 24.0;

#[derive(Clone)]
struct FolderEntry {
    path: PathBuf,
    is_folder: bool,
}

/// A folder's subfolders and then its files.
type FolderListing = Vec<FolderEntry>;

/// Lists the subfolders of `folder` and the files that suit `purpose`. Names that start with a dot are left out.
fn read_folder(folder: &Path, purpose: &FilePurpose) -> io::Result<FolderListing> {
    // A pattern's format is detected from the file's content, so when opening a pattern, files of any name are listed.
    let shows_all = matches!(purpose, FilePurpose::Open | FilePurpose::OpenInTab);
    let mut listing = Vec::new();
    for item in fs::read_dir(folder)?.flatten() {
        if item.file_name().as_encoded_bytes().starts_with(b".") {
            continue;
        }
        let path = item.path();
        let is_folder = path.is_dir();
        if is_folder || shows_all || purpose.suits(&path) {
            listing.push(FolderEntry { path, is_folder });
        }
    }
    listing.sort_by_cached_key(|entry| (!entry.is_folder, file_name(&entry.path).to_lowercase()));
    Ok(listing)
}

/// The state of the built-in file dialog.
pub(crate) struct Chooser {
    pub(crate) purpose: FilePurpose,
    pub(crate) folder: PathBuf,
    listing: FolderListing,
    /// The listing of `folder`, while another thread reads it.
    reading: Option<Receiver<io::Result<FolderListing>>>,
    context: Context,
    /// The text in the field for the file's name or path.
    pub(crate) name: String,
    /// Whether the name field should take the focus with its text selected, so that typing replaces the text.
    pub(crate) fresh: bool,
    /// An existing file that the user has been warned about. Confirming the same file again overwrites it.
    pub(crate) replacing: Option<PathBuf>,
    /// Why the folder could not be listed.
    pub(crate) complaint: Option<String>,
}

impl Chooser {
    /// Makes a file dialog that starts in `folder`, with `name` filled in and selected.
    pub(crate) fn new(purpose: FilePurpose, name: String, folder: PathBuf, context: &Context) -> Self {
        let mut chooser = Self {
            purpose,
            folder: PathBuf::new(),
            listing: Vec::new(),
            reading: None,
            context: context.clone(),
            name,
            fresh: true,
            replacing: None,
            complaint: None,
        };
        chooser.enter(folder);
        chooser
    }

    /// Makes `folder` the dialog's current folder, and starts to list it on another thread.
    pub(crate) fn enter(&mut self, folder: PathBuf) {
        self.folder = std::path::absolute(&folder).unwrap_or(folder);
        let folder = self.folder.clone();
        let purpose = self.purpose.clone();
        let read = move || read_folder(&folder, &purpose);
        self.reading = Some(background::start(&self.context, read));
        self.listing = Vec::new();
        self.complaint = None;
    }

    /// The path that the typed name (`self.name`) stands for, relative to the dialog's folder, or to the home folder
    /// after `~/`. If the file is to be written and has no suitable extension, the usual extension is added.
    pub(crate) fn path(&self) -> PathBuf {
        let name = self.name.trim().trim_matches('"');
        let at_home = name.strip_prefix("~/").zip(std::env::home_dir()).map(|(rest, home)| home.join(rest));
        let mut path = at_home.unwrap_or_else(|| self.folder.join(name));
        if self.purpose.writes() && !path.is_dir() && !self.purpose.suits(&path) {
            path.as_mut_os_string().push(format!(".{}", self.purpose.extensions()[0]));
        }
        path
    }

    /// Acts on the dialog's confirm button, and returns the chosen path. Returns `None` if the dialog must stay open:
    /// the name was a folder, which is now entered, or the file exists and overwriting it needs a second confirmation.
    pub(crate) fn confirm(&mut self) -> Option<PathBuf> {
        let path = self.path();
        if path.is_dir() {
            if self.purpose.is_folder() {
                return Some(path);
            }
            self.enter(path);
            self.name.clear();
            return None;
        }
        if self.purpose.writes() && path.exists() && self.replacing.as_ref() != Some(&path) {
            self.replacing = Some(path);
            return None;
        }
        Some(path)
    }

    /// Shows the folder's contents, after moving the highlight by `down` rows (up if negative). A click enters a
    /// folder, or copies a file's name to the name field. Returns whether a file was double-clicked.
    pub(crate) fn list(&mut self, ui: &mut Ui, down: isize) -> bool {
        match self.reading.as_ref().and_then(|reading| reading.try_recv().ok()) {
            Some(Ok(listing)) => {
                self.listing = listing;
                self.reading = None;
            }
            Some(Err(cause)) => {
                self.complaint = Some(format!("{}: {cause}", self.folder.display()));
                self.reading = None;
            }
            None => {}
        }
        let mut is_double_click = false;
        let height = look::list_height(ui, 240.0);
        let mut clicked = None;
        let mut area = look::list(height).id_salt(self.folder.clone());
        if down != 0 && !self.listing.is_empty() {
            let named = self.listing.iter().position(|entry| file_name(&entry.path) == self.name);
            let row = named.map_or(0, |row| row.saturating_add_signed(down).min(self.listing.len() - 1));
            self.name = file_name(&self.listing[row].path);
            self.fresh = true;
            area = area.vertical_scroll_offset((row as f32 * ROW_HEIGHT - height / 2.0).max(0.0));
        }
        look::card(ui).inner_margin(4).show(ui, |ui| {
            ui.spacing_mut().item_spacing.y = 0.0;
            area.show_rows(ui, ROW_HEIGHT, self.listing.len(), |ui, rows| {
                if self.reading.is_some() {
                    ui.weak("Reading the folder…");
                }
                for entry in &self.listing[rows] {
                    let name = file_name(&entry.path);
                    let folder = RichText::new(format!("{name}/")).color(look::accent(ui));
                    let text = if entry.is_folder { folder } else { RichText::new(&name) };
                    let row = Button::selectable(name == self.name, text).right_text("").truncate();
                    let response = ui.add(row.min_size(vec2(ui.available_width(), ROW_HEIGHT)));
                    if response.clicked() {
                        clicked = Some(entry.clone());
                        is_double_click = response.double_clicked() && name == self.name;
                    }
                }
            });
        });
        let Some(entry) = clicked else { return false };
        if entry.is_folder {
            self.enter(entry.path);
        } else if is_double_click {
            return true;
        } else {
            self.name = file_name(&entry.path);
        }
        false
    }
}
