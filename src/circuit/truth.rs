//! Truth tables: a Boolean function of a 3 × 3 neighbourhood, as one bit for each of the 512 neighbourhoods.

use std::ops::{BitAnd, BitOr, BitXor, Not};

use super::Gate;

/// A truth table: one bit for each of the 512 neighbourhoods of 3 × 3 cells.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Truth([u64; 8]);

impl Truth {
    pub(crate) const NEVER: Self = Self([0; 8]);
    pub(crate) const ALWAYS: Self = Self([u64::MAX; 8]);

    /// The truth table whose entry for each neighbourhood index, from 0 to 511, is `value(index)`.
    pub(crate) fn from_fn(value: impl Fn(usize) -> bool) -> Self {
        Self(std::array::from_fn(|word| (0..64).map(|bit| u64::from(value(word * 64 + bit)) << bit).sum()))
    }

    /// The truth table of `gate`, given the truth tables of all earlier `signals`.
    #[inline]
    pub(crate) fn of_gate(gate: Gate, signals: &[Self]) -> Self {
        gate.on(|signal| signals[signal])
    }

    /// The function's value on the neighbourhood numbered `index`, from 0 to 511.
    pub(crate) fn get(&self, index: usize) -> bool {
        self.0[index / 64] >> (index % 64) & 1 == 1
    }

    /// The number of neighbourhoods on which the Boolean function `self` is true.
    #[inline]
    pub(crate) fn count(&self) -> u32 {
        self.0.iter().map(|word| word.count_ones()).sum()
    }

    /// Whether the Boolean function `self` is true wherever `other` is true.
    #[inline]
    pub(crate) fn holds(&self, other: &Self) -> bool {
        other.avoids(&!*self)
    }

    /// Whether the Boolean function `self` is false wherever `other` is true.
    #[inline]
    pub(crate) fn avoids(&self, other: &Self) -> bool {
        (*self & *other).0.iter().fold(0, |any, word| any | word) == 0
    }

    /// The cofactor: this truth table with one input cell fixed to `live` or dead. The cell is the one at bit number
    /// `bit` of a neighbourhood's index.
    pub(crate) fn given(&self, bit: usize, live: bool) -> Self {
        Self(std::array::from_fn(|word| match bit.checked_sub(6) {
            // Index bits 6 to 8 choose among the table's eight words, and bits 0 to 5 choose within a word.
            Some(bit) => self.0[word & !(1 << bit) | usize::from(live) << bit],
            None => {
                let span = 1 << bit;
                let half = self.0[word] >> (span * u32::from(live)) & (u64::MAX / ((1 << span) + 1));
                half | half << span
            }
        }))
    }

    /// Whether the Boolean function `self` is independent of the cell at bit number `bit` of a neighbourhood's index.
    pub(crate) fn ignores(&self, bit: usize) -> bool {
        self.given(bit, false) == *self
    }

    /// A hash of the truth table that is linear under XOR: the hash of `a ^ b` is the XOR of their hashes.
    #[inline]
    pub(crate) fn digest(&self) -> u64 {
        self.0.iter().fold(0, |all: u64, word| all.rotate_left(11) ^ word)
    }
}

// Implements bitwise operators for truth tables, by applying them to each of the eight words.
macro_rules! word_by_word {
    ($($operator:ident $method:ident),*) => {$(
        impl $operator for Truth {
            type Output = Self;

            #[inline]
            fn $method(self, other: Self) -> Self {
                Self(std::array::from_fn(|word| self.0[word].$method(other.0[word])))
            }
        }
    )*};
}

word_by_word!(BitAnd bitand, BitOr bitor, BitXor bitxor);

impl Not for Truth {
    type Output = Self;

    #[inline]
    fn not(self) -> Self {
        self ^ Self::ALWAYS
    }
}
