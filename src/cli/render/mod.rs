//! `glidefield render`: a picture of one generation, or an animation of many, drawn as the window draws them.

mod framing;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use clap::ValueEnum;
use glidefield_device::{DeviceError, Gpu};
use glidefield_engine::Options;
use glidefield_format as format;
use glidefield_format::viewer::{Annotation, AnnotationKind, Opening, Script};
use glidefield_model::{Bounds, Pattern};
use glidefield_render::export::{
    self, Animation, CameraMotion, ExportError, FileKind, Overlay, Recording, Shot, VisibleCells,
};
use glidefield_render::{Camera, Colouring, Sprite, Style, Theme};
use glidefield_tasks::Start;
use num_bigint::BigUint;

use super::progress::{self, ProgressLine};
use super::{BoardArgs, EngineArgs, Failure, interrupt, signals, values};

/// The longest side of a picture whose size is not given, in pixels.
const USUAL_SIDE: u32 = 1024;
/// The size of a picture whose camera moves or is set by a script, if none is given.
const WIDE_SIZE: [u32; 2] = [1280, 720];
/// The frames a second of an animation, if none are given.
const USUAL_RATE: u16 = 15;
/// About how many parts the run is cut into for a PNG whose colours show the cells' history, such as their age.
const TRAIL_FRAMES: u8 = 64;

#[derive(clap::Args)]
pub(super) struct Args {
    /// The pattern to draw
    #[arg(required_unless_present = "random")]
    file: Option<PathBuf>,
    /// Where to write: a .png or .svg of the last generation, or a .gif, .mp4 or .webm of all up to it. The last two
    /// need ffmpeg
    #[arg(long, short, value_name = "OUT", value_parser = output)]
    output: Output,
    /// How many generations to run
    #[arg(long, short, value_name = "N", default_value = "0", value_parser = values::generations)]
    generations: BigUint,
    /// The picture's size in pixels [default: the pattern's shape, at most 1024 a side; 1280x720 if the camera moves]
    #[arg(long, value_name = "WxH", value_parser = values::size)]
    size: Option<(u32, u32)>,
    /// The colours
    #[arg(long, value_enum, default_value = "dark", ignore_case = true)]
    theme: ThemeName,
    /// What a cell's colour tells. All but plain look at every generation
    #[arg(long, alias = "color", value_enum, default_value = "plain", ignore_case = true)]
    colour: ColouringName,
    /// The cells to show, by two opposite corners [default: all that the pattern covers]
    #[arg(long, value_name = "X,Y:X,Y", allow_hyphen_values = true, value_parser = values::area)]
    area: Option<Bounds>,
    /// Keep the pattern in view as it moves. With --area, keep up with the spaceship that starts there
    #[arg(long)]
    follow: bool,
    /// Zoom from the first view to these cells over the length of the animation
    #[arg(long, value_name = "X,Y:X,Y", allow_hyphen_values = true, value_parser = values::area, conflicts_with = "follow")]
    zoom_to: Option<Bounds>,
    /// Take the view, its motion and the speed from the file's LifeViewer script
    #[arg(long, conflicts_with_all = ["area", "follow", "zoom_to"])]
    as_scripted: bool,
    /// Generations from one frame of an animation to the next [default: 1]
    #[arg(long, value_name = "N", value_parser = step)]
    step: Option<BigUint>,
    /// Frames a second: up to 50 in a GIF, and 120 in a video [default: 15]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=120))]
    fps: Option<u16>,
    /// Write TEXT at the cell X,Y. It may be repeated
    #[arg(long, num_args = 2, value_names = ["X,Y", "TEXT"], allow_hyphen_values = true)]
    label: Vec<String>,
    /// Leave out the labels, arrows and lines of the file's LifeViewer script
    #[arg(long)]
    no_labels: bool,
    /// Write the generation in a corner
    #[arg(long)]
    counter: bool,
    /// Leave out the grid lines
    #[arg(long)]
    no_grid: bool,
    /// Draw states in plain colours, though the rule has icons
    #[arg(long)]
    no_icons: bool,
    /// Show a flashing background as it is
    #[arg(long, alias = "true-colors")]
    true_colours: bool,
    /// Draw live cells with this PNG or JPEG, or with bead, tile, flower or microbe
    #[arg(long, value_name = "FILE")]
    sprite: Option<PathBuf>,
    #[command(flatten)]
    board: BoardArgs,
    #[command(flatten)]
    engine: EngineArgs,
}

#[derive(Clone, Copy, ValueEnum)]
enum ThemeName {
    Dark,
    Light,
    #[value(alias = "color-blind")]
    ColourBlind,
}

#[derive(Clone, Copy, ValueEnum)]
enum ColouringName {
    Plain,
    Age,
    Activity,
    Envelope,
}

#[derive(Clone)]
struct Output {
    file: PathBuf,
    kind: FileKind,
}

/// Parses `--output`, whose extension gives the kind of file.
fn output(text: &str) -> Result<Output, String> {
    let kind = FileKind::of(Path::new(text)).ok_or("the name must end in .mp4, .webm, .svg, .png or .gif")?;
    Ok(Output { file: text.into(), kind })
}

/// Parses `--step`, the generations between the frames of an animation, which must be at least 1.
fn step(text: &str) -> Result<BigUint, String> {
    let step = values::generations(text)?;
    if step == BigUint::ZERO {
        return Err("a step is at least 1".into());
    }
    Ok(step)
}

impl Args {
    /// Refuses options that the kind of file cannot honour.
    fn check(&self) -> Result<(), Failure> {
        let kind = self.output.kind;
        let refusal = if self.fps.is_some_and(|rate| rate > kind.greatest_rate()) {
            "a GIF has at most 50 frames a second; write a video for more"
        } else if self.zoom_to.is_some() && (!kind.is_animated() || self.generations == BigUint::ZERO) {
            "--zoom-to needs an animation: give --generations, and write a .gif, .mp4 or .webm"
        } else if kind == FileKind::Svg && (self.sprite.is_some() || !matches!(self.colour, ColouringName::Plain)) {
            "an SVG has plain cells; write a PNG for --sprite or --colour"
        } else {
            return Ok(());
        };
        Err(Failure::Usage(refusal.into()))
    }

    /// The script of `pattern`, less its annotations if they are not wanted, and with the labels of `--label`. Those have
    /// one size at every zoom, which suits a picture of `height` pixels.
    fn script(&self, pattern: &Pattern, height: u32) -> Result<Script, Failure> {
        let mut script = Script::read(&pattern.comments, &pattern.setting);
        if self.no_labels {
            script.annotations.clear();
        }
        for [place, text] in self.label.as_chunks().0 {
            let cell = values::point(place).map_err(|cause| Failure::Usage(format!("--label {place}: {cause}")))?;
            let mut label = Annotation::new(AnnotationKind::Label, vec![[cell.x as f64, cell.y as f64]], 1.0);
            label.text.clone_from(text);
            label.is_fixed = !self.as_scripted;
            label.style.size = f64::from(height / 24).max(label.style.size);
            label.style.keeps_size = true;
            label.style.zooms = Some([1e-100, 1e100]);
            let head_start = script.travel(&label, script.elapsed(&pattern.setting));
            script.annotations.push(label.moved(head_start.map(|along| -along)));
        }
        Ok(script)
    }

    /// The picture's size, style, sprite and overlay, as the options ask. The camera is not yet aimed at `pattern`.
    fn shot(&self, pattern: &Pattern) -> Result<Shot, Failure> {
        let style = Style {
            theme: Theme::ALL[self.theme as usize],
            colouring: Colouring::ALL[self.colour as usize],
            grid: !self.no_grid,
            icons: !self.no_icons,
            true_colours: self.true_colours,
            ..Style::default()
        };
        let size = self.fixed_size();
        let mut shot = Shot::new(Camera::default(), size.unwrap_or([USUAL_SIDE; 2]), style);
        shot.camera.layout = style.layout(&pattern.setting);
        shot.sprite = self.sprite.as_deref().map(Sprite::open).transpose()?;
        let script = self.script(pattern, size.map_or(0, |size| size[1]))?;
        shot.overlay = Overlay { script: Arc::new(script), counter: self.counter };
        shot.check()?;
        Ok(shot)
    }

    /// The picture's size, unless it is to take the shape of what it shows.
    fn fixed_size(&self) -> Option<[u32; 2]> {
        let is_moving = self.output.kind.is_animated() && (self.follow || self.zoom_to.is_some());
        self.size.map(Into::into).or(Some(WIDE_SIZE).filter(|_| is_moving || self.as_scripted))
    }

    /// The generations that are looked at, with a camera that stands still. `opening` is that of the file's script.
    fn animation(&self, opening: &Opening) -> Animation {
        let scripted = Some(opening).filter(|_| self.as_scripted);
        let kind = self.output.kind;
        let rate = scripted.and_then(|opening| opening.rate).map(|rate| (rate as u16).min(kind.greatest_rate()));
        let step = if kind.is_animated() {
            self.step.clone().unwrap_or_else(|| scripted.and_then(|opening| opening.step).unwrap_or(1).into())
        } else {
            &self.generations / TRAIL_FRAMES + 1u8
        };
        let rate = self.fps.or(rate).unwrap_or(USUAL_RATE);
        Animation { generations: self.generations.clone(), step, rate, motion: CameraMotion::Still }
    }
}

/// A picture or an animation that is about to be drawn.
struct Job<'a> {
    args: &'a Args,
    start: Start,
    options: Options,
    shot: Shot,
    animation: Animation,
}

impl Job<'_> {
    /// Writes the last generation, in plain colours.
    fn write_plain_still(mut self) -> Result<(), Failure> {
        let Output { file, kind } = &self.args.output;
        let engine = &mut *self.start.open(&self.options)?.engine;
        progress::advance(engine, &self.args.generations)?;
        let area = framing::extent(engine)?;
        self.frame_still(area.clone(), engine.setting())?;
        let shot = &mut self.shot;
        if *kind == FileKind::Svg {
            let cells = VisibleCells::take(shot, engine)?;
            return Ok(signals::saving(|| export::svg(&cells, shot, file))?);
        }
        shot.style.sparseness = Style::sparseness(&engine.differing()?, area.as_ref(), &shot.camera);
        Ok(signals::saving(|| export::png(self.options.gpu.as_ref(), &shot.take(engine, None)?, shot, file))?)
    }

    /// Writes the last generation, in colours that show the cells' history. So every generation is looked at.
    fn write_still_with_history(mut self) -> Result<(), Failure> {
        let mut last = self.start.pattern.setting.clone();
        last.advance(&self.args.generations);
        self.frame_still(self.covered()?, &last)?;
        let gpu = self.options.gpu.as_ref();
        let engine = &mut *self.start.open(&self.options)?.engine;
        let mut trails = self.shot.trails(gpu, engine)?;
        let mut report = self.reporter("stretches")?;
        for gap in self.animation.gaps()? {
            Shot::advance(engine, trails.as_mut(), &gap, &interrupt()).map_err(failure)?;
            report();
        }
        let file = &self.args.output.file;
        Ok(signals::saving(|| export::png(gpu, &self.shot.take(engine, trails.as_ref())?, &self.shot, file))?)
    }

    fn write_animation(mut self) -> Result<(), Failure> {
        self.animation.motion = self.frame_animation()?;
        let gpu = self.options.gpu.as_ref();
        let recording = Recording { gpu, shot: &self.shot, animation: &self.animation, cancel: &interrupt() };
        let open = || self.start.open(&self.options);
        recording.write(&self.args.output.file, open, self.reporter("frames")?).map_err(failure)
    }

    /// A function that moves a progress bar on by one frame of the animation, which the bar calls a `unit`.
    fn reporter(&self, unit: &'static str) -> Result<impl FnMut() + use<>, ExportError> {
        let frames = self.animation.frames()?;
        let mut progress = ProgressLine::new();
        let mut done = 0u64;
        Ok(move || {
            done += 1;
            progress.show(&done.into(), &frames.into(), unit);
        })
    }
}

fn failure(error: ExportError) -> Failure {
    if matches!(error, ExportError::Cancelled) { Failure::Interrupted } else { error.into() }
}

/// The `render` command: steps the board, and writes a picture of the last generation or an animation of the whole run.
/// It refuses to overwrite its own input files.
pub(super) fn run(args: Args) -> Result<(), Failure> {
    let Output { file, kind } = &args.output;
    args.check()?;
    if args.file.iter().chain(&args.sprite).any(|input| format::is_same_file(input, file)) {
        return Err(format::WriteError::WouldLose {
            file: file.display().to_string(),
            lost: "it to its picture".into(),
        }
        .into());
    }
    format::check_writable(file)?;
    kind.check()?;
    let start = args.board.start(args.file.as_deref())?;
    let shot = args.shot(&start.pattern)?;
    let animation = args.animation(&shot.overlay.script.opening);
    animation.frames()?;
    let is_plain = shot.style.colouring == Colouring::Plain;
    let gpu = match Gpu::shared() {
        Err(DeviceError::NoAdapter) if is_plain && shot.sprite.is_none() => None,
        gpu => Some(gpu?),
    };
    let options = Options { gpu, only_read: args.generations == BigUint::ZERO, ..args.engine.options() };
    let job = Job { args: &args, start, options, shot, animation };
    if kind.is_animated() {
        job.write_animation()
    } else if is_plain {
        job.write_plain_still()
    } else {
        job.write_still_with_history()
    }
}
