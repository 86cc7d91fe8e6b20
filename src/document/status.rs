//! What the window knows of a document.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Instant;

use glidefield_engine::EngineKind;
use glidefield_format::Puzzle;
use glidefield_model::{Bounds, Point, Setting};
use glidefield_render::Picture;
use num_bigint::BigUint;

use crate::calendar::Calendar;
use crate::file::{Doubt, FileOrigin, file_name};
use crate::forecast::Forecast;
use crate::pace::{Speed, StepSize};
use crate::series::Series;

/// A pattern's name, comments and puzzle, as its file gave them or the user has edited them.
#[derive(Clone, Debug, Default)]
pub struct About {
    /// The pattern's own title, which need not be that of its file.
    pub name: Option<String>,
    /// The pattern's comments, one string for each line, without the file format's comment marks.
    pub comments: Vec<String>,
    /// The question that the file asks, if it is a puzzle's input.
    pub puzzle: Option<Puzzle>,
}

/// A snapshot of all that the window shows of a document.
#[derive(Clone, Debug, Default)]
pub struct DocumentStatus {
    /// The board's rule, topology, generation and background. The rule is always the one that runs forwards.
    pub setting: Setting,
    /// The board's population and bounds. On a large board that is running, they may be some generations old.
    pub census: BoardCounts,
    /// Whether the counts in `census` are out of date, as during a replay, and so should not be shown.
    pub counting: bool,
    /// The latest picture of the [watched view](super::Viewport::view), if there is one.
    pub picture: Option<Arc<Picture>>,
    /// The pattern's bounds when `picture` was taken, if the view was asked to show the whole pattern.
    pub pictured: Option<Bounds>,
    /// A small picture of the whole pattern, if the window has asked for one.
    pub overview: Option<Arc<Picture>>,
    /// How many times the GPU device has been replaced. The pictures in this status belong to the latest device.
    pub device: u32,
    /// The population over time. It is shared with the document, and so goes on changing.
    pub series: Series,
    /// The selected rectangle, in the board's cells.
    pub selection: Option<Bounds>,
    /// The latest forecast of what a paste or a move would lead to, in answer to [`super::Command::Foresee`].
    pub forecast: Option<Arc<Forecast>>,

    /// The cell state that the brush draws.
    pub pen: u8,
    /// The name, comments and puzzle, as the file gave them or the user has since edited them.
    pub about: Arc<About>,
    /// How many of the edits that the board's file asks for, such as a puzzle's folds, have been made.
    pub stage: usize,
    /// An id that changes with every edit of the board, and stays the same while the board only runs.
    pub era: u64,
    /// The file that the board came from or was last saved to. `None` for a board that was cleared or made anew.
    pub file: Option<PathBuf>,
    /// How that file was opened, and what it held then.
    pub origin: Option<Arc<FileOrigin>>,
    /// Why Save would ask for a file name, if that is known without looking at the disk.
    pub doubt: Option<Doubt>,
    /// Whether there are edits that no file holds. Running alone is no edit, since it can be done again.
    pub unsaved: bool,
    /// Whether a save or an export has been asked for, and is not yet done.
    pub writing: bool,

    /// Whether the board is playing. A run to a given generation does not count as playing.
    pub playing: bool,
    /// Whether the board's latest run, or its play, goes backwards in time.
    pub backwards: bool,
    /// Whether the generation before this one can be had, from the history or by a reversible rule.
    pub can_step_back: bool,
    /// The speed that the user chose for play. The speed actually reached is in `rate`.
    pub speed: Speed,
    /// The number of generations in one step of play.
    pub step: StepSize,
    /// Generations a second, as measured.
    pub rate: f64,
    /// The progress of a run, a replay or a background job that has lasted long enough to be shown.
    pub progress: Option<ActivityProgress>,
    /// When the document's thread began the command that it is busy with, if it is busy with one.
    pub working: Option<Instant>,
    /// The first and last counts of steps on the timeline, which is the range in which the user can seek.
    pub timeline: (BigUint, BigUint),
    /// The generation at each count of steps on the timeline. The two differ once the board has run backwards.
    pub calendar: Calendar,
    /// The name of what would be undone, if anything.
    pub undo: Option<&'static str>,
    /// The name of what would be redone, if anything.
    pub redo: Option<&'static str>,
    /// The number by which the board is known while it has no name.
    pub number: usize,
    /// About how many bytes of memory the undo history takes.
    pub history_bytes: u64,

    /// The engine that holds the board now. Never `Auto`.
    pub engine: EngineKind,
    /// The engine that was asked for, which may be `Auto`.
    pub pinned: EngineKind,
    /// The bytes of memory that the engine uses to hold the board.
    pub engine_bytes: u64,
}

/// The population and bounds of a board in one generation.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct BoardCounts {
    /// The number of live cells, or `None` if there are infinitely many.
    pub population: Option<BigUint>,
    /// The number of cells that differ from the background (the state of empty space), which is always finite.
    pub differing: BigUint,
    /// The smallest rectangle that holds the cells that differ from the background, or `None` if there are none.
    pub bounds: Option<Bounds>,
    /// The cell that the user tracks, if any, and the number of generations in which it has been live.
    pub tracking: Option<Tracking>,
}

impl Default for BoardCounts {
    fn default() -> Self {
        Self { population: Some(BigUint::ZERO), differing: BigUint::ZERO, bounds: None, tracking: None }
    }
}

/// A tracked cell, and the number of generations in which it has been live.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Tracking {
    /// The tracked cell's position on the board.
    pub cell: Point,
    /// The number of generations in which the cell has been live, from the one in which tracking began to the present
    /// one, both included.
    pub count: BigUint,
}

/// What long piece of work a document is doing, and how far it has got.
#[derive(Clone, Debug, PartialEq)]
pub struct ActivityProgress {
    /// What is being done: the run or replay if there is one, and otherwise the oldest background job.
    pub operation: Activity,
    /// The fraction of the work that is done, from 0 to 1, or `None` if that is not known.
    pub done: Option<f32>,
}

/// What a document may be busy with.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Activity {
    /// Stepping forward to a generation that the user asked for. Playing does not count as `Running`.
    Running,
    /// Computing a board again from the undo history, as for an undo or a step back.
    Replaying,
    /// Carrying out a command on the document's thread, which cannot report progress meanwhile.
    Working,
    /// Reading a file, text or autosave, whose board will replace the present board.
    Opening,
    /// Building a new board, such as an empty or a random one. All later commands wait for it.
    Filling,
    /// Making a large edit on a copy of the board. All later commands wait for it.
    Editing,
    /// Working out a [`Forecast`] of what a paste or a move would lead to. This is never shown as progress.
    Foreseeing,
    /// Reading a pattern to paste or a rule's file, or looking for the next group of cells.
    Reading,
    /// Turning cells into text for the clipboard.
    Copying,
    /// Writing the board to a file, as the user asked.
    Saving,
    /// Writing a copy of a board with unsaved edits, in case of a crash. Autosaving is never shown as progress.
    Autosaving,
    /// Writing a picture, an animation or the graph's CSV.
    Exporting,
    /// Running a copy of the cells, to find out what they are or how they move.
    Identifying,
}

impl Activity {
    /// Whether this activity can be cancelled. An activity that cannot is always run to its end.
    pub fn is_stoppable(self) -> bool {
        match self {
            Self::Working | Self::Copying | Self::Saving | Self::Autosaving => false,
            Self::Running | Self::Replaying | Self::Opening | Self::Filling | Self::Reading => true,
            Self::Exporting | Self::Identifying | Self::Editing | Self::Foreseeing => true,
        }
    }

    /// The text that tells the user about this activity. Some activities share a label.
    pub fn label(self) -> &'static str {
        match self {
            Self::Running => "Running",
            Self::Replaying => "Replaying",
            Self::Working => "Working",
            Self::Opening | Self::Reading => "Reading",
            Self::Filling => "Filling",
            Self::Editing => "Editing",
            Self::Foreseeing => "Looking ahead",
            Self::Copying => "Copying",
            Self::Saving | Self::Autosaving => "Saving",
            Self::Exporting => "Exporting",
            Self::Identifying => "Identifying",
        }
    }
}

impl DocumentStatus {
    /// Whether the board has neither a file nor a name of its own.
    pub fn is_untitled(&self) -> bool {
        self.file.is_none() && self.about.name.is_none()
    }

    /// The name to show: that of the board's file, or else the pattern's own, or else "Untitled" and its number.
    pub fn name(&self) -> String {
        let own = self.file.as_deref().map(file_name).or_else(|| self.about.name.clone());
        own.unwrap_or_else(|| format!("Untitled {}", self.number))
    }

    /// The area for the window to show: all of a finite board, or else the pattern's bounds. `None` if an unbounded
    /// board is empty.
    pub fn area(&self) -> Option<Bounds> {
        self.setting.topology.worth_seeing(self.census.bounds.clone())
    }
}
