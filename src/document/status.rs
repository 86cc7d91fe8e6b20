//! What the window knows of a document.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Instant;

use glidefield_engine::EngineKind;
use glidefield_format::Puzzle;
use glidefield_model::{Bounds, Point, Setting};
use glidefield_render::Picture;
use num_bigint::BigUint;

use crate::file::{Doubt, file_name};
use crate::forecast::Forecast;
use crate::pace::{Speed, StepSize};
use crate::series::Series;

/// What a pattern's file said of it.
#[derive(Clone, Debug, Default)]
pub struct About {
    /// The pattern's own title, which need not be that of its file.
    pub name: Option<String>,
    /// One for each line, without the format's comment marks.
    pub comments: Vec<String>,
    /// The question that the file asks, if it is a puzzle's input.
    pub puzzle: Option<Puzzle>,
}

/// A document at one moment.
#[derive(Clone, Debug, Default)]
pub struct DocumentStatus {
    /// The board's rule, topology, generation and background.
    pub setting: Setting,
    /// On a large board that is running, this may be some generations old.
    pub census: BoardCounts,
    /// Whether the census is of another board, as it is during a replay, and so should not be shown.
    pub counting: bool,
    /// The latest picture of the [watched view](super::Viewport::view), if there is one.
    pub picture: Option<Arc<Picture>>,
    /// The bounds of the pattern in that picture, if it was asked to hold them all.
    pub pictured: Option<Bounds>,
    /// A picture of the whole pattern.
    pub overview: Option<Arc<Picture>>,
    /// How often the device has been replaced. The pictures belong to the latest.
    pub device: u32,
    /// The population over time. It is shared with the document, and so goes on changing.
    pub series: Series,
    /// The selected rectangle, in the board's cells.
    pub selection: Option<Bounds>,
    /// The latest answer to [`super::Command::Foresee`].
    pub forecast: Option<Arc<Forecast>>,

    /// The state that is drawn.
    pub pen: u8,
    /// The name, comments and puzzle, as the file gave them or the user has since edited them.
    pub about: Arc<About>,
    /// How many of the edits that the file asks for have been made.
    pub stage: usize,
    /// Changes with every edit.
    pub era: u64,
    /// The file that the board came from or was last saved to. A board of new cells has none.
    pub file: Option<PathBuf>,
    /// Why Save would ask for a name, if that is known beforehand.
    pub doubt: Option<Doubt>,
    /// Whether there are edits that no file holds. Running alone is no edit, since it can be done again.
    pub unsaved: bool,
    /// Whether a save or an export has been asked for, and is not yet done.
    pub writing: bool,

    /// Whether play is on. A run to a given generation is not play.
    pub playing: bool,
    /// The speed that was chosen for play. `rate` is the one that it reaches.
    pub speed: Speed,
    /// The generations of one step of play.
    pub step: StepSize,
    /// Generations a second, as measured.
    pub rate: f64,
    /// Work that is taking a while.
    pub progress: Option<ActivityProgress>,
    /// When the command that is being carried out was begun.
    pub working: Option<Instant>,
    /// The first and last generations of the timeline.
    pub timeline: (BigUint, BigUint),
    /// The name of what would be undone, if anything.
    pub undo: Option<&'static str>,
    /// The name of what would be redone, if anything.
    pub redo: Option<&'static str>,
    /// About how much memory the undo history takes.
    pub history_bytes: u64,

    /// The engine that holds the board now. Never `Auto`.
    pub engine: EngineKind,
    /// The engine that was asked for, which may be `Auto`.
    pub pinned: EngineKind,
    /// The memory in which the engine holds the board.
    pub engine_bytes: u64,
}

/// The counts of one generation.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct BoardCounts {
    /// The live cells, or `None` if there are infinitely many.
    pub population: Option<BigUint>,
    /// The cells that differ from the background, which are always finitely many.
    pub differing: BigUint,
    /// The smallest rectangle that holds the differing cells, or `None` if there are none.
    pub bounds: Option<Bounds>,
    /// The tracked cell and its count, if one is tracked.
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
    /// Its position on the board.
    pub cell: Point,
    /// From the generation in which tracking began to the present one, both included.
    pub count: BigUint,
}

/// Work that is taking a while.
#[derive(Clone, Debug, PartialEq)]
pub struct ActivityProgress {
    /// What is being done. A run or a replay comes before background work, and of that the oldest is given.
    pub operation: Activity,
    /// The share that is done, if it is known.
    pub done: Option<f32>,
}

/// What a document may be busy with.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Activity {
    /// Stepping on to a generation that was asked for. Play does not count.
    Running,
    /// Stepping through generations that nobody asked to see, on the way to one that was.
    Replaying,
    /// Carrying out a command that is too busy to report anything.
    Working,
    /// Reading a file, text or autosave, whose board will replace this one.
    Opening,
    /// Making the next board, for which all later commands wait.
    Filling,
    /// Making a large edit on a copy of the board. All later commands wait for it.
    Editing,
    /// Working out a [`Forecast`]. It is never shown as progress.
    Foreseeing,
    /// Reading a pattern to paste or a rule's file, or looking for the next group of cells.
    Reading,
    /// Turning cells into text for the clipboard.
    Copying,
    /// Writing the board to a file, as the user asked.
    Saving,
    /// Writing a copy of unsaved work, in case of a crash. It is never shown as progress.
    Autosaving,
    /// Writing a picture, an animation or the graph's CSV.
    Exporting,
    /// Running a copy of the cells, to find out what they are or how they move.
    Identifying,
}

impl Activity {
    /// Whether it can be given up. The others are seen through, whatever else happens.
    pub fn is_stoppable(self) -> bool {
        match self {
            Self::Working | Self::Copying | Self::Saving | Self::Autosaving => false,
            Self::Running | Self::Replaying | Self::Opening | Self::Filling | Self::Reading => true,
            Self::Exporting | Self::Identifying | Self::Editing | Self::Foreseeing => true,
        }
    }

    /// What the user is told is going on. Some operations share a label.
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
    /// What the board is called.
    pub fn name(&self) -> String {
        self.file.as_deref().map(file_name).or_else(|| self.about.name.clone()).unwrap_or_else(|| "Untitled".into())
    }

    /// What there is to see: a finite board, or else the pattern.
    pub fn area(&self) -> Option<Bounds> {
        self.setting.topology.worth_seeing(self.census.bounds.clone())
    }
}
