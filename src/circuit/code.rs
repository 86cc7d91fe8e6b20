//! Gates as straight-line WGSL, for any number of copies of a circuit at once.
//!
//! A gate that is asked for twice is written once, which is how neighbouring cells come to share their sums. The code
//! has no calls, and names only what is used twice: drivers compile that many times faster than small functions.

use super::adder::{Carry, full_adder};
use super::{Circuit, Gate, GateSet, Netlist, NetlistNode, Signal};

/// Inlined expressions nest no deeper than this, which keeps within every compiler's limits.
const DEEPEST: usize = 8;

/// A handle to a `u32` value in generated shader [`Code`], which holds one bit for each of 32 cells.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Word(Signal);

/// WGSL in which each `$` stands for the next of the operands.
#[derive(Clone)]
struct WgslTemplate {
    form: String,
    operands: Vec<Signal>,
    /// Whether the text is a statement, and not an expression with a value.
    is_statement: bool,
}

/// The body of a WGSL function, while it is being written.
#[derive(Default)]
pub struct Code {
    /// The function's gates and hand-written WGSL, in order. A node `Input(n)` stands for `texts[n]`.
    netlist: Netlist,
    texts: Vec<WgslTemplate>,
}

impl Code {
    /// Appends the WGSL text `form`, in which each `$` stands for the next of `words`, and returns a handle to its
    /// value.
    fn push(&mut self, form: String, words: &[Word], is_statement: bool) -> Word {
        self.texts.push(WgslTemplate { form, operands: words.iter().map(|word| word.0).collect(), is_statement });
        Word(self.netlist.push(NetlistNode::Input(self.texts.len() - 1)))
    }

    /// Adds a gate from a [`super::Network`] to the shader code, and returns its result. `word` maps each operand of
    /// the gate to the shader value that holds it.
    pub fn gate_on(&mut self, gate: Gate, word: impl Fn(Signal) -> Word) -> Word {
        self.gate(gate.with(|signal| word(signal).0))
    }

    /// Adds `gate` to the shader code, unless the same gate is there already, and returns its result.
    fn gate(&mut self, gate: Gate) -> Word {
        Word(self.netlist.add(NetlistNode::Gate(gate)))
    }

    /// Adds a WGSL expression, evaluated at this point of the function, and returns a handle to its value. Each `$` in
    /// `text` stands for the next of `words`.
    pub fn value(&mut self, text: impl Into<String>, words: &[Word]) -> Word {
        self.push(text.into(), words, false)
    }

    /// Adds a statement, in which each `$` stands for the next of `words`.
    pub fn statement(&mut self, text: impl Into<String>, words: &[Word]) {
        self.push(text.into(), words, true);
    }

    /// Adds a full adder to the shader code, and returns the low and the high bit of the sum of the three `terms`. Its
    /// gates are chosen to suit the GPU's instruction `set`.
    pub fn sum(&mut self, terms: [Word; 3], set: GateSet) -> [Word; 2] {
        let carry = if set == GateSet::Ternary { Carry::Separate } else { Carry::Shared };
        full_adder(terms.map(|word| word.0), carry, |gate| self.gate(gate).0).map(Word)
    }

    /// Adds the gates of `circuit`, wired to `inputs`, to the shader code, and returns the circuit's output.
    pub fn apply(&mut self, circuit: &Circuit, inputs: [Word; 9]) -> Word {
        Word(circuit.apply(inputs.map(|word| word.0), |gate| self.gate(gate).0))
    }

    /// Prints all that has been added as the body of a WGSL function. A gate that is read at most once is inlined into
    /// its reader, up to a limit on nesting. Every other value gets a `let`.
    pub fn wgsl(&self) -> String {
        // Each node's `form` is WGSL text in which each `$` stands for the next operand.
        let texts: Vec<WgslTemplate> = self.netlist.nodes().iter().map(|&node| self.text(node)).collect();
        let mut uses = vec![0; texts.len()];
        for &operand in texts.iter().flat_map(|text| &text.operands) {
            uses[operand] += 1;
        }
        /// What stands for a signal in later code, and how deeply that expression is nested.
        struct Expression {
            text: String,
            depth: usize,
        }
        let mut written: Vec<Expression> = Vec::new();
        let mut body = String::new();
        for (signal, WgslTemplate { form, operands, is_statement }) in texts.iter().enumerate() {
            let depth = 1 + operands.iter().map(|&operand| written[operand].depth).max().unwrap_or(0);
            let fillings = operands.iter().map(|&operand| written[operand].text.as_str()).chain([""]);
            let text: String = form.split('$').zip(fillings).flat_map(<[&str; 2]>::from).collect();
            if self.netlist.gate(signal).is_some() && uses[signal] <= 1 && depth < DEEPEST {
                written.push(Expression { text: format!("({text})"), depth });
                continue;
            }
            body += &if *is_statement { format!("    {text};\n") } else { format!("    let s{signal} = {text};\n") };
            written.push(Expression { text: format!("s{signal}"), depth: 0 });
        }
        body
    }

    /// The WGSL for one node, with a `$` in place of each operand. `Input(number)` stands for the hand-written WGSL in
    /// `self.texts[number]`. Panics on a node that reads a neighbouring cell.
    fn text(&self, node: NetlistNode) -> WgslTemplate {
        let (form, operands) = match node {
            NetlistNode::Input(number) => return self.texts[number].clone(),
            NetlistNode::Gate(Gate::Constant(live)) => (if live { "0xffffffffu" } else { "0u" }, vec![]),
            NetlistNode::Gate(Gate::Not(a)) => ("~$", vec![a]),
            NetlistNode::Gate(Gate::And(a, b)) => ("$ & $", vec![a, b]),
            NetlistNode::Gate(Gate::AndNot(a, b)) => ("$ & ~$", vec![a, b]),
            NetlistNode::Gate(Gate::Or(a, b)) => ("$ | $", vec![a, b]),
            NetlistNode::Gate(Gate::Xor(a, b)) => ("$ ^ $", vec![a, b]),
            NetlistNode::Gate(Gate::Choose(when, a, b)) => ("($ & ($ ^ $)) ^ $", vec![when, a, b, b]),
            NetlistNode::Across(..) | NetlistNode::Down(..) | NetlistNode::Parity(_) => {
                unreachable!("in code, a neighbour or a parity is a text")
            }
        };
        WgslTemplate { form: form.to_owned(), operands, is_statement: false }
    }
}
