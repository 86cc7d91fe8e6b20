//! Where a wall's rules come from.

use fastrand::Rng;

use crate::model::Rule;
use crate::model::rule::orbit;

/// A family of rules to try.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Brood {
    /// Rules that count neighbours, as Life does.
    LifeLike,
    /// Rules that heed the neighbours' arrangement, but not its orientation.
    Isotropic,
    /// The rule itself, and rules that differ from it in one count or in a few arrangements.
    Near(Rule),
}

fn neighbours(index: usize) -> u32 {
    (index & !Rule::CENTRE).count_ones()
}

impl Brood {
    /// `count` different rules. None changes an empty plane, unless its parent does.
    pub fn rules(self, count: usize, seed: u64) -> Vec<Rule> {
        let (mut random, mut rules) = (Rng::with_seed(seed), Vec::new());
        while rules.len() < count {
            let rule = match self {
                Self::LifeLike => life_like(&mut random),
                Self::Isotropic => mutated(life_like(&mut random), 24, &mut random),
                Self::Near(parent) if rules.is_empty() => parent,
                // There are 17 counts to flip: birth on 1 to 8, and survival on 0 to 8.
                Self::Near(parent) if rules.len() <= 17 => {
                    let (live, flipped) = (rules.len() >= 9, (rules.len() % 9) as u32);
                    Rule::from_fn(|index| {
                        parent.next(index) != ((index & Rule::CENTRE != 0) == live && neighbours(index) == flipped)
                    })
                }
                Self::Near(parent) => mutated(parent, random.u32(1..=3), &mut random),
            };
            if !rules.contains(&rule) {
                rules.push(rule);
            }
        }
        rules
    }
}

/// Birth on one or two neighbours nearly always explodes, so it is made rare.
fn life_like(random: &mut Rng) -> Rule {
    let mut counts = |chances: [u8; 9]| (0..9).map(|count| u16::from(random.u8(..100) < chances[count]) << count).sum();
    Rule::totalistic(counts([0, 2, 8, 85, 25, 35, 40, 45, 45]), counts([30, 35, 55, 50, 40, 40, 40, 45, 45]))
}

/// `rule` with some arrangements flipped, each with its rotations and reflections.
fn mutated(mut rule: Rule, flips: u32, random: &mut Rng) -> Rule {
    for _ in 0..flips {
        let flipped = orbit(random.usize(1..511));
        rule = Rule::from_fn(|index| rule.next(index) != flipped.contains(&index));
    }
    rule
}
