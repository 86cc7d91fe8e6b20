//! What can be asked of a document, and what it answers.

use std::path::PathBuf;
use std::sync::Arc;

use glidefield_device::Gpu;
use glidefield_engine::{EngineKind, View};
use glidefield_model::{BigPoint, Bounds, Paint, Pattern, Point, Rule, Topology};
use glidefield_render::export::{Film, Shot};
use glidefield_tasks::{BoardOptions, Start};
use num_bigint::BigUint;

use super::{
    Call, Clip, DocumentError, Doubt, Drift, Findings, Placement, Prepared, Prospect, Recovery, Speed, StepSize,
    Transform, Turn,
};

/// Where a pattern comes from.
#[derive(Clone)]
pub enum Source {
    /// A file, and what the command line says of its board.
    File(PathBuf, BoardOptions),
    /// Text in any format, perhaps with prose around it.
    Text(String),
    /// A board made by the program.
    Made(Box<Start>),
}

/// What the window is looking at.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Watch {
    pub view: Option<View>,
    /// A motion with which the view is carried along.
    pub drift: Option<Drift>,
    /// Whether the view is moved and widened to hold the whole pattern, as it is when the picture is taken.
    pub holds_all: bool,
    /// The pixels a side of a picture of the whole pattern, if one is wanted.
    pub overview: Option<u32>,
    /// Whether the graph is in view. A small board is then counted at every generation.
    pub graph: bool,
}

/// A straight piece of a stroke of the brush.
#[derive(Clone, Debug)]
pub struct Stroke {
    pub from: BigPoint,
    pub to: BigPoint,
    /// The brush's width in cells.
    pub brush: u32,
    /// [`Paint::Flip`] erases if the first cell is in the pen's state, and otherwise draws.
    pub paint: Paint,
}

/// What can be done with the selection.
#[derive(Clone, Debug)]
pub enum Selected {
    Copy,
    Cut,
    Clear,
    ClearOutside,
    Fill {
        density: f64,
        seed: u64,
    },
    Turn(Turn),
    /// Steps it by one generation as if nothing were around it.
    Advance,
    /// Steps all the rest, as if the selection were empty.
    AdvanceOutside,
    /// Marks its live cells in History, or takes their marks away.
    Mark,
    /// Shrinks it to the cells in it.
    Shrink,
    /// Answers with [`Event::Lifted`], to show while it is dragged.
    Lift,
    /// Moves it, so that its top left cell lands here.
    MoveTo(BigPoint),
    /// Moves it by so much. A series of these is undone as one.
    Nudge(Point),
}

/// All that a user can do to a document.
pub enum Command {
    /// Replaces the board and its history. It ends any long run.
    Open(Source),
    /// Opens work that an earlier run of the program left unsaved.
    Recover(Recovery),
    /// Opens the board of an [`Event::Postponed`].
    Install(Box<Prepared>),
    /// Saves to a file that the user has chosen; or with `None` to the board's own, unless there is an [`Event::Doubt`].
    /// It does not wait for a run that shows its progress, but saves the generation that has been reached.
    Save(Option<PathBuf>),
    /// Removes the autosave, because its work is no longer wanted. It does not wait its turn.
    Abandon,

    Play,
    Pause,
    PlayOrPause,
    /// Ends playing, any long run and any background work but saving and exporting. It does not wait its turn.
    Stop,
    /// It does not wait its turn either.
    CancelExport,
    SetSpeed(Speed),
    /// To the next of [`Speed::levels`] up (1) or down (−1).
    ShiftSpeed(isize),
    SetStepSize(StepSize),
    /// One generation on.
    Step,
    /// One step on or back, of the step size. With none, a stride of play goes on.
    Stride {
        forward: bool,
    },
    /// This many generations on.
    Run(BigUint),
    StepBack,
    /// To a generation, earlier or later.
    GoTo(BigUint),
    /// Like `GoTo`, but a series of them up to a `Finish` is undone as one, and only the latest is heeded.
    Scrub(BigUint),
    /// To the first generation.
    Reset,
    Undo,
    Redo,

    /// Paints a line. A series of them up to a `Finish` is undone as one.
    Stroke(Stroke),
    /// Ends a series of strokes or scrubs.
    Finish,
    Toggle(BigPoint),
    /// Chooses the state that strokes draw.
    SetPen(u8),
    /// Chooses that of a cell.
    Pick(BigPoint),
    Select(Option<Bounds>),
    SelectAll,
    Selection(Selected),
    /// Reads a pattern to paste, and answers with [`Event::Clip`].
    ReadClip(Source),
    Paste(Placement),
    /// Copies the selection, or else the board, with the name and the comments.
    CopyDescribed,
    /// Sets the name and the comments. A series of these is undone as one.
    Describe {
        name: Option<String>,
        comments: Vec<String>,
    },
    /// Replaces all the cells by a function of them.
    Transform(Transform),
    /// An empty board of the same shape and rule, at generation 0.
    Clear,
    /// Likewise a random one.
    Random {
        density: f64,
        seed: u64,
    },
    SetRule(Rule),
    /// Changes to the rule of a notation, a name or a path, once its file has been read.
    FindRule(String),
    /// From a rule of two states to History, or back.
    ToggleHistory,
    SetBoard(Topology),
    Track(Option<Point>),
    /// An edit that the board's own file asks for. It leaves nothing unsaved, and [`super::Status::stage`] counts it.
    Stage(Box<Command>),
    /// Takes up a board that was made elsewhere, as by a script, in a way that can be undone. Unless it `is_new`, it keeps its file.
    Adopt {
        pattern: Box<Pattern>,
        label: &'static str,
        is_new: bool,
    },
    /// All that follows is undone as one step of this name, up to a group of `None`, an undo or a redo.
    Group(Option<&'static str>),
    Call(Call),

    SetEngine(EngineKind),
    /// Whether to keep the age, activity and envelope of cells.
    KeepTrails(bool),
    /// It does not wait its turn.
    SetHistoryBudget(u64),
    /// Gives back memory that only makes the board faster, because it has gone out of sight.
    Rest,
    /// Asks for forecasts, or for no more. It does not wait its turn.
    Foresee(Option<Prospect>),
    /// Says what to take pictures of. It does not wait its turn.
    Watch(Watch),
    /// Replaces a lost device. It does not wait its turn.
    SetDevice(Gpu),

    /// Finds the group of cells after the one in this area, and answers with [`Event::Cluster`].
    NextCluster(Bounds),
    /// Finds out what the selection is, or else the board.
    Identify,
    /// Finds out how the selection moves, and answers with [`Event::Ship`].
    FindShip,
    /// Writes a PNG, or a GIF if there is a film.
    Export {
        shot: Shot,
        film: Option<Film>,
        file: PathBuf,
    },
    /// Writes the population graph as CSV.
    ExportSeries(PathBuf),
}

/// The ways in which commands are queued, shown and stopped.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// It does not wait its turn.
    Urgent,
    /// It replaces the board, and so stops it at once.
    Opens,
    /// It sets the board off through time. Stop drops it.
    Moves,
    /// It writes a file, for which a quit waits.
    Writes,
    /// It is one of a stream, each too short to be shown as work.
    Quick,
    Other,
}

impl Command {
    #[rustfmt::skip]
    pub fn kind(&self) -> Kind {
        use Command::*;
        match self {
            Watch(_) | Stop | CancelExport | SetDevice(_) | Abandon | SetHistoryBudget(_) | Foresee(_) | Rest => {
                Kind::Urgent
            }
            Open(_) | Recover(_) | Install(_) => Kind::Opens,
            Play | PlayOrPause | Step | Run(_) | StepBack | GoTo(_) | Scrub(_) | Reset | Undo | Redo
            | Stride { .. } => Kind::Moves,
            Save(_) | Export { .. } | ExportSeries(_) => Kind::Writes,
            Stroke(_) | Finish | SetSpeed(_) | SetPen(_) | Pick(_) | Group(_) | Describe { .. } | Adopt { .. } => {
                Kind::Quick
            }
            Call(call) => call.kind,
            Pause | ShiftSpeed(_) | Toggle(_) | Select(_) | SelectAll | Selection(_) | ReadClip(_) | Paste(_)
            | Transform(_) | Clear | Random { .. } | SetRule(_) | SetBoard(_) | Track(_) | Stage(_) | SetEngine(_)
            | KeepTrails(_) | NextCluster(_) | Identify | FindRule(_) | SetStepSize(_) | CopyDescribed | FindShip
            | ToggleHistory => Kind::Other,
        }
    }

    /// A copy, of those that read or change the board as soon as they are carried out.
    #[rustfmt::skip]
    pub(super) fn copy(&self) -> Option<Self> {
        use Command::*;
        Some(match self {
            Save(file) => Save(file.clone()),
            Step => Step,
            Stroke(stroke) => Stroke(stroke.clone()),
            Toggle(cell) => Toggle(cell.clone()),
            SelectAll => SelectAll,
            Selection(action) => Selection(action.clone()),
            Paste(placement) => Paste(placement.clone()),
            CopyDescribed => CopyDescribed,
            FindShip => FindShip,
            Adopt { pattern, label, is_new } => Adopt { pattern: pattern.clone(), label, is_new: *is_new },
            Transform(transform) => Transform(transform.clone()),
            SetRule(rule) => SetRule(rule.clone()),
            ToggleHistory => ToggleHistory,
            Pick(cell) => Pick(cell.clone()),
            SetBoard(topology) => SetBoard(*topology),
            Track(cell) => Track(*cell),
            Stage(edit) => Stage(Box::new(edit.copy()?)),
            Call(call) => Call(call.clone()),
            NextCluster(area) => NextCluster(area.clone()),
            Identify => Identify,
            Export { shot, film, file } => Export { shot: shot.clone(), film: film.clone(), file: file.clone() },
            Open(_) | Recover(_) | Install(_) | Abandon | Play | Pause | PlayOrPause | Stop | CancelExport | SetSpeed(_)
            | ShiftSpeed(_) | Run(_) | StepBack | GoTo(_) | Scrub(_) | Reset | Undo | Redo | Finish | Select(_)
            | ReadClip(_) | Clear | Random { .. } | Group(_) | SetEngine(_) | KeepTrails(_) | SetHistoryBudget(_)
            | Watch(_) | SetDevice(_) | ExportSeries(_) | FindRule(_) | SetPen(_) | SetStepSize(_) | Rest
            | Stride { .. } | Describe { .. } | Foresee(_) => return None,
        })
    }
}

/// Something that happened once.
#[derive(Debug)]
pub enum Event {
    /// Another board was opened, from this file if any. `area` is worth showing.
    Opened {
        file: Option<PathBuf>,
        area: Option<Bounds>,
    },
    /// A board has been read but not opened, because the present one was edited meanwhile.
    Postponed(Box<Prepared>),
    /// The cells have moved, or the board's shape has changed, and this area is worth showing.
    Reshaped(Option<Bounds>),
    /// The archive holds several patterns, one of which must be chosen.
    Archive {
        file: PathBuf,
        members: Vec<String>,
    },
    Saved(PathBuf),
    /// Nothing was saved, because the user must be asked first.
    Doubt(Doubt),
    /// Text for the clipboard, which may be `described` by a name and comments, and its cells.
    Copied {
        text: String,
        clip: Option<Arc<Clip>>,
        described: bool,
    },
    Clip(Arc<Clip>),
    Lifted(Arc<Clip>),
    /// A group of cells: the `number`th of `count`, from 1.
    Cluster {
        area: Bounds,
        number: usize,
        count: usize,
    },
    Identified(Arc<Findings>),
    /// How the selection moves and at what speed, if it is a spaceship.
    Ship(Option<(Drift, String)>),
    /// The file of the rule of this name was saved, and has been read again.
    Reloaded(String),
    Notice(String),
    Failed(DocumentError),
}
