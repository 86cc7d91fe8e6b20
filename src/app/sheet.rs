//! A sheet to fold. While its file has folds left, Step and Play make those, as ordinary edits of the document.

use std::sync::mpsc::TryRecvError;
use std::time::{Duration, Instant};

use num_bigint::BigUint;

use crate::document::{About, Access, Call, Command, Document, Kind, Reply, Status};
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

/// Makes the next fold, or `otherwise` something else. The document decides, since the status may lag behind quick keys.
fn fold_or(only: Option<Fold>, otherwise: impl Fn() -> Command + Send + Sync + 'static) -> Command {
    let decide = move |board: &mut Access<'_>| match fold_after(board.stage()) {
        Some(fold) if only.is_none_or(|only| only == fold) => board.execute(Command::Stage(Command::Fold(fold).into())),
        _ => board.execute(otherwise()),
    };
    Command::Call(Call::new(decide).0)
}

#[derive(Default)]
pub(super) struct Sheet {
    /// When the next fold is made, during play.
    pub due: Option<Instant>,
    /// What it spells, once all its folds are made.
    pub letters: Option<String>,
    /// The era and generation that were last read, and the answer until it has come.
    read: (u64, BigUint),
    reply: Option<Reply<Option<String>>>,
}

impl Sheet {
    /// What `command` means for this board.
    pub fn interpret(&mut self, command: Command, status: &Status) -> Command {
        let stops =
            matches!(command.kind(), Kind::Moves | Kind::Opens) || matches!(command, Command::Pause | Command::Stop);
        let was_playing = self.due.take_if(|_| stops).is_some();
        match command {
            _ if !matches!(status.about.puzzle, Some(Puzzle::Fold(_))) => command,
            Command::Step => fold_or(None, || Command::Step),
            Command::Fold(fold) => fold_or(Some(fold), move || Command::Fold(fold)),
            Command::PlayOrPause if next_fold(status).is_some() => {
                self.due = (!was_playing).then(Instant::now);
                Command::Pause
            }
            command => command,
        }
    }

    /// Makes a fold that is due, and reads a sheet that has none left.
    pub fn update(&mut self, document: &Document, status: &Status, context: &egui::Context) {
        let is_legible = status.stage > 0 && next_fold(status).is_none() && status.census.differing < MOST_READ.into();
        self.due = self.due.filter(|_| next_fold(status).is_some());
        if self.due.is_some_and(|due| due <= Instant::now()) {
            document.send(fold_or(None, || Command::Pause));
            self.due = Some(Instant::now() + FOLD_TIME);
        }
        self.due.inspect(|due| context.request_repaint_after(due.saturating_duration_since(Instant::now())));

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
