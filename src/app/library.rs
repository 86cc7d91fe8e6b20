//! The pattern library: the classics that come with the program, the user's folders and Golly's, as a tree.
//!
//! Folders are listed on another thread, which sends two listings. The first comes as soon as the names are known. The
//! thread then tries to read the files, and the second listing has those that cannot be opened at the end.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver};
use std::time::{Duration, Instant};

use egui::Context;
use glidefield_assets::CLASSICS;
use glidefield_document::file_name;
use glidefield_format::{self as format, Rules};

use crate::thumbnails::PatternLocation;

/// The most directory entries that are examined in one library folder and all its subfolders.
const MOST_FILES: usize = 200_000;
/// The most levels of subfolders that are listed.
const MAX_FOLDER_DEPTH: usize = 32;
/// The largest file that is read to see whether it can be opened, in bytes.
const LARGEST_CHECKED_FILE: u64 = 1 << 20;
/// The time allowed for test-reading the pattern files of one library folder, to find those that cannot be opened.
const CHECKING_TIME: Duration = Duration::from_secs(10);

#[derive(Clone)]
pub(super) struct LibraryEntry {
    pub name: String,
    /// The discoverer of a built-in pattern, or the folder that a pattern file is in.
    pub(crate) credit: String,
    pub about: String,
    pub origin: PatternLocation,
    /// Whether reading the file was tried, and failed.
    pub(crate) is_refused: bool,
}

impl LibraryEntry {
    /// Makes the library entry for a built-in pattern from its RLE `text`, whose `#N`, `#O` and `#C` lines give the
    /// name, the discoverer and the description.
    fn classic(text: &'static str) -> Arc<Self> {
        let lines = |mark: &str| text.lines().filter_map(|line| line.strip_prefix(mark)).collect::<Vec<_>>().join("\n");
        let origin = PatternLocation::Text(text.into());
        Arc::new(Self { name: lines("#N "), credit: lines("#O "), about: lines("#C "), origin, is_refused: false })
    }
}

/// A folder of the library's tree. The built-in patterns are a folder with an empty path.
#[derive(Clone, Default)]
struct Folder {
    path: PathBuf,
    name: String,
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
    /// Lists the pattern files in `path` and its subfolders, leaving out hidden files and folders with no patterns.
    /// `left` counts down the directory entries that may still be examined. Each entry's `credit` is its folder,
    /// relative to `above`. Links to folders are not followed, since they may form a loop.
    fn list(path: &Path, above: &Path, left: &mut usize) -> Self {
        let within = path.strip_prefix(above).unwrap_or(path);
        let items = fs::read_dir(path).inspect_err(|cause| log::warn!("{}: {cause}", path.display()));
        let mut items: Vec<_> = items.into_iter().flatten().flatten().take(*left).collect();
        *left -= items.len();
        items.retain(|item| !item.file_name().as_encoded_bytes().starts_with(b"."));
        items.sort_by_cached_key(|item| file_name(&item.path()).to_lowercase());
        let mut folder = Self { path: path.to_owned(), name: file_name(path), ..Self::default() };
        for item in &items {
            let file = item.path();
            if item.file_type().is_ok_and(|kind| kind.is_dir()) && within.components().count() < MAX_FOLDER_DEPTH {
                let inner = Self::list(&file, above, left);
                if inner.count() > 0 {
                    folder.folders.push(inner);
                }
            } else if is_pattern(&file) && file.is_file() {
                let name = file_name(&file);
                let credit = within.display().to_string();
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

    /// The number of patterns in the folder `self` and its subfolders.
    fn count(&self) -> usize {
        self.entries.len() + self.folders.iter().map(Self::count).sum::<usize>()
    }

    /// Whether every pattern in the folder `self` and its subfolders has failed to open.
    fn is_refused(&self) -> bool {
        self.entries.iter().all(|entry| entry.is_refused) && self.folders.iter().all(Self::is_refused)
    }

    /// Test-reads the pattern files in the folder `self` and its subfolders until `deadline`. Files that cannot be
    /// opened are flagged and sorted last, as are folders that hold nothing else.
    fn check_files(&mut self, rules: &Rules, deadline: Instant) {
        for entry in self.entries.iter_mut().take_while(|_| Instant::now() < deadline) {
            if let Some(Err(_)) = entry.origin.read(rules, LARGEST_CHECKED_FILE) {
                Arc::make_mut(entry).is_refused = true;
            }
        }
        for folder in &mut self.folders {
            folder.check_files(rules, deadline);
        }
        self.entries.sort_by_key(|entry| entry.is_refused);
        self.folders.sort_by_cached_key(Self::is_refused);
    }

    /// Calls `visit` on every pattern in the folder `self` and its subfolders.
    fn each_entry<'a>(&'a self, visit: &mut impl FnMut(&'a Arc<LibraryEntry>)) {
        for entry in &self.entries {
            visit(entry);
        }
        for folder in &self.folders {
            folder.each_entry(visit);
        }
    }

    /// Appends the row of the folder `self` to `rows`, with its `depth` in the tree, and then its contents if it is
    /// expanded. Top-level folders start expanded and others collapsed. `toggled` has the paths of the folders that the
    /// user has switched from that starting state.
    fn add_rows(&self, depth: usize, toggled: &BTreeSet<PathBuf>, rows: &mut Vec<(usize, LibraryRow)>) {
        let is_open = (depth == 0) != toggled.contains(&self.path);
        let name = self.name.clone();
        rows.push((depth, LibraryRow::Folder { path: self.path.clone(), name, count: self.count(), is_open }));
        if is_open {
            for folder in &self.folders {
                folder.add_rows(depth + 1, toggled, rows);
            }
            rows.extend(self.entries.iter().map(|entry| (depth + 1, LibraryRow::Pattern(Arc::clone(entry)))));
        }
    }
}

/// Whether each word of `query` is somewhere in `text`, ignoring upper and lower case.
pub(super) fn mentions(text: &str, query: &str) -> bool {
    let text = text.to_lowercase();
    query.to_lowercase().split_whitespace().all(|word| text.contains(word))
}

/// Whether `file` has the extension of a pattern format that can be read.
pub(super) fn is_pattern(file: &Path) -> bool {
    file.extension().is_some_and(|found| format::READ_EXTENSIONS.iter().any(|known| found.eq_ignore_ascii_case(known)))
}

pub(super) struct Library {
    rules: Rules,
    /// The user's folders.
    own: Vec<PathBuf>,
    /// The folders of an installed Golly's patterns.
    golly: Vec<PathBuf>,
    classics: Folder,
    /// The user's folders, then the built-in patterns, and then Golly's.
    folders: Vec<Folder>,
    /// Receives those folders from the thread that lists them.
    listing: Option<Receiver<Vec<Folder>>>,
}

impl Library {
    /// Makes a pattern library that holds only the built-in patterns (`CLASSICS`). `rules` finds the `.rule` files that
    /// the user's patterns may need.
    pub(crate) fn new(rules: Rules) -> Self {
        let entries = CLASSICS.iter().map(|text| LibraryEntry::classic(text)).collect();
        let classics = Folder { name: "Classics".into(), entries, ..Folder::default() };
        Self { rules, own: Vec::new(), golly: Vec::new(), folders: vec![classics.clone()], classics, listing: None }
    }

    /// Starts to list the user's `own` folders and those of `golly` on another thread, if they differ from those of the
    /// last call. Returns true if a new listing has arrived, so that the rows must be made again.
    pub(crate) fn update(&mut self, own: &[PathBuf], golly: &[PathBuf], context: &Context) -> bool {
        if self.own != own || self.golly != golly {
            self.own = own.to_vec();
            self.golly = golly.to_vec();
            self.start_listing(context.clone());
        }
        let Some(folders) = self.listing.as_ref().and_then(|listing| listing.try_iter().last()) else { return false };
        self.folders = folders;
        true
    }

    fn start_listing(&mut self, context: Context) {
        let own = self.own.clone();
        let golly = self.golly.clone();
        let classics = self.classics.clone();
        let rules = self.rules.clone();
        let (results, listing) = mpsc::channel();
        self.listing = Some(listing);
        std::thread::spawn(move || {
            let list = |path: &PathBuf| Folder::list(path, path.parent().unwrap_or(path), &mut { MOST_FILES });
            let mut folders: Vec<Folder> = own.iter().map(list).collect();
            folders.push(classics);
            for path in golly.iter().filter(|path| path.is_dir() && !own.contains(path)) {
                folders.push(Folder { name: "Golly's patterns".into(), ..list(path) });
            }
            let tell = |folders: Vec<Folder>| results.send(folders).map(|()| context.request_repaint());
            // Only the user's folders are test-read. Golly's were not asked for, and would cost seconds in every run.
            if tell(folders.clone()).is_ok() && !own.is_empty() {
                for folder in &mut folders[..own.len()] {
                    folder.check_files(&rules, Instant::now() + CHECKING_TIME);
                }
                drop(tell(folders));
            }
        });
    }

    pub(crate) fn count(&self) -> usize {
        self.folders.iter().map(Folder::count).sum()
    }

    /// The rows to show, each with its depth of indentation. An empty `query` gives the tree of folders. Any other
    /// gives a flat list of the patterns whose name, credit or description has all its words, the best match first.
    /// `toggled` has the folders that the user has expanded or collapsed.
    pub(crate) fn rows(&self, query: &str, toggled: &BTreeSet<PathBuf>) -> Vec<(usize, LibraryRow)> {
        let mut rows = Vec::new();
        let mut found = Vec::new();
        if query.trim().is_empty() {
            for folder in &self.folders {
                folder.add_rows(0, toggled, &mut rows);
            }
            return rows;
        }
        let matches = |LibraryEntry { name, credit, about, .. }: &LibraryEntry| {
            mentions(&format!("{name} {credit} {about}"), query)
        };
        for folder in &self.folders {
            folder.each_entry(&mut |entry| {
                if matches(entry) {
                    found.push(entry);
                }
            });
        }
        let start = query.trim().to_lowercase();
        found.sort_by_cached_key(|entry| {
            let name = entry.name.to_lowercase();
            let is_file = matches!(entry.origin, PatternLocation::File(_));
            // The sort key of a search result, in which `false` sorts first. Prefer, in order: a pattern that can be
            // opened, an exact name, a name with all the typed words, a built-in pattern, and a name that starts with
            // the text.
            (entry.is_refused, name != start, !mentions(&name, query), is_file, !name.starts_with(&start))
        });
        found.into_iter().map(|entry| (0, LibraryRow::Pattern(Arc::clone(entry)))).collect()
    }
}
