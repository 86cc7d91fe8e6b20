//! The controls that float over the board: the tools, the zoom, and a bar for whatever is in hand.

use egui::{Align2, Area, Id, Rect, Slider, Ui, Vec2, vec2};
use glidefield_document::{Command, PasteMode};
use glidefield_format::Puzzle;
use glidefield_model::{Bounds, Rule};

use super::{Canvas, Paste};
use crate::action::Action;
use crate::icons::Icon;
use crate::rule_name::rule_name;
use crate::scope::{Scope, ScriptStatus};
use crate::settings::Settings;
use crate::tool::Tool;
use crate::{look, numbers};

/// The buttons that rotate and flip a paste or a selection.
const TURNS: [(Icon, Action); 4] = [
    (Icon::ANTICLOCKWISE, Action::RotateAnticlockwise),
    (Icon::CLOCKWISE, Action::RotateClockwise),
    (Icon::FLIP_ACROSS, Action::FlipAcross),
    (Icon::FLIP_DOWN, Action::FlipDown),
];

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
        let shown = bar(ui, self.over, name, Align2::CENTER_TOP, vec2(22.0, 10.0 + self.height), |ui| {
            ui.spacing_mut().interact_size.y = 28.0;
            ui.set_max_width((self.over.width() - 76.0).max(120.0));
            ui.horizontal_wrapped(contents);
        });
        self.height += shown.height() + 4.0;
    }
}

impl Canvas {
    /// Shows the toolbars that float over the board: the tools, the zoom buttons, the palette of states, and, when they
    /// apply, the bars for a running script, a paste, the selection, the brush and the forecast. The forecast previews
    /// what the paste or the moved selection will become. If a paste was made for another rule, a further bar offers to
    /// switch to that rule.
    pub(super) fn bars(&mut self, scope: &mut Scope<'_>, ui: &Ui) {
        let folds = self.tool == Tool::Fold || matches!(scope.status.about.puzzle, Some(Puzzle::Fold(_)));
        let tools = bar(ui, self.rect, "tools", Align2::LEFT_TOP, vec2(10.0, 10.0), |ui| {
            for tool in Tool::ALL {
                // Leave the Pick tool out of this toolbar, because its button is in the palette of cell states. Show
                // the Fold tool only if it is in use or the board is a paper folding puzzle.
                if tool == Tool::Pick || (tool == Tool::Fold && !folds) {
                    continue;
                }
                scope.icon_button(ui, tool.icon(), tool.action());
            }
        });
        if self.rect.height() > tools.height() + 130.0 {
            bar(ui, self.rect, "zoom", Align2::LEFT_BOTTOM, vec2(10.0, -10.0), |ui| {
                let buttons = [(Icon::PLUS, Action::ZoomIn), (Icon::MINUS, Action::ZoomOut), (Icon::FIT, Action::Fit)];
                for (icon, action) in buttons {
                    scope.icon_button(ui, icon, action);
                }
            });
        }
        let mut stack = Stack { over: self.rect, height: 0.0 };
        // The rule that the pasted pattern was made for, if that differs from the board's, so that a button can offer
        // it.
        let mut offer = None;
        if let Some(ScriptStatus { name, message }) = scope.script.clone() {
            stack.add(ui, "script", |ui| {
                ui.set_width(ui.max_rect().width().min(620.0));
                scope.text_button(ui, "Stop", Action::Stop);
                caption(ui, &name);
                ui.add(egui::Label::new(message).wrap());
            });
        } else if self.is_showing_find() {
            stack.add(ui, "find", |ui| self.find_bar(scope, ui));
        } else if let Some(Paste { floating, .. }) = &self.paste {
            offer = floating.clip.rule.clone().filter(|rule| !is_at_home(rule, &scope.status.setting.rule));
            let phase = floating.pose.phase;
            stack.add(ui, "paste", |ui| self.paste_bar(scope, ui, phase));
        } else {
            if let Some(area) = self.selection(scope.status.selection.as_ref()) {
                stack.add(ui, "selection", |ui| selection_bar(scope, ui, &area));
            }
            if self.tool.has_brush() {
                stack.add(ui, "brush", |ui| {
                    let label = caption(ui, "Brush");
                    ui.add(Slider::new(&mut scope.settings.brush, Settings::BRUSHES).logarithmic(true))
                        .labelled_by(label);
                });
            }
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
        if self.in_hand(scope).is_some() {
            stack.add(ui, "future", |ui| self.forecast_bar(scope, ui));
        }
        if let Some(rule) = offer {
            stack.add(ui, "offer", |ui| {
                caption(ui, &format!("Made for {}.", rule_name(&rule)));
                if ui.add(look::primary(ui, "Use its rule")).clicked() {
                    scope.request(Command::SetRule(rule));
                }
            });
        }
        self.state_bar(scope, ui, stack.height.max(46.0) + 10.0);
    }

    /// Fills the toolbar of a paste that is not yet placed: the paste mode, the buttons that turn the cells, and
    /// Cancel. `phase` is the number of generations by which the user has advanced the pasted cells.
    fn paste_bar(&mut self, scope: &mut Scope<'_>, ui: &mut Ui, phase: i32) {
        caption(ui, "Click to place");
        let tips =
            ["Add the cells", "Replace the whole rectangle", "Toggle the cells", "Keep only cells that are in both"];
        for (mode, tip) in PasteMode::ALL.into_iter().zip(tips) {
            ui.selectable_value(&mut self.paste_mode, mode, format!("{mode:?}")).on_hover_text(tip);
        }
        for (icon, action) in TURNS {
            scope.icon_button(ui, icon, action);
        }
        scope.icon_button(ui, Icon::BACK, Action::RewindPaste);
        ui.add_sized([62.0, 28.0], egui::Label::new(format!("Phase {phase}")));
        scope.icon_button(ui, Icon::STEP, Action::AdvancePaste);
        if Icon::CLOSE.button(ui, "Cancel the paste", false).on_hover_text("Cancel (Escape)").clicked() {
            self.drop_paste();
        }
    }
}

/// Whether a pattern that was made for the rule `own` runs the same under the rule `board`. That is so if the rules are
/// equal, or if `board` only adds marker states to `own`, as LifeHistory does to Life.
fn is_at_home(own: &Rule, board: &Rule) -> bool {
    own.family() == board.family() || board.has_marks() && own.two_states().is_some_and(|own| board.base() == Some(own))
}

/// Fills the toolbar of the selection `area`: its size in cells, and the buttons that act on it. The Mark button is
/// shown only under a History or Super rule, whose extra states (marks) annotate cells.
fn selection_bar(scope: &mut Scope<'_>, ui: &mut Ui, area: &Bounds) {
    caption(ui, &format!("{} × {}", numbers::brief(&area.width, 6), numbers::brief(&area.height, 6)));
    ui.spacing_mut().button_padding.x = 7.0;
    ui.visuals_mut().widgets.inactive.weak_bg_fill = egui::Color32::TRANSPARENT;
    let buttons = [
        ("Copy", Action::Copy),
        ("Cut", Action::Cut),
        ("Delete", Action::ClearSelection),
        ("Fill", Action::RandomFill),
        ("Advance", Action::AdvanceSelection),
        ("Identify", Action::Identify),
    ];
    // The text buttons are left out over a narrow board, to save room. The menus have the same actions.
    let is_narrow = ui.max_rect().width() < 280.0;
    if !is_narrow {
        for (text, action) in buttons {
            scope.text_button(ui, text, action);
        }
        if scope.status.setting.rule.has_marks() {
            scope.text_button(ui, "Mark", Action::Mark);
        }
    }
    for (icon, action) in TURNS {
        scope.icon_button(ui, icon, action);
    }
    scope.icon_button(ui, Icon::CLOSE, Action::Deselect);
}

/// Adds faint text with space on both sides, and returns the label's id, by which a control can name it as its label.
pub(super) fn caption(ui: &mut Ui, text: &str) -> Id {
    ui.add_space(8.0);
    let label = ui.weak(text).id;
    ui.add_space(6.0);
    label
}
