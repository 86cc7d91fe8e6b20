//! Connected components: groups of cells in which each lies within a few columns and rows of another.
//!
//! [`join`] finds them, by union-find in one sweep, and the other functions are ways to call it. Only the soup search's
//! inner loop has kernels of its own for this, on rows of bits: those in `stamp.rs`, and its shaders.

use std::collections::BTreeSet;

use glidefield_model::{BlockPos, Cells, Lattice, Point, Rect};
use rustc_hash::FxHashMap;

use super::cell::Cell;

/// Sets that can only be joined: a union-find forest over the numbers below its size.
pub(super) struct Groups(Vec<usize>);

impl Groups {
    pub(crate) fn new(size: usize) -> Self {
        Self((0..size).collect())
    }

    /// The least member of the set that holds `member`, which stands for that set. This is union-find's "find", with
    /// path halving.
    pub(crate) fn of(&mut self, mut member: usize) -> usize {
        while self.0[member] != member {
            self.0[member] = self.0[self.0[member]];
            member = self.0[member];
        }
        member
    }

    /// Merges the set that holds `a` with the set that holds `b`.
    pub(crate) fn join(&mut self, a: usize, b: usize) {
        let (a, b) = (self.of(a), self.of(b));
        self.0[a.max(b)] = a.min(b);
    }
}

/// Cells of one row, each within reach of the next.
struct Run {
    /// The index of the leftmost cell.
    first: usize,
    y: i64,
    left: i64,
    right: i64,
}

/// Groups the sorted `cells`, in one sweep down the rows, by joining any two that are at most `reach` columns and rows
/// apart. Returns a union-find over their indices. A `reach` of 2 joins the cells that have a neighbour in common.
pub(super) fn join(cells: &[Point], reach: i64) -> Groups {
    join_on(Lattice::Square, cells, reach)
}

/// As [`join`], but on a hexagonal `lattice` a `reach` of 1 joins only the cells that touch as hexagons.
pub(super) fn join_on(lattice: Lattice, cells: &[Point], reach: i64) -> Groups {
    let mut groups = Groups::new(cells.len());
    let mut runs: Vec<Run> = Vec::with_capacity(cells.len());
    for (at, cell) in cells.iter().enumerate() {
        match runs.last_mut() {
            Some(run) if run.y == cell.y && cell.x <= run.right.saturating_add(reach) => {
                run.right = cell.x;
                groups.0[at] = run.first;
            }
            _ => runs.push(Run { first: at, y: cell.y, left: cell.x, right: cell.x }),
        }
    }
    let up_and_right = if lattice == Lattice::Hexagonal && reach == 1 { 0 } else { reach };
    let rows: Vec<&[Run]> = runs.chunk_by(|a, b| a.y == b.y).collect();
    for (at, row) in rows.iter().enumerate() {
        for &above in rows[..at].iter().rev().take_while(|above| row[0].y <= above[0].y.saturating_add(reach)) {
            let mut rest = above;
            for run in *row {
                rest = &rest[rest.iter().take_while(|other| other.right.saturating_add(reach) < run.left).count()..];
                for other in rest.iter().take_while(|other| other.left <= run.right.saturating_add(up_and_right)) {
                    groups.join(run.first, other.first);
                }
            }
        }
    }
    groups
}

/// Splits the sorted `cells` into groups, in which cells at most `reach` columns and rows apart are joined. Each group
/// is sorted, and the groups are in the order of their first cells.
pub fn groups(cells: &[Point], reach: i64) -> Vec<Vec<Point>> {
    groups_within(cells, cells, reach)
}

/// Splits the sorted `cells` into groups. Two cells are in one group if a chain of steps of at most `reach` columns and
/// rows joins them through `envelope`, a sorted superset of `cells`.
pub(super) fn groups_within<C: Cell>(cells: &[C], envelope: &[Point], reach: i64) -> Vec<Vec<C>> {
    let mut groups = join(envelope, reach);
    let mut places = envelope.iter().enumerate();
    let with_owner = |&cell: &C| Some((groups.of(places.find(|(_, place)| **place == cell.point())?.0), cell));
    let mut owned: Vec<(usize, C)> = cells.iter().filter_map(with_owner).collect();
    owned.sort_unstable();
    owned.chunk_by(|a, b| a.0 == b.0).map(|group| group.iter().map(|&(_, cell)| cell).collect()).collect()
}

/// A copy of those `cells` that are at the coordinates `places`, each with its state.
pub(super) fn picked(cells: &Cells, places: &[Point]) -> Cells {
    let mut picked = Cells::new();
    for &place in places {
        picked.set_states(place, 1, cells.state(place));
    }
    picked
}

/// All the `cells` that are joined to one of the `seeds` by a chain of steps of at most `reach` columns and rows. The
/// rest of the board is not looked at. `None` if there are too many such cells, or if finding them would take more than
/// some tenths of a second.
pub(super) fn groups_around(cells: &Cells, seeds: &Cells, reach: i64) -> Option<Cells> {
    const MOST_SWEPT: usize = 1 << 22;
    // The connected cells that are found here will next be run to identify the objects that they form. Limit their
    // number, to keep that identification quick.
    let most_found = (1 << 19) / (2 * reach as usize + 1).pow(2);
    if seeds.count() > most_found as u64 {
        return None;
    }
    let mut found = seeds.sorted();
    let mut blocks = BTreeSet::new();
    let mut near = Vec::new();
    let mut swept = 0;
    // Read the blocks of 64 × 64 cells that are near the connected cells found so far, and find the connected cells
    // again. Repeat until no unread block is near.
    loop {
        let known = blocks.len();
        for cell in &found {
            for [dx, dy] in [[-reach, -reach], [reach, -reach], [-reach, reach], [reach, reach]] {
                let pos = BlockPos::of(cell.offset(dx, dy));
                if blocks.insert(pos.origin())
                    && let Some(block) = cells.block(pos)
                {
                    near.extend(Cells::block_cells(pos, block));
                }
            }
        }
        if blocks.len() == known {
            return Some(picked(cells, &found));
        }
        swept += near.len();
        if swept > MOST_SWEPT {
            return None;
        }
        near.sort();
        let is_seeded = |group: &Vec<Point>| group.iter().any(|&cell| seeds.contains(cell));
        found = groups(&near, reach).into_iter().filter(is_seeded).flatten().collect();
        if found.len() > most_found {
            return None;
        }
    }
}

/// The bounding box of each group of cells that lies far from the others, from the top down. Cells are in one group if
/// a chain of touching, occupied blocks of 64 × 64 cells joins them.
pub fn distant_groups(cells: &Cells) -> Vec<Rect> {
    let bounds =
        |(pos, block): (BlockPos, _)| Some((Point::new(pos.x, pos.y), Cells::block_bounds(pos.origin(), block)?));
    let areas: FxHashMap<Point, Rect> = cells.blocks().filter_map(bounds).collect();
    let mut blocks: Vec<Point> = areas.keys().copied().collect();
    blocks.sort_unstable();
    let union = |group: Vec<Point>| group.iter().map(|block| areas[block]).reduce(|a, b| a.union(&b));
    let mut found: Vec<Rect> = groups(&blocks, 1).into_iter().filter_map(union).collect();
    found.sort_unstable_by_key(|area| (area.min, area.max));
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The definition: add neighbours until there are no more.
    fn flooded(cells: &[Point], seed: Point, reach: i64) -> Vec<Point> {
        let mut group = vec![seed];
        let touches = |a: &Point, b: &Point| (a.x - b.x).abs().max((a.y - b.y).abs()) <= reach;
        while let Some(&next) = cells.iter().find(|a| !group.contains(a) && group.iter().any(|b| touches(a, b))) {
            group.push(next);
        }
        group.sort();
        group
    }

    #[test]
    fn groups_are_those_of_a_flood_fill_across_blocks() {
        let mut random = fastrand::Rng::with_seed(1);
        for reach in [1, 2, 4, 10] {
            let mut cells = Cells::new();
            for _ in 0..400 / reach {
                cells.insert(Point::new(random.i64(-100..100), random.i64(-2..2)));
            }
            let sorted = cells.sorted();
            for group in groups(&sorted, reach) {
                assert_eq!(group, flooded(&sorted, group[0], reach));
                assert_eq!(groups_around(&cells, &picked(&cells, &group[..1]), reach).unwrap().sorted(), group);
            }
        }
    }

    #[test]
    fn the_ends_of_the_coordinates_are_no_obstacle() {
        let cells =
            [Point::new(i64::MIN, i64::MIN), Point::new(i64::MAX - 1, i64::MAX), Point::new(i64::MAX, i64::MAX)];
        assert_eq!(groups(&cells, 2), [&cells[..1], &cells[1..]]);
    }
}
