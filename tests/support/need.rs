//! What a test needs from the machine that runs it.

use std::path::Path;

/// Something without which a test cannot run. The test is then listed as ignored, with the reason.
#[derive(Clone, Copy)]
pub enum Need {
    /// A GPU adapter. Mesa's software one will do.
    #[cfg(feature = "gpu")]
    Gpu,
    /// The Python that the program runs scripts in.
    Python,
    /// A program on the `PATH`.
    Program(&'static str),
    /// A file at this path.
    File(&'static str),
    /// What the faulty Vulkan loader stands on: Mesa's software adapter, as Debian and Ubuntu install it.
    Shim,
    /// Published inputs, in the folder that `GLIDEFIELD_TEST_DATA` names.
    Data,
    /// Signals, or `fork`.
    Unix,
    /// AVX2, and the instructions that come with it.
    Avx2,
    /// Another feature of the processor or the adapter: its name, and a function that says whether this machine has it.
    Hardware(&'static str, fn() -> bool),
    /// The time for an exhaustive sweep, which only `scripts/test-long` takes.
    Long,
}

impl Need {
    /// Whether `scripts/test` installs it, so that its absence there is a fault.
    pub(crate) fn can_be_installed(self) -> bool {
        !matches!(self, Self::Data | Self::Unix | Self::Avx2 | Self::Hardware(..) | Self::Long)
    }

    pub(crate) fn is_met(self) -> bool {
        match self {
            #[cfg(feature = "gpu")]
            Self::Gpu => glidefield_device::Gpu::shared().is_ok(),
            // It is started, since Windows has a file of that name even where no Python is installed.
            Self::Python => {
                let usual = if cfg!(windows) { "python" } else { "python3" };
                let program = std::env::var_os("GLIDEFIELD_PYTHON").unwrap_or(usual.into());
                let ran = std::process::Command::new(program).arg("--version").output();
                ran.is_ok_and(|ran| ran.status.success())
            }
            Self::Program(name) => {
                let path = std::env::var_os("PATH").unwrap_or_default();
                let file = format!("{name}{}", std::env::consts::EXE_SUFFIX);
                std::env::split_paths(&path).any(|folder| folder.join(&file).is_file())
            }
            Self::File(path) => Path::new(path).exists(),
            Self::Shim => crate::shim::lavapipe().is_some(),
            Self::Data => std::env::var_os("GLIDEFIELD_TEST_DATA").is_some(),
            Self::Unix => cfg!(unix),
            #[cfg(target_arch = "x86_64")]
            Self::Avx2 => is_x86_feature_detected!("avx2") && is_x86_feature_detected!("bmi2"),
            #[cfg(not(target_arch = "x86_64"))]
            Self::Avx2 => false,
            Self::Hardware(_, is_present) => is_present(),
            Self::Long => crate::is_long_run(),
        }
    }

    pub(crate) fn name(self) -> &'static str {
        match self {
            #[cfg(feature = "gpu")]
            Self::Gpu => "a GPU adapter",
            Self::Python => "Python",
            Self::Program(name) | Self::File(name) | Self::Hardware(name, _) => name,
            Self::Shim => "mesa-vulkan-drivers",
            Self::Data => "GLIDEFIELD_TEST_DATA",
            Self::Unix => "Unix",
            Self::Avx2 => "AVX2",
            Self::Long => "scripts/test-long",
        }
    }
}
