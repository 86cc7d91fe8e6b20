//! A picture of all 512 entries of the rule, in which a click flips one.

use std::sync::LazyLock;

use egui::{EventFilter, Key, Mesh, Rect, Role, Sense, Stroke, StrokeKind, Ui, Vec2, WidgetInfo, vec2};
use glidefield_model::TwoStateRule;
use glidefield_model::rule::orbit;

use super::rule::{RuleForm, set_entries};
use crate::look;
use crate::scope::Scope;

const COLUMNS: usize = 16;
/// The distance from one small picture of a neighbourhood to the next, in points.
const PITCH: f32 = 17.0;
/// The gap, in points, between the neighbourhoods with a dead middle cell and those with a live one.
const GAP: f32 = 10.0;

/// The 512 neighbourhoods of 3 × 3 cells in the order in which they are shown: by the middle cell, then by the number
/// of live cells, with rotations and reflections of one another side by side.
static ORDER: LazyLock<Vec<usize>> = LazyLock::new(|| {
    let mut order: Vec<usize> = (0..512).collect();
    order.sort_by_cached_key(|&index| {
        (index & TwoStateRule::CENTRE, index.count_ones(), orbit(index).into_iter().min())
    });
    order
});

/// The rectangle of the small picture at position `place` (0 to 511, in reading order) in the grid of all
/// neighbourhoods, which fills `picture`.
fn tile(picture: Rect, place: usize) -> Rect {
    let offset =
        vec2((place % COLUMNS) as f32, (place / COLUMNS) as f32) * PITCH + vec2(0.0, (place / 256) as f32 * GAP);
    Rect::from_min_size(picture.min + offset, Vec2::splat(PITCH - 2.0))
}

/// Whether cell `at` is live in the 3 × 3 neighbourhood whose cells are the nine bits of `index`. Cells are numbered
/// from 0 to 8 in reading order, and cell 0 is the highest bit.
fn is_live(index: usize, at: usize) -> bool {
    index >> (8 - at) & 1 == 1
}

/// Says in words what `rule` does to the middle cell of the 3 × 3 neighbourhood whose cells are the nine bits of
/// `index`.
fn describe(rule: &TwoStateRule, index: usize) -> String {
    let names = ["north-west", "north", "north-east", "west", "", "east", "south-west", "south", "south-east"];
    let live: Vec<_> = (0..9).filter(|&at| at != 4 && is_live(index, at)).map(|at| names[at]).collect();
    let (cell, fate) = match (index & TwoStateRule::CENTRE != 0, rule.next(index)) {
        (false, false) => ("dead", "stays dead"),
        (false, true) => ("dead", "is born"),
        (true, false) => ("live", "dies"),
        (true, true) => ("live", "survives"),
    };
    let around =
        if live.is_empty() { "no live neighbour".into() } else { format!("live neighbours {}", live.join(", ")) };
    format!("Entry {index}: a {cell} cell with {around} {fate}")
}

/// Adds to `mesh` a picture, in the rectangle `tile`, of the 3 × 3 neighbourhood whose cells are the nine bits of
/// `index`. `lit` highlights the picture, to say that the middle cell is live in the next generation.
pub(super) fn tile_mesh(ui: &Ui, mesh: &mut Mesh, tile: Rect, index: usize, lit: bool) {
    let (ground, ink) = if lit {
        (look::accent(ui), ui.visuals().extreme_bg_color)
    } else {
        (ui.visuals().faint_bg_color, ui.visuals().weak_text_color())
    };
    mesh.add_colored_rect(tile, ground);
    let pitch = ((tile.width() - 3.0) / 3.0).floor();
    let first = tile.min + Vec2::splat(((tile.width() - 3.0 * pitch + 1.0) / 2.0).floor());
    for at in 0..9 {
        let cell =
            Rect::from_min_size(first + vec2((at % 3) as f32, (at / 3) as f32) * pitch, Vec2::splat(pitch - 1.0));
        mesh.add_colored_rect(cell, if is_live(index, at) { ink } else { ground.lerp_to_gamma(ink, 0.12) });
    }
}

/// Draws all 512 neighbourhoods as a grid in `picture`, and highlights those whose middle cell `rule` makes live.
fn paint(ui: &Ui, picture: Rect, rule: &TwoStateRule) {
    let mut mesh = Mesh::default();
    for (place, &index) in ORDER.iter().enumerate() {
        tile_mesh(ui, &mut mesh, tile(picture, place), index, rule.next(index));
    }
    ui.painter().add(mesh);
}

impl RuleForm {
    /// Shows the grid of all 512 neighbourhoods of 3 × 3 cells. A click toggles the rule's outcome for one of them, and
    /// for its rotations and reflections if `self.symmetric` is set. The arrow keys move a cursor while the grid has
    /// the focus.
    pub(super) fn neighbourhoods(&mut self, scope: &mut Scope<'_>, ui: &mut Ui, rule: TwoStateRule) {
        let (picture, response) =
            ui.allocate_exact_size(vec2(COLUMNS as f32 * PITCH, 32.0 * PITCH + GAP), Sense::click());
        let picture = picture.translate(picture.min.round() - picture.min);
        if response.has_focus() {
            let filter = EventFilter { horizontal_arrows: true, vertical_arrows: true, ..Default::default() };
            ui.memory_mut(|memory| memory.set_focus_lock_filter(response.id, filter));
            // The arrow keys move a cursor among the 512 neighbourhoods. The cursor wraps modulo 512, so a step of 511
            // moves it back by one.
            for (key, step) in
                [(Key::ArrowLeft, 511), (Key::ArrowRight, 1), (Key::ArrowUp, 512 - COLUMNS), (Key::ArrowDown, COLUMNS)]
            {
                if ui.input(|input| input.key_pressed(key)) {
                    self.cursor = (self.cursor + step) % 512;
                    ui.scroll_to_rect(tile(picture, self.cursor), None);
                }
            }
        }
        let pointer = response.interact_pointer_pos().or(response.hover_pos()).filter(|_| !response.has_focus());
        let pointed =
            pointer.and_then(|position| (0..512).find(|&place| tile(picture, place).expand(1.0).contains(position)));
        let marked = pointed.or(response.has_focus().then_some(self.cursor)).map(|place| ORDER[place]);
        response.widget_info(|| {
            WidgetInfo::labeled(Role::Button, true, format!("Neighbourhoods. {}", describe(&rule, ORDER[self.cursor])))
        });
        paint(ui, picture, &rule);

        let Some(index) = marked else { return };
        let entries = if self.symmetric { orbit(index) } else { vec![index] };
        let stroke = Stroke::new(1.5, ui.visuals().text_color());
        for place in (0..512).filter(|&place| entries.contains(&ORDER[place])) {
            ui.painter().rect_stroke(tile(picture, place), 0.0, stroke, StrokeKind::Outside);
        }
        if response.on_hover_text_at_pointer(describe(&rule, index)).clicked() {
            set_entries(scope, &entries, !rule.next(index));
        }
    }
}
