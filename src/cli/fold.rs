//! `fold`: fold a sheet to the end, and show what is left.

use std::path::PathBuf;

use glidefield_format::{Format, Puzzle};
use glidefield_model::{Cells, Point, Rect};
use glidefield_tasks::{fold, half_blocks, picture_area, read_letters};
use serde_json::json;

use super::{Failure, board, print_line};

#[derive(clap::Args)]
pub(super) struct Args {
    /// Dots x,y, a line each, then lines such as "fold along x=5"
    file: PathBuf,
    /// Print the counts, the text and the picture as JSON
    #[arg(long)]
    json: bool,
}

/// The `fold` command: makes every fold of a paper-folding puzzle. It prints the number of dots (live cells) after the
/// first fold and after the last, a picture of the dots, and any letters that they spell.
pub(super) fn run(args: Args) -> Result<(), Failure> {
    let loaded = board::load(&args.file, Some(Format::Sheet))?;
    let Some(Puzzle::Fold(folds)) = loaded.puzzle else { unreachable!("the reader demands a fold") };
    let mut dots = fold(&*loaded.pattern.body.cells()?, folds[0])?;
    drop(loaded.pattern);
    let after_first = dots.count();
    for &step in &folds[1..] {
        dots = fold(&dots, step)?;
    }
    let area = picture_area(&dots);
    let text = read_letters(&dots);
    if args.json {
        let picture = area.map(|area| rows(&dots, &area)).or(dots.is_empty().then(Vec::new));
        return Ok(print_line(
            json!({ "after_first": after_first, "dots": dots.count(), "text": text, "picture": picture }),
        )?);
    }
    let mut lines =
        vec![format!("dots after the first fold: {after_first}"), format!("dots after the last: {}", dots.count())];
    match area {
        Some(area) => lines.extend(half_blocks(&dots, &area)),
        None if dots.is_empty() => {}
        None => lines.push("the picture is more than 4096 cells a side, too large to draw".into()),
    }
    lines.extend(text.map(|text| format!("text: {text}")));
    Ok(print_line(lines.join("\n"))?)
}

/// Draws `area` as a string for each row, with `#` for each of the `dots` (live cells) and `.` elsewhere.
fn rows(dots: &Cells, area: &Rect) -> Vec<String> {
    let row = |y| (area.min.x..=area.max.x).map(|x| if dots.contains(Point::new(x, y)) { '#' } else { '.' }).collect();
    (area.min.y..=area.max.y).map(row).collect()
}
