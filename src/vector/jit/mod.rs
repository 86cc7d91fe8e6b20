//! The JIT compiler: turns a 3 × 3 rule into x86-64 machine code for AVX2 or AVX-512 while the program runs.
//!
//! A rule's own circuit has a fraction of the gates that [`super::logic`] spends on being ready for any rule, but the
//! rule is not known when the program is built. The JIT kernel steps one column of an
//! [`Interleaver`](super::interleave::Interleaver), or a [block](super::block). There all nine cells are
//! plain loads, so it needs only loads, stores and bitwise instructions.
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
//!
//! A [`NetworkKernel`] does the same for the gates of any other family, which `stages` cuts into loops over bit planes.
//! Its caller checks it against the interpreter of those gates, and steps with that where there is no kernel.

#[cfg(target_arch = "x86_64")]
mod assembler;
#[cfg(target_arch = "x86_64")]
mod check;
#[cfg(target_arch = "x86_64")]
mod code;
#[cfg(target_arch = "x86_64")]
mod operations;
#[cfg(target_arch = "x86_64")]
mod stages;

use fearless_simd::prelude::*;
use glidefield_circuit::Network;
use glidefield_model::TwoStateRule;

use super::InstructionSet;
use super::gates::Lanes;

/// The vectors of rows that one iteration of the generated loop steps, sharing gates between them.
const ROWS: usize = 6;
/// The same for a second loop, which steps what is left of a column. Every column's height is a multiple of this.
const TAIL_ROWS: usize = 2;

/// The most values that may be spilled to memory for want of a register.
#[cfg(target_arch = "x86_64")]
const SPILL_SLOTS: usize = 96;

/// The machine code for one rule and one width of vector.
pub struct JitKernel {
    #[cfg(target_arch = "x86_64")]
    code: code::MachineCode,
    #[cfg(target_arch = "x86_64")]
    tail: code::MachineCode,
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
        use glidefield_circuit::{Circuit, Effort, LoweringTarget};
        if *rule == TwoStateRule::CONWAY {
            return None;
        }
        let (width, target) = code::vectors(set)?;
        // If the rule needs more than this many instructions for each row, a table lookup is faster than compiled code.
        let most = if target == LoweringTarget::ThreeInputs { 70 } else { 150 };
        let circuit = Circuit::on_cells(rule, Effort::SLIGHT);
        let listing = |rows| operations::OperationList::of_circuit(&circuit, rows, width, target);
        let body = listing(ROWS);
        if body.operations.len() > most * ROWS {
            return None;
        }
        let assembled = code::MachineCode::new(&body, width)
            .and_then(|code| Ok(Self { code, tail: code::MachineCode::new(&listing(TAIL_ROWS), width)?, width }));
        let jit_kernel = match assembled {
            Ok(jit_kernel) => jit_kernel,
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
    /// unless the code was compiled for vectors of this width, and the length of `next` is even and at least `ROWS`.
    #[inline(always)]
    pub fn step<S: Simd>(&self, columns: [&[Lanes<S>]; 3], next: &mut [Lanes<S>]) {
        let [west, own, east] = columns;
        assert!(size_of::<Lanes<S>>() == self.width && next.len() >= ROWS && next.len().is_multiple_of(TAIL_ROWS));
        assert!(west.len() == next.len() + 2 && own.len() == west.len() && east.len() == west.len());
        #[cfg(target_arch = "x86_64")]
        // SAFETY: the code reads and writes only the vectors that were counted above.
        unsafe {
            let pointers = [west.as_ptr(), own.as_ptr(), east.as_ptr(), next.as_mut_ptr()];
            self.code.run(pointers.map(<*const _>::cast), next.len() / ROWS);
            let left = next.len() % ROWS;
            if left > 0 {
                self.tail.run(pointers.map(|pointer| pointer.add(next.len() - left).cast()), left / TAIL_ROWS);
            }
        }
    }
}

/// How bit planes lie in memory.
#[derive(Clone, Copy)]
#[cfg_attr(not(target_arch = "x86_64"), expect(dead_code))]
pub(crate) struct PlaneLayout {
    /// The bytes from one row of a plane to the next.
    pub(crate) stride: usize,
    /// The bytes from one plane to the next.
    pub(crate) pitch: usize,
}

/// The three runs of bit planes that a [`NetworkKernel`] works on, in the order in which it takes their addresses.
#[cfg(target_arch = "x86_64")]
#[derive(Clone, Copy)]
enum Planes {
    /// A plane for each bit of the cells' states.
    Current,
    /// The same for the next generation.
    Next,
    /// The odd columns, the odd rows, and then what one stage stores for another.
    Working,
}

/// The machine code for a network of gates on bit planes.
#[cfg_attr(not(target_arch = "x86_64"), expect(dead_code))]
pub(crate) struct NetworkKernel {
    #[cfg(target_arch = "x86_64")]
    stages: Vec<code::MachineCode>,
    /// The size in bytes of the vectors that the code works on.
    width: usize,
    /// The number of working planes that the code needs. The first two must hold the odd columns and the odd rows.
    pub(crate) working_planes: usize,
}

impl NetworkKernel {
    /// Compiles `network` for planes that lie as `layout` says. `None` if `set` is neither AVX2 nor AVX-512, or if the
    /// code cannot be assembled or made executable.
    #[cfg(target_arch = "x86_64")]
    pub(crate) fn new(network: &Network, layout: PlaneLayout, set: InstructionSet) -> Option<Self> {
        let (width, target) = code::vectors(set)?;
        let (listings, working_planes) = stages::cut(network, layout, width, target);
        match listings.iter().map(|listing| code::MachineCode::new(listing, width)).collect() {
            Ok(stages) => Some(Self { stages, width, working_planes }),
            Err(error) => {
                log::debug!("a rule's gates are interpreted, and not compiled: {error}");
                None
            }
        }
    }

    /// Always `None`: machine code can be generated only for x86-64.
    #[cfg(not(target_arch = "x86_64"))]
    pub(crate) fn new(_: &Network, _: PlaneLayout, _: InstructionSet) -> Option<Self> {
        None
    }

    /// Steps the first `bytes` of each plane by one generation. `planes` has the addresses of the current planes, the
    /// next ones and the working ones.
    ///
    /// # Safety
    ///
    /// `bytes` is a positive multiple of 64. The caller owns that many bytes of each plane, and a row and four bytes
    /// more on each side.
    #[inline(always)]
    #[cfg_attr(not(target_arch = "x86_64"), expect(unused_variables))]
    pub(crate) unsafe fn step(&self, planes: [*mut u8; 3], bytes: usize) {
        #[cfg(target_arch = "x86_64")]
        for stage in &self.stages {
            let [current, next, working] = planes.map(<*mut u8>::cast_const);
            // SAFETY: a stage reads each plane within a row and four bytes of where it writes, as the caller allows.
            unsafe { stage.run([current, next, working, std::ptr::null()], bytes >> self.width.ilog2()) };
        }
    }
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
