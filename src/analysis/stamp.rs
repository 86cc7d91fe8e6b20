//! Small clusters as bits. Nearly all ash is found and looked up this way, with no list of cells.

use glidefield_model::{Point, ones};

use super::tiles::{BAND, Bits, FieldTiles, HEIGHT, OWN, WIDTH};

/// A bitmap of a shape of at most 16 × 16 cells, whose bounding box starts at (0, 0). It has 16 bits a row and four
/// rows a word, with the top left cell in the lowest bit.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Stamp(pub [u64; 4]);

impl std::hash::Hash for Stamp {
    /// Hashes the four words of this 16 × 16 bitmap one by one, with no length prefix.
    fn hash<H: std::hash::Hasher>(&self, hasher: &mut H) {
        for &word in &self.0 {
            hasher.write_u64(word);
        }
    }
}

impl Stamp {
    /// The most columns, and the most rows, of a shape that fits in this bitmap.
    pub const SIDE: usize = 16;

    /// The 16 × 16 bitmap of `cells`, whose bounding box must start at (0, 0). `None` if they do not fit.
    pub fn of(cells: &[Point]) -> Option<Self> {
        let mut stamp = Self::default();
        for cell in cells {
            if cell.x.max(cell.y) >= Self::SIDE as i64 {
                return None;
            }
            stamp.add(cell.y as usize, 1 << cell.x);
        }
        Some(stamp)
    }

    /// The 16 × 16 bitmap of a shape given as `rows` of bits, with x = 0 in bit 0. The shape's bounding box must start
    /// at (0, 0). `None` if the shape does not fit.
    pub fn of_rows(rows: &[u32]) -> Option<Self> {
        let mut stamp = Self::default();
        for (y, &row) in rows.iter().enumerate().filter(|&(_, &row)| row != 0) {
            if y >= Self::SIDE || row >> Self::SIDE != 0 {
                return None;
            }
            stamp.add(y, row.into());
        }
        Some(stamp)
    }

    /// Makes the cells in the bit mask `row` live in row `y` of the bitmap.
    fn add(&mut self, y: usize, row: u64) {
        self.0[y / 4 % 4] |= row << (y % 4 * Self::SIDE);
    }

    /// The live cells of the bitmap, sorted.
    pub fn cells(&self) -> Vec<Point> {
        let bits = (0..4).flat_map(|word| ones(self.0[word]).map(move |bit| 64 * word + bit));
        bits.map(|bit| Point::new((bit % Self::SIDE) as i64, (bit / Self::SIDE) as i64)).collect()
    }
}

/// The column at which a [`Cluster`]'s flood fill starts, within the rectangle of cells that the fill may cover.
const SEED_COLUMN: usize = WIDTH / 2;
/// The row at which a flood fill starts, within the rectangle of cells that the fill may cover.
const SEED_ROW: usize = Stamp::SIDE + 4;

/// Widens each set bit of `row` by two columns on both sides.
#[inline(always)]
fn spread(row: u64) -> u64 {
    let wide = row | row << 1 | row >> 1;
    wide | wide << 1 | wide >> 1
}

/// A fast path for the small clusters that most objects are, with none of the branches of a [`Cluster`]. A cluster is
/// the cells joined by steps of at most two.
///
/// `envelope` has one tile's cells that were live at any time during a recording, and `start` has those that were live
/// as it began. This erases from `envelope` the cluster whose first cell is (`x`, `y`), and returns the top left
/// corner, within the tile, and the bitmap of the cells of `start` in that cluster. It returns `None`, and erases
/// nothing, if the cluster has over four rows, is too wide, is near the tile's edge or has no cell in `start`.
#[inline(always)]
pub(super) fn take_small(envelope: &mut Bits, start: &Bits, x: usize, y: usize) -> Option<(Point, Stamp)> {
    /// A mask of the cells that are at least two from the rim of the area that is searched for a small cluster. That
    /// area is eight rows of twelve cells, at 16 bits a row.
    const INNER: u128 = 0x03fc_03fc_03fc_03fc << 32;
    if !((5..WIDTH - 6).contains(&x) && (2..HEIGHT - 5).contains(&y)) {
        return None;
    }
    let (left, top) = (x - 5, y - 2);
    let four_rows =
        |bits: &Bits, top: usize| (0..4).fold(0, |all, at| all | (bits.row(top + at) >> left & 0xfff) << (16 * at));
    let window = u128::from(four_rows(envelope, top)) | u128::from(four_rows(envelope, top + 4)) << 64;
    let grown = |found: u128| {
        let wide = u128::from(spread(found as u64)) | u128::from(spread((found >> 64) as u64)) << 64;
        window & (wide | wide << 16 | wide << 32 | wide >> 16 | wide >> 32)
    };
    // Grow the cluster twice from its first cell (x, y), each time adding the live cells within two of the cluster.
    // That first cell is in row 2 and column 5 of the area searched.
    let found = grown(grown(1 << (32 + 5)));
    let rows = (found >> 32) as u64;
    let is_whole = (grown(found) == found) & (found & !INNER == 0);
    let cells = Some(four_rows(start, y) & rows).filter(|&cells| is_whole && cells != 0)?;
    (0..4).for_each(|at| envelope.0[Bits::word_of(y + at)] &= !((rows >> (16 * at) & 0xfff) << left << BAND));
    let across = (cells | cells >> 16 | cells >> 32 | cells >> 48).trailing_zeros() as usize;
    let down = cells.trailing_zeros() as usize / 16;
    Some((Point::new((left + across) as i64, (y + down) as i64), Stamp([cells >> (16 * down + across), 0, 0, 0])))
}

/// A flood fill on rows of bits. It finds the cells that are joined to a seed cell by steps of at most two, within a
/// *window*: a rectangle one tile wide and 40 rows high around the seed.
pub(super) struct Cluster<'a> {
    tiles: &'a FieldTiles,
    /// The indices of the two tiles, west then east, that the flood fill's rectangle crosses at its middle row.
    pair: [u32; 2],
    /// The top left cell of the western tile of `pair`.
    origin: Point,
    /// The first column of the flood fill's rectangle, counted from `origin`.
    left: usize,
    /// The first row of the flood fill's rectangle, counted from `origin`. It is negative if that row is in the tile
    /// above.
    top: i64,
    /// The cells that the flood fill has found so far, as a bit mask for each row of its rectangle.
    rows: [u64; 2 * SEED_ROW],
    /// The index of the first of `rows` in which the flood fill has found a cell.
    first_row: usize,
    /// The index of the last of `rows` in which the flood fill has found a cell.
    last_row: usize,
}

impl<'a> Cluster<'a> {
    /// Prepares a flood fill whose seed is the cell (`x`, `y`) of the tile at index `tile`. The rectangle that the fill
    /// may cover is centred on the seed, so it also crosses the nearer tile to the west or east.
    #[inline(always)]
    pub(crate) fn at(tiles: &'a FieldTiles, tile: u32, x: usize, y: usize) -> Self {
        let about = &tiles.about[tile as usize];
        let (pair, back) =
            if x < SEED_COLUMN { ([about.beside[0], tile], WIDTH) } else { ([tile, about.beside[1]], 0) };
        let origin = about.origin.offset(-(back as i64), 0);
        let left = x + back - SEED_COLUMN;
        let top = y as i64 - SEED_ROW as i64;
        let mut rows = [0; 2 * SEED_ROW];
        rows[SEED_ROW] = 1 << SEED_COLUMN;
        Self { tiles, pair, origin, left, top, rows, first_row: SEED_ROW, last_row: SEED_ROW }
    }

    /// Where a `row` of the flood fill's rectangle is stored: the indices of the west and east tiles that the row
    /// crosses, and the index of its word in those tiles.
    #[inline(always)]
    fn place(&self, row: usize) -> ([u32; 2], usize) {
        let y = self.top + row as i64;
        if (y as u64) < HEIGHT as u64 { (self.pair, Bits::word_of(y as usize)) } else { self.place_beyond(y) }
    }

    /// Where row `y`, counted from `self.origin`, is stored if it lies in the tiles above or below: the indices of the
    /// west and east tiles, and the index of the row's word in them.
    #[cold]
    fn place_beyond(&self, y: i64) -> ([u32; 2], usize) {
        let down = y.signum() * HEIGHT as i64;
        ([0, WIDTH as i64].map(|x| self.tiles.find(self.origin.offset(x, down))), Bits::word_of((y - down) as usize))
    }

    /// The cells in one `row` of the flood fill's rectangle, as a bit mask. `all` has the cells of every tile.
    #[inline(always)]
    fn read(&self, all: &[Bits], row: usize) -> u64 {
        let ([west, east], word) = self.place(row);
        all[west as usize].0[word] >> BAND >> self.left | all[east as usize].0[word] >> BAND << (WIDTH - self.left)
    }

    /// Grows the cluster from its seed, through cells at most two apart. `all` has the cells of every tile. Returns
    /// `false`, with the fill unfinished, if the cluster is larger than 16 × 16.
    #[inline(always)]
    pub(crate) fn flood(&mut self, all: &[Bits]) -> bool {
        loop {
            let top = self.first_row;
            let mut row = top - 2;
            let mut has_grown = false;
            let mut columns = 0;
            let mut others = 0;
            while row <= self.last_row + 2 {
                let near = self.rows[row - 2..=row + 2].iter().fold(0, |all, row| all | row);
                let cells = self.read(all, row);
                let found = cells & spread(near);
                has_grown |= found != std::mem::replace(&mut self.rows[row], found);
                self.first_row = if found == 0 { self.first_row } else { self.first_row.min(row) };
                self.last_row = if found == 0 { self.last_row } else { self.last_row.max(row) };
                if self.last_row - self.first_row >= Stamp::SIDE {
                    return false;
                }
                columns |= found;
                others |= cells & !found;
                row += 1;
            }
            // Give up if the cluster is over 16 columns wide. `columns` is 0 if the seed cell belonged to a spaceship
            // that has just been taken off the board.
            if columns.unbounded_shr(columns.trailing_zeros()) >> Stamp::SIDE != 0 {
                return false;
            }
            // Stop the flood fill if this sweep over the rows added no cell, or if it added no row on top and left no
            // unreached cell near the cluster's columns. Another sweep would then find nothing.
            if !has_grown || (top == self.first_row && others & spread(columns) == 0) {
                return true;
            }
        }
    }

    /// The top left corner and the 16 × 16 bitmap of those cells of `all` (the cells of every tile) that lie in the
    /// flooded cluster. `None` if there are none.
    #[inline(always)]
    pub(crate) fn stamp(&self, all: &[Bits]) -> Option<(Point, Stamp)> {
        let mut rows = [0; Stamp::SIDE];
        let mut columns = 0;
        let mut occupied_rows = 0u32;
        for (at, row) in (self.first_row..self.last_row + 1).enumerate() {
            rows[at] = self.read(all, row) & self.rows[row];
            columns |= rows[at];
            occupied_rows |= u32::from(rows[at] != 0) << at;
        }
        let x = ones(columns).next()?;
        let y = occupied_rows.trailing_zeros() as usize;
        let mut stamp = Stamp::default();
        (y..self.last_row + 1 - self.first_row).for_each(|at| stamp.add(at - y, rows[at] >> x));
        Some((self.origin.offset((self.left + x) as i64, self.top + (self.first_row + y) as i64), stamp))
    }

    /// Clears the flooded cluster's cells in `all`, which has the cells of every tile.
    #[inline(always)]
    pub(crate) fn erase(&self, all: &mut [Bits]) {
        for row in self.first_row..self.last_row + 1 {
            let ([west, east], word) = self.place(row);
            all[west as usize].0[word] &= !(self.rows[row] << self.left << BAND & OWN);
            all[east as usize].0[word] &= !(self.rows[row] >> (WIDTH - self.left) << BAND);
        }
    }
}
