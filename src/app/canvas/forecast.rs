//! The live future of what is in hand: asking the document for it, and showing its ghost and its outcome.

use std::sync::Arc;

use egui::{DragValue, Label, Painter, RichText, Ui};
use glidefield_document::{Command, Forecast, Held, Prospect};
use glidefield_model::BigPoint;
use glidefield_render::Palette;

use super::floating::Preview;
use super::pointer::dragged;
use super::{Canvas, Drag};
use crate::settings::Settings;
use crate::thumbnails::texture_of;
use crate::{Action, Scope, look, numbers};

#[derive(Default)]
pub(super) struct ForecastOverlay {
    asked: Option<Prospect>,
    /// The latest answer, with the picture of its ghost.
    shown: Option<(Arc<Forecast>, Option<Preview>)>,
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
        is_shaped && self.future.shown.as_ref().is_some_and(|(shown, _)| self.future.asked.as_ref() == Some(&shown.of))
    }

    pub(super) fn ask_future(&mut self, scope: &mut Scope<'_>) {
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
        let latest = scope.status.forecast.as_ref().filter(|_| is_wanted);
        self.future.shown = latest.map(|latest| {
            self.future.shown.take().filter(|(shown, _)| Arc::ptr_eq(shown, latest)).unwrap_or_else(|| {
                let picture =
                    latest.ghost.as_ref().map(|(raster, _)| (texture_of(raster, scope.context), raster.shift));
                (Arc::clone(latest), picture)
            })
        });
        if let Some((forecast, Some(picture))) = &self.future.shown
            && let Some((_, at)) = &forecast.ghost
        {
            let colour = look::colour(Palette::new(scope.style.theme, &scope.status.setting.rule).ramp[1]);
            self.paint_preview(painter, picture, at, colour.gamma_multiply(0.6));
        }
    }

    pub(super) fn future_bar(&self, scope: &mut Scope<'_>, ui: &mut Ui) {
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
        if let Some((forecast, _)) = &self.future.shown {
            let text = RichText::new(numbers::capitalised(forecast.outcome.clone()));

            ui.add_space(4.0);
            ui.add(Label::new(if self.is_future_current() { text } else { text.weak() }).wrap());
        }
    }
}
