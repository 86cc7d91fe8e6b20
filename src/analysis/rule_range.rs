//! The least and the greatest rules under which an object goes through the same phases.
//!
//! An object *uses* a transition if some cell, in some phase, has that neighbourhood. Every rule that agrees on the
//! used transitions runs the object just as its own rule does, and every other rule of the family does not. The least
//! rule has no unused transition, and the greatest has them all. Under an isotropic rule, a transition is a
//! neighbourhood with its rotations and reflections. Under a range rule, it is a count.

use std::collections::BTreeSet;

use glidefield_model::rule::{HEXAGONAL, orbit};
use glidefield_model::{
    Cells, CountSet, Family, Isometry, Lattice, Paint, Point, RangeRule, Rule, Setting, Topology, TwoStateRule,
};
use rustc_hash::FxHashMap;

/// The most weights that are added up to find the counts that an object uses under a range rule: about a second's work.
const MOST_ADDITIONS: u64 = 1 << 26;

/// The rules of one family under which an object works: those that have every transition of `least`, and no transition
/// that `greatest` lacks.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RuleRange {
    /// The rule with the fewest transitions.
    pub least: Rule,
    /// The rule with the most transitions.
    pub greatest: Rule,
}

impl RuleRange {
    /// The rule of this range that is most like `rule`. `None` if `rule` has other states or another neighbourhood.
    pub fn nearest(&self, rule: &Rule) -> Option<Rule> {
        if rule.states() != self.least.states() {
            return None;
        }
        if let (Some(least), Some(greatest)) = (self.least.range(), self.greatest.range()) {
            let own = rule.range().filter(|own| own.neighbourhood == least.neighbourhood)?.outer();
            let between = |own: &CountSet, least: &CountSet, greatest: &CountSet| {
                let shared = own.intervals().iter().flat_map(|&[first, last]| {
                    greatest.intervals().iter().map(move |&[from, to]| [first.max(from), last.min(to)])
                });
                CountSet::new(shared.chain(least.intervals().iter().copied()))
            };
            let birth = between(&own.birth, &least.birth, &greatest.birth);
            let survival = between(&own.survival, &least.survival, &greatest.survival);
            return Rule::new(Family::Range(RangeRule { birth, survival, ..own }.into())).ok();
        }
        let own = rule.base()?;
        let least = self.least.base()?;
        let greatest = self.greatest.base()?;
        self.least.with_base(TwoStateRule::from_fn(|at| least.next(at) || (own.next(at) && greatest.next(at)))).ok()
    }
}

/// The transitions that an object has used so far.
pub(super) enum UsedTransitions {
    /// Whether each of the 512 neighbourhoods has been seen.
    Neighbourhoods(Box<[bool; 512]>),
    Counts(Box<UsedCounts>),
}

/// The counts that an object has used under a range rule.
pub(super) struct UsedCounts {
    /// The rule, in the form in which a cell does not count itself.
    rule: RangeRule,
    /// The counts seen by dead cells, and then those seen by live cells.
    counts: [BTreeSet<i64>; 2],
    additions: u64,
}

impl UsedTransitions {
    /// No transitions yet, for a pattern under `setting`. `None` unless the rule is an isotropic one, perhaps with
    /// decay, or a range rule on the plane without B0.
    pub(super) fn new(setting: &Setting) -> Option<Self> {
        let rule = &setting.rule;
        if setting.outside() != setting.background || (!setting.topology.has_background() && rule.next_uniform(false)) {
            return None;
        }
        match rule.family() {
            _ if rule.fills_space() => None,
            Family::TwoStates(_) | Family::Generations(..) => {
                let is_isotropic = rule.symmetries().len() == rule.lattice().isometries().len();
                is_isotropic.then(|| Self::Neighbourhoods(Box::new([false; 512])))
            }
            Family::Range(wide) if setting.topology == Topology::Plane && !wide.next_uniform(false) => {
                let counts = [BTreeSet::from([0]), BTreeSet::new()];
                let is_plain = !wide.neighbourhood.weighs_states();
                is_plain.then(|| Self::Counts(Box::new(UsedCounts { rule: wide.outer(), counts, additions: 0 })))
            }
            _ => None,
        }
    }

    /// Notes the transitions of one phase, whose cells are `cells` under `setting`. `changed` are the cells that differ
    /// from the phase before, or in the first phase all of them. Elsewhere, nothing new can be seen.
    pub(super) fn note(&mut self, cells: &Cells, changed: &Cells, setting: &Setting) {
        let seen = match self {
            Self::Counts(counts) => return counts.note(cells),
            Self::Neighbourhoods(seen) => seen,
        };
        let topology = setting.topology;
        let background = if setting.background { 511 } else { 0 };
        seen[background] = true;
        // A background that flashes changes every cell's neighbourhood.
        let mut near = if setting.rule.period() == 2 { cells.restated(|_| 1) } else { changed.clone() };
        for step in [Point::new(1, 0), Point::new(0, 1)] {
            let narrow = near.clone();
            near.paint(&narrow.translated(step.x, step.y), Paint::Set);
            near.paint(&narrow.translated(-step.x, -step.y), Paint::Set);
        }
        let live = cells.restated(|state| u8::from(state == 1));
        let extent = topology.extent();
        let is_inner = |cell: Point| extent.contains(cell.offset(-1, -1)) && extent.contains(cell.offset(1, 1));
        for cell in near.iter().filter_map(|cell| topology.resolve(cell)).filter(|&cell| cells.state(cell) <= 1) {
            let mut index = 0;
            for down in -1..=1 {
                if is_inner(cell) {
                    index = index << 3 | (live.word(cell.offset(-1, down)).reverse_bits() >> 61) as usize;
                    continue;
                }
                for across in -1..=1 {
                    let is_live = topology.resolve(cell.offset(across, down)).is_some_and(|it| live.contains(it));
                    index = index << 1 | usize::from(is_live);
                }
            }
            seen[index ^ background] = true;
        }
    }

    /// The range of rules that agree with `rule` on the transitions that were noted. `None` if there were too many.
    pub(super) fn range(self, rule: &Rule) -> Option<RuleRange> {
        let seen = match self {
            Self::Counts(counts) => return counts.range(),
            Self::Neighbourhoods(seen) => seen,
        };
        let base = rule.base()?;
        let is_hexagonal = rule.lattice() == Lattice::Hexagonal;
        let heeded = if is_hexagonal { HEXAGONAL | TwoStateRule::CENTRE } else { 511 };
        let mut is_used = [false; 512];
        for index in (0..512).filter(|&index| seen[index]) {
            for image in if is_hexagonal { hexagonal_orbit(index & heeded) } else { orbit(index) } {
                is_used[image] = true;
            }
        }
        let with_unused = |unused: bool| {
            rule.with_base(TwoStateRule::from_fn(|at| if is_used[at & heeded] { base.next(at) } else { unused })).ok()
        };
        Some(RuleRange { least: with_unused(false)?, greatest: with_unused(true)? })
    }
}

/// The rotations and reflections of the hexagonal neighbourhood `index`, which has a bit for each of the 3 × 3 cells.
fn hexagonal_orbit(index: usize) -> Vec<usize> {
    let image = |isometry: Isometry| {
        let cells = (0..9).filter(|bit| index >> bit & 1 == 1).map(|bit| Point::new(1 - bit % 3, 1 - bit / 3));
        cells.map(|cell| isometry.apply(cell)).map(|Point { x, y }| 1 << (4 - x - 3 * y)).sum()
    };
    Lattice::Hexagonal.isometries().into_iter().map(image).collect()
}

impl UsedCounts {
    fn note(&mut self, cells: &Cells) {
        let shape = &self.rule.neighbourhood;
        let [columns, rows] = shape.reach().map(u64::from);
        self.additions += cells.count() * (2 * columns + 1) * (2 * rows + 1);
        if self.additions > MOST_ADDITIONS {
            return;
        }
        let mut counts: FxHashMap<Point, i64> = FxHashMap::default();
        for cell in cells.iter().filter(|&cell| cells.state(cell) == 1) {
            for (dx, dy) in shape.offsets() {
                let other = cell.offset((-dx).into(), (-dy).into());
                let is_upside_down = shape.is_triangular() && (other.x ^ other.y) & 1 == 1;
                *counts.entry(other).or_default() += i64::from(shape.weight(dx, if is_upside_down { -dy } else { dy }));
            }
        }
        for (cell, count) in counts {
            if let Some(seen) = self.counts.get_mut(usize::from(cells.state(cell))) {
                seen.insert(count);
            }
        }
    }

    fn range(self) -> Option<RuleRange> {
        if self.additions > MOST_ADDITIONS {
            return None;
        }
        let needed = |own: &CountSet, seen: &BTreeSet<i64>| {
            CountSet::new(seen.iter().filter(|&&count| own.contains(count)).map(|&count| [count as u32; 2]))
        };
        let allowed = |own: &CountSet, seen: &BTreeSet<i64>| {
            let barred = seen.range(0..).copied().filter(|&count| !own.contains(count));
            let ends: Vec<i64> =
                [-1].into_iter().chain(barred).chain([i64::from(self.rule.most_count()) + 1]).collect();
            let gaps = ends.windows(2).filter(|pair| pair[1] - pair[0] > 1);
            CountSet::new(gaps.map(|pair| [(pair[0] + 1) as u32, (pair[1] - 1) as u32]))
        };
        let rule_of = |counts: &dyn Fn(&CountSet, &BTreeSet<i64>) -> CountSet| {
            let birth = counts(&self.rule.birth, &self.counts[0]);
            let survival = counts(&self.rule.survival, &self.counts[1]);
            Rule::new(Family::Range(RangeRule { birth, survival, ..self.rule.clone() }.into())).ok()
        };
        Some(RuleRange { least: rule_of(&needed)?, greatest: rule_of(&allowed)? })
    }
}
