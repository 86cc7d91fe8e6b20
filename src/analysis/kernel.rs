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

/// The generations in a pass. Eight would halve the passes, but step nearly twice the area.
pub(super) const PASS: usize = BAND;

/// The bands that fill a vector: for each row of a band, room for the widest.
#[derive(Clone, Copy, Default)]
#[repr(align(64))]
pub(super) struct BandGroup(pub [[u64; 8]; BAND]);

/// Where a [`BandGroup`] came from.
#[derive(Clone, Copy, Default)]
pub(super) struct Visit {
    pub tile: u32,
    /// The band in its first lane.
    pub first: u32,
    /// A bit for each lane that is awake; and afterwards, for each that has changed.
    pub lanes: u64,
}

/// The groups of a pass. Afterwards they hold the cells that changed.
#[derive(Default)]
pub(super) struct Queue {
    pub(crate) visits: Vec<Visit>,
    pub groups: Vec<BandGroup>,
    envelopes: Vec<BandGroup>,
}

pub(super) struct FieldPass<'a> {
    pub tiles: &'a mut FieldTiles,
    pub queue: &'a mut Queue,
    /// If it is given: for each tile, the cells that have been live in any generation.
    pub envelope: Option<&'a mut Vec<Bits>>,
}

impl Kernel for FieldPass<'_> {
    type Output = ();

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

#[inline(always)]
fn fetch<S: Simd>(simd: S, words: &[u64], at: usize) -> S::u64s {
    load(simd, bytemuck::cast_slice(words), 2 * at).bitcast()
}

#[inline(always)]
fn put<S: Simd>(lanes: S::u64s, words: &mut [u64], at: usize) {
    store::<S>(lanes.bitcast(), bytemuck::cast_slice_mut(words), 2 * at);
}

/// Queues the bands that are awake, with their halos from the tiles on both sides, and puts them to sleep.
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

/// One row of a group, in the form in which the rule's logic takes it.
#[inline(always)]
fn prepared<S: Simd, L: Logic>(simd: S, group: &BandGroup, row: usize) -> RowContribution<S> {
    let cells = fetch(simd, &group.0[row], 0);
    L::row::<S>((cells << 1).bitcast(), cells.bitcast(), (cells >> 1).bitcast())
}

/// One generation of all groups but the last.
#[inline(always)]
fn step<S: Simd, L: Logic>(simd: S, groups: &mut [BandGroup], logic: &L) {
    let mut before = [uniform(simd, false); 3];
    let mut first = prepared::<S, L>(simd, &groups[0], 0);
    for at in 1..groups.len() {
        let second = prepared::<S, L>(simd, &groups[at - 1], 1);
        let last = prepared::<S, L>(simd, &groups[at - 1], 3);
        let third = prepared::<S, L>(simd, &groups[at - 1], 2);
        let after = prepared::<S, L>(simd, &groups[at], 0);
        // Above a band's first row is the last row of the lane before, and below its last is the next lane's first.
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

/// Adds the live cells of each group to its envelope.
#[inline(always)]
fn record<S: Simd>(simd: S, groups: &[BandGroup], envelopes: &mut [BandGroup]) {
    for (group, envelope) in groups.iter().zip(envelopes) {
        for row in 0..BAND {
            put::<S>(fetch(simd, &group.0[row], 0) | fetch(simd, &envelope.0[row], 0), &mut envelope.0[row], 0);
        }
    }
}

/// A mask of the cells of a visit's group that come out right: the tile's own columns, in the bands that were awake.
#[inline(always)]
fn kept<S: Simd>(simd: S, visit: &Visit) -> S::u64s {
    let is_awake = (fetch(simd, &[1, 2, 4, 8, 16, 32, 64, 128], 0) & visit.lanes).simd_ne(0);
    is_awake.select(S::u64s::splat(simd, OWN), S::u64s::splat(simd, 0))
}

/// Sets in `bits` the live cells of a visit's group that [`kept`] allows.
#[inline(always)]
fn add<S: Simd>(simd: S, visit: &Visit, group: &BandGroup, bits: &mut Bits) {
    for row in 0..BAND {
        let at = Bits::word(visit.first as usize, row);
        put::<S>(fetch(simd, &group.0[row], 0) & kept(simd, visit) | fetch(simd, &bits.0, at), &mut bits.0, at);
    }
}

/// Writes a group back. Returns the lanes that changed: anywhere, near the west edge, and near the east edge.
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
