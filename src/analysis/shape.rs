//! Small sets of cells as sorted lists: the form in which objects are compared, named and looked up.

use glidefield_model::{Isometry, Lattice, Point, Rect, Tiling, TwoStateRule, ones};

use super::cell::Cell;

/// The smallest rectangle that holds `cells`, or the origin if there are none.
pub(super) fn bounds<C: Cell>(cells: &[C]) -> Rect {
    let spot = |cell: &C| Rect::spanning(cell.point(), cell.point());
    cells.iter().map(spot).reduce(|all, spot| all.union(&spot)).unwrap_or(spot(&C::new(Point::default(), 1)))
}

/// Moves `cells` so that their bounding box starts at (0, 0), and returns the box's former top left corner.
pub fn normalise(cells: &mut [Point]) -> Point {
    normalise_on(Tiling::Uniform, cells)
}

/// Moves `cells` as near to (0, 0) as they can go with no negative coordinate, by a shift under which they evolve the
/// same on `tiling`. Returns the cell that has become (0, 0).
pub(super) fn normalise_on<C: Cell>(tiling: Tiling, cells: &mut [C]) -> Point {
    let corner = corner_on(tiling, bounds(cells).min);
    for cell in cells {
        *cell = cell.moved_to(cell.point().counted_from(corner));
    }
    corner
}

/// The nearest cell, at or to the left of and above `cell`, that is of the same sort on `tiling` as (0, 0).
pub(super) fn corner_on(tiling: Tiling, cell: Point) -> Point {
    match tiling {
        Tiling::Uniform => cell,
        Tiling::Triangles => cell.offset(-((cell.x ^ cell.y) & 1), 0),
        Tiling::Blocks => Point::new(cell.x & !1, cell.y & !1),
    }
}

/// How far the sorted cells `later` lie from the sorted cells `first`, if they are the same but for that.
pub(super) fn shift_between<C: Cell>(first: &[C], later: &[C]) -> Option<Point> {
    let shift = later.first()?.point().counted_from(first.first()?.point());
    let moved = first.iter().map(|cell| cell.moved_to(cell.point().offset(shift.x, shift.y)));
    (first.len() == later.len() && moved.eq(later.iter().copied())).then_some(shift)
}

/// The nine cells that have `cell` in their 3 × 3 neighbourhood, each with the bit that `cell` sets in that
/// neighbourhood's 9-bit index.
pub fn influence(cell: Point) -> impl Iterator<Item = (Point, usize)> {
    (0..9).map(move |bit| (cell.offset(bit % 3 - 1, bit / 3 - 1), 1 << bit))
}

/// The next generation of sorted `cells` on the plane, under a rule without B0. The result is sorted too.
pub fn step(cells: &[Point], rule: &TwoStateRule) -> Vec<Point> {
    let mut next = Vec::with_capacity(cells.len() + 8);
    let mut rest = cells;
    let mut y = i64::MIN;
    while let Some(first) = rest.first() {
        y = y.max(first.y - 1);
        let mut later = rest;
        let mut row = |y: i64| {
            let length = later.iter().take_while(|cell| cell.y == y).count();
            later.split_off(..length).unwrap_or_default()
        };
        let mut rows = [row(y - 1), row(y), row(y + 1)];
        rest = &rest[rows[0].len()..];
        // The three rows are read 64 columns at a time, from column `left`, jumping over empty gaps. Column `left` is a
        // word's highest bit.
        let mut left = i64::MIN;
        while let Some(nearest) = rows.iter().filter_map(|row| row.first()).map(|cell| cell.x).min() {
            left = left.max(nearest - 2);
            let words = rows.each_mut().map(|row| {
                let within = row.iter().take_while(|cell| cell.x < left + 64);
                let word = within.fold(0u64, |word, cell| word | 1 << 63 >> (cell.x - left));
                // Advance past the row's cells that were just read, except those in the last two of the 64 columns: the
                // next 64 columns overlap those two.
                *row = &row[(word >> 2).count_ones() as usize..];
                word
            });
            let any = words[0] | words[1] | words[2];
            for column in ones(((any | any << 1 | any >> 1) & u64::MAX >> 2 << 1).reverse_bits()) {
                let index = words.iter().fold(0, |index, word| index << 3 | (word >> (62 - column) & 7) as usize);
                next.extend(rule.next(index).then_some(Point::new(left + column as i64, y)));
            }
            left += 62;
        }
        y += 1;
    }
    next
}

/// Every distinct rotation and reflection of each of `phases` on the square grid, each as sorted cells whose bounding
/// box starts at (0, 0).
pub(super) fn forms(phases: &[Vec<Point>]) -> Vec<Vec<Point>> {
    forms_under(&Lattice::Square.isometries(), phases)
}

/// Every distinct image of each of `phases` under `symmetries`, each as sorted cells whose bounding box starts at (0,
/// 0).
pub fn forms_under(symmetries: &[Isometry], phases: &[Vec<Point>]) -> Vec<Vec<Point>> {
    let form = |phase: &[Point], symmetry: Isometry| {
        let mut cells: Vec<Point> = phase.iter().map(|&cell| symmetry.apply(cell)).collect();
        normalise(&mut cells);
        cells.sort_unstable();
        cells
    };
    let mut forms: Vec<_> =
        phases.iter().flat_map(|phase| symmetries.iter().map(move |&symmetry| form(phase, symmetry))).collect();
    forms.sort_unstable();
    forms.dedup();
    forms
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use super::*;

    #[test]
    fn a_step_is_right_across_windows_and_gaps() {
        let mut random = fastrand::Rng::with_seed(1);
        for count in 0..300 {
            let table: [bool; 512] = std::array::from_fn(|index| index > 0 && random.bool());
            let rule = TwoStateRule::from_fn(|index| table[index]);
            let mut cells: Vec<_> = (0..count).map(|_| Point::new(random.i64(-150..150), random.i64(-3..3))).collect();
            cells.sort_unstable();
            cells.dedup();
            let mut indices: BTreeMap<Point, usize> = BTreeMap::new();
            cells
                .iter()
                .flat_map(|&cell| influence(cell))
                .for_each(|(at, weight)| *indices.entry(at).or_default() += weight);
            indices.retain(|_, index| table[*index]);
            assert_eq!(step(&cells, &rule), indices.into_keys().collect::<Vec<_>>());
        }
    }
}
