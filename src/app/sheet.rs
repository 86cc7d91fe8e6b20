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
    Command::Call(Call::new(decide).0.in_place_of(&model))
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
    /// The era and generation that were last read, and the answer until it has come.
    read: (u64, BigUint),
    reply: Option<CallReply<Option<String>>>,
}

impl Sheet {
    pub(crate) fn is_playing(&self) -> bool {
        self.clock.due().is_some()
    }

    /// What `command` means for this board.
    pub(crate) fn interpret(&mut self, command: Command, status: &DocumentStatus) -> Command {
        let stops =
            matches!(command.kind(), Kind::Moves | Kind::Opens) || matches!(command, Command::Pause | Command::Stop);
        let (was_playing, clock) = (self.clock.due().take_if(|_| stops).is_some(), self.clock.clone());
        match command {
            _ if !matches!(status.about.puzzle, Some(Puzzle::Fold(_))) => command,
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
        let is_legible = status.stage > 0 && next_fold(status).is_none() && status.census.differing < MOST_READ.into();
        let (mut due, clock) = (self.clock.due(), self.clock.clone());
        *due = due.filter(|_| next_fold(status).is_some());
        if due.is_some_and(|due| due <= Instant::now()) {
            *due = Some(Instant::now() + FOLD_TIME);
            document.send(with_fold(
                || Command::Pause,
                move |board, fold| fold.map_or(Ok(()), |fold| make(board, fold)).inspect_err(|_| *clock.due() = None),
            ));
        }
        due.inspect(|due| context.request_repaint_after(due.saturating_duration_since(Instant::now())));
        drop(due);

        if !is_legible {
            (self.letters, self.read, self.reply) = Default::default();
        } else if let Some(reply) = self.reply.take() {
            match reply.try_recv() {
                Err(TryRecvError::Empty) => self.reply = Some(reply),
                answer => {
                    self.letters = answer.ok().and_then(|read| read.inspect_err(|why| log::warn!("{why}")).ok()?)
                }
            }
        }
        let board = (status.era, status.setting.generation.clone());
        if is_legible && self.reply.is_none() && self.read != board {
            self.reply = Some(document.call(|board| Ok(read_letters(&*board.pattern()?.body.cells()?))));
            self.read = board;
        }
    }
}
