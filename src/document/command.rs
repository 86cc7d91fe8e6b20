//! What can be asked of a document: commands, which change it, and calls, which ask it a question.
//!
//! A call waits its turn like any command, so its answer reflects all that was sent before. The two share a module
//! because a command can hold a call, and a call can carry out commands.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver};

use glidefield_device::Gpu;
use glidefield_engine::{EngineKind, View};
use glidefield_model::{BigPoint, Bounds, Cells, Paint, Pattern, Point, Rule, Topology};
use glidefield_render::Picture;
use glidefield_render::export::{Animation, Shot};
use num_bigint::BigUint;

use crate::autosave::Recovery;
use crate::board::UndoableBoard;
use crate::clip::{PlacedPaste, Turn};
use crate::drift::Drift;
use crate::error::DocumentError;
use crate::forecast::Prospect;
use crate::pace::{Speed, StepSize};
use crate::prepared::Prepared;
use crate::source::PatternSource;
use crate::status::About;
use crate::transform::Transform;

/// What the window is looking at.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Viewport {
    /// The part of the board to take pictures of, and at what scale. With `None`, none are taken.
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
pub struct BrushStroke {
    /// The cell under the brush where the piece starts.
    pub from: BigPoint,
    /// The cell where it ends, which is painted too. For a single dab it is the same cell.
    pub to: BigPoint,
    /// The brush's width in cells.
    pub brush: u32,
    /// [`Paint::Flip`] erases if the first cell is in the pen's state, and otherwise draws.
    pub paint: Paint,
}

/// What can be done with the selection.
#[derive(Clone, Debug)]
pub enum Selected {
    /// Answers with [`crate::Event::Copied`], which has its cells as RLE.
    Copy,
    /// Copies it, and then clears it.
    Cut,
    /// Removes its cells. Any that it has been moved on top of stay.
    Clear,
    /// Removes all the other cells of the board.
    ClearOutside,
    /// Replaces it by random cells.
    Fill {
        /// The chance that a cell is live, from 0 to 1.
        density: f64,
        /// The same seed and density give the same cells.
        seed: u64,
    },
    /// Rotates or flips it about its middle.
    Turn(Turn),
    /// Steps it by one generation as if nothing were around it.
    Advance,
    /// Steps all the rest, as if the selection were empty.
    AdvanceOutside,
    /// Marks its live cells in History, or takes their marks away.
    Mark,
    /// Shrinks it to the cells in it.
    Shrink,
    /// Answers with [`crate::Event::Lifted`], to show while it is dragged.
    Lift,
    /// Moves it, so that its top left cell lands here.
    MoveTo(BigPoint),
    /// Moves it by so much. A series of these is undone as one.
    Nudge(Point),
}

/// All that a user can do to a document.
pub enum Command {
    /// Replaces the board and its history. It ends any long run.
    Open(PatternSource),
    /// Opens work that an earlier run of the program left unsaved.
    Recover(Recovery),
    /// Opens the board of an [`crate::Event::Postponed`].
    Install(Box<Prepared>),
    /// Saves to a file that the user has chosen; or with `None` to the board's own, unless there is an
    /// [`crate::Event::Doubt`]. It does not wait for a run that shows its progress, but saves the generation that has
    /// been reached.
    Save(Option<PathBuf>),
    /// Removes the autosave, because its work is no longer wanted. It does not wait its turn.
    Abandon,

    /// Steps at the chosen speed until it is paused or stopped.
    Play,
    /// Ends playing. Unlike `Stop`, it waits its turn and leaves background work alone.
    Pause,
    /// Starts to play; or if the board is playing, pauses once the step under way is whole.
    PlayOrPause,
    /// Ends playing, any long run and any background work but saving and exporting. It does not wait its turn.
    Stop,
    /// Gives up any export that is under way. It does not wait its turn.
    CancelExport,
    /// Sets the speed of play, without starting or ending it.
    SetSpeed(Speed),
    /// To the next of [`Speed::levels`] up (1) or down (−1).
    ShiftSpeed(isize),
    /// Sets the generations of one step, for play and for `Stride`.
    SetStepSize(StepSize),
    /// One generation on.
    Step,
    /// One step on or back, of the step size. With a step size of 1, a stride of play goes on.
    Stride {
        /// Whether it goes to a later generation. Going back ends at the start of the timeline.
        forward: bool,
    },
    /// This many generations on.
    Run(BigUint),
    /// One generation back, unless the timeline starts here.
    StepBack,
    /// To a generation, earlier or later.
    GoTo(BigUint),
    /// Like `GoTo`, but a series of them up to a `Finish` is undone as one, and only the latest is heeded.
    Scrub(BigUint),
    /// To the first generation.
    Reset,
    /// Takes back the latest edit or move through time, if there is one.
    Undo,
    /// Does again what was last undone, if anything.
    Redo,

    /// Paints a line. A series of them up to a `Finish` is undone as one.
    Stroke(BrushStroke),
    /// Ends a series of strokes or scrubs.
    Finish,
    /// Erases a cell that is in the pen's state, and draws any other.
    Toggle(BigPoint),
    /// Chooses the state that strokes draw.
    SetPen(u8),
    /// Makes the state of this cell the one that strokes draw.
    Pick(BigPoint),
    /// Selects the part of an area that is on the board, or with `None` nothing.
    Select(Option<Bounds>),
    /// Selects the smallest rectangle that holds the pattern, or nothing on an empty board.
    SelectAll,
    /// Does something with the selection. It is refused if there is none.
    Selection(Selected),
    /// Reads a pattern to paste, and answers with [`crate::Event::Clip`].
    ReadClip(PatternSource),
    /// Puts a clip down on the board. It is refused if the clip would lie wholly off it.
    Paste(PlacedPaste),
    /// Copies the selection, or else the board, with the name and the comments.
    CopyDescribed,
    /// Sets the name and the comments. A series of these is undone as one.
    Describe {
        /// `None` leaves the pattern without one.
        name: Option<String>,
        /// One for each line. They replace all the old ones.
        comments: Vec<String>,
    },
    /// Replaces all the cells by a function of them.
    Transform(Transform),
    /// An empty board of the same shape and rule, at generation 0.
    Clear,
    /// Replaces the board by a random one of the same shape and rule, at generation 0.
    Random {
        /// The chance that a cell is live, from 0 to 1.
        density: f64,
        /// The same seed and density give the same cells.
        seed: u64,
    },
    /// Changes the rule from this generation on. Cells take the states that the new rule has for theirs.
    SetRule(Rule),
    /// Changes to the rule of a notation, a name or a path, once its file has been read.
    FindRule(String),
    /// From a rule of two states to History, or back.
    ToggleHistory,
    /// Moves the pattern to a board of another size or topology. If it is too large for that, its middle is kept.
    SetBoard(Topology),
    /// Starts to count the generations in which a cell is live, this one included. `None` stops.
    Track(Option<Point>),
    /// An edit that the board's own file asks for. It leaves nothing unsaved, and [`super::DocumentStatus::stage`]
    /// counts it.
    Stage(Box<Command>),
    /// Takes up a board that was made elsewhere, as by a script, in a way that can be undone. Unless it `is_new`, it
    /// keeps its file.
    Adopt {
        /// The new board, with its name and comments.
        pattern: Box<Pattern>,
        /// What the undo list calls the change.
        label: &'static str,
        /// Whether it is another pattern altogether, and not a later form of this one.
        is_new: bool,
    },
    /// All that follows is undone as one step of this name, up to a group of `None`, an undo or a redo.
    Group(Option<&'static str>),
    /// Runs a function on the document's thread, which sends its result to the caller.
    Call(Call),

    /// Moves the board to an engine, which later boards use too. If that cannot hold it, nothing changes.
    SetEngine(EngineKind),
    /// Whether to keep the age, activity and envelope of cells.
    KeepTrails(bool),
    /// Sets the bytes that undo and the timeline may hold. It does not wait its turn.
    SetHistoryBudget(u64),
    /// Gives back memory that only makes the board faster, because it has gone out of sight.
    Rest,
    /// Asks for forecasts, or for no more. It does not wait its turn.
    Foresee(Option<Prospect>),
    /// Says what to take pictures of. It does not wait its turn.
    Watch(Viewport),
    /// Replaces a lost device. It does not wait its turn.
    SetDevice(Gpu),

    /// Finds the group of cells after the one in this area, and answers with [`crate::Event::Cluster`].
    NextCluster(Bounds),
    /// Finds out what the selection is, or else the board.
    Identify,
    /// Finds out how the selection moves, and answers with [`crate::Event::Ship`].
    FindShip,
    /// Writes a PNG, or a GIF if there is an animation.
    Export {
        /// What is drawn, how, and at what size.
        shot: Shot,
        /// The generations to animate, from the present one. They are stepped on a copy of the board.
        animation: Option<Animation>,
        /// Where it is written, in place of any file of that name.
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
    /// It waits its turn, and is shown as work if it takes a while.
    Other,
}

impl Command {
    /// How the command is queued, shown and stopped.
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

    /// A copy with which to retry the command after a GPU fault. Only the commands that read or change the board as
    /// soon as they are carried out have one.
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
            Export { shot, animation, file } => {
                Export { shot: shot.clone(), animation: animation.clone(), file: file.clone() }
            }
            Open(_) | Recover(_) | Install(_) | Abandon | Play | Pause | PlayOrPause | Stop | CancelExport | SetSpeed(_)
            | ShiftSpeed(_) | Run(_) | StepBack | GoTo(_) | Scrub(_) | Reset | Undo | Redo | Finish | Select(_)
            | ReadClip(_) | Clear | Random { .. } | Group(_) | SetEngine(_) | KeepTrails(_) | SetHistoryBudget(_)
            | Watch(_) | SetDevice(_) | ExportSeries(_) | FindRule(_) | SetPen(_) | SetStepSize(_) | Rest
            | Stride { .. } | Describe { .. } | Foresee(_) => return None,
        })
    }
}

/// The worker, as a call sees it. Through this trait a call need not know the worker's type.
pub(crate) trait CallTarget {
    fn board(&self) -> &UndoableBoard;
    fn board_mut(&mut self) -> &mut UndoableBoard;
    fn copy_pattern(&mut self) -> Result<Pattern, DocumentError>;
    fn execute_now(&mut self, command: Command) -> Result<(), DocumentError>;
}

/// What a call may do, on the document's thread.
pub struct CallAccess<'a>(&'a mut dyn CallTarget);

impl CallAccess<'_> {
    /// What the board's file said, and how many [`Command::Stage`]s have been carried out since.
    pub fn stage(&self) -> (&About, usize) {
        (self.0.board().about(), self.0.board().era_state().stage)
    }

    /// The cells inside `area`, counted from its corner.
    pub fn read(&mut self, area: &Bounds) -> Result<Cells, DocumentError> {
        Ok(self.0.board_mut().current.engine.read(area)?)
    }

    /// A picture of what is in `view`.
    pub fn picture(&mut self, view: View) -> Result<Picture, DocumentError> {
        let board = self.0.board_mut();
        Ok(Picture::take(&mut *board.current.engine, view, board.trails.as_ref(), board.current.options.gpu.as_ref())?)
    }

    /// A copy of the board.
    pub fn pattern(&mut self) -> Result<Pattern, DocumentError> {
        self.0.copy_pattern()
    }

    /// Carries out a command now. One that moves through time only starts to.
    pub fn execute(&mut self, command: Command) -> Result<(), DocumentError> {
        self.0.execute_now(command)
    }
}

/// Where the answer to a call arrives. It is cut off if the document is closed first.
pub type CallReply<T> = Receiver<Result<T, DocumentError>>;

type CallFn = dyn Fn(&mut dyn CallTarget) -> Result<(), DocumentError> + Send + Sync;

/// The work of a [`Command::Call`]. If the GPU fails before it has changed the board, it is done again on the CPU.
#[derive(Clone)]
pub struct Call {
    pub(super) work: Arc<CallFn>,
    pub(super) kind: Kind,
}

impl Call {
    /// A call, and its reply. An error that nobody is left to receive is shown as any command's is.
    pub fn new<T: Send + 'static>(
        work: impl Fn(&mut CallAccess<'_>) -> Result<T, DocumentError> + Send + Sync + 'static,
    ) -> (Self, CallReply<T>) {
        let (answer, reply) = mpsc::channel();
        let call = move |worker: &mut dyn CallTarget| {
            let position_on_gpu =
                (worker.board().current.engine.kind() == EngineKind::Gpu).then(|| worker.board().here().clone());
            match work(&mut CallAccess(worker)) {
                Err(error)
                    if error.of_device().is_some() && position_on_gpu.as_ref() == Some(worker.board().here()) =>
                {
                    Err(error)
                }
                outcome => answer.send(outcome).or_else(|unheard| unheard.0.map(drop)),
            }
        };
        (Self { work: Arc::new(call), kind: Kind::Quick }, reply)
    }

    /// The same call, queued, shown and stopped as `command` would be.
    pub fn in_place_of(self, command: &Command) -> Self {
        Self { kind: command.kind(), ..self }
    }
}
