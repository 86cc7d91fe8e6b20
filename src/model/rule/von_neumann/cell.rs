//! The kinds of cell in von Neumann's rules, with Golly's numbers for them, and what one cell sees of another.
//!
//! | States | Kind |
//! | --- | --- |
//! | 0 | Ground |
//! | 1 to 8 | Sensitised, having received the bits 1, 10, 11, 100, 101, 110, 111 and 1000 |
//! | 9 to 12, 13 to 16 | Ordinary arrows to the east, north, west and south: idle, then excited |
//! | 17 to 20, 21 to 24 | Special arrows, likewise |
//! | 25 to 28 | Confluent: idle, charged, firing, both |
//! | 29 to 31 | A crossing that holds a horizontal signal, a vertical one, or both |

use crate::{Isometry, Point};

const FIRST_ARROW: u8 = 9;
const FIRST_CONFLUENT: u8 = 25;
const FIRST_CROSSING: u8 = 29;

/// The way in which an arrow points, or a signal travels.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Heading {
    East,
    North,
    West,
    South,
}

impl Heading {
    /// Every heading, in the order of the states. Each is a left turn from the one before.
    pub(super) const ALL: [Self; 4] = [Self::East, Self::North, Self::West, Self::South];

    /// The index of the neighbour that lies this way, among the 3 × 3 cells in reading order.
    pub(super) fn place(self) -> usize {
        [5, 1, 3, 7][self as usize]
    }

    /// The heading from a cell to its neighbour at `place`, which must be one of the four nearest.
    pub(super) fn towards(place: usize) -> Self {
        Self::ALL.into_iter().find(|heading| heading.place() == place).expect("only four neighbours are read")
    }

    /// This heading after a quarter turn or a reflection.
    pub(super) fn turned(self, isometry: Isometry) -> Self {
        let place = self.place() as i64;
        let Point { x, y } = isometry.apply(Point::new(place % 3 - 1, place / 3 - 1));
        Self::towards((4 + x + 3 * y) as usize)
    }

    pub(super) fn left(self) -> Self {
        Self::ALL[(self as usize + 1) % 4]
    }

    pub(super) fn reversed(self) -> Self {
        self.left().left()
    }

    pub(super) fn right(self) -> Self {
        self.reversed().left()
    }
}

/// A piece of wire, which von Neumann calls a transmission state.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Arrow {
    pub heading: Heading,
    pub is_special: bool,
    /// Whether it holds a signal.
    pub is_excited: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Cell {
    Ground,
    /// A cell that is being built. `bits` are those that it has received, the earliest highest.
    Sensitised {
        bits: u8,
    },
    Arrow(Arrow),
    /// A cell that passes a signal on after two generations: it is first charged, and then fires.
    Confluent {
        is_charged: bool,
        is_firing: bool,
    },
    /// A confluent cell where two wires cross, with a signal on at least one of them.
    Crossing {
        horizontal: bool,
        vertical: bool,
    },
}

impl Cell {
    pub(super) const NEWLY_SENSITISED: Self = Self::Sensitised { bits: 1 };
    pub(super) const IDLE_CONFLUENT: Self = Self::Confluent { is_charged: false, is_firing: false };

    /// An idle ordinary arrow.
    pub(super) fn ordinary(heading: Heading) -> Self {
        Self::Arrow(Arrow { heading, is_special: false, is_excited: false })
    }

    /// An idle special arrow.
    pub(super) fn special(heading: Heading) -> Self {
        Self::Arrow(Arrow { heading, is_special: true, is_excited: false })
    }

    pub(super) fn of(state: u8) -> Self {
        match state {
            0 => Self::Ground,
            1..FIRST_ARROW => Self::Sensitised { bits: state },
            FIRST_ARROW..FIRST_CONFLUENT => {
                let bits = state - FIRST_ARROW;
                let heading = Heading::ALL[usize::from(bits % 4)];
                Self::Arrow(Arrow { heading, is_excited: bits & 4 != 0, is_special: bits & 8 != 0 })
            }
            FIRST_CONFLUENT..FIRST_CROSSING => {
                let bits = state - FIRST_CONFLUENT;
                Self::Confluent { is_charged: bits & 1 != 0, is_firing: bits & 2 != 0 }
            }
            _ => {
                let bits = state - FIRST_CROSSING + 1;
                Self::Crossing { horizontal: bits & 1 != 0, vertical: bits & 2 != 0 }
            }
        }
    }

    pub(super) fn state(self) -> u8 {
        match self {
            Self::Ground => 0,
            Self::Sensitised { bits } => bits,
            Self::Arrow(Arrow { heading, is_special, is_excited }) => {
                FIRST_ARROW + heading as u8 + 4 * u8::from(is_excited) + 8 * u8::from(is_special)
            }
            Self::Confluent { is_charged, is_firing } => {
                FIRST_CONFLUENT + u8::from(is_charged) + 2 * u8::from(is_firing)
            }
            Self::Crossing { horizontal, vertical } => {
                FIRST_CROSSING + u8::from(horizontal) + 2 * u8::from(vertical) - 1
            }
        }
    }
}

/// What a neighbour is to a cell.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Neighbour {
    /// It neither gives a signal nor takes one.
    Inert,
    /// An idle ordinary arrow that points at the cell.
    OrdinaryIdle,
    /// An excited ordinary arrow that points at the cell.
    OrdinarySignal,
    /// An idle special arrow that points at the cell.
    SpecialIdle,
    /// An excited special arrow that points at the cell.
    SpecialSignal,
    /// An arrow that points elsewhere, and so could take a signal from the cell.
    Outlet,
    /// A confluent cell or a crossing that is sending a signal to the cell.
    Firing,
}

impl Neighbour {
    /// What `cell` is to the cell that lies next to it in the direction `onward`.
    pub(super) fn of(cell: Cell, onward: Heading) -> Self {
        let is_horizontal = matches!(onward, Heading::East | Heading::West);
        match cell {
            Cell::Arrow(arrow) if arrow.heading != onward => Self::Outlet,
            Cell::Arrow(Arrow { is_special: false, is_excited: false, .. }) => Self::OrdinaryIdle,
            Cell::Arrow(Arrow { is_special: false, is_excited: true, .. }) => Self::OrdinarySignal,
            Cell::Arrow(Arrow { is_special: true, is_excited: false, .. }) => Self::SpecialIdle,
            Cell::Arrow(Arrow { is_special: true, is_excited: true, .. }) => Self::SpecialSignal,
            Cell::Confluent { is_firing: true, .. } => Self::Firing,
            Cell::Crossing { horizontal: true, .. } if is_horizontal => Self::Firing,
            Cell::Crossing { vertical: true, .. } if !is_horizontal => Self::Firing,
            _ => Self::Inert,
        }
    }
}

/// A cell's four neighbours, in the order of the headings with which their signals would reach it.
pub(super) struct Surroundings([Neighbour; 4]);

impl Surroundings {
    /// The neighbours of the centre of these 3 × 3 `cells`.
    pub(super) fn of(cells: &[u8; 9]) -> Self {
        Self(Heading::ALL.map(|onward| Neighbour::of(Cell::of(cells[onward.reversed().place()]), onward)))
    }

    /// The neighbour from which a signal with this `heading` comes.
    pub(super) fn behind(&self, heading: Heading) -> Neighbour {
        self.0[heading as usize]
    }

    pub(super) fn has(&self, kind: Neighbour) -> bool {
        self.0.contains(&kind)
    }

    pub(super) fn count(&self, kind: Neighbour) -> usize {
        self.0.iter().filter(|&&neighbour| neighbour == kind).count()
    }

    /// Whether there is a neighbour of this `kind` on one of the three sides that `arrow` does not point to.
    pub(super) fn feeds(&self, arrow: Arrow, kind: Neighbour) -> bool {
        Heading::ALL.into_iter().any(|heading| heading != arrow.heading.reversed() && self.behind(heading) == kind)
    }

    /// Whether some ordinary arrows point at the cell, and all of them are excited.
    pub(super) fn are_all_inputs_excited(&self) -> bool {
        self.has(Neighbour::OrdinarySignal) && !self.has(Neighbour::OrdinaryIdle)
    }
}
