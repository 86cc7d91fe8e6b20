//! Cells to start from, and ways to compare them.

use glidefield_model::{Cells, Paint, Pattern, Point, Rect, Rule, Soup};

/// A soup of density 0.4, with its corner at (x, y).
pub fn soup(x: i64, y: i64, width: u64, height: u64, seed: u64) -> Soup {
    Soup { area: Rect::sized(Point::new(x, y), width, height).unwrap(), density: 0.4, seed }
}

/// Cells from rows such as `.o./..o/ooo`, with the corner at (0, 0).
pub fn picture(rows: &str) -> Cells {
    let row = |(y, row): (i64, &str)| -> Vec<Point> {
        (0..).zip(row.chars()).filter(|cell| cell.1 == 'o').map(|(x, _)| Point::new(x, y)).collect()
    };
    (0..).zip(rows.split('/')).flat_map(row).collect()
}

/// A soup in all the states of `rule`.
pub fn mixed(area: Soup, rule: &Rule) -> Cells {
    let mut cells = area.in_states(rule.states());
    // Enough live cells for births.
    cells.paint(&Soup { density: 0.15, seed: area.seed + 1, ..area }.cells(), Paint::Set);
    cells
}

/// Live cells at these points.
pub fn cells(points: &[(i64, i64)]) -> Cells {
    points.iter().map(|&(x, y)| Point::new(x, y)).collect()
}

/// The cells of a pattern that is not too large for blocks.
pub fn cells_of(pattern: &Pattern) -> Cells {
    pattern.body.cells().unwrap().into_owned()
}

/// The same shape with its corner at (0, 0).
pub fn shape(cells: &Cells) -> Cells {
    cells.bounds().map_or_else(Cells::new, |bounds| cells.translated(-bounds.min.x, -bounds.min.y))
}

/// The cells of `pattern` after `generations` on the reference engine.
#[cfg(feature = "engine")]
pub fn evolved(pattern: &Pattern, generations: u32) -> Cells {
    let mut board = glidefield_engine::Board::new(pattern, glidefield_engine::EngineKind::Reference).unwrap();
    board.advance(generations).unwrap();
    cells_of(&board.pattern().unwrap())
}
