//! The cells of every phase of a box in one array, how they are linked, and the order in which they are decided.
//!
//! Each phase is the box with a dead rim two cells wide, row by row. So every cell that the box can affect has all its
//! neighbours in the array, at fixed distances. The phase after the last is the first, moved by the displacement.
//!
//! Of the cells that a symmetry makes equal, one *leads*. Only the leaders are decided, and only their neighbourhoods
//! need to obey the rule. The other cells that those neighbourhoods see are the leaders' *twins*, and are set with them.

use glidefield_model::{Isometry, Lattice, Point, Rect, TwoStateRule};

use super::symmetry::Frame;
use crate::drawing::{Drawing, grown, neighbourhood};

/// The width of the dead rim around the box.
const RIM: i64 = 2;
/// The index of a cell that is always dead, which stands for any cell outside the box.
pub(super) const OUTSIDE: u32 = 0;

/// How one cell is linked to others.
#[derive(Clone, Copy)]
pub(super) struct Links {
    /// The same place a generation later.
    pub later: u32,
    /// The same place a generation earlier.
    pub earlier: u32,
    /// The next of the cells that are always equal to this one, in a ring. It is the cell itself if there are none.
    pub twin: u32,
    /// Whether the cell is stepped by the second table of a rule whose background alternates.
    pub is_odd: bool,
}

/// One cell in one phase.
struct Spot {
    cell: Point,
    phase: usize,
}

pub(super) struct Layout<'a> {
    frame: &'a Frame,
    pub area: Rect,
    pub period: usize,
    /// The generations after which the background is the same again: 1 or 2.
    pub background_period: usize,
    pub displacement: Point,
    /// The distance between rows in the array.
    pub stride: usize,
    /// The distance between phases in the array.
    phase_length: usize,
    /// Whether the cells are decided a row at a time, and not a column at a time.
    by_rows: bool,
    /// For each cell of the first phase, the index of its leader.
    leaders: Vec<u32>,
    pub links: Vec<Links>,
    /// The leaders in the box, in the order in which they are decided.
    pub order: Vec<u32>,
    /// The cells of which one at least must be live, to keep an object from being found in every place. Empty if it
    /// cannot be moved.
    pub front: Vec<u32>,
    /// How many cells of `order` have been decided once those of `front` have.
    pub front_end: usize,
    /// The mirror image of each cell of `order`. Of an object and its mirror image, only the one that is reached first
    /// is sought. Empty if objects cannot be mirrored.
    pub mirrored: Vec<u32>,
}

impl<'a> Layout<'a> {
    /// `is_blank` says that no cells are known, so that an object may be moved, mirrored and advanced. `drawing` gives
    /// the rule.
    pub(super) fn new(frame: &'a Frame, period: usize, displacement: Point, drawing: &Drawing, is_blank: bool) -> Self {
        let area = frame.area;
        let whole = grown(area, RIM);
        let stride = whole.width() as usize;
        let phase_length = stride * whole.height() as usize;
        let background_period = drawing.background_period() as usize;
        let mut links = Vec::with_capacity(phase_length * period);
        for phase in 0..period {
            let is_odd = phase % background_period == 1;
            let cells = (phase * phase_length) as u32..((phase + 1) * phase_length) as u32;
            links.extend(cells.map(|twin| Links { later: OUTSIDE, earlier: OUTSIDE, twin, is_odd }));
        }
        let mut layout = Self {
            frame,
            area,
            period,
            background_period,
            displacement,
            stride,
            phase_length,
            by_rows: goes_by_rows(frame, displacement),
            leaders: Vec::new(),
            links,
            order: Vec::new(),
            front: Vec::new(),
            front_end: 0,
            mirrored: Vec::new(),
        };
        layout.leaders = whole.points().map(|cell| layout.index(layout.leader(cell), 0)).collect();
        layout.link_phases();
        layout.link_twins();
        let spots = layout.spots_in_order();
        layout.order = spots.iter().map(|spot| layout.index(spot.cell, spot.phase)).collect();
        if is_blank {
            layout.choose_front(&spots);
            layout.choose_mirror(&spots, &drawing.table);
        }
        layout
    }

    /// The index of `cell` in `phase`. The cell must be in the box or its rim.
    pub(super) fn index(&self, cell: Point, phase: usize) -> u32 {
        let Point { x, y } = cell.counted_from(self.area.min).offset(RIM, RIM);
        (phase * self.phase_length + y as usize * self.stride + x as usize) as u32
    }

    /// The index of the cell that holds the state of `cell` in `phase`: its leader, or [`OUTSIDE`].
    pub(super) fn source(&self, cell: Point, phase: usize) -> u32 {
        if !self.area.contains(cell) {
            return OUTSIDE;
        }
        self.leaders[self.index(cell, 0) as usize] + (phase * self.phase_length) as u32
    }

    /// The place of `cell` in the order of decisions. Its `y` counts the lines, which are rows or columns, from the
    /// edge towards which a spaceship moves, since its front is the hardest part to make. Its `x` counts along a line.
    fn rank(&self, cell: Point) -> Point {
        let Rect { min, max } = self.area;
        let x = if self.displacement.x > 0 { max.x - cell.x } else { cell.x - min.x };
        let y = if self.displacement.y > 0 { max.y - cell.y } else { cell.y - min.y };
        if self.by_rows { Point::new(x, y) } else { Point::new(y, x) }
    }

    /// The cell that leads those that the symmetry makes equal to `cell`: one in the earliest line.
    fn leader(&self, cell: Point) -> Point {
        let precedence = |&image: &Point| {
            let Point { x, y } = self.rank(image);
            Point::new(-x, y)
        };
        self.frame.images(cell).min_by_key(precedence).unwrap_or(cell)
    }

    /// Links each cell that the box can affect to the cell of the box, if any, that holds its next state.
    fn link_phases(&mut self) {
        for phase in 0..self.period {
            for cell in grown(self.area, 1).points() {
                let is_last = phase + 1 == self.period;
                let next = if is_last { cell.counted_from(self.displacement) } else { cell };
                if self.area.contains(next) {
                    let earlier = self.index(cell, phase);
                    let later = self.index(next, (phase + 1) % self.period);
                    self.links[earlier as usize].later = later;
                    self.links[later as usize].earlier = earlier;
                }
            }
        }
    }

    /// Puts each cell that a leader's neighbourhood or next state needs in a ring with the cell's own leader.
    fn link_twins(&mut self) {
        let mut is_needed = vec![false; self.phase_length];
        for cell in grown(self.area, 1).points().filter(|&cell| self.leader(cell) == cell) {
            let seen = neighbourhood(cell).into_iter().chain([cell.counted_from(self.displacement)]);
            for near in seen.filter(|&near| self.area.contains(near)) {
                is_needed[self.index(near, 0) as usize] = true;
            }
        }
        for cell in self.area.points() {
            if !is_needed[self.index(cell, 0) as usize] {
                continue;
            }
            for phase in 0..self.period {
                let own = self.index(cell, phase);
                let leader = self.source(cell, phase);
                if own != leader {
                    self.links[own as usize].twin = std::mem::replace(&mut self.links[leader as usize].twin, own);
                }
            }
        }
    }

    /// How many lines a spaceship advances in a period, and how many cells it moves along them.
    fn motion(&self) -> Point {
        let Point { x, y } = self.displacement;
        if self.by_rows { Point::new(x.abs(), y.abs()) } else { Point::new(y.abs(), x.abs()) }
    }

    /// The leaders of every phase, in the order in which they are decided: line by line, with all phases of a cell
    /// together. If a spaceship advances across the lines, each phase's lines are counted from where the ship is in that
    /// phase, so that the same part of the ship is decided in all phases at once. That halves the work.
    fn spots_in_order(&self) -> Vec<Spot> {
        let leaders = self.area.points().filter(|&cell| self.leader(cell) == cell);
        let mut spots: Vec<Spot> =
            leaders.flat_map(|cell| (0..self.period).map(move |phase| Spot { cell, phase })).collect();
        let advance = self.motion().y;
        spots.sort_by_key(|spot| {
            let Point { x, y } = self.rank(spot.cell);
            let phase = spot.phase as i64;
            [y * self.period as i64 + phase * advance, x, phase]
        });
        spots
    }

    /// Chooses the front, if the frame lets an object be slid towards the first line.
    ///
    /// Any object can then be slid until one of its phases touches that line. One that does not move sideways can also
    /// be advanced within the box: an oscillator until its first phase is the one that touches, and a spaceship until
    /// the generation after its last phase is the first to leave the box. That is not so if the background alternates,
    /// since the first phase must keep its background.
    fn choose_front(&mut self, spots: &[Spot]) {
        let forwards = if self.by_rows { Point::new(0, 1) } else { Point::new(1, 0) };
        if self.frame.isometries.iter().any(|isometry| isometry.apply(forwards) != forwards) {
            return;
        }
        let motion = self.motion();
        let can_advance = motion.x == 0 && self.background_period == 1;
        for (position, &Spot { cell, phase }) in spots.iter().enumerate() {
            let line = self.rank(cell).y;
            let is_front = if can_advance { phase == 0 && line == (motion.y - 1).max(0) } else { line == 0 };
            if is_front {
                self.front.push(self.index(cell, phase));
                self.front_end = position + 1;
            }
        }
    }

    /// Lists each cell's mirror image in the middle of its line, if the mirror image of every object is one too.
    fn choose_mirror(&mut self, spots: &[Spot], rule: &TwoStateRule) {
        let probe = if self.by_rows { Point::new(-1, 2) } else { Point::new(1, -2) };
        let is_mirror = |isometry: &Isometry| isometry.apply(Point::new(1, 2)) == probe && isometry.keeps(rule);
        let mirror =
            Frame { area: self.area, isometries: Lattice::Square.isometries().into_iter().filter(is_mirror).collect() };
        if self.frame.isometries.len() == 1 && self.motion().x == 0 {
            let images =
                spots.iter().flat_map(|spot| mirror.images(spot.cell).map(|image| self.index(image, spot.phase)));
            self.mirrored = images.collect();
        }
    }
}

/// Whether to decide the cells of `frame` a row at a time. The lines should be short, since the work grows
/// exponentially with their length. If rows and columns are as long, the lines lie across a spaceship's path.
fn goes_by_rows(frame: &Frame, displacement: Point) -> bool {
    let is_mirrored = |image: Point| frame.isometries.iter().any(|isometry| isometry.apply(Point::new(1, 2)) == image);
    let free = |length: u128, is_mirrored: bool| if is_mirrored { length.div_ceil(2) } else { length };
    let row = free(frame.area.width(), is_mirrored(Point::new(-1, 2)));
    let column = free(frame.area.height(), is_mirrored(Point::new(1, -2)));
    row < column || (row == column && displacement.y.abs() >= displacement.x.abs())
}
