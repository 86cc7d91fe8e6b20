//! Folding cells about a line, a block at a time, so that time follows the cells and not their coordinates.

use glidefield_format::Fold;
use glidefield_model::{Axis, BLOCK, BlockPos, Cells, Paint, Point, Rect};

/// A fold would send a cell past the 64-bit coordinates.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("\"{0}\" sends a cell past the 64-bit coordinates")]
pub struct FoldError(pub Fold);

/// `cells` after folding them like paper along the column, the row or both of `step`. Cells on a fold line stay. Where
/// two cells meet, the one that moved gives the state. Fails if a cell would pass the 64-bit coordinates.
pub fn fold(cells: &Cells, step: Fold) -> Result<Cells, FoldError> {
    let mut folded = None;
    for (axis, line) in [(Axis::X, step.x), (Axis::Y, step.y)] {
        if let Some(line) = line {
            folded = Some(fold_along(folded.as_ref().unwrap_or(cells), axis, line).ok_or(FoldError(step))?);
        }
    }
    Ok(folded.unwrap_or_else(|| cells.clone()))
}

/// Mirrors the cells whose coordinate on `axis` is above `line` back over that line, onto the others. `None` if a cell
/// would end up past the 64-bit coordinates.
fn fold_along(cells: &Cells, axis: Axis, line: i64) -> Option<Cells> {
    let (last, kept) = match (axis, cells.bounds()) {
        (_, None) => return Some(Cells::new()),
        (Axis::X, Some(bounds)) => (bounds.max.x, Point::new(line, i64::MAX)),
        (Axis::Y, Some(bounds)) => (bounds.max.y, Point::new(i64::MAX, line)),
    };
    if last > line && 2 * i128::from(line) - i128::from(last) < i64::MIN.into() {
        return None;
    }
    // Mirroring a block of 64 × 64 cells over the fold line turns the block's far edge into its near edge. The block's
    // new corner may wrap past the 64-bit coordinates, but none of its live cells does.
    let mirror = |start: i64| line.wrapping_mul(2).wrapping_sub(start).wrapping_sub(BLOCK as i64 - 1);
    let mask = |pos: BlockPos| Cells::block_mask(pos.origin(), &Rect { max: kept, ..Rect::ALL });
    let mut folded = cells.cropped(&Rect { max: kept, ..Rect::ALL });
    let flap = cells.rearranged(|flap, pos, block| {
        let origin = pos.origin();
        let mask = mask(pos);
        let moved = |row: usize| block[row] & !mask[row];
        let (landing, image) = match axis {
            Axis::X => (Point::new(mirror(origin.x), origin.y), std::array::from_fn(|row| moved(row).reverse_bits())),
            Axis::Y => (Point::new(origin.x, mirror(origin.y)), std::array::from_fn(|row| moved(BLOCK - 1 - row))),
        };
        flap.paint_block(landing, &image, Paint::Set);
    });
    folded.paint(&flap, Paint::Set);
    Some(folded)
}
