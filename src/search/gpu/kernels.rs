//! The WGSL of each stage: a file in `shaders/search`, with its constants and the gates of the rule.

use glidefield_analysis::LOOK;
use glidefield_circuit::{Circuit, Code, GateSet, Inputs, Word};
use glidefield_device::{DeviceError, Gpu, layout, storage};
use glidefield_engine::gpu::{self, Role, Variant};
use glidefield_model::TwoStateRule;
use glidefield_shaders::{Shader, Value};

use super::layout::{ACROSS, COMMON, FORMS, GROUP, LAST, LAST_INTACT, PASSES, PLACES, SIDE};
use crate::MAX_POPULATION;

/// The compute shaders of a soup search on the GPU, in the order in which a submission first runs them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    /// Generates new soups in the slots (places for one running soup) that are free.
    Seed,
    /// Steps each changing tile of 24 × 24 cells by four generations.
    Step,
    /// Takes escaping spaceships off each soup's board, puts back any that something might touch, and sees whether the
    /// soup has ended.
    Look,
    /// Lists the tiles of each soup that is done, and counts the spaceships that were taken off its board.
    End,
    /// Finds the envelope of each soup that has settled: the cells that are live in any phase.
    Trace,
    /// Counts the objects of a usual soup, in which each island (set of touching cells, over all phases) is a common
    /// object.
    Islands,
    /// Counts the objects of an unusual soup by clusters of cells up to two apart. Each cluster is a shape that the GPU
    /// knows, or is sent to the CPU to identify.
    Clusters,
    /// Reports the soups that are done, and frees their GPU memory for new soups.
    Release,
}

/// The bind group layout that all the search's shaders share: a uniform with a dynamic offset, and six storage buffers.
pub(super) fn bindings(device: &wgpu::Device) -> wgpu::BindGroupLayout {
    let ty = wgpu::BufferBindingType::Uniform;
    let params = wgpu::BindingType::Buffer { ty, has_dynamic_offset: true, min_binding_size: None };
    // The argument of `storage` says whether the buffer is read-only. Only the buffer of the shapes that the GPU
    // recognises is read-only.
    let written = storage(false);
    layout(device, wgpu::ShaderStages::COMPUTE, &[params, written, written, written, written, storage(true), written])
}

impl Stage {
    /// Every stage, in the order in which a submission runs them, so that `stage as usize` is the stage's index here.
    pub const ALL: [Self; 8] =
        [Self::Seed, Self::Step, Self::Look, Self::End, Self::Trace, Self::Islands, Self::Clusters, Self::Release];

    /// This stage's WGSL source and the name of its entry point. The stages that step cells have `rule` compiled in,
    /// using the logic gates that `gates` allows.
    pub fn source(self, rule: &TwoStateRule, gates: GateSet) -> (String, &'static str) {
        let stepping = || Shader::new("search/step").module("host/rule", next_rows(&Circuit::new(rule, gates), gates));
        let (shader, entry) = match self {
            Self::Seed => (Shader::new("search/seed"), "seed"),
            Self::Step => (stepping(), "pass_over"),
            Self::Look => (Shader::new("search/ships"), "look"),
            Self::End => (Shader::new("search/census"), "end"),
            Self::Trace => (stepping(), "trace"),
            Self::Islands => (Shader::new("search/count").choice("host/counter", "search/islands"), "count"),
            Self::Clusters => (Shader::new("search/count").choice("host/counter", "search/clusters"), "count"),
            Self::Release => (Shader::new("search/census"), "release"),
        };
        // `reach` is the distance at which cells are joined into a group, and `rows` is the height of a group's bitmap.
        // An island (set of touching cells) that is counted has at most eight rows, and an empty row above and below.
        let (reach, rows) = if self == Self::Islands { (1, 10) } else { (2, 24) };
        let shader = shader
            .constant("SIDE", Value::Abstract(SIDE))
            .constant("ACROSS", Value::Abstract(ACROSS))
            .constant("PASSES", PASSES)
            .constant("LOOK", Value::Abstract(LOOK as i64))
            .constant("LAST", LAST as u32)
            .constant("COMMON", COMMON as u32)
            .constant("FORMS", FORMS as u32)
            .constant("PLACES", PLACES as u32)
            .constant("GROUP", GROUP)
            .constant("MAX_POPULATION", Value::Abstract(MAX_POPULATION as i64))
            .constant("LAST_INTACT", LAST_INTACT)
            .constant("REACH", reach)
            .constant("ROWS", rows);
        (shader.link(), entry)
    }

    /// Compiles this stage's shader for `rule` into a compute pipeline, with the logic gates that suit `gpu`.
    pub fn pipeline(self, gpu: &Gpu, rule: &TwoStateRule) -> Result<wgpu::ComputePipeline, DeviceError> {
        let (source, entry) = self.source(rule, Variant::usual(gpu, Role::Inner, &(*rule).into(), None).gates);
        let (pipeline, cached) = gpu::pipeline(gpu, &[&gpu.allocating(bindings)?], &source, entry)?;
        cached.store();
        Ok(pipeline)
    }
}

/// Generates the WGSL function `next_rows`, which steps 32 rows of 32 cells by one generation, in place, under the
/// rule's `circuit`. The first and the last row are only read.
fn next_rows(circuit: &Circuit, gates: GateSet) -> String {
    let mut code = Code::default();
    let parts = |code: &mut Code, row: usize| -> [Word; 3] {
        let middle = code.value(format!("(*rows)[{row}]"), &[]);
        let [west, east] = ["$ << 1u", "$ >> 1u"].map(|shift| code.value(shift, &[middle]));
        if circuit.inputs == Inputs::Cells {
            return [west, middle, east];
        }
        let [low, high] = code.sum([west, east, middle], gates);
        [low, middle, high]
    };
    // The generated shader steps two rows of cells, `upper` and `lower`, at a time.
    let mut above = parts(&mut code, 0);
    let mut upper = parts(&mut code, 1);
    for row in (1..31).step_by(2) {
        let lower = parts(&mut code, row + 1);
        let below = parts(&mut code, row + 2);
        for (row, inputs) in (row..).zip(circuit.inputs.of_pair([above, upper, lower, below])) {
            let next = code.apply(circuit, inputs);
            code.statement(format!("(*rows)[{row}] = $"), &[next]);
        }
        above = lower;
        upper = below;
    }
    format!("fn next_rows(rows: ptr<function, array<u32, 32>>) {{\n{}}}\n", code.wgsl())
}
