//! The memory of a discrete GPU without Resizable BAR, laid over the software adapter's one heap.
//!
//! | Heap | Its budget, by `VK_EXT_memory_budget` | An allocation past that |
//! | --- | --- | --- |
//! | The GPU's own | `budget=MIB` | Succeeds, as under a driver that pages, and logs `over-budget` |
//! | The system's | All of it | |
//! | 256 MiB that both can reach | All of it, of which other programs leave `uploads=MIB` | Fails, and logs `uploads-full` |

use std::collections::BTreeMap;
use std::ffi::{CStr, c_char};
use std::sync::Mutex;

use super::{OUT_OF_DEVICE_MEMORY, SUCCESS, Status, Word, fault, log, real, symbol};

const EXTENSION: &CStr = c"VK_EXT_memory_budget";
const BUDGET_PROPERTIES: u32 = 1_000_237_000;

/// Each heap has one memory type, of the same number.
const GPU: usize = 0;
const SYSTEM: usize = 1;
const UPLOADS: usize = 2;
const SIZES: [u64; 3] = [8 << 30, 16 << 30, 256 << 20];

const DEVICE_LOCAL: u32 = 1;
const HOST_VISIBLE_AND_COHERENT: u32 = 2 | 4;
const HOST_CACHED: u32 = 8;
const FLAGS: [u32; 3] =
    [DEVICE_LOCAL, HOST_VISIBLE_AND_COHERENT | HOST_CACHED, DEVICE_LOCAL | HOST_VISIBLE_AND_COHERENT];

#[repr(C)]
#[derive(Clone, Copy)]
pub(crate) struct DeviceInfo {
    before: [Word; 6],
    extension_count: u32,
    extensions: *const *const c_char,
    features: Word,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub(crate) struct AllocateInfo {
    header: [Word; 2],
    bytes: u64,
    memory_type: u32,
}

#[repr(C)]
#[derive(Clone, Copy)]
struct Extension {
    name: [u8; 256],
    version: u32,
}

#[repr(C)]
struct MemoryType {
    flags: u32,
    heap: u32,
}

#[repr(C)]
struct Heap {
    bytes: u64,
    flags: u32,
}

#[repr(C)]
struct Properties {
    type_count: u32,
    types: [MemoryType; 32],
    heap_count: u32,
    heaps: [Heap; 16],
}

#[repr(C)]
struct Budgets {
    kind: u32,
    next: Word,
    budgets: [u64; 16],
    usages: [u64; 16],
}

#[repr(C)]
struct Properties2 {
    kind: u32,
    next: *mut Budgets,
    properties: Properties,
}

#[repr(C)]
struct Requirements {
    bytes: u64,
    alignment: u64,
    memory_types: u32,
}

/// By its handle.
static ALLOCATIONS: Mutex<BTreeMap<Word, AllocateInfo>> = Mutex::new(BTreeMap::new());

fn is_posing() -> bool {
    fault("budget").is_some()
}

fn budget(heap: usize) -> u64 {
    fault("budget").filter(|_| heap == GPU).map_or(SIZES[heap], |mebibytes| mebibytes << 20)
}

fn usage(heap: usize) -> u64 {
    let others = fault("uploads").filter(|_| heap == UPLOADS).map_or(0, |free| SIZES[UPLOADS] - (free << 20));
    let allocations = ALLOCATIONS.lock().unwrap();
    others + allocations.values().filter(|it| it.memory_type as usize == heap).map(|it| it.bytes).sum::<u64>()
}

extern "C" fn extensions(adapter: Word, layer: Word, count: &mut u32, list: *mut Extension) -> Status {
    let status = real!(vkEnumerateDeviceExtensionProperties(adapter, layer, &raw mut *count, list) -> Status);
    if !list.is_null() {
        let mut ours = Extension { name: [0; 256], version: 1 };
        ours.name[..EXTENSION.count_bytes()].copy_from_slice(EXTENSION.to_bytes());
        // SAFETY: the caller has made room for the count that it was told, which was one more than the driver's.
        unsafe { *list.add(*count as usize) = ours };
    }
    *count += 1;
    status
}

/// The driver is not asked for the extension, which it may not have.
pub(crate) fn create_device(adapter: Word, info: &DeviceInfo, allocator: Word, device: Word) -> Status {
    // SAFETY: there are so many names, and each ends in a zero.
    let mut names = unsafe { std::slice::from_raw_parts(info.extensions, info.extension_count as usize) }.to_vec();
    names.retain(|&name| !is_posing() || unsafe { CStr::from_ptr(name) } != EXTENSION);
    let info = DeviceInfo { extension_count: names.len() as u32, extensions: names.as_ptr(), ..*info };
    real!(vkCreateDevice(adapter, &raw const info, allocator, device) -> Status)
}

extern "C" fn properties(_adapter: Word, properties: &mut Properties) {
    properties.type_count = 3;
    properties.heap_count = 3;
    for heap in [GPU, SYSTEM, UPLOADS] {
        properties.types[heap] = MemoryType { flags: FLAGS[heap], heap: heap as u32 };
        properties.heaps[heap] = Heap { bytes: SIZES[heap], flags: FLAGS[heap] & DEVICE_LOCAL };
    }
}

extern "C" fn properties2(adapter: Word, chain: &mut Properties2) {
    properties(adapter, &mut chain.properties);
    // SAFETY: the only structure that can follow is this one.
    if let Some(next) = unsafe { chain.next.as_mut() }.filter(|next| next.kind == BUDGET_PROPERTIES) {
        for heap in [GPU, SYSTEM, UPLOADS] {
            next.budgets[heap] = budget(heap);
            next.usages[heap] = usage(heap);
        }
    }
}

extern "C" fn buffer_requirements(device: Word, buffer: Word, requirements: &mut Requirements) {
    real!(vkGetBufferMemoryRequirements(device, buffer, &raw mut *requirements) -> ());
    requirements.memory_types = 1 << GPU | 1 << SYSTEM | 1 << UPLOADS;
}

pub(crate) fn allocate(device: Word, info: &AllocateInfo, allocator: Word, memory: &mut Word) -> Status {
    if !is_posing() {
        return real!(vkAllocateMemory(device, &raw const *info, allocator, &raw mut *memory) -> Status);
    }
    let heap = info.memory_type as usize;
    if usage(heap) + info.bytes > budget(heap) {
        if heap == UPLOADS {
            log("uploads-full");
            return OUT_OF_DEVICE_MEMORY;
        }
        log("over-budget");
    }
    let only_type = AllocateInfo { memory_type: 0, ..*info };
    let status = real!(vkAllocateMemory(device, &raw const only_type, allocator, &raw mut *memory) -> Status);
    if status == SUCCESS {
        ALLOCATIONS.lock().unwrap().insert(*memory, *info);
    }
    status
}

extern "C" fn free(device: Word, memory: Word, allocator: Word) {
    ALLOCATIONS.lock().unwrap().remove(&memory);
    real!(vkFreeMemory(device, memory, allocator) -> ());
}

pub(crate) fn wrapper(name: &[u8]) -> Option<*const ()> {
    Some(match name {
        _ if !is_posing() => return None,
        b"vkEnumerateDeviceExtensionProperties" => extensions as *const (),
        b"vkGetPhysicalDeviceMemoryProperties" => properties as *const (),
        b"vkGetPhysicalDeviceMemoryProperties2" | b"vkGetPhysicalDeviceMemoryProperties2KHR" => {
            properties2 as *const ()
        }
        b"vkGetBufferMemoryRequirements" => buffer_requirements as *const (),
        b"vkFreeMemory" => free as *const (),
        _ => return None,
    })
}
