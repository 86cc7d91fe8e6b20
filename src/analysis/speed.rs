//! How fast, and which way, a spaceship moves.

use std::cmp::Ordering;
use std::fmt;

use glidefield_model::Point;
use num_integer::Integer;

/// Which way a spaceship moves, up to rotation and reflection.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Direction {
    /// Along a row or a column.
    Orthogonal,
    /// As far across as down.
    Diagonal,
    /// Any other way.
    Oblique,
}

impl Direction {
    /// Every direction.
    pub const ALL: [Self; 3] = [Self::Orthogonal, Self::Diagonal, Self::Oblique];

    /// The direction as a word in lower case.
    pub fn name(self) -> &'static str {
        match self {
            Self::Orthogonal => "orthogonal",
            Self::Diagonal => "diagonal",
            Self::Oblique => "oblique",
        }
    }
}

/// A spaceship's motion, up to rotation and reflection. It prints as `c/4 diagonal` or `(2,1)c/6 oblique`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Speed {
    /// The cells that the ship moves in a period, along the axis on which that is more.
    pub far: u64,
    /// The cells that it moves along the other axis.
    pub near: u64,
    /// The ship's period.
    pub period: u64,
}

impl Speed {
    /// The speed of what moves by `displacement` in each `period`, or `None` if it stays in place.
    pub fn of(period: u64, displacement: Point) -> Option<Self> {
        let x = displacement.x.unsigned_abs();
        let y = displacement.y.unsigned_abs();
        (x.max(y) > 0).then_some(Self { far: x.max(y), near: x.min(y), period })
    }

    /// Which way the ship moves.
    pub fn direction(self) -> Direction {
        if self.near == 0 {
            Direction::Orthogonal
        } else if self.near == self.far {
            Direction::Diagonal
        } else {
            Direction::Oblique
        }
    }

    /// Compares the cells that `self` and `other` move in a generation, each along its own main axis.
    pub fn compare(self, other: Self) -> Ordering {
        (u128::from(self.far) * u128::from(other.period)).cmp(&(u128::from(other.far) * u128::from(self.period)))
    }

    /// The speed without its direction, such as `2c/5` or `(2,1)c/6`.
    pub fn fraction(self) -> String {
        let Self { far, near, period } = self;
        if self.direction() == Direction::Oblique {
            return format!("({far},{near})c/{period}");
        }
        let divisor = far.gcd(&period);
        let cells = if far == divisor { String::new() } else { (far / divisor).to_string() };
        let generations = if period == divisor { String::new() } else { format!("/{}", period / divisor) };
        format!("{cells}c{generations}")
    }
}

impl fmt::Display for Speed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.fraction(), self.direction().name())
    }
}
