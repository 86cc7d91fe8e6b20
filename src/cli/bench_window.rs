//! `bench --window`: prints what the window costs.

use std::time::Duration;

use super::{Failure, print_line};
use crate::app::benchmark;
use crate::device::DeviceError;
use crate::engine::Options;

const HISTORY_MIB: u64 = 32;

pub(super) fn run(options: &Options) -> Result<(), Failure> {
    let gpu = options.gpu.as_ref().ok_or(DeviceError::NoAdapter)?;
    print_line(format!("\nPlaying and drawing on a 1024² soup, with {HISTORY_MIB} MiB of history"))?;
    print_line("  strokes  history MiB  process MiB")?;
    for (strokes, history, process) in benchmark::memory(HISTORY_MIB << 20, options, gpu)? {
        print_line(format!("  {strokes:7}  {:11}  {:11}", history >> 20, process >> 20))?;
    }

    print_line("\nA soup on a torus at full speed, in a window of 1280 × 720")?;
    print_line("   side  a frame's work  generations/s: headless  in the window  apart from drawing")?;
    for (side, seconds) in [(256, 4), (32_768, 20)] {
        let played = benchmark::playing(side, Duration::from_secs(seconds), options, gpu)
            .map_err(|error| Failure::message(error.to_string()))?;
        let share = |rate: f64| format!("{rate:.1} ({:.0}%)", 100.0 * rate / played.headless);
        let (frame, windowed, apart) =
            (played.frame.as_secs_f64() * 1e3, share(played.windowed), share(played.apart_from_drawing));
        print_line(format!("  {side:5}  {frame:11.2} ms  {:23.1}  {windowed:>13}  {apart:>18}", played.headless))?;
    }

    Ok(print_line(match benchmark::idling(Duration::from_secs(10))? {
        Some(share) => format!("\nPaused and idle, the window uses {:.2}% of a core", 100.0 * share),
        None => "\nIdling was not measured, because no window would open".into(),
    })?)
}
