//! What a rule says of itself: its states, lattice, symmetries, reach and period, and what steps it.
//!
//! Other crates ask these questions, and seldom which [`Family`] a rule is of. No match on a family has a wildcard, so
//! the compiler asks a new family for each answer.

use std::sync::Arc;

use super::{Decisions, Family, HEXAGONAL, MOORE, RangeRule, Rule, TwoStateRule};
use crate::{Isometry, Lattice, Topology};

/// The kinds of rule that need different stepping code in the engines.
#[derive(Clone, Copy)]
pub enum RuleKind<'a> {
    /// Two states, and a 3 × 3 neighbourhood.
    TwoStates(&'a TwoStateRule),
    /// More than two states, and a 3 × 3 neighbourhood.
    ManyStates,
    /// A rule that counts the cells in a wider neighbourhood: Larger than Life or HROT.
    Range(&'a Arc<RangeRule>),
}

/// What a rule's states stand for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StateMeaning {
    /// There are only dead cells and live ones.
    DeadOrLive,
    /// State 1 is live, and any higher ones are dying.
    Decay,
    /// Odd states are live and even states are dead. The states above 1 add annotations (marks), as in LifeHistory.
    Marks,
    /// The states mean only what the rule's table or function makes of them. State 1 is not special.
    Arbitrary,
}

impl Rule {
    /// Which kind of stepping code the rule needs: for two states, for more states, or for a wide neighbourhood.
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

    /// The rule's details if it is a range rule (Larger than Life or HROT), which looks beyond 3 × 3 cells.
    pub fn range(&self) -> Option<&Arc<RangeRule>> {
        if let RuleKind::Range(rule) = self.kind() { Some(rule) } else { None }
    }

    /// This rule if it has two states, or the two-state rule that a Generations, History or Super rule is built on.
    /// `None` for a table, a function or a range rule.
    pub fn base(&self) -> Option<TwoStateRule> {
        match *self.family() {
            Family::TwoStates(base) | Family::Generations(base, _) | Family::History(base) | Family::Super(base) => {
                Some(base)
            }
            Family::Table(_) | Family::Function(_) | Family::Range(_) => None,
        }
    }

    /// The number of the rule's states, from 2 to 256.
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

    /// The number of bits needed to store a cell's state, which is the number of bit planes in a board.
    #[inline]
    pub fn planes(&self) -> usize {
        self.states().next_power_of_two().ilog2() as usize
    }

    /// What the rule's states stand for: dead and live, stages of decay, annotations, or nothing in particular.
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

    /// Whether this is a History or Super rule, in which odd states are live, even states are dead, and the states
    /// above 1 add annotations (marks).
    #[inline]
    pub fn has_marks(&self) -> bool {
        self.state_meaning() == StateMeaning::Marks
    }

    /// Whether a cell in `state` counts towards the population.
    #[inline]
    pub fn is_live(&self, state: u8) -> bool {
        if self.has_marks() { state % 2 == 1 } else { state != 0 }
    }

    /// The neighbours that the rule reads, as a bit mask of the 3 × 3 cells, from 256 at the north-west to 1 at the
    /// south-east. For a wider (range) rule, the mask is of the six or eight adjacent cells of its lattice. For a table
    /// or a function, they are the cells that its decision tree tests.
    #[doc(hidden)]
    pub fn neighbours(&self) -> usize {
        // `MOORE` is the bit mask of all eight neighbours.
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

    /// Whether the rule's cells are squares, hexagons or triangles.
    #[doc(hidden)]
    pub fn lattice(&self) -> Lattice {
        match self.kind() {
            RuleKind::Range(rule) if rule.neighbourhood.is_triangular() => Lattice::Triangular,
            RuleKind::TwoStates(_) | RuleKind::ManyStates | RuleKind::Range(_) => Lattice::of(self.neighbours()),
        }
    }

    /// Whether the rule's cells are triangles.
    #[doc(hidden)]
    pub fn is_triangular(&self) -> bool {
        self.lattice() == Lattice::Triangular
    }

    /// The rotations and reflections under which the rule is known to be symmetric, so that a transformed pattern
    /// evolves as the original does. A rule given by a table or a function is not analysed, and gets only the identity.
    #[doc(hidden)]
    pub fn symmetries(&self) -> Vec<Isometry> {
        let keeps = |isometry: &Isometry| match self.family() {
            Family::TwoStates(base) | Family::Generations(base, _) => isometry.keeps(base),
            Family::History(base) | Family::Super(base) => {
                // The annotation states of History and Super rules spread through the whole neighbourhood (four, six or
                // eight cells), even if the base rule ignores some of those cells. So the neighbourhood must be
                // symmetric too.
                let counted = base.counted();
                isometry.keeps(base) && isometry.keeps(&TwoStateRule::from_fn(|index| index & counted != 0))
            }
            Family::Table(_) | Family::Function(_) => *isometry == Isometry::IDENTITY,
            Family::Range(rule) => rule.neighbourhood.is_kept_by(*isometry),
        };
        self.lattice().isometries().into_iter().filter(keeps).collect()
    }

    /// The greatest distance, in columns and in rows, from a cell to a neighbour that the rule reads.
    pub fn reach(&self) -> [u32; 2] {
        match self.kind() {
            RuleKind::TwoStates(_) | RuleKind::ManyStates => [1, 1],
            RuleKind::Range(rule) => rule.neighbourhood.reach(),
        }
    }

    /// The period, in generations, with which empty space eventually repeats. That is 2 if the background alternates
    /// between dead and live, as under some rules with B0, and otherwise 1.
    #[doc(hidden)]
    pub fn period(&self) -> u32 {
        if self.next_uniform(false) && !self.next_uniform(true) { 2 } else { 1 }
    }

    /// Whether a background or a border whose cells are all `live`, or all dead, is live in the next generation. Under
    /// a rule of more than two states it never changes.
    #[inline]
    pub fn next_uniform(&self, live: bool) -> bool {
        match self.kind() {
            RuleKind::TwoStates(rule) => rule.next_uniform(live),
            RuleKind::Range(rule) if rule.states == 2 => rule.next_uniform(live),
            RuleKind::Range(_) | RuleKind::ManyStates => live,
        }
    }

    /// Why this rule cannot run on `board`, as a phrase for the offending feature, or `None` if it can.
    pub fn flaw(&self, board: &Topology) -> Option<&'static str> {
        match self.kind() {
            RuleKind::TwoStates(_) | RuleKind::ManyStates => None,
            RuleKind::Range(rule) => rule.flaw(board),
        }
    }
}
