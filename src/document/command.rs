//! What can be asked of a document: commands, which change it, and calls, which ask it a question.
//!
//! A call waits its turn like any command, so its answer reflects all that was sent before. The two share a module
//! because a command can hold a call, and a call can carry out commands.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver};

use glidefield_device::Gpu;
use glidefield_engine::{EngineKind, View};
use glidefield_format::viewer::{Annotation, Opening};
use glidefield_model::{BigPoint, Bounds, Cells, Paint, Pattern, Point, Rule, Setting, Topology};
use glidefield_render::Picture;
use glidefield_render::export::{Animation, Shot};
use num_bigint::{BigInt, BigUint};

use crate::autosave::Recovery;
use crate::board::UndoableBoard;
use crate::clip::{PlacedPaste, Turn};
use crate::colours::CellColours;
use crate::drift::Drift;
use crate::error::DocumentError;
use crate::forecast::Prospect;
use crate::pace::{Speed, StepSize};
use crate::prepared::Prepared;
use crate::source::PatternSource;
use crate::status::About;
use crate::transform::Transform;

/// Which part of the board the window shows, and which pictures and counts the window wants from the document.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Viewport {
    /// The part of the board to take pictures of, and at what scale. With `None`, no pictures are taken.
    pub view: Option<View>,
    /// The motion of a spaceship that the view follows, if any.
    pub drift: Option<Drift>,
    /// Whether each picture's view is moved and widened so as to show the whole pattern as it is at that moment.
    pub holds_all: bool,
    /// The side, in pixels, of a small picture of the whole pattern. `None` if no such picture is wanted.
    pub overview: Option<u32>,
    /// Whether the population graph is in view. The population of a small board is then counted at every generation.
    pub graph: bool,
}

/// One straight segment of a line that the user draws with the brush.
#[derive(Clone, Debug)]
pub struct BrushStroke {
    /// The cell under the brush where the segment starts.
    pub from: BigPoint,
    /// The cell where the segment ends, which is painted too. For a single click it equals `from`.
    pub to: BigPoint,
    /// The brush's width in cells.
    pub brush: u32,
    /// Whether to draw or erase. `Flip` erases if the stroke's first cell already has the state being drawn, and
    /// otherwise draws.
    pub paint: Paint,
}

/// What can be done with the selection.
#[derive(Clone, Debug)]
pub enum Selected {
    /// Copies the selected cells. The document answers with [`crate::Event::Copied`], which has them as RLE.
    Copy,
    /// Copies the selected cells, and then removes them from the board.
    Cut,
    /// Removes the selected cells. If the selection was moved on top of other cells, those other cells stay.
    Clear,
    /// Removes all the cells outside the selection.
    ClearOutside,
    /// Replaces the selected area by random cells.
    Fill {
        /// The chance that a cell is live, from 0 to 1.
        density: f64,
        /// The same seed and density give the same cells.
        seed: u64,
    },
    /// Rotates or flips the selection about its middle.
    Turn(Turn),
    /// Steps the selected cells by one generation, as if nothing were around them.
    Advance,
    /// Steps the cells outside the selection by one generation, as if the selection were empty.
    AdvanceOutside,
    /// Puts the selected live cells in a marked state of the History rule (a state that highlights a cell without
    /// changing how it evolves), or unmarks them if all are marked already. A two-state rule is first changed to its
    /// History form.
    Mark,
    /// Shrinks the selection to the smallest rectangle that holds its cells.
    Shrink,
    /// Asks for a copy of the selected cells, to show while they are dragged. [`crate::Event::Lifted`] is the answer.
    Lift,
    /// Moves the selected cells, so that the selection's top left corner is at this cell.
    MoveTo(BigPoint),
    /// Moves the selected cells by this offset. Consecutive nudges are undone together.
    Nudge(Point),
    /// Moves the selected cells by exactly this offset. It is refused if that would change their parity.
    Shift(BigPoint),
    /// Turns each selected cell from state s to the rule's highest state less s.
    Invert,
    /// Fills the selection with copies of the pattern in it.
    Tile {
        /// The columns and the rows between two copies.
        gap: [u32; 2],
    },
}

/// A change to the LifeViewer script in the pattern's comments. Annotations are numbered as the script lists them.
#[derive(Clone, Debug)]
pub enum ScriptEdit {
    /// Adds a label, an arrow or a line.
    Add(Annotation),
    /// Puts this annotation in place of the one with this number.
    Replace(usize, Annotation),
    /// Removes the annotation with this number.
    Remove(usize),
    /// Makes the pattern open with this view of the present generation, and at this speed.
    SetOpening(Opening),
}

/// All that a user can do to a document.
pub enum Command {
    /// Opens a pattern in place of the board and its undo history. Any run that is under way is stopped.
    Open(PatternSource),
    /// Opens the autosaved board that an earlier run of the program left unsaved.
    Recover(Recovery),
    /// Opens a board that has been read already, such as one that [`crate::Event::Postponed`] held back.
    Install(Box<Prepared>),
    /// Saves to a file that the user has chosen. With `None` it saves to the board's own file, or sends
    /// [`crate::Event::Doubt`] if the user must be asked first. During a run long enough to show its progress, it saves
    /// the generation reached so far.
    Save(Option<PathBuf>),
    /// Removes the autosave, because the user has discarded the unsaved edits. This command skips the queue.
    Abandon,

    /// Steps the board at the chosen speed until it is paused or stopped.
    Play,
    /// Ends playing. Unlike `Stop`, this waits in the queue of commands, and leaves background work running.
    Pause,
    /// Starts to play. If the board is playing already, pauses once the present step (of the step size) is complete.
    PlayOrPause,
    /// Starts to play backwards, which needs a reversible rule. If the board is doing so already, pauses.
    PlayBackwards,
    /// Ends playing, any long run, and any background work except saving and exporting. This command skips the queue.
    Stop,
    /// Cancels any export that is under way. This command skips the queue.
    CancelExport,
    /// Sets the speed of play, without starting or ending play.
    SetSpeed(Speed),
    /// Changes the speed of play to the next of [`Speed::levels`]: faster for 1, slower for −1.
    ShiftSpeed(isize),
    /// Sets how many generations make one step, for play and for `Stride`.
    SetStepSize(StepSize),
    /// Advances the board by one generation.
    Step,
    /// Moves the board forward or back by the step size. With a step size of 1, it moves by as many generations as play
    /// does between two pictures.
    Stride {
        /// `true` goes to a later generation. `false` goes back, as [`Command::StepBack`] does.
        forward: bool,
    },
    /// Advances the board by this many generations.
    Run(BigUint),
    /// Goes back one generation: through the history, and where that ends, by the inverse of a reversible rule.
    StepBack,
    /// Takes the board to this generation, which may be earlier or later.
    GoTo(BigInt),
    /// Takes the board to this count of steps while the user drags the timeline. All the scrubs up to a `Finish` are
    /// undone together, and a queued scrub is dropped when a newer one follows it.
    Scrub(BigUint),
    /// Takes the board back to the first generation of its history.
    Reset,
    /// Takes back the latest edit or move through time, if there is one.
    Undo,
    /// Does again what was last undone, if anything.
    Redo,

    /// Paints a straight line. All the strokes up to a `Finish` are undone together.
    Stroke(BrushStroke),
    /// Ends a series of `Stroke` or `Scrub` commands, so that the next change gets its own undo entry.
    Finish,
    /// Erases this cell if it has the state that the brush draws, and otherwise draws it in that state.
    Toggle(BigPoint),
    /// Draws over the region of like cells around this one, or erases it if it has the state that the brush draws. The
    /// region stays within the selection, if that holds the cell.
    FloodFill(BigPoint),
    /// Chooses the cell state that the brush draws.
    SetPen(u8),
    /// Makes the brush draw in the state that this cell has, like an eyedropper.
    Pick(BigPoint),
    /// Selects the part of this area that is on the board. `None` removes the selection.
    Select(Option<Bounds>),
    /// Selects the smallest rectangle that holds the pattern, or nothing on an empty board.
    SelectAll,
    /// Acts on the selection. The command is refused if nothing is selected.
    Selection(Selected),
    /// Reads a pattern to paste, and answers with [`crate::Event::Clip`].
    ReadClip(PatternSource),
    /// Pastes copied cells onto the board. The command is refused if they would lie wholly off the board.
    Paste(PlacedPaste),
    /// Copies the selection, or the whole board if nothing is selected. The pattern's name and comments go with it only
    /// if that is all of the pattern.
    CopyDescribed,
    /// Changes the pattern's script, as one step of undo.
    EditScript(Vec<ScriptEdit>),
    /// Sets the pattern's name and comments. Consecutive `Describe` commands are undone together.
    Describe {
        /// The pattern's new name. `None` leaves the pattern with no name.
        name: Option<String>,
        /// The new comments, one string for each line. They replace all the old comments.
        comments: Vec<String>,
    },
    /// Replaces all the board's cells by the result of applying a function to them.
    Transform(Transform),
    /// Replaces the board by an empty board of the same shape and rule, at generation 0.
    Clear,
    /// Replaces the board by a random one of the same shape and rule, at generation 0.
    Random {
        /// The chance that a cell is live, from 0 to 1.
        density: f64,
        /// The same seed and density give the same cells.
        seed: u64,
    },
    /// Changes the rule from this generation on. Each cell's state is converted to the matching state of the new rule.
    SetRule(Rule),
    /// Changes to the rule that this text gives, as a notation, a name or a path. Any rule file is read in the
    /// background.
    FindRule(String),
    /// Switches a two-state rule to its History form, which also shows where cells have lived, or switches back.
    ToggleHistory,
    /// Moves the pattern to a board of another size or topology. A pattern that is too large is cropped to its middle.
    SetBoard(Topology),
    /// Starts to count the generations in which this cell is live, from the present generation on. `None` stops
    /// counting.
    Track(Option<Point>),
    /// Carries out an edit that the board's own file asks for, such as a puzzle's fold. The edit does not count as
    /// unsaved work, and it adds 1 to [`super::DocumentStatus::stage`].
    Stage(Box<Command>),
    /// Replaces the board by a pattern that was made elsewhere, as by a script. This can be undone. Unless `is_new`,
    /// the document stays linked to its file.
    Adopt {
        /// The new board, with its name and comments.
        pattern: Box<Pattern>,
        /// What the undo list calls the change.
        label: &'static str,
        /// Whether the pattern is an unrelated one, as opposed to a later version of the present board.
        is_new: bool,
    },
    /// With a name, makes all the commands that follow a single undo entry of that name. `Group(None)`, an undo or a
    /// redo ends the group.
    Group(Option<&'static str>),
    /// Runs a function on the document's thread, and sends the function's result to the caller.
    Call(Call),

    /// Moves the board to this engine, which later boards use too. If the engine cannot hold the board, nothing
    /// changes.
    SetEngine(EngineKind),
    /// Turns on or off the recording of trails: the age and activity of cells, and where cells have ever lived.
    KeepTrails(bool),
    /// Sets the bytes of memory that the undo history may take. This command skips the queue.
    SetHistoryBudget(u64),
    /// Sets the number by which the board is known while it has no name.
    SetNumber(usize),
    /// Frees caches that only make stepping faster. It is sent when the board goes out of sight.
    Rest,
    /// Asks for forecasts of what a paste or a move would lead to. `None` ends them. This command skips the queue.
    Foresee(Option<Prospect>),
    /// Says which part of the board the window shows, and so what to take pictures of. This command skips the queue.
    Watch(Viewport),
    /// Gives the document a new GPU device in place of one that was lost. This command skips the queue.
    SetDevice(Gpu),

    /// Finds the next separate group of cells after the group in this area, and answers with [`crate::Event::Cluster`].
    NextCluster(Bounds),
    /// Finds out what the selected cells are (an oscillator, say), or what the whole board is if nothing is selected.
    Identify,
    /// Finds out whether the selection is a spaceship and how it moves, and answers with [`crate::Event::Ship`].
    FindShip,
    /// Writes a picture of the board as a PNG, or as a GIF if `animation` is given.
    Export {
        /// What is drawn, how, and at what size.
        shot: Shot,
        /// The generations to animate, starting at the present one, which are stepped on a copy of the board. `None`
        /// for a still picture.
        animation: Option<Animation>,
        /// The user's own colours for the cells, if any.
        colours: Option<CellColours>,
        /// The file to write. Any file of that name is replaced.
        file: PathBuf,
    },
    /// Writes the population graph as CSV.
    ExportSeries(PathBuf),
    /// Writes a file that the window has made ready, such as a census, as an export that quitting waits for.
    ExportBytes {
        /// The file to write. Any file of that name is replaced.
        file: PathBuf,
        /// All that the file is to hold.
        bytes: Arc<[u8]>,
    },
}

/// The class of a command, which decides how it is queued, whether it is shown as work, and whether Stop drops it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// The command is carried out on arrival, ahead of all queued commands.
    Urgent,
    /// The command replaces the board, so any play or run is stopped as soon as the command arrives.
    Opens,
    /// The command moves the board through time. Stop removes such commands from the queue.
    Moves,
    /// The command writes a file, and the program waits for that before it quits.
    Writes,
    /// The command is one of a rapid series, such as brush strokes, and is too short to be shown as work in progress.
    Quick,
    /// The command waits in the queue, and is shown as work in progress if it takes a while.
    Other,
}

impl Command {
    /// How the command is queued, shown and stopped.
    #[rustfmt::skip]
    pub fn kind(&self) -> Kind {
        use Command::*;
        match self {
            Watch(_) | Stop | CancelExport | SetDevice(_) | Abandon | SetHistoryBudget(_) | Foresee(_) | Rest
            | SetNumber(_) => Kind::Urgent,
            Open(_) | Recover(_) | Install(_) => Kind::Opens,
            Play | PlayOrPause | Step | Run(_) | StepBack | GoTo(_) | Scrub(_) | Reset | Undo | Redo
            | PlayBackwards | Stride { .. } => Kind::Moves,
            Save(_) | Export { .. } | ExportSeries(_) | ExportBytes { .. } => Kind::Writes,
            Stroke(_) | Finish | SetSpeed(_) | SetPen(_) | Pick(_) | Group(_) | Describe { .. } | Adopt { .. }
            | EditScript(_) => Kind::Quick,
            Call(call) => call.kind,
            Pause | ShiftSpeed(_) | Toggle(_) | Select(_) | SelectAll | Selection(_) | ReadClip(_) | Paste(_)
            | Transform(_) | Clear | Random { .. } | SetRule(_) | SetBoard(_) | Track(_) | Stage(_) | SetEngine(_)
            | KeepTrails(_) | NextCluster(_) | Identify | FindRule(_) | SetStepSize(_) | CopyDescribed | FindShip
            | ToggleHistory | FloodFill(_) => Kind::Other,
        }
    }

    /// A copy with which to retry the command after a GPU fault. It is `None` except for the commands that read or
    /// change the board as soon as they are carried out.
    #[rustfmt::skip]
    pub(super) fn copy(&self) -> Option<Self> {
        use Command::*;
        Some(match self {
            Save(file) => Save(file.clone()),
            Step => Step,
            Stroke(stroke) => Stroke(stroke.clone()),
            Toggle(cell) => Toggle(cell.clone()),
            FloodFill(cell) => FloodFill(cell.clone()),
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
            Export { shot, animation, colours, file } => {
                Export { shot: shot.clone(), animation: animation.clone(), colours: *colours, file: file.clone() }
            }
            SetNumber(_) => return None,
            Open(_) | Recover(_) | Install(_) | Abandon | Play | Pause | PlayOrPause | Stop | CancelExport | SetSpeed(_)
            | ShiftSpeed(_) | Run(_) | StepBack | GoTo(_) | Scrub(_) | Reset | Undo | Redo | Finish | Select(_)
            | ReadClip(_) | Clear | Random { .. } | Group(_) | SetEngine(_) | KeepTrails(_) | SetHistoryBudget(_)
            | Watch(_) | SetDevice(_) | ExportSeries(_) | FindRule(_) | SetPen(_) | SetStepSize(_) | Rest
            | Stride { .. } | Describe { .. } | Foresee(_) | PlayBackwards | ExportBytes { .. }
            | EditScript(_) => return None,
        })
    }
}

/// What a call (a function run on the document's thread) needs from the worker. It hides the worker's type from calls.
pub(crate) trait CallTarget {
    fn board(&self) -> &UndoableBoard;
    fn board_mut(&mut self) -> &mut UndoableBoard;
    fn copy_pattern(&mut self) -> Result<Pattern, DocumentError>;
    fn execute_now(&mut self, command: Command) -> Result<(), DocumentError>;
}

/// The access to the board that a function gets when it is run on the document's thread.
pub struct CallAccess<'a>(&'a mut dyn CallTarget);

impl CallAccess<'_> {
    /// The pattern's name, comments and puzzle, and how many of the edits that its file asks for ([`Command::Stage`])
    /// have been made.
    pub fn stage(&self) -> (&About, usize) {
        (self.0.board().about(), self.0.board().era_state().stage)
    }

    /// The board's rule, topology and generation.
    pub fn setting(&self) -> &Setting {
        self.0.board().setting()
    }

    /// An id that changes with each edit of the board.
    pub fn era(&self) -> u64 {
        self.0.board().here().era
    }

    /// The area that is selected, if any.
    pub fn selection(&self) -> Option<&Bounds> {
        self.0.board().selection.as_ref()
    }

    /// The cells inside `area`, with coordinates relative to its top left corner.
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

    /// The selected cells as a pattern alone on the plane. Fails if nothing is selected.
    pub fn selected(&mut self) -> Result<Pattern, DocumentError> {
        Ok(self.0.board_mut().planner().isolated()?.0)
    }

    /// Carries out a command now, ahead of the queue. A run, a seek or an undo is only started, and goes on afterwards.
    pub fn execute(&mut self, command: Command) -> Result<(), DocumentError> {
        self.0.execute_now(command)
    }
}

/// The channel on which the result of a `Call` arrives. It is disconnected if the document is closed first.
pub type CallReply<T> = Receiver<Result<T, DocumentError>>;

type CallFn = dyn Fn(&mut dyn CallTarget) -> Result<(), DocumentError> + Send + Sync;

/// A function for [`Command::Call`] to run on the document's thread. If the GPU fails before the function has changed
/// the board, the function is run again on the CPU.
#[derive(Clone)]
pub struct Call {
    pub(super) work: Arc<CallFn>,
    pub(super) kind: Kind,
}

impl Call {
    /// Wraps `work` as a call to run on the document's thread, and returns it with the channel on which its result
    /// arrives. If that channel has been dropped, an error from `work` is shown to the user like any command's error.
    pub fn new<T: Send + 'static>(
        work: impl Fn(&mut CallAccess<'_>) -> Result<T, DocumentError> + Send + Sync + 'static,
    ) -> (Self, CallReply<T>) {
        let (answer, reply) = mpsc::channel();
        let call = move |worker: &mut dyn CallTarget| {
            let position_on_gpu =
                (worker.board().current.engine.kind() == EngineKind::Gpu).then(|| worker.board().here().clone());
            // If `work` fails by a GPU fault that left the board unchanged, return the fault to the document's thread,
            // which runs `work` again on the CPU. Send any other result to the caller.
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

    /// Gives this call the `Kind` of `command`, so that it is queued, shown and stopped as that command would be.
    pub fn in_place_of(self, command: &Command) -> Self {
        Self { kind: command.kind(), ..self }
    }
}
