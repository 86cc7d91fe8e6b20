//! A script's labels, arrows and lines as they lie in one view. The window, the exported pixels and SVG all draw these.
//!
//! Positions are in pixels from the middle of the view.

use glidefield_format::viewer::{Alignment, Annotation, AnnotationKind, Script};
use glidefield_model::rule::Rgb;

use super::{Camera, Palette, lettering};

/// The most bytes of a label that are drawn.
const LONGEST_TEXT: usize = 2000;
/// How far from the view, in pixels, a point is followed. Floats still place a line exactly that reaches so far.
const FARTHEST: f64 = 1e6;
/// The angle between an arrow's shaft and each side of its head, in radians, as LifeViewer draws it.
const BARB: f32 = 0.15 * std::f32::consts::PI;

/// An annotation, ready to be drawn.
#[derive(Clone, Debug, PartialEq)]
pub struct Mark {
    /// The annotation's place in its script's list.
    pub index: usize,
    /// What is drawn, and where.
    pub figure: Figure,
    /// The colour, which suits the board.
    pub colour: Rgb,
    /// The colour of an outline that sets it off from the cells, if it has one.
    pub halo: Option<Rgb>,
    /// From 0, for invisible, to 1.
    pub opacity: f32,
}

/// The shape of a [`Mark`].
#[derive(Clone, Debug, PartialEq)]
pub enum Figure {
    /// A label.
    Text(Text),
    /// Lines with round ends and joins.
    Strokes {
        /// The points of each line. An arrow's first line is its shaft.
        lines: Vec<Vec<[f32; 2]>>,
        /// The width of the lines, in pixels.
        width: f32,
    },
    /// The area within these corners.
    Area(Vec<[f32; 2]>),
}

/// The text of a label, and how it lies.
#[derive(Clone, Debug, PartialEq)]
pub struct Text {
    /// The middle of the first line, if that is the longest.
    pub position: [f32; 2],
    /// The lines, from the top.
    pub lines: Vec<String>,
    /// The height of the font and of each line, in pixels.
    pub size: f32,
    /// The clockwise turn about `position`, in radians.
    pub angle: f32,
    /// How the lines lie within the width of the longest.
    pub alignment: Alignment,
}

/// `point`, turned clockwise by `angle` radians about the origin, and then moved by `origin`.
fn turned([x, y]: [f32; 2], angle: f32, origin: [f32; 2]) -> [f32; 2] {
    let (sin, cos) = angle.sin_cos();
    [origin[0] + x * cos - y * sin, origin[1] + x * sin + y * cos]
}

impl Text {
    /// How far the baseline lies below the middle of a line, as a share of the font's height.
    pub(super) const BASELINE: f32 = 0.3;

    /// The width of the longest line, in pixels.
    pub fn width(&self) -> f32 {
        self.lines.iter().map(|line| lettering::width(line, self.size)).fold(0.0, f32::max)
    }

    /// How much of the room that a shorter line leaves lies before it, from 0 to 1.
    pub fn indent(&self) -> f32 {
        match self.alignment {
            Alignment::Left => 0.0,
            Alignment::Centre => 0.5,
            Alignment::Right => 1.0,
        }
    }

    /// The corners of the box around the text, clockwise from the top left.
    pub fn corners(&self) -> [[f32; 2]; 4] {
        let right = (self.width() + self.size / 2.0) / 2.0;
        let top = -0.65 * self.size;
        let bottom = (self.lines.len() as f32 - 0.35) * self.size;
        [[-right, top], [right, top], [right, bottom], [-right, bottom]]
            .map(|corner| turned(corner, self.angle, self.position))
    }
}

impl Figure {
    /// Points whose bounding box is that of the figure.
    pub fn extremes(&self) -> Vec<[f32; 2]> {
        match self {
            Self::Text(text) => text.corners().into(),
            Self::Strokes { lines, .. } => lines.concat(),
            Self::Area(corners) => corners.clone(),
        }
    }
}

/// A view of a board, in which a script's annotations are to be placed.
#[derive(Clone, Copy)]
pub struct MarkedView<'a> {
    /// The place at the middle of the view, and the scale.
    pub camera: &'a Camera,
    /// The width and height of the view in pixels. What lies wholly outside is left out.
    pub viewport: [f64; 2],
    /// The pixels in a point.
    pub density: f64,
    /// The zoom, in points a cell, that decides how large the annotations are and which of them show. On a screen it is
    /// the camera's.
    pub zoom: f64,
    /// The generations since the script's start.
    pub elapsed: f64,
    /// The colours of the board.
    pub palette: &'a Palette,
}

impl MarkedView<'_> {
    /// The annotations of `script` that show, in the order in which to draw them: areas and lines, arrows, and labels.
    pub fn marks(&self, script: &Script) -> Vec<Mark> {
        let centre = self.camera.position();
        let mut marks = Vec::new();
        for (index, annotation) in script.annotations.iter().enumerate() {
            let travel = script.travel(annotation, self.elapsed);
            let origin = [0, 1].map(|axis| centre[axis] - 0.5 - travel[axis]);
            let [x, y] = annotation.points[0];
            let opacity = annotation.style.opacity
                * annotation.presence_at_distance((x - origin[0]).hypot(y - origin[1]))
                * annotation.presence_at_time(self.elapsed)
                * annotation.presence_at_zoom(self.zoom);
            if opacity > 0.0
                && let Some(figure) = self.figure(annotation, origin)
            {
                let colour = self.palette.ink(annotation.style.colour);
                let halo = Some(self.palette.dead).filter(|_| annotation.style.has_shadow);
                marks.push(Mark { index, figure, colour, halo, opacity: opacity as f32 });
            }
        }
        marks.sort_by_key(|mark| match script.annotations[mark.index].kind {
            AnnotationKind::Polygon | AnnotationKind::Polyline => 0,
            AnnotationKind::Arrow => 1,
            AnnotationKind::Label => 2,
        });
        marks
    }

    /// Whether something that reaches at most `reach` pixels from `points` may be in view.
    fn may_show(&self, points: &[[f32; 2]], reach: f32) -> bool {
        (0..2).all(|axis| {
            let edge = self.viewport[axis] as f32 / 2.0 + reach;
            points.iter().any(|point| point[axis] < edge) && points.iter().any(|point| point[axis] > -edge)
        })
    }

    /// The figure of `annotation`, whose coordinates `origin` lie at the middle of the view. `None` if it is out of view.
    fn figure(&self, annotation: &Annotation, origin: [f64; 2]) -> Option<Figure> {
        let style = &annotation.style;
        let scale = self.camera.scale();
        let pixel = |point: &[f64; 2]| {
            let distance = self.camera.project([0, 1].map(|axis| (point[axis] - origin[axis]) * scale));
            distance.map(|along| along.clamp(-FARTHEST, FARTHEST) as f32)
        };
        let first = pixel(&annotation.points[0]);
        let angle = style.angle.to_radians() as f32;
        let size =
            (self.density * style.size * if style.keeps_size { 1.0 } else { self.zoom / annotation.zoom }) as f32;
        if annotation.kind == AnnotationKind::Label {
            let text = &annotation.text[..annotation.text.floor_char_boundary(LONGEST_TEXT)];
            if !self.may_show(&[first], size * (text.len() + 1) as f32) {
                return None;
            }
            let printable = |line: &str| line.replace(char::is_control, " ");
            let lines = text.split('\n').map(printable).collect();
            let text = Text { position: first, lines, size, angle, alignment: style.alignment };
            return Some(Figure::Text(text));
        }
        let about_first = |[x, y]: [f32; 2]| turned([x - first[0], y - first[1]], angle, first);
        let points: Vec<[f32; 2]> = annotation.points.iter().map(pixel).map(about_first).collect();
        let figure = match (annotation.kind, &points[..]) {
            (AnnotationKind::Polygon, _) => Figure::Area(points),
            (AnnotationKind::Arrow, &[tail, tip]) if style.head > 0.0 => {
                let back = [0, 1].map(|axis| (tail[axis] - tip[axis]) * style.head as f32);
                let head = vec![turned(back, BARB, tip), tip, turned(back, -BARB, tip)];
                Figure::Strokes { lines: vec![points, head], width: size }
            }
            _ => Figure::Strokes { lines: vec![points], width: size },
        };
        Some(figure).filter(|figure| self.may_show(&figure.extremes(), size))
    }
}
