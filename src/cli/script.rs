//! `script`: run a Golly script with no window.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use super::{BoardArgs, EngineArgs, Failure, interrupt, notice, output, values};
use crate::format;
use crate::model::Bounds;
use crate::script::{Child, ScriptError, Session};

#[derive(clap::Args)]
pub struct Args {
    /// A Python script for Golly. It runs on the python3 of the path, or on GLIDEFIELD_PYTHON
    #[arg(value_name = "FILE.py")]
    script: PathBuf,
    /// Open this pattern first
    #[arg(long, value_name = "PATTERN")]
    open: Option<PathBuf>,
    /// Select `all` of it, or the rectangle between two corners
    #[arg(long, value_name = "X,Y:X,Y", allow_hyphen_values = true, value_parser = selection)]
    select: Option<Selection>,
    /// The answer to the next getstring or file dialog. After the last a terminal is asked, or else the default is taken
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    answer: Vec<OsString>,
    /// The next event that getevent or getkey gives, such as "key q none"
    #[arg(long, value_name = "EVENT", value_parser = event)]
    event: Vec<OsString>,
    /// A file that stands for the clipboard: it is read if it exists, and written when the script copies
    #[arg(long, value_name = "FILE")]
    clipboard: Option<PathBuf>,
    /// Save the current layer at the end, in the format of the extension; also if the script is interrupted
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

fn selection(text: &str) -> Result<Selection, String> {
    if text == "all" { Ok(Selection::All) } else { values::area(text).map(Selection::Area) }
}

fn event(text: &str) -> Result<OsString, String> {
    let is_number = |word: &str| word.parse::<i64>().is_ok();
    let words: Vec<&str> = text.split_whitespace().collect();
    match words[..] {
        ["click", x, y, _, _] if is_number(x) && is_number(y) => Ok(words.join(" ").into()),
        ["key", _, _] | ["kup" | "mup", _] | ["zoomin" | "zoomout" | "file", _, ..] => Ok(words.join(" ").into()),
        _ => Err(r#"expected an event as Golly gives it, such as "key q none" or "click 3 -4 left shift""#.into()),
    }
}

fn failure(error: ScriptError) -> Failure {
    match error {
        ScriptError::Failed(sentence) => Failure::Failed(sentence),
        ScriptError::Interrupted => Failure::Interrupted,
    }
}

pub fn run(args: Args) -> Result<(), Failure> {
    args.output.as_deref().map_or(Ok(()), format::check_destination)?;
    let start = args.board.start(args.open.as_deref())?;
    output::spare_input(args.open.as_deref(), &start, args.output.as_deref())?;
    let (pattern, path) = (start.into_pattern()?, args.open.as_deref().filter(|path| *path != Path::new("-")));
    let selection = match args.select {
        Some(Selection::All) => pattern.body.bounds(),
        Some(Selection::Area(area)) => Some(area),
        None => None,
    };
    let rules = path.iter().fold(args.board.rules()?.beside(&args.script), |rules, path| rules.beside(path));
    let mut session = Session::on(pattern, path.map(std::path::absolute).transpose()?, rules, args.engine.options());
    session.layer().selection = selection;

    let clipboard = args.clipboard.map(std::path::absolute).transpose()?.map(OsString::from);
    let named = [("answer", args.answer), ("event", args.event), ("clipboard", clipboard.into_iter().collect())];
    let options: Vec<OsString> = named
        .into_iter()
        .flat_map(|(name, values)| values.into_iter().flat_map(move |value| [name.into(), value]))
        .collect();
    let child = Child::start(&args.script, &options).map_err(failure)?;
    let (cancel, kill) = (interrupt(), child.killer()?);
    super::signals::on_interrupt(Box::new(move || {
        // A terminal's Ctrl-C reaches the script too, which gets a moment to tidy up.
        let kill = kill.clone();
        std::thread::spawn(move || {
            std::thread::sleep(std::time::Duration::from_secs(2));
            kill();
        });
    }));
    let status = child.serve(|request| session.serve(request, &mut || !cancel.is_cancelled()))?;
    match status {
        _ if cancel.is_cancelled() => {}
        Ok(true) => {}
        Ok(false) => return Err(Failure::Reported),
        Err(status) => return Err(Failure::message(format!("Python ended in the middle of the script ({status})"))),
    }
    if let Some(path) = &args.output {
        output::save_or_rescue(&session.layer().pattern().map_err(failure)?, path)?;
        cancel.is_cancelled().then(|| notice(&format!("saved the board as it stood to {}", path.display())));
    }
    Ok(())
}
