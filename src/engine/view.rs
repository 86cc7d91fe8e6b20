//! Pictures of a board at a power-of-two scale.

use glidefield_model::rule::Rgb;
use glidefield_model::{BLOCK, BigPoint, Block, Bounds, Point, Rect, Rule, Topology};
use num_bigint::{BigInt, BigUint};

/// A grid of pixels laid over the board, each a square of 2^`shift` cells a side.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct View {
    /// The top left pixel: the position of its top left cell, divided by 2^`shift`.
    pub origin: BigPoint,
    /// The base-2 logarithm of the cells along a pixel's side. At 0, a pixel is one cell.
    pub shift: u32,
    /// Pixels across, from 1 to the device's longest texture side.
    pub width: u32,
    /// Pixels down, from 1 to the device's longest texture side.
    pub height: u32,
}

impl View {
    /// The rectangle of the board, in cells, that the view covers.
    pub fn area(&self) -> Bounds {
        Bounds {
            x: &self.origin.x << self.shift,
            y: &self.origin.y << self.shift,
            width: BigUint::from(self.width) << self.shift,
            height: BigUint::from(self.height) << self.shift,
        }
    }

    /// A view that contains the whole rectangle `cells`. It is `self` if that already contains them, and otherwise a
    /// view centred on `cells` and zoomed out no further than necessary. The size in pixels is kept, but raised to at
    /// least 3 × 3.
    pub fn holding(mut self, cells: &Bounds) -> Self {
        let middle = BigPoint { x: (&cells.x + cells.last().x) >> 1, y: (&cells.y + cells.last().y) >> 1 };
        // Make the view at least 3 pixels each way, since a narrower view could not hold cells on both sides of the
        // origin at any scale.
        self.width = self.width.max(3);
        self.height = self.height.max(3);
        let mut shift = self.shift;
        while !self.area().encloses(cells) {
            self.shift = shift;
            self.origin =
                BigPoint { x: (&middle.x >> shift) - self.width / 2, y: (&middle.y >> shift) - self.height / 2 };
            shift += 1;
        }
        self
    }
}

/// For each pixel of a [`View`], the share of its cells that differ from the background.
///
/// A pixel is exactly 0 only where there are none, and exact at a shift of 0. From a shift of 3 on, the share may be
/// estimated, and a cell may show in the next pixel. Nothing is drawn beyond the edges of a board, except that the
/// 2^64 torus shows across its seams.
#[derive(Clone, Debug)]
pub enum Sample {
    /// One byte for each pixel, row by row: 0 if no cell of the pixel differs from the background, up to 255 if all do.
    Bytes(Vec<u8>),
    /// For a rule of more than two states, four bytes a pixel: the fraction of its cells that differ from the
    /// background, from 0 to 255, and then their mean red, green and blue. When a pixel is one cell, the second byte is
    /// the cell's state instead.
    Colours(Vec<u8>),
    /// A texture of the view's size with the share in its red channel, which may pass 1. It can be sampled and
    /// filtered, and its commands have been submitted. With more than two states its other channels are as in
    /// [`Sample::Colours`], but a colour is multiplied by the share and by [`Sample::COLOUR_GAIN`].
    Texture(wgpu::Texture),
}

impl Sample {
    /// The factor by which colours in a sample's texture are multiplied, to keep the colour of a faint pixel within the
    /// range of a 16-bit float.
    pub const COLOUR_GAIN: f32 = 1024.0;
}

/// One rectangle of the board that a view shows, with what is needed to map its cells to the view's pixels.
pub(super) struct Projection {
    /// The cells that are in view.
    pub area: Rect,
    /// The base-2 logarithm of the cells along a pixel's side, at most 63.
    shift: u32,
    /// The column and row of the pixel that shows the top left cell of `area`.
    corner: Point,
}

impl Projection {
    /// A mapping from cells to pixels for each rectangle of the board that `view` shows. There is at most one, except
    /// where the view wraps round the edges of the 2^64 torus.
    pub(crate) fn of(view: &View, topology: &Topology) -> Vec<Self> {
        let whole = view.area();
        let project = |area: Rect| {
            // On the 2^64 torus, the offset wraps, so a cell is drawn at its first repeat at or after the view's
            // corner.
            let pixel = |cell: i64, from: &BigInt| {
                let offset = BigInt::from(cell) - from;
                let offset = if *topology == Topology::Wrap64 { offset & BigInt::from(u64::MAX) } else { offset };
                i64::try_from(offset >> view.shift).unwrap_or(0)
            };
            Self {
                area,
                shift: view.shift.min(63),
                corner: Point::new(pixel(area.min.x, &whole.x), pixel(area.min.y, &whole.y)),
            }
        };
        super::edit::cover(&whole, topology).into_iter().map(project).collect()
    }

    /// The mapping from cells to pixels for cells whose coordinates are relative to the top left corner of `view`.
    pub(crate) fn from_corner(view: &View) -> Self {
        Self {
            area: Rect { min: Point::default(), max: Rect::ALL.max },
            shift: view.shift.min(63),
            corner: Point::new(0, 0),
        }
    }

    /// The column and row of the pixel that shows `cell`, which must be in or near this projection's area.
    pub(crate) fn pixel(&self, cell: Point) -> (i64, i64) {
        let from = |cell: i64, min: i64| (cell >> self.shift).wrapping_sub(min >> self.shift);
        (self.corner.x + from(cell.x, self.area.min.x), self.corner.y + from(cell.y, self.area.min.y))
    }
}

/// A picture of part of the board, while it is being drawn on the CPU.
pub(super) struct SampleCanvas {
    width: i64,
    height: i64,
    shift: u32,
    /// For each pixel, row by row, the fraction of its cells that differ from the background, in units of 2^−15.
    shares: Vec<u16>,
    /// The colour that each state adds to a pixel. It is empty under a rule of two states.
    inks: Vec<Rgb>,
    /// For each pixel, the weighted sums of its cells' red, green and blue, and then the total weight. It is empty
    /// under a rule of two states.
    tints: Vec<[f32; 4]>,
}

impl SampleCanvas {
    /// The value in `shares` of a pixel whose cells all differ from the background.
    const FULL: u32 = 1 << 15;

    /// A blank canvas of the size of `view`. It gathers colours only if `rule` has more than two states.
    pub(crate) fn new(view: &View, rule: &Rule) -> Self {
        let shares = vec![0; view.width as usize * view.height as usize];
        let inks = if rule.states() == 2 {
            Vec::new()
        } else if view.shift == 0 {
            // A pixel is one cell, so the red channel carries the cell's state in place of a colour.
            (0..=255).map(|state| [state, 0, 0]).collect()
        } else {
            rule.colours()
        };
        let tints = vec![[0.0; 4]; if inks.is_empty() { 0 } else { shares.len() }];
        Self { width: view.width.into(), height: view.height.into(), shift: view.shift, shares, inks, tints }
    }

    /// Counts a cell in `state` towards the colour of a pixel.
    pub(crate) fn tint(&mut self, pixel: (i64, i64), state: u8) {
        if let Some(&[red, green, blue]) = self.inks.get(usize::from(state)) {
            self.add_tint(pixel, [red, green, blue, 1].map(f32::from));
        }
    }

    /// Adds the colours of a block of 64 × 64 cells to one pixel. `planes` has a bitmap for each bit of the cells'
    /// states. For speed, one occupied cell of each row is sampled, and weighted by the row's number of occupied cells.
    pub(crate) fn tint_by(&mut self, pixel: (i64, i64), planes: &[Block]) {
        let mut sum = [0.0; 4];
        for y in 0..BLOCK {
            let all = planes.iter().fold(0, |all, plane| all | plane[y]).rotate_right(y as u32);
            let x = (all.trailing_zeros() + y as u32) % 64;
            let [red, green, blue] =
                self.inks[planes.iter().rev().fold(0, |state, plane| state << 1 | (plane[y] >> x & 1) as usize)];
            let ink = [red, green, blue, 1].map(|part| f32::from(part) * all.count_ones() as f32);
            sum = std::array::from_fn(|at| sum[at] + ink[at]);
        }
        self.add_tint(pixel, sum);
    }

    /// Adds a sum of colours (red, green, blue, and then their weight) to a pixel, if it is in view.
    pub(crate) fn add_tint(&mut self, (x, y): (i64, i64), tint: [f32; 4]) {
        if (0..self.width).contains(&x)
            && (0..self.height).contains(&y)
            && let Some(sum) = self.tints.get_mut((y * self.width + x) as usize)
        {
            *sum = std::array::from_fn(|at| sum[at] + tint[at]);
        }
    }

    /// Adds `count` occupied cells to the coverage of the pixel at `(x, y)`, if that pixel is in view.
    pub(crate) fn add(&mut self, (x, y): (i64, i64), count: u32) {
        let share = (u64::from(count) * u64::from(Self::FULL)).checked_shr(self.shift.saturating_mul(2)).unwrap_or(0);
        if count != 0 {
            self.add_share((x, y), share.min(Self::FULL.into()) as u16);
        }
    }

    /// Adds `share`, a fraction of the pixel in units of 2^−15, to the coverage of the pixel at `(x, y)`, if that is in
    /// view. At least one unit is added, so that a lone cell stays visible.
    pub(crate) fn add_share(&mut self, (x, y): (i64, i64), share: u16) {
        if (0..self.width).contains(&x) && (0..self.height).contains(&y) {
            let pixel = &mut self.shares[(y * self.width + x) as usize];
            *pixel = pixel.saturating_add(share.max(1));
        }
    }

    /// Draws the coverage and colours of a block of 64 × 64 cells whose top left cell is `origin`. `planes` has a
    /// bitmap for each bit of the cells' states.
    pub(crate) fn draw(&mut self, projection: &Projection, origin: Point, planes: &[Block]) {
        let [first, others @ ..] = planes else { return };
        let block = others.iter().fold(*first, |all, plane| std::array::from_fn(|y| all[y] | plane[y]));
        self.draw_shares(projection, origin, &block);
        let side = 1 << self.shift.min(6);
        let (left, top) = projection.pixel(origin);
        let (dx, dy) = if side <= 4 { (origin.x & (side as i64 - 1), origin.y & (side as i64 - 1)) } else { (0, 0) };
        for band in (0..BLOCK).step_by(side).filter(|_| !others.is_empty()) {
            // When a pixel is over 4 cells wide, only the topmost occupied cell of each of its columns adds a colour.
            let mut seen = 0;
            for (y, &row) in block.iter().enumerate().skip(band).take(side) {
                let mut cells = row & !seen;
                seen |= if side > 4 { row } else { 0 };
                while cells != 0 {
                    let x = cells.trailing_zeros();
                    let state = planes.iter().rev().fold(0, |state, plane| state << 1 | (plane[y] >> x & 1) as u8);
                    let shift = self.shift.min(6);
                    self.tint((left + ((dx + i64::from(x)) >> shift), top + ((dy + y as i64) >> shift)), state);
                    cells &= cells - 1;
                }
            }
        }
    }

    /// Adds the occupied cells of a 64 × 64 `block`, whose top left cell is `origin`, to the coverage of the pixels
    /// that show them. The count is exact for pixels up to 4 cells wide, and estimated for wider pixels.
    fn draw_shares(&mut self, projection: &Projection, origin: Point, block: &Block) {
        let (left, top) = projection.pixel(origin);
        let side = 1 << self.shift.min(6);
        if side <= 4 {
            // A pixel is at most 4 cells wide, so add each live cell to the pixel that it falls in, one by one. This
            // works however the 64 × 64 block is aligned with the pixels.
            let dx = origin.x & (side as i64 - 1);
            let dy = origin.y & (side as i64 - 1);
            for (y, mut row) in (dy..).zip(block.iter().copied()) {
                while row != 0 {
                    let x = dx + i64::from(row.trailing_zeros());
                    self.add((left + (x >> self.shift), top + (y >> self.shift)), 1);
                    row &= row - 1;
                }
            }
            return;
        }
        let columns = u64::MAX >> (BLOCK - side);
        for (y, rows) in (top..).zip(block.chunks_exact(side)) {
            // A pixel's count of live cells is estimated from two of its rows of cells. `any`, the union of all its
            // rows, keeps a lone cell visible.
            let any = rows.iter().fold(0, |all, row| all | row);
            let upper = rows[side / 4];
            let lower = rows[side * 3 / 4];
            for (x, at) in (left..).zip((0..BLOCK).step_by(side)).filter(|(_, at)| any >> at & columns != 0) {
                let seen = (upper >> at & columns).count_ones() + (lower >> at & columns).count_ones();
                self.add((x, y), (seen * side as u32 / 2).max(1));
            }
        }
    }

    /// Converts the canvas to a finished picture: a byte of coverage for each pixel, followed by the pixel's mean red,
    /// green and blue if the rule has more than two states.
    pub(crate) fn finish(self) -> Sample {
        let byte = |share: u16| (u32::from(share).min(Self::FULL) * 255).div_ceil(Self::FULL) as u8;
        let shares = self.shares.into_iter().map(byte);
        if self.inks.is_empty() {
            return Sample::Bytes(shares.collect());
        }
        let pixel = |(share, [red, green, blue, weight]): (u8, [f32; 4])| {
            let mean = |sum: f32| (sum / weight + 0.5) as u8;
            [share, mean(red), mean(green), mean(blue)]
        };
        Sample::Colours(shares.zip(self.tints).flat_map(pixel).collect())
    }
}
