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
/// The layout of the line when it is known how much of the work is done.
const BAR: &str = "{bar:24} {percent:>3}%  {elapsed}  {wide_msg}";
/// The layout of the line when that is not known.
const NO_BAR: &str = "{elapsed}  {wide_msg}";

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
        if let Some(bar) = self.bar(BAR) {
            bar.set_message(format!("{done} of {total} {unit}"));
            bar.set_position((done * STEPS / total.max(&1u8.into())).to_u64().unwrap_or(STEPS));
        }
    }

    /// Like [`Self::show`], for work of which a `share` from 0 to 1 is done. If that is not known, only the time and
    /// the `message` are shown.
    pub(super) fn show_share(&mut self, share: Option<f64>, message: &str) {
        if let Some(bar) = self.bar(if share.is_some() { BAR } else { NO_BAR }) {
            bar.set_message(message.to_owned());
            bar.set_position((share.unwrap_or(0.0) * STEPS as f64) as u64);
        }
    }

    /// Takes the bar off the terminal while `print` writes there.
    pub(super) fn hide_during<T>(&self, print: impl FnOnce() -> T) -> T {
        match &self.bar {
            Some(bar) => bar.suspend(print),
            None => print(),
        }
    }

    /// The bar, laid out as `template` says, or `None` while nothing is to be drawn.
    fn bar(&mut self, template: &str) -> Option<&ProgressBar> {
        if self.began.elapsed() < SLICE || !io::stderr().is_terminal() {
            return None;
        }
        let bar = self.bar.get_or_insert_with(|| ProgressBar::new(STEPS).with_finish(ProgressFinish::AndClear));
        bar.set_style(ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_bar()));
        Some(bar)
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
