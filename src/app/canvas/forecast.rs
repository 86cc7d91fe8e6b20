//! The forecast, which the window calls the live future: what will come of a paste or a selection that is being placed.
//!
//! The document works it out. This module asks for it, and shows its outcome in words, and its ghost, which is a faint
//! picture of the cells some generations ahead.

use std::sync::Arc;

use egui::{Label, Painter, RichText, Ui};
use glidefield_document::{Command, Forecast, Held, Prospect};
use glidefield_model::BigPoint;
use glidefield_render::Palette;

use super::floating::Preview;
use super::pointer::dragged;
use super::{Canvas, Drag};
use crate::scope::Scope;
use crate::{look, numbers};

/// The state of the forecast: a preview of what a paste or a moved selection will become.
#[derive(Default)]
pub(super) struct ForecastOverlay {
    /// The forecast (a preview of what a paste will become) that the document was last asked for, or `None` if none is
    /// wanted.
    asked: Option<Prospect>,
    shown: Option<ShownForecast>,
}

/// The document's latest forecast of what a paste will become, with a texture of the cells that it predicts.
struct ShownForecast {
    forecast: Arc<Forecast>,
    picture: Option<Preview>,
}

impl Canvas {
    /// What the user is positioning (a paste, or a selection that is being dragged or moved with the arrow keys), and
    /// the cell under its top left corner. `None` if nothing is being positioned, or only a find that replaces the
    /// cells under it, and so has nothing to react with.
    pub(super) fn in_hand(&self, scope: &Scope<'_>) -> Option<(Held, BigPoint)> {
        if self.is_showing_replacement() {
            return None;
        }
        match (self.landing(), &self.drag, &scope.status.selection) {
            (Some((clip, at)), ..) => Some((Held::Paste(Arc::clone(clip), self.landing_mode()), at)),
            (_, Some(Drag::Move { from, to, area, .. }), _) => Some((Held::Selection, dragged(area, from, to))),
            (_, None, Some(area)) if self.nudging && !self.is_pasting() => Some((Held::Selection, area.origin())),
            _ => None,
        }
    }

    /// Whether the forecast on show answers the latest request, and the picture of any paste is up to date too. The
    /// forecast (`self.future`) previews what a paste or a moved selection will become.
    pub(crate) fn is_future_current(&self) -> bool {
        let is_shaped = self.paste.as_ref().is_none_or(|paste| paste.floating.is_shaped());
        is_shaped
            && self.future.shown.as_ref().is_some_and(|shown| self.future.asked.as_ref() == Some(&shown.forecast.of))
    }

    /// Asks the document to forecast what the paste or the moved selection will become, if the request differs from the
    /// last one. The last request's area of the board is reused while it covers the viewport and is at most twice as
    /// wide, so that a small pan starts no new forecast. No forecast is wanted if nothing is being positioned, or if
    /// the forecast is turned off (`settings.future`).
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

    /// Draws the ghost: a faint picture of the cells that the forecast predicts for the paste or the moved selection.
    /// The texture is made again only when a new forecast has come, and is dropped when no forecast is wanted. A
    /// forecast is wanted while it is turned on (`settings.future`) and something is being positioned (`in_hand`).
    pub(super) fn ghost(&mut self, scope: &Scope<'_>, painter: &Painter) {
        let is_wanted = scope.settings.future && self.in_hand(scope).is_some();
        let Some(latest) = scope.status.forecast.as_ref().filter(|_| is_wanted) else {
            self.future.shown = None;
            return;
        };
        self.future.shown.take_if(|shown| !Arc::ptr_eq(&shown.forecast, latest));
        if self.future.shown.is_none() {
            let picture = latest.ghost.as_ref().map(|(raster, _)| Preview::of(raster, scope.context));
            self.future.shown = Some(ShownForecast { forecast: Arc::clone(latest), picture });
        }
        if let Some(ShownForecast { forecast, picture: Some(picture) }) = &self.future.shown
            && let Some((_, at)) = &forecast.ghost
        {
            let colour = Palette::new(scope.style.theme, &scope.status.setting.rule).ramp[1];
            let colour = look::colour(scope.settings.colours.of(scope.style.theme).ghost.unwrap_or(colour));
            self.paint_preview(painter, picture, at, colour.gamma_multiply(0.6));
        }
    }

    /// Fills the bar of the forecast: the cell under the top left `corner` of the paste or the moved selection, and
    /// then the outcome in words, which are faint while they are out of date.
    pub(super) fn forecast_bar(&self, scope: &Scope<'_>, ui: &mut Ui, corner: &BigPoint) {
        if scope.settings.future {
            // A fixed width keeps the bar still as its text changes.
            ui.set_width(ui.max_rect().width().min(620.0));
        }
        let place = RichText::new(format!(" At {} ", numbers::place(corner))).size(13.0).color(look::accent(ui));
        ui.label(place).on_hover_text("The cell under the top left corner");
        if let Some(ShownForecast { forecast, .. }) = &self.future.shown {
            let text = RichText::new(numbers::capitalised(numbers::with_commas(&forecast.outcome))).size(13.0);
            ui.add(Label::new(if self.is_future_current() { text } else { text.weak() }).wrap());
        }
    }
}
