//! One job on several files, each under several rules. One that fails is reported, and the rest are done.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use glidefield_model::Setting;
use glidefield_model::rule::RuleSpec;
use glidefield_tasks::Start;
use rustc_hash::FxHashSet;
use serde_json::{Map, Value};

use super::board::input_name;
use super::terminal::printable;
use super::{BoardArgs, Failure, signals};

/// The most bytes of piped input that are held in memory, so that the pattern can be read again for each `--rule`.
const MAX_PIPED_BYTES: u64 = 1 << 30;

/// The file and rule that a result is about, for commands that run several files or rules.
#[derive(Clone, Default)]
pub(super) struct BoardLabel {
    pub file: Option<String>,
    pub rule: String,
    /// Whether the command runs several files or rules. If not, JSON and text results leave out the file and rule.
    pub in_batch: bool,
}

impl BoardLabel {
    pub(super) fn new(file: Option<&Path>, setting: &Setting, in_batch: bool) -> Self {
        Self { file: file.map(|file| file.display().to_string()), rule: RuleSpec::of(setting).to_string(), in_batch }
    }

    /// Puts `file` and `rule` fields at the front of the JSON object `result`, if the command runs several boards.
    /// Otherwise returns `result` unchanged.
    pub(super) fn json(&self, mut result: Value) -> Value {
        let Some(fields) = result.as_object_mut().filter(|_| self.in_batch) else { return result };
        let mut labelled = Map::new();
        labelled.insert("file".into(), self.file.clone().into());
        labelled.insert("rule".into(), self.rule.clone().into());
        labelled.extend(std::mem::take(fields));
        labelled.into()
    }

    /// Puts the file and the rule in front of the text `result`, if the command runs several boards.
    pub(super) fn text(&self, result: impl ToString) -> String {
        let name = self.file.as_ref().map_or_else(|| self.rule.clone(), |file| format!("{file}, {}", self.rule));
        if self.in_batch { format!("{}: {}", printable(&name), result.to_string()) } else { result.to_string() }
    }
}

/// The error messages printed so far while running several boards. Each is printed once, however many rules cause it.
#[derive(Default)]
pub(super) struct Failures {
    told: FxHashSet<String>,
}

impl Failures {
    /// Handles the `outcome` of one board among several. An ordinary failure is printed, once, after the `names` of its
    /// file and rule, and `Ok` is returned so that the other boards still run. `Err` means that the whole command must
    /// stop, as for wrong usage, Ctrl-C or a closed output pipe.
    pub(super) fn note(&mut self, outcome: Result<(), Failure>, names: &[String]) -> Result<(), Failure> {
        let failure = match outcome {
            Ok(()) if signals::was_interrupted() => return Err(Failure::Interrupted),
            Ok(()) => return Ok(()),
            Err(Failure::Failed(sentence)) if !names.iter().any(|name| sentence.starts_with(name)) => {
                Failure::Failed(format!("{}: {sentence}", names.join(", ")))
            }
            Err(failure) => failure,
        };
        match &failure {
            Failure::Failed(sentence) | Failure::Choice(sentence, _) => {
                if self.told.insert(sentence.clone()) {
                    failure.report();
                }
                Ok(())
            }
            // A closed output pipe normally exits with success. If earlier boards have failed, exit with an error so as
            // not to hide those failures.
            Failure::Closed if !self.told.is_empty() => Err(Failure::Reported),
            Failure::Usage(_) | Failure::Interrupted | Failure::Closed | Failure::Reported => Err(failure),
        }
    }

    /// The result of the whole command: an error, with nothing more to print, if any board has failed.
    pub(super) fn outcome(self) -> Result<(), Failure> {
        if self.told.is_empty() { Ok(()) } else { Err(Failure::Reported) }
    }
}

/// Reads all of `file` if it is standard input (`-`), a pipe or a device, which can be read only once. `None` for any
/// other path. More than 1 GiB is an error.
fn read_if_pipe(file: &Path) -> Result<Option<Vec<u8>>, Failure> {
    let failed = |cause: io::Error| Failure::message(format!("{}: {cause}", input_name(file)));
    let stream: Box<dyn Read> = if file == Path::new("-") {
        Box::new(io::stdin())
    } else if file.metadata().is_ok_and(|metadata| !metadata.is_file() && !metadata.is_dir()) {
        Box::new(File::open(file).map_err(failed)?)
    } else {
        return Ok(None);
    };
    let mut bytes = Vec::new();
    if stream.take(MAX_PIPED_BYTES + 1).read_to_end(&mut bytes).map_err(failed)? as u64 > MAX_PIPED_BYTES {
        return Err(failed(io::Error::other(
            "more than 1 GiB must be a file of its own to be run under several rules",
        )));
    }
    Ok(Some(bytes))
}

/// Whether the command runs more than one board, because it has several `files` or several `--rule` options.
pub(super) fn is_batch(files: &[PathBuf], board: &BoardArgs) -> bool {
    files.len() > 1 || board.for_each_rule().len() > 1
}

/// Calls `job` with the starting board of each combination of one of `files` and one `--rule`. With no files, the
/// options in `board` alone describe the board. If one of several boards fails, that is printed, the rest still run,
/// and an error is returned at the end.
pub(super) fn each_board(
    files: &[PathBuf],
    board: &BoardArgs,
    mut job: impl FnMut(Start, &BoardLabel) -> Result<(), Failure>,
) -> Result<(), Failure> {
    let in_batch = is_batch(files, board);
    let mut run_one = |board: &BoardArgs, file: Option<&Path>, contents: Option<&[u8]>| {
        let start = board.start_from(file, contents)?;
        let label = BoardLabel::new(file, &start.pattern.setting, in_batch);
        job(start, &label)
    };
    if !in_batch {
        return run_one(board, files.first().map(PathBuf::as_path), None);
    }
    // Fail once, and not for each board, if a `--rules` folder is missing.
    board.rules()?;
    let boards = board.for_each_rule();
    let mut failures = Failures::default();
    let inputs: Vec<Option<&Path>> =
        if files.is_empty() { vec![None] } else { files.iter().map(|file| Some(file.as_path())).collect() };
    for file in inputs {
        let name = file.map(input_name);
        let piped = match file {
            Some(file) if boards.len() > 1 => read_if_pipe(file),
            _ => Ok(None),
        };
        let contents = match piped {
            Ok(contents) => contents,
            Err(failure) => {
                failures.note(Err(failure), name.as_slice())?;
                continue;
            }
        };
        for board in &boards {
            let names: Vec<_> = name.iter().cloned().chain(board.rule_text().map(str::to_owned)).collect();
            failures.note(run_one(board, file, contents.as_deref()), &names)?;
        }
    }
    failures.outcome()
}
