//! `info`: what a file holds, without stepping it.

use std::path::{Path, PathBuf};

use glidefield_format::viewer::is_frame_note;
use glidefield_format::{Files, Loaded, Puzzle};
use glidefield_model::rule::RuleSpec;
use glidefield_model::{Border, Bounds, Pattern, Topology};
use serde_json::{Value, json};

use super::batch::Failures;
use super::report::{CellCounts, bounds_json, integer};
use super::terminal::printable;
use super::{Failure, board, print_line};

#[derive(clap::Args)]
pub(super) struct Args {
    /// Patterns in any format, or zip archives of several to list
    #[arg(value_name = "FILE", required = true)]
    files: Vec<PathBuf>,
    /// Also look for .rule files in this folder
    #[arg(long, value_name = "DIR")]
    rules: Vec<PathBuf>,
    /// Print it as JSON
    #[arg(long)]
    json: bool,
}

/// The `info` command: describes each file. A file that cannot be read is reported, and the rest are still described.
pub(super) fn run(args: Args) -> Result<(), Failure> {
    let files = board::files_with(&args.rules)?;
    if let [file] = &args.files[..] {
        return describe_file(&args, file, &files);
    }
    let mut failures = Failures::default();
    for file in &args.files {
        failures.note(describe_file(&args, file, &files), &[board::input_name(file)])?;
    }
    failures.outcome()
}

/// Prints what `file` holds, as text or JSON, reading it through `files`. For an archive of several patterns it lists
/// their names. The file's own name is included only if the command was given several files.
fn describe_file(args: &Args, file: &Path, files: &Files) -> Result<(), Failure> {
    let name = (args.files.len() > 1).then(|| file.display().to_string());
    let named = |mut fields: Value| {
        if let (Some(name), Some(fields)) = (&name, fields.as_object_mut()) {
            fields.shift_insert(0, "file".into(), name.clone().into());
            fields.entry("rule").or_insert(Value::Null);
        }
        fields.to_string()
    };
    let mut lines = match (files.read_path(file, None).map_err(Failure::from), args.json) {
        (Ok(loaded), true) => return Ok(print_line(named(as_json(&loaded)))?),
        (Err(Failure::Choice(_, names)), true) => {
            return Ok(print_line(named(json!({ "format": "zip", "patterns": names })))?);
        }
        (Ok(loaded), false) => for_people(&loaded),
        (Err(Failure::Choice(_, names)), false) => {
            names.iter().map(|name| file.join(name).display().to_string()).collect()
        }
        (Err(failure), _) => return Err(failure),
    };
    if let Some(name) = name {
        lines.insert(0, format!("{:12}{name}", "file"));
        lines.push(String::new());
    }
    Ok(print_line(lines.iter().map(|line| printable(line)).collect::<Vec<_>>().join("\n"))?)
}

/// What lies outside a bounded rectangular board, or `None` for any other topology.
fn border(board: &Topology) -> Option<Border> {
    match *board {
        Topology::Bounded { border, .. } => Some(border),
        _ => None,
    }
}

/// The comments that stand in the file.
fn comments_of(loaded: &Loaded) -> Vec<String> {
    loaded.pattern.comments.iter().filter(|comment| !is_frame_note(comment)).cloned().collect()
}

/// The format, rule, board, counts, bounds and comments of a loaded file, as a JSON object.
fn as_json(loaded: &Loaded) -> Value {
    let Pattern { setting, body, name, .. } = &loaded.pattern;
    let counts = CellCounts::of(setting, body);
    // The two nulls are placeholders that fix the order of the JSON object's keys. `fill_in` later sets them to the
    // population, and to the number of cells whose state differs from that of empty space (`differing`).
    let mut fields = json!({
        "format": loaded.format.name(),
        "name": name,
        "rule": RuleSpec::of(setting).to_string(),
        "board": setting.topology.to_string(),
        "border": border(&setting.topology).map(|border| border.to_string()),
        "generation": integer(&setting.signed_generation()),
        "population": null,
        "background": u8::from(setting.background),
        "differing": null,
        "bounds": bounds_json(body.bounds().as_ref()),
        "comments": comments_of(loaded),
    });
    counts.fill_in(&mut fields);
    fields
}

/// Describes a loaded file in lines of text, each a label and a value. Facts that the file lacks are left out.
fn for_people(loaded: &Loaded) -> Vec<String> {
    let Pattern { setting, body, name, .. } = &loaded.pattern;
    let comments = comments_of(loaded);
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
    let counts = CellCounts::of(setting, body);
    let fields = [
        ("format", Some(loaded.format.to_string())),
        ("name", name.clone()),
        ("rule", Some(format!("{}{known}", RuleSpec::of(setting)))),
        ("board", Some(format!("{}{border}", setting.topology))),
        ("generation", Some(setting.signed_generation().to_string())),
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
