//! `glidefield render`: a PNG of one generation, or a GIF of many, drawn as the window draws them.

use std::path::PathBuf;

use clap::ValueEnum;
use glidefield_device::Gpu;
use glidefield_engine::{Engine, EngineError, Options};
use glidefield_format as format;
use glidefield_model::{BigPoint, Bounds, Setting};
use glidefield_render::export::{self, Animation, ExportError, Shot};
use glidefield_render::{Camera, Colouring, Sprite, Style, Theme};
use num_bigint::BigUint;

use super::progress::{self, ProgressLine};
use super::{BoardArgs, EngineArgs, Failure, interrupt, signals, values};

/// The longest side of a picture whose size is not given, in pixels.
const USUAL_SIDE: u32 = 1024;
/// About how many parts the run is cut into for a PNG whose colours show the cells' history, such as their age.
const TRAIL_FRAMES: u8 = 64;

#[derive(clap::Args)]
pub(super) struct Args {
    /// The pattern to draw
    #[arg(required_unless_present = "random")]
    file: Option<PathBuf>,
    /// Where to write: a .png of the last generation, or a .gif of all up to it
    #[arg(long, short, value_name = "OUT", value_parser = output)]
    output: Output,
    /// How many generations to run
    #[arg(long, short, value_name = "N", default_value = "0", value_parser = values::generations)]
    generations: BigUint,
    /// The picture's size in pixels [default: the pattern's shape, at most 1024 a side]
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
    /// Generations from one frame of a GIF to the next
    #[arg(long, value_name = "N", default_value = "1", value_parser = step)]
    step: BigUint,
    /// Frames a second of a GIF
    #[arg(long, value_name = "N", default_value = "15", value_parser = clap::value_parser!(u16).range(1..=50))]
    fps: u16,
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
    animated: bool,
}

/// Parses `--output`: a name that ends in `.png` for a still picture, or in `.gif` for an animation.
fn output(text: &str) -> Result<Output, String> {
    match text.rsplit_once('.').map(|(_, extension)| extension.to_lowercase()).as_deref() {
        Some(extension @ ("png" | "gif")) => Ok(Output { file: text.into(), animated: extension == "gif" }),
        _ => Err("the name must end in .png or .gif".into()),
    }
}

/// Parses `--step`, the generations between the frames of a GIF, which must be at least 1.
fn step(text: &str) -> Result<BigUint, String> {
    let step = values::generations(text)?;
    if step == BigUint::ZERO {
        return Err("a step is at least 1".into());
    }
    Ok(step)
}

/// The area worth drawing: all of a finite board, or else the pattern's bounding box, which is `None` if it is empty.
fn extent(engine: &mut dyn Engine) -> Result<Option<Bounds>, EngineError> {
    engine.bounds().map(|bounds| engine.setting().topology.worth_seeing(bounds))
}

impl Args {
    /// The picture's size, style and sprite (an image that is drawn for each live cell), as the options ask, in the
    /// shape of the cells of `setting`. The camera is not yet aimed at the pattern.
    fn shot(&self, setting: &Setting) -> Result<Shot, Failure> {
        let theme = Theme::ALL[self.theme as usize];
        let colouring = Colouring::ALL[self.colour as usize];
        let style = Style {
            theme,
            colouring,
            grid: !self.no_grid,
            hexagons: true,
            icons: !self.no_icons,
            true_colours: self.true_colours,
            // 0 means that lone cells are not brightened when they are smaller than a pixel or two.
            sparseness: 0,
        };
        let sprite = self.sprite.as_deref().map(Sprite::open).transpose()?;
        let mut shot =
            Shot { camera: Camera::default(), size: self.size.map_or([USUAL_SIDE; 2], Into::into), style, sprite };
        shot.camera.layout = style.layout(setting);
        shot.check()?;
        Ok(shot)
    }

    /// The smallest rectangle that holds the pattern in every frame of `animation`, or all of a finite board. On an
    /// infinite board this steps `engine` through the whole animation. `None` if there is never a cell.
    fn covered(&self, engine: &mut dyn Engine, animation: &Animation) -> Result<Option<Bounds>, Failure> {
        let mut covered = extent(engine)?;
        if !engine.setting().topology.is_finite() {
            for gap in animation.gaps()? {
                progress::advance(engine, &gap)?;
                covered = covered.into_iter().chain(extent(engine)?).reduce(|a, b| a.union(&b));
            }
        }
        Ok(covered)
    }

    /// Aims the camera of `shot` at `--area`, or else at the rectangle `covered` with a margin of two cells. Without
    /// `--size`, it also gives the picture the shape of that area.
    fn frame(&self, shot: &mut Shot, covered: Option<Bounds>) {
        let origin = BigPoint::default();
        let area =
            self.area.clone().unwrap_or_else(|| covered.unwrap_or_else(|| Bounds::spanning(&origin, &origin)).grown(2));
        match self.size {
            // A cell is drawn at most 64 pixels wide.
            Some(_) => shot.camera.fit(&area, shot.size.map(f64::from), 64.0),
            None => shot.crop_to(&area, USUAL_SIDE),
        }
    }
}

/// The `render` command: steps the board, and writes a PNG of the last generation or a GIF of the whole run. It refuses
/// to overwrite its own input files.
pub(super) fn run(args: Args) -> Result<(), Failure> {
    let Output { file, animated } = &args.output;
    if args.file.iter().chain(&args.sprite).any(|input| format::is_same_file(input, file)) {
        return Err(format::WriteError::WouldLose {
            file: file.display().to_string(),
            lost: "it to its picture".into(),
        }
        .into());
    }
    format::check_writable(file)?;
    let start = args.board.start(args.file.as_deref())?;
    // `shot` holds the picture's camera, size and style.
    let mut shot = args.shot(&start.pattern.setting)?;
    // If the colours show the cells' history, such as their age, then even a still PNG needs the earlier generations.
    // So step the board, and choose the area to draw, as for a GIF of a few frames.
    let step = if *animated { args.step.clone() } else { &args.generations / TRAIL_FRAMES + 1u8 };
    let animation = Animation { generations: args.generations.clone(), step, rate: args.fps };
    let frames = animation.frames()?;

    let gpu = Gpu::shared()?;
    let options =
        Options { gpu: Some(gpu.clone()), only_read: args.generations == BigUint::ZERO, ..args.engine.options() };
    if !animated && shot.style.colouring == Colouring::Plain {
        let engine = &mut *start.open(&options)?.engine;
        progress::advance(engine, &args.generations)?;
        let area = extent(engine)?;
        args.frame(&mut shot, area.clone());
        shot.style.sparseness = Style::sparseness(&engine.differing()?, area.as_ref(), &shot.camera);
        return Ok(signals::saving(|| export::png(&gpu, &shot.take(engine, None)?, &shot, file))?);
    }
    let covered =
        if args.area.is_none() { args.covered(&mut *start.open(&options)?.engine, &animation)? } else { None };
    args.frame(&mut shot, covered);
    let engine = &mut *start.open(&options)?.engine;
    let cancel = interrupt();
    let mut progress = ProgressLine::new();
    let mut done = 0u64;
    let mut report = |unit: &str| {
        done += 1;
        progress.show(&done.into(), &frames.into(), unit);
    };
    let written = if *animated {
        export::gif(&gpu, engine, (&shot, &animation), file, &cancel, || report("frames"))
    } else {
        // `trails` is the record of each cell's age and activity.
        let mut trails = shot.trails(&gpu, engine)?;
        let run = animation
            .gaps()?
            .try_for_each(|gap| Shot::advance(engine, trails.as_mut(), &gap, &cancel).map(|()| report("stretches")));
        run.and_then(|()| signals::saving(|| export::png(&gpu, &shot.take(engine, trails.as_ref())?, &shot, file)))
    };
    written.map_err(|error| if matches!(error, ExportError::Cancelled) { Failure::Interrupted } else { error.into() })
}
