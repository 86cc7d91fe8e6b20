//! Cells that hover over the board before they land: a paste, or a selection that is being moved.
//!
//! They are turned, advanced and drawn on another thread. The document does the same again when they land, so keys that
//! come faster than the picture all count.

use std::sync::Arc;
use std::sync::mpsc::Receiver;

use egui::{Color32, Mesh, Painter, Pos2, TextureHandle, pos2};
use glidefield_document::{Clip, Command, DocumentError, Footing, PasteMode, PlacedPaste, Pose, Turn};
use glidefield_model::{BigPoint, Bounds, Point, Rule, Setting};
use glidefield_render::{Camera, Raster};
use num_bigint::BigUint;

use super::{Canvas, Drag};
use crate::background;
use crate::finder::FoundPaste;
use crate::scope::{Request, Scope};
use crate::thumbnails::texture_of;

/// The longest side of the texture that previews a paste or a dragged selection, in texels.
const PREVIEW: usize = 1024;
/// How far the pointer must move, in points, before a paste that was positioned with the keyboard follows the pointer
/// again.
const POINTER_SLACK: f32 = 12.0;

/// A texture of cells that is drawn over the board, such as a paste that is not yet placed.
pub(super) struct Preview {
    texture: TextureHandle,
    /// The columns and rows of cells that the texture covers.
    size: [BigUint; 2],
    /// Whether the cells are triangles, so that the texture covers half a column more on each side.
    has_triangles: bool,
}

impl Preview {
    pub(super) fn of(raster: &Raster, context: &egui::Context) -> Self {
        let size = raster.triangles.unwrap_or([raster.width, raster.height]);
        Self {
            texture: texture_of(raster, context),
            size: size.map(|side| BigUint::from(side) << raster.shift),
            has_triangles: raster.triangles.is_some(),
        }
    }
}

/// Copied cells after their pose (rotation, flip and advance in generations) has been applied, with their picture.
pub(super) struct PosedClip {
    pub clip: Arc<Clip>,
    pose: Pose,
    /// The board's setting at the time when the cells were rotated, flipped and advanced.
    board: Setting,
    /// The offset of the top left corner from the middle cell, by which the pointer holds the paste.
    corner: Point,
    preview: Preview,
}

impl PosedClip {
    /// Whether these cells would be posed and placed just the same on a board with the setting `now`.
    fn suits(&self, now: &Setting) -> bool {
        let footing = |setting: &Setting| Footing::at(setting, Point::default());
        self.board.rule == now.rule && self.board.topology == now.topology && footing(&self.board) == footing(now)
    }
}

/// Cells that hover over the board and are not yet part of it: a paste, or a selection that is being dragged.
pub(super) struct Floating {
    /// The cells as they were copied, before any rotation, flip or advance.
    pub clip: Arc<Clip>,
    /// The rotation, flip and advance in generations that the user has asked for.
    pub pose: Pose,
    /// The cells to paste, with the latest rotation, flip and advance in generations that has been computed. That may
    /// lag behind `pose`, which the user asked for. `None` until the first result is ready.
    pub shape: Option<PosedClip>,
    /// The result of the thread that is applying a newer rotation, flip or advance to the cells, while that thread
    /// runs.
    next: Option<Receiver<Result<PosedClip, DocumentError>>>,
}

/// What decides where the middle of an unplaced paste is: the pointer, the keyboard, or a search.
enum Hold {
    /// The paste follows the pointer, which is at this position in the window.
    Pointer(Pos2),
    /// The keyboard has put the paste on this cell. The second field is where the pointer was then, if over the board.
    Cell(BigPoint, Option<Pos2>),
    /// The paste is a find, which belongs on this cell and in this mode. Nothing moves it.
    Pinned(BigPoint, PasteMode),
}

/// A paste that the user is positioning, and has not yet placed on the board.
pub(super) struct Paste {
    pub(crate) floating: Floating,
    hold: Hold,
    zoomed_out: Option<ZoomedOut>,
}

/// A record that the view zoomed out by itself to show all of a paste, so that the zoom can be undone afterwards.
struct ZoomedOut {
    /// The camera as it was before zooming out, which is restored when the paste ends.
    before: Camera,
    /// The zoom that the view was set to. If the camera has any other zoom, the user has zoomed since.
    zoom: f64,
}

impl Floating {
    pub(super) fn new(clip: Arc<Clip>) -> Self {
        Self { clip, pose: Pose::default(), shape: None, next: None }
    }

    /// Whether the picture of the floating cells is ready, and no newer one is being worked out.
    pub(crate) fn is_shaped(&self) -> bool {
        self.shape.is_some() && self.next.is_none()
    }

    /// Keeps the picture of the floating cells up to date. Takes the result of the background thread, if that is ready.
    /// Then, if the wanted pose (rotation, flip and advance in generations) or the board's rule has changed, starts a
    /// thread that applies the pose and draws the cells. The result is kept in `self.shape`.
    fn update(&mut self, scope: &mut Scope<'_>) {
        if let Some(result) = self.next.as_ref().and_then(|next| next.try_recv().ok()) {
            self.next = None;
            match result {
                Ok(shape) => self.shape = Some(shape),
                Err(error) => {
                    // The cells to paste could not be run forward by the requested number of generations (`phase`). Go
                    // back to the number that is on show, or to 0 if that same number has just failed.
                    let shown = self.shape.as_ref().map(|shape| shape.pose.phase);
                    if self.pose.phase == 0 && shown.is_none_or(|phase| phase == 0) {
                        // They were not advanced, so it is the rotation that failed.
                        self.pose = Pose::default();
                    }
                    self.pose.phase = shown.filter(|&phase| phase != self.pose.phase).unwrap_or(0);
                    scope.request(Request::Refusal(error.to_string()));
                }
            }
        }
        let board = &scope.status.setting;
        if self.next.is_some() || self.shape.as_ref().is_some_and(|shape| shape.pose == self.pose && shape.suits(board))
        {
            return;
        }
        let clip = Arc::clone(&self.clip);
        let pose = self.pose;
        let theme = scope.style.theme;
        let board = board.clone();
        let context = scope.context.clone();
        self.next = Some(background::start(scope.context, move || {
            let middle = clip.middle();
            let (clip, shift) = clip.posed(pose, &board)?;
            let rule = clip.rule.clone().unwrap_or_default();
            let mut raster = Raster::new(&clip.cells, &clip.area, PREVIEW, &rule).in_theme(theme, &rule);
            if board.rule.is_triangular() {
                raster = raster.in_triangles(clip.footing.points_down(), 2 * PREVIEW);
            }
            let preview = Preview::of(&raster, &context);
            Ok(PosedClip { clip, pose, board, corner: shift.counted_from(middle), preview })
        }));
    }

    /// Draws the floating cells with their top left corner on the board's cell `origin`. They are tinted `colour`,
    /// unless their rule has more than two states and so has colours of its own. Draws nothing until their picture is
    /// ready.
    pub(super) fn paint(&self, canvas: &Canvas, painter: &Painter, origin: &BigPoint, colour: Color32) {
        let Some(PosedClip { clip, preview, .. }) = &self.shape else { return };
        let has_colours = clip.rule.as_ref().is_some_and(|rule| rule.states() > 2);
        canvas.paint_preview(painter, preview, origin, if has_colours { Color32::WHITE } else { colour });
    }
}

impl Canvas {
    /// Draws the texture of `preview` over the board, tinted `color`, with its top left corner on the cell `at`.
    pub(super) fn paint_preview(&self, painter: &Painter, preview: &Preview, at: &BigPoint, color: Color32) {
        let Preview { texture, size, has_triangles } = preview;
        let [width, height] = size.clone();
        let [mut from, mut to] = self.camera.span_of(&Bounds { x: at.x.clone(), y: at.y.clone(), width, height });
        if *has_triangles {
            from[0] -= self.camera.scale() / 2.0;
            to[0] += self.camera.scale() / 2.0;
        }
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

    /// Brings up to date the pictures of any paste and of any selection that is being dragged.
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

    /// Starts a paste of the cells in `clip`, for the user to position. The paste appears under the pointer, or at the
    /// centre of the view if the pointer is off the board or the keyboard was used last.
    pub(crate) fn float(&mut self, clip: Arc<Clip>) {
        self.take_paste(Floating::new(clip));
    }

    /// Makes `floating` the paste that the user is positioning, in place of any other. Zooms out if the paste would not
    /// fit the view. The paste starts under the pointer, or at the centre of the view if the pointer is off the board
    /// or the keyboard was used last.
    fn take_paste(&mut self, floating: Floating) {
        self.drop_paste();
        self.finder.let_go();
        let pointer = self.hovered.as_ref().map(|cell| self.middle_of(cell));
        // `fills` is the zoom at which the copied cells (`clip`) would just fill the view.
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

    /// Shows a find as a paste that stays in its place, instead of any other paste.
    pub(super) fn pin(&mut self, FoundPaste { clip, area, mode }: FoundPaste) {
        self.drop_paste();
        let middle = BigPoint::from(area.min).moved(clip.middle());
        let floating = Floating::new(Arc::new(clip));
        self.paste = Some(Paste { floating, hold: Hold::Pinned(middle, mode), zoomed_out: None });
    }

    /// The mode of the paste, if it is a find that is pinned to its place.
    pub(super) fn pinned_mode(&self) -> Option<PasteMode> {
        if let Hold::Pinned(_, mode) = self.paste.as_ref()?.hold { Some(mode) } else { None }
    }

    /// How the paste would combine with the board.
    pub(super) fn landing_mode(&self) -> PasteMode {
        self.pinned_mode().unwrap_or(self.paste_mode)
    }

    /// Moves any paste that is not yet placed, with its paste mode, to the canvas `to`, when the user changes tab.
    pub(crate) fn pass_paste(&mut self, to: &mut Self) {
        if !self.is_showing_find()
            && let Some(floating) = self.end_paste()
        {
            to.paste_mode = self.paste_mode;
            to.take_paste(floating);
        }
    }

    /// Shows the cells of `clip` as the contents of the selection that is being dragged. Does nothing if the drag has
    /// ended.
    pub(crate) fn carry(&mut self, clip: Arc<Clip>) {
        if let Some(Drag::Move { carried, .. }) = &mut self.drag {
            *carried = Some(Box::new(Floating::new(clip)));
        }
    }

    /// Ends the paste without placing it, and returns its cells, or `None` if there is no paste. If the view zoomed out
    /// to fit the paste, the earlier view is restored, unless the user has zoomed since.
    fn end_paste(&mut self) -> Option<Floating> {
        let Paste { floating, zoomed_out, .. } = self.paste.take()?;
        if let Some(ZoomedOut { before, zoom }) = zoomed_out
            && zoom == self.camera.zoom()
        {
            self.camera = before;
        }
        Some(floating)
    }

    /// Cancels any paste that is not yet placed.
    pub(crate) fn drop_paste(&mut self) {
        self.end_paste();
    }

    /// Rotates or flips the paste that the user is positioning, as `turn` says. Does nothing if there is no paste.
    pub(crate) fn turn_paste(&mut self, turn: Turn) {
        if let Some(Paste { floating, .. }) = &mut self.paste {
            floating.pose = floating.pose.turned(turn);
        }
    }

    /// Runs the cells of any unplaced paste forward by `generations`, or back if that is negative. They go twice
    /// as far if `rule` ties them to the parity of the board's generation.
    pub(crate) fn advance_paste(&mut self, generations: i32, rule: &Rule) {
        if let Some(paste) = &mut self.paste {
            paste.floating.pose.phase += generations * if Footing::is_tied_to_generation(rule) { 2 } else { 1 };
        }
    }

    /// Moves any unplaced paste by `by` cells, and scrolls the view if the paste nears its edge.
    pub(crate) fn nudge_paste(&mut self, by: Point) {
        if let Some(middle) = self.paste_middle() {
            self.hold_paste_at(middle.moved(by));
            self.keep_in_view(&middle, by);
        }
    }

    /// Pins the middle of any unplaced paste to `cell`, so that it stops following the pointer. The pointer's last
    /// position is remembered, to tell when the pointer really moves again.
    pub(super) fn hold_paste_at(&mut self, cell: BigPoint) {
        if let Some(Paste { hold, .. }) = &mut self.paste {
            let pointer = match *hold {
                Hold::Pointer(position) => Some(position),
                Hold::Cell(_, position) => position,
                Hold::Pinned(..) => return,
            };
            *hold = Hold::Cell(cell, pointer);
        }
    }

    /// Makes any unplaced paste follow the pointer, which is at `position`. A paste that was positioned with the
    /// keyboard stays put until the pointer has moved by `POINTER_SLACK`, so that a slight move does not displace the
    /// paste.
    pub(super) fn point_paste(&mut self, position: Pos2) {
        if let Some(Paste { hold, .. }) = &mut self.paste
            && !matches!(hold, Hold::Pinned(..))
            && !matches!(hold, Hold::Cell(_, Some(rest)) if rest.distance(position) < POINTER_SLACK)
        {
            *hold = Hold::Pointer(position);
        }
    }

    pub(crate) fn next_paste_mode(&mut self) -> PasteMode {
        self.paste_mode = PasteMode::ALL[(self.paste_mode as usize + 1) % PasteMode::ALL.len()];
        self.paste_mode
    }

    /// The board's cell that is under the middle of the unplaced paste, or `None` if there is no paste.
    pub(super) fn paste_middle(&self) -> Option<BigPoint> {
        self.paste.as_ref().map(|paste| match &paste.hold {
            Hold::Pointer(position) => self.cell_at(*position),
            Hold::Cell(cell, _) | Hold::Pinned(cell, _) => cell.clone(),
        })
    }

    /// The cells of the unplaced paste as they are shown, and the board's cell on which their top left corner would be
    /// placed. `None` if there is no paste, or its picture is not ready.
    pub(super) fn landing(&self) -> Option<(&Arc<Clip>, BigPoint)> {
        let shape = self.paste.as_ref()?.floating.shape.as_ref()?;
        Some((&shape.clip, shape.clip.landed(&self.paste_middle()?.moved(shape.corner), &shape.board).origin()))
    }

    /// Returns the command that puts the paste on the board, or `None` if there is no paste. If `again` is true, the
    /// paste goes on floating, so that the user can place another copy.
    pub(crate) fn place_paste(&mut self, again: bool) -> Option<Command> {
        let Floating { clip, pose, .. } = &self.paste.as_ref()?.floating;
        let at = self.paste_middle()?.moved(clip.middle().opposite());
        let placement = PlacedPaste { clip: Arc::clone(clip), pose: *pose, at, mode: self.landing_mode() };
        if !again {
            self.drop_paste();
        }
        Some(Command::Paste(placement))
    }
}
