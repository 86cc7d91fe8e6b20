//! Small clusters as bits. Nearly all ash is found and looked up this way, with no list of cells.

use glidefield_model::{Point, ones};

use super::tiles::{BAND, Bits, FieldTiles, HEIGHT, OWN, WIDTH};

/// A shape whose box starts at (0, 0): 16 bits a row and four rows a word, the first cell in the lowest bit.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Stamp(pub [u64; 4]);

impl std::hash::Hash for Stamp {
    fn hash<H: std::hash::Hasher>(&self, hasher: &mut H) {
        for &word in &self.0 {
            hasher.write_u64(word);
        }
    }
}

impl Stamp {
    /// The most columns, and the most rows, of a shape that fits.
    pub const SIDE: usize = 16;

    /// The stamp of normalised `cells`, if they fit.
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

    /// The stamp of normalised `rows` of bits, if they fit.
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

    fn add(&mut self, y: usize, row: u64) {
        self.0[y / 4 % 4] |= row << (y % 4 * Self::SIDE);
    }

    /// Its cells, sorted.
    pub fn cells(&self) -> Vec<Point> {
        let bits = (0..4).flat_map(|word| ones(self.0[word]).map(move |bit| 64 * word + bit));
        bits.map(|bit| Point::new((bit % Self::SIDE) as i64, (bit / Self::SIDE) as i64)).collect()
    }
}

/// The column of a [`Cluster`]'s window from which its flood fill starts.
const SEED_COLUMN: usize = WIDTH / 2;
/// The row of the window from which the flood fill starts.
const SEED_ROW: usize = Stamp::SIDE + 4;

/// The cells within two columns of a cell of `row`.
#[inline(always)]
fn spread(row: u64) -> u64 {
    let wide = row | row << 1 | row >> 1;
    wide | wide << 1 | wide >> 1
}

/// Takes the cluster that starts at (`x`, `y`) out of one tile's `envelope`, if it has at most four rows and is well
/// inside the tile. Returns the corner and the shape of what `start` has within it. Most objects are so small, and this
/// has none of the branches of a [`Cluster`].
#[inline(always)]
pub(super) fn take_small(envelope: &mut Bits, start: &Bits, x: usize, y: usize) -> Option<(Point, Stamp)> {
    /// The window has eight rows of twelve cells, laid out as in a stamp. These are at least two cells from its rim.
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
    let found = grown(grown(1 << (32 + 5)));
    let rows = (found >> 32) as u64;
    let is_whole = (grown(found) == found) & (found & !INNER == 0);
    let cells = Some(four_rows(start, y) & rows).filter(|&cells| is_whole && cells != 0)?;
    (0..4).for_each(|at| envelope.0[Bits::word_of(y + at)] &= !((rows >> (16 * at) & 0xfff) << left << BAND));
    let across = (cells | cells >> 16 | cells >> 32 | cells >> 48).trailing_zeros() as usize;
    let down = cells.trailing_zeros() as usize / 16;
    Some((Point::new((left + across) as i64, (y + down) as i64), Stamp([cells >> (16 * down + across), 0, 0, 0])))
}

/// A flood fill on rows of bits: the cells that are joined to a seed cell by steps of at most two, in a window around
/// the seed.
pub(super) struct Cluster<'a> {
    tiles: &'a FieldTiles,
    /// The two tiles, side by side, that the window crosses at its middle row; and the origin of the first.
    pair: [u32; 2],
    origin: Point,
    /// The window's first column and row, counted from there.
    left: usize,
    top: i64,
    rows: [u64; 2 * SEED_ROW],
    /// The first of `rows` that has a cell.
    first_row: usize,
    /// The last of `rows` that has a cell.
    last_row: usize,
}

impl<'a> Cluster<'a> {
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

    /// The two tiles that a row of the window crosses, and its word in them.
    #[inline(always)]
    fn place(&self, row: usize) -> ([u32; 2], usize) {
        let y = self.top + row as i64;
        if (y as u64) < HEIGHT as u64 { (self.pair, Bits::word_of(y as usize)) } else { self.place_beyond(y) }
    }

    #[cold]
    fn place_beyond(&self, y: i64) -> ([u32; 2], usize) {
        let down = y.signum() * HEIGHT as i64;
        ([0, WIDTH as i64].map(|x| self.tiles.find(self.origin.offset(x, down))), Bits::word_of((y - down) as usize))
    }

    #[inline(always)]
    fn read(&self, all: &[Bits], row: usize) -> u64 {
        let ([west, east], word) = self.place(row);
        all[west as usize].0[word] >> BAND >> self.left | all[east as usize].0[word] >> BAND << (WIDTH - self.left)
    }

    /// Finds the cluster among `all`, and returns whether it fits a stamp.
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
            // `columns` is 0 if the seed belonged to a spaceship that has just been lifted.
            if columns.unbounded_shr(columns.trailing_zeros()) >> Stamp::SIDE != 0 {
                return false;
            }
            if !has_grown || (top == self.first_row && others & spread(columns) == 0) {
                return true;
            }
        }
    }

    /// The corner and the shape of what `all` has within the cluster, if that is anything.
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

    #[inline(always)]
    pub(crate) fn erase(&self, all: &mut [Bits]) {
        for row in self.first_row..self.last_row + 1 {
            let ([west, east], word) = self.place(row);
            all[west as usize].0[word] &= !(self.rows[row] << self.left << BAND & OWN);
            all[east as usize].0[word] &= !(self.rows[row] >> (WIDTH - self.left) << BAND);
        }
    }
}
