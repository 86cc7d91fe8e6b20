//! Marks on the board: the selection, a paste, the brush, fold lines, the tracked cell, and the minimap.

use egui::{
    Align2, Area, Color32, Id, Mesh, Painter, Pos2, Rect, Role, Sense, Shape, Stroke, StrokeKind, Ui, Vec2, WidgetInfo,
    vec2,
};
use glidefield_format::Fold;
use glidefield_model::{BigPoint, Bounds, Point, Topology};
use glidefield_render::{CellLayout, Palette, Style};
use num_bigint::BigInt;

use super::pointer::{dragged, fold_at, point_of};
use super::{Canvas, Drag, dead_colour};
use crate::scope::Scope;
use crate::tool::Tool;
use crate::{look, sheet};

/// The largest and the smallest side of the minimap, in points.
const LARGEST_MINIMAP: f32 = 132.0;
const SMALLEST_MINIMAP: f32 = 72.0;

impl Canvas {
    /// The four corners, clockwise, of the rectangle `span`, which is given as its top left and bottom right in pixels
    /// from the centre of the view. Coordinates far out of view are clamped to a range where floats are exact enough.
    pub(super) fn corners(&self, span: [[f64; 2]; 2]) -> [[f64; 2]; 4] {
        let reach = self.viewport().iter().sum::<f64>();
        let [[left, top], [right, bottom]] = span.map(|corner| corner.map(|along| along.clamp(-reach, reach)));
        [[left, top], [right, top], [right, bottom], [left, bottom]]
    }

    /// The window positions of the four corners of `area`, enlarged to at least 2 pixels a side so that it stays
    /// visible.
    fn polygon(&self, area: &Bounds) -> Vec<Pos2> {
        let [from, to] = self.camera.span_of(area);
        let to = [0, 1].map(|axis| to[axis].max(from[axis] + 2.0));
        self.corners([from, to]).map(|corner| self.position(corner)).to_vec()
    }

    /// The window positions of the left and right ends of the line above each row of triangles in `area`, and of the
    /// line below the last. Only the part in view is given. `None` if the cells are not triangles, are too small to be
    /// drawn as such, or are all out of view.
    fn ragged_sides(&self, area: &Bounds) -> Option<Vec<[Pos2; 2]>> {
        let layout = self.camera.layout;
        let scale = self.camera.scale();
        if !matches!(layout, CellLayout::Triangles { .. }) || scale < 2.0 {
            return None;
        }
        let near = self.visible().grown(3);
        let origin = near.origin();
        let window = Bounds { x: 0.into(), y: 0.into(), ..near }.to_rect()?;
        let part = Bounds { x: &area.x - &origin.x, y: &area.y - &origin.y, ..area.clone() }.clipped(&window)?;
        let end = |column: i64, row: i64, outwards: f64| {
            let cell = origin.moved(Point::new(column, row));
            let [x, y] = self.camera.distance_to(&cell);
            let half_width = if layout.points_down(&cell) { outwards } else { 0.0 };
            self.position([x + (0.5 + half_width) * scale, y])
        };
        Some((part.min.y..=part.max.y + 1).map(|row| [end(part.min.x, row, -1.0), end(part.max.x, row, 1.0)]).collect())
    }

    pub(super) fn fill(&self, painter: &Painter, area: &Bounds, colour: Color32) {
        if let Some(lines) = self.ragged_sides(area) {
            let mut mesh = Mesh::default();
            for (index, &end) in (0..).zip(lines.as_flattened()) {
                mesh.colored_vertex(end, colour);
                if index >= 2 {
                    mesh.add_triangle(index - 2, index - 1, index);
                }
            }
            painter.add(mesh);
            return;
        }
        painter.add(Shape::convex_polygon(self.polygon(area), colour, Stroke::NONE));
    }

    /// Outlines the cells of `area` in `colour`, and fills them with that colour at the opacity `tint`. A `tint` of 0
    /// leaves the inside clear.
    pub(super) fn outline(&self, painter: &Painter, area: &Bounds, colour: Color32, tint: f32) {
        self.fill(painter, area, colour.gamma_multiply(tint));
        let mut corners = match self.ragged_sides(area) {
            Some(lines) => lines.iter().map(|ends| ends[1]).chain(lines.iter().rev().map(|ends| ends[0])).collect(),
            None => self.polygon(area),
        };
        // Both ends of a line are the same point at the tip of a triangle.
        corners.dedup();
        if corners.first() == corners.last() {
            corners.pop();
        }
        painter.add(Shape::closed_line(corners, Stroke::new(1.5, colour)));
    }

    /// Draws a dashed line across the view along the column, the row or both, about which `fold` would fold the board.
    /// The fold is that of a sheet of paper: `fold.x` is the column and `fold.y` is the row.
    fn fold_lines(&self, painter: &Painter, fold: Fold, topology: &Topology, colour: Color32) {
        let through = self.nearest(Point::new(fold.x.unwrap_or(0), fold.y.unwrap_or(0)), topology);
        let [x, y] = self.camera.distance_to(&through).map(|along| along + self.camera.scale() / 2.0);
        let lines = [fold.x.map(|_| [[x, f64::MIN], [x, f64::MAX]]), fold.y.map(|_| [[f64::MIN, y], [f64::MAX, y]])];
        for span in lines.into_iter().flatten() {
            let [from, _, to, _] = self.corners(span).map(|corner| self.position(corner));
            painter.extend(Shape::dashed_line(&[from, to], Stroke::new(2.0, colour), 9.0, 6.0));
        }
    }

    /// The coordinates at which to draw `cell`. The 2^64 torus repeats endlessly in the view, so there this is the copy
    /// of `cell` that is nearest to the centre of the view. On any other board it is `cell` itself.
    fn nearest(&self, cell: Point, topology: &Topology) -> BigPoint {
        let centre = self.camera.centre();
        let wrapped = self.camera.centre().wrapped();
        match topology {
            Topology::Wrap64 => BigPoint {
                x: &centre.x + cell.x.wrapping_sub(wrapped.x),
                y: &centre.y + cell.y.wrapping_sub(wrapped.y),
            },
            _ => cell.into(),
        }
    }

    /// The selection to draw: the rectangle that is being dragged out or moved, or else `settled`, which is the
    /// document's selection. `None` if nothing is selected.
    pub(super) fn selection(&self, settled: Option<&Bounds>) -> Option<Bounds> {
        match &self.drag {
            Some(Drag::Select { from, to }) => to.as_ref().map(|to| Bounds::spanning(from, to)),
            Some(Drag::Move { from, to, area, .. }) => {
                let BigPoint { x, y } = dragged(area, from, to);
                Some(Bounds { x, y, ..area.clone() })
            }
            _ => settled.cloned(),
        }
    }

    /// Draws all that lies over the cells: the forecast, highlighted objects, the selection, fold lines, the tracked
    /// cell, the keyboard's cursor, the tool's outline, any paste, and the hint for a file that is dragged over the
    /// window.
    pub(super) fn overlays(&mut self, scope: &mut Scope<'_>, ui: &Ui, painter: &Painter) {
        let status = scope.status;
        let accent = look::accent(ui);
        let topology = &status.setting.topology;
        // `mark` is the theme's colour for the markers that are drawn over the cells.
        let own = scope.settings.colours.of(scope.settings.theme);
        let mark = look::colour(own.paste.unwrap_or(Palette::new(scope.settings.theme, &status.setting.rule).ramp[2]));
        let cell_width = self.camera.scale() as f32 / self.density;
        if let Some((clip, origin)) = self.landing() {
            self.blank_under_find(painter, &clip.at(&origin), dead_colour(scope));
        }
        // Draw faintly the cells that a paste or a moved selection is predicted to become.
        self.ghost(scope, painter);
        self.mark_objects(status, painter, mark);
        self.mark_finds(status, painter, mark, ui.visuals().error_fg_color);
        if let Some(area) = self.selection(status.selection.as_ref()) {
            self.outline(painter, &area, own.selection.map_or(accent, look::colour), 0.12);
        }
        if let Some(fold) = sheet::next_fold(status) {
            self.fold_lines(painter, fold, topology, mark);
        }
        if let Some(tracking) = &status.census.tracking {
            let centre = self.middle_of(&self.nearest(tracking.cell, topology));
            let radius = (cell_width * 0.36).max(7.0);
            painter.circle_stroke(centre, radius, Stroke::new(5.0, ui.visuals().extreme_bg_color));
            painter.circle_stroke(centre, radius, Stroke::new(2.5, mark));
        }
        if self.keyboard_moved_last && !self.is_pasting() {
            self.outline(painter, &Bounds::spanning(self.camera.centre(), self.camera.centre()), mark, 0.0);
        }
        match (&self.drag, &self.hovered) {
            (Some(Drag::Line { from, to }), _) => {
                let stroke =
                    Stroke::new((cell_width * scope.settings.brush as f32).max(1.5), accent.gamma_multiply(0.55));
                painter.line_segment([from, to].map(|cell| self.middle_of(cell)), stroke);
            }
            (_, Some(cell)) if !self.is_pasting() => self.paint_tool_outline(scope, ui, painter, cell, mark),
            _ => {}
        }
        self.floating_cells(painter, mark);
        if ui.input(|input| !input.raw.hovered_files.is_empty()) {
            painter.rect_filled(self.rect, 0.0, ui.visuals().panel_fill.gamma_multiply(0.85));
            let font = egui::FontId::proportional(26.0);
            painter.text(self.rect.center(), Align2::CENTER_CENTER, "Drop to open", font, accent);
        }
    }

    /// Shows where the chosen tool would act if the user clicked on `cell`: the fold line (in the colour `mark`), the
    /// brush's circle, or the cell's outline if cells are large enough.
    fn paint_tool_outline(&self, scope: &Scope<'_>, ui: &Ui, painter: &Painter, cell: &BigPoint, mark: Color32) {
        let faint = look::accent(ui).gamma_multiply(0.6);
        let brush = scope.settings.brush;
        let cell_width = self.camera.scale() as f32 / self.density;
        match (self.tool, point_of(scope.status, cell)) {
            (Tool::Fold, Some(cell)) => {
                let fold = fold_at(cell, ui.input(|input| input.modifiers));
                self.fold_lines(painter, fold, &scope.status.setting.topology, mark);
            }
            (tool, _) if tool.has_brush() && brush > 1 => {
                let centre =
                    self.middle_of(cell) + Vec2::splat(if brush.is_multiple_of(2) { cell_width / 2.0 } else { 0.0 });
                painter.circle_stroke(centre, brush as f32 * cell_width / 2.0, Stroke::new(1.5, faint));
            }
            (tool, _) if tool.annotates() => {}
            _ if cell_width >= 6.0 && self.camera.layout != CellLayout::Hexagons => {
                self.outline(painter, &Bounds::spanning(cell, cell), faint, 0.0);
            }
            _ => {}
        }
    }

    /// Draws, in `colour`, any unplaced paste with its outline, and the cells of any selection that is being dragged.
    fn floating_cells(&self, painter: &Painter, colour: Color32) {
        if let (Some(paste), Some((clip, origin))) = (&self.paste, self.landing()) {
            self.outline(painter, &clip.at(&origin), colour, 0.1);
            paste.floating.paint(self, painter, &origin, colour.gamma_multiply(0.85));
        }
        if let Some(Drag::Move { from, to, area, carried: Some(carried) }) = &self.drag {
            carried.paint(self, painter, &dragged(area, from, to), colour.gamma_multiply(0.85));
        }
    }

    /// The side of the minimap in points, which is small enough to hide little of the board. 0 if there is no room.
    pub(super) fn minimap_side(&self) -> f32 {
        let side = (self.rect.size().min_elem() / 5.0).floor();
        if side < SMALLEST_MINIMAP { 0.0 } else { side.min(LARGEST_MINIMAP) }
    }

    /// Shows the minimap if it is turned on, there is room, and part of the pattern is out of view. Returns the side,
    /// in pixels, of the picture that the minimap needs, or `None` if the minimap is hidden.
    pub(super) fn minimap(&mut self, scope: &mut Scope<'_>, ui: &Ui) -> Option<u32> {
        let visible = self.visible();
        // While the camera follows the whole pattern, treat the pattern as all in view. The pattern's last measured
        // bounds may say otherwise, but those bounds may be of another generation.
        let shows_all = scope.status.pictured.is_some() && !scope.status.setting.topology.is_finite();
        let area = scope.status.area().filter(|area| {
            scope.settings.minimap && self.minimap_side() > 0.0 && !shows_all && !visible.encloses(area)
        })?;
        let side = self.minimap_side() * self.density;
        let window =
            Area::new(Id::unique("minimap")).constrain_to(self.rect).anchor(Align2::RIGHT_BOTTOM, vec2(-6.0, -6.0));
        window.show(ui.ctx(), |ui| {
            look::floating(ui).inner_margin(3).show(ui, |ui| self.overview(scope, ui, &area, &visible))
        });
        Some(side as u32)
    }

    /// Draws the minimap's contents: all the cells of `area`, with a frame around the part that is `visible` in the
    /// main view. A click or a drag on the minimap centres the main view on that cell.
    fn overview(&mut self, scope: &mut Scope<'_>, ui: &mut Ui, area: &Bounds, visible: &Bounds) {
        let (rect, response) = ui.allocate_exact_size(Vec2::splat(self.minimap_side()), Sense::CLICK | Sense::DRAG);
        response.widget_info(|| WidgetInfo::labeled(Role::Image, true, "Minimap of the whole pattern"));
        let mut map = Canvas::new(rect, self.density, self.camera.clone());
        map.camera.fit(area, map.viewport(), 4.0);
        let painter = ui.painter_at(rect);
        let style = Style { grid: false, ..scope.style };
        if let Some(graphics) = scope.graphics {
            graphics.board(&painter, rect, scope.status.overview.as_deref(), scope.status, &map.camera, &style);
        }
        let [from, _, to, _] =
            map.corners(map.camera.span_of(visible)).map(|corner| rect.shrink(2.0).clamp(map.position(corner)));
        let frame = Rect::from_center_size(Pos2::lerp(&from, to, 0.5), (to - from).max(Vec2::splat(5.0)));
        let mark = look::colour(Palette::new(style.theme, &scope.status.setting.rule).ramp[2]);
        painter.rect_stroke(frame, 0.0, Stroke::new(1.5, mark), StrokeKind::Middle);
        if let Some(position) = response.interact_pointer_pos() {
            let BigPoint { x, y } = map.cell_at(position);
            let last = area.last();
            let within = |at: BigInt, first: &BigInt, last: BigInt| at.clamp(first.clone(), last);
            self.look_at(BigPoint { x: within(x, &area.x, last.x), y: within(y, &area.y, last.y) });
            self.keyboard_moved_last = false;
        }
    }
}
