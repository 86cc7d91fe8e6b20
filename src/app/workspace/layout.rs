//! Where the panels and the boards go.

use egui::{CentralPanel, Panel, Stroke, StrokeKind, Ui};

use super::{App, tabs};
use crate::canvas::{EditPermission, Following};
use crate::panels::{graph, transport};
use crate::tab::Tab;
use crate::{Request, Scope, look, menus};

/// In a window of fewer points than this, the controls of time take its whole width.
const NARROW: f32 = 1040.0;

impl App {
    /// Shows the panels, the board, which may be `covered`, and any dialog. Returns what they ask for.
    pub(super) fn lay_out(&mut self, ui: &mut Ui, covered: bool) -> Vec<Request> {
        let (style, labels) = (self.tab.style(&self.settings), self.labels());
        let beside = self.others.tabs.iter_mut().find(|tab| Some(tab.id) == self.others.beside);
        let beside = beside.map(|tab| (tab.style(&self.settings), tab));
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
            tabs: labels.len(),
            split: beside.is_some(),
            findings: canvas.findings.clone(),
            shown_sort: canvas.sighting.as_ref().map(|sighting| sighting.sort),
            script: self.script.as_ref().map(|script| (script.name.clone(), script.shared().message.0.clone())),
            requests: Vec::new(),
        };
        Panel::top("menus").frame(look::panel(ui, 8, 3)).show(ui, |ui| menus::show(scope, ui));
        Panel::bottom("status").frame(look::panel(ui, 12, 2)).show(ui, |ui| transport::status_bar(scope, ui, canvas));
        if self.wall.is_none() {
            if let Some(search) = self.search.as_mut().filter(|search| search.is_shown) {
                let panel = Panel::left("search").resizable(false).exact_size(304.0);
                panel.frame(look::panel(ui, 14, 10)).show(ui, |ui| search.show(scope, ui, &self.setup.engine));
            }
            // A narrow window has room for one of the two.
            let has_side = scope.settings.side_panel && (!scope.searching || ui.available_width() > 2.0 * 304.0);
            let mut side = |scope: &mut Scope<'_>, ui: &mut Ui| {
                let side = Panel::right("side").resizable(false).exact_size(304.0).frame(look::panel(ui, 0, 0));
                has_side.then(|| side.show(ui, |ui| self.panel.show(scope, ui)));
            };
            let is_narrow = ui.available_width() < NARROW;
            (!is_narrow).then(|| side(scope, ui));
            let bar = Panel::bottom("transport").frame(look::panel(ui, 10, 7));
            bar.show(ui, |ui| transport::show(scope, ui, &mut self.scrubbing));
            is_narrow.then(|| side(scope, ui));
            let strip = Panel::top("tabs").frame(look::panel(ui, 6, 1));
            strip.show(ui, |ui| tabs::strip(scope, ui, &labels, *id, self.others.beside));
            if scope.settings.graph {
                let strip = Panel::bottom("graph")
                    .resizable(false)
                    .exact_size((ui.available_height() / 3.0).clamp(90.0, 150.0));
                strip.frame(look::panel(ui, 12, 6)).show(ui, |ui| graph::show(scope, ui));
            }
        }
        let (centre, access) =
            (ui.available_rect_before_wrap(), if covered { EditPermission::Covered } else { EditPermission::Full });
        CentralPanel::no_frame().show(ui, |ui| match (self.wall.take(), beside) {
            (Some(mut wall), _) => self.wall = wall.show(scope, ui).then_some(wall),
            (None, None) => canvas.show(scope, ui, centre, access),
            (None, Some((style, other))) => {
                let [own, others] = tabs::halves(centre, *id < other.id);
                ui.painter().rect_filled(centre, 0.0, ui.visuals().panel_fill);
                let (settings, requests) = (&mut *scope.settings, Vec::new());
                let mut its =
                    Scope { status: &other.status, style, settings, findings: None, script: None, requests, ..*scope };
                other.canvas.show(&mut its, ui, others, EditPermission::Beside);
                for request in its.requests {
                    match request {
                        Request::Command(command) => other.document.send(*command),
                        other => scope.request(other),
                    }
                }
                canvas.show(scope, ui, own, access);
                ui.painter().rect_stroke(own, 0.0, Stroke::new(1.5, look::accent(ui)), StrokeKind::Inside);
            }
        });
        self.toasts.show(ui, centre);
        self.dialog = self.dialog.take().and_then(|dialog| dialog.show(scope, ui, canvas));
        std::mem::take(&mut scope.requests)
    }
}
