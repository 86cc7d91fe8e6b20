//! Gosper's algorithm: the future of a square's middle, from the futures of smaller squares, each found only once.

use fearless_simd::prelude::*;

use super::pool::Item;
use super::store::{BLANK, Id, LEAF_LEVEL, Leaf, Stop, Store};
use crate::engine::Budget;
use crate::vector::gates::{Lanes, load, prefetch, store};
use crate::vector::logic::Logic;
use crate::vector::ring::Ring;
use crate::vector::{Kernel, Program};

/// The level at which cells are stepped, by up to 16 generations.
const BASE: u32 = LEAF_LEVEL + 1;

/// One step of 2^`exponent` generations.
pub struct Jump<'a> {
    pub store: &'a mut Store,
    pub program: &'a Program,
    pub budget: &'a Budget,
    pub exponent: u32,
    /// The background before and after. They differ only for a single generation.
    pub backgrounds: (bool, bool),
    /// Counts the changes of rule, so that results of an earlier one are not taken for this one's.
    pub epoch: u32,
    /// The squares that were in use when a pool filled up.
    pub keep: Vec<Id>,
    pub work: u32,
}

/// Four leaves, and where the middle of their future goes.
struct Square<'a> {
    leaves: [&'a Leaf; 4],
    generations: u32,
    backgrounds: (bool, bool),
    middle: &'a mut Leaf,
}

impl Kernel for Square<'_> {
    type Output = ();

    #[inline(always)]
    fn run<S: Simd, L: Logic, const G32: usize, const G64: usize, const G96: usize>(self, simd: S, logic: &L) {
        let mut ring = Ring::<S, 2, G64>::filled(simd, false);
        for at in 0..4 {
            ring.load(simd, at % 2, at / 2 * G32, self.leaves[at]);
        }
        ring.against(self.backgrounds.0);
        ring.advance(logic, self.generations);
        ring.against(self.backgrounds.1);
        let mut columns = [[0; 64]; 2];
        ring.store(0, &mut columns[0]);
        ring.store(1, &mut columns[1]);
        for row in (0..32).step_by(Lanes::<S>::LEN) {
            store::<S>(
                load(simd, &columns[0], row + 16) >> 16 | load(simd, &columns[1], row + 16) << 16,
                self.middle,
                row,
            );
        }
    }
}

/// The four overlapping 2 × 2 parts of a 3 × 3 grid.
#[inline(always)]
fn quarters(nine: &[Id; 9]) -> [[Id; 4]; 4] {
    [0, 1, 3, 4].map(|at| [nine[at], nine[at + 1], nine[at + 3], nine[at + 4]])
}

impl Store {
    /// The middle half of the square of `level` that these four make.
    pub fn middle(&mut self, four: [Id; 4], level: u32) -> Result<Id, Stop> {
        if level > BASE {
            return self.join(std::array::from_fn(|at| self.children(four[at])[3 - at]));
        }
        let [nw, ne, sw, se] = four.map(|id| self.cells(id));
        self.leaf(&std::array::from_fn(|y| {
            if y < 16 { nw[y + 16] >> 16 | ne[y + 16] << 16 } else { sw[y - 16] >> 16 | se[y - 16] << 16 }
        }))
    }
}

impl Jump<'_> {
    /// A square goes as far as its size allows, unless the whole step is shorter.
    #[inline(always)]
    fn tag(&self, level: u32) -> u32 {
        self.epoch << 14 | (self.exponent.min(level - 2) + 1) << 1 | u32::from(self.backgrounds.0)
    }

    /// The middle half of a square, after the step or after 2^(`level` − 2) generations, whichever is less.
    #[inline(always)]
    pub fn result(&mut self, id: Id, level: u32) -> Result<Id, Stop> {
        let branch = self.store.branches.get(id);
        if branch.tag == self.tag(level) || id == BLANK { Ok(branch.result) } else { self.compute(id, level) }
    }

    #[inline(always)]
    fn results<const N: usize>(&mut self, ids: &[Id; N], level: u32) -> Result<[Id; N], Stop> {
        if level == BASE {
            return self.step_squares(ids);
        }
        let tag = self.tag(level);
        for &id in ids {
            let branch = self.store.branches.get(id);
            if branch.tag != tag {
                branch.children.iter().for_each(|&child| prefetch(self.store.branches.get(child)));
            }
        }
        let mut results = [BLANK; N];
        for at in 0..N {
            results[at] = self.result(ids[at], level)?;
        }
        Ok(results)
    }

    /// The results of squares of the base level, in stages, so that each stage's cache misses overlap.
    #[inline(always)]
    fn step_squares<const N: usize>(&mut self, ids: &[Id; N]) -> Result<[Id; N], Stop> {
        let tag = self.tag(BASE);
        let (mut unknown, mut count) = ([BLANK; N], 0);
        for &id in ids {
            if self.store.branches.get(id).tag != tag && id != BLANK && !unknown[..count].contains(&id) {
                self.store.children(id).iter().for_each(|&leaf| prefetch(self.store.cells(leaf)));
                unknown[count] = id;
                count += 1;
            }
        }
        if count > 0 {
            self.step_unknown(&unknown[..count])?;
        }
        Ok(ids.map(|id| self.store.branches.get(id).result))
    }

    fn step_unknown(&mut self, ids: &[Id]) -> Result<(), Stop> {
        let (generations, backgrounds, tag) = (1 << self.exponent.min(BASE - 2), self.backgrounds, self.tag(BASE));
        // Each result is filed only after the next has been computed, which hides the wait for its table entry.
        let mut middles = [([0; 32], 0); 2];
        for turn in 0..=ids.len() {
            if let Some(&id) = ids.get(turn) {
                let (middle, hash) = &mut middles[turn % 2];
                let leaves = self.store.children(id).map(|leaf| self.store.cells(leaf));
                self.program.run(Square { leaves, generations, backgrounds, middle });
                *hash = middle.hash();
                self.store.leaves.expect(*hash);
            }
            if let Some(before) = turn.checked_sub(1) {
                let (middle, hash) = &middles[before % 2];
                let result = self.store.hashed_leaf(middle, *hash)?;
                let branch = self.store.branches.get_mut(ids[before]);
                (branch.result, branch.tag) = (result, tag);
            }
        }
        Ok(())
    }

    /// Finds a result that is not known. The level is above the base.
    fn compute(&mut self, id: Id, level: u32) -> Result<Id, Stop> {
        /// Squares between looks at the clock: well under a millisecond.
        const BETWEEN_LOOKS: u32 = 128;
        self.work += 1;
        // A resumed step first walks down to where it was, and must get further than that.
        if self.work.is_multiple_of(BETWEEN_LOOKS)
            && self.work > self.exponent + BETWEEN_LOOKS
            && self.budget.is_spent()
        {
            return Err(Stop::Paused);
        }
        let mut in_use = ([BLANK; 9], [BLANK; 4]);
        match self.combine(id, level, &mut in_use) {
            Ok(result) => {
                let tag = self.tag(level);
                let branch = self.store.branches.get_mut(id);
                (branch.result, branch.tag) = (result, tag);
                Ok(result)
            }
            Err(stop) => {
                self.keep.extend(in_use.0.into_iter().chain(in_use.1).chain([id]));
                Err(stop)
            }
        }
    }

    #[inline(always)]
    fn combine(&mut self, id: Id, level: u32, in_use: &mut ([Id; 9], [Id; 4])) -> Result<Id, Stop> {
        let [nw, ne, sw, se] = self.store.children(id);
        let [a, b, c, d] = [nw, ne, sw, se].map(|child| self.store.children(child));
        let between = [
            [a[1], b[0], a[3], b[2]],
            [a[2], a[3], c[0], c[1]],
            [a[3], b[2], c[1], d[0]],
            [b[2], b[3], d[0], d[1]],
            [c[1], d[0], c[3], d[2]],
        ];
        let mut nine = [BLANK; 9];
        if self.exponent >= level - 2 {
            let [north, west, centre, east, south] = self.store.join_all(between)?;
            in_use.0 = [nw, north, ne, west, centre, east, sw, south, se];
            nine = self.results(&in_use.0, level - 1)?;
        } else {
            let [north, west, centre, east, south] = between;
            for (middle, four) in nine.iter_mut().zip([a, north, b, west, centre, east, c, south, d]) {
                *middle = self.store.middle(four, level - 1)?;
            }
        }
        in_use.1 = self.store.join_all(quarters(&nine))?;
        let four = self.results(&in_use.1, level - 1)?;
        self.store.join(four)
    }
}
