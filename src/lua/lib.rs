//! Golly's Lua scripts: the interpreter's process, and the binding that turns calls into `script`'s requests.
//!
//! The program starts a second copy of itself for each script, and the boards stay with the first. So a script may loop
//! for ever, block, exit, run out of memory or change its working directory, and the program can still stop it and keep
//! its work. What a function means is not decided here.

mod binding;
mod link;
mod signals;
mod tiles;
mod values;

use std::error::Error;
use std::ffi::OsString;
use std::path::Path;
use std::process::ExitCode;
use std::time::Duration;

use glidefield_script::LUA_FLAG;

use link::Link;
use signals::Signals;

/// If this process was started to be a script's interpreter, runs the script and returns the exit status. A program
/// that runs scripts must call this before it does anything else.
pub fn interpret_if_asked() -> Option<ExitCode> {
    let arguments: Vec<OsString> = std::env::args_os().skip(1).collect();
    let (flag, arguments) = arguments.split_first()?;
    if flag != LUA_FLAG {
        return None;
    }
    Some(interpret(arguments).unwrap_or_else(|error| {
        eprintln!("glidefield: Lua could not start: {error}");
        ExitCode::FAILURE
    }))
}

/// `arguments` are those that `glidefield_script::Child` gives an interpreter.
fn interpret(arguments: &[OsString]) -> Result<ExitCode, Box<dyn Error>> {
    let [script, _is_at_terminal, outlives_reader, milliseconds, address] = arguments else {
        return Err("to run a script, use `glidefield script`".into());
    };
    let time_to_tidy_up = Duration::from_millis(milliseconds.to_string_lossy().parse()?);
    let link = Link::connect(&address.to_string_lossy(), Signals::catch()?)?;
    link.keep_watch(time_to_tidy_up, outlives_reader == "true");
    let failure = binding::run(link, Path::new(script))?;
    Ok(link.leave(failure).into())
}
