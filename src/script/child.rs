//! A script in a child process: the user's own Python, or a second copy of this program, which holds Lua.
//!
//! The interpreter's last arguments are the script, the fields of a [`Launch`], and the address of a socket. The
//! messages of `wire.rs` pass over that socket, which leaves the standard streams to the script. For Python, the
//! `golly` package is first written to a temporary folder.
//!
//! A script may have queued many requests. When it is stopped, those are dropped, and it is sent a signal. It sends
//! `_resume` at the place where it heard of the stop. Its later requests are its tidying up, and are carried out until
//! the time for that has passed, when the process is killed.

use std::ffi::OsString;
use std::io::{self, BufReader, BufWriter, Read};
use std::path::Path;
use std::process::Command;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use glidefield_engine::Cancel;
use glidefield_golly::MODULES;
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use tempfile::TempDir;

use crate::wire::Answerer;
use crate::{FrontEnd, KeepGoing, Reply, Request, ScriptError, Session};

/// Python code that puts its first argument, the folder of the `golly` package, on `sys.path`, and starts that
/// package's script runner.
const BOOTSTRAP: &str = "import sys; sys.path[0:1] = [sys.argv[1]]; from golly._runner import main; main()";

/// The first argument with which this program is started to be the interpreter of a Lua script.
pub const LUA_FLAG: &str = "--be-lua-interpreter";

/// How long after its time to tidy up a script is killed. Lua ends itself in that time, with its files flushed.
const TIME_TO_LEAVE: Duration = Duration::from_millis(600);

#[cfg(unix)]
type Stream = std::os::unix::net::UnixStream;
#[cfg(not(unix))]
type Stream = std::net::TcpStream;

/// How long the script may send nothing before the front end gets a turn to do what it has put off.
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

/// A language in which scripts are written.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Language {
    /// Lua 5.4, which is built in.
    Lua,
    /// The user's own Python 3.
    Python,
}

impl Language {
    /// The language that the extension of `file` names, if any.
    pub fn of(file: &Path) -> Option<Self> {
        match file.extension()?.to_ascii_lowercase().to_str()? {
            "lua" => Some(Self::Lua),
            "py" => Some(Self::Python),
            _ => None,
        }
    }
}

/// What an interpreter is told of its surroundings.
#[derive(Clone, Copy)]
pub struct Launch {
    /// Whether messages go to standard error, and not to a window.
    pub is_at_terminal: bool,
    /// Whether the script runs on when nobody reads its standard output any more.
    pub outlives_reader: bool,
    /// How long the script may go on after it is stopped.
    pub time_to_tidy_up: Duration,
}

/// How a script ended.
pub enum Ending {
    /// It ran to its end, called `exit`, or was cancelled in one of its dialogs.
    Finished,
    /// The user stopped it. This is the report of any error in its tidying up, unless the interpreter has printed that.
    Stopped(Option<String>),
    /// It raised an error. This is the report, unless the interpreter has printed that itself.
    Raised(Option<String>),
    /// The interpreter vanished, as this sentence says.
    Crashed(String),
}

/// Stops a script from any thread.
#[derive(Clone)]
pub struct Stopper {
    process: Arc<Mutex<std::process::Child>>,
    stream: Arc<Stream>,
    time_to_tidy_up: Duration,
    stopped: Cancel,
    killed: Cancel,
}

impl Stopper {
    fn process(&self) -> MutexGuard<'_, std::process::Child> {
        self.process.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Interrupts the script, and kills it if it has not ended once its time to tidy up has passed. Windows has no
    /// signal for this, so there the script hears of it at its next request.
    pub fn stop(&self) {
        if self.is_stopped() {
            return;
        }
        self.stopped.cancel();
        let mut process = self.process();
        // Signal only a process that is still running: once it has been waited for, its id may belong to another.
        if let Ok(None) = process.try_wait() {
            #[cfg(unix)]
            if let Err(error) =
                rustix::process::kill_process(rustix::process::Pid::from_child(&process), rustix::process::Signal::INT)
            {
                log::warn!("the script could not be interrupted: {error}");
            }
        }
        let stopper = self.clone();
        std::thread::spawn(move || {
            std::thread::sleep(stopper.time_to_tidy_up + TIME_TO_LEAVE);
            stopper.kill();
        });
    }

    /// Ends the script at once.
    pub fn kill(&self) {
        self.stopped.cancel();
        self.killed.cancel();
        // Both fail only if the script has ended already.
        drop(self.process().kill());
        drop(self.stream.shutdown(std::net::Shutdown::Both));
    }

    /// Whether the script has been stopped or killed.
    pub fn is_stopped(&self) -> bool {
        self.stopped.is_cancelled()
    }
}

/// A script that is running in a child process. Dropping the `Child` kills the process.
pub struct Child {
    stopper: Stopper,
    language: Language,
    launch: Launch,
    /// The temporary folder that holds Python's `golly` package. The folder is deleted when this field is dropped.
    _folder: Option<TempDir>,
}

/// Starts `interpreter` with one end of a socket pair, whose file descriptor is added as its last argument. Returns the
/// process and the other end.
#[cfg(unix)]
fn connect(mut interpreter: Command) -> io::Result<(std::process::Child, Stream)> {
    use std::os::fd::AsRawFd;
    use std::os::unix::process::CommandExt;

    let (ours, theirs) = Stream::pair()?;
    interpreter.arg(theirs.as_raw_fd().to_string());
    let prepare = move || {
        // Have the kernel kill the interpreter if this program dies, so that an endless script cannot outlive the
        // program.
        #[cfg(target_os = "linux")]
        rustix::process::set_parent_process_death_signal(Some(rustix::process::Signal::KILL))?;
        // Clear close-on-exec, so that the interpreter inherits its end of the socket.
        Ok(rustix::io::fcntl_setfd(&theirs, rustix::io::FdFlags::empty())?)
    };
    // SAFETY: between the fork and the exec, the closure `prepare` makes only system calls.
    Ok((unsafe { interpreter.pre_exec(prepare) }.spawn()?, ours))
}

/// Starts `interpreter` with a local TCP port and a random token as its last argument, and waits for a connection that
/// sends that token. Returns the process and the connection, or `NotFound` if the process exits first.
#[cfg(not(unix))]
fn connect(mut interpreter: Command) -> io::Result<(std::process::Child, Stream)> {
    use std::hash::{BuildHasher, RandomState};

    let listener = std::net::TcpListener::bind(("127.0.0.1", 0))?;
    let token = format!("{:016x}{:016x}", RandomState::new().hash_one(0), RandomState::new().hash_one(1));
    listener.set_nonblocking(true)?;
    let mut process = interpreter.arg(format!("{}:{token}", listener.local_addr()?.port())).spawn()?;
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

/// Writes Python's `golly` package to a new temporary folder.
fn unpack_golly() -> io::Result<TempDir> {
    let folder = tempfile::Builder::new().prefix("glidefield-script-").tempdir()?;
    let package = folder.path().join("golly");
    std::fs::create_dir(&package)?;
    for (file, text) in MODULES {
        std::fs::write(package.join(file), text)?;
    }
    Ok(folder)
}

impl Child {
    /// Starts `script`, which is taken for Python unless its name ends in `.lua`. Fails if the script cannot be read,
    /// or its interpreter will not start.
    pub fn start(script: &Path, launch: Launch) -> Result<Self, ScriptError> {
        let in_script = |cause: io::Error| ScriptError::new(format!("{}: {cause}", script.display()));
        std::fs::File::open(script).and_then(|mut file| file.read(&mut [0])).map_err(in_script)?;
        let language = Language::of(script).unwrap_or(Language::Python);
        let folder = if language == Language::Python { Some(unpack_golly()?) } else { None };
        let mut interpreter;
        if let Some(folder) = &folder {
            interpreter = Command::new(python_program());
            interpreter.args(["-c", BOOTSTRAP]).arg(folder.path());
        } else {
            interpreter = Command::new(std::env::current_exe()?);
            interpreter.arg(LUA_FLAG);
        }
        interpreter.arg(std::path::absolute(script)?);
        interpreter.args([launch.is_at_terminal, launch.outlives_reader].map(|flag| flag.to_string()));
        interpreter.arg(launch.time_to_tidy_up.as_millis().to_string());
        let program = interpreter.get_program().display().to_string();
        let (process, stream) = connect(interpreter).map_err(|cause| {
            ScriptError::new(match language {
                Language::Lua => format!("Lua runs in a second copy of {program}, which would not start ({cause})"),
                Language::Python => format!(
                    "Python scripts need Python 3.9 or later, and {program} would not start ({cause}); install it, \
                     or set GLIDEFIELD_PYTHON"
                ),
            })
        })?;
        let stopper = Stopper {
            process: Arc::new(Mutex::new(process)),
            stream: Arc::new(stream),
            time_to_tidy_up: launch.time_to_tidy_up,
            stopped: Cancel::default(),
            killed: Cancel::default(),
        };
        Ok(Self { stopper, language, launch, _folder: folder })
    }

    /// A handle with which any thread can stop the script.
    pub fn stopper(&self) -> Stopper {
        self.stopper.clone()
    }

    /// Answers the script's requests from `session` until the script ends. It is stopped if `keep_going` returns
    /// `false`. Fails if the link to it breaks.
    pub fn serve(
        &self,
        session: &mut Session,
        front_end: &mut dyn FrontEnd,
        keep_going: KeepGoing<'_>,
    ) -> io::Result<Ending> {
        session.launch = Some(self.launch);
        let stream = &*self.stopper.stream;
        let mut input = BufReader::with_capacity(1 << 16, stream);
        let mut output = BufWriter::new(stream);
        let mut answerer = Answerer::default();
        let mut is_tidying_up = false;
        let mut has_left = false;
        let mut report = None;
        let mut is_allowed = |is_tidying_up: bool| {
            if !keep_going() {
                self.stopper.stop();
            }
            !if is_tidying_up { self.stopper.killed.is_cancelled() } else { self.stopper.is_stopped() }
        };
        while !has_left {
            if input.buffer().is_empty() && !becomes_readable(stream)? {
                if is_allowed(is_tidying_up)
                    && let Err(ScriptError::Failed(why)) = front_end.catch_up(&mut session.layers)
                {
                    log::warn!("{why}");
                }
                continue;
            }
            let step = answerer.answer(&mut input, &mut output, |request| {
                match request {
                    Request::Leave => has_left = true,
                    Request::Resume => is_tidying_up |= !is_allowed(false),
                    Request::Failed { report: text } => report = Some(text.to_owned()),
                    // Cells that were set just before a stop are work that the script has done.
                    Request::SetRows { .. } | Request::PutCells { .. } if is_allowed(true) => {
                        return session.serve(request, front_end, &mut || true);
                    }
                    _ if !is_allowed(is_tidying_up) => return Err(ScriptError::Interrupted),
                    _ => return session.serve(request, front_end, &mut || is_allowed(is_tidying_up)),
                }
                Ok(Reply::Nothing)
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
        drop(stream.shutdown(std::net::Shutdown::Both));
        let status = loop {
            if let Some(status) = self.stopper.process().try_wait()? {
                break status;
            }
            std::thread::sleep(Duration::from_millis(1));
        };
        Ok(if !is_allowed(false) {
            Ending::Stopped(report)
        } else if !has_left {
            let interpreter = if self.language == Language::Lua { "Lua" } else { "Python" };
            Ending::Crashed(format!("{interpreter} ended in the middle of the script ({status})"))
        } else if status.success() {
            Ending::Finished
        } else {
            Ending::Raised(report)
        })
    }
}

impl Drop for Child {
    fn drop(&mut self) {
        let mut process = self.stopper.process();
        drop(process.kill().and_then(|()| process.wait()));
    }
}
