//! Depth-first search over the cells of every phase, in the manner of Dean Hickerson's and David Bell's lifesrc.
//!
//! Each cell has a *descriptor*: what is known of its neighbourhood and of its next state, as a number in base 3. One
//! table gives, for each descriptor, the unknown cells that the rule forces, or a contradiction. A *decision* makes the
//! next unknown cell live, and sets all that follows from that. At a contradiction the latest decision is taken back,
//! and the cell is made dead instead. The descriptors always agree with the cells' states.

use std::sync::atomic::{AtomicUsize, Ordering};

use glidefield_model::{Point, ones};

use super::layout::{Layout, Links, OUTSIDE};
use crate::agenda::Worked;
use crate::drawing::{Drawing, grown};
use crate::reporter::Reporter;
use crate::ternary::{self, DEAD, LIVE, NEXT, UNKNOWN, WEIGHTS};

/// A branch is handed back after this much *work*, which takes a millisecond or two. Work is counted in cells that are
/// set or looked through, since one decision may set anything from one cell to all of them.
pub(super) const WORK_A_TURN: u64 = 1 << 18;
/// What is left of a branch is handed back as at most this many small branches, and one for all the rest.
const MOST_PARTS: usize = 24;
/// The bit of an implication from which the cells that are forced to be live are counted. Those forced dead start at 0.
const FORCED_LIVE: usize = 16;
const CONTRADICTION: u32 = 1 << 31;

/// For each descriptor, a bit for each unknown cell that must be dead and one for each that must be live, or else
/// [`CONTRADICTION`]. If the background alternates, a second table follows, for the odd phases.
pub(super) struct Implications(Box<[u32; 2 << 16]>);

impl Implications {
    pub(super) fn of(drawing: &Drawing) -> Self {
        // For each descriptor, a bit for each of its unknown cells.
        let mut unknown = vec![0u16];
        for place in 0..=NEXT {
            let lower = unknown.len();
            unknown.extend_from_within(..);
            unknown.extend_from_within(..lower);
            for cells in &mut unknown[..lower] {
                *cells |= 1 << place;
            }
        }
        let mut tables: Box<[u32; 2 << 16]> = vec![0; 2 << 16].try_into().expect("the lengths are equal");
        let rules = std::iter::once(&drawing.table).chain(&drawing.odd_table);
        for (table, rule) in tables.chunks_mut(1 << 16).zip(rules) {
            for (entry, (possible, unknown)) in table.iter_mut().zip(ternary::possibilities(rule).iter().zip(&unknown))
            {
                let forced = u32::from(unknown & !possible.live) | u32::from(unknown & !possible.dead) << FORCED_LIVE;
                *entry = if possible.dead | possible.live == 0 { CONTRADICTION } else { forced };
            }
        }
        Self(tables)
    }

    /// The implications for a cell that has these `links`.
    #[inline(always)]
    fn table(&self, links: &Links) -> &[u32; 1 << 16] {
        &self.0.as_chunks().0[usize::from(links.is_odd)]
    }
}

/// A part of the search tree. Branches sort in the order in which one thread would reach them.
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Branch {
    /// For each decision on the way to the branch's first node, whether it is the second choice.
    path: Vec<bool>,
    /// How many of those decisions all of the branch shares. It includes the second choices of the others.
    shared: usize,
}

#[derive(Clone, Copy)]
struct Decision {
    /// The cell's place in the layout's order.
    position: usize,
    /// How many cells had been set before this one.
    trail_length: usize,
    is_second: bool,
    /// How many cells of the order are known to equal their mirror images, or `usize::MAX` once the pattern is known to
    /// come before its mirror image.
    symmetric: usize,
}

#[derive(Clone)]
pub(super) struct Backtracker<'a> {
    layout: &'a Layout<'a>,
    implications: &'a Implications,
    states: Vec<u8>,
    descriptors: Vec<u16>,
    /// The cells that have been set, oldest first.
    trail: Vec<u32>,
    decisions: Vec<Decision>,
    /// The work that has been done in all turns.
    pub work: u64,
    /// The distance in the array from a cell to each cell of its neighbourhood, in the order of their digits.
    offsets: [isize; 9],
    /// The latest place in the order that any thread has reached.
    farthest: &'a AtomicUsize,
    reporter: &'a Reporter,
}

impl<'a> Backtracker<'a> {
    /// A search in which the `known` cells, and all that follows from them and from the dead rim, are set. `None` if
    /// that is already a contradiction.
    pub(super) fn new(
        layout: &'a Layout<'a>,
        implications: &'a Implications,
        known: Option<&Drawing>,
        farthest: &'a AtomicUsize,
        reporter: &'a Reporter,
    ) -> Option<Self> {
        // Only cells of the box have an earlier state. One that has none is out of the last phase's reach, and is dead.
        let states = layout.links.iter().map(|links| if links.earlier == OUTSIDE { DEAD } else { UNKNOWN }).collect();
        let mut search = Self {
            layout,
            implications,
            states,
            descriptors: vec![0; layout.links.len()],
            trail: Vec::new(),
            decisions: Vec::new(),
            work: 0,
            offsets: std::array::from_fn(|place| {
                (1 - place as isize / 3) * layout.stride as isize + 1 - place as isize % 3
            }),
            farthest,
            reporter,
        };
        let phase = |phase: usize| grown(layout.area, 1).points().map(move |cell| layout.index(cell, phase) as usize);
        let centres: Vec<usize> = (0..layout.period).flat_map(phase).collect();
        for &centre in &centres {
            let digit = |place: usize| WEIGHTS[place] * u16::from(search.states[search.seen_by(centre, place)]);
            search.descriptors[centre] = (0..=NEXT).map(digit).sum();
        }
        let is_possible = centres.into_iter().all(|centre| search.apply_rule(centre))
            && known.is_none_or(|known| search.set_known(known))
            && search.propagate(0);
        if is_possible { Some(search) } else { None }
    }

    /// Sets the cells of the first phase that `known` decides. Returns `false` on a contradiction.
    fn set_known(&mut self, known: &Drawing) -> bool {
        self.layout.area.points().all(|cell| {
            let source = self.layout.source(cell, 0) as usize;
            if known.live.contains(cell) {
                return self.set(source, LIVE);
            }
            known.unknown.as_ref().is_none_or(|unknown| unknown.contains(cell)) || self.set(source, DEAD)
        })
    }

    /// The cell that is digit `place` of the descriptor of `centre`.
    #[inline(always)]
    fn seen_by(&self, centre: usize, place: usize) -> usize {
        match self.offsets.get(place) {
            Some(&offset) => centre.wrapping_add_signed(offset),
            None => self.layout.links[centre].later as usize,
        }
    }

    /// Adds `change`, which may have wrapped round to subtract, to the digit of `cell` in the ten descriptors that
    /// have it.
    #[inline(always)]
    fn describe(&mut self, cell: usize, change: u16) {
        let stride = self.layout.stride;
        for row in 0..3 {
            let start = cell + row * stride - stride - 1;
            for (column, descriptor) in self.descriptors[start..start + 3].iter_mut().enumerate() {
                *descriptor = descriptor.wrapping_add(WEIGHTS[3 * row + column].wrapping_mul(change));
            }
        }
        let earlier = &mut self.descriptors[self.layout.links[cell].earlier as usize];
        *earlier = earlier.wrapping_add(WEIGHTS[NEXT].wrapping_mul(change));
    }

    /// Gives `cell` and its twins the `state`. Returns `false` if it has the other state already.
    #[inline(always)]
    fn set(&mut self, cell: usize, state: u8) -> bool {
        if self.states[cell] != UNKNOWN {
            return self.states[cell] == state;
        }
        let mut twin = cell;
        loop {
            self.states[twin] = state;
            self.trail.push(twin as u32);
            self.describe(twin, state.into());
            twin = self.layout.links[twin].twin as usize;
            if twin == cell {
                return true;
            }
        }
    }

    /// Sets the cells that the descriptor of `centre` forces. Returns `false` on a contradiction.
    #[inline(always)]
    fn apply_rule(&mut self, centre: usize) -> bool {
        let forced = self.implications.table(&self.layout.links[centre])[usize::from(self.descriptors[centre])];
        forced != CONTRADICTION
            && ones(forced.into()).all(|bit| {
                let state = if bit < FORCED_LIVE { DEAD } else { LIVE };
                self.set(self.seen_by(centre, bit % FORCED_LIVE), state)
            })
    }

    /// Sets all that follows from the cells of the trail from `next` on. Returns `false` on a contradiction.
    fn propagate(&mut self, mut next: usize) -> bool {
        let stride = self.layout.stride;
        while let Some(&cell) = self.trail.get(next) {
            next += 1;
            let cell = cell as usize;
            let links = &self.layout.links[cell];
            let earlier = links.earlier as usize;
            let table = self.implications.table(links);
            // Most of the ten descriptors force nothing, and which do cannot be predicted. So note them with no branch.
            let mut all = self.implications.table(&self.layout.links[earlier])[usize::from(self.descriptors[earlier])];
            let mut forcing = u64::from(all != 0) << NEXT;
            for row in 0..3 {
                let start = cell + row * stride - stride - 1;
                for (column, &descriptor) in self.descriptors[start..start + 3].iter().enumerate() {
                    let forced = table[usize::from(descriptor)];
                    all |= forced;
                    forcing |= u64::from(forced != 0) << (3 * row + column);
                }
            }
            if all & CONTRADICTION != 0 {
                return false;
            }
            for place in ones(forcing) {
                let centre = self.offsets.get(place).map_or(earlier, |&offset| cell.wrapping_add_signed(-offset));
                if !self.apply_rule(centre) {
                    return false;
                }
            }
        }
        true
    }

    /// Decides the cell at `position` in the order: live, or dead if this `is_second` choice. Returns `false` on a
    /// contradiction.
    fn decide(&mut self, position: usize, is_second: bool) -> bool {
        let trail_length = self.trail.len();
        let symmetric = self.decisions.last().map_or(0, |decision| decision.symmetric);
        self.decisions.push(Decision { position, trail_length, is_second, symmetric });
        let is_possible = self.set(self.layout.order[position] as usize, if is_second { DEAD } else { LIVE })
            && self.propagate(trail_length)
            && self.may_precede_its_mirror_image();
        self.work += (self.trail.len() - trail_length) as u64;
        is_possible
    }

    /// Compares the pattern with its mirror image, as far as both are known. Returns `false` if the image has a live
    /// cell first, so that the search reaches it sooner.
    fn may_precede_its_mirror_image(&mut self) -> bool {
        let Some(Decision { symmetric, .. }) = self.decisions.last_mut() else { return true };
        while let Some(&image) = self.layout.mirrored.get(*symmetric) {
            match [self.layout.order[*symmetric], image].map(|cell| self.states[cell as usize]) {
                [DEAD, LIVE] => return false,
                [LIVE, DEAD] => *symmetric = usize::MAX,
                [DEAD, DEAD] | [LIVE, LIVE] => *symmetric += 1,
                _ => break,
            }
        }
        true
    }

    /// Takes back all decisions but the first `kept`.
    fn take_back(&mut self, kept: usize) {
        let Some(&Decision { trail_length, .. }) = self.decisions.get(kept) else { return };
        for at in trail_length..self.trail.len() {
            let cell = self.trail[at] as usize;
            let state = std::mem::replace(&mut self.states[cell], UNKNOWN);
            self.describe(cell, u16::from(state).wrapping_neg());
        }
        self.trail.truncate(trail_length);
        self.decisions.truncate(kept);
    }

    /// The place in the order of the first unknown cell, or the order's length if all are known.
    fn next_position(&mut self) -> usize {
        let order = &self.layout.order;
        let start = self.decisions.last().map_or(0, |decision| decision.position);
        let mut position = start;
        while position < order.len() && self.states[order[position] as usize] != UNKNOWN {
            position += 1;
        }
        self.work += (position - start) as u64;
        position
    }

    /// Whether the front has just been left behind with no live cell, now that the cell at `position` is next.
    fn is_front_empty(&self, position: usize) -> bool {
        let Layout { front, front_end, .. } = self.layout;
        self.decisions.last().map_or(0, |decision| decision.position) < *front_end
            && position >= *front_end
            && front.iter().all(|&cell| self.states[cell as usize] == DEAD)
    }

    fn is_live(&self, cell: Point, phase: usize) -> bool {
        self.states[self.layout.source(cell, phase) as usize] == LIVE
    }

    /// The live cells of the first phase, in order.
    fn first_phase(&self) -> Vec<Point> {
        self.layout.area.points().filter(|&cell| self.is_live(cell, 0)).collect()
    }

    /// Whether the cells, which are all known, are an object that does not come back before the period is over.
    fn has_full_period(&self) -> bool {
        let Layout { area, period, background_period, displacement: Point { x, y }, .. } = *self.layout;
        let repeats = |times: i64| {
            let phase = period / times as usize;
            area.points().all(|cell| {
                self.is_live(cell, 0) == self.is_live(cell.offset(x / times, y / times), phase)
                    && self.is_live(cell, phase) == self.is_live(cell.offset(-x / times, -y / times), 0)
            })
        };
        let laps = (period / background_period) as i64;
        let mut divisors = (2..=laps).filter(|times| [laps, x, y].iter().all(|it| it % times == 0));
        !divisors.any(repeats) && area.points().any(|cell| self.is_live(cell, 0))
    }

    /// The depths of the decisions after the first `shared` whose second choice is yet to be tried, the deepest first.
    fn open_depths(&self, shared: usize) -> impl Iterator<Item = usize> {
        (shared..self.decisions.len()).rev().filter(|&depth| !self.decisions[depth].is_second)
    }

    /// All that follows the present node in a branch that shares its first `shared` decisions.
    fn rest(&self, shared: usize) -> Vec<Branch> {
        let mut rest = Vec::new();
        for depth in self.open_depths(shared).take(MOST_PARTS + 1) {
            let path = self.decisions[..depth].iter().map(|decision| decision.is_second).chain([true]).collect();
            rest.push(Branch { path, shared: if rest.len() == MOST_PARTS { shared } else { depth + 1 } });
        }
        rest
    }

    /// Goes to the first node of `branch`. Returns `false` if that is a contradiction.
    fn enter(&mut self, branch: &Branch) -> bool {
        let common =
            self.decisions.iter().zip(&branch.path).take_while(|(own, other)| own.is_second == **other).count();
        // The last decision in common may have ended in a contradiction, so make it again.
        let kept = common.saturating_sub(1);
        self.take_back(kept);
        branch.path[kept..].iter().all(|&is_second| {
            let position = self.next_position();
            self.decide(position, is_second)
        })
    }

    /// Searches `branch` until it has found an object, or has done `allowance` of work and must take a decision back.
    pub(super) fn explore(&mut self, branch: &Branch, allowance: u64) -> Worked<Branch, Vec<Point>> {
        let mut is_possible = self.enter(branch);
        let mut farthest = self.farthest.load(Ordering::Relaxed);
        let end = self.work + allowance;
        let mut find = None;
        let mut tried = 0;
        loop {
            tried += 1;
            if is_possible {
                let position = self.next_position();
                let is_complete = position == self.layout.order.len();
                if is_complete {
                    self.work += self.layout.order.len() as u64;
                }
                if self.is_front_empty(position) {
                    is_possible = false;
                } else if !is_complete {
                    if position > farthest {
                        farthest = position;
                        self.show_partial(position);
                    }
                    is_possible = self.decide(position, false);
                } else if self.has_full_period() {
                    find = Some(self.first_phase());
                    break;
                } else {
                    is_possible = false;
                }
                continue;
            }
            let Some(depth) = self.open_depths(branch.shared).next().filter(|_| self.work < end) else {
                break;
            };
            let position = self.decisions[depth].position;
            self.take_back(depth);
            is_possible = self.decide(position, true);
        }
        self.reporter.progress.add_tried(tried);
        Worked { find, rest: self.rest(branch.shared) }
    }

    /// Shows the first phase as the best partial result, if no thread has got as far as `position` before. In a large
    /// box only some positions are shown, since each takes a pass over the box.
    #[cold]
    fn show_partial(&self, position: usize) {
        let coarseness = 1 + self.layout.order.len() / 1024;
        if self.farthest.fetch_max(position, Ordering::Relaxed) / coarseness < position / coarseness {
            self.reporter.progress.set_partial(self.first_phase().into_iter().collect());
        }
    }
}
