//! The explorer's small boards: stepping those that are in view, and drawing each with the ships found under its rule.

use std::sync::Arc;
use std::sync::mpsc::Receiver;
use std::time::Instant;

use egui::text::LayoutJob;
use egui::{
    ColorImage, FontId, Galley, Rect, Role, Sense, Stroke, StrokeKind, TextureHandle, TextureOptions, Ui, Vec2,
    WidgetInfo, vec2,
};
use glidefield_engine::{Cancel, EngineError};
use glidefield_model::Rule;
use glidefield_render::Theme;
use glidefield_search::Scouted;

use super::GENERATION_TIME;
use crate::explorer::{self, Behaviour, Scouts, Wall, promise};
use crate::rule_name::full_rule_name;
use crate::thumbnails::{PatternLocation, Thumbnails};
use crate::{background, look};

/// The explorer's boards start again from their random cells after this many generations.
const LOOP: u32 = 300;
/// The most ships that are pictured on a board.
const PICTURED_SHIPS: usize = 4;
/// The side of the picture of a ship, in points.
const SHIP_SIDE: f32 = 40.0;

/// A new picture of the explorer's board at index `board`.
struct BoardPicture {
    board: usize,
    image: ColorImage,
}

/// What the thread that steps the boards hands back.
struct Stepped {
    wall: Wall,
    pictures: Vec<BoardPicture>,
}

/// A rule on the wall, and what becomes of the soup under it.
pub(super) struct TriedRule {
    pub rule: Rule,
    pub behaviour: Behaviour,
}

/// The explorer's rules and their small boards. A board is stepped on another thread, and only while it is in view.
pub(super) struct RulePreviews {
    pub rules: Vec<TriedRule>,
    pub scouts: Scouts,
    pub seed: u64,
    generation: u32,
    /// The boards' engines. `None` while another thread is stepping them, or when they are to be made afresh.
    wall: Option<Wall>,
    /// Receives the engines back, with new pictures, from the thread that is stepping them.
    stepping: Option<Receiver<Result<Stepped, EngineError>>>,
    /// When the explorer's boards last began to be stepped.
    stepped: Instant,
    textures: Vec<Option<TextureHandle>>,
    /// The indices of the boards that were visible in the last frame.
    in_view: Vec<usize>,
}

impl RulePreviews {
    /// Sorts `rules` by what becomes of the soup of `seed`, which takes a while, and starts to look for their ships.
    pub(super) fn new(rules: Vec<Rule>, seed: u64, cancel: &Cancel) -> Result<Self, EngineError> {
        let sorted = explorer::classify(rules, seed, cancel)?;
        let rules: Vec<_> = sorted.into_iter().map(|(rule, behaviour)| TriedRule { rule, behaviour }).collect();
        let scouts = Scouts::start(&rules.iter().map(|tried| tried.rule.clone()).collect::<Vec<_>>());
        let textures = vec![None; rules.len()];
        let stepped = Instant::now();
        Ok(Self {
            rules,
            scouts,
            seed,
            generation: 0,
            wall: None,
            stepping: None,
            stepped,
            textures,
            in_view: Vec::new(),
        })
    }

    /// The indices of the boards under whose rules a ship or a gun has been found, the most promising first.
    pub(super) fn with_ships(&self) -> Vec<usize> {
        let found = &self.scouts.found;
        let mut boards: Vec<usize> = (0..found.len()).filter(|&at| promise(&found[at]) > 0).collect();
        boards.sort_by_cached_key(|&at| std::cmp::Reverse(promise(&found[at])));
        boards
    }

    /// Animates the explorer's boards. Uploads the pictures that the stepping thread has finished, and when the next
    /// generation is due, starts a thread that steps and draws the boards that are in view. The boards preview one rule
    /// each, and start again after `LOOP` generations.
    pub(super) fn update(&mut self, context: &egui::Context, theme: Theme) -> Result<(), EngineError> {
        self.scouts.update();
        let in_view = std::mem::take(&mut self.in_view);
        if let Some(Stepped { wall, pictures }) =
            self.stepping.as_ref().and_then(|it| it.try_recv().ok()).transpose()?
        {
            // Take the engines of the rule explorer's small boards (`wall`) back from the thread that stepped them.
            self.wall = Some(wall);
            self.stepping = None;
            for BoardPicture { board, image } in pictures {
                match &mut self.textures[board] {
                    Some(texture) => texture.set(image, TextureOptions::LINEAR),
                    none => *none = Some(context.load_texture("wall", image, TextureOptions::LINEAR)),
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
            let rules: Vec<Rule> = self.rules.iter().map(|tried| tried.rule.clone()).collect();
            let seed = self.seed;
            let generation = self.generation;
            self.stepped = Instant::now();
            self.stepping = Some(background::start(context, move || {
                let mut wall = wall.unwrap_or_else(|| Wall::new(&rules, seed));
                let draw = |board: usize| Ok(BoardPicture { board, image: wall.picture(board, generation, theme)? });
                let pictures = in_view.into_iter().map(draw).collect::<Result<_, EngineError>>()?;
                Ok(Stepped { wall, pictures })
            }));
        }
        Ok(())
    }
}

/// What has been `found` under a rule in a few words, such as `2 ships: c/4, c/2; gun p30`.
fn in_brief(found: &Scouted) -> String {
    let mut speeds: Vec<String> = Vec::new();
    for speed in found.ships.iter().filter_map(|ship| ship.speed).map(|speed| speed.fraction()) {
        if !speeds.contains(&speed) {
            speeds.push(speed);
        }
    }
    let mut parts: Vec<String> = found.guns.iter().map(|period| format!("gun p{period}")).collect();
    match found.ships.len() {
        0 => {}
        1 => parts.push(format!("1 ship: {}", speeds.concat())),
        count => parts.push(format!("{count} ships: {}", speeds.join(", "))),
    }
    parts.join("; ")
}

/// Draws the commonest ships of the board at index `board` along the foot of its `picture`. Returns the index of the
/// one that was clicked in this frame, if any.
pub(super) fn show_ships(
    ui: &Ui,
    previews: &RulePreviews,
    board: usize,
    picture: Rect,
    thumbnails: &mut Thumbnails,
    theme: Theme,
) -> Option<usize> {
    if !ui.is_rect_visible(picture) {
        return None;
    }
    let rule = &previews.rules[board].rule;
    let mut clicked = None;
    for (at, ship) in previews.scouts.found[board].ships.iter().take(PICTURED_SHIPS).enumerate() {
        let (Some(object), Some(speed)) = (glidefield_search::object(&ship.code, rule), ship.speed) else { continue };
        let corner = picture.left_bottom() + vec2(4.0 + at as f32 * (SHIP_SIDE + 4.0), -SHIP_SIDE - 4.0);
        let frame = Rect::from_min_size(corner, Vec2::splat(SHIP_SIDE));
        thumbnails.paint(ui, &PatternLocation::of_pattern(&object), frame, theme);
        ui.painter().rect_stroke(frame, 5.0, Stroke::new(1.0, look::accent(ui)), StrokeKind::Middle);
        let response = ui.interact(frame, ui.scope_id().with((board, at)), Sense::click());
        response.widget_info(|| WidgetInfo::labeled(Role::Button, true, format!("{speed} ship under {rule}")));
        let tip = format!("{speed}, period {}\nTake it in hand, under this rule", speed.period);
        if response.on_hover_text(tip).clicked() {
            clicked = Some(at);
        }
    }
    clicked
}

/// Lays out the rule's name, or else its whole notation, wrapped to `side` points, the width of a board in the
/// explorer.
fn caption(ui: &Ui, rule: &Rule, side: f32) -> Arc<Galley> {
    let mut job = LayoutJob::simple(full_rule_name(rule), FontId::proportional(13.0), ui.visuals().text_color(), side);
    job.wrap.break_anywhere = true;
    ui.painter().layout_job(job)
}

/// Shows the explorer's board at index `board`, `side` points wide, with its rule's name and finds under it. `chosen`
/// gives it a thick outline. A board that is visible is noted in `previews`, so that it is stepped.
pub(super) fn show_board(
    ui: &mut Ui,
    previews: &mut RulePreviews,
    board: usize,
    side: f32,
    chosen: bool,
) -> egui::Response {
    let TriedRule { rule, behaviour } = &previews.rules[board];
    let caption = caption(ui, rule, side);
    let found = in_brief(&previews.scouts.found[board]);
    let mut job = LayoutJob::simple(found.clone(), FontId::proportional(13.0), look::accent(ui), side);
    job.wrap.max_rows = 1;
    job.wrap.break_anywhere = true;
    let finds = ui.painter().layout_job(job);
    let name_height = 3.0 + caption.size().y;
    let (whole, response) = ui.allocate_exact_size(vec2(side, side + name_height + finds.size().y), Sense::click());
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
    ui.painter().galley(rect.left_bottom() + vec2(0.0, name_height), finds, look::accent(ui));
    response.on_hover_text(format!("{rule}\n{found}").trim_end())
}
