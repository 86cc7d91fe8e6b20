//! A board as a PNG, for a notebook. It needs no graphics adapter.

use glidefield_engine::{self as engine, Engine, EngineKind, Options};
use glidefield_model::{Bounds, Pattern};
use glidefield_render::export::{Shot, encode_png};
use glidefield_render::{Camera, Style};
use pyo3::PyResult;

use super::errors::Raise;

/// The pixels that are added on each side of a picture whose cells are smaller than a pixel.
const MARGIN: u32 = 4;

/// Draws `area` of the engine's board as the window would, and returns the bytes of a PNG whose longer side is at most
/// `side` pixels.
pub(super) fn picture(engine: &mut dyn Engine, area: &Bounds, side: u32) -> PyResult<Vec<u8>> {
    // The GPU engine samples into a texture, which cannot be read here, so copy its board to a CPU engine first.
    let mut copy;
    let engine = if engine.kind() == EngineKind::Gpu {
        let pattern = Pattern::new(engine.setting().clone(), engine.snapshot().raise()?);
        copy = engine::open(&pattern, &Options::on(EngineKind::Simd)).raise()?;
        &mut *copy
    } else {
        engine
    };
    let mut shot = Shot::new(Camera::default(), [side; 2], Style { icons: false, ..Style::default() });
    shot.camera.layout = shot.style.layout(engine.setting());
    shot.crop_to(area, side);
    if shot.camera.scale() < 1.0 {
        // The area's own margin is now under a pixel, so draw back to keep the outermost cells off the picture's edge.
        shot.size = shot.size.map(|length| (length + 2 * MARGIN).min(side));
        shot.camera.fit(area, shot.size.map(f64::from), 1.0);
    }
    shot.style.sparseness = Style::sparseness(&engine.differing().raise()?, Some(area), &shot.camera);
    let mut file = Vec::new();
    encode_png(None, &shot.take(engine, None).raise()?, &shot, &mut file).raise()?;
    Ok(file)
}
