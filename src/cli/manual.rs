//! `completions` and `man`: both made from the same definitions as `--help`, so they cannot fall behind it.

use std::io::{self, Write};
use std::path::PathBuf;

use clap::CommandFactory;

use super::{Cli, Failure};

#[derive(clap::Args)]
pub(super) struct Completions {
    /// The shell
    shell: clap_complete::Shell,
}

#[derive(clap::Args)]
pub(super) struct Man {
    /// Write glidefield.1, and a page for each command, into this folder
    #[arg(long, value_name = "DIR")]
    into: Option<PathBuf>,
}

/// The `completions` command: prints the script that completes glidefield's commands and options in the chosen shell.
pub(super) fn completions(args: Completions) -> Result<(), Failure> {
    // Write the shell's completion script to a buffer first, and not to standard output: `generate` panics if it cannot
    // write, as to a closed pipe.
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut Cli::command(), "glidefield", &mut script);
    Ok(io::stdout().write_all(&script)?)
}

/// The `man` command: prints the main manual page, or with `--into`, writes a page for each command into a folder.
pub(super) fn man(args: Man) -> Result<(), Failure> {
    let Some(folder) = args.into else { return Ok(clap_mangen::Man::new(Cli::command()).render(&mut io::stdout())?) };
    std::fs::create_dir_all(&folder)
        .and_then(|()| clap_mangen::generate_to(Cli::command(), &folder))
        .map_err(|error| Failure::message(format!("cannot write to {}: {error}", folder.display())))
}
