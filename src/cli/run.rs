//! `run`: step a board to some generations, report each, and save the last.

use std::path::{Path, PathBuf};

use glidefield_engine::{Engine, EngineError, Options};
use glidefield_format::values::CountRange;
use glidefield_model::{Body, Point};
use glidefield_tasks::Start;
use num_bigint::BigUint;
use num_traits::Zero;

use super::batch::{self, BoardLabel};
use super::report::BoardReport;
use super::show::ShowArgs;
use super::{BoardArgs, EngineArgs, Failure, notice, output, print_line, progress, signals, values};

#[derive(clap::Args)]
pub(super) struct Args {
    /// The patterns to start from. Each is run under each --rule
    #[arg(value_name = "FILE")]
    files: Vec<PathBuf>,
    /// The generations to report, counted from the start: 1000, 1e6 or 2^20; or a range, 0..1000 or 0..1e6:100
    #[arg(long, short, value_name = "N[,N…]", required = true, value_delimiter = ',', value_parser = values::span)]
    #[arg(allow_negative_numbers = true)]
    generations: Vec<CountRange>,
    /// Step back in time, past generation 0 if need be. The rule must be reversible
    #[arg(long)]
    backwards: bool,
    #[command(flatten)]
    reporting: Reporting,
    #[command(flatten)]
    board: BoardArgs,
    #[command(flatten)]
    engine: EngineArgs,
}

/// What is told and kept of a run.
#[derive(clap::Args)]
pub(super) struct Reporting {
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

/// The `run` command: steps each file under each rule, and reports the board at each of `--generations`.
pub(super) fn run(args: Args) -> Result<(), Failure> {
    let files = &args.files;
    let reporting = &args.reporting;
    if reporting.output.is_some() && batch::is_batch(files, &args.board) {
        return Err(Failure::Usage("--output saves one board, so it takes one file and one rule".into()));
    }
    let mut is_first = true;
    batch::each_board(files, &args.board, |mut start, label| {
        if args.backwards {
            let rule = &mut start.pattern.setting.rule;
            *rule = rule.reversed().ok_or_else(|| EngineError::Irreversible(rule.to_string()))?;
        }
        if std::mem::take(&mut is_first) {
            // A `soup` is the random fill that `--random` asks for.
            if files.is_empty() && start.soup.is_none() {
                notice("there is no file and no --random, so the board starts empty");
            }
            reporting.begin(&start)?;
        }
        reporting.run(start, label, &args.engine, &args.generations)
    })
}

impl Reporting {
    /// Checks that the board `start` could be saved to `--output`, and prints the header line for `--csv`. Call it
    /// once, before the first report.
    pub(super) fn begin(&self, start: &Start) -> Result<(), Failure> {
        if self.csv && self.output.as_deref() == Some(Path::new("-")) {
            return Err(Failure::Usage("--csv and --output - would both write to standard output".into()));
        }
        if let Some(path) = &self.output {
            output::check(&start.pattern, path)?;
        }
        if !self.csv {
            return Ok(());
        }
        let header = BoardReport::csv_header(self.track.is_some(), self.report_memory);
        // Ignore a closed output pipe while printing the CSV header. Printing the first report will find the pipe
        // closed too, and the board is then still saved to `--output`.
        match print_line(header).map_err(Failure::from) {
            Err(Failure::Closed) => Ok(()),
            printed => printed,
        }
    }

    /// Steps the board `start` to each generation in `targets`, counted from its start, and prints a report at each.
    /// `label` names its file and rule. It then saves the board to any `--output`, even if the run failed or was
    /// interrupted.
    pub(super) fn run(
        &self,
        mut start: Start,
        label: &BoardLabel,
        engine: &EngineArgs,
        targets: &[CountRange],
    ) -> Result<(), Failure> {
        // `only_read` means that no generation is to be run.
        let only_read = CountRange::highest(targets).is_zero();
        // `start.soup` is a random fill.
        let had_input = !start.pattern.is_blank() || start.soup.is_some();
        let mut board = start.open(&Options { only_read, ..engine.options() })?;
        let engine = &mut *board.engine;
        // Free the starting cells: the engine has its own copy, and they may take gigabytes.
        start.pattern.body = Body::default();
        if self.track.is_some() {
            engine.track(self.track)?;
        }
        let mut outcome = self.report_targets(engine, label, targets);
        let Some(path) = &self.output else { return outcome };
        if matches!(outcome, Err(Failure::Closed)) {
            if path == Path::new("-") {
                return outcome;
            }
            // Standard output has been closed, but the `--output` file is still wanted, so step on to the last
            // generation.
            let last = &start.pattern.setting.generation + CountRange::highest(targets);
            let left = last - &engine.setting().generation;
            outcome = progress::advance(engine, &left);
        }
        // If the GPU fails while the board's cells are read from it, the engine falls back on an earlier generation, so
        // a second read can still succeed.
        let mut last = signals::saving(|| board.pattern());
        if let Err(error) = last {
            outcome = outcome.and(Err(error.into()));
            last = board.pattern();
        }
        let generation = board.setting().signed_generation();
        // Drop the engine before saving, since writing the output file may need the engine's memory.
        drop(board);
        let saved = last.map_err(Failure::from).and_then(|last| {
            if !had_input && last.body.bounds().is_none() {
                output::keep_from_blank_board(path)?;
            }
            if only_read { output::save(&last, path) } else { output::save_or_rescue(&last, path) }
        });
        let saved_after_signal = saved.is_ok() && signals::was_interrupted();
        if outcome.is_ok() && !saved_after_signal {
            return saved;
        }
        // The reason that the run stopped early matters more than the result of saving the board. So only print the
        // result of saving, and return the run's outcome.
        match saved {
            Ok(()) => notice(&format!("saved the last whole generation, {generation}, to {}", path.display())),
            Err(Failure::Failed(reason)) => notice(&format!("generation {generation} could not be saved: {reason}")),
            Err(_) => {}
        }
        outcome
    }

    /// Steps `engine` to each generation in `targets`, counted from now, and prints a report at each as JSON, CSV or
    /// text. `label` names the board's file and rule. With `--show` it also draws the board on the way.
    fn report_targets(
        &self,
        engine: &mut dyn Engine,
        label: &BoardLabel,
        targets: &[CountRange],
    ) -> Result<(), Failure> {
        let mut screen = self.show.screen();
        if let Some(screen) = &mut screen {
            screen.draw(engine)?;
        }
        let mut done = BigUint::ZERO;
        for target in CountRange::merged(targets) {
            while done < target {
                let left = &target - &done;
                let stretch = match &screen {
                    Some(screen) => screen.every().min(left),
                    None => left,
                };
                progress::advance(engine, &stretch)?;
                done += stretch;
                if let Some(screen) = &mut screen {
                    screen.draw(engine)?;
                }
            }
            let report = BoardReport::of(engine)?;
            if self.json {
                print_line(label.json(report.json(self.report_memory)))?;
            } else if self.csv {
                print_line(report.csv(label, self.report_memory)?)?;
            } else if self.output.as_deref() == Some(Path::new("-")) {
                // With `--output -`, standard output carries the pattern, perhaps to another program. So report on
                // standard error.
                notice(&report.to_string());
            } else {
                print_line(label.text(report))?;
            }
            if let Some(screen) = &mut screen {
                screen.keep_frame();
            }
        }
        Ok(())
    }
}
