//! Where a wall's rules come from.

use fastrand::Rng;
use glidefield_analysis::RuleRange;
use glidefield_model::rule::{MargolusRule, Neighbourhood, orbit};
use glidefield_model::{CountSet, Family, RangeRule, Rule, TwoStateRule};

/// The largest neighbourhood radius, in cells, that the explorer tries. Rules with wide neighbourhoods look much alike
/// at any scale.
const MOST_RANGE: u32 = 12;

/// An offspring is one of its parent's first this many variations. Two in three of those change only a few
/// arrangements of neighbours, which a spaceship is likeliest to survive.
const VARIATIONS: usize = 64;

/// The kind of rules with which the rule explorer fills its grid of boards.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Brood {
    /// Rules that count neighbours, as Life does.
    LifeLike,
    /// Rules that heed the neighbours' arrangement, but not its orientation.
    Isotropic,
    /// Rules in which a dying cell decays through further states.
    Generations,
    /// Larger than Life rules, which count the cells of a wide neighbourhood.
    Range,
    /// The rule that this variant holds, and rules that differ from that rule a little.
    Near(Rule),
    /// These rules, which have ships or guns, and small variations of each.
    Offspring(Vec<Rule>),
}

/// The number of live neighbours in the 3 × 3 neighbourhood whose nine cells are the bits of `index`.
fn neighbours(index: usize) -> u32 {
    (index & !TwoStateRule::CENTRE).count_ones()
}

impl Brood {
    /// Chooses the variations of `rule` as the rules to explore. A rule that cannot be varied as it is gives way to the
    /// closest that can. Too wide a neighbourhood is scaled down to `MOST_RANGE`. Extra states other than those of
    /// decay are dropped, and so is the second half of an alternating rule. A table, or a rule that fills empty space,
    /// becomes the default rule. The closest rule is returned in `Self::Near`.
    pub(crate) fn near(rule: &Rule) -> Self {
        let narrowed = |rule: &RangeRule| {
            let named = |letter| Neighbourhood::named(letter, MOST_RANGE).ok();
            let shape = named(rule.neighbourhood.letter()).or_else(|| named('M'))?;
            Rule::new(Family::Range(rule.rescaled(shape).into())).ok()
        };
        let rule = &rule.halves()[0];
        // A range rule is a rule with a neighbourhood wider than 3 × 3, or on triangles.
        Self::Near(match rule.range() {
            _ if rule.fills_space() => Rule::default(),
            Some(wide) if wide.neighbourhood.range() > MOST_RANGE => narrowed(wide).unwrap_or_default(),
            _ if rule.decays() || block_numbers(rule).is_some() => rule.clone(),
            _ => rule.base().unwrap_or_default().into(),
        })
    }

    /// Whether rules of this kind can be brought into `range`, whose rules all have the same states and neighbourhood.
    pub(crate) fn can_lie_in(&self, range: &RuleRange) -> bool {
        match self {
            Self::LifeLike | Self::Isotropic => range.least.two_states().is_some(),
            Self::Generations => matches!(range.least.family(), Family::Generations(..)),
            Self::Range => false,
            Self::Near(_) | Self::Offspring(_) => true,
        }
    }

    /// Generates `count` different rules of the kind `self` at random from `seed`, or fewer if the attempts run out. No
    /// rule gives birth on an empty plane, unless it is a variation of a rule that does. If there is a `range`, each
    /// rule is brought into it.
    pub(crate) fn rules(&self, count: usize, seed: u64, range: Option<&RuleRange>) -> Vec<Rule> {
        let random = &mut Rng::with_seed(seed);
        let mut rules = Vec::new();
        for number in 0..64 * count {
            let family = match self {
                Self::LifeLike => Family::TwoStates(life_like(random)),
                Self::Isotropic => Family::TwoStates(mutated(life_like(random), 24, random)),
                Self::Generations => generations(random),
                Self::Range => Family::Range(larger_than_life(random).into()),
                Self::Near(parent) => variation(parent, number, random),
                Self::Offspring(parents) if number < parents.len() => parents[number].family().clone(),
                Self::Offspring(parents) => {
                    variation(&parents[number % parents.len()], random.usize(1..VARIATIONS), random)
                }
            };
            let Ok(rule) = Rule::new(family) else { continue };
            if let Some(rule) = range.map_or(Some(rule.clone()), |range| range.nearest(&rule))
                && !rule.fills_space()
                && !rules.contains(&rule)
            {
                rules.push(rule);
            }
            if rules.len() == count {
                break;
            }
        }
        rules
    }
}

/// Variation `number` of `parent`. Number 0 is the parent itself.
fn variation(parent: &Rule, number: usize, random: &mut Rng) -> Family {
    if number == 0 {
        return parent.family().clone();
    }
    if let Some(numbers) = block_numbers(parent) {
        return exchanged(numbers, random);
    }
    match parent.range() {
        Some(parent) => Family::Range(nudged(parent, random).into()),
        None => relative(parent.base().unwrap_or_default(), parent.states(), number, random),
    }
}

/// What each of the 16 blocks becomes, if `rule` is a Margolus rule of two states.
fn block_numbers(rule: &Rule) -> Option<[u8; 16]> {
    rule.margolus()?.numbers()
}

/// A variation of the Margolus rule with these `numbers`, in which two blocks exchange what they become. The empty and
/// the full block are left alone, and a reversible rule stays so.
fn exchanged(mut numbers: [u8; 16], random: &mut Rng) -> Family {
    numbers.swap(random.usize(1..15), random.usize(1..15));
    Family::Margolus(MargolusRule::from_numbers(numbers).into())
}

/// Makes variation `number` of the rule `parent`, which has `states` states. Numbers 1 to 8 toggle birth on that many
/// neighbours, and 9 to 17 toggle survival on 0 to 8. If the rule has more than two states, 18 to 21 change how many.
/// Any other number toggles the outcome of one to three random arrangements of neighbours.
fn relative(parent: TwoStateRule, states: usize, number: usize, random: &mut Rng) -> Family {
    let is_flipped =
        |index: usize| (index & TwoStateRule::CENTRE != 0) == (number >= 9) && neighbours(index) == number as u32 % 9;
    match number {
        ..=17 => Family::Generations(TwoStateRule::from_fn(|index| parent.next(index) != is_flipped(index)), states),
        18..=21 if states > 2 => {
            Family::Generations(parent, [states - 1, states + 1, states + 2, 2 * states][number - 18])
        }
        _ => Family::Generations(mutated(parent, random.u32(1..=3), random), states),
    }
}

/// A variation of `rule`, in which each end of each interval of birth and survival counts has an even chance of being
/// moved at random. An end moves by at most a thirtieth of the largest count, or by 2 if that is more.
fn nudged(rule: &RangeRule, random: &mut Rng) -> RangeRule {
    let most = rule.most_count();
    let far = (most as i32 / 30).max(2);
    let mut moved = |counts: &CountSet, least: u32| {
        let mut end = |count: u32| {
            if !random.bool() {
                return count;
            }
            count.saturating_add_signed(random.i32(-far..=far)).clamp(least.min(count), most.max(count))
        };
        CountSet::new(counts.intervals().iter().map(|interval| interval.map(&mut end)))
    };
    RangeRule { birth: moved(&rule.birth, 1), survival: moved(&rule.survival, 0), ..rule.clone() }
}

/// A random Larger than Life rule. Its birth and survival counts are the fractions of the neighbourhood at which random
/// patterns are likeliest to give "bugs", which are the spaceships of these rules.
fn larger_than_life(random: &mut Rng) -> RangeRule {
    // Pick a random neighbourhood of range 3 to 5. Its shape is Moore (`M`, twice as likely), circular (`C`) or von
    // Neumann (`N`).
    let shape = Neighbourhood::named(['M', 'M', 'C', 'N'][random.usize(..4)], random.u32(3..=5));
    let neighbourhood = shape.expect("those shapes have those ranges");
    let states = [2, 2, 2, 3, 4, 8][random.usize(..6)];
    let empty = RangeRule {
        neighbourhood,
        states,
        birth: CountSet::default(),
        survival: CountSet::default(),
        middle: Some(true),
    };
    let mut counts = |widths: std::ops::Range<u32>| {
        let first = random.u32(20..32);
        CountSet::new([[first, first + random.u32(widths)].map(|percent| percent * empty.most_count() / 100)])
    };
    RangeRule { birth: counts(5..16), survival: counts(12..28), ..empty }
}

/// A random Generations rule, in which dying cells decay through further states. Decay holds growth back, so birth on
/// two neighbours is given a high chance.
fn generations(random: &mut Rng) -> Family {
    let rule = totalistic([0, 2, 45, 65, 45, 35, 35, 40, 40], random);
    Family::Generations(rule, [3, 3, 4, 4, 5, 6, 8, 12, 24][random.usize(..9)])
}

/// A random rule that depends only on the number of live neighbours.
fn life_like(random: &mut Rng) -> TwoStateRule {
    // The array is the percent chance of birth on 0 to 8 live neighbours. Birth on one or two neighbours nearly always
    // explodes, so it is made rare.
    totalistic([0, 2, 8, 85, 25, 35, 40, 45, 45], random)
}

/// A random rule that depends only on the number of live neighbours. `birth[n]` is the percent chance that the rule has
/// birth on `n` neighbours. The chances of survival are fixed.
fn totalistic(birth: [u8; 9], random: &mut Rng) -> TwoStateRule {
    let mut counts = |chances: [u8; 9]| (0..9).map(|count| u16::from(random.u8(..100) < chances[count]) << count).sum();
    TwoStateRule::totalistic(counts(birth), counts([30, 35, 55, 50, 40, 40, 40, 45, 45]))
}

/// `rule` with the outcome toggled for `flips` random 3 × 3 neighbourhoods, each together with its rotations and
/// reflections. The empty and the full neighbourhood are never toggled.
fn mutated(mut rule: TwoStateRule, flips: u32, random: &mut Rng) -> TwoStateRule {
    for _ in 0..flips {
        let flipped = orbit(random.usize(1..511));
        rule = TwoStateRule::from_fn(|index| rule.next(index) != flipped.contains(&index));
    }
    rule
}
