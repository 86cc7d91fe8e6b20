//! A sheet to fold. While its file has folds left, Step and Play make those, as ordinary edits of the document.

use std::sync::mpsc::TryRecvError;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use num_bigint::BigUint;

use crate::document::{About, Access, Call, Command, Document, DocumentError, Kind, Reply, Status};
use crate::format::{Fold, Puzzle};
use crate::tasks::read_letters;

/// The time for which each fold stays in view during play.
const FOLD_TIME: Duration = Duration::from_millis(700);
/// A sheet of more dots than this is not read as letters.
const MOST_READ: u32 = 10_000;

fn fold_after((about, stage): (&About, usize)) -> Option<Fold> {
    if let Some(Puzzle::Fold(folds)) = &about.puzzle { folds.get(stage).copied() } else { None }
}

pub(super) fn next_fold(status: &Status) -> Option<Fold> {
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

/// Does `work` with the next fold, or the `plain` command if there is none. The document decides which, since the
/// status may lag behind quick keys.
fn with_fold(
    plain: impl Fn() -> Command + Send + Sync + 'static,
    work: impl Fn(&mut Access<'_>, Fold) -> Result<(), DocumentError> + Send + Sync + 'static,
) -> Command {
    let model = plain();
    let decide = move |board: &mut Access<'_>| match fold_after(board.stage()) {
        Some(fold) => work(board, fold),
        None => board.execute(plain()),
    };
    Command::Call(Call::new(decide).0.in_place_of(&model))
}

fn make(board: &mut Access<'_>, fold: Fold) -> Result<(), DocumentError> {
    board.execute(Command::Stage(Command::Fold(fold).into()))
}

#[derive(Default)]
pub(super) struct Sheet {
    clock: Clock,
    /// What it spells, once all its folds are made.
    pub letters: Option<String>,
    /// The era and generation that were last read, and the answer until it has come.
    read: (u64, BigUint),
    reply: Option<Reply<Option<String>>>,
}

impl Sheet {
    pub fn is_playing(&self) -> bool {
        self.clock.due().is_some()
    }

    /// What `command` means for this board.
    pub fn interpret(&mut self, command: Command, status: &Status) -> Command {
        let stops =
            matches!(command.kind(), Kind::Moves | Kind::Opens) || matches!(command, Command::Pause | Command::Stop);
        let (was_playing, clock) = (self.clock.due().take_if(|_| stops).is_some(), self.clock.clone());
        match command {
            _ if !matches!(status.about.puzzle, Some(Puzzle::Fold(_))) => command,
            Command::Step => with_fold(
                || Command::Step,
                |board, fold| board.execute(Command::Pause).and_then(|()| make(board, fold)),
            ),
            Command::Fold(own) => with_fold(
                move || Command::Fold(own),
                move |board, fold| if fold == own { make(board, fold) } else { board.execute(Command::Fold(own)) },
            ),
            Command::PlayOrPause => with_fold(
                || Command::PlayOrPause,
                move |board, _| {
                    *clock.due() = (!was_playing).then(Instant::now);
                    board.execute(Command::Pause)
                },
            ),
            command => command,
        }
    }

    /// Makes a fold that is due, and reads a sheet that has none left.
    pub fn update(&mut self, document: &Document, status: &Status, context: &egui::Context) {
        let is_legible = status.stage > 0 && next_fold(status).is_none() && status.census.differing < MOST_READ.into();
        let (mut due, clock) = (self.clock.due(), self.clock.clone());
        *due = due.filter(|_| next_fold(status).is_some());
        if due.is_some_and(|due| due <= Instant::now()) {
            *due = Some(Instant::now() + FOLD_TIME);
            document.send(with_fold(
                || Command::Pause,
                move |board, fold| make(board, fold).inspect_err(|_| *clock.due() = None),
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
