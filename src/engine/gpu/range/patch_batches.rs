//! Patch batches: patches that go through the range kernels together, and the plan that tells those kernels of them.
//!
//! A *patch* is a rectangle of tiles, and its *window* is the patch with the margin that its cells can see. Wide
//! patches waste less on margins, and narrow ones less on sleeping tiles, so [`Cut`] tries each width. Under running
//! sums, up to four patches share one *image* of sums, each in its own *lane* of every 32-bit word (SIMD within a
//! register).
//!
//! A window is gathered in *bands*: runs of rows in one column of texels, each filled from *pieces* of tiles. The
//! tables that list all these must match `plan.wgsl`.

use std::collections::BTreeMap;

use bytemuck::{Pod, Zeroable};
use glidefield_model::{Point, Rect};

use super::counting::Counting;
use super::stages::{RangeStage, Workgroups};
use crate::gpu::geometry::{TEXEL_BYTES, TILE_ROWS, TILE_WIDTH, fingerprint_weight};
use crate::tiled::{EMPTY, Slot, TileDirectory, WindowPiece, grouped};

/// The most 128-cell columns that one batch may gather, each of which is a row of the scratch texture. Every device
/// allows textures this high. With the limit on a batch's bytes, it also keeps the gathering within one dispatch.
const MOST_TEXELS: usize = 8192;

/// A stand-in for a tile's slot index, which marks cells that lie beyond an unjoined edge of the board.
const OUTSIDE: Slot = Slot::MAX;

/// The 32-bit words of one entry in the table of tiles to write: `TILE_WORDS` in `plan.wgsl`.
const TILE_WORDS: u32 = 5;
/// The 32-bit words of one entry in the table of bands (runs of rows, 128 cells wide, to gather from tiles).
const BAND_WORDS: u32 = 4;
/// The 32-bit words of one entry in the table of strips (vertical runs of tiles): its start and its end.
const STRIP_WORDS: u32 = 2;

/// The workgroup size of the stages that make and use running sums.
const SUMS_WORKGROUP: u32 = 64;

/// The uniform that describes one batch of tiles to the range kernels. `plan.wgsl` explains the fields.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct PatchBatchHeader {
    size: [u32; 2],
    window: [u32; 2],
    margin: [u32; 2],
    values: [u32; 2],
    value_bits: u32,
    texels: u32,
    images: u32,
    lanes: u32,
    sums_along_rows: u32,
    bias: u32,
    states: u32,
    lists: u32,
    cost: u32,
    tiles: u32,
    strips: u32,
    shares: u32,
    first_image: u32,
    bits: u32,
    padding: [u32; 2],
    starts: [u32; 16],
}

/// A rectangle of tiles whose cells are gathered and counted together.
struct Patch {
    corner: Point,
    /// The bounding box, in cells, of the tiles in this rectangle that are to be stepped.
    area: Rect,
}

/// A division of the tiles to be stepped into patches: equal rectangles of tiles, aligned to a grid.
pub(super) struct Cut<'a> {
    counting: &'a Counting,
    /// The width and height, in cells, of a patch (a rectangle of tiles that are stepped together).
    size: [usize; 2],
    /// The width and height, in cells, of a patch of tiles plus the margin that its cells' neighbourhoods reach.
    window: [usize; 2],
    /// How many patches of tiles share one array of running sums, each in its own bit field of every 32-bit word.
    lanes: usize,
    patches: Vec<Patch>,
}

impl<'a> Cut<'a> {
    /// Groups the `awake` tiles (those to be stepped) into patches, which are equal rectangles of tiles. Tries each
    /// power-of-two width, and keeps the one with the least estimated work: wide patches waste less on margins, and
    /// narrow ones less on tiles that need no step.
    pub(super) fn new(counting: &'a Counting, awake: &[Rect]) -> Self {
        let stencil = &counting.stencil;
        let lanes = if counting.slides() { 1 } else { (32 / stencil.bits as usize).min(4) };
        let cut = |width: usize| {
            let size = [width, width.max(TILE_ROWS as usize)];
            let window = [(size[0] + 2 * stencil.margin[0]).next_multiple_of(32), size[1] + 2 * stencil.margin[1]];
            let corner = |area: &Rect| Point::new(area.min.x & -(size[0] as i64), area.min.y & -(size[1] as i64));
            let areas = grouped(awake.iter().copied(), size.map(usize::ilog2));
            Self {
                counting,
                size,
                window,
                lanes,
                patches: areas.into_iter().map(|area| Patch { corner: corner(&area), area }).collect(),
            }
        };
        // Weights for estimating the work to step a rectangle of tiles: `by_window` for each cell of the rectangle and
        // the margin round it, and `by_patch` for each cell of the rectangle alone.
        let by_window = if counting.slides() { 1 } else { 2 + 2 * stencil.directions.len() };
        let by_patch = if counting.slides() { counting.cost() as usize } else { stencil.cost() };
        let widest = if counting.slides() { stencil.patch_side().max(1024) } else { stencil.patch_side() };
        let work = |cut: &Self| {
            let window = by_window * cut.window[0].next_multiple_of(TILE_WIDTH as usize) * cut.window[1];
            cut.patches.len().div_ceil(lanes) * (window + by_patch * cut.size[0] * cut.size[1])
        };
        let wider = (1..).map(|doublings| (TILE_WIDTH as usize) << doublings).take_while(|&width| width <= widest);
        wider
            .map(cut)
            .fold(cut(TILE_WIDTH as usize), |best, other| if work(&other) < work(&best) { other } else { best })
    }

    /// How many 128-cell texels wide one bit plane of a patch with its margin is. This includes one extra texel, which
    /// the kernels read but which never affects a count.
    fn texels(&self) -> usize {
        self.window[0].div_ceil(TILE_WIDTH as usize) + 1
    }

    /// The 32-bit words of scratch memory for each image (an array of running sums, shared by up to four patches of
    /// tiles): first for the cells' birth and survival results, at two bits a cell, and then for the sums themselves.
    fn words(&self) -> [usize; 2] {
        if self.counting.slides() {
            // The sliding-window kernel needs no scratch buffer, but a binding cannot be empty, so ask for one word.
            return [1, 0];
        }
        [self.lanes * self.size[0] * self.size[1] / 16, self.window[0] * self.window[1]]
    }

    /// How many images (groups of up to four patches of tiles that share an array of sums) to put in one batch. It is
    /// the most that fit in `bytes` of scratch memory, in `slots` of work (tiles × their cost), and in the texture's
    /// height, but no more than there are, and always at least 1.
    pub(super) fn images(&self, bytes: u64, slots: usize) -> usize {
        let tiles = self.lanes * self.size[0] * self.size[1] / (TILE_WIDTH * TILE_ROWS) as usize;
        let one_image = self.capacity(1);
        let most = [
            (bytes / one_image.bytes()) as usize,
            slots / (tiles * self.counting.cost() as usize),
            MOST_TEXELS / one_image.texels[1] as usize,
        ];
        most.into_iter().fold(self.patches.len().div_ceil(self.lanes), usize::min).max(1)
    }

    /// The sizes of scratch buffer and texture needed by a batch of `images` images (groups of patches of tiles that
    /// share an array of sums).
    pub(super) fn capacity(&self, images: usize) -> PatchBatchCapacity {
        let columns = images * self.lanes * self.counting.stencil.value_bits.len() * self.texels();
        PatchBatchCapacity {
            scratch: (4 * images * self.words().iter().sum::<usize>()) as u64,
            texels: [self.window[1] as u32, columns as u32],
        }
    }

    /// Splits the patches (rectangles of tiles) into batches, each of `images` × `self.lanes` patches, and builds the
    /// header and tables that the kernels read for each batch. `states` is the rule's number of states, and `awake`
    /// says of each tile slot whether it is stepped.
    pub(super) fn patch_batches(
        &self,
        states: usize,
        images: usize,
        directory: &TileDirectory,
        awake: &[bool],
    ) -> Vec<PatchBatch> {
        let header = self.shared_header(states, images);
        let rule = self.rule_tables();
        let patch_batch = |patches: &[Patch]| {
            let tile_count: u128 = patches.iter().map(|patch| directory.layout.count(&patch.area)).sum();
            let tiles_a_strip = self.counting.tiles_a_strip(tile_count as usize);
            let mut all = Tables::default();
            for (number, patch) in (0..).zip(patches) {
                self.add_window(&mut all, number, patch, directory);
                Self::add_tiles(&mut all, number, patch, directory, awake, tiles_a_strip);
            }
            let Tables { bands, pieces, tiles, strips } = all;
            let mut header = PatchBatchHeader {
                images: patches.len().div_ceil(self.lanes) as u32,
                tiles: tiles.len() as u32 / TILE_WORDS,
                strips: strips.len() as u32 / STRIP_WORDS,
                ..header
            };
            let tables = || rule.iter().chain([&bands, &pieces, &tiles, &strips]);
            for (at, table) in tables().enumerate() {
                header.starts[at + 1] = header.starts[at] + table.len() as u32;
            }
            PatchBatch { header, bands: bands.len() as u32 / BAND_WORDS, words: tables().flatten().copied().collect() }
        };
        self.patches.chunks(images * self.lanes).map(patch_batch).collect()
    }

    /// A kernel header with only the fields that all batches share filled in: the geometry and the rule. `states` is
    /// the rule's number of states, and `images` is the number of arrays of running sums in a full batch.
    fn shared_header(&self, states: usize, images: usize) -> PatchBatchHeader {
        // `stencil` describes the rule's neighbourhood. `size` is a patch (a rectangle of tiles), `window` is a patch
        // with its margin, and `lanes` is how many patches share one array of sums.
        let stencil = &self.counting.stencil;
        let lane_bits = 32 / self.lanes;
        PatchBatchHeader {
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
            cost: self.counting.cost(),
            texels: self.texels() as u32,
            bits: stencil.bits,
            shares: self.counting.shares() as u32,
            first_image: (self.words()[0] * images) as u32,
            ..PatchBatchHeader::zeroed()
        }
    }

    /// The eight tables of `plan.wgsl` that describe the rule. Two `TERMS` tables give the offset and factor of each
    /// running sum to add up. Two `FLIPS` tables give the totals at which a dead or a live cell's fate changes. Four
    /// `VALUE_STATES` tables list, for each bit of what a cell counts as, the states in which it is not as in state 0.
    fn rule_tables(&self) -> Vec<Vec<u32>> {
        let stencil = &self.counting.stencil;
        let terms = [0, 1].map(|list| {
            let terms = stencil.terms.get(list).into_iter().flatten();
            terms
                .flat_map(|term| [term.dx * self.window[1] as i32 + term.dy, term.factor].map(|word| word as u32))
                .collect()
        });
        let value_states = [0, 1, 2, 3]
            .map(|bit| stencil.value_bits.get(bit).into_iter().flatten().map(|&state| state.into()).collect());
        terms.into_iter().chain(stencil.flips.clone()).chain(value_states).collect()
    }

    /// Adds to `tables` the instructions for gathering the cells of a patch (a rectangle of tiles) and the margin
    /// around it. They are bands (runs of rows, 128 cells wide), each with the pieces of tiles that fill it. `number`
    /// is the patch's index in its batch.
    fn add_window(&self, tables: &mut Tables, number: u32, Patch { corner, area }: &Patch, directory: &TileDirectory) {
        let stencil = &self.counting.stencil;
        let texels = self.texels() as u32;
        let on_board = area.intersection(&directory.layout.extent).unwrap_or(*area);
        let mut bands = Bands::new();
        for piece in directory.layout.pieces(&on_board, stencil.margin) {
            add_piece(&mut bands, directory, on_board.min.counted_from(*corner), stencil.margin[1], &piece);
        }
        let bits = stencil.value_bits.len() as u32;
        for ([column, rows], pieces) in bands {
            let start = tables.pieces.len() as u32;
            for bit in 0..bits {
                tables.bands.extend([
                    (number * bits + bit) * texels + column,
                    rows,
                    start,
                    start + pieces.len() as u32,
                ]);
            }
            tables.pieces.extend(pieces);
        }
    }

    /// Adds to `tables` an entry for each tile to be stepped in a patch (a rectangle of tiles), and groups them into
    /// strips: vertical runs of at most `tiles_a_strip` adjacent tiles. `number` is the patch's index in its batch, and
    /// `awake` says of each tile slot whether it is stepped.
    fn add_tiles(
        tables: &mut Tables,
        number: u32,
        Patch { corner, area }: &Patch,
        directory: &TileDirectory,
        awake: &[bool],
        tiles_a_strip: usize,
    ) {
        let layout = &directory.layout;
        let mut tiles: Vec<_> = layout.tiles(area).filter(|&tile| awake[directory.find(tile) as usize]).collect();
        tiles.sort_unstable_by_key(|tile| (tile.x, tile.y));
        let columns = tiles.chunk_by(|above, tile| (above.x, above.y + 1) == (tile.x, tile.y));
        for strip in columns.flat_map(|column| column.chunks(tiles_a_strip)) {
            let start = tables.tiles.len() as u32 / TILE_WORDS;
            tables.strips.extend([start, start + strip.len() as u32]);
            for &tile in strip {
                let at = layout.rect(tile).min.counted_from(*corner);
                let inside = layout.inside(tile).max;
                let place = pair(at.x / i64::from(TILE_WIDTH), at.y);
                let size = pair(inside.x + 1, inside.y + 1);
                tables.tiles.extend([directory.find(tile), number, place, size, fingerprint_weight(tile)]);
            }
        }
    }
}

/// The `plan.wgsl` tables that each batch has for itself: which cells to gather, and which tiles to write.
#[derive(Default)]
struct Tables {
    bands: Vec<u32>,
    pieces: Vec<u32>,
    tiles: Vec<u32>,
    strips: Vec<u32>,
}

/// Packs two 16-bit numbers into a word, which `pair` in `plan.wgsl` unpacks.
fn pair(low: i64, high: i64) -> u32 {
    low as u32 | (high as u32) << 16
}

/// The parts of tiles to copy into each band (a run of rows, 128 cells wide). The key is the band's column, and its
/// first row and height packed in a word. The value has three words for each part.
type Bands = BTreeMap<[u32; 2], Vec<u32>>;

/// Splits `piece`, a rectangle of cells to gather, at tile boundaries and at every 128th destination column, and adds
/// each part's source slot, source corner and destination columns to `bands`. A part from a tile that does not exist
/// adds only its band. `start` offsets the piece's destination, and `margin` is the rows gathered above the tiles that
/// are stepped.
fn add_piece(bands: &mut Bands, directory: &TileDirectory, start: Point, margin: usize, piece: &WindowPiece) {
    let layout = &directory.layout;
    let [width, height] = piece.size.map(|side| side as i64);
    let texel = i64::from(TILE_WIDTH);
    // A rectangle that lies beyond the board's edge has no cells to copy. Give that rectangle the row numbers of the
    // board beside it, so that both are split into tiles at the same rows.
    let corner = piece.cells.map_or(Point::new(0, piece.at[1] as i64 - margin as i64), |cells| cells.min);
    let cells = Rect { min: corner, max: corner.offset(width - 1, height - 1) };
    for tile in layout.tiles(&cells) {
        let slot = if piece.cells.is_some() { directory.find(tile) } else { OUTSIDE };
        let whole = layout.rect(tile);
        let Some(part) = whole.intersection(&cells) else { continue };
        let from = part.min.counted_from(whole.min);
        let to = part.min.counted_from(cells.min).offset(start.x + piece.at[0] as i64, start.y + piece.at[1] as i64);
        let end = to.x + part.width() as i64;
        for column in to.x / texel..=(end - 1) / texel {
            let left = to.x.max(column * texel);
            let right = end.min((column + 1) * texel);
            let band = bands.entry([column as u32, pair(to.y, part.height() as i64)]).or_default();
            if slot != EMPTY {
                band.extend([slot, pair(from.x + left - to.x, from.y), pair(left % texel, right - left)]);
            }
        }
    }
}

/// The sizes of the scratch buffer and texture that one batch of tiles needs under a range rule.
#[derive(Clone, Copy)]
pub(super) struct PatchBatchCapacity {
    /// The bytes of the scratch buffer.
    pub(crate) scratch: u64,
    /// The width and height, in texels, of the texture into which tiles and their margins are gathered.
    pub(crate) texels: [u32; 2],
}

impl PatchBatchCapacity {
    pub(super) fn bytes(&self) -> u64 {
        self.scratch + TEXEL_BYTES * u64::from(self.texels[0]) * u64::from(self.texels[1])
    }

    pub(super) fn holds(&self, other: &Self) -> bool {
        self.scratch >= other.scratch && self.texels[0] >= other.texels[0] && self.texels[1] >= other.texels[1]
    }
}

/// The plan for one batch of patches (rectangles of tiles) that go through the range kernels together.
pub(super) struct PatchBatch {
    pub header: PatchBatchHeader,
    bands: u32,
    /// The tables that the range kernels read (see `plan.wgsl`), one after another. Emptied once they have been
    /// uploaded.
    pub words: Vec<u32>,
}

impl PatchBatch {
    /// The work in this batch, for sizing submissions: its tiles times the cost of each, where a 3 × 3 rule's cost is
    /// 1.
    pub(super) fn slots(&self) -> u32 {
        self.header.tiles * self.header.cost
    }

    /// How many workgroups to dispatch so that the kernel `stage` covers this batch of tiles. `workgroups` gives the
    /// adapter's workgroup sizes.
    pub(super) fn groups(&self, stage: RangeStage, workgroups: Workgroups) -> u32 {
        use RangeStage::*;
        let PatchBatchHeader { size, window, images, strips, shares, tiles, .. } = self.header;
        match stage {
            Gather => self.bands,
            Slide | SlideSquare => (strips * shares * workgroups.strip_lanes).div_ceil(workgroups.invocations),
            Spread => (images * window[1]).div_ceil(SUMS_WORKGROUP),
            SumFromNorth | SumFromNorthWest | SumFromNorthEast => (images * 32 * window[0]).div_ceil(SUMS_WORKGROUP),
            Decide => images * size[0] * size[1] / SUMS_WORKGROUP,
            Commit => tiles,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn structures_are_laid_out_as_in_the_shader() {
        let source = RangeStage::Gather.source(Workgroups::SOFTWARE);
        glidefield_testing::assert_layout!(
            &source,
            "PatchBatchHeader",
            PatchBatchHeader {
                size,
                window,
                margin,
                values,
                value_bits,
                texels,
                images,
                lanes,
                sums_along_rows,
                bias,
                states,
                lists,
                cost,
                tiles,
                strips,
                shares,
                first_image,
                bits,
                starts
            }
        );
    }
}
