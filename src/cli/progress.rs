//! A progress bar on standard error, shown only on a terminal and only once the work has proved long.

use std::io::{self, IsTerminal};
use std::time::{Duration, Instant};

use glidefield_engine::{Budget, Engine, LongRun};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use num_bigint::BigUint;
use num_traits::ToPrimitive;

use super::{Failure, interrupt};

/// The time between updates of the progress bar, and the delay before the bar first appears.
const SLICE: Duration = Duration::from_millis(400);
/// The number of positions of the progress bar. Progress is scaled to this range, since a count of generations may not
/// fit in 64 bits.
const STEPS: u64 = 1 << 20;

pub(super) struct ProgressLine {
    began: Instant,
    bar: Option<ProgressBar>,
}

impl ProgressLine {
    pub(super) fn new() -> Self {
        Self { began: Instant::now(), bar: None }
    }

    /// Updates the progress bar to `done` out of `total`, where `unit` says what is counted, such as "soups". Nothing
    /// is drawn in the first moments of the work, or if standard error is not a terminal.
    pub(super) fn show(&mut self, done: &BigUint, total: &BigUint, unit: &str) {
        if self.began.elapsed() < SLICE || !io::stderr().is_terminal() {
            return;
        }
        let bar = self.bar.get_or_insert_with(|| {
            let style = ProgressStyle::with_template("{bar:24} {percent:>3}%  {elapsed}  {wide_msg}");
            let bar = ProgressBar::new(STEPS).with_finish(ProgressFinish::AndClear);
            bar.with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()))
        });
        bar.set_message(format!("{done} of {total} {unit}"));
        bar.set_position((done * STEPS / total.max(&1u8.into())).to_u64().unwrap_or(STEPS));
    }
}

/// Steps `engine` by `generations`, with a progress bar if standard error is a terminal. Ctrl-C stops it early, with
/// `Failure::Interrupted`.
pub(super) fn advance(engine: &mut dyn Engine, generations: &BigUint) -> Result<(), Failure> {
    let cancel = interrupt();
    let watched = io::stderr().is_terminal();
    let mut long_run = LongRun::new(generations.clone());
    let mut progress = ProgressLine::new();
    while !cancel.is_cancelled() {
        let budget = if watched { Budget::lasting(SLICE) } else { Budget::default() };
        if long_run.proceed(engine, &budget.cancelled_by(&cancel))? {
            return Ok(());
        }
        progress.show(
            &(generations - long_run.remaining()),
            generations,
            &format!("generations, on {}", engine.kind()),
        );
    }
    Err(Failure::Interrupted)
}
