//! The states of [`Cells`].
//!
//! A set of cells says which are not in state 0, so counting, bounding and finding them is the same for every rule.
//! Beside it lies a *layer* for each bit of a state: the cells in which that bit differs from state 1's. Two states
//! need no layer. Engines hold the plain bits instead, as *planes*.

use std::collections::BTreeMap;

use num_bigint::BigUint;

use super::{BLOCK, Block, BlockPos, Cells, Paint, Point, Rect};

/// The most bits that a cell's state can have, and so the most bit planes that a board needs.
pub const MOST_PLANES: usize = 8;

/// The number of cells in each state but 0. States that have none are left out.
pub type StateCounts = BTreeMap<u8, BigUint>;

/// Groups the `cells` of a 64 × 64 block by state, and calls `visit` with each state that occurs and its cells.
/// `planes[n]` holds bit n of every cell's state. `state` has the higher bits that the recursion has fixed, 0 at first.
fn split(planes: &[Block], cells: Block, state: u8, visit: &mut impl FnMut(u8, &Block)) {
    if cells == [0; BLOCK] {
        return;
    }
    let Some((top, rest)) = planes.split_last() else {
        visit(state, &cells);
        return;
    };
    split(rest, std::array::from_fn(|y| cells[y] & !top[y]), state, visit);
    split(rest, std::array::from_fn(|y| cells[y] & top[y]), state | 1 << rest.len(), visit);
}

impl Cells {
    /// Puts a cell in `state`. State 0 removes it.
    pub fn set_state(&mut self, cell: Point, state: u8) {
        self.set_states(cell, 1, state);
    }

    /// The state of `cell`, which is 0 if the cell is not in the set.
    pub fn state(&self, cell: Point) -> u8 {
        let bits = (0..).zip(&self.layers).map(|(bit, layer)| u8::from(layer.contains(cell)) << bit);
        if self.contains(cell) { bits.sum::<u8>() ^ 1 } else { 0 }
    }
}

#[doc(hidden)]
impl Cells {
    /// Whether any cell is in a state above 1.
    pub fn has_states(&self) -> bool {
        !self.layers.is_empty()
    }

    /// Yields `self`, which holds all the cells, and then each layer (the set of cells for one bit of `state ^ 1`).
    /// Callers should read only each set's own blocks, and ignore its layers.
    pub fn with_layers(&self) -> impl Iterator<Item = &Self> {
        std::iter::once(self).chain(&self.layers)
    }

    /// Assembles cells with states from `sets`: first the set of all cells, and then a layer for each bit of
    /// `state ^ 1`. The inverse of [`Cells::with_layers`].
    pub fn from_layers(sets: impl IntoIterator<Item = Self>) -> Self {
        let mut sets = sets.into_iter();
        let mut cells = sets.next().unwrap_or_default();
        cells.layers = sets.collect();
        // Call `edit_layers` with an edit that does nothing, only to drop any empty layers (sets of cells for one bit
        // of `state ^ 1`) from the end of the list.
        cells.edit_layers(|_| ());
        cells
    }

    /// About how many bytes of memory the cells of `self` and their states take.
    pub fn bytes(&self) -> u64 {
        self.with_layers().map(|set| set.block_count() as u64 * Self::BYTES_A_BLOCK).sum()
    }

    /// Puts up to 64 cells of one row in `state`. Bit n of `brush` selects the cell n to the right of `start`. State 0
    /// removes the cells.
    pub fn set_states(&mut self, start: Point, brush: u64, state: u8) {
        // Layer n is the set of the cells in which bit n of `state ^ 1` is set.
        self.paint_word(start, brush, if state == 0 { Paint::Unset } else { Paint::Set });
        for bit in (0..MOST_PLANES).filter(|bit| state != 0 && brush != 0 && (state ^ 1) >> bit & 1 == 1) {
            self.layer(bit).paint_word(start, brush, Paint::Set);
        }
    }

    /// Bit number `bit` of the state of each cell in the block of 64 × 64 cells at `pos`.
    pub fn plane(&self, pos: BlockPos, bit: usize) -> Block {
        let layer = self.layers.get(bit).and_then(|layer| layer.block(pos)).copied().unwrap_or([0; BLOCK]);
        // The layers (sets of cells, one for each bit of the state) store `state ^ 1`, so bit 0 must be inverted for
        // every cell in the set.
        self.block(pos).filter(|_| bit == 0).map_or(layer, |all| std::array::from_fn(|y| all[y] ^ layer[y]))
    }

    /// Adds those cells of a 64 × 64 block that lie in `area`. `planes[n]` holds bit n of their states, and `origin` is
    /// the block's top left cell. `self` must not already have cells in those positions.
    pub fn add_planes(&mut self, origin: Point, planes: &[Block], area: &Rect) {
        // Layer n is the set of the cells in which bit n of `state ^ 1` is set.
        let all: Block = std::array::from_fn(|y| planes.iter().fold(0, |all, plane| all | plane[y]));
        let mut layers = std::mem::take(&mut self.layers);
        self.add_within(origin, &all, area);
        if planes.len() > 1 {
            layers.resize_with(planes.len().max(layers.len()), Self::new);
            layers[0].add_within(origin, &std::array::from_fn(|y| all[y] ^ planes[0][y]), area);
            for (layer, plane) in layers.iter_mut().zip(planes).skip(1) {
                layer.add_within(origin, plane, area);
            }
        }
        self.layers = layers;
        // Call `edit_layers` with an edit that does nothing, only to drop any empty layers (sets of cells for one bit
        // of `state ^ 1`) from the end of the list.
        self.edit_layers(|_| ());
    }

    /// For each block of 64 × 64 cells, and each state but 0 that occurs in the block, calls `visit` with the state,
    /// the block's position, and a mask of the cells in that state.
    pub fn each_state(&self, mut visit: impl FnMut(u8, BlockPos, &Block)) {
        for (pos, block) in self.blocks() {
            let planes: Vec<Block> = (0..self.layers.len().max(1)).map(|bit| self.plane(pos, bit)).collect();
            split(&planes, *block, 0, &mut |state, cells| visit(state, pos, cells));
        }
    }

    /// The number of cells in each state but 0. States with no cells are left out.
    pub fn state_counts(&self) -> StateCounts {
        let mut counts = [0u64; 256];
        self.each_state(|state, _, cells| {
            counts[usize::from(state)] += cells.iter().map(|row| u64::from(row.count_ones())).sum::<u64>()
        });
        (0..=255).zip(counts).filter(|&(_, count)| count != 0).map(|(state, count)| (state, count.into())).collect()
    }

    /// A copy of `self`, with each state `s` replaced by `new(s)`. Cells in state 0 stay in it.
    pub fn restated(&self, new: impl Fn(u8) -> u8) -> Self {
        let mut sets = vec![Self::new(); 1 + MOST_PLANES];
        self.each_state(|state, pos, cells| {
            // A mask of the `sets` that the cells in `cells` join: bit 0 for the set of all cells, and bit n + 1 for
            // the layer that stores bit n of `new(state) ^ 1`.
            let members = if new(state) == 0 { 0 } else { usize::from(new(state) ^ 1) << 1 | 1 };
            for (at, set) in sets.iter_mut().enumerate() {
                if members >> at & 1 == 1 {
                    set.paint_block(pos.origin(), cells, Paint::Set);
                }
            }
        });
        Self::from_layers(sets)
    }

    /// Builds a moved or filtered copy of `self`. `place` is given the new set and each block of 64 × 64 cells with its
    /// position, and adds the block's cells wherever they belong. `place` is also run on each layer (the set of cells
    /// for one bit of `state ^ 1`), so cells keep their states as long as no two land on the same position.
    pub fn rearranged(&self, mut place: impl FnMut(&mut Self, BlockPos, &Block)) -> Self {
        Self::from_layers(self.with_layers().map(|set| {
            let mut placed = Self::new();
            for (pos, block) in set.blocks() {
                place(&mut placed, pos, block);
            }
            placed
        }))
    }

    /// The set of cells in which bit number `bit` of `state ^ 1` is set. Missing layers up to that one are created.
    fn layer(&mut self, bit: usize) -> &mut Self {
        self.layers.resize_with(self.layers.len().max(bit + 1), Self::new);
        &mut self.layers[bit]
    }

    /// Adds `cells`, a mask of the 64 × 64 block at `pos`, to the layer that stores bit number `bit` of `state ^ 1`.
    /// Cells that are not in `self` are skipped.
    pub(super) fn add_to_layer(&mut self, bit: usize, pos: BlockPos, cells: &Block) {
        let kept = self.block(pos).map(|own| std::array::from_fn(|y| own[y] & cells[y]));
        if let Some(kept) = kept.filter(|kept| *kept != [0; BLOCK]) {
            self.layer(bit).paint_block(pos.origin(), &kept, Paint::Set);
        }
    }

    /// Calls `edit` on each layer (the set of cells for one bit of `state ^ 1`), and then drops empty layers at the
    /// end.
    #[inline]
    pub(super) fn edit_layers(&mut self, mut edit: impl FnMut(&mut Self)) {
        for layer in &mut self.layers {
            edit(layer);
        }
        while self.layers.pop_if(|layer| layer.is_empty()).is_some() {}
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn random(random: &mut fastrand::Rng, states: u8) -> (Cells, BTreeMap<Point, u8>) {
        let (mut cells, mut plain) = (Cells::new(), BTreeMap::new());
        for _ in 0..600 {
            let (cell, state) = (Point::new(random.i64(-5..70), random.i64(60..70)), random.u8(..=states));
            cells.set_states(cell, 1, state);
            plain.insert(cell, state);
        }
        plain.retain(|_, state| *state != 0);
        (cells, plain)
    }

    fn of(plain: impl IntoIterator<Item = (Point, u8)>) -> Cells {
        let mut cells = Cells::new();
        plain.into_iter().for_each(|(cell, state)| cells.set_states(cell, 1, state));
        cells
    }

    #[test]
    fn states_go_with_their_cells_and_equal_cells_are_equal() {
        let rng = &mut fastrand::Rng::with_seed(1);
        for states in [1, 2, 6, 255] {
            let ((cells, plain), (brush, _)) = (random(rng, states), random(rng, 3));
            assert!(plain.iter().all(|(&cell, &state)| cells.state(cell) == state));
            assert_eq!(cells.translated(-7, 9), of(plain.iter().map(|(cell, &state)| (cell.offset(-7, 9), state))));
            assert_eq!(cells.restated(|state| state % 3), of(plain.iter().map(|(&cell, state)| (cell, state % 3))));
            assert_eq!(
                cells.state_counts().remove(&1).unwrap_or_default(),
                plain.values().filter(|&&state| state == 1).count().into()
            );
            let (mut copy, area) = (Cells::new(), Rect::spanning(Point::new(3, 61), Point::new(66, 65)));
            for (pos, _) in cells.blocks() {
                copy.add_planes(pos.origin(), &[0, 1, 2, 3, 4, 5, 6, 7].map(|bit| cells.plane(pos, bit)), &area);
            }
            assert_eq!(copy, cells.cropped(&area));
            for paint in [Paint::Set, Paint::Unset, Paint::Flip] {
                let mut painted = cells.clone();
                painted.paint(&brush, paint);
                let stays = |cell: Point| paint == Paint::Set || (paint == Paint::Flip && !cells.contains(cell));
                let strokes = brush.iter().map(|cell| (cell, brush.state(cell) * u8::from(stays(cell))));
                assert_eq!(painted, of(plain.clone().into_iter().chain(strokes)));
            }
        }
    }
}
