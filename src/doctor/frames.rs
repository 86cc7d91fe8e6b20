//! Timing the drawing of a frame, from a board on the adapter and from one on `simd`, and comparing every pixel.
//!
//! The adapter draws both. What differs is the sample of the board: `gpu` takes it from its own textures, while `simd`
//! makes it on the CPU and uploads it.

use std::time::{Duration, Instant};

use glidefield_bench::Workload;
use glidefield_engine::{self as engine, Options};
use glidefield_model::TwoStateRule;
use glidefield_render::export::Shot;
use glidefield_render::{Camera, OverlayTexture, Renderer, Style};

use super::finding::{Comparison, Speeds, Unit};
use super::steps::{EnginePair, StepError};

const BOARD_SIDE: u32 = 2048;

/// The width and height of the test picture, in pixels.
const FRAME: [u32; 2] = [1920, 1080];

/// The zoom of the test picture. Zoomed further out, the `gpu` and `simd` engines sample the board differently, and
/// their pixels would not be equal.
const PIXELS_A_CELL: f64 = 1.0;

const LONGEST_TIMING: Duration = Duration::from_secs(1);

struct Drawn {
    /// The first frame, in four bytes a pixel.
    pixels: Vec<u8>,
    frames_a_second: f64,
}

/// Draws a board of random cells, held by the engine that `options` choose, again and again for about `limit`. Returns
/// the first frame's pixels, and the frames drawn a second.
fn draw_frames(renderer: &Renderer, options: &Options, limit: Duration) -> Result<Drawn, StepError> {
    // `true` makes the board a torus. The 0 is for generations, since the board is never stepped.
    let workload = Workload::soup(BOARD_SIDE, true, TwoStateRule::CONWAY, 0);
    let mut engine = engine::open_with(&workload.pattern, workload.soup, options)?;
    let mut shot = Shot::new(Camera::default(), FRAME, Style::default());
    let board = workload.pattern.setting.topology.extent();
    shot.camera.fit(&board.into(), [f64::from(2 * BOARD_SIDE); 2], PIXELS_A_CELL);

    // Draw one frame before the timing starts, to read that frame's pixels and to compile the shaders.
    let gpu = renderer.gpu();
    let picture = shot.take(&mut *engine, None)?;
    let cells = OverlayTexture::of(gpu, &picture.view, &picture.sample);
    let pixels = renderer.capture(&shot.scene(&picture, &cells), shot.size)?;

    let target = gpu.allocating(|_| Renderer::target(gpu, shot.size, Renderer::RGBA))?;
    let began = Instant::now();
    let mut frames = 0;
    while frames == 0 || began.elapsed() < limit {
        let picture = shot.take(&mut *engine, None)?;
        let cells = OverlayTexture::of(gpu, &picture.view, &picture.sample);
        let mut encoder = gpu.device.create_command_encoder(&Default::default());
        renderer.prepare(&shot.scene(&picture, &cells)).cover(&mut encoder, &target);
        gpu.wait(&gpu.submit(encoder)?)?;
        frames += 1;
    }
    Ok(Drawn { pixels, frames_a_second: f64::from(frames) / began.elapsed().as_secs_f64() })
}

/// Draws the same board from the `gpu` engine and from the `simd` engine, each for at most about `limit`. Returns both
/// speeds, and whether the pixels agree. A frame of one colour is an error. The result's `size` describes the picture
/// in words, for the report.
pub(crate) fn compare(engines: &EnginePair, limit: Duration) -> Result<Comparison, StepError> {
    let renderer = Renderer::new(&engines.gpu, Renderer::RGBA);
    let on_gpu = draw_frames(&renderer, &engines.on_gpu, limit.min(LONGEST_TIMING))?;
    let on_cpu = draw_frames(&renderer, &engines.on_cpu, limit.min(LONGEST_TIMING))?;
    // Refuse a frame of one colour: if nothing were drawn, the two engines' frames would still agree.
    if on_cpu.pixels.chunks(4).all(|pixel| on_cpu.pixels.starts_with(pixel)) {
        return Err("the frame is blank".into());
    }
    let frames = Speeds { unit: Unit::Frames, gpu: on_gpu.frames_a_second, cpu: on_cpu.frames_a_second };
    let area = f64::from(FRAME[0] * FRAME[1]);
    let cells = Speeds { unit: Unit::Cells, gpu: area * frames.gpu, cpu: area * frames.cpu };
    Ok(Comparison {
        size: format!("{}x{} pixels", FRAME[0], FRAME[1]),
        speeds: vec![frames, cells],
        results_agree: on_gpu.pixels == on_cpu.pixels,
        is_software: engines.gpu.is_software(),
    })
}
