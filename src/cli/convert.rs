//! `convert`: read a pattern, and save it in another format.

use std::path::PathBuf;

use super::{BoardArgs, Failure, notice, output};
use crate::format::{self, Puzzle};

#[derive(clap::Args)]
#[command(allow_missing_positional = true)]
pub struct Args {
    /// A pattern in any format
    #[arg(value_name = "IN", required_unless_present = "random")]
    input: Option<PathBuf>,
    /// A name that ends in .rle, .mc, .cells, .lif, .points or .png, with .gz after it to compress; - prints RLE
    #[arg(value_name = "OUT")]
    output: PathBuf,
    /// Give the pattern this name
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    name: Option<String>,
    /// Add a comment after the pattern's own. It may be repeated
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    comment: Vec<String>,
    /// Leave out the pattern's own comments
    #[arg(long)]
    drop_comments: bool,
    #[command(flatten)]
    board: BoardArgs,
}

pub fn run(args: Args) -> Result<(), Failure> {
    format::check_destination(&args.output)?;
    let mut start = args.board.start(args.input.as_deref())?;
    output::spare_input(args.input.as_deref(), &start, Some(&args.output))?;
    let puzzle = start.puzzle.take();
    start.pattern.name = args.name.or(start.pattern.name.take());
    if args.drop_comments {
        start.pattern.comments.clear();
    }
    start.pattern.comments.extend(args.comment);
    output::save(&start.into_pattern()?, &args.output)?;
    match puzzle {
        Some(Puzzle::GreenRed { .. }) => notice("the grid was saved, but no format holds its cell and its N"),
        Some(Puzzle::Fold(_)) => notice("the dots were saved, but no format holds their folds"),
        Some(Puzzle::Enhance) | None => {}
    }
    Ok(())
}
