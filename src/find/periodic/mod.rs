//! Finding oscillators and spaceships in a box.
//!
//! `symmetry.rs` turns the symmetry that is asked for into a few *frames*: a box, and the rotations and reflections
//! about its centre. `layout.rs` lays the cells of every phase of a frame out in one array, and chooses the order in
//! which they are decided. `backtracker.rs` then decides them. `sweep.rs` takes it through the frames of some small
//! boxes, and then, on every core, through those of the whole box.

mod backtracker;
mod layout;
mod sweep;
mod symmetry;

use glidefield_analysis::normalise;
use glidefield_model::{Cells, Paint, Pattern, Point, Rect};
use sweep::Sweep;
pub use symmetry::Symmetry;

use crate::FindError;
use crate::drawing::{Drawing, check_reach};
use crate::reference::{ReferenceRun, confirm};
use crate::reporter::{Coverage, Reporter};

/// The most cells of the box, counting each phase.
const MOST_CELLS: u128 = 1 << 18;

/// How the box and the known cells are tied to each other.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Freedom {
    /// No cells are known, so an object may be moved, turned and advanced.
    Blank,
    /// The box may lie anywhere that holds the known cells.
    Sliding,
    /// The box stays where it is.
    Fixed,
}

/// The search for an oscillator or a spaceship of exactly one period, whose phases all fit in a box.
///
/// If no cells are known, each object is given once, and not again in its other places, phases and orientations.
#[derive(Clone, Debug)]
pub struct Periodic {
    /// The rule, and any cells that are known in the first phase. The live cells are kept. Under a History or Super
    /// rule the cells in state 2 are unknown and the others are dead, unless the pattern is empty.
    pub known: Pattern,
    /// The box's top left cell. By default every place that holds the known cells is tried. Under a History or Super
    /// rule, the default is (0, 0) if they then fit, and otherwise their own corner.
    pub corner: Option<Point>,
    /// The box's columns.
    pub width: u32,
    /// The box's rows.
    pub height: u32,
    /// The generations after which the object first comes back.
    pub period: u32,
    /// How far it moves in that time, in cells rightwards and downwards.
    pub displacement: Point,
    /// The symmetry of every phase.
    pub symmetry: Symmetry,
}

impl Periodic {
    /// The box, which must hold the `painted` cells. Fails if it, the period or the displacement makes no sense.
    fn area(&self, painted: Option<Rect>) -> Result<Rect, FindError> {
        let Self { width, height, period, displacement, .. } = *self;
        if width == 0 || height == 0 || period == 0 {
            return Err(FindError::refused("the box's sides and the period are at least 1"));
        }
        if u128::from(width) * u128::from(height) * u128::from(period) > MOST_CELLS {
            return Err(FindError::TooLarge(format!("the box's cells times the period is over {MOST_CELLS}")));
        }
        if displacement.x.unsigned_abs().max(displacement.y.unsigned_abs()) > period.into() {
            return Err(FindError::refused("nothing moves by more than a cell a generation; raise the period"));
        }
        let at = |corner: Point| check_reach(Rect::sized(corner, width.into(), height.into()));
        let area = at(self.corner.unwrap_or_default())?;
        let Some(painted) = painted.filter(|painted| !area.encloses(painted)) else { return Ok(area) };
        let area = at(self.corner.unwrap_or(painted.min))?;
        if !area.encloses(&painted) {
            return Err(FindError::Refused(format!(
                "the pattern's {} × {} cells from {},{} do not fit in the box",
                painted.width(),
                painted.height(),
                painted.min.x,
                painted.min.y
            )));
        }
        Ok(area)
    }

    /// Fails unless the reference engine shows `pattern` to stay in `area`, and to have just the wanted period and
    /// displacement. It cannot be said to come back on another background than its first.
    fn check(&self, pattern: &Pattern, area: &Rect, background_period: u32) -> Result<(), FindError> {
        let shape = |cells: &Cells| {
            let mut cells = cells.sorted();
            normalise(&mut cells);
            cells
        };
        let mut run = ReferenceRun::new(pattern)?;
        let first = run.cells_at(0)?;
        for generation in 0..self.period {
            let phase = run.cells_at(generation.into())?;
            confirm(phase.bounds().is_some_and(|bounds| area.encloses(&bounds)))?;
            confirm(generation == 0 || generation % background_period != 0 || shape(&phase) != shape(&first))?;
        }
        confirm(run.cells_at(self.period.into())? == first.translated(self.displacement.x, self.displacement.y))
    }

    pub(crate) fn solve(&self, reporter: &Reporter) -> Result<Coverage, FindError> {
        let known = Drawing::of(&self.known)?;
        let mut painted = known.unknown.clone().unwrap_or_default();
        painted.paint(&known.live, Paint::Set);
        let area = self.area(painted.bounds())?;
        if !self.period.is_multiple_of(known.background_period()) {
            return Err(FindError::Refused(format!(
                "under {} the background alternates, so every period is even",
                known.rule
            )));
        }
        let freedom = if painted.is_empty() {
            Freedom::Blank
        } else if self.corner.is_none() && known.unknown.is_none() {
            Freedom::Sliding
        } else {
            Freedom::Fixed
        };
        Sweep::new(self, &known, freedom, reporter).search(area)
    }
}
