//! What a rule says of itself: its states, lattice, symmetries, reach and period, and what steps it.
//!
//! Other crates ask these questions, and seldom which [`Family`] a rule is of. No match on a family has a wildcard, so
//! the compiler asks a new family for each answer.

use std::sync::Arc;

use super::{Decisions, Family, HEXAGONAL, MOORE, RangeRule, Rule, TwoStateRule};
use crate::{Isometry, Lattice, Topology};

/// The kinds of rule for which the engines have a stepper each.
#[derive(Clone, Copy)]
pub enum RuleKind<'a> {
    /// Two states, and a 3 × 3 neighbourhood.
    TwoStates(&'a TwoStateRule),
    /// More states, and a 3 × 3 neighbourhood.
    ManyStates,
    /// A count of the cells within some range.
    Range(&'a Arc<RangeRule>),
}

/// What a rule's states stand for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StateMeaning {
    /// There are only dead cells and live ones.
    DeadOrLive,
    /// State 1 is live, and any higher ones are dying.
    Decay,
    /// Odd states are live, and the rest are marks.
    Marks,
    /// Whatever its table makes of them. State 1 is nothing special.
    Arbitrary,
}

impl Rule {
    /// Which stepper it needs.
    #[doc(hidden)]
    #[inline]
    pub fn kind(&self) -> RuleKind<'_> {
        match self.family() {
            Family::TwoStates(rule) => RuleKind::TwoStates(rule),
            Family::Generations(..)
            | Family::History(_)
            | Family::Super(_)
            | Family::Table(_)
            | Family::Function(_) => RuleKind::ManyStates,
            Family::Range(rule) => RuleKind::Range(rule),
        }
    }

    /// The rule's table, if it has two states and a 3 × 3 neighbourhood.
    pub fn two_states(&self) -> Option<TwoStateRule> {
        if let RuleKind::TwoStates(rule) = self.kind() { Some(*rule) } else { None }
    }

    /// The rule, if it looks further than 3 × 3 cells.
    pub fn range(&self) -> Option<&Arc<RangeRule>> {
        if let RuleKind::Range(rule) = self.kind() { Some(rule) } else { None }
    }

    /// The two-state rule that it is, or that it is built on.
    pub fn base(&self) -> Option<TwoStateRule> {
        match *self.family() {
            Family::TwoStates(base) | Family::Generations(base, _) | Family::History(base) | Family::Super(base) => {
                Some(base)
            }
            Family::Table(_) | Family::Function(_) | Family::Range(_) => None,
        }
    }

    /// The number of its states, from 2 to 256.
    #[inline]
    pub fn states(&self) -> usize {
        match self.family() {
            Family::TwoStates(_) => 2,
            Family::Generations(_, states) => *states,
            Family::History(_) => 7,
            Family::Super(_) => 26,
            Family::Table(tree) => tree.states(),
            Family::Function(function) => function.tree().states(),
            Family::Range(rule) => rule.states,
        }
    }

    /// The bits of a state.
    #[inline]
    pub fn planes(&self) -> usize {
        self.states().next_power_of_two().ilog2() as usize
    }

    /// What its states stand for.
    #[doc(hidden)]
    #[inline]
    pub fn state_meaning(&self) -> StateMeaning {
        match self.family() {
            Family::TwoStates(_) => StateMeaning::DeadOrLive,
            Family::Generations(..) | Family::Range(_) => StateMeaning::Decay,
            Family::History(_) | Family::Super(_) => StateMeaning::Marks,
            Family::Table(_) | Family::Function(_) => StateMeaning::Arbitrary,
        }
    }

    /// Whether state 1 is live, and any higher ones are dying.
    pub fn decays(&self) -> bool {
        self.state_meaning() == StateMeaning::Decay
    }

    /// Whether only odd states are live, and the rest are marks.
    #[inline]
    pub fn has_marks(&self) -> bool {
        self.state_meaning() == StateMeaning::Marks
    }

    /// Whether a cell in `state` counts towards the population.
    #[inline]
    pub fn is_live(&self, state: u8) -> bool {
        if self.has_marks() { state % 2 == 1 } else { state != 0 }
    }

    /// The weights, as in [`TwoStateRule`], of the neighbours that it looks at. For a range rule, those of its lattice.
    #[doc(hidden)]
    pub fn neighbours(&self) -> usize {
        let asked = |tree: &Decisions| tree.order().iter().map(|&at| 256 >> at).sum::<usize>() & MOORE;
        match self.family() {
            Family::TwoStates(base) | Family::Generations(base, _) | Family::History(base) | Family::Super(base) => {
                base.neighbours()
            }
            Family::Table(tree) => asked(tree),
            Family::Function(function) => asked(function.tree()),
            Family::Range(rule) if rule.neighbourhood.is_hexagonal() => HEXAGONAL,
            Family::Range(_) => MOORE,
        }
    }

    /// How its cells are laid out.
    #[doc(hidden)]
    pub fn lattice(&self) -> Lattice {
        match self.kind() {
            RuleKind::Range(rule) if rule.neighbourhood.is_triangular() => Lattice::Triangular,
            RuleKind::TwoStates(_) | RuleKind::ManyStates | RuleKind::Range(_) => Lattice::of(self.neighbours()),
        }
    }

    /// Whether its lattice is that of triangles.
    #[doc(hidden)]
    pub fn is_triangular(&self) -> bool {
        self.lattice() == Lattice::Triangular
    }

    /// The rotations and reflections of its lattice under which every pattern is known to evolve the same. A decision
    /// tree is not searched for them, so it has only the identity.
    #[doc(hidden)]
    pub fn symmetries(&self) -> Vec<Isometry> {
        let keeps = |isometry: &Isometry| match self.family() {
            Family::TwoStates(base) | Family::Generations(base, _) => isometry.keeps(base),
            Family::History(base) | Family::Super(base) => {
                // Marks act on all the neighbours that are counted, and the base may ignore some of those.
                let counted = base.counted();
                isometry.keeps(base) && isometry.keeps(&TwoStateRule::from_fn(|index| index & counted != 0))
            }
            Family::Table(_) | Family::Function(_) => *isometry == Isometry::IDENTITY,
            Family::Range(rule) => rule.neighbourhood.is_kept_by(*isometry),
        };
        self.lattice().isometries().into_iter().filter(keeps).collect()
    }

    /// The most columns, and the most rows, from a cell to one that it looks at.
    pub fn reach(&self) -> [u32; 2] {
        match self.kind() {
            RuleKind::TwoStates(_) | RuleKind::ManyStates => [1, 1],
            RuleKind::Range(rule) => rule.neighbourhood.reach(),
        }
    }

    /// The generations in which empty space repeats, once it has begun to. That is 2 under a rule with B0 whose
    /// background flashes, and otherwise 1.
    #[doc(hidden)]
    pub fn period(&self) -> u32 {
        if self.next_uniform(false) && !self.next_uniform(true) { 2 } else { 1 }
    }

    /// The next colour of a background or a border. Only with two states can it change.
    #[inline]
    pub fn next_uniform(&self, live: bool) -> bool {
        match self.kind() {
            RuleKind::TwoStates(rule) => rule.next_uniform(live),
            RuleKind::Range(rule) if rule.states == 2 => rule.next_uniform(live),
            RuleKind::Range(_) | RuleKind::ManyStates => live,
        }
    }

    /// What `board` has that this rule cannot run on.
    pub fn flaw(&self, board: &Topology) -> Option<&'static str> {
        match self.kind() {
            RuleKind::TwoStates(_) | RuleKind::ManyStates => None,
            RuleKind::Range(rule) => rule.flaw(board),
        }
    }
}
