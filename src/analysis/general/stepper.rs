//! Stepping the tiles of a [`super::field::StateField`], with the programs that the `simd` engine uses.
//!
//! Under a 3 × 3 rule, a tile is 56 cells wide, so that a row and four cells on each side of it fill one word, and four
//! generations are stepped at a time. Under a range rule, a tile is 64 cells wide, and a pass is one generation.
//!
//! Rows are worked on in plain loops. `std::array::from_fn` is left out of line, and so is compiled without the vectors.

use glidefield_circuit::Stencil;
use glidefield_model::{Parity, Rule};
use glidefield_vector::InstructionSet;
use glidefield_vector::range::{Patch, RangeProgram};
use glidefield_vector::states::{StateProgram, WindowShape};

use super::field::{HEIGHT, Plane, Tiles};

/// The cells that are stepped along with a tile on each side, under a 3 × 3 rule.
const HALO: usize = 4;
const NARROW: usize = 64 - 2 * HALO;
/// Tiles with their halos, several at a time.
const WINDOW: WindowShape = WindowShape { stride: 8, rows: HEIGHT + 2 * HALO, count: 8 };

/// The working memory of one field.
#[derive(Default)]
pub(super) struct Scratch(Patch);

enum Programs {
    Near(Box<StateProgram>),
    /// The program for even generations, and then that for odd ones if it differs.
    Wide(Vec<RangeProgram>),
}

/// A rule, ready to step tiles.
pub(super) struct TileStepper {
    programs: Programs,
    states: usize,
    pub instructions: InstructionSet,
    /// The number of bits in a state.
    pub planes: usize,
    /// The columns of a tile.
    pub width: i64,
    /// The farthest, in columns or rows, that the rule looks from a cell.
    pub range: i64,
    /// The most generations in one pass.
    pub longest_pass: u64,
    pub heeds_generation: bool,
    /// Whether the rule steps the field's generation 0 as an odd one.
    pub starts_odd: bool,
}

impl TileStepper {
    pub(super) fn new(rule: &Rule, starts_odd: bool, instructions: InstructionSet) -> Self {
        let programs = if rule.is_wide() {
            let halves = rule.halves().iter().filter_map(Rule::range);
            Programs::Wide(halves.map(|half| RangeProgram::new(Stencil::new(half), instructions)).collect())
        } else {
            Programs::Near(StateProgram::new(rule, WINDOW, Parity::default(), instructions).into())
        };
        let [columns, rows] = rule.reach();
        Self {
            programs,
            states: rule.states(),
            instructions,
            planes: rule.planes(),
            width: if rule.is_wide() { 64 } else { NARROW as i64 },
            range: columns.max(rows).into(),
            longest_pass: if rule.is_wide() { 1 } else { HALO as u64 },
            heeds_generation: rule.heeds_generation(),
            starts_odd,
        }
    }

    /// How many tiles to the right of a tile its column `x` lies, which may be outside it.
    #[inline(always)]
    pub(super) fn tile_column(&self, x: i64) -> i64 {
        // Each divisor is a constant, which spares a division.
        if self.width == 64 { x.div_euclid(64) } else { x.div_euclid(NARROW as i64) }
    }

    /// Steps each of the tiles `due` from `generation` by `pass` generations, and writes its planes to `stepped`.
    pub(super) fn step(
        &self,
        tiles: &Tiles,
        due: &[usize],
        generation: u64,
        pass: u64,
        stepped: &mut [Plane],
        Scratch(patch): &mut Scratch,
    ) {
        let is_odd = (generation % 2 == 1) != self.starts_odd;
        match &self.programs {
            Programs::Near(program) => step_near(program, tiles, due, is_odd, pass as u32, stepped),
            Programs::Wide(programs) => {
                let program = &programs[usize::from(is_odd) % programs.len()];
                for (&tile, planes) in due.iter().zip(stepped.chunks_exact_mut(self.planes)) {
                    program.compiled(
                        #[inline(always)]
                        || self.step_wide(program, tiles, tile, patch, planes),
                    );
                }
            }
        }
    }

    /// Steps the due rows of `tile` by one generation of a range rule, and writes all its planes to `stepped`.
    #[inline(always)]
    fn step_wide(&self, program: &RangeProgram, tiles: &Tiles, tile: usize, patch: &mut Patch, stepped: &mut [Plane]) {
        let about = &tiles.all[tile];
        // The patch starts on an even row, so that triangles keep their way up.
        let first = about.due_rows.trailing_zeros() as usize & !1;
        let end = about.due_rows.ilog2() as usize + 1;
        program.begin(patch, [1, end - first]);
        let [columns, rows] = program.margin().map(|margin| margin as i64);
        let height = HEIGHT as i64;
        let top = first as i64 - rows;
        let bottom = end as i64 + rows;
        for down in top.div_euclid(height)..(bottom - 1).div_euclid(height) + 1 {
            let from = top.max(down * height);
            let to = bottom.min((down + 1) * height);
            for across in -columns / 64..columns / 64 + 1 {
                let source = if across.abs() <= 1 && down.abs() <= 1 {
                    about.around[(4 + across + 3 * down) as usize]
                } else {
                    tiles.find(about.place.offset(across, down))
                };
                if tiles.all[source].is_empty() {
                    continue;
                }
                for (bitmap, states) in patch.values.iter_mut().zip(&program.stencil.value_bits) {
                    let cells = cells_in(tiles.planes(source), states);
                    let words =
                        bitmap.column((across + columns / 64) as usize, (from - top) as usize..(to - top) as usize);
                    words.copy_from_slice(&cells[(from - down * height) as usize..][..words.len()]);
                }
            }
        }
        program.decide(patch, program.stencil.values[0]);

        let old = tiles.planes(tile);
        let live = cells_in(old, &[1]);
        let dead = cells_in(old, &[0]);
        let last = cells_in(old, &[(self.states - 1) as u8]);
        let [born, stays] = patch.verdicts.each_mut().map(|bits| &*bits.column(0, 0..end - first));
        // `carry` marks the cells whose state goes up by one: births, and cells that die or decay.
        let mut carry = [0; HEIGHT];
        for (y, (born, stays)) in (first..end).zip(born.iter().zip(stays)) {
            carry[y % HEIGHT] = !(live[y % HEIGHT] & stays | dead[y % HEIGHT] & !born);
        }
        let mut kept = carry;
        for (kept, last) in kept.iter_mut().zip(last) {
            *kept = !(*kept & last);
        }
        for (new, old) in stepped.iter_mut().zip(old) {
            for y in 0..HEIGHT {
                new[y] = (old[y] ^ carry[y]) & kept[y];
                carry[y] &= old[y];
            }
        }
    }
}

/// The cells of a tile with these `planes` that are in any of `states`.
#[inline(always)]
fn cells_in(planes: &[Plane], states: &[u8]) -> Plane {
    let mut all = [0; HEIGHT];
    for &state in states {
        let mut cells = [u64::MAX; HEIGHT];
        for (bit, plane) in planes.iter().enumerate() {
            let unwanted = u64::from(state >> bit & 1).wrapping_sub(1);
            for y in 0..HEIGHT {
                cells[y] &= plane[y] ^ unwanted;
            }
        }
        for y in 0..HEIGHT {
            all[y] |= cells[y];
        }
    }
    all
}

/// Fills `window` with `ROWS` rows, from row `first`, of three tiles that lie side by side: all of the middle one, and a
/// halo from the others.
#[inline(always)]
fn gather<const ROWS: usize>([west, own, east]: [&Plane; 3], first: usize, window: &mut [u64]) {
    let mut rows = [0; ROWS];
    for (y, row) in (first..first + ROWS).zip(&mut rows) {
        *row = (west[y] >> (NARROW - HALO) | own[y] << HALO | east[y] << (NARROW + HALO)).to_le();
    }
    window[..ROWS].copy_from_slice(&rows);
}

/// Steps the tiles `due` under a 3 × 3 rule, from a generation that is odd or not, and writes their planes to `stepped`.
fn step_near(
    program: &StateProgram,
    tiles: &Tiles,
    due: &[usize],
    is_odd: bool,
    generations: u32,
    stepped: &mut [Plane],
) {
    let depth = program.planes;
    program.with_windows(
        #[inline(always)]
        |windows| {
            for (batch, stepped) in due.chunks(WINDOW.count).zip(stepped.chunks_mut(WINDOW.count * depth)) {
                for bit in 0..depth {
                    let words: &mut [u64] = bytemuck::cast_slice_mut(windows.plane(bit));
                    for (&tile, window) in batch.iter().zip(words.chunks_exact_mut(WINDOW.rows)) {
                        let around = &tiles.all[tile].around;
                        let plane = |at: usize| &tiles.planes(around[at])[bit];
                        gather::<HALO>([plane(0), plane(1), plane(2)], HEIGHT - HALO, window);
                        gather::<HEIGHT>([plane(3), plane(4), plane(5)], 0, &mut window[HALO..]);
                        gather::<HALO>([plane(6), plane(7), plane(8)], 0, &mut window[HALO + HEIGHT..]);
                    }
                }
                program.advance(windows, batch.len(), is_odd, generations);
                for bit in 0..depth {
                    let words: &[u64] = bytemuck::cast_slice(windows.plane(bit));
                    for (planes, window) in stepped.chunks_exact_mut(depth).zip(words.chunks_exact(WINDOW.rows)) {
                        for (row, &word) in planes[bit].iter_mut().zip(&window[HALO..HALO + HEIGHT]) {
                            *row = u64::from_le(word) << HALO >> (2 * HALO);
                        }
                    }
                }
            }
        },
    );
}
