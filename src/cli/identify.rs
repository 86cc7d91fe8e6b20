//! `identify`: what a pattern is.

use std::path::PathBuf;

use serde_json::{Map, Value, json};

use super::batch::{self, Label};
use super::{BoardArgs, EngineArgs, Failure, print_line, values};
use crate::analysis::{Identity, budget_for, examine};
use crate::engine::{Cancel, Options};
use crate::model::Pattern;
use crate::tasks::Start;

#[derive(clap::Args)]
pub struct Args {
    /// Patterns in any format. Each is tried under each --rule
    #[arg(value_name = "FILE", required_unless_present = "random")]
    files: Vec<PathBuf>,
    /// The most generations to look ahead [default: 65536, and fewer for a pattern of over 16384 cells]
    #[arg(long, short, value_name = "N", value_parser = values::count)]
    generations: Option<u64>,
    /// Print the answer as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    board: BoardArgs,
    #[command(flatten)]
    engine: EngineArgs,
}

pub fn run(args: Args) -> Result<(), Failure> {
    batch::each_board(&args.files, &args.board, |start, label| tell(&args, start, label))
}

fn tell(args: &Args, start: Start, label: &Label) -> Result<(), Failure> {
    let options = args.engine.options();
    let pattern = match start.soup {
        // An engine makes a soup within its memory cap.
        Some(_) => {
            Pattern { body: start.open(&Options { only_read: true, ..options.clone() })?.snapshot()?, ..start.pattern }
        }
        None => start.pattern,
    };
    let budget = args.generations.unwrap_or_else(|| budget_for(&pattern));
    let (identity, inventory) = examine(&pattern, budget, &options, &Cancel::default())?;
    if args.json {
        let mut answer = as_json(&identity);
        for sort in inventory.iter().flat_map(|inventory| &inventory.sorts).filter(|sort| sort.apgcode.is_none()) {
            answer["constellations"][sort.name.unwrap_or_default()] = sort.count().into();
        }
        return Ok(print_line(label.json(answer))?);
    }
    Ok(print_line(label.text(identity.describe(&pattern.setting.rule)))?)
}

fn as_json(identity: &Identity) -> Value {
    let kind = identity.kind();
    let mut answer = match identity {
        Identity::Repeats { period, displacement, apgcode } => {
            json!({ "kind": kind, "period": period, "displacement": [displacement.x, displacement.y], "apgcode": apgcode })
        }
        Identity::Dies { lifespan } => json!({ "kind": kind, "lifespan": lifespan }),
        Identity::Settles { lifespan, population, census } => {
            let objects = census.as_ref().map(|census| {
                census.iter().map(|(apgcode, count)| (apgcode.clone(), json!(count))).collect::<Map<_, _>>()
            });
            json!({ "kind": kind, "lifespan": lifespan, "population": population, "objects": objects })
        }
        Identity::Becomes { lifespan, population, period, displacement } => json!({
            "kind": kind, "lifespan": lifespan, "population": population, "objects": null,
            "period": period, "displacement": [displacement.x, displacement.y],
        }),
        Identity::Grows { period, since, generations } => {
            json!({ "kind": kind, "period": period, "since": since, "generations": generations })
        }
        Identity::Falls { generation, population, generations } => {
            let fall = json!({ "generation": generation, "population": population });
            json!({ "kind": kind, "generations": generations, "fall": fall })
        }
        Identity::Unknown { generations } => json!({ "kind": kind, "generations": generations }),
    };
    if let Some(speed) = identity.speed() {
        answer["speed"] = speed.into();
    }
    answer
}
