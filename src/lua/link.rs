//! The connection to the program that holds the boards, in the protocol of `script/wire.rs`.
//!
//! Requests reach the boards in the order in which they were made, each after the cells that were set before it. A
//! watchdog thread sends whatever has waited too long, and ends a stopped script that does not end by itself.

use std::io::{self, BufReader, BufWriter, Write};
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::{Duration, Instant};

use glidefield_script::wire::{Message, read_reply};
use glidefield_script::{Reply, ScriptError};

use crate::signals::Signals;
use crate::tiles::Tile;

#[cfg(unix)]
type Stream = std::os::unix::net::UnixStream;
#[cfg(not(unix))]
type Stream = std::net::TcpStream;

/// No request or cell waits for much longer than this to be sent.
const LONGEST_WAIT: Duration = Duration::from_millis(50);
/// The exit status after a stop, as a shell gives it for Ctrl-C.
const INTERRUPTED: u8 = 130;

/// Whether the script has been stopped, and has not been told yet. It is not part of the `Link`, so that `setcell` and
/// `getcell` can look at it cheaply.
pub(crate) static HAS_UNTOLD_STOP: AtomicBool = AtomicBool::new(false);

/// `address` is the number of an inherited descriptor.
#[cfg(unix)]
fn open(address: &str) -> io::Result<Stream> {
    use std::os::fd::FromRawFd;

    let descriptor = address.parse::<u16>().map_err(io::Error::other)?;
    // SAFETY: the program left this descriptor open for this process, and nothing else here owns it.
    let stream = unsafe { Stream::from_raw_fd(descriptor.into()) };
    // What the script starts must not hold the socket open.
    rustix::io::fcntl_setfd(&stream, rustix::io::FdFlags::CLOEXEC)?;
    Ok(stream)
}

/// `address` is a local port, a colon, and the token with which to introduce ourselves.
#[cfg(not(unix))]
fn open(address: &str) -> io::Result<Stream> {
    let (port, token) = address.split_once(':').ok_or(io::ErrorKind::InvalidInput)?;
    let mut stream = Stream::connect(("127.0.0.1", port.parse::<u16>().map_err(io::Error::other)?))?;
    stream.set_nodelay(true)?;
    stream.write_all(token.as_bytes())?;
    Ok(stream)
}

/// Ends the process if the link has broken, which means that the program has gone or has given the script up.
fn or_exit<T>(outcome: io::Result<T>) -> T {
    outcome.unwrap_or_else(|_| std::process::exit(1))
}

struct Channel {
    input: BufReader<Stream>,
    output: BufWriter<Stream>,
    /// The tiles in which cells have been set since the script's last request.
    written: Vec<Arc<Tile>>,
}

impl Channel {
    fn write(&mut self, name: &str) {
        or_exit(Message { name, numbers: &[], texts: "" }.write(&mut self.output, false));
    }

    /// Writes a request for the cells that have been set and not yet sent.
    fn write_cells(&mut self) {
        if self.written.is_empty() {
            return;
        }
        // A list starts with its length.
        let mut numbers = vec![0];
        for tile in &self.written {
            tile.take_changes(&mut numbers);
        }
        numbers[0] = numbers.len() as i64 - 1;
        if numbers.len() > 1 {
            or_exit(Message { name: "_setrows", numbers: &numbers, texts: "" }.write(&mut self.output, false));
        }
    }
}

pub(crate) struct Link {
    channel: Mutex<Channel>,
    signals: Signals,
    /// When this process first heard that the script has been stopped.
    stopped_at: OnceLock<Instant>,
}

impl Link {
    /// The link lasts as long as the process.
    pub(crate) fn connect(address: &str, signals: Signals) -> io::Result<&'static Self> {
        let stream = open(address)?;
        let input = BufReader::with_capacity(1 << 16, stream.try_clone()?);
        let channel = Channel { input, output: BufWriter::with_capacity(1 << 15, stream), written: Vec::new() };
        Ok(Box::leak(Box::new(Self { channel: Mutex::new(channel), signals, stopped_at: OnceLock::new() })))
    }

    /// Takes the channel, and acts on any signal to stop that has come.
    fn channel(&self) -> MutexGuard<'_, Channel> {
        let mut channel = self.channel.lock().unwrap_or_else(PoisonError::into_inner);
        if self.signals.take_stop() {
            self.note_stop(&mut channel);
        }
        channel
    }

    /// Marks the place from which requests are for tidying up. The program drops those before it.
    fn note_stop(&self, channel: &mut Channel) {
        if self.stopped_at.set(Instant::now()).is_ok() {
            HAS_UNTOLD_STOP.store(true, Relaxed);
        }
        channel.write("_resume");
    }

    /// Acts on any signal that has come, and returns [`HAS_UNTOLD_STOP`].
    pub(crate) fn has_untold_stop(&self) -> bool {
        drop(self.channel());
        HAS_UNTOLD_STOP.load(Relaxed)
    }

    /// Has the changes to `tile` sent, from now until the script's next request.
    pub(crate) fn list(&self, tile: &Arc<Tile>) {
        if !tile.is_listed.swap(true, Relaxed) {
            self.channel().written.push(Arc::clone(tile));
        }
    }

    /// Makes a request. One that is not waited for gives `Nothing`, and a later one reports its error.
    pub(crate) fn request(&self, message: &Message<'_>, waits: bool) -> Result<Reply, ScriptError> {
        let mut channel = self.channel();
        channel.write_cells();
        for tile in channel.written.drain(..) {
            tile.is_listed.store(false, Relaxed);
        }
        or_exit(message.write(&mut channel.output, waits));
        if !waits {
            return Ok(Reply::Nothing);
        }
        or_exit(channel.output.flush());
        let reply = or_exit(read_reply(&mut channel.input));
        if reply == Err(ScriptError::Interrupted) {
            self.note_stop(&mut channel);
        }
        reply
    }

    /// Sends the requests that are waiting.
    pub(crate) fn flush(&self) {
        or_exit(self.channel().output.flush());
    }

    /// Tells the program that the script has ended, with the report of any `failure`, and returns the exit status.
    pub(crate) fn leave(&self, failure: Option<String>) -> u8 {
        // This brings out the error of any request that nobody waited for.
        let failure = match self.request(&Message { name: "_sync", numbers: &[], texts: "" }, true) {
            Err(ScriptError::Failed(why)) => failure.or(Some(why)),
            _ => failure,
        };
        let mut channel = self.channel();
        if let Some(report) = &failure {
            let texts = &format!("\0{}", report.replace('\0', ""));
            or_exit(Message { name: "_failed", numbers: &[], texts }.write(&mut channel.output, false));
        }
        channel.write("_leave");
        or_exit(channel.output.flush());
        failure.is_some().into()
    }

    /// Starts the watchdog. It ends the process by `exit`, which flushes the files that the script has open.
    pub(crate) fn keep_watch(&'static self, time_to_tidy_up: Duration, outlives_reader: bool) {
        std::thread::spawn(move || {
            loop {
                std::thread::sleep(LONGEST_WAIT);
                // The script's thread holds the channel while it waits for a reply, and has then sent everything.
                if self.channel.try_lock().is_ok() {
                    let mut channel = self.channel();
                    channel.write_cells();
                    or_exit(channel.output.flush());
                }
                if self.stopped_at.get().is_some_and(|stop| stop.elapsed() + LONGEST_WAIT >= time_to_tidy_up) {
                    std::process::exit(INTERRUPTED.into());
                }
                if !outlives_reader && self.signals.has_lost_reader() {
                    let notice = "glidefield: nobody reads the script's output any more, so it was ended early\n";
                    drop(io::stderr().write_all(notice.as_bytes()));
                    let mut channel = self.channel();
                    channel.write("_leave");
                    or_exit(channel.output.flush());
                    std::process::exit(0);
                }
            }
        });
    }
}
