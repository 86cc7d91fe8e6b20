//! What is kept on disk about each compute pipeline: the driver's compiled code, and whether it passed its test.
//!
//! A file is named by a hash of the adapter, the driver, this program's version and the shader, so a change in any of
//! them starts afresh. It holds a SHA-256 of the rest, a byte for the verdict, and the code. Losing one costs only time.

use std::path::{Path, PathBuf};
use std::sync::Once;
use std::{fs, io};

use glidefield_process::replace::write_atomically;
use sha2::{Digest, Sha256};

use super::Gpu;

/// The most files. Someone who explores rules makes one or two for each.
const MOST_FILES: usize = 512;

const VERDICTS: [Option<bool>; 3] = [None, Some(false), Some(true)];

fn folder() -> Option<PathBuf> {
    let usual = || Some(directories::ProjectDirs::from("", "", "glidefield")?.cache_dir().to_owned());
    let chosen = std::env::var_os("GLIDEFIELD_CACHE").filter(|folder| !folder.is_empty());
    Some(chosen.map(PathBuf::from).or_else(usual)?.join("kernels"))
}

/// The disk cache's entry for one compute pipeline. Changes to it are kept only by [`Self::store`].
pub struct CachedPipeline {
    path: Option<PathBuf>,
    /// What the file holds behind its hash.
    stored: Vec<u8>,
    /// To make the pipeline with, where wgpu can cache at all.
    pub code: Option<wgpu::PipelineCache>,
    /// Whether the pipeline gave the right cells, if it has been tested.
    pub verdict: Option<bool>,
}

impl CachedPipeline {
    /// What is known of the pipeline for `entry` of `source`.
    pub fn open(gpu: &Gpu, source: &str, entry: &str) -> Self {
        // Metal's driver comes with the system, and has no version of its own.
        let system = if cfg!(target_vendor = "apple") {
            format!("{:?}", sysinfo::System::kernel_version())
        } else {
            String::new()
        };
        let key = format!("{:?} {} {entry} {source}{system}", gpu.adapter.get_info(), env!("CARGO_PKG_VERSION"));
        let name: String = Sha256::digest(key)[..16].iter().map(|byte| format!("{byte:02x}")).collect();
        let path = folder().map(|folder| folder.join(name));
        let stored = path.as_deref().and_then(read).unwrap_or_default();
        let descriptor = wgpu::PipelineCacheDescriptor { label: None, data: stored.get(1..), fallback: true };
        // SAFETY: the hash shows that the data is what `get_data` gave, and the name that it was on this adapter.
        let make = |device: &wgpu::Device| unsafe { device.create_pipeline_cache(&descriptor) };
        let can_cache = gpu.device.features().contains(wgpu::Features::PIPELINE_CACHE);
        let code = can_cache.then(|| gpu.allocating(make).inspect_err(|error| log::info!("no cache: {error}")).ok());
        let verdict = stored.first().and_then(|&byte| *VERDICTS.get(usize::from(byte))?);
        Self { path, stored, code: code.flatten(), verdict }
    }

    /// Writes the code and the verdict, if they are new.
    pub fn store(self) {
        let verdict = VERDICTS.iter().position(|&each| each == self.verdict).unwrap_or(0) as u8;
        let contents = [vec![verdict], self.code.and_then(|code| code.get_data()).unwrap_or_default()].concat();
        // A driver may list the same code in another order.
        let same = (contents.first(), contents.len()) == (self.stored.first(), self.stored.len());
        if let Some(path) = self.path.filter(|_| !same && contents != [0])
            && let Err(error) = write(&path, &contents)
        {
            static TOLD: Once = Once::new();
            TOLD.call_once(|| {
                log::warn!("{} cannot be written, so kernels will be compiled again: {error}", path.display())
            });
        }
    }
}

fn read(path: &Path) -> Option<Vec<u8>> {
    let bytes = fs::read(path).ok()?;
    let intact = bytes.split_at_checked(32).filter(|(hash, rest)| Sha256::digest(rest)[..] == **hash);
    if intact.is_none() {
        log::info!("{} is damaged, and will be replaced", path.display());
    }
    Some(intact?.1.to_vec())
}

fn write(path: &Path, contents: &[u8]) -> io::Result<()> {
    let folder = path.parent().unwrap_or(path);
    fs::create_dir_all(folder)?;
    write_atomically(path, |out| out.write_all(&[&Sha256::digest(contents)[..], contents].concat()))?;
    let is_ours = |name: &str| name.len() == 32 && u128::from_str_radix(name, 16).is_ok();
    let files = fs::read_dir(folder)?.flatten().filter(|file| file.file_name().to_str().is_some_and(is_ours));
    let mut files: Vec<_> =
        files.filter_map(|file| Some((file.metadata().ok()?.modified().ok()?, file.path()))).collect();
    files.sort_unstable();
    files.iter().rev().skip(MOST_FILES).try_for_each(|(_, oldest)| fs::remove_file(oldest))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_reads_back_unless_it_is_damaged() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("kernels/a");
        write(&path, &[2, 7, 7]).unwrap();
        assert_eq!(read(&path), Some(vec![2, 7, 7]));
        let bytes = fs::read(&path).unwrap();
        for damaged in [&bytes[..34], &bytes[..5], &[&bytes[..32], &[1, 7, 7]].concat()] {
            fs::write(&path, damaged).unwrap();
            assert_eq!(read(&path), None);
        }
    }

    #[test]
    fn the_folder_stays_within_its_limit_and_keeps_what_is_not_ours() {
        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join("notes"), "").unwrap();
        (0..MOST_FILES + 5).for_each(|number| fs::write(folder.path().join(format!("{number:032x}")), "").unwrap());
        write(&folder.path().join("f".repeat(32)), &[2]).unwrap();
        assert_eq!(folder.path().read_dir().unwrap().count(), MOST_FILES + 1);
        assert!(folder.path().join("notes").exists() && folder.path().join("f".repeat(32)).exists());
    }
}
