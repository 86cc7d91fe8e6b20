//! A label, an arrow or a line on the board, and when and how strongly LifeViewer shows it.

use glidefield_model::rule::Rgb;

/// What an annotation draws.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AnnotationKind {
    /// Text, whose first line is centred on the one point.
    Label,
    /// An arrow from the first point to the second.
    Arrow,
    /// A line through two or more points.
    Polyline,
    /// The filled area within two or more points.
    Polygon,
}

/// Something that is drawn over the cells.
#[derive(Clone, Debug, PartialEq)]
pub struct Annotation {
    /// What is drawn.
    pub kind: AnnotationKind,
    /// Its places, as x and y. Whole numbers mean the middle of that cell. There is at least one.
    pub points: Vec<[f64; 2]>,
    /// A label's text, which may have several lines. It is empty for any other kind.
    pub text: String,
    /// The width of a cell, in points, at which the annotation has the size of its style.
    pub zoom: f64,
    /// Whether it stays on the board while the script's view moves, and is not carried along.
    pub is_fixed: bool,
    /// How and when it is drawn.
    pub style: AnnotationStyle,
}

/// How the lines of a label lie within the width of the longest.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Alignment {
    /// They start together.
    Left,
    /// Each is centred.
    Centre,
    /// They end together.
    Right,
}

/// The generations, counted from the script's start, in which an annotation shows.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Interval {
    /// The first of them.
    pub first: f64,
    /// The last of them.
    pub last: f64,
    /// How many of them at each end it takes to fade.
    pub fade: f64,
}

/// The settings that a script's earlier commands have made for an annotation.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct AnnotationStyle {
    /// Its colour on a dark board.
    pub colour: Rgb,
    /// From 0, for invisible, to 1.
    pub opacity: f64,
    /// The height of a line of text, or the width of a stroke, in points.
    pub size: f64,
    /// Whether a label has that size at every zoom.
    pub keeps_size: bool,
    /// The length of an arrow's head, as a share of the arrow's.
    pub head: f64,
    /// The clockwise turn about its first point, in degrees.
    pub angle: f64,
    /// The cells by which it moves in each generation, rightwards and downwards.
    pub speed: [f64; 2],
    /// When it shows. `None` means always.
    pub interval: Option<Interval>,
    /// The least and the greatest zoom at which it shows. `None` means from a quarter of its own to four times that.
    pub zooms: Option<[f64; 2]>,
    /// If given, it shows only within so many cells of the middle of the view.
    pub view_distance: Option<f64>,
    /// Whether it has a shadow.
    pub has_shadow: bool,
    /// How a label's lines are aligned.
    pub alignment: Alignment,
}

impl AnnotationStyle {
    /// The colour of an annotation for which the script names none.
    pub const PLAIN_COLOUR: Rgb = [240, 255, 255];

    /// The style that an annotation of this `kind` has until a command changes it.
    pub fn plain(kind: AnnotationKind) -> Self {
        Self {
            colour: Self::PLAIN_COLOUR,
            opacity: 1.0,
            size: if kind == AnnotationKind::Label { 18.0 } else { 2.0 },
            keeps_size: false,
            head: 0.2,
            angle: 0.0,
            speed: [0.0; 2],
            interval: None,
            zooms: None,
            view_distance: None,
            has_shadow: true,
            alignment: Alignment::Centre,
        }
    }
}

/// The share of an annotation's range of zooms, at each end, over which it fades. So does the last such share of its
/// distance from the middle of the view.
const FADING_SHARE: f64 = 0.25;

impl Annotation {
    /// An annotation in the plain style, with no text.
    pub fn new(kind: AnnotationKind, points: Vec<[f64; 2]>, zoom: f64) -> Self {
        Self { kind, points, text: String::new(), zoom, is_fixed: false, style: AnnotationStyle::plain(kind) }
    }

    /// This annotation, moved right and down `by` so many cells.
    pub fn moved(mut self, by: [f64; 2]) -> Self {
        for point in &mut self.points {
            *point = [point[0] + by[0], point[1] + by[1]];
        }
        self
    }

    /// The cells by which it has moved after `elapsed` generations, in a script whose view moves at the speed `track`.
    pub(super) fn travel(&self, track: Option<[f64; 2]>, elapsed: f64) -> [f64; 2] {
        let carried = track.filter(|_| !self.is_fixed).unwrap_or_default();
        let since_shown = elapsed - self.style.interval.map_or(0.0, |interval| interval.first);
        [0, 1].map(|axis| carried[axis] * elapsed + self.style.speed[axis] * since_shown)
    }

    fn zooms(&self) -> [f64; 2] {
        self.style.zooms.unwrap_or([self.zoom / 4.0, self.zoom * 4.0])
    }

    /// The least and the greatest zoom at which it has not begun to fade.
    pub(super) fn clearest_zooms(&self) -> [f64; 2] {
        let [least, greatest] = self.zooms();
        let fading = (greatest / least).powf(FADING_SHARE);
        [least * fading, (greatest / fading).max(least * fading)]
    }

    /// How far it has faded in, from 0 to 1, when a cell is `zoom` points wide.
    pub fn presence_at_zoom(&self, zoom: f64) -> f64 {
        let [least, greatest] = self.zooms();
        if zoom < least || zoom > greatest {
            return 0.0;
        }
        let along = (zoom / least).ln() / (greatest / least).ln();
        (along.min(1.0 - along) / FADING_SHARE).min(1.0)
    }

    /// How far it has faded in, from 0 to 1, `elapsed` generations after the script's start.
    pub fn presence_at_time(&self, elapsed: f64) -> f64 {
        let Some(Interval { first, last, fade }) = self.style.interval else { return 1.0 };
        let from_end = (elapsed - first).min(last - elapsed);
        if from_end < 0.0 { 0.0 } else { ((from_end + 1.0) / fade.max(1.0)).min(1.0) }
    }

    /// How far it has faded in, from 0 to 1, when it is `distance` cells from the middle of the view.
    pub fn presence_at_distance(&self, distance: f64) -> f64 {
        let Some(farthest) = self.style.view_distance else { return 1.0 };
        if distance > farthest { 0.0 } else { ((1.0 - distance / farthest) / FADING_SHARE).min(1.0) }
    }
}
