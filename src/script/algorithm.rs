//! Golly's algorithms, and the step that goes with them.
//!
//! An algorithm chooses no engine here. It is tracked because scripts can see it: a change of algorithm resets the base
//! and the exponent of the step, and so decides how far `step` goes.

use glidefield_model::rule::split_grid;
use glidefield_model::{Family, Rule};
use num_bigint::BigUint;
use num_traits::ToPrimitive;

use crate::ScriptError;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Algorithm {
    QuickLife,
    HashLife,
    Generations,
    LargerThanLife,
    JvN,
    Super,
    RuleLoader,
}

/// Whether `text` spells out a rule's births and survivals, or its table, and is not a name.
fn is_notation(text: &str) -> bool {
    let is_numbered = |rest: &str| rest.starts_with(|letter: char| letter.is_ascii_digit() || letter == '_');
    text.contains('/')
        || text.starts_with("MAP")
        || is_numbered(text.trim_start_matches(['B', 'b', 'S', 's', 'W', 'w']))
}

impl Algorithm {
    /// In Golly's order, which is that of their indices, and that in which they are offered a rule.
    pub(crate) const ALL: [Self; 7] = [
        Self::QuickLife,
        Self::HashLife,
        Self::Generations,
        Self::LargerThanLife,
        Self::JvN,
        Self::Super,
        Self::RuleLoader,
    ];

    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::QuickLife => "QuickLife",
            Self::HashLife => "HashLife",
            Self::Generations => "Generations",
            Self::LargerThanLife => "Larger than Life",
            Self::JvN => "JvN",
            Self::Super => "Super",
            Self::RuleLoader => "RuleLoader",
        }
    }

    pub(crate) fn named(name: &str) -> Option<Self> {
        if ["RuleTable", "RuleTree"].iter().any(|old| old.eq_ignore_ascii_case(name)) {
            return Some(Self::RuleLoader);
        }
        Self::ALL.into_iter().find(|algorithm| algorithm.name().eq_ignore_ascii_case(name))
    }

    /// The rule to which a layer changes if its own does not suit this algorithm.
    pub(crate) fn default_rule(self) -> &'static str {
        match self {
            Self::QuickLife | Self::HashLife | Self::RuleLoader => "B3/S23",
            Self::Generations => "12/34/3",
            Self::LargerThanLife => "R1,C0,M0,S2..3,B3..3,NM",
            Self::JvN => "JvN29",
            Self::Super => "LifeSuper",
        }
    }

    /// Whether it keeps a quadtree, and so can read a macrocell file.
    pub(crate) fn is_hashing(self) -> bool {
        !matches!(self, Self::QuickLife | Self::LargerThanLife)
    }

    /// Whether Golly's algorithm takes `rule` when it is written as `text`. Any algorithm takes a rule that Golly
    /// lacks.
    pub(crate) fn accepts(self, rule: &Rule, text: &str) -> bool {
        let text = split_grid(text).0;
        let is_range_notation = text.starts_with(['R', 'r']) && text.contains(',');
        let own = match rule.family() {
            _ if is_range_notation => Self::LargerThanLife,
            Family::Range(_) if rule.is_triangular() => return true,
            Family::Margolus(_) | Family::Partitioned(_) | Family::Alternating(_) => return true,
            Family::Range(_) => Self::LargerThanLife,
            Family::History(_) | Family::Super(_) | Family::Investigator(_) => Self::Super,
            Family::Function(_) if ["JvN29", "Nobili32", "Hutton32"].contains(&&*rule.to_string()) => Self::JvN,
            Family::Function(_) | Family::Table(_) | Family::Transitions(_) => Self::RuleLoader,
            _ if !is_notation(text) || text.ends_with(".rule") => Self::RuleLoader,
            Family::Generations(..) => Self::Generations,
            Family::TwoStates(_) if text.matches('/').count() == 2 && !text.starts_with("MAP") => Self::Generations,
            Family::TwoStates(_) => {
                let flashes = rule.next_uniform(false) && !rule.next_uniform(true);
                return match self {
                    Self::QuickLife => true,
                    Self::HashLife => !flashes,
                    Self::RuleLoader => ["B3/S23", "B3S23", "23/3"].iter().any(|life| life.eq_ignore_ascii_case(text)),
                    _ => false,
                };
            }
        };
        self == own
    }

    /// This algorithm if it `suits`, or else the first that does, or else this one after all.
    pub(crate) fn or_first_that(self, suits: impl Fn(Self) -> bool) -> Self {
        std::iter::once(self).chain(Self::ALL).find(|&algorithm| suits(algorithm)).unwrap_or(self)
    }
}

/// How far `step` goes: the base to the power of the exponent. A negative exponent, which in Golly adds a delay to
/// playing, counts as 0.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Step {
    pub base: u32,
    pub exponent: i32,
}

impl Step {
    const GREATEST_BASE: u32 = 2_000_000_000;
    /// Above this base, Golly allows no exponent above 1.
    const GREATEST_RAISED_BASE: u32 = 10_000;
    /// The least exponent that Golly allows with its default delays.
    const LEAST_EXPONENT: i32 = -4;
    /// A step of more binary digits than this is refused, since working it out would look like a hang.
    const MOST_BITS: u64 = 1 << 20;

    /// One generation, in the default base of `algorithm`.
    pub(crate) fn usual(algorithm: Algorithm) -> Self {
        Self { base: if algorithm.is_hashing() { 8 } else { 10 }, exponent: 0 }
    }

    /// A step of so many `generations`, in this step's base if it can be. This step, if Golly has no such step.
    pub(crate) fn equal_to(self, generations: &BigUint) -> Self {
        let own_base = generations.to_u32().filter(|base| (2..=Self::GREATEST_BASE).contains(base));
        for base in [self.base, 2].into_iter().chain(own_base) {
            let exponent = ((generations.bits() as f64 - 1.0) / f64::from(base).log2()).ceil();
            let step = Self { base, ..self }.with_exponent(exponent as i64);
            if step.generations().as_ref() == Ok(generations) {
                return step;
            }
        }
        self
    }

    pub(crate) fn with_base(self, base: i64) -> Self {
        Self { base: base.clamp(2, Self::GREATEST_BASE.into()) as u32, ..self }.with_exponent(self.exponent.into())
    }

    /// Golly lowers the exponent until the odd factor of the step fits in 31 bits.
    pub(crate) fn with_exponent(self, exponent: i64) -> Self {
        let odd_factor = self.base >> self.base.trailing_zeros();
        let greatest = if self.base > Self::GREATEST_RAISED_BASE {
            1
        } else if odd_factor == 1 {
            i32::MAX
        } else {
            i32::MAX.ilog(odd_factor as i32) as i32
        };
        Self { exponent: exponent.clamp(Self::LEAST_EXPONENT.into(), greatest.into()) as i32, ..self }
    }

    /// About how many binary digits the step has.
    pub(crate) fn bits(self) -> u64 {
        (f64::from(self.exponent.max(0)) * f64::from(self.base).log2()).ceil() as u64
    }

    pub(crate) fn generations(self) -> Result<BigUint, ScriptError> {
        if self.bits() > Self::MOST_BITS {
            return Err(ScriptError::new(format!("a step is at most 2^{} generations", Self::MOST_BITS)));
        }
        Ok(BigUint::from(self.base).pow(self.exponent.max(0) as u32))
    }
}
