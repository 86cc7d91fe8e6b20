//! Going through the frames of one problem, and handing over each solution once, however many frames hold it.
//!
//! In a roomy box, backtracking gets lost among large patterns before it reaches a small one. So ever larger boxes
//! inside it are searched first, for an amount of work that depends only on the problem. The order of the solutions is
//! then the same on any machine.

use std::collections::BTreeSet;
use std::sync::atomic::AtomicUsize;

use glidefield_analysis::step;
use glidefield_model::{Isometry, Point, Rect};
use rustc_hash::FxHashSet;

use super::backtracker::{Backtracker, Branch, Implications, WORK_A_TURN};
use super::layout::Layout;
use super::symmetry::Frame;
use super::{Freedom, Periodic, Symmetry};
use crate::drawing::{Drawing, shape_code};
use crate::reporter::{Coverage, Reporter};
use crate::{FindError, Solution, agenda};

/// The least work that is spent on small boxes.
const LEAST_SMALL_WORK: u64 = 1 << 13;
/// The most work that is spent on small boxes, which takes about a fifth of a second.
const MOST_SMALL_WORK: u64 = 1 << 25;
/// Laying out one cell takes about as long as this much work.
const WORK_A_CELL: u64 = 4;

pub(super) struct Sweep<'a> {
    problem: &'a Periodic,
    known: &'a Drawing,
    freedom: Freedom,
    implications: Implications,
    symmetries: Vec<Isometry>,
    reporter: &'a Reporter,
}

/// The codes of the solutions that have been handed over.
type Seen = FxHashSet<String>;

impl<'a> Sweep<'a> {
    pub(super) fn new(problem: &'a Periodic, known: &'a Drawing, freedom: Freedom, reporter: &'a Reporter) -> Self {
        let implications = Implications::of(known);
        Self { problem, known, freedom, implications, symmetries: known.rule.symmetries(), reporter }
    }

    /// The frames of a box like `area`. If it may slide, they are in every place that holds the known cells, and those
    /// that have them nearest to the centre come first.
    fn frames(&self, area: Rect) -> Result<Vec<Frame>, FindError> {
        let frames = self.problem.symmetry.frames(area, self.problem.displacement, &self.known.table, self.freedom)?;
        if self.freedom != Freedom::Sliding {
            return Ok(frames);
        }
        let core = self.known.core();
        let mut slid = Vec::new();
        for Frame { area, isometries } in frames {
            let shifts = Rect::spanning(core.max.counted_from(area.max), core.min.counted_from(area.min));
            let places = shifts.points().map(|shift| area.moved(shift)).filter(|area| area.encloses(&core));
            slid.extend(places.map(|area| Frame { area, isometries: isometries.clone() }));
        }
        slid.sort_by_key(|Frame { area, .. }| {
            let Point { x, y } = area.min.counted_from(core.min);
            let beyond = area.max.counted_from(core.max);
            (x + beyond.x).abs() + (y + beyond.y).abs()
        });
        Ok(slid)
    }

    /// A text that two solutions share only if they count as the same.
    fn code(&self, cells: &[Point]) -> String {
        if self.freedom != Freedom::Blank {
            return format!("{:?}{}", cells.first(), shape_code(&[cells.to_vec()], &[Isometry::IDENTITY]));
        }
        let mut phases = Vec::new();
        let mut phase = cells.to_vec();
        for generation in 0..self.problem.period {
            let next = step(&phase, self.known.table_at(generation));
            if generation.is_multiple_of(self.known.background_period()) {
                phases.push(phase);
            }
            phase = next;
        }
        shape_code(&phases, &self.symmetries)
    }

    /// Checks and hands over the solution that has these `cells` in `frame`, unless it has been `seen`.
    fn deliver(&self, cells: Vec<Point>, frame: &Frame, seen: &mut Seen) -> Result<(), FindError> {
        if self.reporter.wanted() != Some(0) && seen.insert(self.code(&cells)) {
            let pattern = self.known.pattern(cells);
            self.problem.check(&pattern, &frame.area, self.known.background_period())?;
            self.reporter.found(Solution::of(pattern));
        }
        Ok(())
    }

    fn layout<'f>(&self, frame: &'f Frame) -> Layout<'f> {
        let Periodic { period, displacement, .. } = *self.problem;
        Layout::new(frame, period as usize, displacement, self.known, self.freedom == Freedom::Blank)
    }

    /// The start of the search of `layout`, or `None` if it plainly holds nothing.
    fn root<'b>(&'b self, layout: &'b Layout<'b>, farthest: &'b AtomicUsize) -> Option<Backtracker<'b>> {
        let known = Some(self.known).filter(|_| self.freedom != Freedom::Blank);
        Backtracker::new(layout, &self.implications, known, farthest, self.reporter)
    }

    /// Searches `frame` on this thread for about `allowance` of work at most, and returns the work that was done.
    fn probe(&self, frame: &Frame, allowance: u64, seen: &mut Seen) -> Result<u64, FindError> {
        let layout = self.layout(frame);
        let set_up = WORK_A_CELL * layout.links.len() as u64;
        let farthest = AtomicUsize::new(0);
        let Some(mut backtracker) = self.root(&layout, &farthest) else { return Ok(set_up) };
        let mut waiting = BTreeSet::from([Branch::default()]);
        while backtracker.work < allowance && !self.reporter.should_stop() {
            let Some(branch) = waiting.pop_first() else { break };
            let worked = backtracker.explore(&branch, WORK_A_TURN.min(allowance - backtracker.work));
            waiting.extend(worked.rest);
            if let Some(cells) = worked.find {
                self.deliver(cells, frame, seen)?;
            }
        }
        Ok(set_up + backtracker.work)
    }

    /// Searches ever larger boxes inside `area`, for a time that is short beside that of the whole.
    fn search_small_boxes(&self, area: Rect, seen: &mut Seen) -> Result<(), FindError> {
        let Periodic { width, height, period, symmetry, .. } = *self.problem;
        // In a fixed box, a smaller one could miss the live cells, or have another centre.
        if self.freedom == Freedom::Fixed && !(self.known.live.is_empty() && symmetry == Symmetry::default()) {
            return Ok(());
        }
        let cube = u64::from(width.min(height)).pow(2) * u64::from(period);
        let mut allowance = (2 * cube * cube).clamp(LEAST_SMALL_WORK, MOST_SMALL_WORK);
        let core = self.known.core();
        for growth in 1.. {
            let small_width = (core.width() as u64 + growth).min(width.into());
            let small_height = (core.height() as u64 + growth).min(height.into());
            let Some(small) = Rect::sized(area.min, small_width, small_height).filter(|&small| small != area) else {
                break;
            };
            for frame in self.frames(small)? {
                allowance = allowance.saturating_sub(self.probe(&frame, allowance, seen)?);
                if allowance == 0 || self.reporter.should_stop() {
                    return Ok(());
                }
            }
        }
        Ok(())
    }

    /// Hands over every solution that fits in a box like `area`.
    pub(super) fn search(&self, area: Rect) -> Result<Coverage, FindError> {
        let frames = self.frames(area)?;
        let mut seen = Seen::default();
        self.search_small_boxes(area, &mut seen)?;
        for frame in &frames {
            if self.reporter.should_stop() {
                return Ok(Coverage::Partial);
            }
            let layout = self.layout(frame);
            let farthest = AtomicUsize::new(0);
            let Some(root) = self.root(&layout, &farthest) else { continue };
            let worker = || {
                let mut backtracker = root.clone();
                move |branch: &Branch| Ok(backtracker.explore(branch, WORK_A_TURN))
            };
            let deliver = |cells| self.deliver(cells, frame, &mut seen);
            if agenda::share(self.reporter, [Branch::default()], worker, deliver)? == Coverage::Partial {
                return Ok(Coverage::Partial);
            }
        }
        Ok(Coverage::Whole)
    }
}
