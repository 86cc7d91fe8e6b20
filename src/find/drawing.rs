//! The pattern that a search starts from. A [`Drawing`] exists only if its rule, board and size suit the searches.
//!
//! A search sees only the cells that differ from the background, and calls them live. Under a B0 rule those follow
//! other tables than the rule's own, in which empty space stays empty: one table, or two in turn.

use glidefield_analysis::{Arena, forms_under};
use glidefield_format::apgcode;
use glidefield_model::{Cells, Isometry, Pattern, Point, Rect, Rule, Setting, Topology, TwoStateRule};

use crate::FindError;

/// The most cells of a pattern that a search starts from.
const MOST_CELLS: u64 = 1 << 20;
/// The state of a History or Super rule in which unknown cells are painted.
pub const UNKNOWN_STATE: u8 = 2;

/// A pattern on the plane, under a rule of two states.
pub(crate) struct Drawing {
    /// The rule, without any marks.
    pub rule: Rule,
    /// The table that steps this generation.
    pub table: TwoStateRule,
    /// If the background alternates, the table that steps the next generation, and every second one after that.
    pub odd_table: Option<TwoStateRule>,
    /// Whether the background is live in this generation.
    background: bool,
    pub live: Cells,
    /// The cells that are painted as unknown. `None` if the pattern's rule has no marks to paint them with.
    pub unknown: Option<Cells>,
}

/// The two-state rule under which a board with this `setting` is searched: its own rule, or the one beneath its History
/// or Super rule. The error says why the rule or the board does not suit a search.
fn own_rule(setting: &Setting) -> Result<TwoStateRule, FindError> {
    let rule = &setting.rule;
    let Some(table) = rule.two_states().or(rule.base().filter(|_| rule.has_marks())) else {
        return Err(FindError::Refused(format!(
            "finding needs a rule of two states and 3 × 3 cells, or its History form, which {rule} is not"
        )));
    };
    if setting.background && !table.next_uniform(false) {
        return Err(FindError::refused("finding allows a live background only under a B0 rule"));
    }
    if !setting.background && table.next_uniform(false) && table.next_uniform(true) {
        return Err(FindError::refused(
            "the background is about to come alive for good; step one generation first, or name the rule in the file",
        ));
    }
    if !matches!(setting.topology, Topology::Plane | Topology::Wrap64) {
        return Err(FindError::refused(
            "finding needs the unbounded plane, and this board has edges; move to the plane",
        ));
    }
    Ok(table)
}

/// The table by which `rule` steps the cells that differ from a background that is live, or else dead.
fn against_background(rule: &TwoStateRule, is_live: bool) -> TwoStateRule {
    let inverted = if is_live { 0x1ff } else { 0 };
    TwoStateRule::from_fn(|index| rule.next(index ^ inverted) != rule.next_uniform(is_live))
}

/// The table that steps the cells of a board with this `setting`, without their marks and taken against the background.
/// The error says why the rule or the board does not suit a search.
pub fn plain_rule(setting: &Setting) -> Result<TwoStateRule, FindError> {
    Ok(against_background(&own_rule(setting)?, setting.background))
}

/// The rule to search under, when a pattern under `own` is to be taken under `wanted`. A History or Super pattern stays
/// one under any rule of two states, since its marks say which cells are unknown.
pub fn keeping_marks(own: &Rule, wanted: Rule) -> Rule {
    let base = wanted.two_states().filter(|_| own.has_marks());
    base.and_then(|base| own.with_base(base).ok()).unwrap_or(wanted)
}

impl Drawing {
    pub(crate) fn of(pattern: &Pattern) -> Result<Self, FindError> {
        let own = own_rule(&pattern.setting)?;
        let background = pattern.setting.background;
        let table = against_background(&own, background);
        let odd_table = (own.next_uniform(background) != background).then(|| against_background(&own, !background));
        if pattern.body.count() > MOST_CELLS.into() {
            return Err(FindError::TooLarge(format!("the pattern has over {MOST_CELLS} cells")));
        }
        if let Some(bounds) = pattern.body.bounds() {
            check_reach(bounds.to_rect())?;
        }
        let cells = pattern.body.cells()?;
        if !pattern.setting.rule.has_marks() {
            let rule = pattern.setting.rule.clone();
            return Ok(Self { rule, table, odd_table, background, live: cells.into_owned(), unknown: None });
        }
        if cells.state_counts().contains_key(&Rule::BOUNDARY) {
            return Err(FindError::refused(
                "finding cannot allow for boundary cells, which are in state 6; erase them",
            ));
        }
        let unknown = Some(cells.restated(|state| u8::from(state == UNKNOWN_STATE)));
        Ok(Self { rule: own.into(), table, odd_table, background, live: cells.restated(|state| state % 2), unknown })
    }

    /// Like [`Self::of`], for a `task` that cannot be done if the background alternates.
    pub(crate) fn steady(pattern: &Pattern, task: &str) -> Result<Self, FindError> {
        let drawing = Self::of(pattern)?;
        if drawing.odd_table.is_some() {
            return Err(FindError::Refused(format!(
                "{task} needs a background that stays the same, and under {} it alternates (B0 without S8)",
                drawing.rule
            )));
        }
        Ok(drawing)
    }

    /// The generations after which the background is the same again: 1 or 2.
    pub(crate) fn background_period(&self) -> u32 {
        if self.odd_table.is_some() { 2 } else { 1 }
    }

    /// The table that steps the generation that is `distance` before or after this one.
    pub(crate) fn table_at(&self, distance: u32) -> &TwoStateRule {
        self.odd_table.as_ref().filter(|_| distance % 2 == 1).unwrap_or(&self.table)
    }

    /// `cells` on the plane, under this drawing's rule and on its background.
    pub(crate) fn pattern(&self, cells: impl IntoIterator<Item = Point>) -> Pattern {
        self.pattern_at(0, cells)
    }

    /// Like [`Self::pattern`], on the background of the generation that is `distance` before or after this one. An
    /// alternating background is live in odd generations, so such a pattern is in generation 1.
    pub(crate) fn pattern_at(&self, distance: u32, cells: impl IntoIterator<Item = Point>) -> Pattern {
        let alternates = self.odd_table.is_some();
        let background = self.background != (alternates && distance % 2 == 1);
        let generation = u8::from(alternates && background).into();
        let setting = Setting { rule: self.rule.clone(), generation, background, ..Setting::default() };
        Pattern::new(setting, cells.into_iter().collect::<Cells>())
    }

    /// The bounding box of the live cells, or the cell at the origin if there are none.
    pub(crate) fn core(&self) -> Rect {
        self.live.bounds().unwrap_or(Rect::spanning(Point::default(), Point::default()))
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
