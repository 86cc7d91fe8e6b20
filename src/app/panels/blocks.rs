//! The part of the Rule page for a Margolus rule: a picture of each block, and of what it becomes.

use egui::{Rect, Role, Sense, Stroke, StrokeKind, Ui, Vec2, WidgetInfo, vec2};
use glidefield_model::rule::MargolusRule;
use glidefield_model::{Family, Rule};

use crate::action::Action;
use crate::icons::Icon;
use crate::look;
use crate::scope::Scope;

/// The cells of a block, from the lowest bit of its number.
const CORNERS: [&str; 4] = ["north-west", "north-east", "south-west", "south-east"];
/// The side, in points, of a cell of a block before the step.
const OLD_CELL: f32 = 8.0;
/// The side, in points, of a cell of a block after the step, which is a button.
const NEW_CELL: f32 = 15.0;
/// The room, in points, for one block, its arrow and what it becomes.
const ENTRY: Vec2 = vec2(68.0, 42.0);
/// The blocks in each row.
const COLUMNS: u8 = 4;

/// Shows the controls for the Margolus rule in which block n becomes block `numbers[n]`.
pub(super) fn show(scope: &mut Scope<'_>, ui: &mut Ui, numbers: [u8; 16]) {
    look::section(ui, "What each block becomes");
    look::note(ui, "Click a cell of a large block to change it.");
    let (grid, _) = ui.allocate_exact_size(ENTRY * f32::from(COLUMNS), Sense::hover());
    let mut new = numbers;
    for (block, result) in (0..).zip(&mut new) {
        let corner = grid.min.round() + ENTRY * vec2((block % COLUMNS).into(), (block / COLUMNS).into());
        let is_shared = numbers.iter().filter(|&number| number == result).count() > 1;
        entry(ui, Rect::from_min_size(corner, ENTRY), block, result, is_shared);
    }
    if new != numbers {
        scope.set_rule(Rule::new(Family::Margolus(MargolusRule::from_numbers(new).into())));
    }
    let rule = MargolusRule::from_numbers(numbers);
    if rule.is_reversible() {
        look::row(ui, "Reversible", |ui| scope.text_button(ui, "Play backwards", Action::PlayBackwards));
    } else {
        ui.label("Not reversible: each outlined block comes from more than one.");
    }
    if rule.hides_flashing() {
        look::note(ui, "Empty space would flash, so odd generations are shown with live and dead exchanged.");
    }
}

/// Shows `block` and its `result` in `room`. A click on a cell of the result flips that bit. `is_shared` says that
/// another block has the same result.
fn entry(ui: &Ui, room: Rect, block: u8, result: &mut u8, is_shared: bool) {
    let visuals = ui.visuals();
    let old = Rect::from_min_size(room.left_center() - vec2(0.0, OLD_CELL), Vec2::splat(2.0 * OLD_CELL));
    let new = Rect::from_min_size(old.right_center() + vec2(11.0, -NEW_CELL), Vec2::splat(2.0 * NEW_CELL));
    Icon::SHUT.paint(ui.painter(), old.right_center() + vec2(5.0, 0.0), visuals.weak_text_color());
    if is_shared {
        ui.painter().rect_stroke(new, 0.0, Stroke::new(1.5, visuals.warn_fg_color), StrokeKind::Outside);
    }
    for (bit, corner) in (0u8..).zip(CORNERS) {
        let cell = |block: Rect| {
            let size = block.size() / 2.0;
            Rect::from_min_size(block.min + size * vec2((bit % 2).into(), (bit / 2).into()), size).shrink(0.5)
        };
        let dead = visuals.widgets.inactive.bg_fill;
        let is_live = *result >> bit & 1 == 1;
        ui.painter().rect_filled(cell(old), 0.0, if block >> bit & 1 == 1 { visuals.text_color() } else { dead });
        ui.painter().rect_filled(cell(new), 0.0, if is_live { look::accent(ui) } else { dead });
        let name = format!("Block {block} becomes, at its {corner}");
        let response = ui.interact(cell(new), ui.make_persistent_id(&name), Sense::click());
        response.widget_info(|| WidgetInfo::selected(Role::Button, true, is_live, &name));
        if response.hovered() || response.has_focus() {
            ui.painter().rect_stroke(cell(new), 0.0, Stroke::new(1.5, visuals.text_color()), StrokeKind::Inside);
        }
        if response.on_hover_text(format!("Block {block} becomes block {result}")).clicked() {
            *result ^= 1 << bit;
        }
    }
}
