//! A hash-consing table: values of one kind, each stored once and known by a 32-bit index.
//!
//! A value keeps its index, so it can be read at any time, even while the table that finds it is being rebuilt. That
//! table uses linear probing. Each entry holds an index, with spare bits of the hash above it, so that most wrong
//! candidates are turned away without a look at the value.
//!
//! Several threads may add values at once, each through a [`PoolWriter`]. A writer takes free indices from an
//! allocation range of its own, writes the value, and only then publishes the index in the table. Writers are made all
//! together, from a mutable borrow of the pool. So no two can have the same allocation range, each knows whether there
//! are others, and none outlives a collection.

use std::io;
use std::ops::{Deref, Range};
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicU32, AtomicU64, AtomicUsize};

use bytemuck::{Pod, Zeroable};
use glidefield_process::machine;
use glidefield_vector::gates::prefetch;

use super::space::Space;

/// A value that can be stored in a pool, which keeps only one copy of equal values.
pub(super) trait Item: Pod + Send + Sync {
    /// Extra data stored beside each value, such as a memoised result. Any thread may change it.
    type Note: Default + Zeroable + Send + Sync;

    fn hash(&self) -> u64;
    fn same(&self, other: &Self) -> bool;
}

#[repr(C)]
pub(crate) struct Record<T: Item> {
    pub value: T,
    pub note: T::Note,
}

// SAFETY: all-zero bytes are valid for both of a record's fields, `value` and `note`.
unsafe impl<T: Item> Zeroable for Record<T> {}

/// A range of the allocation bitmap, in words, that belongs to one thread, so it can allocate with no lock. It has
/// cache lines of its own.
#[derive(Default)]
#[repr(align(128))]
struct AllocationRange(Range<usize>);

/// A set of indices, with one bit for each. Only one thread at a time may change any one 64-bit word.
pub(super) struct IndexBitmap(Vec<AtomicU64>);

impl IndexBitmap {
    /// A set with room for `limit` indices, which at first contains only the index 0.
    pub(super) fn new(limit: u32) -> Self {
        Self((0..limit / 64).map(|word| AtomicU64::new(u64::from(word == 0))).collect())
    }

    /// Adds `index` to the set, and returns whether it was absent before.
    #[inline]
    pub(super) fn insert(&self, index: u32) -> bool {
        let word = &self.0[index as usize / 64];
        let bit = 1 << (index % 64);
        let old = word.load(Relaxed);
        word.store(old | bit, Relaxed);
        old & bit == 0
    }

    #[inline]
    pub(super) fn contains(&self, index: u32) -> bool {
        self.0[index as usize / 64].load(Relaxed) >> (index % 64) & 1 == 1
    }

    pub(super) fn count(&self) -> u32 {
        self.0.iter().map(|word| word.load(Relaxed).count_ones()).sum()
    }
}

/// A counter with cache lines of its own, so that changing it does not slow the readers of what lies beside it.
#[derive(Default)]
#[repr(align(128))]
struct Cursor(AtomicUsize);

/// A hash-consing table, which stores each distinct value once under a 32-bit index.
pub(super) struct Pool<T: Item> {
    values: Values<T>,
    /// The range of indices from which each writing thread allocates: one for each writer since the last garbage
    /// collection.
    allocation_ranges: Vec<AllocationRange>,
}

impl<T: Item> Deref for Pool<T> {
    type Target = Values<T>;

    #[inline(always)]
    fn deref(&self) -> &Values<T> {
        &self.values
    }
}

/// A pool's values and the hash table that finds them, which all threads share.
pub(super) struct Values<T: Item> {
    /// The values, by index. The value at index 0 is all zeros, and is never entered in the hash table.
    records: Space<Record<T>>,
    /// The most values that the pool may grow to hold.
    most: u32,
    /// The indices that hold a value.
    used: IndexBitmap,
    /// The index of the first word of the bitmap `used` that has not yet been handed to a thread to allocate from.
    cursor: Box<Cursor>,
    /// The hash table, with twice as many entries as there are indices. An entry holds an index in its low bits and
    /// part of the value's hash above them, or is 0 if it is empty.
    table: Space<AtomicU32>,
    /// The bits of a hash table entry that hold the index.
    index_mask: u32,
    /// The entries of a new hash table below this have been touched.
    touched: u32,
    /// How far the rebuilding of the hash table has got: the values at indices below this have been entered.
    indexed: u32,
}

impl<T: Item> Pool<T> {
    /// The bytes that one value costs: its record, its two 4-byte entries in the hash table, and a byte for its bits in
    /// the bitmaps.
    pub(crate) const BYTES_AN_ITEM: u64 = size_of::<Record<T>>() as u64 + 9;
    /// The fewest values that a pool has room for.
    pub(crate) const LEAST: u32 = 256;

    /// A small, empty pool that may later grow to take `bytes` of memory.
    pub(super) fn new(bytes: u64) -> io::Result<Self> {
        let most = (bytes / Self::BYTES_AN_ITEM).clamp(Self::LEAST.into(), (1 << 30) - 64) as usize;
        let values = Values {
            // If the process's address space is limited, it is as scarce as memory, so it is taken only as it is
            // needed. Otherwise all of it is reserved now.
            records: Space::new(if machine::mapping_limit().is_some() { 1 } else { most })?,
            most: most as u32 / 64 * 64,
            used: IndexBitmap::new(64),
            cursor: Box::default(),
            table: Space::new(1)?,
            index_mask: 0,
            touched: 0,
            indexed: 0,
        };
        let mut pool = Self { values, allocation_ranges: Vec::new() };
        // Start the pool with room for up to 4,096 values, enough for a small job, or fewer under a tiny memory cap.
        pool.resize((most as u32 / 4096 * 64).clamp(Self::LEAST, 4096))?;
        Ok(pool)
    }

    /// Empties the hash table, and makes room for `limit` values, which must be no fewer than before. The values are
    /// kept, and [`Values::reindex`] must enter them in the table again before any is looked up.
    pub(super) fn resize(&mut self, limit: u32) -> io::Result<()> {
        self.values.records.grow(limit as usize)?;
        self.values.table = Space::new(2 * limit as usize)?;
        self.values.used.0.resize_with(limit as usize / 64, AtomicU64::default);
        self.values.index_mask = limit.next_power_of_two() - 1;
        self.values.touched = 0;
        self.values.indexed = 0;
        Ok(())
    }

    /// Frees every value whose index is not in `marks`. Call this just after [`Pool::resize`], while the hash table is
    /// empty.
    pub(super) fn retain(&mut self, marks: IndexBitmap) {
        self.values.used = marks;
        *self.values.cursor.0.get_mut() = 0;
        self.allocation_ranges.clear();
    }

    /// The next range of up to `most` entries of the new hash table that have not been [touched](Values::touch). The
    /// caller must now touch them. The range is empty once all have been handed out.
    pub(crate) fn take_untouched(&mut self, most: u32) -> Range<u32> {
        let range = self.values.touched..(2 * self.limit()).min(self.values.touched + most);
        self.values.touched = range.end;
        range
    }

    /// The next range of up to `most` indices whose values are not yet in the rebuilt hash table. The caller must now
    /// enter those values. The range is empty once all indices have been handed out.
    pub(crate) fn take_unindexed(&mut self, most: u32) -> Range<u32> {
        let range = self.values.indexed..self.limit().min(self.values.indexed + most);
        self.values.indexed = range.end;
        range
    }

    /// A writer for each of `count` threads.
    #[inline(always)]
    pub(super) fn writers(&mut self, count: usize) -> impl Iterator<Item = PoolWriter<'_, T>> {
        if self.allocation_ranges.len() < count {
            self.allocation_ranges.resize_with(count, AllocationRange::default);
        }
        let values = &self.values;
        self.allocation_ranges[..count].iter_mut().map(move |allocation_range| PoolWriter {
            values,
            allocation_range,
            is_shared: count > 1,
        })
    }
}

impl<T: Item> Values<T> {
    /// The number of values that the pool has room for now. It is a multiple of 64.
    pub(super) fn limit(&self) -> u32 {
        self.used.0.len() as u32 * 64
    }

    /// The most values that the pool may grow to hold.
    pub(super) fn most(&self) -> u32 {
        self.most
    }

    pub(super) fn bytes(&self) -> u64 {
        u64::from(self.limit()) * Pool::<T>::BYTES_AN_ITEM
    }

    pub(super) fn used(&self) -> &IndexBitmap {
        &self.used
    }

    /// The value at `index`, with its attached data. `index` must have come from this pool, and not have been freed.
    #[inline(always)]
    pub(super) fn get(&self, index: u32) -> &Record<T> {
        self.records.get(index as usize)
    }

    /// The entry of the table at which the search for `hash` begins.
    #[inline(always)]
    fn home(&self, hash: u64) -> usize {
        (((hash >> 32) * self.table.len() as u64) >> 32) as usize
    }

    #[inline(always)]
    fn after(&self, at: usize) -> usize {
        if at + 1 == self.table.len() { 0 } else { at + 1 }
    }

    /// Prefetches into the CPU's cache the hash table entry at which the search for `hash` begins.
    #[inline(always)]
    pub(crate) fn prefetch_entry(&self, hash: u64) {
        prefetch(self.table.get(self.home(hash)));
    }

    /// The index of the value that most likely has this `hash`, or 0 if the pool seems to have none. It reads only the
    /// first few entries of the search, and no value, so it may be wrong either way.
    #[inline(always)]
    pub(super) fn guess(&self, hash: u64) -> u32 {
        /// The table is at most half full, so nearly every value is this near the start of its search.
        const ENTRIES: usize = 3;
        let home = self.home(hash).min(self.table.len() - ENTRIES);
        let tag = hash as u32 & !self.index_mask;
        // This leaves the bare index of an entry whose hash bits match, and a greater number for any other.
        let mut least = u32::MAX;
        for at in 0..ENTRIES {
            least = least.min(self.table.get(home + at).load(Acquire) ^ tag);
        }
        std::hint::select_unpredictable(least <= self.index_mask, least, 0)
    }

    /// Prefetches into the CPU's cache the value that most likely has this `hash`.
    #[inline(always)]
    pub(crate) fn prefetch_value(&self, hash: u64) {
        prefetch(self.get(self.guess(hash)));
    }

    /// Writes `entry` to the empty position `at` of the hash table, and returns whether it did. If `shared` is set,
    /// other threads may be writing too, and `false` means that one of them filled the position first.
    #[inline(always)]
    fn publish(&self, at: usize, entry: u32, shared: bool) -> bool {
        if shared {
            return self.table.get(at).compare_exchange(0, entry, Release, Relaxed).is_ok();
        }
        self.table.get(at).store(entry, Release);
        true
    }

    /// The next free index among those reserved for one writing thread. When they run out, more are reserved from the
    /// pool. Returns `None` if the pool is full.
    #[inline(always)]
    fn free_index(&self, AllocationRange(words): &mut AllocationRange) -> Option<u32> {
        loop {
            if words.start == words.end {
                let start = self.cursor.0.load(Relaxed);
                // Give each thread enough indices that no two threads share a cache line of the allocation bitmap. In a
                // big pool they must not share a huge page of values either, since both would wait for the system to
                // clear that page.
                let a_page = (2 << 20) / 64 / size_of::<Record<T>>();
                let end = (start + (self.used.0.len() / 32).clamp(16, a_page)).min(self.used.0.len());
                if start == end {
                    return None;
                } else if self.cursor.0.compare_exchange(start, end, Relaxed, Relaxed).is_ok() {
                    *words = start..end;
                }
                continue;
            }
            match self.used.0[words.start].load(Relaxed) {
                u64::MAX => words.start += 1,
                word => return Some(words.start as u32 * 64 + word.trailing_ones()),
            }
        }
    }

    /// Makes the system supply the memory for these `entries` of a hash table that is still empty. A page that is read
    /// before it is written costs two page faults, and on Linux before 6.13 is then no longer a huge page.
    pub(crate) fn touch(&self, entries: Range<u32>) {
        const ENTRIES_A_PAGE: usize = 4096 / size_of::<AtomicU32>();
        for at in entries.step_by(ENTRIES_A_PAGE) {
            self.table.get(at as usize).store(0, Relaxed);
        }
    }

    /// Enters the values in use at `indices` in the hash table, while it is being rebuilt. `shared` says whether other
    /// threads are entering values at the same time.
    pub(crate) fn reindex(&self, indices: Range<u32>, shared: bool) {
        const AT_A_TIME: usize = 64;
        let mut batch = [(0, 0); AT_A_TIME];
        for start in indices.clone().step_by(AT_A_TIME) {
            let mut count = 0;
            let some = start..indices.end.min(start + AT_A_TIME as u32);
            for index in some.filter(|&index| index != 0 && self.used.contains(index)) {
                batch[count] = (index, self.get(index).value.hash());
                self.prefetch_entry(batch[count].1);
                count += 1;
            }
            for &(index, hash) in &batch[..count] {
                let mut at = self.home(hash);
                let entry = hash as u32 & !self.index_mask | index;
                while self.table.get(at).load(Relaxed) != 0 || !self.publish(at, entry, shared) {
                    at = self.after(at);
                }
            }
        }
    }
}

/// One thread's handle for adding values to a pool.
pub(super) struct PoolWriter<'a, T: Item> {
    values: &'a Values<T>,
    allocation_range: &'a mut AllocationRange,
    is_shared: bool,
}

impl<'a, T: Item> PoolWriter<'a, T> {
    #[inline(always)]
    pub(super) fn values(&self) -> &'a Values<T> {
        self.values
    }

    /// Whether the pool has other writers.
    #[inline(always)]
    pub(super) fn is_shared(&self) -> bool {
        self.is_shared
    }

    /// The index of `value`, which is added to the pool if it is new. `hash` is the value's hash. Returns `None` if the
    /// pool is full.
    #[inline(always)]
    pub(super) fn intern(&mut self, value: &T, hash: u64) -> Option<u32> {
        let values = self.values;
        let mut at = values.home(hash);
        let tag = hash as u32 & !values.index_mask;
        loop {
            let entry = values.table.get(at).load(Acquire);
            if entry == 0 {
                let index = values.free_index(self.allocation_range)?;
                // SAFETY: the index is free, and only this thread's range of indices has it, so no other thread uses
                // the record.
                unsafe { values.records.set(index as usize, Record { value: *value, note: T::Note::default() }) };
                if values.publish(at, tag | index, self.is_shared) {
                    values.used.insert(index);
                    return Some(index);
                }
            } else if entry & !values.index_mask == tag && values.get(entry & values.index_mask).value.same(value) {
                return Some(entry & values.index_mask);
            } else {
                at = values.after(at);
            }
        }
    }
}
