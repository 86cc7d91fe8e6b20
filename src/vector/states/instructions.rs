//! A network of gates as a list of instructions, each of which works on a whole plane. No compiler is needed, and the
//! cost of choosing an instruction is shared by thousands of cells.
//!
//! Memory is divided into *lines*, each of which holds one plane. The first lines hold the state, the next as many
//! receive the next state, and the two sets change roles each generation. The remaining lines hold intermediate values,
//! and each is used again once its value has been read for the last time.

use fearless_simd::prelude::*;
use fearless_simd::u32x16;
use glidefield_circuit::{Gate, LoweringTarget, Netlist, NetlistNode, Network, Signal};

use super::{CHUNK, WindowShape, Windows};

#[derive(Clone, Copy)]
enum BitOp {
    And,
    /// The first and not the second.
    AndNot,
    /// The second and not the first.
    NotAnd,
    Or,
    Xor,
    /// The first alone.
    First,
}

#[derive(Clone, Copy)]
enum Opcode {
    /// The second gate, on the first gate's result for a and b, and on c. Loads and stores cost more than gates do.
    Two(BitOp, BitOp),
    Not,
    Constant(bool),
    Choose,
    West,
    East,
}

/// An operation, with the places of its result and its operands, in bytes from the start of the memory.
#[derive(Clone, Copy)]
struct Instruction {
    operation: Opcode,
    places: [u32; 4],
}

/// An instruction whose signals have not yet been given their lines of memory.
struct PlannedStep {
    signal: Signal,
    operation: Opcode,
    operands: Vec<Signal>,
}

pub(crate) struct Instructions {
    /// The program twice: from the first set of state lines to the second, and from the second to the first.
    ways: [Vec<Instruction>; 2],
    planes: usize,
    /// The number of lines of memory that the instructions use.
    pub lines: usize,
    /// The chunks in a line.
    pitch: usize,
}

fn logic_of(node: NetlistNode) -> Option<BitOp> {
    match node {
        NetlistNode::Gate(Gate::And(..)) => Some(BitOp::And),
        NetlistNode::Gate(Gate::AndNot(..)) => Some(BitOp::AndNot),
        NetlistNode::Gate(Gate::Or(..)) => Some(BitOp::Or),
        NetlistNode::Gate(Gate::Xor(..)) => Some(BitOp::Xor),
        _ => None,
    }
}

/// The operation that makes `signal` of `operands`. A row above or below needs none.
fn operation_for(netlist: &Netlist, signal: Signal, operands: &[Signal]) -> Option<Opcode> {
    if let Some(outer) = logic_of(netlist[signal]) {
        let own = netlist[signal].operands();
        let Some(merged) = own.iter().position(|operand| !operands.contains(operand)) else {
            return Some(Opcode::Two(outer, BitOp::First));
        };
        // The inner gate's result is always the outer one's first operand.
        let outer = if merged == 1 && matches!(outer, BitOp::AndNot) { BitOp::NotAnd } else { outer };
        let inner = logic_of(netlist[own[merged]]).expect("only gates of two inputs are merged");
        return Some(Opcode::Two(inner, outer));
    }
    match netlist[signal] {
        NetlistNode::Input(_) | NetlistNode::Down(..) => None,
        NetlistNode::Across(by, _) => Some(if by < 0 { Opcode::West } else { Opcode::East }),
        NetlistNode::Gate(Gate::Constant(value)) => Some(Opcode::Constant(value)),
        NetlistNode::Gate(Gate::Not(_)) => Some(Opcode::Not),
        NetlistNode::Gate(_) => Some(Opcode::Choose),
    }
}

/// The signal whose line holds `signal`, and the rows by which it is moved. A row above or below is only another place
/// in the same line.
fn source(netlist: &Netlist, signal: Signal) -> (Signal, i8) {
    if let NetlistNode::Down(by, from) = netlist[signal] { (from, by) } else { (signal, 0) }
}

/// The steps of one generation, in order, before intermediate values have been given their lines.
struct StepPlan {
    steps: Vec<PlannedStep>,
    /// The line of each signal. So far only inputs and outputs have one.
    homes: Vec<Option<usize>>,
}

impl StepPlan {
    fn new(network: &Network) -> Self {
        let netlist = &network.netlist;
        let planes = network.outputs.len();
        let mut steps = Vec::new();
        for glidefield_circuit::Operation { signal, operands } in
            netlist.lower(&network.outputs, LoweringTarget::TwoGates)
        {
            if let Some(operation) = operation_for(netlist, signal, &operands) {
                steps.push(PlannedStep { signal, operation, operands });
            }
        }
        let mut homes: Vec<Option<usize>> = netlist
            .nodes()
            .iter()
            .map(|node| if let NetlistNode::Input(bit) = node { Some(*bit) } else { None })
            .collect();
        // An output is computed straight into its line. One that is no gate of its own is copied there.
        for (bit, &output) in network.outputs.iter().enumerate() {
            let (_, rows_moved) = source(netlist, output);
            if homes[output].is_none() && rows_moved == 0 {
                homes[output] = Some(planes + bit);
            } else {
                let copy = Opcode::Two(BitOp::First, BitOp::First);
                steps.push(PlannedStep { signal: homes.len(), operation: copy, operands: vec![output] });
                homes.push(Some(planes + bit));
            }
        }
        Self { steps, homes }
    }
}

impl Instructions {
    pub(super) fn new(network: &Network, shape: WindowShape) -> Self {
        let planes = network.outputs.len();
        let pitch = shape.pitch();
        let source = |signal: Signal| source(&network.netlist, signal);
        let StepPlan { steps, mut homes } = StepPlan::new(network);
        let mut last_use = vec![0; homes.len()];
        for (at, PlannedStep { operands, .. }) in steps.iter().enumerate() {
            for &operand in operands {
                let (from, _) = source(operand);
                last_use[from] = at;
            }
        }
        let mut free = Vec::new();
        let mut lines = 2 * planes;
        let mut ways = [Vec::new(), Vec::new()];
        for (at, PlannedStep { signal, operation, operands }) in steps.into_iter().enumerate() {
            let result = *homes[signal].get_or_insert_with(|| {
                free.pop().unwrap_or_else(|| {
                    lines += 1;
                    lines - 1
                })
            });
            let mut parts = [(result, 0); 4];
            for (part, (from, by)) in parts[1..].iter_mut().zip(operands.into_iter().map(source)) {
                let line = homes[from].unwrap_or(0);
                *part = (line, by);
                if last_use[from] == at && line >= 2 * planes && !free.contains(&line) {
                    free.push(line);
                }
            }
            for (way, instructions) in ways.iter_mut().enumerate() {
                let place = |(line, by): (usize, i8)| {
                    let line = if line < 2 * planes { (line + way * planes) % (2 * planes) } else { line };
                    ((1 + line * pitch) * CHUNK).wrapping_add_signed(isize::from(by) * shape.stride as isize) as u32
                };
                instructions.push(Instruction { operation, places: parts.map(place) });
            }
        }
        Self { ways, planes, lines, pitch }
    }

    /// Steps the first `chunks` of the planes.
    #[inline(always)]
    pub(super) fn run<S: Simd>(&self, simd: S, windows: &mut Windows, chunks: usize, generations: u32) {
        assert!(chunks < self.pitch && windows.memory.len() > self.lines * self.pitch);
        let memory = windows.memory.as_mut_ptr().cast::<u8>();
        for _ in 0..generations {
            for instruction in &self.ways[usize::from(windows.first != 0)] {
                // SAFETY: each place is within a row of the start of one of the lines, all of which are in `memory`. A
                // spare chunk comes before each line and after its `chunks`.
                unsafe { execute(simd, memory, instruction, chunks * CHUNK) };
            }
            windows.first = self.planes - windows.first;
        }
    }
}

#[inline(always)]
fn gate<S: Simd>(logic: BitOp, a: u32x16<S>, b: u32x16<S>) -> u32x16<S> {
    match logic {
        BitOp::And => a & b,
        BitOp::AndNot => a & !b,
        BitOp::NotAnd => !a & b,
        BitOp::Or => a | b,
        BitOp::Xor => a ^ b,
        BitOp::First => a,
    }
}

/// # Safety
///
/// `memory` must hold `bytes` at each of the instruction's places, and four more on each side.
#[inline(always)]
unsafe fn execute<S: Simd>(simd: S, memory: *mut u8, instruction: &Instruction, bytes: usize) {
    let [to, a, b, c] = instruction.places;
    let to = memory.wrapping_add(to as usize);
    let a = memory.wrapping_add(a as usize);
    let b = memory.wrapping_add(b as usize);
    let c = memory.wrapping_add(c as usize);
    // A loop for each operation, so that none is chosen again for each vector.
    macro_rules! each {
        ($([$name:ident = $place:expr])* => $value:expr) => {{
            let mut at = 0;
            while at < bytes {
                // SAFETY: the caller has promised these bytes, and any bits are a valid vector.
                unsafe {
                    $(let $name: u32x16<S> = $place.add(at).cast::<[u32; 16]>().read_unaligned().simd_into(simd);)*
                    to.add(at).cast::<[u32; 16]>().write_unaligned($value.into());
                }
                at += CHUNK;
            }
        }};
    }
    macro_rules! pairs {
        ($first:expr, $second:expr; $($inner:ident)*) => {
            match $first { $(BitOp::$inner => pairs!(@ $inner, $second; And AndNot NotAnd Or Xor First),)* _ => each!([x = a] => x) }
        };
        (@ $inner:ident, $second:expr; $($outer:ident)*) => {
            match $second { $(BitOp::$outer => each!([x = a] [y = b] [z = c] => gate(BitOp::$outer, gate(BitOp::$inner, x, y), z)),)* }
        };
    }
    match instruction.operation {
        Opcode::Two(first, second) => pairs!(first, second; And AndNot Or Xor),
        Opcode::Not => each!([x = a] => !x),
        Opcode::Constant(value) => each!(=> u32x16::splat(simd, u32::MAX * u32::from(value))),
        Opcode::Choose => each!([when = a] [x = b] [y = c] => when & (x ^ y) ^ y),
        Opcode::West => each!([x = a] [before = a.sub(4)] => x << 1 | before >> 31),
        Opcode::East => each!([x = a] [after = a.add(4)] => x >> 1 | after << 31),
    }
}
