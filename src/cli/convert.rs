//! `convert`: read a pattern, and save it in another format.

use std::path::PathBuf;

use glidefield_format::{Destination, Puzzle};
use glidefield_model::Rule;

use super::{BoardArgs, Failure, notice, output};

#[derive(clap::Args)]
#[command(override_usage = "glidefield convert [OPTIONS] [IN] OUT")]
pub(super) struct Args {
    /// IN is a pattern in any format, and is left out with --random. OUT is a name that ends in .rle, .mc, .cells,
    /// .lif, .points or .png, with .gz after it to compress; - prints RLE
    #[arg(value_name = "[IN] OUT", required = true)]
    names: Vec<PathBuf>,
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

/// The `convert` command: reads a pattern or makes a random one, applies any new name and comments, and saves it in the
/// format of the output's extension. If the input was a puzzle, a notice says which parts of the puzzle could not be
/// saved.
pub(super) fn run(args: Args) -> Result<(), Failure> {
    // IN and OUT arrive as one list, because clap cannot make the first of two positional arguments optional if an
    // option may stand between them.
    let (input, output) = match &args.names[..] {
        [input, output] => (Some(input.as_path()), output),
        [output] if args.board.is_random() => (None, output),
        _ => return Err(Failure::Usage("convert takes two names, IN and OUT; or OUT alone, with --random".into())),
    };
    Destination::named(output)?.check(&Rule::default())?;
    let mut start = args.board.start(input)?;
    let puzzle = start.puzzle.take();
    start.pattern.name = args.name.or(start.pattern.name.take());
    if args.drop_comments {
        start.pattern.comments.clear();
    }
    start.pattern.comments.extend(args.comment);
    output::save(&start.into_pattern()?, output)?;
    match puzzle {
        Some(Puzzle::GreenRed { .. }) => notice("the grid was saved, but no format holds its cell and its N"),
        Some(Puzzle::Fold(_)) => notice("the dots were saved, but no format holds their folds"),
        Some(Puzzle::Enhance) | None => {}
    }
    Ok(())
}
