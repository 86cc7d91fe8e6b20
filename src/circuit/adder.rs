//! The full adder, with which every rule that counts its neighbours begins.

use super::{Gate, Signal};

/// How the high bit of a sum is made. All three give the same bit, and each suits another target.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Carry {
    /// From the XOR that the low bit has too: the fewest gates of two inputs.
    Shared,
    /// From gates of its own. Only then does a shader compiler make each bit one instruction of three inputs.
    Separate,
    /// By one [`Gate::Choose`].
    Chosen,
}

/// The low and the high bit of a + b + c, where `add` makes a gate. The gates of a and b alone can serve two rows.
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
