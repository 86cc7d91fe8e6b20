//! The board in the window: the camera, the tool in hand, and the pictures that are asked of the document.
//!
//! The canvas never reads cells. Each frame it draws the latest picture in the document's status under its own camera,
//! and asks for another area only when the last no longer suits the view. So panning and zooming never wait for the
//! engine. Positions in the window are in egui's points, and the camera works in pixels.

mod annotation_bar;
mod annotations;
mod bars;
mod finds;
mod floating;
mod forecast;
mod overlay;
mod pointer;
mod sighting;
mod states;
mod toolbar;

use std::sync::Arc;

use annotations::Annotations;
use egui::{Pos2, Rect, Role, Sense, Ui, Vec2, WidgetInfo, vec2};
use floating::{Floating, Paste};
use forecast::ForecastOverlay;
use glidefield_document::{Command, DocumentStatus, Drift, Findings, PasteMode, Viewport};
use glidefield_find::Solution;
use glidefield_model::{BigPoint, Bounds, Point};
use glidefield_render::{Camera, Palette};
use pointer::Drag;
pub(super) use pointer::point_of;
use sighting::Sighting;
use states::Swatches;

use crate::tool::Tool;

use crate::finder::Finder;
use crate::kept_tabs::KeptView;
use crate::look;
use crate::scope::Scope;

/// The width, in points, of the band around the viewport whose cells are fetched too, so that panning shows no gap.
const MARGIN: f64 = 96.0;
/// The largest side of a cell, in points, when the view zooms to fit a pattern that has room to grow.
const LARGEST_FITTED_CELL: f64 = 24.0;
/// The largest side of a cell, in points, when the view zooms to fit the whole of a finite board.
const LARGEST_FITTED_BOARD_CELL: f64 = 72.0;

/// A pattern of fewer cells than this has no fine detail to lose, so when zoomed out it may be drawn at half the
/// resolution, which makes its cells easier to see.
const HANDFUL: u32 = 2000;

/// What the camera follows as the board runs.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) enum Following {
    #[default]
    Nothing,
    /// The whole pattern, which is kept centred and in view.
    Pattern,
    /// The middle of the pattern, because the user has zoomed in too far to see all of it.
    Middle,
    /// A spaceship: its motion, and the offset in cells by which the camera has moved with it so far.
    Ship(Drift, BigPoint),
}

/// What the user can do to a board.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum EditPermission {
    Full,
    /// An open menu or dialog is over the board, so clicks do not reach the board.
    Covered,
    /// The board is shown side by side with the active tab's board, and can only be zoomed.
    Beside,
}

/// The colours in which the board is drawn.
fn palette(scope: &Scope<'_>) -> Palette {
    Palette::new(scope.style.theme, &scope.drawn_setting().rule)
}

fn dead_colour(scope: &Scope<'_>) -> egui::Color32 {
    look::colour(palette(scope).dead)
}

/// One tab's view of its board: the camera, the chosen tool, and any drag or paste that is under way.
pub(super) struct Canvas {
    pub camera: Camera,
    pub(crate) tool: Tool,
    pub(crate) following: Following,
    /// Whether the arrow keys have just moved the selection.
    pub(crate) nudging: bool,
    /// The latest result of the Identify command, which tells what the pattern is and lists its objects.
    pub(crate) findings: Option<Arc<Findings>>,
    /// Which of the objects that Identify found are highlighted on the board.
    pub(crate) sighting: Option<Sighting>,
    future: ForecastOverlay,
    pub(crate) finder: Finder,
    /// The find that the paste was last made to show.
    shown_find: Option<Arc<Solution>>,
    /// The fixed corner of a selection that is being made with Shift and the arrow keys.
    pub(crate) anchor: Option<BigPoint>,
    /// The cell under the pointer.
    pub(crate) hovered: Option<BigPoint>,
    /// The board's rectangle in the window, in egui's points.
    pub rect: Rect,
    /// The display's scale factor: physical pixels for each of egui's points.
    pub density: f32,
    /// An area to keep in view, through changes of the viewport, until the user moves the camera.
    fitted: Option<Bounds>,
    /// Whether the camera has yet to be moved to that area, which is done when the board is next drawn.
    awaits_fit: bool,
    /// Whether the keyboard moved the view last, in which case the centre cell is drawn as the keyboard's cursor.
    pub(crate) keyboard_moved_last: bool,
    drag: Option<Drag>,
    paste: Option<Paste>,
    paste_mode: PasteMode,
    /// The area and scale of the board that the document was last asked to keep sending pictures of.
    watch: Viewport,
    swatches: Swatches,
    annotations: Annotations,
    /// Whether the view that the pattern's script opens with is still to be taken, once the area has been fitted.
    awaits_scripted_view: bool,
    /// The parts of a cell by which the camera has glided on from the whole cells that a followed spaceship has moved.
    glide: [f64; 2],
}

impl Canvas {
    /// Makes the view of a board that fills `rect` of the window, with the default tool and no drag or paste under way.
    /// `density` is the display's physical pixels for each of egui's points.
    pub(crate) fn new(rect: Rect, density: f32, camera: Camera) -> Self {
        Self {
            camera,
            tool: Tool::default(),
            following: Following::Nothing,
            nudging: false,
            findings: None,
            sighting: None,
            future: ForecastOverlay::default(),
            finder: Finder::default(),
            shown_find: None,
            anchor: None,
            hovered: None,
            rect,
            density,
            fitted: None,
            awaits_fit: false,
            keyboard_moved_last: false,
            drag: None,
            paste: None,
            paste_mode: PasteMode::default(),
            watch: Viewport::default(),
            swatches: Swatches::default(),
            annotations: Annotations::default(),
            awaits_scripted_view: false,
            glide: [0.0; 2],
        }
    }

    /// The width and height of the board's view, in physical pixels.
    pub(crate) fn viewport(&self) -> [f64; 2] {
        self.pixels(self.rect.size())
    }

    /// The rectangle of cells that is in view.
    pub(crate) fn visible(&self) -> Bounds {
        self.camera.visible(self.viewport())
    }

    /// Converts a vector from egui's points to physical pixels.
    fn pixels(&self, points: Vec2) -> [f64; 2] {
        [points.x, points.y].map(|along| f64::from(along * self.density))
    }

    /// Whether the window position `position` is on the board, with no toolbar or menu over it.
    pub(crate) fn is_exposed(&self, context: &egui::Context, position: Pos2) -> bool {
        self.rect.contains(position)
            && context.layer_id_at(position).is_none_or(|layer| layer.order == egui::Order::Background)
    }

    /// Centres the view on the cell `centre`, at 2^`zoom` pixels a cell, without showing the keyboard's cursor.
    pub(crate) fn set_view(&mut self, centre: BigPoint, zoom: f64) {
        self.zoom_to(zoom);
        self.look_at(centre);
        self.keyboard_moved_last = false;
    }

    /// The view, as it is kept for the next run. A spaceship that is followed now will not be then. `None` if the
    /// board has not been drawn since it was fitted, so that the camera is not on it.
    pub(crate) fn kept_view(&self) -> Option<KeptView> {
        if self.awaits_fit && self.fitted.is_some() {
            return None;
        }
        let BigPoint { x, y } = self.camera.centre().clone();
        let corner = self.camera.distance_to(self.camera.centre());
        let offset = self.camera.project(corner.map(|along| -along - self.camera.scale() / 2.0));
        let follows = matches!(self.following, Following::Pattern | Following::Middle);
        Some(KeptView { x, y, offset_x: offset[0], offset_y: offset[1], zoom: self.camera.zoom(), follows })
    }

    /// Returns to the view that an earlier run kept.
    pub(crate) fn restore_view(&mut self, KeptView { x, y, offset_x, offset_y, zoom, follows }: KeptView) {
        self.set_view(BigPoint { x, y }, zoom);
        self.camera.pan([offset_x, offset_y]);
        if follows {
            self.following = Following::Middle;
        }
    }

    pub(crate) fn cell_at(&self, position: Pos2) -> BigPoint {
        self.camera.cell_at(self.pixels(position - self.rect.center()))
    }

    /// The window position of the point that is `distance` pixels from the centre of the view, measured along the
    /// board's x and y axes.
    fn position(&self, distance: [f64; 2]) -> Pos2 {
        let [x, y] = self.camera.project(distance);
        self.rect.center() + vec2(x as f32, y as f32) / self.density
    }

    /// The window position of the middle of `cell`.
    pub(crate) fn middle_of(&self, cell: &BigPoint) -> Pos2 {
        self.position(self.camera.distance_to(cell).map(|along| along + self.camera.scale() / 2.0))
    }

    /// Chooses `tool`, and cancels any unplaced paste.
    pub(crate) fn take_up(&mut self, tool: Tool) {
        self.tool = tool;
        self.drop_paste();
    }

    /// Drops what belonged to a board that has been replaced: the paste, the results of Identify and Find, the corner
    /// of a keyboard selection, and the following of a spaceship. Identify is the command that lists the objects on a
    /// board.
    pub(crate) fn forget_board(&mut self) {
        self.paste = None;
        // Drop the Identify command's list of objects (`findings`), and the highlight on those objects (`sighting`).
        self.findings = None;
        self.sighting = None;
        self.annotations = Annotations::default();
        self.finder.job = None;
        self.finder.offers_parent = false;
        self.anchor = None;
        if let Following::Ship(..) = self.following {
            self.following = Following::Nothing;
        }
    }

    /// Resets the canvas when its tab goes out of sight. Returns the commands that tell the document to stop sending
    /// pictures, and forecasts of what a paste will become.
    pub(crate) fn hide(&mut self) -> [Command; 2] {
        // Forget the area of the board of which pictures were requested (`watch`).
        self.watch = Viewport::default();
        self.future = ForecastOverlay::default();
        self.drag = None;
        // A label that is being typed waits for the tab's return.
        if self.annotations.editor.is_none() {
            self.annotations.cancel();
        }
        self.hovered = None;
        [Command::Watch(Viewport::default()), Command::Foresee(None)]
    }

    /// Makes the camera follow a spaceship, whose starting cell and velocity `drift` gives. The camera stops fitting
    /// any area (`self.fitted`), and the keyboard's cursor is hidden.
    pub(crate) fn lock_on(&mut self, drift: Drift) {
        self.camera.look_at(drift.start().clone());
        self.following = Following::Ship(drift, BigPoint::default());
        self.glide = [0.0; 2];
        self.fitted = None;
        self.keyboard_moved_last = false;
    }

    /// Zooms to show all of `area` from the next frame on, or the cells around the origin if `area` is `None`.
    pub(crate) fn fit(&mut self, area: Option<Bounds>) {
        let origin = BigPoint::default();
        self.fitted = Some(area.unwrap_or_else(|| Bounds::spanning(&origin, &origin).grown(20)));
        self.awaits_fit = true;
    }

    /// Takes the view that the pattern's script opens with, from the next frame on. What that leaves open stays fitted.
    pub(crate) fn open_as_scripted(&mut self) {
        self.awaits_scripted_view = true;
    }

    /// Moves the camera, which has been fitted to the pattern, to the view of its script. If that gives no zoom, the
    /// camera draws back as far as it must for a label to show.
    fn take_scripted_view(&mut self, status: &DocumentStatus) {
        let script = Arc::clone(self.script());
        let fitted = self.camera.clone();
        let zoom = script.nearest_clear_zoom(self.points_a_cell());
        if zoom < self.points_a_cell() {
            self.camera.zoom_to((zoom * f64::from(self.density)).log2());
        }
        self.camera.open_as(&script, &status.setting, self.density.into());
        if self.camera != fitted {
            self.fitted = None;
        }
        if let Some(speed) = script.opening.track {
            let drift = Drift::steady(self.camera.centre().clone(), &status.setting, speed);
            self.following = Following::Ship(drift, BigPoint::default());
            self.glide = [0.0; 2];
        } else if script.opening.follows_pattern {
            self.following = Following::Pattern;
        } else if script.opening.has_view() {
            self.following = Following::Nothing;
        }
    }

    /// Centres the view on `area`, zoomed so that cells are just large enough to tell apart: about 3 points wide.
    pub(crate) fn close_in_on(&mut self, area: &Bounds) {
        self.zoom_to(f64::from(3.0 * self.density).round().log2());
        self.camera.centre_on(area);
    }

    /// Centres the view on `cell`, and shows the keyboard's cursor there. Any paste moves to that cell too, and the
    /// camera stops following or fitting anything.
    pub(crate) fn look_at(&mut self, cell: BigPoint) {
        self.hold_paste_at(cell.clone());
        self.camera.look_at(cell);
        self.fitted = None;
        self.following = Following::Nothing;
        self.keyboard_moved_last = true;
    }

    /// Zooms to 2^`zoom` pixels a cell, about the centre of the view.
    pub(crate) fn zoom_to(&mut self, zoom: f64) {
        self.zoom_about(self.rect.center(), zoom);
    }

    /// Zooms to 2^`zoom` pixels a cell, keeping the cell at the window position `position` in place. While the camera
    /// follows something, that stays in place instead.
    fn zoom_about(&mut self, mut position: Pos2, zoom: f64) {
        if self.following != Following::Nothing {
            position = self.rect.center();
        }
        if self.following == Following::Pattern && zoom > self.camera.zoom() {
            self.following = Following::Middle;
        }
        self.camera.zoom_about(self.pixels(position - self.rect.center()), zoom);
        self.fitted = None;
    }

    /// Moves the view by a distance in egui's points, and stops the camera from following or fitting anything.
    fn pan(&mut self, points: Vec2) {
        self.camera.pan(self.pixels(points));
        self.fitted = None;
        self.following = Following::Nothing;
    }

    /// Moves the view for an arrow key: by 48 points for each unit of `x` and `y`.
    pub(crate) fn scroll(&mut self, Point { x, y }: Point) {
        self.pan(vec2(x as f32, y as f32) * 48.0);
        self.keyboard_moved_last = true;
    }

    /// Moves the keyboard's cursor (the cell at the centre of the view) by `by` cells, and any unplaced paste with it.
    pub(crate) fn move_cursor(&mut self, by: Point) {
        let paste = self.paste_middle();
        self.look_at(self.camera.centre().moved(by));
        if let Some(middle) = paste {
            self.hold_paste_at(middle.moved(by));
        }
    }

    /// Scrolls the view along with a paste or selection at `cell` that the arrow keys are moving by `by` cells. The
    /// view moves only if the move leads further into, or beyond, a margin of 60 points at the edge of the view.
    pub(crate) fn keep_in_view(&mut self, cell: &BigPoint, by: Point) {
        let now = self.middle_of(cell);
        let next = self.middle_of(&cell.moved(by));
        let outside = |at: Pos2| self.rect.shrink(60.0).distance_to_pos(at);
        self.fitted = None;
        if outside(next) > outside(now) {
            self.camera.shift(&by.x.into(), &by.y.into());
        }
    }

    /// Makes this frame's automatic camera moves: fits the area that was asked to be shown, and keeps up with the
    /// pattern or the spaceship that is being followed.
    fn aim(&mut self, status: &DocumentStatus) {
        // Leave some of the width unused if the palette of states covers it.
        let covered = if status.setting.rule.states() > 2 { 70.0 } else { 0.0 };
        let room = self.pixels((self.rect.size() - vec2(covered, 0.0)).max(Vec2::splat(1.0)));
        // `self.fitted` is the area that was asked to be kept in view, if any.
        if let Some(area) = &self.fitted {
            let whole_board = *area == status.setting.topology.extent().into();
            let largest_cell = if whole_board { LARGEST_FITTED_BOARD_CELL } else { LARGEST_FITTED_CELL };
            self.camera.fit(area, room, largest_cell * f64::from(self.density));
        }
        self.awaits_fit = false;
        if std::mem::take(&mut self.awaits_scripted_view) {
            self.take_scripted_view(status);
        }
        // Prefer the pattern's bounds that were measured with the picture on show. The bounds that were measured with
        // the population (`census`) may be of another generation.
        let bounds = status.pictured.as_ref().or(status.census.bounds.as_ref());
        if let Some(area) = bounds.filter(|_| matches!(self.following, Following::Pattern | Following::Middle)) {
            let fills = self.camera.zoom_to_fill(area, room.map(|side| side * 0.9));
            // Once all of the pattern is in view again, it is kept in view.
            if self.fitted.take().is_some() || self.camera.zoom() <= fills {
                self.following = Following::Pattern;
            }
            if self.following == Following::Pattern {
                self.zoom_to(self.camera.zoom().min(fills));
            }
            self.camera.centre_on(area);
        }
        // If the camera follows a spaceship, move the camera to where the ship is in the picture on show. The running
        // board may be many generations ahead of that picture.
        if let Following::Ship(drift, gone) = &mut self.following {
            let shown = status.picture.as_ref().map_or(&status.setting, |picture| &picture.setting);
            let offset = drift.offset(shown);
            let glide = drift.fraction(shown);
            if glide != self.glide {
                self.camera.slide([glide[0] - self.glide[0], glide[1] - self.glide[1]]);
                self.glide = glide;
            }
            self.camera.shift(&(&offset.x - &gone.x), &(&offset.y - &gone.y));
            *gone = offset;
            self.fitted = None;
        }
    }

    /// Describes the picture of the board that the document should send for the present view. The area that was last
    /// requested (`self.watch`) is reused while it has the right scale, covers the viewport and is not far too wide.
    /// `overview` is the side of the minimap in pixels, or `None` if the minimap is hidden.
    fn wanted(&self, scope: &Scope<'_>, overview: Option<u32>) -> Viewport {
        let viewport = self.viewport();
        let mut camera = self.camera.clone();
        let mut drift = None;
        // While the camera follows a spaceship, the area is requested without the distance travelled so far (`gone`),
        // and the ship's motion (`drift`) is sent with the request.
        if let Following::Ship(own, gone) = &self.following {
            camera.shift(&-&gone.x, &-&gone.y);
            drift = Some(own.clone());
        }
        // When zoomed out, a sparse pattern of few cells is fetched at half the resolution, so that each lone cell is
        // drawn twice as wide.
        let is_handful = scope.style.sparseness == u8::MAX && scope.status.census.differing < HANDFUL.into();
        let coarseness = if is_handful && camera.zoom() < 0.0 { 2.0f64 } else { 1.0 };
        camera.zoom_about([0.0; 2], camera.zoom() - coarseness.log2());
        let view = |margin: f64| camera.view(viewport.map(|side| side / coarseness), margin / coarseness);
        let least = view(8.0);
        let fresh = view(MARGIN * f64::from(self.density));
        let graph = scope.settings.graph;
        let kept = self.watch.view.clone().filter(|view| {
            view.shift == fresh.shift && view.area().encloses(&least.area()) && view.width <= 2 * fresh.width
        });
        Viewport {
            view: Some(kept.unwrap_or(fresh)),
            drift,
            holds_all: self.following == Following::Pattern,
            overview,
            graph,
        }
    }

    /// Runs one frame of the board in `rect`: moves the camera, handles the pointer as far as `access` allows, draws
    /// the cells and what lies over them, and asks the document for the next picture and forecast. With
    /// `EditPermission::Beside`, the board is an inactive tab's, shown next to the active one: it can be zoomed but not
    /// edited, and has no toolbars.
    pub(crate) fn show(&mut self, scope: &mut Scope<'_>, ui: &mut Ui, rect: Rect, access: EditPermission) {
        let response =
            ui.interact(rect, ui.scope_id().with(access == EditPermission::Beside), Sense::CLICK | Sense::DRAG);
        response.widget_info(|| WidgetInfo::labeled(Role::Canvas, true, "Cells"));
        let status = scope.status;
        let style = scope.style;
        self.rect = rect;
        self.camera.layout = style.layout(&status.setting);
        let before = self.camera.clone();
        self.aim(status);
        if self.camera != before && !status.playing {
            // Draw again, because this frame's status line was laid out before the camera moved, with the old position
            // and scale.
            ui.ctx().request_repaint();
        }
        match access {
            EditPermission::Beside => {
                self.drag = None;
                self.hovered = None;
                if let Some(position) = response.hover_pos() {
                    self.zoom_and_pinch(ui, position);
                }
            }
            _ => self.read_pointer(scope, ui, &response, access == EditPermission::Covered),
        }
        self.show_chosen_find();
        self.update_floating(scope);

        let painter = ui.painter_at(rect);
        let is_drawn = scope.graphics.is_some_and(|graphics| {
            graphics.board(&painter, rect, status.picture.as_deref(), status, &self.camera, &style)
        });
        if !is_drawn {
            painter.rect_filled(rect, 0.0, dead_colour(scope));
        }
        self.paint_annotations(scope, ui, &painter);
        self.overlays(scope, ui, &painter);
        let mut overview = None;
        if access != EditPermission::Beside {
            self.bars(scope, ui);
            self.label_editor(scope, ui);
            overview = self.minimap(scope, ui);
        }

        let watch = self.wanted(scope, overview);
        if watch != self.watch {
            self.watch = watch.clone();
            scope.request(Command::Watch(watch));
        }
        self.request_forecast(scope);
    }
}
