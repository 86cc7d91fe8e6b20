//! Functions of a neighbourhood, by their value on each of the 512.

use super::Gate;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Truth([u64; 8]);

impl Truth {
    pub const NEVER: Self = Self([0; 8]);
    pub const ALWAYS: Self = Self([u64::MAX; 8]);

    pub fn from_fn(value: impl Fn(usize) -> bool) -> Self {
        Self(std::array::from_fn(|word| (0..64).map(|bit| u64::from(value(word * 64 + bit)) << bit).sum()))
    }

    /// The function of a gate, given those of all earlier signals.
    pub fn of_gate(gate: Gate, signals: &[Self]) -> Self {
        Self(std::array::from_fn(|word| gate.apply(|signal| signals[signal].0[word])))
    }

    pub fn get(&self, index: usize) -> bool {
        self.0[index / 64] >> (index % 64) & 1 == 1
    }

    pub fn complement(&self) -> Self {
        Self(self.0.map(|word| !word))
    }

    /// The function with the cell of weight 2^`bit` held dead or live.
    pub fn given(&self, bit: usize, live: bool) -> Self {
        Self(std::array::from_fn(|word| match bit.checked_sub(6) {
            Some(bit) => self.0[word & !(1 << bit) | usize::from(live) << bit],
            None => {
                let span = 1 << bit;
                let half = self.0[word] >> (span * u32::from(live)) & (u64::MAX / ((1 << span) + 1));
                half | half << span
            }
        }))
    }
}
