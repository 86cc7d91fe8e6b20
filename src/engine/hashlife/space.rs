//! Zeroed address space, which takes memory only where it is touched.

use std::io;
use std::marker::PhantomData;

use bytemuck::Zeroable;
use memmap2::{MmapOptions, MmapRaw};

/// An array of `T` in an anonymous memory map. It starts as zeros, and takes memory only where it is touched.
pub(super) struct Space<T> {
    map: MmapRaw,
    length: usize,
    kind: PhantomData<T>,
}

impl<T: Zeroable> Space<T> {
    /// Maps room for `length` zeroed items. On Linux, a large map is advised to use huge pages.
    pub(super) fn new(length: usize) -> io::Result<Self> {
        /// The bytes at the start of the map that keep small pages, which are quicker to clear, for the sake of small
        /// boards.
        const SMALL: usize = 2 << 20;
        let map = MmapOptions::new().len(length * size_of::<T>()).no_reserve_swap().map_anon()?;
        #[cfg(target_os = "linux")]
        if map.len() > 2 * SMALL {
            // Ask for huge pages: nearly every access is to a new page, so they save a third of the time. This is only
            // advice to the system, so a failure is ignored.
            let _ = map.advise_range(memmap2::Advice::HugePage, SMALL, map.len() - SMALL);
        }
        let _ = SMALL;
        Ok(Self { map: map.into(), length, kind: PhantomData })
    }

    /// Makes room for `length` items, without copying the existing items. Only Linux can enlarge the map; elsewhere
    /// this fails unless the room is there already.
    pub(super) fn grow(&mut self, length: usize) -> io::Result<()> {
        #[cfg(target_os = "linux")]
        if length > self.length {
            // SAFETY: the memory map is backed by no file, and nothing borrows its contents.
            unsafe { self.map.remap(length * size_of::<T>(), memmap2::RemapOptions::new().may_move(true))? };
            self.length = length;
        }
        if length > self.length { Err(io::ErrorKind::OutOfMemory.into()) } else { Ok(()) }
    }

    #[inline(always)]
    pub(super) fn len(&self) -> usize {
        self.length
    }

    #[inline(always)]
    pub(super) fn get(&self, index: usize) -> &T {
        assert!(index < self.length);
        // SAFETY: the item is within the memory map, the map is aligned to a page, and an unset item is all zeros.
        unsafe { &*self.map.as_ptr().cast::<T>().add(index) }
    }

    /// # Safety
    ///
    /// Nothing else may refer to the item at `index` while this call overwrites it.
    #[inline(always)]
    pub(super) unsafe fn set(&self, index: usize, item: T) {
        assert!(index < self.length);
        // SAFETY: the item is within the memory map, and the caller promises that nothing else refers to the item.
        unsafe { self.map.as_mut_ptr().cast::<T>().add(index).write(item) }
    }
}
