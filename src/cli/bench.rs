//! `bench`: times the engines and their peers, and prints a table or JSON.

use std::path::PathBuf;
use std::time::Duration;

use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use glidefield_bench::{self as bench, Conditions, Hardware, RunnerOutcome, Workload, WorkloadRunner};
use glidefield_device::Gpu;
use glidefield_engine::gpu::KernelShape;
use glidefield_engine::{EngineKind, Options};
use num_bigint::BigUint;
use num_traits::ToPrimitive;
use serde_json::{Value, json};

use super::{BoardArgs, EngineArgs, Failure, interrupt, notice, print_line, report, values};

/// The workload name that stands for all the two-state patterns in Golly's `HashLife` folder.
const FOLDER: &str = "golly-folder";

#[derive(clap::Args)]
pub(super) struct Args {
    /// The workloads to run [default: all but golly-folder]
    #[arg(value_name = "WORKLOAD", value_parser = workload_parser(), conflicts_with_all = ["generations", "tune"])]
    workloads: Vec<String>,
    /// Run only these
    #[arg(long, value_name = "RUNNER,…", value_delimiter = ',', value_parser = runner_parser())]
    only: Vec<WorkloadRunner>,
    /// Time a board of your own, from --file or --random, for this many generations
    #[arg(long, value_name = "N", value_parser = values::generations, conflicts_with = "tune")]
    generations: Option<BigUint>,
    /// The pattern for that board
    #[arg(long, requires = "generations")]
    file: Option<PathBuf>,
    #[command(flatten)]
    board: BoardArgs,
    #[command(flatten)]
    engine: EngineArgs,
    /// Stop any one run after this long
    #[arg(long, value_name = "SECONDS", default_value_t = 30, value_parser = clap::value_parser!(u32).range(1..))]
    limit: u32,
    /// Golly's pattern collection
    #[arg(long, value_name = "DIR", default_value = "/usr/share/golly/Patterns")]
    golly_patterns: PathBuf,
    /// Try each shape of the GPU kernel, and remember the fastest
    #[arg(long)]
    tune: bool,
    /// Measure the window instead: its frames, the stepping that it costs, its memory and its idling. With --file, only
    /// its frames, on that pattern
    #[arg(long, conflicts_with_all = ["workloads", "generations", "tune", "json"])]
    window: bool,
    /// Print a line of JSON for the hardware, and one for each workload
    #[arg(long)]
    json: bool,
}

/// A clap parser that accepts the name of any benchmark workload, and lists each with its description in the help.
fn workload_parser() -> PossibleValuesParser {
    let named = bench::named_workloads().into_iter().map(|(name, about, _)| PossibleValue::new(name).help(about));
    PossibleValuesParser::new(
        named.chain([PossibleValue::new(FOLDER).help("each two-state pattern in Golly's HashLife folder")]),
    )
}

/// A clap parser for `--only`, which accepts the name of any runner (an engine or another program to time).
fn runner_parser() -> impl TypedValueParser<Value = WorkloadRunner> {
    let find =
        |name: String| WorkloadRunner::ALL.into_iter().find(|runner| runner.name() == name).ok_or("no such runner");
    PossibleValuesParser::new(WorkloadRunner::ALL.map(WorkloadRunner::name)).try_map(find)
}

/// The `bench` command: prints the hardware, and then measures the graphical window (`--window`), tunes the GPU kernel
/// (`--tune`), or times the user's own board or the standard workloads.
pub(super) fn run(mut args: Args) -> Result<(), Failure> {
    let options =
        Options { gpu: Gpu::shared().inspect_err(|error| log::info!("{error}")).ok(), ..args.engine.options() };
    if options.kind != EngineKind::Auto {
        args.only.push(WorkloadRunner::Engine(options.kind));
    }
    if args.window {
        print_hardware(&Hardware::of(&options), false)?;
        #[cfg(feature = "window")]
        return match &args.file {
            Some(file) => super::bench_window::view(file, &options),
            None => super::bench_window::run(&options),
        };
        #[cfg(not(feature = "window"))]
        return Err(Failure::message(super::window::LEFT_OUT));
    }
    let conditions = Conditions { options, limit: Duration::from_secs(args.limit.into()), cancel: interrupt() };
    let board = args.board.options(args.file.as_deref())?;
    let described = board.rule.is_some() || board.board.is_some() || board.random.is_some();
    if args.generations.is_some() != (args.file.is_some() || board.random.is_some())
        || (described && args.generations.is_none())
    {
        return Err(Failure::Usage("a board of your own needs --generations, and --file or --random".into()));
    }
    let own = match &args.generations {
        Some(generations) => Some((args.board.start(args.file.as_deref())?, generations)),
        None => None,
    };
    print_hardware(&Hardware::of(&conditions.options), args.json)?;
    if args.tune {
        return tune(&conditions, args.json);
    }
    if let Some((start, generations)) = own {
        return time(&Workload::of("custom", start.pattern, start.soup, generations.clone()), &conditions, &args);
    }
    time_named_workloads(&conditions, &args)
}

/// Times the standard workloads named in `args`, or if none is named, all but `golly-folder`. A workload that cannot be
/// loaded is an error if it was named, and is otherwise skipped with a notice.
fn time_named_workloads(conditions: &Conditions, args: &Args) -> Result<(), Failure> {
    let asked = |name: &str| args.workloads.iter().any(|asked| asked == name);
    for (name, about, make) in bench::named_workloads() {
        if !args.workloads.is_empty() && !asked(name) {
            continue;
        }
        match make(&args.golly_patterns) {
            Ok(workload) => time(&Workload { name: name.into(), about: about.into(), ..workload }, conditions, args)?,
            Err(error) if asked(name) => return Err(error.into()),
            Err(error) => notice(&format!("{name} is left out: {error}")),
        }
    }
    if asked(FOLDER) {
        for workload in bench::golly_hashlife_folder(&args.golly_patterns) {
            time(&workload?, conditions, args)?;
        }
    }
    Ok(())
}

/// Prints the CPU and the graphics adapter that are measured, as one line of JSON if `json`, and otherwise as text.
fn print_hardware(hardware: &Hardware, json: bool) -> Result<(), Failure> {
    let Hardware { cpu, threads, instructions, adapter } = hardware;
    if json {
        let adapter = adapter.as_ref().map(|(name, software)| json!({"name": name, "software": software}));
        return Ok(print_line(
            json!({"cpu": cpu, "threads": threads, "instructions": instructions, "adapter": adapter}),
        )?);
    }
    print_line(format!("CPU: {cpu}, {threads} threads, {instructions}"))?;
    Ok(print_line(match adapter {
        Some((name, true)) => format!("Adapter: {name}, which is software: its figures are not a GPU's"),
        Some((name, false)) => format!("Adapter: {name}"),
        None => "Adapter: none".into(),
    })?)
}

/// Times each runner (an engine or another program) on `workload`, and prints the results with their speed relative to
/// Golly. It fails if the runners end with different cell counts, or on Ctrl-C.
fn time(workload: &Workload, conditions: &Conditions, args: &Args) -> Result<(), Failure> {
    let runners = if args.only.is_empty() { &workload.runners } else { &args.only };
    if !args.json {
        print_line(format!("\n{}: {}", workload.name, workload.about))?;
    }
    let results: Vec<(WorkloadRunner, RunnerOutcome)> =
        runners.iter().map(|&runner| (runner, conditions.measure(workload, runner))).collect();
    if conditions.cancel.is_cancelled() {
        return Err(Failure::Interrupted);
    }
    let mut golly_times = Vec::new();
    let mut counts: Vec<&BigUint> = Vec::new();
    for (runner, outcome) in &results {
        // `differing` is the number of non-empty cells that an engine or program ended the benchmark with.
        if let RunnerOutcome::Finished { time, differing } = outcome {
            counts.push(differing);
            if runner.name().starts_with("golly") {
                golly_times.push(time.as_secs_f64());
            }
        }
    }
    let golly = golly_times.into_iter().reduce(f64::min);
    let updates = workload.area.zip(workload.generations.to_f64()).map(|(area, generations)| area as f64 * generations);
    let mut rows = Vec::new();
    for (runner, outcome) in &results {
        let name = runner.name();
        let (row, text) = describe(name, outcome, updates, golly, args.limit);
        rows.push(row);
        if !args.json {
            print_line(format!("  {name:16}{text}"))?;
        }
    }

    counts.dedup();
    if args.json {
        print_line(
            json!({"workload": workload.name, "about": workload.about, "agree": counts.len() <= 1, "results": rows}),
        )?;
    }
    if counts.len() > 1 {
        return Err(Failure::message(format!("the runners of {} reached different counts", workload.name)));
    }
    Ok(())
}

/// Formats the benchmark result of the engine or program called `name`, as JSON and as text. `updates` is the
/// workload's cells times its generations, `golly` is Golly's best time in seconds, and `limit` is the seconds that a
/// run was allowed.
fn describe(
    name: &str,
    outcome: &RunnerOutcome,
    updates: Option<f64>,
    golly: Option<f64>,
    limit: u32,
) -> (Value, String) {
    match outcome {
        // `differing` is the number of non-empty cells that the benchmark run ended with.
        RunnerOutcome::Finished { time, differing } => {
            let seconds = time.as_secs_f64();
            let rate = updates.map(|updates| updates / seconds);
            let ratio = golly.map(|golly| golly / seconds);
            let count = report::integer(&differing);
            let row = json!({
                "runner": name, "seconds": seconds, "cells_per_second": rate, "times_golly": ratio, "differing": count
            });
            let rate = rate.map(|rate| format!("{:9.1}e9 cells/s", rate / 1e9)).unwrap_or_default();
            let ratio = ratio.map(|ratio| format!("{ratio:9.1} × Golly")).unwrap_or_default();
            (row, format!("{:10.2} ms{rate}{ratio}   {differing} cells", seconds * 1e3))
        }
        RunnerOutcome::TimedOut => (json!({"runner": name, "timed_out": true}), format!("stopped after {limit} s")),
        RunnerOutcome::Unavailable(reason) => {
            (json!({"runner": name, "unavailable": reason}), format!("not run: {reason}"))
        }
    }
}

/// Times each candidate shape (way of dividing up the work) of the GPU's step kernel, prints its speed as text or
/// `json`, and saves the fastest in the settings folder.
fn tune(conditions: &Conditions, json: bool) -> Result<(), Failure> {
    let mut printed = Ok(());
    let report = |trial: &bench::ShapeTrial| {
        printed = print_line(match (&trial.rate, json) {
            (rate, true) => {
                json!({"shape": trial.shape, "cells_per_second": rate.as_ref().ok(), "fault": rate.as_ref().err()})
                    .to_string()
            }
            (Ok(rate), false) => format!("  {:32}{:9.1}e9 cells/s", trial.shape, rate / 1e9),
            (Err(fault), false) => format!("  {:32}{fault}", trial.shape),
        });
    };
    let gpu = Gpu::shared()?;
    let path = bench::tuning_path().ok_or(Failure::message("there is no folder for settings"))?;
    let best = bench::tune(&gpu, conditions, &KernelShape::candidates(&gpu), &path, report)
        .map_err(|error| Failure::message(error.to_string()))?;
    let shape = best.ok_or(Failure::Interrupted)?;
    notice(&format!("the fastest is {shape}; saved in {}", path.display()));
    Ok(printed?)
}
