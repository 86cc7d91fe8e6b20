//! Many small tori, each under its own rule, and pictures of them.

use egui::ColorImage;
use glidefield_document::Footing;
use glidefield_engine::{Engine, EngineError, Sample, View, advance_by};
use glidefield_model::rule::Rgb;
use glidefield_model::{Point, Rule, Topology, TwoStateRule};
use glidefield_render::{Palette, Raster, Theme};

use super::{start, torus_side};

struct WallBoard {
    rule: Rule,
    /// `None` until the board is first drawn.
    engine: Option<Box<dyn Engine>>,
}

/// The rule explorer's boards: one small torus for each rule, all started from the same random seed.
pub(crate) struct Wall {
    boards: Vec<WallBoard>,
    seed: u64,
}

impl Wall {
    /// The side of each picture of square cells, in pixels.
    pub(crate) const SIDE: u32 = 128;

    /// Prepares a board for each of `rules`, which will start with a square of random cells from `seed`.
    pub(crate) fn new<'a>(rules: impl IntoIterator<Item = &'a Rule>, seed: u64) -> Self {
        Self { boards: rules.into_iter().map(|rule| WallBoard { rule: rule.clone(), engine: None }).collect(), seed }
    }

    /// Steps the board at index `board` to `generation`, unless it is past that, and returns its picture, which is
    /// square or nearly so. The boards are the rule explorer's previews, one for each rule. A board's engine is
    /// made on first use, as a torus with a square of random cells (a soup) in the middle.
    pub(crate) fn picture(&mut self, board: usize, generation: u32, theme: Theme) -> Result<ColorImage, EngineError> {
        let WallBoard { rule, engine: made } = &mut self.boards[board];
        let side = torus_side(rule);
        let torus = Topology::Torus { width: side, height: side };
        let engine = made.take().map_or_else(|| start(rule, torus, self.seed), Ok)?;
        let engine = &mut **made.insert(engine);
        let behind = generation.saturating_sub(u32::try_from(&engine.setting().generation).unwrap_or(u32::MAX));
        advance_by(engine, behind)?;
        let shift = (side / Self::SIDE).ilog2();
        // Draw the Green vs. Red rule in the default rule's colours, because the rule explorer's boards are easier
        // to compare in one pair of colours.
        let Palette { dead, live, .. } =
            Palette::new(theme, &if *rule == TwoStateRule::GREEN_RED { Rule::default() } else { rule.clone() });
        let inks = theme.state_colours(rule);
        // Blends from the dead colour to `ink`. `share` is how much of the pixel is live, from 0 to 255.
        let mixed = |share: u8, ink: Rgb| {
            [0, 1, 2].map(|at| {
                ((u16::from(dead[at]) * u16::from(!share) + u16::from(ink[at]) * u16::from(share)) / 255) as u8
            })
        };
        let view = View { origin: Point::default().into(), shift, width: Self::SIDE, height: Self::SIDE };
        let pixels: Vec<Rgb> = match engine.sample(&view)? {
            Sample::Bytes(shares) => shares.into_iter().map(|share| mixed(share, live)).collect(),
            Sample::Colours(bytes) => (bytes.as_chunks().0.iter())
                .map(|&[share, red, green, blue]| {
                    // At one cell a pixel (`shift` 0), the red byte holds the cell's state and not a colour.
                    mixed(
                        share,
                        if shift == 0 { inks[usize::from(red)] } else { theme.shade(rule, [red, green, blue]) },
                    )
                })
                .collect(),
            Sample::Texture(_) => unreachable!("these boards are on the CPU"),
        };
        if rule.is_triangular() {
            return Ok(in_triangles(&pixels, Footing::at(engine.setting(), Point::default()).points_down(), dead));
        }
        Ok(ColorImage::from_rgb([Self::SIDE as usize; 2], pixels.as_flattened()))
    }
}

/// Redraws each of a board's `pixels` as a triangle. A row of those is √3 times as high as a column is wide, so a square
/// picture holds only the middle rows. `dead` fills the notches at the sides.
fn in_triangles(pixels: &[Rgb], first_points_down: bool, dead: Rgb) -> ColorImage {
    /// The rows left out at the top, and at the bottom. An even number keeps each triangle's way up.
    const LEFT_OUT: usize = 28;
    let width = Wall::SIDE as usize;
    let height = width - 2 * LEFT_OUT;
    let colours = pixels[LEFT_OUT * width..][..height * width].to_vec();
    let squares = Raster { width, height, shades: vec![u8::MAX; colours.len()], colours, ..Raster::default() };
    let Raster { width, height, shades, mut colours, .. } = squares.in_triangles(first_points_down, 2 * (width + 1));
    for (colour, shade) in colours.iter_mut().zip(shades) {
        if shade == 0 {
            *colour = dead;
        }
    }
    ColorImage::from_rgb([width, height], colours.as_flattened())
}
