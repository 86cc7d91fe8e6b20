//! Gates, each of which works on a whole word of cells at once.

use std::ops::{BitAnd, BitOr, BitXor, Not};

/// A value in a [`Netlist`](super::Netlist): the index of the node that makes it.
pub type Signal = usize;

/// A bitwise function of some signals.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Gate {
    /// All ones if `true`, and all zeros if `false`.
    Constant(bool),
    /// Set where the signal is clear.
    Not(Signal),
    /// Set where both signals are set.
    And(Signal, Signal),
    /// Set where the first signal is set and the second is clear.
    AndNot(Signal, Signal),
    /// Set where either signal is set.
    Or(Signal, Signal),
    /// Set where the two signals differ.
    Xor(Signal, Signal),
    /// A multiplexer: the second signal where the first is set, and the third signal elsewhere.
    Choose(Signal, Signal, Signal),
}

impl Gate {
    /// The same kind of gate, with each operand `s` replaced by `other(s)`.
    pub fn with(self, other: impl Fn(Signal) -> Signal) -> Self {
        match self {
            Self::Constant(_) => self,
            Self::Not(a) => Self::Not(other(a)),
            Self::And(a, b) => Self::And(other(a), other(b)),
            Self::AndNot(a, b) => Self::AndNot(other(a), other(b)),
            Self::Or(a, b) => Self::Or(other(a), other(b)),
            Self::Xor(a, b) => Self::Xor(other(a), other(b)),
            Self::Choose(when, a, b) => Self::Choose(other(when), other(a), other(b)),
        }
    }

    /// The signals that the gate reads.
    pub fn operands(self) -> Vec<Signal> {
        match self {
            Self::Constant(_) => vec![],
            Self::Not(a) => vec![a],
            Self::And(a, b) | Self::AndNot(a, b) | Self::Or(a, b) | Self::Xor(a, b) => vec![a, b],
            Self::Choose(when, a, b) => vec![when, a, b],
        }
    }

    /// The signals that the gate reads, if there are exactly two.
    #[inline]
    pub fn two_operands(self) -> Option<[Signal; 2]> {
        match self {
            Self::And(a, b) | Self::AndNot(a, b) | Self::Or(a, b) | Self::Xor(a, b) => Some([a, b]),
            Self::Constant(_) | Self::Not(_) | Self::Choose(..) => None,
        }
    }

    /// Evaluates the gate, given the `value` of each signal. `T` is any row of bits whose default is all zeros.
    #[inline(always)]
    pub fn on<T>(self, value: impl Fn(Signal) -> T) -> T
    where
        T: Default + Not<Output = T> + BitAnd<Output = T> + BitOr<Output = T> + BitXor<Output = T>,
    {
        match self {
            Self::Constant(false) => T::default(),
            Self::Constant(true) => !T::default(),
            Self::Not(a) => !value(a),
            Self::And(a, b) => value(a) & value(b),
            Self::AndNot(a, b) => value(a) & !value(b),
            Self::Or(a, b) => value(a) | value(b),
            Self::Xor(a, b) => value(a) ^ value(b),
            Self::Choose(when, a, b) => value(when) & value(a) | !value(when) & value(b),
        }
    }
}
