//! Writes `next_rows` from the gates of a rule that has more than two states, or heeds parity.
//!
//! Like `generation`, it works on interleaved rows of five words. An invocation holds only its own rows, so any signal
//! that is read a row up or down has to be exchanged with the neighbouring invocations first.

use std::collections::BTreeSet;

use glidefield_circuit::{Code, NetlistNode, Network, ParityBit, Signal, Word};
use rustc_hash::FxHashMap;

use super::generation::{FIELDS, ROW, RowWords, exchange, function, words, wrapped};

struct NetworkWriter<'a> {
    code: Code,
    network: &'a Network,
    /// The values for which code has already been emitted, keyed by signal, row and word of the row. Row 0 is the row
    /// above the shader invocation's own rows.
    known: FxHashMap<(Signal, usize, usize), Word>,
    /// The values of the calls to `parity.wgsl` that have been emitted, by their text.
    parities: FxHashMap<String, Word>,
}

impl NetworkWriter<'_> {
    /// Returns the WGSL value of `signal` (a wire of the rule's circuit) for word `at` of `row`. Emits the code for it,
    /// and for all that it depends on, unless that was emitted before.
    fn word(&mut self, signal: Signal, row: usize, at: usize) -> Word {
        if let Some(&word) = self.known.get(&(signal, row, at)) {
            return word;
        }
        let word = match self.network.netlist[signal] {
            NetlistNode::Down(by, from) => self.word(from, row.wrapping_add_signed(by.into()), at),
            NetlistNode::Across(by, from) => {
                let beside = (at + FIELDS.len()).wrapping_add_signed(by.into()) % FIELDS.len();
                let word = self.word(from, row, beside);
                // Neighbouring cells are stored in neighbouring words, so shifting a row sideways by one cell just
                // picks the next word. At the ends of the row, that word's bits must also be rotated.
                if beside.abs_diff(at) == 1 { word } else { wrapped(&mut self.code, by < 0, word) }
            }
            node @ NetlistNode::Gate(gate) => {
                for operand in node.operands() {
                    self.word(operand, row, at);
                }
                self.code.gate_on(gate, |operand| self.known[&(operand, row, at)])
            }
            NetlistNode::Parity(bit) => {
                let text = match bit {
                    ParityBit::Column => format!("odd_columns().{}", FIELDS[at]),
                    ParityBit::Row => format!("odd_row(invocation, {row}u)"),
                    ParityBit::Generation => "odd_generation(generation)".to_owned(),
                };
                *self.parities.entry(text).or_insert_with_key(|text| self.code.value(text, &[]))
            }
            NetlistNode::Input(_) => unreachable!("every plane is read first, or is hidden behind what is traded"),
        };
        *self.known.entry((signal, row, at)).or_insert(word)
    }

    fn row(&mut self, signal: Signal, row: usize) -> RowWords {
        std::array::from_fn(|at| self.word(signal, row, at))
    }

    /// Records that `words` already hold the value of `signal` in `row`, so that no code is emitted to compute it.
    fn set(&mut self, signal: Signal, row: usize, words: RowWords) {
        self.known.extend(words.into_iter().enumerate().map(|(at, word)| ((signal, row, at), word)));
    }
}

/// Chooses the signals (wires of the rule's circuit) whose boundary rows a shader invocation must exchange with its
/// neighbours. Each costs an exchange a generation, so this picks the smallest of three sets from which every
/// vertically shifted signal can be computed: those signals themselves, their ancestors from before any horizontal
/// shift, or the input bit planes.
fn traded(network: &Network) -> BTreeSet<Signal> {
    let uses = network.netlist.uses(&network.outputs);
    let mut has_moved = Vec::new();
    for node in network.netlist.nodes() {
        has_moved.push(
            matches!(node, NetlistNode::Across(..)) || node.operands().into_iter().any(|operand| has_moved[operand]),
        );
    }
    let used = network.netlist.nodes().iter().zip(uses).filter(|&(_, uses)| uses > 0);
    let moved: BTreeSet<Signal> =
        used.filter_map(|(node, _)| if let NetlistNode::Down(_, from) = node { Some(*from) } else { None }).collect();
    // Walks back through the circuit from the signals that are read from the row above or below, replacing each signal
    // by its operands until every signal satisfies `is_end`. Returns those signals.
    let back_to = |is_end: &dyn Fn(Signal) -> bool| {
        let mut found = moved.clone();
        while let Some(signal) = found.iter().copied().rfind(|&signal| !is_end(signal)) {
            found.remove(&signal);
            found.extend(network.netlist[signal].operands());
        }
        found
    };
    let choices = [
        moved.clone(),
        back_to(&|signal| !has_moved[signal]),
        back_to(&|signal| matches!(network.netlist[signal], NetlistNode::Input(_))),
    ];
    choices.into_iter().min_by_key(BTreeSet::len).unwrap_or_default()
}

/// Generates the WGSL function `next_rows`, which advances one shader invocation's `rows` rows of cells by one
/// generation. `network` is the rule, as logic gates on the bits of the states.
pub(super) fn gates(network: &Network, rows: usize) -> String {
    let mut writer =
        NetworkWriter { code: Code::default(), network, known: FxHashMap::default(), parities: FxHashMap::default() };
    let place = |bit: usize, row: usize| format!("(*rows)[{}]", bit * rows + row - 1);
    for (signal, node) in network.netlist.nodes().iter().enumerate() {
        for row in 1..=rows {
            if let NetlistNode::Input(bit) = *node {
                let words = words(&mut writer.code, &place(bit, row), &[]);
                writer.set(signal, row, words);
            }
        }
    }
    let traded = traded(network);
    for (turn, &signal) in traded.iter().enumerate() {
        let first = writer.row(signal, 1);
        let last = writer.row(signal, rows);
        let [above, below] =
            exchange(&mut writer.code, &format!("(generation * {}u + {turn}u) % 2u", traded.len()), first, last);
        writer.set(signal, 0, above);
        writer.set(signal, rows + 1, below);
    }
    for row in 1..=rows {
        // Compute all output bits for one 32-cell word before the next word, so that few registers are in use.
        for at in 0..FIELDS.len() {
            for &output in &network.outputs {
                writer.word(output, row, at);
            }
        }
        for (bit, &output) in network.outputs.iter().enumerate() {
            let words = writer.row(output, row);
            writer.code.statement(format!("{} = {ROW}", place(bit, row)), &words);
        }
    }
    format!("#import board/parity\n{}", function(&writer.code))
}
