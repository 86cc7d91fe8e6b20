//! Tim Hutton's rule, in which one ordinary wire is a whole constructing arm.
//!
//! The **tip** of a wire is an arrow that points at a sensitised cell. It is never idle while it writes: it is an
//! excited ordinary arrow for a 1, and an excited special arrow for a 0. So the new cell always knows which way the
//! wire runs, and the bits choose its heading relative to that. If a further 1 follows the last bit, the tip vanishes.

use super::cell::{Arrow, Cell, Heading, Neighbour, Surroundings};
use super::{crossed, original, transmitted};

/// An arrow heeds how far the cell that it points at has been built, and a special arrow whether it is the tip of an
/// ordinary wire. Other neighbours are seen as in the other two rules.
pub(super) fn seen_as(own: u8, place: usize, state: u8) -> u8 {
    /// Above the number of every kind of [`Neighbour`].
    const FIRST_OWN_KIND: u8 = 16;
    let is_ahead = matches!(Cell::of(own), Cell::Arrow(arrow) if arrow.heading.place() == place);
    let is_special = matches!(Cell::of(own), Cell::Arrow(arrow) if arrow.is_special);
    let idle_input = Arrow { heading: Heading::towards(place).reversed(), is_special: false, is_excited: false };
    match Cell::of(state) {
        Cell::Ground | Cell::Sensitised { .. } if is_ahead => FIRST_OWN_KIND + 1 + state,
        Cell::Arrow(Arrow { is_special: true, is_excited: false, .. }) if is_ahead => FIRST_OWN_KIND,
        Cell::Arrow(arrow) if is_special && arrow == idle_input => Neighbour::OrdinaryIdle as u8,
        _ => super::seen_as(own, place, state),
    }
}

/// The next state of the cell `own`, which is the centre of the 3 × 3 `cells`.
pub(super) fn next(own: Cell, around: &Surroundings, cells: &[u8; 9]) -> Cell {
    match own {
        Cell::Ground if around.has(Neighbour::OrdinarySignal) => Cell::NEWLY_SENSITISED,
        Cell::Ground => writer(around).map_or(Cell::Ground, Cell::ordinary),
        Cell::Sensitised { bits } => constructed(bits << 1 | u8::from(around.has(Neighbour::OrdinarySignal)), around),
        Cell::Arrow(arrow) => {
            let ahead = Cell::of(cells[arrow.heading.place()]);
            if arrow.is_special { special(arrow, ahead, around) } else { ordinary(arrow, ahead, around) }
        }
        _ if around.has(Neighbour::SpecialSignal) => Cell::Ground,
        Cell::Crossing { .. } => crossed(around),
        Cell::IDLE_CONFLUENT if is_crossing(around) => crossed(around),
        Cell::Confluent { .. } => original(own, around),
    }
}

/// Whether two arrows point at the cell, and two lead away from it.
fn is_crossing(around: &Surroundings) -> bool {
    around.count(Neighbour::Outlet) == 2 && !around.has(Neighbour::Inert) && !around.has(Neighbour::Firing)
}

/// The heading of the excited arrow that points at the cell. If there are several, the first in the order of states.
fn writer(around: &Surroundings) -> Option<Heading> {
    let is_signal = |heading| matches!(around.behind(heading), Neighbour::OrdinarySignal | Neighbour::SpecialSignal);
    Heading::ALL.into_iter().find(|&heading| is_signal(heading))
}

/// What a sensitised cell becomes on receiving `bits`, of which the highest is the 1 that sensitised it.
fn constructed(bits: u8, around: &Surroundings) -> Cell {
    let Some(forward) = writer(around) else { return abandoned(bits) };
    match bits {
        0b10000 => Cell::ordinary(forward),
        0b10001 => Cell::ordinary(forward.left()),
        0b1001 => Cell::ordinary(forward.reversed()),
        0b1010 => Cell::ordinary(forward.right()),
        // Two wires are writing at once, and the first sends a 0. In Golly its heading then picks a confluent state.
        0b1011 if around.behind(forward) == Neighbour::SpecialSignal => {
            Cell::of(Cell::IDLE_CONFLUENT.state() + forward as u8)
        }
        0b1011 => Cell::special(forward),
        0b1100 => Cell::special(forward.left()),
        0b1101 => Cell::special(forward.reversed()),
        0b1110 => Cell::special(forward.right()),
        0b1111 => Cell::IDLE_CONFLUENT,
        _ => Cell::Sensitised { bits },
    }
}

/// What a sensitised cell becomes if no wire is writing to it, so that the last of its `bits` is 0. The rule's
/// description leaves this open, and these are the results that Golly gives.
fn abandoned(bits: u8) -> Cell {
    match bits {
        0b10000 => Cell::Sensitised { bits: 0b1000 },
        0b1010 => Cell::Sensitised { bits: 0b111 },
        0b1100 => Cell::special(Heading::East),
        0b1110 => Cell::Arrow(Arrow { heading: Heading::West, is_special: false, is_excited: true }),
        _ => Cell::Sensitised { bits },
    }
}

/// The next state of an ordinary `arrow` that points at the cell `ahead`.
fn ordinary(arrow: Arrow, ahead: Cell, around: &Surroundings) -> Cell {
    let Cell::Arrow(passed_on) = transmitted(arrow, around) else { return Cell::Ground };
    let has_input = passed_on.is_excited;
    // The bits that the cell ahead will have had once it has taken this arrow's.
    let written = match ahead {
        Cell::Ground => u8::from(arrow.is_excited),
        Cell::Sensitised { bits } => bits << 1 | u8::from(arrow.is_excited),
        Cell::Arrow(Arrow { is_special: true, is_excited: false, .. }) if has_input => return Cell::Ground,
        _ => return Cell::Arrow(passed_on),
    };
    match written {
        // The cell ahead becomes an ordinary arrow, and the further 1 draws the wire back.
        0b10000 | 0b10001 | 0b1001 | 0b1010 if has_input => Cell::Ground,
        // It becomes confluent. The wire draws back, and any further 1 starts the next cell.
        0b1111 if has_input => Cell::NEWLY_SENSITISED,
        0b1111 => Cell::Ground,
        // It needs more bits, and the next is a 0.
        ..=0b111 if arrow.is_excited && !has_input => Cell::Arrow(Arrow { is_special: true, ..arrow }),
        _ => Cell::Arrow(passed_on),
    }
}

/// The next state of a special `arrow` that points at the cell `ahead`.
fn special(arrow: Arrow, ahead: Cell, around: &Surroundings) -> Cell {
    let has_one = around.feeds(arrow, Neighbour::OrdinarySignal);
    let is_tip = has_one || around.feeds(arrow, Neighbour::OrdinaryIdle);
    match ahead {
        _ if !arrow.is_excited => transmitted(arrow, around),
        Cell::Ground => Cell::Arrow(Arrow { is_excited: around.feeds(arrow, Neighbour::SpecialSignal), ..arrow }),
        // The cell ahead needs more bits after this 0.
        Cell::Sensitised { bits: ..=0b100 } if is_tip => Cell::Arrow(Arrow { is_special: !has_one, ..arrow }),
        Cell::Sensitised { .. } if has_one => Cell::Ground,
        Cell::Sensitised { .. } if is_tip => Cell::ordinary(arrow.heading),
        _ => transmitted(arrow, around),
    }
}
