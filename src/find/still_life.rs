//! Completing a drawing to a still life, and telling which of its cells are not yet stable.

use std::collections::BTreeSet;
use std::time::Duration;

use glidefield_analysis::step;
use glidefield_model::{Cells, Paint, Pattern, Point};
use rustc_hash::FxHashMap;

use crate::drawing::{Drawing, grown, neighbourhood};
use crate::reference::{ReferenceRun, confirm};
use crate::reporter::{Coverage, Reporter};
use crate::sat::{Formula, FreeCell, Literal, smallest_first};
use crate::{FindError, Solution};

/// How long a still life with fewer cells is sought, once no patch of the best can be thinned.
const PATIENCE: Duration = Duration::from_secs(4);

/// The search for a still life that keeps the live cells of `drawing`. The smallest found comes first.
#[derive(Clone, Debug)]
pub struct StillLife {
    /// The cells to keep. Under a History or Super rule, cells may be added where it is in state 2, and nowhere else.
    pub drawing: Pattern,
    /// Under any other rule, cells may be added up to this far beyond the drawing's bounding box, or beyond the
    /// origin if it is empty.
    pub margin: u32,
}

/// The cells of `pattern` that change in the next generation: those that die, and those that are born.
pub fn unstable_cells(pattern: &Pattern) -> Result<Cells, FindError> {
    let drawing = Drawing::of(pattern)?;
    let mut changing: Cells = step(&drawing.live.sorted(), &drawing.table).into_iter().collect();
    changing.paint(&drawing.live, Paint::Flip);
    Ok(changing)
}

impl StillLife {
    /// The usual number of cells by which a still life may reach beyond its drawing.
    pub const MARGIN: u32 = 4;

    /// The cells that may be added to `drawing`, in order.
    fn free_places(&self, drawing: &Drawing, formula: &Formula) -> Result<Vec<Point>, FindError> {
        if let Some(unknown) = &drawing.unknown
            && !(unknown.is_empty() && drawing.live.is_empty())
        {
            formula.check_room(unknown.count().into(), "paint fewer in state 2")?;
            return Ok(unknown.sorted());
        }
        let area = grown(drawing.core(), self.margin.into());
        let advice = "take a smaller margin, or paint the unknown cells in state 2 of a History rule";
        formula.check_room(area.width() * area.height(), advice)?;
        Ok(area.points().filter(|&cell| !drawing.live.contains(cell)).collect())
    }

    pub(crate) fn solve(&self, reporter: &Reporter) -> Result<Coverage, FindError> {
        let drawing = Drawing::of(&self.drawing)?;
        let mut formula = Formula::new(&drawing);
        let places = self.free_places(&drawing, &formula)?;
        let free: Vec<_> = places.iter().map(|&place| FreeCell { place, variable: formula.variable() }).collect();
        let variables: FxHashMap<Point, Literal> = free.iter().map(|cell| (cell.place, cell.variable)).collect();
        let at = |cell: Point| variables.get(&cell).copied().unwrap_or(Literal::constant(drawing.live.contains(cell)));
        let mut reached = BTreeSet::new();
        for cell in places.into_iter().chain(drawing.live.iter()) {
            if reporter.should_stop() {
                return Ok(Coverage::Partial);
            }
            reached.extend(neighbourhood(cell));
        }
        for cell in reached {
            if reporter.should_stop() {
                return Ok(Coverage::Partial);
            }
            for distance in 0..drawing.background_period() {
                formula.follows_rule(distance, neighbourhood(cell).map(at), at(cell));
            }
        }
        if drawing.live.is_empty() {
            formula.clause(free.iter().map(|cell| cell.variable));
        }
        smallest_first(formula, &free, &drawing.live, PATIENCE, reporter, |cells| {
            let still_life = drawing.pattern(cells.iter());
            let mut run = ReferenceRun::new(&still_life)?;
            for generation in 1..=drawing.background_period() {
                confirm(run.cells_at(generation.into())? == cells)?;
            }
            Ok(Solution::of(still_life))
        })
    }
}
