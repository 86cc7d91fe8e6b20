//! Margolus rules, which cut the board into blocks of 2 × 2 cells and replace each block by a table.
//!
//! In an even generation, a block's top left cell has an even x and an even y. In an odd generation the blocks lie one
//! cell down and across, so that what happens in one block spreads to others:
//!
//! ```text
//!  even          odd
//! a a b b       . . . .
//! a a b b       . e e .
//! c c d d       . e e .
//! c c d d       . . . .
//! ```
//!
//! A rule of two states is written as `M` and 16 numbers, which say what becomes of the blocks 0 to 15. A block's
//! number is the sum of its live cells: 1 for the north-west, 2 north-east, 4 south-west and 8 south-east.

use std::fmt;

use super::Family;
use super::permutation::{inverse, parse_sixteen, print_sixteen};

/// The states of a block's four cells, in reading order.
pub type MargolusBlock = [u8; 4];

/// A rule that replaces blocks of 2 × 2 cells.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct MargolusRule {
    states: usize,
    /// The number of the block that each block becomes. A block's number has a digit for each cell's state, in base
    /// `states`, and its lowest digit is the north-west cell.
    table: Vec<u16>,
    /// The number of the block that each block came from. `None` if two blocks become the same one.
    inverse: Option<Vec<u16>>,
}

impl MargolusRule {
    /// The most states of a Margolus rule. Its gates can grow with the fourth power of that number.
    pub const MOST_STATES: usize = 8;

    /// The rule with this many `states` in which each block becomes `next(block)`. The error says what is invalid.
    pub fn new(states: usize, mut next: impl FnMut(MargolusBlock) -> MargolusBlock) -> Result<Self, &'static str> {
        if !(2..=Self::MOST_STATES).contains(&states) {
            return Err("a Margolus rule has from 2 to 8 states");
        }
        let mut table = Vec::new();
        for number in 0..states.pow(4) as u16 {
            let block = next(block_of(number, states));
            if block.iter().any(|&state| usize::from(state) >= states) {
                return Err("it gives a state that it does not have");
            }
            table.push(number_of(block, states));
        }
        Ok(Self { states, inverse: inverse(&table), table })
    }

    /// The rule of two states in which block n becomes block `numbers[n]`, taken modulo 16.
    pub fn from_numbers(numbers: [u8; 16]) -> Self {
        let table = numbers.map(|number| u16::from(number % 16)).to_vec();
        Self { states: 2, inverse: inverse(&table), table }
    }

    /// The block that each of the 16 blocks becomes, by number. `None` if the rule has more than two states.
    pub fn numbers(&self) -> Option<[u8; 16]> {
        let table: [u16; 16] = self.table.as_slice().try_into().ok()?;
        Some(table.map(|number| number as u8))
    }

    /// The number of the rule's states.
    pub fn states(&self) -> usize {
        self.states
    }

    /// Whether no two blocks become the same one, so that every board has exactly one past.
    pub fn is_reversible(&self) -> bool {
        self.inverse.is_some()
    }

    /// Whether the table exchanges the empty block and the full one, as that of Critters does. The whole board would
    /// then flash, so odd generations are held with live and dead exchanged, and empty space stays empty.
    pub fn hides_flashing(&self) -> bool {
        self.states == 2 && self.table[0] == 15 && self.table[15] == 0
    }

    /// What `block` becomes in the step from a generation that is odd or not.
    pub fn next(&self, block: MargolusBlock, odd_generation: bool) -> MargolusBlock {
        self.look_up(&self.table, block, odd_generation)
    }

    /// The block that became `block` in the step from a generation that was odd or not. `None` if the rule is not
    /// reversible.
    pub fn previous(&self, block: MargolusBlock, odd_generation: bool) -> Option<MargolusBlock> {
        Some(self.look_up(self.inverse.as_ref()?, block, !odd_generation))
    }

    /// The entry of `table` for `block`, which belongs to a generation that is odd or not.
    fn look_up(&self, table: &[u16], block: MargolusBlock, is_odd: bool) -> MargolusBlock {
        let complement = |wanted: bool| if wanted && self.hides_flashing() { 15 } else { 0 };
        let number = number_of(block, self.states) ^ complement(is_odd);
        block_of(table[usize::from(number)] ^ complement(!is_odd), self.states)
    }
}

fn number_of(block: MargolusBlock, states: usize) -> u16 {
    block.iter().rev().fold(0, |number, &state| number * states as u16 + u16::from(state))
}

fn block_of(number: u16, states: usize) -> MargolusBlock {
    [0, 1, 2, 3].map(|cell| (usize::from(number) / states.pow(cell) % states) as u8)
}

/// Parses `M` and 16 numbers, or MCell's `MS,D` and the same. `None` if `text` is not meant as such a rule.
pub(super) fn parse(text: &str) -> Option<Result<Family, String>> {
    let text = text.to_ascii_uppercase();
    let list = text.strip_prefix("MS,D").or(text.strip_prefix('M'))?;
    if !list.starts_with(|c: char| c.is_ascii_digit()) || !list.contains([',', ';']) {
        return None;
    }
    Some(parse_sixteen(list, "Margolus").map(|numbers| Family::Margolus(MargolusRule::from_numbers(numbers).into())))
}

impl fmt::Display for MargolusRule {
    /// Writes `M` and 16 numbers. A rule of more states has no notation, and is known by the name of its file.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.numbers() {
            Some(numbers) => write!(f, "M{}", print_sixteen(&numbers)),
            None => f.write_str("Table"),
        }
    }
}
