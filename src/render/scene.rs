//! What is to be drawn, and the parameters that tell `shaders/draw.wgsl` of it.
//!
//! Only distances from the camera reach the shader, so the picture is exact however far it is from the origin.

use bytemuck::{Pod, Zeroable};
use glidefield_engine::{Sample, View};
use glidefield_model::rule::Rgb;
use glidefield_model::{Bounds, Join, Setting, Tiling};
use num_bigint::BigInt;
use num_integer::Integer;
use num_traits::ToPrimitive;

use super::{Camera, CellLayout, Colouring, OverlayTexture, Palette, Picture, Renderer, Style};

/// What to draw, and where.
pub struct Scene<'a, Cells = OverlayTexture> {
    /// The board's rule, topology and generation, which decide its colours and edges.
    pub setting: &'a Setting,
    /// The sampled cells to draw. They may have been sampled for another camera position or zoom.
    pub cells: &'a Cells,
    /// The texture of each cell's age and activity. If `None`, the colouring is plain, whatever the style asks for.
    pub trails: Option<&'a OverlayTexture>,
    /// The place on the board that lies at `centre`, and the scale.
    pub camera: &'a Camera,
    /// The colours, the grid and the other choices of how cells look.
    pub style: &'a Style,
    /// The pixel of the target at which the camera's centre lies.
    pub centre: [f32; 2],
    /// The display's scale factor (physical pixels in a logical point), which sets the thickness of lines.
    pub density: f32,
}

/// Cells that have been sampled, wherever they are kept.
pub(super) trait SampledCells {
    fn view(&self) -> &View;

    /// What their colours have been multiplied by, or 0 if the colours are plain.
    fn gain(&self) -> f32;
}

impl SampledCells for OverlayTexture {
    fn view(&self) -> &View {
        &self.view
    }

    fn gain(&self) -> f32 {
        if self.texture.format() == Renderer::RGBA { 0.0 } else { Sample::COLOUR_GAIN }
    }
}

impl SampledCells for Picture {
    fn view(&self) -> &View {
        &self.view
    }

    fn gain(&self) -> f32 {
        0.0
    }
}

impl<Cells> Scene<'_, Cells> {
    /// Moves the picture by less than a pixel, so that cells begin where pixels do and their edges are sharp.
    pub fn snap(&mut self) {
        self.centre = self.camera.snapped(self.centre);
    }
}

/// The parameters of the drawing shader, laid out as `Scene` in `shaders/draw.wgsl`, which explains the fields.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub(super) struct Parameters {
    pub dead: [f32; 4],
    pub live: [f32; 4],
    pub outside: [f32; 4],
    pub edge: [f32; 4],
    pub envelope: [f32; 4],
    pub cold: [f32; 4],
    pub warm: [f32; 4],
    pub hot: [f32; 4],
    pub board: [f32; 4],
    pub cells: [f32; 4],
    pub trails: [f32; 4],
    pub centre: [f32; 2],
    pub first_cell: [f32; 2],
    pub density: f32,
    pub grid: f32,
    pub sprite: f32,
    pub floor: f32,
    pub inverted: u32,
    pub colouring: u32,
    pub joined: u32,
    pub shape: u32,
    pub states: u32,
    pub gain: f32,
    pub major_grid: f32,
    pub lightened: u32,
}

/// Maps `value` linearly to 0 at `from` and 1 at `to`, clamped to that range.
fn fade(value: f64, from: f64, to: f64) -> f32 {
    ((value - from) / (to - from)).clamp(0.0, 1.0) as f32
}

impl Parameters {
    /// Converts `scene` to the drawing shader's parameters: colours, positions relative to the camera, and how far the
    /// grid and the cells' pictures have faded in. `has_sprite` says whether a picture for live cells is loaded.
    pub(super) fn new(scene: &Scene<'_, impl SampledCells>, has_sprite: bool) -> Self {
        let Scene { setting, camera, style, cells, .. } = *scene;
        let palette = Palette::new(style.theme, &setting.rule);
        let opaque = |colour: Rgb| [colour[0], colour[1], colour[2], 255].map(|channel| f32::from(channel) / 255.0);
        let [cold, warm, hot] = palette.ramp.map(opaque);
        let live = opaque(palette.live);
        let mut outside = opaque(palette.outside);
        let inverted = style.inverts(setting);
        // If the cells beyond the board's edge would be drawn as live, tint the outside with the live colour.
        if (setting.outside() != setting.background) != (inverted && setting.topology.join() == Join::Plane) {
            outside = std::array::from_fn(|channel| 0.7 * outside[channel] + 0.3 * live[channel]);
        }
        // Places a texture for the shader: the texel at the camera's centre, texels a pixel, and pixels a texel.
        let place = |view: &View| {
            let [x, y] = camera.distance_to(&view.area().origin());
            let texel = (camera.zoom() + f64::from(view.shift)).clamp(-40.0, 40.0).exp2();
            [-x / texel, -y / texel, 1.0 / texel, texel].map(|value| value as f32)
        };
        // A cell's width in logical points. It is 0, which hides grid and sprites, if a texel covers several cells.
        let cell_width = camera.scale() * (1.0 + 2.0 * camera.layout.overhang());
        let points_a_cell = if cells.view().shift == 0 { cell_width / f64::from(scene.density) } else { 0.0 };
        // The stronger grid lines part the blocks of a Margolus rule, and otherwise every ten cells.
        let major_grid: u8 = if setting.rule.tiling() == Tiling::Blocks { 2 } else { 10 };
        let first_cell = cells.view().origin.moved(setting.anchor().opposite());
        let wrapped = |along: &BigInt| along.mod_floor(&major_grid.into()).to_f32().unwrap_or(0.0);
        let colouring = scene.trails.map_or(Colouring::Plain, |_| style.colouring);
        let states = setting.rule.states() > 2 && colouring == Colouring::Plain;
        let pictured = if states { style.icons && setting.rule.icon(1).is_some() } else { has_sprite };
        Self {
            states: states.into(),
            gain: cells.gain(),
            major_grid: major_grid.into(),
            lightened: style.theme.lightens(&setting.rule).into(),
            dead: opaque(palette.dead),
            live,
            outside,
            edge: opaque(palette.edge),
            envelope: opaque(palette.envelope),
            cold,
            warm,
            hot,
            board: board_edges(setting, camera),
            cells: place(cells.view()),
            // With no texture of the cells' age and activity (`trails`), map every pixel to texel (-1, -1), which is
            // outside any texture.
            trails: scene.trails.map_or([-1.0, -1.0, 0.0, 0.0], |trails| place(&trails.view)),
            centre: scene.centre,
            first_cell: [wrapped(&first_cell.x), wrapped(&first_cell.y)],
            density: scene.density.round().max(1.0),
            grid: if style.grid { fade(points_a_cell, 4.0, 12.0) } else { 0.0 },
            sprite: if pictured { fade(points_a_cell, 4.0, 10.0) } else { 0.0 },
            floor: brightness_floor(scene),
            inverted: inverted.into(),
            colouring: colouring as u32,
            joined: (setting.topology.join() != Join::Plane).into(),
            shape: match camera.layout {
                CellLayout::Squares => 0,
                CellLayout::Hexagons => 1,
                CellLayout::Triangles { .. } => 2,
            },
        }
    }
}

/// The least brightness, from 0 to 1, for a texel that holds any live cell, so that lone cells stay visible when zoomed
/// out. It rises with the cells that a texel covers, and with the style's `sparseness` while cells are under two pixels
/// wide.
fn brightness_floor(scene: &Scene<'_, impl SampledCells>) -> f32 {
    let Scene { setting, camera, style, cells, .. } = *scene;
    let usual_floor = 0.45 * fade(cells.view().shift.into(), 0.0, 2.0);
    // Lone cells are not brightened if the rule has more than two states and each texel is one cell. The returned
    // brightness must then be 0, by which the shader knows that a texel holds a cell's state.
    let may_brighten = cells.view().shift > 0 || setting.rule.states() == 2;
    let sparse_floor =
        f32::from(style.sparseness * u8::from(may_brighten)) / 255.0 * (1.0 - fade(camera.scale(), 1.0, 2.0));
    usual_floor.max(sparse_floor)
}

/// The signed distances, in pixels, from the camera's centre to the board's left, top, right and bottom edges. Along an
/// unbounded axis, the edges are put far off any screen.
fn board_edges(setting: &Setting, camera: &Camera) -> [f32; 4] {
    const NO_EDGE: f64 = 1e12;
    let [from, to] = camera.span_of(&Bounds::from(setting.topology.extent()));
    let (width, height) = setting.topology.size();
    let edge = |side: Option<u32>, at: f64, otherwise: f64| side.map_or(otherwise, |_| at) as f32;
    [
        edge(width, from[0], -NO_EDGE),
        edge(height, from[1], -NO_EDGE),
        edge(width, to[0], NO_EDGE),
        edge(height, to[1], NO_EDGE),
    ]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn structures_are_laid_out_as_in_the_shader() {
        let source = glidefield_shaders::Shader::new("draw").link();
        glidefield_testing::assert_layout!(
            &source,
            "Scene",
            Parameters {
                dead,
                live,
                outside,
                edge,
                envelope,
                cold,
                warm,
                hot,
                board,
                cells,
                trails,
                centre,
                first_cell,
                density,
                grid,
                sprite,
                floor,
                inverted,
                colouring,
                joined,
                shape,
                states,
                gain,
                major_grid,
                lightened
            }
        );
    }
}
