//! Stepping windows of cells under a 3 × 3 rule that has more than two states, or heeds parity.
//!
//! A window is a plane for each bit of the state. Each plane is one long line of bits, row after row, so a neighbour is
//! the same line moved by a bit or by a row, and several windows can follow one another. What wraps from one row into
//! the next makes the edges go wrong, by one more cell each generation, and the rest stays right.

mod flat;
mod gates;
mod instructions;
mod lookup;
mod stages;
mod transitions;

use std::cell::RefCell;

use glidefield_circuit::{GateSet, Method};
use glidefield_model::{Parity, Rule, Tiling};

use self::gates::GateProgram;
use self::lookup::StateTable;
use super::InstructionSet;

/// The bytes of a chunk, the unit in which cells are stepped. One spare chunk also lies before and after each bit
/// plane.
const CHUNK: usize = 64;

/// The size of the windows (rectangles of cells copied out of a board) that a [`StateProgram`] steps.
#[derive(Clone, Copy)]
pub struct WindowShape {
    /// The bytes in one row of one bit plane, at eight cells a byte. It is at most 16.
    pub stride: usize,
    /// The height of each rectangle of cells, including the rows at its top and bottom that stepping leaves wrong. It
    /// is even.
    pub rows: usize,
    /// The most windows (rectangles of cells) that are stepped in one call.
    pub count: usize,
}

impl WindowShape {
    /// The bytes that one bit plane of one window (a rectangle of cells) takes.
    pub const fn bytes(&self) -> usize {
        self.stride * self.rows
    }

    /// The distance from the start of one bit plane to the start of the next, in chunks of 64 bytes. It includes one
    /// spare chunk.
    fn pitch(&self) -> usize {
        (self.bytes() * self.count).div_ceil(CHUNK) + 1
    }
}

#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C, align(64))]
struct Chunk([u8; CHUNK]);

/// The bit planes of several windows (rectangles of cells copied out of a board), and the working memory to step them.
/// The memory is not cleared between uses.
#[derive(Default)]
pub struct Windows {
    /// A spare chunk of 64 bytes, and then buffers ("lines") of `pitch` chunks, each of which holds one bit plane.
    memory: Vec<Chunk>,
    /// The distance from one bit plane to the next in `memory`, in chunks of 64 bytes.
    pitch: usize,
    /// The index of the buffer in `memory` that now holds bit 0 of the cells' states.
    first: usize,
    scratch: lookup::LookupScratch,
}

impl Windows {
    /// The bit plane that holds bit number `bit` of every cell's state, followed by 64 spare bytes that may be
    /// overwritten.
    #[inline(always)]
    pub fn plane(&mut self, bit: usize) -> &mut [u8] {
        bytemuck::cast_slice_mut(&mut self.memory[1 + (self.first + bit) * self.pitch..][..self.pitch])
    }
}

enum StateBackend {
    /// The gates for an even generation, and then those for an odd one if they differ.
    Gates(Vec<GateProgram>),
    Lookup(StateTable),
}

/// A 3 × 3 rule of any family, ready to run on an instruction set.
pub struct StateProgram {
    /// The number of bits in a cell's state, and so the number of bit planes.
    pub planes: usize,
    set: InstructionSet,
    shape: WindowShape,
    stepper: StateBackend,
    /// The number of buffers, each the size of one bit plane, that stepping uses.
    lines: usize,
    /// A bit plane of the odd columns, and then one of the odd rows. Empty if the rule does not heed them.
    odd_places: Vec<Chunk>,
}

impl StateProgram {
    /// Compiles `rule` to gates on bit planes, or to a lookup table, for the instruction set `set`. The result can step
    /// only windows (rectangles of cells) of the size that `shape` gives, and whose top left cell has the column and
    /// row of `corner`.
    pub fn new(rule: &Rule, shape: WindowShape, corner: Parity, set: InstructionSet) -> Self {
        let planes = rule.planes();
        let method = |odd_generation: bool| Method::of(rule, GateSet::Plain, Some(odd_generation));
        let mut lines = planes;
        let stepper = match method(false) {
            Method::Gates(even) => {
                let mut by_parity = vec![GateProgram::new(&even, shape, set)];
                if rule.heeds_generation()
                    && let Method::Gates(odd) = method(true)
                {
                    by_parity.push(GateProgram::new(&odd, shape, set));
                }
                lines = by_parity.iter().fold(lines, |most, gates| most.max(gates.lines()));
                StateBackend::Gates(by_parity)
            }
            Method::Lookup(lookup) => StateBackend::Lookup(StateTable::new(&lookup, rule.fills_space(), shape)),
        };
        let odd_places = if rule.tiling() == Tiling::Uniform { Vec::new() } else { odd_places(shape, corner) };
        Self { planes, set, shape, stepper, lines, odd_places }
    }

    /// Lends `work` this thread's buffers for the cells to step, grown to suit this rule but not cleared. `work` runs
    /// in a function that is compiled for the instruction set.
    #[inline(always)]
    pub fn with_windows<T>(&self, work: impl FnOnce(&mut Windows) -> T) -> T {
        // `windows.memory` gets room for `lines` bit planes (one bit of every cell each), which lie `pitch` chunks of
        // 64 bytes apart, and `windows.first` is the plane with bit 0 of the states.
        thread_local! {
            static WINDOWS: RefCell<Windows> = RefCell::default();
        }
        WINDOWS.with_borrow_mut(|windows| {
            windows.pitch = self.shape.pitch();
            windows.first = 0;
            windows.memory.resize(windows.memory.len().max(1 + self.lines * windows.pitch), Chunk([0; CHUNK]));
            if !self.odd_places.is_empty() {
                let after_states = 1 + 2 * self.planes * windows.pitch;
                windows.memory[after_states..][..self.odd_places.len()].copy_from_slice(&self.odd_places);
            }
            fearless_simd::dispatch!(self.set.0, _ => work(windows))
        })
    }

    /// Steps the first `count` rectangles of cells in `windows` by `generations`, in place, from a generation that is
    /// odd or not. Each generation leaves one more cell wrong at each edge of a rectangle.
    #[inline(never)]
    pub fn advance(&self, windows: &mut Windows, count: usize, odd_generation: bool, generations: u32) {
        let Self { planes, shape, .. } = *self;
        fearless_simd::dispatch!(self.set.0, simd => match &self.stepper {
            StateBackend::Gates(by_parity) => {
                let chunks = (shape.bytes() * count).div_ceil(CHUNK);
                for generation in (usize::from(odd_generation)..).take(generations as usize) {
                    by_parity[generation & (by_parity.len() - 1)].run(simd, windows, chunks);
                }
            }
            StateBackend::Lookup(table) => table.run(windows, planes, count, generations),
        })
    }
}

/// A bit plane of the odd columns, and then one of the odd rows, for windows of size `shape` whose top left cell has
/// the column and row of `corner`.
fn odd_places(shape: WindowShape, corner: Parity) -> Vec<Chunk> {
    let mut chunks = vec![Chunk([0; CHUNK]); 2 * shape.pitch()];
    let (columns, rows) = bytemuck::cast_slice_mut::<_, u8>(&mut chunks).split_at_mut(shape.pitch() * CHUNK);
    columns.fill(if corner.odd_column { 0x55 } else { 0xaa });
    for row in rows.chunks_mut(shape.stride).skip(usize::from(!corner.odd_row)).step_by(2) {
        row.fill(u8::MAX);
    }
    chunks
}
