//! One pass of a [`super::field::Field`]: four generations of each band that is awake, in vector registers.
//!
//! A band is four rows, and takes one lane of four vectors. The rows above and below are then mostly in the same lane
//! of another vector, and need no shuffle. The bands that are awake, each run of them with one more at both ends, are
//! copied into a single queue and stepped as if they were one tall strip. What is wrong where two runs meet spreads by
//! a row a generation, and so stays within those extra bands.
//!
//! The loops over rows use indices, not iterators: they must unroll so that the arrays become registers.

use fearless_simd::prelude::*;
use glidefield_vector::Kernel;
use glidefield_vector::gates::{Lanes, load, store, uniform};
use glidefield_vector::logic::{Logic, RowContribution};

use super::tiles::{BAND, Bits, FieldTiles, NEAR, OWN, WIDTH};

/// The generations in one step of the board, called a *pass*. Eight generations would halve the number of passes, but
/// each pass would compute nearly twice the area.
pub(super) const PASS: usize = BAND;

/// Consecutive bands (groups of four rows) of a tile, one in each SIMD lane, indexed by row and then by lane. There is
/// room for the eight lanes of the widest vector.
#[derive(Clone, Copy, Default)]
#[repr(align(64))]
pub(super) struct BandGroup(pub [[u64; 8]; BAND]);

/// The place on the board from which a [`BandGroup`], one SIMD vector's worth of rows, was copied.
#[derive(Clone, Copy, Default)]
pub(super) struct Visit {
    pub tile: u32,
    /// The index, within the tile, of the band of four rows that is in the first SIMD lane.
    pub first: u32,
    /// Before a step, a bit for each SIMD lane whose rows are due to be stepped. After the step, a bit for each lane
    /// whose rows changed.
    pub lanes: u64,
}

/// The work queue of one four-generation step: copies of the rows to be stepped, and where they came from. After the
/// step, the copies hold the cells that changed.
#[derive(Default)]
pub(super) struct Queue {
    pub(crate) visits: Vec<Visit>,
    pub groups: Vec<BandGroup>,
    /// For each of `groups`, the cells that were live in any generation of the step, if such cells are being recorded.
    envelopes: Vec<BandGroup>,
}

/// The SIMD job that steps a board's changing rows by four generations.
pub(super) struct FieldPass<'a> {
    pub tiles: &'a mut FieldTiles,
    pub queue: &'a mut Queue,
    /// Where to accumulate, for each tile, the cells that are live in any generation. `None` records nothing.
    pub envelope: Option<&'a mut Vec<Bits>>,
}

impl Kernel for FieldPass<'_> {
    type Output = ();

    /// Steps the rows that are due by four generations: copies them into a queue, steps the queue, writes the rows
    /// back, and schedules the rows near any change for the next step.
    #[inline(always)]
    fn run<S: Simd, L: Logic, const G32: usize, const G64: usize, const G96: usize>(self, simd: S, logic: &L) {
        let Self { tiles, queue: Queue { visits, groups, envelopes }, envelope } = self;
        gather(simd, tiles, visits, groups);
        let groups = &mut groups[..visits.len() + 1];
        if envelope.is_some() {
            envelopes.clear();
            envelopes.extend_from_slice(groups);
        }
        for _ in 0..PASS {
            step(simd, groups, logic);
            if envelope.is_some() {
                record(simd, groups, envelopes);
            }
        }
        if let Some(envelope) = envelope {
            envelope.resize(tiles.bits.len(), Bits::EMPTY);
            for (visit, group) in visits.iter().zip(&*envelopes) {
                add(simd, visit, group, &mut envelope[visit.tile as usize]);
            }
        }
        for (visit, group) in visits.iter_mut().zip(groups) {
            let changed = scatter(simd, visit, group, &mut tiles.bits[visit.tile as usize]);
            visit.lanes = changed[0];
            tiles.wake(visit.tile, changed.map(|lanes| lanes << visit.first));
        }
    }
}

/// Loads one SIMD vector of 64-bit lanes from `words`, starting at index `at`.
#[inline(always)]
fn fetch<S: Simd>(simd: S, words: &[u64], at: usize) -> S::u64s {
    load(simd, bytemuck::cast_slice(words), 2 * at).bitcast()
}

/// Stores the SIMD vector `lanes` in `words`, starting at index `at`.
#[inline(always)]
fn put<S: Simd>(lanes: S::u64s, words: &mut [u64], at: usize) {
    store::<S>(lanes.bitcast(), bytemuck::cast_slice_mut(words), 2 * at);
}

/// Copies into `groups` each band (four rows of a tile) that is due to be stepped, with the bands above and below it
/// and the edge columns of the tiles on both sides. `visits` is refilled with where each group came from, and the bands
/// are no longer due.
#[inline(always)]
fn gather<S: Simd>(simd: S, tiles: &mut FieldTiles, visits: &mut Vec<Visit>, groups: &mut Vec<BandGroup>) {
    let all = (1u64 << S::u64s::LEN) - 1;
    visits.clear();
    while let Some((tile, awake, [west, east])) = tiles.take_awake(visits.len()) {
        if groups.len() <= visits.len() + 64 {
            groups.resize(2 * visits.len() + 65, BandGroup::default());
        }
        let [west, own, east] = [west, tile, east].map(|tile| &tiles.bits[tile as usize].0);
        let mut wanted = awake | awake << 1 | awake >> 1;
        while wanted != 0 {
            let first = wanted.trailing_zeros() % 64;
            wanted &= !(all << first);
            let group = &mut groups[visits.len()];
            for row in 0..BAND {
                let at = Bits::word(first as usize, row);
                let halos = fetch(simd, west, at) >> WIDTH as u32 | fetch(simd, east, at) << WIDTH as u32;
                put::<S>(fetch(simd, own, at) | halos, &mut group.0[row], 0);
            }
            visits.push(Visit { tile, first, lanes: awake >> first & all });
        }
    }
}

/// Loads `row` (0 to 3) of each band of four rows in `group`, and combines each cell with its left and right neighbours
/// into the inputs that the rule's logic takes.
#[inline(always)]
fn prepared<S: Simd, L: Logic>(simd: S, group: &BandGroup, row: usize) -> RowContribution<S> {
    let cells = fetch(simd, &group.0[row], 0);
    L::row::<S>((cells << 1).bitcast(), cells.bitcast(), (cells >> 1).bitcast())
}

/// Steps the queued rows in `groups` by one generation, in place, as one tall strip. The last group is only read, as
/// the rows below the others.
#[inline(always)]
fn step<S: Simd, L: Logic>(simd: S, groups: &mut [BandGroup], logic: &L) {
    let mut before = [uniform(simd, false); 3];
    let mut first = prepared::<S, L>(simd, &groups[0], 0);
    for at in 1..groups.len() {
        let second = prepared::<S, L>(simd, &groups[at - 1], 1);
        let last = prepared::<S, L>(simd, &groups[at - 1], 3);
        let third = prepared::<S, L>(simd, &groups[at - 1], 2);
        let after = prepared::<S, L>(simd, &groups[at], 0);
        // Each SIMD lane holds a band of four rows. Above a band's first row is the previous lane's last row, and below
        // its last row is the next lane's first.
        let mut over = before;
        let mut under = after;
        for part in 0..3 {
            under[part] = first[part].slide::<2>(after[part]);
            over[part] = match Lanes::<S>::LEN {
                16 => before[part].slide::<14>(last[part]),
                8 => before[part].slide::<6>(last[part]),
                _ => before[part].slide::<2>(last[part]),
            };
        }
        let next = [logic.next::<S>([over, first, second, third]), logic.next::<S>([second, third, last, under])];
        for row in 0..BAND {
            put::<S>(next[row / 2][row % 2].bitcast(), &mut groups[at - 1].0[row], 0);
        }
        before = last;
        first = after;
    }
}

/// ORs the live cells of each of `groups` into the matching entry of `envelopes`, which collects the cells that are
/// live in any generation.
#[inline(always)]
fn record<S: Simd>(simd: S, groups: &[BandGroup], envelopes: &mut [BandGroup]) {
    for (group, envelope) in groups.iter().zip(envelopes) {
        for row in 0..BAND {
            put::<S>(fetch(simd, &group.0[row], 0) | fetch(simd, &envelope.0[row], 0), &mut envelope.0[row], 0);
        }
    }
}

/// A SIMD mask of the cells that a step computes correctly in the rows that `visit` describes: the tile's own columns,
/// in the lanes that were due to be stepped.
#[inline(always)]
fn kept<S: Simd>(simd: S, visit: &Visit) -> S::u64s {
    let is_awake = (fetch(simd, &[1, 2, 4, 8, 16, 32, 64, 128], 0) & visit.lanes).simd_ne(0);
    is_awake.select(S::u64s::splat(simd, OWN), S::u64s::splat(simd, 0))
}

/// ORs the live cells of `group` into the tile's bitmap `bits`, at the rows that `visit` gives. Only the cells that
/// were computed correctly, as [`kept`] says, are added.
#[inline(always)]
fn add<S: Simd>(simd: S, visit: &Visit, group: &BandGroup, bits: &mut Bits) {
    for row in 0..BAND {
        let at = Bits::word(visit.first as usize, row);
        put::<S>(fetch(simd, &group.0[row], 0) & kept(simd, visit) | fetch(simd, &bits.0, at), &mut bits.0, at);
    }
}

/// Writes the stepped rows `group` back to the tile's bitmap `bits`, at the place that `visit` gives, and leaves in
/// `group` the cells that changed. Returns three bit masks of the SIMD lanes that changed: anywhere, near the tile's
/// west edge, and near its east edge.
#[inline(always)]
fn scatter<S: Simd>(simd: S, visit: &Visit, group: &mut BandGroup, bits: &mut Bits) -> [u64; 3] {
    let kept = kept(simd, visit);
    let mut any_change = S::u64s::splat(simd, 0);
    for row in 0..BAND {
        let at = Bits::word(visit.first as usize, row);
        let old = fetch(simd, &bits.0, at);
        let change = (fetch(simd, &group.0[row], 0) ^ old) & kept;
        put::<S>(old ^ change, &mut bits.0, at);
        put::<S>(change, &mut group.0[row], 0);
        any_change |= change;
    }
    [
        any_change.simd_ne(0).to_bitmask(),
        (any_change & NEAR[0]).simd_ne(0).to_bitmask(),
        (any_change & NEAR[1]).simd_ne(0).to_bitmask(),
    ]
}
