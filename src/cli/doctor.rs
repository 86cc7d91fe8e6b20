//! `doctor`: tests the kernels on each adapter, and prints what a bug report needs.

use std::process::Command;
use std::time::Duration;

use glidefield_doctor::{self as doctor, ExaminationPlan, Finding};
use glidefield_engine::Options;

use super::{Failure, interrupt, notice, print_line};

#[derive(clap::Args)]
#[command(after_help = "To report a fault or a slow GPU, run `glidefield doctor --full > doctor.txt 2>&1` \
                  and attach that file.")]
pub(super) struct Args {
    /// Also time the adapter beside the CPU under each kind of rule, and compare the results. This takes some minutes
    #[arg(long)]
    full: bool,
    /// End --full within this many seconds, and list what there was no time for
    #[arg(long, value_name = "S", default_value_t = 480, requires = "full")]
    #[arg(value_parser = clap::value_parser!(u32).range(1..))]
    seconds: u32,
    /// Run only the steps of --full whose names contain one of these, such as range or search
    #[arg(long, value_name = "TEXT,…", value_delimiter = ',', requires = "full")]
    only: Vec<String>,
    /// Print a line of JSON for each check, measurement and fact
    #[arg(long)]
    json: bool,
    /// Be the process in which --full runs its steps
    #[arg(long, hide = true, conflicts_with = "full")]
    worker: bool,
}

/// The `doctor` command: tests each graphics adapter, prints a line for each result, and fails if any check did. With
/// `--worker` it is instead the child process in which `--full` runs its tests. `verbosity` is the number of `-v`
/// options, which is passed on to that child.
pub(super) fn run(args: Args, verbosity: u8) -> Result<(), Failure> {
    let options = Options { tuning: super::board::tuning(), ..Options::default() };
    if args.worker {
        return Ok(doctor::serve(&options)?);
    }
    let cancel = interrupt();
    let mut failures = 0;
    let mut skipped = 0;
    let mut printed = Ok(());
    let report = |finding: Finding| {
        failures += usize::from(finding.is_failure());
        skipped += usize::from(finding.is_skipped());
        let written = if args.json { print_line(finding.json()) } else { print_line(finding) };
        if let Err(error) = written {
            printed = Err(error);
            cancel.cancel();
        }
    };
    if args.full {
        let program = std::env::current_exe()?;
        let worker_command = || {
            let mut command = Command::new(&program);
            command.args(["doctor", "--worker"]).args(vec!["--verbose"; verbosity.into()]);
            command
        };
        let time = Duration::from_secs(args.seconds.into());
        doctor::examine_fully(
            &ExaminationPlan { worker_command: &worker_command, time, only: &args.only },
            &cancel,
            report,
        );
    } else {
        doctor::examine(&options, &cancel, report);
    }
    printed?;
    if skipped > 0 {
        notice(&format!("time did not allow {skipped} of the steps; --seconds gives more"));
    }
    if cancel.is_cancelled() {
        return Err(Failure::Interrupted);
    }
    match failures {
        0 => Ok(()),
        1 => Err(Failure::message("a check failed")),
        _ => Err(Failure::message(format!("{failures} checks failed"))),
    }
}
