//! The dialog that specifies a picture or an animation.

use egui::{DragValue, Ui};

use super::{Purpose, buttons, title};
use crate::app::canvas::Canvas;
use crate::app::{Request, Scope, look};
use crate::document::Status;
use crate::export::{Film, Shot};

pub(in crate::app) struct ExportForm {
    animated: bool,
    selection: bool,
    /// The longest side of a picture of the selection, in pixels.
    side: u32,
    frames: u32,
    step: u64,
    rate: u16,
}

impl ExportForm {
    pub fn new(animated: bool, status: &Status) -> Self {
        let (selection, side) = (status.selection.is_some(), if animated { 640 } else { 1600 });
        Self { animated, selection, side, frames: 60, step: 1, rate: 15 }
    }
}

pub(super) fn show(scope: &mut Scope<'_>, ui: &mut Ui, canvas: &Canvas, form: &mut ExportForm) -> bool {
    title(ui, if form.animated { "Export an animation" } else { "Export a picture" });
    if scope.status.selection.is_some() {
        form.selection = look::segments(ui, Some(form.selection), &[(false, "The view"), (true, "The selection")])
            .unwrap_or(form.selection);
    }
    let number =
        |ui: &mut Ui, label: &str, value: DragValue<'_>| look::row(ui, label, |ui| ui.add_sized([110.0, 24.0], value));
    let mut shot = Shot {
        camera: canvas.camera.clone(),
        size: canvas.viewport().map(|side| (side as u32).clamp(1, Shot::LONGEST)),
        style: scope.style,
        sprite: scope.sprite.map(|(_, sprite)| sprite.clone()),
    };
    if let Some(area) = scope.status.selection.as_ref().filter(|_| form.selection) {
        let side = DragValue::new(&mut form.side).range(16..=Shot::LONGEST).suffix(" pixels");
        number(ui, "Longest side, at most", side);
        shot.crop_to(area, form.side);
    }
    if form.animated {
        number(ui, "Frames", DragValue::new(&mut form.frames).range(1..=Film::MOST_FRAMES));
        number(ui, "Generations a frame", DragValue::new(&mut form.step).range(1..=1u64 << 50));
        number(ui, "Frames a second", DragValue::new(&mut form.rate).range(1..=50));
    }
    let kind = if form.animated { "A GIF that starts at this generation" } else { "A PNG" };
    look::note(ui, format!("{kind}, {} × {} pixels, in the colours of the window.", shot.size[0], shot.size[1]));
    let pressed = buttons(ui, &["Export…", "Cancel"], false);
    if pressed == Some(0) {
        let step = num_bigint::BigUint::from(form.step);
        let film = form.animated.then(|| Film { generations: &step * (form.frames - 1), step, rate: form.rate });
        scope.request(Request::Choose(Purpose::Export(Box::new((shot, film)))));
    }
    pressed.is_some()
}
