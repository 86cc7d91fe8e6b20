//! Where the panels and the boards go.
//!
//! egui gives each panel the room that the earlier ones have left, so the order of the calls here is the layout.

use egui::{CentralPanel, Panel, Rect, Stroke, StrokeKind, Ui};
use glidefield_render::Style;

use super::{App, tabs};
use crate::canvas::{EditPermission, Following};
use crate::panels::find::FindPanel;
use crate::panels::{graph, transport};
use crate::scope::{Request, Scope, ScriptStatus};
use crate::tab::Tab;
use crate::{look, menus};

/// In a window narrower than this many points, the bar with Play and the timeline takes the whole width, and runs under
/// the side panel.
const NARROW: f32 = 1040.0;

/// The width of the side panel, and of the panel for searching random starting patterns, in points.
const PANEL_WIDTH: f32 = 304.0;

impl App {
    /// Shows the menus, the panels, the board and any dialog, and returns the requests that they made. `covered` means
    /// that a dialog or a menu is open, so that the board ignores clicks. The rule explorer (`self.wall`), while open,
    /// replaces the board and all panels but the menus and the status line.
    pub(super) fn lay_out(&mut self, ui: &mut Ui, covered: bool) -> Vec<Request> {
        let style = self.tab.style(&self.settings);
        let labels = self.labels();
        // `beside` is the tab that is shown side by side with the active tab.
        let beside = self.others.tabs.iter_mut().find(|tab| Some(tab.id) == self.others.beside);
        let beside = beside.map(|tab| (tab.style(&self.settings), tab));
        // `sheet` is the state of a paper folding puzzle.
        let Tab { id, status, canvas, sheet, .. } = &mut self.tab;
        let scope = &mut Scope {
            context: &self.context,
            status,
            style,
            settings: &mut self.settings,
            graphics: self.graphics.as_ref(),
            sprite: self.sprite.as_ref(),
            letters: sheet.letters.as_deref(),
            tool: canvas.tool,
            pasting: canvas.is_pasting(),
            following: canvas.following != Following::Nothing,
            exploring: self.wall.is_some(),
            searching: self.search.as_ref().is_some_and(|search| search.is_shown),
            finding: canvas.finder.is_shown,
            marks_unstable: canvas.finder.unstable.is_some(),
            tabs: labels.len(),
            split: beside.is_some(),
            findings: canvas.findings.clone(),
            shown_sort: canvas.sighting.as_ref().map(|sighting| sighting.sort),
            script: self.script.as_ref().map(|script| ScriptStatus {
                name: script.name.clone(),
                message: script.shared().message.text.clone(),
            }),
            requests: Vec::new(),
        };
        Panel::top("menus").frame(look::panel(ui, 8, 3)).show(ui, |ui| menus::show(scope, ui));
        Panel::bottom("status").frame(look::panel(ui, 12, 2)).show(ui, |ui| transport::status_bar(scope, ui, canvas));
        if self.wall.is_none() {
            if let Some(search) = self.search.as_mut().filter(|search| search.is_shown) {
                let panel = Panel::left("search").resizable(false).exact_size(PANEL_WIDTH);
                panel.frame(look::panel(ui, 14, 10)).show(ui, |ui| search.show(scope, ui, &self.setup.engine));
            }
            // A narrow window has no room for both the soup search's panel and the side panel, so the side panel is
            // hidden while the search's panel is open. The Find panel takes the side panel's place, so that the board
            // stays where it is.
            let has_side = scope.settings.side_panel && (!scope.searching || ui.available_width() > 2.0 * PANEL_WIDTH);
            let mut side = |scope: &mut Scope<'_>, ui: &mut Ui| {
                let side = Panel::right("side").resizable(false).exact_size(PANEL_WIDTH).frame(look::panel(ui, 0, 0));
                if scope.finding {
                    let find = self.find.get_or_insert_with(|| FindPanel::new(scope.context));
                    side.frame(look::panel(ui, 14, 10)).show(ui, |ui| find.show(scope, ui, &mut canvas.finder));
                } else if has_side {
                    side.show(ui, |ui| self.panel.show(scope, ui));
                }
            };
            let is_narrow = ui.available_width() < NARROW;
            if !is_narrow {
                side(scope, ui);
            }
            let bar = Panel::bottom("transport").frame(look::panel(ui, 10, 7));
            bar.show(ui, |ui| transport::show(scope, ui, &mut self.scrubbing));
            if is_narrow {
                side(scope, ui);
            }
            let strip = Panel::top("tabs").frame(look::panel(ui, 6, 1));
            strip.show(ui, |ui| tabs::strip(scope, ui, &labels, *id, self.others.beside));
            if scope.settings.graph {
                show_graph(scope, ui);
            }
        }
        let centre = ui.available_rect_before_wrap();
        let access = if covered { EditPermission::Covered } else { EditPermission::Full };
        CentralPanel::no_frame().show(ui, |ui| match (self.wall.take(), beside) {
            (Some(mut wall), _) => {
                if wall.show(scope, ui) {
                    self.wall = Some(wall);
                }
            }
            (None, None) => canvas.show(scope, ui, centre, access),
            (None, Some((style, other))) => {
                let [own, others] = tabs::halves(centre, *id < other.id);
                ui.painter().rect_filled(centre, 0.0, ui.visuals().panel_fill);
                show_beside(scope, ui, other, style, others);
                canvas.show(scope, ui, own, access);
                ui.painter().rect_stroke(own, 0.0, Stroke::new(1.5, look::accent(ui)), StrokeKind::Inside);
            }
        });
        self.toasts.show(ui, centre);
        self.dialog = self.dialog.take().and_then(|dialog| dialog.show(scope, ui, canvas));
        std::mem::take(&mut scope.requests)
    }
}

/// Shows the graph of population against generation, in a panel at the bottom that takes about a third of the height.
fn show_graph(scope: &mut Scope<'_>, ui: &mut Ui) {
    let height = (ui.available_height() / 3.0).clamp(90.0, 150.0);
    let strip = Panel::bottom("graph").resizable(false).exact_size(height);
    strip.frame(look::panel(ui, 12, 6)).show(ui, |ui| graph::show(scope, ui));
}

/// Shows in `rect` the board of `tab`, which is side by side with the active tab's. The commands that its canvas makes
/// are sent to its own document, and not the active one.
fn show_beside(scope: &mut Scope<'_>, ui: &mut Ui, tab: &mut Tab, style: Style, rect: Rect) {
    let settings = &mut *scope.settings;
    let mut tab_scope =
        Scope { status: &tab.status, style, settings, findings: None, script: None, requests: Vec::new(), ..*scope };
    tab.canvas.show(&mut tab_scope, ui, rect, EditPermission::Beside);
    for request in tab_scope.requests {
        match request {
            Request::Command(command) => tab.document.send(*command),
            other => scope.request(other),
        }
    }
}
