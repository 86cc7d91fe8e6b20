//! `green-red`: a run with a tracked cell, which skips ahead once the grid repeats.

use std::path::PathBuf;

use glidefield_engine as engine;
use glidefield_format::{Format, Puzzle};
use serde_json::json;

use super::{EngineArgs, Failure, board, print_line, progress, report};

#[derive(clap::Args)]
pub(super) struct Args {
    /// The size X, Y; then Y rows of X digits; then the cell and the last generation, x, y, N
    file: PathBuf,
    /// Print the count as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    engine: EngineArgs,
}

/// The `green-red` command: reads a Green vs. Red puzzle, and prints in how many generations its chosen cell is live
/// (green).
pub(super) fn run(args: Args) -> Result<(), Failure> {
    let loaded = board::load(&args.file, Some(Format::GreenRed))?;
    let Some(Puzzle::GreenRed { cell, generations }) = loaded.puzzle else {
        unreachable!("the reader demands the question")
    };
    let mut engine = engine::open(&loaded.pattern, &args.engine.options())?;
    engine.track(Some(cell))?;
    progress::advance(&mut *engine, &generations)?;
    let count = report::integer(&engine.tracked()?.unwrap_or_default());
    Ok(print_line(if args.json { json!({ "count": count }) } else { count })?)
}
