//! Cells that hover over the board before they land: a paste, or a selection that is being moved.
//!
//! They are turned, advanced and drawn on another thread. The document does the same again when they land, so keys that
//! come faster than the picture all count.

use std::sync::Arc;
use std::sync::mpsc::Receiver;

use egui::{Color32, Mesh, Painter, Pos2, TextureHandle, pos2};
use glidefield_document::{Clip, Command, DocumentError, PasteMode, PlacedPaste, Pose, Turn};
use glidefield_model::{BigPoint, Bounds, Point, Rule};
use glidefield_render::{Camera, Raster};
use num_bigint::BigUint;

use super::{Canvas, Drag};
use crate::background;
use crate::scope::{Request, Scope};
use crate::thumbnails::texture_of;

/// The longest side of a preview, in texels.
const PREVIEW: usize = 1024;
/// The points that the pointer must move to take a paste back from the keys.
const POINTER_SLACK: f32 = 12.0;

/// A picture of cells.
pub(super) struct Preview {
    pub texture: TextureHandle,
    /// The base-2 logarithm of the cells that a texel is wide.
    pub shift: u32,
}

/// A clip in some pose.
pub(super) struct PosedClip {
    pub clip: Arc<Clip>,
    pose: Pose,
    rule: Rule,
    /// Its corner, from the middle by which it is held.
    corner: Point,
    preview: Preview,
}

pub(super) struct Floating {
    pub clip: Arc<Clip>,
    pub pose: Pose,
    /// The latest pose that has been drawn, which may lag behind `pose`.
    pub shape: Option<PosedClip>,
    next: Option<Receiver<Result<PosedClip, DocumentError>>>,
}

/// Where the middle of a paste is.
enum Hold {
    Pointer(Pos2),
    /// On a cell. The pointer was at rest here when the keys put it there.
    Cell(BigPoint, Option<Pos2>),
}

pub(super) struct Paste {
    pub(crate) floating: Floating,
    hold: Hold,
    zoomed_out: Option<ZoomedOut>,
}

/// The view has zoomed out to show all of a paste.
struct ZoomedOut {
    /// The camera to return to.
    before: Camera,
    /// The zoom that it went to. Any other zoom means that the user has zoomed since.
    zoom: f64,
}

impl Floating {
    pub(super) fn new(clip: Arc<Clip>) -> Self {
        Self { clip, pose: Pose::default(), shape: None, next: None }
    }

    pub(crate) fn is_shaped(&self) -> bool {
        self.shape.is_some() && self.next.is_none()
    }

    /// Takes in a shape that is ready, and starts on the next.
    fn update(&mut self, scope: &mut Scope<'_>) {
        if let Some(result) = self.next.as_ref().and_then(|next| next.try_recv().ok()) {
            self.next = None;
            match result {
                Ok(shape) => self.shape = Some(shape),
                Err(error) => {
                    let shown = self.shape.as_ref().map(|shape| shape.pose.phase);
                    self.pose.phase = shown.filter(|&phase| phase != self.pose.phase).unwrap_or(0);
                    scope.request(Request::Refusal(error.to_string()));
                }
            }
        }
        let rule = &scope.status.setting.rule;
        if self.next.is_some()
            || self.shape.as_ref().is_some_and(|shape| shape.pose == self.pose && shape.rule == *rule)
        {
            return;
        }
        let clip = Arc::clone(&self.clip);
        let pose = self.pose;
        let rule = rule.clone();
        let context = scope.context.clone();
        self.next = Some(background::start(scope.context, move || {
            let middle = pose.middle(&clip);
            let (clip, shift) = clip.posed(pose, &rule)?;
            let raster = Raster::new(&clip.cells, &clip.area, PREVIEW, &clip.rule.clone().unwrap_or_default());
            let preview = Preview { texture: texture_of(&raster, &context), shift: raster.shift };
            Ok(PosedClip { clip, pose, rule, corner: shift.counted_from(middle), preview })
        }));
    }

    /// Draws the cells with the first at `origin`.
    pub(super) fn paint(&self, canvas: &Canvas, painter: &Painter, origin: &BigPoint, colour: Color32) {
        let Some(PosedClip { clip, preview, .. }) = &self.shape else { return };
        let has_colours = clip.rule.as_ref().is_some_and(|rule| rule.states() > 2);
        canvas.paint_preview(painter, preview, origin, if has_colours { Color32::WHITE } else { colour });
    }
}

impl Canvas {
    pub(super) fn paint_preview(&self, painter: &Painter, preview: &Preview, at: &BigPoint, color: Color32) {
        let Preview { texture, shift } = preview;
        let [width, height] = texture.resolution().map(|side| BigUint::from(side) << *shift);
        let [from, to] = self.camera.span_of(&Bounds { x: at.x.clone(), y: at.y.clone(), width, height });
        let mut mesh = Mesh::with_texture(texture.id());
        for distance in self.corners([from, to]) {
            let along = |axis: usize| ((distance[axis] - from[axis]) / (to[axis] - from[axis]).max(1e-9)) as f32;
            mesh.vertices.push(egui::epaint::Vertex {
                pos: self.position(distance),
                uv: pos2(along(0), along(1)),
                color,
            });
        }
        mesh.indices = vec![0, 1, 2, 0, 2, 3];
        painter.add(mesh);
    }

    pub(super) fn update_floating(&mut self, scope: &mut Scope<'_>) {
        if let Some(paste) = &mut self.paste {
            paste.floating.update(scope);
        }
        if let Some(Drag::Move { carried: Some(carried), .. }) = &mut self.drag {
            carried.update(scope);
        }
    }

    pub(crate) fn is_pasting(&self) -> bool {
        self.paste.is_some()
    }

    /// Starts to paste `clip`: under the pointer, unless that is elsewhere or the keys were used last.
    pub(crate) fn float(&mut self, clip: Arc<Clip>) {
        self.take_paste(Floating::new(clip));
    }

    fn take_paste(&mut self, floating: Floating) {
        self.drop_paste();
        let pointer = self.hovered.as_ref().map(|cell| self.middle_of(cell));
        let fills = self.camera.zoom_to_fill(&floating.clip.area.into(), self.viewport());
        let mut zoomed_out = None;
        if fills < self.camera.zoom() {
            let before = self.camera.clone();
            self.zoom_to((fills - 0.3).floor());
            zoomed_out = Some(ZoomedOut { before, zoom: self.camera.zoom() });
        }
        let hold = match pointer {
            Some(position) if !self.keyboard_moved_last => Hold::Pointer(position),
            _ => Hold::Cell(self.camera.centre().clone(), pointer),
        };
        self.paste = Some(Paste { floating, hold, zoomed_out });
    }

    /// Hands any paste to the board that is now in use.
    pub(crate) fn pass_paste(&mut self, to: &mut Self) {
        if let Some(floating) = self.end_paste() {
            to.paste_mode = self.paste_mode;
            to.take_paste(floating);
        }
    }

    /// Shows `clip` as the selection that is being dragged.
    pub(crate) fn carry(&mut self, clip: Arc<Clip>) {
        if let Some(Drag::Move { carried, .. }) = &mut self.drag {
            *carried = Some(Box::new(Floating::new(clip)));
        }
    }

    /// Lets go of the paste. The view returns from where it zoomed out to, unless the user has zoomed since.
    fn end_paste(&mut self) -> Option<Floating> {
        let Paste { floating, zoomed_out, .. } = self.paste.take()?;
        if let Some(ZoomedOut { before, zoom }) = zoomed_out
            && zoom == self.camera.zoom()
        {
            self.camera = before;
        }
        Some(floating)
    }

    pub(crate) fn drop_paste(&mut self) {
        self.end_paste();
    }

    pub(crate) fn turn_paste(&mut self, turn: Turn) {
        if let Some(Paste { floating, .. }) = &mut self.paste {
            floating.pose = floating.pose.turned(turn);
        }
    }

    pub(crate) fn advance_paste(&mut self, generations: i32) {
        if let Some(paste) = &mut self.paste {
            paste.floating.pose.phase += generations;
        }
    }

    pub(crate) fn nudge_paste(&mut self, by: Point) {
        if let Some(middle) = self.paste_middle() {
            self.hold_paste_at(middle.moved(by));
            self.keep_in_view(&middle, by);
        }
    }

    pub(super) fn hold_paste_at(&mut self, cell: BigPoint) {
        if let Some(Paste { hold, .. }) = &mut self.paste {
            let pointer = match *hold {
                Hold::Pointer(position) => Some(position),
                Hold::Cell(_, position) => position,
            };
            *hold = Hold::Cell(cell, pointer);
        }
    }

    /// The paste follows the pointer, but a slight move does not undo the work of the keys.
    pub(super) fn point_paste(&mut self, position: Pos2) {
        if let Some(Paste { hold, .. }) = &mut self.paste
            && !matches!(hold, Hold::Cell(_, Some(rest)) if rest.distance(position) < POINTER_SLACK)
        {
            *hold = Hold::Pointer(position);
        }
    }

    pub(crate) fn next_paste_mode(&mut self) -> PasteMode {
        self.paste_mode = PasteMode::ALL[(self.paste_mode as usize + 1) % PasteMode::ALL.len()];
        self.paste_mode
    }

    pub(super) fn paste_middle(&self) -> Option<BigPoint> {
        self.paste.as_ref().map(|paste| match &paste.hold {
            Hold::Pointer(position) => self.cell_at(*position),
            Hold::Cell(cell, _) => cell.clone(),
        })
    }

    /// The paste as it is shown, and where its first cell would land.
    pub(super) fn landing(&self) -> Option<(&Arc<Clip>, BigPoint)> {
        let shape = self.paste.as_ref()?.floating.shape.as_ref()?;
        Some((&shape.clip, self.paste_middle()?.moved(shape.corner)))
    }

    /// The command that puts the paste on the board. It stays in hand if it is wanted `again`.
    pub(crate) fn place_paste(&mut self, again: bool) -> Option<Command> {
        let Floating { clip, pose, .. } = &self.paste.as_ref()?.floating;
        let at = self.paste_middle()?.moved(pose.middle(clip).opposite());
        let placement = PlacedPaste { clip: Arc::clone(clip), pose: *pose, at, mode: self.paste_mode };
        if !again {
            self.drop_paste();
        }
        Some(Command::Paste(placement))
    }
}
