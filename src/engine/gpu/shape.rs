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

/// PCI vendor ids.
const NVIDIA: u32 = 0x10de;
const INTEL: u32 = 0x8086;

/// The limits on a shape: the fewest invocations for a tile, and the most in a workgroup.
const MIN_LANES: u32 = 4;
const MAX_INVOCATIONS: u32 = 192;

/// How the step kernel spreads a tile over invocations.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct KernelShape {
    /// Invocations a tile: a divisor of 288. Fewer trade less, and need more registers each.
    pub lanes: u32,
    /// Tiles a workgroup.
    pub tiles: u32,
    /// Whether rows are traded by subgroup shuffles, and not through workgroup memory.
    pub subgroup: bool,
}

/// Whether a rule's circuit has several times the gates of Conway's.
pub(super) fn has_long_circuit(rule: &Rule) -> bool {
    rule.base().is_none_or(|base| base.as_totalistic().is_none())
}

/// The fewest and the most invocations in a subgroup, if the device has subgroups.
fn subgroup_sizes(gpu: &Gpu) -> Option<(u32, u32)> {
    let info = gpu.adapter.get_info();
    gpu.device.features().contains(wgpu::Features::SUBGROUP).then_some((info.subgroup_min_size, info.subgroup_max_size))
}

impl KernelShape {
    /// Nine rows an invocation fit in 128 registers, and two tiles fill a wave of 64.
    pub const PORTABLE: Self = Self { lanes: 32, tiles: 2, subgroup: false };

    /// Six rows an invocation.
    pub const MIDDLING: Self = Self { lanes: 48, tiles: 4, subgroup: false };

    /// Three rows an invocation need the fewest registers, and keep a long rule's code quick to compile.
    pub const COMPACT: Self = Self { lanes: 96, tiles: 2, subgroup: false };

    /// Two rows an invocation, for many planes.
    const THIN: Self = Self { lanes: 144, tiles: 1, subgroup: false };

    /// The shape for a rule of more than two states. Each bit plane of each row takes five registers, so more planes
    /// need fewer rows an invocation.
    fn for_states(gpu: &Gpu, role: Role, rule: &Rule) -> Self {
        match rule.planes() {
            2 if role == Role::Inner && !has_long_circuit(rule) && gpu.adapter.get_info().vendor != INTEL => {
                Self::MIDDLING
            }
            2 => Self::COMPACT,
            3 if rule.state_meaning() != StateMeaning::Arbitrary => Self::COMPACT,
            _ => Self::THIN,
        }
    }

    /// The shape for a two-state rule. See [`Variant::usual`] for `tuned`.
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
            // A CPU has no registers to save and pays dearly for barriers, but takes seconds to compile long code.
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

    /// Whether the device may be able to run this shape. Metal says that subgroups can be as small as 4 whatever the
    /// GPU, so the largest size counts, and the kernel's test decides.
    pub fn suits(&self, gpu: &Gpu) -> bool {
        let invocations = self.lanes.saturating_mul(self.tiles);
        let fits_subgroup = subgroup_sizes(gpu).is_some_and(|(_, most)| self.lanes <= most);
        WINDOW_ROWS.is_multiple_of(self.lanes)
            && self.lanes >= MIN_LANES
            && (1..=MAX_INVOCATIONS).contains(&invocations)
            && (!self.subgroup || (self.lanes.is_power_of_two() && fits_subgroup))
    }

    /// The shapes worth trying on a device.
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

/// All the choices in how a step kernel is written that do not change its cells.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Variant {
    /// How a tile is spread over invocations.
    pub shape: KernelShape,
    /// The gates of which the rule's circuit is made.
    pub gates: GateSet,
}

impl Variant {
    /// It uses nothing that WGSL does not promise, and takes over from any that fails its test.
    pub const PORTABLE: Self = Self { shape: KernelShape::PORTABLE, gates: GateSet::Plain };

    /// The best for a kernel on this adapter. `bench --tune` times the inner kernel of a short circuit, so only there
    /// does a `tuned` shape count.
    pub fn usual(gpu: &Gpu, role: Role, rule: &Rule, tuned: Option<KernelShape>) -> Self {
        let vendor = gpu.adapter.get_info().vendor;
        let shape = if rule.states() > 2 {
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
