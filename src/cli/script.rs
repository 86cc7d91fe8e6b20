//! `script`: run a Golly script with no window.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::ExitStatus;
use std::time::Duration;

use glidefield_engine::Cancel;
use glidefield_format::is_same_file;
use glidefield_model::Bounds;
use glidefield_script::{Child, ScriptError, ScriptLayer, ScriptRequest, Session};

use super::{BoardArgs, EngineArgs, Failure, interrupt, notice, output, signals, values};

/// How long a script may go on after Ctrl-C or a similar signal, before its process is killed.
const TIME_TO_TIDY_UP: Duration = Duration::from_secs(2);

#[derive(clap::Args)]
pub(super) struct Args {
    /// A Python script for Golly. It runs on the python3 of the path, or on GLIDEFIELD_PYTHON
    #[arg(value_name = "FILE.py")]
    script: PathBuf,
    /// Open this pattern first
    #[arg(long, value_name = "PATTERN")]
    open: Option<PathBuf>,
    /// Select `all` of it, or the rectangle between two corners
    #[arg(long, value_name = "X,Y:X,Y", allow_hyphen_values = true, value_parser = selection)]
    select: Option<Selection>,
    /// The answer to the next getstring or file dialog. After the last a terminal is asked, or else the default is
    /// taken
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    answer: Vec<OsString>,
    /// The next event that getevent or getkey gives, such as "key q none"
    #[arg(long, value_name = "EVENT", value_parser = event)]
    event: Vec<OsString>,
    /// A file that stands for the clipboard: it is read if it exists, and written when the script copies
    #[arg(long, value_name = "FILE")]
    clipboard: Option<PathBuf>,
    /// Save the current layer at the end, in the format of the extension; also if the script is interrupted. If it
    /// fails, its layers are kept under other names
    #[arg(long, short, value_name = "OUT")]
    output: Option<PathBuf>,
    #[command(flatten)]
    board: BoardArgs,
    #[command(flatten)]
    engine: EngineArgs,
}

#[derive(Clone)]
enum Selection {
    All,
    Area(Bounds),
}

/// Parses `--select`: the word `all`, or a rectangle given by two corners.
fn selection(text: &str) -> Result<Selection, String> {
    if text == "all" { Ok(Selection::All) } else { values::area(text).map(Selection::Area) }
}

/// Parses `--event`: checks that `text` has the form of one of Golly's key, mouse, zoom or file events, and returns it
/// with single spaces between its words.
fn event(text: &str) -> Result<OsString, String> {
    let is_number = |word: &str| word.parse::<i64>().is_ok();
    let words: Vec<&str> = text.split_whitespace().collect();
    match words[..] {
        ["click", x, y, _, _] if is_number(x) && is_number(y) => Ok(words.join(" ").into()),
        ["key", _, _] | ["kup" | "mup", _] | ["zoomin" | "zoomout" | "file", _, ..] => Ok(words.join(" ").into()),
        _ => Err(r#"expected an event as Golly gives it, such as "key q none" or "click 3 -4 left shift""#.into()),
    }
}

/// Converts the error of a script's request to the command line's `Failure`, keeping any message.
fn failure(error: ScriptError) -> Failure {
    match error {
        ScriptError::Failed(sentence) => Failure::Failed(sentence),
        ScriptError::Interrupted => Failure::Interrupted,
    }
}

/// The `script` command: runs a Golly Python script in a child process, and carries out its requests on boards held
/// here. With `--output` it then saves the current board, or if the script failed, keeps the changed boards under other
/// names.
pub(super) fn run(args: Args) -> Result<(), Failure> {
    let mut patterns = args.open.iter().chain(&args.output);
    if args.clipboard.as_ref().is_some_and(|clipboard| patterns.any(|file| is_same_file(file, clipboard))) {
        return Err(Failure::Usage(
            "a copy replaces the --clipboard file, so it cannot be --open or --output too".into(),
        ));
    }
    let pattern = args.board.start(args.open.as_deref())?.into_pattern()?;
    if let Some(path) = &args.output {
        output::check(&pattern, path)?;
    }
    let selection = match &args.select {
        Some(Selection::All) => pattern.body.bounds(),
        Some(Selection::Area(area)) => Some(area.clone()),
        None => None,
    };
    let path = args.open.as_deref().filter(|path| *path != Path::new("-"));
    let mut files = args.board.files()?.beside(&args.script);
    if let Some(path) = path {
        files = files.beside(path);
    }
    let mut session = Session::on(pattern, path.map(std::path::absolute).transpose()?, files, args.engine.options());
    session.layer().selection = selection;

    let child = Child::start(&args.script, &runner_options(&args)?).map_err(failure)?;
    let ending = serve(&child, &mut session)?;
    if let Some(path) = &args.output {
        let is_input = args.open.as_ref().is_some_and(|input| is_same_file(input, path));
        match ending {
            ScriptEnding::Finished => save(session.layer(), path)?,
            ScriptEnding::Interrupted if !is_input => {
                save(session.layer(), path)?;
                notice(&format!("saved the board as it stood to {}", path.display()));
            }
            // The script failed, or was interrupted while `--output` names its input file. Save the script's changed
            // boards under other names, so that a half-edited pattern replaces no file.
            _ => rescue(&mut session, path)?,
        }
    }
    ending.outcome()
}

/// The arguments for `python/golly/_runner.py`, which runs the script: pairs of a keyword and a value, for each
/// `--answer` and `--event`, the clipboard file and the output file.
fn runner_options(args: &Args) -> Result<Vec<OsString>, Failure> {
    let mut options: Vec<OsString> = Vec::new();
    for answer in &args.answer {
        options.extend(["answer".into(), answer.clone()]);
    }
    for event in &args.event {
        options.extend(["event".into(), event.clone()]);
    }
    if let Some(file) = &args.clipboard {
        options.extend(["clipboard".into(), std::path::absolute(file)?.into()]);
    }
    if let Some(file) = args.output.as_ref().filter(|file| *file != Path::new("-")) {
        options.extend(["output".into(), file.into()]);
    }
    Ok(options)
}

enum ScriptEnding {
    Finished,
    Interrupted,
    /// The script raised an exception, and Python has printed the traceback.
    Raised,
    /// Python exited without saying that the script had ended.
    Crashed(ExitStatus),
}

impl ScriptEnding {
    /// The command's result for `self`, the way in which the script ended: `Ok` only if the script finished.
    fn outcome(&self) -> Result<(), Failure> {
        match self {
            Self::Finished => Ok(()),
            Self::Interrupted => Err(Failure::Interrupted),
            Self::Raised => Err(Failure::Reported),
            Self::Crashed(status) => {
                Err(Failure::message(format!("Python ended in the middle of the script ({status})")))
            }
        }
    }
}

/// Carries out the requests of the Python process `child` on the boards of `session`, and returns how the script ended.
///
/// A script may have queued many requests. At a signal such as Ctrl-C, those are dropped, and the signal is passed on
/// to Python. The script sends `RESUME` at the place where it heard of the signal. Its later requests are its tidying
/// up, and are carried out until [`TIME_TO_TIDY_UP`] has passed, when Python is killed.
fn serve(child: &Child, session: &mut Session) -> Result<ScriptEnding, Failure> {
    let signalled = interrupt();
    let killed = Cancel::default();
    let pass_on = child.interrupter();
    let kill = child.killer()?;
    let has_been_killed = killed.clone();
    signals::on_interrupt(Box::new(move || {
        pass_on();
        let kill = kill.clone();
        let has_been_killed = has_been_killed.clone();
        std::thread::spawn(move || {
            std::thread::sleep(TIME_TO_TIDY_UP);
            has_been_killed.cancel();
            kill();
        });
    }));
    let mut is_tidying_up = false;
    let status = child.serve(|request| {
        is_tidying_up |= request.name == ScriptRequest::RESUME && signalled.is_cancelled();
        let stop = if is_tidying_up { &killed } else { &signalled };
        if stop.is_cancelled() {
            return Err(ScriptError::Interrupted);
        }
        session.serve(request, &mut || !stop.is_cancelled())
    })?;
    if signalled.is_cancelled() {
        return Ok(ScriptEnding::Interrupted);
    }
    Ok(match status {
        Ok(true) => ScriptEnding::Finished,
        Ok(false) => ScriptEnding::Raised,
        Err(status) => ScriptEnding::Crashed(status),
    })
}

/// Saves a script's `layer` (one of its boards) to `path`, or under another name if that fails. A board that never had
/// a cell may not replace a file that has some.
fn save(layer: &mut ScriptLayer, path: &Path) -> Result<(), Failure> {
    if layer.is_blank().map_err(failure)? {
        output::keep_from_blank_board(path)?;
    }
    output::save_or_rescue(&layer.pattern().map_err(failure)?, path)
}

/// After a script has failed to finish, saves each layer (board) that it changed, unless blank, under a new name based
/// on `path`, and prints that name. `path` itself is not written.
fn rescue(session: &mut Session, path: &Path) -> Result<(), Failure> {
    let reason = format!("the script did not finish, so {} was not written", path.display());
    for layer in &mut session.layers {
        if layer.is_changed && !layer.is_blank().map_err(failure)? {
            output::rescue(&layer.pattern().map_err(failure)?, path, &reason).report();
        }
    }
    Ok(())
}
