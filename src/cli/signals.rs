//! Ctrl-C, and the signals with which a scheduler or a closing terminal asks the program to stop.
//!
//! The first signal lets a command that has asked for [`interrupt`] keep its work. A second ends the program at once.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use glidefield_engine::Cancel;

use super::notice;

/// The exit status of a program that was interrupted.
pub(super) const INTERRUPTED: u8 = 130;

/// A signal this soon after the first is ignored as a duplicate. The `timeout` command sends its signal to the program
/// and then to its process group.
const ECHO: Duration = Duration::from_millis(20);

/// The cancel flag, which the first Ctrl-C or similar signal raises. Until a command asks for the flag, any such signal
/// ends the program at once.
static CANCEL: OnceLock<Cancel> = OnceLock::new();
static FIRST_SIGNAL: OnceLock<Instant> = OnceLock::new();
/// A function that the first signal calls, to wake a command that does not poll the cancel flag.
static WAKER: OnceLock<Box<dyn Fn() + Send + Sync>> = OnceLock::new();
static SAVING: AtomicBool = AtomicBool::new(false);

/// Returns the flag that Ctrl-C or a similar signal raises, for work that has something to tidy or save before it
/// stops. Once this has been called, the first signal no longer ends the program.
pub(crate) fn interrupt() -> Cancel {
    CANCEL.get_or_init(Cancel::default).clone()
}

/// Makes the first Ctrl-C or similar signal call `stop` rather than end the program, for a command that blocks and so
/// cannot poll a flag. Only the first `stop` that is registered is kept.
pub(super) fn on_interrupt(stop: Box<dyn Fn() + Send + Sync>) {
    WAKER.get_or_init(|| stop);
    interrupt();
}

pub(super) fn was_interrupted() -> bool {
    FIRST_SIGNAL.get().is_some()
}

/// Runs `save`, and lets it finish despite one Ctrl-C or similar signal. A second signal still ends the program.
pub(super) fn saving<T>(save: impl FnOnce() -> T) -> T {
    interrupt();
    SAVING.store(true, Ordering::Relaxed);
    let result = save();
    SAVING.store(false, Ordering::Relaxed);
    result
}

/// Handles one signal, and returns whether the program must exit now, in which case unfinished saves are discarded. If
/// a command has asked for the cancel flag, the first signal only raises that flag. A later signal then ends the
/// program only if it `insists`, as Ctrl-C and SIGTERM do. A signal within `ECHO` of the first is ignored as a
/// duplicate.
fn must_end(insists: bool) -> bool {
    let ends = match (CANCEL.get(), FIRST_SIGNAL.get()) {
        (None, _) => true,
        (Some(_), Some(first)) => insists && first.elapsed() > ECHO,
        (Some(cancel), None) => {
            FIRST_SIGNAL.get_or_init(Instant::now);
            cancel.cancel();
            if let Some(stop) = WAKER.get() {
                stop();
            }
            if SAVING.load(Ordering::Relaxed) {
                notice("finishing the save; a second Ctrl-C or SIGTERM abandons it");
            }
            false
        }
    };
    if ends && glidefield_process::replace::discard_unfinished_saves() {
        notice("the save was abandoned; any earlier file is as it was");
    }
    ends
}

/// Starts a thread that handles Ctrl-C and other requests to stop, and ends the process when one must. SIGHUP is left
/// alone if it is already ignored, as under `nohup`.
#[cfg(unix)]
fn listen() -> std::io::Result<()> {
    use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM, SIGUSR1, SIGUSR2, SIGXCPU, SIGXFSZ};

    // SAFETY: all zeros are a valid `sigaction`, and with no new action the call only writes the signal's present
    // action into that struct.
    let under_nohup = unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(SIGHUP, std::ptr::null(), &mut action) == 0 && action.sa_sigaction == libc::SIG_IGN
    };
    let mut wanted = vec![SIGINT, SIGTERM, SIGUSR1, SIGUSR2, SIGXCPU, SIGXFSZ];
    if !under_nohup {
        wanted.push(SIGHUP);
    }
    let mut signals = signal_hook::iterator::Signals::new(wanted)?;
    let listener = move || {
        // SIGXFSZ is ignored, so a file that passes its size limit only fails to be written. Only SIGINT and SIGTERM
        // count as a second signal: a closing terminal hangs up twice, and a limit on CPU time signals every second.
        let last = signals.forever().find(|&signal| signal != SIGXFSZ && must_end(matches!(signal, SIGINT | SIGTERM)));
        // If no command has asked to tidy up before it stops, let the signal itself kill the process, as it would a
        // program with no handler.
        if let Some(signal) = last.filter(|&signal| signal != SIGINT && CANCEL.get().is_none()) {
            signal_hook::low_level::emulate_default_handler(signal).unwrap_or_else(|error| log::warn!("{error}"));
        }
        std::process::exit(INTERRUPTED.into());
    };
    std::thread::Builder::new().name("signals".into()).stack_size(256 << 10).spawn(listener).map(drop)
}

/// Installs a handler for Ctrl-C, which exits with the status `INTERRUPTED` when `must_end` says that the program must.
#[cfg(not(unix))]
fn listen() -> Result<(), ctrlc::Error> {
    ctrlc::set_handler(|| {
        if must_end(true) {
            std::process::exit(INTERRUPTED.into());
        }
    })
}

/// Installs the handler for Ctrl-C and similar signals, or prints a warning if that fails.
pub(super) fn handle() {
    listen().unwrap_or_else(|error| notice(&format!("Ctrl-C will stop the program with nothing saved: {error}")));
}
