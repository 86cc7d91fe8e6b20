//! A plane made for small patterns: one thread, and nothing to set up between one soup and the next.
//!
//! A band of rows sleeps while it and its halo are as they were one pass ago, since it would then come out the same
//! again. So still lifes, and oscillators whose period divides a pass, cost nothing. The rule must not have B0.

use glidefield_model::{Point, Rect, TwoStateRule, ones};
use glidefield_vector::{InstructionSet, Program};

use super::kernel::{FieldPass, Queue};
use super::stamp::{Cluster, Stamp, take_small};
use super::tiles::{BAND, Bits, FieldTiles, HEIGHT, NEAR, WIDTH, origin_of, rows_of};

/// An unbounded two-state board for small patterns. It steps four generations at a time, and only near cells that have
/// changed.
pub(super) struct Field {
    program: Program,
    instructions: InstructionSet,
    tiles: FieldTiles,
    queue: Queue,
    is_tracing: bool,
    /// For each tile, the cells that were live when `start_trace` was called.
    start: Vec<Bits>,
    /// For each tile, the cells that have been live in any generation since `start_trace` was called.
    envelope: Vec<Bits>,
}

impl Field {
    /// An empty board that steps `rule`, which must not have B0, with the given SIMD `instructions`.
    pub(crate) fn new(rule: &TwoStateRule, instructions: InstructionSet) -> Self {
        Self {
            program: Program::new(rule, instructions),
            instructions,
            tiles: FieldTiles::new(),
            queue: Queue::default(),
            is_tracing: false,
            start: Vec::new(),
            envelope: Vec::new(),
        }
    }

    pub(crate) fn clear(&mut self) {
        self.tiles.clear();
        self.queue.visits.clear();
    }

    /// A rectangle that contains every cell that has been live since the board was cleared. `None` if no cell has been
    /// live.
    pub(crate) fn extent(&self) -> Option<Rect> {
        self.tiles.extent()
    }

    /// Whether no rows are due to be stepped, because every cell is as it was four generations ago.
    pub(crate) fn is_asleep(&self) -> bool {
        self.tiles.is_asleep()
    }

    /// Makes `cells` live if `live` is true, and otherwise dead. The rows around them are scheduled to be stepped.
    pub(crate) fn set(&mut self, cells: impl Iterator<Item = Point>, live: bool) {
        let mut cells = cells.peekable();
        while let Some(&first) = cells.peek() {
            let origin = origin_of(first);
            let tile = self.tiles.at(origin);
            // Three bit masks of the tile's bands (groups of four rows) in which cells are written: anywhere in the
            // band, near the tile's west edge, and near its east edge.
            let mut changed = [0; 3];
            let bits = &mut self.tiles.bits[tile as usize].0;
            let place = |cell: &Point| ((cell.x - origin.x) as u64, (cell.y - origin.y) as u64);
            while let Some((x, y)) = cells.peek().map(place).filter(|&(x, y)| x < WIDTH as u64 && y < HEIGHT as u64) {
                let word = &mut bits[Bits::word_of(y as usize)];
                let cell = 1 << BAND << x;
                let band = y as usize / BAND + 1;
                *word = if live { *word | cell } else { *word & !cell };
                for (bands, part) in changed.iter_mut().zip([cell, NEAR[0], NEAR[1]]) {
                    *bands |= u64::from(cell & part != 0) << band;
                }
                cells.next();
            }
            self.tiles.wake(tile, changed);
        }
    }

    /// Steps the board by [`super::kernel::PASS`] (four) generations. If nothing is changing (`is_asleep`), it only
    /// clears the record of the rows that the last step computed. While `is_tracing`, each cell that is live in any of
    /// the generations is added to `envelope`.
    pub(crate) fn pass(&mut self) {
        if self.is_asleep() {
            return self.queue.visits.clear();
        }
        let envelope = self.is_tracing.then_some(&mut self.envelope);
        self.program.run(FieldPass { tiles: &mut self.tiles, queue: &mut self.queue, envelope });
    }

    /// Sums `count(changed, now)` over the rows that the last four-generation step worked on. `changed` is a bit mask
    /// of the row's cells that the step changed, and `now` is a mask of its live cells.
    #[inline(always)]
    fn sum_changes(&self, count: impl Fn(u64, u64) -> i64) -> i64 {
        self.instructions.enable(
            #[inline(always)]
            || {
                let mut sum = 0;
                for (visit, group) in self.queue.visits.iter().zip(&self.queue.groups) {
                    let bits = &self.tiles.bits[visit.tile as usize].0;
                    // The SIMD lanes in which no cell changed hold zeros. Those lanes are summed too, since the CPU
                    // could not predict a branch that skipped them.
                    for row in 0..BAND {
                        let now = &bits[Bits::word(visit.first as usize, row)..][..group.0[row].len()];
                        for (&changed, &now) in group.0[row].iter().zip(now) {
                            sum += count(changed, now);
                        }
                    }
                }
                sum
            },
        )
    }

    /// How many cells the last four-generation step changed.
    pub(crate) fn activity(&self) -> u64 {
        self.sum_changes(|changed, _| changed.count_ones().into()) as u64
    }

    /// The net change in population over the last four-generation step.
    pub(crate) fn gain(&self) -> i64 {
        self.sum_changes(|changed, now| 2 * i64::from((changed & now).count_ones()) - i64::from(changed.count_ones()))
    }

    /// Finds cells that may belong to spaceships. For each short run of rows that the last four-generation step
    /// changed, and that is far from other changed rows of its tile, this adds one newborn cell to `found`.
    pub(crate) fn find_lone_changes(&self, found: &mut Vec<Point>) {
        /// The greatest height of a changed area that may be a spaceship, in bands of four rows.
        const PATCH_BANDS: u32 = 3;
        /// The unchanged bands of four rows that a changed area must have above and below it to be a possible
        /// spaceship.
        const QUIET_BANDS: u32 = 4;
        let mut groups = &self.queue.groups[..];
        for visits in self.queue.visits.chunk_by(|a, b| a.tile == b.tile) {
            let own = groups.split_off(..visits.len()).unwrap_or_default();
            let tile = visits[0].tile as usize;
            let changed = visits.iter().fold(0, |bands, visit| bands | visit.lanes << visit.first);
            let near = |bands: u64, step: fn(u64) -> u64| (0..QUIET_BANDS).fold(0, |all, _| step(all | bands));
            // A bit mask of the bands (groups of four rows) that changed and have enough unchanged bands above them to
            // be the top of a lone spaceship.
            let tops = changed & !near(changed, |bands| bands << 1);
            for top in ones(tops).filter(|&top| changed >> top >> PATCH_BANDS & ((1 << QUIET_BANDS) - 1) == 0) {
                let born = visits.iter().zip(own).find_map(|(visit, group)| {
                    let bands = ones(visit.lanes << visit.first).filter(|&band| band >= top);
                    bands.flat_map(|band| (0..BAND).map(move |row| (band, row))).find_map(|(band, row)| {
                        let now = self.tiles.bits[tile].0[Bits::word(band, row)];
                        let x = ones((group.0[row][band - visit.first as usize] & now) >> BAND).next()?;
                        Some(self.tiles.about[tile].origin.offset(x as i64, ((band - 1) * BAND + row) as i64))
                    })
                });
                found.extend(born);
            }
        }
    }

    /// Whether the last four-generation step changed a cell that is within `area`, and not within `except`. Whole bands
    /// of four rows are tested, which errs towards yes.
    pub(crate) fn has_changed_within(&self, area: &Rect, except: Option<&Rect>) -> bool {
        self.tiles.any_within(area, |tile, columns, bands| {
            let about = &self.tiles.about[tile as usize];
            let queued = self.queue.visits.iter().zip(&self.queue.groups).skip(about.first_visit as usize);
            // Each `visit` says which bands (groups of four rows) of a tile the last step computed, one in each SIMD
            // lane. The matching `group` has the changed cells of those bands.
            for (visit, group) in queued.take_while(|(visit, _)| visit.tile == tile) {
                for lane in ones(visit.lanes & bands >> visit.first) {
                    let top = about.origin.y + ((visit.first as usize + lane - 1) * BAND) as i64;
                    let (spared, rows) = except.map_or((0, 0..0), |it| (about.part_of(it).0, it.min.y..it.max.y + 1));
                    let kept =
                        |row: usize| if rows.contains(&(top + row as i64)) { columns & !spared } else { columns };
                    if (0..BAND).fold(0, |all, row| all | group.0[row][lane % 8] & kept(row)) != 0 {
                        return true;
                    }
                }
            }
            false
        })
    }

    /// An upper bound on the population, which is quicker to compute than the population.
    pub(crate) fn population_bound(&self) -> u64 {
        self.tiles.about.iter().map(|tile| u64::from(tile.touched.count_ones()) * (BAND * WIDTH) as u64).sum()
    }

    /// The number of live cells.
    pub(crate) fn population(&self) -> u64 {
        let tiles = self.tiles.about.iter().zip(&self.tiles.bits);
        tiles.flat_map(|(about, bits)| rows_of(about.touched).map(|y| u64::from(bits.row(y).count_ones()))).sum()
    }

    pub(crate) fn is_live(&self, cell: Point) -> bool {
        let origin = origin_of(cell);
        let row = self.tiles.bits[self.tiles.find(origin) as usize].row((cell.y - origin.y) as usize);
        row >> (cell.x - origin.x) & 1 == 1
    }

    /// Every live cell, in no particular order.
    pub(crate) fn cells(&self) -> Vec<Point> {
        self.list(&self.tiles.bits)
    }

    /// The coordinates of the set cells in `all`, which has a bitmap for each tile of the board. Only the rows that a
    /// tile has `touched` (ever scheduled for stepping) are read, since no others can have cells.
    fn list(&self, all: &[Bits]) -> Vec<Point> {
        let mut cells = Vec::new();
        for (about, bits) in self.tiles.about.iter().zip(all) {
            for y in rows_of(about.touched) {
                for x in ones(bits.row(y)) {
                    cells.push(about.origin.offset(x as i64, y as i64));
                }
            }
        }
        cells
    }

    /// Whether `area` holds more than `most` live cells. The area is rounded out to whole bands of four rows, which
    /// errs towards yes.
    pub(crate) fn has_more_within(&self, area: &Rect, mut most: usize) -> bool {
        self.tiles.any_within(area, |tile, columns, bands| {
            let bits = &self.tiles.bits[tile as usize];
            for band in ones(bands).filter(|&band| bits.band(band) & columns != 0) {
                let count = (0..BAND).map(|row| (bits.0[Bits::word(band, row)] & columns).count_ones() as usize).sum();
                let Some(left) = most.checked_sub(count) else { return true };
                most = left;
            }
            false
        })
    }

    /// The top left corner and the bitmap of the cluster (cells joined by steps of at most two) that contains the live
    /// `cell`. `None` if the cluster is larger than 16 × 16, or is no longer there.
    pub(crate) fn stamp_at(&self, cell: Point) -> Option<(Point, Stamp)> {
        let tiles = &self.tiles;
        let origin = origin_of(cell);
        let (x, y) = ((cell.x - origin.x) as usize, (cell.y - origin.y) as usize);
        let mut cluster = Cluster::at(tiles, tiles.find(origin), x, y);
        if !cluster.flood(&tiles.bits) {
            return None;
        }
        cluster.stamp(&tiles.bits)
    }

    /// Starts to record the envelope: every cell that is live in any generation.
    pub(crate) fn start_trace(&mut self) {
        // Rows that were the same after four generations are normally not stepped, but may hold oscillators of period 2
        // or 4. To record those oscillators' phases, schedule every row with a live cell to be stepped.
        for tile in 1..self.tiles.about.len() {
            self.tiles.wake(tile as u32, self.tiles.bits[tile].held(self.tiles.about[tile].touched));
        }
        self.start.clone_from(&self.tiles.bits);
        self.envelope.clear();
        self.is_tracing = true;
    }

    /// Stops recording the envelope (the cells that are live in any generation), and extends the records to cover any
    /// new tiles.
    pub(crate) fn end_trace(&mut self) {
        self.is_tracing = false;
        self.start.resize(self.tiles.bits.len(), Bits::EMPTY);
        self.envelope.resize(self.tiles.bits.len(), Bits::EMPTY);
    }

    /// The cells that were live in any generation between `start_trace` and `end_trace`, in no particular order.
    pub(crate) fn envelope(&self) -> Vec<Point> {
        self.list(&self.envelope)
    }

    /// Cuts the recorded envelope (the cells that were live at any time since `start_trace`) into clusters. Each
    /// cluster of at most 16 × 16 cells is erased from the envelope, and `take` is called with the top left corner and
    /// the bitmap of its cells as the recording began.
    ///
    /// Returns `None` as soon as `take` does. Otherwise it returns two lists for the larger clusters: their cells as
    /// the recording began, and their envelope.
    pub(crate) fn take_stamps(&mut self, mut take: impl FnMut(Point, Stamp) -> Option<()>) -> Option<[Vec<Point>; 2]> {
        let mut has_large = false;
        for (tile, about) in self.tiles.about.iter().enumerate() {
            for y in rows_of(self.envelope[tile].held(about.touched)[0]) {
                let mut untried = u64::MAX;
                while let Some(x) = ones(self.envelope[tile].row(y) & untried).next() {
                    untried = u64::MAX << 1 << x;
                    if let Some((corner, stamp)) = take_small(&mut self.envelope[tile], &self.start[tile], x, y) {
                        take(about.origin.offset(corner.x, corner.y), stamp)?;
                        continue;
                    }
                    let mut cluster = Cluster::at(&self.tiles, tile as u32, x, y);
                    if !cluster.flood(&self.envelope) {
                        has_large = true;
                        continue;
                    }
                    if let Some((corner, stamp)) = cluster.stamp(&self.start) {
                        take(corner, stamp)?;
                    }
                    cluster.erase(&mut self.envelope);
                }
            }
        }
        if !has_large {
            return Some(Default::default());
        }
        for (start, envelope) in self.start.iter_mut().zip(&self.envelope) {
            for (cells, kept) in start.0.iter_mut().zip(envelope.0) {
                *cells &= kept;
            }
        }
        Some([self.list(&self.start), self.envelope()])
    }
}
