//! The dialog that specifies a picture or an animation, beside a preview of its first frame.

use std::sync::mpsc::Receiver;

use egui::{DragValue, Rect, Sense, Ui, Vec2};
use glidefield_analysis::{Identity, budget_for, identify};
use glidefield_document::{Call, CallReply, Command, DocumentStatus};
use glidefield_engine::View;
use glidefield_model::{Bounds, Pattern};
use glidefield_render::Picture;
use glidefield_render::export::{Animation, CameraMotion, FileKind, Overlay, Shot};

use super::{buttons, title};
use crate::canvas::{Canvas, Following};
use crate::file_purpose::{ExportSpec, FilePurpose};
use crate::marks::MarkPlacing;
use crate::scope::{Request, Scope};
use crate::{background, look};

/// The longest side, in pixels, that each kind of export starts with.
const PICTURE_SIDE: u32 = 1600;
const GIF_SIDE: u32 = 640;
const VIDEO_SIDE: u32 = 1280;
/// The greatest width of a cell, in pixels, where the picture's size does not depend on what it shows.
const LARGEST_CELL: f64 = 32.0;
/// The longest period of a spaceship that is looked for in the selection.
const LONGEST_PERIOD: u64 = 4096;

/// The part of the board that is exported.
#[derive(Clone, Copy, PartialEq)]
enum Subject {
    View,
    Pattern,
    Selection,
}

/// What the user wants the camera to do.
#[derive(Clone, Copy, PartialEq)]
enum Motion {
    Still,
    Follow,
    Zoom,
}

/// The answer to a question that another thread works on.
enum Inquiry<T> {
    Pending(Receiver<T>),
    Answered(T),
}

impl<T> Inquiry<T> {
    fn answer(&mut self) -> Option<&T> {
        if let Self::Pending(reply) = self {
            *self = Self::Answered(reply.try_recv().ok()?);
        }
        if let Self::Answered(answer) = self { Some(answer) } else { None }
    }
}

pub(crate) struct ExportForm {
    kind: FileKind,
    /// Why this kind of file cannot be made here, if it cannot.
    obstacle: Inquiry<Option<String>>,
    subject: Subject,
    motion: Motion,
    /// What a camera that zooms ends on.
    end: Subject,
    /// The speed of the spaceship in the selection, if it is one. It is asked for once the camera is to follow it.
    ship: Option<Inquiry<Option<[f64; 2]>>>,
    /// The longest side, in pixels, of a picture of the pattern or the selection.
    side: u32,
    /// The width, in cells, of the margin around the exported pattern or selection.
    margin: u32,
    frames: u32,
    /// The generations between two frames of an animation.
    step: u64,
    /// The frames a second at which an animation plays.
    rate: u16,
    labels: bool,
    counter: bool,
    preview: Preview,
}

#[derive(Default)]
struct Preview {
    /// The latest picture of the cells.
    picture: Option<Box<Picture>>,
    /// The area and scale of the picture that the document was last asked for.
    asked: Option<View>,
    /// The channel on which the requested picture will arrive. `None` if no request is pending.
    reply: Option<CallReply<Picture>>,
}

fn usual_side(kind: FileKind) -> u32 {
    match kind {
        FileKind::Png | FileKind::Svg => PICTURE_SIDE,
        FileKind::Gif => GIF_SIDE,
        FileKind::Mp4 | FileKind::WebM => VIDEO_SIDE,
    }
}

/// The cells that `pattern` moves in a generation, if it is a spaceship.
fn speed_of(pattern: &Pattern) -> Option<[f64; 2]> {
    let budget = budget_for(pattern).min(LONGEST_PERIOD);
    let Ok(Identity::Repeats { period, displacement, .. }) =
        identify(pattern, budget, &Default::default(), &Default::default())
    else {
        return None;
    };
    Some([displacement.x, displacement.y].map(|cells| cells as f64 / period as f64)).filter(|speed| *speed != [0.0; 2])
}

fn number(ui: &mut Ui, label: &str, value: DragValue<'_>) {
    look::row(ui, label, |ui| ui.add_sized([110.0, 24.0], value));
}

/// Shows `label` and a row of buttons that set `chosen`.
fn choice<T: Copy + PartialEq>(ui: &mut Ui, label: &str, chosen: &mut T, choices: &[(T, &str)]) {
    ui.horizontal(|ui| {
        let used = ui.label(label).rect.width();
        ui.add_space((56.0 - used).max(0.0));
        *chosen = look::segments(ui, Some(*chosen), choices).unwrap_or(*chosen);
    });
}

impl ExportForm {
    /// The starting values of the dialog for this `kind` of file. It shows the selection if there is one, and otherwise
    /// the view. Its camera follows whatever that of `canvas` follows.
    pub(crate) fn new(kind: FileKind, status: &DocumentStatus, canvas: &Canvas) -> Self {
        let subject = if status.selection.is_some() { Subject::Selection } else { Subject::View };
        Self {
            kind,
            obstacle: Inquiry::Answered(None),
            subject,
            motion: if kind.is_animated() && canvas.following != Following::Nothing {
                Motion::Follow
            } else {
                Motion::Still
            },
            end: Subject::Pattern,
            ship: None,
            side: usual_side(kind),
            margin: 2,
            frames: 60,
            step: 1,
            rate: 15,
            labels: true,
            counter: false,
            preview: Preview::default(),
        }
    }

    fn set_kind(&mut self, kind: FileKind, context: &egui::Context) {
        if self.side == usual_side(self.kind) {
            self.side = usual_side(kind);
        }
        self.kind = kind;
        self.rate = self.rate.min(kind.greatest_rate());
        self.obstacle =
            Inquiry::Pending(background::start(context, move || kind.check().err().map(crate::numbers::sentence)));
    }

    fn controls(&mut self, scope: &Scope<'_>, ui: &mut Ui, has_annotations: bool) {
        let mut kind = self.kind;
        let kinds: &[_] = match kind.is_animated() {
            true => &[(FileKind::Gif, "GIF"), (FileKind::Mp4, "MP4 video"), (FileKind::WebM, "WebM video")],
            false => &[(FileKind::Png, "PNG"), (FileKind::Svg, "SVG, for print")],
        };
        choice(ui, "Format", &mut kind, kinds);
        if kind != self.kind {
            self.set_kind(kind, scope.context);
        }
        let subjects =
            [(Subject::View, "The view"), (Subject::Pattern, "The pattern"), (Subject::Selection, "The selection")];
        let subjects = &subjects[..2 + usize::from(scope.status.selection.is_some())];
        choice(ui, "Shows", &mut self.subject, subjects);
        if kind.is_animated() {
            let motions = [(Motion::Still, "Stays still"), (Motion::Follow, "Follows"), (Motion::Zoom, "Zooms")];
            choice(ui, "Camera", &mut self.motion, &motions);
        }
        if self.motion == Motion::Zoom {
            let others: Vec<_> = subjects.iter().copied().filter(|(subject, _)| *subject != self.subject).collect();
            if !others.iter().any(|(subject, _)| *subject == self.end) {
                self.end = others[0].0;
            }
            choice(ui, "Ends on", &mut self.end, &others);
        }
        if self.subject != Subject::View {
            number(
                ui,
                "Longest side, at most",
                look::number(&mut self.side).range(16..=Shot::LONGEST).suffix(" pixels"),
            );
            number(ui, "Margin", look::number(&mut self.margin).range(0..=1_000_000).suffix(" cells"));
        }
        if kind.is_animated() {
            number(ui, "Frames", look::number(&mut self.frames).range(1..=Animation::MOST_FRAMES));
            number(ui, "Generations a frame", look::number(&mut self.step).range(1..=1u64 << 50));
            number(ui, "Frames a second", look::number(&mut self.rate).range(1..=kind.greatest_rate()));
        }
        ui.horizontal(|ui| {
            ui.checkbox(&mut self.counter, "Generation counter");
            if has_annotations {
                ui.checkbox(&mut self.labels, "Labels and arrows");
            }
        });
    }

    /// Aims the camera of `shot`, which has that of `canvas`, at `subject`. If `crops`, the picture takes its shape.
    fn aim(&self, shot: &mut Shot, subject: Subject, status: &DocumentStatus, canvas: &Canvas, crops: bool) {
        let aim = |shot: &mut Shot, area: &Bounds| match crops {
            true => shot.crop_to(area, self.side),
            false => shot.camera.fit(area, shot.size.map(f64::from), LARGEST_CELL),
        };
        let area = match subject {
            Subject::View => None,
            Subject::Pattern => status.census.bounds.clone().or_else(|| status.area()),
            Subject::Selection => status.selection.clone(),
        };
        let Some(area) = area.map(|area| area.grown(self.margin)) else {
            let enlargement = (0..2).map(|axis| f64::from(shot.size[axis]) / canvas.viewport()[axis].floor());
            shot.camera = canvas.camera.clone();
            shot.camera.zoom_to(canvas.camera.zoom() + enlargement.fold(f64::INFINITY, f64::min).log2());
            return;
        };
        if subject == Subject::Pattern {
            shot.aim_with_annotations(area, &status.setting, aim);
        } else {
            aim(shot, &area);
        }
    }

    /// The picture, or the animation's first frame.
    fn shot(&self, scope: &Scope<'_>, canvas: &Canvas) -> Shot {
        let size = match self.subject {
            Subject::View => canvas.viewport().map(|side| (side as u32).clamp(1, Shot::LONGEST)),
            Subject::Pattern | Subject::Selection => [self.side, self.side * 9 / 16],
        };
        let mut shot = Shot::new(canvas.camera.clone(), size, scope.style);
        shot.sprite = scope.sprite.map(|(_, sprite)| sprite.clone());
        let script = if self.labels { canvas.script().clone() } else { Default::default() };
        shot.overlay = Overlay { script, counter: self.counter };
        self.aim(&mut shot, self.subject, scope.status, canvas, self.motion == Motion::Still);
        shot.size = self.kind.fitting(shot.size);
        shot
    }

    /// What the camera does from `shot` on, and a sentence that says so. `None` while that is still being found out.
    fn motion(&mut self, scope: &mut Scope<'_>, canvas: &Canvas, shot: &Shot) -> Option<(CameraMotion, &'static str)> {
        const ON_SHIP: &str = "The camera follows the spaceship, and labels near it go along.";
        Some(match (self.motion, self.subject, canvas.followed_speed()) {
            (Motion::Still, ..) => (CameraMotion::Still, ""),
            (Motion::Zoom, ..) => {
                let mut end = shot.clone();
                self.aim(&mut end, self.end, scope.status, canvas, false);
                (CameraMotion::ZoomTo(end.camera), "The preview shows where the zoom starts.")
            }
            (Motion::Follow, Subject::View, Some(speed)) => {
                let ship = Bounds::spanning(canvas.camera.centre(), canvas.camera.centre());
                (CameraMotion::Track { speed, ship: Some(ship) }, ON_SHIP)
            }
            (Motion::Follow, Subject::Selection, _) => match self.selected_ship(scope)? {
                Some(speed) => (CameraMotion::Track { speed, ship: scope.status.selection.clone() }, ON_SHIP),
                None => {
                    (CameraMotion::FollowPattern, "The selection is no spaceship, so the whole pattern is followed.")
                }
            },
            (Motion::Follow, ..) => (
                CameraMotion::FollowPattern,
                "The camera keeps the whole pattern in view. To follow one spaceship of several, select it first.",
            ),
        })
    }

    /// The speed of the selected spaceship, if it is one. `None` while that is still being found out.
    fn selected_ship(&mut self, scope: &mut Scope<'_>) -> Option<Option<[f64; 2]>> {
        let inquiry = self.ship.get_or_insert_with(|| {
            let (call, reply) = Call::new(|board| board.selected());
            scope.request(Command::Call(call));
            Inquiry::Pending(background::start(scope.context, move || speed_of(&reply.recv().ok()?.ok()?)))
        });
        inquiry.answer().copied()
    }

    fn summary(&self, shot: &Shot) -> String {
        let [width, height] = shot.size.map(|side| crate::numbers::rounded(side.into(), 15));
        let seconds = f64::from(self.frames) / f64::from(self.rate);
        match self.kind {
            FileKind::Png => format!("{width} × {height} pixels, in the colours of the window."),
            FileKind::Svg => format!("{width} × {height} pixels, with plain cells that stay sharp at any size."),
            _ => format!("{width} × {height} pixels, {seconds:.1} seconds from this generation on."),
        }
    }
}

impl Preview {
    /// Draws the picture that `shot` describes, scaled down. Asks the document for new cells when the previewed area has
    /// changed or the board has run on, with one request pending at a time.
    fn show(&mut self, scope: &mut Scope<'_>, ui: &mut Ui, shot: &Shot) {
        let height = (ui.available_width() * 0.65).min(ui.ctx().content_rect().height() / 3.0);
        let (room, response) = ui.allocate_exact_size(egui::vec2(ui.available_width(), height), Sense::hover());
        response.widget_info(|| egui::WidgetInfo::labeled(egui::Role::Image, true, "Preview"));
        let size = Vec2::from(shot.size.map(|side| side as f32));
        let points = (room.size() / size).min_elem();
        let rect = Rect::from_center_size(room.center(), size * points);
        let pixels = f64::from(points * ui.pixels_per_point());
        let mut camera = shot.camera.clone();
        camera.zoom_to(camera.zoom() + pixels.log2());
        if let Some(answer) = self.reply.as_ref().and_then(|reply| reply.try_recv().ok()) {
            self.reply = None;
            self.picture = answer.map_err(|error| scope.request(Request::Error(error.to_string()))).ok().map(Box::new);
        }
        let view = camera.view(shot.size.map(|side| f64::from(side) * pixels), 2.0);
        let is_old =
            self.picture.as_ref().is_some_and(|picture| picture.setting.generation < scope.status.setting.generation);
        if self.reply.is_none() && (self.asked.replace(view.clone()).as_ref() != Some(&view) || is_old) {
            let (call, reply) = Call::new(move |board| board.picture(view.clone()));
            scope.request(Command::Call(call));
            self.reply = Some(reply);
        }
        let painter = ui.painter_at(rect);
        if let Some(graphics) = scope.graphics {
            graphics.board(&painter, rect, self.picture.as_deref(), scope.status, &camera, &shot.style);
        }
        for mark in shot.marks(&scope.drawn_setting()) {
            MarkPlacing { origin: rect.center(), scale: points }.paint(&painter, &mark);
        }
        ui.painter().rect_stroke(rect, 0.0, ui.visuals().window_stroke, egui::StrokeKind::Outside);
    }
}

/// Shows the dialog for exporting a picture or an animation. Its Export button goes on to ask for a file. Returns true
/// when the dialog should close.
pub(super) fn show(scope: &mut Scope<'_>, ui: &mut Ui, canvas: &Canvas, form: &mut ExportForm) -> bool {
    title(ui, if form.kind.is_animated() { "Export an animation" } else { "Export a picture" });
    let mut ready = None;
    let spacing = ui.spacing().item_spacing;
    ui.spacing_mut().item_spacing.x = 18.0;
    ui.columns_const(|[left, right]| {
        left.spacing_mut().item_spacing = spacing;
        form.controls(scope, left, !canvas.script().annotations.is_empty());
        let shot = form.shot(scope, canvas);
        let motion = form.motion(scope, canvas, &shot);
        right.vertical(|ui| {
            form.preview.show(scope, ui, &shot);
            look::note(ui, format!("{} {}", form.summary(&shot), motion.as_ref().map_or("", |(_, remark)| remark)));
            match form.obstacle.answer() {
                Some(Some(obstacle)) => look::complaint(ui, obstacle),
                _ => ready = motion.map(|(motion, _)| (shot, motion)),
            }
        });
    });
    ui.spacing_mut().item_spacing = spacing;
    let pressed = buttons(ui, &["Export…", "Cancel"], false);
    if pressed != Some(0) {
        return pressed.is_some();
    }
    let Some((shot, motion)) = ready else { return false };
    let step = num_bigint::BigUint::from(form.step);
    let animation = Animation { generations: &step * (form.frames - 1), step, rate: form.rate, motion };
    let spec = ExportSpec { kind: form.kind, shot, animation: Some(animation).filter(|_| form.kind.is_animated()) };
    scope.request(Request::Choose(FilePurpose::Export(Box::new(spec))));
    true
}
