//! Questions about a tree. None adds a square, so all can be asked when memory is full.

use glidefield_model::Bounds;
use glidefield_model::rule::Rgb;
use num_bigint::{BigInt, BigUint};
use num_traits::ToPrimitive;
use rustc_hash::{FxHashMap, FxHashSet};

use super::leaf::Leaf;
use super::shaping::Root;
use super::store::{BLANK, Id, Store};

/// The quadtree level of a block of 64 × 64 cells, since 2^6 is 64.
pub(crate) const BLOCK_LEVEL: u32 = 6;

impl<L: Leaf> Store<L> {
    /// Reduces the quadtree node `id`, of 2^`level` cells a side, to one value. A blank node gives the default value, a
    /// node at level `lowest` or below gives `at_lowest(id)`, and any higher node gives `above` of its four children's
    /// values. `known` caches those, so that each distinct node is combined only once.
    fn fold<T: Clone + Default>(
        &self,
        (id, level): (Id, u32),
        (lowest, at_lowest): (u32, &impl Fn(Id) -> T),
        above: &impl Fn([T; 4]) -> T,
        known: &mut FxHashMap<Id, T>,
    ) -> T {
        if id == BLANK {
            return T::default();
        }
        if level <= lowest {
            return at_lowest(id);
        }
        if let Some(value) = known.get(&id) {
            return value.clone();
        }
        let mut four: [T; 4] = Default::default();
        for (value, child) in four.iter_mut().zip(self.children(id)) {
            *value = self.fold((child, level - 1), (lowest, at_lowest), above, known);
        }
        known.entry(id).insert_entry(above(four)).get().clone()
    }

    /// The number of cells in the quadtree `root` whose state is not 0, or if `odd` is set, whose state is odd.
    pub(super) fn count(&self, root: Root, odd: bool) -> BigUint {
        /// The highest quadtree level at which a node's count of cells is sure to fit in 64 bits.
        const NARROW: u32 = 31;
        let known = std::cell::RefCell::default();
        let narrow = |id: Id| {
            let leaf = |id: Id| u64::from(self.cells(id).count(odd));
            BigUint::from(self.fold(
                (id, NARROW.min(root.level)),
                (L::LEVEL, &leaf),
                &|four| four.iter().sum(),
                &mut known.borrow_mut(),
            ))
        };
        self.fold((root.id, root.level), (NARROW, &narrow), &|four| four.iter().sum(), &mut FxHashMap::default())
    }

    /// The number of blocks of 64 × 64 cells in the quadtree `root` that are not blank, saturating at `u64::MAX`.
    pub(super) fn blocks(&self, root: Root) -> u64 {
        let sum = |four: [u64; 4]| four.into_iter().fold(0, u64::saturating_add);
        self.fold((root.id, root.level), (BLOCK_LEVEL, &|_| 1), &sum, &mut FxHashMap::default())
    }

    /// The mean red, green and blue over all cells of the quadtree node `id`, where state 0 counts as black, followed
    /// by the fraction of its cells that are not in state 0. `colours` has a colour for each state. `known` caches the
    /// answers, and stays valid until the next garbage collection.
    pub(super) fn density(&self, id: Id, level: u32, colours: &[Rgb], known: &mut FxHashMap<Id, [f32; 4]>) -> [f32; 4] {
        let leaf = |id: Id| {
            let [red, green, blue] = self.cells(id).tint(colours);
            let count = self.cells(id).count(false);
            [red, green, blue, count as f32].map(|sum| sum / (1 << (2 * L::LEVEL)) as f32)
        };
        let mean =
            |four: [[f32; 4]; 4]| std::array::from_fn(|at| four.iter().map(|quarter| quarter[at]).sum::<f32>() / 4.0);
        self.fold((id, level), (L::LEVEL, &leaf), &mean, known)
    }

    /// The number of empty columns or rows between one side of the quadtree `root` and its nearest cell. `side` is 0
    /// for the left, 1 for the top, 2 for the right and 3 for the bottom. The root must not be blank.
    fn gap(&self, root: Root, side: usize) -> BigUint {
        let near = [[0, 2], [0, 1], [1, 3], [2, 3]][side];
        let mut gap = BigUint::ZERO;
        // Descend the quadtree level by level. `front` keeps only the non-blank nodes nearest to the edge named by
        // `side`.
        let mut front = FxHashSet::from_iter([root.id]);
        for level in (L::LEVEL..root.level).rev() {
            let halves = |pair: [usize; 2]| -> FxHashSet<Id> {
                front.iter().flat_map(|&id| pair.map(|at| self.children(id)[at])).filter(|&id| id != BLANK).collect()
            };
            let nearer = halves(near);
            gap.set_bit(level.into(), nearer.is_empty());
            front = if nearer.is_empty() { halves(near.map(|at| 3 - at)) } else { nearer };
        }
        let line = |&id: &Id| {
            let rows = (0..1 << L::LEVEL).map(|y| (y, self.cells(id).row(y)));
            rows.fold(0, |line, (y, row)| line | if side.is_multiple_of(2) { row } else { u32::from(row != 0) << y })
        };
        let line = front.iter().map(line).fold(0, |all, line| all | line);
        gap + if side < 2 { line.trailing_zeros() } else { (1 << L::LEVEL) - 1 - line.ilog2() }
    }

    /// The smallest rectangle that holds every cell of the quadtree `root`, or `None` if it is blank.
    pub(super) fn bounds(&self, root: Root) -> Option<Bounds> {
        if root.id == BLANK {
            return None;
        }
        let [left, top, right, bottom] = [0, 1, 2, 3].map(|side| self.gap(root, side));
        let (x, y) = root.corner();
        let side = BigUint::from(1u8) << root.level;
        Some(Bounds {
            width: &side - &left - right,
            height: side - &top - bottom,
            x: x + BigInt::from(left),
            y: y + BigInt::from(top),
        })
    }

    /// Calls `visit` with the id, level, x and y of each non-blank quadtree node of level `lowest` that overlaps
    /// `area`, until `visit` returns false. Positions are relative to the area's top left corner, in units of 2^`unit`
    /// cells. The area must be under 2^64 units a side.
    pub(super) fn visit(
        &self,
        root: Root,
        area: &Bounds,
        (lowest, unit): (u32, u32),
        mut visit: impl FnMut(Id, u32, i128, i128) -> bool,
    ) {
        /// Nodes of at most 2^`NEAR` units a side have positions that fit in 128 bits. Larger nodes need big integers.
        const NEAR: u32 = 100;
        let (x, y) = root.corner();
        let size = [&area.width, &area.height].map(|side| BigInt::from(side.clone()));
        let mut far = vec![(root.id, root.level, [x - &area.x, y - &area.y])];
        let mut near = Vec::new();
        while let Some((id, level, at)) = far.pop() {
            let side = BigInt::from(1) << level;
            if id == BLANK || (0..2).any(|axis| at[axis] >= size[axis] || &at[axis] + &side <= BigInt::ZERO) {
                continue;
            }
            if level <= (unit + NEAR).max(lowest) {
                near.push((id, level, at.map(|at| (at >> unit).to_i128().unwrap_or(0))));
                continue;
            }
            let half = side >> 1u8;
            let quarters = (0..4u8).zip(self.children(id));
            far.extend(
                quarters.map(|(part, id)| (id, level - 1, [&at[0] + &half * (part % 2), &at[1] + &half * (part / 2)])),
            );
        }
        let size = size.map(|side| (side >> unit).to_i128().unwrap_or(i128::MAX));
        while let Some((id, level, [x, y])) = near.pop() {
            if level <= lowest {
                if !visit(id, level, x, y) {
                    return;
                }
                continue;
            }
            let half = 1 << (level - 1 - unit);
            let quarters = (0..4)
                .zip(self.children(id))
                .map(|(part, id)| (id, level - 1, [x + part % 2 * half, y + part / 2 * half]));
            near.extend(
                quarters.filter(|&(id, _, at)| {
                    id != BLANK && (0..2).all(|axis| at[axis] < size[axis] && at[axis] + half > 0)
                }),
            );
        }
    }
}
