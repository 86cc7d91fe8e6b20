//! The colours, names and icons of the states of von Neumann's rules. A cell that holds a signal is the brighter.

use super::cell::{Arrow, Cell, Heading};
use crate::rule::{Appearance, Rgb, StateIcon, rgb};

/// The appearance of the first `states` states.
pub(super) fn of_states(states: usize) -> Appearance {
    let mut appearance = Appearance::default();
    for state in 0..states as u8 {
        let cell = Cell::of(state);
        appearance.names.insert(state, name(cell));
        if let Some(colour) = colour(cell) {
            appearance.colours.insert(state, colour);
            appearance.icons.push(StateIcon::drawn(|x, y| is_inked(cell, x, y)));
        }
    }
    appearance
}

fn name(cell: Cell) -> String {
    match cell {
        Cell::Ground => "ground".into(),
        Cell::Sensitised { bits } => format!("sensitised by {bits:b}"),
        Cell::Arrow(Arrow { heading, is_special, is_excited }) => {
            let kind = if is_special { "special" } else { "ordinary" };
            let way = ["east", "north", "west", "south"][heading as usize];
            format!("{kind}, {way}{}", if is_excited { ", excited" } else { "" })
        }
        Cell::Confluent { is_charged, is_firing } => {
            let charged = if is_charged { ", charged" } else { "" };
            format!("confluent{charged}{}", if is_firing { ", firing" } else { "" })
        }
        Cell::Crossing { vertical: false, .. } => "crossing, horizontal signal".into(),
        Cell::Crossing { horizontal: false, .. } => "crossing, vertical signal".into(),
        Cell::Crossing { .. } => "crossing, both signals".into(),
    }
}

/// The colour of `cell`, or `None` for the ground, which is as dark as under any rule.
fn colour(cell: Cell) -> Option<Rgb> {
    Some(match cell {
        Cell::Ground => return None,
        Cell::Sensitised { bits } => [255, 90 + 14 * bits, 40],
        Cell::Arrow(Arrow { heading, is_special, is_excited }) => {
            let base = match (is_special, is_excited) {
                (false, false) => 0x3558c8,
                (false, true) => 0x40d878,
                (true, false) => 0xb03448,
                (true, true) => 0xd870d8,
            };
            // Each heading has its own shade, so that it can be told with no icon.
            rgb(base).map(|channel| channel + 12 * heading as u8)
        }
        Cell::Confluent { is_charged: false, is_firing: false } => rgb(0x8c8c78),
        Cell::Confluent { is_charged: true, is_firing: false } => rgb(0xd0c060),
        Cell::Confluent { is_charged: false, is_firing: true } => rgb(0xfff060),
        Cell::Confluent { is_charged: true, is_firing: true } => rgb(0xffffd0),
        Cell::Crossing { vertical: false, .. } => rgb(0x50e0e0),
        Cell::Crossing { horizontal: false, .. } => rgb(0x70c8ff),
        Cell::Crossing { .. } => rgb(0xd8ffff),
    })
}

/// Whether the icon of `cell` covers a point. `x` runs to the right and `y` down, each from −1 to 1.
fn is_inked(cell: Cell, x: f32, y: f32) -> bool {
    match cell {
        Cell::Ground => false,
        Cell::Sensitised { bits } => x.hypot(y) <= 0.35 + 0.06 * f32::from(bits),
        Cell::Arrow(Arrow { heading, is_special, .. }) => {
            let along = [x, -y, -x, y][heading as usize];
            let aside = if matches!(heading, Heading::East | Heading::West) { y.abs() } else { x.abs() };
            // A special arrow has a double shaft.
            let shaft = if is_special { 0.1..0.36 } else { 0.0..0.23 };
            if along >= 0.05 { aside <= 0.85 * (0.95 - along) } else { along >= -0.9 && shaft.contains(&aside) }
        }
        Cell::Confluent { is_firing, .. } => (if is_firing { 0.0 } else { 0.45 }..0.95).contains(&(x.abs() + y.abs())),
        Cell::Crossing { horizontal, vertical } => {
            let half_width = |has_signal| if has_signal { 0.3 } else { 0.1 };
            y.abs() <= half_width(horizontal) || x.abs() <= half_width(vertical)
        }
    }
}
