//! The tiles of a [`super::field::Field`], and which of their bands are awake.
//!
//! A tile is a tall strip, a word a row, whose rows are in bands of four. A word has zeros where its halo goes. The
//! first and the last band are copies of the nearest bands of the tiles above and below.
//!
//! ```text
//! band   0 (north's)   1 … 62   63 (south's)        bit   0 … 3    4 … 59    60 … 63
//!                                                         west's   its own   east's
//! ```

use glidefield_model::{Point, Rect, ones};
use rustc_hash::FxHashMap;

/// The rows in a band, the unit in which a tile's rows are stepped or skipped. It is also the width of the halo: the
/// columns borrowed from the tile on each side.
pub(super) const BAND: usize = 4;
/// The columns of a tile: a 64-bit word, less the columns borrowed from the tile on each side.
pub(super) const WIDTH: usize = 64 - 2 * BAND;
/// The rows of a tile: 64 bands of rows, less the two that copy the tiles above and below.
pub(super) const HEIGHT: usize = 62 * BAND;
/// The bits of a row's word that hold the tile's own cells, and not the columns borrowed from the tiles beside it.
pub(super) const OWN: u64 = ((1 << WIDTH) - 1) << BAND;
/// Bit masks of a tile's four westmost and four eastmost columns, which the tile on that side borrows when it is
/// stepped.
pub(super) const NEAR: [u64; 2] = [((1 << BAND) - 1) << BAND, ((1 << BAND) - 1) << WIDTH];
/// The top left cell of one tile, which fixes the grid of all tiles. This position puts a 16 × 16 soup at the origin in
/// that tile's middle.
const FIRST: Point = Point { x: 8 - WIDTH as i64 / 2, y: 8 - HEIGHT as i64 / 2 };

/// The index of a dummy tile that stands for every tile that does not exist. The dummy stays empty.
const NONE: u32 = 0;
/// A bit for each of a tile's own bands of four rows, 1 to 62. Bands 0 and 63 are copies from the tiles above and
/// below.
const INNER: u64 = u64::MAX >> 2 << 1;

/// The cells of one tile, a word a row. The rows are in 64 bands of four, and are stored as the first row of every
/// band, then the second, and so on. A SIMD load may start at any band, hence the spare words.
#[derive(Clone, Copy)]
#[repr(align(64))]
pub(super) struct Bits(pub [u64; 64 * BAND + 8]);

impl Bits {
    pub(crate) const EMPTY: Self = Self([0; 64 * BAND + 8]);

    /// The index of the word that holds `row` (0 to 3) of a `band` (group of four rows, 0 to 63).
    #[inline(always)]
    pub(crate) fn word(band: usize, row: usize) -> usize {
        row * 64 + band % 64
    }

    /// The index of the word that holds the tile's own row `y`. Band 0 is skipped, since it copies the tile above.
    #[inline(always)]
    pub(crate) fn word_of(y: usize) -> usize {
        Self::word(y / BAND + 1, y % BAND)
    }

    /// The bitwise OR of the four rows of `band`: a mask of the columns in which the band has a live cell.
    #[inline(always)]
    pub(crate) fn band(&self, band: usize) -> u64 {
        (0..BAND).fold(0, |all, row| all | self.0[Self::word(band, row)])
    }

    /// Which of the bands (groups of four rows) in the bit mask `bands` have a live cell. Returns three such masks: for
    /// a cell anywhere, near the tile's west edge, and near its east edge.
    pub(crate) fn held(&self, bands: u64) -> [u64; 3] {
        let add = |held: [u64; 3], band: usize| {
            let cells = self.band(band);
            let parts = [OWN, NEAR[0], NEAR[1]];
            std::array::from_fn(|part| held[part] | u64::from(cells & parts[part] != 0) << band)
        };
        ones(bands).fold([0; 3], add)
    }

    /// The cells of the tile's own row `y`, with x = 0 in bit 0.
    #[inline(always)]
    pub(crate) fn row(&self, y: usize) -> u64 {
        self.0[Self::word_of(y)] >> BAND
    }
}

/// A tile's position, neighbours and stepping state. Its cells are stored separately.
#[derive(Clone, Copy, Default)]
pub(super) struct FieldTile {
    /// The coordinates of the tile's top left cell.
    pub origin: Point,
    /// A bit for each band of four rows that has ever been scheduled for stepping. No other band has had a live cell.
    pub(crate) touched: u64,
    /// A bit for each band of four rows that the next four-generation step must compute.
    awake: u64,
    /// The indices of the tiles to the west and to the east, or `NONE` where there is no tile.
    pub beside: [u32; 2],
    /// The index of this tile's first entry in the work queue of the last step that computed the tile.
    pub(crate) first_visit: u32,
}

/// All the tiles of a board, and the list of those that have rows to be stepped.
pub(super) struct FieldTiles {
    /// The index of each tile, by its top left cell.
    directory: FxHashMap<Point, u32>,
    pub about: Vec<FieldTile>,
    pub bits: Vec<Bits>,
    /// The first `woken` entries are the indices of the tiles that have rows due to be stepped. There is always room
    /// for one more entry.
    awake: Vec<u32>,
    /// How many tiles have rows due to be stepped.
    woken: usize,
}

/// The y, within a tile, of every row of the bands (groups of four rows, counted from 1) in the bit mask `bands`.
pub(super) fn rows_of(bands: u64) -> impl Iterator<Item = usize> {
    ones(bands).flat_map(|band| (band - 1) * BAND..band * BAND)
}

/// The top left cell of the tile that holds `cell`.
pub(super) fn origin_of(cell: Point) -> Point {
    cell.offset(-(cell.x - FIRST.x).rem_euclid(WIDTH as i64), -(cell.y - FIRST.y).rem_euclid(HEIGHT as i64))
}

impl FieldTile {
    /// The part of this tile that `area` overlaps, as two bit masks: of the columns in a row's word, and of the bands
    /// (groups of four rows).
    #[inline(always)]
    pub(crate) fn part_of(&self, area: &Rect) -> (u64, u64) {
        let from = |first: i64| u64::MAX.unbounded_shl(first.clamp(0, 64) as u32);
        let (first, last) = (area.min.counted_from(self.origin), area.max.counted_from(self.origin));
        let column = |x: i64| x + BAND as i64;
        let band = |y: i64| y.div_euclid(BAND as i64) + 1;
        (from(column(first.x)) & !from(column(last.x) + 1), from(band(first.y)) & !from(band(last.y) + 1))
    }
}

impl FieldTiles {
    /// An empty board. It holds only the dummy tile at index 0, which stands for every tile that does not exist.
    pub(crate) fn new() -> Self {
        Self {
            directory: FxHashMap::default(),
            about: vec![FieldTile::default()],
            bits: vec![Bits::EMPTY],
            awake: vec![NONE],
            woken: 0,
        }
    }

    /// Removes every tile but the empty dummy at index 0.
    pub(crate) fn clear(&mut self) {
        self.directory.clear();
        // Shrink the map of tiles. Clearing a map takes time in proportion to its capacity, so one large pattern would
        // otherwise slow down all later patterns.
        self.directory.shrink_to(64);
        self.about.truncate(1);
        self.bits.truncate(1);
        self.awake.truncate(1);
        self.woken = 0;
    }

    /// Whether no tile has rows that are due to be stepped.
    pub(crate) fn is_asleep(&self) -> bool {
        self.woken == 0
    }

    /// A rectangle that contains every cell that has been live, made from the rows that were ever scheduled for
    /// stepping. `None` if there are no such rows.
    pub(crate) fn extent(&self) -> Option<Rect> {
        let of = |&FieldTile { origin, touched, .. }: &FieldTile| {
            let [top, bottom] =
                [touched.trailing_zeros() - 1, touched.ilog2()].map(|band| i64::from(band) * BAND as i64);
            Rect { min: origin.offset(0, top), max: origin.offset(WIDTH as i64 - 1, bottom - 1) }
        };
        self.about.iter().filter(|tile| tile.touched != 0).map(of).reduce(|a, b| a.union(&b))
    }

    /// The index of the tile whose top left cell is `origin`, or of the empty dummy tile if there is no such tile.
    pub(crate) fn find(&self, origin: Point) -> u32 {
        self.directory.get(&origin).copied().unwrap_or(NONE)
    }

    /// Whether `test` returns true for any tile that overlaps `area`. `test` is given the tile's index, a bit mask of
    /// its columns in `area`, and a bit mask of its bands (groups of four rows) in `area` that may have live cells.
    /// Tiles with no such band are skipped.
    #[inline(always)]
    pub(crate) fn any_within(&self, area: &Rect, mut test: impl FnMut(u32, u64, u64) -> bool) -> bool {
        let first = origin_of(area.min);
        let mut origin = first;
        while origin.y <= area.max.y {
            let tile = self.find(origin);
            let about = &self.about[tile as usize];
            let (columns, bands) = about.part_of(area);
            if about.touched & bands != 0 && test(tile, columns, about.touched & bands) {
                return true;
            }
            origin.x += WIDTH as i64;
            if origin.x > area.max.x {
                origin = Point::new(first.x, origin.y + HEIGHT as i64);
            }
        }
        false
    }

    /// The index of the tile whose top left cell is `origin`. A missing tile is made, and linked to the tiles on its
    /// west and east.
    #[inline(never)]
    pub(crate) fn at(&mut self, origin: Point) -> u32 {
        let new = self.about.len() as u32;
        let tile = *self.directory.entry(origin).or_insert(new);
        if tile == new {
            let beside = [-1, 1].map(|side| self.find(origin.offset(side * WIDTH as i64, 0)));
            for side in (0..2).filter(|&side| beside[side] != NONE) {
                self.about[beside[side] as usize].beside[1 - side] = tile;
            }
            self.about.push(FieldTile { origin, beside, ..FieldTile::default() });
            self.bits.extend_from_slice(&[Bits::EMPTY]);
            self.awake.push(NONE);
        }
        tile
    }

    /// Takes one tile off the list of those that are due to be stepped, and records that its entries in the work queue
    /// start at `first_visit`. Returns the tile's index, a bit mask of its bands (groups of four rows) that were due,
    /// and the indices of the tiles to its west and east. `None` if no tile is due.
    #[inline(always)]
    pub(crate) fn take_awake(&mut self, first_visit: usize) -> Option<(u32, u64, [u32; 2])> {
        self.woken = self.woken.checked_sub(1)?;
        let tile = self.awake[self.woken];
        let about = &mut self.about[tile as usize];
        about.first_visit = first_visit as u32;
        Some((tile, std::mem::take(&mut about.awake), about.beside))
    }

    /// Schedules for stepping the bands (groups of four rows) of `tile` in the bit mask `bands`, which may be 0. The
    /// code has no branch, since none could be predicted.
    #[inline(always)]
    fn wake_bands(&mut self, tile: u32, bands: u64) {
        let about = &mut self.about[tile as usize];
        self.awake[self.woken] = tile;
        self.woken += usize::from((about.awake == 0) & (bands != 0));
        about.awake |= bands;
        about.touched |= bands;
    }

    /// Schedules for stepping every band (group of four rows) that a change in `tile` can affect, in that tile and
    /// those around it. `changed` has three bit masks of the bands that changed: anywhere, near the west edge, and near
    /// the east edge.
    #[inline(always)]
    pub(crate) fn wake(&mut self, tile: u32, changed @ [any, west, east]: [u64; 3]) {
        let beside = self.about[tile as usize].beside;
        let leaves = (west != 0) & (beside[0] == NONE) | (east != 0) & (beside[1] == NONE);
        // Take the slow path, which reaches into other tiles, if cells changed next to a tile that does not exist yet,
        // or in this tile's top or bottom four rows (band 1 or 62).
        if leaves | (any & (1 << 1 | 1 << 62) != 0) {
            self.wake_across_edges(tile, changed);
        }
        let beside = self.about[tile as usize].beside;
        for (woken, bands) in [(tile, any), (beside[0], west), (beside[1], east)] {
            self.wake_bands(woken, (bands | bands << 1 | bands >> 1) & INNER);
        }
    }

    /// Makes any missing tiles that a change in `tile` can affect. Where the top or bottom band (group of four rows)
    /// changed, it also schedules the adjoining rows above or below for stepping, and updates that tile's copy of the
    /// band. `changed` has three bit masks of the bands that changed: anywhere, near the west edge, and near the east
    /// edge.
    #[cold]
    fn wake_across_edges(&mut self, tile: u32, changed: [u64; 3]) {
        let origin = self.about[tile as usize].origin;
        for (across, bands) in [0, -1, 1].into_iter().zip(changed).filter(|&(_, bands)| bands != 0) {
            let column = origin.offset(across * WIDTH as i64, 0);
            if across != 0 {
                self.at(column);
            }
            // For the tile above and then the tile below: the direction, and the indices of three bands of four rows.
            // They are this tile's edge band, the other tile's edge band, and the other tile's copy of this tile's edge
            // band.
            for (down, own, its, copy) in [(-1, 1, 62, 63), (1, 62, 1, 0)] {
                if bands >> own & 1 == 1 {
                    let other = self.at(column.offset(0, down * HEIGHT as i64));
                    self.wake_bands(other, 1 << its);
                    for row in (0..BAND).filter(|_| across == 0) {
                        self.bits[other as usize].0[Bits::word(copy, row)] =
                            self.bits[tile as usize].0[Bits::word(own, row)];
                    }
                }
            }
        }
    }
}
