//! Von Neumann's rule of 29 states, in which he designed a machine that copies itself, and two later ones of 32.
//!
//! Signals travel along wires of **arrows**. Those that run off the end of a wire **sensitise** the empty cell there,
//! and the next few bits choose what that cell becomes. Ordinary and special arrows destroy each other, which is how
//! cells are erased. A **confluent** cell is an AND gate, a delay and a fork in one.
//!
//! | Rule | Adds |
//! | --- | --- |
//! | `JvN29` | |
//! | `Nobili32` | A confluent cell lets two wires cross, and keeps its bits while it has no outlet |
//! | `Hutton32` | Crossings, and a single wire that builds a cell and then draws back, whichever way it points |
//!
//! Each rule gives Golly's result for every neighbourhood, even those that no machine uses.

mod appearance;
mod cell;
mod hutton;

use std::sync::{Arc, OnceLock};

use self::cell::{Arrow, Cell, Heading, Neighbour, Surroundings};
use super::{Family, FunctionRule, Signature, VON_NEUMANN};
use crate::Isometry;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Variant {
    Original,
    Nobili,
    Hutton,
}

/// Parses the name of one of the three rules, or Golly's older name for it. `None` for any other text.
pub(super) fn parse(text: &str) -> Option<Result<Family, String>> {
    static RULES: [OnceLock<Arc<FunctionRule>>; 3] = [const { OnceLock::new() }; 3];
    let variant = match text.to_ascii_lowercase().as_str() {
        "jvn29" | "jvn-29" => Variant::Original,
        "nobili32" | "jvn-32" => Variant::Nobili,
        "hutton32" | "modjvn-32" => Variant::Hutton,
        _ => return None,
    };
    Some(Ok(Family::Function(Arc::clone(RULES[variant as usize].get_or_init(|| variant.rule().into())))))
}

impl Variant {
    fn rule(self) -> FunctionRule {
        let signature = |name: &str, states| Signature { name: name.into(), states, neighbours: VON_NEUMANN, seen_as };
        let signature = match self {
            Self::Original => signature("JvN29", 29),
            Self::Nobili => signature("Nobili32", 32),
            Self::Hutton => Signature { seen_as: hutton::seen_as, ..signature("Hutton32", 32) },
        };
        let appearance = appearance::of_states(signature.states);
        let next = move |cells: &[u8; 9]| {
            let own = Cell::of(cells[4]);
            let around = Surroundings::of(cells);
            let next = match self {
                Self::Original => original(own, &around),
                Self::Nobili => nobili(own, &around),
                Self::Hutton => hutton::next(own, &around, cells),
            };
            next.state()
        };
        FunctionRule::new(signature, next)
            .expect("a test builds each rule")
            .with_appearance(appearance)
            .with_directions(turned)
    }
}

/// The state of a cell that has been turned or mirrored: an arrow points another way, and the wires of a crossing may
/// change places.
fn turned(state: u8, isometry: Isometry) -> u8 {
    let exchanges_axes = matches!(Heading::East.turned(isometry), Heading::North | Heading::South);
    match Cell::of(state) {
        Cell::Arrow(arrow) => Cell::Arrow(Arrow { heading: arrow.heading.turned(isometry), ..arrow }).state(),
        Cell::Crossing { horizontal, vertical } if exchanges_axes => {
            Cell::Crossing { horizontal: vertical, vertical: horizontal }.state()
        }
        _ => state,
    }
}

/// A cell tells its neighbours apart only by what they send to it. Most cells heed only some of that.
fn seen_as(own: u8, place: usize, state: u8) -> u8 {
    let neighbour = Neighbour::of(Cell::of(state), Heading::towards(place).reversed());
    let is_heeded = match Cell::of(own) {
        Cell::Ground | Cell::Sensitised { .. } => {
            matches!(neighbour, Neighbour::OrdinarySignal | Neighbour::SpecialSignal)
        }
        Cell::Arrow(_) => matches!(neighbour, Neighbour::OrdinarySignal | Neighbour::SpecialSignal | Neighbour::Firing),
        Cell::Confluent { .. } | Cell::Crossing { .. } => true,
    };
    (if is_heeded { neighbour } else { Neighbour::Inert }) as u8
}

/// The next state of a cell under von Neumann's own rule.
fn original(own: Cell, around: &Surroundings) -> Cell {
    let has_signal = around.has(Neighbour::OrdinarySignal) || around.has(Neighbour::SpecialSignal);
    match own {
        Cell::Ground if has_signal => Cell::NEWLY_SENSITISED,
        Cell::Ground => Cell::Ground,
        Cell::Sensitised { bits } => constructed(bits << 1 | u8::from(has_signal)),
        Cell::Arrow(arrow) => transmitted(arrow, around),
        _ if around.has(Neighbour::SpecialSignal) => Cell::Ground,
        Cell::Confluent { is_charged, .. } => {
            Cell::Confluent { is_firing: is_charged, is_charged: around.are_all_inputs_excited() }
        }
        Cell::Crossing { .. } => Cell::Confluent { is_firing: false, is_charged: around.are_all_inputs_excited() },
    }
}

/// What a sensitised cell becomes on receiving `bits`, of which the highest is the 1 that sensitised it.
fn constructed(bits: u8) -> Cell {
    match bits {
        0b10000 => Cell::ordinary(Heading::East),
        0b10001 => Cell::ordinary(Heading::North),
        0b1001 => Cell::ordinary(Heading::West),
        0b1010 => Cell::ordinary(Heading::South),
        0b1011 => Cell::special(Heading::East),
        0b1100 => Cell::special(Heading::North),
        0b1101 => Cell::special(Heading::West),
        0b1110 => Cell::special(Heading::South),
        0b1111 => Cell::IDLE_CONFLUENT,
        _ => Cell::Sensitised { bits },
    }
}

/// The next state of an arrow. A signal of the other kind destroys it. It takes one of its own kind, or one from a
/// confluent cell, on any side but the one that it points to.
fn transmitted(arrow: Arrow, around: &Surroundings) -> Cell {
    let signal = |is_special| if is_special { Neighbour::SpecialSignal } else { Neighbour::OrdinarySignal };
    if around.has(signal(!arrow.is_special)) {
        return Cell::Ground;
    }
    let is_excited = around.feeds(arrow, signal(arrow.is_special)) || around.feeds(arrow, Neighbour::Firing);
    Cell::Arrow(Arrow { is_excited, ..arrow })
}

/// The next state of a cell under Renato Nobili's rule, which changes only confluent cells.
fn nobili(own: Cell, around: &Surroundings) -> Cell {
    if !matches!(own, Cell::Confluent { .. } | Cell::Crossing { .. }) || around.has(Neighbour::SpecialSignal) {
        return original(own, around);
    }
    let is_input = |heading| matches!(around.behind(heading), Neighbour::OrdinaryIdle | Neighbour::OrdinarySignal);
    let outlets = around.count(Neighbour::Outlet);
    let has_one_input_across = is_input(Heading::East) != is_input(Heading::West);
    let has_one_input_down = is_input(Heading::North) != is_input(Heading::South);
    if outlets == 2 && has_one_input_across && has_one_input_down {
        return crossed(around);
    }
    if outlets == 0 && matches!(own, Cell::Confluent { .. }) && !around.are_all_inputs_excited() {
        return own;
    }
    original(own, around)
}

/// The next state of a cell where two wires cross: it holds the signal of each.
fn crossed(around: &Surroundings) -> Cell {
    let has_signal = |heading| around.behind(heading) == Neighbour::OrdinarySignal;
    let horizontal = has_signal(Heading::East) || has_signal(Heading::West);
    let vertical = has_signal(Heading::North) || has_signal(Heading::South);
    if horizontal || vertical { Cell::Crossing { horizontal, vertical } } else { Cell::IDLE_CONFLUENT }
}
