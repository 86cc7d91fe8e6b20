//! The rule explorer, shown in place of the board.

use std::sync::mpsc::Receiver;
use std::time::{Duration, Instant};

use egui::{
    Align, Button, Label, Layout, Rect, RichText, Role, ScrollArea, Sense, Stroke, StrokeKind, Ui, Vec2, WidgetInfo,
    vec2,
};

use super::icons::Icon;
use super::panels::rule_name;
use super::{Request, Scope, background, look};
use crate::device::{DeviceError, Gpu};

use crate::engine::View;
use crate::explorer::{self, Behaviour, Brood, Wall};
use crate::model::{Block, Bounds, Point, Rule, Setting, Topology};
use crate::render::{Camera, Colouring, Layer, Scene, Style};

const BOARDS: usize = 64;
const GENERATION_TIME: Duration = Duration::from_millis(50);
/// The soups start again after this many generations.
const LOOP: u32 = 300;
const GAP: f32 = 8.0;

struct Survey {
    wall: Wall,
    soup: Block,
    rules: Vec<(Rule, Behaviour)>,
}

pub(super) struct WallView {
    brood: Brood,
    survey: Option<Survey>,
    pending: Option<Receiver<Result<Survey, DeviceError>>>,
    /// The one behaviour that is shown.
    only: Option<Behaviour>,
    chosen: Option<Rule>,
    stepped: Instant,
}

impl WallView {
    /// A wall of the neighbours of `rule`.
    pub fn new(rule: Rule, gpu: &Gpu, context: &egui::Context) -> Self {
        let brood = Brood::Near(rule);
        let mut view = Self { brood, survey: None, pending: None, only: None, chosen: None, stepped: Instant::now() };
        view.breed(brood, gpu, context);
        view
    }

    /// Starts to survey a new brood. The old one stays in view meanwhile.
    fn breed(&mut self, brood: Brood, gpu: &Gpu, context: &egui::Context) {
        let gpu = gpu.clone();
        let pending = background::start(context, move || {
            let soup = explorer::soup(fastrand::u64(..));
            let rules = explorer::survey(&gpu, &brood.rules(BOARDS, fastrand::u64(..)), &soup)?;
            let wall = Wall::new(&gpu, &rules.iter().map(|(rule, _)| *rule).collect::<Vec<_>>(), &soup)?;
            Ok(Survey { wall, soup, rules })
        });
        (self.brood, self.pending, self.chosen, self.only) = (brood, Some(pending), None, None);
    }

    /// Takes in a finished survey, and steps the wall when that is due.
    fn update(&mut self) -> Result<(), DeviceError> {
        let arrived = self.pending.as_ref().and_then(|pending| pending.try_recv().ok()).transpose()?;
        let due = arrived.is_some() || self.stepped.elapsed() >= GENERATION_TIME;
        if arrived.is_some() {
            (self.survey, self.pending) = (arrived, None);
        }
        if let Some(Survey { wall, soup, .. }) = self.survey.as_mut().filter(|_| due) {
            if wall.generation() >= LOOP {
                wall.restart(soup);
            }
            // A slow display shows fewer generations, and not slower ones.
            wall.advance((self.stepped.elapsed().div_duration_f32(GENERATION_TIME) as u32).clamp(1, 4))?;
            self.stepped = Instant::now();
        }
        Ok(())
    }

    /// Returns whether it stays open.
    pub fn show(&mut self, scope: &mut Scope<'_>, ui: &mut Ui) -> bool {
        let Some(gpu) = scope.graphics.map(|graphics| graphics.renderer.gpu()) else { return false };
        if let Err(error) = gpu.check().and_then(|()| self.update()) {
            scope.request(Request::Error(error.to_string()));
            return false;
        }
        ui.ctx().request_repaint_after(GENERATION_TIME);
        let (mut brood, mut adopted, mut closed) = (None, None, false);
        egui::Panel::top("broods")
            .frame(look::panel(ui, 14, 10))
            .show(ui, |ui| (brood, closed) = self.show_heading(scope, ui));
        egui::Panel::bottom("adoption").frame(look::panel(ui, 14, 9)).show(ui, |ui| {
            ui.allocate_ui_with_layout(vec2(ui.available_width(), 26.0), Layout::right_to_left(Align::Center), |ui| {
                let Some(rule) = self.chosen else {
                    return drop(ui.weak("Click a board to adopt its rule, or to breed from it."));
                };
                let adopt = ui.add(look::primary(ui, "Adopt")).on_hover_text("Run your board under this rule");
                adopted = adopt.clicked().then_some(rule);
                if ui.button("Breed").on_hover_text("Fill the wall with this rule's neighbours").clicked() {
                    brood = Some(Brood::Near(rule));
                }
                ui.add(Label::new(RichText::new(rule.to_string()).monospace()).truncate());
            });
        });
        ui.painter().rect_filled(ui.available_rect_before_wrap(), 0.0, ui.visuals().panel_fill);
        ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
            look::panel(ui, 14, 4).show(ui, |ui| adopted = adopted.or(self.show_boards(scope, ui)));
        });
        brood.into_iter().for_each(|brood| self.breed(brood, gpu, scope.context));
        adopted.into_iter().for_each(|rule| scope.set_rule(scope.status.setting.rule.with_base(rule)));
        !closed && adopted.is_none()
    }

    /// Returns the brood that was asked for, and whether the explorer was closed.
    fn show_heading(&mut self, scope: &mut Scope<'_>, ui: &mut Ui) -> (Option<Brood>, bool) {
        let (mut brood, mut closed) = (None, false);
        ui.horizontal(|ui| {
            ui.heading("Rule explorer");
            ui.add_space(10.0);
            let near = if let Brood::Near(parent) = self.brood {
                parent
            } else {
                scope.status.setting.rule.base().unwrap_or_default()
            };
            let broods = [
                (
                    Brood::Near(near),
                    "Neighbours",
                    format!("Rules that differ a little from {}", rule_name(&near.into())),
                ),
                (Brood::LifeLike, "Random Life-like", "Rules that count neighbours. Click again for more".into()),
                (
                    Brood::Isotropic,
                    "Random isotropic",
                    "Rules that heed how neighbours are arranged. Click again for more".into(),
                ),
            ];
            for (each, name, tip) in broods {
                let button = ui.add(Button::new(name).selected(self.brood == each));
                brood = brood.or(button.on_hover_text(tip).clicked().then_some(each));
            }
            ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
                let close = Icon::CLOSE.button(ui, "Close the explorer", false);
                closed = close.on_hover_text("Back to the board (Escape)").clicked();
            });
        });
        ui.horizontal(|ui| {
            let rules = self.survey.as_ref().map_or(&[][..], |survey| &survey.rules);
            ui.selectable_value(&mut self.only, None, format!("All {}", rules.len()));
            for behaviour in Behaviour::ALL {
                let count = rules.iter().filter(|(_, its)| *its == behaviour).count();
                ui.selectable_value(&mut self.only, Some(behaviour), format!("{} {count}", behaviour.label()));
            }
            if self.pending.is_some() {
                ui.weak("Trying rules…");
            }
        });
        (brood, closed)
    }

    /// Shows the boards by behaviour, and returns the rule of one that was double-clicked.
    fn show_boards(&mut self, scope: &mut Scope<'_>, ui: &mut Ui) -> Option<Rule> {
        let (survey, mut adopted) = (self.survey.as_ref()?, None);
        let columns = ((ui.available_width() + GAP) / (74.0 + GAP)).floor().max(1.0);
        let side = ((ui.available_width() + GAP) / columns - GAP).floor();
        for behaviour in Behaviour::ALL.into_iter().filter(|&each| self.only.is_none_or(|only| only == each)) {
            let boards: Vec<usize> = (0..survey.rules.len()).filter(|&at| survey.rules[at].1 == behaviour).collect();
            if !boards.is_empty() {
                look::section(ui, behaviour.label());
            }
            for row in boards.chunks(columns as usize) {
                ui.horizontal(|ui| {
                    ui.spacing_mut().item_spacing.x = GAP;
                    for &board in row {
                        let rule = survey.rules[board].0;
                        let response = show_board(scope, ui, survey, board, side, self.chosen == Some(rule));
                        adopted = adopted.or((response.double_clicked() && self.chosen == Some(rule)).then_some(rule));
                        self.chosen = response.clicked().then_some(rule).or(self.chosen);
                    }
                });
            }
        }
        adopted
    }
}

fn show_board(
    scope: &Scope<'_>,
    ui: &mut Ui,
    survey: &Survey,
    board: usize,
    side: f32,
    chosen: bool,
) -> egui::Response {
    let (rule, behaviour) = survey.rules[board];
    let (whole, response) = ui.allocate_exact_size(vec2(side, side + 16.0), Sense::click());
    response.widget_info(|| WidgetInfo::selected(Role::Button, true, chosen, format!("{rule}: {}", behaviour.label())));
    if response.gained_focus() {
        response.scroll_to_me(None);
    }
    let rect = Rect::from_min_size(whole.min, Vec2::splat(side));
    if let Some(graphics) = scope.graphics.filter(|_| ui.is_rect_visible(whole)) {
        let topology = Topology::Torus { width: Wall::SIDE, height: Wall::SIDE };
        // The boards are easier to compare in one pair of colours.
        let rule = if rule == Rule::GREEN_RED { Rule::CONWAY } else { rule };
        let setting =
            Setting { rule: rule.into(), topology, generation: survey.wall.generation().into(), background: false };
        let (texture, origin) =
            (survey.wall.picture().clone(), Point::new(0, -(board as i64) * i64::from(Wall::SIDE)).into());
        let cells =
            Layer { view: View { origin, shift: 0, width: texture.width(), height: texture.height() }, texture };
        let (mut camera, area) = (Camera::default(), Bounds::from(topology.extent()));
        camera.zoom_about([0.0; 2], camera.zoom_to_fill(&area, [f64::from(side * ui.pixels_per_point()); 2]));
        camera.centre_on(&area);
        let style = Style { grid: false, colouring: Colouring::Plain, true_colours: false, ..scope.style };
        let (setting, cells, camera, style) = (&setting, &cells, &camera, &style);
        let scene = Scene { setting, cells, trails: None, camera, style, centre: [0.0; 2], density: 1.0 };
        graphics.scene(ui.painter(), rect, scene);
    }
    let marked = chosen || response.hovered() || response.has_focus();
    let stroke =
        if marked { Stroke::new(if chosen { 3.0 } else { 1.5 }, look::accent(ui)) } else { ui.visuals().window_stroke };
    ui.painter().rect_stroke(rect, 0.0, stroke, StrokeKind::Middle);
    let mut caption = ui.new_child(egui::UiBuilder::new().max_rect(whole.with_min_y(rect.max.y + 2.0)));
    caption.add(
        Label::new(RichText::new(rule_name(&rule.into())).size(11.0).weak()).truncate().show_tooltip_when_elided(false),
    );
    response.on_hover_text(rule.to_string())
}
