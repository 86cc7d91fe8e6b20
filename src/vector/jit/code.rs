//! Machine code in memory, and the call into it.

use std::io;
use std::mem::MaybeUninit;

use fearless_simd::Level;
use glidefield_circuit::LoweringTarget;

use super::operations::OperationList;
use super::{SPILL_SLOTS, assembler};
use crate::InstructionSet;

/// The bytes of a vector of `set`, and what one of its instructions can compute. `None` if no code is generated for it.
pub(super) fn vectors(set: InstructionSet) -> Option<(usize, LoweringTarget)> {
    match set.0 {
        Level::Avx512(_) => Some((64, LoweringTarget::ThreeInputs)),
        Level::Avx2(_) => Some((32, LoweringTarget::OneGate)),
        _ => None,
    }
}

/// One assembled loop. Its pages are never writable and executable at once.
pub(super) struct MachineCode(memmap2::Mmap);

impl MachineCode {
    /// Assembles `listing` for vectors of `width` bytes, which this CPU must have.
    pub(super) fn new(listing: &OperationList, width: usize) -> io::Result<Self> {
        let bytes = assembler::assemble(listing, width)?;
        let mut pages = memmap2::MmapMut::map_anon(bytes.len())?;
        pages.copy_from_slice(&bytes);
        pages.make_exec().map(Self)
    }

    /// Runs the loop for `turns` turns.
    ///
    /// # Safety
    ///
    /// `turns` is at least 1, and in each turn every load and store of the listing is of memory that the caller owns.
    #[inline(always)]
    pub(super) unsafe fn run(&self, [a, b, c, d]: [*const u8; 4], turns: usize) {
        #[repr(align(64))]
        struct SpillMemory(MaybeUninit<[u8; 64 * SPILL_SLOTS]>);
        type Function = unsafe extern "sysv64" fn(*const u8, *const u8, *const u8, *const u8, usize, *mut u8);
        let mut spare = SpillMemory(MaybeUninit::uninit());
        // SAFETY: the code is that of `assemble`, for instructions that this CPU has. It takes these arguments, touches
        // only what the caller has promised and `spare`, and reads no part of `spare` before writing it.
        unsafe {
            let function: Function = std::mem::transmute(self.0.as_ptr());
            function(a, b, c, d, turns, spare.0.as_mut_ptr().cast());
        }
    }
}
