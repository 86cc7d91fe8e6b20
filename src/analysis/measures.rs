//! The measures of a still life, an oscillator or a spaceship, as the Life Lexicon defines them. They are taken by
//! running the object through one period.

use glidefield_engine::{self as engine, Cancel, EngineError, EngineKind, Options, advance_by};
use glidefield_model::{Cells, Isometry, Lattice, Paint, Pattern, Point, Rect, Tiling};

use super::canonical::Symmetries;
use super::cell::{Cell, StateCell, listed};
use super::identify::{moved_near_origin, without_idle_marks};
use super::outcome::cells_not_in;
use super::period_map::{Changes, PeriodMap};
use super::rule_range::{RuleRange, UsedTransitions};
use super::{Identity, shape};

/// An object is not measured if its period is over this. Only a proof, with no stepping, finds such a period.
const LONGEST_MEASURED: u64 = super::MAX_GENERATIONS;
/// An object is not measured if its period times the blocks of 64 × 64 cells that it takes is over this.
const MOST_BLOCK_STEPS: u64 = 1 << 22;
/// An object is not measured if it has more cells than this, since they are listed to compare its orientations.
const MOST_CELLS: u64 = 1 << 22;

/// What can be said of an object that repeats, besides its period and speed. Cells count if they are not in state 0.
#[derive(Clone, Debug)]
pub struct Measures {
    /// The average number of cells that change state in a generation.
    pub heat: f64,
    /// Of the cells that are there in some phase, the share that change. For a spaceship, that is all of them.
    pub volatility: f64,
    /// The object's mod: the fewest generations after which it is back, perhaps rotated or reflected.
    pub modulus: u64,
    /// The symmetry of the phase that was given, by Catagolue's name for it, such as `C1` or `D4_+1`.
    pub symmetry: String,
    /// The fewest cells in any phase.
    pub least_population: u64,
    /// The most cells in any phase.
    pub greatest_population: u64,
    /// The width and height of the bounding box of the phase in which that has the least area.
    pub least_box: [u64; 2],
    /// The width and height of the bounding box of the phase in which that has the greatest area.
    pub greatest_box: [u64; 2],
    /// The period of each cell. `None` unless the object is an oscillator, and not too large.
    pub period_map: Option<PeriodMap>,
    /// The rules under which the object works, if its rule is isotropic or a range rule.
    pub rules: Option<RuleRange>,
}

impl Measures {
    /// Measures `pattern`, which was found to be `identity`. `None` if it does not repeat, if it is very large or has
    /// a very long period, or if cancelled.
    pub fn of(
        pattern: &Pattern,
        identity: &Identity,
        options: &Options,
        cancel: &Cancel,
    ) -> Result<Option<Self>, EngineError> {
        let &Identity::Repeats { period, displacement, .. } = identity else { return Ok(None) };
        if period > LONGEST_MEASURED
            || period.saturating_mul(pattern.body.block_count()) > MOST_BLOCK_STEPS
            || pattern.body.count() > MOST_CELLS.into()
        {
            return Ok(None);
        }
        let plain = without_idle_marks(pattern)?;
        let pattern = plain.as_ref().unwrap_or(pattern);
        let moved = moved_near_origin(pattern)?;
        let pattern = moved.as_ref().unwrap_or(pattern);
        let setting = &pattern.setting;
        let engine = &mut *engine::open(pattern, &Options { kind: EngineKind::Simd, ..options.clone() })?;
        // Marks that are left lie beside a boundary, and are no part of the object.
        let has_marks = setting.rule.has_marks();
        let unmarked = |cells: Cells| if has_marks { cells.restated(|state| state % 2) } else { cells };
        let first = unmarked(engine.snapshot()?.into_cells()?);
        let symmetries = Symmetries::of(&setting.rule);
        let mut measures = Self::of_first(&first, period, setting.rule.lattice());
        let mut used = UsedTransitions::new(setting);
        let mut changes = (period > 1 && displacement == Point::default()).then(Changes::default);
        let mut rotor = Cells::new();
        let mut change_count = 0;
        let mut cells = first.clone();
        let mut changed = first.restated(|_| 1);
        for generation in 1..=period {
            if cancel.is_cancelled() {
                return Ok(None);
            }
            if let Some(used) = &mut used {
                used.note(&cells, &changed, engine.setting());
            }
            advance_by(engine, 1u8)?;
            let next = unmarked(engine.snapshot()?.into_cells()?);
            changed = cells_not_in(&next, &[&cells]);
            changed.paint(&cells_not_in(&cells, &[&next]), Paint::Set);
            cells = next;
            change_count += changed.count();
            rotor.paint(&changed, Paint::Set);
            if let Some(changes) = &mut changes {
                changes.note(&changed, &cells, generation);
            }
            measures.note_size(&cells);
            let may_be_mod = generation < measures.modulus
                && period.is_multiple_of(generation)
                && engine.setting().background == setting.background;
            if may_be_mod && is_turned(&first, &cells, setting.generation.bit(0), generation, &symmetries) {
                measures.modulus = generation;
            }
        }
        let mut stator = first.restated(|_| 1);
        stator.paint(&rotor, Paint::Unset);
        let share = rotor.count() as f64 / (rotor.count() + stator.count()).max(1) as f64;
        measures.heat = change_count as f64 / period as f64;
        measures.volatility = if displacement == Point::default() { share } else { 1.0 };
        measures.period_map = changes.and_then(|changes| changes.map(period, &stator));
        measures.rules = used.and_then(|used| used.range(&setting.rule));
        Ok(Some(measures))
    }

    /// The measures of an object of this `period` as far as its `first` phase tells them.
    fn of_first(first: &Cells, period: u64, lattice: Lattice) -> Self {
        Self {
            heat: 0.0,
            volatility: 0.0,
            modulus: period,
            symmetry: symmetry_of(first, lattice),
            least_population: first.count(),
            greatest_population: first.count(),
            least_box: box_of(first),
            greatest_box: box_of(first),
            period_map: None,
            rules: None,
        }
    }

    /// Takes the population and the bounding box of the phase `cells` into account.
    fn note_size(&mut self, cells: &Cells) {
        let area = |[width, height]: &[u64; 2]| u128::from(*width) * u128::from(*height);
        let own = box_of(cells);
        self.least_population = self.least_population.min(cells.count());
        self.greatest_population = self.greatest_population.max(cells.count());
        if area(&own) < area(&self.least_box) {
            self.least_box = own;
        }
        if area(&own) > area(&self.greatest_box) {
            self.greatest_box = own;
        }
    }

    /// The measures as a table for the user: a name and a value for each.
    pub fn table(&self) -> Vec<(String, String)> {
        let span = |least: String, most: String| if least == most { least } else { format!("{least} to {most}") };
        let sides = |[width, height]: [u64; 2]| format!("{width} × {height}");
        let rounded = |value: f64| ((value * 100.0).round() / 100.0).to_string();
        let strict = self.period_map.as_ref().map(|map| format!(", strictly {}", rounded(map.strict_volatility)));
        let mut rows = vec![
            ("population", span(self.least_population.to_string(), self.greatest_population.to_string())),
            ("box", span(sides(self.least_box), sides(self.greatest_box))),
            ("symmetry", self.symmetry.clone()),
            ("heat", rounded(self.heat)),
            ("volatility", rounded(self.volatility) + &strict.unwrap_or_default()),
            ("mod", self.modulus.to_string()),
        ];
        if let Some(RuleRange { least, greatest }) = &self.rules {
            rows.extend([("least rule", least.to_string()), ("greatest rule", greatest.to_string())]);
        }
        rows.into_iter().map(|(name, value)| (name.to_owned(), value)).collect()
    }
}

fn box_of(cells: &Cells) -> [u64; 2] {
    let side = |length: u128| u64::try_from(length).unwrap_or(u64::MAX);
    cells.bounds().map_or([0, 0], |bounds| [side(bounds.width()), side(bounds.height())])
}

/// Whether `later`, which comes `elapsed` generations after `first`, is a rotation or a reflection of it. Cells that
/// have only moved are not, as on a torus, where a glider is far from back.
fn is_turned(first: &Cells, later: &Cells, starts_odd: bool, elapsed: u64, symmetries: &Symmetries) -> bool {
    if first.count() != later.count() {
        return false;
    }
    // An alternating rule has no images in odd generations. Both phases may be taken for even ones if both are odd.
    let starts_odd = starts_odd && elapsed % 2 == 1;
    let image = |cells: &[StateCell], is_odd: bool, isometry: Isometry| {
        let mut image = symmetries.image(cells, is_odd, isometry)?;
        image.sort_unstable();
        Some(image)
    };
    let Some(goal) = image(&listed(later), starts_odd != (elapsed % 2 == 1), Isometry::IDENTITY) else { return false };
    let first = listed(first);
    let leads_there = |isometry: Isometry| image(&first, starts_odd, isometry).is_some_and(|image| image == goal);
    !leads_there(Isometry::IDENTITY) && symmetries.isometries.iter().copied().any(leads_there)
}

/// Catagolue's name for the symmetry of `cells`. On hexagons and triangles, it is only the name of the group.
fn symmetry_of(cells: &Cells, lattice: Lattice) -> String {
    let tiling = if lattice == Lattice::Triangular { Tiling::Triangles } else { Tiling::Uniform };
    let cells: Vec<StateCell> = listed(cells);
    let image = |isometry: Isometry| {
        let mut image: Vec<_> = cells.iter().map(|cell| cell.moved_to(isometry.apply(cell.point()))).collect();
        shape::normalise_on(tiling, &mut image);
        image.sort_unstable();
        image
    };
    let own = image(Isometry::IDENTITY);
    let group: Vec<Isometry> = lattice.isometries().into_iter().filter(|&isometry| image(isometry) == own).collect();
    let east = |isometry: &Isometry| isometry.apply(Point::new(1, 0));
    let south = |isometry: &Isometry| isometry.apply(Point::new(0, 1));
    let mirror = group.iter().find(|it| east(it).x * south(it).y < east(it).y * south(it).x);
    let name = format!("{}{}", if mirror.is_some() { 'D' } else { 'C' }, group.len());
    if lattice != Lattice::Square || group.len() == 1 {
        return name;
    }
    // The last digit is the number of cells that touch the centre of symmetry.
    let bounds: Rect = shape::bounds(&own);
    let [across, down] = [bounds.width(), bounds.height()].map(|side| 2 - side % 2);
    match (group.len(), mirror.map(east)) {
        (2, Some(Point { x: 0, .. })) => "D2_x".into(),
        (2, Some(Point { x: -1, .. })) => format!("D2_+{across}"),
        (2, Some(_)) => format!("D2_+{down}"),
        (4, Some(Point { x: 0, .. })) => format!("D4_x{}", across * down),
        (4, Some(_)) => format!("D4_+{}", across * down),
        _ => format!("{name}_{}", across * down),
    }
}
