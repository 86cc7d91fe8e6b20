//! A sheet to fold. Step and Play make its file's folds, as ordinary edits of the document. Its dots never evolve.

use std::sync::mpsc::TryRecvError;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use glidefield_document::{
    About, Call, CallAccess, CallReply, Command, Document, DocumentError, DocumentStatus, Kind, Transform,
};
use glidefield_format::{Fold, Puzzle};
use glidefield_tasks::read_letters;
use num_bigint::BigUint;

/// The time between two folds, while a paper folding puzzle plays.
const FOLD_TIME: Duration = Duration::from_millis(700);
/// The finished board of a paper folding puzzle is not read as letters if it has this many live cells or more.
const MOST_READ: u32 = 10_000;

const ALL_FOLDED: &str = "every fold is made; to run these dots under a rule, copy them to a new tab";
const NO_GENERATIONS: &str =
    "a sheet has folds, and no generations; to run its dots under a rule, copy them to a new tab";

/// The next fold of a paper folding puzzle, once `stage` of its folds have been made. `None` if all are made, or if
/// `about` describes no such puzzle.
fn fold_after((about, stage): (&About, usize)) -> Option<Fold> {
    if let Some(Puzzle::Fold(folds)) = &about.puzzle { folds.get(stage).copied() } else { None }
}

/// The next fold that the board's paper folding puzzle asks for. `None` if all are made, or if the board is no such
/// puzzle.
pub(super) fn next_fold(status: &DocumentStatus) -> Option<Fold> {
    fold_after((&status.about, status.stage))
}

/// The time at which the next fold is due while a paper folding puzzle plays, or `None` while it is paused. It is
/// shared with the document's thread, which starts play, and ends play if a fold fails.
#[derive(Clone, Default)]
struct Clock(Arc<Mutex<Option<Instant>>>);

impl Clock {
    fn due(&self) -> MutexGuard<'_, Option<Instant>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Makes a command that depends on whether the board is a paper folding puzzle. If so, it runs `work` with the next
/// fold, or with `None` if all are made. If not, it runs the command that `plain` makes. The choice is made on the
/// document's thread, since the window's status may lag behind quick keys.
fn with_fold(
    plain: impl Fn() -> Command + Send + Sync + 'static,
    work: impl Fn(&mut CallAccess<'_>, Option<Fold>) -> Result<(), DocumentError> + Send + Sync + 'static,
) -> Command {
    let model = plain();
    let decide = move |board: &mut CallAccess<'_>| match board.stage().0.puzzle {
        Some(Puzzle::Fold(_)) => work(board, fold_after(board.stage())),
        _ => board.execute(plain()),
    };
    let (call, _) = Call::new(decide);
    Command::Call(call.in_place_of(&model))
}

/// Folds the board along `fold` as the next step of its paper folding puzzle. The fold counts towards the puzzle's
/// progress, and is not an unsaved change.
fn make(board: &mut CallAccess<'_>, fold: Fold) -> Result<(), DocumentError> {
    board.execute(Command::Stage(folding(fold).into()))
}

/// The command that folds the board's cells along `fold`, as an ordinary edit.
fn folding(fold: Fold) -> Command {
    Command::Transform(Transform::new("Fold", move |cells| glidefield_tasks::fold(cells, fold)))
}

/// The command for the fold `own`, which the user has chosen. If the board is a paper folding puzzle whose next fold is
/// the same, it counts as that step of the puzzle. Otherwise it is an ordinary edit.
pub(super) fn fold_by_hand(own: Fold) -> Command {
    with_fold(
        move || folding(own),
        move |board, next| if next == Some(own) { make(board, own) } else { board.execute(folding(own)) },
    )
}

/// What Step does on a paper folding puzzle: pauses, and makes the next `fold`. Fails if `fold` is `None`, which means
/// that all are made.
fn step(board: &mut CallAccess<'_>, fold: Option<Fold>) -> Result<(), DocumentError> {
    board.execute(Command::Pause)?;
    make(board, fold.ok_or(DocumentError::Refused(ALL_FOLDED))?)
}

/// A tab's state for a paper folding puzzle: the timer that plays the folds, and the letters that the board's live
/// cells end up spelling.
#[derive(Default)]
pub(super) struct Sheet {
    clock: Clock,
    /// The letters that the board's live cells spell, once all the folds of a paper folding puzzle are made.
    pub letters: Option<String>,
    /// The board's `era` (a number that changes with every edit) when the shapes of its live cells were last read as
    /// letters, which are the answer to a paper folding puzzle.
    read_era: u64,
    /// The board's generation when the shapes of its live cells were last read as letters, which are the answer to a
    /// paper folding puzzle.
    read_generation: BigUint,
    /// The channel on which the document will send the letters that the board's live cells spell, while a reading is
    /// pending.
    reply: Option<CallReply<Option<String>>>,
}

impl Sheet {
    pub(crate) fn is_playing(&self) -> bool {
        self.clock.due().is_some()
    }

    /// Translates `command` for a board that is a paper folding puzzle: Step and Play make folds, and going to a later
    /// generation is refused. On any other board the command is returned unchanged. A command that pauses, moves in
    /// time or opens a board also ends the playing of folds.
    pub(crate) fn interpret(&mut self, command: Command, status: &DocumentStatus) -> Command {
        let stops =
            matches!(command.kind(), Kind::Moves | Kind::Opens) || matches!(command, Command::Pause | Command::Stop);
        // `self.clock` holds the time of the next fold while a paper folding puzzle plays. Clearing that time ends the
        // play.
        let was_playing = self.clock.due().take_if(|_| stops).is_some();
        let clock = self.clock.clone();
        if !matches!(status.about.puzzle, Some(Puzzle::Fold(_))) {
            return command;
        }
        match command {
            Command::Step => with_fold(|| Command::Step, step),
            Command::Stride { forward: true } => with_fold(|| Command::Stride { forward: true }, step),
            Command::GoTo(generation) if generation > status.setting.signed_generation() => {
                with_fold(move || Command::GoTo(generation.clone()), |_, _| Err(DocumentError::Refused(NO_GENERATIONS)))
            }
            Command::PlayOrPause => with_fold(
                || Command::PlayOrPause,
                move |board, fold| {
                    if fold.is_none() && !was_playing {
                        return Err(DocumentError::Refused(ALL_FOLDED));
                    }
                    *clock.due() = (!was_playing).then(Instant::now);
                    board.execute(Command::Pause)
                },
            ),
            command => command,
        }
    }

    /// Advances a paper folding puzzle for this frame: makes the next fold if it is due, and reads the shapes of the
    /// live cells as letters once no fold is left.
    pub(crate) fn update(&mut self, document: &Document, status: &DocumentStatus, context: &egui::Context) {
        self.fold_if_due(document, status, context);
        self.update_letters(document, status);
    }

    /// While a paper folding puzzle plays, makes its next fold if the time has come, and asks for a frame when the one
    /// after is due. Play ends when no fold is left or a fold fails.
    fn fold_if_due(&self, document: &Document, status: &DocumentStatus, context: &egui::Context) {
        let mut due = self.clock.due();
        let clock = self.clock.clone();
        *due = due.filter(|_| next_fold(status).is_some());
        if due.is_some_and(|due| due <= Instant::now()) {
            *due = Some(Instant::now() + FOLD_TIME);
            document.send(with_fold(
                || Command::Pause,
                move |board, fold| fold.map_or(Ok(()), |fold| make(board, fold)).inspect_err(|_| *clock.due() = None),
            ));
        }
        if let Some(due) = *due {
            context.request_repaint_after(due.saturating_duration_since(Instant::now()));
        }
    }

    /// Keeps `self.letters` up to date. Once every fold of a paper folding puzzle is made, asks the document to read
    /// the shapes of the live cells as letters, and again whenever the board changes. Until then there are no letters.
    /// A board of `MOST_READ` live cells or more is not read.
    fn update_letters(&mut self, document: &Document, status: &DocumentStatus) {
        // `status.stage` is the number of the puzzle's folds that have been made. `census.differing` is the number of
        // live cells.
        let is_legible = status.stage > 0 && next_fold(status).is_none() && status.census.differing < MOST_READ.into();

        if !is_legible {
            self.letters = None;
            self.read_era = 0;
            self.read_generation = BigUint::ZERO;
            self.reply = None;
        } else if let Some(reply) = self.reply.take() {
            match reply.try_recv() {
                Err(TryRecvError::Empty) => self.reply = Some(reply),
                answer => {
                    self.letters = answer.ok().and_then(|read| read.inspect_err(|why| log::warn!("{why}")).ok()?)
                }
            }
        }
        // `era` is an id that changes with every edit of the board.
        let is_read = self.read_era == status.era && self.read_generation == status.setting.generation;
        if is_legible && self.reply.is_none() && !is_read {
            self.reply = Some(document.call(|board| Ok(read_letters(&*board.pattern()?.body.cells()?))));
            self.read_era = status.era;
            self.read_generation = status.setting.generation.clone();
        }
    }
}
