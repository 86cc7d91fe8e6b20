//! The part of the Rule page for a range rule: its neighbourhood, and sliders that act on the running board.

use egui::{Color32, ColorImage, ComboBox, Response, Slider, TextureHandle, TextureOptions, Ui, vec2};

use crate::app::{Scope, look};
use crate::document::Command;
use crate::model::rule::{Neighbourhood, SHAPES};
use crate::model::{AnyRule, Counts, Family, RangeRule};

/// The most intervals of birth, and of survival, that get sliders.
const MOST_INTERVALS: usize = 3;
/// The height of the neighbourhood's picture, in points.
const PICTURE: f32 = 112.0;

#[derive(Default)]
pub(super) struct RangeForm {
    /// The last few rules that were made here, each with what the board runs for it. At range 1 that is of another
    /// family, and the board takes a moment to follow.
    made: Vec<(RangeRule, AnyRule)>,
    /// The rule that other ranges and shapes are scaled from, so that rounding does not add up.
    source: Option<RangeRule>,
    picture: Option<(Neighbourhood, TextureHandle)>,
}

impl RangeForm {
    /// The board's rule, if it is a range rule or was made here as one.
    pub fn rule(&self, rule: &AnyRule) -> Option<RangeRule> {
        let made = || self.made.iter().rfind(|made| made.1 == *rule).map(|made| made.0.clone());
        rule.range().map(|rule| RangeRule::clone(rule)).or_else(made)
    }

    pub fn forget(&mut self) {
        self.made.clear();
    }

    pub fn show(&mut self, scope: &mut Scope<'_>, ui: &mut Ui, rule: &RangeRule) {
        let mut new = self.shape(scope, ui, rule).unwrap_or_else(|| rule.clone());
        self.show_picture(ui, rule);
        let most = rule.most_count();
        look::section(ui, "Born with a count");
        intervals(scope, ui, "Birth", &mut new.birth, [1, most]);
        look::section(ui, "Survives with a count");
        intervals(scope, ui, "Survival", &mut new.survival, [0, most]);
        look::section(ui, "States");
        // Each state of such a rule has a weight of its own.
        ui.add_enabled_ui(!rule.neighbourhood.weighs_states(), |ui| {
            let states = Slider::new(&mut new.states, 2..=AnyRule::MOST_STATES).logarithmic(true);
            slider(scope, ui, "How many", "States", states).on_hover_text(super::family::DECAY);
        });
        if new != *rule {
            let running = AnyRule::new(Family::Range(new.clone().into()));
            self.made.drain(..self.made.len().saturating_sub(8));
            self.made.extend(running.clone().map(|running| (new, running)));
            scope.set_rule(running);
        }
    }

    /// Shows the shape and the range, and returns the rule in another neighbourhood if one was chosen.
    fn shape(&mut self, scope: &mut Scope<'_>, ui: &mut Ui, rule: &RangeRule) -> Option<RangeRule> {
        let old = &rule.neighbourhood;
        let (mut letter, mut range) = (old.letter(), old.range());
        let name = SHAPES.iter().find(|shape| shape.0 == letter).map(|shape| shape.1);
        look::row(ui, "Shape", |ui| {
            let list = ComboBox::from_id_salt("shape").width(170.0).height(480.0);
            list.selected_text(name.unwrap_or("As typed")).show_ui(ui, |ui| {
                SHAPES.iter().for_each(|&(its, name)| drop(ui.selectable_value(&mut letter, its, name)));
            })
        });
        let (width, height) = scope.status.setting.topology.size();
        let fits = [width, height].into_iter().flatten().map(|side| (side / 2).max(old.range()));
        let most = fits.fold(Neighbourhood::most_range(letter), u32::min);
        ui.add_enabled_ui(name.is_some(), |ui| {
            slider(scope, ui, "Range", "Range", Slider::new(&mut range, 1..=most).logarithmic(true))
                .on_hover_text("Birth and survival keep their shares of the neighbourhood");
        });
        if (letter, range) == (old.letter(), old.range()) {
            return None;
        }
        let source = self.source.take().filter(|source| source.rescaled(old.clone()) == *rule);
        let source = self.source.insert(source.unwrap_or_else(|| rule.clone()));
        let neighbourhood = Neighbourhood::named(letter, range.min(most));
        neighbourhood.map(|neighbourhood| source.rescaled(neighbourhood)).map_err(|why| look::complaint(ui, why)).ok()
    }

    fn show_picture(&mut self, ui: &mut Ui, rule: &RangeRule) {
        let shape = &rule.neighbourhood;
        let kept = self.picture.take().filter(|picture| picture.0 == *shape);
        let options = TextureOptions { minification: egui::TextureFilter::Linear, ..TextureOptions::NEAREST };
        let draw = || (shape.clone(), ui.ctx().load_texture("neighbourhood", picture(shape), options));
        let texture = &self.picture.insert(kept.unwrap_or_else(draw)).1;
        let size = texture.resolution_vec2();
        let itself = if rule.weight(0, 0) == 0 { "does not count" } else { "counts" };
        ui.horizontal_top(|ui| {
            let size = size * (PICTURE / size.y).min(1.4 * PICTURE / size.x);
            let image = egui::Image::new((texture.id(), vec2(size.x, size.y))).bg_fill(Color32::from_gray(16));
            ui.add(image.alt_text("The neighbourhood"));
            look::note(
                ui,
                format!("A count is at most {}. The cell in the middle {itself} itself.", rule.most_count()),
            );
        });
    }
}

/// Weights as shades of green, or of red if they are negative, around a white middle.
fn picture(shape: &Neighbourhood) -> ColorImage {
    let size = shape.reach().map(|reach| 2 * reach as usize + 1);
    // While they are few, the cells are drawn apart.
    let scale = if size[0] <= 41 { 8 } else { 1 };
    let heaviest = shape.offsets().map(|(dx, dy)| shape.weight(dx, dy).abs()).max().unwrap_or(1).max(1);
    let colour = |(dx, dy)| {
        let weight = shape.weight(dx, dy);
        let ink = if weight < 0 { Color32::from_rgb(0xff, 0x8f, 0x88) } else { Color32::from_rgb(0x4f, 0xc0, 0xa8) };
        match weight {
            _ if (dx, dy) == (0, 0) => Color32::WHITE,
            0 => Color32::from_gray(34),
            _ => Color32::from_gray(34).lerp_to_gamma(ink, 0.2 + 0.8 * weight.abs() as f32 / heaviest as f32),
        }
    };
    let (cells, [width, height]) = (shape.offsets().map(colour).collect::<Vec<_>>(), size.map(|side| side * scale));
    let pixel = |x: usize, y: usize| match [x, y].map(|at| scale > 1 && at.is_multiple_of(scale)) {
        [false, false] => cells[y / scale * size[0] + x / scale],
        _ => Color32::TRANSPARENT,
    };
    ColorImage::new([width, height], (0..width * height).map(|at| pixel(at % width, at / width)).collect())
}

/// A slider with a `label`, and a `name` for screen readers. One drag is one step of undo.
fn slider(scope: &mut Scope<'_>, ui: &mut Ui, label: &str, name: &str, slider: Slider<'_>) -> Response {
    let row = ui.horizontal(|ui| {
        ui.allocate_ui(vec2(66.0, 24.0), |ui| {
            ui.set_min_width(66.0);
            ui.label(label)
        });
        ui.spacing_mut().slider_width = ui.available_width() - 70.0;
        let slider = slider.update_while_editing(false).smart_aim(false).clamping(egui::SliderClamping::Edits);
        ui.name_inputs(name, |ui| ui.add(slider))
    });
    if row.inner.drag_started() || row.inner.drag_stopped() {
        scope.request(Command::Group(row.inner.drag_started().then_some("Rule Change")));
    }
    row.inner
}

/// Two sliders for each interval of `counts`. Where one passes the other, it takes that along.
fn intervals(scope: &mut Scope<'_>, ui: &mut Ui, name: &str, counts: &mut Counts, [least, most]: [u32; 2]) {
    let mut intervals = counts.intervals().to_vec();
    for (number, [first, last]) in (1..=MOST_INTERVALS).zip(&mut intervals) {
        let name = if number == 1 { name.into() } else { format!("{name} {number}") };
        let span = least.min(*first)..=most.max(*last);
        slider(scope, ui, "From", &format!("{name} from"), Slider::new(first, span.clone()));
        *last = *last.max(first);
        slider(scope, ui, "To", &format!("{name} to"), Slider::new(last, span));
        *first = *first.min(last);
    }
    if intervals.len() > MOST_INTERVALS {
        look::note(ui, format!("{} more intervals are in the rule's text.", intervals.len() - MOST_INTERVALS));
    }
    if intervals.is_empty() && ui.button(format!("Add {}", name.to_lowercase())).clicked() {
        intervals.push([most / 3, most / 2].map(|count| count.max(least)));
    }
    *counts = Counts::new(intervals);
}
