//! The pattern that a search starts from. A [`Drawing`] exists only if its rule, board and size suit the searches.

use glidefield_analysis::{Arena, forms_under};
use glidefield_format::apgcode;
use glidefield_model::{Cells, Isometry, Pattern, Point, Rect, Rule, Setting, Topology, TwoStateRule};

use crate::FindError;

/// The most cells of a pattern that a search starts from.
const MOST_CELLS: u64 = 1 << 20;
/// The state of a History or Super rule in which unknown cells are painted.
const UNKNOWN: u8 = 2;

/// A pattern on the plane, under a rule of two states without B0.
pub(crate) struct Drawing {
    /// The rule, without any marks.
    pub rule: Rule,
    pub table: TwoStateRule,
    pub live: Cells,
    /// The cells that are painted as unknown. `None` if the pattern's rule has no marks to paint them with.
    pub unknown: Option<Cells>,
}

/// The two-state rule under which a board with this `setting` is searched: its own rule, or the one beneath its History
/// or Super rule. The error says why the rule or the board does not suit a search.
pub fn plain_rule(setting: &Setting) -> Result<TwoStateRule, FindError> {
    let rule = &setting.rule;
    let Some(table) = rule.two_states().or(rule.base().filter(|_| rule.has_marks())) else {
        return Err(FindError::Refused(format!(
            "finding needs a rule of two states and 3 × 3 cells, or its History form, which {rule} is not"
        )));
    };
    if table.next(0) || setting.background {
        return Err(FindError::refused("finding needs empty space that stays empty: no B0, and no live background"));
    }
    if !matches!(setting.topology, Topology::Plane | Topology::Wrap64) {
        return Err(FindError::refused(
            "finding needs the unbounded plane, and this board has edges; move to the plane",
        ));
    }
    Ok(table)
}

/// The rule to search under, when a pattern under `own` is to be taken under `wanted`. A History or Super pattern stays
/// one under any rule of two states, since its marks say which cells are unknown.
pub fn keeping_marks(own: &Rule, wanted: Rule) -> Rule {
    let base = wanted.two_states().filter(|_| own.has_marks());
    base.and_then(|base| own.with_base(base).ok()).unwrap_or(wanted)
}

impl Drawing {
    pub(crate) fn of(pattern: &Pattern) -> Result<Self, FindError> {
        let table = plain_rule(&pattern.setting)?;
        if pattern.body.count() > MOST_CELLS.into() {
            return Err(FindError::TooLarge(format!("the pattern has over {MOST_CELLS} cells")));
        }
        if let Some(bounds) = pattern.body.bounds() {
            check_reach(bounds.to_rect())?;
        }
        let cells = pattern.body.cells()?;
        if !pattern.setting.rule.has_marks() {
            return Ok(Self { rule: pattern.setting.rule.clone(), table, live: cells.into_owned(), unknown: None });
        }
        if cells.state_counts().contains_key(&Rule::BOUNDARY) {
            return Err(FindError::refused(
                "finding cannot allow for boundary cells, which are in state 6; erase them",
            ));
        }
        let unknown = Some(cells.restated(|state| u8::from(state == UNKNOWN)));
        Ok(Self { rule: table.into(), table, live: cells.restated(|state| state % 2), unknown })
    }

    /// `cells` on the plane, under this drawing's rule.
    pub(crate) fn pattern(&self, cells: impl IntoIterator<Item = Point>) -> Pattern {
        Pattern::new(Setting { rule: self.rule.clone(), ..Setting::default() }, cells.into_iter().collect::<Cells>())
    }
}

/// Returns `area`, or fails if it is so far from the origin that sums of coordinates could overflow. `None` stands for
/// an area beyond the 64-bit coordinates.
pub(crate) fn check_reach(area: Option<Rect>) -> Result<Rect, FindError> {
    let near = grown(Rect::spanning(Point::default(), Point::default()), Arena::REACH);
    area.filter(|area| near.encloses(area))
        .ok_or_else(|| FindError::refused("finding needs every cell within 2^40 of the origin"))
}

/// `area` with `margin` more cells on every side.
pub(crate) fn grown(area: Rect, margin: i64) -> Rect {
    Rect { min: area.min.offset(-margin, -margin), max: area.max.offset(margin, margin) }
}

/// The smallest rectangle that holds `cells`, or `None` if there are none.
pub(crate) fn bounds_of<'a>(cells: impl IntoIterator<Item = &'a Point>) -> Option<Rect> {
    cells.into_iter().map(|&cell| Rect::spanning(cell, cell)).reduce(|all, one| all.union(&one))
}

/// The 3 × 3 cells around `cell`, in the order of their bits in a neighbourhood's index: south-east first.
pub(crate) fn neighbourhood(cell: Point) -> [Point; 9] {
    std::array::from_fn(|bit| cell.offset(1 - bit as i64 % 3, 1 - bit as i64 / 3))
}

/// A short text that two objects share only if one is a phase of the other, moved and turned by one of `symmetries`.
pub(crate) fn shape_code(phases: &[Vec<Point>], symmetries: &[Isometry]) -> String {
    forms_under(symmetries, phases).first().map(|form| apgcode::encode(form)).unwrap_or_default()
}
