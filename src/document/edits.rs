//! Small helpers for building edits, shared by the brush, the selection and the commands.

use glidefield_engine::Edit;
use glidefield_model::{BigPoint, Bounds, Cells, Paint, Rule, Soup, StateMeaning, Topology};

/// The most cells of a random fill that takes every state.
const MOST_MIXED: u128 = 1 << 24;
/// The cells of `soup` in all the states of a table, in which state 1 is nothing special; unless they are too many.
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

/// The part of `area` that is on a board.
pub(super) fn on_board(area: Bounds, topology: &Topology) -> Option<Bounds> {
    if topology.size() == (None, None) { Some(area) } else { area.clipped(&topology.extent()).map(Bounds::from) }
}

/// The cell in the middle of `area`.
pub(super) fn middle(area: &Bounds) -> BigPoint {
    let last = area.last();
    BigPoint { x: (&area.x + last.x) >> 1, y: (&area.y + last.y) >> 1 }
}
