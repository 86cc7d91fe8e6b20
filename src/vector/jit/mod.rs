//! The JIT compiler: turns a two-state rule into x86-64 machine code for AVX2 or AVX-512 while the program runs.
//!
//! A rule's own circuit has a fraction of the gates that [`super::logic`] spends on being ready for any rule, but the
//! rule is not known when the program is built. The JIT kernel steps one column of an
//! [`Interleaver`](super::interleave::Interleaver), where all nine cells are plain loads, so it needs only loads,
//! stores and bitwise instructions.
//!
//! [`JitKernel::new`] works in four stages:
//!
//! 1. The circuit crate finds a short circuit for the rule.
//! 2. `operations` applies that circuit to [`ROWS`] consecutive rows, and selects an instruction for each result.
//! 3. `assembler` allocates registers, and encodes the instructions as one loop.
//! 4. `check` runs the code and compares it with the rule's table.
//!
//! No JIT kernel is used until it has given the right answer for every neighbourhood, in every row of its loop. Its
//! pages are never writable and executable at once. Where there is no kernel, the caller steps the rule with
//! [`super::logic`].

#[cfg(target_arch = "x86_64")]
mod assembler;
#[cfg(target_arch = "x86_64")]
mod check;
#[cfg(target_arch = "x86_64")]
mod operations;

use fearless_simd::prelude::*;
use glidefield_model::TwoStateRule;

use super::InstructionSet;
use super::gates::Lanes;

/// The vectors of rows that one iteration of the generated loop steps, sharing gates between them. The height of every
/// column that the loop is given must be a multiple of this.
const ROWS: usize = 6;

/// The most values that may be spilled to memory for want of a register.
#[cfg(target_arch = "x86_64")]
const SPILL_SLOTS: usize = 96;

/// The machine code for one rule and one width of vector.
#[cfg_attr(not(target_arch = "x86_64"), expect(dead_code))]
pub struct JitKernel {
    code: memmap2::Mmap,
    /// The size in bytes of the vectors that the code works on: 32 for AVX2, or 64 for AVX-512.
    width: usize,
}

impl JitKernel {
    /// Compiles `rule` to machine code for the instruction set `set`, which takes a few milliseconds. `None` if `set`
    /// is neither AVX2 nor AVX-512, if the code cannot be assembled or made executable, or if it gives wrong cells in
    /// its check. Also `None` where the precompiled [`super::logic`] is as fast: for Conway's rule, and for a rule
    /// whose circuit needs too many instructions.
    #[cfg(target_arch = "x86_64")]
    pub fn new(rule: &TwoStateRule, set: InstructionSet) -> Option<Self> {
        use fearless_simd::Level;
        use glidefield_circuit::{Circuit, Effort, LoweringTarget};
        if *rule == TwoStateRule::CONWAY {
            return None;
        }
        // `width` is the bytes of a vector. If the rule needs more than `most` instructions for each row, a table
        // lookup is faster than compiled code.
        let (width, target, most) = match set.0 {
            Level::Avx512(_) => (64, LoweringTarget::ThreeInputs, 70),
            Level::Avx2(_) => (32, LoweringTarget::OneGate, 150),
            _ => return None,
        };
        let listing = operations::OperationList::new(&Circuit::on_cells(rule, Effort::SLIGHT), target);
        if listing.operations.len() > most * ROWS {
            return None;
        }
        let jit_kernel = match assembler::assemble(&listing, width).and_then(|bytes| executable(&bytes)) {
            Ok(code) => Self { code, width },
            Err(error) => {
                log::debug!("{rule} is stepped without compiling it: {error}");
                return None;
            }
        };
        if !check::computes(&jit_kernel, rule, set) {
            log::warn!("the machine code for {rule} gives wrong cells, so the rule is stepped without it");
            return None;
        }
        Some(jit_kernel)
    }

    /// Always `None`: machine code can be generated only for x86-64.
    #[cfg(not(target_arch = "x86_64"))]
    pub fn new(_: &TwoStateRule, _: InstructionSet) -> Option<Self> {
        None
    }

    /// Runs the machine code to fill `next` with the next generation of the middle one of three `columns`, which hold
    /// the west neighbours, the cells and the east neighbours. Each has one more row than `next` at each end. Panics
    /// unless the code was compiled for vectors of this width, and the length of `next` is a positive multiple of
    /// `ROWS`, the rows that one turn of the code's loop steps.
    #[inline(always)]
    pub fn step<S: Simd>(&self, columns: [&[Lanes<S>]; 3], next: &mut [Lanes<S>]) {
        let [west, own, east] = columns;
        assert!(size_of::<Lanes<S>>() == self.width && !next.is_empty() && next.len().is_multiple_of(ROWS));
        assert!(west.len() == next.len() + 2 && own.len() == west.len() && east.len() == west.len());
        #[cfg(target_arch = "x86_64")]
        // SAFETY: the code is that of `assemble`, for instructions that this CPU has. It takes these arguments, reads
        // and writes only the vectors that were counted above and those of `spare`, and reads none of those unwritten.
        unsafe {
            type Function<V> = unsafe extern "sysv64" fn(*const V, *const V, *const V, *mut V, usize, *mut V);
            let function: Function<Lanes<S>> = std::mem::transmute(self.code.as_ptr());
            let mut spare = std::mem::MaybeUninit::<[Lanes<S>; SPILL_SLOTS]>::uninit();
            let turns = next.len() / ROWS;
            let spare = spare.as_mut_ptr().cast();
            function(west.as_ptr(), own.as_ptr(), east.as_ptr(), next.as_mut_ptr(), turns, spare);
        }
    }
}

/// Copies `bytes` to pages that can be run. The pages are never writable and executable at once.
#[cfg(target_arch = "x86_64")]
fn executable(bytes: &[u8]) -> std::io::Result<memmap2::Mmap> {
    let mut pages = memmap2::MmapMut::map_anon(bytes.len())?;
    pages.copy_from_slice(bytes);
    pages.make_exec()
}

#[cfg(all(test, target_arch = "x86_64"))]
mod tests {
    use super::*;

    #[test(Avx2)]
    fn the_check_notices_any_one_wrong_entry() {
        let (rule, set) = (TwoStateRule::GREEN_RED, InstructionSet::named("AVX2").unwrap());
        let jit_kernel = JitKernel::new(&rule, set).unwrap();
        for wrong in 0..512 {
            let other = TwoStateRule::from_fn(|index| rule.next(index) != (index == wrong));
            assert!(!check::computes(&jit_kernel, &other, set), "{wrong:o}");
        }
    }

    #[test]
    fn jit_kernels_compute_their_rules() {
        let mut rng = fastrand::Rng::with_seed(1);
        let mut rules =
            vec![TwoStateRule::GREEN_RED, TwoStateRule::from_fn(|_| false), TwoStateRule::from_fn(|_| true)];
        rules.extend([TwoStateRule::from_fn(|index| index & 4 != 0), TwoStateRule::from_fn(|index| index & 64 == 0)]);
        rules.extend(
            ["B3/S2-i34q", "B2ci3ai4c8/S02ae3eijkq4iz5ar6i7e"].map(|text| text.parse::<TwoStateRule>().unwrap()),
        );
        let mut tables = Vec::new();
        for ignored in 0..16 {
            // A random rule that depends on seven of the nine cells needs more values at once than AVX2 has registers.
            let (table, heeded) = (TwoStateRule::from_fn(|_| rng.bool()), 0o777 & !(0o21 << (ignored % 5)));
            tables.push(TwoStateRule::from_fn(|index| table.next(index & heeded)));
            rules.push(TwoStateRule::totalistic(rng.u16(..512), rng.u16(..512)));
        }
        rules.extend(&tables);
        for set in InstructionSet::available() {
            for rule in &rules {
                let jit_kernel = JitKernel::new(rule, set);
                // With AVX-512, a random rule of seven cells may use a table lookup, and so get no compiled kernel.
                let is_optional = set.name() == "AVX-512" && tables.contains(rule);
                assert!(is_optional || jit_kernel.is_some() == (set.name() != "SSE2"), "{rule} on {}", set.name());
                if let Some(jit_kernel) = jit_kernel {
                    assert!(check::computes(&jit_kernel, rule, set), "{rule} on {}", set.name());
                }
            }
        }
    }
}
