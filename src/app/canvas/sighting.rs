//! The objects of one line of a census, marked on the board.

use egui::{Color32, Painter};
use glidefield_analysis::Inventory;
use glidefield_document::{DocumentStatus, Findings};
use glidefield_model::{Bounds, Rect};
use num_traits::ToPrimitive;

use super::Canvas;

/// The most objects that are highlighted in one view. It also limits the cells that are drawn of objects that the board
/// has not yet formed.
const MOST: usize = 1500;

/// The objects that are highlighted on the board: all of one kind, from the list that the Identify command made.
pub(crate) struct Sighting {
    /// The index of the highlighted kind of object, in the list that Identify made.
    pub(crate) sort: usize,
    /// The index of the object that the view was last moved to, or `None` if the view has gone to no single object yet.
    member: Option<usize>,
}

/// The objects that Identify found, with the generation for which their positions should be shown.
struct DatedInventory<'a> {
    inventory: &'a Inventory,
    /// The generation to show, counted from the one at which Identify was run.
    generation: u64,
    /// Whether the board has run far enough for the objects to have formed.
    is_reached: bool,
}

/// Pairs the objects that Identify found with the generation at which to show them: the one on screen, or the one at
/// which the objects form if that is later. Returns `None` if Identify listed no objects, or if the board has since
/// been edited or has run too far. `findings` is the result of the Identify command.
fn dated<'a>(findings: &'a Findings, status: &DocumentStatus) -> Option<DatedInventory<'a>> {
    // `era` is an id that changes with every edit of the board.
    let inventory = findings.inventory.as_ref().filter(|_| findings.era == status.era)?;
    let shown = status.picture.as_ref().map_or(&status.setting, |picture| &picture.setting);
    let Some(elapsed) = (shown.signed_generation() - &findings.generation).to_biguint() else {
        // The objects that Identify listed exist from `since` generations after Identify was run.
        return Some(DatedInventory { inventory, generation: inventory.since, is_reached: false });
    };
    let elapsed = elapsed.to_u64().filter(|&elapsed| elapsed <= Inventory::LAST)?;
    Some(DatedInventory { inventory, generation: elapsed.max(inventory.since), is_reached: elapsed >= inventory.since })
}

impl Canvas {
    /// Highlights the objects of one kind that Identify found, and brings them all into view. `sort` is the index of
    /// that kind in Identify's list. Each further call with the same `sort` zooms to the next object of the kind.
    pub(crate) fn show_objects(&mut self, sort: usize, status: &DocumentStatus) {
        let findings = self.findings.clone();
        let Some(DatedInventory { inventory, generation, .. }) = findings.as_ref().and_then(|it| dated(it, status))
        else {
            return;
        };
        let Some(count) = inventory.sorts.get(sort).map(|sort| sort.count()) else { return };
        // `self.sighting` records the highlighted kind of object, and which object of that kind (`member`) the view
        // last went to.
        let again = self.sighting.take().filter(|sighting| sighting.sort == sort);
        let member = again.map(|sighting| sighting.member.map_or(0, |last| (last + 1) % count));
        let mut places = inventory.places(sort, generation);
        let area = match member {
            Some(member) => places.nth(member),
            None => places.reduce(|a, b| a.union(&b)),
        };
        let area = area.map(|area| Bounds::placed(area, &inventory.origin));
        if member.is_some() || area.as_ref().is_some_and(|area| !self.visible().encloses(area)) {
            self.following = Default::default();
            self.fit(area.map(|area| area.grown(16)));
        }
        self.sighting = Some(Sighting { sort, member });
    }

    /// Outlines the visible objects of the kind that the user chose from Identify's list. If the board has not yet run
    /// far enough to form them, their future cells are drawn faintly too. At most `MOST` objects are outlined.
    pub(super) fn mark_objects(&self, status: &DocumentStatus, painter: &Painter, colour: Color32) {
        // `self.sighting` holds the index (`sort`) of the kind of object that the user chose to highlight.
        let (Some(Sighting { sort, .. }), Some(findings)) = (&self.sighting, &self.findings) else { return };
        let Some(DatedInventory { inventory, generation, is_reached }) = dated(findings, status) else { return };
        let visible = self.visible();
        let origin = &inventory.origin;
        let Some(seen) = Bounds { x: &visible.x - &origin.x, y: &visible.y - &origin.y, ..visible }.clipped(&Rect::ALL)
        else {
            return;
        };
        // Make the outline about 5 points, and at least one cell, larger than its object, so that the outline shows
        // when zoomed far out.
        let margin = (5.0 * f64::from(self.density) / self.camera.scale()).clamp(1.0, 1e9) as u32;
        let places =
            inventory.places(*sort, generation).enumerate().filter(|(_, place)| place.intersection(&seen).is_some());
        // How many more cells of the highlighted objects may be painted. None are painted if the board has reached the
        // generation in which the objects form, since the board itself then shows them.
        let mut cells = if is_reached { 0 } else { MOST };
        for (member, place) in places.take(MOST) {
            self.outline(painter, &Bounds::placed(place, origin).grown(margin), colour, 0.12);
            for cell in inventory.cells(*sort, member, generation).take(cells) {
                self.fill(painter, &Bounds::placed(Rect::spanning(cell, cell), origin), colour.gamma_multiply(0.6));
                cells -= 1;
            }
        }
    }
}
