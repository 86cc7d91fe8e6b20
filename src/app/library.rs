//! The pattern library: the classics that come with the program, and the files in the user's folders.
//!
//! Folders are listed and thumbnails are made on other threads, and only for the rows that are in view.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Receiver, Sender};

use egui::{Color32, ColorImage, Context, TextureHandle, TextureOptions};
use rustc_hash::FxHashMap;

use super::background;
use crate::document::{Source, file_name};
use crate::engine::{self, EngineKind, Options, Sample};
use crate::format::{self, Rules};
use crate::model::{Body, Pattern, Setting};
use crate::render::{Camera, Raster};
use crate::tasks::BoardOptions;

macro_rules! classics {
    ($($name:literal)*) => { &[$(include_str!(concat!("../../assets/patterns/", $name, ".rle"))),*] };
}

/// The classics, as RLE with a name, a discoverer, and a first comment that says how the pattern behaves.
pub const CLASSICS: &[&str] = classics! {
    "glider" "gosper-glider-gun" "r-pentomino" "acorn" "pulsar" "lightweight-spaceship" "middleweight-spaceship"
    "heavyweight-spaceship" "loafer" "copperhead" "weekender" "schick-engine" "simkin-glider-gun" "puffer-train"
    "ten-cell-growth" "blinker" "toad" "beacon" "clock" "octagon-2" "unix" "figure-eight" "koks-galaxy" "tumbler"
    "pentadecathlon" "queen-bee-shuttle" "twin-bees-shuttle" "b-heptomino" "pi-heptomino" "herschel" "rabbits"
    "diehard" "block" "beehive" "loaf" "boat" "eater" "highlife-replicator"
    "marked-eater" "wireworld-diodes" "wireworld-xor" "brain-ships" "star-wars-ship" "turning-ant" "cyclic-spirals"
    "bosco" "bosco-bug" "bosco-diagonal-bug" "bugsmovie-bug" "waffle"
};

/// The most entries of one folder and its subfolders that are looked at.
const MOST_FILES: usize = 200_000;
/// A larger file gets no thumbnail, since it would have to be read whole.
const LARGEST_PICTURED: u64 = 4 << 20;
/// The longest side of a thumbnail, in texels.
const THUMBNAIL: usize = 44;
/// Past this many thumbnails, all are dropped and made again as they come into view.
const MOST_THUMBNAILS: usize = 1024;

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Origin {
    Classic(&'static str),
    File(PathBuf),
}

#[derive(Clone)]
pub(super) struct Entry {
    pub name: String,
    /// Who found it, or which folder it is in.
    pub credit: String,
    pub about: String,
    pub origin: Origin,
}

impl Entry {
    fn classic(text: &'static str) -> Self {
        let lines = |mark: &str| text.lines().filter_map(|line| line.strip_prefix(mark)).collect::<Vec<_>>().join("\n");
        Self { name: lines("#N "), credit: lines("#O "), about: lines("#C "), origin: Origin::Classic(text) }
    }

    pub fn source(&self) -> Source {
        match &self.origin {
            Origin::Classic(text) => Source::Text((*text).into()),
            Origin::File(file) => Source::File(file.clone(), BoardOptions::default()),
        }
    }
}

/// Whether each word of `query` is somewhere in `text`, in either case.
pub(super) fn mentions(text: &str, query: &str) -> bool {
    let text = text.to_lowercase();
    query.to_lowercase().split_whitespace().all(|word| text.contains(word))
}

/// A picture whose opacity is the raster's shade. Unless that has colours it is white, to be tinted.
pub(super) fn texture_of(raster: &Raster, context: &Context) -> TextureHandle {
    let pixel = |(at, &shade): (usize, &u8)| {
        let [red, green, blue] = raster.colours.get(at).copied().unwrap_or([255; 3]);
        Color32::from_rgba_unmultiplied(red, green, blue, shade)
    };
    let pixels = raster.shades.iter().enumerate().map(pixel).collect();
    let options = TextureOptions { magnification: egui::TextureFilter::Nearest, ..TextureOptions::LINEAR };
    context.load_texture("cells", ColorImage::new([raster.width, raster.height], pixels), options)
}

/// A picture, and whether it has colours of its own.
type Thumbnail = (TextureHandle, bool);

enum Finding {
    Thumbnail(Origin, Raster),
    Refusal(Origin, String),
}

pub(super) struct Library {
    context: Context,
    entries: Vec<Entry>,
    folders: Vec<PathBuf>,
    listing: Option<Receiver<Vec<Entry>>>,
    /// The latest query, and the entries that it finds.
    found: Option<(String, Vec<usize>)>,
    /// `None` while one is being made, or if there can be none.
    thumbnails: FxHashMap<Origin, Option<Thumbnail>>,
    /// Why a file cannot be opened, for those of which a thumbnail was tried.
    refusals: FxHashMap<Origin, String>,
    requests: Sender<Origin>,
    findings: Receiver<Finding>,
}

impl Library {
    pub fn new(context: &Context, rules: Rules) -> Self {
        let ((results, findings), (requests, wanted), waker) = (mpsc::channel(), mpsc::channel(), context.clone());
        std::thread::spawn(move || {
            // The latest request is served first: the rows of earlier ones may have scrolled away.
            let mut pending = Vec::new();
            while let Some(origin) = pending.pop().or_else(|| wanted.recv().ok()) {
                if let Some(finding) = examine(origin, &rules) {
                    let Ok(()) = results.send(finding) else { return };
                    waker.request_repaint();
                }
                pending.extend(wanted.try_iter());
            }
        });
        let entries = CLASSICS.iter().map(|text| Entry::classic(text)).collect();
        let (folders, listing, found, thumbnails, refusals) = Default::default();
        Self { context: context.clone(), entries, folders, listing, found, thumbnails, refusals, requests, findings }
    }

    /// Takes in what other threads have found, and lists `folders` again if they have changed.
    pub fn update(&mut self, folders: &[PathBuf]) {
        if self.folders != folders {
            self.folders = folders.to_vec();
            let folders = self.folders.clone();
            let list_all = move || folders.iter().flat_map(|folder| list(folder)).collect();
            self.listing = Some(background::start(&self.context, list_all));
        }
        if let Some(entries) = self.listing.as_ref().and_then(|listing| listing.try_recv().ok()) {
            self.entries.splice(CLASSICS.len().., entries);
            self.found = None;
        }
        for finding in self.findings.try_iter() {
            match finding {
                Finding::Refusal(origin, cause) => drop(self.refusals.insert(origin, cause)),
                Finding::Thumbnail(origin, raster) => {
                    self.thumbnails
                        .insert(origin, Some((texture_of(&raster, &self.context), !raster.colours.is_empty())));
                }
            }
        }
    }

    /// The number of entries that mention `query`.
    pub fn search(&mut self, query: &str) -> usize {
        let matches = |Entry { name, credit, about, .. }: &Entry| mentions(&format!("{name} {credit} {about}"), query);
        self.found.take_if(|(earlier, _)| earlier != query);
        let find = || (query.into(), (0..self.entries.len()).filter(|&at| matches(&self.entries[at])).collect());
        self.found.get_or_insert_with(find).1.len()
    }

    /// One of the entries that the last search found.
    pub fn entry(&self, row: usize) -> Option<Entry> {
        self.entries.get(*self.found.as_ref()?.1.get(row)?).cloned()
    }

    pub fn refusal(&self, origin: &Origin) -> Option<String> {
        self.refusals.get(origin).cloned()
    }

    pub fn thumbnail(&mut self, origin: &Origin) -> Option<&Thumbnail> {
        if self.thumbnails.len() > MOST_THUMBNAILS {
            self.thumbnails.clear();
            self.refusals.clear();
        }
        let request = || self.requests.send(origin.clone()).ok().and(None);
        self.thumbnails.entry(origin.clone()).or_insert_with(request).as_ref()
    }
}

/// Whether a file's name says that it holds a pattern.
pub(super) fn is_pattern(file: &Path) -> bool {
    file.extension().is_some_and(|found| format::READ_EXTENSIONS.iter().any(|known| found.eq_ignore_ascii_case(known)))
}

/// The pattern files in `root` and below it. Links to folders are not followed, since they may form a loop.
fn list(root: &Path) -> Vec<Entry> {
    let (mut folders, mut files, mut seen) = (vec![root.to_owned()], Vec::new(), 0);
    while let Some(folder) = folders.pop() {
        for item in fs::read_dir(folder).into_iter().flatten().flatten().take(MOST_FILES - seen) {
            seen += 1;
            match item.file_type() {
                _ if item.file_name().as_encoded_bytes().starts_with(b".") => {}
                Ok(kind) if kind.is_dir() => folders.push(item.path()),
                _ if is_pattern(&item.path()) && item.path().is_file() => files.push(item.path()),
                _ => {}
            }
        }
    }
    files.sort();
    let entry = |file: PathBuf| {
        let folder = file.parent().and_then(|folder| folder.strip_prefix(root.parent()?).ok()).unwrap_or(root);
        let (name, credit) = (file_name(&file), folder.display().to_string());
        Entry { name, credit, about: String::new(), origin: Origin::File(file) }
    };
    files.into_iter().map(entry).collect()
}

fn examine(origin: Origin, rules: &Rules) -> Option<Finding> {
    let read = match &origin {
        Origin::Classic(text) => format::read_pasted(text),
        Origin::File(file) if fs::metadata(file).ok()?.len() > LARGEST_PICTURED => return None,
        Origin::File(file) => rules.read_path(file, None),
    };
    match read {
        Ok(loaded) => Some(Finding::Thumbnail(origin, thumbnail(loaded.pattern)?)),
        Err(error) if error.members().is_some() => None,
        Err(error) => Some(Finding::Refusal(origin, super::numbers::sentence(error))),
    }
}

fn thumbnail(Pattern { setting: Setting { rule, .. }, body, .. }: Pattern) -> Option<Raster> {
    if let Body::Flat(cells) = &body {
        return Some(Raster::new(cells, &cells.bounds()?, THUMBNAIL, &rule));
    }
    let (mut camera, viewport) = (Camera::default(), [THUMBNAIL as f64 * 0.7; 2]);
    camera.fit(&body.bounds()?, viewport, 4.0);
    let (view, inks) = (camera.view(viewport, 0.0), rule.colours());
    let mut engine =
        engine::open(&Pattern::new(Setting { rule, ..Setting::default() }, body), &Options::on(EngineKind::HashLife))
            .ok()?;
    let colour = |[share, red, green, blue]: [u8; 4]| {
        (share, if view.shift == 0 { inks[usize::from(red)] } else { [red, green, blue] })
    };
    let (shares, colours) = match engine.sample(&view).ok()? {
        Sample::Bytes(shares) => (shares, Vec::new()),
        Sample::Colours(bytes) => bytes.as_chunks().0.iter().copied().map(colour).unzip(),
        Sample::Texture(_) => return None,
    };
    let shades =
        shares.into_iter().map(|share| if share == 0 { 0 } else { share.saturating_add(Raster::FAINTEST) }).collect();
    Some(Raster { shift: view.shift, width: view.width as usize, height: view.height as usize, shades, colours })
}
