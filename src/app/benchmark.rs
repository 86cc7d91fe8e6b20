//! Measures what the window costs: a frame's own work, the stepping that it takes away, its idling, and its memory.
//!
//! All but idling run the real [`App`] with no display, drawing each frame that it asks for onto a texture.

use std::error::Error;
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

const FRAME: [u32; 2] = [1280, 720];

/// How a soup plays at full speed.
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

/// The window with no display.
struct HeadlessWindow {
    app: App,
    context: egui::Context,
    compositor: Compositor,
    target: wgpu::Texture,
    gpu: Gpu,
    /// The delay of each repaint that egui has been asked for.
    requests: mpsc::Receiver<Duration>,
}

/// What [`HeadlessWindow::play`] measured.
struct PlayResult {
    /// The generation at which it stopped.
    generation: BigUint,
    /// The wall-clock time until that generation showed.
    elapsed: Duration,
    /// The median processor time that the window's thread spent on a frame.
    median_frame: Duration,
}

/// A square torus that is half full of random cells.
fn soup(side: u32) -> BoardOptions {
    let random = Random { width: side, height: side, density: 0.5, seed: 0 };
    BoardOptions {
        board: Some(Topology::Torus { width: side, height: side }),
        random: Some(random),
        ..BoardOptions::default()
    }
}

impl HeadlessWindow {
    fn new(side: u32, options: &Options, gpu: &Gpu) -> Result<Self, EngineError> {
        let context = egui::Context::default();
        let (request, requests) = mpsc::channel();
        context.set_request_repaint_callback(move |asked| request.send(asked.delay).unwrap_or_default());
        let launch = Launch { board: soup(side), engine: options.clone(), ..Launch::default() };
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

    /// Lays out a frame and has the GPU draw it if `drawn`. Returns the processor time that this thread took.
    fn frame(&mut self, drawn: bool) -> Result<Duration, EngineError> {
        self.frame_with(Vec::new(), drawn)
    }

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

    /// Whether a frame is asked for soon.
    fn is_asked(&self) -> bool {
        let first = self.requests.recv_timeout(Duration::from_millis(50));
        first.into_iter().chain(self.requests.try_iter()).min().is_some_and(|delay| delay < Duration::from_millis(20))
    }

    /// Plays at full speed until `enough` accepts the generation on show and the time so far.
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

/// The median work of a frame while a soup on a torus of `side` plays for `time`.
pub fn frame(side: u32, time: Duration, options: &Options, gpu: &Gpu) -> Result<Duration, Box<dyn Error>> {
    Ok(HeadlessWindow::new(side, options, gpu)?.play(true, |_, spent| spent > time)?.median_frame)
}

/// The work of each frame, in rising order, while a glider is dragged over a soup on a torus of `side`, with its
/// forecast shown.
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

/// Plays a soup on a torus of `side` for about `time` in the window. Then plays it to the same generation without
/// drawing, and again without the window.
pub fn playing(side: u32, time: Duration, options: &Options, gpu: &Gpu) -> Result<Playing, Box<dyn Error>> {
    let rate = |generations: &BigUint, time: Duration| generations.to_f64().unwrap_or(0.0) / time.as_secs_f64();
    let drawn = HeadlessWindow::new(side, options, gpu)?.play(true, |_, spent| spent > time)?;
    let undrawn = HeadlessWindow::new(side, options, gpu)?.play(false, |now, _| *now >= drawn.generation)?;

    let mut engine = soup(side).start(None, &options.notices)?.open(options)?.engine;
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

/// Plays and draws on a 1024² soup with a history of `budget` bytes. Returns the strokes so far, the bytes of the
/// history and those of the process, at even intervals.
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

/// The share of a core that a real window uses over `time`, paused on a large soup. `None` if there is no display.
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
