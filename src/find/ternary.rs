//! Neighbourhoods that are only partly known, as numbers in base 3.
//!
//! Digit `n` is the cell that has bit `n` in a neighbourhood's index, and is [`UNKNOWN`], [`DEAD`] or [`LIVE`]. So the
//! neighbourhood of which nothing is known is 0, and learning a cell's state adds that state times the digit's weight.

use glidefield_model::TwoStateRule;

pub(crate) const UNKNOWN: u8 = 0;
pub(crate) const DEAD: u8 = 1;
pub(crate) const LIVE: u8 = 2;

/// The weight of each digit. The tenth is for the next state of the centre cell.
pub(crate) const WEIGHTS: [u16; 10] = [1, 3, 9, 27, 81, 243, 729, 2187, 6561, 19683];
/// The digit of the centre cell's next state.
pub(crate) const NEXT: usize = 9;
/// How many partly known neighbourhoods of nine cells there are.
pub(crate) const NEIGHBOURHOODS: usize = WEIGHTS[NEXT] as usize;

/// The states that each of ten cells can still have: the nine of a neighbourhood, and the centre's next state.
#[derive(Clone, Copy, Default)]
pub(crate) struct Possible {
    /// A bit for each cell that can be dead.
    pub dead: u16,
    /// A bit for each cell that can be live.
    pub live: u16,
}

/// Digit number `place` of the partly known neighbourhood `number`.
pub(crate) fn digit(number: usize, place: usize) -> u8 {
    (number / usize::from(WEIGHTS[place]) % 3) as u8
}

/// For each number of ten digits, the states that each cell has in the ways of filling in the unknown cells that agree
/// with `rule`. If there is no such way, no cell has any state.
pub(crate) fn possibilities(rule: &TwoStateRule) -> Vec<Possible> {
    let mut table = vec![Possible::default(); 3 * NEIGHBOURHOODS];
    for index in 0..512 {
        let live = index as u16 | u16::from(rule.next(index)) << NEXT;
        let number: u16 = (0..=NEXT).map(|place| WEIGHTS[place] * (u16::from(DEAD) + (live >> place & 1))).sum();
        table[usize::from(number)] = Possible { dead: !live & 0x3ff, live };
    }
    // Make one digit after another unknown, by joining the two numbers in which it is known.
    for weight in WEIGHTS.map(usize::from) {
        for block in table.chunks_exact_mut(3 * weight) {
            let (unknown, known) = block.split_at_mut(weight);
            let (dead, live) = known.split_at(weight);
            for (unknown, (dead, live)) in unknown.iter_mut().zip(dead.iter().zip(live)) {
                *unknown = Possible { dead: dead.dead | live.dead, live: dead.live | live.live };
            }
        }
    }
    table
}
