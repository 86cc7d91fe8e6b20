//! Small pictures of loose cells, made on the CPU: thumbnails, and the preview of a paste.

use glidefield_model::rule::Rgb;
use glidefield_model::{Cells, Rect, Rule};

use super::Theme;
use super::layout::{SQRT_3, triangle_at};

/// A small picture of some cells, made on the CPU. Each pixel covers 2^`shift` × 2^`shift` cells.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Raster {
    /// The base-2 logarithm of the cells that a pixel is wide.
    pub shift: u32,
    /// Pixels across.
    pub width: usize,
    /// Pixels down.
    pub height: usize,
    /// The brightness of each pixel, row by row: 0 if it holds no cell, and otherwise higher the more cells it holds.
    pub shades: Vec<u8>,
    /// Row by row, the colour of one of each pixel's cells. It is empty unless there are more than two states.
    pub colours: Vec<Rgb>,
    /// If the picture was [redrawn in triangles](Self::in_triangles), the width and height that it had before.
    pub triangles: Option<[usize; 2]>,
}

impl Raster {
    /// The shade of a pixel that holds one cell among very many.
    pub const FAINTEST: u8 = 170;

    /// Draws the `cells` that lie within `area`, zoomed out by the least power of two at which neither side exceeds
    /// `longest` pixels. `rule` gives the colours, if it has more than two states.
    pub fn new(cells: &Cells, area: &Rect, longest: usize, rule: &Rule) -> Self {
        let shift = area.width().max(area.height()).div_ceil(longest as u128).next_power_of_two().ilog2();
        let [width, height] = [area.width(), area.height()].map(|side| side.div_ceil(1 << shift) as usize);
        let mut counts = vec![0u32; width * height];
        let state_colours = rule.colours();
        let mut colours = vec![[0; 3]; if state_colours.len() > 2 { width * height } else { 0 }];
        // When a pixel is 8 or more cells wide, count 8 cells of a row at once, all in the pixel of the first live one.
        let run_mask = if shift >= 3 { 0xff } else { 1 };
        for (pos, block) in cells.blocks() {
            for (y, mut row) in (0..).zip(block.iter().copied()) {
                while row != 0 {
                    let x = row.trailing_zeros();
                    let cell = pos.origin().offset(x.into(), y);
                    if area.contains(cell) {
                        let along = |at: i64, from: i64| (u128::from(at.abs_diff(from)) >> shift) as usize;
                        let pixel = along(cell.y, area.min.y) * width + along(cell.x, area.min.x);
                        if let Some(colour) = colours.get_mut(pixel)
                            && counts[pixel] == 0
                        {
                            *colour = state_colours[usize::from(cells.state(cell))];
                        }
                        counts[pixel] = counts[pixel].saturating_add((row >> x & run_mask).count_ones());
                    }
                    row &= !(run_mask << x);
                }
            }
        }
        let shade = |count: u32| match count {
            0 => 0,
            _ => (f64::from(Self::FAINTEST) + 250.0 * f64::from(count) / f64::from(2 * shift).exp2()) as u8,
        };
        Self { shift, width, height, colours, shades: counts.into_iter().map(shade).collect(), triangles: None }
    }

    /// This picture of cells under `rule`, with the colours of its states as `theme` shows them.
    pub fn in_theme(mut self, theme: Theme, rule: &Rule) -> Self {
        for colour in &mut self.colours {
            *colour = theme.shade(rule, *colour);
        }
        self
    }

    /// This picture with each pixel redrawn as an equilateral triangle, in about `longest` pixels a side at most. The
    /// result covers half a column more on each side, into which the outer triangles reach.
    pub fn in_triangles(&self, first_points_down: bool, longest: usize) -> Self {
        /// The most pixels from one column to the next.
        const WIDEST_COLUMN: f64 = 64.0;
        let columns = self.width as f64 + 1.0;
        let rows = self.height as f64;
        let scale = (longest as f64 / columns.max(rows * SQRT_3)).clamp(1.0, WIDEST_COLUMN);
        let width = (columns * scale) as usize;
        let height = (rows * SQRT_3 * scale) as usize;
        let mut shades = vec![0; width * height];
        let mut colours = vec![[0; 3]; if self.colours.is_empty() { 0 } else { width * height }];
        for (pixel, shade) in shades.iter_mut().enumerate() {
            let x = ((pixel % width) as f64 + 0.5) * columns / width as f64 - 0.5;
            let y = ((pixel / width) as f64 + 0.5) * rows / height as f64;
            let [column, row] = triangle_at([x, y], first_points_down);
            if !(0.0..self.width as f64).contains(&column) {
                continue;
            }
            let source = row as usize * self.width + column as usize;
            *shade = self.shades[source];
            if let Some(&colour) = self.colours.get(source) {
                colours[pixel] = colour;
            }
        }
        Self { shift: self.shift, width, height, shades, colours, triangles: Some([self.width, self.height]) }
    }
}
