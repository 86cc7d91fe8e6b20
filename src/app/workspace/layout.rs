//! Where the panels and the boards go.
//!
//! egui gives each panel the room that the earlier ones have left, so the order of the calls here is the layout.

use egui::{CentralPanel, Panel, Rect, Stroke, StrokeKind, Ui, UiBuilder};
use glidefield_render::Style;
use num_bigint::BigUint;

use super::{App, tabs};
use crate::canvas::{Canvas, EditPermission, Following};
use crate::panels::find::FindPanel;
use crate::panels::search::SearchPanel;
use crate::panels::{graph, transport};
use crate::scope::{Request, Scope, ScriptStatus};
use crate::tab::Tab;
use crate::{look, menus};

/// In a window narrower than this many points, the toolbar and the bar with Play take the whole width, above and below
/// the side panel.
const NARROW: f32 = 1040.0;

/// The width of the side panel, and of the panel for searching random starting patterns, in points.
const PANEL_WIDTH: f32 = 304.0;

/// Whether the window is wide enough for the soup search's panel, the board and the side panel together.
pub(super) fn has_room_for_both_panels(context: &egui::Context) -> bool {
    context.content_rect().width() >= 3.0 * PANEL_WIDTH + 100.0
}

/// What is shown to the right of the board.
#[derive(Clone, Copy, PartialEq)]
enum RightPanel {
    Nothing,
    Side,
    Find,
    Search,
}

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
            scripts: &self.scripts.folders,
            golly: &self.golly,
            requests: Vec::new(),
        };
        Panel::top("menus").frame(look::panel(ui, 8, 3)).show(ui, |ui| menus::show(scope, ui));
        // The Find panel takes the side panel's place, so that the board stays where it is. So does the soup search's
        // panel, in a window that has no room for both.
        let take_turns = scope.searching && !has_room_for_both_panels(scope.context);
        let right = if self.wall.is_some() {
            RightPanel::Nothing
        } else if scope.finding {
            RightPanel::Find
        } else if take_turns && !(self.side_panel_in_front && scope.settings.side_panel) {
            RightPanel::Search
        } else if scope.settings.side_panel {
            RightPanel::Side
        } else {
            RightPanel::Nothing
        };
        let status_bar = |ui: &mut Ui| transport::status_bar(scope, ui, canvas, right != RightPanel::Side);
        Panel::bottom("status").frame(look::panel(ui, 12, 2)).show(ui, status_bar);
        if self.wall.is_none() {
            let is_narrow = ui.available_width() < NARROW + if scope.searching { PANEL_WIDTH } else { 0.0 };
            if is_narrow {
                show_bars(scope, ui, canvas, &mut self.scrubbing);
            }
            let show_search = |scope: &mut Scope<'_>, ui: &mut Ui, search: &mut SearchPanel| {
                look::panel(ui, 14, 10).show(ui, |ui| search.show(scope, ui, &self.setup.engine));
            };
            let sized =
                |panel: Panel, ui: &Ui| panel.resizable(false).exact_size(PANEL_WIDTH).frame(look::panel(ui, 0, 0));
            if let Some(search) = self.search.as_mut().filter(|_| scope.searching && !take_turns) {
                sized(Panel::left("search"), ui).show(ui, |ui| show_search(scope, ui, search));
            }
            if right != RightPanel::Nothing {
                sized(Panel::right("side"), ui).show(ui, |ui| {
                    // A child cannot widen the panel, so the board stays where it is whichever page is open.
                    let ui = &mut ui.new_child(UiBuilder::new());
                    if take_turns && right != RightPanel::Find && scope.settings.side_panel {
                        choose_panel(scope, ui, right == RightPanel::Side);
                    }
                    match (right, &mut self.search) {
                        (RightPanel::Search, Some(search)) => show_search(scope, ui, search),
                        (RightPanel::Find, _) => {
                            let find = self.find.get_or_insert_with(|| FindPanel::new(scope.context));
                            look::panel(ui, 14, 10).show(ui, |ui| find.show(scope, ui, &mut canvas.finder));
                        }
                        _ => self.panel.show(scope, ui),
                    }
                });
            }
            if !is_narrow {
                show_bars(scope, ui, canvas, &mut self.scrubbing);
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

/// Shows the toolbar at the top of the room that is left, and the bar that controls time at its foot.
fn show_bars(scope: &mut Scope<'_>, ui: &mut Ui, canvas: &mut Canvas, scrubbing: &mut Option<BigUint>) {
    Panel::top("tools").frame(look::panel(ui, 8, 2)).show(ui, |ui| canvas.toolbar(scope, ui));
    Panel::bottom("transport").frame(look::panel(ui, 10, 5)).show(ui, |ui| transport::show(scope, ui, scrubbing));
}

/// Shows the switch between the soup search's panel and the side panel. The search goes on while it is out of sight.
fn choose_panel(scope: &mut Scope<'_>, ui: &mut Ui, shows_side_panel: bool) {
    look::panel(ui, 14, 4).show(ui, |ui| {
        if let Some(chosen) = look::segments(ui, Some(shows_side_panel), &[(false, "Search"), (true, "Pages")]) {
            scope.request(Request::SidePanelInFront(chosen));
        }
    });
    ui.add_space(-10.0);
}

/// Shows the graph of population against generation, in a panel at the bottom that takes about a quarter of the height.
fn show_graph(scope: &mut Scope<'_>, ui: &mut Ui) {
    let height = (ui.available_height() / 4.0).clamp(90.0, 150.0);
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
