//! A script in the user's own Python, as a child process. The program itself links no Python.
//!
//! The `golly` package is written to a temporary folder, and Python is started on its runner with the address of a
//! socket. The messages of `wire.rs` then pass over that socket, which leaves the standard streams to the script.

use std::ffi::OsString;
use std::io::{self, BufReader, BufWriter, Read};
use std::path::Path;
use std::process::{Command, ExitStatus};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use glidefield_golly::MODULES;
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use tempfile::TempDir;

use super::{Answerer, ScriptError, ScriptReply, ScriptRequest};

/// Python code that puts its first argument, the folder of the `golly` package, on `sys.path`, and starts that
/// package's script runner.
const BOOTSTRAP: &str = "import sys; sys.path[0:1] = [sys.argv[1]]; from golly._runner import main; main()";

#[cfg(unix)]
type Stream = std::os::unix::net::UnixStream;
#[cfg(not(unix))]
type Stream = std::net::TcpStream;

/// How long the script may send nothing before the program that runs it is given an artificial `idle` request.
const IDLE: Duration = Duration::from_millis(30);

/// Waits until `stream` has something to read or has been closed, and returns whether that came within [`IDLE`].
///
/// A timeout on the read itself would do on Unix. But Winsock leaves a socket whose read has timed out in an undefined
/// state, in which it may lose data.
fn becomes_readable(stream: &Stream) -> io::Result<bool> {
    let timeout = Timespec::try_from(IDLE).map_err(io::Error::other)?;
    match poll(&mut [PollFd::new(stream, PollFlags::IN)], Some(&timeout)) {
        Ok(ready) => Ok(ready > 0),
        Err(rustix::io::Errno::INTR) => Ok(false),
        Err(error) => Err(error.into()),
    }
}

/// The program that runs scripts: the user's choice, or the usual name of Python 3 on this system.
fn python_program() -> OsString {
    let usual = if cfg!(windows) { "python" } else { "python3" };
    std::env::var_os("GLIDEFIELD_PYTHON").unwrap_or(usual.into())
}

/// A script that is running in a Python child process. Dropping the `Child` kills the process.
pub struct Child {
    process: Arc<Mutex<std::process::Child>>,
    stream: Stream,
    /// The temporary folder that holds the `golly` package. The folder is deleted when this field is dropped.
    _folder: TempDir,
}

/// Starts `python` with one end of a socket pair, whose file descriptor is added as its last argument. Returns the
/// process and the other end.
#[cfg(unix)]
fn connect(mut python: Command) -> io::Result<(std::process::Child, Stream)> {
    use std::os::fd::AsRawFd;
    use std::os::unix::process::CommandExt;

    let (ours, theirs) = Stream::pair()?;
    python.arg(theirs.as_raw_fd().to_string());
    let prepare = move || {
        // Have the kernel kill the Python process if this program dies, so that an endless script cannot outlive the
        // program.
        #[cfg(target_os = "linux")]
        rustix::process::set_parent_process_death_signal(Some(rustix::process::Signal::KILL))?;
        // Clear close-on-exec, so that Python inherits its end of the socket.
        Ok(rustix::io::fcntl_setfd(&theirs, rustix::io::FdFlags::empty())?)
    };
    // SAFETY: between the fork and the exec, the closure `prepare` makes only system calls.
    Ok((unsafe { python.pre_exec(prepare) }.spawn()?, ours))
}

/// Starts `python` with a local TCP port and a random token as its last argument, and waits for a connection that sends
/// that token. Returns the process and the connection, or `NotFound` if Python exits first.
#[cfg(not(unix))]
fn connect(mut python: Command) -> io::Result<(std::process::Child, Stream)> {
    use std::hash::{BuildHasher, RandomState};

    let listener = std::net::TcpListener::bind(("127.0.0.1", 0))?;
    let token = format!("{:016x}{:016x}", RandomState::new().hash_one(0), RandomState::new().hash_one(1));
    listener.set_nonblocking(true)?;
    let mut process = python.arg(format!("{}:{token}", listener.local_addr()?.port())).spawn()?;
    while process.try_wait()?.is_none() {
        let Ok((mut stream, _)) = listener.accept() else {
            std::thread::sleep(Duration::from_millis(5));
            continue;
        };
        let mut given = [0; 32];
        stream.set_nonblocking(false).and(stream.set_read_timeout(Some(Duration::from_secs(5))))?;
        if stream.read_exact(&mut given).is_ok() && given == token.as_bytes() {
            stream.set_read_timeout(None).and(stream.set_nodelay(true))?;
            return Ok((process, stream));
        }
    }
    Err(io::ErrorKind::NotFound.into())
}

impl Child {
    /// Starts the Python file `script` in a child process that can import `golly`. `options` are command-line arguments
    /// for `python/golly/_runner.py`. Fails if the script cannot be read, or Python will not start.
    pub fn start(script: &Path, options: &[OsString]) -> Result<Self, ScriptError> {
        let in_script = |cause: io::Error| ScriptError::new(format!("{}: {cause}", script.display()));
        std::fs::File::open(script).and_then(|mut file| file.read(&mut [0])).map_err(in_script)?;
        let folder = tempfile::Builder::new().prefix("glidefield-script-").tempdir()?;
        let package = folder.path().join("golly");
        std::fs::create_dir(&package)?;
        for (file, text) in MODULES {
            std::fs::write(package.join(file), text)?;
        }
        let program = python_program();
        let mut python = Command::new(&program);
        python.args(["-c", BOOTSTRAP]).arg(folder.path()).arg(std::path::absolute(script)?).args(options);
        let (process, stream) = connect(python).map_err(|cause| {
            ScriptError::new(format!(
                "scripts need Python 3.9 or later, and {} would not start ({cause}); install it, \
                 or set GLIDEFIELD_PYTHON",
                program.display()
            ))
        })?;
        Ok(Self { process: Arc::new(Mutex::new(process)), stream, _folder: folder })
    }

    /// Returns a function that raises `KeyboardInterrupt` in the script, and can be called from any thread. On Windows
    /// the function does nothing, and only the console's own Ctrl-C interrupts.
    pub fn interrupter(&self) -> impl Fn() + Send + Sync + 'static + use<> {
        let process = Arc::clone(&self.process);
        move || {
            let mut process = process.lock().unwrap_or_else(PoisonError::into_inner);
            // Signal only a process that is still running: once it has been waited for, its id may belong to another
            // process.
            if let Ok(None) = process.try_wait() {
                #[cfg(unix)]
                if let Err(error) = rustix::process::kill_process(
                    rustix::process::Pid::from_child(&process),
                    rustix::process::Signal::INT,
                ) {
                    log::warn!("the script could not be interrupted: {error}");
                }
            }
        }
    }

    /// Returns a function that kills the script's process and closes its socket, and can be called from any thread.
    pub fn killer(&self) -> io::Result<impl Fn() + Clone + Send + Sync + 'static + use<>> {
        let process = Arc::clone(&self.process);
        let stream = Arc::new(self.stream.try_clone()?);
        Ok(move || {
            // Kill the Python process and shut its socket down. Errors are ignored, because both fail only if the
            // script has ended already.
            drop(process.lock().unwrap_or_else(PoisonError::into_inner).kill());
            drop(stream.shutdown(std::net::Shutdown::Both));
        })
    }

    /// Answers the script's requests until it ends. When none has come for a while, one called `idle` is made up.
    ///
    /// The inner result is `Ok` with whether the script succeeded, if it said that it was leaving. If it vanished
    /// without saying so, it is `Err` with the exit status.
    pub fn serve(
        &self,
        mut serve: impl FnMut(&ScriptRequest<'_>) -> Result<ScriptReply, ScriptError>,
    ) -> io::Result<Result<bool, ExitStatus>> {
        let mut input = BufReader::with_capacity(1 << 16, &self.stream);
        let mut output = BufWriter::new(&self.stream);
        let mut answerer = Answerer::default();
        let mut has_left = false;
        while !has_left {
            if input.buffer().is_empty() && !becomes_readable(&self.stream)? {
                if let Err(ScriptError::Failed(why)) = serve(&ScriptRequest { name: "idle", numbers: &[], text: "" }) {
                    log::warn!("{why}");
                }
                continue;
            }
            let step = answerer.answer(&mut input, &mut output, |request| {
                has_left = request.name == "leave";
                if has_left { Ok(ScriptReply::default()) } else { serve(request) }
            });
            use io::ErrorKind::{BrokenPipe, ConnectionReset, UnexpectedEof};
            match step {
                Ok(true) => {}
                Ok(false) => break,
                // The script ended in the middle of a message. That is no error here, because its exit status will say
                // why.
                Err(error) if matches!(error.kind(), BrokenPipe | ConnectionReset | UnexpectedEof) => break,
                Err(error) => return Err(error),
            }
        }
        drop(self.stream.shutdown(std::net::Shutdown::Both));
        loop {
            if let Some(status) = self.process.lock().unwrap_or_else(PoisonError::into_inner).try_wait()? {
                return Ok(if has_left { Ok(status.success()) } else { Err(status) });
            }
            std::thread::sleep(Duration::from_millis(1));
        }
    }
}

impl Drop for Child {
    fn drop(&mut self) {
        let mut process = self.process.lock().unwrap_or_else(PoisonError::into_inner);
        drop(process.kill().and_then(|()| process.wait()));
    }
}
