//! What this process may take of the machine: memory, within its container's and its own limits, and cores.

use std::mem::ManuallyDrop;
use std::ops::{Deref, DerefMut};
use std::sync::OnceLock;

use sysinfo::{MemoryRefreshKind, ProcessRefreshKind, ProcessesToUpdate, System};

/// An allocation of up to this size is assumed to fit, so that small jobs do not pay for querying the memory of the
/// machine or its container.
const ALWAYS_AVAILABLE_BYTES: u64 = 32 << 20;

/// The bytes that must remain free after any large allocation, for the small allocations that nobody checks.
const HEADROOM: u64 = 16 << 20;

/// The limit in bytes on all memory that the process maps, touched or not: the lower of `ulimit -d` and `ulimit -v`.
/// `None` if neither is set, or the system is not Linux.
pub fn mapping_limit() -> Option<u64> {
    #[cfg(target_os = "linux")]
    {
        use rustix::process::{Resource, getrlimit};
        [Resource::Data, Resource::As].into_iter().filter_map(|resource| getrlimit(resource).current).min()
    }
    #[cfg(not(target_os = "linux"))]
    None
}

/// The memory that the system has, in bytes.
#[derive(Clone, Copy)]
struct InstalledMemory {
    total: u64,
    /// The limit of this process's own cgroup, if that is less than `total`.
    cgroup_limit: Option<u64>,
}

/// Asks the system for its memory on the first call, and remembers the answer.
fn installed() -> InstalledMemory {
    static BYTES: OnceLock<InstalledMemory> = OnceLock::new();
    *BYTES.get_or_init(|| {
        // If the system does not report its memory, assume a small machine of 4 GiB.
        const GUESS: u64 = 4 << 30;
        let Ok(mut system) = System::new() else { return InstalledMemory { total: GUESS, cgroup_limit: None } };
        system.refresh_memory_specifics(MemoryRefreshKind::nothing().with_ram());
        let total = Some(system.total_memory()).filter(|&total| total > 0).unwrap_or(GUESS);
        // Read the memory limit of this process's own cgroup too. The system-wide figure covers only the root cgroup,
        // and a cluster's scheduler sets its limit on a cgroup far below that.
        let own = sysinfo::get_current_pid().ok().and_then(|pid| {
            system.refresh_processes_specifics(ProcessesToUpdate::Some(&[pid]), false, ProcessRefreshKind::nothing());
            system.process(pid)?.cgroup_limits()
        });
        let limits = own.into_iter().chain(system.cgroup_limits()).map(|limits| limits.total_memory);
        InstalledMemory { total, cgroup_limit: limits.filter(|&limit| limit < total).min() }
    })
}

/// The bytes past which the process is refused memory or killed, if it has such a limit.
pub fn hard_limit() -> Option<u64> {
    mapping_limit().into_iter().chain(installed().cgroup_limit).min()
}

/// The bytes of memory that the process can count on: the installed RAM, or its ulimit or cgroup limit if lower.
pub fn memory() -> u64 {
    hard_limit().unwrap_or(u64::MAX).min(installed().total)
}

/// Whether an allocation of `bytes` is so small that it can be assumed to fit, without checking the available memory.
pub fn is_surely_there(bytes: u128) -> bool {
    bytes <= ALWAYS_AVAILABLE_BYTES.min(mapping_limit().unwrap_or(u64::MAX) / 8).into()
}

/// Whether `bytes` more, and some headroom, can be allocated now within the process's ulimit on mapped memory. Always
/// true if there is no such limit.
pub fn can_map(bytes: u64) -> bool {
    // Test whether the memory can be had, by reserving it and freeing it again. Untouched memory costs nothing, but
    // counts against the process's ulimit just as memory in use does.
    let reserve = |bytes| std::hint::black_box(&mut Vec::<u8>::new()).try_reserve_exact(bytes).is_ok();
    mapping_limit().is_none() || usize::try_from(bytes.saturating_add(HEADROOM)).is_ok_and(reserve)
}

/// Whether it is reasonable to allocate `bytes` more now: either the amount is small, or it is at most 7/8 of the
/// memory that the process can count on and fits within its ulimit.
pub fn has_room(bytes: u64) -> bool {
    is_surely_there(bytes.into()) || (bytes <= memory() / 8 * 7 && can_map(bytes))
}

/// Copies `bytes`, a table that will be read at random. On Linux, the kernel is asked to back a large copy with huge
/// pages of 2 MiB.
pub fn in_large_pages(bytes: &[u8]) -> Vec<u8> {
    let mut copy = Vec::<u8>::with_capacity(bytes.len());
    #[cfg(target_os = "linux")]
    {
        const PAGE: usize = 2 << 20;
        let skipped = copy.as_ptr().align_offset(PAGE);
        if let Some(length) = bytes.len().checked_sub(skipped).filter(|&length| length >= PAGE) {
            // SAFETY: the range is within the vector, and this advice changes none of its contents.
            let advised = unsafe {
                rustix::mm::madvise(
                    copy.as_mut_ptr().add(skipped).cast(),
                    length / PAGE * PAGE,
                    rustix::mm::Advice::LinuxHugepage,
                )
            };
            if let Err(error) = advised {
                log::debug!("there are no large pages: {error}");
            }
        }
    }
    copy.extend(bytes);
    copy
}

/// A value that depends on threads or on a driver, and so is of use only to the process that made it.
///
/// A forked child has a copy of it, but none of the threads. To drop it there could wait for them for ever, so the
/// child leaks it instead.
pub struct ProcessBound<T> {
    owner: u32,
    value: ManuallyDrop<T>,
}

impl<T> ProcessBound<T> {
    /// Binds `value` to the calling process.
    pub fn new(value: T) -> Self {
        Self { owner: std::process::id(), value: ManuallyDrop::new(value) }
    }

    /// Whether the calling process is a forked child of the process that created this value.
    pub fn is_inherited(&self) -> bool {
        self.owner != std::process::id()
    }
}

impl<T> Deref for ProcessBound<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.value
    }
}

impl<T> DerefMut for ProcessBound<T> {
    fn deref_mut(&mut self) -> &mut T {
        &mut self.value
    }
}

impl<T> Drop for ProcessBound<T> {
    /// Drops the value, unless this process is a forked child of the one that made it. The child leaks the value, since
    /// dropping it could wait for ever for threads that the child lacks.
    fn drop(&mut self) {
        if !self.is_inherited() {
            // SAFETY: this is the only place that drops the value, and nothing uses the value afterwards.
            unsafe { ManuallyDrop::drop(&mut self.value) };
        }
    }
}

/// The number of worker threads to use: one for each core, capped at `most` if that is given, and at least 1. More
/// threads than cores would only wait for one another.
pub fn threads(most: Option<usize>) -> usize {
    std::thread::available_parallelism().map_or(1, usize::from).min(most.unwrap_or(usize::MAX)).max(1)
}
