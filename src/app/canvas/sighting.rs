//! The objects of one line of a census, marked on the board.

use egui::{Color32, Painter};
use glidefield_analysis::Inventory;
use glidefield_document::{DocumentStatus, Findings};
use glidefield_model::{Bounds, Rect};
use num_traits::{CheckedSub, ToPrimitive};

use super::Canvas;

/// The most objects that are marked in one view, and the most cells that are drawn of those that are yet to form.
const MOST: usize = 1500;

pub(crate) struct Sighting {
    /// The line of the census whose objects are marked.
    pub(crate) sort: usize,
    /// The object of that line that the view was last moved to.
    member: Option<usize>,
}

/// A census, at the generation at which its objects are marked.
struct DatedInventory<'a> {
    inventory: &'a Inventory,
    /// Counted from the generation that was identified.
    generation: u64,
    /// Whether the board has reached that generation.
    is_reached: bool,
}

/// There is none if the board has been edited since the census, or has run too far past it.
fn dated<'a>(findings: &'a Findings, status: &DocumentStatus) -> Option<DatedInventory<'a>> {
    let inventory = findings.inventory.as_ref().filter(|_| findings.era == status.era)?;
    let shown = status.picture.as_ref().map_or(&status.setting, |picture| &picture.setting);
    let Some(elapsed) = shown.generation.checked_sub(&findings.generation) else {
        return Some(DatedInventory { inventory, generation: inventory.since, is_reached: false });
    };
    let elapsed = elapsed.to_u64().filter(|&elapsed| elapsed <= Inventory::LAST)?;
    Some(DatedInventory { inventory, generation: elapsed.max(inventory.since), is_reached: elapsed >= inventory.since })
}

impl Canvas {
    /// Marks the objects of a `sort` and shows them all. Asked again, it goes to each in turn.
    pub(crate) fn show_objects(&mut self, sort: usize, status: &DocumentStatus) {
        let findings = self.findings.clone();
        let Some(DatedInventory { inventory, generation, .. }) = findings.as_ref().and_then(|it| dated(it, status))
        else {
            return;
        };
        let Some(count) = inventory.sorts.get(sort).map(|sort| sort.count()) else { return };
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

    pub(super) fn mark_objects(&self, status: &DocumentStatus, painter: &Painter, colour: Color32) {
        let (Some(Sighting { sort, .. }), Some(findings)) = (&self.sighting, &self.findings) else { return };
        let Some(DatedInventory { inventory, generation, is_reached }) = dated(findings, status) else { return };
        let visible = self.visible();
        let origin = &inventory.origin;
        let Some(seen) = Bounds { x: &visible.x - &origin.x, y: &visible.y - &origin.y, ..visible }.clipped(&Rect::ALL)
        else {
            return;
        };
        // Far away, a mark is larger than its object.
        let margin = (5.0 * f64::from(self.density) / self.camera.scale()).clamp(1.0, 1e9) as u32;
        let places =
            inventory.places(*sort, generation).enumerate().filter(|(_, place)| place.intersection(&seen).is_some());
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
