//! Partitioned cellular automata (PCA), written `2PCA4,` and 16 numbers.
//!
//! A cell has four parts, which are the bits of its state. In each generation, every part crosses to one of the four
//! nearest cells, and a table then turns the four parts that have arrived in a cell into its new state.
//!
//! | Bit | Travels | Arrives as |
//! | --- | --- | --- |
//! | 1 | South | 4 |
//! | 2 | West | 8 |
//! | 4 | North | 1 |
//! | 8 | East | 2 |

use std::fmt;

use super::Family;
use super::permutation::{inverse, parse_sixteen, print_sixteen};
use crate::{Isometry, Point};

/// A rule of 16 states, whose four bits each travel to a neighbour.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PartitionedRule {
    table: [u8; 16],
    /// `None` if two entries of `table` are equal.
    inverse: Option<[u8; 16]>,
}

impl PartitionedRule {
    /// The rule in which a cell where the parts n have arrived takes the state `numbers[n]`, modulo 16.
    pub fn from_numbers(numbers: [u8; 16]) -> Self {
        let table = numbers.map(|state| state % 16);
        let inverse = inverse(&table.map(u16::from)).map(|parts| std::array::from_fn(|state| parts[state] as u8));
        Self { table, inverse }
    }

    /// For each set of parts that can arrive in a cell, the state that the cell takes.
    pub fn numbers(&self) -> [u8; 16] {
        self.table
    }

    /// For each state, the parts that arrived to make it. `None` if the rule is not reversible.
    pub fn inverse(&self) -> Option<[u8; 16]> {
        self.inverse
    }
}

/// The state of a cell after a quarter turn or a reflection, in which each of its parts travels another way.
pub(super) fn turned(state: u8, isometry: Isometry) -> u8 {
    let ways = [Point::new(0, 1), Point::new(-1, 0), Point::new(0, -1), Point::new(1, 0)];
    let mut turned = 0;
    for (bit, &way) in ways.iter().enumerate() {
        let new_bit = ways.iter().position(|&other| other == isometry.apply(way)).unwrap_or(bit);
        turned |= (state >> bit & 1) << new_bit;
    }
    turned
}

/// `None` if `text` is not meant as a partitioned rule.
pub(super) fn parse(text: &str) -> Option<Result<Family, String>> {
    let text = text.to_ascii_uppercase();
    let numbers = parse_sixteen(text.strip_prefix("2PCA4,")?, "partitioned");
    Some(numbers.map(|numbers| Family::Partitioned(PartitionedRule::from_numbers(numbers))))
}

impl fmt::Display for PartitionedRule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "2PCA4,{}", print_sixteen(&self.table))
    }
}
