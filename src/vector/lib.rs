//! Stepping small squares of cells with the CPU's vector instructions, from one source for every instruction set.
//!
//! The `simd` and `hashlife` engines both build on [`ring::Ring`] and a rule's [`Program`], or with more than two
//! states on its [`states::StateProgram`]. Range rules have a [`range::RangeProgram`].

#[cfg(test)]
#[macro_use]
extern crate glidefield_testing;
#[cfg(test)]
use glidefield_testing::main;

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
    /// All that this CPU has, the widest first.
    pub fn available() -> Vec<Self> {
        let level = Level::new();
        #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
        let levels =
            [level.as_avx512().map(Level::Avx512), level.as_avx2().map(Level::Avx2), level.as_sse2().map(Level::Sse2)];
        #[cfg(not(any(target_arch = "x86", target_arch = "x86_64")))]
        let levels = [Some(level)];
        levels.into_iter().flatten().map(Self).collect()
    }

    /// The name in `GLIDEFIELD_SIMD`.
    pub fn wanted() -> Option<String> {
        std::env::var("GLIDEFIELD_SIMD").ok().filter(|name| !name.is_empty())
    }

    /// The set of this name, if the CPU has it.
    pub fn named(name: &str) -> Option<Self> {
        Self::available().into_iter().find(|set| set.name().eq_ignore_ascii_case(name))
    }

    /// The set that `GLIDEFIELD_SIMD` names, if the CPU has it, or else the widest.
    pub fn best() -> Self {
        let named = Self::wanted().and_then(|name| Self::named(&name));
        named.or_else(|| Self::available().first().copied()).unwrap_or(Self(Level::new()))
    }

    /// Does `work`, which must be `#[inline(always)]`, with these instructions. That includes counting bits.
    #[inline(always)]
    pub fn enable<T>(self, work: impl FnOnce() -> T) -> T {
        fearless_simd::dispatch!(self.0, _simd => work())
    }

    /// What it is called in reports and in `GLIDEFIELD_SIMD`, such as "AVX2".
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

    /// `G32`, `G64` and `G96` are the groups in a [`ring::Ring`] of 32, 64 and 96 rows.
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

#[derive(Clone)]
enum AnyLogic {
    Conway(Conway),
    Totalistic(Totalistic),
    Table(Box<TableLogic>),
}

impl Program {
    /// Chooses the most special logic that `rule` fits: Conway's own, a totalistic one, or else a table.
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

    /// Whether a cell costs so much that recomputing a halo is dearer than reading it again.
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

    fn run_with<K: Kernel, L: Logic>(&self, kernel: K, logic: &L) -> K::Output {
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
        // Everywhere else a vector has four lanes.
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
