//! A board as a PNG, for a notebook. It needs no graphics adapter.

use glidefield_engine::{self as engine, Engine, Options, Sample, View};
use glidefield_model::{BigPoint, Bounds, Pattern};
use num_bigint::BigInt;
use pyo3::PyResult;

use super::errors::Raise;

pub(super) fn picture(engine: &mut dyn Engine, area: &Bounds, side: u32) -> PyResult<Vec<u8>> {
    /// The most pixels that a cell is wide, and how bright a pixel is that holds one cell among many.
    const LARGEST: usize = 16;
    const FAINTEST: u8 = 140;
    let shift = (((&area.width).max(&area.height).max(&1u8.into()) - 1u8) / side).bits() as u32;
    let (origin, last) = (BigPoint { x: &area.x >> shift, y: &area.y >> shift }, area.last());
    let pixels = |last: BigInt, first: &BigInt| u32::try_from((last >> shift) - first + 1).unwrap_or(1).max(1);
    let view = View { width: pixels(last.x, &origin.x), height: pixels(last.y, &origin.y), origin, shift };
    // A GPU's samples stay on the GPU.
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
    let (inks, sample) = (engine.setting().rule.colours(), engine.sample(&view).raise()?);
    let colour = |at: usize| {
        let (share, ink) = match &sample {
            Sample::Colours(bytes) if shift == 0 => (bytes[4 * at], inks[usize::from(bytes[4 * at + 1])]),
            Sample::Colours(bytes) => (bytes[4 * at], [1, 2, 3].map(|channel| bytes[4 * at + channel])),
            Sample::Bytes(shares) => (shares[at], inks[1]),
            Sample::Texture(_) => unreachable!("this board is on the CPU"),
        };
        let share = u16::from(if share == 0 { 0 } else { share.saturating_add(FAINTEST) });
        [0, 1, 2].map(|at| ((u16::from(inks[0][at]) * (255 - share) + u16::from(ink[at]) * share) / 255) as u8)
    };
    let (width, height) = (view.width as usize, view.height as usize);
    let scale = (side as usize / width.max(height)).clamp(1, LARGEST);
    let pixel = |at: usize| {
        let (x, y) = (at % (width * scale), at / (width * scale));
        if scale >= 5 && (x % scale == 0 || y % scale == 0) { inks[0] } else { colour(y / scale * width + x / scale) }
    };
    let (pixels, mut file): (Vec<u8>, _) = ((0..width * height * scale * scale).flat_map(pixel).collect(), Vec::new());
    let mut encoder = png::Encoder::new(&mut file, (width * scale) as u32, (height * scale) as u32);
    encoder.set_color(png::ColorType::Rgb);
    encoder.write_header().and_then(|mut writer| writer.write_image_data(&pixels)).raise()?;
    Ok(file)
}
