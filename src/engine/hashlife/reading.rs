//! Questions about a tree. None adds a square, so all can be asked when memory is full.

use glidefield_model::Bounds;
use glidefield_model::rule::Rgb;
use num_bigint::{BigInt, BigUint};
use num_traits::ToPrimitive;
use rustc_hash::{FxHashMap, FxHashSet};

use super::leaf::Leaf;
use super::shaping::Root;
use super::store::{BLANK, Id, Store};

/// The level of a block of 64 × 64 cells.
pub(crate) const BLOCK_LEVEL: u32 = 6;

impl<L: Leaf> Store<L> {
    /// A value for a square that is not blank, found once for each distinct square down to `lowest`.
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

    /// The cells in any state but 0, or only in the `odd` ones.
    pub(super) fn count(&self, root: Root, odd: bool) -> BigUint {
        /// The highest level whose count surely fits in 64 bits.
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

    /// The number of 64 × 64 squares that hold a cell, or `u64::MAX` if that is less.
    pub(super) fn blocks(&self, root: Root) -> u64 {
        let sum = |four: [u64; 4]| four.into_iter().fold(0, u64::saturating_add);
        self.fold((root.id, root.level), (BLOCK_LEVEL, &|_| 1), &sum, &mut FxHashMap::default())
    }

    /// The mean over a square of the `colours` of its cells, with none for state 0, and last the share of those cells.
    /// `known` stays valid until the next collection.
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

    /// The empty columns or rows at one side of a root: its left, top, right or bottom.
    fn gap(&self, root: Root, side: usize) -> BigUint {
        let near = [[0, 2], [0, 1], [1, 3], [2, 3]][side];
        let mut gap = BigUint::ZERO;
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

    /// Calls `visit` with each square of level `lowest` that meets `area` and is not blank, until it returns false.
    /// Positions count from the area's corner, in units of 2^`unit` cells. The area is under 2^64 units a side.
    pub(super) fn visit(
        &self,
        root: Root,
        area: &Bounds,
        (lowest, unit): (u32, u32),
        mut visit: impl FnMut(Id, u32, i128, i128) -> bool,
    ) {
        /// Squares of at most 2^this units have positions that fit in 128 bits.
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
