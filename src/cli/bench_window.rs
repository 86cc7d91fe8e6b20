//! `bench --window`: prints what the window costs.

use std::path::Path;
use std::time::Duration;

use glidefield_app::benchmark;
use glidefield_device::DeviceError;
use glidefield_engine::Options;

use super::{Failure, print_line};

/// The limit on the undo history while the window's memory use is measured.
const HISTORY_MIB: u64 = 32;

/// Prints the window's time for a frame while it shows the pattern in `file`, with its labels.
pub(super) fn view(file: &Path, options: &Options) -> Result<(), Failure> {
    let gpu = options.gpu.as_ref().ok_or(DeviceError::NoAdapter)?;
    super::board::load(file, None)?;
    let frames = benchmark::viewing(file, options, gpu).map_err(|error| Failure::message(error.to_string()))?;
    let [median, slow] = [50, 99].map(|percent| frames[frames.len() * percent / 100].as_secs_f64() * 1e3);
    print_line("\nA frame's own work while the pattern plays and the view zooms: the median, and the 99th in 100")?;
    Ok(print_line(format!("  {median:.2} ms, {slow:.2} ms"))?)
}

/// Benchmarks the graphical window, and prints its memory use, its time for a frame, its stepping speed beside that
/// with no window, and its CPU use when idle. It fails if `options` has no GPU.
pub(super) fn run(options: &Options) -> Result<(), Failure> {
    let gpu = options.gpu.as_ref().ok_or(DeviceError::NoAdapter)?;
    // A soup is a random board.
    print_line(format!("\nPlaying and drawing on a 1024² soup, with {HISTORY_MIB} MiB of history"))?;
    print_line("  strokes  history MiB  process MiB")?;
    for (strokes, history, process) in benchmark::memory(HISTORY_MIB << 20, options, gpu)? {
        print_line(format!("  {strokes:7}  {:11}  {:11}", history >> 20, process >> 20))?;
    }

    let failure = |error: Box<dyn std::error::Error>| Failure::message(error.to_string());
    // A paste's future is the preview of what the paste will become.
    print_line("\nA frame's own work while a paste is dragged with its future: the median, and the 99th in 100")?;
    for side in [512, 8192] {
        let frames = benchmark::dragging(side, options, gpu).map_err(failure)?;
        let [median, slow] = [50, 99].map(|percent| frames[frames.len() * percent / 100].as_secs_f64() * 1e3);
        print_line(format!("  over a {side}² soup: {median:.2} ms, {slow:.2} ms"))?;
    }

    let small = benchmark::frame(256, Duration::from_secs(4), options, gpu).map_err(failure)?;
    let large = benchmark::playing(32_768, Duration::from_secs(12), options, gpu).map_err(failure)?;
    let [little, much] = [small, large.frame].map(|frame| frame.as_secs_f64() * 1e3);
    print_line("\nA soup on a torus at full speed, in a window of 1280 × 720")?;
    print_line(format!(
        "  a frame's own work: {little:.2} ms at 256², {much:.2} ms at 32,768² ({:.2} ×)",
        much / little
    ))?;
    print_line(format!("  generations a second at 32,768², headless: {:.1}", large.headless))?;
    for (name, rate) in [("in the window", large.windowed), ("there, apart from drawing", large.apart_from_drawing)] {
        print_line(format!("  {name}: {rate:.1} ({:.0}%)", 100.0 * rate / large.headless))?;
    }

    Ok(print_line(match benchmark::idling(Duration::from_secs(10))? {
        Some(share) => format!("\nPaused and idle, the window uses {:.2}% of a core", 100.0 * share),
        None => "\nIdling was not measured, because no window would open".into(),
    })?)
}
