//! A picture as SVG, for print: a shape for each run of cells, and labels that stay text.
//!
//! Shapes are laid out in cells from the corner of the visible area, and one transform takes them to the page.

use std::collections::BTreeMap;
use std::fmt::Write as _;
use std::io::{self, Write};
use std::path::Path;

use glidefield_engine::Engine;
use glidefield_format::viewer::Alignment;
use glidefield_model::rule::Rgb;
use glidefield_model::{Bounds, Cells, Join, Point, Rect, Setting};
use num_bigint::BigUint;
use num_traits::ToPrimitive;

use super::overlay::{LINE_HALO, TEXT_HALO};
use super::{ExportError, Shot};
use crate::layout::SQRT_3;
use crate::{CellLayout, Figure, Mark, Palette, Text};

/// The width of a cell, in pixels, from which the grid is drawn.
const LEAST_RULED_CELL: f64 = 5.0;

/// The cells that a shot sees, one by one.
pub struct VisibleCells {
    /// The board's rule, topology and generation when they were read.
    pub setting: Setting,
    /// The part of the board that was read. It is `None` if none of the board is in view.
    area: Option<Bounds>,
    /// They count from the corner of `area`.
    cells: Cells,
}

impl VisibleCells {
    /// The most cells that an SVG may show. Each takes some 20 bytes, and viewers are slow with more.
    pub const MOST: u64 = 1 << 22;
    /// The longest side, in cells, of the area that it may show. A cell is then far too small to see.
    pub const LONGEST_SIDE: u32 = 1 << 24;

    /// Reads the cells of `engine` that `shot` sees. Fails if they are too many or too far apart.
    pub fn take(shot: &Shot, engine: &mut dyn Engine) -> Result<Self, ExportError> {
        /// An area of this many cells is read however full the board is. That takes 32 MiB for each bit of a state.
        const SMALL_AREA: u32 = 1 << 28;
        shot.check()?;
        let setting = engine.setting().clone();
        let mut area = Some(shot.camera.visible(shot.size.map(f64::from)).grown(1));
        if setting.topology.size() != (None, None) {
            area = area.and_then(|area| area.clipped(&setting.topology.extent())).map(Bounds::from);
        }
        let mut cells = Cells::new();
        if let Some(area) = &area {
            let is_small = &area.width * &area.height <= SMALL_AREA.into() || engine.differing()? <= Self::MOST.into();
            if !is_small || *(&area.width).max(&area.height) > Self::LONGEST_SIDE.into() {
                return Err(ExportError::TooManyCells);
            }
            cells = engine.read(area)?;
        }
        if cells.count() > Self::MOST {
            return Err(ExportError::TooManyCells);
        }
        Ok(Self { setting, area, cells })
    }
}

/// Writes `cells` to `file` as SVG, with the camera, size, colours and overlay of `shot`.
pub fn svg(cells: &VisibleCells, shot: &Shot, file: &Path) -> Result<(), ExportError> {
    super::write(file, |out| {
        let palette = Palette::new(shot.style.theme, &cells.setting.rule);
        let [width, height] = shot.size;
        let [x, y] = shot.centre();
        writeln!(out, r#"<?xml version="1.0" encoding="UTF-8"?>"#)?;
        let size = format!(r#"width="{width}" height="{height}""#);
        writeln!(out, r#"<svg xmlns="http://www.w3.org/2000/svg" {size} viewBox="0 0 {width} {height}">"#)?;
        writeln!(out, r#"<rect {size} fill="{}"/>"#, hex(palette.outside))?;
        writeln!(out, r#"<g transform="translate({x} {y})" stroke-linecap="round" stroke-linejoin="round">"#)?;
        if let Some(area) = &cells.area {
            Board { shot, setting: &cells.setting, palette, area }.write(&cells.cells, out)?;
        }
        for mark in shot.marks(&cells.setting) {
            write_mark(&mark, out)?;
        }
        writeln!(out, "</g>\n</svg>")
    })
}

fn hex([red, green, blue]: Rgb) -> String {
    format!("#{red:02x}{green:02x}{blue:02x}")
}

/// The visible part of a board.
struct Board<'a> {
    shot: &'a Shot,
    setting: &'a Setting,
    palette: Palette,
    area: &'a Bounds,
}

impl Board<'_> {
    fn write(&self, cells: &Cells, out: &mut dyn Write) -> io::Result<()> {
        let camera = &self.shot.camera;
        let scale = camera.scale();
        let [left, top] = camera.project(camera.distance_to(&self.area.origin()));
        writeln!(out, r#"<g transform="translate({left} {top}) scale({scale})">"#)?;
        let mut colours = self.shot.style.theme.state_colours(&self.setting.rule);
        colours[..2].copy_from_slice(&[self.palette.dead, self.palette.live]);
        if self.shot.style.inverts(self.setting) {
            colours.swap(0, 1);
        }
        let side = |length: &BigUint| length.to_u64().unwrap_or(1);
        let Some(all) = Rect::sized(Point::default(), side(&self.area.width), side(&self.area.height)) else {
            return writeln!(out, "</g>");
        };
        writeln!(out, r#"<path fill="{}" d="{}"/>"#, hex(colours[0]), self.outline(&all, 0.0))?;
        for (state, path) in self.paths(cells) {
            writeln!(out, r#"<path fill="{}" d="{path}"/>"#, hex(colours[usize::from(state)]))?;
        }
        let line = |colour: Rgb| format!(r#"fill="none" stroke="{}""#, hex(colour));
        if self.shot.style.grid && scale >= LEAST_RULED_CELL {
            let grid = self.grid(&all);
            let Palette { dead, edge, .. } = self.palette;
            let line = line([0, 1, 2].map(|at| ((3 * u16::from(dead[at]) + u16::from(edge[at])) / 4) as u8));
            writeln!(out, r#"<path {line} stroke-width="{}" d="{grid}"/>"#, 1.0 / scale)?;
        }
        if self.setting.topology.size() != (None, None) {
            // Where the board goes on past the area that was read, this line is out of the picture.
            let is_joined = self.setting.topology.join() != Join::Plane;
            let dashes = if is_joined { format!(r#" stroke-dasharray="{}""#, 6.0 / scale) } else { String::new() };
            let edge = self.outline(&all, 1.0 / scale);
            let line = line(self.palette.edge);
            writeln!(out, r#"<path {line} stroke-width="{}"{dashes} d="{edge}"/>"#, 2.0 / scale)?;
        }
        writeln!(out, "</g>")
    }

    /// A closed path through `corners`, which are in board coordinates.
    fn polygon(&self, corners: &[[f64; 2]]) -> String {
        let point = |&corner: &[f64; 2]| {
            let [x, y] = self.shot.camera.project(corner).map(|along| (along * 1000.0).round() / 1000.0);
            format!("{x} {y}")
        };
        format!("M{}z", corners.iter().map(point).collect::<Vec<_>>().join("L"))
    }

    /// A path that goes around the cells of `rect`, `margin` cells away.
    fn outline(&self, rect: &Rect, margin: f64) -> String {
        let [across, down] = match self.shot.camera.layout {
            CellLayout::Squares => [margin; 2],
            CellLayout::Hexagons => [margin + 0.3; 2],
            CellLayout::Triangles { .. } => [margin + 0.5, margin / SQRT_3],
        };
        let left = rect.min.x as f64 - across;
        let top = rect.min.y as f64 - down;
        let right = rect.max.x as f64 + 1.0 + across;
        let bottom = rect.max.y as f64 + 1.0 + down;
        self.polygon(&[[left, top], [right, top], [right, bottom], [left, bottom]])
    }

    /// The path of one cell, or of `length` square cells in a row.
    fn shape(&self, first: Point, length: usize) -> String {
        let x = first.x as f64 + 0.5;
        let y = first.y as f64 + 0.5;
        match self.shot.camera.layout {
            CellLayout::Squares => format!("M{} {}h{length}v1h-{length}z", first.x, first.y),
            CellLayout::Hexagons => {
                let thirds = [[2.0, 1.0], [1.0, 2.0], [-1.0, 1.0], [-2.0, -1.0], [-1.0, -2.0], [1.0, -1.0]];
                self.polygon(&thirds.map(|[dx, dy]| [x + dx / 3.0, y + dy / 3.0]))
            }
            layout @ CellLayout::Triangles { .. } => {
                let to_tip = if layout.points_down(&self.area.origin().moved(first)) { 0.5 } else { -0.5 };
                self.polygon(&[[x - 1.0, y - to_tip], [x + 1.0, y - to_tip], [x, y + to_tip]])
            }
        }
    }

    /// A path for each state that any of `cells` has.
    fn paths(&self, cells: &Cells) -> BTreeMap<u8, String> {
        let are_squares = self.shot.camera.layout == CellLayout::Squares;
        let mut all: Vec<Point> = cells.iter().collect();
        all.sort_unstable_by_key(|cell| (cell.y, cell.x));
        let mut paths = BTreeMap::<u8, String>::new();
        for run in all.chunk_by(|&a, &b| are_squares && b == a.offset(1, 0) && cells.state(a) == cells.state(b)) {
            let path = paths.entry(cells.state(run[0])).or_default();
            *path += &self.shape(run[0], run.len());
            path.push('\n');
        }
        paths
    }

    /// The lines between the cells of `rect`.
    fn grid(&self, rect: &Rect) -> String {
        if self.shot.camera.layout != CellLayout::Squares {
            return rect.points().map(|cell| self.shape(cell, 1) + "\n").collect();
        }
        let columns = (0..=rect.width()).map(|x| format!("M{x} 0v{}", rect.height()));
        columns.chain((0..=rect.height()).map(|y| format!("M0 {y}h{}", rect.width()))).collect()
    }
}

/// `text` as the content of an element. The two characters that XML cannot hold besides control characters are dropped.
fn escaped(text: &str) -> String {
    let text = text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
    text.replace(['\u{fffe}', '\u{ffff}'], "")
}

fn line_through(points: &[[f32; 2]]) -> String {
    format!("M{}", points.iter().map(|[x, y]| format!("{x:.2} {y:.2}")).collect::<Vec<_>>().join("L"))
}

fn write_mark(mark: &Mark, out: &mut dyn Write) -> io::Result<()> {
    let colour = hex(mark.colour);
    let halo = mark.halo.map(hex);
    writeln!(out, r#"<g opacity="{:.3}">"#, mark.opacity)?;
    match &mark.figure {
        Figure::Area(corners) => writeln!(out, r#"<path fill="{colour}" d="{}z"/>"#, line_through(corners))?,
        Figure::Strokes { lines, width } => {
            let path: String = lines.iter().map(|line| line_through(line)).collect();
            let mut stroke = |colour: &str, width: f32| {
                writeln!(out, r#"<path fill="none" stroke="{colour}" stroke-width="{width}" d="{path}"/>"#)
            };
            if let Some(halo) = &halo {
                stroke(halo, width * (1.0 + LINE_HALO))?;
            }
            stroke(&colour, *width)?;
        }
        Figure::Text(text) => {
            let Text { position: [x, y], size, .. } = *text;
            let anchor = match text.alignment {
                Alignment::Left => "start",
                Alignment::Centre => "middle",
                Alignment::Right => "end",
            };
            let mut attributes = format!(
                r#"transform="translate({x:.2} {y:.2}) rotate({:.2})" text-anchor="{anchor}" fill="{colour}""#,
                text.angle.to_degrees()
            );
            if let Some(halo) = &halo {
                write!(attributes, r#" stroke="{halo}" stroke-width="{}" paint-order="stroke""#, size * TEXT_HALO)
                    .map_err(io::Error::other)?;
            }
            writeln!(out, r#"<g font-family="Arial, Helvetica, sans-serif" font-size="{size}" {attributes}>"#)?;
            let start = text.width() * (text.indent() - 0.5);
            for (row, line) in text.lines.iter().enumerate() {
                let baseline = (row as f32 + Text::BASELINE) * size;
                writeln!(
                    out,
                    r#"<text x="{start:.2}" y="{baseline:.2}" xml:space="preserve">{}</text>"#,
                    escaped(line)
                )?;
            }
            writeln!(out, "</g>")?;
        }
    }
    writeln!(out, "</g>")
}
