//! `convert`: read a pattern, and save it in another format.

use std::path::{Path, PathBuf};

use super::{BoardArgs, Failure, notice};
use crate::format::{self, Job};
use crate::model::Pattern;

#[derive(clap::Args)]
#[command(mut_args = hide_soup)]
pub struct Args {
    /// A pattern in any format
    #[arg(value_name = "IN")]
    input: PathBuf,
    /// A name that ends in .rle, .mc, .cells, .lif, .points or .png, with .gz after it to compress; - prints RLE
    #[arg(value_name = "OUT")]
    output: PathBuf,
    #[command(flatten)]
    board: BoardArgs,
}

/// Hides the board options that stand in for a file, in a command that needs one.
pub(super) fn hide_soup(option: clap::Arg) -> clap::Arg {
    let soup = ["random", "density", "seed"].contains(&option.get_id().as_str());
    option.hide(soup)
}

pub fn run(args: Args) -> Result<(), Failure> {
    format::check_destination(&args.output)?;
    let start = args.board.start(Some(&args.input))?;
    save(&start.pattern, &args.output)?;
    match start.job {
        Some(Job::GreenRed { .. }) => notice("the grid was saved, but no format holds its cell and its N"),
        Some(Job::Fold(_)) => notice("the dots were saved, but no format holds their folds"),
        Some(Job::Enhance) | None => {}
    }
    Ok(())
}

/// Saves `pattern`, and tells the user the notices.
pub(super) fn save(pattern: &Pattern, path: &Path) -> Result<(), Failure> {
    format::save(pattern, path)?.iter().for_each(|sentence| notice(&format!("{}: {sentence}", path.display())));
    Ok(())
}
