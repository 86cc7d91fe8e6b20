//! The few bars that float over the board: a running script, the live future's verdict, and offers.
//!
//! They come and go without resizing the board. Whatever has a fixed size is in the toolbar instead.

use egui::{Align2, Area, Id, Rect, Ui, Vec2, vec2};
use glidefield_document::Command;
use glidefield_model::Rule;

use super::Canvas;
use crate::action::Action;
use crate::look;
use crate::rule_name::rule_name;
use crate::scope::{Scope, ScriptStatus};

/// Shows a toolbar that floats within the rectangle `over`, at `offset` from the corner or edge `anchor`. Returns the
/// rectangle that the toolbar takes. `name` is the toolbar's egui id.
pub(super) fn bar(
    ui: &Ui,
    over: Rect,
    name: &str,
    anchor: Align2,
    offset: Vec2,
    contents: impl FnOnce(&mut Ui),
) -> Rect {
    let area = Area::new(Id::unique(name)).constrain_to(over).anchor(anchor, offset);
    let shown = area.show(ui.ctx(), |ui| {
        ui.spacing_mut().item_spacing = vec2(3.0, 2.0);
        ui.style_mut().wrap_mode = Some(egui::TextWrapMode::Extend);
        look::floating(ui).inner_margin(4).show(ui, contents);
    });
    shown.response.rect
}

/// The toolbars at the top of the board, one under another. A toolbar wraps onto more rows if the board is narrow.
struct Stack {
    /// The board's rectangle in the window.
    over: Rect,
    /// The height that the toolbars so far take, in points.
    height: f32,
}

impl Stack {
    /// Shows a toolbar under those that were added before. `name` is the toolbar's egui id.
    fn add(&mut self, ui: &Ui, name: &str, contents: impl FnOnce(&mut Ui)) {
        let shown = bar(ui, self.over, name, Align2::CENTER_TOP, vec2(0.0, 4.0 + self.height), |ui| {
            ui.spacing_mut().interact_size.y = 16.0;
            ui.set_max_width((self.over.width() - 20.0).max(120.0));
            ui.horizontal_wrapped(contents);
        });
        self.height += shown.height() + 4.0;
    }
}

impl Canvas {
    /// Shows the palette of states, and those bars that apply: for a running script, for the forecast of what a paste
    /// or a moved selection will become, and to offer a parent or the rule that a paste was made for.
    pub(super) fn bars(&mut self, scope: &mut Scope<'_>, ui: &Ui) {
        let mut stack = Stack { over: self.rect, height: 0.0 };
        if let Some(ScriptStatus { name, message }) = scope.script.clone() {
            stack.add(ui, "script", |ui| {
                ui.set_width(ui.max_rect().width().min(620.0));
                scope.text_button(ui, "Stop", Action::Stop);
                caption(ui, &name);
                ui.add(egui::Label::new(message).wrap());
            });
        }
        if self.finder.offers_parent {
            stack.add(ui, "parent", |ui| self.parent_bar(scope, ui));
        }
        if let Some(Err(reason)) = self.finder.unstable.as_ref().and_then(|unstable| unstable.cells.as_ref()) {
            stack.add(ui, "unstable", |ui| {
                scope.checkbox(ui, "Mark unstable cells", Action::Unstable);
                look::complaint(ui, reason);
            });
        }
        // `in_hand` is the paste or the selection that the user is positioning, if any.
        if let Some((_, corner)) = self.in_hand(scope) {
            stack.add(ui, "future", |ui| self.forecast_bar(scope, ui, &corner));
        }
        let pasted = self.paste.as_ref().filter(|_| !self.is_showing_find());
        let made_for = pasted.and_then(|paste| paste.floating.clip.rule.clone());
        if let Some(rule) = made_for.filter(|rule| !is_at_home(rule, &scope.status.setting.rule)) {
            stack.add(ui, "offer", |ui| {
                caption(ui, &format!("Made for {}.", rule_name(&rule)));
                if ui.add(look::primary(ui, "Use its rule")).clicked() {
                    scope.request(Command::SetRule(rule));
                }
            });
        }
        self.state_bar(scope, ui, stack.height + 6.0);
    }
}

/// Whether a pattern that was made for the rule `own` runs the same under the rule `board`. That is so if the rules are
/// equal, or if `board` only adds marker states to `own`, as LifeHistory does to Life.
fn is_at_home(own: &Rule, board: &Rule) -> bool {
    own.family() == board.family() || board.has_marks() && own.two_states().is_some_and(|own| board.base() == Some(own))
}

/// Adds faint text with space on both sides, and returns the label's id, by which a control can name it as its label.
pub(super) fn caption(ui: &mut Ui, text: &str) -> Id {
    ui.add_space(8.0);
    let label = ui.weak(text).id;
    ui.add_space(6.0);
    label
}
