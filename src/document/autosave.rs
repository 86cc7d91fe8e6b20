//! Unsaved work on disk, to be offered back after a crash.
//!
//! Each open document has a folder, and holds a lock on a file in it. The system frees the lock when the program dies,
//! so a folder whose lock is free holds abandoned work.
//!
//! A *copy* of the board is two files with one serial number: a macrocell file, and beside it the blocks of a flat
//! board as they lie in memory, because any pattern format would take minutes over a billion cells. The folder's
//! manifest names the latest copy.
//!
//! Writing follows shadow paging. The new copy is written under the next serial number, then the manifest is replaced
//! atomically, and only then are older copies removed. So whenever the program dies, the manifest names a whole copy.
//! If the manifest itself is damaged, it is rebuilt from the files where they say enough.

use std::fs::{self, File, TryLockError};
use std::io::{self, BufReader, Read};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use glidefield_format as format;
use glidefield_model::{BLOCK, Body, Cells, Paint, Pattern, Point};
use glidefield_process::replace::write_atomically;
use serde::{Deserialize, Serialize};

use crate::error::DocumentError;
use crate::file::{BoardFile, Contents};

/// The version written in an autosave's manifest if the rule has two states and no rule file.
const TWO_STATE_VERSION: u32 = 1;
/// The version written in an autosave's manifest for any other rule. It adds `layers`, which hold the cells' states.
const ANY_RULE_VERSION: u32 = 2;
const VERSIONS: [u32; 2] = [TWO_STATE_VERSION, ANY_RULE_VERSION];
const MANIFEST: &str = "manifest.json";
/// The bytes of a stored block of 64 × 64 cells: 8 for each of its corner's two coordinates, and 8 for each row.
const BYTES_A_BLOCK: usize = 8 * (2 + BLOCK);

/// The JSON file in an autosave's folder that names the latest complete copy of the board, and says how to read it.
#[derive(Debug, Default, Serialize, Deserialize)]
struct Manifest {
    version: u32,
    /// The serial number of the latest copy of the board, whose files are `<serial>.mc` and `<serial>.blocks`.
    serial: u64,
    /// How many blocks of 64 × 64 cells the `.blocks` file starts with. They say which cells differ from the
    /// background.
    blocks: usize,
    /// For each layer (the cells that have one particular bit of `state ^ 1` set), how many further blocks the
    /// `.blocks` file holds.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    layers: Vec<usize>,
    /// The pattern file from which the autosaved board was opened, if any.
    file: Option<PathBuf>,
    name: Option<String>,
    /// What was known of the contents of the board's own `file`. Without this, Save asks for a file name.
    #[serde(default)]
    contents: Contents,
}

impl Manifest {
    /// Reads the manifest of the autosave in `folder`. The error's kind is `InvalidData` if the manifest is damaged,
    /// and `Other` if its version is unknown.
    fn read(folder: &Path) -> io::Result<Self> {
        let damaged = |error: serde_json::Error| io::Error::new(io::ErrorKind::InvalidData, error);
        let value: serde_json::Value = serde_json::from_slice(&fs::read(folder.join(MANIFEST))?).map_err(damaged)?;
        match value["version"].as_u64() {
            Some(version) if !VERSIONS.iter().any(|&known| version == u64::from(known)) => {
                Err(io::Error::other(format!("it is of version {version}, which needs a later glidefield")))
            }
            _ => serde_json::from_value(value).map_err(damaged),
        }
    }

    /// Reconstructs a damaged manifest from the files of the latest complete copy of the board in `folder`. `None` if
    /// there is no such copy, or it cannot be read without the original manifest.
    fn rebuilt(folder: &Path) -> Option<Self> {
        // Each autosaved copy of the board is a `.mc` file and then a `.blocks` file, written in that order. So a copy
        // is complete if its `.blocks` file exists.
        let is_blocks = |path: &Path| path.extension().is_some_and(|extension| extension == "blocks");
        let serial =
            copies_in(folder).into_iter().filter(|(_, path)| is_blocks(path)).map(|(serial, _)| serial).max()?;
        let [macrocell, blocks] = paths(folder, serial);
        let Pattern { setting, name, .. } = format::Rules::default().read_path(&macrocell, None).ok()?.pattern;
        let bytes = usize::try_from(fs::metadata(blocks).ok()?.len()).ok()?;
        // Reject a `.blocks` file that ends in mid-block. Also reject any blocks under a rule of more than two states:
        // they form several bit planes, and only the autosave's lost manifest said where each plane ends.
        if bytes % BYTES_A_BLOCK != 0 || (bytes > 0 && setting.rule.states() > 2) {
            return None;
        }
        Some(Self { serial, blocks: bytes / BYTES_A_BLOCK, name, ..Self::default() })
    }
}

/// An autosave from an earlier run of the program that cannot be restored, and why. Its folder is left on disk.
#[derive(Debug, thiserror::Error)]
#[error("unsaved work in {} cannot be restored, and is left there: {cause}", folder.display())]
pub struct Unreadable {
    folder: PathBuf,
    cause: io::Error,
}

/// The autosaves that were found on disk, sorted by whether they can be restored.
#[derive(Debug, Default)]
pub struct Autosaves {
    /// The autosaves that no running program has locked, which can be restored. The oldest is first.
    pub abandoned: Vec<Recovery>,
    /// The autosave folders that a running program has locked.
    pub held: Vec<PathBuf>,
    /// The folders that cannot be restored from, each with its cause, to tell the user.
    pub unreadable: Vec<Unreadable>,
}

/// A locked folder that holds the autosave of one document's unsaved edits.
#[derive(Debug)]
pub struct Recovery {
    folder: PathBuf,
    manifest: Manifest,
    _lock: File,
}

fn lock_file(folder: &Path) -> io::Result<File> {
    File::options().append(true).create(true).open(folder.join("lock"))
}

/// Locks an autosave's `folder` for as long as the returned file is open. Fails with `WouldBlock` if it is locked
/// already.
fn lock(folder: &Path) -> Result<File, TryLockError> {
    let lock = lock_file(folder).map_err(TryLockError::Error)?;
    lock.try_lock()?;
    Ok(lock)
}

/// The paths of the macrocell file and the blocks file that make up the autosaved copy with this `serial` number.
fn paths(folder: &Path, serial: u64) -> [PathBuf; 2] {
    ["mc", "blocks"].map(|extension| folder.join(format!("{serial}.{extension}")))
}

/// The files of every autosaved copy of the board in `folder`, each with the serial number in its name.
fn copies_in(folder: &Path) -> Vec<(u64, PathBuf)> {
    let numbered = |path: PathBuf| Some((path.file_stem()?.to_str()?.parse().ok()?, path));
    fs::read_dir(folder).into_iter().flatten().flatten().filter_map(|entry| numbered(entry.path())).collect()
}

fn file_error(file: &Path) -> impl FnOnce(io::Error) -> DocumentError {
    move |cause| DocumentError::File { file: file.to_owned(), cause }
}

impl Recovery {
    /// Sorts the folders in `autosaves` into three lists: abandoned autosaves, autosaves in use by a running program,
    /// and autosaves that cannot be read. Locks the abandoned autosaves. `autosaves` need not exist.
    pub fn find(autosaves: &Path) -> Autosaves {
        let mut found = Autosaves::default();
        let entries = match fs::read_dir(autosaves) {
            Ok(entries) => entries,
            Err(cause) => {
                if autosaves.is_dir() {
                    found.unreadable.push(Unreadable { folder: autosaves.to_owned(), cause });
                }
                return found;
            }
        };
        for folder in entries.flatten().map(|entry| entry.path()).filter(|path| path.is_dir()) {
            // Skip an autosave folder that holds at most a lock file. Another running program has just made the folder,
            // and is about to lock it.
            if fs::read_dir(&folder).is_ok_and(|entries| entries.count() <= 1) && !folder.join(MANIFEST).exists() {
                continue;
            }
            match lock(&folder) {
                Ok(lock) => match Self::take_over(folder, lock) {
                    Ok(work) => found.abandoned.extend(work),
                    Err(unreadable) => found.unreadable.push(unreadable),
                },
                Err(TryLockError::WouldBlock) => found.held.push(folder),
                Err(TryLockError::Error(cause)) => found.unreadable.push(Unreadable { folder, cause }),
            }
        }
        found.abandoned.sort_by_cached_key(Self::written);
        found
    }

    /// Waits until the program that has locked the autosave `folder` releases the lock, and returns the autosaved board
    /// left there. `None` if that program left no autosave.
    pub fn inherit(folder: PathBuf) -> Result<Option<Self>, Unreadable> {
        match lock_file(&folder).and_then(|lock| lock.lock().map(|()| lock)) {
            Ok(lock) => Self::take_over(folder, lock),
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => Ok(None),
            Err(cause) => Err(Unreadable { folder, cause }),
        }
    }

    /// Takes ownership of the autosave in an abandoned `folder`, whose `lock` the caller has taken. Returns `None` if
    /// there is no manifest, which means that the first autosave never finished. The folder is then deleted, if its
    /// name is one that this program makes (16 hex digits).
    fn take_over(folder: PathBuf, lock: File) -> Result<Option<Self>, Unreadable> {
        let manifest = match Manifest::read(&folder) {
            Ok(manifest) => manifest,
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => {
                let name = folder.file_name().and_then(|name| name.to_str());
                if name.is_some_and(|name| name.len() == 16 && u64::from_str_radix(name, 16).is_ok()) {
                    Self { folder, manifest: Manifest::default(), _lock: lock }.discard();
                }
                return Ok(None);
            }
            Err(cause) if cause.kind() == io::ErrorKind::InvalidData => match Manifest::rebuilt(&folder) {
                Some(manifest) => manifest,
                None => {
                    let cause = io::Error::other(format!("its manifest is damaged ({cause})"));
                    return Err(Unreadable { folder, cause });
                }
            },
            Err(cause) => return Err(Unreadable { folder, cause }),
        };
        Ok(Some(Self { folder, manifest, _lock: lock }))
    }

    /// When this autosave was last written, or `None` if that cannot be read.
    pub fn written(&self) -> Option<SystemTime> {
        fs::metadata(self.folder.join(MANIFEST)).and_then(|file| file.modified()).ok()
    }

    /// The pattern file from which the autosaved board was opened, if any.
    pub fn file(&self) -> Option<&Path> {
        self.manifest.file.as_deref()
    }

    pub(super) fn board_file(&self) -> Option<BoardFile> {
        Some(BoardFile {
            origin: Default::default(),
            path: self.manifest.file.clone()?,
            contents: self.manifest.contents.clone(),
        })
    }

    /// The name of the pattern.
    pub fn name(&self) -> Option<&str> {
        self.manifest.name.as_deref()
    }

    /// Deletes the autosave's folder, and with it the autosaved edits.
    pub fn discard(self) {
        let Self { folder, _lock: lock, .. } = self;
        // Remove the manifest while the lock is held, so that no other program restores the folder. Then unlock before
        // deleting the rest, because some systems cannot delete a locked file.
        drop(fs::remove_file(folder.join(MANIFEST)));
        drop(lock);
        drop(fs::remove_dir_all(folder));
    }

    /// Makes and locks an empty folder with a random name in `autosaves`, to hold the autosave of one document's board.
    pub(super) fn create(autosaves: &Path) -> Result<Self, DocumentError> {
        let folder = autosaves.join(format!("{:016x}", fastrand::u64(..)));
        let lock = fs::create_dir_all(&folder).and_then(|()| Ok(lock(&folder)?)).map_err(file_error(&folder))?;
        // Sync the parent folder, so that the new folder's directory entry survives a power cut too.
        if let Err(error) = glidefield_process::replace::sync_folder(autosaves) {
            log::warn!("{} was not synced: {error}", autosaves.display());
        }
        Ok(Self { folder, manifest: Manifest::default(), _lock: lock })
    }

    /// Autosaves `pattern`, which came from `file`, and removes older copies. If the write fails, the previous complete
    /// copy is kept.
    pub(super) fn write(&mut self, pattern: Pattern, file: Option<BoardFile>) -> Result<(), DocumentError> {
        let old = self.manifest.serial;
        let written = self.add_copy(pattern, file);
        // Writing the autosave can fail after the new manifest has replaced the old. A power cut could then leave
        // either manifest on disk, so keep the copy of the board that each manifest names.
        if written.is_err()
            && let Ok(manifest) = Manifest::read(&self.folder)
        {
            self.manifest = manifest;
        }
        for (serial, path) in copies_in(&self.folder) {
            let is_needed = serial == self.manifest.serial || (written.is_err() && serial <= old);
            if !is_needed && let Err(error) = fs::remove_file(&path) {
                log::debug!("{} was not cleared away: {error}", path.display());
            }
        }
        written
    }

    /// Writes `pattern` as a macrocell file and a file of raw blocks under the next serial number, and then replaces
    /// the manifest to name them. `file` is where the pattern came from. Each file is synced to disk before the next is
    /// begun.
    fn add_copy(&mut self, mut pattern: Pattern, file: Option<BoardFile>) -> Result<(), DocumentError> {
        let cells = if let Body::Flat(cells) = &mut pattern.body { std::mem::take(cells) } else { Cells::new() };
        let serial = self.manifest.serial + 1;
        let name = pattern.name.clone();
        let [macrocell, blocks] = paths(&self.folder, serial);
        // Embed the rule's definition (`true`), because its own file may be gone or changed when the autosave is
        // restored.
        pattern.setting.rule = pattern.setting.rule.embedded(true);
        format::Destination::named(&macrocell)?.save(&pattern)?;
        let written = write_atomically(&blocks, |out| {
            cells.with_layers().flat_map(Cells::blocks).try_for_each(|(pos, block)| {
                out.write_all(bytemuck::bytes_of(&[pos.origin().x, pos.origin().y].map(i64::to_le)))?;
                out.write_all(bytemuck::bytes_of(&block.map(u64::to_le)))
            })
        });
        written.map_err(file_error(&blocks))?;
        let (file, contents) =
            file.filter(|file| file.path.to_str().is_some()).map(|file| (file.path, file.contents)).unzip();
        let contents = contents.unwrap_or_default();
        let path = self.folder.join(MANIFEST);
        let rule = &pattern.setting.rule;
        let is_plain = rule.two_states().is_some() && rule.file().is_none();
        let version = if is_plain { TWO_STATE_VERSION } else { ANY_RULE_VERSION };
        let layers = cells.with_layers().skip(1).map(Cells::block_count).collect();
        let manifest = Manifest { version, layers, serial, blocks: cells.block_count(), file, name, contents };
        write_atomically(&path, |out| Ok(serde_json::to_writer(out, &manifest)?)).map_err(file_error(&path))?;
        self.manifest = manifest;
        Ok(())
    }

    /// Reads the autosaved pattern: its macrocell file, and then any cells that were stored beside that as raw blocks.
    pub(super) fn read(&self) -> Result<Pattern, DocumentError> {
        let [macrocell, blocks] = paths(&self.folder, self.manifest.serial);
        let mut pattern = format::Rules::default().read_path(&macrocell, None)?.pattern;
        if self.manifest.blocks > 0 {
            let mut reader = BufReader::new(File::open(&blocks).map_err(file_error(&blocks))?);
            // A block is 64 × 64 cells. The manifest's `layers` count the blocks of each layer: the cells that have one
            // particular bit of `state ^ 1` set.
            let sets = [&self.manifest.blocks]
                .into_iter()
                .chain(&self.manifest.layers)
                .map(|&count| read_blocks(&mut reader, count));
            pattern.body =
                Cells::from_layers(sets.collect::<io::Result<Vec<_>>>().map_err(file_error(&blocks))?).into();
        }
        Ok(pattern)
    }
}

/// Reads `count` blocks of 64 × 64 cells. Each is the x and y of its corner and then 64 rows, all little-endian 64-bit
/// words.
fn read_blocks(reader: &mut impl Read, count: usize) -> io::Result<Cells> {
    let mut cells = Cells::new();
    for _ in 0..count {
        let mut origin = [0i64; 2];
        let mut block = [0u64; BLOCK];
        reader.read_exact(bytemuck::bytes_of_mut(&mut origin))?;
        reader.read_exact(bytemuck::bytes_of_mut(&mut block))?;
        let [x, y] = origin.map(i64::from_le);
        cells.paint_block(Point::new(x, y), &block.map(u64::from_le), Paint::Set);
    }
    Ok(cells)
}
