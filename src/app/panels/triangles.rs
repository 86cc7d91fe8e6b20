//! The part of the Rule page for a rule on triangles: which neighbours count, and toggles of birth and survival.

use egui::{ComboBox, Role, Sense, Shape, Slider, Stroke, Ui, WidgetInfo, vec2};
use glidefield_model::rule::{Neighbourhood, TRIANGULAR_SHAPES};
use glidefield_model::{CountSet, Family, RangeRule, Rule};

use super::rule::count_toggle;
use crate::look;
use crate::scope::Scope;

/// The distance from one column of triangles to the next in the picture of a neighbourhood, in points.
const COLUMN: f32 = 14.0;

/// Shows the controls for `rule`, which has a triangular suffix. Each change is sent to the board at once.
pub(super) fn show(scope: &mut Scope<'_>, ui: &mut Ui, rule: &RangeRule) {
    let mut new = rule.clone();
    let own = rule.neighbourhood.triangular_shape();
    ui.horizontal(|ui| {
        picture(ui, &rule.neighbourhood);
        let list = ComboBox::from_id_salt("triangles").width(ui.available_width()).height(320.0);
        ui.name_inputs("Triangles that count", |ui| {
            list.selected_text(own.map_or("", |shape| shape.name)).show_ui(ui, |ui| {
                for shape in &TRIANGULAR_SHAPES {
                    if ui.selectable_label(own == Some(shape), shape.name).clicked() {
                        // `outer` drops the counts that the new neighbourhood cannot reach.
                        new = RangeRule { neighbourhood: shape.neighbourhood(), ..rule.clone() }.outer();
                    }
                }
            })
        });
    });
    let most = new.most_count();
    look::section(ui, "Born with this many neighbours");
    toggles(ui, "Birth", &mut new.birth, most);
    look::section(ui, "Survives with this many neighbours");
    toggles(ui, "Survival", &mut new.survival, most);
    look::section(ui, "States");
    let states = Slider::new(&mut new.states, 2..=Rule::MOST_STATES).logarithmic(true).update_while_editing(false);
    look::row(ui, "How many", |ui| ui.add(states)).on_hover_text(super::family::DECAY);
    if new != *rule {
        scope.set_rule(Rule::new(Family::Range(new.into())));
    }
}

/// Shows a toggle for each count from 0 to `most`, which adds it to `counts` or takes it out.
fn toggles(ui: &mut Ui, verb: &str, counts: &mut CountSet, most: u32) {
    ui.horizontal_wrapped(|ui| {
        for count in 0..=most {
            if count_toggle(ui, verb, count, counts.contains(count.into()), false) {
                let kept = (0..=most).filter(|&other| counts.contains(other.into()) != (other == count));
                *counts = CountSet::new(kept.map(|count| [count; 2]));
            }
        }
    });
}

/// Draws a triangle and the twelve that touch it, with those of `neighbourhood` lit.
fn picture(ui: &mut Ui, neighbourhood: &Neighbourhood) {
    let row = COLUMN * 3f32.sqrt();
    let (rect, response) = ui.allocate_exact_size(vec2(6.0 * COLUMN, 3.0 * row), Sense::hover());
    response.widget_info(|| WidgetInfo::labeled(Role::Image, true, "The neighbourhood"));
    let all = TRIANGULAR_SHAPES[0].neighbourhood();
    let range = neighbourhood.range() as i32;
    for (dx, dy) in all.offsets() {
        let colour = if (dx, dy) == (0, 0) {
            ui.visuals().text_color()
        } else if all.weight(dx, dy) == 0 {
            continue;
        } else if dx.abs() <= range && neighbourhood.weight(dx, dy) != 0 {
            look::accent(ui)
        } else {
            ui.visuals().widgets.inactive.bg_fill
        };
        let middle = rect.center() + vec2(dx as f32 * COLUMN, dy as f32 * row);
        let tip = vec2(0.0, if (dx + dy) % 2 == 0 { row } else { -row } / 2.0);
        let corners = vec![middle + tip, middle - tip - vec2(COLUMN, 0.0), middle - tip + vec2(COLUMN, 0.0)];
        ui.painter().add(Shape::convex_polygon(corners, colour, Stroke::new(1.0, ui.visuals().panel_fill)));
    }
}
