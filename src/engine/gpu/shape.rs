//! How a step kernel spreads a tile over invocations, and which way suits which adapter.
//!
//! The defaults come from each vendor's open compiler, as `scripts/platforms compilers` runs them: the fewest
//! instructions a cell among the shapes that spill no registers.

use std::fmt;

use glidefield_circuit::GateSet;
use glidefield_device::Gpu;
use glidefield_model::{Rule, StateMeaning, TwoStateRule};
use serde::{Deserialize, Serialize};

use super::geometry::WINDOW_ROWS;
use super::role::Role;

/// NVIDIA's PCI vendor id.
const NVIDIA: u32 = 0x10de;
/// Intel's PCI vendor id.
const INTEL: u32 = 0x8086;

/// The fewest shader invocations that may share one tile.
const MIN_LANES: u32 = 4;
/// The most shader invocations in one workgroup of a step kernel.
const MAX_INVOCATIONS: u32 = 192;

/// How the step kernel spreads a tile over invocations.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct KernelShape {
    /// How many invocations share a tile. It must divide 288, the rows of a tile with its halo. Fewer invocations
    /// exchange fewer rows, but need more registers each.
    pub lanes: u32,
    /// How many tiles one workgroup steps.
    pub tiles: u32,
    /// Whether invocations exchange their boundary rows by subgroup shuffles. If false, they use workgroup memory.
    pub subgroup: bool,
}

/// Whether `rule` compiles to several times as many logic gates as Conway's Life. That is assumed of any rule that is
/// not built on a totalistic two-state rule.
pub(super) fn has_long_circuit(rule: &Rule) -> bool {
    rule.base().is_none_or(|base| base.as_totalistic().is_none())
}

/// The smallest and the largest number of invocations in a subgroup. `None` if the device has no subgroups.
fn subgroup_sizes(gpu: &Gpu) -> Option<(u32, u32)> {
    let info = gpu.adapter.get_info();
    gpu.device.features().contains(wgpu::Features::SUBGROUP).then_some((info.subgroup_min_size, info.subgroup_max_size))
}

impl KernelShape {
    /// The layout that suits any device. Each invocation holds nine rows of cells, which fit in 128 registers, and two
    /// tiles fill a hardware wave of 64 invocations.
    pub const PORTABLE: Self = Self { lanes: 32, tiles: 2, subgroup: false };

    /// A layout in which each invocation holds six rows of cells, and so needs fewer registers than the portable one.
    pub const MIDDLING: Self = Self { lanes: 48, tiles: 4, subgroup: false };

    /// A layout in which each invocation holds three rows of cells. That needs few registers, and keeps the code of a
    /// rule with many gates quick to compile.
    pub const COMPACT: Self = Self { lanes: 96, tiles: 2, subgroup: false };

    /// A layout in which each invocation holds only two rows of cells, for rules whose states have many bits.
    const THIN: Self = Self { lanes: 144, tiles: 1, subgroup: false };

    /// Chooses how many invocations share a tile under a rule of many states, or one that heeds parity. Each row of
    /// cells takes five registers for each bit of a state, so more bits need fewer rows in an invocation.
    fn for_states(gpu: &Gpu, role: Role, rule: &Rule) -> Self {
        match rule.planes() {
            2 if role == Role::Inner && !has_long_circuit(rule) && gpu.adapter.get_info().vendor != INTEL => {
                Self::MIDDLING
            }
            1 | 2 => Self::COMPACT,
            3 if rule.state_meaning() != StateMeaning::Arbitrary => Self::COMPACT,
            _ => Self::THIN,
        }
    }

    /// Chooses how many invocations share a tile under a two-state rule, by the adapter and the rule's number of gates.
    /// `tuned` is a layout found by benchmarking. It applies only to the kernel for tiles away from edges, under a rule
    /// with few gates.
    fn for_two_states(gpu: &Gpu, role: Role, rule: &Rule, tuned: Option<Self>) -> Self {
        let is_inner = role == Role::Inner;
        let is_long = has_long_circuit(rule);
        if is_inner
            && !is_long
            && let Some(tuned) = tuned
        {
            return tuned;
        }
        if gpu.is_software() {
            if !is_inner {
                return Self::COMPACT;
            }
            // A software adapter need not save registers and pays dearly for barriers, which favours many rows in an
            // invocation. But it takes seconds to compile long code, so a rule with many gates gets fewer rows.
            if is_long {
                return Self { tiles: 2, ..Self::MIDDLING };
            }
            return match subgroup_sizes(gpu) {
                Some((lanes @ (8 | 16), _)) => Self { lanes, tiles: 1, subgroup: true },
                _ => Self::PORTABLE,
            };
        }
        if gpu.adapter.get_info().vendor != INTEL {
            return Self::PORTABLE;
        }
        if is_inner && *rule == TwoStateRule::CONWAY { Self::MIDDLING } else { Self::COMPACT }
    }

    /// Whether the device may be able to run a kernel with this layout of invocations. Metal says that subgroups can be
    /// as small as 4 whatever the GPU, so the largest subgroup size is used here, and the kernel's self-test decides.
    pub fn suits(&self, gpu: &Gpu) -> bool {
        let invocations = self.lanes.saturating_mul(self.tiles);
        let fits_subgroup = subgroup_sizes(gpu).is_some_and(|(_, most)| self.lanes <= most);
        WINDOW_ROWS.is_multiple_of(self.lanes)
            && self.lanes >= MIN_LANES
            && (1..=MAX_INVOCATIONS).contains(&invocations)
            && (!self.subgroup || (self.lanes.is_power_of_two() && fits_subgroup))
    }

    /// The layouts of invocations that are worth benchmarking on `gpu`, leaving out those that it cannot run.
    pub fn candidates(gpu: &Gpu) -> Vec<Self> {
        let sizes = [(8, 1), (8, 4), (16, 1), (16, 4), (32, 1), (32, 2), (32, 4), (48, 4), (96, 2)];
        let both =
            sizes.into_iter().flat_map(|(lanes, tiles)| [true, false].map(|subgroup| Self { lanes, tiles, subgroup }));
        both.filter(|shape| shape.suits(gpu)).collect()
    }
}

impl fmt::Display for KernelShape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let exchange = if self.subgroup { "subgroup" } else { "shared" };
        f.pad(&format!("{} lanes x {} tiles, {exchange}", self.lanes, self.tiles))
    }
}

/// The choices in how a step kernel is written that affect only its speed, and never the cells that it computes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Variant {
    /// How a tile is spread over invocations.
    pub shape: KernelShape,
    /// The kinds of logic gate to which the rule is compiled.
    pub gates: GateSet,
}

impl Variant {
    /// The fallback for any kernel that fails its self-test. It uses nothing that WGSL does not guarantee.
    pub const PORTABLE: Self = Self { shape: KernelShape::PORTABLE, gates: GateSet::Plain };

    /// The invocation layout and gate set expected to be fastest for `role` and `rule` on this adapter. `tuned` is a
    /// layout found by `bench --tune`. That command times only the kernel for tiles away from edges under a rule with
    /// few gates, so `tuned` is used only for such a kernel.
    pub fn usual(gpu: &Gpu, role: Role, rule: &Rule, tuned: Option<KernelShape>) -> Self {
        let vendor = gpu.adapter.get_info().vendor;
        let shape = if rule.is_general() {
            KernelShape::for_states(gpu, role, rule)
        } else {
            KernelShape::for_two_states(gpu, role, rule, tuned)
        };
        Self { shape, gates: if vendor == NVIDIA { GateSet::Ternary } else { GateSet::Plain } }
    }
}

impl fmt::Display for Variant {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", self.shape, if self.gates == GateSet::Ternary { ", ternary gates" } else { "" })
    }
}
