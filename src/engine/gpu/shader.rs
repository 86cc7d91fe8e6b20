//! Puts the WGSL for each stage together. Only a rule's gates and the unrolling are generated.

use serde::{Deserialize, Serialize};

use crate::circuit::{Circuit, Inputs};

const ATLAS: &str = include_str!("../../../shaders/board/atlas.wgsl");
const STEP: &str = include_str!("../../../shaders/board/step.wgsl");
const WEAVE: &str = include_str!("../../../shaders/board/weave.wgsl");
const EXCHANGE_SHARED: &str = include_str!("../../../shaders/board/exchange_shared.wgsl");
const EXCHANGE_SUBGROUP: &str = include_str!("../../../shaders/board/exchange_subgroup.wgsl");
const RULE_CIRCUIT: &str = include_str!("../../../shaders/board/rule_circuit.wgsl");
const RULE_UNIFORM: &str = include_str!("../../../shaders/board/rule_uniform.wgsl");
pub const WAKE: &str = include_str!("../../../shaders/board/wake.wgsl");
pub const SEAM: &str = include_str!("../../../shaders/board/seam.wgsl");
pub const EDIT: &str = include_str!("../../../shaders/board/edit.wgsl");
pub const COUNT: &str = include_str!("../../../shaders/board/count.wgsl");

/// The rows of a tile with its halos.
pub const WINDOW_ROWS: u32 = 288;

/// How the step kernel spreads a tile over invocations.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Shape {
    /// Invocations a tile: a divisor of 288. Fewer trade less, and need more registers each.
    pub lanes: u32,
    /// Tiles a workgroup.
    pub tiles: u32,
    /// Whether rows are traded by subgroup shuffles, and not through workgroup memory.
    pub subgroup: bool,
}

impl Shape {
    /// Nine rows an invocation fit in 128 registers, and two tiles fill a wave of 64.
    pub const PORTABLE: Self = Self { lanes: 32, tiles: 2, subgroup: false };

    /// Three rows an invocation keep a long rule's code short, and so quick to compile.
    pub const COMPACT: Self = Self { lanes: 96, tiles: 2, subgroup: false };

    /// Six rows an invocation take twice as long to compile, and run half as fast again on a software adapter.
    pub const MIDDLING: Self = Self { lanes: 48, tiles: 2, subgroup: false };

    /// The fewest invocations in a subgroup, or 0 if the device has none.
    fn subgroup_size(gpu: &crate::device::Gpu) -> u32 {
        if gpu.device.features().contains(wgpu::Features::SUBGROUP) {
            gpu.adapter.get_info().subgroup_min_size
        } else {
            0
        }
    }

    /// Whether the device can run this shape.
    pub fn suits(&self, gpu: &crate::device::Gpu) -> bool {
        let invocations = self.lanes.saturating_mul(self.tiles);
        WINDOW_ROWS.is_multiple_of(self.lanes)
            && self.lanes >= 4
            && (1..=192).contains(&invocations)
            && (!self.subgroup || (self.lanes.is_power_of_two() && self.lanes <= Self::subgroup_size(gpu)))
    }

    /// The shape to use until `bench --tune` has found a better one.
    pub fn usual(gpu: &crate::device::Gpu) -> Self {
        let info = gpu.adapter.get_info();
        match Self::subgroup_size(gpu) {
            // A CPU has no registers to save, and pays dearly for barriers.
            lanes @ (8 | 16) if gpu.is_software() => Self { lanes, tiles: 1, subgroup: true },
            // Where waves may be 64 wide, a shuffle costs more than workgroup memory does.
            32 if info.subgroup_max_size == 32 => Self { subgroup: true, ..Self::PORTABLE },
            _ => Self::PORTABLE,
        }
    }

    /// The shapes worth trying on a device.
    pub fn candidates(gpu: &crate::device::Gpu) -> Vec<Self> {
        let sizes = [(8, 1), (8, 4), (16, 1), (16, 4), (32, 1), (32, 2), (32, 4), (48, 4), (96, 2)];
        let both =
            sizes.into_iter().flat_map(|(lanes, tiles)| [true, false].map(|subgroup| Self { lanes, tiles, subgroup }));
        both.filter(|shape| shape.suits(gpu)).collect()
    }
}

impl std::fmt::Display for Shape {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let exchange = if self.subgroup { "subgroup" } else { "shared" };
        f.pad(&format!("{} lanes x {} tiles, {exchange}", self.lanes, self.tiles))
    }
}

/// A whole module for one of the stages other than stepping.
pub fn stage(source: &str) -> String {
    [ATLAS, source].concat()
}

/// The step kernel for a circuit, or for the rule uniform. Only if `special` does it mind edges and the tracked cell.
pub fn step(shape: Shape, circuit: Option<&Circuit>, special: bool) -> String {
    let Shape { lanes, tiles, subgroup } = shape;
    let sums = circuit.is_some_and(|circuit| circuit.inputs == Inputs::Sums);
    let constants = format!(
        "const LANES = {lanes}u;\nconst TILES_A_GROUP = {tiles}u;\nconst SUMS = {sums};\nconst SPECIAL_TILES = {special};\n"
    );
    let rule = circuit.map_or_else(
        || RULE_UNIFORM.to_owned(),
        |circuit| {
            let inputs: Vec<String> = (0..9).map(|input| format!("s{input}: u32")).collect();
            format!("{RULE_CIRCUIT}fn gates({}) -> u32 {{\n{}}}\n", inputs.join(", "), circuit.wgsl())
        },
    );
    let exchange = if subgroup { EXCHANGE_SUBGROUP } else { EXCHANGE_SHARED };
    [ATLAS, &constants, WEAVE, exchange, &rule, &unroll(STEP, WINDOW_ROWS / lanes)].concat()
}

/// Repeats the body of each loop over `i`, which ends at the next brace of the same indentation.
fn unroll(source: &str, rows: u32) -> String {
    let (mut text, mut lines) = (String::new(), source.lines());
    while let Some(line) = lines.next() {
        let Some(indent) = line.strip_suffix("for (var i = 0u; i < ROWS; i++) {") else {
            text += line;
            text.push('\n');
            continue;
        };
        let body: Vec<&str> = lines.by_ref().take_while(|line| line.strip_prefix(indent) != Some("}")).collect();
        text.extend((0..rows).map(|row| format!("{{ const i = {row}u;\n{}\n}}\n", body.join("\n"))));
    }
    text
}
