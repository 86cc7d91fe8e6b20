//! A board as a PNG, for a notebook. It needs no graphics adapter.

use glidefield_engine::{self as engine, Engine, Options, Sample, View};
use glidefield_model::{BigPoint, Bounds, Pattern};
use num_bigint::BigInt;
use pyo3::PyResult;

use super::errors::Raise;

/// The greatest width at which a cell is drawn, in pixels.
const LARGEST_SCALE: usize = 16;
/// Grid lines are drawn between cells that are at least this many pixels wide.
const GRID_LINE_SCALE: usize = 5;
/// The brightness, out of 255, that is added to any pixel with a live cell in it, so that a lone cell shows when zoomed
/// out.
const FAINTEST: u8 = 140;

/// Draws `area` of the engine's board as a PNG, in the rule's colours, and returns the file's bytes. The picture's
/// longer side is at most about `side` pixels.
pub(super) fn picture(engine: &mut dyn Engine, area: &Bounds, side: u32) -> PyResult<Vec<u8>> {
    // Zoom out until the area fits: each pixel then covers 2^shift × 2^shift cells.
    let shift = (((&area.width).max(&area.height).max(&1u8.into()) - 1u8) / side).bits() as u32;
    let origin = BigPoint { x: &area.x >> shift, y: &area.y >> shift };
    let last = area.last();
    let pixels = |last: BigInt, first: &BigInt| u32::try_from((last >> shift) - first + 1).unwrap_or(1).max(1);
    let view = View { width: pixels(last.x, &origin.x), height: pixels(last.y, &origin.y), origin, shift };
    // The GPU engine samples into a texture, which cannot be read here, so copy its board to a CPU engine first.
    let mut copy;
    let engine = if engine.kind() == engine::EngineKind::Gpu {
        copy = engine::open(
            &Pattern::new(engine.setting().clone(), engine.snapshot().raise()?),
            &Options::on(engine::EngineKind::Simd),
        )
        .raise()?;
        &mut *copy
    } else {
        engine
    };
    let palette = engine.setting().rule.colours();
    let sample = engine.sample(&view).raise()?;
    // The colour of the sample at index `at`: state 0's colour, blended with the cells' colour by how much they cover.
    let sample_colour = |at: usize| {
        let (coverage, colour) = match &sample {
            Sample::Colours(bytes) if shift == 0 => (bytes[4 * at], palette[usize::from(bytes[4 * at + 1])]),
            Sample::Colours(bytes) => (bytes[4 * at], [1, 2, 3].map(|channel| bytes[4 * at + channel])),
            Sample::Bytes(coverages) => (coverages[at], palette[1]),
            Sample::Texture(_) => unreachable!("this board is on the CPU"),
        };
        let coverage = u16::from(if coverage == 0 { 0 } else { coverage.saturating_add(FAINTEST) });
        [0, 1, 2]
            .map(|at| ((u16::from(palette[0][at]) * (255 - coverage) + u16::from(colour[at]) * coverage) / 255) as u8)
    };
    let width = view.width as usize;
    let height = view.height as usize;
    let scale = (side as usize / width.max(height)).clamp(1, LARGEST_SCALE);
    let pixel = |at: usize| {
        let x = at % (width * scale);
        let y = at / (width * scale);
        if scale >= GRID_LINE_SCALE && (x.is_multiple_of(scale) || y.is_multiple_of(scale)) {
            palette[0]
        } else {
            sample_colour(y / scale * width + x / scale)
        }
    };
    let pixels: Vec<u8> = (0..width * height * scale * scale).flat_map(pixel).collect();
    encode_png(&pixels, width * scale, height * scale)
}

/// Encodes `pixels`, which are rows of red, green and blue bytes, as a PNG file of `width` × `height` pixels.
fn encode_png(pixels: &[u8], width: usize, height: usize) -> PyResult<Vec<u8>> {
    let mut file = Vec::new();
    let mut encoder = png::Encoder::new(&mut file, width as u32, height as u32);
    encoder.set_color(png::ColorType::Rgb);
    encoder.write_header().and_then(|mut writer| writer.write_image_data(pixels)).raise()?;
    Ok(file)
}
