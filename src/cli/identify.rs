//! `identify`: what a pattern is.

use std::path::PathBuf;

use serde_json::{Map, Value, json};

use super::{BoardArgs, EngineArgs, Failure, print_line, values};
use crate::analysis::{Identity, budget_for, identify};
use crate::engine::{Cancel, Options};
use crate::model::Pattern;

#[derive(clap::Args)]
pub struct Args {
    /// A pattern in any format
    #[arg(required_unless_present = "random")]
    file: Option<PathBuf>,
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
    let (start, options) = (args.board.start(args.file.as_deref())?, args.engine.options());
    let pattern = match start.soup {
        // An engine makes a soup within its memory cap.
        Some(_) => {
            Pattern { body: start.open(&Options { only_read: true, ..options.clone() })?.snapshot()?, ..start.pattern }
        }
        None => start.pattern,
    };
    let budget = args.generations.unwrap_or_else(|| budget_for(&pattern));
    let identity = identify(&pattern, budget, &options, &Cancel::default())?;
    if args.json {
        return Ok(print_line(as_json(&identity))?);
    }
    Ok(print_line(identity.describe(&pattern.setting.rule))?)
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
