//! Which placements react, and when.
//!
//! Until they react, the board and the piece together are just the two run apart. They react in the first step in which
//! some cell sees live cells of both, and the rule then gives it another state than either would have alone. That
//! depends only on the cell's neighbourhood in each of the two runs. So pairing each neighbourhood of the board with
//! each of the piece, generation by generation, gives every offset that reacts, and no other.

use glidefield_analysis::{influence, normalise};
use glidefield_model::{Point, Rect, TwoStateRule};
use rustc_hash::{FxHashMap, FxHashSet};

use super::piece::PieceForm;
use super::run::Run;
use crate::FindError;
use crate::agenda::{self, Worked};
use crate::drawing::{Drawing, bounds_of, grown, neighbourhood};
use crate::reporter::{Coverage, Reporter};

/// The most offsets in the rectangle that holds all those at which one form could react.
const MOST_OFFSETS: u128 = 1 << 28;
/// The most placements that react.
const MOST_CANDIDATES: usize = 1 << 24;

/// A placement that reacts. These sort by the time of the reaction first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Candidate {
    /// The first generation that the reaction changes.
    pub contact: u32,
    /// The index of the piece's form.
    pub form: u32,
    /// How far the form's cells are moved.
    pub offset: Point,
}

/// A cell that has a live cell in its neighbourhood.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Reached {
    /// The cell's column, counted from the left of all that the run reaches.
    x: u32,
    /// The cell's row, counted from the top of all that the run reaches.
    y: u32,
    /// The index of its neighbourhood.
    index: u16,
}

/// The cells that have one of `cells` in their neighbourhood, counted from `corner`.
fn reached(cells: &[Point], corner: Point) -> Vec<Reached> {
    let mut indices: FxHashMap<Point, u16> = FxHashMap::with_capacity_and_hasher(4 * cells.len(), Default::default());
    for (place, bit) in cells.iter().flat_map(|&cell| influence(cell.counted_from(corner))) {
        *indices.entry(place).or_default() |= bit as u16;
    }
    indices.into_iter().map(|(Point { x, y }, index)| Reached { x: x as u32, y: y as u32, index }).collect()
}

/// A bit for each offset of a form that has been dealt with.
struct Offsets {
    area: Rect,
    width: usize,
    bits: Vec<u64>,
}

impl Offsets {
    fn new(area: Rect) -> Result<Self, FindError> {
        let count = area.width() * area.height();
        if count > MOST_OFFSETS {
            return Err(spread_too_far());
        }
        Ok(Self { area, width: area.width() as usize, bits: vec![0; (count as usize).div_ceil(64)] })
    }

    #[inline(always)]
    fn has(&self, at: usize) -> bool {
        self.bits[at / 64] >> (at % 64) & 1 == 1
    }

    fn add(&mut self, at: usize) {
        self.bits[at / 64] |= 1 << (at % 64);
    }

    fn index(&self, offset: Point) -> usize {
        let Point { x, y } = offset.counted_from(self.area.min);
        y as usize * self.width + x as usize
    }

    fn offset(&self, at: usize) -> Point {
        self.area.min.offset((at % self.width) as i64, (at / self.width) as i64)
    }
}

fn spread_too_far() -> FindError {
    FindError::TooLarge(format!("the piece could go in over {MOST_OFFSETS} places; take a smaller part of the pattern"))
}

fn too_many_reactions() -> FindError {
    FindError::TooLarge(format!("over {MOST_CANDIDATES} placements react; take a smaller pattern or fewer generations"))
}

/// The neighbourhoods of a board in each generation in which it can react.
struct Surroundings<'a> {
    first: &'a [Point],
    /// The smallest rectangle that holds them all.
    area: Rect,
    all: Vec<Vec<Reached>>,
    /// Only those that no earlier generation had in the same place. A still life can react with no others.
    fresh: Vec<Vec<Reached>>,
    drawing: &'a Drawing,
    reporter: &'a Reporter,
}

/// Whether a cell whose neighbourhood is `board` in one run and `piece` in the other does something else in the two
/// together than in either.
#[inline(always)]
fn reacts(rule: &TwoStateRule, board: u16, piece: u16) -> bool {
    rule.next((board | piece).into()) != (rule.next(board.into()) || rule.next(piece.into()))
}

impl Surroundings<'_> {
    /// The placements of `form`, which has the index `number`, that react. `None` if the search was stopped.
    fn candidates(&self, form: &PieceForm, number: u32) -> Result<Option<Vec<Candidate>>, FindError> {
        let generations = self.all.len() as u64;
        let Some(own) = bounds_of((0..generations).flat_map(|generation| form.cells(generation))) else {
            return Ok(Some(Vec::new()));
        };
        let own = grown(own, 1);
        let mut done =
            Offsets::new(Rect::spanning(self.area.min.counted_from(own.max), self.area.max.counted_from(own.min)))?;
        let lattice = self.drawing.table.lattice();
        for &cell in self.first {
            if self.reporter.should_stop() {
                return Ok(None);
            }
            for near in neighbourhood(cell).into_iter().filter(|near| lattice.touches(near.counted_from(cell))) {
                for &own_cell in form.cells(0) {
                    done.add(done.index(near.counted_from(own_cell)));
                }
            }
        }
        let width = done.width;
        let position = |cell: &Reached| cell.y as usize * width + cell.x as usize;
        // The offset that puts a cell of the piece on a cell of the board has this index, plus the position of the
        // board's cell, less that of the piece's.
        let base = done.index(self.area.min.counted_from(own.min));
        let mut candidates = Vec::new();
        let mut piece = Vec::new();
        for (generation, board) in if form.is_still { &self.fresh } else { &self.all }.iter().enumerate() {
            if generation == 0 || !form.is_still {
                piece = reached(form.cells(generation as u64), own.min);
            }
            for own_cell in &piece {
                let start = base - position(own_cell);
                for cell in board {
                    let at = start + position(cell);
                    if !done.has(at) && reacts(&self.drawing.table, cell.index, own_cell.index) {
                        done.add(at);
                        candidates.push(Candidate {
                            contact: generation as u32 + 1,
                            form: number,
                            offset: done.offset(at),
                        });
                    }
                }
                if board.len() > 1024 && self.reporter.should_stop() {
                    return Ok(None);
                }
            }
            if self.reporter.should_stop() {
                return Ok(None);
            }
            if candidates.len() > MOST_CANDIDATES {
                return Err(too_many_reactions());
            }
        }
        Ok(Some(candidates))
    }
}

/// The placements of `forms` that do not touch the first generation of `board`, and have changed something by generation
/// `last`, in order. `None` if the search was stopped.
pub(super) fn all(
    board: &Run,
    forms: &[PieceForm],
    drawing: &Drawing,
    last: u64,
    reporter: &Reporter,
) -> Result<Option<Vec<Candidate>>, FindError> {
    let Some(area) = bounds_of((0..last).flat_map(|generation| board.cells(generation))) else {
        return Ok(Some(Vec::new()));
    };
    let area = grown(area, 1);
    if area.width() * area.height() > MOST_OFFSETS {
        return Err(spread_too_far());
    }
    let mut surroundings =
        Surroundings { first: board.cells(0), area, all: Vec::new(), fresh: Vec::new(), drawing, reporter };
    let needs_fresh = forms.iter().any(|form| form.is_still);
    let mut seen = FxHashSet::default();
    for generation in 0..last {
        if reporter.should_stop() {
            return Ok(None);
        }
        let cells = reached(board.cells(generation), area.min);
        surroundings.fresh.push(cells.iter().copied().filter(|&cell| needs_fresh && seen.insert(cell)).collect());
        surroundings.all.push(cells);
    }
    let work = |&number: &u32| {
        let find = surroundings.candidates(&forms[number as usize], number)?;
        let rest = if find.is_some() { Vec::new() } else { vec![number] };
        Ok(Worked { find, rest })
    };
    let mut candidates = Vec::new();
    let gather = |more: Vec<Candidate>| {
        candidates.extend(more);
        if candidates.len() > MOST_CANDIDATES { Err(too_many_reactions()) } else { Ok(()) }
    };
    if agenda::share(reporter, 0..forms.len() as u32, || work, gather)? == Coverage::Partial {
        return Ok(None);
    }
    candidates.sort_unstable();
    Ok(Some(candidates))
}

/// The shape of some cells, as a number that equal shapes share, and where they are.
#[derive(Clone, Copy)]
struct Silhouette {
    number: usize,
    corner: Point,
}

/// What makes two reactions the same: the shapes of the board and the piece just before, and how they lie.
#[derive(PartialEq, Eq, Hash)]
struct Meeting {
    board: usize,
    piece: usize,
    distance: Point,
    /// Whether a spaceship starts too near for a full approach.
    is_early: bool,
}

/// How long a spaceship should fly before its contact, when each reaction is to be given once.
#[derive(Clone, Copy)]
pub(super) struct Approach {
    pub generations: u64,
    /// Whether a spaceship that starts nearer is left out. If not, it is tried after all the others.
    pub is_required: bool,
}

/// The first of the `candidates`, which are in order, that makes each reaction after a full `approach`. Then, unless
/// that is required, the first that makes each reaction sooner, since a later one may not exist, or may not finish in
/// time. `None` if the search was stopped.
pub(super) fn first_of_each_reaction(
    candidates: &[Candidate],
    board: &Run,
    forms: &[PieceForm],
    approach: Approach,
    reporter: &Reporter,
) -> Option<Vec<Candidate>> {
    let mut numbers = FxHashMap::default();
    let mut silhouette = |cells: &[Point]| {
        let mut cells = cells.to_vec();
        let corner = normalise(&mut cells);
        let count = numbers.len();
        Silhouette { number: *numbers.entry(cells).or_insert(count), corner }
    };
    let mut kept = Vec::new();
    let mut early = Vec::new();
    let mut seen = FxHashSet::default();
    for together in candidates.chunk_by(|a, b| a.contact == b.contact && a.form == b.form) {
        if reporter.should_stop() {
            return None;
        }
        let before = u64::from(together[0].contact) - 1;
        let form = &forms[together[0].form as usize];
        let is_early = form.moves && before < approach.generations;
        if is_early && approach.is_required {
            continue;
        }
        let board = silhouette(board.cells(before));
        let piece = silhouette(form.cells(before));
        let list = if is_early { &mut early } else { &mut kept };
        for &candidate in together {
            let distance = piece.corner.offset(candidate.offset.x, candidate.offset.y).counted_from(board.corner);
            if seen.insert(Meeting { board: board.number, piece: piece.number, distance, is_early }) {
                list.push(candidate);
            }
        }
    }
    kept.append(&mut early);
    Some(kept)
}
