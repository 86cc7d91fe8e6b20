//! A Vulkan loader that passes everything to the real one, and injects the faults of real GPUs.
//!
//! `tests/support/shim.rs` builds it as `libvulkan.so.1`. `SHIM_LOADER` names the real loader, `SHIM_LOG` a file that
//! gets a line for each submission, wait, allocation and frame, and `SHIM_FAULTS` any of these, with commas between:
//!
//! | Word | Effect |
//! | --- | --- |
//! | `discrete`, `integrated` | The first adapter says that it is such a GPU |
//! | `drop=N` | Submission N, from 1, is reported done and runs nothing, as on Metal |
//! | `skip=N` | Indirect dispatch N is left out |
//! | `lose=N`, `lose-later=N` | The device is lost as submission N is made, or when it is next asked about |
//! | `memory=N`, `memory-once=N` | Allocation N is refused: with all that follow, or alone |
//! | `device`, `swapchain`, `present` | The first adapter will not open, make a swapchain, or show a frame |
//! | `miscompile=1`, `=2` | Step kernels give wrong cells: those that use subgroups, or all |
//! | `sabotage=ENTRY` | The shader with that entry point computes every XOR as an OR; or if it has none, every AND |
//! | `hang=ENTRY`, `crash=ENTRY` | The driver never returns from compiling that shader, or aborts |
//! | `budget=MIB`, `uploads=MIB` | The memory is that of a discrete GPU, with so much free: see `vulkan/heaps.rs` |
//! | `dispatches` | The log gets `dispatch:ENTRY:INVOCATIONS` for each direct dispatch |
//! | `slow-submit=US` | Each submission takes that much longer |
//! | `slow-compile=MS` | A step kernel takes that much longer to compile |
//! | `slow-wait=MS` | A submission is not seen to end for that long, but by the thread that draws |
//! | `vsync` | Showing a frame blocks until the next sixtieth of a second |
//!
//! It has no dependencies, so that one call of `rustc` builds it. The layouts are those of `vulkan_core.h` on 64 bits.

#![cfg(target_os = "linux")]

#[path = "vulkan/heaps.rs"]
mod heaps;
#[path = "vulkan/shaders.rs"]
mod shaders;

use std::ffi::{CStr, CString, c_char, c_int};
use std::fs::File;
use std::io::Write;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::{LazyLock, Mutex};
use std::time::{Duration, Instant};

/// A handle, a pointer or a number: whatever is only passed on.
type Word = u64;
type Status = i32;

const SUCCESS: Status = 0;
const OUT_OF_DEVICE_MEMORY: Status = -2;
const INITIALIZATION_FAILED: Status = -3;
const DEVICE_LOST: Status = -4;
const SURFACE_LOST: Status = -1_000_000_000;
const TIMELINE_SUBMIT_INFO: u32 = 1_000_207_003;

unsafe extern "C" {
    fn dlopen(path: *const c_char, flags: c_int) -> Word;
    fn dlsym(library: Word, name: *const c_char) -> Word;
}

#[repr(C)]
#[derive(Clone, Copy)]
struct SubmitInfo {
    kind: u32,
    next: *const TimelineInfo,
    waits: [Word; 3],
    command_buffer_count: u32,
    rest: [Word; 3],
}

#[repr(C)]
struct TimelineInfo {
    kind: u32,
    next: Word,
    waits: [Word; 2],
    signal_count: u32,
    signals: *const u64,
}

static SUBMISSIONS: AtomicU64 = AtomicU64::new(0);
static ALLOCATIONS: AtomicU64 = AtomicU64::new(0);
static DISPATCHES: AtomicU64 = AtomicU64::new(0);
static FIRST_ADAPTER: AtomicU64 = AtomicU64::new(0);
/// Whether the latest device is on the first adapter, and whether its surface or it has been lost.
static ON_FIRST_ADAPTER: AtomicBool = AtomicBool::new(false);
static SURFACE_IS_LOST: AtomicBool = AtomicBool::new(false);
static LOST: AtomicBool = AtomicBool::new(false);
/// The value that each submission to the latest device signals, and when it was made.
static SIGNALS: Mutex<Vec<(u64, Instant)>> = Mutex::new(Vec::new());
/// The highest value that a wait has returned for.
static AWAITED: AtomicU64 = AtomicU64::new(0);

/// What follows a fault's name, which is 1 if nothing does.
fn fault_text(name: &str) -> Option<&'static str> {
    static FAULTS: LazyLock<String> = LazyLock::new(|| std::env::var("SHIM_FAULTS").unwrap_or_default());
    let mut faults = FAULTS.split(',').map(|word| word.split_once('=').unwrap_or((word, "1")));
    faults.find(|fault| fault.0 == name).map(|fault| fault.1)
}

fn fault(name: &str) -> Option<u64> {
    fault_text(name).map(|text| text.parse().expect("this fault takes a number"))
}

fn on_first_adapter(name: &str) -> bool {
    fault(name).is_some() && ON_FIRST_ADAPTER.load(SeqCst)
}

fn elapsed() -> Duration {
    static START: LazyLock<Instant> = LazyLock::new(Instant::now);
    START.elapsed()
}

fn is_main_thread() -> bool {
    let thread = std::fs::read_link("/proc/thread-self").expect("Linux has it");
    thread.ends_with(std::process::id().to_string())
}

/// Writes `event`, then the microseconds so far, then the thread.
fn log(event: &str) {
    static FILE: LazyLock<Option<File>> =
        LazyLock::new(|| std::env::var_os("SHIM_LOG").map(|path| File::create(path).expect("SHIM_LOG")));
    if let Some(mut file) = FILE.as_ref() {
        let thread = if is_main_thread() { "main" } else { "other" };
        file.write_all(format!("{event} {} {thread}\n", elapsed().as_micros()).as_bytes()).expect("SHIM_LOG");
    }
}

fn symbol(name: &str) -> Word {
    static LOADER: LazyLock<Word> = LazyLock::new(|| {
        let path = CString::new(std::env::var("SHIM_LOADER").expect("SHIM_LOADER")).expect("a path");
        // SAFETY: the path ends in a zero. 2 is RTLD_NOW.
        unsafe { dlopen(path.as_ptr(), 2) }
    });
    // SAFETY: likewise.
    let found = unsafe { dlsym(*LOADER, CString::new(name).expect("a name").as_ptr()) };
    assert!(*LOADER != 0 && found != 0, "the real loader has no {name}");
    found
}

/// Calls the real loader's function, each of whose arguments goes in a register of its own.
macro_rules! real {
    ($name:ident($($argument:expr),*) -> $result:ty) => {
        // SAFETY: each call passes on what the wrapper of the same name was given.
        unsafe {
            let function: extern "C" fn($(real!(@word $argument)),*) -> $result =
                std::mem::transmute(symbol(stringify!($name)));
            function($($argument as Word),*)
        }
    };
    (@word $argument:expr) => { Word };
}
use real;

/// Makes the first adapter pose as a hardware GPU. `properties` is a `VkPhysicalDeviceProperties`.
fn pose(adapter: Word, properties: *mut u32) {
    let first = FIRST_ADAPTER.compare_exchange(0, adapter, SeqCst, SeqCst).map_or_else(|first| first, |_| adapter);
    if let Some(kind) = fault("discrete").map(|_| 2).or(fault("integrated")).filter(|_| adapter == first) {
        // SAFETY: `deviceType` is the fifth word.
        unsafe { *properties.add(4) = kind as u32 };
    }
}

extern "C" fn properties(adapter: Word, properties: *mut u32) {
    real!(vkGetPhysicalDeviceProperties(adapter, properties) -> ());
    pose(adapter, properties);
}

extern "C" fn properties2(adapter: Word, chain: *mut u32) {
    real!(vkGetPhysicalDeviceProperties2(adapter, chain) -> ());
    pose(adapter, chain.wrapping_add(4));
}

extern "C" fn create_device(adapter: Word, info: &heaps::DeviceInfo, allocator: Word, device: Word) -> Status {
    ON_FIRST_ADAPTER.store(adapter == FIRST_ADAPTER.load(SeqCst), SeqCst);
    LOST.store(false, SeqCst);
    AWAITED.store(0, SeqCst);
    SIGNALS.lock().unwrap().clear();
    log("device");
    if on_first_adapter("device") {
        return INITIALIZATION_FAILED;
    }
    heaps::create_device(adapter, info, allocator, device)
}

extern "C" fn submit(queue: Word, count: u32, infos: *const SubmitInfo, fence: Word) -> Status {
    assert_eq!(count, 1, "wgpu makes one submission at a time");
    // SAFETY: there is one, and what it points to lasts for this call.
    let (mut info, timeline) = unsafe { (*infos, (*infos).next.as_ref()) };
    if let Some(timeline) = timeline.filter(|next| next.kind == TIMELINE_SUBMIT_INFO) {
        // SAFETY: likewise. A binary semaphore has all ones in place of a value.
        let values = unsafe { std::slice::from_raw_parts(timeline.signals, timeline.signal_count as usize) };
        SIGNALS.lock().unwrap().extend(values.iter().filter(|&&value| value != !0).map(|&at| (at, Instant::now())));
    }
    let number = Some(SUBMISSIONS.fetch_add(1, SeqCst) + 1);
    let refused = LOST.load(SeqCst) || number == fault("lose");
    LOST.fetch_or(refused || number == fault("lose-later"), SeqCst);
    let runs = !LOST.load(SeqCst) && number != fault("drop");
    log(if runs { "submit" } else { "fault" });
    std::thread::sleep(Duration::from_micros(fault("slow-submit").unwrap_or(0)));
    info.command_buffer_count *= u32::from(runs);
    let status = real!(vkQueueSubmit(queue, 1u32, &raw const info, fence) -> Status);
    if refused { DEVICE_LOST } else { status }
}

/// The highest value that may be seen to have been reached.
fn visible() -> u64 {
    let Some(delay) = fault("slow-wait").map(Duration::from_millis) else { return u64::MAX };
    let old = SIGNALS.lock().unwrap().iter().rfind(|signal| signal.1.elapsed() >= delay).map_or(0, |signal| signal.0);
    old.max(AWAITED.load(SeqCst))
}

extern "C" fn wait(device: Word, info: *const *const u64, timeout: u64) -> Status {
    // SAFETY: the fifth word of a `VkSemaphoreWaitInfo` points to its values.
    let value = unsafe { **info.add(4) };
    let behind = SIGNALS.lock().unwrap().iter().filter(|signal| signal.0 > value).count();
    log(if behind == 0 { "wait-for-last" } else { "wait" });
    while value > visible() && !is_main_thread() {
        std::thread::sleep(Duration::from_millis(1));
    }
    let status = real!(vkWaitSemaphores(device, info, timeout) -> Status);
    AWAITED.fetch_max(if status == SUCCESS { value } else { 0 }, SeqCst);
    if LOST.load(SeqCst) { DEVICE_LOST } else { status }
}

extern "C" fn counter(device: Word, semaphore: Word, value: &mut u64) -> Status {
    let status = real!(vkGetSemaphoreCounterValue(device, semaphore, &raw mut *value) -> Status);
    *value = visible().min(*value);
    if LOST.load(SeqCst) { DEVICE_LOST } else { status }
}

extern "C" fn dispatch_indirect(commands: Word, buffer: Word, offset: Word) {
    if Some(DISPATCHES.fetch_add(1, SeqCst) + 1) == fault("skip") {
        return log("fault");
    }
    real!(vkCmdDispatchIndirect(commands, buffer, offset) -> ());
}

extern "C" fn allocate(device: Word, info: &heaps::AllocateInfo, allocator: Word, memory: &mut Word) -> Status {
    let number = ALLOCATIONS.fetch_add(1, SeqCst) + 1;
    if fault("memory").is_some_and(|first| number >= first) || fault("memory-once") == Some(number) {
        log("fault");
        return OUT_OF_DEVICE_MEMORY;
    }
    log("allocate");
    heaps::allocate(device, info, allocator, memory)
}

extern "C" fn create_swapchain(device: Word, info: Word, allocator: Word, swapchain: Word) -> Status {
    if on_first_adapter("swapchain") {
        log("fault");
        return INITIALIZATION_FAILED;
    }
    real!(vkCreateSwapchainKHR(device, info, allocator, swapchain) -> Status)
}

extern "C" fn acquire(
    device: Word,
    swapchain: Word,
    timeout: Word,
    semaphore: Word,
    fence: Word,
    index: Word,
) -> Status {
    if on_first_adapter("present") && SURFACE_IS_LOST.load(SeqCst) {
        return SURFACE_LOST;
    }
    real!(vkAcquireNextImageKHR(device, swapchain, timeout, semaphore, fence, index) -> Status)
}

extern "C" fn present(queue: Word, info: Word) -> Status {
    const PERIOD: u64 = 16_667;
    if on_first_adapter("present") {
        log("fault");
        SURFACE_IS_LOST.store(true, SeqCst);
        return SURFACE_LOST;
    }
    let status = real!(vkQueuePresentKHR(queue, info) -> Status);
    if fault("vsync").is_some() {
        std::thread::sleep(Duration::from_micros(PERIOD - elapsed().as_micros() as u64 % PERIOD));
    }
    log("present");
    status
}

/// Our wrapper for the function of that name, if there is one and the driver has the function; or else `real`.
fn wrapped(name: *const c_char, real: Word) -> Word {
    // SAFETY: the caller passed a name that ends in a zero.
    let name = unsafe { CStr::from_ptr(name) }.to_bytes();
    let wrapper = match name {
        _ if real == 0 => return 0,
        b"vkGetInstanceProcAddr" => vkGetInstanceProcAddr as *const (),
        b"vkGetDeviceProcAddr" => device_function as *const (),
        b"vkGetPhysicalDeviceProperties" => properties as *const (),
        b"vkGetPhysicalDeviceProperties2" | b"vkGetPhysicalDeviceProperties2KHR" => properties2 as *const (),
        b"vkCreateDevice" => create_device as *const (),
        b"vkQueueSubmit" => submit as *const (),
        b"vkWaitSemaphores" | b"vkWaitSemaphoresKHR" => wait as *const (),
        b"vkGetSemaphoreCounterValue" | b"vkGetSemaphoreCounterValueKHR" => counter as *const (),
        b"vkCmdDispatchIndirect" => dispatch_indirect as *const (),
        b"vkAllocateMemory" => allocate as *const (),
        b"vkCreateSwapchainKHR" => create_swapchain as *const (),
        b"vkAcquireNextImageKHR" => acquire as *const (),
        b"vkQueuePresentKHR" => present as *const (),
        _ => return shaders::wrapper(name).or_else(|| heaps::wrapper(name)).map_or(real, |wrapper| wrapper as Word),
    };
    wrapper as Word
}

extern "C" fn device_function(device: Word, name: *const c_char) -> Word {
    wrapped(name, real!(vkGetDeviceProcAddr(device, name) -> Word))
}

#[unsafe(no_mangle)]
extern "C" fn vkGetInstanceProcAddr(instance: Word, name: *const c_char) -> Word {
    wrapped(name, real!(vkGetInstanceProcAddr(instance, name) -> Word))
}
