//! `script`: run a Golly script with no window.

use std::path::{Path, PathBuf};
use std::time::Duration;

use glidefield_format::is_same_file;
use glidefield_model::Bounds;
use glidefield_script::{Child, Console, Ending, Launch, ScriptError, Session, StandardStreams, Terminal, Universe};

use super::{BoardArgs, EngineArgs, Failure, notice, output, signals, values};

/// How long a script may go on after Ctrl-C or a similar signal, before its process is killed.
const TIME_TO_TIDY_UP: Duration = Duration::from_secs(2);

#[derive(clap::Args)]
pub(super) struct Args {
    /// A script for Golly: FILE.lua, or FILE.py, which runs on the python3 of the path or on GLIDEFIELD_PYTHON
    #[arg(value_name = "FILE")]
    script: PathBuf,
    /// Open this pattern first
    #[arg(long, value_name = "PATTERN")]
    open: Option<PathBuf>,
    /// Select `all` of it, or the rectangle between two corners
    #[arg(long, value_name = "X,Y:X,Y", allow_hyphen_values = true, value_parser = selection)]
    select: Option<Selection>,
    /// The answer to the next getstring, query or file dialog. After the last a terminal is asked, or else the default
    /// is taken
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    answer: Vec<String>,
    /// The next event that getevent or getkey gives, such as "key q none"
    #[arg(long, value_name = "EVENT", value_parser = event)]
    event: Vec<String>,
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
fn event(text: &str) -> Result<String, String> {
    let is_number = |word: &str| word.parse::<i64>().is_ok();
    let words: Vec<&str> = text.split_whitespace().collect();
    match words[..] {
        ["click", x, y, _, _] if is_number(x) && is_number(y) => Ok(words.join(" ")),
        ["key", _, _] | ["kup" | "mup", _] | ["zoomin" | "zoomout" | "file", _, ..] => Ok(words.join(" ")),
        _ => Err(r#"expected an event as Golly gives it, such as "key q none" or "click 3 -4 left shift""#.into()),
    }
}

/// Converts the error of a script's request to the command line's `Failure`, keeping any message.
fn failure(error: ScriptError) -> Failure {
    match error {
        ScriptError::Failed(sentence) => Failure::Failed(sentence),
        ScriptError::Interrupted | ScriptError::Cancelled => Failure::Interrupted,
    }
}

/// The `script` command: runs a Golly script in a child process, and carries out its requests on boards held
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
    let path = path.map(std::path::absolute).transpose()?;
    let script = std::path::absolute(&args.script)?;
    let mut session = Session::on(pattern, path.as_deref(), &script, files, args.engine.options());
    session.layers.universe().selection = selection;
    let mut terminal = Terminal::new(StandardStreams);
    terminal.answers = args.answer.into();
    terminal.events = args.event.into();
    terminal.clipboard_file = args.clipboard;

    // With a file to save, the script runs to its end even if nobody reads what it prints.
    let outlives_reader = args.output.as_ref().is_some_and(|file| file != Path::new("-"));
    let launch = Launch { is_at_terminal: true, outlives_reader, time_to_tidy_up: TIME_TO_TIDY_UP };
    let child = Child::start(&args.script, launch).map_err(failure)?;
    let stopper = child.stopper();
    signals::on_interrupt(Box::new(move || stopper.stop()));
    let ending = child.serve(&mut session, &mut terminal, &mut || !signals::was_interrupted())?;
    if let Ending::Stopped(Some(report)) | Ending::Raised(Some(report)) = &ending {
        StandardStreams.tell(report);
    }
    if let Some(path) = &args.output {
        let is_input = args.open.as_ref().is_some_and(|input| is_same_file(input, path));
        match ending {
            Ending::Finished => save(session.layers.universe(), path)?,
            Ending::Stopped(_) if !is_input => {
                save(session.layers.universe(), path)?;
                notice(&format!("saved the board as it stood to {}", path.display()));
            }
            // The script failed, or was interrupted while `--output` names its input file. Save the script's changed
            // boards under other names, so that a half-edited pattern replaces no file.
            _ => rescue(&mut session, path)?,
        }
    }
    match ending {
        Ending::Finished => Ok(()),
        Ending::Stopped(_) => Err(Failure::Interrupted),
        Ending::Raised(_) => Err(Failure::Reported),
        Ending::Crashed(sentence) => Err(Failure::Failed(sentence)),
    }
}

/// Saves one of a script's boards to `path`, or under another name if that fails. A board that never had
/// a cell may not replace a file that has some.
fn save(universe: &mut Universe, path: &Path) -> Result<(), Failure> {
    if universe.is_blank().map_err(failure)? {
        output::keep_from_blank_board(path)?;
    }
    output::save_or_rescue(&universe.pattern().map_err(failure)?, path)
}

/// After a script has failed to finish, saves each board that it changed, unless blank, under a new name based
/// on `path`, and prints that name. `path` itself is not written.
fn rescue(session: &mut Session, path: &Path) -> Result<(), Failure> {
    let reason = format!("the script did not finish, so {} was not written", path.display());
    for universe in &mut session.layers.universes {
        if universe.is_changed && !universe.is_blank().map_err(failure)? {
            output::rescue(&universe.pattern().map_err(failure)?, path, &reason).report();
        }
    }
    Ok(())
}
