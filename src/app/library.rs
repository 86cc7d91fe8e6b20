//! The pattern library: the classics that come with the program, and the user's folders, as a tree.
//!
//! Folders are listed on another thread. That then tries their files, and moves those that cannot be opened to the end.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver};
use std::time::{Duration, Instant};

use egui::Context;
use glidefield_assets::CLASSICS;
use glidefield_document::file_name;
use glidefield_format::{self as format, Rules};
use rustc_hash::FxHashSet;

use super::thumbnails::PatternLocation;

/// The most entries of one folder and its subfolders that are looked at.
const MOST_FILES: usize = 200_000;
/// How deep folders are followed.
const DEEPEST: usize = 32;
/// The largest file that is tried, and the time for all of them.
const TRIED: (u64, Duration) = (1 << 20, Duration::from_secs(10));

#[derive(Clone)]
pub(super) struct LibraryEntry {
    pub name: String,
    /// Who found it, or which folder it is in.
    pub(crate) credit: String,
    pub about: String,
    pub origin: PatternLocation,
    pub(crate) is_refused: bool,
}

impl LibraryEntry {
    fn classic(text: &'static str) -> Arc<Self> {
        let lines = |mark: &str| text.lines().filter_map(|line| line.strip_prefix(mark)).collect::<Vec<_>>().join("\n");
        let origin = PatternLocation::Text(text.into());
        Arc::new(Self { name: lines("#N "), credit: lines("#O "), about: lines("#C "), origin, is_refused: false })
    }
}

/// The classics are a folder with an empty path.
#[derive(Clone, Default)]
struct Folder {
    path: PathBuf,
    folders: Vec<Folder>,
    entries: Vec<Arc<LibraryEntry>>,
}

/// A line of the library as it is shown.
#[derive(Clone)]
pub(super) enum LibraryRow {
    Folder { path: PathBuf, name: String, count: usize, is_open: bool },
    Pattern(Arc<LibraryEntry>),
}

impl Folder {
    /// The pattern files in `path` and below it, of which `left` more may be looked at. Links to folders are not
    /// followed, since they may form a loop. Their credit is where they are within `above`.
    fn list(path: &Path, above: &Path, left: &mut usize) -> Self {
        let within = path.strip_prefix(above).unwrap_or(path);
        let items = fs::read_dir(path).inspect_err(|cause| log::warn!("{}: {cause}", path.display()));
        let mut items: Vec<_> = items.into_iter().flatten().flatten().take(*left).collect();
        *left -= items.len();
        items.retain(|item| !item.file_name().as_encoded_bytes().starts_with(b"."));
        items.sort_by_cached_key(|item| file_name(&item.path()).to_lowercase());
        let mut folder = Self { path: path.to_owned(), ..Self::default() };
        for (item, file) in items.iter().map(|item| (item, item.path())) {
            if item.file_type().is_ok_and(|kind| kind.is_dir()) && within.components().count() < DEEPEST {
                folder.folders.extend(Some(Self::list(&file, above, left)).filter(|inner| inner.count() > 0));
            } else if is_pattern(&file) && file.is_file() {
                let (name, credit) = (file_name(&file), within.display().to_string());
                folder.entries.push(Arc::new(LibraryEntry {
                    name,
                    credit,
                    about: String::new(),
                    origin: PatternLocation::File(file),
                    is_refused: false,
                }));
            }
        }
        folder
    }

    fn count(&self) -> usize {
        self.entries.len() + self.folders.iter().map(Self::count).sum::<usize>()
    }

    fn is_refused(&self) -> bool {
        self.entries.iter().all(|entry| entry.is_refused) && self.folders.iter().all(Self::is_refused)
    }

    /// Tries the files until the `deadline`, and puts last what cannot be opened.
    fn sift(&mut self, rules: &Rules, deadline: Instant) {
        for entry in self.entries.iter_mut().take_while(|_| Instant::now() < deadline) {
            if let Some(Err(_)) = entry.origin.read(rules, TRIED.0) {
                Arc::make_mut(entry).is_refused = true;
            }
        }
        self.folders.iter_mut().for_each(|folder| folder.sift(rules, deadline));
        self.entries.sort_by_key(|entry| entry.is_refused);
        self.folders.sort_by_cached_key(Self::is_refused);
    }

    fn each_entry<'a>(&'a self, visit: &mut impl FnMut(&'a Arc<LibraryEntry>)) {
        self.entries.iter().for_each(&mut *visit);
        self.folders.iter().for_each(|folder| folder.each_entry(visit));
    }

    /// Adds its row, and if it is open, those within it. One at the top is open unless it has been `toggled`.
    fn unfold(&self, depth: usize, toggled: &FxHashSet<PathBuf>, rows: &mut Vec<(usize, LibraryRow)>) {
        let is_open = (depth == 0) != toggled.contains(&self.path);
        let name = if self.path.as_os_str().is_empty() { "Classics".into() } else { file_name(&self.path) };
        rows.push((depth, LibraryRow::Folder { path: self.path.clone(), name, count: self.count(), is_open }));
        if is_open {
            self.folders.iter().for_each(|folder| folder.unfold(depth + 1, toggled, rows));
            rows.extend(self.entries.iter().map(|entry| (depth + 1, LibraryRow::Pattern(Arc::clone(entry)))));
        }
    }
}

/// Whether each word of `query` is somewhere in `text`, in either case.
pub(super) fn mentions(text: &str, query: &str) -> bool {
    let text = text.to_lowercase();
    query.to_lowercase().split_whitespace().all(|word| text.contains(word))
}

/// Whether a file's name says that it holds a pattern.
pub(super) fn is_pattern(file: &Path) -> bool {
    file.extension().is_some_and(|found| format::READ_EXTENSIONS.iter().any(|known| found.eq_ignore_ascii_case(known)))
}

pub(super) struct Library {
    rules: Rules,
    paths: Vec<PathBuf>,
    /// The user's folders, and then the classics.
    folders: Vec<Folder>,
    listing: Option<Receiver<Vec<Folder>>>,
    toggled: FxHashSet<PathBuf>,
}

impl Library {
    pub(crate) fn new(rules: Rules) -> Self {
        let classics =
            Folder { entries: CLASSICS.iter().map(|text| LibraryEntry::classic(text)).collect(), ..Folder::default() };
        Self { rules, paths: Vec::new(), folders: vec![classics], listing: None, toggled: FxHashSet::default() }
    }

    /// Lists `paths` again if they have changed, and says whether there is a new listing.
    pub(crate) fn update(&mut self, paths: &[PathBuf], context: &Context) -> bool {
        if self.paths != paths {
            self.paths = paths.to_vec();
            let (paths, rules, context, (results, listing)) =
                (paths.to_vec(), self.rules.clone(), context.clone(), mpsc::channel());
            self.listing = Some(listing);
            std::thread::spawn(move || {
                let list = |path: &PathBuf| Folder::list(path, path.parent().unwrap_or(path), &mut { MOST_FILES });
                let mut folders: Vec<Folder> = paths.iter().map(list).collect();
                let tell = |folders: Vec<Folder>| results.send(folders).map(|()| context.request_repaint());
                if tell(folders.clone()).is_ok() {
                    folders.iter_mut().for_each(|folder| folder.sift(&rules, Instant::now() + TRIED.1));
                    drop(tell(folders));
                }
            });
        }
        let latest = self.listing.as_ref().and_then(|listing| listing.try_iter().last());
        latest.map(|folders| drop(self.folders.splice(..self.folders.len() - 1, folders))).is_some()
    }

    /// Opens a folder, or shuts it.
    pub(crate) fn toggle(&mut self, path: &Path) {
        if !self.toggled.remove(path) {
            self.toggled.insert(path.to_owned());
        }
    }

    pub(crate) fn count(&self) -> usize {
        self.folders.iter().map(Folder::count).sum()
    }

    /// The tree, with the depth of each row; or the patterns that mention a `query`, the best first.
    pub(crate) fn rows(&self, query: &str) -> Vec<(usize, LibraryRow)> {
        let (mut rows, mut found) = (Vec::new(), Vec::new());
        if query.trim().is_empty() {
            self.folders.iter().for_each(|folder| folder.unfold(0, &self.toggled, &mut rows));
            return rows;
        }
        let matches = |LibraryEntry { name, credit, about, .. }: &LibraryEntry| {
            mentions(&format!("{name} {credit} {about}"), query)
        };
        self.folders
            .iter()
            .for_each(|folder| folder.each_entry(&mut |entry| found.extend(matches(entry).then_some(entry))));
        let start = query.trim().to_lowercase();
        found.sort_by_cached_key(|entry| {
            let (name, is_file) = (entry.name.to_lowercase(), matches!(entry.origin, PatternLocation::File(_)));
            (entry.is_refused, name != start, !mentions(&name, query), is_file, !name.starts_with(&start))
        });
        found.into_iter().map(|entry| (0, LibraryRow::Pattern(Arc::clone(entry)))).collect()
    }
}
