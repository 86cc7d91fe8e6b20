//! `run`: step a board to some generations, report each, and save the last.

use std::path::{Path, PathBuf};

use num_bigint::BigUint;
use num_traits::Zero;

use super::batch::{self, Label};
use super::report::Report;
use super::show::{Screen, ShowArgs};
use super::{BoardArgs, EngineArgs, Failure, notice, output, print_line, progress, signals, values};
use crate::engine::{Engine, Options};
use crate::format::{self, values::Span};
use crate::model::{Body, Pattern, Point};
use crate::tasks::Start;

#[derive(clap::Args)]
pub struct Args {
    /// The patterns to start from. Each is run under each --rule
    #[arg(value_name = "FILE")]
    files: Vec<PathBuf>,
    /// The generations to report, counted from the start: 1000, 1e6 or 2^20; or a range, 0..1000 or 0..1e6:100
    #[arg(long, short, value_name = "N[,N…]", required = true, value_delimiter = ',', value_parser = values::span)]
    #[arg(allow_negative_numbers = true)]
    generations: Vec<Span>,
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
    #[arg(long, conflicts_with = "show", group = "fields")]
    json: bool,
    /// Print a header, and a row of CSV for each report
    #[arg(long, conflicts_with = "show", group = "fields")]
    csv: bool,
    /// Add to the JSON or CSV the bytes in which the board is held
    #[arg(long, requires = "fields")]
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
    let (files, reporting) = (&args.files, &args.reporting);
    if reporting.output.is_some() && batch::is_batch(files, &args.board) {
        return Err(Failure::Usage("--output saves one board, so it takes one file and one rule".into()));
    }
    let mut is_first = true;
    batch::each_board(files, &args.board, |start, label| {
        reporting.spare_input(files.first().map(PathBuf::as_path), &start)?;
        if std::mem::take(&mut is_first) {
            if files.is_empty() && start.soup.is_none() {
                notice("there is no file and no --random, so the board starts empty");
            }
            reporting.begin()?;
        }
        reporting.run(start, label, &args.engine, &args.generations)
    })
}

impl Reporting {
    /// Prints what goes before the first report.
    pub(super) fn begin(&self) -> Result<(), Failure> {
        if self.csv && self.output.as_deref() == Some(Path::new("-")) {
            return Err(Failure::Usage("--csv and --output - would both write to standard output".into()));
        }
        self.output.as_deref().map_or(Ok(()), format::check_destination)?;
        let header = self.csv.then(|| Report::csv_header(self.track.is_some(), self.report_memory));
        // The reports find out about a closed pipe too, and then still save any output.
        match header.map_or(Ok(()), print_line).map_err(Failure::from) {
            Err(Failure::Closed) => Ok(()),
            printed => printed,
        }
    }

    pub(super) fn spare_input(&self, input: Option<&Path>, start: &Start) -> Result<(), Failure> {
        output::spare_input(input, start, self.output.as_deref())
    }

    /// Steps `start` to each of the `targets` in turn.
    pub(super) fn run(
        &self,
        mut start: Start,
        label: &Label,
        engine: &EngineArgs,
        targets: &[Span],
    ) -> Result<(), Failure> {
        let only_read = Span::highest(targets).is_zero();
        let mut held = start.open(&Options { only_read, ..engine.options() })?;
        let engine = &mut *held;
        // The engine has its own copy, and a second may be gigabytes.
        start.pattern.body = Body::default();
        if self.track.is_some() {
            engine.track(self.track)?;
        }
        let mut outcome = self.visit(engine, label, targets);
        let Some(path) = &self.output else { return outcome };
        if matches!(outcome, Err(Failure::Closed)) {
            if path == Path::new("-") {
                return outcome;
            }
            // Nobody reads the reports any more, but the file was asked for too.
            let last = &start.pattern.setting.generation + Span::highest(targets);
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

    fn visit(&self, engine: &mut dyn Engine, label: &Label, targets: &[Span]) -> Result<(), Failure> {
        let mut screen = self.show.screen();
        screen.as_mut().map_or(Ok(()), |screen| screen.draw(engine))?;
        let mut done = BigUint::ZERO;
        for target in Span::merged(targets) {
            while done < target {
                let leg =
                    screen.as_ref().map_or(&target - &done, |screen: &Screen| screen.every().min(&target - &done));
                progress::advance(engine, &leg)?;
                done += leg;
                screen.as_mut().map_or(Ok(()), |screen| screen.draw(engine))?;
            }
            let report = Report::of(engine)?;
            match self.output.as_deref() {
                _ if self.json => print_line(label.json(report.json(self.report_memory)))?,
                _ if self.csv => print_line(report.csv(label, self.report_memory)?)?,
                // The pattern is then the result, and another program may be reading it.
                Some(path) if path == Path::new("-") => notice(&report.to_string()),
                _ => print_line(label.text(report))?,
            }
            screen.iter_mut().for_each(Screen::keep_frame);
        }
        Ok(())
    }
}
