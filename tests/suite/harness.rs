//! Registers tests with what they need, so that one whose need is not met is listed as ignored, with the reason.
//!
//! With `GLIDEFIELD_TEST_STRICT` set, as `scripts/test` sets it, a missing adapter or program fails the test instead.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use glidefield::script::python_program;
use libtest_mimic::{Arguments, Trial};

#[derive(Clone, Copy, PartialEq)]
pub enum Need {
    /// A GPU adapter. Mesa's software one will do.
    Gpu,
    /// Published inputs, in the folder that `GLIDEFIELD_TEST_DATA` names.
    Data,
    /// A program on the `PATH`.
    Program(&'static str),
    /// The Python that the program runs scripts in.
    Python,
    /// Signals, or `fork`. Nothing can be installed to meet it, so it never fails a test.
    Unix,
    File(&'static str),
    /// What the faulty loader of `shim.rs` stands on: Mesa's software adapter, as Debian and Ubuntu install it.
    Shim,
}

pub struct Test {
    pub module: &'static str,
    pub name: &'static str,
    pub needs: &'static [Need],
    pub run: fn(),
}

inventory::collect!(Test);

/// `tests!([Need::Gpu]: first, second);` registers two functions. One that is not registered is dead code, and fails
/// the lint.
macro_rules! tests {
    ($needs:tt: $($name:ident),+ $(,)?) => {
        $(inventory::submit! {
            $crate::harness::Test { module: module_path!(), name: stringify!($name), needs: &$needs, run: $name }
        })+
    };
}

/// The folder of published inputs.
pub fn data() -> PathBuf {
    std::env::var_os("GLIDEFIELD_TEST_DATA").expect("the test is registered with Need::Data").into()
}

/// It is started, since Windows has a file of that name even where no Python is installed.
static HAS_PYTHON: LazyLock<bool> =
    LazyLock::new(|| Command::new(python_program()).arg("--version").output().is_ok_and(|ran| ran.status.success()));

impl Need {
    fn can_be_installed(self) -> bool {
        !matches!(self, Self::Data | Self::Unix)
    }

    fn unmet(self) -> Option<String> {
        match self {
            Self::Gpu => glidefield::device::Gpu::shared().is_err().then(|| "needs a GPU adapter".into()),
            Self::Data => {
                std::env::var_os("GLIDEFIELD_TEST_DATA").is_none().then(|| "needs GLIDEFIELD_TEST_DATA".into())
            }
            Self::Unix => (!cfg!(unix)).then(|| "needs Unix".into()),
            Self::File(path) => (!Path::new(path).exists()).then(|| format!("needs {path}")),
            Self::Shim => crate::shim::lavapipe().is_none().then(|| "needs mesa-vulkan-drivers".into()),
            Self::Program(name) => {
                let path = std::env::var_os("PATH").unwrap_or_default();
                let file = format!("{name}{}", std::env::consts::EXE_SUFFIX);
                (!std::env::split_paths(&path).any(|folder| folder.join(&file).is_file()))
                    .then(|| format!("needs {name}"))
            }
            Self::Python => (!*HAS_PYTHON).then(|| format!("needs {}", python_program().display())),
        }
    }
}

pub fn run() -> std::process::ExitCode {
    // Compiled kernels are kept from one run to the next, but not in the user's own folders.
    for (variable, folder) in [("GLIDEFIELD_CACHE", "cache"), ("MESA_SHADER_CACHE_DIR", "mesa")] {
        if std::env::var_os(variable).is_none() {
            // SAFETY: no other thread has been started.
            unsafe { std::env::set_var(variable, Path::new(env!("CARGO_TARGET_TMPDIR")).join(folder)) };
        }
    }
    // Under `nohup`, or in a background job, the programs that the tests signal would inherit these as ignored.
    #[cfg(unix)]
    for signal in [libc::SIGHUP, libc::SIGINT] {
        // SAFETY: this installs no handler.
        unsafe { libc::signal(signal, libc::SIG_DFL) };
    }
    let strict = std::env::var_os("GLIDEFIELD_TEST_STRICT").is_some();
    let trial = |test: &'static Test| {
        let name = format!("{}::{}", test.module.trim_start_matches("suite::"), test.name);
        let unmet = |installable: bool| {
            test.needs.iter().filter(|need| need.can_be_installed() == installable).find_map(|need| need.unmet())
        };
        match (unmet(true), unmet(false)) {
            (Some(reason), _) if strict && (cfg!(unix) || !test.needs.contains(&Need::Unix)) => {
                Trial::test(name, move || Err(reason.into()))
            }
            (Some(reason), _) | (_, Some(reason)) => {
                Trial::test(format!("{name} ({reason})"), move || Err(reason.into())).with_ignored_flag(true)
            }
            (None, None) => Trial::test(name, || {
                (test.run)();
                Ok(())
            }),
        }
    };
    let mut trials: Vec<Trial> = inventory::iter::<Test>.into_iter().map(trial).collect();
    trials.sort_by(|a, b| a.name().cmp(b.name()));
    libtest_mimic::run(&Arguments::from_args(), trials).exit_code()
}
