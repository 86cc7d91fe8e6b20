//! Stepping windows by looking each cell up, a byte a cell and eight cells at a time.
//!
//! Patterns under large rules are mostly still wire. So after the first generation, only cells beside a change are
//! looked up again.

use glidefield_circuit::LookupRule;

use super::flat::FlatSearch;
use super::stages::StagedSearch;
use super::transitions::TransitionSearch;
use super::{WindowShape, Windows};

/// The spare entries, of eight cells each, before and after the cells in a scratch buffer. They span more than a row
/// and a cell, so reading a neighbour never leaves the buffer.
const MARGIN: usize = 24;
const LOW_BITS: u64 = 0x0101_0101_0101_0101;

/// For each value of a byte, the positions of its set bits, lowest first. The entries after those are meaningless.
const PLACES: [[u16; 8]; 256] = {
    let mut table = [[0; 8]; 256];
    let mut at = 0usize;
    while at < 256 * 8 {
        let byte = at / 8;
        let bit = at % 8;
        table[byte][(byte % (1 << bit)).count_ones() as usize] = bit as u16;
        at += 1;
    }
    table
};

/// Transposes a matrix of 8 × 8 bits, one row a byte. For eight cells, that turns a byte for each bit plane into a byte
/// for each cell's state, or back.
#[inline(always)]
fn transposed(mut bits: u64) -> u64 {
    for (distance, mask) in [(7, 0x00aa_00aa_00aa_00aa), (14, 0x0000_cccc_0000_cccc), (28, 0x0000_0000_f0f0_f0f0)] {
        let differing = (bits ^ bits >> distance) & mask;
        bits ^= differing ^ differing << distance;
    }
    bits
}

/// Working buffers for stepping by table lookup, kept between calls to save allocating. `cells`, `changed` and `dirty`
/// have an entry for each eight cells, and room for a margin at each end.
#[derive(Default)]
pub(super) struct LookupScratch {
    /// The cells' states, a byte a cell and eight cells an entry.
    cells: Vec<u64>,
    /// For each eight cells: bit 0 if the first has just changed, bit 1 if any has, and bit 7 if the last has.
    changed: Vec<u8>,
    /// 1 for each eight cells that are beside a change, and so must be looked up again.
    dirty: Vec<u8>,
    /// The indices in `cells` of the entries that must be looked up in this generation.
    places: Vec<u16>,
    /// For each entry of `places`, the indices of its eight cells' neighbourhoods in the table of next states.
    indices: Vec<[u32; 8]>,
    /// For each entry of `places`, the next states of its eight cells, a byte each.
    results: Vec<u64>,
}

/// The cells whose next states are wanted.
#[derive(Clone, Copy)]
pub(super) struct Wanted<'a> {
    /// The states of all cells, a byte a cell and eight cells an entry, with a margin at each end.
    cells: &'a [u64],
    /// The indices in `cells` of the entries that are wanted.
    pub(super) places: &'a [u16],
    /// The distance, in cells in reading order, from a cell to each cell that the rule reads, itself included.
    pub(super) offsets: &'a [isize],
}

impl Wanted<'_> {
    /// The states of the eight cells that lie `offset` cells on from the eight at `place`, at a byte a cell.
    #[inline(always)]
    pub(super) fn beside(&self, place: u16, offset: isize) -> [u8; 8] {
        let states: &[u8] = bytemuck::cast_slice(self.cells);
        let at = (8 * usize::from(place)).wrapping_add_signed(offset);
        debug_assert!(at + 8 <= states.len());
        // SAFETY: `cells` has a spare margin at each end, `place` lies between the two, and `offset` is shorter than a
        // margin.
        unsafe { states.as_ptr().add(at).cast::<[u8; 8]>().read() }
    }
}

enum Search {
    Flat(FlatSearch),
    Staged(StagedSearch),
    Transitions(TransitionSearch),
}

/// A rule of many states as a table in which each cell's next state is looked up.
pub(super) struct StateTable {
    search: Search,
    /// Whether cells are born in empty space, so that none may be skipped for being far from any other.
    fills_space: bool,
    /// The distance, in cells in reading order, from a cell to each cell that the rule reads, itself included.
    offsets: Vec<isize>,
    /// For each eight cells, the rows between them and the nearer of the top and bottom of their rectangle.
    depths: Vec<u8>,
    shape: WindowShape,
}

impl StateTable {
    /// Prepares the table of `lookup` for stepping rectangles of cells of size `shape`. `shape.stride` is the bytes in
    /// a row, at eight cells a byte.
    pub(super) fn new(lookup: &LookupRule, fills_space: bool, shape: WindowShape) -> Self {
        // `offsets` becomes the distance in cells to each neighbour that the rule reads, and `depths` the rows from
        // each eight cells to the nearer of their rectangle's top and bottom.
        let offset = |&cell: &usize| (cell as isize / 3 - 1) * 8 * shape.stride as isize + cell as isize % 3 - 1;
        let rows = (0..shape.bytes() * shape.count).map(|at| at / shape.stride % shape.rows);
        Self {
            search: match lookup {
                LookupRule::Tree(lookup) => match FlatSearch::new(lookup) {
                    Some(flat) => Search::Flat(flat),
                    None => Search::Staged(StagedSearch::new(&lookup.tree)),
                },
                LookupRule::Transitions(matcher) => Search::Transitions(TransitionSearch::new(matcher)),
            },
            fills_space,
            offsets: lookup.order().iter().map(offset).collect(),
            depths: rows.map(|row| row.min(shape.rows - 1 - row) as u8).collect(),
            shape,
        }
    }

    /// Steps the first `count` rectangles of cells in `windows` by `generations`. Their bit planes, `planes` in number,
    /// are converted to a byte a cell, stepped by table lookup, and converted back.
    #[inline(always)]
    pub(super) fn run(&self, windows: &mut Windows, planes: usize, count: usize, generations: u32) {
        let mut scratch = std::mem::take(&mut windows.scratch);
        let bytes = self.shape.bytes() * count;
        if scratch.results.len() < bytes {
            let room = bytes + 2 * MARGIN;
            scratch = LookupScratch {
                cells: vec![0; room],
                changed: vec![0; room],
                dirty: vec![0; room],
                places: vec![0; room],
                indices: vec![[0; 8]; bytes],
                results: vec![0; bytes],
            };
        }
        let cells = &mut scratch.cells[MARGIN..][..bytes];
        let changed = &mut scratch.changed[MARGIN..][..bytes];
        cells.fill(0);
        changed.fill(if self.fills_space { u8::MAX } else { 0 });
        // Gather the bit planes. Every cell that is not in state 0 counts as changed, so that it is looked up at first.
        for bit in 0..planes {
            for ((cells, changed), &byte) in cells.iter_mut().zip(&mut *changed).zip(&*windows.plane(bit)) {
                *cells |= u64::from(byte) << (8 * bit);
                *changed |= byte;
            }
        }
        cells.iter_mut().for_each(|cells| *cells = transposed(*cells));
        for generation in 1..=generations {
            if !self.step(&mut scratch, bytes, generation as u8) {
                break;
            }
        }
        let cells = &mut scratch.cells[MARGIN..][..bytes];
        cells.iter_mut().for_each(|cells| *cells = transposed(*cells));
        for bit in 0..planes {
            windows.plane(bit).iter_mut().zip(&*cells).for_each(|(byte, cells)| *byte = (cells >> (8 * bit)) as u8);
        }
        windows.scratch = scratch;
    }

    /// Steps the first `bytes` entries of eight cells in `scratch` by one generation, looking up only cells beside a
    /// change. It skips `rim` rows at the top and bottom of each rectangle of cells, which would come out wrong.
    /// Returns `false` if no cell needed looking up, so that later generations will change nothing either.
    #[inline(always)]
    fn step(&self, scratch: &mut LookupScratch, bytes: usize, rim: u8) -> bool {
        // `changed` has flags for the entries (of eight cells each) that changed in the last generation, `dirty` flags
        // the entries beside those, and `places` lists the dirty entries. `self.offsets` has one item for each cell
        // that the rule reads, and `self.depths` gives each entry's distance in rows from the nearer of the top and
        // bottom.
        let LookupScratch { cells, changed, dirty, places, indices, results } = scratch;
        let line = |start: usize| &changed[start - 1..][..bytes + 2];
        let above = line(MARGIN - self.shape.stride);
        let own = line(MARGIN);
        let below = line(MARGIN + self.shape.stride);
        let depths = &self.depths[..bytes];
        // A change in a diagonal neighbour matters only if the rule reads more than a cell and its four nearest.
        let corners = if self.offsets.len() > 5 { u8::MAX } else { 0 };
        for (at, dirty) in dirty[..bytes].iter_mut().enumerate() {
            let west = (above[at] | below[at]) & corners | own[at];
            let east = (above[at + 2] | below[at + 2]) & corners | own[at + 2];
            *dirty = u8::from(west & 0x80 | above[at + 1] | own[at + 1] | below[at + 1] | east & 1 != 0)
                & u8::from(depths[at] >= rim);
        }
        let mut count = 0;
        for (&eight, start) in dirty[..bytes].as_chunks::<8>().0.iter().zip((MARGIN as u16..).step_by(8)) {
            // The multiplication gathers the low bits of eight bytes into the top byte.
            let set = ((u64::from_le_bytes(eight) & LOW_BITS).wrapping_mul(0x0102_0408_1020_4080) >> 56) as u8;
            places[count..][..8].iter_mut().zip(PLACES[usize::from(set)]).for_each(|(place, at)| *place = start + at);
            count += set.count_ones() as usize;
        }
        let places = &places[..count];
        let indices = &mut indices[..count];
        let results = &mut results[..count];
        let wanted = Wanted { cells, places, offsets: &self.offsets };
        match &self.search {
            Search::Flat(search) => search.look_up(wanted, indices, results),
            Search::Staged(search) => search.look_up(wanted, results),
            Search::Transitions(search) => search.look_up(wanted, results),
        }
        changed[MARGIN..][..bytes].fill(0);
        for (&at, &mut next) in places.iter().zip(results) {
            let differing = std::mem::replace(&mut cells[usize::from(at)], next) ^ next;
            // Of these eight cells, record whether the first (bit 0), any (bit 1) or the last (bit 7) changed state.
            // Nothing more is needed to tell which neighbours to look up next.
            changed[usize::from(at)] =
                u8::from(differing as u8 != 0) | u8::from(differing != 0) << 1 | u8::from(differing >> 56 != 0) << 7;
        }
        count > 0
    }
}
