//! Finding a pattern that turns into a given one.
//!
//! Each generation on the way has a variable for every cell that the parent could have reached, which is its box grown
//! by a cell a generation. So the result is exact on the whole plane, and a spark may stray outside the box and die.

use std::time::Duration;

use glidefield_model::{Cells, Pattern, Point, Rect};

use crate::drawing::{Drawing, grown, neighbourhood};
use crate::reference::{ReferenceRun, confirm};
use crate::reporter::{Coverage, Reporter};
use crate::sat::{Formula, FreeCell, Literal, smallest_first};
use crate::{FindError, Solution};

/// How long a parent with fewer cells is sought, once no patch of the best can be thinned.
const PATIENCE: Duration = Duration::from_secs(1);

/// The search for a pattern that turns into `child`, with nothing else on the plane. Those with few cells come first.
#[derive(Clone, Debug)]
pub struct Parent {
    /// What the parent must turn into.
    pub child: Pattern,
    /// How many generations that takes, at least 1.
    pub generations: u32,
    /// How many cells the parent may reach beyond the child's bounding box, or beyond the origin if it is empty.
    pub margin: u32,
}

/// The cells of one generation, row by row. Those outside the area are dead.
struct Layer {
    area: Rect,
    cells: Vec<Literal>,
}

impl Layer {
    fn at(&self, cell: Point) -> Literal {
        if !self.area.contains(cell) {
            return Literal::FALSE;
        }
        let Point { x, y } = cell.counted_from(self.area.min);
        self.cells[(y * self.area.width() as i64 + x) as usize]
    }
}

impl Parent {
    /// The usual number of cells by which a parent may reach beyond its child.
    pub const MARGIN: u32 = 2;

    pub(crate) fn solve(&self, reporter: &Reporter) -> Result<Coverage, FindError> {
        let child = Drawing::of(&self.child)?;
        if self.generations == 0 {
            return Err(FindError::refused("a parent is at least one generation back"));
        }
        let area = grown(child.core(), self.margin.into());
        let mut formula = Formula::new(&child);
        let mut unknown = 0;
        for generation in 0..self.generations {
            let reached = grown(area, generation.into());
            unknown += reached.width() * reached.height();
            formula.check_room(unknown, "take a smaller pattern, margin or number of generations")?;
        }
        let mut layer = Layer { area, cells: area.points().map(|_| formula.variable()).collect() };
        let free: Vec<_> = area.points().map(|place| FreeCell { place, variable: layer.at(place) }).collect();
        for generation in 1..=self.generations {
            let area = grown(layer.area, 1);
            let mut cells = Vec::new();
            for cell in area.points() {
                if reporter.should_stop() {
                    return Ok(Coverage::Partial);
                }
                let is_last = generation == self.generations;
                let next = if is_last { Literal::constant(child.live.contains(cell)) } else { formula.variable() };
                formula.follows_rule(
                    self.generations - (generation - 1),
                    neighbourhood(cell).map(|near| layer.at(near)),
                    next,
                );
                cells.push(next);
            }
            layer = Layer { area, cells };
        }
        smallest_first(formula, &free, &Cells::new(), PATIENCE, reporter, |cells| {
            let parent = child.pattern_at(self.generations, cells.iter());
            confirm(ReferenceRun::new(&parent)?.cells_at(self.generations.into())? == child.live)?;
            Ok(Solution::of(parent))
        })
    }
}
