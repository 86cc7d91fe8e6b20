//! Unsaved work on disk, to be offered back after a crash.
//!
//! Each open document has a folder, and holds a lock on a file in it. A folder whose lock is free was left by a
//! program that died. Its manifest, replaced atomically, names the latest copy: a macrocell file, and beside it the
//! blocks of a flat board as they lie in memory, because any pattern format would take minutes over a billion cells.

use std::fs::{self, File};
use std::io::{self, BufReader, Read};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use super::DocumentError;
use super::file::{BoardFile, Contents};
use crate::format::{self, write_atomically};
use crate::model::{BLOCK, Body, Cells, Paint, Pattern, Point};

/// Version 2 has `layers`, and rules of any family. Work that needs neither is still written as version 1.
const VERSIONS: [u32; 2] = [1, 2];
const MANIFEST: &str = "manifest.json";

#[derive(Debug, Default, Serialize, Deserialize)]
struct Manifest {
    version: u32,
    /// The number in the names of the latest files.
    serial: u64,
    /// How many blocks lie beside the macrocell file.
    blocks: usize,
    /// How many follow them for each layer of states.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    layers: Vec<usize>,
    /// The file that the work came from.
    file: Option<PathBuf>,
    name: Option<String>,
    /// What was known of `file`. Without it, Save asks for a name.
    #[serde(default)]
    contents: Contents,
}

/// A locked folder that holds one document's unsaved work.
#[derive(Debug)]
pub struct Recovery {
    folder: PathBuf,
    manifest: Manifest,
    _lock: File,
}

fn lock_file(folder: &Path) -> io::Result<File> {
    File::options().append(true).create(true).open(folder.join("lock"))
}

fn lock(folder: &Path) -> io::Result<File> {
    let lock = lock_file(folder)?;
    lock.try_lock()?;
    Ok(lock)
}

fn at(file: &Path) -> impl FnOnce(io::Error) -> DocumentError {
    move |cause| DocumentError::File { file: file.to_owned(), cause }
}

impl Recovery {
    /// The work in `autosaves` that no running program holds, the oldest first, and the folders that one does.
    pub fn find(autosaves: &Path) -> (Vec<Self>, Vec<PathBuf>) {
        let (mut abandoned, mut held) = (Vec::new(), Vec::new());
        for folder in fs::read_dir(autosaves).into_iter().flatten().flatten().map(|entry| entry.path()) {
            // A folder with no more than a lock has just been made, and its program is about to take it.
            if fs::read_dir(&folder).map_or(0, Iterator::count) > 1 {
                match lock(&folder) {
                    Ok(lock) => abandoned.extend(Self::take_over(folder, lock)),
                    Err(_) => held.push(folder),
                }
            }
        }
        abandoned.sort_by_cached_key(Self::written);
        (abandoned, held)
    }

    /// Waits until the program that holds `folder` lets go of it, and returns any work that it leaves.
    pub fn inherit(folder: PathBuf) -> Option<Self> {
        let lock = lock_file(&folder).ok()?;
        lock.lock().ok()?;
        Self::take_over(folder, lock)
    }

    /// The work in a folder that was left behind. A first copy that was never finished is deleted.
    fn take_over(folder: PathBuf, lock: File) -> Option<Self> {
        match fs::read(folder.join(MANIFEST)) {
            Ok(bytes) => {
                let manifest: Manifest = serde_json::from_slice(&bytes).ok()?;
                VERSIONS.contains(&manifest.version).then_some(Self { folder, manifest, _lock: lock })
            }
            Err(error) => {
                let name = folder.file_name()?.to_str()?;
                let ours = name.len() == 16 && u64::from_str_radix(name, 16).is_ok();
                if ours && error.kind() == io::ErrorKind::NotFound {
                    Self { folder, manifest: Manifest::default(), _lock: lock }.discard();
                }
                None
            }
        }
    }

    /// When the work was last kept.
    pub fn written(&self) -> Option<SystemTime> {
        fs::metadata(self.folder.join(MANIFEST)).and_then(|file| file.modified()).ok()
    }

    /// The file that the work came from.
    pub fn file(&self) -> Option<&Path> {
        self.manifest.file.as_deref()
    }

    pub(super) fn board_file(&self) -> Option<BoardFile> {
        Some(BoardFile { path: self.manifest.file.clone()?, contents: self.manifest.contents.clone() })
    }

    /// The name of the pattern.
    pub fn name(&self) -> Option<&str> {
        self.manifest.name.as_deref()
    }

    /// Deletes the work.
    pub fn discard(self) {
        let Self { folder, _lock: lock, .. } = self;
        // Without its manifest nobody else takes the folder, and some systems cannot delete a locked file.
        drop(fs::remove_file(folder.join(MANIFEST)));
        drop(lock);
        drop(fs::remove_dir_all(folder));
    }

    /// A new, empty folder in `autosaves`.
    pub(super) fn create(autosaves: &Path) -> Result<Self, DocumentError> {
        let folder = autosaves.join(format!("{:016x}", fastrand::u64(..)));
        let lock = fs::create_dir_all(&folder).and_then(|()| lock(&folder)).map_err(at(&folder))?;
        Ok(Self { folder, manifest: Manifest::default(), _lock: lock })
    }

    fn paths(&self, serial: u64) -> [PathBuf; 2] {
        ["mc", "blocks"].map(|extension| self.folder.join(format!("{serial}.{extension}")))
    }

    /// Replaces the work by `pattern`, which came from `file`.
    pub(super) fn write(&mut self, mut pattern: Pattern, file: Option<BoardFile>) -> Result<(), DocumentError> {
        let cells = if let Body::Flat(cells) = &mut pattern.body { std::mem::take(cells) } else { Cells::new() };
        let (serial, name) = (self.manifest.serial + 1, pattern.name.clone());
        let [macrocell, blocks] = self.paths(serial);
        // The rule's own file may be gone, or changed, by the time that this is read.
        pattern.setting.rule = pattern.setting.rule.embedded(true);
        format::save(&pattern, &macrocell)?;
        let written = write_atomically(&blocks, |out| {
            cells.with_layers().flat_map(Cells::blocks).try_for_each(|(pos, block)| {
                out.write_all(bytemuck::bytes_of(&[pos.origin().x, pos.origin().y].map(i64::to_le)))?;
                out.write_all(bytemuck::bytes_of(&block.map(u64::to_le)))
            })
        });
        written.map_err(at(&blocks))?;
        let (file, contents) =
            file.filter(|file| file.path.to_str().is_some()).map(|file| (file.path, file.contents)).unzip();
        let (contents, path) = (contents.unwrap_or_default(), self.folder.join(MANIFEST));
        let rule = &pattern.setting.rule;
        let version = VERSIONS[usize::from(rule.two_states().is_none() || rule.file().is_some())];
        let layers = cells.with_layers().skip(1).map(Cells::block_count).collect();
        let manifest = Manifest { version, layers, serial, blocks: cells.block_count(), file, name, contents };
        write_atomically(&path, |out| Ok(serde_json::to_writer(out, &manifest)?)).map_err(at(&path))?;
        self.paths(self.manifest.serial).iter().for_each(|old| drop(fs::remove_file(old)));
        self.manifest = manifest;
        Ok(())
    }

    pub(super) fn read(&self) -> Result<Pattern, DocumentError> {
        let [macrocell, blocks] = self.paths(self.manifest.serial);
        let mut pattern = format::read_path(&macrocell)?.pattern;
        if self.manifest.blocks > 0 {
            let mut reader = BufReader::new(File::open(&blocks).map_err(at(&blocks))?);
            let sets = [&self.manifest.blocks]
                .into_iter()
                .chain(&self.manifest.layers)
                .map(|&count| read_blocks(&mut reader, count));
            pattern.body = Cells::from_layers(sets.collect::<io::Result<Vec<_>>>().map_err(at(&blocks))?).into();
        }
        Ok(pattern)
    }
}

fn read_blocks(reader: &mut impl Read, count: usize) -> io::Result<Cells> {
    let mut cells = Cells::new();
    for _ in 0..count {
        let (mut origin, mut block) = ([0i64; 2], [0u64; BLOCK]);
        reader.read_exact(bytemuck::bytes_of_mut(&mut origin))?;
        reader.read_exact(bytemuck::bytes_of_mut(&mut block))?;
        let [x, y] = origin.map(i64::from_le);
        cells.paint_block(Point::new(x, y), &block.map(u64::from_le), Paint::Set);
    }
    Ok(cells)
}
