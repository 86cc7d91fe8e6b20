//! The graph of population against generation.

use egui::Ui;
use egui_plot::{GridMark, Line, Plot};

use crate::app::{Action, App, look};

/// Enough points for a graph as wide as a screen.
const POINTS: usize = 1500;

fn tick(GridMark { value, .. }: GridMark, _: &std::ops::RangeInclusive<f64>) -> String {
    match value {
        _ if value < 0.0 || value.fract() != 0.0 => String::new(),
        ..1e7 => format!("{value:.0}"),
        _ => format!("{value:.2e}"),
    }
}

impl App {
    pub(in crate::app) fn graph(&mut self, ui: &mut Ui) {
        look::row(ui, "Population by generation", |ui| self.text_button(ui, "Export CSV…", Action::ExportGraph));
        let line = Line::new("Population", self.status.series.points(POINTS)).color(look::accent(ui)).width(1.5);
        ui.style_mut().text_styles.insert(egui::TextStyle::Body, egui::FontId::proportional(11.5));
        let plot = Plot::new("population")
            .sense(egui::Sense::hover())
            .show_background(false)
            .grid_color(ui.visuals().window_stroke.color);
        let plot = plot
            .x_axis_formatter(tick)
            .y_axis_formatter(tick)
            .y_axis_min_width(44.0)
            .allow_zoom(false)
            .allow_scroll(false);
        plot.allow_drag(false).allow_axis_zoom_drag(false).allow_boxed_zoom(false).show(ui, |plot| plot.line(line));
    }
}
