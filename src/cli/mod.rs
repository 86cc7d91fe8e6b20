//! The command line. Each command is a module with its `Args` and a `run`; the work itself is in the layers below.

mod batch;
mod bench;
#[cfg(feature = "window")]
mod bench_window;
mod board;
mod census;
mod convert;
mod devices;
mod doctor;
mod enhance;
mod failure;
mod find;
mod fold;
mod green_red;
mod identify;
mod info;
mod logging;
mod manual;
mod output;
mod points;
mod progress;
mod render;
mod report;
mod run;
mod script;
mod search;
mod show;
mod signals;
mod terminal;
mod window;

use std::ffi::OsString;
use std::process::ExitCode;

pub(crate) use board::{BoardArgs, EngineArgs};
use clap::{CommandFactory, Parser, Subcommand};
pub(crate) use failure::Failure;
use glidefield_format::values;
use glidefield_vector::InstructionSet;
pub(crate) use signals::interrupt;
pub(crate) use terminal::{notice, print_line};

/// A fast, exact simulator for cellular automata.
///
/// With no command, it opens a window. As a file, - is standard input or output, and all.zip/gun.rle is a file in an
/// archive. The format of an input is told from its content.
#[derive(Parser)]
#[command(name = "glidefield", version, args_conflicts_with_subcommands = true)]
#[command(after_long_help = "Exit status: 0 done, 1 bad input or a failure, 2 wrong usage, 130 interrupted.")]
struct Cli {
    #[command(subcommand)]
    command: Option<CliCommand>,
    #[command(flatten)]
    window: window::Args,
    /// Log what the engines and the graphics driver do; twice for more. RUST_LOG works too
    #[arg(long, short, global = true, action = clap::ArgAction::Count, help_heading = "Logging")]
    verbose: u8,
}

#[derive(Subcommand)]
enum CliCommand {
    /// Step a board without a window, and report its counts
    Run(run::Args),
    /// Enhance an image with a 512-entry table, and count the lit pixels
    Enhance(enhance::Args),
    /// Count the generations in which a cell of a Green vs. Red grid is green
    GreenRed(green_red::Args),
    /// Fold a sheet of dots, and read what it spells
    Fold(fold::Args),
    /// List the live points of each generation on the 2^64 × 2^64 torus
    Points(points::Args),
    /// Save a pattern in another format
    Convert(convert::Args),
    /// Show a file's format, rule, size, population and comments
    Info(info::Args),
    /// Tell what a pattern is: a still life, an oscillator, a spaceship, or one that dies, settles or grows
    Identify(identify::Args),
    /// Find a parent, a still life, an oscillator, a spaceship, or where to place a piece
    Find(find::Args),
    /// Run random 16 × 16 soups until they settle, and count the objects
    Search(search::Args),
    /// Print one of a search's soups
    Soup(search::SoupArgs),
    /// Run a Python script that was written for Golly
    Script(script::Args),
    /// Measure the engines on this machine, beside Golly if it is installed
    Bench(bench::Args),
    /// Draw a board as a PNG or SVG, or its generations as a GIF or a video
    Render(render::Args),
    /// List the graphics adapters and their limits
    Devices(devices::Args),
    /// Test every GPU kernel against the reference, and print what a bug report needs; --full adds timings
    Doctor(doctor::Args),
    /// Print a script that completes commands in a shell
    Completions(manual::Completions),
    /// Print the manual page, or write one for each command
    Man(manual::Man),
}

/// Parses the process's arguments, runs the command that they name, and returns the exit status.
pub(crate) fn main() -> ExitCode {
    signals::handle();
    let mut arguments: Vec<OsString> = std::env::args_os().collect();
    logging::put_command_first(&mut arguments, |word| Cli::command().find_subcommand(word).is_some());
    if arguments.get(1).is_some_and(|command| command == "points") {
        points::shield_negatives(&mut arguments);
    }
    let cli = Cli::parse_from(arguments);
    logging::start(cli.verbose);
    if let Some(name) = InstructionSet::wanted().filter(|name| InstructionSet::named(name).is_none()) {
        notice(&format!("GLIDEFIELD_SIMD={name} is not among this CPU's; using {}", InstructionSet::best().name()));
    }
    let outcome = match cli.command {
        None => window::run(cli.window),
        Some(CliCommand::Run(args)) => run::run(args),
        Some(CliCommand::Enhance(args)) => enhance::run(args),
        Some(CliCommand::GreenRed(args)) => green_red::run(args),
        Some(CliCommand::Fold(args)) => fold::run(args),
        Some(CliCommand::Points(args)) => points::run(args),
        Some(CliCommand::Convert(args)) => convert::run(args),
        Some(CliCommand::Info(args)) => info::run(args),
        Some(CliCommand::Identify(args)) => identify::run(args),
        Some(CliCommand::Find(args)) => find::run(args),
        Some(CliCommand::Search(args)) => search::run(args),
        Some(CliCommand::Soup(args)) => search::soup(args),
        Some(CliCommand::Script(args)) => script::run(args),
        Some(CliCommand::Bench(args)) => bench::run(args),
        Some(CliCommand::Render(args)) => render::run(args),
        Some(CliCommand::Devices(args)) => devices::run(args),
        Some(CliCommand::Doctor(args)) => doctor::run(args, cli.verbose),
        Some(CliCommand::Completions(args)) => manual::completions(args),
        Some(CliCommand::Man(args)) => manual::man(args),
    };
    match outcome {
        // The command finished despite a signal such as Ctrl-C. Still exit as interrupted, so that a shell script that
        // was told to stop does not go on to its next command.
        Ok(()) if signals::was_interrupted() => Failure::Interrupted.report(),
        Ok(()) => ExitCode::SUCCESS,
        Err(failure) => failure.report(),
    }
}
