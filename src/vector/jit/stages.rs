//! A network of gates on bit planes, as a few loops over those planes.
//!
//! Within a loop, signals stay in registers. But a signal that is read in a neighbouring cell must first be in memory
//! for the whole plane. So the network is cut into *stages*, each of which ends by storing such signals for the next.
//! A Generations rule has three: which cells are live, the sums of their rows, and the next state.

use glidefield_circuit::{Gate, LoweringTarget, Netlist, NetlistNode, Network, ParityBit, Signal};
use rustc_hash::FxHashMap;

use super::operations::{Address, ListBuilder, Load, OperationList, Store};
use super::{PlaneLayout, Planes};

/// A signal as it is in another cell.
struct Moved {
    signal: Signal,
    across: i8,
    down: i8,
}

/// What `signal` is a moved copy of. A signal that is not moved is a copy of itself.
fn unmoved(netlist: &Netlist, signal: Signal) -> Moved {
    match netlist[signal] {
        NetlistNode::Across(across, from) => Moved { across, ..unmoved(netlist, from) },
        NetlistNode::Down(down, from) => Moved { down, ..unmoved(netlist, from) },
        _ => Moved { signal, across: 0, down: 0 },
    }
}

/// Cuts `network` into stages, for vectors of `width` bytes and the instructions of `target`. Also returns the number
/// of working planes that the stages use, of which the first two hold the odd columns and the odd rows.
pub(super) fn cut(
    network: &Network,
    layout: PlaneLayout,
    width: usize,
    target: LoweringTarget,
) -> (Vec<OperationList>, usize) {
    let netlist = &network.netlist;
    let plane =
        |planes: Planes, number: usize| Address { pointer: planes as usize, offset: (number * layout.pitch) as i32 };
    let uses = netlist.uses(&network.outputs);
    let mut in_memory: FxHashMap<Signal, Address> = FxHashMap::default();
    // The first stage in which each signal can be computed, and the signals that each stage must store.
    let mut earliest: Vec<usize> = Vec::new();
    let mut to_store: Vec<Vec<Signal>> = Vec::new();
    for (signal, &node) in netlist.nodes().iter().enumerate() {
        let mut stage = node.operands().into_iter().map(|operand| earliest[operand]).max().unwrap_or(0);
        let from = unmoved(netlist, signal).signal;
        match node {
            NetlistNode::Input(bit) => drop(in_memory.insert(signal, plane(Planes::Current, bit))),
            NetlistNode::Parity(bit) => {
                in_memory.insert(signal, plane(Planes::Working, usize::from(bit == ParityBit::Row)));
            }
            NetlistNode::Across(..) | NetlistNode::Down(..) if uses[signal] > 0 && !in_memory.contains_key(&from) => {
                stage = earliest[from] + 1;
                to_store.resize(to_store.len().max(stage), Vec::new());
                if !to_store[stage - 1].contains(&from) {
                    to_store[stage - 1].push(from);
                }
            }
            _ => {}
        }
        earliest.push(stage);
    }

    let mut working_planes = 2;
    let mut stages = Vec::new();
    let mut stage_of = |in_memory: &FxHashMap<Signal, Address>, results: &[Store]| {
        let mut stage =
            Stage { netlist, layout, in_memory, list: ListBuilder::new(target), copies: FxHashMap::default() };
        let stores = results.iter().map(|store| Store { signal: stage.copy(store.signal), ..*store }).collect();
        stages.push(stage.list.finish(stores, width));
    };
    for signals in to_store {
        let store = |(&signal, number)| Store { signal, address: plane(Planes::Working, number) };
        let results: Vec<Store> = signals.iter().zip(working_planes..).map(store).collect();
        working_planes += results.len();
        stage_of(&in_memory, &results);
        in_memory.extend(results.iter().map(|store| (store.signal, store.address)));
    }
    let store = |(bit, &signal)| Store { signal, address: plane(Planes::Next, bit) };
    stage_of(&in_memory, &network.outputs.iter().enumerate().map(store).collect::<Vec<_>>());
    (stages, working_planes)
}

/// One stage, while the gates that it needs are being copied from the network.
struct Stage<'a> {
    netlist: &'a Netlist,
    layout: PlaneLayout,
    /// The network's signals that are in memory when this stage starts.
    in_memory: &'a FxHashMap<Signal, Address>,
    list: ListBuilder,
    /// For each of the network's signals that has been copied, its signal in `list`.
    copies: FxHashMap<Signal, Signal>,
}

impl Stage<'_> {
    /// Copies the network's `signal` into this stage, with all the gates between it and memory.
    fn copy(&mut self, signal: Signal) -> Signal {
        if let Some(&copy) = self.copies.get(&signal) {
            return copy;
        }
        let moved = unmoved(self.netlist, signal);
        let copy = if let Some(&address) = self.in_memory.get(&moved.signal) {
            self.read(address, &moved)
        } else {
            let gate = self.netlist.gate(signal).expect("an earlier stage has stored every signal that is moved");
            for operand in gate.operands() {
                self.copy(operand);
            }
            self.list.gate(gate.with(|operand| self.copies[&operand]))
        };
        self.copies.insert(signal, copy);
        copy
    }

    /// Reads the plane at `address`, moved as `moved` says. A move across takes 31 bits of a 32-bit word, and one of
    /// the word beside it.
    fn read(&mut self, address: Address, moved: &Moved) -> Signal {
        let row = address.offset + i32::from(moved.down) * self.layout.stride as i32;
        let mut load =
            |bytes: i32, shift: i8| self.list.load(Load { address: Address { offset: row + bytes, ..address }, shift });
        let own = load(0, -moved.across);
        if moved.across == 0 {
            return own;
        }
        let beside = load(4 * i32::from(moved.across), 31 * moved.across);
        self.list.gate(Gate::Or(own, beside))
    }
}
