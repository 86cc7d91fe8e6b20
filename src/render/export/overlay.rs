//! What an export draws over the cells: a script's annotations, and a generation counter.

use std::sync::Arc;

use glidefield_format::viewer::{Alignment, AnnotationStyle, Script};
use glidefield_model::rule::Rgb;
use glidefield_model::{Bounds, Setting};
use tiny_skia::{FillRule, LineCap, LineJoin, Paint, PathBuilder, PixmapMut, Stroke, Transform};

use super::Shot;
use crate::{Figure, Mark, MarkedView, Palette, Text, lettering};

/// The width of the outline around a letter or beside a line, as a share of the font's height or the line's width.
pub(super) const TEXT_HALO: f32 = 0.22;
pub(super) const LINE_HALO: f32 = 0.8;
/// The width of a stroke around each letter, as a share of the font's height. The font alone is too thin for a video.
const EMBOLDENING: f32 = 0.035;

/// What is drawn over the cells.
#[derive(Clone, Debug, Default)]
pub struct Overlay {
    /// The labels, arrows and lines.
    pub script: Arc<Script>,
    /// Whether the generation is written in the bottom left corner.
    pub counter: bool,
}

impl Shot {
    /// The annotations that show at the generation in `setting`, within a `viewport` around the picture's middle.
    fn annotation_marks(&self, setting: &Setting, viewport: [f64; 2]) -> Vec<Mark> {
        let script = &self.overlay.script;
        let view = MarkedView {
            camera: &self.camera,
            viewport,
            density: 1.0,
            // Nobody can zoom a picture to find its labels, so they must not all have faded.
            zoom: script.nearest_clear_zoom(self.camera.scale()),
            elapsed: script.elapsed(setting),
            palette: &Palette::new(self.style.theme, &setting.rule),
        };
        view.marks(script)
    }

    /// All that is drawn over the cells at the generation in `setting`.
    pub fn marks(&self, setting: &Setting) -> Vec<Mark> {
        let mut marks = self.annotation_marks(setting, self.size.map(f64::from));
        if self.overlay.counter {
            marks.push(self.counter(setting));
        }
        marks
    }

    fn counter(&self, setting: &Setting) -> Mark {
        let [width, height] = self.size.map(|side| side as f32);
        let palette = Palette::new(self.style.theme, &setting.rule);
        let size = (width.min(height) / 26.0).max(13.0);
        let lines = vec![format!("Generation {}", setting.signed_generation())];
        let mut text = Text { position: [0.0; 2], lines, size, angle: 0.0, alignment: Alignment::Left };
        text.size *= (width / (text.width() + 1.5 * size)).min(1.0);
        // The cells' centre moves by up to half a pixel from frame to frame. The counter must not move with it.
        let [x, y] = self.centre();
        text.position = [0.7 * text.size + text.width() / 2.0 - x, height - text.size - y];
        let colour = palette.ink(AnnotationStyle::PLAIN_COLOUR);
        Mark { index: usize::MAX, figure: Figure::Text(text), colour, halo: Some(palette.dead), opacity: 1.0 }
    }

    /// Calls `aim` to make the picture show `area`, and again with a larger area as long as annotations reach beyond it.
    /// They are taken as they stand at the generation in `setting`. Returns the last area.
    pub fn aim_with_annotations(
        &mut self,
        mut area: Bounds,
        setting: &Setting,
        aim: impl Fn(&mut Self, &Bounds),
    ) -> Bounds {
        /// A label may keep its size in pixels, and so cover more cells each time that the camera draws back.
        const MOST_ROUNDS: usize = 4;
        for _ in 0..MOST_ROUNDS {
            aim(self, &area);
            let earlier = area.clone();
            for mark in self.annotation_marks(setting, [f64::INFINITY; 2]) {
                for point in mark.figure.extremes() {
                    let cell = self.camera.cell_at(point.map(f64::from));
                    area = area.union(&Bounds::spanning(&cell, &cell));
                }
            }
            if area == earlier {
                return area;
            }
        }
        aim(self, &area);
        area
    }
}

fn paint(colour: Rgb, opacity: f32) -> Paint<'static> {
    let mut paint = Paint::default();
    paint.set_color_rgba8(colour[0], colour[1], colour[2], (opacity * 255.0).round() as u8);
    paint
}

fn add_line(points: &[[f32; 2]], path: &mut PathBuilder) {
    path.move_to(points[0][0], points[0][1]);
    for &[x, y] in &points[1..] {
        path.line_to(x, y);
    }
}

/// Draws `marks` onto `pixels`, which are opaque RGBA rows of `width`. The marks' origin lies at the pixel `centre`.
pub(super) fn draw(marks: &[Mark], centre: [f32; 2], pixels: &mut [u8], width: u32) {
    let height = (pixels.len() / 4 / width as usize) as u32;
    let Some(mut target) = PixmapMut::from_bytes(pixels, width, height) else { return };
    for mark in marks {
        let mut path = PathBuilder::new();
        let mut transform = Transform::from_translate(centre[0], centre[1]);
        let mut halo_width = 0.0;
        let mut stroke_width = 0.0;
        match &mark.figure {
            Figure::Text(text) => {
                let longest = text.width();
                for (row, line) in text.lines.iter().enumerate() {
                    let start = (longest - lettering::width(line, text.size)) * text.indent() - longest / 2.0;
                    lettering::outline(line, text.size, [start, (row as f32 + Text::BASELINE) * text.size], &mut path);
                }
                transform =
                    transform.pre_translate(text.position[0], text.position[1]).pre_rotate(text.angle.to_degrees());
                halo_width = text.size * TEXT_HALO;
                stroke_width = text.size * EMBOLDENING;
            }
            Figure::Strokes { lines, width } => {
                for line in lines {
                    add_line(line, &mut path);
                }
                halo_width = width * (1.0 + LINE_HALO);
                stroke_width = *width;
            }
            Figure::Area(corners) => add_line(corners, &mut path),
        }
        let Some(path) = path.finish() else { continue };
        let mut stroke = |colour: Rgb, width: f32| {
            let stroke = Stroke { width, line_cap: LineCap::Round, line_join: LineJoin::Round, ..Stroke::default() };
            if width > 0.0 {
                target.stroke_path(&path, &paint(colour, mark.opacity), &stroke, transform, None);
            }
        };
        if let Some(halo) = mark.halo {
            stroke(halo, halo_width);
        }
        stroke(mark.colour, stroke_width);
        if !matches!(mark.figure, Figure::Strokes { .. }) {
            target.fill_path(&path, &paint(mark.colour, mark.opacity), FillRule::Winding, transform, None);
        }
    }
}
