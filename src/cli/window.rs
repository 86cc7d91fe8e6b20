//! No command: open the window, or with no display, show for a moment what it would have run.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use glidefield_engine::Budget;
use glidefield_model::Topology;
use glidefield_tasks::opening;
use num_bigint::BigUint;
use num_traits::ToPrimitive;

use super::report::BoardReport;
use super::{BoardArgs, EngineArgs, Failure, notice, print_line};

/// How long the board is stepped as a demonstration when there is no display to open a window on.
const BRIEF_RUN_TIME: Duration = Duration::from_secs(1);
/// The most generations of the demonstration that runs when there is no display. A settled board could do billions.
const BRIEF_RUN_GENERATIONS: u32 = 2048;

#[derive(clap::Args)]
pub(super) struct Args {
    /// The pattern to open
    file: Option<PathBuf>,
    /// More patterns, each in a tab of its own
    #[arg(value_name = "FILE")]
    more_files: Vec<PathBuf>,
    /// Draw live cells with this PNG or JPEG, or with bead, tile, flower or microbe
    #[arg(long, value_name = "FILE")]
    sprite: Option<PathBuf>,
    #[command(flatten)]
    board: BoardArgs,
    #[command(flatten)]
    engine: EngineArgs,
}

/// Runs the program with no subcommand: checks that the named files exist, and opens them in the graphical window.
pub(super) fn run(args: Args) -> Result<(), Failure> {
    // Report a missing file here, on the terminal, since the file's name is likely a mistyped command. Any other
    // problem with a file is shown in the graphical window.
    let files = args.file.iter().chain(&args.more_files);
    for file in files.filter(|file| file.as_os_str() != "-" && !file.ancestors().any(Path::is_file)) {
        super::board::load(file, None).map_err(|failure| match failure {
            Failure::Failed(cause) if file.extension().is_none() && file.components().count() == 1 => {
                Failure::Failed(format!("{cause}; nor is it a command, which --help lists"))
            }
            other => other,
        })?;
    }
    open(&args)
}

/// The pages that the window's Help menu shows. It opens at the first.
#[cfg(feature = "window")]
const MANUAL: &[glidefield_app::ManualPage] = {
    macro_rules! pages {
        ($($file:literal),*) => {
            &[$(glidefield_app::ManualPage { file: $file, markdown: include_str!(concat!("../../docs/", $file)) }),*]
        };
    }
    pages!(
        "window.md",
        "showing.md",
        "tour.md",
        "find.md",
        "search.md",
        "formats.md",
        "states.md",
        "ranges.md",
        "families.md",
        "jobs.md",
        "python.md",
        "cli.md",
        "engines.md",
        "gpu.md",
        "library.md",
        "performance.md",
        "architecture.md",
        "glossary.md"
    )
};

/// Runs the graphical window until it is closed. With no display, it steps the board briefly on the terminal instead.
#[cfg(feature = "window")]
fn open(args: &Args) -> Result<(), Failure> {
    use glidefield_app::{self as app, AppError, Launch};

    const NO_DISPLAY: &str = "there is no display, so no window opened; run this on a desktop or over `ssh -X` \
                              (DISPLAY or WAYLAND_DISPLAY must be set), or see --help for the commands that need none";
    let launch = Launch {
        file: args.file.clone(),
        more_files: args.more_files.clone(),
        board: args.board.options(args.file.as_deref())?,
        rules: args.board.rules()?,
        engine: args.engine.options(),
        sprite: args.sprite.clone(),
        manual: MANUAL,
    };
    match app::run(launch, super::signals::on_interrupt) {
        Err(AppError::NoDisplay(_)) => run_briefly(args).map(|()| notice(NO_DISPLAY)),
        outcome => Ok(outcome?),
    }
}

#[cfg(not(feature = "window"))]
pub(super) const LEFT_OUT: &str = "this glidefield was built without its window; --help lists the commands";

/// In a build without the graphical window: steps the board briefly on the terminal, and says why no window opened.
#[cfg(not(feature = "window"))]
fn open(args: &Args) -> Result<(), Failure> {
    run_briefly(args).map(|()| notice(LEFT_OUT))
}

/// Stands in for the graphical window: steps the board for up to a second, and prints its counts before and after, and
/// the speed. With no file or `--random` fill on the plane, it runs the pattern that the window would open with. At
/// most `BRIEF_RUN_GENERATIONS` are run.
fn run_briefly(args: &Args) -> Result<(), Failure> {
    let mut start = args.board.start(args.file.as_deref())?;
    // A `soup` is the random fill that `--random` asks for.
    if args.file.is_none() && start.soup.is_none() && start.pattern.setting.topology == Topology::Plane {
        let rule = start.pattern.setting.rule;
        start = opening();
        start.pattern.setting.rule = rule;
    }
    let mut board = start.open(&args.engine.options())?;
    let engine = &mut *board.engine;
    print_line(format!("{} on {}", start.pattern.setting.rule, start.pattern.setting.topology))?;
    print_line(BoardReport::of(engine)?)?;

    let began = Instant::now();
    let budget = Budget::lasting(BRIEF_RUN_TIME);
    let mut done = 0;
    while done < BRIEF_RUN_GENERATIONS && !budget.is_spent() {
        done += engine.advance(&BigUint::from(BRIEF_RUN_GENERATIONS - done), &budget)?.to_u32().unwrap_or(0);
    }
    let report = BoardReport::of(engine)?;
    let rate = f64::from(done) / began.elapsed().as_secs_f64();
    let area = start.pattern.setting.topology.size().0.and(start.pattern.setting.topology.area());
    let cells = area.and_then(|area| area.to_f64()).map(|area| format!(", {:.2e} cells a second", area * rate));
    print_line(format!("{report}\n{rate:.0} generations a second{}", cells.unwrap_or_default()))?;
    Ok(())
}
