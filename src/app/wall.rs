//! The rule explorer's view, shown in place of the board: a wall of small boards, each under its own rule.
//!
//! `explorer` makes the rules and steps the boards. All of that runs on other threads, so a frame never waits for it.

use std::sync::Arc;
use std::sync::mpsc::Receiver;
use std::time::{Duration, Instant};

use egui::text::LayoutJob;
use egui::{
    Align, Button, ColorImage, FontId, Galley, Label, Layout, Rect, RichText, Role, ScrollArea, Sense, Stroke,
    StrokeKind, TextureHandle, TextureOptions, Ui, Vec2, WidgetInfo, vec2,
};
use glidefield_engine::{Cancel, EngineError};
use glidefield_model::Rule;
use glidefield_render::Theme;

use crate::explorer::{self, Behaviour, Brood, Wall};
use crate::icons::Icon;
use crate::rule_name::rule_name;
use crate::scope::{Request, Scope};
use crate::{background, look};

/// How many rules the explorer shows at once.
const BOARDS: usize = 64;
/// The time for which each generation of the explorer's boards is shown.
const GENERATION_TIME: Duration = Duration::from_millis(50);
/// The explorer's boards start again from their random cells after this many generations.
const LOOP: u32 = 300;
/// The gap between the explorer's boards, in points.
const GAP: f32 = 8.0;
/// The least side of each small board in the rule explorer, in points.
const SIDE: f32 = 200.0;

/// New pictures of some of the explorer's boards, each with its board's index.
type Pictures = Vec<(usize, ColorImage)>;

/// The explorer's rules and their small boards. A board is stepped on another thread, and only while it is in view.
struct RulePreviews {
    rules: Vec<(Rule, Behaviour)>,
    seed: u64,
    generation: u32,
    /// The boards' engines. `None` while another thread is stepping them, or when they are to be made afresh.
    wall: Option<Wall>,
    /// Receives the engines back, with new pictures, from the thread that is stepping them.
    stepping: Option<Receiver<Result<(Wall, Pictures), EngineError>>>,
    /// When the explorer's boards last began to be stepped.
    stepped: Instant,
    textures: Vec<Option<TextureHandle>>,
    /// The indices of the boards that were visible in the last frame.
    in_view: Vec<usize>,
}

impl RulePreviews {
    /// Animates the explorer's boards. Uploads the pictures that the stepping thread has finished, and when the next
    /// generation is due, starts a thread that steps and draws the boards that are in view. The boards preview one rule
    /// each, and start again after `LOOP` generations.
    fn update(&mut self, context: &egui::Context, theme: Theme) -> Result<(), EngineError> {
        let in_view = std::mem::take(&mut self.in_view);
        if let Some((wall, pictures)) = self.stepping.as_ref().and_then(|it| it.try_recv().ok()).transpose()? {
            // Take the engines of the rule explorer's small boards (`wall`) back from the thread that stepped them.
            self.wall = Some(wall);
            self.stepping = None;
            for (board, picture) in pictures {
                match &mut self.textures[board] {
                    Some(texture) => texture.set(picture, TextureOptions::LINEAR),
                    none => *none = Some(context.load_texture("wall", picture, TextureOptions::LINEAR)),
                }
            }
        }
        if self.stepping.is_none() && self.stepped.elapsed() >= GENERATION_TIME {
            // If frames are slow, advance the rule explorer's boards by up to 4 generations at a time, so that they
            // keep their speed.
            self.generation += (self.stepped.elapsed().div_duration_f32(GENERATION_TIME) as u32).clamp(1, 4);
            if self.generation > LOOP {
                self.wall = None;
                self.generation = 0;
            }
            let wall = self.wall.take();
            let rules = self.rules.clone();
            let seed = self.seed;
            let generation = self.generation;
            self.stepped = Instant::now();
            self.stepping = Some(background::start(context, move || {
                let mut wall = wall.unwrap_or_else(|| Wall::new(rules.iter().map(|(rule, _)| rule), seed));
                let image = |pixels: Vec<_>| ColorImage::from_rgb([Wall::SIDE as usize; 2], pixels.as_flattened());
                let draw = |board: usize| Ok((board, image(wall.picture(board, generation, theme)?)));
                let pictures = in_view.into_iter().map(draw).collect::<Result<_, EngineError>>()?;
                Ok((wall, pictures))
            }));
        }
        Ok(())
    }
}

/// The rule explorer: a grid of small boards, each under its own rule, from which the user can pick a rule.
pub(super) struct WallView {
    /// The kind of rules on show.
    brood: Brood,
    previews: Option<RulePreviews>,
    /// Receives the next set of rules, while another thread sorts them by behaviour.
    pending: Option<Receiver<Result<RulePreviews, EngineError>>>,
    cancel: Cancel,
    /// The filter: only rules under which a random pattern has this behaviour (such as dying or exploding) are shown.
    /// `None` shows all rules.
    only: Option<Behaviour>,
    chosen: Option<Rule>,
}

impl Drop for WallView {
    fn drop(&mut self) {
        self.cancel.cancel();
    }
}

impl WallView {
    /// Opens the rule explorer on `rule` and rules that differ from it a little.
    pub(crate) fn new(rule: &Rule, context: &egui::Context) -> Self {
        Self::of(Brood::near(rule), None, context)
    }

    /// Generates rules of the kind `brood`, and starts to sort them by behaviour on another thread. The `old` boards
    /// stay in view until that is done. The rules are for the rule explorer, which previews each on a small board. A
    /// behaviour is whether a random pattern dies, freezes, explodes or stays lively.
    fn of(brood: Brood, old: Option<RulePreviews>, context: &egui::Context) -> Self {
        let rules = brood.rules(BOARDS, fastrand::u64(..));
        let seed = fastrand::u64(..);
        let cancel = Cancel::default();
        let cancelled = cancel.clone();
        let pending = background::start(context, move || {
            let rules = explorer::classify(rules, seed, &cancelled)?;
            let textures = vec![None; rules.len()];
            let stepped = Instant::now();
            Ok(RulePreviews {
                rules,
                seed,
                generation: 0,
                wall: None,
                stepping: None,
                stepped,
                textures,
                in_view: Vec::new(),
            })
        });
        Self { brood, previews: old, pending: Some(pending), cancel, only: None, chosen: None }
    }

    /// Switches to the new set of rules once it has been sorted by behaviour, and animates the boards on show.
    fn update(&mut self, scope: &Scope<'_>) -> Result<(), EngineError> {
        if let Some(previews) = self.pending.as_ref().and_then(|pending| pending.try_recv().ok()).transpose()? {
            self.previews = Some(previews);
            self.pending = None;
        }
        self.previews.as_mut().map_or(Ok(()), |previews| previews.update(scope.context, scope.style.theme))
    }

    /// Shows the rule explorer for one frame, and gives the user's board any rule that is adopted. Returns false when
    /// the explorer should close: after Close, after adopting a rule, or on an error.
    pub(crate) fn show(&mut self, scope: &mut Scope<'_>, ui: &mut Ui) -> bool {
        if let Err(error) = self.update(scope) {
            scope.request(Request::Error(error.to_string()));
            return false;
        }
        ui.ctx().request_repaint_after(GENERATION_TIME);
        // A `brood` is a kind of rules to preview, such as the variations of one rule.
        let mut brood = None;
        let mut adopted = None;
        let mut closed = false;
        egui::Panel::top("broods").frame(look::panel(ui, 14, 10)).show(ui, |ui| {
            closed = show_title(ui);
            brood = self.show_choices(scope, ui);
        });
        egui::Panel::bottom("adoption").frame(look::panel(ui, 14, 9)).show(ui, |ui| {
            ui.allocate_ui_with_layout(vec2(ui.available_width(), 26.0), Layout::right_to_left(Align::Center), |ui| {
                let Some(rule) = &self.chosen else {
                    ui.weak("Click a board to adopt its rule, or to breed from it.");
                    return;
                };
                let adopt = ui.add(look::primary(ui, "Adopt")).on_hover_text("Run your board under this rule");
                if adopt.clicked() {
                    adopted = Some(rule.clone());
                }
                if ui.button("Breed").on_hover_text("Fill the wall with this rule's neighbours").clicked() {
                    brood = Some(Brood::near(rule));
                }
                ui.add(Label::new(RichText::new(rule.to_string()).monospace()).truncate());
            });
        });
        ui.painter().rect_filled(ui.available_rect_before_wrap(), 0.0, ui.visuals().panel_fill);
        ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
            look::panel(ui, 14, 4).show(ui, |ui| adopted = self.show_boards(ui).or(adopted.take()));
        });
        if let Some(brood) = brood {
            *self = Self::of(brood, self.previews.take(), scope.context);
        }
        if let Some(rule) = &adopted {
            // If the board's rule has marker states, as LifeHistory does, keep them and change only the two-state rule
            // under them.
            let own = &scope.status.setting.rule;
            match rule.two_states() {
                Some(base) if own.has_marks() => scope.set_rule(own.with_base(base)),
                _ => scope.set_rule(Ok(rule.clone())),
            }
        }
        !closed && adopted.is_none()
    }

    /// Shows the buttons for the kinds of rules to explore, and the filter by behaviour. Returns the kind that was
    /// clicked in this frame, if any. A behaviour is what becomes of a random pattern under a rule.
    fn show_choices(&mut self, scope: &mut Scope<'_>, ui: &mut Ui) -> Option<Brood> {
        let mut brood = None;
        ui.horizontal_wrapped(|ui| {
            let near = if let Brood::Near(_) = self.brood {
                self.brood.clone()
            } else {
                Brood::near(&scope.status.setting.rule)
            };
            let parent = if let Brood::Near(parent) = &near { rule_name(parent) } else { String::new() };
            let button = ui.add(Button::new("Neighbours").selected(self.brood == near));
            if button.on_hover_text(format!("Rules that differ a little from {parent}")).clicked() {
                brood = Some(near);
            }
            for (each, name, about) in [
                (Brood::LifeLike, "Random Life-like", "count neighbours"),
                (Brood::Isotropic, "Random isotropic", "heed how neighbours are arranged"),
                (Brood::Generations, "Random Generations", "let dead cells decay"),
                (Brood::Range, "Random Larger than Life", "count the cells within a range of 3 to 5"),
            ] {
                let button = ui.add(Button::new(name).selected(self.brood == each));
                if button.on_hover_text(format!("Rules that {about}. Click again for more")).clicked() {
                    brood = Some(each);
                }
            }
        });
        ui.horizontal_wrapped(|ui| {
            let rules = self.previews.as_ref().map_or(&[][..], |previews| &previews.rules);
            // `self.only` is the behaviour (such as dying or exploding) of the rules to show, or `None` to show all
            // rules.
            ui.selectable_value(&mut self.only, None, format!("All {}", rules.len()));
            for behaviour in Behaviour::ALL {
                let count = rules.iter().filter(|(_, its)| *its == behaviour).count();
                ui.selectable_value(&mut self.only, Some(behaviour), format!("{} {count}", behaviour.label()));
            }
            if self.pending.is_some() {
                ui.weak("Trying rules…");
            }
        });
        brood
    }

    /// Shows the explorer's boards in a grid, grouped by behaviour. A click selects a board's rule. Returns the rule of
    /// a board that was double-clicked, which the user thereby adopts. Each board previews one rule, and its behaviour
    /// is what becomes of a random pattern under that rule. If `self.only` is set, only that behaviour is shown.
    fn show_boards(&mut self, ui: &mut Ui) -> Option<Rule> {
        let previews = self.previews.as_mut()?;
        let mut adopted = None;
        let columns = ((ui.available_width() + GAP) / (SIDE + GAP)).floor().max(1.0);
        let side = ((ui.available_width() + GAP) / columns - GAP).floor();
        for behaviour in Behaviour::ALL.into_iter().filter(|&each| self.only.is_none_or(|only| only == each)) {
            let boards: Vec<usize> =
                (0..previews.rules.len()).filter(|&at| previews.rules[at].1 == behaviour).collect();
            if !boards.is_empty() {
                look::section(ui, behaviour.label());
            }
            for row in boards.chunks(columns as usize) {
                ui.horizontal_top(|ui| {
                    ui.spacing_mut().item_spacing.x = GAP;
                    for &board in row {
                        let is_chosen = self.chosen.as_ref() == Some(&previews.rules[board].0);
                        let response = show_board(ui, previews, board, side, is_chosen);
                        if response.clicked() {
                            self.chosen = Some(previews.rules[board].0.clone());
                            adopted = self.chosen.clone().filter(|_| is_chosen && response.double_clicked());
                        }
                    }
                });
            }
        }
        adopted
    }
}

/// Shows the explorer's title, and returns whether its Close button was clicked.
fn show_title(ui: &mut Ui) -> bool {
    let mut closed = false;
    ui.horizontal(|ui| {
        ui.heading("Rule explorer");
        ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
            let close = Icon::CLOSE.button(ui, "Close the explorer", false);
            closed = close.on_hover_text("Back to the board (Escape)").clicked();
        });
    });
    closed
}

/// Lays out the rule's name, or else its whole notation, wrapped to `side` points, the width of a board in the
/// explorer.
fn caption(ui: &Ui, rule: &Rule, side: f32) -> Arc<Galley> {
    let name = rule.known().map_or_else(|| rule.to_string(), |known| known.name.into());
    let mut job = LayoutJob::simple(name, FontId::proportional(13.0), ui.visuals().text_color(), side);
    job.wrap.break_anywhere = true;
    ui.painter().layout_job(job)
}

/// Shows the explorer's board at index `board`, `side` points wide, with its rule's name under it. `chosen` gives it a
/// thick outline. A board that is visible is noted in `previews`, so that it is stepped.
fn show_board(ui: &mut Ui, previews: &mut RulePreviews, board: usize, side: f32, chosen: bool) -> egui::Response {
    let (rule, behaviour) = &previews.rules[board];
    let caption = caption(ui, rule, side);
    let (whole, response) = ui.allocate_exact_size(vec2(side, side + 3.0 + caption.size().y), Sense::click());
    response.widget_info(|| WidgetInfo::selected(Role::Button, true, chosen, format!("{rule}: {}", behaviour.label())));
    if response.gained_focus() {
        response.scroll_to_me(None);
    }
    let rect = Rect::from_min_size(whole.min, Vec2::splat(side));
    if ui.is_rect_visible(whole) {
        previews.in_view.push(board);
    }
    if let Some(texture) = &previews.textures[board] {
        egui::Image::from_texture(texture).paint_at(ui, rect);
    }
    let marked = chosen || response.hovered() || response.has_focus();
    let stroke =
        if marked { Stroke::new(if chosen { 3.0 } else { 1.5 }, look::accent(ui)) } else { ui.visuals().window_stroke };
    ui.painter().rect_stroke(rect, 0.0, stroke, StrokeKind::Middle);
    ui.painter().galley(rect.left_bottom() + vec2(0.0, 3.0), caption, ui.visuals().weak_text_color());
    response.on_hover_text(rule.to_string())
}
