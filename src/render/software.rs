//! Draws a scene on the CPU, pixel for pixel as `shaders/draw.wgsl` does, whose functions have the same names.
//!
//! It needs no adapter, and is several times as fast as a software one, because the pixels within a square cell, or in
//! empty space, are worked out once. It draws no sprites, icons or history.

use glidefield_engine::Sample;
use glidefield_process::machine;

use super::palette::channels_on_light;
use super::scene::Parameters;
use super::{CellLayout, Picture, Scene};

/// Red, green and blue, each from 0 to 1.
type Colour = [f32; 3];
/// An x and a y, in pixels or in texels.
type Vector = [f32; 2];

/// The distance between rows of hexagons that are 1 wide.
const ROW: f32 = 0.866_025_4;
/// Fewer rows than this are not worth a thread of their own.
const FEWEST_ROWS_A_THREAD: usize = 64;

fn mix(from: Colour, to: Colour, share: f32) -> Colour {
    [0, 1, 2].map(|at| from[at] + (to[at] - from[at]) * share)
}

fn saturate(value: f32) -> f32 {
    value.clamp(0.0, 1.0)
}

fn rgb([red, green, blue, _]: [f32; 4]) -> Colour {
    [red, green, blue]
}

/// `value` rounded down. On plain x86-64, `f32::floor` is a call into the C library.
fn floor(value: f32) -> f32 {
    let whole = value as i64 as f32;
    if whole > value { whole - 1.0 } else { whole }
}

fn bytes([red, green, blue]: Colour) -> [u8; 4] {
    [red, green, blue, 1.0].map(|channel| (channel * 255.0 + 0.5) as u8)
}

/// What decides the colour of a pixel among square cells, along one axis.
#[derive(Clone, Copy, PartialEq)]
struct Crossing {
    /// The first of the two texels that the pixel may straddle.
    texel: i32,
    /// The share of the pixel that lies on the second.
    past: f32,
    is_sampled: bool,
    /// The share of the pixel that a grid line covers.
    line: f32,
    /// How far the colour of that line is from the dead colour towards the edge's.
    tint: f32,
}

/// A scene that the CPU can draw.
pub(super) struct SoftwarePass<'a> {
    scene: Parameters,
    layout: CellLayout,
    /// A byte a texel, or four if there are more than two states. See [`Sample`].
    texels: &'a [u8],
    size: [i32; 2],
    state_colours: Vec<Colour>,
}

impl<'a> SoftwarePass<'a> {
    /// `None` if only the GPU can draw `scene`.
    pub(super) fn new(scene: &Scene<'a, Picture>, has_sprite: bool) -> Option<Self> {
        let parameters = Parameters::new(scene, has_sprite);
        let (Sample::Bytes(texels) | Sample::Colours(texels)) = &scene.cells.sample else { return None };
        if parameters.colouring != 0 || parameters.sprite > 0.0 {
            return None;
        }
        let colours = scene.style.theme.state_colours(&scene.setting.rule);
        Some(Self {
            scene: parameters,
            layout: scene.camera.layout,
            texels,
            size: [scene.cells.view.width as i32, scene.cells.view.height as i32],
            state_colours: colours.iter().map(|colour| colour.map(|channel| f32::from(channel) / 255.0)).collect(),
        })
    }

    /// The pixels of a target of `width` × `height`, row by row, at four bytes each.
    pub(super) fn capture(&self, [width, height]: [u32; 2]) -> Vec<u8> {
        let mut pixels = vec![[0; 4]; width as usize * height as usize];
        if self.layout == CellLayout::Squares {
            self.squares(&mut pixels, width as usize);
        } else {
            let rows = (height as usize).div_ceil(machine::threads(None)).max(FEWEST_ROWS_A_THREAD);
            std::thread::scope(|scope| {
                for (band, pixels) in pixels.chunks_mut(rows * width as usize).enumerate() {
                    scope.spawn(move || self.detailed_rows(pixels, width as usize, band * rows));
                }
            });
        }
        pixels.into_flattened()
    }

    /// Fills `pixels`, which are rows of `width` from the row `top` on, with hexagons or triangles.
    fn detailed_rows(&self, pixels: &mut [[u8; 4]], width: usize, top: usize) {
        for (y, row) in (top..).zip(pixels.chunks_mut(width)) {
            for (x, pixel) in row.iter_mut().enumerate() {
                *pixel = bytes(self.detailed([self.distance(0, x), self.distance(1, y)]));
            }
        }
    }

    /// Whether each column of texels, and each row, holds anything to draw.
    fn occupied(&self) -> [Vec<bool>; 2] {
        let stride = if self.scene.states == 0 { 1 } else { 4 };
        let row_bytes = stride * self.size[0] as usize;
        let mut columns = vec![0; row_bytes];
        let mut rows = Vec::new();
        for row in self.texels.chunks(row_bytes) {
            for (column, byte) in columns.iter_mut().zip(row) {
                *column |= byte;
            }
            rows.push(row.iter().fold(0, |all, byte| all | byte) != 0);
        }
        [columns.iter().step_by(stride).map(|&share| share != 0).collect(), rows]
    }

    /// The distance along `axis` from the camera's centre to the middle of a pixel.
    fn distance(&self, axis: usize, pixel: usize) -> f32 {
        pixel as f32 + 0.5 - self.scene.centre[axis]
    }

    fn pixels_a_texel(&self) -> f32 {
        self.scene.cells[3]
    }

    fn texel_along(&self, axis: usize, distance: f32) -> f32 {
        self.scene.cells[axis] + distance * self.scene.cells[2]
    }

    fn texel_at(&self, [x, y]: Vector) -> Vector {
        [self.texel_along(0, x), self.texel_along(1, y)]
    }

    fn crossing(&self, axis: usize, texel: f32) -> Crossing {
        let scene = &self.scene;
        let seam = floor(texel + 0.5);
        let past = saturate((texel - seam) * self.pixels_a_texel().max(1.0) + 0.5);
        let line = saturate(scene.density + 0.5 - (texel - floor(texel)) * self.pixels_a_texel());
        let is_major = line > 0.0 && (floor(texel) + scene.first_cell[axis]).rem_euclid(scene.major_grid) == 0.0;
        let is_whole = past == 1.0;
        Crossing {
            texel: if is_whole { seam } else { seam - 1.0 }.clamp(-2.0, self.size[axis] as f32) as i32,
            past: if is_whole { 0.0 } else { past },
            is_sampled: (0.0..=self.size[axis] as f32).contains(&texel),
            line: line * scene.grid,
            tint: line * if is_major { 0.3 } else { 0.13 },
        }
    }

    /// The share of the texel in column `x` and row `y` that is live, or that of the nearest if it was not sampled.
    fn share_at(&self, x: i32, y: i32) -> f32 {
        let index = y.clamp(0, self.size[1] - 1) * self.size[0] + x.clamp(0, self.size[0] - 1);
        f32::from(self.texels[index as usize]) / 255.0
    }

    /// The colour of a two-state pixel of which this `share` is live.
    fn shaded(&self, share: f32) -> Colour {
        let share = if self.scene.inverted == 0 { share } else { 1.0 - share };
        let brightness = share + (1.0 - share) * self.scene.floor * saturate(share * 1e5);
        mix(rgb(self.scene.dead), rgb(self.scene.live), brightness)
    }

    fn is_sampled(&self, x: i32, y: i32) -> bool {
        (0..self.size[0]).contains(&x) && (0..self.size[1]).contains(&y)
    }

    /// The colour of the texel in column `x` and row `y`.
    fn ink_at(&self, x: i32, y: i32) -> Colour {
        let dead = rgb(self.scene.dead);
        if !self.is_sampled(x, y) {
            return dead;
        }
        if self.scene.states == 0 {
            return self.shaded(self.share_at(x, y));
        }
        let [share, red, green, blue] = self.texels.as_chunks().0[(y * self.size[0] + x) as usize];
        if self.scene.floor == 0.0 {
            return self.state_colours[usize::from(red)];
        }
        if share == 0 {
            return dead;
        }
        let mean = [red, green, blue].map(|channel| f32::from(channel) / 255.0);
        let share = f32::from(share) / 255.0;
        let ink = if self.scene.lightened == 0 { mean } else { channels_on_light(mean) };
        mix(dead, ink, share + (1.0 - share) * self.scene.floor)
    }

    /// The colour of a pixel among square cells, with its grid lines.
    fn ruled(&self, across: &Crossing, down: &Crossing) -> Colour {
        let x = across.texel;
        let y = down.texel;
        let colour = if self.scene.states != 0 {
            let row = |y: i32| mix(self.ink_at(x, y), self.ink_at(x + 1, y), across.past);
            if down.past == 0.0 { row(y) } else { mix(row(y), row(y + 1), down.past) }
        } else if across.is_sampled && down.is_sampled {
            let row = |y: i32| self.share_at(x, y) + (self.share_at(x + 1, y) - self.share_at(x, y)) * across.past;
            self.shaded(if down.past == 0.0 { row(y) } else { row(y) + (row(y + 1) - row(y)) * down.past })
        } else {
            rgb(self.scene.dead)
        };
        let line = across.line.max(down.line);
        if line == 0.0 { colour } else { mix(colour, self.line_colour(across.tint.max(down.tint)), line) }
    }

    fn line_colour(&self, tint: f32) -> Colour {
        mix(rgb(self.scene.dead), rgb(self.scene.edge), tint)
    }

    /// How far `distance` is beyond the board's edges along `axis`. It is negative within them.
    fn beyond(&self, axis: usize, distance: f32) -> f32 {
        (self.scene.board[axis] - distance).max(distance - self.scene.board[axis + 2])
    }

    /// The colour of the board's edge, or of what lies outside it. `None` on the board.
    fn frame_at(&self, [x, y]: Vector) -> Option<Colour> {
        let scene = &self.scene;
        let beyond = [self.beyond(0, x), self.beyond(1, y)];
        let depth = beyond[0].max(beyond[1]);
        if depth <= 0.0 {
            return None;
        }
        let dashes = if beyond[0] > beyond[1] { y } else { x } / (12.0 * scene.density);
        let is_edge = depth < 2.0 * scene.density && (scene.joined == 0 || dashes - floor(dashes) <= 0.55);
        Some(rgb(if is_edge { scene.edge } else { scene.outside }))
    }

    fn is_off_board(&self, [x, y]: Vector) -> bool {
        self.beyond(0, x) > 0.0 || self.beyond(1, y) > 0.0
    }

    /// Fills `pixels`, which are rows of `width`, with square cells.
    fn squares(&self, pixels: &mut [[u8; 4]], width: usize) {
        let occupied = self.occupied();
        let crossing = |axis: usize, pixel: usize| {
            let crossing = self.crossing(axis, self.texel_along(axis, self.distance(axis, pixel)));
            let holds_cells = |texel: i32| occupied[axis][texel.clamp(0, self.size[axis] - 1) as usize];
            if self.scene.inverted != 0 || holds_cells(crossing.texel) || holds_cells(crossing.texel + 1) {
                return crossing;
            }
            // Empty columns and rows look like those outside the sample, and then equal their neighbours.
            Crossing { texel: -2, past: 0.0, is_sampled: false, ..crossing }
        };
        let columns: Vec<Crossing> = (0..width).map(|x| crossing(0, x)).collect();
        let runs: Vec<&[Crossing]> = columns.chunk_by(PartialEq::eq).collect();
        let outer_columns: Vec<usize> = (0..width).filter(|&x| self.beyond(0, self.distance(0, x)) > 0.0).collect();
        let all_columns: Vec<usize> = (0..width).collect();
        let mut cells = Vec::with_capacity(width);
        let mut above = None;
        for (y, row) in pixels.chunks_mut(width).enumerate() {
            let down = crossing(1, y);
            if above.replace(down) != Some(down) {
                cells.clear();
                for run in &runs {
                    cells.resize(cells.len() + run.len(), bytes(self.ruled(&run[0], &down)));
                }
            }
            row.copy_from_slice(&cells);
            let is_outer_row = self.beyond(1, self.distance(1, y)) > 0.0;
            for &x in if is_outer_row { &all_columns } else { &outer_columns } {
                if let Some(colour) = self.frame_at([self.distance(0, x), self.distance(1, y)]) {
                    row[x] = bytes(colour);
                }
            }
        }
    }

    /// The pixel at `distance` on a board of hexagons or triangles. They are drawn as squares when they are too small.
    fn detailed(&self, [x, y]: Vector) -> Colour {
        let is_hexagonal = self.layout == CellLayout::Hexagons;
        let distance = if is_hexagonal { [x + y / ROW * 0.5, y / ROW] } else { [x, y / (2.0 * ROW)] };
        if self.scene.floor == 0.0 && self.pixels_a_texel() >= if is_hexagonal { 3.0 } else { 1.5 } {
            return if is_hexagonal { self.hexagons(distance) } else { self.triangles(distance) };
        }
        let [x, y] = self.texel_at(distance);
        self.frame_at(distance).unwrap_or_else(|| self.ruled(&self.crossing(0, x), &self.crossing(1, y)))
    }

    /// The colour at `distance` of the cell whose texel has this `middle`, with a grid line over it by the share `line`.
    fn cell(&self, middle: Vector, line: f32, distance: Vector) -> Colour {
        let texel = self.texel_at(distance);
        if self.is_off_board([0, 1].map(|axis| distance[axis] + (middle[axis] - texel[axis]) * self.pixels_a_texel())) {
            return rgb(self.scene.outside);
        }
        let colour = self.ink_at(floor(middle[0]) as i32, floor(middle[1]) as i32);
        if line == 0.0 { colour } else { mix(colour, self.line_colour(0.22), line) }
    }

    /// The share of a pixel that a grid line covers, if it is `away` pixels from the line's middle.
    fn line_share(&self, away: f32) -> f32 {
        saturate(0.5 * self.scene.density + 0.5 - away) * self.scene.grid
    }

    /// `distance`, moved towards the board's middle along `axis` by `texels`, so that the edge clears the cells' points.
    fn cleared(&self, distance: Vector, axis: usize, texels: f32) -> f32 {
        let middle = (self.scene.board[axis] + self.scene.board[axis + 2]) * 0.5;
        distance[axis] - (texels * self.pixels_a_texel()).copysign(distance[axis] - middle)
    }

    fn hexagons(&self, distance: Vector) -> Colour {
        if let Some(colour) = self.frame_at([0, 1].map(|axis| self.cleared(distance, axis, 0.3))) {
            return colour;
        }
        let [x, y] = self.texel_at(distance);
        let middle_in = |row: f32| [floor(x - (y - row) * 0.5) + 0.5, row];
        let inside = |middle: Vector| [x - middle[0] - (y - middle[1]) * 0.5, (y - middle[1]) * ROW];
        let squared_length = |[x, y]: Vector| x * x + y * y;
        let above = middle_in(floor(y - 0.5) + 0.5);
        let below = middle_in(above[1] + 1.0);
        let middle = if squared_length(inside(below)) < squared_length(inside(above)) { below } else { above };
        let [across, down] = inside(middle).map(f32::abs);
        let reach = across.max(across * 0.5 + down * ROW);
        self.cell(middle, self.line_share((0.5 - reach) * self.pixels_a_texel()), distance)
    }

    fn triangles(&self, distance: Vector) -> Colour {
        if let Some(colour) = self.frame_at([self.cleared(distance, 0, 0.5), distance[1]]) {
            return colour;
        }
        let texel = self.texel_at(distance);
        let middle = texel.map(|along| floor(along) + 0.5);
        let offset = [texel[0] - middle[0], texel[1] - middle[1]];
        let parity = (middle[0] + middle[1] - 1.0 + self.scene.first_cell[0] + self.scene.first_cell[1]) as i64 & 1;
        let towards_tip = if parity == 0 { 1.0 } else { -1.0 };
        let past_slope = (offset[0].abs() - 0.5 + towards_tip * offset[1]) * ROW * self.pixels_a_texel();
        let from_level = (0.5 - offset[1].abs()) * 2.0 * ROW * self.pixels_a_texel();
        let line = self.line_share(past_slope.abs().min(from_level));
        let beside = [middle[0] + if offset[0] > 0.0 { 1.0 } else { -1.0 }, middle[1]];
        if past_slope.abs() >= 0.5 {
            return self.cell(if past_slope > 0.0 { beside } else { middle }, line, distance);
        }
        mix(self.cell(middle, line, distance), self.cell(beside, line, distance), past_slope + 0.5)
    }
}

#[cfg(test)]
mod tests {
    use glidefield_device::Gpu;
    use glidefield_engine::{self as engine, EngineKind, Options};
    use glidefield_model::{Pattern, Point, Rect, Setting, Soup};

    use super::*;
    use crate::export::Shot;
    use crate::{Camera, OverlayTexture, Renderer, Style, Theme};

    #[test(Gpu)]
    fn the_cpu_draws_what_the_shader_draws() {
        let gpu = Gpu::shared().unwrap();
        let renderer = Renderer::new(&gpu, Renderer::RGBA);
        for rule in ["B3/S23", "B0/S8", "345/2/4", "B2/S34H", "B4/S34L", "3/4/4L", "BBM"] {
            for board in ["plane", "40x30", "torus:40x30"] {
                let setting =
                    Setting { rule: rule.parse().unwrap(), topology: board.parse().unwrap(), ..Setting::default() };
                let area = Rect::sized(Point::default(), 40, 30).unwrap();
                let pattern = Pattern::new(setting.clone(), Soup { area, density: 0.3, seed: 1 }.cells());
                let mut engine = engine::open(&pattern, &Options::on(EngineKind::Reference)).unwrap();
                engine::advance_by(&mut *engine, 3u8).unwrap();
                for (index, zoom) in [-2.3, -0.2, 1.0, 2.4, 4.0].into_iter().enumerate() {
                    let style = Style { theme: Theme::ALL[index % 2], sparseness: 90, ..Style::default() };
                    let mut shot = Shot::new(Camera::default(), [150, 110], style);
                    shot.camera.layout = style.layout(&setting);
                    shot.camera.move_to([1.3, 2.6]);
                    shot.camera.zoom_to(zoom);
                    let picture = shot.take(&mut *engine, None).unwrap();
                    let cells = OverlayTexture::of(&gpu, &picture.view, &picture.sample);
                    let expected = renderer.capture(&shot.scene(&picture, &cells), shot.size).unwrap();
                    let drawn = SoftwarePass::new(&shot.scene(&picture, &picture), false).unwrap().capture(shot.size);
                    assert!(expected.chunks(4).any(|pixel| !expected.starts_with(pixel)));
                    // A pixel whose middle lies just on a boundary may be rounded either way.
                    let differing = drawn.iter().zip(&expected).filter(|(ours, theirs)| ours.abs_diff(**theirs) > 3);
                    assert!(differing.count() < drawn.len() / 500, "{rule} on {board} at {zoom}");
                }
            }
        }
    }
}
