//! Generates the WGSL function `next_rows` for a two-state rule: one generation of all the rows that an invocation
//! holds.
//!
//! The code is bit-sliced: each gate acts on a word of 32 cells. A row is five interleaved words, as in
//! `interleave.wgsl`, so a word's neighbours are the words beside it. For each of its words, a row gives the rule's
//! circuit three *parts*: either the west, middle and east cells, or the low bit of their sum, the middle cell and the
//! high bit. See [`Inputs`].

use glidefield_circuit::{Circuit, Code, GateSet, Inputs, Word};

/// The WGSL field names of the five 32-bit words that make a `Row` of cells.
pub(super) const FIELDS: [&str; 5] = ["cells.x", "cells.y", "cells.z", "cells.w", "halo"];
/// The WGSL expression that builds a `Row` of cells. Each `$` is replaced by one of its five words.
pub(super) const ROW: &str = "Row(vec4($, $, $, $), $)";

pub(super) type RowWords = [Word; 5];
/// For each of a row's five words, the three inputs that it gives the rule's circuit: the west, middle and east cells,
/// or else the low bit of their sum, the middle cell and the high bit.
type Parts = [[Word; 3]; 5];

/// Emits code that reads the five words of the row of cells given by the WGSL expression `row`, and returns them. Each
/// `$` in `row` stands for the next of `operands`.
pub(super) fn words(code: &mut Code, row: &str, operands: &[Word]) -> RowWords {
    FIELDS.map(|field| code.value(format!("{row}.{field}"), operands))
}

/// Emits the bit rotation that gives the neighbouring cells at either end of a row of five interleaved words. If
/// `west`, `word` is the row's last word, and the result holds the western neighbours of its first. Otherwise `word` is
/// the first, and the result holds the eastern neighbours of the last.
pub(super) fn wrapped(code: &mut Code, west: bool, word: Word) -> Word {
    code.value(if west { "($ >> 27u) | ($ << 5u)" } else { "($ >> 5u) | ($ << 27u)" }, &[word; 2])
}

/// Emits code by which a shader invocation swaps boundary rows with its neighbours. It offers its own `first` and
/// `last` rows, and gets back the row above and the row below them. `channel` is a WGSL expression that picks which of
/// two exchange channels to use.
pub(super) fn exchange(code: &mut Code, channel: &str, first: RowWords, last: RowWords) -> [RowWords; 2] {
    let both = code.value(format!("exchange({channel}, invocation, {ROW}, {ROW})"), &[first, last].concat());
    ["$[0]", "$[1]"].map(|row| words(code, row, &[both]))
}

/// Wraps `code` in the declaration of `next_rows`.
pub(super) fn function(code: &Code) -> String {
    let head = "fn next_rows(rows: ptr<function, array<Row, PLANES * ROWS>>, invocation: u32, generation: u32)";
    format!("{head} {{\n{}}}\n", code.wgsl())
}

struct GenerationWriter {
    code: Code,
    inputs: Inputs,
    gates: GateSet,
}

impl GenerationWriter {
    /// Emits the three circuit inputs for each word of `row`: the west, middle and east cells, or, if the circuit takes
    /// sums, the low bit of those three cells' sum, the middle cell and the high bit.
    fn parts(&mut self, row: RowWords) -> Parts {
        // `true` asks for the western neighbours of word 0, and `false` for the eastern neighbours of word 4.
        let west = wrapped(&mut self.code, true, row[4]);
        let east = wrapped(&mut self.code, false, row[0]);
        let line = [west, row[0], row[1], row[2], row[3], row[4], east];
        std::array::from_fn(|at| {
            let [west, middle, east] = [line[at], line[at + 1], line[at + 2]];
            if self.inputs == Inputs::Cells {
                return [west, middle, east];
            }
            let terms = if self.gates == GateSet::Ternary {
                [west, east, middle]
            } else if at % 2 == 0 {
                // Order the terms so that the sums at words 0 and 1 both start by adding those two words, and so share
                // those gates. Words 2 and 3 pair up in the same way.
                [middle, east, west]
            } else {
                [west, middle, east]
            };
            let [low, high] = self.code.sum(terms, self.gates);
            [low, middle, high]
        })
    }

    /// Emits code that gets, from the neighbouring shader invocations, the circuit inputs for the row above this
    /// invocation's `first` row and the row below its `last`. If the inputs are sums, the sums themselves are
    /// exchanged, which is cheaper than adding them up again.
    fn neighbours(&mut self, first: &Parts, last: &Parts) -> [Parts; 2] {
        let inputs = self.inputs;
        let mut trade = |channel, part: usize| {
            exchange(&mut self.code, channel, first.map(|parts| parts[part]), last.map(|parts| parts[part]))
        };
        if inputs == Inputs::Cells {
            // The circuit takes plain cells, so exchange the boundary rows' own cells (input 1, the middle cell) with
            // the shader invocations above and below.
            return trade("generation % 2u", 1).map(|row| self.parts(row));
        }
        // Exchange the boundary rows' sums of three adjacent cells with the shader invocations above and below. Input 0
        // is the low bit of each sum, and input 2 is the high bit.
        let low = trade("0u", 0);
        let high = trade("1u", 2);
        [0, 1].map(|side| std::array::from_fn(|at| [low[side][at], low[side][at], high[side][at]]))
    }
}

/// Generates the WGSL function `next_rows`, which advances the rows of cells held by one shader invocation by one
/// generation of the two-state rule `circuit`. `rows` is how many it holds, and must be at least two.
pub(super) fn next_rows(circuit: &Circuit, gates: GateSet, rows: usize) -> String {
    let mut writer = GenerationWriter { code: Code::default(), inputs: circuit.inputs, gates };
    let own = |writer: &mut GenerationWriter, row: usize| {
        let words = self::words(&mut writer.code, &format!("(*rows)[{row}]"), &[]);
        writer.parts(words)
    };
    let first = own(&mut writer, 0);
    let last = own(&mut writer, rows - 1);
    let [mut above, beyond] = writer.neighbours(&first, &last);
    let mut upper = first;
    // Compute two rows at a time, and read each row just before it is needed, so that few registers are in use.
    for row in (0..rows).step_by(2) {
        let [lower, below] = [row + 1, row + 2].map(|row| match rows.saturating_sub(row) {
            0 => beyond,
            1 => last,
            _ => own(&mut writer, row),
        });
        let mut next = [Vec::new(), Vec::new()];
        for at in 0..FIELDS.len() {
            let pair = circuit.inputs.of_pair([above[at], upper[at], lower[at], below[at]]);
            for (words, inputs) in next.iter_mut().zip(pair).take(rows - row) {
                words.push(writer.code.apply(circuit, inputs));
            }
        }
        for (row, words) in (row..rows).zip(next) {
            writer.code.statement(format!("(*rows)[{row}] = {ROW}"), &words);
        }
        above = lower;
        upper = below;
    }
    function(&writer.code)
}
