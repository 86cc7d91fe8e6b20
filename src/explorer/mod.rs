//! The rule explorer: one soup under many rules at once, sorted by what becomes of it.

mod breeding;
mod wall;

pub use breeding::Brood;
pub use wall::Wall;

use crate::device::{DeviceError, Gpu};
use crate::model::{Block, Point, Rect, Rule, Soup};

/// What a soup does under a rule.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Behaviour {
    /// It goes on changing, without filling the board with noise.
    Lively,
    /// Much of the board keeps changing.
    Explodes,
    /// It ends in still lifes and short oscillators.
    Freezes,
    /// It ends in one colour.
    Dies,
}

impl Behaviour {
    pub const ALL: [Self; 4] = [Self::Lively, Self::Explodes, Self::Freezes, Self::Dies];
    /// The generation at which a soup is judged.
    pub const JUDGED_AT: u32 = 200;
    /// A board that repeats after this many generations has frozen. Periods 1, 2, 3, 4 and 6 divide it.
    const REPEAT: u32 = 12;
    /// The cells of 4,096 that differ over that time on a board that has exploded. Noise gives from 1,200 to 2,048.
    const NOISE: u32 = 1100;

    pub fn label(self) -> &'static str {
        match self {
            Self::Lively => "Stays lively",
            Self::Explodes => "Explodes",
            Self::Freezes => "Freezes",
            Self::Dies => "Dies",
        }
    }

    /// The behaviour of a board that was `earlier`, and is `later` after [`Self::REPEAT`] generations.
    fn of(earlier: &Block, later: &Block) -> Self {
        match earlier.iter().zip(later).map(|(before, after)| (before ^ after).count_ones()).sum() {
            _ if *later == [0; 64] || *later == [u64::MAX; 64] => Self::Dies,
            0 => Self::Freezes,
            Self::NOISE.. => Self::Explodes,
            _ => Self::Lively,
        }
    }
}

/// The soup that every board of a wall starts from: the middle quarter, so that growth shows.
pub fn soup(seed: u64) -> Block {
    Soup { area: Rect::spanning(Point::new(16, 16), Point::new(47, 47)), density: 0.4, seed }.block(Point::default())
}

/// Runs `soup` under each rule, and returns the rules with their behaviour, the liveliest first.
pub fn survey(gpu: &Gpu, rules: &[Rule], soup: &Block) -> Result<Vec<(Rule, Behaviour)>, DeviceError> {
    let mut wall = Wall::new(gpu, rules, soup)?;
    let earlier = wall.boards_after(Behaviour::JUDGED_AT - Behaviour::REPEAT)?;
    let behaviours = earlier
        .iter()
        .zip(wall.boards_after(Behaviour::REPEAT)?)
        .map(|(earlier, later)| Behaviour::of(earlier, &later));
    let mut judged: Vec<_> = rules.iter().copied().zip(behaviours).collect();
    judged.sort_by_key(|(_, behaviour)| *behaviour);
    Ok(judged)
}
