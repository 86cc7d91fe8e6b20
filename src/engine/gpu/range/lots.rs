//! Lots: patches that go through the range kernels together, and the plan that tells those kernels of them.

use bytemuck::{Pod, Zeroable};

use crate::circuit::Stencil;
use crate::engine::gpu::atlas::{TILE_ROWS, TILE_WIDTH};
use crate::engine::tiled::{Directory, EMPTY, Piece, Slot, grouped};
use crate::model::{Point, Rect};

/// The most patches in a lot, which keeps its pieces within one dispatch.
const MOST_PATCHES: usize = 1024;

/// The start of `Plan` in `range.wgsl`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Header {
    size: [u32; 2],
    window: [u32; 2],
    margin: [u32; 2],
    images: u32,
    lanes: u32,
    values: [u32; 2],
    value_bits: u32,
    sums_along_rows: u32,
    bias: u32,
    states: u32,
    lists: u32,
    is_odd: u32,
    cost: u32,
    tiles: u32,
    first_image: u32,
    first_verdict: u32,
    starts: [u32; 12],
}

/// How the awake tiles are cut into patches.
pub struct Cut {
    /// The columns and rows of a patch, and of its window.
    size: [usize; 2],
    window: [usize; 2],
    lanes: usize,
    /// Each patch's corner, and the least rectangle around its awake tiles.
    patches: Vec<(Point, Rect)>,
}

/// What a tile counts as in a quota, where one of a 3 × 3 rule counts 1.
pub fn cost(stencil: &Stencil) -> u32 {
    1 + (stencil.cost() + stencil.margin[0] / 4) as u32 / 16
}

impl Cut {
    /// The cut that takes least work.
    pub fn new(stencil: &Stencil, awake: &[Rect]) -> Self {
        let lanes = (32 / stencil.bits as usize).min(4);
        let cut = |width: usize| {
            let size = [width, width.max(TILE_ROWS as usize)];
            let window = [(size[0] + 2 * stencil.margin[0]).next_multiple_of(32), size[1] + 2 * stencil.margin[1]];
            let corner = |area: &Rect| Point::new(area.min.x & -(size[0] as i64), area.min.y & -(size[1] as i64));
            let areas = grouped(awake.iter().copied(), size.map(usize::ilog2));
            Self { size, window, lanes, patches: areas.into_iter().map(|area| (corner(&area), area)).collect() }
        };
        let work = |cut: &Self| {
            let sums = (2 + 2 * stencil.directions.len()) * cut.window[0] * cut.window[1];
            cut.patches.len().div_ceil(lanes) * (sums + stencil.cost() * cut.size[0] * cut.size[1])
        };
        let wider = (1..)
            .map(|doublings| (TILE_WIDTH as usize) << doublings)
            .take_while(|&width| width <= stencil.patch_side());
        wider
            .map(cut)
            .fold(cut(TILE_WIDTH as usize), |best, other| if work(&other) < work(&best) { other } else { best })
    }

    /// The words of scratch that each image takes: for its windows, for itself and for its verdicts.
    fn words(&self, stencil: &Stencil) -> [usize; 3] {
        let cells = self.window[0] * self.window[1];
        [self.lanes * stencil.value_bits.len() * cells / 32, cells, self.lanes * self.size[0] * self.size[1] / 16]
    }

    /// The images in a lot, which should take about so many `bytes` of scratch and `slots` of a quota at the most.
    pub fn images(&self, stencil: &Stencil, bytes: usize, slots: usize) -> usize {
        let tiles = self.lanes * self.size[0] * self.size[1] / (TILE_WIDTH * TILE_ROWS) as usize;
        let most =
            [bytes / self.bytes(stencil, 1), slots / (tiles * cost(stencil) as usize), MOST_PATCHES / self.lanes];
        most.into_iter().fold(self.patches.len().div_ceil(self.lanes), usize::min).max(1)
    }

    pub fn bytes(&self, stencil: &Stencil, images: usize) -> usize {
        4 * images * self.words(stencil).iter().sum::<usize>()
    }

    /// The plan of each lot, for a rule of so many `states`. `awake` tells that of each slot.
    pub fn lots(
        &self,
        stencil: &Stencil,
        states: usize,
        images: usize,
        directory: &Directory,
        awake: &[bool],
    ) -> Vec<Lot> {
        let [windows, sums, _] = self.words(stencil).map(|words| (words * images) as u32);
        let lane_bits = 32 / self.lanes;
        let header = Header {
            size: [self.size[0] as u32 / 32, self.size[1] as u32],
            window: [self.window[0] as u32 / 32, self.window[1] as u32],
            margin: stencil.margin.map(|margin| margin as u32),
            lanes: self.lanes as u32,
            values: stencil.values.map(u32::from),
            value_bits: stencil.value_bits.len() as u32,
            sums_along_rows: stencil.sums_along_rows() as u32,
            bias: (0..self.lanes).map(|lane| stencil.bias << (lane * lane_bits)).sum(),
            states: states as u32,
            lists: stencil.terms.len() as u32,
            is_odd: directory.layout.is_odd().into(),
            cost: cost(stencil),
            first_image: windows,
            first_verdict: windows + sums,
            ..Header::zeroed()
        };
        let terms = [0, 1].map(|list| {
            let terms = stencil.terms.get(list).into_iter().flatten();
            terms
                .flat_map(|term| [term.dx * self.window[1] as i32 + term.dy, term.factor].map(|it| it as u32))
                .collect()
        });
        let value_states = [0, 1, 2, 3]
            .map(|bit| stencil.value_bits.get(bit).into_iter().flatten().map(|&state| state.into()).collect());
        let rule: Vec<Vec<u32>> = terms.into_iter().chain(stencil.flips.clone()).chain(value_states).collect();
        let lot = |patches: &[(Point, Rect)]| {
            let (mut pieces, mut tiles) = (Vec::new(), Vec::new());
            for (number, (corner, area)) in (0..).zip(patches) {
                let start = area.min.counted_from(*corner);
                for piece in directory.layout.pieces(area, stencil.margin) {
                    add_piece(&mut pieces, directory, number, start, &piece);
                }
                for tile in directory.layout.tiles(area).filter(|&tile| awake[directory.find(tile) as usize]) {
                    let (at, inside) =
                        (directory.layout.rect(tile).min.counted_from(*corner), directory.layout.inside(tile).max);
                    tiles.extend([
                        directory.find(tile),
                        number,
                        pair(at.x / 32, at.y),
                        pair(inside.x + 1, inside.y + 1),
                    ]);
                }
            }
            let mut header =
                Header { images: patches.len().div_ceil(self.lanes) as u32, tiles: tiles.len() as u32 / 4, ..header };
            let tables = || rule.iter().chain([&pieces, &tiles]);
            tables().enumerate().for_each(|(at, table)| header.starts[at + 1] = header.starts[at] + table.len() as u32);
            let start = bytemuck::cast_slice::<Header, u32>(std::slice::from_ref(&header)).iter();
            // A binding is a whole number of the struct's alignment.
            let words: Vec<u32> = start.chain(tables().flatten()).copied().chain([0]).collect();
            Lot { header, pieces: pieces.len() as u32 / 5, words }
        };
        self.patches.chunks(images * self.lanes).map(lot).collect()
    }
}

fn pair(low: i64, high: i64) -> u32 {
    low as u32 | (high as u32) << 16
}

/// Adds a piece, whose window lies at `start` in that of patch `number`, to the table of them: a tile's worth at a time.
fn add_piece(table: &mut Vec<u32>, directory: &Directory, number: u32, start: Point, piece: &Piece) {
    let (layout, [width, height]) = (&directory.layout, piece.size.map(|side| side as i64));
    let cells = piece.cells.unwrap_or(Rect { min: Point::default(), max: Point::new(width - 1, height - 1) });
    for tile in layout.tiles(&cells) {
        let (slot, whole) = (if piece.cells.is_some() { directory.find(tile) } else { Slot::MAX }, layout.rect(tile));
        if let Some(part) = whole.intersection(&cells).filter(|_| slot != EMPTY) {
            let from = part.min.counted_from(whole.min);
            let to =
                part.min.counted_from(cells.min).offset(start.x + piece.at[0] as i64, start.y + piece.at[1] as i64);
            table.extend([
                slot,
                number,
                pair(from.x, from.y),
                pair(to.x, to.y),
                pair(part.width() as i64, part.height() as i64),
            ]);
        }
    }
}

pub struct Lot {
    header: Header,
    pub pieces: u32,
    /// The whole `Plan`.
    pub words: Vec<u32>,
}

impl Lot {
    pub fn tiles(&self) -> u32 {
        self.header.tiles
    }

    pub fn window_bytes(&self) -> u64 {
        4 * u64::from(self.header.first_image)
    }

    /// What it counts as in a quota.
    pub fn slots(&self) -> u32 {
        self.header.tiles * self.header.cost
    }

    /// The workgroups that take the rows of its images, those that take their columns, and those that take its words.
    pub fn groups(&self) -> [u32; 3] {
        let Header { size, window, images, .. } = self.header;
        [window[1], 32 * window[0], size[0] * size[1]].map(|each| (each * images).div_ceil(64))
    }
}
