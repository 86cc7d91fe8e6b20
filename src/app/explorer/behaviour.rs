//! What becomes of a small soup on the plane, where growth shows.

use glidefield_engine::{Cancel, EngineError, advance_by};
use glidefield_model::{Rule, Topology};
use rayon::prelude::*;

use super::{soup_side, start};

/// What becomes of a small random pattern (a soup) under a rule.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Behaviour {
    /// The random starting pattern goes on changing or moving, and stays small.
    Lively,
    /// The random starting pattern grows to several times as many live cells as its starting square has cells.
    Explodes,
    /// The random starting pattern soon ends in still lifes and oscillators of short period.
    Freezes,
    Dies,
}

/// A board counts as frozen if it is the same again after this many generations. Periods 1, 2, 3, 4 and 6 divide the
/// number.
const REPEAT: u32 = 12;
/// How many times a test pattern is checked for dying or exploding. It runs for [`REPEAT`] generations before each
/// check.
const CHECKS: u32 = 50;
/// The index of the one check at which a test pattern counts as frozen if it repeats. The check is early, because by
/// the last one many of Life's random patterns have frozen too.
const FROZEN_BY: u32 = 16;
/// A random pattern has exploded once it has this many live cells for each cell of the square that it started in. Under
/// Life, few reach even one.
const GROWTH: u32 = 3;

impl Behaviour {
    pub(crate) const ALL: [Self; 4] = [Self::Lively, Self::Explodes, Self::Freezes, Self::Dies];

    pub(crate) fn label(self) -> &'static str {
        match self {
            Self::Lively => "Stays lively",
            Self::Explodes => "Explodes",
            Self::Freezes => "Freezes",
            Self::Dies => "Dies",
        }
    }

    /// Runs the random pattern of `seed` under `rule` on an unbounded plane, and tells whether it dies, explodes, soon
    /// freezes into still lifes and oscillators, or stays lively. The pattern is checked `CHECKS` times, `REPEAT`
    /// generations apart.
    fn of(rule: &Rule, seed: u64) -> Result<Self, EngineError> {
        let engine = &mut *start(rule, Topology::Plane, seed)?;
        for look in 0..CHECKS {
            let earlier = (look == FROZEN_BY).then(|| engine.snapshot()).transpose()?;
            advance_by(engine, REPEAT)?;
            // `differing` counts the cells that are not empty.
            match u32::try_from(engine.differing()?) {
                Ok(0) => return Ok(Self::Dies),
                // `soup_side` is the side, in cells, of the square in which the random pattern starts.
                Ok(count) if count < GROWTH * soup_side(rule).pow(2) => {}
                _ => return Ok(Self::Explodes),
            }
            if let Some(earlier) = earlier
                && earlier.cells()? == engine.snapshot()?.cells()?
            {
                return Ok(Self::Freezes);
            }
        }
        Ok(Self::Lively)
    }
}

/// Runs the random pattern of `seed` under each rule, in parallel, and returns the rules with their behaviour, the
/// liveliest first. After `cancel` is set, the rules that have not been started are left out.
pub(crate) fn classify(rules: Vec<Rule>, seed: u64, cancel: &Cancel) -> Result<Vec<(Rule, Behaviour)>, EngineError> {
    let rules = rules.into_par_iter().filter(|_| !cancel.is_cancelled());
    let mut judged: Vec<_> =
        rules.map(|rule| Behaviour::of(&rule, seed).map(|it| (rule, it))).collect::<Result<_, _>>()?;
    judged.sort_by_key(|(_, behaviour)| *behaviour);
    Ok(judged)
}
