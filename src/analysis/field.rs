//! A plane made for small patterns: one thread, small tiles, and nothing to set up between one soup and the next.
//!
//! A tile sleeps while it and its halo are as they were one pass ago, since it would then come out the same again. So
//! still lifes, and oscillators whose period divides a pass, cost nothing. The rule must not have B0.

use rustc_hash::FxHashMap;

use super::kernel::{Bits, NEAR, Pass, SIDE, Visit};
use crate::model::{Point, Rect, Rule};
use crate::vector::{InstructionSet, Program};

/// The tile that stands for all that do not exist. It stays empty.
const NONE: u32 = 0;

#[derive(Clone, Copy, Default)]
struct Tile {
    /// The top left cell.
    origin: Point,
    /// A bit for each row that may hold a cell.
    live: u64,
    awake: bool,
}

/// The tables from `tiles` to `envelope` are indexed by a tile's number, and are described in [`Pass`].
pub(super) struct Field {
    program: Program,
    directory: FxHashMap<Point, u32>,
    tiles: Vec<Tile>,
    around: Vec<[u32; 9]>,
    front: Vec<u32>,
    bits: Vec<Bits>,
    envelope: Vec<Bits>,
    /// The tiles of the next pass.
    awake: Vec<Visit>,
    /// Those of the last one.
    visited: Vec<Visit>,
    /// The box of all tiles.
    extent: Option<Rect>,
}

/// The places of the bits of `word`, from the lowest.
fn ones(mut word: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let place = (word != 0).then(|| word.trailing_zeros() as usize);
        word &= word.wrapping_sub(1);
        place
    })
}

fn origin_of(cell: Point) -> Point {
    cell.offset(-cell.x.rem_euclid(SIDE as i64), -cell.y.rem_euclid(SIDE as i64))
}

impl Field {
    pub fn new(rule: &Rule, instructions: InstructionSet) -> Self {
        Self {
            program: Program::new(rule, instructions),
            directory: FxHashMap::default(),
            tiles: vec![Tile::default()],
            around: vec![[NONE; 9]],
            front: vec![0],
            bits: vec![Bits::EMPTY; 2],
            envelope: Vec::new(),
            awake: Vec::new(),
            visited: Vec::new(),
            extent: None,
        }
    }

    pub fn clear(&mut self) {
        self.directory.clear();
        // Clearing costs as much as the map's room, which one wild soup would raise for all that follow.
        self.directory.shrink_to(256);
        self.tiles.truncate(1);
        self.around.truncate(1);
        self.front.truncate(1);
        self.bits.truncate(2);
        self.envelope.clear();
        self.awake.clear();
        self.visited.clear();
        self.extent = None;
    }

    pub fn extent(&self) -> Option<Rect> {
        self.extent
    }

    pub fn is_asleep(&self) -> bool {
        self.awake.is_empty()
    }

    fn cells_of(&self, tile: u32) -> &Bits {
        &self.bits[self.front[tile as usize] as usize]
    }

    #[inline(never)]
    fn create(&mut self, origin: Point) -> u32 {
        let tile = self.tiles.len() as u32;
        self.directory.insert(origin, tile);
        self.tiles.push(Tile { origin, ..Tile::default() });
        self.around.push([NONE; 9]);
        self.front.push(2 * tile);
        self.bits.extend([Bits::EMPTY; 2]);
        if !self.envelope.is_empty() {
            self.envelope.push(Bits::EMPTY);
        }
        for side in 0..9 {
            if let Some(&neighbour) = self.directory.get(&Self::beside(origin, side)) {
                self.around[tile as usize][side] = neighbour;
                self.around[neighbour as usize][8 - side] = tile;
            }
        }
        let square = Rect { min: origin, max: origin.offset(SIDE as i64 - 1, SIDE as i64 - 1) };
        self.extent = Some(self.extent.map_or(square, |extent| extent.union(&square)));
        tile
    }

    fn beside(origin: Point, side: usize) -> Point {
        origin.offset((side as i64 % 3 - 1) * SIDE as i64, (side as i64 / 3 - 1) * SIDE as i64)
    }

    /// Wakes each tile that sees a change in `tile`, given as in [`Visit::changed`].
    fn wake(&mut self, tile: u32, [any, west, east]: [u64; 3]) {
        let column = |rows: u64| {
            u64::from(rows & NEAR[0] != 0) | u64::from(rows != 0) << 3 | u64::from(rows & NEAR[1] != 0) << 6
        };
        for side in ones(column(west) | column(any) << 1 | column(east) << 2) {
            let woken = match self.around[tile as usize][side] {
                NONE => self.create(Self::beside(self.tiles[tile as usize].origin, side)),
                neighbour => neighbour,
            };
            if !std::mem::replace(&mut self.tiles[woken as usize].awake, true) {
                self.awake.push(Visit { tile: woken, ..Visit::default() });
            }
        }
    }

    /// Turns a dead cell live, or a live one dead.
    pub fn flip(&mut self, cell: Point) {
        let origin = origin_of(cell);
        let tile = self.directory.get(&origin).copied().unwrap_or_else(|| self.create(origin));
        let (x, y) = ((cell.x - origin.x) as usize, (cell.y - origin.y) as usize);
        self.bits[self.front[tile as usize] as usize].flip(x, y);
        self.tiles[tile as usize].live |= 1 << y;
        self.wake(tile, [1 << y, (NEAR[0] >> x & 1) << y, (NEAR[1] >> x & 1) << y]);
    }

    /// Steps by [`super::kernel::PASS`] generations.
    pub fn pass(&mut self) {
        let mut visits = std::mem::take(&mut self.awake);
        let (around, front) = (&self.around, &self.front);
        self.program.run(Pass {
            visits: &mut visits,
            around,
            front,
            bits: &mut self.bits,
            envelope: &mut self.envelope,
        });
        self.awake = std::mem::take(&mut self.visited);
        self.awake.clear();
        for visit in &visits {
            self.front[visit.tile as usize] ^= 1;
            let tile = &mut self.tiles[visit.tile as usize];
            (tile.live, tile.awake) = (visit.live, false);
        }
        visits.iter().for_each(|visit| self.wake(visit.tile, visit.changed));
        self.visited = visits;
    }

    /// For each tile that changed in the last pass: how many of its cells did, and the first of those that is live.
    pub fn changes(&self) -> impl Iterator<Item = (u32, Option<Point>)> + '_ {
        self.visited.iter().filter(|visit| visit.changed[0] != 0).map(|visit| {
            let (new, old) = (self.cells_of(visit.tile), &self.bits[self.front[visit.tile as usize] as usize ^ 1]);
            let count = ones(visit.changed[0]).map(|y| (new.row(y) ^ old.row(y)).count_ones());
            let born = ones(visit.changed[0]).find_map(|y| Some((ones(new.row(y) & !old.row(y)).next()?, y)));
            (count.sum(), born.map(|(x, y)| self.tiles[visit.tile as usize].origin.offset(x as i64, y as i64)))
        })
    }

    pub fn population(&self) -> u64 {
        let rows =
            (0..).zip(&self.tiles).flat_map(|(tile, about)| ones(about.live).map(move |y| self.cells_of(tile).row(y)));
        rows.map(|row| u64::from(row.count_ones())).sum()
    }

    /// Every cell, in no particular order.
    pub fn cells(&self) -> Vec<Point> {
        let mut cells = Vec::with_capacity(256);
        for (tile, about) in (0..).zip(&self.tiles) {
            list(self.cells_of(tile), about.origin, about.live, u64::MAX, &mut cells);
        }
        cells
    }

    /// Replaces `cells` by those inside `area`, or by more than `enough` of them.
    pub fn cells_within(&self, area: &Rect, enough: usize, cells: &mut Vec<Point>) {
        cells.clear();
        let mask = |first: i64, last: i64| u64::MAX << first.max(0) & u64::MAX >> (63 - last.min(63));
        let first = origin_of(area.min);
        for y in (first.y..=area.max.y).step_by(SIDE) {
            for x in (first.x..=area.max.x).step_by(SIDE) {
                if let Some(&tile) = self.directory.get(&Point::new(x, y)) {
                    let rows = self.tiles[tile as usize].live & mask(area.min.y - y, area.max.y - y);
                    list(self.cells_of(tile), Point::new(x, y), rows, mask(area.min.x - x, area.max.x - x), cells);
                    if cells.len() > enough {
                        return;
                    }
                }
            }
        }
    }

    /// Starts to note every cell that is live in any generation.
    pub fn start_envelope(&mut self) {
        // What sleeps may still blink, and reach into the next tile as it does.
        for tile in 1..self.tiles.len() as u32 {
            let mut changed = [self.tiles[tile as usize].live, 0, 0];
            for y in ones(changed[0]) {
                let row = self.cells_of(tile).row(y);
                changed[1] |= u64::from(row & NEAR[0] != 0) << y;
                changed[2] |= u64::from(row & NEAR[1] != 0) << y;
            }
            self.wake(tile, changed);
        }
        self.envelope.resize(self.tiles.len(), Bits::EMPTY);
    }

    /// Stops noting them, and lists them in no particular order.
    pub fn take_envelope(&mut self) -> Vec<Point> {
        let mut cells = Vec::with_capacity(256);
        for (bits, tile) in self.envelope.iter().zip(&self.tiles) {
            let rows = (0..SIDE).fold(0, |rows, y| rows | u64::from(bits.row(y) != 0) << y);
            list(bits, tile.origin, rows, u64::MAX, &mut cells);
        }
        self.envelope.clear();
        cells
    }
}

fn list(bits: &Bits, origin: Point, rows: u64, columns: u64, cells: &mut Vec<Point>) {
    for y in ones(rows) {
        ones(bits.row(y) & columns).for_each(|x| cells.push(origin.offset(x as i64, y as i64)));
    }
}
