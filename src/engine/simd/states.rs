//! The stepper for 3 × 3 rules that have more than two states, or heed parity.

use glidefield_model::{Block, Join, Parity, Rect, Rule};
use glidefield_vector::InstructionSet;
use glidefield_vector::states::{StateProgram, WindowShape, Windows};

use super::kernel::{SlotRun, Stepping};
use super::runs::SlotRuns;
use super::stepper::{PassWork, Stepper};
use super::tile::{SIDE, Summary, Tile, reach};
use super::tile_set::{TileBuffer, TileSet, TrackedPlace};
use crate::tiled::{Pass, Slot, Strip};

/// The width, in cells, of the border that is stepped along with a tile, and so the most generations at a time. At
/// twice this, over half of the work would go on borders.
const DEPTH: usize = 8;
/// The buffer for a tile and its border. Each row has a byte from the west neighbour, eight bytes of the tile, and a
/// byte from the east neighbour.
const WINDOW: WindowShape = WindowShape { stride: (SIDE + 2 * DEPTH) / 8, rows: SIDE + 2 * DEPTH, count: 1 };

pub(super) struct General {
    rule: Rule,
    corner: Parity,
    set: InstructionSet,
    /// It is compiled at the first sweep, since that takes milliseconds, and a board may be only read or moved.
    program: Option<StateProgram>,
    runs: SlotRuns,
}

impl General {
    /// A stepper for `rule`, on tiles whose top left cell has the parity `corner`. The border is of even width, so a
    /// window's top left cell has that parity too.
    pub(super) fn new(rule: &Rule, corner: Parity, set: InstructionSet) -> Self {
        Self { rule: rule.clone(), corner, set, program: None, runs: SlotRuns::default() }
    }
}

impl Stepper for General {
    fn depth(&self) -> u32 {
        DEPTH as u32
    }

    fn cost_of_a_tile(&self) -> usize {
        self.rule.planes().pow(2)
    }

    fn is_compiling(&self) -> bool {
        self.program.is_none()
    }

    fn begin(&mut self, _: &TileSet, _: &TileBuffer, awake: &[u64], _: Pass) {
        self.runs.begin(awake);
    }

    fn step(&mut self, work: PassWork<'_>) -> bool {
        let program = self.program.get_or_insert_with(|| StateProgram::new(&self.rule, WINDOW, self.corner, self.set));
        self.runs.step(work, None, |run| step(program, run))
    }
}

/// Copies the middle tile of `nine`, with a border from its eight neighbours, into the buffer `window`. `nine` is in
/// reading order, and holds one bit of the cells' states.
#[inline(always)]
fn gather(nine: [&Tile; 9], window: &mut [u8]) {
    let mut rows = window.as_chunks_mut::<{ WINDOW.stride }>().0.iter_mut();
    for (trio, range) in nine.as_chunks::<3>().0.iter().zip([SIDE - DEPTH..SIDE, 0..SIDE, 0..DEPTH]) {
        for (y, row) in range.zip(&mut rows) {
            row[0] = (trio[0].0[1][y] >> 24) as u8;
            row[9] = trio[2].0[0][y] as u8;
            row[1..5].copy_from_slice(&trio[1].0[0][y].to_le_bytes());
            row[5..9].copy_from_slice(&trio[1].0[1][y].to_le_bytes());
        }
    }
}

/// Extracts a tile's own 64 × 64 cells from `window`, a bitmap of the tile with its border.
#[inline(always)]
fn own(window: &[u8]) -> Block {
    let rows = &window.as_chunks::<{ WINDOW.stride }>().0[DEPTH..DEPTH + SIDE];
    let mut block = [0; SIDE];
    for (word, [_, cells @ .., _]) in block.iter_mut().zip(rows) {
        *word = u64::from_le_bytes(*cells);
    }
    block
}

/// ORs `strip`, a run of cells in the tile `source` across a joined edge of the board, into `window`, a bitmap of a
/// tile with its border.
fn lay(strip: &Strip, source: &Tile, window: &mut [u8]) {
    let x = usize::from(strip.from.0);
    let y = usize::from(strip.from.1);
    let cells = source.0[x / 32][y] >> (x % 32) & u32::MAX >> (32 - strip.length);
    // The runs of cells copied across a joined edge are made for a tile border of 16 cells. The border here is only
    // `DEPTH` cells, so drop the cells beyond it.
    if let Some(row) = usize::try_from(strip.to.1 + DEPTH as i16).ok().filter(|&row| row < WINDOW.rows) {
        let bytes = (u128::from(cells) << (strip.to.0 + 16) >> (16 - DEPTH)).to_le_bytes();
        window[row * WINDOW.stride..][..WINDOW.stride].iter_mut().zip(bytes).for_each(|(cells, more)| *cells |= more);
    }
}

/// A bit mask over a tile and its border, set for the cells within `area`, which is relative to the tile's top left
/// cell.
fn mask(area: &Rect) -> [u8; WINDOW.bytes()] {
    let place = |at: i64| (at + DEPTH as i64).clamp(0, WINDOW.rows as i64) as usize;
    let row = ((1u128 << place(area.max.x + 1)) - (1 << place(area.min.x))).to_le_bytes();
    let mut mask = [0; WINDOW.bytes()];
    for cells in &mut mask.as_chunks_mut::<{ WINDOW.stride }>().0[place(area.min.y)..place(area.max.y + 1)] {
        cells.copy_from_slice(&row[..WINDOW.stride]);
    }
    mask
}

/// Puts each cell of the buffer `windows` that is outside the bit mask `inside` in state 1 if `live` is set, and
/// otherwise in state 0. `planes` is the number of bits in a state.
#[inline(always)]
fn confine(windows: &mut Windows, planes: usize, inside: &[u8], live: bool) {
    for bit in 0..planes {
        let outside = u8::MAX * u8::from(live && bit == 0);
        windows
            .plane(bit)
            .iter_mut()
            .zip(inside)
            .for_each(|(cells, inside)| *cells = *cells & inside | outside & !inside);
    }
}

/// Converts the cells in `windows` from differences from the background to actual states, or back. That changes nothing
/// unless the background is `live`, which needs a rule of two states.
#[inline(always)]
fn against(windows: &mut Windows, live: bool) {
    if live {
        for cells in windows.plane(0) {
            *cells = !*cells;
        }
    }
}

/// Steps the tile in `slot`, already loaded into the buffer `windows`, when it is at an edge of the board or holds the
/// tracked cell. Returns the number of generations in which the tracked cell was live, or 0 if it is elsewhere.
#[inline(always)]
fn step_special(run: &SlotRun<'_>, program: &StateProgram, slot: Slot, windows: &mut Windows) -> u8 {
    let Stepping { tile_set, from, pass, .. } = run.stepping;
    let planes = program.planes;
    let layout = &tile_set.directory.layout;
    for (source, strips) in tile_set.seam(slot) {
        for (bit, tile) in from.tiles[source as usize * planes..][..planes].iter().enumerate() {
            strips.iter().for_each(|strip| lay(strip, tile, windows.plane(bit)));
        }
    }
    against(windows, pass.backgrounds.0);
    let inside = mask(&layout.inside(tile_set.directory.position(slot)));
    let walled = layout.topology.join() == Join::Plane;
    let tracked = tile_set.tracked.filter(|tracked| tracked.slot == slot);
    // How many generations to step in one go. It is 1 if the cells beyond an unjoined edge must be reset, or a tracked
    // cell must be read, since both happen at every generation.
    let leg = if walled || tracked.is_some() { 1 } else { pass.generations };
    let mut count = 0;
    for generation in (0..pass.generations).step_by(leg as usize) {
        if walled {
            confine(windows, planes, &inside, pass.outside_after(generation));
        }
        program.advance(windows, 1, pass.is_odd_after(generation), leg);
        if let Some(TrackedPlace { x, y, .. }) = tracked {
            let bit = |bit: usize| (windows.plane(bit)[(y + DEPTH) * WINDOW.stride + 1 + x / 8] >> (x % 8) & 1) << bit;
            count += u8::from(tile_set.rule.is_live((0..planes).map(bit).sum()));
        }
    }
    against(windows, pass.backgrounds.1);
    confine(windows, planes, &inside, false);
    count
}

/// Overwrites a tile's `planes` (a bitmap for each bit of the cells' states) with the stepped cells in `windows`.
/// Returns a summary of the new cells, which includes which tiles lie within `generations` cells of a change.
#[inline(always)]
fn replace(planes: &mut [Tile], windows: &mut Windows, generations: u32) -> Summary {
    let mut all = [0; SIDE];
    let mut changes = [0; SIDE];
    for (bit, tile) in planes.iter_mut().enumerate() {
        let new = own(windows.plane(bit));
        for (y, &row) in new.iter().enumerate() {
            changes[y] |= row ^ (u64::from(tile.0[0][y]) | u64::from(tile.0[1][y]) << 32);
            all[y] |= row;
            tile.0[0][y] = row as u32;
            tile.0[1][y] = (row >> 32) as u32;
        }
    }
    // Changes are located only to three bands of rows: near the top, anywhere, and near the bottom. One bit stands for
    // each band, which is enough to tell which neighbours are affected.
    let near = generations as usize;
    let mut rows = [0; 3];
    for (band, mark) in [(&changes[..near], 1), (&changes[..], 1 << 32), (&changes[SIDE - near..], 1 << 63)] {
        let columns = band.iter().fold(0, |all, row| all | row);
        for (rows, columns) in rows.iter_mut().zip([columns << (SIDE - near), columns, columns >> (SIDE - near)]) {
            *rows |= mark * u64::from(columns != 0);
        }
    }
    Summary { dirty_region: reach(rows, generations), ..Summary::of(&all) }
}

/// Steps each chosen tile of `run`, a range of consecutively stored tiles, and writes its new cells and its summary.
fn step(program: &StateProgram, mut run: SlotRun<'_>) {
    let planes = program.planes;
    let pass = run.stepping.pass;
    program.with_windows(
        #[inline(always)]
        |windows| {
            while run.awake != 0 {
                let index = run.awake.trailing_zeros() as usize;
                run.awake &= run.awake - 1;
                let slot = (run.first + index) as Slot;
                let [nw, n, ne, w, e, sw, s, se] = *run.stepping.tile_set.directory.around(slot);
                for bit in 0..planes {
                    gather(
                        [nw, n, ne, w, slot, e, sw, s, se]
                            .map(|slot| &run.stepping.from.tiles[slot as usize * planes + bit]),
                        windows.plane(bit),
                    );
                }
                let mut tracked = 0;
                if run.stepping.tile_set.is_special(slot) {
                    tracked = step_special(&run, program, slot, windows);
                } else {
                    against(windows, pass.backgrounds.0);
                    program.advance(windows, 1, pass.odd_generation, pass.generations);
                    against(windows, pass.backgrounds.1);
                }
                let summary = replace(&mut run.tiles[index * planes..][..planes], windows, pass.generations);
                run.summaries[index] = Summary { tracked, ..summary };
            }
        },
    );
}
