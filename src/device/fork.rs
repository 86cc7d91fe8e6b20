//! Keeping a forked process away from its parent's GPU.
//!
//! A fork copies the driver's state, but not its threads, nor its rights to the hardware. A child that calls the driver
//! may hang or crash, even to open a device of its own or to close one. So the driver belongs to the first process that
//! loads it, and the children of that process stay on the CPU.

use std::sync::atomic::{AtomicU32, Ordering};

/// The id of the process that loaded the GPU driver, or 0 if none has. It is an atomic and not a mutex, since a forked
/// child could inherit a mutex that is held.
static OWNER: AtomicU32 = AtomicU32::new(0);

/// Records this process as the one that loads the GPU driver, unless one is recorded already, so that a forked child
/// can tell that it must not use the driver. Call it before the driver is loaded.
pub(super) fn claim_driver() {
    if OWNER.load(Ordering::SeqCst) == 0 {
        OWNER.store(std::process::id(), Ordering::SeqCst);
    }
}

/// Whether this process was forked from one that had loaded the driver.
pub fn is_driver_inherited() -> bool {
    let owner = OWNER.load(Ordering::SeqCst);
    owner != 0 && owner != std::process::id()
}
