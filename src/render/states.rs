//! The colours and icons of a rule's states, as one texture.

use glidefield_device::Gpu;
use glidefield_model::Rule;
use glidefield_model::rule::{Rgb, StateIcon};

use super::picture::upload;
use super::{Renderer, Theme};

/// The states' icons are laid out in the texture as a grid with this many columns and this many rows.
const ACROSS: usize = 16;

/// The RGB pixels of a state's `icon`. A grey icon is tinted: each pixel blends from the background colour `ground`,
/// for black, to the state's `colour`, for white. A coloured icon is kept as it is, except that black becomes `ground`.
pub fn icon_pixels(icon: &StateIcon, colour: Rgb, ground: Rgb) -> impl Iterator<Item = Rgb> {
    let mixed = move |shade: u8| {
        [0, 1, 2].map(|at| {
            ((u32::from(colour[at]) * u32::from(shade) + u32::from(ground[at]) * u32::from(!shade)) / 255) as u8
        })
    };
    icon.pixels.iter().map(move |&pixel| if icon.is_grey || pixel == [0; 3] { mixed(pixel[0]) } else { pixel })
}

/// A texture whose first row has the colour of each state. If the rule has icons, a grid of them follows below.
pub(super) fn texture(gpu: &Gpu, rule: &Rule, theme: Theme) -> wgpu::Texture {
    let colours = theme.state_colours(rule);
    let side = rule.icon(1).map_or(0, |icon| icon.side);
    let width = (ACROSS * side).max(Rule::MOST_STATES);
    let height = 1 + ACROSS * side;
    let mut pixels = vec![colours[0]; width * height];
    pixels[..colours.len()].copy_from_slice(&colours);
    for (state, &colour) in colours.iter().enumerate() {
        let corner = (1 + state / ACROSS * side) * width + state % ACROSS * side;
        let Some(icon) = rule.icon(state as u8) else { continue };
        for (at, pixel) in icon_pixels(icon, colour, colours[0]).enumerate() {
            pixels[corner + at / side * width + at % side] = pixel;
        }
    }
    let bytes: Vec<u8> = pixels.into_iter().flat_map(|[red, green, blue]| [red, green, blue, 255]).collect();
    // Upload the states' colours and icons as a texture. The 1 is the number of mip levels.
    upload(gpu, [width as u32, height as u32], Renderer::RGBA, 1, &bytes)
}
