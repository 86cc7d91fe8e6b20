//! How a script's places and times lie on the board.
//!
//! A script is written for one file. Its times count from that file's generation, its labels use Golly's coordinates, and
//! its `X` and `Y` count from the middle of that file's cells. All three may differ once the pattern has been run, edited
//! or put on another board. So reading a file adds one comment that records them, unless they are the defaults:
//!
//! ```text
//! :glidefield/script 0 0 134 237 1000
//! ```
//!
//! That note goes wherever the comments go, but never into a file. Saving drops it, and changes the script's numbers to
//! suit the new file.

use std::borrow::Cow;

use glidefield_model::{BigPoint, Lattice, Pattern, Point, Setting, Tiling, Topology};
use num_bigint::BigInt;
use num_traits::ToPrimitive;

use super::Opening;
use super::annotation::Interval;
use super::parser::{LATEST, Parsed, parse};
use super::words::{Changes, has_script};
use crate::extras::as_golly_grid;
use crate::loaded::{Loaded, Placement};

const NOTE: &str = ":glidefield/script ";

/// Where and when a script starts.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Frame {
    /// The cell of the board that a label calls (0, 0).
    pub origin: [f64; 2],
    /// The place on the board that `X 0 Y 0` looks at. `None` if the script has come from no file, in which case its `X`
    /// and `Y` are saved as they stand.
    pub centre: Option<[f64; 2]>,
    pub generation: BigInt,
}

/// Whether `comment` is the note that ties a script to its board. It is not for people to read or edit.
pub fn is_frame_note(comment: &str) -> bool {
    Frame::noted_in(comment).is_some()
}

/// The generations from `earlier` to `later`, limited so that any speed times them is still a float.
pub(super) fn generations_between(earlier: &BigInt, later: &BigInt) -> f64 {
    const LONGEST: f64 = 1e100;
    (later - earlier).to_f64().unwrap_or(0.0).clamp(-LONGEST, LONGEST)
}

/// How far `Y` moves LifeViewer's view along a row. Among hexagons it goes straight down the screen, across the columns.
fn slant(setting: &Setting) -> f64 {
    if setting.rule.lattice() == Lattice::Hexagonal { 0.5 } else { 0.0 }
}

impl Frame {
    fn noted_in(comment: &str) -> Option<Self> {
        let words: Vec<&str> = comment.strip_prefix(NOTE)?.split(' ').collect();
        let [left, top, x, y, generation] = words[..] else { return None };
        let number = |word: &str| word.parse::<f64>().ok().filter(|number| number.is_finite());
        let centre = number(x).zip(number(y)).map(|(x, y)| [x, y]);
        Some(Self { origin: [number(left)?, number(top)?], centre, generation: generation.parse().ok()? })
    }

    pub(super) fn of(comments: &[String]) -> Self {
        comments.iter().rev().find_map(|comment| Self::noted_in(comment)).unwrap_or_default()
    }

    /// Takes the note out of `comments`, and returns what it said.
    pub(super) fn take_from(comments: &mut Vec<String>) -> Self {
        let frame = Self::of(comments);
        comments.retain(|comment| !is_frame_note(comment));
        frame
    }

    /// Adds the note to `comments`, which have none, if it says anything.
    pub(super) fn note_in(&self, comments: &mut Vec<String>) {
        if *self != Self::default() && has_script(comments) {
            let centre = self.centre.map_or("- -".into(), |[x, y]| format!("{x} {y}"));
            comments.push(format!("{NOTE}{} {} {centre} {}", self.origin[0], self.origin[1], self.generation));
        }
    }

    /// The place on the board that the script's `X` and `Y` name.
    pub(super) fn view_on_board(&self, [x, y]: [Option<f64>; 2], setting: &Setting) -> [Option<f64>; 2] {
        let centre = self.centre.unwrap_or_default();
        [x.map(|x| centre[0] + x + slant(setting) * y.unwrap_or(0.0)), y.map(|y| centre[1] + y)]
    }

    /// The `X` and `Y` that name a place on the board.
    pub(super) fn view_in_script(&self, [x, y]: [f64; 2], setting: &Setting) -> [f64; 2] {
        let centre = self.centre.unwrap_or_default();
        [x - centre[0] - slant(setting) * (y - centre[1]), y - centre[1]]
    }

    /// The frame in which LifeViewer reads a file of `pattern`. `loose_corner` is the file's first column and row, if it
    /// states no position. `offset` is that of the script's `XOFFSET` and `YOFFSET`.
    fn of_file(pattern: &Pattern, loose_corner: Option<Point>, offset: [f64; 2]) -> Self {
        let setting = &pattern.setting;
        let own_grid = as_golly_grid(&setting.topology);
        let is_bounded = own_grid.is_some() || matches!(setting.topology, Topology::Grid(_));
        let to_golly = own_grid.map_or(Point::default(), |grid| grid.extent().min);
        let bounds = pattern.body.bounds();
        let first = bounds.as_ref().map(|bounds| bounds.origin().wrapped()).unwrap_or_default();
        let last = bounds.as_ref().map_or(BigPoint::default(), |bounds| bounds.last()).wrapped();
        let corner = loose_corner.unwrap_or_else(|| setting.anchor_before(first));
        let mut frame = Self { generation: setting.signed_generation(), ..Self::default() };
        let mut centre = [0.0; 2];
        for axis in 0..2 {
            let along = |point: Point| i128::from([point.x, point.y][axis]);
            let half = if is_bounded { 0 } else { (along(last) - along(corner) + 1) >> 1 };
            let offset = if is_bounded && loose_corner.is_some() { 0 } else { offset[axis] as i128 };
            // LifeViewer moves blocks and triangles by a cell to line them up, and leaves the labels behind.
            let odd = (along(corner) + along(to_golly) + offset - half) & 1;
            let nudge = match setting.rule.tiling() {
                Tiling::Uniform => 0,
                Tiling::Triangles => odd,
                Tiling::Blocks => odd - 1,
            };
            let origin = -along(to_golly) - offset - nudge;
            frame.origin[axis] = origin as f64;
            centre[axis] = (origin + half) as f64;
        }
        frame.centre = Some(centre);
        frame
    }
}

/// Ties the script of a file that has just been read to its board, and tells which of its commands are not run.
pub(crate) fn with_script_tied(mut loaded: Loaded) -> Loaded {
    if !has_script(&loaded.pattern.comments) {
        return loaded;
    }
    Frame::take_from(&mut loaded.pattern.comments);
    let parsed = parse(&loaded.pattern.comments.join("\n"));
    if !parsed.not_run.is_empty() {
        let names = parsed.not_run.join(", ");
        loaded.notices.push(format!("LifeViewer's commands that change cells are not run: {names}"));
    }
    if !parsed.unread.is_empty() {
        let names = parsed.unread.join(", ");
        loaded.notices.push(format!("LifeViewer's commands with missing or wrong values were skipped: {names}"));
    }
    let has_view = parsed.views.iter().any(|numbers| !numbers.is_empty());
    let Opening { track, stop, .. } = parsed.opening;
    let moves = parsed.annotations.iter().any(|written| written.annotation.style.speed != [0.0; 2]);
    let heeds_time = moves || !parsed.intervals.is_empty() || track.is_some() || stop.is_some();
    if parsed.annotations.is_empty() && !has_view && !heeds_time {
        return loaded;
    }
    let corner = if let Placement::Loose { corner, .. } = loaded.placement { Some(corner) } else { None };
    let mut frame = Frame::of_file(&loaded.pattern, corner, parsed.offset);
    frame.centre = frame.centre.filter(|_| has_view);
    if !heeds_time {
        frame.generation = BigInt::ZERO;
    }
    frame.note_in(&mut loaded.pattern.comments);
    loaded
}

/// Moves the script in `comments` along with cells that have moved `by` so much.
pub fn shift(comments: &mut Vec<String>, by: Point) {
    let mut frame = Frame::take_from(comments);
    for place in frame.centre.iter_mut().chain([&mut frame.origin]) {
        *place = [place[0] + by.x as f64, place[1] + by.y as f64];
    }
    frame.note_in(comments);
}

/// Keeps the script in `comments` in step with a board whose present generation, `old`, is now numbered `new`.
pub fn renumber(comments: &mut Vec<String>, old: &BigInt, new: &BigInt) {
    let mut frame = Frame::take_from(comments);
    frame.generation += new - old;
    frame.note_in(comments);
}

/// The comments to save with `pattern`: its own, with each place and time in its script as the new file must give it.
pub(crate) fn for_file(pattern: &Pattern) -> Cow<'_, [String]> {
    if !has_script(&pattern.comments) && !pattern.comments.iter().any(|comment| is_frame_note(comment)) {
        return Cow::Borrowed(&pattern.comments);
    }
    let mut comments = pattern.comments.clone();
    let old = Frame::take_from(&mut comments);
    if !has_script(&comments) {
        return Cow::Owned(comments);
    }
    let source = comments.join("\n");
    let parsed = parse(&source);
    let new = Frame::of_file(pattern, None, parsed.offset);
    Cow::Owned(reframing(&parsed, &old, &new, &pattern.setting).applied_to(&source))
}

/// `interval` as it is counted `elapsed` generations later. One that is over becomes one that is never reached, since a
/// script cannot name an earlier time than its start.
fn later(interval: Interval, elapsed: f64) -> Interval {
    if interval.last < elapsed || interval.first == LATEST {
        return Interval { first: LATEST, last: LATEST, fade: 0.0 };
    }
    let first = (interval.first - elapsed).clamp(0.0, LATEST);
    let last = (interval.last - elapsed).min(LATEST);
    Interval { first, last, fade: interval.fade.min(((last - first) / 2.0).floor()) }
}

/// The changes that make a script that is written in the frame `old` show the same in the frame `new`.
fn reframing(parsed: &Parsed, old: &Frame, new: &Frame, setting: &Setting) -> Changes {
    let mut changes = Changes::default();
    let elapsed = generations_between(&old.generation, &new.generation);
    let track = parsed.opening.track;
    for written in &parsed.annotations {
        let mut saved = written.annotation.clone();
        saved.style.interval = saved.style.interval.map(|interval| later(interval, elapsed));
        let is_over = saved.style.interval.is_some_and(|interval| interval.first == LATEST);
        let travel = written.annotation.travel(track, elapsed);
        let head_start = saved.travel(track, 0.0);
        for (index, number) in written.coordinates.iter().enumerate() {
            let axis = index % 2;
            let moved = if is_over { 0.0 } else { travel[axis] - head_start[axis] };
            changes.add_to(number, old.origin[axis] - new.origin[axis] + moved);
        }
    }
    for written in &parsed.intervals {
        let interval = later(written.interval, elapsed);
        if interval != written.interval {
            changes.replace(written.span.clone(), format!("{} {} {}", interval.first, interval.last, interval.fade));
        }
    }
    if let Some([x, y]) = old.centre {
        let [dx, dy] = track.unwrap_or_default().map(|speed| speed * elapsed);
        let amounts = new.view_in_script([x + dx, y + dy], setting);
        for (numbers, amount) in parsed.views.iter().zip(amounts) {
            for number in numbers {
                changes.add_to(number, amount);
            }
        }
    }
    changes
}
