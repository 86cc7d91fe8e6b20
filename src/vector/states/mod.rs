//! Stepping windows of cells that have more than two states.
//!
//! A window is a plane for each bit of the state. Each plane is one long line of bits, row after row, so a neighbour is
//! the same line moved by a bit or by a row, and several windows can follow one another. What wraps from one row into
//! the next makes the edges go wrong, by one more cell each generation, and the rest stays right.

mod instructions;
mod lookup;

use std::cell::RefCell;

use glidefield_circuit::{GateSet, Method};
use glidefield_model::Rule;

use self::instructions::Instructions;
use self::lookup::StateTable;
use super::InstructionSet;

/// The bytes that are worked on at once, and the spare ones before and after each plane.
const CHUNK: usize = 64;

/// The size of the windows that a [`StateProgram`] steps.
#[derive(Clone, Copy)]
pub struct WindowShape {
    /// The bytes of a row, up to 16.
    pub stride: usize,
    /// The rows of one window, with those at its edges that go wrong.
    pub rows: usize,
    /// The most windows that are stepped together.
    pub count: usize,
}

impl WindowShape {
    /// The bytes of one plane of one window.
    pub const fn bytes(&self) -> usize {
        self.stride * self.rows
    }

    /// The chunks from the start of one plane to that of the next.
    fn pitch(&self) -> usize {
        (self.bytes() * self.count).div_ceil(CHUNK) + 1
    }
}

#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C, align(64))]
struct Chunk([u8; CHUNK]);

/// The planes of some windows, and the room to step them in. What is left from earlier use is rubbish.
#[derive(Default)]
pub struct Windows {
    /// A spare chunk, and then lines of `pitch` chunks each.
    memory: Vec<Chunk>,
    pitch: usize,
    /// The line that holds the first plane.
    first: usize,
    scratch: lookup::LookupScratch,
}

impl Windows {
    /// A plane, and a chunk beyond its end that may be written over.
    #[inline(always)]
    pub fn plane(&mut self, bit: usize) -> &mut [u8] {
        bytemuck::cast_slice_mut(&mut self.memory[1 + (self.first + bit) * self.pitch..][..self.pitch])
    }
}

enum StateBackend {
    Gates(Instructions),
    Lookup(StateTable),
}

/// A rule of more than two states, ready to run on an instruction set.
pub struct StateProgram {
    /// The bits of a state, and so the planes of a window.
    pub planes: usize,
    set: InstructionSet,
    shape: WindowShape,
    stepper: StateBackend,
}

impl StateProgram {
    /// Prepares `rule` for windows of this `shape` alone, as gates or as a table to look cells up in.
    pub fn new(rule: &Rule, shape: WindowShape, set: InstructionSet) -> Self {
        let stepper = match Method::of(rule, GateSet::Plain) {
            Method::Gates(network) => StateBackend::Gates(Instructions::new(&network, shape)),
            Method::Lookup(lookup) => StateBackend::Lookup(StateTable::new(&lookup, shape)),
        };
        Self { planes: rule.planes(), set, shape, stepper }
    }

    /// Runs `work` with this thread's windows, in a function that is compiled for the instruction set.
    #[inline(always)]
    pub fn with_windows<T>(&self, work: impl FnOnce(&mut Windows) -> T) -> T {
        thread_local! {
            static WINDOWS: RefCell<Windows> = RefCell::default();
        }
        let lines =
            if let StateBackend::Gates(instructions) = &self.stepper { instructions.lines } else { self.planes };
        WINDOWS.with_borrow_mut(|windows| {
            windows.pitch = self.shape.pitch();
            windows.first = 0;
            windows.memory.resize(windows.memory.len().max(1 + lines * windows.pitch), Chunk([0; CHUNK]));
            fearless_simd::dispatch!(self.set.0, _ => work(windows))
        })
    }

    /// Steps the first `count` windows by `generations`.
    #[inline(never)]
    pub fn advance(&self, windows: &mut Windows, count: usize, generations: u32) {
        let Self { planes, shape, .. } = *self;
        fearless_simd::dispatch!(self.set.0, simd => match &self.stepper {
            StateBackend::Gates(instructions) => {
                instructions.run(simd, windows, (shape.bytes() * count).div_ceil(CHUNK), generations)
            }
            StateBackend::Lookup(table) => table.run(windows, planes, count, generations),
        })
    }
}
