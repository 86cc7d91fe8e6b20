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

/// The time for which each fold stays in view during play.
const FOLD_TIME: Duration = Duration::from_millis(700);
/// A sheet of more dots than this is not read as letters.
const MOST_READ: u32 = 10_000;

const ALL_FOLDED: &str = "every fold is made; to run these dots under a rule, copy them to a new tab";
const NO_GENERATIONS: &str =
    "a sheet has folds, and no generations; to run its dots under a rule, copy them to a new tab";

fn fold_after((about, stage): (&About, usize)) -> Option<Fold> {
    if let Some(Puzzle::Fold(folds)) = &about.puzzle { folds.get(stage).copied() } else { None }
}

pub(super) fn next_fold(status: &DocumentStatus) -> Option<Fold> {
    fold_after((&status.about, status.stage))
}

/// When the next fold is made, during play. The document's thread starts play, and ends it if a fold fails.
#[derive(Clone, Default)]
struct Clock(Arc<Mutex<Option<Instant>>>);

impl Clock {
    fn due(&self) -> MutexGuard<'_, Option<Instant>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Does `work` with the next fold, if there is one, in place of the `plain` command. The document decides whether the
/// board is still a sheet, and which fold is next, since the status may lag behind quick keys.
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

fn make(board: &mut CallAccess<'_>, fold: Fold) -> Result<(), DocumentError> {
    board.execute(Command::Stage(folding(fold).into()))
}

fn folding(fold: Fold) -> Command {
    Command::Transform(Transform::new("Fold", move |cells| glidefield_tasks::fold(cells, fold)))
}

/// A fold that the user has chosen. If it is the one that a sheet asks for next, it counts as that.
pub(super) fn fold_by_hand(own: Fold) -> Command {
    with_fold(
        move || folding(own),
        move |board, next| if next == Some(own) { make(board, own) } else { board.execute(folding(own)) },
    )
}

fn step(board: &mut CallAccess<'_>, fold: Option<Fold>) -> Result<(), DocumentError> {
    board.execute(Command::Pause)?;
    make(board, fold.ok_or(DocumentError::Refused(ALL_FOLDED))?)
}

#[derive(Default)]
pub(super) struct Sheet {
    clock: Clock,
    /// What it spells, once all its folds are made.
    pub letters: Option<String>,
    /// The era and generation of the board that was last read as letters.
    read_era: u64,
    read_generation: BigUint,
    /// The answer to that reading, until it has come.
    reply: Option<CallReply<Option<String>>>,
}

impl Sheet {
    pub(crate) fn is_playing(&self) -> bool {
        self.clock.due().is_some()
    }

    /// Translates `command` for a sheet, on which Step and Play make folds. On any other board it is unchanged.
    pub(crate) fn interpret(&mut self, command: Command, status: &DocumentStatus) -> Command {
        let stops =
            matches!(command.kind(), Kind::Moves | Kind::Opens) || matches!(command, Command::Pause | Command::Stop);
        let was_playing = self.clock.due().take_if(|_| stops).is_some();
        let clock = self.clock.clone();
        if !matches!(status.about.puzzle, Some(Puzzle::Fold(_))) {
            return command;
        }
        match command {
            Command::Step => with_fold(|| Command::Step, step),
            Command::Stride { forward: true } => with_fold(|| Command::Stride { forward: true }, step),
            Command::GoTo(generation) if generation > status.setting.generation => {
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

    /// Makes a fold that is due, and reads a sheet that has none left.
    pub(crate) fn update(&mut self, document: &Document, status: &DocumentStatus, context: &egui::Context) {
        self.fold_if_due(document, status, context);
        self.update_letters(document, status);
    }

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

    /// Asks the document to read the dots as letters once every fold is made, and takes in its answer.
    fn update_letters(&mut self, document: &Document, status: &DocumentStatus) {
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
        let is_read = self.read_era == status.era && self.read_generation == status.setting.generation;
        if is_legible && self.reply.is_none() && !is_read {
            self.reply = Some(document.call(|board| Ok(read_letters(&*board.pattern()?.body.cells()?))));
            self.read_era = status.era;
            self.read_generation = status.setting.generation.clone();
        }
    }
}
