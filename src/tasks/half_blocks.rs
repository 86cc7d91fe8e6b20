//! Cells as text, two rows to a line, so that they come out square in a terminal.

use glidefield_model::{Cells, Point, Rect};

/// The longest side, in cells, of the text picture that is drawn for a paper-folding puzzle.
const MAX_SIDE: u128 = 4096;

/// Draws the cells of `area` as lines of `▀`, `▄` and `█`, two rows of cells to a line, with no trailing blanks.
pub fn half_blocks(cells: &Cells, area: &Rect) -> Vec<String> {
    let shown = |x: i64, y: Option<i64>| y.is_some_and(|y| y <= area.max.y && cells.contains(Point::new(x, y)));
    let line = |y: i64| {
        let glyph = |x| match (shown(x, Some(y)), shown(x, y.checked_add(1))) {
            (false, false) => ' ',
            (true, false) => '▀',
            (false, true) => '▄',
            (true, true) => '█',
        };
        (area.min.x..=area.max.x).map(glyph).collect::<String>().trim_end().to_owned()
    };
    (area.min.y..=area.max.y).step_by(2).map(line).collect()
}

/// The rectangle to draw for the result of a paper-folding puzzle, whose live cells are `dots`: their bounding box,
/// extended up and left to (0, 0) if need be. `None` if there are no live cells, or the rectangle is too large to draw.
pub fn picture_area(dots: &Cells) -> Option<Rect> {
    let Rect { min, max } = dots.bounds()?;
    let area = Rect { min: Point::new(min.x.min(0), min.y.min(0)), max };
    (area.width().max(area.height()) <= MAX_SIDE).then_some(area)
}
