//! The board in the window: the camera, the tool in hand, and the pictures that are asked of the document.

mod bars;
mod floating;
mod overlay;
mod pointer;
mod states;

use egui::{Pos2, Rect, Role, Sense, Ui, Vec2, WidgetInfo, vec2};

use super::graphics::Slot;
use super::icons::Icon;
use super::{Action, Scope, look};
use crate::document::{Command, PasteMode, Status, Watch};
use crate::model::{BigPoint, Bounds};
use crate::render::{Camera, Palette};
use floating::Floating;
use pointer::Drag;
pub(super) use pointer::point_of;
use states::Swatches;

/// The points around the viewport that are sampled too, so that panning shows no gap.
const MARGIN: f64 = 96.0;
/// The largest that fitting makes a cell, in points: where a pattern has room to grow, and on a finite board.
const FITTED_CELL: [f64; 2] = [24.0, 72.0];

/// What the pointer does on the board.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Tool {
    #[default]
    Pan,
    Draw,
    Erase,
    Line,
    Select,
    Track,
    Fold,
    Pick,
}

impl Tool {
    pub const ALL: [(Self, Icon, Action); 8] = [
        (Self::Pan, Icon::PAN, Action::PanTool),
        (Self::Draw, Icon::DRAW, Action::DrawTool),
        (Self::Erase, Icon::ERASE, Action::EraseTool),
        (Self::Line, Icon::LINE, Action::LineTool),
        (Self::Select, Icon::SELECT, Action::SelectTool),
        (Self::Track, Icon::TRACK, Action::TrackTool),
        (Self::Fold, Icon::FOLD, Action::FoldTool),
        (Self::Pick, Icon::PICK, Action::PickTool),
    ];

    fn has_brush(self) -> bool {
        matches!(self, Self::Draw | Self::Erase | Self::Line)
    }
}

pub(super) struct Canvas {
    pub camera: Camera,
    pub tool: Tool,
    pub following: bool,
    /// The corner from which the arrow keys select.
    pub anchor: Option<BigPoint>,
    /// The cell under the pointer.
    pub hovered: Option<BigPoint>,
    rect: Rect,
    /// Pixels to a point.
    pub density: f32,
    /// An area to keep in view, through changes of the viewport, until the user moves the camera.
    fitted: Option<Bounds>,
    /// Whether the keyboard moved the view last, so that the centre cell is marked.
    keyed: bool,
    drag: Option<Drag>,
    floating: Option<Floating>,
    paste_mode: PasteMode,
    watch: Watch,
    swatches: Swatches,
}

impl Canvas {
    pub fn new(rect: Rect, density: f32, camera: Camera) -> Self {
        let (tool, following, anchor, hovered, fitted, keyed, drag, floating, paste_mode, watch) = Default::default();
        Self {
            camera,
            tool,
            following,
            anchor,
            hovered,
            rect,
            density,
            fitted,
            keyed,
            drag,
            floating,
            paste_mode,
            watch,
            swatches: Swatches::default(),
        }
    }

    /// The size in pixels.
    pub fn viewport(&self) -> [f64; 2] {
        self.pixels(self.rect.size())
    }

    pub fn visible(&self) -> Bounds {
        self.camera.visible(self.viewport())
    }

    fn pixels(&self, points: Vec2) -> [f64; 2] {
        [points.x, points.y].map(|along| f64::from(along * self.density))
    }

    fn cell_at(&self, position: Pos2) -> BigPoint {
        self.camera.cell_at(self.pixels(position - self.rect.center()))
    }

    /// The place in the window at a distance along the board's axes.
    fn position(&self, distance: [f64; 2]) -> Pos2 {
        let [x, y] = self.camera.project(distance);
        self.rect.center() + vec2(x as f32, y as f32) / self.density
    }

    pub fn middle_of(&self, cell: &BigPoint) -> Pos2 {
        self.position(self.camera.distance_to(cell).map(|along| along + self.camera.scale() / 2.0))
    }

    pub fn take_up(&mut self, tool: Tool) {
        (self.tool, self.floating) = (tool, None);
    }

    /// Shows all of `area`, or else the origin.
    pub fn fit(&mut self, area: Option<Bounds>) {
        let origin = BigPoint::default();
        self.fitted = Some(area.unwrap_or_else(|| Bounds::spanning(&origin, &origin).grown(20)));
    }

    /// Shows the middle of `area`, in cells just large enough to tell apart.
    pub fn close_in_on(&mut self, area: &Bounds) {
        self.zoom_to(f64::from(3.0 * self.density).round().log2());
        self.camera.centre_on(area);
    }

    pub fn look_at(&mut self, cell: BigPoint) {
        self.camera.look_at(cell);
        (self.fitted, self.following, self.keyed) = (None, false, true);
    }

    pub fn zoom_to(&mut self, zoom: f64) {
        self.zoom_about(self.rect.center(), zoom);
    }

    fn zoom_about(&mut self, position: Pos2, zoom: f64) {
        self.camera.zoom_about(self.pixels(position - self.rect.center()), zoom);
        self.fitted = None;
    }

    fn pan(&mut self, points: Vec2) {
        self.camera.pan(self.pixels(points));
        (self.fitted, self.following) = (None, false);
    }

    /// Moves the view a little, or by exactly one cell.
    pub fn scroll(&mut self, [dx, dy]: [i32; 2], one_cell: bool) {
        if one_cell {
            let BigPoint { x, y } = self.camera.centre();
            self.look_at(BigPoint { x: x + dx, y: y + dy });
        } else {
            self.pan(vec2(dx as f32, dy as f32) * 48.0);
            self.keyed = true;
        }
    }

    /// Moves the camera by itself: onto a fitted area, or after the pattern.
    fn aim(&mut self, status: &Status) {
        // The tools and the bar above the board cover a little of it.
        let room = self.pixels((self.rect.size() - vec2(70.0, 0.0)).max(Vec2::splat(1.0)));
        if let Some(area) = &self.fitted {
            let whole_board = *area == status.setting.topology.extent().into();
            self.camera.fit(area, room, FITTED_CELL[usize::from(whole_board)] * f64::from(self.density));
        }
        if let Some(area) = status.census.bounds.as_ref().filter(|_| self.following) {
            let fills = self.camera.zoom_to_fill(area, room.map(|side| side * 0.9));
            self.zoom_to(self.camera.zoom().min(fills));
            self.camera.centre_on(area);
        }
    }

    /// What to ask of the document now. A sample that still covers the viewport is kept.
    fn wanted(&self, overview: Option<u32>, graph: bool) -> Watch {
        let viewport = self.viewport();
        let (least, fresh) =
            (self.camera.view(viewport, 8.0), self.camera.view(viewport, MARGIN * f64::from(self.density)));
        let kept = self.watch.view.clone().filter(|view| {
            view.shift == fresh.shift && view.area().encloses(&least.area()) && view.width <= 2 * fresh.width
        });
        Watch { view: Some(kept.unwrap_or(fresh)), overview, graph }
    }

    /// Shows the board. While it is `covered` by a menu or a dialog, the pointer does nothing to it.
    pub fn show(&mut self, scope: &mut Scope<'_>, ui: &mut Ui, covered: bool) {
        let (rect, response) = ui.allocate_exact_size(ui.available_size(), Sense::CLICK | Sense::DRAG);
        response.widget_info(|| WidgetInfo::labeled(Role::Canvas, true, "Cells"));
        let (status, style) = (scope.status, scope.style);
        self.rect = rect;
        self.camera.lattice = style.lattice(&status.setting.rule);
        let before = self.camera.clone();
        self.aim(status);
        if self.camera != before && !status.playing {
            // The status line has been laid out already, with the old place and scale.
            ui.ctx().request_repaint();
        }
        self.read_pointer(scope, ui, &response, covered);

        let (painter, palette) = (ui.painter_at(rect), Palette::new(style.theme, &status.setting.rule));
        if !scope
            .graphics
            .is_some_and(|graphics| graphics.board(&painter, rect, (status, Slot::Main), &self.camera, &style))
        {
            painter.rect_filled(rect, 0.0, look::colour(palette.dead));
        }
        self.overlays(scope, ui, &painter);
        self.bars(scope, ui);
        let overview = self.minimap(scope, ui);

        let watch = self.wanted(overview, scope.settings.graph);
        if watch != self.watch {
            self.watch = watch.clone();
            scope.request(Command::Watch(watch));
        }
    }
}
