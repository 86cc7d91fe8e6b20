//! The options that several commands share: the board to start on, and the engine to step it with.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use clap::builder::{PossibleValuesParser, TypedValueParser};
use glidefield_engine::{EngineKind, Options, Tuning};
pub(super) use glidefield_format::input_name;
use glidefield_format::{Files, Format, Loaded, Rules};
use glidefield_model::{Border, Topology, rule};
use glidefield_process::notices::Notices;
use glidefield_tasks::{BoardOptions, Random, Start};

use super::{Failure, values};

#[derive(Clone, Debug, clap::Args)]
#[command(next_help_heading = "Board")]
pub(crate) struct BoardArgs {
    /// A name (conway, HighLife, WireWorld), a rule string (B36/S23, 345/2/4, LifeHistory, MAP…), a .rule file, or 512
    /// characters of . and #; with or without a grid such as :T80,60 [default: the file's, else conway]
    #[arg(long, value_name = "R")]
    rule: Vec<String>,
    /// Also look for .rule files in this folder
    #[arg(long, value_name = "DIR")]
    rules: Vec<PathBuf>,
    /// Put the rule's .rule file within any pattern that is saved
    #[arg(long)]
    embed_rule: bool,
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
    /// A copy of the options `self` for each `--rule` that was given, with only that rule; or one copy if none was
    /// given.
    pub(super) fn for_each_rule(&self) -> Vec<Self> {
        let with = |rule: &String| Self { rule: vec![rule.clone()], ..self.clone() };
        if self.rule.is_empty() { vec![self.clone()] } else { self.rule.iter().map(with).collect() }
    }

    pub(super) fn is_random(&self) -> bool {
        self.random.is_some()
    }

    /// The text of the first `--rule` option, if there is one.
    pub(super) fn rule_text(&self) -> Option<&str> {
        self.rule.first().map(String::as_str)
    }

    pub(crate) fn rules(&self) -> Result<Rules, Failure> {
        rules_in(&self.rules)
    }

    pub(super) fn files(&self) -> Result<Files, Failure> {
        files_with(&self.rules)
    }

    /// Converts the command-line options into those for setting up a board. `file` is the pattern that will be opened,
    /// if any. It fails on more than one `--rule`, a missing `--rules` folder, or a rule that cannot be found.
    pub(crate) fn options(&self, file: Option<&Path>) -> Result<BoardOptions, Failure> {
        if self.rule.len() > 1 {
            return Err(Failure::Usage("only `run`, `identify` and `search` take more than one --rule".into()));
        }
        let files = self.files()?;
        // Whether `text` spells out a two-state rule, as B3/S23 does. Any other text may name a rule that comes with
        // the pattern file, and so is looked up only when that file is read.
        let is_notation = |text: &str| {
            text.parse::<rule::RuleSpec>().is_ok_and(|spec| spec.rule.states() == 2) && !rule::is_name(text)
        };
        // The `--rule` option is parsed here and not by clap, so that a mistyped rule is reported as bad input, as it
        // is in a file, and not as wrong usage.
        let found = match self.rule_text() {
            Some(text) if file.is_none() || is_notation(text) => Some(files.find_rule(text)?),
            _ => None,
        };
        Ok(BoardOptions {
            rule: found,
            rule_text: self.rule.first().cloned().filter(|_| file.is_some()),
            embed_rule: self.embed_rule,
            board: self.board,
            border: self.border,
            random: self.random.map(|(width, height)| Random { width, height, density: self.density, seed: self.seed }),
        })
    }

    /// Builds the starting board from the options `self`, and from the pattern in `file` if there is one.
    pub(crate) fn start(&self, file: Option<&Path>) -> Result<Start, Failure> {
        self.start_from(file, None)
    }

    /// Builds the starting board from the options `self`, and from the pattern in `file` if there is one. `contents`
    /// are that file's bytes if they have been read already, as from a pipe. `--rule` chooses the rule with which the
    /// file is read.
    pub(super) fn start_from(&self, file: Option<&Path>, contents: Option<&[u8]>) -> Result<Start, Failure> {
        let options = self.options(file)?;
        let files = self.files()?.choosing(options.rule_text.as_deref());
        let load = |file: &Path| match contents {
            Some(bytes) => files.read_bytes(bytes, &input_name(file)),
            None => files.read_path(file, None),
        };
        Ok(options.start(file.map(load).transpose()?, files.notices())?)
    }
}

/// A lookup for `.rule` files in `folders` and in the standard folders. It fails if one of `folders` does not exist.
fn rules_in(folders: &[PathBuf]) -> Result<Rules, Failure> {
    match folders.iter().find(|folder| !folder.is_dir()) {
        Some(folder) => Err(Failure::message(format!("{}: there is no such folder of rules", folder.display()))),
        None => Ok(Rules::installed(folders)),
    }
}

/// A reader and writer of pattern files that also looks for `.rule` files in `folders`, and prints its warnings to
/// standard error. It fails if one of `folders` does not exist.
pub(super) fn files_with(folders: &[PathBuf]) -> Result<Files, Failure> {
    Ok(Files::new(rules_in(folders)?, Notices::default()))
}

/// Reads the pattern in `file`, in the `expected` format, or if that is `None`, in the format that its content shows.
pub(super) fn load(file: &Path, expected: Option<Format>) -> Result<Loaded, Failure> {
    Ok(files_with(&[])?.read_path(file, expected)?)
}

#[derive(Clone, Debug, clap::Args)]
#[command(next_help_heading = "Engine")]
pub(crate) struct EngineArgs {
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
    /// The engine options that `--engine`, `--memory` and `--threads` ask for, with any saved GPU tuning.
    pub(crate) fn options(&self) -> Options {
        Options {
            memory: self.memory,
            threads: self.threads.map(usize::from),
            tuning: tuning(),
            ..Options::on(self.engine)
        }
    }
}

/// The default engine tuning, plus the fastest GPU kernel shape that `bench --tune` has saved for each adapter.
pub(super) fn tuning() -> Tuning {
    let shapes = glidefield_bench::tuning_path().map(|path| glidefield_bench::saved_shapes(&path)).unwrap_or_default();
    Tuning { shapes, ..Tuning::default() }
}
