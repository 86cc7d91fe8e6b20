//! The panels around the board. This file has the side panel, with its counts and its pages.
//!
//! A panel keeps only what has been typed or chosen in it. It reads all else from a `Scope`, and never touches a
//! document.

mod blocks;
mod board;
mod census;
mod colours;
mod family;
pub(crate) mod find;
mod findings;
pub(crate) mod graph;
mod info;
mod lattice;
mod letters;
mod neighbourhoods;
mod patterns;
mod puzzle;
mod range;
mod rule;
pub(crate) mod search;
pub(crate) mod transport;
mod triangles;
mod view;

use board::BoardForm;
use egui::{Align, Layout, RichText, ScrollArea, Ui};
use glidefield_document::DocumentStatus;
use glidefield_format::Rules;
use info::InfoForm;
use num_traits::ToPrimitive;
use patterns::Browser;
use rule::RuleForm;

use crate::page::Page;
use crate::scope::Scope;
use crate::{look, numbers};

const PAGES: &[(Page, &str)] = &[
    (Page::Board, "Board"),
    (Page::Rule, "Rule"),
    (Page::Patterns, "Patterns"),
    (Page::Info, "Info"),
    (Page::Look, "Look"),
];

/// The side panel's own state: what has been typed or chosen but not yet sent to the document.
pub(super) struct SidePanel {
    board: BoardForm,
    rule: RuleForm,
    info: InfoForm,
    pub patterns: Browser,
}

impl SidePanel {
    /// Makes the side panel. `rules` finds the `.rule` files that the pattern library's files
    /// may need.
    pub(crate) fn new(context: &egui::Context, rules: Rules) -> Self {
        let patterns = Browser::new(context, rules);
        Self { board: BoardForm::default(), rule: RuleForm::default(), info: InfoForm::default(), patterns }
    }

    /// Gives the main text field of `page` the keyboard focus.
    pub(crate) fn focus(&mut self, page: Page) {
        self.rule.focus = page == Page::Rule;
        self.patterns.focus = page == Page::Patterns;
        self.info.focus = page == Page::Info;
    }

    /// Makes the Rule page scroll to its table of neighbourhoods, and leave the keyboard to the board.
    pub(crate) fn show_table(&mut self) {
        self.rule.focus = false;
        self.rule.wants_table = true;
    }

    /// Shows the side panel: the generation and population, the buttons that choose a page, and the chosen page.
    pub(crate) fn show(&mut self, scope: &mut Scope<'_>, ui: &mut Ui) {
        look::panel(ui, 14, 10).show(ui, |ui| {
            look::card(ui).show(ui, |ui| counts(scope, ui));
            ui.add_space(2.0);
            let page = &mut scope.settings.page;
            *page = look::segments(ui, Some(*page), PAGES).unwrap_or(*page);
        });
        ui.add_space(-12.0);
        let area = ScrollArea::vertical().id_salt(scope.settings.page as u8).auto_shrink(false);
        let scrolling = |ui: &mut Ui, contents: &mut dyn FnMut(&mut Ui)| {
            area.show(ui, |ui| look::panel(ui, 14, 4).show(ui, contents));
        };
        match scope.settings.page {
            Page::Board => scrolling(ui, &mut |ui| board::show(scope, ui, &mut self.board, &mut self.rule)),
            Page::Rule => scrolling(ui, &mut |ui| self.rule.show(scope, ui)),
            Page::Patterns => drop(look::panel(ui, 14, 6).show(ui, |ui| self.patterns.show(scope, ui))),
            Page::Info => scrolling(ui, &mut |ui| {
                findings::card(scope, ui);
                self.info.show(scope, ui);
            }),
            Page::Look => scrolling(ui, &mut |ui| view::show(scope, ui)),
        }
    }
}

/// The board's population in a few characters. `…` while it is being counted.
fn population(status: &DocumentStatus, most_digits: usize) -> String {
    match &status.census.population {
        _ if status.counting => "…".into(),
        Some(population) => numbers::brief(population, most_digits),
        None => format!("infinite, {} dead", numbers::brief(&status.census.differing, 6)),
    }
}

/// Shows the generation, the population and, if the window is tall enough, the cells stepped each second. Tooltips give
/// the counts in full.
fn counts(scope: &Scope<'_>, ui: &mut Ui) {
    let status = scope.status;
    let line = |ui: &mut Ui, name: &str, value: String, tip: &dyn Fn() -> String| {
        let row = ui.horizontal(|ui| {
            let name = ui.weak(name).id;
            ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
                ui.label(RichText::new(value).size(16.0)).labelled_by(name)
            });
        });
        row.response.on_hover_ui(|ui| drop(ui.label(tip())));
    };
    ui.spacing_mut().interact_size.y = 20.0;
    ui.spacing_mut().item_spacing.y = 2.0;
    let generation = &status.setting.signed_generation();
    let name = if status.playing && status.backwards { "Generation, backwards" } else { "Generation" };
    // `differing` is the number of cells whose state differs from that of empty space. That number is shown when empty
    // space is live, since the population is then infinite.
    let differing = &status.census.differing;
    line(ui, name, numbers::signed(generation, 15), &|| numbers::signed(generation, usize::MAX));
    line(ui, "Population", population(status, 15), &|| match &status.census.population {
        _ if status.counting => "This generation has not been counted yet.".into(),
        Some(population) => numbers::grouped(population),
        None => {
            format!(
                "The background is live. {} cells differ from it, and those are drawn.",
                numbers::grouped(differing)
            )
        }
    });
    if ui.ctx().content_rect().height() < 640.0 {
        return;
    }
    let cells = status.area().and_then(|area| (area.width * area.height).to_f64()).unwrap_or(0.0);
    let speed = if status.rate > 0.0 { numbers::rate(cells * status.rate) } else { "0".into() };
    line(ui, "Cells a second", speed, &|| {
        let rate = numbers::rate(status.rate);
        format!("{rate} generations a second, times the area of the board, or of the pattern if the board has no edge")
    });
}
