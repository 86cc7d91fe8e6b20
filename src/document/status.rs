//! What the window knows of a document.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Instant;

use glidefield_engine::EngineKind;
use glidefield_format::Puzzle;
use glidefield_model::{Bounds, Point, Setting};
use glidefield_render::Picture;
use num_bigint::BigUint;

use super::{Doubt, Forecast, Series, Speed, StepSize, file_name};

/// What a pattern's file said of it.
#[derive(Clone, Debug, Default)]
pub struct About {
    pub name: Option<String>,
    pub comments: Vec<String>,
    pub puzzle: Option<Puzzle>,
}

/// A document at one moment.
#[derive(Clone, Debug, Default)]
pub struct Status {
    pub setting: Setting,
    /// On a large board that is running, this may be some generations old.
    pub census: Census,
    /// Whether the census is of another board, as it is during a replay, and so should not be shown.
    pub counting: bool,
    pub picture: Option<Arc<Picture>>,
    /// The bounds of the pattern in that picture, if it was asked to hold them all.
    pub pictured: Option<Bounds>,
    /// A picture of the whole pattern.
    pub overview: Option<Arc<Picture>>,
    /// How often the device has been replaced. The pictures belong to the latest.
    pub device: u32,
    pub series: Series,
    pub selection: Option<Bounds>,
    /// The latest answer to [`super::Command::Foresee`].
    pub forecast: Option<Arc<Forecast>>,

    /// The state that is drawn.
    pub pen: u8,
    pub about: Arc<About>,
    /// How many of the edits that the file asks for have been made.
    pub stage: usize,
    /// Changes with every edit.
    pub era: u64,
    pub file: Option<PathBuf>,
    /// Why Save would ask for a name, if that is known beforehand.
    pub doubt: Option<Doubt>,
    /// Whether there are edits that no file holds. Running alone is no edit, since it can be done again.
    pub unsaved: bool,
    /// Whether a save or an export has been asked for, and is not yet done.
    pub writing: bool,

    pub playing: bool,
    pub speed: Speed,
    pub step: StepSize,
    /// Generations a second, as measured.
    pub rate: f64,
    /// Work that is taking a while.
    pub progress: Option<Progress>,
    /// When the command that is being carried out was begun.
    pub working: Option<Instant>,
    /// The first and last generations of the timeline.
    pub timeline: (BigUint, BigUint),
    /// The names of what would be undone and redone.
    pub undo: Option<&'static str>,
    pub redo: Option<&'static str>,
    pub history_bytes: u64,

    /// The engine that holds the board, and the one that was asked for.
    pub engine: EngineKind,
    pub pinned: EngineKind,
    pub engine_bytes: u64,
}

/// The counts of one generation.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Census {
    /// The live cells, or `None` if there are infinitely many.
    pub population: Option<BigUint>,
    pub differing: BigUint,
    pub bounds: Option<Bounds>,
    pub tracking: Option<Tracking>,
}

impl Default for Census {
    fn default() -> Self {
        Self { population: Some(BigUint::ZERO), differing: BigUint::ZERO, bounds: None, tracking: None }
    }
}

/// A tracked cell, and the number of generations in which it has been live.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Tracking {
    pub cell: Point,
    pub count: BigUint,
}

/// Work that is taking a while.
#[derive(Clone, Debug, PartialEq)]
pub struct Progress {
    pub operation: Operation,
    /// The share that is done, if it is known.
    pub done: Option<f32>,
}

/// What a document may be busy with.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operation {
    Running,
    /// Stepping through generations that nobody asked to see, on the way to one that was.
    Replaying,
    /// Carrying out a command that is too busy to report anything.
    Working,
    Opening,
    /// Making the next board, for which all later commands wait.
    Filling,
    /// Making a large edit on a copy of the board. They wait for that too.
    Editing,
    Foreseeing,
    Reading,
    Copying,
    Saving,
    Autosaving,
    Exporting,
    Identifying,
}

impl Operation {
    /// Whether it can be given up. The others are seen through, whatever else happens.
    pub fn is_stoppable(self) -> bool {
        match self {
            Self::Working | Self::Copying | Self::Saving | Self::Autosaving => false,
            Self::Running | Self::Replaying | Self::Opening | Self::Filling | Self::Reading => true,
            Self::Exporting | Self::Identifying | Self::Editing | Self::Foreseeing => true,
        }
    }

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

impl Status {
    /// What the board is called.
    pub fn name(&self) -> String {
        self.file.as_deref().map(file_name).or_else(|| self.about.name.clone()).unwrap_or_else(|| "Untitled".into())
    }

    /// What there is to see: a finite board, or else the pattern.
    pub fn area(&self) -> Option<Bounds> {
        self.setting.topology.worth_seeing(self.census.bounds.clone())
    }
}
