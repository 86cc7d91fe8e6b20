//! An object's canonical form: of all its phases, turned in each way that the rule allows, the one whose apgcode is the
//! shortest, and then the first in the alphabet.
//!
//! The cells that a code spells always work as they stand, in an even generation. So under a rule that heeds parity, a
//! code may begin with an empty row or column.

use glidefield_format::apgcode::Layers;
use glidefield_model::rule::{MargolusBlock, MargolusRule};
use glidefield_model::{Isometry, Lattice, Point, Rule, Tiling};

use super::cell::Cell;
use super::shape;

/// The moves under which a pattern evolves the same under one rule.
pub(super) struct Symmetries {
    rule: Rule,
    pub isometries: Vec<Isometry>,
}

/// The image of `cell` under `isometry`, about the middle of the block whose top left cell is (0, 0).
fn about_block(isometry: Isometry, cell: Point) -> Point {
    let Point { x, y } = isometry.apply(Point::new(2 * cell.x - 1, 2 * cell.y - 1));
    Point::new((x + 1) / 2, (y + 1) / 2)
}

/// Whether a block that is turned by `isometry` becomes, under `rule`, what the block itself does, turned.
fn keeps_blocks(isometry: Isometry, rule: &MargolusRule) -> bool {
    let turned = |block: MargolusBlock| {
        [0, 1, 2, 3].map(|at| {
            let Point { x, y } = about_block(isometry, Point::new(at % 2, at / 2));
            block[(2 * y + x) as usize]
        })
    };
    let states = rule.states();
    (0..states.pow(4)).all(|number| {
        let block = [0, 1, 2, 3].map(|at| (number / states.pow(at) % states) as u8);
        rule.next(turned(block), false) == turned(rule.next(block, false))
    })
}

impl Symmetries {
    pub(crate) fn of(rule: &Rule) -> Self {
        let mut isometries = rule.symmetries();
        if rule.tiling() == Tiling::Blocks {
            isometries = Lattice::Square.isometries();
            for blocks in rule.halves().iter().filter_map(Rule::margolus) {
                isometries.retain(|&isometry| keeps_blocks(isometry, blocks));
            }
        }
        Self { rule: rule.clone(), isometries }
    }

    /// The image under `isometry` of `cells`, which belong to a generation that is odd or not. It is moved near (0, 0),
    /// to where it evolves the same in an even generation, and is not sorted. `None` if there is no such place.
    pub(crate) fn image<C: Cell>(&self, cells: &[C], odd_generation: bool, isometry: Isometry) -> Option<Vec<C>> {
        let tiling = self.rule.tiling();
        let shifts = [Point::new(0, 0), Point::new(1, 1)];
        let shift = shifts.into_iter().find(|&shift| self.rule.repeats_after(shift, odd_generation))?;
        let moved = |cell: &C| {
            let point = cell.point().offset(shift.x, shift.y);
            cell.moved_to(if tiling == Tiling::Blocks { about_block(isometry, point) } else { isometry.apply(point) })
        };
        let mut image: Vec<C> = cells.iter().map(moved).collect();
        shape::normalise_on(tiling, &mut image);
        Some(image)
    }
}

/// The search for one object's canonical form after another.
pub(super) struct Canonical<C = Point> {
    symmetries: Symmetries,
    layers: Layers,
    best: Option<Coded<C>>,
}

/// One phase and orientation of an object, with the part of an apgcode that spells its cells.
struct Coded<C> {
    code: String,
    cells: Vec<C>,
}

impl Canonical {
    /// Every distinct image of each of `phases` under the rotations and reflections that preserve the rule, each as
    /// sorted cells whose bounding box starts at (0, 0).
    pub(crate) fn forms(&self, phases: &[Vec<Point>]) -> Vec<Vec<Point>> {
        shape::forms_under(&self.symmetries.isometries, phases)
    }
}

impl<C: Cell> Canonical<C> {
    pub(crate) fn new(rule: &Rule) -> Self {
        Self { symmetries: Symmetries::of(rule), layers: Layers::of(rule), best: None }
    }

    /// Encodes the cells `phase`, of a generation that is odd or not, in each orientation that the rule allows, and
    /// keeps the best code so far. The coordinates must be far from the ends of their range.
    pub(crate) fn consider(&mut self, phase: &[C], odd_generation: bool) {
        for &isometry in &self.symmetries.isometries {
            let Some(mut cells) = self.symmetries.image(phase, odd_generation, isometry) else { return };
            let code = self.layers.encode(cells.iter().map(|cell| (cell.point(), cell.state())));
            if self.best.as_ref().is_none_or(|best| (code.len(), &code) < (best.code.len(), &best.code)) {
                cells.sort_unstable();
                self.best = Some(Coded { code, cells });
            }
        }
    }

    /// The full apgcode and the cells of the best phase and orientation considered so far. The object's `period`, and
    /// whether it `moves`, choose the code's prefix. The search is then reset for another object.
    pub(crate) fn take(&mut self, period: u64, moves: bool) -> (String, Vec<C>) {
        let Coded { code, cells } = self.best.take().unwrap_or(Coded { code: String::new(), cells: Vec::new() });
        let prefix = if moves {
            format!("xq{period}")
        } else if period == 1 {
            format!("xs{}", cells.len())
        } else {
            format!("xp{period}")
        };
        (format!("{prefix}_{code}"), cells)
    }
}
