//! Running one placement, and telling whether it meets the goal.
//!
//! A placement is stepped on an [`Arena`], from just before its contact. The few that seem to meet the goal are run
//! again on the reference engine, and it is that run which decides. While the board and the piece are too far apart to
//! share a neighbour, the reference engine runs each alone, which it need do only once for all placements.

use glidefield_analysis::{Arena, step};
use glidefield_model::{Cells, Lattice, Point};
use glidefield_vector::InstructionSet;

use super::goal::{Goal, Target};
use super::piece::Located;
use super::run::Run;
use crate::drawing::{Drawing, bounds_of, grown, neighbourhood};
use crate::reference::{ReferenceRun, confirm};
use crate::reporter::Reporter;
use crate::ships::{FLIGHT, ShipFinder};
use crate::{FindError, Mess, Placement, Solution};

/// The generations, after the one at which the goal is judged, at which a hit's mess is measured. The least counts,
/// since an eater is damaged for a few generations each time that it eats.
const MESS_OFFSETS: [u64; 4] = [FLIGHT, FLIGHT + 8, FLIGHT + 12, FLIGHT + 24];
/// How many generations past the goal's the board and the pieces must have been run alone.
pub(super) const LOOK_ON: u64 = MESS_OFFSETS[3];
/// A run is asked whether the search should stop once in this many generations.
const BETWEEN_STOP_CHECKS: u64 = 16;

/// What a piece is placed on.
pub(super) struct Scene<'a> {
    /// The board, run together with `first` if there is one.
    pub run: &'a Run,
    /// A part of the piece that has been placed already.
    pub first: Option<Located<'a>>,
}

pub(super) struct Hit {
    pub solution: Solution,
    /// All the cells in the last generation before anything reacts.
    pub before_contact: Vec<Point>,
}

pub(super) enum Verdict {
    Hit(Box<Hit>),
    Miss,
    /// The search was stopped before the placement could be judged.
    Stopped,
}

pub(super) struct Judge<'a> {
    drawing: &'a Drawing,
    lattice: Lattice,
    target: &'a Target,
    /// The board, run alone.
    board: &'a Run,
    scene: &'a Scene<'a>,
    /// The generation at which the goal is judged.
    last: u64,
    reporter: &'a Reporter,
    arena: Arena,
    /// The generation that the arena holds.
    now: u64,
    ships: ShipFinder,
    /// Scratch space, which is kept only so that its allocation is reused.
    cells: Vec<Point>,
}

/// `cells` in order, each once.
fn sorted(mut cells: Vec<Point>) -> Vec<Point> {
    cells.sort_unstable();
    cells.dedup();
    cells
}

impl<'a> Judge<'a> {
    pub(super) fn new(
        drawing: &'a Drawing,
        target: &'a Target,
        board: &'a Run,
        scene: &'a Scene<'a>,
        last: u64,
        reporter: &'a Reporter,
    ) -> Self {
        Self {
            drawing,
            lattice: drawing.table.lattice(),
            target,
            board,
            scene,
            last,
            reporter,
            arena: Arena::new(drawing.table, InstructionSet::best()),
            now: 0,
            ships: ShipFinder::new(drawing.table),
            cells: Vec::new(),
        }
    }

    /// The cells that the whole piece, of which `placed` is the last part, would have in `generation` if each part
    /// were alone.
    fn piece<'b>(&'b self, placed: &'b Located<'_>, generation: u64) -> impl Iterator<Item = Point> + Clone + 'b {
        let first = self.scene.first.iter().flat_map(move |first| first.cells(generation));
        first.chain(placed.cells(generation))
    }

    /// The cells of the scene and of `placed` in `generation`, if the two have not reacted by then.
    fn apart(&self, placed: &Located<'_>, generation: u64) -> Vec<Point> {
        sorted(self.scene.run.cells(generation).iter().copied().chain(placed.cells(generation)).collect())
    }

    /// Whether the piece has all the cells that it would have had alone in `generation`, and no other live cell touches
    /// them. `is_live` tells the cells of that generation.
    fn is_whole(&self, placed: &Located<'_>, generation: u64, is_live: impl Fn(Point) -> bool) -> bool {
        let piece = self.piece(placed, generation);
        if piece.clone().next().is_none() || !piece.clone().all(&is_live) {
            return false;
        }
        let own = sorted(piece.collect());
        let is_stray = |near: Point| own.binary_search(&near).is_err() && is_live(near);
        let is_touched = |&cell: &Point| {
            neighbourhood(cell).into_iter().any(|near| self.lattice.touches(near.counted_from(cell)) && is_stray(near))
        };
        !own.iter().any(is_touched)
    }

    /// Whether the board or the piece would have had `cell` alone in `generation`.
    fn is_expected(&self, placed: &Located<'_>, generation: u64, cell: Point) -> bool {
        let has =
            |part: &Located<'_>| part.form.cells(generation).binary_search(&cell.counted_from(part.offset)).is_ok();
        self.board.cells(generation).binary_search(&cell).is_ok() || has(placed) || self.scene.first.iter().any(has)
    }

    /// Puts the placement in the arena, at a generation near its contact from which whole strides lead to the goal's.
    fn load(&mut self, placed: &Located<'_>) {
        let before = placed.contact - 1;
        let odd = (self.last - before) % Arena::STRIDE;
        self.cells.clear();
        if let Some(earlier) = before.checked_sub((Arena::STRIDE - odd) % Arena::STRIDE) {
            self.now = earlier;
            self.cells.extend_from_slice(self.scene.run.cells(earlier));
            self.cells.extend(placed.cells(earlier));
        } else {
            self.now = before + odd;
            self.cells = (0..odd).fold(self.apart(placed, before), |cells, _| step(&cells, &self.drawing.table));
        }
        self.arena.load(&self.cells, 0);
    }

    /// Steps the arena to `generation`. Returns `false` if the search was stopped on the way.
    fn advance_to(&mut self, generation: u64) -> bool {
        while self.now < generation {
            self.arena.stride();
            self.now += Arena::STRIDE;
            if self.now % BETWEEN_STOP_CHECKS < Arena::STRIDE && self.reporter.should_stop() {
                return false;
            }
        }
        true
    }

    fn arena_cells(&self) -> Vec<Point> {
        sorted(self.arena.moment().0)
    }

    /// Steps the arena until the piece has been whole at so many strides running that it may have recovered in between.
    /// Returns whether it has, or `None` if the search was stopped.
    fn may_recover(&mut self, placed: &Located<'_>) -> Option<bool> {
        let needed = Goal::RECOVERY / Arena::STRIDE;
        let mut running = 0;
        loop {
            let is_whole = self.now >= placed.contact && self.is_whole(placed, self.now, |it| self.arena.is_live(it));
            running = if is_whole { running + 1 } else { 0 };
            if running == needed || self.now + (needed - running) * Arena::STRIDE > self.last {
                return Some(running == needed);
            }
            if !self.advance_to(self.now + Arena::STRIDE) {
                return None;
            }
        }
    }

    /// The cells, [`FLIGHT`] generations after the goal's, of each new spaceship among the goal's sorted `cells`, if it
    /// flies on undisturbed.
    fn new_ships(&mut self, placed: &Located<'_>, cells: &[Point]) -> Vec<Vec<Point>> {
        let mut ships = self.ships.among(cells, self.last);
        ships.retain(|ship| !ship.cells(self.last).all(|cell| self.is_expected(placed, self.last, cell)));
        ships.iter().map(|ship| ship.cells(self.last + FLIGHT).collect()).collect()
    }

    /// Whether the placement seems to meet the goal on the arena, or `None` if the search was stopped.
    fn screen(&mut self, placed: &Located<'_>) -> Option<bool> {
        self.load(placed);
        if self.target.goal == Goal::Recovers {
            return self.may_recover(placed);
        }
        if !self.advance_to(self.last) {
            return None;
        }
        Some(match self.target.goal {
            Goal::Survives => self.is_whole(placed, self.last, |cell| self.arena.is_live(cell)),
            Goal::Clears | Goal::Leaves(_) => {
                !self.arena.has_more_than(self.target.most_cells) && self.target.is_left(&self.arena_cells())
            }
            Goal::Ship => {
                let ships = self.new_ships(placed, &self.arena_cells());
                if !ships.is_empty() && !self.advance_to(self.last + FLIGHT) {
                    return None;
                }
                ships.iter().any(|ship| ship.iter().all(|&cell| self.arena.is_live(cell)))
            }
            Goal::Recovers | Goal::Reacts => true,
        })
    }

    /// Whether any cell of the scene is within two cells of the bounding box of `placed`, in `generation`.
    fn is_near(&self, placed: &Located<'_>, generation: u64) -> bool {
        let Some(bounds) = bounds_of(placed.form.cells(generation)) else { return false };
        let near = grown(bounds.moved(placed.offset), 2);
        let cells = self.scene.run.cells(generation);
        let rows = cells[cells.partition_point(|cell| cell.y < near.min.y)..].iter();
        rows.take_while(|cell| cell.y <= near.max.y).any(|&cell| near.contains(cell))
    }

    /// Whether the piece recovers by generation `last` on the reference engine, from the cells of its `contact`. Cells
    /// are dropped once they are too far off to reach the piece in that time, even at the speed of light.
    fn recovers_by(&self, placed: &Located<'_>, contact: &Cells, last: u64) -> Result<bool, FindError> {
        let visited: Vec<Point> =
            (placed.contact..=last).flat_map(|generation| self.piece(placed, generation)).collect();
        let Some(zone) = bounds_of(&visited) else { return Ok(false) };
        let mut cells = contact.clone();
        let mut running = 0;
        for generation in placed.contact..=last {
            running = if self.is_whole(placed, generation, |cell| cells.contains(cell)) { running + 1 } else { 0 };
            if running == Goal::RECOVERY {
                return Ok(true);
            }
            // A still life that is whole, and has nothing left around it, stays whole.
            if running > 0 && placed.form.is_still && cells.count() == placed.form.cells(0).len() as u64 {
                return Ok(running + last - generation >= Goal::RECOVERY);
            }
            let light_cone = grown(zone, (last - generation) as i64 + 1);
            let near = self.drawing.pattern(cells.iter().filter(|&cell| light_cone.contains(cell)));
            cells = ReferenceRun::at(&near, 0, &self.reporter.budget)?.cells_at(1)?;
        }
        Ok(false)
    }

    /// Whether the scene with `placed` meets the goal on the reference engine. Fails if that contradicts the arena, or
    /// does not react at the contact.
    fn check(&mut self, placed: &Located<'_>) -> Result<bool, FindError> {
        let met =
            (0..placed.contact).find(|&generation| self.is_near(placed, generation)).ok_or(FindError::Disproved)?;
        self.scene.run.confirm_to(placed.contact, self.drawing, &self.reporter.budget)?;
        placed.form.confirm_to(self.last, self.drawing, &self.reporter.budget)?;
        let mut run = ReferenceRun::at(&self.drawing.pattern(self.apart(placed, met)), met, &self.reporter.budget)?;
        let contact = run.cells_at(placed.contact)?;
        confirm(contact.sorted() != self.apart(placed, placed.contact))?;
        let is_met = match self.target.goal {
            Goal::Reacts => true,
            Goal::Recovers => {
                // The arena saw only every fourth generation, so here the answer may well be no. If the recovery that
                // it has just seen is real, that began no later than the first stride at which it was seen.
                let first_seen = self.now - (Goal::RECOVERY / Arena::STRIDE - 1) * Arena::STRIDE;
                let soon = self.last.min(first_seen + Goal::RECOVERY - 1);
                return Ok(self.recovers_by(placed, &contact, soon)? || self.recovers_by(placed, &contact, self.last)?);
            }
            Goal::Survives => {
                let cells = run.cells_at(self.last)?;
                self.is_whole(placed, self.last, |cell| cells.contains(cell))
            }
            Goal::Clears | Goal::Leaves(_) => self.target.is_left(&run.cells_at(self.last)?.sorted()),
            Goal::Ship => {
                let ships = self.new_ships(placed, &run.cells_at(self.last)?.sorted());
                let later = run.cells_at(self.last + FLIGHT)?;
                ships.iter().any(|ship| ship.iter().all(|&cell| later.contains(cell)))
            }
        };
        confirm(is_met).map(|()| true)
    }

    /// Steps the arena on past the goal's generation, and measures what the reaction has left.
    fn mess(&mut self, placed: &Located<'_>) -> Mess {
        let must_last = matches!(self.target.goal, Goal::Survives | Goal::Recovers);
        let mut least = Mess { is_spoiled: true, is_idle: false, debris: u64::MAX };
        for generation in MESS_OFFSETS.map(|offset| self.last + offset) {
            // A hit is handed over even if the search has been stopped, so this goes on regardless.
            while !self.advance_to(generation) {}
            let cells = self.arena.moment().0;
            let debris = cells.iter().filter(|&&cell| !self.is_expected(placed, generation, cell)).count() as u64;
            let expected = self.board.cells(generation).len() + self.piece(placed, generation).count();
            least.is_spoiled &= must_last && !self.is_whole(placed, generation, |cell| self.arena.is_live(cell));
            least.is_idle |= debris == 0 && cells.len() == expected;
            least.debris = least.debris.min(debris);
        }
        least
    }

    pub(super) fn judge(&mut self, placed: Located<'_>) -> Result<Verdict, FindError> {
        match self.screen(&placed) {
            None => return Ok(Verdict::Stopped),
            Some(false) => return Ok(Verdict::Miss),
            Some(true) => {}
        }
        match self.check(&placed) {
            Err(FindError::Stopped) => return Ok(Verdict::Stopped),
            Err(error) => return Err(error),
            Ok(false) => return Ok(Verdict::Miss),
            Ok(true) => {}
        }
        let pattern = self.drawing.pattern(self.apart(&placed, 0));
        let contact = self.scene.first.map_or(placed.contact, |first| first.contact.min(placed.contact));
        let placement = Placement {
            piece: self.piece(&placed, 0).collect::<Cells>(),
            name: if self.scene.first.is_some() { "two gliders" } else { placed.form.name }.into(),
            contact,
            generations: self.last,
            mess: self.mess(&placed),
        };
        let solution = Solution { pattern, placement: Some(placement) };
        Ok(Verdict::Hit(Box::new(Hit { solution, before_contact: self.apart(&placed, contact - 1) })))
    }
}
