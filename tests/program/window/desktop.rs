//! The real program on a real X server, with a real clipboard.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Command, Stdio};

use glidefield_format as format;
use glidefield_testing::boards::{cells_of, evolved, shape};
use glidefield_testing::files::{is_kept, pattern};
use glidefield_testing::process::eventually;
use tempfile::TempDir;

use crate::program;

/// A process that is killed when the test ends, however it ends.
pub(crate) struct Running(pub Child);

impl Drop for Running {
    fn drop(&mut self) {
        drop(self.0.kill());
        drop(self.0.wait());
    }
}

/// An X server, and a home folder that holds an empty pattern.
pub(crate) struct Desktop {
    display: String,
    scale: u32,
    pub(crate) home: TempDir,
    _server: Running,
}

impl Desktop {
    pub(crate) fn new() -> Self {
        Self::of_size([1280, 720], 1)
    }

    /// A screen of this many points, each of `scale` × `scale` pixels.
    pub(crate) fn of_size([width, height]: [u32; 2], scale: u32) -> Self {
        let screen = format!("{}x{}x24", width * scale, height * scale);
        let mut server = Command::new("Xvfb");
        server.args(["-displayfd", "1", "-screen", "0", &screen, "-nolisten", "tcp", "-noreset"]);
        let mut server = Running(server.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap());
        let number = BufReader::new(server.0.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        let home = TempDir::new().unwrap();
        std::fs::write(home.path().join("board.rle"), "x = 0, y = 0, rule = B3/S23\n!\n").unwrap();
        Self { display: format!(":{number}"), scale, home, _server: server }
    }

    pub(crate) fn on_it(&self, mut command: Command) -> Command {
        command.env("DISPLAY", &self.display).env("HOME", self.home.path()).current_dir(self.home.path());
        // Whether Golly is installed must not change what the window shows.
        command.env("GOLLY_HOME", self.home.path()).env("WINIT_X11_SCALE_FACTOR", self.scale.to_string());
        for variable in ["XDG_CONFIG_HOME", "XDG_DATA_HOME", "DBUS_SESSION_BUS_ADDRESS"] {
            command.env_remove(variable);
        }
        command
    }

    fn run(&self, program: &str, line: &str) -> String {
        String::from_utf8(self.on_it(Command::new(program)).args(line.split(' ')).output().unwrap().stdout).unwrap()
    }

    /// Starts the program on the pattern, with the pointer over the board.
    pub(crate) fn launch(&self) -> Running {
        let running = Running(self.on_it(program::command(&["board.rle"])).stderr(Stdio::inherit()).spawn().unwrap());
        self.focus();
        running
    }

    pub(crate) fn focus(&self) {
        self.await_title("board.rle - glidefield");
        self.run(
            "xdotool",
            "search --onlyvisible --name glidefield windowfocus --sync mousemove 450 300 mousemove 460 310",
        );
    }

    #[track_caller]
    fn await_title(&self, title: &str) {
        eventually(title, || {
            self.run("xdotool", "search --onlyvisible --name glidefield getwindowname").trim() == title
        });
    }

    pub(crate) fn keys(&self, keys: &str) {
        self.run("xdotool", &format!("key --delay 120 {keys}"));
    }

    pub(crate) fn save_as(&self, name: &str) {
        self.keys("ctrl+shift+s");
        self.run("xdotool", &format!("type --delay 120 {name}"));
        self.keys("Return");
        self.await_title(&format!("{name} - glidefield"));
    }

    fn save(&self) {
        self.await_title("*board.rle - glidefield");
        self.keys("ctrl+s");
        self.await_title("board.rle - glidefield");
    }
}

#[test(Gpu, Program("Xvfb"), Program("xdotool"), Program("xclip"), Program("bgolly"))]
fn a_pasted_pattern_is_turned_run_undone_and_saved_for_golly() {
    let desktop = Desktop::new();
    let _program = desktop.launch();
    let mut xclip = desktop.on_it(Command::new("xclip"));
    xclip.args(["-selection", "clipboard", "-quiet"]).stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
    let mut xclip = Running(xclip.spawn().unwrap());
    xclip.0.stdin.take().unwrap().write_all(b"An acorn:\nx = 7, y = 3, rule = B3/S23\nbo$3bo$2o2b3o!\n").unwrap();
    eventually("the clipboard", || desktop.run("xclip", "-selection clipboard -o").contains("acorn"));

    desktop.keys("ctrl+v greater Return");
    desktop.await_title("*board.rle - glidefield");
    desktop.save();
    desktop.keys("space space space space ctrl+z");
    desktop.save_as("later.rle");
    desktop.run("bgolly", "-q -q -m 13 -o golly.rle later.rle");
    let read = |name: &str| format::read_path(&desktop.home.path().join(name)).unwrap().pattern;
    let turned = pattern("o$obo2$bo$o$o$o!");
    assert_eq!(read("later.rle").setting.generation, 3u8.into());
    assert_eq!(shape(&cells_of(&read("golly.rle"))), shape(&evolved(&turned, 13)));
}

#[test(Gpu, Program("Xvfb"), Program("xdotool"))]
fn an_edit_survives_a_kill() {
    let desktop = Desktop::new();
    let program = desktop.launch();
    desktop.run("xdotool", "click 1");
    let autosaves = desktop.home.path().join(".local/share/glidefield/autosave");
    eventually("the autosave", || is_kept(&autosaves));
    drop(program);

    let mut program = desktop.launch();
    desktop.keys("Return");
    desktop.save();
    assert_eq!(format::read_path(&desktop.home.path().join("board.rle")).unwrap().pattern.body.count(), 1u8.into());
    desktop.keys("ctrl+q");
    eventually("the end", || program.0.try_wait().unwrap().is_some());
    assert!(program.0.wait().unwrap().success() && autosaves.read_dir().unwrap().count() == 0);
}

#[test(Gpu, Program("Xvfb"), Program("xdotool"), Program("kill"))]
fn a_terminated_window_keeps_its_last_edit() {
    let desktop = Desktop::new();
    let mut program = desktop.launch();
    desktop.run("xdotool", "click 1");
    desktop.await_title("*board.rle - glidefield");
    desktop.run("kill", &format!("-TERM {}", program.0.id()));
    assert_eq!(program.0.wait().unwrap().code(), Some(130));
    assert!(is_kept(&desktop.home.path().join(".local/share/glidefield/autosave")));
}
