//! What is kept on disk about each compute pipeline: the driver's compiled code, and whether it passed its test.
//!
//! A file is named by a hash of the adapter, the driver, this program's version and the shader, so a change in any of
//! them starts afresh. It holds a SHA-256 of the rest, a byte for the verdict, and the code. Losing one costs only
//! time.

use std::path::{Path, PathBuf};
use std::sync::Once;
use std::{fs, io};

use glidefield_process::replace::write_atomically;
use sha2::{Digest, Sha256};

use super::Gpu;

/// The most files in the disk cache of compiled shaders; the oldest beyond that are deleted. Someone who explores rules
/// makes one or two for each rule.
const MOST_FILES: usize = 512;

/// The bytes of the SHA-256 at the start of a file.
const HASH_BYTES: usize = 32;

/// How many bytes of a SHA-256 hash, written in hexadecimal, make the name of a cache file.
const NAME_BYTES: usize = 16;

/// The meanings of the byte in a cache file that records the pipeline's self-test: 0 untested, 1 failed, 2 passed.
const VERDICTS: [Option<bool>; 3] = [None, Some(false), Some(true)];

/// The folder for cached shaders: `kernels` under `GLIDEFIELD_CACHE` if that is set, or else under the user's cache
/// folder. `None` if there is neither.
fn folder() -> Option<PathBuf> {
    let usual = || Some(directories::ProjectDirs::from("", "", "glidefield")?.cache_dir().to_owned());
    let chosen = std::env::var_os("GLIDEFIELD_CACHE").filter(|folder| !folder.is_empty());
    Some(chosen.map(PathBuf::from).or_else(usual)?.join("kernels"))
}

/// The disk cache's entry for one compute pipeline. Changes to it are kept only by [`Self::store`].
pub struct CachedPipeline {
    path: Option<PathBuf>,
    /// The file's contents after its checksum, as read: a byte for the test result, then the code. Empty if there was
    /// no valid file.
    stored: Vec<u8>,
    /// The driver's cache of compiled code, to pass when creating the pipeline. `None` if wgpu could not provide one.
    pub code: Option<wgpu::PipelineCache>,
    /// Whether the pipeline gave the right cells, if it has been tested.
    pub verdict: Option<bool>,
}

impl CachedPipeline {
    /// Loads the disk cache's entry for the entry point `entry` of the WGSL `source`, on `gpu`'s adapter, driver and
    /// program version. A missing or damaged file gives an entry with no compiled code and no test result.
    pub fn open(gpu: &Gpu, source: &str, entry: &str) -> Self {
        // Metal's driver has no version of its own and comes with the system, so the kernel's version goes in the key.
        let system = if cfg!(target_vendor = "apple") {
            format!("{:?}", sysinfo::System::kernel_version())
        } else {
            String::new()
        };
        let key = format!("{:?} {} {entry} {source}{system}", gpu.adapter.get_info(), env!("CARGO_PKG_VERSION"));
        let name: String = Sha256::digest(key)[..NAME_BYTES].iter().map(|byte| format!("{byte:02x}")).collect();
        let path = folder().map(|folder| folder.join(name));
        let stored = path.as_deref().and_then(read).unwrap_or_default();
        let descriptor = wgpu::PipelineCacheDescriptor { label: None, data: stored.get(1..), fallback: true };
        // SAFETY: the file's checksum shows that the data is what `get_data` gave, and the file's name shows that it
        // came from this adapter.
        let make = |device: &wgpu::Device| unsafe { device.create_pipeline_cache(&descriptor) };
        let can_cache = gpu.device.features().contains(wgpu::Features::PIPELINE_CACHE);
        let code = if can_cache {
            gpu.allocating(make).inspect_err(|error| log::info!("no cache: {error}")).ok()
        } else {
            None
        };
        let verdict = stored.first().and_then(|&byte| *VERDICTS.get(usize::from(byte))?);
        Self { path, stored, code, verdict }
    }

    /// Saves the compiled code and the self-test result to disk, if they differ from what was loaded. A failure to
    /// write is only logged, once in a process. An entry with no self-test result and no code is not written.
    pub fn store(self) {
        let verdict = VERDICTS.iter().position(|&each| each == self.verdict).unwrap_or(0) as u8;
        let contents = [vec![verdict], self.code.and_then(|code| code.get_data()).unwrap_or_default()].concat();
        // Compare the new cache file with the stored one only by its first byte (the kernel's self-test result) and its
        // length, since a driver may list the same compiled code in another order.
        let is_unchanged = contents.first() == self.stored.first() && contents.len() == self.stored.len();
        // A lone 0 byte means that the kernel is untested and has no compiled code, which is not worth a cache file.
        let holds_nothing = contents == [0];
        if !is_unchanged
            && !holds_nothing
            && let Some(path) = self.path
            && let Err(error) = write(&path, &contents)
        {
            static TOLD: Once = Once::new();
            TOLD.call_once(|| {
                log::warn!("{} cannot be written, so kernels will be compiled again: {error}", path.display())
            });
        }
    }
}

/// Reads a cache file, and returns what follows its leading SHA-256 checksum. `None` if the file cannot be read or the
/// checksum does not match.
fn read(path: &Path) -> Option<Vec<u8>> {
    let bytes = fs::read(path).ok()?;
    if let Some((hash, contents)) = bytes.split_at_checked(HASH_BYTES)
        && Sha256::digest(contents)[..] == *hash
    {
        return Some(contents.to_vec());
    }
    log::info!("{} is damaged, and will be replaced", path.display());
    None
}

/// Atomically writes `contents` to a cache file, after its SHA-256 checksum. Then deletes the oldest cache files beyond
/// [`MOST_FILES`], and leaves files with other kinds of name alone.
fn write(path: &Path, contents: &[u8]) -> io::Result<()> {
    let folder = path.parent().unwrap_or(path);
    fs::create_dir_all(folder)?;
    write_atomically(path, |out| out.write_all(&[&Sha256::digest(contents)[..], contents].concat()))?;
    let is_ours = |name: &str| name.len() == 2 * NAME_BYTES && u128::from_str_radix(name, 16).is_ok();
    let files = fs::read_dir(folder)?.flatten().filter(|file| file.file_name().to_str().is_some_and(is_ours));
    let mut files: Vec<_> =
        files.filter_map(|file| Some((file.metadata().ok()?.modified().ok()?, file.path()))).collect();
    files.sort_unstable();
    for (_, old) in files.iter().rev().skip(MOST_FILES) {
        fs::remove_file(old)?;
    }
    Ok(())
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
