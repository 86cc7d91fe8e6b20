//! What the window remembers from one run to the next.
//!
//! A settings file that cannot be understood is never overwritten: it is set aside, or else settings are not kept.

use std::path::{Path, PathBuf};
use std::{fs, io};

use glidefield_process::replace::write_atomically;
use glidefield_render::Theme;
use serde::{Deserialize, Serialize};

const VERSION: u32 = 1;
const MOST_RECENT: usize = 12;

/// Where the window keeps its files.
#[derive(Clone, Debug)]
pub(crate) struct Folders {
    pub settings: PathBuf,
    pub autosaves: PathBuf,
}

impl Folders {
    /// The platform's usual ones, if the user has a home.
    pub(crate) fn of_user() -> Option<Self> {
        let folders = directories::ProjectDirs::from("", "", "glidefield")?;
        Some(Self { settings: folders.config_dir().to_owned(), autosaves: folders.data_local_dir().join("autosave") })
    }

    /// Where the census of each soup search is kept: beside the autosaves.
    pub(crate) fn searches(&self) -> PathBuf {
        self.autosaves.with_file_name("searches")
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Settings {
    version: u32,
    pub theme: Theme,
    pub grid: bool,
    pub hexagons: bool,
    pub icons: bool,
    pub(crate) minimap: bool,
    pub graph: bool,
    pub(crate) side_panel: bool,
    /// Whether the forecast, which the window calls the live future, is shown.
    pub future: bool,
    /// How many generations ahead the forecast looks.
    pub(crate) ahead: u32,
    /// A picture file, or the name of a built-in picture.
    pub sprite: Option<PathBuf>,
    pub brush: u32,
    /// The share of live cells in a random fill.
    pub density: f64,
    pub(crate) history_mib: u32,
    /// The window's size when it was last closed, in points.
    pub window: Option<[u32; 2]>,
    pub system_dialogs: bool,
    pub(crate) recent: Vec<PathBuf>,
    pub library: Vec<PathBuf>,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            version: VERSION,
            theme: Theme::Dark,
            grid: true,
            hexagons: true,
            icons: true,
            minimap: true,
            graph: false,
            side_panel: true,
            future: true,
            ahead: 100,
            sprite: None,
            brush: 1,
            density: 0.35,
            history_mib: 512,
            window: None,
            system_dialogs: true,
            recent: Vec::new(),
            library: Vec::new(),
        }
    }
}

impl Settings {
    pub(crate) const BRUSHES: std::ops::RangeInclusive<u32> = 1..=64;
    pub(crate) const AHEAD: std::ops::RangeInclusive<u32> = 1..=1_000_000;
    pub(crate) const HISTORIES: std::ops::RangeInclusive<u32> = 8..=65_536;

    fn parse(bytes: &[u8]) -> Result<Self, String> {
        let text = encoding_rs::UTF_8.decode(bytes).0;
        let mut settings: Self = serde_json::from_str(&text).map_err(|error| error.to_string())?;
        if settings.version != VERSION {
            return Err(format!("it is of version {}, and this program reads version {VERSION}", settings.version));
        }
        settings.brush = settings.brush.clamp(*Self::BRUSHES.start(), *Self::BRUSHES.end());
        settings.history_mib = settings.history_mib.clamp(*Self::HISTORIES.start(), *Self::HISTORIES.end());
        settings.ahead = settings.ahead.clamp(*Self::AHEAD.start(), *Self::AHEAD.end());
        settings.density = settings.density.clamp(0.0, 1.0);
        settings.window = settings.window.filter(|size| size.iter().all(|side| (200..=4096).contains(side)));
        Ok(settings)
    }

    /// Puts `file` first among the recent ones.
    pub(crate) fn remember(&mut self, file: &Path) {
        let Some(file) = std::path::absolute(file).ok().filter(|file| file.to_str().is_some()) else { return };
        self.recent.retain(|other| *other != file);
        self.recent.insert(0, file);
        self.recent.truncate(MOST_RECENT);
    }
}

/// The settings file, and what it holds.
pub(super) struct SettingsFile {
    path: Option<PathBuf>,
    /// The settings that were last read, or that a write was last tried with.
    stored: Settings,
    is_failing: bool,
}

impl SettingsFile {
    /// Reads the file in `folder`. One that cannot be understood is set aside, and a notice says so.
    pub(crate) fn open(folder: Option<&Path>) -> (Self, Settings, Option<String>) {
        let mut path = folder.map(|folder| folder.join("settings.json"));
        let read = match path.as_ref().map(fs::read) {
            Some(Ok(bytes)) => Settings::parse(&bytes),
            Some(Err(error)) if error.kind() != io::ErrorKind::NotFound => Err(error.to_string()),
            _ => Ok(Settings::default()),
        };
        let mut notice = None;
        if let Err(cause) = &read
            && let Some(file) = path.clone()
        {
            notice = Some(match set_aside(&file) {
                Ok(aside) => {
                    format!("The settings could not be read ({cause}), and were set aside as {}.", aside.display())
                }
                Err(_) => {
                    path = None;
                    format!("{} could not be read ({cause}), so settings will not be kept.", file.display())
                }
            });
        }
        let settings = read.unwrap_or_default();
        (Self { path, stored: settings.clone(), is_failing: false }, settings, notice)
    }

    /// Writes `settings` if they have changed. After a failure it tries again at the next change, and returns no
    /// further error until it has succeeded.
    pub(crate) fn store(&mut self, settings: &Settings) -> Result<(), String> {
        let Some(path) = self.path.as_ref().filter(|_| *settings != self.stored) else { return Ok(()) };
        let made = path.parent().map_or(Ok(()), fs::create_dir_all);
        let written =
            made.and_then(|()| write_atomically(path, |out| Ok(serde_json::to_writer_pretty(out, settings)?)));
        self.stored = settings.clone();
        let was_failing = std::mem::replace(&mut self.is_failing, written.is_err());
        match written {
            Err(cause) if !was_failing => Err(format!("The settings were not kept: {}: {cause}", path.display())),
            _ => Ok(()),
        }
    }
}

/// Renames `file`, without replacing one that was set aside before.
fn set_aside(file: &Path) -> io::Result<PathBuf> {
    let mut names = (1..1000).map(|number| file.with_extension(format!("damaged-{number}.json")));
    let aside = names.find(|name| !name.exists()).ok_or(io::ErrorKind::AlreadyExists)?;
    fs::rename(file, &aside).map(|()| aside)
}
