//! Trying a piece in every place, orientation and phase.
//!
//! The board and each form of the piece are first run alone (`run.rs`). From those runs `contacts.rs` works out, with no
//! further stepping, exactly which placements react, and when. `judge.rs` then steps each of those from just before its
//! contact, on the soup search's stepper. Placements are tried, and handed over, in order of their contact.

mod contacts;
mod goal;
mod judge;
mod piece;
mod run;

use contacts::{Approach, Candidate};
use glidefield_model::{Isometry, Pattern, Point};
pub use goal::Goal;
use goal::Target;
use judge::{Hit, Judge, LOOK_ON, Scene};
pub use piece::Piece;
use piece::{Located, PieceForm};
use run::Run;
use rustc_hash::FxHashSet;

use crate::FindError;
use crate::agenda::{self, Worked};
use crate::drawing::{Drawing, shape_code};
use crate::reporter::{Coverage, Reporter};

/// The last generation at which a goal may be judged.
const MOST_GENERATIONS: u64 = 1 << 16;
/// A thread takes this many placements at a time.
const BATCH: usize = 64;
/// If each reaction is to be given once, it is by a spaceship that flies for this many generations before its contact,
/// where there is one.
const APPROACH: u64 = 16;
/// The space of a search for the collisions of spaceships. Those that start nearer begin in mid-collision.
const COLLISIONS: &str = "collisions of spaceships that start well apart";
/// What is tried of two gliders on a board.
const PAIRS: &str = "single gliders, and pairs whose first glider hits the pattern by itself";

/// The search for the places, orientations and phases in which a piece reacts with a board and meets a goal. The piece
/// never starts on or beside a live cell of the board.
#[derive(Clone, Debug)]
pub struct Placements {
    /// What is there already.
    pub board: Pattern,
    /// What is added. Each of these is tried alone.
    pub pieces: Vec<Piece>,
    /// What the reaction must do.
    pub goal: Goal,
    /// The generation at which the goal is judged.
    pub generations: u64,
    /// The last generation in which a reaction may begin, if that is earlier.
    pub contact_by: Option<u64>,
    /// Which placements count as the same.
    pub listing: Listing,
}

/// Which placements count as the same, so that only the first is given.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Listing {
    /// None do.
    #[default]
    Every,
    /// Those that make the same reaction sooner or later, as a glider does from farther along its lane.
    EachReaction,
    /// Also those that make the same reaction turned or mirrored.
    EachShape,
}

/// Some consecutive placements of a list, from `start` up to but not including `end`.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Batch {
    start: usize,
    end: usize,
}

/// What the passes of one search share. A *pass* tries every placement of some forms on one scene.
struct Passes<'a> {
    problem: &'a Placements,
    drawing: &'a Drawing,
    target: Target,
    approach: Approach,
    /// The board, run alone.
    board: &'a Run,
    /// The codes of the reactions that have been handed over, where placements can repeat one.
    seen: FxHashSet<String>,
    reporter: &'a Reporter,
}

/// The part of a search's progress, from 0 to 1, that one pass takes.
#[derive(Clone, Copy)]
struct Stretch {
    start: f64,
    length: f64,
}

impl Placements {
    /// The usual generation at which a goal is judged.
    pub const GENERATIONS: u64 = 256;

    pub(crate) fn solve(&self, reporter: &Reporter) -> Result<Coverage, FindError> {
        let drawing = Drawing::steady(&self.board, "finding placements")?;
        if !(1..=MOST_GENERATIONS).contains(&self.generations) {
            return Err(FindError::Refused(format!("a goal is judged at a generation from 1 to {MOST_GENERATIONS}")));
        }
        let tries_pairs = self.pieces.iter().any(|piece| matches!(piece, Piece::Gliders));
        if drawing.live.is_empty() && !tries_pairs {
            return Err(FindError::refused("the pattern has no live cells for a piece to react with"));
        }
        let target = Target::new(&self.goal, &drawing)?;
        let last = self.generations + LOOK_ON;
        let Some(forms) = PieceForm::all(&self.pieces, &drawing, last, reporter)? else { return Ok(Coverage::Partial) };
        let Some(board) = Run::new(drawing.live.sorted(), &drawing.table, last, reporter)? else {
            return Ok(Coverage::Partial);
        };
        let seen = FxHashSet::default();
        let approach = Approach {
            generations: APPROACH.min(self.last_contact() / 4),
            is_required: self.lists_collisions(&drawing, &forms),
        };
        let mut passes = Passes { problem: self, drawing: &drawing, target, approach, board: &board, seen, reporter };
        let scene = Scene { run: &board, first: None };
        // Pairs of gliders take far longer than anything placed alone.
        let stretch = Stretch { start: 0.0, length: if tries_pairs { 0.0 } else { 1.0 } };
        let listing = if tries_pairs && self.listing == Listing::Every { Listing::EachReaction } else { self.listing };
        if passes.pass(&scene, &forms, listing, stretch)? == Coverage::Partial
            || (tries_pairs && passes.pairs(listing)? == Coverage::Partial)
        {
            return Ok(Coverage::Partial);
        }
        if tries_pairs && !drawing.live.is_empty() {
            return Ok(Coverage::Only(PAIRS));
        }
        Ok(if approach.is_required { Coverage::WholeOf(COLLISIONS) } else { Coverage::Whole })
    }

    /// The last generation in which a reaction may begin.
    fn last_contact(&self) -> u64 {
        self.generations.min(self.contact_by.unwrap_or(u64::MAX))
    }

    /// Whether the problem is to list the collisions of spaceships: of two gliders on an empty board, or the distinct
    /// ones of some of `forms` with a board that is itself a spaceship.
    fn lists_collisions(&self, drawing: &Drawing, forms: &[PieceForm]) -> bool {
        drawing.live.is_empty()
            || (self.listing == Listing::EachShape
                && forms.iter().any(|form| form.moves)
                && Piece::Cells(drawing.live.clone()).moves(&drawing.table))
    }
}

impl Passes<'_> {
    /// The placements of `forms` that react with `run`, in the order in which they are tried. Unless `approach` is
    /// `None`, most repeats of a reaction are left out. The result is `None` if the search was stopped.
    fn candidates(
        &self,
        run: &Run,
        forms: &[PieceForm],
        approach: Option<Approach>,
    ) -> Result<Option<Vec<Candidate>>, FindError> {
        let all = contacts::all(run, forms, self.drawing, self.problem.last_contact(), self.reporter)?;
        let Some(approach) = approach else { return Ok(all) };
        Ok(all.and_then(|all| contacts::first_of_each_reaction(&all, run, forms, approach, self.reporter)))
    }

    /// Tries every placement of `forms` on `scene`.
    fn pass(
        &mut self,
        scene: &Scene<'_>,
        forms: &[PieceForm],
        listing: Listing,
        stretch: Stretch,
    ) -> Result<Coverage, FindError> {
        let approach = Some(self.approach).filter(|_| listing != Listing::Every);
        let Some(candidates) = self.candidates(scene.run, forms, approach)? else { return Ok(Coverage::Partial) };
        let Self { problem, drawing, ref target, board, ref mut seen, reporter, .. } = *self;
        let candidates = &candidates;
        let tried_before = reporter.progress.add_tried(0);
        let worker = || {
            let mut judge = Judge::new(drawing, target, board, scene, problem.generations, reporter);
            move |batch: &Batch| {
                let mut find = None;
                let mut next = batch.start;
                while next < batch.end && find.is_none() && !reporter.should_stop() {
                    let Candidate { contact, form, offset } = candidates[next];
                    match judge.judge(Located { form: &forms[form as usize], offset, contact: contact.into() })? {
                        judge::Verdict::Hit(hit) => find = Some(hit),
                        judge::Verdict::Miss => {}
                        judge::Verdict::Stopped => break,
                    }
                    next += 1;
                }
                let tried = reporter.progress.add_tried((next - batch.start) as u64) - tried_before;
                reporter.progress.set_share(stretch.start + stretch.length * tried as f64 / candidates.len() as f64);
                let rest = if next < batch.end { vec![Batch { start: next, end: batch.end }] } else { Vec::new() };
                Ok(Worked { find, rest })
            }
        };
        let symmetries =
            if listing == Listing::EachShape { drawing.rule.symmetries() } else { vec![Isometry::IDENTITY] };
        let deliver = |hit: Box<Hit>| {
            let Hit { solution, before_contact } = *hit;
            if listing == Listing::Every || seen.insert(shape_code(&[before_contact], &symmetries)) {
                reporter.found(solution);
            }
            Ok(())
        };
        let batch = |start: usize| Batch { start, end: candidates.len().min(start + BATCH) };
        agenda::share(reporter, (0..candidates.len()).step_by(BATCH).map(batch), worker, deliver)
    }

    /// Tries two gliders: each first glider that would hit the board, with every second glider that reacts with the
    /// two. On an empty board, that is every collision of two gliders.
    fn pairs(&mut self, listing: Listing) -> Result<Coverage, FindError> {
        let last = self.problem.generations + LOOK_ON;
        let Some(forms) = PieceForm::all(&[Piece::Gliders], self.drawing, last, self.reporter)? else {
            return Ok(Coverage::Partial);
        };
        let mut firsts = Vec::new();
        if self.drawing.live.is_empty() {
            // One phase of each orientation will do, since the second glider comes at every time.
            let unadvanced = forms.iter().filter(|form| form.is_first_phase());
            let count = if listing == Listing::EachShape { 1 } else { forms.len() };
            firsts.extend(unadvanced.take(count).map(|form| Located {
                form,
                offset: Point::default(),
                contact: u64::MAX,
            }));
        } else {
            // The first glider starts farther off, so that the second can meet it on its way.
            let approach = Approach { generations: 2 * self.approach.generations, ..self.approach };
            let Some(candidates) = self.candidates(self.board, &forms, Some(approach))? else {
                return Ok(Coverage::Partial);
            };
            for Candidate { contact, form, offset } in candidates {
                firsts.push(Located { form: &forms[form as usize], offset, contact: contact.into() });
            }
        }
        let length = 1.0 / firsts.len() as f64;
        for (number, first) in firsts.into_iter().enumerate() {
            let mut cells: Vec<Point> = self.board.cells(0).iter().copied().chain(first.cells(0)).collect();
            cells.sort_unstable();
            let Some(run) = Run::new(cells, &self.drawing.table, self.problem.generations, self.reporter)? else {
                return Ok(Coverage::Partial);
            };
            let stretch = Stretch { start: number as f64 * length, length };
            if self.pass(&Scene { run: &run, first: Some(first) }, &forms, listing, stretch)? == Coverage::Partial {
                return Ok(Coverage::Partial);
            }
        }
        Ok(Coverage::Whole)
    }
}
