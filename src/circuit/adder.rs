//! The full adder, with which every rule that counts its neighbours begins.

use super::{Gate, Signal};

/// Which gates a full adder uses for its carry bit. All three ways give the same bit, and each suits other hardware.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Carry {
    /// Reuse the `a ^ b` that the low bit also needs. This takes the fewest two-input gates.
    Shared,
    /// Share no gate with the low bit. Only then does a shader compiler make each bit one three-input instruction.
    Separate,
    /// Use one multiplexer ([`Gate::Choose`]): the carry is `c` where `a` and `b` differ, and `a` elsewhere.
    Chosen,
}

/// Builds a full adder, and returns the signals of the low and the high bit of a + b + c. `add` must add one gate and
/// return its signal. Gates that read only `a` and `b` can be shared by the sums for two rows of cells.
pub(crate) fn full_adder([a, b, c]: [Signal; 3], carry: Carry, mut add: impl FnMut(Gate) -> Signal) -> [Signal; 2] {
    let differ = add(Gate::Xor(a, b));
    if carry == Carry::Chosen {
        return [add(Gate::Xor(differ, c)), add(Gate::Choose(differ, c, a))];
    }
    let both = add(Gate::And(a, b));
    let either = if carry == Carry::Separate { add(Gate::Or(a, b)) } else { differ };
    let carried = add(Gate::And(either, c));
    [add(Gate::Xor(differ, c)), add(Gate::Or(both, carried))]
}
