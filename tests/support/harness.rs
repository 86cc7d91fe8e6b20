//! Runs the registered tests. One whose need is not met is listed as ignored, with the reason.
//!
//! | Variable | Effect |
//! | --- | --- |
//! | `GLIDEFIELD_TEST_STRICT` | A missing adapter or program fails the test. `scripts/test` sets it |
//! | `GLIDEFIELD_TEST_LONG` | The exhaustive sweeps run too. `scripts/test-long` sets it |
//! | `GLIDEFIELD_TEST_TIMES` | The time of each test is printed |

use std::path::Path;
use std::process::ExitCode;
use std::time::Instant;

use libtest_mimic::{Arguments, Trial};
use tempfile::TempDir;

use crate::deadline::Deadline;
use crate::{Need, files};

/// A test, as `#[test]` registers it.
pub struct Test {
    /// The path of its module, from the name of its crate.
    pub module: &'static str,
    /// The name of its function.
    pub name: &'static str,
    /// What it cannot run without.
    pub needs: &'static [Need],
    /// Its function, which panics to fail.
    pub run: fn(),
}

inventory::collect!(Test);

/// What `#[test]` expands to.
#[macro_export]
macro_rules! register {
    ($name:ident, [$($need:ident $(($($argument:expr),+))?),*]) => {
        $crate::inventory::submit! {
            $crate::Test {
                module: module_path!(),
                name: stringify!($name),
                needs: &[$($crate::Need::$need $(($($argument),+))?),*],
                run: $name,
            }
        }
    };
}

/// Whether the sweeps are to be exhaustive.
pub fn is_long_run() -> bool {
    std::env::var_os("GLIDEFIELD_TEST_LONG").is_some()
}

/// Runs the tests that the command line selects.
pub fn main() -> ExitCode {
    // A verdict on a kernel must not outlive the run, or the next run would skip the kernel's proof.
    let verdicts = TempDir::new().expect("there is a temporary folder");
    set_unless_given("GLIDEFIELD_CACHE", verdicts.path());
    // The driver's compiled shaders are kept from one run to the next, but not in the user's own folders.
    set_unless_given("MESA_SHADER_CACHE_DIR", &files::scratch().join("mesa"));
    // Under `nohup`, or in a background job, the programs that the tests signal would inherit these as ignored.
    #[cfg(unix)]
    for signal in [libc::SIGHUP, libc::SIGINT] {
        // SAFETY: this installs no handler.
        unsafe { libc::signal(signal, libc::SIG_DFL) };
    }

    let arguments = Arguments::from_args();
    let mut trials: Vec<Trial> = inventory::iter::<Test>.into_iter().map(|test| trial(test, &arguments)).collect();
    assert!(
        !trials.is_empty(),
        "no test is registered: the crate lacks `#[macro_use] extern crate glidefield_testing`"
    );
    trials.sort_by(|a, b| a.name().cmp(b.name()));
    libtest_mimic::run(&arguments, trials).exit_code()
}

fn set_unless_given(variable: &str, folder: &Path) {
    if std::env::var_os(variable).is_none() {
        // SAFETY: no other thread has been started.
        unsafe { std::env::set_var(variable, folder) };
    }
}

fn trial(test: &'static Test, arguments: &Arguments) -> Trial {
    let modules = test.module.split("::").skip(1);
    let name = modules.chain([test.name]).collect::<Vec<_>>().join("::");
    let runnable = Trial::test(name.clone(), {
        let name = name.clone();
        move || {
            run(test, &name);
            Ok(())
        }
    });
    // Finding out about a need may open an adapter, or start a program.
    if arguments.is_filtered_out(&runnable) {
        return runnable;
    }
    let unmet: Vec<Need> = test.needs.iter().copied().filter(|need| !need.is_met()).collect();
    if unmet.is_empty() {
        return runnable;
    }
    let reason = format!("needs {}", unmet.iter().map(|need| need.name()).collect::<Vec<_>>().join(" and "));
    if std::env::var_os("GLIDEFIELD_TEST_STRICT").is_some() && unmet.iter().all(|need| need.can_be_installed()) {
        return Trial::test(name, move || Err(reason.into()));
    }
    Trial::test(format!("{name} ({reason})"), move || Err(reason.into())).with_ignored_flag(true)
}

fn run(test: &Test, name: &str) {
    let _deadline = Deadline::start(name);
    let began = Instant::now();
    (test.run)();
    if std::env::var_os("GLIDEFIELD_TEST_TIMES").is_some() {
        eprintln!("{:.2} s {}::{}", began.elapsed().as_secs_f64(), test.module, test.name);
    }
}
