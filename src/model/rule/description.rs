//! What a rule says of itself: its states, lattice, symmetries, reach and period, and what steps it.
//!
//! Other crates ask these questions, and seldom which [`Family`] a rule is of. Where every family has an answer of its
//! own, the match has no wildcard, so the compiler asks a new family for it.

use std::sync::Arc;

use super::{Family, HEXAGONAL, MOORE, MargolusRule, RangeRule, Rule, TwoStateRule, VON_NEUMANN, partitioned};
use crate::{Border, Isometry, Join, Lattice, Point, Tiling, Topology};

/// The kinds of rule that need different stepping code in the engines.
#[derive(Clone, Copy)]
pub enum RuleKind<'a> {
    /// Two states and a 3 × 3 neighbourhood, alike in every cell and generation.
    TwoStates(&'a TwoStateRule),
    /// Any other rule of a 3 × 3 neighbourhood: it has more states, or heeds a cell's [`crate::Parity`].
    General,
    /// A rule that counts the cells in a wider neighbourhood, or two such rules by turns.
    Range,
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
    /// Which kind of stepping code the rule needs.
    #[doc(hidden)]
    #[inline]
    pub fn kind(&self) -> RuleKind<'_> {
        let is_wide = |half: &Rule| half.range().is_some_and(|rule| !rule.counts_edges());
        match self.family() {
            Family::TwoStates(rule) => RuleKind::TwoStates(rule),
            Family::Range(_) | Family::Alternating(_) if self.halves().iter().any(is_wide) => RuleKind::Range,
            Family::Generations(..)
            | Family::History(_)
            | Family::Super(_)
            | Family::Investigator(_)
            | Family::Table(_)
            | Family::Transitions(_)
            | Family::Function(_)
            | Family::Range(_)
            | Family::Margolus(_)
            | Family::Partitioned(_)
            | Family::Alternating(_) => RuleKind::General,
        }
    }

    /// Whether the rule has a 3 × 3 neighbourhood, and has more than two states or heeds parity.
    #[doc(hidden)]
    #[inline]
    pub fn is_general(&self) -> bool {
        matches!(self.kind(), RuleKind::General)
    }

    /// Whether the rule looks beyond 3 × 3 cells.
    #[doc(hidden)]
    #[inline]
    pub fn is_wide(&self) -> bool {
        matches!(self.kind(), RuleKind::Range)
    }

    /// The two rules that take turns if this is an alternating rule, and otherwise this rule alone.
    #[doc(hidden)]
    #[inline]
    pub fn halves(&self) -> &[Rule] {
        if let Family::Alternating(halves) = self.family() { &halves[..] } else { std::slice::from_ref(self) }
    }

    /// Whether the rule is given by a table or a function of nine cells, and so has no structure that gates could use.
    pub(super) fn is_looked_up(&self) -> bool {
        matches!(self.family(), Family::Table(_) | Family::Transitions(_) | Family::Function(_))
    }

    /// The rule's table, if it has two states and a 3 × 3 neighbourhood.
    pub fn two_states(&self) -> Option<TwoStateRule> {
        if let RuleKind::TwoStates(rule) = self.kind() { Some(*rule) } else { None }
    }

    /// The rule's details if it is a range rule: Larger than Life, HROT, or a rule on triangles.
    #[inline]
    pub fn range(&self) -> Option<&Arc<RangeRule>> {
        if let Family::Range(rule) = self.family() { Some(rule) } else { None }
    }

    /// The rule's table of blocks, if it is a Margolus rule.
    #[doc(hidden)]
    pub fn margolus(&self) -> Option<&MargolusRule> {
        if let Family::Margolus(rule) = self.family() { Some(rule) } else { None }
    }

    /// This rule if it is a plain two-state rule, or the one that a Generations, History, Super or Investigator rule is
    /// built on. `None` for any other family.
    pub fn base(&self) -> Option<TwoStateRule> {
        match *self.family() {
            Family::TwoStates(base)
            | Family::Generations(base, _)
            | Family::History(base)
            | Family::Super(base)
            | Family::Investigator(base) => Some(base),
            Family::Table(_)
            | Family::Transitions(_)
            | Family::Function(_)
            | Family::Range(_)
            | Family::Margolus(_)
            | Family::Partitioned(_)
            | Family::Alternating(_) => None,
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
            Family::Investigator(_) => 21,
            Family::Table(tree) => tree.states(),
            Family::Transitions(table) => table.states,
            Family::Function(function) => function.tree().states(),
            Family::Range(rule) => rule.states,
            Family::Margolus(rule) => rule.states(),
            Family::Partitioned(_) => 16,
            Family::Alternating(halves) => halves[0].states(),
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
            Family::Margolus(rule) if rule.states() == 2 => StateMeaning::DeadOrLive,
            Family::Investigator(_)
            | Family::Table(_)
            | Family::Transitions(_)
            | Family::Function(_)
            | Family::Margolus(_)
            | Family::Partitioned(_) => StateMeaning::Arbitrary,
            Family::Alternating(halves) => halves[0].state_meaning(),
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
        let mask = |cells: &[usize]| cells.iter().map(|&at| 256 >> at).sum::<usize>() & MOORE;
        match self.family() {
            Family::TwoStates(base)
            | Family::Generations(base, _)
            | Family::History(base)
            | Family::Super(base)
            | Family::Investigator(base) => base.neighbours(),
            Family::Table(tree) => mask(tree.order()),
            Family::Transitions(table) => mask(&table.cells),
            Family::Function(function) => mask(function.tree().order()),
            Family::Range(rule) if rule.neighbourhood.is_hexagonal() => HEXAGONAL,
            Family::Range(_) | Family::Margolus(_) => MOORE,
            Family::Partitioned(_) => VON_NEUMANN,
            Family::Alternating(halves) => halves[0].neighbours() | halves[1].neighbours(),
        }
    }

    /// Whether the rule's cells are squares, hexagons or triangles.
    #[doc(hidden)]
    pub fn lattice(&self) -> Lattice {
        if self.is_triangular() { Lattice::Triangular } else { Lattice::of(self.neighbours()) }
    }

    /// Whether the rule's cells are triangles.
    #[doc(hidden)]
    pub fn is_triangular(&self) -> bool {
        self.tiling() == Tiling::Triangles
    }

    /// How the rule depends on where a cell is.
    #[doc(hidden)]
    pub fn tiling(&self) -> Tiling {
        let first = &self.halves()[0];
        if first.margolus().is_some() {
            Tiling::Blocks
        } else if first.range().is_some_and(|rule| rule.neighbourhood.is_triangular()) {
            Tiling::Triangles
        } else {
            Tiling::Uniform
        }
    }

    /// Whether the rule steps even and odd generations differently.
    #[doc(hidden)]
    #[inline]
    pub fn heeds_generation(&self) -> bool {
        matches!(self.family(), Family::Margolus(_) | Family::Alternating(_))
    }

    /// Whether every board has exactly one past, which the engines can step back to. Only Margolus and partitioned
    /// rules are known to.
    pub fn is_reversible(&self) -> bool {
        self.halves().iter().all(|half| match half.family() {
            Family::Margolus(rule) => rule.is_reversible(),
            Family::Partitioned(rule) => rule.inverse().is_some(),
            _ => false,
        })
    }

    /// The rotations and reflections under which the rule is known to be symmetric, so that a transformed pattern
    /// evolves as the original does. A rule given by a table or a function is not analysed, and gets only the identity.
    #[doc(hidden)]
    pub fn symmetries(&self) -> Vec<Isometry> {
        self.lattice().isometries().into_iter().filter(|&isometry| self.is_kept_by(isometry)).collect()
    }

    /// The state that a cell in `state` takes when a pattern is given a quarter turn or is mirrored. It differs only
    /// if the state has a direction, as von Neumann's arrows and the parts of a partitioned cell do.
    #[doc(hidden)]
    pub fn turned_state(&self, state: u8, isometry: Isometry) -> u8 {
        match self.halves()[0].family() {
            _ if usize::from(state) >= self.states() => state,
            Family::Function(function) => function.turned_state(state, isometry),
            Family::Partitioned(_) => partitioned::turned(state, isometry),
            _ => state,
        }
    }

    fn is_kept_by(&self, isometry: Isometry) -> bool {
        match self.family() {
            Family::TwoStates(base) | Family::Generations(base, _) => isometry.keeps(base),
            Family::History(base) | Family::Super(base) | Family::Investigator(base) => {
                // The extra states of these families act on the whole neighbourhood (four, six or eight cells), even if
                // the base rule ignores some of those cells. So the neighbourhood must be symmetric too.
                let counted = base.counted();
                isometry.keeps(base) && isometry.keeps(&TwoStateRule::from_fn(|index| index & counted != 0))
            }
            Family::Table(_)
            | Family::Transitions(_)
            | Family::Function(_)
            | Family::Margolus(_)
            | Family::Partitioned(_) => isometry == Isometry::IDENTITY,
            Family::Range(rule) => rule.neighbourhood.is_kept_by(isometry),
            Family::Alternating(halves) => halves.iter().all(|half| half.is_kept_by(isometry)),
        }
    }

    /// The greatest distance, in columns and in rows, from a cell to a neighbour that the rule reads.
    pub fn reach(&self) -> [u32; 2] {
        let mut most = [1, 1];
        for rule in self.halves().iter().filter_map(Rule::range) {
            let [columns, rows] = rule.neighbourhood.reach();
            most = [most[0].max(columns), most[1].max(rows)];
        }
        most
    }

    /// The period, in generations, with which empty space eventually repeats. That is 2 if the background alternates
    /// between dead and live, as under some rules with B0, and otherwise 1.
    #[doc(hidden)]
    pub fn period(&self) -> u32 {
        if self.next_uniform(false) && !self.next_uniform(true) { 2 } else { 1 }
    }

    /// Whether empty space may be live, with cells held as differences from it. That needs two states, and a rule that
    /// keeps a uniform field uniform in every generation.
    #[doc(hidden)]
    #[inline]
    pub fn has_background(&self) -> bool {
        self.two_states().is_some() || self.range().is_some_and(|rule| rule.states == 2)
    }

    /// Whether a background or a border whose cells are all `live`, or all dead, is live in the next generation. Under
    /// a rule that [has no background](Self::has_background), it never changes.
    #[inline]
    pub fn next_uniform(&self, live: bool) -> bool {
        match self.family() {
            Family::TwoStates(rule) => rule.next_uniform(live),
            Family::Range(rule) if rule.states == 2 => rule.next_uniform(live),
            _ => live,
        }
    }

    /// Whether cells are born in empty space, under a rule that [has no background](Self::has_background) to stand for
    /// them. Every cell must then be held, so the board must be finite.
    #[doc(hidden)]
    pub fn fills_space(&self) -> bool {
        match self.family() {
            Family::TwoStates(_)
            | Family::History(_)
            | Family::Super(_)
            | Family::Investigator(_)
            | Family::Alternating(_) => false,
            Family::Generations(base, _) => base.next(0),
            Family::Table(tree) => tree.next(&[0; 9]) != 0,
            Family::Transitions(table) => table.fills_space(),
            Family::Function(function) => function.next(&[0; 9]) != 0,
            Family::Range(rule) => rule.states > 2 && rule.next_uniform(false),
            Family::Margolus(rule) => rule.next([0; 4], false) != [0; 4],
            Family::Partitioned(rule) => rule.numbers()[0] != 0,
        }
    }

    /// Why this rule cannot run on `board`, as a phrase for the offending feature, or `None` if it can.
    pub fn flaw(&self, board: &Topology) -> Option<&'static str> {
        if self.fills_space() && !board.is_finite() {
            return Some("no end, and this rule fills empty space, as B0 does; give it a finite board");
        }
        if self.fills_space() && matches!(board, Topology::Bounded { border: Border::Follow { .. }, .. }) {
            return Some("a border that follows the rule, which it cannot under this rule; make it dead or live");
        }
        self.halves().iter().find_map(|half| match half.family() {
            Family::Range(rule) => rule.flaw(board),
            Family::Margolus(_) | Family::Partitioned(_) => join_flaw(half.tiling(), board),
            _ => None,
        })
    }
}

/// Why the edges of `board` are not joined as a Margolus or a partitioned rule with this `tiling` needs, or `None` if
/// they are. Cells on the two sides of a join must agree on what they exchange.
fn join_flaw(tiling: Tiling, board: &Topology) -> Option<&'static str> {
    let (shift_x, shift_y) = match board.join() {
        Join::Plane => return None,
        Join::Torus { shift_x, shift_y } => (shift_x, shift_y),
        Join::Klein { .. } | Join::CrossSurface | Join::Sphere => {
            return Some("a twisted join, and this rule runs only on a plane or a torus");
        }
    };
    let (width, height) = board.size();
    let sides = Point::new(width.unwrap_or(0).into(), height.unwrap_or(0).into());
    if !tiling.repeats_after(sides) || !tiling.repeats_after(Point::new(shift_x.into(), shift_y.into())) {
        return Some("a joined side or a shift of odd length, across which 2 × 2 blocks do not fit together");
    }
    None
}
