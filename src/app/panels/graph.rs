//! The graph of population against generation.

use egui::Ui;
use egui_plot::{AxisHints, GridInput, GridMark, HoverPosition, Line, Plot, VLine};
use num_traits::ToPrimitive;

use crate::action::Action;
use crate::scope::Scope;
use crate::{look, numbers};

/// The most data points that are plotted, which is enough for a graph as wide as a screen.
const POINTS: usize = 1500;

/// The tick marks for a graph's axis from `low` to `high`. They divide it into at most about `most` intervals, and
/// stand at whole multiples of 1, 2 or 5 times a power of ten. None is below `floor`.
fn marks(GridInput { bounds: (low, high), .. }: GridInput, most: f64, floor: f64) -> Vec<GridMark> {
    let least = ((high - low) / most).max(1.0);
    let power = 10f64.powf(least.log10().floor());
    let step_size =
        [1.0, 2.0, 5.0].map(|times| times * power).into_iter().find(|&step| step >= least).unwrap_or(10.0 * power);
    let first = (low.max(floor) / step_size).ceil();
    let mark = |at: u8| GridMark { value: (first + f64::from(at)) * step_size, step_size };
    (0..=most as u8).map(mark).filter(|mark| mark.value <= high).collect()
}

/// The tick marks for a logarithmic axis, whose values are powers of ten. Over a short range they stand at round
/// populations, and otherwise at whole powers.
fn log_marks(input: GridInput, most: f64) -> Vec<GridMark> {
    let low = input.bounds.0;
    let high = input.bounds.1;
    if high - low >= 2.0 {
        return marks(input, most, 0.0);
    }
    let mut populations: Vec<f64> = if high - low < 1.0 {
        let plain = GridInput { bounds: (10f64.powf(low), 10f64.powf(high)), ..input };
        marks(plain, most, 1.0).iter().map(|mark| mark.value).collect()
    } else {
        [1.0, 3.0, 10.0, 30.0, 100.0, 300.0].map(|times| times * 10f64.powf(low.floor())).into()
    };
    populations.retain(|population| *population >= 1.0 && (low..=high).contains(&population.log10()));
    populations
        .iter()
        .map(|population| GridMark { value: population.log10(), step_size: (high - low) / most })
        .collect()
}

/// Writes a number for the graph: in full below ten million, and otherwise with a power of ten.
fn figure(value: f64) -> String {
    // A power of ten that comes back from its logarithm may be a little short, and would be cut to 9.999.
    numbers::rounded(value * (1.0 + 1e-12), 7)
}

/// Shows the graph of population against generation. A vertical line marks the present generation, if the user has gone
/// back from the latest.
pub(crate) fn show(scope: &mut Scope<'_>, ui: &mut Ui) {
    ui.spacing_mut().interact_size.y = 20.0;
    ui.spacing_mut().button_padding.y = 1.0;
    ui.spacing_mut().item_spacing.y = 2.0;
    look::row(ui, "Population", |ui| {
        scope.text_button(ui, "Export CSV…", Action::ExportGraph);
        scope.checkbox(ui, "Log scale", Action::LogGraph);
    });
    let is_log = scope.settings.log_graph;
    let population = move |height: f64| if is_log { 10f64.powf(height) } else { height };
    let mut points = scope.status.series.points(POINTS);
    if is_log {
        // An empty board has no logarithm, and so has no point.
        points.retain(|point| point[1] > 0.0);
        for point in &mut points {
            point[1] = point[1].log10();
        }
    }
    let reading = move |position: &HoverPosition<'_>| {
        let HoverPosition::NearDataPoint { position, .. } = position else { return None };
        Some(format!("{} cells at generation {}", figure(population(position.y)), figure(position.x)))
    };
    let earliest = points.iter().map(|point| point[0]).fold(0.0, f64::min);
    let least = points.iter().map(|point| point[1]).reduce(f64::min);
    let greatest = points.iter().map(|point| point[1]).reduce(f64::max);
    let line = Line::new("Population", points).color(look::accent(ui)).width(1.5);
    let axis = |axis: AxisHints<'static>| {
        let axis = axis.label_spacing(1.0..=2.0);
        vec![axis.tick_label_color(ui.visuals().weak_text_color()).tick_label_font(egui::FontId::proportional(11.5))]
    };
    let setting = &scope.status.setting;
    let is_marked = setting.generation < scope.status.timeline.1 || setting.generation_offset != 0u8.into();
    let cursor = setting
        .signed_generation()
        .to_f64()
        .filter(|_| is_marked)
        .map(|now| VLine::new("Now", now).color(ui.visuals().text_color()));
    let across = f64::from(ui.available_width() / 110.0);
    let down = f64::from(ui.available_height() / 20.0).max(2.0);
    Plot::new("population")
        .custom_x_axes(axis(AxisHints::new_x().formatter(|mark, _| figure(mark.value))))
        .custom_y_axes(axis(
            AxisHints::new_y().formatter(move |mark, _| figure(population(mark.value))).min_thickness(44.0),
        ))
        .x_grid_spacer(move |input| marks(input, across, earliest))
        .y_grid_spacer(move |input| {
            let step_size = (input.bounds.1 - input.bounds.0) / down;
            let round = if is_log { log_marks(input, down) } else { marks(input, down, 0.0) };
            if round.len() > 1 || least == greatest {
                return round;
            }
            // One mark gives no scale, so a low plot marks its extremes instead.
            least.into_iter().chain(greatest).map(|value| GridMark { value, step_size }).collect()
        })
        .grid_spacing(1.0..=30.0)
        .grid_color(ui.visuals().window_stroke.color)
        .set_margin_fraction(egui::vec2(0.02, 0.1))
        .label_formatter(reading)
        .show_background(false)
        .sense(egui::Sense::hover())
        .allow_zoom(false)
        .allow_scroll(false)
        .allow_drag(false)
        .allow_axis_zoom_drag(false)
        .allow_boxed_zoom(false)
        .show(ui, |plot| {
            plot.line(line);
            if let Some(cursor) = cursor {
                plot.vline(cursor);
            }
        });
}
