//! `enhance`: a run of an image-enhancement input, which is an ordinary board.

use std::path::PathBuf;

use glidefield_format::Format;
use glidefield_process::notices::Notices;
use glidefield_tasks::BoardOptions;

use super::batch::BoardLabel;
use super::run::Reporting;
use super::{EngineArgs, Failure, board, values};

#[derive(clap::Args)]
pub(super) struct Args {
    /// A table of 512 . and #, a blank line, and an image
    file: PathBuf,
    /// The steps after which to count
    #[arg(long, value_name = "N[,N…]", default_value = "2,50", value_delimiter = ',', value_parser = values::span)]
    #[arg(allow_negative_numbers = true)]
    steps: Vec<values::CountRange>,
    #[command(flatten)]
    reporting: Reporting,
    #[command(flatten)]
    engine: EngineArgs,
}

/// The `enhance` command: reads an image with its 512-entry rule, and reports the lit pixels after each of `--steps`.
pub(super) fn run(args: Args) -> Result<(), Failure> {
    let loaded = board::load(&args.file, Some(Format::Enhancement))?;
    let start = BoardOptions::default().start(Some(loaded), &Notices::default())?;
    args.reporting.begin(&start)?;
    // `false`: this is the only board, so its reports need not name the file and rule.
    let label = BoardLabel::new(Some(&args.file), &start.pattern.setting, false);
    args.reporting.run(start, &label, &args.engine, &args.steps)
}
