//! The graph of population against generation.

use egui::Ui;
use egui_plot::{AxisHints, GridInput, GridMark, HoverPosition, Line, Plot, VLine};
use num_traits::ToPrimitive;

use crate::action::Action;
use crate::look;
use crate::scope::Scope;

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

/// Writes a number for the graph: in full below ten million, and otherwise with a power of ten.
fn figure(value: f64) -> String {
    if value.abs() < 1e7 { format!("{value:.0}") } else { format!("{value:.3e}") }
}

/// The tooltip for the data point near the pointer, or `None` if no point is near.
fn reading(position: &HoverPosition<'_>) -> Option<String> {
    let HoverPosition::NearDataPoint { position, .. } = position else { return None };
    Some(format!("{} cells at generation {}", figure(position.y), figure(position.x)))
}

/// Shows the graph of population against generation. A vertical line marks the present generation, if the user has gone
/// back from the latest.
pub(crate) fn show(scope: &mut Scope<'_>, ui: &mut Ui) {
    look::row(ui, "Population by generation", |ui| scope.text_button(ui, "Export CSV…", Action::ExportGraph));
    let points = scope.status.series.points(POINTS);
    let earliest = points.iter().map(|point| point[0]).fold(0.0, f64::min);
    let line = Line::new("Population", points).color(look::accent(ui)).width(1.5);
    let axis = |axis: AxisHints<'static>| {
        let axis = axis.formatter(|mark, _| figure(mark.value)).label_spacing(1.0..=2.0);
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
    Plot::new("population")
        .custom_x_axes(axis(AxisHints::new_x()))
        .custom_y_axes(axis(AxisHints::new_y().min_thickness(44.0)))
        .x_grid_spacer(move |input| marks(input, across, earliest))
        .y_grid_spacer(|input| marks(input, 5.0, 0.0))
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
