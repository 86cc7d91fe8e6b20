//! What the window remembers from one run to the next.
//!
//! A window writes only the settings that were changed in it, so it keeps those that another window has changed.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use glidefield_document::CellColours;
use glidefield_render::{Palette, Theme};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::colours::ColoursByTheme;
use crate::json_file::JsonFile;
use crate::keymap::Keymap;
use crate::page::Page;

/// The version of the settings file's format. A file of any other version is not read. A setting that a file lacks has
/// its default, so adding one needs no new version.
const VERSION: u32 = 1;
/// The most files in a list of recent files.
const MOST_RECENT: usize = 12;

/// Where the window keeps its files.
#[derive(Clone, Debug)]
pub(crate) struct Folders {
    pub settings: PathBuf,
    pub autosaves: PathBuf,
}

impl Folders {
    /// The platform's usual folders for settings and autosaves, or `None` if the user has no home folder.
    pub(crate) fn of_user() -> Option<Self> {
        let folders = directories::ProjectDirs::from("", "", "glidefield")?;
        Some(Self { settings: folders.config_dir().to_owned(), autosaves: folders.data_local_dir().join("autosave") })
    }

    /// The folder in which the results of searches of random starting patterns are saved, which is beside the folder of
    /// autosaves.
    pub(crate) fn searches(&self) -> PathBuf {
        self.autosaves.with_file_name("searches")
    }

    /// The file that says which tabs were open when the window last closed.
    pub(crate) fn tabs(&self) -> PathBuf {
        self.autosaves.with_file_name("tabs.json")
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Settings {
    version: u32,
    pub theme: Theme,
    pub grid: bool,
    /// Whether the labels, arrows and lines of a pattern's script are shown.
    pub labels: bool,
    pub hexagons: bool,
    pub icons: bool,
    pub(crate) minimap: bool,
    pub graph: bool,
    pub(crate) side_panel: bool,
    /// Whether to show the forecast of what a paste or a moved selection will become. The window calls it the live
    /// future.
    pub future: bool,
    /// How many generations ahead the preview of what a paste will become looks.
    pub(crate) ahead: u32,
    /// The picture with which live cells are drawn: a file, or the name of a built-in picture.
    pub sprite: Option<PathBuf>,
    /// The brush's diameter, in cells.
    pub brush: u32,
    /// The share of live cells in a random fill.
    pub density: f64,
    /// The memory for undo of all tabs together, in MiB.
    pub(crate) history_mib: u32,
    /// The window's size when it was last closed, in points.
    pub window: Option<[u32; 2]>,
    pub system_dialogs: bool,
    pub(crate) recent: Vec<PathBuf>,
    /// The folders that the user has added to the pattern library.
    pub library: Vec<PathBuf>,
    /// Whether the library also lists the patterns of an installed Golly.
    pub golly_patterns: bool,
    /// The library's folders that the user has switched from their starting state, which is expanded at the top level
    /// and collapsed below.
    #[serde(serialize_with = "unicode_paths")]
    pub toggled_folders: BTreeSet<PathBuf>,
    /// The scripts that were run last, the latest first.
    pub recent_scripts: Vec<PathBuf>,
    /// The folders that the user has added to the Scripts menu.
    pub script_folders: Vec<PathBuf>,
    /// The picture or table that was exported last, in whose folder the next is offered.
    pub last_export: Option<PathBuf>,
    /// Whether a window that is started on no pattern opens the tabs that the last one had.
    pub reopen_tabs: bool,
    /// The open page of the side panel.
    pub page: Page,
    /// Whether the population graph has a logarithmic scale.
    pub log_graph: bool,
    pub keys: Keymap,
    pub colours: ColoursByTheme,
}

impl Default for Settings {
    /// The settings of a first run.
    fn default() -> Self {
        Self {
            version: VERSION,
            theme: Theme::Dark,
            grid: true,
            labels: true,
            hexagons: true,
            icons: true,
            minimap: true,
            graph: false,
            side_panel: true,
            // Turn on the preview of what a paste will become.
            future: true,
            // How many generations ahead the preview of a paste looks.
            ahead: 100,
            sprite: None,
            brush: 1,
            // The share of live cells in a random fill.
            density: 0.35,
            history_mib: 512,
            window: None,
            system_dialogs: true,
            recent: Vec::new(),
            library: Vec::new(),
            golly_patterns: true,
            toggled_folders: BTreeSet::new(),
            recent_scripts: Vec::new(),
            script_folders: Vec::new(),
            last_export: None,
            reopen_tabs: true,
            page: Page::Board,
            log_graph: false,
            keys: Keymap::default(),
            colours: ColoursByTheme::default(),
        }
    }
}

impl Settings {
    pub(crate) const BRUSHES: std::ops::RangeInclusive<u32> = 1..=64;
    pub(crate) const AHEAD: std::ops::RangeInclusive<u32> = 1..=1_000_000;
    pub(crate) const HISTORIES: std::ops::RangeInclusive<u32> = 8..=65_536;

    /// Brings values that are out of range back into range.
    fn clamp(&mut self) {
        self.brush = self.brush.clamp(*Self::BRUSHES.start(), *Self::BRUSHES.end());
        self.history_mib = self.history_mib.clamp(*Self::HISTORIES.start(), *Self::HISTORIES.end());
        self.ahead = self.ahead.clamp(*Self::AHEAD.start(), *Self::AHEAD.end());
        self.density = self.density.clamp(0.0, 1.0);
        self.window = self.window.filter(|size| size.iter().all(|side| (200..=4096).contains(side)));
    }

    /// Each setting as JSON, by its name.
    fn fields(&self) -> Result<Map<String, Value>, String> {
        let fields = serde_json::to_value(self).and_then(serde_json::from_value);
        fields.map_err(|cause| format!("The settings were not kept: {cause}"))
    }

    /// Puts the pattern `file` first in the list of recent files.
    pub(crate) fn remember(&mut self, file: &Path) {
        put_first(&mut self.recent, file);
    }

    pub(crate) fn remember_script(&mut self, file: &Path) {
        put_first(&mut self.recent_scripts, file);
    }

    /// The colours for a board of two states, or `None` if the user has left both to the theme.
    pub(crate) fn cell_colours(&self) -> Option<CellColours> {
        let own = self.colours.of(self.theme);
        own.dead.or(own.live)?;
        let usual = Palette::new(self.theme, &Default::default());
        Some(CellColours { dead: own.dead.unwrap_or(usual.dead), live: own.live.unwrap_or(usual.live) })
    }
}

/// Writes those of `paths` that are Unicode, because JSON cannot hold the others.
fn unicode_paths<S: serde::Serializer>(paths: &BTreeSet<PathBuf>, out: S) -> Result<S::Ok, S::Error> {
    out.collect_seq(paths.iter().filter_map(|path| path.to_str()))
}

/// Puts `file` first in the list `recent`. A path that is not Unicode is left out, because JSON cannot hold it.
fn put_first(recent: &mut Vec<PathBuf>, file: &Path) {
    let Some(file) = std::path::absolute(file).ok().filter(|file| file.to_str().is_some()) else { return };
    recent.retain(|other| *other != file);
    recent.insert(0, file);
    recent.truncate(MOST_RECENT);
}

/// The settings file, with a copy of the settings by which changes are noticed.
pub(super) struct SettingsFile {
    file: JsonFile,
    /// The settings that were last read, or that a write was last tried with.
    stored: Settings,
    /// The names of the settings that have changed since the last write that succeeded.
    unwritten: BTreeSet<String>,
    /// Whether the last write failed, so that a further failure is not reported again.
    is_failing: bool,
}

impl SettingsFile {
    /// Reads `settings.json` in `folder`. Returns the handle for later writes, the settings, and any message for the
    /// user. With no folder or no file, the settings are the defaults. The defaults are also used if the file cannot be
    /// read, and then the file is renamed so as not to be overwritten. If that fails too, settings will not be saved.
    pub(crate) fn open(folder: Option<&Path>) -> (Self, Settings, Option<String>) {
        let mut file = JsonFile::new(folder.map(|folder| folder.join("settings.json")), "settings", VERSION);
        let read = file.read::<Settings>();
        let notice = read.as_ref().err().cloned();
        let mut settings = read.unwrap_or_default();
        settings.clamp();
        (Self { file, stored: settings.clone(), unwritten: BTreeSet::new(), is_failing: false }, settings, notice)
    }

    /// Writes those of `settings` that have changed. A failed write is tried again at the next change. Only the
    /// first of several failures in a row is returned as an error.
    pub(crate) fn store(&mut self, settings: &Settings) -> Result<(), String> {
        if *settings == self.stored {
            return Ok(());
        }
        let old = std::mem::replace(&mut self.stored, settings.clone()).fields()?;
        let new = settings.fields()?;
        self.unwritten.extend(new.keys().filter(|&name| old.get(name) != new.get(name)).cloned());
        let written = self.file.update(|on_disk: &mut Map<String, Value>| {
            for (name, value) in new {
                if self.unwritten.contains(&name) || !on_disk.contains_key(&name) {
                    on_disk.insert(name, value);
                }
            }
        });
        if written.is_ok() {
            self.unwritten.clear();
        }
        let was_failing = std::mem::replace(&mut self.is_failing, written.is_err());
        if was_failing { Ok(()) } else { written }
    }
}
