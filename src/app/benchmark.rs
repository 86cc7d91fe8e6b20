//! Measures what the window costs: a frame's own work, the stepping that it takes away, its idling, and its memory.
//!
//! All but idling run the real [`App`] with no display, drawing each frame that it asks for onto a texture.

use std::error::Error;
use std::path::Path;
use std::process::{Command as Process, Stdio};
use std::sync::mpsc;
use std::time::{Duration, Instant};

use cpu_time::ThreadTime;
use glidefield_device::Gpu;
use glidefield_document::{BrushStroke, Command, Speed};
use glidefield_engine::{Budget, EngineError, Options};
use glidefield_model::{Paint, Point, Topology};
use glidefield_render::Renderer;
use glidefield_tasks::{BoardOptions, Random};
use num_bigint::BigUint;
use num_traits::ToPrimitive;
use sysinfo::{Pid, ProcessRefreshKind, ProcessesToUpdate, System};

use crate::compositor::Compositor;
use crate::launch::Launch;
use crate::workspace::{App, WindowHost};

/// The width and height of the texture that stands in for the window, in pixels.
const FRAME: [u32; 2] = [1280, 720];

/// The measured speed of a random board that plays as fast as it can, with and without the window.
pub struct Playing {
    /// The median processor time that the window's thread spends on a frame.
    pub frame: Duration,
    /// Generations a second with no window.
    pub headless: f64,
    /// Generations a second in the window.
    pub windowed: f64,
    /// Generations a second in a window that lays its frames out, but does not draw them.
    pub apart_from_drawing: f64,
}

/// The window's app, run without a display so that it can be timed.
struct HeadlessWindow {
    app: App,
    context: egui::Context,
    compositor: Compositor,
    target: wgpu::Texture,
    gpu: Gpu,
    /// Receives, for each repaint that is requested of egui, how long that repaint may wait.
    requests: mpsc::Receiver<Duration>,
}

/// What [`HeadlessWindow::play`] measured.
struct PlayResult {
    /// The generation that was on show when the measurement ended.
    generation: BigUint,
    /// The wall-clock time from the start of play until the last generation was shown.
    elapsed: Duration,
    /// The median processor time that the window's thread spent on a frame.
    median_frame: Duration,
}

/// The options for a torus of `side` × `side` cells, of which a random half are live.
fn soup(side: u32) -> BoardOptions {
    let random = Random { width: side, height: side, density: 0.5, seed: 0 };
    BoardOptions {
        board: Some(Topology::Torus { width: side, height: side }),
        random: Some(random),
        ..BoardOptions::default()
    }
}

impl HeadlessWindow {
    /// Starts the app with no display, on a random torus of `side` × `side` cells. A few frames are drawn first, so
    /// that the board is open and on show before anything is timed.
    fn new(side: u32, options: &Options, gpu: &Gpu) -> Result<Self, EngineError> {
        Self::on(Launch { board: soup(side), engine: options.clone(), ..Launch::default() }, gpu)
    }

    /// Starts the app likewise, on the board of `launch`.
    fn on(launch: Launch, gpu: &Gpu) -> Result<Self, EngineError> {
        let context = egui::Context::default();
        let (request, requests) = mpsc::channel();
        context.set_request_repaint_callback(move |asked| request.send(asked.delay).unwrap_or_default());
        let app = App::new(
            &context,
            launch,
            WindowHost { gpu: Some((gpu.clone(), Renderer::RGBA)), ..WindowHost::default() },
        );
        let compositor = Compositor::new(gpu, Renderer::RGBA);
        let target = Renderer::target(gpu, FRAME, Renderer::RGBA);
        let mut window = Self { app, context, compositor, target, gpu: gpu.clone(), requests };
        for _ in 0..4 {
            window.app.document().settle();
            window.frame(true)?;
        }
        Ok(window)
    }

    /// Runs one frame with no input. If `drawn` is false, the frame is laid out but not painted on the GPU. Returns the
    /// processor time that this thread took.
    fn frame(&mut self, drawn: bool) -> Result<Duration, EngineError> {
        self.frame_with(Vec::new(), drawn)
    }

    /// Runs one frame with `events` as its input, and waits for the GPU to finish. If `drawn` is false, the frame is
    /// laid out but not painted. Returns the processor time that this thread took, without the wait.
    fn frame_with(&mut self, events: Vec<egui::Event>, drawn: bool) -> Result<Duration, EngineError> {
        let began = ThreadTime::now();
        let screen = egui::Rect::from_min_size(egui::Pos2::ZERO, FRAME.map(|side| side as f32).into());
        let input = egui::RawInput { screen_rect: Some(screen), events, ..Default::default() };
        let mut output = self.context.run_ui(input, |ui| self.app.show(ui));
        self.compositor.take_textures(&mut output);
        if drawn {
            self.compositor.paint(&self.context, output, &self.target)?;
        }
        let own = began.elapsed();
        self.gpu.wait(&self.gpu.submit(self.gpu.device.create_command_encoder(&Default::default()))?)?;
        Ok(own)
    }

    /// Waits up to 50 ms for the app to request a repaint, and returns whether any request wants a frame within 20 ms.
    fn is_asked(&self) -> bool {
        let first = self.requests.recv_timeout(Duration::from_millis(50));
        first.into_iter().chain(self.requests.try_iter()).min().is_some_and(|delay| delay < Duration::from_millis(20))
    }

    /// Runs the board at full speed, and times the frames, until `enough` returns true. `enough` is given each new
    /// generation on show and the time so far. If `drawn` is false, frames are laid out but not painted. Fails if the
    /// board is not playing after 10 seconds.
    fn play(mut self, drawn: bool, enough: impl Fn(&BigUint, Duration) -> bool) -> Result<PlayResult, Box<dyn Error>> {
        self.app.document().send(Command::SetSpeed(Speed::Fastest));
        self.app.document().send(Command::Play);
        let began = Instant::now();
        let mut own = Vec::new();
        let mut shown = BigUint::ZERO;
        loop {
            if self.is_asked() {
                own.push(self.frame(drawn)?);
            }
            let status = self.app.status();
            if began.elapsed() > Duration::from_secs(10) && !status.playing {
                return Err("the soup would not play in the window".into());
            }
            let now = &status.setting.generation;
            if std::mem::replace(&mut shown, now.clone()) != *now && enough(now, began.elapsed()) {
                own.sort_unstable();
                return Ok(PlayResult {
                    generation: shown,
                    elapsed: began.elapsed(),
                    median_frame: own[own.len() / 2],
                });
            }
        }
    }
}

/// The median processor time that the window's thread spends on a frame, while a random torus of `side` × `side` cells
/// plays for `time`.
pub fn frame(side: u32, time: Duration, options: &Options, gpu: &Gpu) -> Result<Duration, Box<dyn Error>> {
    Ok(HeadlessWindow::new(side, options, gpu)?.play(true, |_, spent| spent > time)?.median_frame)
}

/// The processor time of each frame, in rising order, while a pasted glider is moved in circles over a random torus of
/// `side` × `side` cells. Fails if the forecast (the preview of what the paste will become) was not shown.
pub fn dragging(side: u32, options: &Options, gpu: &Gpu) -> Result<Vec<Duration>, Box<dyn Error>> {
    const FRAMES: u16 = 400;
    let mut window = HeadlessWindow::new(side, options, gpu)?;
    let mut own = Vec::new();
    window.frame_with(vec![egui::Event::Paste("bo$2bo$3o!".into())], true)?;
    window.app.document().settle();
    for turn in (0..FRAMES).map(|frame| f32::from(frame) / 20.0) {
        let pointer = egui::pos2(500.0 + 150.0 * turn.cos(), 380.0 + 150.0 * turn.sin());
        own.push(window.frame_with(vec![egui::Event::PointerMoved(pointer)], true)?);
    }
    let has_ghost = window.app.status().forecast.as_ref().is_some_and(|forecast| forecast.ghost.is_some());
    if !has_ghost {
        return Err("no future was shown".into());
    }
    own.sort_unstable();
    Ok(own)
}

/// The processor time of each frame, in rising order, while the pattern in `file` plays and the view zooms from its middle
/// in to 64 pixels a cell, out to 1, and back. So its labels are shown at every size.
pub fn viewing(file: &Path, options: &Options, gpu: &Gpu) -> Result<Vec<Duration>, Box<dyn Error>> {
    const FRAMES: u16 = 400;
    let launch = Launch { file: Some(file.to_owned()), engine: options.clone(), ..Launch::default() };
    let mut window = HeadlessWindow::on(launch, gpu)?;
    window.app.document().send(Command::Play);
    window.frame_with(vec![egui::Event::PointerMoved(egui::pos2(500.0, 380.0))], true)?;
    let mut own = Vec::new();
    for turn in (0..FRAMES).map(|frame| f64::from(frame) / 32.0) {
        let change = 3.0 + 3.0 * turn.sin() - window.app.camera().zoom();
        own.push(window.frame_with(vec![egui::Event::Zoom(change.exp2() as f32)], true)?);
    }
    own.sort_unstable();
    Ok(own)
}

/// Measures how much the window slows stepping. Plays a random torus of `side` × `side` cells for about `time` in the
/// window. Then plays the same board to the same generation without drawing, and again without the window.
pub fn playing(side: u32, time: Duration, options: &Options, gpu: &Gpu) -> Result<Playing, Box<dyn Error>> {
    let rate = |generations: &BigUint, time: Duration| generations.to_f64().unwrap_or(0.0) / time.as_secs_f64();
    let drawn = HeadlessWindow::new(side, options, gpu)?.play(true, |_, spent| spent > time)?;
    let undrawn = HeadlessWindow::new(side, options, gpu)?.play(false, |now, _| *now >= drawn.generation)?;

    let mut engine = soup(side).start(None, &options.notices)?.open(options)?.engine;
    // Count the cells (`differing`) only to make the engine finish any queued work, here and after the timed run.
    engine.differing()?;
    let began = Instant::now();
    engine.advance(&drawn.generation, &Budget::default())?;
    engine.differing()?;
    let headless = rate(&engine.setting().generation, began.elapsed());
    Ok(Playing {
        frame: drawn.median_frame,
        headless,
        windowed: rate(&drawn.generation, drawn.elapsed),
        apart_from_drawing: rate(&undrawn.generation, undrawn.elapsed),
    })
}

struct ProcessUsage {
    resident_bytes: u64,
    cpu_time: Duration,
}

/// The memory and the total processor time of the process with this id, or `None` if they cannot be read.
fn usage(process: u32) -> Option<ProcessUsage> {
    let mut system = System::new().ok()?;
    let process = Pid::from_u32(process);
    system.refresh_processes_specifics(
        ProcessesToUpdate::Some(&[process]),
        false,
        ProcessRefreshKind::nothing().with_memory().with_cpu(),
    );
    let process = system.process(process)?;
    Some(ProcessUsage {
        resident_bytes: process.memory(),
        cpu_time: Duration::from_millis(process.accumulated_cpu_time()),
    })
}

/// Measures how memory grows while brush strokes are drawn on a playing random torus of 1024 × 1024 cells, whose undo
/// history is limited to `budget` bytes. Returns eight evenly spaced readings. Each is the number of strokes so far,
/// the bytes of the history, and the resident bytes of the process (0 if unknown).
pub fn memory(budget: u64, options: &Options, gpu: &Gpu) -> Result<Vec<(u32, u64, u64)>, EngineError> {
    const STROKES: u32 = 2000;
    let mut window = HeadlessWindow::new(1024, options, gpu)?;
    let mut random = fastrand::Rng::with_seed(0);
    for command in [Command::SetHistoryBudget(budget), Command::SetSpeed(Speed::Fastest), Command::Play] {
        window.app.document().send(command);
    }
    let mut readings = Vec::new();
    for strokes in 1..=STROKES {
        let [from, to] = [(); 2].map(|()| Point::new(random.i64(0..1024), random.i64(0..1024)).into());
        window.app.document().send(Command::Stroke(BrushStroke { from, to, brush: 3, paint: Paint::Set }));
        window.app.document().send(Command::Finish);
        if strokes % 10 == 0 {
            window.app.document().settle();
            window.frame(true)?;
        }
        if strokes % (STROKES / 8) == 0 {
            readings.push((
                strokes,
                window.app.status().history_bytes,
                usage(std::process::id()).map_or(0, |usage| usage.resident_bytes),
            ));
        }
    }
    Ok(readings)
}

/// The fraction of one CPU core that a real window uses while it is paused on a large random board. This program is
/// started as a child process, given `time` to settle, and then measured for `time`. Returns `None` if the window did
/// not stay open, as when there is no display.
pub fn idling(time: Duration) -> std::io::Result<Option<f64>> {
    let home = tempfile::tempdir()?;
    let mut window = Process::new(std::env::current_exe()?);
    window.args(["--board", "torus:4096x4096", "--random", "4096x4096"]).stdout(Stdio::null()).stderr(Stdio::null());
    let mut window = window.env("XDG_CONFIG_HOME", home.path()).env("XDG_DATA_HOME", home.path()).spawn()?;
    let [before, after] = [(); 2].map(|()| {
        std::thread::sleep(time);
        usage(window.id())
    });
    let open = window.try_wait()?.is_none();
    window.kill()?;
    window.wait()?;
    match (before, after) {
        (Some(before), Some(after)) if open => Ok(Some((after.cpu_time - before.cpu_time).div_duration_f64(time))),
        _ => Ok(None),
    }
}
