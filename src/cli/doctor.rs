//! `doctor`: tests the step kernels on each adapter, and prints what a bug report needs.

use super::{Failure, interrupt, notice, print_line};
use crate::doctor::{self, Finding};
use crate::engine::{Notices, Options};

#[derive(clap::Args)]
pub struct Args {
    /// Print a line of JSON for each check, and for each fact
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> Result<(), Failure> {
    let options = Options { notices: Some(Notices::to(notice)), tuning: super::board::tuning(), ..Options::default() };
    let (cancel, mut failures, mut printed) = (interrupt(), 0, Ok(()));
    doctor::examine(&options, &cancel, |finding: Finding| {
        failures += usize::from(finding.is_failure());
        if let Err(error) = if args.json { print_line(finding.json()) } else { print_line(finding) } {
            printed = Err(error);
            cancel.cancel();
        }
    });
    printed?;
    match failures {
        _ if cancel.is_cancelled() => Err(Failure::Interrupted),
        0 => Ok(()),
        1 => Err(Failure::message("a check failed")),
        _ => Err(Failure::message(format!("{failures} checks failed"))),
    }
}
