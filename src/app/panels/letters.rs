//! Hensel's letters: for each count, a picture of every arrangement of that many neighbours, which a click toggles.

use egui::{Align2, FontId, Rect, Role, Sense, Stroke, StrokeKind, Ui, Vec2, WidgetInfo, vec2};
use glidefield_model::TwoStateRule;
use glidefield_model::rule::letters;

use super::neighbourhoods::tile_mesh;
use super::rule::set_entries;
use crate::look;
use crate::scope::Scope;

/// The size, in points, of the button for one arrangement of neighbours: a square picture with its letter below.
const TILE: Vec2 = vec2(33.0, 48.0);

/// Shows a toggle for each letter of Hensel's notation, in a row for each number of live neighbours. A letter stands
/// for one arrangement of those neighbours. The toggles edit survival if `survival` is true, and otherwise birth, and
/// the user can switch between the two.
pub(super) fn show(scope: &mut Scope<'_>, ui: &mut Ui, rule: TwoStateRule, survival: &mut bool) {
    let counted = rule.counted();
    let rows: Vec<_> =
        (1..8).map(|count| (count, letters(count, counted))).filter(|(_, row)| !row.is_empty()).collect();
    if rows.is_empty() {
        return;
    }
    look::section(ui, "By arrangement");
    *survival = look::segments(ui, Some(*survival), &[(false, "Birth"), (true, "Survival")]).unwrap_or(*survival);
    let (mark, centre) = if *survival { ('S', TwoStateRule::CENTRE) } else { ('B', 0) };
    for (count, row) in rows {
        ui.horizontal_top(|ui| {
            ui.spacing_mut().item_spacing = vec2(4.0, 2.0);
            ui.add_sized([13.0, TILE.x], egui::Label::new(count.to_string()));
            let layout = egui::Layout::left_to_right(egui::Align::Min).with_main_wrap(true);
            ui.allocate_ui_with_layout(vec2(ui.available_width(), TILE.y), layout, |ui| {
                for (letter, shapes) in row {
                    // A mask of the cells of the 3 × 3 neighbourhood (511 is all nine) that the rule ignores, such as
                    // two corners under a hexagonal rule.
                    let ignored = 511 & !(counted | TwoStateRule::CENTRE);
                    let entries: Vec<usize> =
                        (0..512).filter(|entry| shapes.contains(&((entry ^ centre) & !ignored))).collect();
                    let picture = centre | shapes.iter().copied().max().unwrap_or(0);
                    letter_tile(scope, ui, rule, &format!("{mark}{count}"), letter, picture, &entries);
                }
            });
        });
        ui.add_space(-3.0);
    }
}

/// Shows the toggle for one `letter` of Hensel's notation. `entries` are the 3 × 3 neighbourhoods that the letter
/// stands for, as nine bits each, and a click sets or clears them all in the rule. `picture` is the neighbourhood to
/// draw. `prefix`, such as `B3`, goes before the letter in the tooltip.
fn letter_tile(
    scope: &mut Scope<'_>,
    ui: &mut Ui,
    rule: TwoStateRule,
    prefix: &str,
    letter: char,
    picture: usize,
    entries: &[usize],
) {
    let held = entries.iter().filter(|&&entry| rule.next(entry)).count();
    let is_on = held == entries.len();
    let is_partly = held > 0 && held < entries.len();
    let name = format!("{prefix}{letter}{}", if is_partly { ", in some directions" } else { "" });
    let (rect, response) = ui.allocate_exact_size(TILE, Sense::click());
    response.widget_info(|| WidgetInfo::selected(Role::Button, true, is_on, &name));
    if response.gained_focus() {
        response.scroll_to_me(None);
    }
    let tile = Rect::from_min_size(rect.min.round(), Vec2::splat(TILE.x));
    let mut mesh = egui::Mesh::default();
    tile_mesh(ui, &mut mesh, tile, picture, is_on);
    ui.painter().add(mesh);
    let colour = if held > 0 { look::accent(ui) } else { ui.visuals().weak_text_color() };
    ui.painter().text(tile.center_bottom(), Align2::CENTER_TOP, letter, FontId::monospace(13.0), colour);
    if response.hovered() || response.has_focus() || is_partly {
        let colour = if is_partly { colour } else { ui.visuals().text_color() };
        ui.painter().rect_stroke(tile, 0.0, Stroke::new(1.5, colour), StrokeKind::Middle);
    }
    if response.on_hover_text(format!("{name}: this arrangement, turned or mirrored in any way")).clicked() {
        set_entries(scope, entries, !is_on);
    }
}
