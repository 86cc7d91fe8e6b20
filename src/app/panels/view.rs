//! The Look page: themes, colours, colouring, pictures for cells, and the few preferences.

use std::path::Path;

use egui::Ui;
use glidefield_document::file_name;
use glidefield_render::{Colouring, Theme, Trails};

use crate::action::Action;
use crate::look;
use crate::scope::{Request, Scope};
use crate::settings::Settings;

/// The action that selects each way of colouring cells, in the order of the variants of `Colouring`.
const ACTIONS: [Action; 4] = [Action::ColourPlain, Action::ColourAge, Action::ColourActivity, Action::ColourEnvelope];

/// Shows the Look page of the side panel: the theme, the colouring of cells, the picture for live cells, what is drawn
/// over the board, and the preferences.
pub(super) fn show(scope: &mut Scope<'_>, ui: &mut Ui) {
    look::section(ui, "Theme");
    let themes = [(Theme::Dark, "Dark"), (Theme::Light, "Light"), (Theme::ColourBlind, "Colour-blind")];
    scope.settings.theme = look::segments(ui, Some(scope.settings.theme), &themes).unwrap_or(scope.settings.theme);
    super::colours::show(scope, ui);

    look::section(ui, "Colour by");
    let colouring = scope.style.colouring;
    let choices = Colouring::ALL.map(|each| (each, each.label()));
    if let Some(colouring) = look::segments(ui, Some(colouring), &choices) {
        scope.request(ACTIONS[colouring as usize]);
    }
    if colouring != Colouring::Plain {
        let meaning = ACTIONS[colouring as usize].tip();
        let side = crate::numbers::count(Trails::SIDE);
        let cost = "This needs every generation, so it is slower and HashLife cannot jump";
        look::note(ui, format!("{meaning}. {cost}. It covers {side} × {side} cells around the view."));
    }

    look::section(ui, "Picture for live cells");
    sprite_choice(scope, ui);

    look::section(ui, "Show");
    ui.columns_const(|[left, right]| {
        scope.checkbox(left, "Grid lines", Action::Grid);
        scope.checkbox(left, "Minimap", Action::Minimap);
        scope.checkbox(left, "Hexagons", Action::Hexagons);
        scope.checkbox(right, "Follow", Action::Follow);
        scope.checkbox(right, "Population graph", Action::Graph);
        scope.checkbox(right, "True colours", Action::TrueColours);
    });

    look::section(ui, "Preferences");
    look::row(ui, "Memory for undo", |ui| {
        let budget = look::number(&mut scope.settings.history_mib).range(Settings::HISTORIES).suffix(" MiB");
        ui.add(budget).on_hover_text("For all tabs together. Past this, the oldest changes can no longer be undone");
    });
    scope.text_button(ui, "Change keys…", Action::Keys);
    ui.checkbox(&mut scope.settings.reopen_tabs, "Open the last tabs again at the start");
    if !scope.golly.is_empty() {
        ui.checkbox(&mut scope.settings.golly_patterns, "List Golly's patterns in the library");
    }
    ui.checkbox(&mut scope.settings.system_dialogs, "Use the system's file dialogs");
}

/// Shows the choice of a picture with which live cells are drawn: none, a built-in one, or the user's own file.
fn sprite_choice(scope: &mut Scope<'_>, ui: &mut Ui) {
    let chosen = scope.sprite.map(|(file, _)| file.clone());
    let choices: Vec<_> = [(None, "none")]
        .into_iter()
        .chain(glidefield_assets::SPRITES.map(|(name, _)| (Some(Path::new(name)), name)))
        .collect();
    if let Some(file) = look::segments(ui, Some(chosen.as_deref()), &choices) {
        scope.request(Request::Sprite(file.map(Path::to_owned)));
    }
    ui.horizontal(|ui| {
        scope.text_button(ui, "Your own…", Action::ChooseSprite);
        let own = chosen.as_deref().filter(|&file| choices.iter().all(|(choice, _)| *choice != Some(file)));
        let name = own.map_or("Shown when zoomed in".into(), file_name);
        ui.add(egui::Label::new(egui::RichText::new(name).small().weak()).truncate());
    });
}
