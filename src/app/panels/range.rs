//! The part of the Rule page for a range rule: its neighbourhood, and sliders that act on the running board.

use egui::{Color32, ColorImage, ComboBox, Response, Slider, TextureHandle, TextureOptions, Ui, vec2};
use glidefield_document::Command;
use glidefield_model::rule::{Neighbourhood, SHAPES};
use glidefield_model::{CountSet, Family, RangeRule, Rule};

use crate::look;
use crate::scope::Scope;

/// The most intervals of neighbour counts that get sliders, for birth and again for survival.
const MOST_INTERVALS: usize = 3;
/// The height of the neighbourhood's picture, in points.
const PICTURE: f32 = 112.0;

/// The most drawn squares across the picture of a neighbourhood. In a wider neighbourhood, one square stands for
/// several cells.
const MOST_SQUARES: usize = 101;

/// The values on the sliders that edit a rule with a wide neighbourhood.
struct SliderValues {
    rule: RangeRule,
    /// The first and last count of each interval: of birth at index 0, and of survival at index 1. Unlike the rule's
    /// own intervals, these may overlap.
    intervals: [Vec<[u32; 2]>; 2],
}

impl SliderValues {
    fn of(rule: RangeRule) -> Self {
        Self { intervals: [&rule.birth, &rule.survival].map(|counts| counts.intervals().to_vec()), rule }
    }
}

/// A rule as the sliders made it, and the equivalent rule that the board runs, which may be of another family.
struct MadeRule {
    range_rule: RangeRule,
    running: Rule,
}

#[derive(Default)]
pub(super) struct RangeForm {
    /// The sliders' values, kept while one is dragged. The board's rule cannot supply them then: it may lag behind, and
    /// it merges intervals that meet.
    dragged: Option<SliderValues>,
    /// Whether any slider that has been shown in this frame is being dragged.
    is_dragging: bool,
    /// The last few rules that the sliders made, so that the sliders stay when the board runs one of them. A rule of
    /// range 1 runs as a 3 × 3 rule of another family, and the board takes a moment to follow.
    made: Vec<MadeRule>,
    /// The rule whose birth and survival counts are scaled when the user picks another range or neighbourhood shape.
    /// Always scaling from the same rule keeps rounding errors from adding up.
    source: Option<RangeRule>,
    picture: Option<NeighbourhoodPicture>,
}

/// The texture that shows a neighbourhood's shape, kept until the neighbourhood changes.
struct NeighbourhoodPicture {
    shape: Neighbourhood,
    texture: TextureHandle,
}

impl RangeForm {
    /// The board's `rule` as a range rule (one with a wide neighbourhood), if it is one or the sliders of `self` made
    /// it from one. `None` means that the sliders do not apply.
    pub(super) fn rule(&self, rule: &Rule) -> Option<RangeRule> {
        let made = || self.made.iter().rfind(|made| made.running == *rule).map(|made| made.range_rule.clone());
        rule.range().map(|rule| RangeRule::clone(rule)).or_else(made)
    }

    /// Forgets the rules that the sliders made, so that a 3 × 3 rule among them is no longer shown with sliders.
    pub(crate) fn forget(&mut self) {
        self.made.clear();
    }

    /// Shows the controls for `rule`, which has a wide neighbourhood: its shape and range, its birth and survival
    /// counts, and its states. Each change is sent to the board at once.
    pub(super) fn show(&mut self, scope: &mut Scope<'_>, ui: &mut Ui, rule: &RangeRule) {
        // `self.dragged` keeps the sliders' values during a drag, when the board's rule may lag behind.
        let was_dragging = self.dragged.is_some();
        let shown = self.dragged.take().unwrap_or_else(|| SliderValues::of(rule.clone()));
        let old = shown.rule.clone();
        let SliderValues { rule: mut new, mut intervals } = self.shape(scope, ui, &old).map_or(shown, SliderValues::of);
        self.show_picture(ui, &new);
        let most = new.most_count();
        look::section(ui, "Born with a count");
        new.birth = self.intervals(ui, "Birth", &mut intervals[0], [1, most]);
        look::section(ui, "Survives with a count");
        new.survival = self.intervals(ui, "Survival", &mut intervals[1], [0, most]);
        look::section(ui, "States");
        // If the neighbourhood gives each state a weight of its own, the number of states cannot be changed.
        ui.add_enabled_ui(!new.neighbourhood.weighs_states(), |ui| {
            let states = Slider::new(&mut new.states, 2..=Rule::MOST_STATES).logarithmic(true);
            self.slider(ui, "How many", "States", states).on_hover_text(super::family::DECAY);
        });
        // Note whether a slider is being dragged, so that all the rule changes of one drag can be undone as one step.
        let is_dragging = std::mem::take(&mut self.is_dragging);
        if is_dragging && !was_dragging {
            scope.request(Command::Group(Some("Rule Change")));
        }
        if new != old {
            let running = Rule::new(Family::Range(new.clone().into()));
            // `self.made` keeps the last few rules that the sliders made, so that the sliders stay when the board runs
            // one of those rules.
            self.made.drain(..self.made.len().saturating_sub(8));
            if let Ok(running) = &running {
                self.made.push(MadeRule { range_rule: new.clone(), running: running.clone() });
            }
            scope.set_rule(running);
        }
        if was_dragging && !is_dragging {
            scope.request(Command::Group(None));
        }
        self.dragged = is_dragging.then_some(SliderValues { rule: new, intervals });
    }

    /// Shows the controls for the neighbourhood's shape and range (radius). If the user changed either, returns `rule`
    /// with its counts scaled to the new neighbourhood. Returns `None` if nothing changed or the choice is invalid.
    fn shape(&mut self, scope: &Scope<'_>, ui: &mut Ui, rule: &RangeRule) -> Option<RangeRule> {
        let old = &rule.neighbourhood;
        // Each shape of neighbourhood is known by its `letter` in the rule's notation.
        let mut letter = old.letter();
        let mut range = old.range();
        let name = SHAPES.iter().find(|&&(shape_letter, _)| shape_letter == letter).map(|&(_, name)| name);
        look::row(ui, "Shape", |ui| {
            let list = ComboBox::from_id_salt("shape").width(170.0).height(480.0);
            list.selected_text(name.unwrap_or("As typed")).show_ui(ui, |ui| {
                for &(its, name) in &SHAPES {
                    ui.selectable_value(&mut letter, its, name);
                }
            })
        });
        let (width, height) = scope.status.setting.topology.size();
        // On a finite board, the neighbourhood's range may grow to at most half of the board's width and height.
        let fits = [width, height].into_iter().flatten().map(|side| (side / 2).max(old.range()));
        let most = fits.fold(Neighbourhood::most_range(letter), u32::min);
        ui.add_enabled_ui(name.is_some(), |ui| {
            self.slider(ui, "Range", "Range", Slider::new(&mut range, 1..=most).logarithmic(true))
                .on_hover_text("Birth and survival keep their shares of the neighbourhood");
        });
        if (letter, range) == (old.letter(), old.range()) {
            return None;
        }
        // `self.source` is the rule from which the birth and survival counts are scaled. That rule is kept between
        // changes of the neighbourhood, so that rounding errors do not add up.
        let source = self.source.take().filter(|source| source.rescaled(old.clone()) == *rule);
        let source = self.source.insert(source.unwrap_or_else(|| rule.clone()));
        let neighbourhood = Neighbourhood::named(letter, range.min(most));
        match neighbourhood {
            Ok(neighbourhood) => Some(source.rescaled(neighbourhood)),
            Err(why) => {
                look::complaint(ui, why);
                None
            }
        }
    }

    /// Shows `slider` after the visible `label`, and notes whether it is being dragged. `name` is what a screen reader
    /// says.
    fn slider(&mut self, ui: &mut Ui, label: &str, name: &str, slider: Slider<'_>) -> Response {
        let row = ui.horizontal(|ui| {
            ui.allocate_ui(vec2(66.0, 24.0), |ui| {
                ui.set_min_width(66.0);
                ui.label(label)
            });
            ui.spacing_mut().slider_width = ui.available_width() - 70.0;
            let slider = slider.update_while_editing(false).smart_aim(false).clamping(egui::SliderClamping::Edits);
            ui.name_inputs(name, |ui| ui.add(slider))
        });
        self.is_dragging |= row.inner.dragged();
        row.inner
    }

    /// Shows a From and a To slider for each of the first few `intervals` of neighbour counts, and returns the counts
    /// that all the intervals cover. A slider that passes its partner takes the partner along. `name` is "Birth" or
    /// "Survival", and the sliders run from `least` to `most`.
    fn intervals(
        &mut self,
        ui: &mut Ui,
        name: &str,
        intervals: &mut Vec<[u32; 2]>,
        [least, most]: [u32; 2],
    ) -> CountSet {
        for (number, [first, last]) in (1..=MOST_INTERVALS).zip(&mut *intervals) {
            let name = if number == 1 { name.into() } else { format!("{name} {number}") };
            let span = least.min(*first)..=most.max(*last);
            self.slider(ui, "From", &format!("{name} from"), Slider::new(first, span.clone()));
            *last = *last.max(first);
            self.slider(ui, "To", &format!("{name} to"), Slider::new(last, span));
            *first = *first.min(last);
        }
        if intervals.len() > MOST_INTERVALS {
            look::note(ui, format!("{} more intervals are in the rule's text.", intervals.len() - MOST_INTERVALS));
        }
        if intervals.is_empty() && ui.button(format!("Add {}", name.to_lowercase())).clicked() {
            intervals.push([most / 3, most / 2].map(|count| count.max(least)));
        }
        CountSet::new(intervals.iter().copied())
    }

    /// Shows a picture of the rule's neighbourhood, with a note of the largest count. The texture is made again only
    /// when the neighbourhood changes.
    fn show_picture(&mut self, ui: &mut Ui, rule: &RangeRule) {
        let shape = &rule.neighbourhood;
        let kept = self.picture.take().filter(|picture| picture.shape == *shape);
        let options = TextureOptions { minification: egui::TextureFilter::Linear, ..TextureOptions::NEAREST };
        let draw = || NeighbourhoodPicture {
            shape: shape.clone(),
            texture: ui.ctx().load_texture("neighbourhood", picture(shape), options),
        };
        let texture = &self.picture.insert(kept.unwrap_or_else(draw)).texture;
        let size = texture.resolution_vec2();
        let itself = if rule.weight(0, 0) == 0 { "does not count" } else { "counts" };
        ui.horizontal_top(|ui| {
            let size = size * (PICTURE / size.y).min(1.4 * PICTURE / size.x);
            let image = egui::Image::new((texture.id(), vec2(size.x, size.y))).bg_fill(Color32::from_gray(16));
            ui.add(image.alt_text("The neighbourhood"));
            look::note(
                ui,
                format!(
                    "A count is at most {}. The cell in the middle {itself} itself.",
                    crate::numbers::count(rule.most_count())
                ),
            );
        });
    }
}

/// Draws a neighbourhood as an image. Each cell's weight is a shade of green, or of red if it is negative, and the
/// middle cell is white.
fn picture(shape: &Neighbourhood) -> ColorImage {
    let reach = shape.reach();
    // In a wide neighbourhood, one square of the image covers several cells. It shows the largest of their weights, so
    // that thin lines show at any range.
    let cells_a_side = (2 * reach[0] as usize + 1).div_ceil(MOST_SQUARES);
    let size = reach.map(|reach| (2 * reach as usize + 1).div_ceil(cells_a_side));
    let square = |offset: [i32; 2]| {
        let [x, y] = [0, 1].map(|axis| (offset[axis] + reach[axis] as i32) as usize / cells_a_side);
        y * size[0] + x
    };
    let mut weights = vec![0i32; size[0] * size[1]];
    for (dx, dy) in shape.offsets() {
        let kept = &mut weights[square([dx, dy])];
        *kept = std::cmp::max_by_key(*kept, shape.weight(dx, dy), |weight| weight.abs());
    }
    // A small neighbourhood gets 8 pixels for each square, which leaves room for gaps between the squares.
    let scale = if size[0] <= 41 { 8 } else { 1 };
    let heaviest = weights.iter().map(|weight| weight.abs()).max().unwrap_or(1).max(1);
    let colour = |at: usize| {
        let weight = weights[at];
        let ink = if weight < 0 { Color32::from_rgb(0xff, 0x8f, 0x88) } else { Color32::from_rgb(0x4f, 0xc0, 0xa8) };
        if at == square([0, 0]) {
            Color32::WHITE
        } else if weight == 0 {
            Color32::from_gray(34)
        } else {
            Color32::from_gray(34).lerp_to_gamma(ink, 0.2 + 0.8 * weight.abs() as f32 / heaviest as f32)
        }
    };
    let [width, height] = size.map(|side| side * scale);
    let pixel = |x: usize, y: usize| {
        let is_gap = scale > 1 && (x.is_multiple_of(scale) || y.is_multiple_of(scale));
        if is_gap { Color32::TRANSPARENT } else { colour(y / scale * size[0] + x / scale) }
    };
    ColorImage::new([width, height], (0..width * height).map(|at| pixel(at % width, at / width)).collect())
}
