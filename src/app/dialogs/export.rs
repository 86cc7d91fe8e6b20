//! The dialog that specifies a picture or an animation.

use egui::{DragValue, Rect, Sense, Ui, Vec2};
use glidefield_document::{Call, CallReply, Command, DocumentStatus};
use glidefield_engine::View;
use glidefield_render::Picture;
use glidefield_render::export::{Animation, Shot};

use super::{buttons, title};
use crate::canvas::Canvas;
use crate::file_purpose::{ExportSpec, FilePurpose};
use crate::look;
use crate::scope::{Request, Scope};

/// The part of the board that is exported.
#[derive(Clone, Copy, PartialEq)]
enum Subject {
    View,
    Pattern,
    Selection,
}

pub(crate) struct ExportForm {
    animated: bool,
    subject: Subject,
    /// The longest side, in pixels, of a picture of the pattern or the selection.
    side: u32,
    /// The width, in cells, of the margin around the exported pattern or selection.
    margin: u32,
    /// The latest picture for the preview.
    picture: Option<Box<Picture>>,
    /// The area and scale of the preview picture that the document was last asked for.
    asked: Option<View>,
    /// The channel on which the requested preview picture will arrive. `None` if no request is pending.
    reply: Option<CallReply<Picture>>,
    frames: u32,
    /// The generations between two frames of an animation.
    step: u64,
    /// The frames a second at which an animation plays.
    rate: u16,
}

impl ExportForm {
    /// The starting values of the export dialog: for a GIF if `animated`, and otherwise for a PNG. The selection is
    /// exported if there is one, and otherwise the view.
    pub(crate) fn new(animated: bool, status: &DocumentStatus) -> Self {
        let subject = if status.selection.is_some() { Subject::Selection } else { Subject::View };
        let side = if animated { 640 } else { 1600 };
        Self {
            animated,
            subject,
            side,
            margin: 2,
            picture: None,
            asked: None,
            reply: None,
            frames: 60,
            step: 1,
            rate: 15,
        }
    }

    /// Draws a small preview of the picture that `shot` describes. Asks the document for new cells when the previewed
    /// area has changed or the board has run on, with one request pending at a time. `shot` holds the exported
    /// picture's camera, size in pixels and style.
    fn preview(&mut self, scope: &mut Scope<'_>, ui: &mut Ui, shot: &Shot) {
        let height = look::list_height(ui, 170.0).min(ui.ctx().content_rect().height() / 4.0);
        let (room, response) = ui.allocate_exact_size(egui::vec2(ui.available_width(), height), Sense::hover());
        response.widget_info(|| egui::WidgetInfo::labeled(egui::Role::Image, true, "Preview"));
        let size = Vec2::from(shot.size.map(|side| side as f32));
        let points = (room.size() / size).min_elem();
        let rect = Rect::from_center_size(room.center(), size * points);
        let pixels = f64::from(points * ui.pixels_per_point());
        let mut camera = shot.camera.clone();
        camera.zoom_about([0.0; 2], camera.zoom() + pixels.log2());
        match self.reply.as_ref().and_then(|reply| reply.try_recv().ok()) {
            Some(Ok(picture)) => {
                self.picture = Some(Box::new(picture));
                self.reply = None;
            }
            Some(Err(error)) => {
                self.picture = None;
                self.reply = None;
                scope.request(Request::Error(error.to_string()));
            }
            None => {}
        }
        let view = camera.view(shot.size.map(|side| f64::from(side) * pixels), 2.0);
        let is_old =
            self.picture.as_ref().is_some_and(|picture| picture.setting.generation < scope.status.setting.generation);
        if self.reply.is_none() && (self.asked.replace(view.clone()).as_ref() != Some(&view) || is_old) {
            let (call, reply) = Call::new(move |board| board.picture(view.clone()));
            scope.request(Command::Call(call));
            self.reply = Some(reply);
        }
        if let Some(graphics) = scope.graphics {
            graphics.board(&ui.painter_at(rect), rect, self.picture.as_deref(), scope.status, &camera, &shot.style);
        }
        ui.painter().rect_stroke(rect, 0.0, ui.visuals().window_stroke, egui::StrokeKind::Outside);
    }
}

/// Shows the dialog for exporting a PNG or a GIF, with a preview. Its Export button goes on to ask for a file. Returns
/// true when the dialog should close.
pub(super) fn show(scope: &mut Scope<'_>, ui: &mut Ui, canvas: &Canvas, form: &mut ExportForm) -> bool {
    title(ui, if form.animated { "Export an animation" } else { "Export a picture" });
    let subjects =
        [(Subject::View, "The view"), (Subject::Pattern, "The pattern"), (Subject::Selection, "The selection")];
    let offered = &subjects[..2 + usize::from(scope.status.selection.is_some())];
    form.subject = look::segments(ui, Some(form.subject), offered).unwrap_or(form.subject);
    let number =
        |ui: &mut Ui, label: &str, value: DragValue<'_>| look::row(ui, label, |ui| ui.add_sized([110.0, 24.0], value));
    let mut shot = Shot {
        camera: canvas.camera.clone(),
        size: canvas.viewport().map(|side| (side as u32).clamp(1, Shot::LONGEST)),
        style: scope.style,
        sprite: scope.sprite.map(|(_, sprite)| sprite.clone()),
        overlay: Default::default(),
    };
    let area = match form.subject {
        Subject::View => None,
        Subject::Pattern => scope.status.census.bounds.clone().or_else(|| scope.status.area()),
        Subject::Selection => scope.status.selection.clone(),
    };
    if let Some(area) = area {
        let side = DragValue::new(&mut form.side).range(16..=Shot::LONGEST).suffix(" pixels");
        number(ui, "Longest side, at most", side);
        number(ui, "Margin", DragValue::new(&mut form.margin).range(0..=1_000_000).suffix(" cells"));
        shot.crop_to(&area.grown(form.margin), form.side);
    }
    if form.animated {
        number(ui, "Frames", DragValue::new(&mut form.frames).range(1..=Animation::MOST_FRAMES));
        number(ui, "Generations a frame", DragValue::new(&mut form.step).range(1..=1u64 << 50));
        number(ui, "Frames a second", DragValue::new(&mut form.rate).range(1..=50));
    }
    form.preview(scope, ui, &shot);
    let kind = if form.animated { "A GIF that starts at this generation" } else { "A PNG" };
    look::note(ui, format!("{kind}, {} × {} pixels, in the colours of the window.", shot.size[0], shot.size[1]));
    let pressed = buttons(ui, &["Export…", "Cancel"], false);
    if pressed == Some(0) {
        let step = num_bigint::BigUint::from(form.step);
        let animation = form.animated.then(|| Animation {
            generations: &step * (form.frames - 1),
            step,
            rate: form.rate,
            motion: Default::default(),
        });
        scope.request(Request::Choose(FilePurpose::Export(Box::new(ExportSpec { shot, animation }))));
    }
    pressed.is_some()
}
