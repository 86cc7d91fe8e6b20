//! The shortest circuits known for the two rules that the product names, on the sums of three rows.
//!
//! They were found by simulated annealing over circuits, which takes minutes a rule. A gate of the first two rows alone
//! was charged half, since two rows of cells share it. Each line is one instruction of its [`GateSet`], and ends with
//! the number of its signal. The centre, signal 4, may be of either of the first two rows.

use glidefield_model::TwoStateRule;

use super::Gate::{self, And, AndNot, Not, Or, Xor};
use super::{GateSet, Netlist, NetlistNode, Signal};

/// The precomputed circuit for `rule`, as its gates and its output signal. `None` unless the rule is Conway's Life or
/// Green vs. Red. The circuit reads the sums of three rows.
pub(super) fn build(rule: &TwoStateRule, set: GateSet) -> Option<(Netlist, Signal)> {
    let gates = match (*rule, set) {
        (TwoStateRule::CONWAY, GateSet::Plain) => CONWAY_PLAIN,
        (TwoStateRule::CONWAY, GateSet::Ternary) => CONWAY_TERNARY,
        (TwoStateRule::GREEN_RED, GateSet::Plain) => GREEN_RED_PLAIN,
        (TwoStateRule::GREEN_RED, GateSet::Ternary) => GREEN_RED_TERNARY,
        _ => return None,
    };
    let mut netlist = Netlist::with_inputs(9);
    for &gate in gates {
        netlist.push(NetlistNode::Gate(gate));
    }
    let output = netlist.signals() - 1;
    Some((netlist, output))
}

/// Conway's Life from row sums (signals 0 to 8), for GPUs without arbitrary three-input gates. Each line is one
/// instruction, and ends with the number of its result.
#[rustfmt::skip]
const CONWAY_PLAIN: &[Gate] = &[
    And(0, 3),                                                            // 9
    Or(9, 5),                                                             // 10
    Xor(6, 3), Xor(11, 0),                                                // 12
    Or(12, 6),                                                            // 13
    Xor(9, 5), Xor(14, 2),                                                // 15
    And(15, 2),                                                           // 16
    And(13, 8), Or(17, 16),                                               // 18
    Xor(15, 13), Xor(19, 8),                                              // 20
    And(10, 18), Or(21, 20),                                              // 22
    Or(22, 12), Or(23, 4),                                                // 24
    Xor(24, 22),                                                          // 25
];

/// Conway's Life from row sums (signals 0 to 8), for GPUs with any three-input gate. Each line is one instruction, and
/// ends with the number of its result.
#[rustfmt::skip]
const CONWAY_TERNARY: &[Gate] = &[
    Xor(3, 2), Xor(2, 5), And(9, 10), Xor(5, 11),                         // 12
    Xor(12, 0), Xor(3, 12), And(13, 14),                                  // 15
    Not(0), Xor(3, 6), Xor(16, 17),                                       // 18
    Xor(18, 12), AndNot(15, 19), Xor(20, 12),                             // 21
    And(3, 5), Or(3, 5), And(2, 23), Or(22, 24),                          // 25
    And(8, 21), AndNot(25, 26), Xor(8, 27), Xor(21, 28), Not(29),         // 30
    Not(30), AndNot(18, 4), AndNot(31, 32),                               // 33
];

/// Green vs. Red from row sums (signals 0 to 8), for GPUs without arbitrary three-input gates. Each line is one
/// instruction, and ends with the number of its result.
#[rustfmt::skip]
const GREEN_RED_PLAIN: &[Gate] = &[
    Xor(5, 2),                                                            // 9
    And(5, 2),                                                            // 10
    And(9, 8), Or(11, 10),                                                // 12
    And(3, 0),                                                            // 13
    Xor(12, 13), Xor(14, 6),                                              // 15
    Or(3, 0),                                                             // 16
    And(16, 6), Or(17, 13),                                               // 18
    Xor(18, 9), Xor(19, 8),                                               // 20
    And(15, 4), Or(21, 20),                                               // 22
    And(12, 4),                                                           // 23
    And(15, 20),                                                          // 24
    Xor(23, 24), Xor(25, 16),                                             // 26
    And(22, 26),                                                          // 27
];

/// Green vs. Red from row sums (signals 0 to 8), for GPUs with any three-input gate. Each line is one instruction, and
/// ends with the number of its result.
#[rustfmt::skip]
const GREEN_RED_TERNARY: &[Gate] = &[
    And(6, 0), Or(0, 6), And(3, 10), Or(9, 11),                           // 12
    And(12, 2), Xor(2, 12), And(14, 8), Or(13, 15),                       // 16
    Xor(6, 0), Not(3), Xor(17, 18),                                       // 19
    AndNot(16, 4), Xor(19, 20), Not(21),                                  // 22
    Xor(5, 16), And(23, 4), Not(24),                                      // 25
    Xor(2, 5),                                                            // 26
    Xor(12, 26), Xor(27, 8),                                              // 28
    Not(28), Xor(22, 29), AndNot(25, 22), AndNot(30, 31),                 // 32
];
