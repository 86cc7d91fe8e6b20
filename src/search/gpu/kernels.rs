//! The WGSL of each stage: a file in `shaders/search`, with its constants and the gates of the rule.

use glidefield_analysis::LOOK;
use glidefield_circuit::{Circuit, Code, GateSet, Inputs, Word};
use glidefield_device::{DeviceError, Gpu, layout, storage};
use glidefield_engine::gpu::{self, Role, Variant};
use glidefield_model::TwoStateRule;
use glidefield_shaders::{Shader, Value};

use super::layout::{ACROSS, COMMON, FORMS, GROUP, LAST, LAST_INTACT, PASSES, PLACES, SIDE};
use crate::MAX_POPULATION;

/// A search's kernels, in the order in which a submission first runs them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    /// Begins soups in the free slots.
    Seed,
    /// Steps tiles by four generations.
    Step,
    /// Lifts spaceships off each soup or puts them back, and sees whether the soup has ended.
    Look,
    /// Lists the tiles of each soup that is done, and counts the spaceships that were lifted off it.
    End,
    /// Finds the envelope of a soup that sleeps: the cells that are live in any generation.
    Trace,
    /// Counts the objects of a usual soup, in which each island of the envelope is a common object.
    Islands,
    /// Counts the objects of any other soup by clusters, each of which is a known form or is left to the CPU to name.
    Clusters,
    /// Reports the soups that are done, and frees their tiles and slots.
    Release,
}

pub(super) fn bindings(device: &wgpu::Device) -> wgpu::BindGroupLayout {
    let ty = wgpu::BufferBindingType::Uniform;
    let params = wgpu::BindingType::Buffer { ty, has_dynamic_offset: true, min_binding_size: None };
    let written = storage(false);
    layout(device, wgpu::ShaderStages::COMPUTE, &[params, written, written, written, written, storage(true), written])
}

impl Stage {
    /// Every stage, in that order, so that a stage's number is its index.
    pub const ALL: [Self; 8] =
        [Self::Seed, Self::Step, Self::Look, Self::End, Self::Trace, Self::Islands, Self::Clusters, Self::Release];

    /// The module, and its entry point.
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
        // An island that is counted has at most eight rows, and an empty one on both sides.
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

    /// Compiles it for `rule`, with the gates that suit the adapter.
    pub fn pipeline(self, gpu: &Gpu, rule: &TwoStateRule) -> Result<wgpu::ComputePipeline, DeviceError> {
        let (source, entry) = self.source(rule, Variant::usual(gpu, Role::Inner, &(*rule).into(), None).gates);
        let (pipeline, cached) = gpu::pipeline(gpu, &[&gpu.allocating(bindings)?], &source, entry)?;
        cached.store();
        Ok(pipeline)
    }
}

/// One generation of a window of 32 × 32 cells, but for its first and last row.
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
    // Two rows, `upper` and `lower`, are stepped at a time.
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
