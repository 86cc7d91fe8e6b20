//! The forecast, which the window calls the live future: what will come of a paste or a selection that is being placed.
//!
//! The document works it out. This module asks for it, and shows its outcome in words, and its ghost, which is a faint
//! picture of the cells some generations ahead.

use std::sync::Arc;

use egui::{DragValue, Label, Painter, RichText, Ui};
use glidefield_document::{Command, Forecast, Held, Prospect};
use glidefield_model::BigPoint;
use glidefield_render::Palette;

use super::floating::Preview;
use super::pointer::dragged;
use super::{Canvas, Drag};
use crate::action::Action;
use crate::scope::Scope;
use crate::settings::Settings;
use crate::thumbnails::texture_of;
use crate::{look, numbers};

#[derive(Default)]
pub(super) struct ForecastOverlay {
    asked: Option<Prospect>,
    shown: Option<ShownForecast>,
}

/// The latest answer, with the picture of its ghost.
struct ShownForecast {
    forecast: Arc<Forecast>,
    picture: Option<Preview>,
}

impl Canvas {
    /// What is being placed, and where its corner is.
    pub(super) fn in_hand(&self, scope: &Scope<'_>) -> Option<(Held, BigPoint)> {
        match (self.landing(), &self.drag, &scope.status.selection) {
            (Some((clip, at)), ..) => Some((Held::Paste(Arc::clone(clip), self.paste_mode), at)),
            (_, Some(Drag::Move { from, to, area, .. }), _) => Some((Held::Selection, dragged(area, from, to))),
            (_, None, Some(area)) if self.nudging && !self.is_pasting() => Some((Held::Selection, area.origin())),
            _ => None,
        }
    }

    pub(crate) fn is_future_current(&self) -> bool {
        let is_shaped = self.paste.as_ref().is_none_or(|paste| paste.floating.is_shaped());
        is_shaped
            && self.future.shown.as_ref().is_some_and(|shown| self.future.asked.as_ref() == Some(&shown.forecast.of))
    }

    /// Asks the document for a new forecast if what is wanted has changed. The last request's area is kept while it
    /// covers the viewport and is at most twice as wide.
    pub(super) fn request_forecast(&mut self, scope: &mut Scope<'_>) {
        let view = self
            .future
            .asked
            .as_ref()
            .map(|asked| &asked.view)
            .filter(|view| view.encloses(&self.visible()) && view.width <= self.visible().width * 2u8);
        let wanted = self.in_hand(scope).filter(|_| scope.settings.future).map(|(held, at)| {
            let view = view.cloned().unwrap_or_else(|| self.camera.visible(self.viewport().map(|side| side * 1.2)));
            Prospect { held, at, ahead: scope.settings.ahead, view }
        });
        if wanted != self.future.asked {
            self.future.asked = wanted.clone();
            scope.request(Command::Foresee(wanted));
        }
    }

    pub(super) fn ghost(&mut self, scope: &Scope<'_>, painter: &Painter) {
        let is_wanted = scope.settings.future && self.in_hand(scope).is_some();
        let Some(latest) = scope.status.forecast.as_ref().filter(|_| is_wanted) else {
            self.future.shown = None;
            return;
        };
        self.future.shown.take_if(|shown| !Arc::ptr_eq(&shown.forecast, latest));
        if self.future.shown.is_none() {
            let picture = latest
                .ghost
                .as_ref()
                .map(|(raster, _)| Preview { texture: texture_of(raster, scope.context), shift: raster.shift });
            self.future.shown = Some(ShownForecast { forecast: Arc::clone(latest), picture });
        }
        if let Some(ShownForecast { forecast, picture: Some(picture) }) = &self.future.shown
            && let Some((_, at)) = &forecast.ghost
        {
            let colour = look::colour(Palette::new(scope.style.theme, &scope.status.setting.rule).ramp[1]);
            self.paint_preview(painter, picture, at, colour.gamma_multiply(0.6));
        }
    }

    pub(super) fn forecast_bar(&self, scope: &mut Scope<'_>, ui: &mut Ui) {
        if scope.settings.future {
            // The width is fixed, so that the bar stays still as the words change.
            ui.set_width(ui.max_rect().width().min(500.0));
        }
        ui.add_space(4.0);
        scope.checkbox(ui, "Future", Action::Future);
        if !scope.settings.future {
            return ui.add_space(4.0);
        }

        let ahead = DragValue::new(&mut scope.settings.ahead).range(Settings::AHEAD).prefix("+");
        let ahead = ui.name_inputs("Generations ahead", |ui| ui.add(ahead.update_while_editing(false)));
        ahead.on_hover_text("The generations that the ghost is ahead (Page Up and Page Down)");
        if let Some(ShownForecast { forecast, .. }) = &self.future.shown {
            let text = RichText::new(numbers::capitalised(forecast.outcome.clone()));

            ui.add_space(4.0);
            ui.add(Label::new(if self.is_future_current() { text } else { text.weak() }).wrap());
        }
    }
}
