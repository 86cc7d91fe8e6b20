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

/// The rows of a band, and the width of a halo.
pub(super) const BAND: usize = 4;
pub(super) const WIDTH: usize = 64 - 2 * BAND;
pub(super) const HEIGHT: usize = 62 * BAND;
/// A tile's own cells in a word.
pub(super) const OWN: u64 = ((1 << WIDTH) - 1) << BAND;
/// The cells of a word that the tile to the west, and the tile to the east, take for their halo.
pub(super) const NEAR: [u64; 2] = [((1 << BAND) - 1) << BAND, ((1 << BAND) - 1) << WIDTH];
/// The top left cell of one tile. A soup starts in its middle.
const FIRST: Point = Point { x: 8 - WIDTH as i64 / 2, y: 8 - HEIGHT as i64 / 2 };

/// The tile that stands for all that do not exist. It stays empty.
const NONE: u32 = 0;
/// A tile's own bands.
const INNER: u64 = u64::MAX >> 2 << 1;

/// The first row of every band, then the second, and so on. A vector may start at any band, hence the spare words.
#[derive(Clone, Copy)]
#[repr(align(64))]
pub(super) struct Bits(pub [u64; 64 * BAND + 8]);

impl Bits {
    pub(crate) const EMPTY: Self = Self([0; 64 * BAND + 8]);

    #[inline(always)]
    pub(crate) fn word(band: usize, row: usize) -> usize {
        row * 64 + band % 64
    }

    /// The word of the tile's own row `y`.
    #[inline(always)]
    pub(crate) fn word_of(y: usize) -> usize {
        Self::word(y / BAND + 1, y % BAND)
    }

    /// The cells of all four rows of a band.
    #[inline(always)]
    pub(crate) fn band(&self, band: usize) -> u64 {
        (0..BAND).fold(0, |all, row| all | self.0[Self::word(band, row)])
    }

    /// Which of some `bands` have a cell: anywhere, near the west edge, and near the east edge.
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

/// All that is known of a tile but its cells.
#[derive(Clone, Copy, Default)]
pub(super) struct FieldTile {
    /// The top left cell.
    pub origin: Point,
    /// A bit for each band that has ever been awake. No other has a cell in any generation.
    pub(crate) touched: u64,
    /// A bit for each band that the next pass must step.
    awake: u64,
    /// The tiles to the west and to the east.
    pub beside: [u32; 2],
    /// Where it was in the queue of the last pass that stepped it.
    pub(crate) first_visit: u32,
}

pub(super) struct FieldTiles {
    directory: FxHashMap<Point, u32>,
    pub about: Vec<FieldTile>,
    pub bits: Vec<Bits>,
    /// The first `woken` of these have a band that is awake. There is always room for one more.
    awake: Vec<u32>,
    woken: usize,
}

/// The rows of some of a tile's own `bands`.
pub(super) fn rows_of(bands: u64) -> impl Iterator<Item = usize> {
    ones(bands).flat_map(|band| (band - 1) * BAND..band * BAND)
}

/// The top left cell of the tile that holds `cell`.
pub(super) fn origin_of(cell: Point) -> Point {
    cell.offset(-(cell.x - FIRST.x).rem_euclid(WIDTH as i64), -(cell.y - FIRST.y).rem_euclid(HEIGHT as i64))
}

impl FieldTile {
    /// The tile's columns and its bands that reach into `area`, each as a bit mask.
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
    pub(crate) fn new() -> Self {
        Self {
            directory: FxHashMap::default(),
            about: vec![FieldTile::default()],
            bits: vec![Bits::EMPTY],
            awake: vec![NONE],
            woken: 0,
        }
    }

    pub(crate) fn clear(&mut self) {
        self.directory.clear();
        // Clearing costs as much as the map's capacity, which one large soup would raise for all that follow.
        self.directory.shrink_to(64);
        self.about.truncate(1);
        self.bits.truncate(1);
        self.awake.truncate(1);
        self.woken = 0;
    }

    pub(crate) fn is_asleep(&self) -> bool {
        self.woken == 0
    }

    /// A box that holds every cell that has been live.
    pub(crate) fn extent(&self) -> Option<Rect> {
        let of = |&FieldTile { origin, touched, .. }: &FieldTile| {
            let [top, bottom] =
                [touched.trailing_zeros() - 1, touched.ilog2()].map(|band| i64::from(band) * BAND as i64);
            Rect { min: origin.offset(0, top), max: origin.offset(WIDTH as i64 - 1, bottom - 1) }
        };
        self.about.iter().filter(|tile| tile.touched != 0).map(of).reduce(|a, b| a.union(&b))
    }

    /// The tile at `origin`, or an empty one.
    pub(crate) fn find(&self, origin: Point) -> u32 {
        self.directory.get(&origin).copied().unwrap_or(NONE)
    }

    /// Whether `test` holds for a tile, with its columns and its touched bands that reach into `area`.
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

    /// The tile at `origin`, which is made if need be.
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

    /// Puts an awake tile to sleep, as it joins the queue at `first_visit`. Returns the tile, the bands that were
    /// awake, and the tiles to its west and east.
    #[inline(always)]
    pub(crate) fn take_awake(&mut self, first_visit: usize) -> Option<(u32, u64, [u32; 2])> {
        self.woken = self.woken.checked_sub(1)?;
        let tile = self.awake[self.woken];
        let about = &mut self.about[tile as usize];
        about.first_visit = first_visit as u32;
        Some((tile, std::mem::take(&mut about.awake), about.beside))
    }

    /// Wakes some bands of a tile, which may be none. It has no branch, since none could be predicted.
    #[inline(always)]
    fn wake_bands(&mut self, tile: u32, bands: u64) {
        let about = &mut self.about[tile as usize];
        self.awake[self.woken] = tile;
        self.woken += usize::from((about.awake == 0) & (bands != 0));
        about.awake |= bands;
        about.touched |= bands;
    }

    /// Wakes all that sees a change in some bands of `tile`: anywhere, near its west edge, and near its east edge.
    #[inline(always)]
    pub(crate) fn wake(&mut self, tile: u32, changed @ [any, west, east]: [u64; 3]) {
        let beside = self.about[tile as usize].beside;
        let leaves = (west != 0) & (beside[0] == NONE) | (east != 0) & (beside[1] == NONE);
        if leaves | (any & (1 << 1 | 1 << 62) != 0) {
            self.wake_across_edges(tile, changed);
        }
        let beside = self.about[tile as usize].beside;
        for (woken, bands) in [(tile, any), (beside[0], west), (beside[1], east)] {
            self.wake_bands(woken, (bands | bands << 1 | bands >> 1) & INNER);
        }
    }

    /// Makes the tiles that will see a change, and wakes those above and below.
    #[cold]
    fn wake_across_edges(&mut self, tile: u32, changed: [u64; 3]) {
        let origin = self.about[tile as usize].origin;
        for (across, bands) in [0, -1, 1].into_iter().zip(changed).filter(|&(_, bands)| bands != 0) {
            let column = origin.offset(across * WIDTH as i64, 0);
            if across != 0 {
                self.at(column);
            }
            // Upwards, and then downwards: this tile's edge band, the other tile's, and the other's copy of ours.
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
