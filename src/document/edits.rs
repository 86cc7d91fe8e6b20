//! Small helpers for building edits, shared by the brush, the selection and the commands.

use glidefield_engine::Edit;
use glidefield_model::{BigPoint, Bounds, Cells, Paint, Rule, Soup, StateMeaning, Topology};

/// The largest area, in cells, of a random fill that uses all the states of the rule.
const MOST_MIXED: u128 = 1 << 24;
/// Generates the random fill `soup` with all the states of `rule`, if that is a rule (such as a table) in which state 1
/// has no special meaning. Returns `None` for any other rule, or if the area is over `MOST_MIXED` cells.
pub(super) fn mixed(soup: &Soup, rule: &Rule) -> Option<Cells> {
    let cell_count = soup.area.width().saturating_mul(soup.area.height());
    if rule.state_meaning() != StateMeaning::Arbitrary || cell_count > MOST_MIXED {
        return None;
    }
    Some(soup.in_states(rule.states()))
}

pub(super) fn paint(origin: BigPoint, cells: Cells, paint: Paint) -> Edit {
    Edit::Paint { origin, cells, paint }
}

/// The part of `area` that lies within a board of this `topology`, or `None` if no part does.
pub(super) fn on_board(area: Bounds, topology: &Topology) -> Option<Bounds> {
    if topology.size() == (None, None) { Some(area) } else { area.clipped(&topology.extent()).map(Bounds::from) }
}

/// The cell in the middle of `area`.
pub(super) fn middle(area: &Bounds) -> BigPoint {
    let last = area.last();
    BigPoint { x: (&area.x + last.x) >> 1, y: (&area.y + last.y) >> 1 }
}
