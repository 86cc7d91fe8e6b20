//! The uniform that tells the shaders what one part of a submission is to do. Its layout must match the WGSL.

use bytemuck::{Pod, Zeroable};
use glidefield_model::{Rule, TwoStateRule};

use crate::tiled::TileLayout;

/// The value of `PassParams::kind` that selects the shader's built-in Conway's Life: `CONWAY` in `atlas.wgsl`.
const KIND_CONWAY: u32 = 0;
/// The value of `PassParams::kind` that selects the built-in Green vs. Red rule: `GREEN_RED` in `atlas.wgsl`.
const KIND_GREEN_RED: u32 = 1;
/// The value of `PassParams::kind` that makes the shader evaluate the rule from `PassParams::table`.
const KIND_TABLE: u32 = 2;

/// The shader parameters for one group of dispatches. It mirrors `PassParams` in `atlas.wgsl`, which explains the
/// fields, and is padded to the largest alignment that a device may ask of a dynamic offset.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct PassParams {
    pub table: [u32; 32],
    pub kind: u32,
    pub border: u32,
    pub background: [u32; 2],
    pub(crate) tracked_cell: [u32; 4],
    pub(crate) tracked_slot: u32,
    pub(crate) tracked_row: u32,
    pub generations: u32,
    pub walled: u32,
    pub first: u32,
    pub count: u32,
    pub wake: u32,
    pub(crate) one_list: u32,
    pub part: u32,
    pub(crate) columns_shift: u32,
    pub(crate) tiles_a_group: [u32; 2],
    pub serial: u32,
    pub(crate) takes_fingerprint: u32,
    pub planes: u32,
    pub(crate) odd_column: u32,
    pub(crate) odd_row: u32,
    pub(crate) odd_generation: u32,
    padding: [u32; 6],
}

impl PassParams {
    /// Sets the rule uniform's kind and table, and the parity that `rule` gives to the corners of the tiles of
    /// `layout`.
    ///
    /// The table is the rule's algebraic normal form: its coefficients as a polynomial over GF(2) in the nine cells,
    /// 16 to a word. The Möbius transform finds them from the truth table.
    pub(super) fn set_rule(&mut self, rule: &Rule, layout: &TileLayout) {
        let corner = layout.tile_corner(rule);
        self.odd_column = corner.odd_column.into();
        self.odd_row = corner.odd_row.into();
        let rule = rule.base().unwrap_or_default();
        self.kind = if rule == TwoStateRule::CONWAY {
            KIND_CONWAY
        } else if rule == TwoStateRule::GREEN_RED {
            KIND_GREEN_RED
        } else {
            KIND_TABLE
        };
        let mut terms: [bool; 512] = std::array::from_fn(|index| rule.next(index));
        for cell in 0..9 {
            let bit = 1 << cell;
            for index in 0..terms.len() {
                if index & bit != 0 {
                    terms[index] ^= terms[index ^ bit];
                }
            }
        }
        self.table = std::array::from_fn(|word| (0..16).map(|bit| u32::from(terms[word * 16 + bit]) << bit).sum());
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn structures_are_laid_out_as_in_the_shader() {
        let source = glidefield_shaders::Shader::new("board/wake").link();
        glidefield_testing::assert_layout!(&source, "PassParams", PassParams { table, kind, border, background, tracked_cell, tracked_slot, tracked_row, generations, walled,
            first, count, wake, one_list, part, columns_shift, tiles_a_group, serial, takes_fingerprint, planes,
            odd_column, odd_row, odd_generation } padded);
    }
}
