//! Reading back the pictures that the program draws.

use std::path::Path;

use glidefield_model::rule::Rgb;
use glidefield_model::{Cells, Point, TwoStateRule};
use glidefield_render::{Palette, Theme};
use image::RgbImage;

/// The colours of Conway's rule in the dark theme.
pub fn dark() -> Palette {
    Palette::new(Theme::Dark, &TwoStateRule::CONWAY.into())
}

/// What a viewer shows after each frame of a GIF.
pub fn frames(file: &Path) -> Vec<RgbImage> {
    let mut options = gif::DecodeOptions::new();
    options.set_color_output(gif::ColorOutput::RGBA);
    let mut decoder = options.read_info(std::fs::File::open(file).unwrap()).unwrap();
    let (mut screen, mut frames) = (RgbImage::new(decoder.width().into(), decoder.height().into()), Vec::new());
    while let Some(frame) = decoder.read_next_frame().unwrap() {
        for (shown, new) in screen.pixels_mut().zip(frame.buffer.chunks(4)).filter(|(_, new)| new[3] != 0) {
            shown.0.copy_from_slice(&new[..3]);
        }
        frames.push(screen.clone());
    }
    frames
}

/// The colour of a cell in a picture of cells of 32 pixels.
pub fn colour(image: &RgbImage, x: u32, y: u32) -> Rgb {
    image.get_pixel(x * 32 + 16, y * 32 + 16).0
}

/// The cells of such a picture that have the colour `live`.
pub fn cells_in(image: &RgbImage, live: Rgb) -> Cells {
    let all = (0..image.height() / 32).flat_map(|y| (0..image.width() / 32).map(move |x| (x, y)));
    all.filter(|&(x, y)| colour(image, x, y) == live).map(|(x, y)| Point::new(x.into(), y.into())).collect()
}
