//! The log on standard error: ours, wgpu's, and through wgpu the validation layers'.

use std::ffi::OsString;
use std::io::Write;

use super::terminal::printable;

/// The log filters for no `-v` option, for one, and for two or more. The variable `RUST_LOG` adds to them.
const FILTERS: [&str; 3] = ["error,glidefield=warn", "info,glidefield=debug", "debug,naga=info"];

/// Starts logging to standard error. `verbosity` is the number of `-v` options, and `RUST_LOG` is applied on top.
pub(super) fn start(verbosity: u8) {
    let began = std::time::Instant::now();
    let mut builder = env_logger::Builder::new();
    // Without `-v`, skip our default log filters if RUST_LOG has a bare level, such as `info`. One of our filters names
    // a module, and would override that level.
    let is_level = |part: &str| part.trim().parse::<log::LevelFilter>().is_ok();
    if verbosity > 0 || !std::env::var("RUST_LOG").is_ok_and(|filter| filter.split(',').any(is_level)) {
        builder.parse_filters(FILTERS[usize::from(verbosity).min(FILTERS.len() - 1)]);
    }
    builder.parse_env("RUST_LOG");
    builder.format(move |out, record| {
        let lines: Vec<String> = record.args().to_string().lines().map(printable).collect();
        let seconds = began.elapsed().as_secs_f64();
        writeln!(out, "[{seconds:.3} {} {}] {}", record.level(), record.target(), lines.join("\n    "))
    });
    builder.init();
}

/// Rewrites `glidefield -v run …` as `glidefield run -v …`, for any number of verbose flags. clap takes an option
/// before the subcommand for one of the graphical window's, and would then refuse the subcommand.
pub(super) fn put_command_first(arguments: &mut [OsString], is_command: impl Fn(&OsString) -> bool) {
    let is_verbose = |argument: &&OsString| {
        let letters = argument.to_str().and_then(|text| text.strip_prefix('-'));
        letters.is_some_and(|letters| {
            letters == "-verbose" || (!letters.is_empty() && letters.bytes().all(|letter| letter == b'v'))
        })
    };
    let flags = arguments.iter().skip(1).take_while(is_verbose).count();
    if flags > 0 && arguments.get(flags + 1).is_some_and(is_command) {
        arguments[1..=flags + 1].rotate_right(1);
    }
}
