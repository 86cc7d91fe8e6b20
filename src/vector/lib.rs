//! Stepping small squares of cells with the CPU's vector instructions, from one source for every instruction set.
//!
//! A two-state rule's [`Program`] steps a [`ring::Ring`] or an [`interleave::Interleaver`] for the `simd` engine, and a
//! [`block`] for that and for `hashlife`. With more states, both engines use a [`states::StateProgram`].
//! Range rules have a [`range::RangeProgram`].

#[cfg(test)]
#[macro_use]
extern crate glidefield_testing;
#[cfg(test)]
use glidefield_testing::main;

pub mod block;
pub mod column;
pub mod gates;
pub mod interleave;
pub mod jit;
pub mod logic;
mod lookup;
pub mod range;
pub mod ring;
pub mod states;

use fearless_simd::{Level, Simd};
use glidefield_model::TwoStateRule;

use self::logic::{Conway, Logic, TableLogic, Totalistic};

/// A set of vector instructions that this CPU has.
#[derive(Clone, Copy, Debug)]
pub struct InstructionSet(Level);

impl InstructionSet {
    /// The vector instruction sets that this CPU has, the one with the widest vectors first.
    pub fn available() -> Vec<Self> {
        let level = Level::new();
        #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
        let levels =
            [level.as_avx512().map(Level::Avx512), level.as_avx2().map(Level::Avx2), level.as_sse2().map(Level::Sse2)];
        #[cfg(not(any(target_arch = "x86", target_arch = "x86_64")))]
        let levels = [Some(level)];
        levels.into_iter().flatten().map(Self).collect()
    }

    /// The name of the instruction set that the environment variable `GLIDEFIELD_SIMD` asks for, if it is not empty.
    pub fn wanted() -> Option<String> {
        std::env::var("GLIDEFIELD_SIMD").ok().filter(|name| !name.is_empty())
    }

    /// The instruction set called `name`, in upper or lower case. `None` if this CPU has no set of that name.
    pub fn named(name: &str) -> Option<Self> {
        Self::available().into_iter().find(|set| set.name().eq_ignore_ascii_case(name))
    }

    /// The instruction set that the environment variable `GLIDEFIELD_SIMD` names, if the CPU has it, or else the set
    /// with the widest vectors.
    pub fn best() -> Self {
        let named = Self::wanted().and_then(|name| Self::named(&name));
        named.or_else(|| Self::available().first().copied()).unwrap_or(Self(Level::new()))
    }

    /// Calls `work` in a function that is compiled for this instruction set, so that `work` can use its vector and
    /// bit-counting instructions. `work` must be `#[inline(always)]`.
    #[inline(always)]
    pub fn enable<T>(self, work: impl FnOnce() -> T) -> T {
        fearless_simd::dispatch!(self.0, _simd => work())
    }

    /// The instruction set's name in reports and in the environment variable `GLIDEFIELD_SIMD`, such as "AVX2".
    pub fn name(&self) -> &'static str {
        match self.0 {
            #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
            Level::Avx512(_) => "AVX-512",
            #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
            Level::Avx2(_) => "AVX2",
            #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
            Level::Sse2(_) => "SSE2",
            #[cfg(target_arch = "aarch64")]
            Level::Neon(_) => "NEON",
            _ => "portable",
        }
    }
}

/// Work that is compiled once for each instruction set and each kind of rule.
///
/// `run` and all that it calls must be `#[inline(always)]`, and use no closure that touches a vector: a function that
/// is left out of line is compiled without the instructions.
pub trait Kernel {
    /// What the work gives back, through [`Program::run`].
    type Output;

    /// Does the work with the instruction set `simd` and the rule `logic`. `G32`, `G64` and `G96` are how many groups
    /// (pairs of vectors, one row of cells a lane) a [`ring::Ring`] needs to hold 32, 64 and 96 rows.
    fn run<S: Simd, L: Logic, const G32: usize, const G64: usize, const G96: usize>(
        self,
        simd: S,
        logic: &L,
    ) -> Self::Output;
}

/// A rule, ready to run on an instruction set.
#[derive(Clone)]
pub struct Program {
    set: InstructionSet,
    logic: AnyLogic,
}

/// A two-state rule as bitwise operations on vectors. The variants go from the fastest to the most general.
#[derive(Clone)]
enum AnyLogic {
    Conway(Conway),
    Totalistic(Totalistic),
    Table(Box<TableLogic>),
}

impl Program {
    /// Prepares `rule` for the instruction set `set`, with the fastest logic that can compute it: the gates written for
    /// Conway's rule, those for any rule that only counts live neighbours, or else a table of all 512 neighbourhoods.
    pub fn new(rule: &TwoStateRule, set: InstructionSet) -> Self {
        let logic = if *rule == TwoStateRule::CONWAY {
            AnyLogic::Conway(Conway)
        } else if let Some((birth, survival)) = rule.as_totalistic() {
            AnyLogic::Totalistic(Totalistic::new(birth, survival))
        } else {
            AnyLogic::Table(Box::new(TableLogic::new(rule)))
        };
        Self { set, logic }
    }

    /// Whether the rule is so slow to compute that a tile should step one generation at a time. Reading the halo (the
    /// cells around the tile) from memory each generation is then cheaper than stepping the halo too.
    pub fn is_costly(&self) -> bool {
        matches!(self.logic, AnyLogic::Table(_))
    }

    /// Runs the copy of `kernel` that was compiled for this instruction set and this kind of rule.
    pub fn run<K: Kernel>(&self, kernel: K) -> K::Output {
        match &self.logic {
            AnyLogic::Conway(logic) => self.run_with(kernel, logic),
            AnyLogic::Totalistic(logic) => self.run_with(kernel, logic),
            AnyLogic::Table(logic) => self.run_with(kernel, &**logic),
        }
    }

    /// Runs `kernel` with the rule `logic`, in code compiled for this program's instruction set. A kernel is a piece of
    /// stepping work that is generic over the instruction set and the rule.
    fn run_with<K: Kernel, L: Logic>(&self, kernel: K, logic: &L) -> K::Output {
        // `$groups` is the number of pairs of vectors that hold 32 rows of cells, one row a lane.
        macro_rules! on {
            ($simd:expr, $groups:literal) => {
                $simd.vectorize(
                    #[inline(always)]
                    || kernel.run::<_, L, $groups, { 2 * $groups }, { 3 * $groups }>($simd, logic),
                )
            };
        }
        #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
        match self.set.0 {
            Level::Avx512(simd) => on!(simd, 1),
            Level::Avx2(simd) => on!(simd, 2),
            Level::Sse2(simd) => on!(simd, 4),
            _ => unreachable!("InstructionSet::available lists no other"),
        }
        // On processors other than x86, a vector has four lanes, so 32 rows of cells take four pairs of vectors.
        #[cfg(not(any(target_arch = "x86", target_arch = "x86_64")))]
        fearless_simd::dispatch!(self.set.0, simd => on!(simd, 4))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_instruction_set_is_found_by_its_name_in_any_case() {
        let sets = InstructionSet::available();
        assert!(!sets.is_empty() && InstructionSet::named("none").is_none());
        for set in sets {
            assert_eq!(InstructionSet::named(&set.name().to_lowercase()).map(|found| found.name()), Some(set.name()));
        }
    }
}
