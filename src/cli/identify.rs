//! `identify`: what a pattern is.

use std::path::PathBuf;

use glidefield_analysis::{MAX_GENERATIONS, Measures, budget_for, examine};
use glidefield_engine::{Cancel, Options};
use glidefield_model::Pattern;
use glidefield_tasks::Start;

use super::batch::{self, BoardLabel};
use super::{BoardArgs, EngineArgs, Failure, print_line, values};

#[derive(clap::Args)]
pub(super) struct Args {
    /// Patterns in any format. Each is tried under each --rule
    #[arg(value_name = "FILE", required_unless_present = "random")]
    files: Vec<PathBuf>,
    /// The most generations to watch, up to 2^26 [default: 65536, and fewer for a pattern of over 16384 cells]
    #[arg(long, short, value_name = "N", value_parser = budget)]
    generations: Option<u64>,
    /// Print the answer as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    board: BoardArgs,
    #[command(flatten)]
    engine: EngineArgs,
}

/// Parses `--generations`, the most generations to watch a pattern for, and refuses more than `MAX_GENERATIONS`.
fn budget(text: &str) -> Result<u64, String> {
    let generations = values::count(text)?;
    if generations > MAX_GENERATIONS {
        return Err(format!("expected at most 2^{}", MAX_GENERATIONS.ilog2()));
    }
    Ok(generations)
}

pub(super) fn run(args: Args) -> Result<(), Failure> {
    batch::each_board(&args.files, &args.board, |start, label| identify_board(&args, start, label))
}

/// Runs the board `start` to tell what it is, such as an oscillator or a spaceship, and prints the answer as text or
/// JSON. `label` names the board's file and rule.
fn identify_board(args: &Args, start: Start, label: &BoardLabel) -> Result<(), Failure> {
    let options = args.engine.options();
    // `start.soup` is a random fill that has yet to be generated.
    let pattern = match start.soup {
        // Have an engine generate the board's random cells, because an engine keeps within the memory limit.
        Some(_) => Pattern {
            body: start.open(&Options { only_read: true, ..options.clone() })?.engine.snapshot()?,
            ..start.pattern
        },
        None => start.pattern,
    };
    // `budget` limits how long the pattern is watched.
    let budget = args.generations.unwrap_or_else(|| budget_for(&pattern));
    // `inventory` lists the objects that the pattern settles into.
    let (identity, inventory) = examine(&pattern, budget, &options, &Cancel::default())?;
    let measures = Measures::of(&pattern, &identity, &options, &Cancel::default())?;
    if args.json {
        return Ok(print_line(label.json(identity.json(inventory.as_ref(), measures.as_ref())))?);
    }
    let mut lines = vec![identity.describe(&pattern.setting.rule)];
    if let Some(measures) = measures {
        lines.extend(measures.table().into_iter().map(|(name, value)| format!("{name} {value}")));
        lines.extend(measures.period_map.and_then(|map| map.picture()));
    }
    Ok(print_line(label.text(lines.join("\n")))?)
}
