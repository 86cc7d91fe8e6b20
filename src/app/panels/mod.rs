//! The panels around the board.

mod board;
mod graph;
mod neighbourhoods;
mod patterns;
mod puzzle;
mod rule;
mod transport;
mod view;

use egui::{Align, Label, Layout, RichText, ScrollArea, Ui};
use num_bigint::BigUint;
use num_traits::ToPrimitive;

pub(super) use rule::rule_name;

use super::{App, look, numbers};
use board::BoardForm;
use rule::RuleForm;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Tab {
    #[default]
    Board,
    Rule,
    Patterns,
    Look,
}

/// What has been typed or chosen in the panels, and is not yet the document's.
#[derive(Default)]
pub(super) struct SidePanel {
    pub tab: Tab,
    /// Whether the tab's text field should take the keyboard.
    pub focus: bool,
    board: BoardForm,
    rule: RuleForm,
    query: String,
    /// The generation at which the timeline's handle is being held.
    scrubbing: Option<BigUint>,
}

impl App {
    pub(super) fn side_panel(&mut self, ui: &mut Ui) {
        look::panel(ui, 14, 10).show(ui, |ui| {
            ui.add(Label::new(RichText::new(self.name()).heading()).truncate());
            look::card(ui).show(ui, |ui| self.counts(ui));
            ui.add_space(2.0);
            let tabs = [(Tab::Board, "Board"), (Tab::Rule, "Rule"), (Tab::Patterns, "Patterns"), (Tab::Look, "Look")];
            self.panel.tab = look::segments(ui, Some(self.panel.tab), &tabs).unwrap_or(self.panel.tab);
        });
        ui.add_space(-12.0);
        let tab = match self.panel.tab {
            Tab::Board => Self::board_tab,
            Tab::Rule => Self::rule_tab,
            Tab::Look => Self::look_tab,
            Tab::Patterns => return drop(look::panel(ui, 14, 6).show(ui, |ui| self.patterns_tab(ui))),
        };
        let area = ScrollArea::vertical().id_salt(self.panel.tab as u8).auto_shrink(false);
        area.show(ui, |ui| look::panel(ui, 14, 4).show(ui, |ui| tab(self, ui)));
    }

    fn counts(&self, ui: &mut Ui) {
        let status = &self.status;
        let line = |ui: &mut Ui, name: &str, value: String, tip: &dyn Fn() -> String| {
            let row = ui.horizontal(|ui| {
                let name = ui.weak(name).id;
                ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
                    ui.label(RichText::new(value).size(16.0)).labelled_by(name)
                });
            });
            row.response.on_hover_ui(|ui| drop(ui.label(tip())));
        };
        (ui.spacing_mut().interact_size.y, ui.spacing_mut().item_spacing.y) = (20.0, 2.0);
        let (generation, differing) = (&status.setting.generation, &status.census.differing);
        line(ui, "Generation", numbers::brief(generation, 15), &|| numbers::grouped(generation));
        match &status.census.population {
            Some(population) => {
                line(ui, "Population", numbers::brief(population, 15), &|| numbers::grouped(population))
            }
            None => line(ui, "Population", format!("infinite, {} dead", numbers::brief(differing, 6)), &|| {
                format!(
                    "The background is live. {} cells differ from it, and those are drawn.",
                    numbers::grouped(differing)
                )
            }),
        }
        let cells = status.area().and_then(|area| (area.width * area.height).to_f64()).unwrap_or(0.0);
        let speed = if status.rate > 0.0 { numbers::rate(cells * status.rate) } else { "0".into() };
        line(ui, "Cells a second", speed, &|| {
            let rate = numbers::rate(status.rate);
            format!(
                "{rate} generations a second, times the area of the board, or of the pattern if the board has no edge"
            )
        });
    }
}
