//! The options that several commands share: the board to start on, and the engine to step it with.

use std::num::NonZeroUsize;
use std::path::Path;

use clap::builder::{PossibleValuesParser, TypedValueParser};

use super::{Failure, notice, values};
use crate::engine::{EngineKind, Notices, Options, Tuning};
use crate::format::{self, Format, Loaded};
use crate::model::{Border, Topology, rule};
use crate::tasks::{BoardOptions, Random, Start};

#[derive(Clone, Debug, clap::Args)]
#[command(next_help_heading = "Board")]
pub struct BoardArgs {
    /// A name (conway, green-red, HighLife), a rule string (B36/S23, MAP…, with or without a grid such as :T80,60), or
    /// 512 characters of . and # [default: the file's, else conway]
    #[arg(long, value_name = "R")]
    rule: Option<String>,
    /// plane, WxH, torus:WxH or wrap64 [default: the file's, else plane]
    #[arg(long, value_name = "B")]
    board: Option<Topology>,
    /// The colour outside a WxH board: dead, live, or follow (evolves as a uniform field would) [default: dead]
    #[arg(long, value_name = "C")]
    border: Option<Border>,
    /// Start from a random rectangle
    #[arg(long, value_name = "WxH", value_parser = values::size)]
    random: Option<(u32, u32)>,
    /// The share of its cells that are live
    #[arg(long, value_name = "P", default_value = "0.5", value_parser = values::density, requires = "random")]
    density: f64,
    /// Which random rectangle; the same on every engine and machine
    #[arg(long, value_name = "S", default_value = "0", requires = "random")]
    seed: u64,
}

impl BoardArgs {
    pub fn options(&self) -> Result<BoardOptions, Failure> {
        self.rule.as_deref().and_then(rule::dispute).iter().for_each(|sentence| notice(sentence));
        Ok(BoardOptions {
            // A mistyped rule is bad input, as it would be in a file, and so is not left to clap.
            rule: self.rule.as_deref().map(str::parse).transpose()?,
            board: self.board,
            border: self.border,
            random: self.random.map(|(width, height)| Random { width, height, density: self.density, seed: self.seed }),
        })
    }

    /// Reads `file`, if there is one, and puts it on the board.
    pub fn start(&self, file: Option<&Path>) -> Result<Start, Failure> {
        let options = self.options()?;
        Ok(options.start(file.map(|file| load(file, None)).transpose()?)?)
    }
}

/// Reads a file, in the `expected` format if there is one, and tells the user its notices.
pub(super) fn load(file: &Path, expected: Option<Format>) -> Result<Loaded, Failure> {
    let mut loaded =
        expected.map_or_else(|| format::read_path(file), |expected| format::read_path_as(file, expected))?;
    let name = if file == Path::new("-") { Path::new("standard input") } else { file };
    loaded.notices.drain(..).for_each(|sentence| notice(&format!("{}: {sentence}", name.display())));
    Ok(loaded)
}

#[derive(Clone, Debug, clap::Args)]
#[command(next_help_heading = "Engine")]
pub struct EngineArgs {
    /// What steps the board. A named engine runs, or fails with the reason
    #[arg(long, value_name = "E", default_value = "auto", ignore_case = true, value_parser = engine_parser())]
    engine: EngineKind,
    /// The most memory for the board, such as 512M or 2G [default: suits the machine]
    #[arg(long, value_name = "SIZE", value_parser = values::memory)]
    memory: Option<u64>,
    /// The most threads [default: one a core]
    #[arg(long, value_name = "N")]
    threads: Option<NonZeroUsize>,
}

fn engine_parser() -> impl TypedValueParser<Value = EngineKind> {
    PossibleValuesParser::new(EngineKind::ALL.iter().map(|kind| kind.name())).try_map(|name| name.parse::<EngineKind>())
}

impl EngineArgs {
    pub fn options(&self) -> Options {
        Options {
            memory: self.memory,
            threads: self.threads.map(usize::from),
            notices: Some(Notices::to(notice)),
            tuning: tuning(),
            ..Options::on(self.engine)
        }
    }
}

/// What `bench --tune` has found.
pub(super) fn tuning() -> Tuning {
    let shapes = crate::bench::tuning_path().map(|path| crate::bench::saved_shapes(&path)).unwrap_or_default();
    Tuning { shapes, ..Tuning::default() }
}
