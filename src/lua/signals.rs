//! The signals that reach the interpreter. None ends it at once, so that the script can tidy up.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

#[derive(Default)]
pub(crate) struct Signals {
    /// Is raised by Ctrl-C and its like, whether they come from the program or to the whole process group.
    stop: Arc<AtomicBool>,
    /// Is raised when the script writes to a pipe that has no reader.
    #[cfg(unix)]
    broken_pipe: Arc<AtomicBool>,
}

impl Signals {
    #[cfg(unix)]
    pub(crate) fn catch() -> std::io::Result<Self> {
        use signal_hook::consts::{SIGHUP, SIGINT, SIGPIPE, SIGTERM, SIGUSR1, SIGUSR2, SIGXCPU, SIGXFSZ};
        use signal_hook::flag::register;

        let signals = Self::default();
        for signal in [SIGINT, SIGTERM, SIGUSR1, SIGUSR2, SIGXCPU] {
            register(signal, Arc::clone(&signals.stop))?;
        }
        // The program decides whether a hang-up stops the script, and a file that passes its size limit only fails to
        // be written.
        for signal in [SIGHUP, SIGXFSZ] {
            register(signal, Arc::default())?;
        }
        register(SIGPIPE, Arc::clone(&signals.broken_pipe))?;
        Ok(signals)
    }

    #[cfg(not(unix))]
    pub(crate) fn catch() -> std::io::Result<Self> {
        let signals = Self::default();
        let stop = Arc::clone(&signals.stop);
        ctrlc::set_handler(move || stop.store(true, Ordering::Relaxed)).map_err(std::io::Error::other)?;
        Ok(signals)
    }

    /// Whether a signal to stop has come since the last call.
    pub(crate) fn take_stop(&self) -> bool {
        self.stop.swap(false, Ordering::Relaxed)
    }

    /// Whether the script has written to its standard output, and nobody reads that any more.
    #[cfg(unix)]
    pub(crate) fn has_lost_reader(&self) -> bool {
        use rustix::event::{PollFd, PollFlags, Timespec, poll};

        let output = std::io::stdout();
        let mut watched = [PollFd::new(&output, PollFlags::OUT)];
        self.broken_pipe.swap(false, Ordering::Relaxed)
            && poll(&mut watched, Some(&Timespec::default())).is_ok()
            && watched[0].revents().intersects(PollFlags::ERR | PollFlags::HUP)
    }

    #[cfg(not(unix))]
    pub(crate) fn has_lost_reader(&self) -> bool {
        false
    }
}
