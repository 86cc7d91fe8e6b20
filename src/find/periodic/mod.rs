//! Finding oscillators and spaceships in a box.
//!
//! `symmetry.rs` turns the symmetry that is asked for into one or two *frames*: a box, and the rotations and reflections
//! about its centre. `layout.rs` lays the cells of every phase of a frame out in one array, and chooses the order in
//! which they are decided. `backtracker.rs` then decides them, on every core.

mod backtracker;
mod layout;
mod symmetry;

use std::sync::atomic::AtomicUsize;

use backtracker::{Backtracker, Branch, Implications};
use glidefield_analysis::{normalise, step};
use glidefield_model::{Cells, Isometry, Paint, Pattern, Point, Rect};
use layout::Layout;
use rustc_hash::FxHashSet;
pub use symmetry::Symmetry;

use crate::drawing::{Drawing, check_reach, shape_code};
use crate::reference::{ReferenceRun, confirm};
use crate::reporter::{Coverage, Reporter};
use crate::{FindError, Solution, agenda};

/// The most cells of the box, counting each phase.
const MOST_CELLS: u128 = 1 << 18;

/// The search for an oscillator or a spaceship of exactly one period, whose phases all fit in a box.
///
/// If no cells are known, each object is given once, and not again in its other places, phases and orientations.
#[derive(Clone, Debug)]
pub struct Periodic {
    /// The rule, and any cells that are known in the first phase. The live cells are kept. Under a History or Super
    /// rule the cells in state 2 are unknown and the others are dead, unless the pattern is empty.
    pub known: Pattern,
    /// The box's top left cell. By default it is (0, 0) if the known cells then fit, and otherwise their own corner.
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
    /// displacement.
    fn check(&self, pattern: &Pattern, area: &Rect) -> Result<(), FindError> {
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
            confirm(generation == 0 || shape(&phase) != shape(&first))?;
        }
        confirm(run.cells_at(self.period.into())? == first.translated(self.displacement.x, self.displacement.y))
    }

    pub(crate) fn solve(&self, reporter: &Reporter) -> Result<Coverage, FindError> {
        let known = Drawing::of(&self.known)?;
        let mut painted = known.unknown.clone().unwrap_or_default();
        painted.paint(&known.live, Paint::Set);
        let area = self.area(painted.bounds())?;
        // With nothing painted, or all of the box painted as unknown, an object may be moved, turned and advanced.
        let is_all_unknown = u128::from(painted.count()) == area.width() * area.height() && known.live.is_empty();
        let is_blank = painted.is_empty() || is_all_unknown;
        let frames = self.symmetry.frames(area, self.displacement, &known.table, is_blank)?;
        let implications = Implications::of(&known.table);
        let symmetries = known.rule.symmetries();
        let mut seen = FxHashSet::default();
        let mut deliver = |cells: Vec<Point>| {
            let is_new = if is_blank {
                let phases = std::iter::successors(Some(cells.clone()), |phase| Some(step(phase, &known.table)));
                seen.insert(shape_code(&phases.take(self.period as usize).collect::<Vec<_>>(), &symmetries))
            } else {
                // Two frames may both hold a pattern. Its first cell tells its place.
                let code = || {
                    format!("{:?}{}", cells.first(), shape_code(std::slice::from_ref(&cells), &[Isometry::IDENTITY]))
                };
                frames.len() == 1 || seen.insert(code())
            };
            if is_new {
                let pattern = known.pattern(cells);
                self.check(&pattern, &area)?;
                reporter.found(Solution::of(pattern));
            }
            Ok(())
        };
        for frame in &frames {
            let layout = Layout::new(frame, self.period as usize, self.displacement, &known.table, is_blank);
            let farthest = AtomicUsize::new(0);
            let known = Some(&known).filter(|_| !is_blank);
            let Some(root) = Backtracker::new(&layout, &implications, known, &farthest, reporter) else { continue };
            let worker = || {
                let mut backtracker = root.clone();
                move |branch: &Branch| Ok(backtracker.explore(branch))
            };
            if agenda::share(reporter, [Branch::default()], worker, &mut deliver)? == Coverage::Partial {
                return Ok(Coverage::Partial);
            }
        }
        Ok(Coverage::Whole)
    }
}
