//! LifeViewer's scripts: the commands between `[[` and `]]` in a pattern's comments, which give its labels, its starting
//! view and its speed.
//!
//! ```text
//! #C [[ ZOOM 8 GPS 20 COLOR LABEL Yellow LABEL 4 -2 8 "A glider" ARROW 4 -1 2 1 8 ]]
//! ```
//!
//! The comments are the only store. A [`Script`] is read from them, and an edit changes just the words that it must, so
//! commands that mean nothing here survive. No command ever changes a cell.

mod annotation;
mod editing;
mod frame;
mod parser;
mod quoting;
mod words;

pub use annotation::{Alignment, Annotation, AnnotationKind, AnnotationStyle, Interval};
pub use editing::{add, remove, replace, set_opening};
pub(crate) use frame::{for_file, with_script_tied};
pub use frame::{is_frame_note, renumber, shift};
use glidefield_model::Setting;
use num_bigint::BigInt;
pub(crate) use words::has_script;

/// What a pattern's script asks for. Places are in the board's coordinates, and times count from the script's start.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Script {
    /// The labels, arrows and lines, in the order of their commands.
    pub annotations: Vec<Annotation>,
    /// How the pattern is shown when it is opened.
    pub opening: Opening,
    /// The generation of the board at which the script starts.
    start: BigInt,
}

/// The view and the speed with which a pattern opens. What the script leaves open is `None`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Opening {
    /// The x and y of the middle of the view. A cell reaches from its own coordinate to the next.
    pub centre: [Option<f64>; 2],
    /// The width of a cell, in points.
    pub zoom: Option<f64>,
    /// Whether the view keeps the whole pattern in sight.
    pub follows_pattern: bool,
    /// The cells by which the view moves in each generation, rightwards and downwards.
    pub track: Option<[f64; 2]>,
    /// Steps a second.
    pub rate: Option<u32>,
    /// Generations in a step.
    pub step: Option<u32>,
    /// Whether the pattern plays at once.
    pub plays: bool,
    /// The generations after which playing pauses.
    pub stop: Option<u32>,
}

impl Opening {
    /// Whether the script says where to look, or how closely.
    pub fn has_view(&self) -> bool {
        self.centre != [None; 2] || self.zoom.is_some()
    }
}

impl Script {
    /// The least width of a cell, in points, at which LifeViewer shows a pattern.
    pub const LEAST_ZOOM: f64 = 1.0 / 32.0;
    /// The greatest such width.
    pub const GREATEST_ZOOM: f64 = 64.0;
    /// The farthest coordinate of an annotation. Up to there, a float holds a place to a thousandth of a cell.
    pub const FARTHEST: f64 = 1e12;

    /// Reads the script in the `comments` of a pattern whose board is as `setting` describes. A command that cannot be
    /// read is skipped.
    pub fn read(comments: &[String], setting: &Setting) -> Self {
        if !has_script(comments) {
            return Self::default();
        }
        let frame = frame::Frame::of(comments);
        let parsed = parser::parse(&comments.join("\n"));
        let annotations = parsed.annotations.into_iter().map(|written| written.annotation.moved(frame.origin));
        let opening = Opening { centre: frame.view_on_board(parsed.opening.centre, setting), ..parsed.opening };
        Self { annotations: annotations.collect(), opening, start: frame.generation }
    }

    /// The generations from the script's start to the generation in `setting`.
    pub fn elapsed(&self, setting: &Setting) -> f64 {
        frame::generations_between(&self.start, &setting.signed_generation())
    }

    /// The zoom, in points a cell, that is nearest to `zoom` among those at which some annotation is clear. Annotations
    /// that name their own range of zooms are meant to be hidden at others, and do not count.
    pub fn nearest_clear_zoom(&self, zoom: f64) -> f64 {
        let unlimited = self.annotations.iter().filter(|annotation| annotation.style.zooms.is_none());
        let nearest = unlimited.map(|annotation| {
            let [least, greatest] = annotation.clearest_zooms();
            zoom.clamp(least, greatest)
        });
        let change = |other: f64| (other / zoom).ln().abs();
        nearest.min_by(|a, b| change(*a).total_cmp(&change(*b))).unwrap_or(zoom)
    }

    /// The cells by which `annotation` has moved, `elapsed` generations after the script's start.
    pub fn travel(&self, annotation: &Annotation, elapsed: f64) -> [f64; 2] {
        annotation.travel(self.opening.track, elapsed)
    }
}
