//! `points`: Conway's rule on the 2^64 torus, streamed a generation a line.

use std::ffi::OsString;
use std::fmt::Write;
use std::path::{Path, PathBuf};

use glidefield_engine::{self as engine, Engine, advance_by};
use glidefield_format::parse_points;
use glidefield_model::{Cells, Paint, Pattern, Setting, Topology};
use num_bigint::BigUint;

use super::show::ShowArgs;
use super::{EngineArgs, Failure, board, print_line, values};

/// The Unicode minus sign. It replaces the `-` of a negative number, so that clap does not take the number for an
/// option.
const MINUS: &str = "−";

#[derive(clap::Args)]
pub(super) struct Args {
    /// The last generation, or -1 to run until stopped
    #[arg(value_name = "N", value_parser = last_generation)]
    last: Last,
    /// The live cells, signed or unsigned in 64 bits; - reads them from standard input
    #[arg(value_name = "X,Y")]
    points: Vec<String>,
    /// Also take the cells of a file: a list of points, or any pattern
    #[arg(long, value_name = "FILE")]
    file: Option<PathBuf>,
    #[command(flatten)]
    show: ShowArgs,
    #[command(flatten)]
    engine: EngineArgs,
}

/// The generation to stop at, if there is one.
#[derive(Clone)]
enum Last {
    Never,
    At(BigUint),
}

/// Parses the generation to stop at, where -1 means never. Its minus sign has already been changed to `MINUS`.
fn last_generation(text: &str) -> Result<Last, String> {
    match text.strip_prefix(MINUS) {
        Some("1") => Ok(Last::Never),
        Some(_) => Err("the only negative count is -1, for ever".into()),
        None => values::generations(text).map(Last::At),
    }
}

/// Replaces the leading `-` of each negative number in `arguments` by a Unicode minus sign. clap then does not take
/// `-1,2` for an option, and real options may still come after it.
pub(super) fn shield_negatives(arguments: &mut [OsString]) {
    for argument in arguments {
        let number = argument.to_str().and_then(|text| text.strip_prefix('-'));
        if let Some(number) = number.filter(|rest| rest.starts_with(|c: char| c.is_ascii_digit())) {
            *argument = format!("{MINUS}{number}").into();
        }
    }
}

impl Args {
    /// The starting live cells: those of `--file`, of standard input if an argument is `-`, and of the `X,Y` arguments.
    fn cells(&self) -> Result<Cells, Failure> {
        let mut cells = Cells::new();
        let piped = self.points.iter().any(|text| text == "-").then_some(Path::new("-"));
        for file in self.file.as_deref().into_iter().chain(piped) {
            cells.paint(&*board::load(file, None)?.pattern.under(Default::default())?.body.cells()?, Paint::Set);
        }
        for line in self.points.iter().filter(|text| *text != "-").flat_map(|text| text.lines()) {
            for cell in parse_points(&line.replace(MINUS, "-"))? {
                cells.insert(cell);
            }
        }
        Ok(cells)
    }
}

/// The `points` command: steps Conway's rule on the 2^64 × 2^64 torus, and lists each generation's live cells, or with
/// `--show` draws them.
pub(super) fn run(args: Args) -> Result<(), Failure> {
    let setting = Setting { topology: Topology::Wrap64, ..Setting::default() };
    let engine = &mut *engine::open(&Pattern::new(setting, args.cells()?), &args.engine.options())?;
    let mut screen = args.show.screen();
    let every = screen.as_ref().map_or(1u8.into(), |screen| screen.every());
    loop {
        match &mut screen {
            Some(screen) => screen.draw(engine)?,
            None => list(engine)?,
        }
        let mut step = every.clone();
        if let Last::At(last) = &args.last {
            let left = last - &engine.setting().generation;
            if left == BigUint::ZERO {
                return Ok(());
            }
            step = step.min(left);
        }
        advance_by(engine, step)?;
    }
}

/// Prints one line: the board's generation, and then each live cell as `x,y`, sorted.
fn list(engine: &mut dyn Engine) -> Result<(), Failure> {
    let mut line = format!("{}:", engine.setting().generation);
    for cell in engine.snapshot()?.cells()?.sorted() {
        write!(line, " {},{}", cell.x, cell.y)?;
    }
    Ok(print_line(line)?)
}
