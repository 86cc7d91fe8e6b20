//! Stands in for Intel's kernel driver, so that Mesa's `anv` opens with no GPU and its compiler can be run.
//!
//! `scripts/platforms` preloads it. `SHIM_INTEL_DEVICE` is the GPU's PCI number, in hexadecimal. No work is executed:
//! every request is granted, and the GPU's memory is `/dev/zero`. The layouts are those of Linux's `xf86drm.h`,
//! `drm.h` and `i915_drm.h` on a 64-bit system.

#![cfg(all(target_os = "linux", target_arch = "x86_64"))]
#![expect(clippy::missing_safety_doc, reason = "each export has the contract of the C function that it replaces")]

use std::ffi::{c_char, c_int, c_long};
use std::sync::atomic::{AtomicU32, Ordering};

unsafe extern "C" {
    fn syscall(number: c_long, ...) -> c_long;
}

const SYS_IOCTL: c_long = 16;
const EINVAL: c_int = 22;

/// `drm_i915_query_topology_info`: one slice of three subslices, of eight units each.
const TOPOLOGY: [u16; 11] = [0, 1, 3, 8, 1, 1, 2, 1, 0x0701, 0xffff, 0xff];

/// `drmDevice`.
#[repr(C)]
pub struct Device {
    nodes: *const [*const c_char; 3],
    available_nodes: c_int,
    bus_type: c_int,
    bus: *const [u16; 3],
    /// The vendor, the device, and three more.
    numbers: *const [u16; 5],
}

fn pci_number() -> u16 {
    std::env::var("SHIM_INTEL_DEVICE").ok().and_then(|hex| u16::from_str_radix(&hex, 16).ok()).unwrap_or(0)
}

fn device() -> *const Device {
    const PRIMARY_AND_RENDER: c_int = 0b101;
    Box::leak(Box::new(Device {
        nodes: Box::leak(Box::new([c"/dev/zero".as_ptr(); 3])),
        available_nodes: PRIMARY_AND_RENDER,
        bus_type: 0,
        bus: &[0; 3],
        numbers: Box::leak(Box::new([0x8086, pci_number(), 0, 0, 0])),
    }))
}

/// Lists one device, the pretended GPU, and returns that count. With null `devices` it only counts.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn drmGetDevices2(_flags: u32, devices: *mut *const Device, _most: c_int) -> c_int {
    if !devices.is_null() {
        // SAFETY: the caller has room for at least one.
        unsafe { *devices = device() };
    }
    1
}

/// Gives the pretended GPU, whichever file is asked about.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn drmGetDevice2(_file: c_int, _flags: u32, found: *mut *const Device) -> c_int {
    // SAFETY: the caller has room for it.
    unsafe { *found = device() };
    0
}

/// Frees nothing: a list's devices are leaked on purpose.
#[unsafe(no_mangle)]
pub extern "C" fn drmFreeDevices() {}

/// Likewise for one device.
#[unsafe(no_mangle)]
pub extern "C" fn drmFreeDevice() {}

/// Answers the requests of the graphics driver itself, and passes all others on to the kernel.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ioctl(file: c_int, request: u64, argument: *mut u32) -> c_int {
    static HANDLES: AtomicU32 = AtomicU32::new(1);
    let handle = || HANDLES.fetch_add(1, Ordering::Relaxed);
    // SAFETY: `argument` points to the structure that belongs to the request. Offsets count 32-bit words.
    unsafe {
        if (request >> 8) as u8 != b'd' {
            return syscall(SYS_IOCTL, file, request, argument) as c_int;
        }
        let long = |at: usize| argument.add(at).cast::<u64>();
        match request as u8 {
            // VERSION: three strings, each a length and a place.
            0x00 => {
                for at in [4, 8, 12] {
                    if *long(at + 2) != 0 {
                        (*long(at + 2) as *mut [u8; 4]).write(*b"i915");
                    }
                    *long(at) = 4;
                }
            }
            // GET_CAP
            0x0c => *long(2) = 1,
            // GETPARAM: the chip, the version of the mapping call, the clock, and yes to every feature.
            0x46 => {
                *(*long(2) as *mut u32) = match *argument {
                    4 => pci_number().into(),
                    40 => 4,
                    51 => 12_000_000,
                    _ => 1,
                }
            }
            // GEM_CREATE
            0x5b => *argument.add(2) = handle(),
            // GEM_GET_APERTURE
            0x63 => (*long(0), *long(2)) = (1 << 32, 1 << 32),
            // GEM_CONTEXT_CREATE and SYNCOBJ_CREATE
            0x6d | 0xbf => *argument = handle(),
            // GEM_CONTEXT_GETPARAM, asked for the size of the address space.
            0x74 => *long(4) = 1 << 48,
            // QUERY, of one item: its kind, its length, and its place.
            0x79 => {
                let item = *long(2) as *mut u64;
                let answer: &[u16] = match *item {
                    1 => &TOPOLOGY,
                    _ => &[],
                };
                if *item.add(2) != 0 {
                    answer.as_ptr().copy_to(*item.add(2) as *mut u16, answer.len());
                }
                *item.add(1).cast::<c_int>() = if answer.is_empty() { -EINVAL } else { size_of_val(answer) as c_int };
            }
            _ => {}
        }
    }
    0
}
