//! Values of one kind, each stored once and known by a 32-bit index.
//!
//! A value keeps its index, so it can be read at any time, even while the table that finds it is being rebuilt. That
//! table is open-addressed. Each entry holds an index, with spare bits of the hash above it, so that most wrong
//! candidates are turned away without a look at the value.

use std::io;
use std::marker::PhantomData;

use bytemuck::Pod;
use memmap2::{MmapMut, MmapOptions};

use crate::machine;
use crate::vector::gates::prefetch;

pub trait Item: Pod {
    fn hash(&self) -> u64;
    fn same(&self, other: &Self) -> bool;
}

/// Zeroed address space, which takes memory only where it is touched.
struct Space<T> {
    map: MmapMut,
    length: usize,
    kind: PhantomData<T>,
}

impl<T: Pod> Space<T> {
    fn new(length: usize) -> io::Result<Self> {
        /// Small boards stay in small pages, which are quicker to clear.
        const SMALL: usize = 2 << 20;
        let map = MmapOptions::new().len(length * size_of::<T>()).no_reserve_swap().map_anon()?;
        #[cfg(target_os = "linux")]
        if map.len() > 2 * SMALL {
            // Nearly every access is to a new page, so large pages save a third of the time. It is only advice.
            let _ = map.advise_range(memmap2::Advice::HugePage, SMALL, map.len() - SMALL);
        }
        let _ = SMALL;
        Ok(Self { map, length, kind: PhantomData })
    }

    /// Makes room for `length` items, with no second copy of those that it has.
    fn grow(&mut self, length: usize) -> io::Result<()> {
        #[cfg(target_os = "linux")]
        if length > self.length {
            // SAFETY: the map is of no file, and nothing borrows it.
            unsafe { self.map.remap(length * size_of::<T>(), memmap2::RemapOptions::new().may_move(true))? };
            self.length = length;
        }
        if length > self.length { Err(io::ErrorKind::OutOfMemory.into()) } else { Ok(()) }
    }

    #[inline(always)]
    fn items(&self) -> &[T] {
        bytemuck::cast_slice(&self.map[..self.length * size_of::<T>()])
    }

    #[inline(always)]
    fn items_mut(&mut self) -> &mut [T] {
        bytemuck::cast_slice_mut(&mut self.map[..self.length * size_of::<T>()])
    }
}

/// A set of indices.
#[derive(Clone, Default)]
pub struct Marks(Vec<u64>);

impl Marks {
    /// Room for `limit` indices, of which only 0 is marked.
    pub fn new(limit: u32) -> Self {
        let mut marks = Self(vec![0; limit as usize / 64]);
        marks.insert(0);
        marks
    }

    /// Returns whether it was new.
    #[inline]
    pub fn insert(&mut self, index: u32) -> bool {
        let new = !self.contains(index);
        self.0[index as usize / 64] |= 1 << (index % 64);
        new
    }

    #[inline]
    pub fn contains(&self, index: u32) -> bool {
        self.0[index as usize / 64] >> (index % 64) & 1 == 1
    }

    pub fn count(&self) -> u32 {
        self.0.iter().map(|word| word.count_ones()).sum()
    }
}

pub struct Pool<T> {
    /// Item 0 is all zeros, and in no table.
    values: Space<T>,
    /// The most values that there may come to be.
    most: u32,
    used: Marks,
    /// No word of `used` before this one has a free index.
    cursor: usize,
    /// Twice as many entries as there are indices.
    table: Space<u32>,
    index_mask: u32,
    /// The indices below this are in the table.
    indexed: u32,
}

impl<T: Item> Pool<T> {
    /// A value, its two entries in the table, and its marks.
    pub const BYTES_AN_ITEM: u64 = size_of::<T>() as u64 + 9;
    pub const LEAST: u32 = 256;

    /// A pool that can grow to take `bytes`.
    pub fn new(bytes: u64) -> io::Result<Self> {
        let most = (bytes / Self::BYTES_AN_ITEM).clamp(Self::LEAST.into(), (1 << 30) - 64) as usize;
        let mut pool = Self {
            // Under a limit on all that is mapped, address space is as dear as memory, and is taken as it is needed.
            values: Space::new(if machine::mapping_limit().is_some() { 1 } else { most })?,
            most: most as u32 / 64 * 64,
            used: Marks::new(64),
            cursor: 0,
            table: Space::new(1)?,
            index_mask: 0,
            indexed: 0,
        };
        // Room for a small job from the start, unless the cap is tiny.
        pool.resize((most as u32 / 4096 * 64).clamp(Self::LEAST, 4096))?;
        pool.indexed = pool.limit();
        Ok(pool)
    }

    /// The number of indices. It is a multiple of 64.
    pub fn limit(&self) -> u32 {
        self.used.0.len() as u32 * 64
    }

    /// The highest limit.
    pub fn most(&self) -> u32 {
        self.most
    }

    pub fn bytes(&self) -> u64 {
        u64::from(self.limit()) * Self::BYTES_AN_ITEM
    }

    pub fn used(&self) -> &Marks {
        &self.used
    }

    #[inline(always)]
    pub fn get(&self, index: u32) -> &T {
        &self.values.items()[index as usize]
    }

    /// Only the part of the value that does not identify it may be changed.
    #[inline(always)]
    pub fn get_mut(&mut self, index: u32) -> &mut T {
        &mut self.values.items_mut()[index as usize]
    }

    #[inline(always)]
    fn home(&self, hash: u64) -> usize {
        (((hash >> 32) * self.table.length as u64) >> 32) as usize
    }

    /// Starts to fetch the entry at which the search for `hash` begins.
    #[inline(always)]
    pub fn prefetch_entry(&self, hash: u64) {
        prefetch(&self.table.items()[self.home(hash)]);
    }

    /// Starts to fetch the value in that entry.
    #[inline(always)]
    pub fn prefetch_value(&self, hash: u64) {
        let entry = self.table.items()[self.home(hash)];
        let likely = (entry ^ hash as u32) & !self.index_mask == 0;
        prefetch(self.get(if likely { entry & self.index_mask } else { 0 }));
    }

    /// The index of `value`, which is added if it is new. `None` if the pool is full.
    #[inline(always)]
    pub fn intern(&mut self, value: &T, hash: u64) -> Option<u32> {
        let (mut at, tag) = (self.home(hash), hash as u32 & !self.index_mask);
        loop {
            let entry = self.table.items()[at];
            if entry == 0 {
                break;
            }
            if entry & !self.index_mask == tag && self.get(entry & self.index_mask).same(value) {
                return Some(entry & self.index_mask);
            }
            at = if at + 1 == self.table.length { 0 } else { at + 1 };
        }
        while *self.used.0.get(self.cursor)? == u64::MAX {
            self.cursor += 1;
        }
        let index = self.cursor as u32 * 64 + self.used.0[self.cursor].trailing_ones();
        self.used.insert(index);
        *self.get_mut(index) = *value;
        self.table.items_mut()[at] = tag | index;
        Some(index)
    }

    /// Raises the limit. [`Pool::reindex`] must follow.
    pub fn resize(&mut self, limit: u32) -> io::Result<()> {
        self.values.grow(limit as usize)?;
        self.table = Space::new(2 * limit as usize)?;
        self.used.0.resize(limit as usize / 64, 0);
        (self.index_mask, self.indexed) = (limit.next_power_of_two() - 1, 0);
        Ok(())
    }

    /// Frees every value that is not marked. [`Pool::reindex`] must follow.
    pub fn retain(&mut self, marks: Marks) -> io::Result<()> {
        self.resize(self.limit())?;
        (self.used, self.cursor) = (marks, 0);
        Ok(())
    }

    /// Puts some more values in the table, and returns their indices: none once all are there.
    pub fn reindex(&mut self) -> std::ops::Range<u32> {
        const AT_A_TIME: u32 = 64;
        // At first nearly each one touches a new large page, which the system must clear.
        let range = self.indexed..self.limit().min(self.indexed + if self.indexed < 4096 { 8 } else { AT_A_TIME });
        let mut batch = [(0, 0); AT_A_TIME as usize];
        let mut count = 0;
        for index in range.clone().filter(|&index| index != 0 && self.used.contains(index)) {
            batch[count] = (index, self.get(index).hash());
            self.prefetch_entry(batch[count].1);
            count += 1;
        }
        for &(index, hash) in &batch[..count] {
            let (mut at, entry) = (self.home(hash), hash as u32 & !self.index_mask | index);
            let table = self.table.items_mut();
            while table[at] != 0 {
                at = if at + 1 == table.len() { 0 } else { at + 1 };
            }
            table[at] = entry;
        }
        self.indexed = range.end;
        range
    }
}
