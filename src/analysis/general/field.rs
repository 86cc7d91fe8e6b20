//! A plane for small patterns under any rule: one thread, and nothing to set up between one soup and the next.
//!
//! A *pass* steps up to four generations. It visits only the tiles within reach of a *stirred* cell: one that the last
//! pass changed. That is enough if the last pass was just like this one. Otherwise, every cell counts as stirred.

use std::sync::Arc;

use glidefield_model::{Point, Rect, ones};
use rustc_hash::FxHashMap;

use super::stepper::{Scratch, TileStepper};
use crate::cell::{Cell, StateCell};

/// The rows of a tile.
pub(super) const HEIGHT: usize = 32;
/// One bit of the state of each cell of a tile: a word a row, with the leftmost cell in bit 0.
pub(super) type Plane = [u64; HEIGHT];
const EMPTY: Plane = [0; HEIGHT];
/// The index of a dummy tile that stands for every tile that does not exist. It stays empty.
const NONE: usize = 0;
/// Spaceships leave empty tiles behind them. So the cells are loaded afresh once the tiles have grown this many times as
/// numerous, and by [`SPARE_TILES`] more.
const TILE_GROWTH: usize = 16;
const SPARE_TILES: usize = 4096;

#[derive(Clone, Copy, Default)]
pub(super) struct Tile {
    /// The tile's column and row, counted in tiles.
    pub place: Point,
    /// The indices of the 3 × 3 tiles around this one, in reading order.
    pub around: [usize; 9],
    /// A bit for each row that the coming pass must step.
    pub due_rows: u32,
    population: u32,
}

impl Tile {
    pub(super) fn is_empty(&self) -> bool {
        self.population == 0
    }
}

/// The tiles that have held a cell, or have been near one.
pub(super) struct Tiles {
    directory: FxHashMap<Point, usize>,
    pub all: Vec<Tile>,
    /// The planes of each tile in turn, `depth` of them for each.
    planes: Vec<Plane>,
    depth: usize,
}

impl Tiles {
    /// The index of the tile at `place`, or of the empty dummy if there is none.
    pub(super) fn find(&self, place: Point) -> usize {
        self.directory.get(&place).copied().unwrap_or(NONE)
    }

    #[inline(always)]
    pub(super) fn planes(&self, tile: usize) -> &[Plane] {
        &self.planes[tile * self.depth..][..self.depth]
    }

    /// The index of the tile at `place`, which is made if it is missing.
    fn at(&mut self, place: Point) -> usize {
        let new = self.all.len();
        let tile = *self.directory.entry(place).or_insert(new);
        if tile == new {
            let around = std::array::from_fn(|at| self.find(place.offset(at as i64 % 3 - 1, at as i64 / 3 - 1)));
            self.all.push(Tile { place, around, ..Tile::default() });
            for (at, other) in around.into_iter().enumerate().filter(|&(_, other)| other != NONE) {
                self.all[other].around[8 - at] = tile;
            }
            self.planes.resize(self.planes.len() + self.depth, EMPTY);
        }
        tile
    }

    /// The index of the tile that lies `across` and `down` from `tile`, which is made if it is missing.
    #[inline(always)]
    fn beside(&mut self, tile: usize, across: i64, down: i64) -> usize {
        let Tile { place, around, .. } = &self.all[tile];
        let is_adjacent = across.abs() <= 1 && down.abs() <= 1;
        let known = if is_adjacent { around[(4 + across + 3 * down) as usize] } else { NONE };
        if known == NONE { self.at(place.offset(across, down)) } else { known }
    }

    /// The cells of `tile` that are not in state 0.
    #[inline(always)]
    fn occupied(&self, tile: usize) -> Plane {
        let mut all = EMPTY;
        for plane in self.planes(tile) {
            merge(&mut all, plane);
        }
        all
    }
}

#[inline(always)]
fn merge(all: &mut Plane, more: &Plane) {
    for (all, more) in all.iter_mut().zip(more) {
        *all |= more;
    }
}

/// The bounding box of the cells in `plane`, relative to its tile.
#[inline(always)]
fn bounds(plane: &Plane) -> Option<Rect> {
    let mut columns = 0;
    let mut rows = 0u64;
    for (y, &row) in plane.iter().enumerate() {
        columns |= row;
        rows |= u64::from(row != 0) << y;
    }
    let max = Point::new(columns.checked_ilog2()?.into(), rows.checked_ilog2()?.into());
    Some(Rect { min: Point::new(columns.trailing_zeros().into(), rows.trailing_zeros().into()), max })
}

/// Some cells of one tile that are stirred.
#[derive(Clone, Copy)]
struct Stirring {
    tile: usize,
    area: Rect,
}

/// An unbounded board for small patterns, under any rule whose empty space stays empty.
pub(super) struct StateField {
    stepper: Arc<TileStepper>,
    scratch: Scratch,
    tiles: Tiles,
    generation: u64,
    population: u64,
    stirred: Vec<Stirring>,
    /// The generations of the last pass, or 0 if there has been none since the cells were loaded.
    last_pass: u64,
    /// The number of tiles above which the cells are loaded afresh.
    most_tiles: usize,
    /// The tiles that the current pass steps.
    due: Vec<usize>,
    /// The new planes of each tile in `due`.
    stepped: Vec<Plane>,
    /// While it is being recorded, the cells of each tile that have been in any state but 0.
    envelope: Option<Vec<Plane>>,
}

impl StateField {
    pub(super) fn new(stepper: Arc<TileStepper>) -> Self {
        let depth = stepper.planes;
        let tiles =
            Tiles { directory: FxHashMap::default(), all: vec![Tile::default()], planes: vec![EMPTY; depth], depth };
        Self {
            stepper,
            scratch: Scratch::default(),
            tiles,
            generation: 0,
            population: 0,
            stirred: Vec::new(),
            last_pass: 0,
            most_tiles: SPARE_TILES,
            due: Vec::new(),
            stepped: Vec::new(),
            envelope: None,
        }
    }

    pub(super) fn generation(&self) -> u64 {
        self.generation
    }

    /// The number of cells that are not in state 0.
    pub(super) fn population(&self) -> u64 {
        self.population
    }

    /// The top left cell of the tile at `place`. A soup of 16 × 16 cells at the origin lies in the middle of a tile,
    /// and both coordinates are even, so that every tile has the parity of the origin.
    fn origin(&self, place: Point) -> Point {
        let width = self.stepper.width;
        Point::new(place.x * width + 8 - width / 2, place.y * HEIGHT as i64 + 8 - HEIGHT as i64 / 2)
    }

    /// Replaces the pattern by `cells`, in `generation`.
    pub(super) fn load(&mut self, cells: &[StateCell], generation: u64) {
        // Clearing a map takes time in proportion to its capacity, so one large pattern would slow all later ones.
        self.tiles.directory.clear();
        self.tiles.directory.shrink_to(64);
        self.tiles.all.truncate(1);
        self.tiles.planes.truncate(self.tiles.depth);
        self.generation = generation;
        self.last_pass = 0;
        self.envelope = None;
        let width = self.stepper.width;
        let first = self.origin(Point::default());
        let mut tile = self.tiles.at(Point::default());
        let mut origin = first;
        for cell in cells {
            let mut within = cell.point().counted_from(origin);
            if !(0..width).contains(&within.x) || !(0..HEIGHT as i64).contains(&within.y) {
                let Point { x, y } = cell.point().counted_from(first);
                let place = Point::new(x.div_euclid(width), y.div_euclid(HEIGHT as i64));
                tile = self.tiles.at(place);
                origin = self.origin(place);
                within = cell.point().counted_from(origin);
            }
            for bit in ones(cell.state().into()) {
                self.tiles.planes[tile * self.tiles.depth + bit][within.y as usize] |= 1 << within.x;
            }
        }
        self.most_tiles = TILE_GROWTH * self.tiles.all.len() + SPARE_TILES;
        self.population = 0;
        for tile in 1..self.tiles.all.len() {
            let population: u32 = self.tiles.occupied(tile).iter().map(|row| row.count_ones()).sum();
            self.tiles.all[tile].population = population;
            self.population += u64::from(population);
        }
    }

    /// Calls `visit` with each row of the `tiles`, in the reading order of the whole plane. It is given the tile, the
    /// row's index within the tile, and the row's leftmost cell.
    fn each_row(&self, mut tiles: Vec<usize>, mut visit: impl FnMut(usize, usize, Point)) {
        let place = |tile: &usize| self.tiles.all[*tile].place;
        tiles.sort_unstable_by_key(place);
        for abreast in tiles.chunk_by(|a, b| place(a).y == place(b).y) {
            for y in 0..HEIGHT {
                for tile in abreast {
                    visit(*tile, y, self.origin(place(tile)).offset(0, y as i64));
                }
            }
        }
    }

    /// Every cell that is not in state 0, sorted.
    pub(super) fn sorted(&self) -> Vec<StateCell> {
        let mut cells = Vec::with_capacity(self.population as usize);
        let occupied = (1..self.tiles.all.len()).filter(|&tile| !self.tiles.all[tile].is_empty());
        self.each_row(occupied.collect(), |tile, y, first| {
            let planes = self.tiles.planes(tile);
            for x in ones(planes.iter().fold(0, |row, plane| row | plane[y])) {
                let state = planes.iter().rev().fold(0, |state, plane| state << 1 | (plane[y] >> x & 1) as u8);
                cells.push(StateCell::new(first.offset(x as i64, 0), state));
            }
        });
        cells
    }

    /// Starts to record the envelope: every cell that is not in state 0 in some generation.
    pub(super) fn start_trace(&mut self) {
        self.envelope = Some((0..self.tiles.all.len()).map(|tile| self.tiles.occupied(tile)).collect());
    }

    /// Stops recording the envelope, and returns it sorted.
    pub(super) fn end_trace(&mut self) -> Vec<Point> {
        let envelope = self.envelope.take().unwrap_or_default();
        let visited = (1..envelope.len()).filter(|&tile| envelope[tile] != EMPTY);
        let mut cells = Vec::new();
        self.each_row(visited.collect(), |tile, y, first| {
            cells.extend(ones(envelope[tile][y]).map(|x| first.offset(x as i64, 0)));
        });
        cells
    }

    pub(super) fn advance(&mut self, mut generations: u64) {
        if self.tiles.all.len() > self.most_tiles && self.envelope.is_none() {
            self.load(&self.sorted(), self.generation);
        }
        let longest = if self.envelope.is_some() { 1 } else { self.stepper.longest_pass };
        let instructions = self.stepper.instructions;
        while generations > 0 {
            let pass = generations.min(longest);
            instructions.enable(
                #[inline(always)]
                || self.schedule(pass),
            );
            self.stepped.resize(self.due.len() * self.tiles.depth, EMPTY);
            self.stepper.step(&self.tiles, &self.due, self.generation, pass, &mut self.stepped, &mut self.scratch);
            instructions.enable(
                #[inline(always)]
                || self.store(),
            );
            self.generation += pass;
            self.last_pass = pass;
            generations -= pass;
        }
    }

    /// Fills `due` with the tiles that a pass of `generations` may change, and notes their rows that it may change.
    #[inline(always)]
    fn schedule(&mut self, generations: u64) {
        let is_like_last =
            generations == self.last_pass && (generations.is_multiple_of(2) || !self.stepper.heeds_generation);
        if !is_like_last {
            self.stirred.clear();
            for tile in 1..self.tiles.all.len() {
                if self.tiles.all[tile].population > 0
                    && let Some(area) = bounds(&self.tiles.occupied(tile))
                {
                    self.stirred.push(Stirring { tile, area });
                }
            }
        }
        let spread = generations as i64 * self.stepper.range;
        let height = HEIGHT as i64;
        self.due.clear();
        for Stirring { tile, area } in self.stirred.drain(..) {
            let columns =
                self.stepper.tile_column(area.min.x - spread)..self.stepper.tile_column(area.max.x + spread) + 1;
            let top = area.min.y - spread;
            let bottom = area.max.y + spread;
            for down in top.div_euclid(height)..bottom.div_euclid(height) + 1 {
                let first = (top - down * height).max(0);
                let last = (bottom - down * height).min(height - 1);
                for across in columns.clone() {
                    let other = self.tiles.beside(tile, across, down);
                    let due_rows = &mut self.tiles.all[other].due_rows;
                    if *due_rows == 0 {
                        self.due.push(other);
                    }
                    *due_rows |= u32::MAX << first & u32::MAX >> (height - 1 - last);
                }
            }
        }
    }

    /// Writes the planes that the pass has computed back to their tiles, and notes the cells that changed.
    #[inline(always)]
    fn store(&mut self) {
        let depth = self.tiles.depth;
        if let Some(envelope) = &mut self.envelope {
            envelope.resize(self.tiles.all.len(), EMPTY);
        }
        for (&tile, new) in self.due.iter().zip(self.stepped.chunks_exact(depth)) {
            let mut changed = EMPTY;
            let mut occupied = EMPTY;
            for (old, new) in self.tiles.planes[tile * depth..][..depth].iter_mut().zip(new) {
                for y in 0..HEIGHT {
                    changed[y] |= old[y] ^ new[y];
                    occupied[y] |= new[y];
                }
                *old = *new;
            }
            let about = &mut self.tiles.all[tile];
            about.due_rows = 0;
            let Some(area) = bounds(&changed) else { continue };
            self.stirred.push(Stirring { tile, area });
            let population: u64 = occupied.iter().map(|row| u64::from(row.count_ones())).sum();
            self.population = self.population + population - u64::from(about.population);
            about.population = population as u32;
            if let Some(envelope) = &mut self.envelope {
                merge(&mut envelope[tile], &occupied);
            }
        }
    }
}
