//! The Look tab: themes, colouring, pictures for cells, and the few preferences.

use std::path::Path;

use egui::{DragValue, Ui};

use crate::app::settings::Settings;
use crate::app::workspace::file_name;
use crate::app::{Action, App, look};
use crate::document::Command;
use crate::render::{Colouring, Sprite, Theme, Trails};

impl App {
    pub(super) fn look_tab(&mut self, ui: &mut Ui) {
        look::section(ui, "Theme");
        let themes = [(Theme::Dark, "Dark"), (Theme::Light, "Light"), (Theme::ColourBlind, "Colour-blind")];
        self.settings.theme = look::segments(ui, Some(self.settings.theme), &themes).unwrap_or(self.settings.theme);

        look::section(ui, "Colour by");
        if let Some(colouring) =
            look::segments(ui, Some(self.colouring), &Colouring::ALL.map(|each| (each, each.label())))
        {
            self.set_colouring(colouring);
        }
        let meaning = [None, Some(Action::ColourAge), Some(Action::ColourActivity), Some(Action::ColourEnvelope)];
        if let Some(action) = meaning[self.colouring as usize] {
            let side = Trails::SIDE;
            look::note(
                ui,
                format!(
                    "{}. This needs every generation, so it is slower and HashLife cannot jump. It covers {side} × {side} cells around the view.",
                    action.tip()
                ),
            );
        }

        look::section(ui, "Picture for live cells");
        self.sprite_choice(ui);

        look::section(ui, "Show");
        ui.columns_const(|[left, right]| {
            self.checkbox(left, "Grid lines", Action::Grid);
            self.checkbox(left, "Minimap", Action::Minimap);
            self.checkbox(left, "Hexagons", Action::Hexagons);
            self.checkbox(right, "Follow pattern", Action::Follow);
            self.checkbox(right, "Population graph", Action::Graph);
            self.checkbox(right, "True colours", Action::TrueColours);
        });

        look::section(ui, "Preferences");
        look::row(ui, "Memory for undo", |ui| {
            let budget = DragValue::new(&mut self.settings.history_mib).range(Settings::HISTORIES).suffix(" MiB");
            if ui
                .add(budget.update_while_editing(false))
                .on_hover_text("Past this, the oldest history is forgotten")
                .changed()
            {
                self.document.send(Command::SetHistoryBudget(u64::from(self.settings.history_mib) << 20));
            }
        });
        ui.checkbox(&mut self.settings.system_dialogs, "Use the system's file dialogs");
    }

    fn sprite_choice(&mut self, ui: &mut Ui) {
        let chosen = self.sprite.as_ref().map(|(file, _)| file.clone());
        let choices: Vec<_> = [(None, "none")]
            .into_iter()
            .chain(Sprite::BUILT_IN.map(|(name, _)| (Some(Path::new(name)), name)))
            .collect();
        if let Some(file) = look::segments(ui, Some(chosen.as_deref()), &choices) {
            self.choose_sprite(file.map(Path::to_owned));
        }
        ui.horizontal(|ui| {
            self.text_button(ui, "Your own…", Action::ChooseSprite);
            let own = chosen.as_deref().filter(|&file| choices.iter().all(|(choice, _)| *choice != Some(file)));
            ui.add(
                egui::Label::new(
                    egui::RichText::new(own.map_or("Shown when zoomed in".into(), file_name)).small().weak(),
                )
                .truncate(),
            );
        });
    }
}
