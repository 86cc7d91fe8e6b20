//! `run`: step a board to some generations, report each, and save the last.

use std::path::{Path, PathBuf};

use num_bigint::BigUint;
use num_traits::Zero;

use super::report::Report;
use super::show::{Screen, ShowArgs};
use super::{BoardArgs, EngineArgs, Failure, notice, output, print_line, progress, signals, values};
use crate::engine::{Engine, Options};
use crate::format;
use crate::model::{Body, Pattern, Point};
use crate::tasks::Start;

#[derive(clap::Args)]
pub struct Args {
    /// The pattern to start from
    file: Option<PathBuf>,
    /// The generations to report, counted from the start: 1000, 1e6 or 2^20
    #[arg(long, short, value_name = "N[,N…]", required = true, value_delimiter = ',', value_parser = values::generations)]
    #[arg(allow_negative_numbers = true)]
    generations: Vec<BigUint>,
    #[command(flatten)]
    reporting: Reporting,
    #[command(flatten)]
    board: BoardArgs,
    #[command(flatten)]
    engine: EngineArgs,
}

/// What is told and kept of a run.
#[derive(clap::Args)]
pub struct Reporting {
    /// Print a line of JSON for each report
    #[arg(long, conflicts_with = "show")]
    json: bool,
    /// Add to the JSON the bytes in which the board is held
    #[arg(long, requires = "json")]
    report_memory: bool,
    /// Save the last generation, in the format of the extension; also if the run fails or is interrupted
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Also count the generations, the first included, in which this cell is live
    #[arg(long, value_name = "X,Y", allow_hyphen_values = true, value_parser = values::point)]
    track: Option<Point>,
    #[command(flatten)]
    show: ShowArgs,
}

pub fn run(args: Args) -> Result<(), Failure> {
    let start = args.board.start(args.file.as_deref())?;
    args.reporting.spare_input(args.file.as_deref(), &start)?;
    if args.file.is_none() && start.soup.is_none() {
        notice("there is no file and no --random, so the board starts empty");
    }
    args.reporting.run(start, &args.engine, args.generations)
}

impl Reporting {
    pub(super) fn spare_input(&self, input: Option<&Path>, start: &Start) -> Result<(), Failure> {
        output::spare_input(input, start, self.output.as_deref())
    }

    /// Steps `start` to each of the `targets` in turn.
    pub(super) fn run(&self, mut start: Start, engine: &EngineArgs, mut targets: Vec<BigUint>) -> Result<(), Failure> {
        self.output.as_deref().map_or(Ok(()), format::check_destination)?;
        targets.sort_unstable();
        targets.dedup();
        let only_read = targets.iter().all(Zero::is_zero);
        let mut held = start.open(&Options { only_read, ..engine.options() })?;
        let engine = &mut *held;
        // The engine has its own copy, and a second may be gigabytes.
        start.pattern.body = Body::default();
        if self.track.is_some() {
            engine.track(self.track)?;
        }
        let mut outcome = self.visit(engine, &targets);
        let Some(path) = &self.output else { return outcome };
        if matches!(outcome, Err(Failure::Closed)) {
            if path == Path::new("-") {
                return outcome;
            }
            // Nobody reads the reports any more, but the file was asked for too.
            let last = &start.pattern.setting.generation + targets.last().unwrap_or(&BigUint::ZERO);
            let left = last - &engine.setting().generation;
            outcome = progress::advance(engine, &left);
        }
        // If the GPU fails even now, the engine falls back on an earlier generation, and has that to give.
        let body = signals::saving(|| engine.snapshot()).or_else(|error| {
            outcome = std::mem::replace(&mut outcome, Ok(())).and(Err(error.into()));
            engine.snapshot()
        });
        let setting = engine.setting().clone();
        let generation = setting.generation.clone();
        // The writer may need its memory.
        drop(held);
        let save = if only_read { output::save } else { output::save_or_rescue };
        let saved =
            body.map_err(Failure::from).and_then(|body| save(&Pattern { body, setting, ..start.pattern }, path));
        // What stopped the run matters more than a failure to rescue its board, so that is only a notice.
        match saved {
            _ if outcome.is_ok() && !(saved.is_ok() && signals::was_interrupted()) => return saved,
            Ok(()) => notice(&format!("saved the last whole generation, {generation}, to {}", path.display())),
            Err(Failure::Failed(reason)) => notice(&format!("generation {generation} could not be saved: {reason}")),
            Err(_) => {}
        }
        outcome
    }

    fn visit(&self, engine: &mut dyn Engine, targets: &[BigUint]) -> Result<(), Failure> {
        let mut screen = self.show.screen();
        screen.as_mut().map_or(Ok(()), |screen| screen.draw(engine))?;
        let mut done = BigUint::ZERO;
        for target in targets {
            while done < *target {
                let leg = screen.as_ref().map_or(target - &done, |screen: &Screen| screen.every().min(target - &done));
                progress::advance(engine, &leg)?;
                done += leg;
                screen.as_mut().map_or(Ok(()), |screen| screen.draw(engine))?;
            }
            let report = Report::of(engine)?;
            match self.output.as_deref() {
                _ if self.json => print_line(report.json(self.report_memory))?,
                // The pattern is then the result, and another program may be reading it.
                Some(path) if path == Path::new("-") => notice(&report.to_string()),
                _ => print_line(report)?,
            }
            screen.iter_mut().for_each(Screen::keep_frame);
        }
        Ok(())
    }
}
