//! Positions and rectangles of cells. x grows to the right and y downward.
//!
//! [`Point`] and [`Rect`] hold 64-bit coordinates. [`BigPoint`] and [`Bounds`] hold any, for HashLife's boards.

use num_bigint::{BigInt, BigUint};
use num_traits::{ToPrimitive, Zero};

/// The position of a cell. Points sort by row, then by column.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Point {
    /// The row.
    pub y: i64,
    /// The column.
    pub x: i64,
}

impl Point {
    /// The cell in column `x` and row `y`.
    pub const fn new(x: i64, y: i64) -> Self {
        Self { x, y }
    }

    /// The cell `dx` to the right and `dy` down, wrapping at 2^64.
    pub const fn offset(self, dx: i64, dy: i64) -> Self {
        Self::new(self.x.wrapping_add(dx), self.y.wrapping_add(dy))
    }

    /// This cell's position relative to `origin`, wrapping at 2^64.
    #[doc(hidden)]
    pub const fn counted_from(self, origin: Self) -> Self {
        Self::new(self.x.wrapping_sub(origin.x), self.y.wrapping_sub(origin.y))
    }

    /// This point with both coordinates negated: the offset that moves it to (0, 0).
    #[doc(hidden)]
    pub const fn opposite(self) -> Self {
        Self::new(0, 0).counted_from(self)
    }
}

/// A rectangle of at least one cell. Both corners belong to it, so it can span every 64-bit coordinate.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Rect {
    /// The top left cell.
    pub min: Point,
    /// The bottom right cell.
    pub max: Point,
}

impl Rect {
    /// Every cell with 64-bit coordinates.
    pub const ALL: Self = Self { min: Point::new(i64::MIN, i64::MIN), max: Point::new(i64::MAX, i64::MAX) };

    /// The rectangle of `width` × `height` cells whose top left cell is `min`. `None` if it would be empty or leave the
    /// 64-bit range.
    pub fn sized(min: Point, width: u64, height: u64) -> Option<Self> {
        let x = min.x.checked_add_unsigned(width.checked_sub(1)?)?;
        let y = min.y.checked_add_unsigned(height.checked_sub(1)?)?;
        Some(Self { min, max: Point::new(x, y) })
    }

    /// The rectangle with these two opposite corners.
    pub fn spanning(a: Point, b: Point) -> Self {
        Self { min: Point::new(a.x.min(b.x), a.y.min(b.y)), max: Point::new(a.x.max(b.x), a.y.max(b.y)) }
    }

    /// The number of columns.
    pub fn width(&self) -> u128 {
        u128::from(self.max.x.abs_diff(self.min.x)) + 1
    }

    /// The number of rows.
    pub fn height(&self) -> u128 {
        u128::from(self.max.y.abs_diff(self.min.y)) + 1
    }

    /// Whether `cell` lies inside the rectangle `self`.
    pub fn contains(&self, cell: Point) -> bool {
        (self.min.x..=self.max.x).contains(&cell.x) && (self.min.y..=self.max.y).contains(&cell.y)
    }

    /// Whether all of `other` lies inside the rectangle `self`.
    pub fn encloses(&self, other: &Self) -> bool {
        self.contains(other.min) && self.contains(other.max)
    }

    /// The smallest rectangle that holds both `self` and `other`.
    pub fn union(&self, other: &Self) -> Self {
        Self { min: Self::spanning(self.min, other.min).min, max: Self::spanning(self.max, other.max).max }
    }

    /// The overlap of the rectangles `self` and `other`, or `None` if they share no cell.
    pub fn intersection(&self, other: &Self) -> Option<Self> {
        let min = Self::spanning(self.min, other.min).max;
        let max = Self::spanning(self.max, other.max).min;
        if min.x <= max.x && min.y <= max.y { Some(Self { min, max }) } else { None }
    }

    /// This rectangle, moved right by `by.x` and down by `by.y`, wrapping at 2^64.
    #[doc(hidden)]
    pub fn moved(&self, by: Point) -> Self {
        Self { min: self.min.offset(by.x, by.y), max: self.max.offset(by.x, by.y) }
    }

    /// The distance in cells between the nearest edges of the rectangles `self` and `other`, along the axis where that
    /// is greater. It is 1 if they touch, and 0 or less if they overlap. Both must be far from the ends of the 64-bit
    /// range, or the subtraction overflows.
    #[doc(hidden)]
    pub fn distance(&self, other: &Self) -> i64 {
        let across = (self.min.x - other.max.x).max(other.min.x - self.max.x);
        across.max(self.min.y - other.max.y).max(other.min.y - self.max.y)
    }

    /// Every cell, row by row.
    pub fn points(self) -> impl Iterator<Item = Point> {
        (self.min.y..=self.max.y).flat_map(move |y| (self.min.x..=self.max.x).map(move |x| Point::new(x, y)))
    }
}

/// The position of a cell, at any distance from the origin.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct BigPoint {
    /// The column.
    pub x: BigInt,
    /// The row.
    pub y: BigInt,
}

impl BigPoint {
    /// The cell `by.x` to the right of this cell and `by.y` below it.
    #[doc(hidden)]
    pub fn moved(&self, by: Point) -> Self {
        Self { x: &self.x + by.x, y: &self.y + by.y }
    }

    /// This position in 64-bit coordinates, or `None` if it does not fit.
    pub fn to_point(&self) -> Option<Point> {
        Some(Point::new(self.x.to_i64()?, self.y.to_i64()?))
    }

    /// This position with each coordinate reduced modulo 2^64.
    pub fn wrapped(&self) -> Point {
        let low = |value: &BigInt| (value & BigInt::from(u64::MAX)).to_u64().unwrap_or(0) as i64;
        Point::new(low(&self.x), low(&self.y))
    }
}

impl From<Point> for BigPoint {
    fn from(cell: Point) -> Self {
        Self { x: cell.x.into(), y: cell.y.into() }
    }
}

/// A rectangle of cells whose position and size are integers of any length.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Bounds {
    /// The leftmost column.
    pub x: BigInt,
    /// The top row.
    pub y: BigInt,
    /// The number of columns.
    pub width: BigUint,
    /// The number of rows.
    pub height: BigUint,
}

impl Bounds {
    /// The rectangle with these two opposite corners.
    pub fn spanning(a: &BigPoint, b: &BigPoint) -> Self {
        let side = |a: &BigInt, b: &BigInt| (a - b).magnitude() + 1u8;
        let (x, y) = ((&a.x).min(&b.x).clone(), (&a.y).min(&b.y).clone());
        Self { x, y, width: side(&a.x, &b.x), height: side(&a.y, &b.y) }
    }

    /// The smallest rectangle that holds both `self` and `other`.
    pub fn union(&self, other: &Self) -> Self {
        let first = Self::spanning(&self.origin(), &other.origin()).origin();
        Self::spanning(&first, &Self::spanning(&self.last(), &other.last()).last())
    }

    /// Whether all of `other` lies inside the rectangle `self`.
    pub fn encloses(&self, other: &Self) -> bool {
        self.union(other) == *self
    }

    /// The same rectangle with `margin` more cells on every side.
    pub fn grown(&self, margin: u32) -> Self {
        let both = 2 * u64::from(margin);
        Self { x: &self.x - margin, y: &self.y - margin, width: &self.width + both, height: &self.height + both }
    }

    /// Converts `rect`, whose coordinates are relative to `origin`, to absolute coordinates.
    #[doc(hidden)]
    pub fn placed(rect: Rect, origin: &BigPoint) -> Self {
        Self { x: &origin.x + rect.min.x, y: &origin.y + rect.min.y, ..rect.into() }
    }

    /// The top left cell.
    pub fn origin(&self) -> BigPoint {
        BigPoint { x: self.x.clone(), y: self.y.clone() }
    }

    /// The bottom right cell.
    pub fn last(&self) -> BigPoint {
        let last = |first: &BigInt, length: &BigUint| first + BigInt::from(length.clone()) - 1;
        BigPoint { x: last(&self.x, &self.width), y: last(&self.y, &self.height) }
    }

    /// This rectangle in 64-bit coordinates, or `None` if it is empty or does not fit.
    pub fn to_rect(&self) -> Option<Rect> {
        if self.width.is_zero() || self.height.is_zero() {
            return None;
        }
        Some(Rect { min: self.origin().to_point()?, max: self.last().to_point()? })
    }

    /// The part of the rectangle `self` that lies inside `limit`, or `None` if no part does.
    pub fn clipped(&self, limit: &Rect) -> Option<Rect> {
        let last = self.last();
        let low = |value: &BigInt, limit: i64| value.max(&limit.into()).to_i64();
        let high = |value: &BigInt, limit: i64| value.min(&limit.into()).to_i64();
        let min = Point::new(low(&self.x, limit.min.x)?, low(&self.y, limit.min.y)?);
        let max = Point::new(high(&last.x, limit.max.x)?, high(&last.y, limit.max.y)?);
        if min.x <= max.x && min.y <= max.y { Some(Rect { min, max }) } else { None }
    }
}

impl From<Rect> for Bounds {
    fn from(rect: Rect) -> Self {
        Self { x: rect.min.x.into(), y: rect.min.y.into(), width: rect.width().into(), height: rect.height().into() }
    }
}
