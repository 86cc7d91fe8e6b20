//! MCell files: of Life, Generations and Larger than Life, and of any game for which a line `#GOLLY` names the rule.

use super::draft::Draft;
use super::error::ReadError;
use super::placing::Shape;
use super::runs::{Runs, States};
use super::text::{Text, after, is_blank, quoted};
use super::{Loaded, Placement};
use crate::model::{Grid, Join, Point, Rect, Topology};

pub(super) fn read(text: &mut Text<'_>, mut draft: Draft) -> Result<Loaded, ReadError> {
    let mut runs = Runs::new(States::Aged(2));
    // A game whose `#RULE` lines mean nothing to us.
    let (mut board, mut wraps, mut foreign, mut named) = (None, false, None, false);
    text.each(|line, read| {
        let tight = |tag: &'static str| Some((tag, after(line.trimmed(), tag)?));
        let known = ["#MCELL", "#RULE", "#L"].into_iter().find_map(tight);
        let (tag, rest) = known.or(line.trimmed().split_once(is_blank)).unwrap_or((line.trimmed(), ""));
        let value = rest.trim_matches(is_blank);
        match tag.to_ascii_uppercase().as_str() {
            "#GAME" if !["life", "generations", "larger than life"].contains(&value.to_ascii_lowercase().as_str()) => {
                let mistake = malformed!(
                    "MCell's game {} is not supported; only Life, Generations and Larger than Life are, unless #GOLLY names a rule",
                    quoted(value)
                );
                foreign = Some(mistake.on_line(line.number));
            }
            "#MCELL" => draft.after_signature(rest, line)?,
            "#RULE" if named || foreign.is_some() => {}
            "#RULE" | "#GOLLY" => {
                named = tag.eq_ignore_ascii_case("#GOLLY");
                draft.state_rule(value, line.number);
            }
            "#BOARD" => board = Some(value.parse::<Topology>()?.size()),
            "#WRAP" => wraps = value != "0",
            "#L" => {
                foreign.take_if(|_| !named).map_or(Ok(()), Err)?;
                (runs.pen.read, runs.states) = (read, States::Aged(draft.count_states()?));
                runs.feed(line, line.text.trim_end_matches(is_blank).len() - rest.len())?;
            }
            "#D" | "#C" | "#N" => draft.marked_comment(line.trimmed(), line)?,
            "#DIV" if value.contains("act=1") && !value.contains("#SYSTEM") => {
                draft.left_out(format!(
                    "line {} adds or removes cells as the pattern runs, and was not used",
                    line.number
                ));
            }
            // The rest are settings of MCell's own window.
            tag if tag.starts_with('#') => {}
            _ => {
                return Err(malformed!("expected a line that starts with #, found {}", quoted(tag)));
            }
        }
        Ok(())
    })?;
    foreign.filter(|_| !named).map_or(Ok(()), Err)?;
    if runs.dangles() {
        return Err(malformed!("the data stop after a count; the file is cut short"));
    }
    let shape = Shape { drawn: None, ..runs.pen.finish()? };
    let Some((Some(width), Some(height))) = board else { return draft.finish_shape(shape) };
    let join = if wraps { Join::Torus { shift_x: 0, shift_y: 0 } } else { Join::Plane };
    let grid = Topology::Grid(Grid { width, height, join });
    draft.extras.board = Some(grid);
    let corner = shape.bounds().map_or_else(Point::default, |cells| corner(&grid.extent(), &cells));
    draft.finish(shape.at(&corner.into(), &grid)?, Placement::Loose { corner, size: None, frame: None })
}

/// Where the file's first column and row go. Golly rounds the margin up, and adds it to any that the file has.
fn corner(board: &Rect, cells: &Rect) -> Point {
    let along = |start: i64, side: u128, first: i64, length: u128| {
        let room = side.saturating_sub(length) as i64;
        start + ((room + 1) / 2).min(room.saturating_sub(first.max(0)))
    };
    Point::new(
        along(board.min.x, board.width(), cells.min.x.min(1 << 62), cells.width()),
        along(board.min.y, board.height(), cells.min.y.min(1 << 62), cells.height()),
    )
}
