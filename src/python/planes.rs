//! Cells as planes of packed bits, which numpy makes and reads faster than a loop could.

use glidefield_model::{BLOCK, Block, Cells, MOST_PLANES, Point, Rect};
use pyo3::PyResult;
use pyo3::exceptions::PyValueError;

/// Converts bit planes to cells, with the top left cell at (0, 0). `planes` holds one plane for each bit of a cell's
/// state, lowest first. A plane is `height` rows of `width` bits, each row padded to a whole byte. Empty `planes` give
/// no cells. A partial plane, or too many planes, is a `ValueError`.
pub(super) fn unpack(planes: &[u8], width: usize, height: usize) -> PyResult<Cells> {
    let pitch = width.div_ceil(8);
    let mut cells = Cells::new();
    let size = pitch.saturating_mul(height);
    let Some(whole) = Rect::sized(Point::default(), width as u64, height as u64) else { return Ok(cells) };
    if planes.is_empty() {
        return Ok(cells);
    }
    if !planes.len().is_multiple_of(size) || planes.len() / size > MOST_PLANES {
        return Err(PyValueError::new_err("those are not whole planes"));
    }
    let mut blocks: Vec<Block> = vec![[0; BLOCK]; planes.len() / size];
    // Convert one block of 64 × 64 cells at a time. `top` counts rows, and `left` counts bytes within a row.
    for (top, left) in (0..height).step_by(BLOCK).flat_map(|top| (0..pitch).step_by(8).map(move |left| (top, left))) {
        for (block, plane) in blocks.iter_mut().zip(planes.chunks(size)) {
            for (word, row) in block.iter_mut().zip(plane[top * pitch..].chunks(pitch)) {
                *word = row[left..].first_chunk().map_or_else(
                    || row[left..].iter().rev().fold(0, |word, &byte| word << 8 | u64::from(byte)),
                    |&bytes| u64::from_le_bytes(bytes),
                );
            }
        }
        cells.add_planes(Point::new(8 * left as i64, top as i64), &blocks, &whole);
    }
    Ok(cells)
}

/// Writes `cells` into `planes`, one plane for each bit of a cell's state, lowest first. A plane is `height` rows of
/// `width` bits, each row padded to a whole byte. `planes` must start all zero, and the cells must lie within `width` ×
/// `height` from (0, 0).
pub(super) fn pack(cells: &Cells, planes: &mut [u8], width: usize, height: usize) {
    let pitch = width.div_ceil(8);
    for (bit, plane) in planes.chunks_mut(pitch * height).enumerate() {
        for (pos, _) in cells.blocks() {
            let left = pos.x as usize * 8;
            let top = pos.y as usize * BLOCK;
            for (word, row) in cells.plane(pos, bit).into_iter().zip(plane[top * pitch..].chunks_mut(pitch)) {
                match row[left..].first_chunk_mut() {
                    Some(bytes) => *bytes = word.to_le_bytes(),
                    None => row[left..].copy_from_slice(&word.to_le_bytes()[..pitch - left]),
                }
            }
        }
    }
}
