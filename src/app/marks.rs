//! Paints a script's labels, arrows and lines with egui, and finds the one under the pointer.

use egui::emath::{Rot2, TSTransform};
use egui::epaint::TextShape;
use egui::{Color32, FontId, Mesh, Painter, Pos2, Shape, Stroke, Vec2, vec2};
use glidefield_render::{Figure, Mark, Text};

use crate::look;

/// The heights, in points, at which text is laid out. It is scaled down from the next larger, so that zooming does not
/// fill the font's texture with sizes.
const FONT_SIZES: [f32; 10] = [6.0, 8.0, 11.0, 14.0, 18.0, 24.0, 32.0, 45.0, 64.0, 96.0];
/// Text of fewer points than this is drawn once and with no halo, since more would only blur it.
const LEAST_EMBOLDENED: f32 = 9.0;
/// How near to a line, in points, the pointer must be to take hold of it.
pub(super) const GRIP: f32 = 7.0;

/// Where marks lie in the window.
#[derive(Clone, Copy)]
pub(super) struct MarkPlacing {
    /// The place of the marks' origin.
    pub origin: Pos2,
    /// The points that one of their pixels takes.
    pub scale: f32,
}

impl MarkPlacing {
    pub(super) fn position(self, pixel: [f32; 2]) -> Pos2 {
        self.origin + Vec2::from(pixel) * self.scale
    }

    fn positions(self, pixels: &[[f32; 2]]) -> Vec<Pos2> {
        pixels.iter().map(|&pixel| self.position(pixel)).collect()
    }

    pub(super) fn paint(self, painter: &Painter, mark: &Mark) {
        let faded = |colour| look::colour(colour).gamma_multiply(mark.opacity);
        let colour = faded(mark.colour);
        let halo = mark.halo.map(faded);
        match &mark.figure {
            Figure::Text(text) => self.paint_text(painter, text, colour, halo),
            Figure::Strokes { lines, width } => {
                let width = width * self.scale;
                let halo = halo.map(|halo| Stroke::new(width + 2.0, halo));
                for stroke in halo.into_iter().chain([Stroke::new(width, colour)]) {
                    painter.extend(lines.iter().map(|line| Shape::line(self.positions(line), stroke)));
                }
            }
            Figure::Area(corners) => drop(painter.add(filled(&self.positions(corners), colour))),
        }
    }

    fn paint_text(self, painter: &Painter, text: &Text, colour: Color32, halo: Option<Color32>) {
        let size = text.size * self.scale;
        let font_size = FONT_SIZES.into_iter().find(|&font| font >= size).unwrap_or(FONT_SIZES[FONT_SIZES.len() - 1]);
        let lay_out =
            |line: &String| painter.layout_no_wrap(line.clone(), FontId::proportional(font_size), Color32::PLACEHOLDER);
        let lines: Vec<_> = text.lines.iter().map(lay_out).collect();
        let longest = lines.iter().map(|line| line.size().x).fold(0.0, f32::max);
        let spread = (size / 14.0).max(1.0);
        let mut layers = Vec::new();
        if size < LEAST_EMBOLDENED {
            layers.push((Vec2::ZERO, colour));
        } else {
            let corners = [[-1.0, -1.0], [1.0, -1.0], [-1.0, 1.0], [1.0, 1.0]].map(|way| Vec2::from(way) * spread);
            layers.extend(halo.into_iter().flat_map(|halo| corners.map(|corner| (corner, halo))));
            // The font is thin, so it is drawn twice.
            layers.extend([-0.2, 0.2].map(|way| (vec2(way * spread, 0.0), colour)));
        }
        for (shift, colour) in layers {
            for (row, line) in lines.iter().enumerate() {
                let left = (longest - line.size().x) * text.indent() - longest / 2.0;
                let corner = Rot2::from_angle(text.angle) * vec2(left, row as f32 * font_size - line.size().y / 2.0);
                let mut shape = TextShape::new(corner.to_pos2(), line.clone(), colour).with_angle(text.angle);
                shape.transform(TSTransform::new(self.position(text.position).to_vec2() + shift, size / font_size));
                painter.add(shape);
            }
        }
    }

    /// The window positions of the box around a label, or of the points of any other `mark`.
    pub(super) fn outline(self, mark: &Mark) -> Vec<Pos2> {
        match &mark.figure {
            Figure::Text(text) => self.positions(&text.corners()),
            Figure::Strokes { lines, .. } => self.positions(&lines[0]),
            Figure::Area(corners) => self.positions(corners),
        }
    }

    /// Whether a press at `position` takes hold of `mark`: within a label, or on a line or the edge of an area.
    pub(super) fn is_hit(self, mark: &Mark, position: Pos2) -> bool {
        let mut points = self.outline(mark);
        if !matches!(mark.figure, Figure::Strokes { .. }) {
            points.push(points[0]);
        }
        if let Figure::Text(_) = mark.figure {
            return points.windows(2).all(|side| (side[1] - side[0]).rot90().dot(position - side[0]) <= 0.0);
        }
        points.windows(2).any(|side| {
            let along = side[1] - side[0];
            let share = ((position - side[0]).dot(along) / along.length_sq().max(f32::EPSILON)).clamp(0.0, 1.0);
            position.distance(side[0] + along * share) <= GRIP
        })
    }
}

/// The area within `corners`, which need not be convex. It is cut at each corner's height into bands, and the sides that
/// cross a band bound its trapezia in pairs.
fn filled(corners: &[Pos2], colour: Color32) -> Mesh {
    /// The work grows with the square of the corners, so more than this are thinned out.
    const MOST_CORNERS: usize = 256;
    let corners: Vec<Pos2> = corners.iter().copied().step_by(corners.len().div_ceil(MOST_CORNERS)).collect();
    let mut heights: Vec<f32> = corners.iter().map(|corner| corner.y).collect();
    heights.sort_by(f32::total_cmp);
    heights.dedup();
    let mut mesh = Mesh::default();
    for band in heights.windows(2) {
        let mut crossings = Vec::new();
        for (from, to) in corners.iter().zip(corners.iter().cycle().skip(1)) {
            if from.y.min(to.y) <= band[0] && from.y.max(to.y) >= band[1] {
                crossings.push([band[0], band[1]].map(|y| from.lerp(*to, (y - from.y) / (to.y - from.y))));
            }
        }
        crossings.sort_by(|a, b| (a[0].x + a[1].x).total_cmp(&(b[0].x + b[1].x)));
        for sides in crossings.as_chunks::<2>().0 {
            let first = mesh.vertices.len() as u32;
            for &corner in sides.as_flattened() {
                mesh.colored_vertex(corner, colour);
            }
            mesh.add_triangle(first, first + 1, first + 2);
            mesh.add_triangle(first + 1, first + 2, first + 3);
        }
    }
    mesh
}
