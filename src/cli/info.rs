//! `info`: what a file holds, without stepping it.

use std::path::PathBuf;

use serde_json::{Value, json};

use super::report::{Counts, bounds_json, integer};
use super::terminal::printable;
use super::{Failure, board, print_line};
use crate::format::{Loaded, Puzzle};
use crate::model::rule::RuleSpec;
use crate::model::{Border, Bounds, Pattern, Topology};

#[derive(clap::Args)]
pub struct Args {
    /// A pattern in any format, or a zip archive of several to list
    file: PathBuf,
    /// Also look for .rule files in this folder
    #[arg(long, value_name = "DIR")]
    rules: Vec<PathBuf>,
    /// Print it as JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> Result<(), Failure> {
    let lines = match (board::load_under(&board::rules_in(&args.rules)?, &args.file, None), args.json) {
        (Ok(loaded), true) => vec![as_json(&loaded).to_string()],
        (Ok(loaded), false) => for_people(&loaded),
        (Err(Failure::Choice(_, names)), true) => vec![json!({ "format": "zip", "patterns": names }).to_string()],
        (Err(Failure::Choice(_, names)), false) => {
            names.iter().map(|name| args.file.join(name).display().to_string()).collect()
        }
        (Err(failure), _) => return Err(failure),
    };
    let lines = if args.json { lines } else { lines.iter().map(|line| printable(line)).collect() };
    Ok(print_line(lines.join("\n"))?)
}

fn border(board: &Topology) -> Option<Border> {
    match *board {
        Topology::Bounded { border, .. } => Some(border),
        _ => None,
    }
}

fn as_json(loaded: &Loaded) -> Value {
    let Pattern { setting, body, name, comments } = &loaded.pattern;
    let counts = Counts::of(setting, body);
    let mut fields = json!({
        "format": loaded.format.name(),
        "name": name,
        "rule": RuleSpec::of(setting).to_string(),
        "board": setting.topology.to_string(),
        "border": border(&setting.topology).map(|border| border.to_string()),
        "generation": integer(&setting.generation),
        
        "population": null, "background": u8::from(setting.background), "differing": null,
        "bounds": bounds_json(body.bounds().as_ref()),
        "comments": comments, });
    counts.fill_in(&mut fields);
    fields
}

fn for_people(loaded: &Loaded) -> Vec<String> {
    let Pattern { setting, body, name, comments } = &loaded.pattern;
    let known = setting
        .rule
        .known()
        .filter(|known| known.name != known.notation)
        .map(|known| format!(" ({})", known.name))
        .unwrap_or_default();
    let border = border(&setting.topology).map(|border| format!(", border {border}")).unwrap_or_default();
    let size = body.bounds().map(|Bounds { x, y, width, height }| format!("{width} × {height} from {x},{y}"));
    let puzzle = loaded.puzzle.as_ref().map(|puzzle| match puzzle {
        Puzzle::Enhance => "count the lit pixels, with `glidefield enhance`".to_owned(),
        Puzzle::GreenRed { cell, generations } => {
            format!("track {},{} to generation {generations}, with `glidefield green-red`", cell.x, cell.y)
        }
        Puzzle::Fold(folds) => format!("make {} folds, with `glidefield fold`", folds.len()),
    });
    let counts = Counts::of(setting, body);
    let fields = [
        ("format", Some(loaded.format.to_string())),
        ("name", name.clone()),
        ("rule", Some(format!("{}{known}", RuleSpec::of(setting)))),
        ("board", Some(format!("{}{border}", setting.topology))),
        ("generation", Some(setting.generation.to_string())),
        ("population", Some(counts.to_string())),
        ("states", counts.by_state()),
        ("size", Some(size.unwrap_or_else(|| "empty".into()))),
        ("job", puzzle),
    ];
    let remarks =
        comments.iter().enumerate().map(|(at, line)| (if at == 0 { "comments" } else { "" }, Some(line.clone())));
    let line = |(label, value): (&str, Option<String>)| Some(format!("{label:12}{}", value?).trim_end().to_owned());
    fields.into_iter().chain(remarks).filter_map(line).collect()
}
