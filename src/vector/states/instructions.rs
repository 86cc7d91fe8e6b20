//! A network of gates as a list of instructions, each of which works on a whole plane. This serves where no
//! machine code can be made. The cost of choosing an instruction is shared by thousands of cells.
//!
//! Memory is divided into *lines*, each of which holds one plane. The first lines hold the state, the next as many
//! receive the next state, and the two sets change roles each generation. Two more mark the odd columns and the odd
//! rows. The remaining lines hold intermediate values, and each is used again once its value has been read for the last
//! time.

use fearless_simd::prelude::*;
use fearless_simd::u32x16;
use glidefield_circuit::{Gate, LoweringTarget, Netlist, NetlistNode, Network, ParityBit, Signal};

use super::{CHUNK, WindowShape, Windows};

/// A bitwise operation on two operands.
#[derive(Clone, Copy)]
enum BitOp {
    And,
    /// `a & !b`, for the operands a and b.
    AndNot,
    /// `!a & b`, for the operands a and b.
    NotAnd,
    Or,
    Xor,
    /// Returns the first operand, and ignores the second.
    First,
}

/// What one instruction of the interpreter does to its operands a, b and c, each a whole bit plane.
#[derive(Clone, Copy)]
enum Opcode {
    /// Two gates in one instruction: `second(first(a, b), c)`. Merging them saves a store and a load, which cost more
    /// than gates do.
    Two(BitOp, BitOp),
    Not,
    Constant(bool),
    /// Takes each bit from operand b where operand a is set, and from operand c elsewhere.
    Choose,
    /// Gives each cell the bit of its west neighbour.
    West,
    /// Gives each cell the bit of its east neighbour.
    East,
}

/// One operation on whole bit planes, with the addresses that it writes and reads.
#[derive(Clone, Copy)]
struct Instruction {
    operation: Opcode,
    /// Where the result and then the three operands lie, in bytes from the start of the working memory.
    places: [u32; 4],
}

/// An instruction whose result and operands are still signals (wires of the circuit), with no address in memory yet.
struct PlannedStep {
    signal: Signal,
    operation: Opcode,
    operands: Vec<Signal>,
}

/// A rule's circuit as a list of instructions on whole bit planes, which an interpreter runs once a generation.
pub(crate) struct Instructions {
    /// The program twice, because two sets of buffers take turns to hold the cells: one copy reads the first set and
    /// writes the second, and the other copy does the reverse.
    ways: [Vec<Instruction>; 2],
    planes: usize,
    /// The number of buffers, each the size of one bit plane, that the instructions use.
    pub lines: usize,
    /// The size of each bit plane's buffer, in chunks of 64 bytes.
    pub pitch: usize,
}

/// The bitwise operation of a circuit's `node`, or `None` if the node is not a gate of two inputs.
fn logic_of(node: NetlistNode) -> Option<BitOp> {
    match node {
        NetlistNode::Gate(Gate::And(..)) => Some(BitOp::And),
        NetlistNode::Gate(Gate::AndNot(..)) => Some(BitOp::AndNot),
        NetlistNode::Gate(Gate::Or(..)) => Some(BitOp::Or),
        NetlistNode::Gate(Gate::Xor(..)) => Some(BitOp::Xor),
        _ => None,
    }
}

/// The opcode that computes `signal`, a wire of the circuit, from `operands`. `None` if no instruction is needed: the
/// signal is an input, or is another signal moved up or down, which is just read at another address.
fn operation_for(netlist: &Netlist, signal: Signal, operands: &[Signal]) -> Option<Opcode> {
    if let Some(outer) = logic_of(netlist[signal]) {
        let own = netlist[signal].operands();
        // An input of this gate that is not among `operands` is an inner gate, merged into the same instruction.
        let Some(merged) = own.iter().position(|operand| !operands.contains(operand)) else {
            return Some(Opcode::Two(outer, BitOp::First));
        };
        // An instruction takes the inner gate's result as the outer gate's first operand. If the circuit has it second,
        // AND-NOT must be mirrored; the other gates are symmetric.
        let outer = if merged == 1 && matches!(outer, BitOp::AndNot) { BitOp::NotAnd } else { outer };
        let inner = logic_of(netlist[own[merged]]).expect("only gates of two inputs are merged");
        return Some(Opcode::Two(inner, outer));
    }
    match netlist[signal] {
        NetlistNode::Input(_) | NetlistNode::Parity(_) | NetlistNode::Down(..) => None,
        NetlistNode::Across(by, _) => Some(if by < 0 { Opcode::West } else { Opcode::East }),
        NetlistNode::Gate(Gate::Constant(value)) => Some(Opcode::Constant(value)),
        NetlistNode::Gate(Gate::Not(_)) => Some(Opcode::Not),
        NetlistNode::Gate(_) => Some(Opcode::Choose),
    }
}

/// Where to read `signal`, a wire of the circuit: returns the signal whose buffer holds the bits, and an offset in
/// rows. A signal that is another one moved up or down has no buffer of its own.
fn source(netlist: &Netlist, signal: Signal) -> (Signal, i8) {
    if let NetlistNode::Down(by, from) = netlist[signal] { (from, by) } else { (signal, 0) }
}

/// The instructions of one generation, in order, before intermediate values have been given buffers in memory.
struct StepPlan {
    steps: Vec<PlannedStep>,
    /// For each signal (wire of the circuit), the index of the buffer that holds it. So far only inputs and outputs
    /// have a buffer.
    homes: Vec<Option<usize>>,
}

impl StepPlan {
    /// Lists the instructions that compute the outputs of `network`. Input bit n is given buffer n, and the outputs are
    /// given the buffers that follow the inputs'. Each buffer holds one bit of every cell.
    fn new(network: &Network) -> Self {
        // `homes` gives the buffer of each signal (wire of the circuit), or `None` if it has none yet.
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
        let home = |node: &NetlistNode| match node {
            NetlistNode::Input(bit) => Some(*bit),
            NetlistNode::Parity(ParityBit::Column) => Some(2 * planes),
            NetlistNode::Parity(ParityBit::Row) => Some(2 * planes + 1),
            NetlistNode::Parity(ParityBit::Generation) => unreachable!("each parity of generation has its own network"),
            NetlistNode::Gate(_) | NetlistNode::Across(..) | NetlistNode::Down(..) => None,
        };
        let mut homes: Vec<Option<usize>> = netlist.nodes().iter().map(home).collect();
        // Each bit of the next state is computed straight into its output buffer. A bit that equals an input, an
        // earlier output or another row has no instruction of its own, so one is added to copy it.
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
    /// Compiles the circuit `network` to instructions for rectangles of cells of size `shape`. Each intermediate value
    /// gets a buffer (a "line"), which is reused after the value's last read.
    pub(super) fn new(network: &Network, shape: WindowShape) -> Self {
        // `homes` gives the buffer of each signal (wire of the circuit). `ways` holds the program twice, since the
        // buffers of the current and of the next state swap roles each generation.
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
        let fixed_lines = 2 * planes + 2;
        let mut lines = fixed_lines;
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
                if last_use[from] == at && line >= fixed_lines && !free.contains(&line) {
                    free.push(line);
                }
            }
            for (way, instructions) in ways.iter_mut().enumerate() {
                // The byte offset in working memory of the bit plane numbered `line`, moved by `by` rows of cells. When
                // `way` is 1, the planes of the current and the next state change places.
                let place = |(line, by): (usize, i8)| {
                    let line = if line < 2 * planes { (line + way * planes) % (2 * planes) } else { line };
                    ((1 + line * pitch) * CHUNK).wrapping_add_signed(isize::from(by) * shape.stride as isize) as u32
                };
                instructions.push(Instruction { operation, places: parts.map(place) });
            }
        }
        Self { ways, planes, lines, pitch }
    }

    /// Steps the cells in `windows` by one generation, working on only the first `chunks` × 64 bytes of each bit plane.
    #[inline(always)]
    pub(super) fn run<S: Simd>(&self, simd: S, windows: &mut Windows, chunks: usize) {
        // `self.ways` holds the instructions twice, since two sets of buffers take turns to hold the cells.
        // `windows.first` is the first buffer of the set that holds the cells now.
        assert!(chunks < self.pitch && windows.memory.len() > self.lines * self.pitch);
        let memory = windows.memory.as_mut_ptr().cast::<u8>();
        for instruction in &self.ways[usize::from(windows.first != 0)] {
            // SAFETY: each address in the instruction is within one row of cells of the start of a bit plane's buffer,
            // and all the buffers are in `memory`. A spare chunk comes before each buffer and after its `chunks`.
            unsafe { execute(simd, memory, instruction, chunks * CHUNK) };
        }
        windows.first = self.planes - windows.first;
    }
}

/// Applies the bitwise operation `logic` to the vectors `a` and `b`.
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

/// Runs one `instruction` over `bytes` bytes of each operand's bit plane.
///
/// # Safety
///
/// `memory` must hold `bytes` bytes at each offset in `instruction.places`, and four more on each side.
#[inline(always)]
unsafe fn execute<S: Simd>(simd: S, memory: *mut u8, instruction: &Instruction, bytes: usize) {
    let [to, a, b, c] = instruction.places;
    let to = memory.wrapping_add(to as usize);
    let a = memory.wrapping_add(a as usize);
    let b = memory.wrapping_add(b as usize);
    let c = memory.wrapping_add(c as usize);
    // Loads the named operands 64 bytes at a time, and stores `$value` as the result. Each opcode gets a loop of its
    // own, so that the opcode is not examined again for each vector.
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
    // Expands to a separate loop for each combination of inner and outer gate. Any other inner gate means a copy.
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
