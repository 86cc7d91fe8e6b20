//! What becomes of a small soup on the plane, where growth shows.

use glidefield_engine::{Cancel, EngineError, advance_by};
use glidefield_model::{Rule, Topology};
use rayon::prelude::*;

use super::{soup_side, start};

/// What a soup does under a rule.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Behaviour {
    /// It goes on changing or moving, and stays small.
    Lively,
    /// It outgrows its own square several times over.
    Explodes,
    /// It soon ends in still lifes and short oscillators.
    Freezes,
    Dies,
}

/// A board that repeats after this many generations has frozen. Periods 1, 2, 3, 4 and 6 divide it.
const REPEAT: u32 = 12;
/// How many times a soup is checked. It runs for [`REPEAT`] generations before each check.
const CHECKS: u32 = 50;
/// The check at which a soup must repeat to count as frozen. By the last check, many of Life's soups have frozen too.
const FROZEN_BY: u32 = 16;
/// A soup has exploded once it has this many live cells for each cell of its first square. Few of Life's reach 1.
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

    fn of(rule: &Rule, seed: u64) -> Result<Self, EngineError> {
        let engine = &mut *start(rule, Topology::Plane, seed)?;
        for look in 0..CHECKS {
            let earlier = (look == FROZEN_BY).then(|| engine.snapshot()).transpose()?;
            advance_by(engine, REPEAT)?;
            match u32::try_from(engine.differing()?) {
                Ok(0) => return Ok(Self::Dies),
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

/// Runs soup number `seed` under each rule, and returns the rules with their behaviour, the liveliest first. If it is
/// cancelled, some are left out.
pub(crate) fn classify(rules: Vec<Rule>, seed: u64, cancel: &Cancel) -> Result<Vec<(Rule, Behaviour)>, EngineError> {
    let rules = rules.into_par_iter().filter(|_| !cancel.is_cancelled());
    let mut judged: Vec<_> =
        rules.map(|rule| Behaviour::of(&rule, seed).map(|it| (rule, it))).collect::<Result<_, _>>()?;
    judged.sort_by_key(|(_, behaviour)| *behaviour);
    Ok(judged)
}
