//! The gates of Margolus and partitioned rules, forwards and backwards.

use glidefield_model::rule::{MargolusBlock, MargolusRule, PartitionedRule};

use super::Gate::{Choose, Xor};
use super::network::Network;
use super::{ParityBit, Signal};

/// The nearest neighbours, as indices into the 3 × 3 cells in reading order.
const NORTH: usize = 1;
const WEST: usize = 3;
const EAST: usize = 5;
const SOUTH: usize = 7;

/// Adds the gates of the step of a Margolus rule from a generation whose parity is the signal `odd_generation`, or if
/// `is_reversed`, the gates that undo that step. Returns a signal for each bit of the next state.
///
/// A cell finds the rest of its block by its corner: one partner across, one up or down, and that one's partner across.
/// Its next state is a function of those four cells and of its corner. Under a symmetric rule the corner drops out of
/// that function, which leaves only a few gates.
pub(super) fn margolus(
    net: &mut Network,
    rule: &MargolusRule,
    odd_generation: Signal,
    is_reversed: bool,
) -> Vec<Signal> {
    let [is_east, is_south] = [ParityBit::Column, ParityBit::Row].map(|bit| {
        let is_odd = net.parity(bit);
        net.gate(Xor(is_odd, odd_generation))
    });
    let mut partners = |cells: &[Signal], is_second: Signal, [before, after]: [usize; 2]| -> Vec<Signal> {
        let partner = |&cell: &Signal| {
            let before = net.at(before, cell);
            let after = net.at(after, cell);
            net.gate(Choose(is_second, before, after))
        };
        cells.iter().map(partner).collect()
    };
    let planes = rule.states().next_power_of_two().ilog2() as usize;
    let own: Vec<Signal> = (0..planes).map(Network::state_bit).collect();
    let across = partners(&own, is_east, [WEST, EAST]);
    let vertical = partners(&own, is_south, [NORTH, SOUTH]);
    let diagonal = partners(&across, is_south, [NORTH, SOUTH]);
    let inputs = [own, across, vertical, diagonal, vec![is_east, is_south]].concat();

    // The next state for an `index` that has a bit for each of `inputs`. `None` if a state in it does not exist.
    let next = |index: usize, is_odd: bool| {
        let corner = index >> (4 * planes);
        let block: MargolusBlock =
            std::array::from_fn(|cell| (index >> ((cell ^ corner) * planes)) as u8 % (1 << planes));
        if block.iter().any(|&state| usize::from(state) >= rule.states()) {
            return None;
        }
        let next = if is_reversed { rule.previous(block, is_odd)? } else { rule.next(block, is_odd) };
        Some(next[corner])
    };
    let bit_of_next = |bit: usize| {
        let mut in_generation = |is_odd| net.table(&inputs, |index| Some(next(index, is_odd)? >> bit & 1 == 1));
        let even = in_generation(false);
        let odd = if rule.hides_flashing() { in_generation(true) } else { even };
        net.gate(Choose(odd_generation, odd, even))
    };
    (0..planes).map(bit_of_next).collect()
}

/// Adds the gates of a partitioned rule, or if `is_reversed`, the gates that undo its step. Returns a signal for each
/// bit of the next state.
pub(super) fn partitioned(net: &mut Network, rule: &PartitionedRule, is_reversed: bool) -> Vec<Signal> {
    let look_up = |net: &mut Network, table: [u8; 16], parts: [Signal; 4]| {
        [0, 1, 2, 3].map(|bit| net.table(&parts, |index| Some(table[index] >> bit & 1 == 1)))
    };
    // Each part changes places with the opposite part of the neighbour that it travels to, so this undoes itself.
    let exchange = |net: &mut Network, [southward, westward, northward, eastward]: [Signal; 4]| {
        [net.at(SOUTH, northward), net.at(WEST, eastward), net.at(NORTH, southward), net.at(EAST, westward)]
    };
    let parts = [0, 1, 2, 3].map(Network::state_bit);
    if let Some(inverse) = rule.inverse().filter(|_| is_reversed) {
        let arrived = look_up(net, inverse, parts);
        return exchange(net, arrived).to_vec();
    }
    let arrived = exchange(net, parts);
    look_up(net, rule.numbers(), arrived).to_vec()
}
