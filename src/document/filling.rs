//! Edits that fill an area: inverting the selection, tiling it, and flooding a region.
//!
//! Each works on 64 cells at a time, and refuses an area of over [`MOST_FILLED_CELLS`] before it takes any memory.

use std::collections::VecDeque;

use glidefield_model::{BLOCK, BigPoint, Bounds, Cells, Join, Lattice, Paint, Point, Rect, Tiling, Topology};
use glidefield_process::machine;

use crate::change::Change;
use crate::edits::{on_board, paint};
use crate::error::DocumentError;
use crate::footing::Footing;
use crate::selection::{Planner, SelectionEdit};

/// The largest area that can be filled: that of a board of 32,768 × 32,768 cells.
const MOST_FILLED_CELLS: u128 = 1 << 30;
/// A flood is first tried within this many cells of where it starts, and then four times as far each time.
pub(crate) const FIRST_FLOOD_RADIUS: u32 = 128;
/// The bits of the even columns in a word of 64 cells.
const EVEN_COLUMNS: u64 = 0x5555_5555_5555_5555;
const SELECTION_TOO_LARGE: &str = "that would fill over 2^30 cells; select a smaller area";
const REGION_TOO_LARGE: &str = "that region is open, or spans over 2^30 cells; select the area to fill first";
const NOT_ENCLOSED: DocumentError =
    DocumentError::Refused("nothing encloses that region; select the area to fill first");

impl Planner<'_> {
    /// A rectangle of the size of `area`, with its corner at (0, 0). Fails if it is too large to fill, in the words
    /// of `too_large`.
    fn fillable(&self, area: &Bounds, too_large: &'static str) -> Result<Rect, DocumentError> {
        // Cells are stored in whole blocks, so a thin area costs as much as one that is a block thick.
        let stored = |rect: &Rect| {
            let [width, height] = [rect.width(), rect.height()].map(|side| side.next_multiple_of(BLOCK as u128));
            width.saturating_mul(height)
        };
        let rect = Bounds { x: 0.into(), y: 0.into(), ..area.clone() }.to_rect();
        let Some(rect) = rect.filter(|rect| stored(rect) <= MOST_FILLED_CELLS) else {
            return Err(DocumentError::Refused(too_large));
        };
        // The old cells, the new ones, a working copy and the engine's two generations each take a bit a plane.
        let bytes = 5 * (stored(&rect) / 8) as u64 * self.engine.setting().rule.planes() as u64;
        if !machine::has_room(bytes) {
            return Err(DocumentError::Refused("there is not enough memory to fill so large an area"));
        }
        Ok(rect)
    }

    /// Plans to turn each selected cell from state s to the rule's highest state less s.
    pub(crate) fn invert(&mut self) -> Result<SelectionEdit, DocumentError> {
        let area = self.area()?;
        let whole = self.fillable(&area, SELECTION_TOO_LARGE)?;
        let highest = (self.engine.setting().rule.states() - 1) as u8;
        let old = self.lift()?.cells;
        let mut cells = Cells::new();
        cells.paint_rect(&whole, Paint::Set);
        cells.paint(&old, Paint::Unset);
        if highest > 1 {
            cells = cells.restated(|_| highest);
            cells.paint(&old.restated(|state| highest - state), Paint::Set);
        }
        self.replace("Invert", cells, area)
    }

    /// Plans to fill the selection with copies of the pattern in it, which stays where it is. `gap` is the columns and
    /// rows between copies. It grows by one where the rule needs that to keep each copy's parity.
    pub(crate) fn tile(&mut self, gap: [u32; 2]) -> Result<SelectionEdit, DocumentError> {
        let area = self.area()?;
        let whole = self.fillable(&area, SELECTION_TOO_LARGE)?;
        let pattern = self.lift()?.cells;
        let bounds = pattern.bounds().ok_or(DocumentError::Refused("the selection holds no pattern to repeat"))?;
        let unit = if self.engine.setting().rule.tiling() == Tiling::Uniform { 1 } else { 2 };
        let pitch = |side: u128, gap: u32| (side + u128::from(gap)).next_multiple_of(unit) as i64;
        let pitch = Point::new(pitch(bounds.width(), gap[0]), pitch(bounds.height(), gap[1]));
        // The first copy is the one that covers the selection's corner, or would if it had no gap.
        let first = Point::new(-(-bounds.min.x).rem_euclid(pitch.x), -(-bounds.min.y).rem_euclid(pitch.y));
        let reach = Rect { min: first, max: whole.max };
        let mut cells = pattern.into_translated(first.counted_from(bounds.min));
        for mut shift in [Point::new(pitch.x, 0), Point::new(0, pitch.y)] {
            // Each pass doubles the number of copies along this axis.
            while reach.contains(first.offset(shift.x, shift.y)) {
                let copies = cells.translated(shift.x, shift.y).cropped(&reach);
                cells.paint(&copies, Paint::Set);
                shift = shift.offset(shift.x, shift.y);
            }
        }
        self.replace("Tile", cells.cropped(&whole), area)
    }

    /// The area that a flood from `start` cannot leave: the selection if it holds `start`, or else a finite board.
    /// `None` if the flood has no such limit.
    fn flood_walls(&self, start: &Bounds) -> Option<Bounds> {
        if let Some(selection) = self.selection.as_ref().filter(|selection| selection.encloses(start)) {
            return Some(selection.clone());
        }
        let topology = &self.engine.setting().topology;
        topology.is_finite().then(|| topology.extent().into())
    }

    /// The largest area that a flood from `start` may have to look at. Without walls, that is a cell more than the
    /// pattern on each side.
    pub(crate) fn flood_limit(&mut self, start: &BigPoint) -> Result<Bounds, DocumentError> {
        let start = Bounds::spanning(start, start);
        if let Some(walls) = self.flood_walls(&start) {
            return Ok(walls);
        }
        Ok(self.engine.bounds()?.map_or(start.clone(), |pattern| pattern.union(&start)).grown(1))
    }

    /// Plans to put in the state `pen` the region around `start`: the cells in its state that are joined to it by their
    /// sides, across the board's seams too. A region that is in that state already is erased. Fails if nothing encloses
    /// the region. It is for a region that reaches beyond [`FIRST_FLOOD_RADIUS`].
    pub(crate) fn flood(&mut self, start: &BigPoint, pen: u8) -> Result<SelectionEdit, DocumentError> {
        let mut radius = FIRST_FLOOD_RADIUS;
        loop {
            radius = radius.saturating_mul(4);
            if let Some(edit) = self.flood_within(start, pen, radius)? {
                return Ok(edit);
            }
        }
    }

    /// Plans the same flood, but looks only `radius` cells from `start`. `None` if the region may reach further.
    pub(crate) fn flood_within(
        &mut self,
        start: &BigPoint,
        pen: u8,
        radius: u32,
    ) -> Result<Option<SelectionEdit>, DocumentError> {
        let cell = Bounds::spanning(start, start);
        let topology = self.engine.setting().topology;
        on_board(cell.clone(), &topology).ok_or(DocumentError::Refused("that is off the board"))?;
        let has_walls = self.flood_walls(&cell).is_some();
        let is_in_selection = self.selection.as_ref().is_some_and(|selection| selection.encloses(&cell));
        let has_seams = !is_in_selection && topology.join() != Join::Plane && topology != Topology::Wrap64;
        let limit = on_board(self.flood_limit(start)?, &topology).unwrap_or(cell.clone());
        let window = overlap(&cell.grown(radius), &limit);
        let whole = self.fillable(&window, REGION_TOO_LARGE)?;
        let cells = self.engine.read(&window)?;
        let origin = window.origin();
        let corner = origin.wrapped();
        let seed = start.wrapped().counted_from(corner);
        let state = cells.state(seed);
        let setting = self.engine.setting();
        let corner_points_down = Footing::at(setting, corner).points_down();
        let mut leaves_by_seam = false;
        let across_seam = |outside: Point| {
            let outside = corner.offset(outside.x, outside.y);
            if !has_seams || topology.extent().contains(outside) {
                return None;
            }
            let joined = topology.resolve(outside)?.counted_from(corner);
            leaves_by_seam |= !whole.contains(joined);
            Some(joined).filter(|&joined| whole.contains(joined))
        };
        let region =
            Flood::over(&cells, state, &whole).spread(seed, setting.rule.lattice(), corner_points_down, across_seam);
        // `around` is the region's bounding box, with the cells beside it that must hold it in.
        let around = region.bounds().map_or(cell.clone(), |bounds| Bounds::placed(bounds, &origin)).grown(1);
        if !has_walls && on_board(around.clone(), &topology).is_some_and(|around| !limit.encloses(&around)) {
            return Err(NOT_ENCLOSED);
        }
        if !window.encloses(&overlap(&around, &limit)) || leaves_by_seam && !window.encloses(&limit) {
            return Ok(None);
        }
        // The seam leads out of the limit, where every cell is empty.
        if leaves_by_seam && state == 0 {
            return Err(NOT_ENCLOSED);
        }
        let edit = if pen == state || pen == 0 {
            paint(origin, region, Paint::Unset)
        } else {
            paint(origin, if pen > 1 { region.restated(|_| pen) } else { region }, Paint::Set)
        };
        Ok(Some(self.plan("Flood Fill", Change::Edits(vec![edit]))))
    }
}

/// The cells that are in both of two rectangles, which must overlap.
fn overlap(a: &Bounds, b: &Bounds) -> Bounds {
    let first = BigPoint { x: (&a.x).max(&b.x).clone(), y: (&a.y).max(&b.y).clone() };
    Bounds::spanning(&first, &BigPoint { x: a.last().x.min(b.last().x), y: a.last().y.min(b.last().y) })
}

/// Some of the 64 cells that start at column 64 × `word` of row `y`, a bit for each.
struct WordOfCells {
    word: i64,
    y: i64,
    bits: u64,
}

impl WordOfCells {
    fn of(cell: Point) -> Self {
        Self { word: cell.x / 64, y: cell.y, bits: 1 << (cell.x % 64) }
    }
}

/// The cells that share a side with `cell` on this `lattice`. `points_down` is true if it is a triangle that does.
fn sides(cell: Point, lattice: Lattice, points_down: bool) -> Vec<Point> {
    let mut sides = vec![cell.offset(-1, 0), cell.offset(1, 0)];
    if lattice == Lattice::Triangular {
        sides.push(cell.offset(0, if points_down { -1 } else { 1 }));
    } else {
        sides.extend([cell.offset(0, -1), cell.offset(0, 1)]);
    }
    if lattice == Lattice::Hexagonal {
        sides.extend([cell.offset(-1, -1), cell.offset(1, 1)]);
    }
    sides
}

/// The cells of a rectangle that a flood may still enter, row by row, with 64 to a word.
struct Flood {
    open: Vec<u64>,
    words_a_row: i64,
    columns: i64,
    rows: i64,
}

impl Flood {
    /// Opens the cells of `whole` that are in `state`. Its corner must be (0, 0).
    fn over(cells: &Cells, state: u8, whole: &Rect) -> Self {
        let words_a_row = whole.max.x / 64 + 1;
        let mut row = vec![if state == 0 { u64::MAX } else { 0 }; words_a_row as usize];
        row[words_a_row as usize - 1] &= u64::MAX >> (63 - whole.max.x % 64);
        let mut flood = Self {
            open: row.repeat(whole.height() as usize),
            words_a_row,
            columns: whole.max.x + 1,
            rows: whole.max.y + 1,
        };
        cells.each_state(|own, position, block| {
            if state != 0 && own != state {
                return;
            }
            let origin = position.origin();
            for (y, bits) in (origin.y..).zip(block) {
                if let Some(open) = flood.word(origin.x / 64, y) {
                    *open ^= bits;
                }
            }
        });
        flood
    }

    fn word(&mut self, word: i64, y: i64) -> Option<&mut u64> {
        if word < 0 || word >= self.words_a_row || y < 0 || y >= self.rows {
            return None;
        }
        Some(&mut self.open[(y * self.words_a_row + word) as usize])
    }

    /// Floods the open cells of `seeds` and those in a run with them, and returns them all. They are no longer open.
    fn enter(&mut self, seeds: WordOfCells) -> Option<WordOfCells> {
        let open = self.word(seeds.word, seeds.y)?;
        let entered = seeds.bits & *open;
        if entered == 0 {
            return None;
        }
        // Adding a bit to a run of ones carries it to the top of the run.
        let upwards = |seeds: u64, open: u64| seeds | (open.wrapping_add(seeds) ^ open) & open;
        let bits = upwards(entered, *open) | upwards(entered.reverse_bits(), open.reverse_bits()).reverse_bits();
        *open &= !bits;
        Some(WordOfCells { bits, ..seeds })
    }

    /// Those of `cells` that lie on the rectangle's edge.
    fn on_edge(&self, &WordOfCells { word, y, bits }: &WordOfCells) -> Vec<Point> {
        let mut edge = if y == 0 || y == self.rows - 1 { u64::MAX } else { u64::from(word == 0) };
        if word == self.words_a_row - 1 {
            edge |= 1 << ((self.columns - 1) % 64);
        }
        edge &= bits;
        let mut cells = Vec::new();
        while edge != 0 {
            cells.push(Point::new(64 * word + i64::from(edge.trailing_zeros()), y));
            edge &= edge - 1;
        }
        cells
    }

    /// The open cells that are joined to `seed` by their sides on this `lattice`. `corner_points_down` is true if the
    /// cell (0, 0) is a triangle that points down. `across_seam` gives the cell of the rectangle, if any, that a seam
    /// puts at a place beside it.
    fn spread(
        mut self,
        seed: Point,
        lattice: Lattice,
        corner_points_down: bool,
        mut across_seam: impl FnMut(Point) -> Option<Point>,
    ) -> Cells {
        let mut region = Cells::new();
        let mut front = VecDeque::new();
        front.extend(self.enter(WordOfCells::of(seed)));
        while let Some(entered) = front.pop_front() {
            for cell in self.on_edge(&entered) {
                let points_down = corner_points_down == ((cell.x + cell.y) % 2 == 0);
                for joined in sides(cell, lattice, points_down).into_iter().filter_map(&mut across_seam) {
                    front.extend(self.enter(WordOfCells::of(joined)));
                }
            }
            let WordOfCells { word, y, bits } = entered;
            region.paint_word(Point::new(64 * word, y), bits, Paint::Set);
            let mut reach = |word: i64, y: i64, bits: u64| front.extend(self.enter(WordOfCells { word, y, bits }));
            reach(word - 1, y, bits << 63);
            reach(word + 1, y, bits >> 63);
            match lattice {
                Lattice::Square => {
                    reach(word, y - 1, bits);
                    reach(word, y + 1, bits);
                }
                // A hexagon also touches the cells to its north-west and south-east.
                Lattice::Hexagonal => {
                    reach(word, y - 1, bits | bits >> 1);
                    reach(word - 1, y - 1, bits << 63);
                    reach(word, y + 1, bits | bits << 1);
                    reach(word + 1, y + 1, bits >> 63);
                }
                // A triangle that points down has its flat side on top.
                Lattice::Triangular => {
                    let point_down = if corner_points_down == (y % 2 == 0) { EVEN_COLUMNS } else { !EVEN_COLUMNS };
                    reach(word, y - 1, bits & point_down);
                    reach(word, y + 1, bits & !point_down);
                }
            }
        }
        region
    }
}
