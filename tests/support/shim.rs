//! Running a program, or one of these tests again, through the faulty Vulkan loader of `tests/shims/vulkan.rs`.

use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::sync::LazyLock;

use tempfile::TempDir;

use crate::files::{repository, scratch};
use crate::process;

/// The manifest of Mesa's software adapter, where Debian and Ubuntu put it.
pub fn lavapipe() -> Option<PathBuf> {
    const LAVAPIPE: &str = "/usr/share/vulkan/icd.d/lvp_icd";
    let names = [format!("{LAVAPIPE}.json"), format!("{LAVAPIPE}.{}.json", std::env::consts::ARCH)];
    names.into_iter().map(PathBuf::from).find(|path| path.is_file())
}

fn libraries() -> PathBuf {
    format!("/usr/lib/{}-linux-gnu", std::env::consts::ARCH).into()
}

/// A folder that holds the loader, and a second copy of the software adapter.
static BUILT: LazyLock<PathBuf> = LazyLock::new(|| {
    let folder = scratch().join("shim");
    std::fs::create_dir_all(&folder).unwrap();
    let mut rustc = Command::new("rustc");
    rustc.args(["--edition", "2024", "--crate-type", "cdylib", "-O", "tests/shims/vulkan.rs", "-o"]);
    assert!(rustc.arg(folder.join("libvulkan.so.1")).current_dir(repository()).status().unwrap().success());
    std::fs::copy(libraries().join("libvulkan_lvp.so"), folder.join("second.so")).unwrap();
    let manifest =
        r#"{"file_format_version": "1.0.0", "ICD": {"library_path": "./second.so", "api_version": "1.3.0"}}"#;
    std::fs::write(folder.join("second.json"), manifest).unwrap();
    folder
});

/// A machine with these faults, and the log of what its loader was asked.
pub struct Shim {
    /// The faults, as `SHIM_FAULTS` lists them.
    pub faults: String,
    adapters: usize,
    /// The folder of compiled kernels and their verdicts, if it is not the one that the other tests share.
    cache: Option<PathBuf>,
    folder: TempDir,
}

impl Shim {
    /// A machine with one adapter, and these faults.
    pub fn new(faults: &str) -> Self {
        Self { faults: faults.into(), adapters: 1, cache: None, folder: TempDir::new().unwrap() }
    }

    /// The same machine with a second, sound adapter.
    pub fn with_two_adapters(self) -> Self {
        Self { adapters: 2, ..self }
    }

    /// The same machine with its own folder of kernels and verdicts.
    pub fn with_cache(self, cache: &TempDir) -> Self {
        Self { cache: Some(cache.path().into()), ..self }
    }

    /// Makes `command` run on this machine.
    pub fn around(&self, mut command: Command) -> Command {
        let manifests = [lavapipe().unwrap(), BUILT.join("second.json")];
        command.env("LD_LIBRARY_PATH", &*BUILT).env("SHIM_LOADER", libraries().join("libvulkan.so.1"));
        command.env("SHIM_FAULTS", &self.faults).env("SHIM_LOG", self.folder.path().join("log"));
        command.env("VK_ICD_FILENAMES", std::env::join_paths(&manifests[..self.adapters]).unwrap());
        command.env("NODEVICE_SELECT", "1").env_remove("WGPU_ADAPTER_NAME").env_remove("WGPU_BACKEND");
        command.envs(self.cache.iter().map(|cache| ("GLIDEFIELD_CACHE", cache)));
        command
    }

    /// The command that runs the tests whose names contain `filter`, which can tell that by [`is_inside`].
    pub fn tests(&self, filter: &str) -> Command {
        let mut command = self.around(Command::new(std::env::current_exe().unwrap()));
        command.arg(filter).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    /// Runs one test, which must pass.
    #[track_caller]
    pub fn pass(&self, test: &str) {
        let ran = process::finish(self.tests(test), "");
        assert!(
            ran.out.contains("ok. 1 passed") && !ran.err.contains("panicked"),
            "{}\n{}{}",
            self.faults,
            ran.out,
            ran.err
        );
    }

    /// The log so far: each event, and whether it came from the main thread.
    pub fn events(&self) -> Vec<(String, bool)> {
        let log = std::fs::read_to_string(self.folder.path().join("log")).unwrap_or_default();
        log.lines().map(|line| (line.split(' ').next().unwrap().to_owned(), line.ends_with("main"))).collect()
    }

    /// How often the log has `event`.
    pub fn count(&self, event: &str) -> usize {
        self.events().iter().filter(|(name, _)| name == event).count()
    }
}

/// Whether this process is itself running through the loader.
pub fn is_inside() -> bool {
    std::env::var_os("SHIM_FAULTS").is_some()
}

/// Calls `attempt` with each kind of fault at one point after another, until the run is over before that point comes. The
/// run must have the `least` points. Unless the run is a long one, only every other one of those is tried, and then every
/// doubling.
pub fn at_each_point(base: &str, kinds: &[&str], least: usize, attempt: impl Fn(&Shim)) {
    for kind in kinds {
        let mut point = 1;
        loop {
            let shim = Shim::new(&format!("{base},{kind}={point}"));
            attempt(&shim);
            if shim.count("fault") == 0 {
                assert!(point > least, "{kind} did not strike at point {point}");
                break;
            }
            point = if crate::is_long_run() {
                point + 1
            } else if point < least {
                least.min(point + 2)
            } else {
                2 * point
            };
        }
    }
}
