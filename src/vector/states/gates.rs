//! A network of gates, ready to step windows: as machine code where that can be made, and else interpreted.

use fearless_simd::Simd;
use glidefield_circuit::Network;

use super::instructions::Instructions;
use super::{CHUNK, Chunk, WindowShape, Windows};
use crate::InstructionSet;
use crate::jit::{NetworkKernel, PlaneLayout};

pub(super) struct GateProgram {
    instructions: Instructions,
    /// Machine code that has given the same cells as `instructions`.
    kernel: Option<NetworkKernel>,
    planes: usize,
}

impl GateProgram {
    pub(super) fn new(network: &Network, shape: WindowShape, set: InstructionSet) -> Self {
        let layout = PlaneLayout { stride: shape.stride, pitch: shape.pitch() * CHUNK };
        let kernel = NetworkKernel::new(network, layout, set);
        let mut program =
            Self { instructions: Instructions::new(network, shape), kernel, planes: network.outputs.len() };
        if program.kernel.is_some() && !program.kernel_agrees(shape, set) {
            log::warn!("the machine code for a rule gives wrong cells, so the rule is stepped without it");
            program.kernel = None;
        }
        program
    }

    /// The number of buffers, each the size of one bit plane, that stepping uses.
    pub(super) fn lines(&self) -> usize {
        self.instructions.lines.max(self.kernel.as_ref().map_or(0, |kernel| 2 * self.planes + kernel.working_planes))
    }

    /// Whether the machine code and the interpreter step random bits alike. The first and last two rows are left out,
    /// since they depend on what lies outside the planes.
    fn kernel_agrees(&self, shape: WindowShape, set: InstructionSet) -> bool {
        let pitch = shape.pitch();
        let mut memory = vec![Chunk([0; CHUNK]); 1 + self.lines() * pitch];
        fastrand::Rng::with_seed(1).fill(bytemuck::cast_slice_mut(&mut memory));
        let [mut compiled, mut interpreted] =
            [memory.clone(), memory].map(|memory| Windows { memory, pitch, ..Windows::default() });
        fearless_simd::dispatch!(set.0, simd => {
            self.run(simd, &mut compiled, pitch - 1);
            self.instructions.run(simd, &mut interpreted, pitch - 1);
        });
        let inner = 2 * shape.stride..(pitch - 1) * CHUNK - 2 * shape.stride;
        (0..self.planes).all(|bit| compiled.plane(bit)[inner.clone()] == interpreted.plane(bit)[inner.clone()])
    }

    /// Steps the cells in `windows` by one generation, working on only the first `chunks` × 64 bytes of each bit plane.
    #[inline(always)]
    pub(super) fn run<S: Simd>(&self, simd: S, windows: &mut Windows, chunks: usize) {
        let Some(kernel) = &self.kernel else { return self.instructions.run(simd, windows, chunks) };
        let pitch = windows.pitch;
        assert!(pitch == self.instructions.pitch && (1..pitch).contains(&chunks));
        assert!(windows.memory.len() > (2 * self.planes + kernel.working_planes) * pitch);
        let memory = windows.memory.as_mut_ptr();
        let next = self.planes - windows.first;
        let planes = [windows.first, next, 2 * self.planes].map(|line| memory.wrapping_add(1 + line * pitch).cast());
        // SAFETY: all the planes are in `memory`, with a spare chunk before each and after its `chunks`. A row is at
        // most 16 bytes.
        unsafe { kernel.step(planes, chunks * CHUNK) };
        windows.first = next;
    }
}

#[cfg(test)]
mod tests {
    use glidefield_circuit::{GateSet, Method};

    use super::*;

    #[test(Avx2)]
    fn every_family_gets_machine_code() {
        let shape = WindowShape { stride: 10, rows: 80, count: 1 };
        let margolus = "M0,3,3,9,12,0,7,1,2,8,15,4,4,6,11,5";
        let partitioned = "2PCA4,0,2,4,12,8,5,9,7,1,6,10,11,3,13,14,15";
        for rule in ["345/2/4", "//3", "LifeHistory", "LifeSuper", "LifeInvestigator", "B1/S1LE", margolus, partitioned]
        {
            let Method::Gates(network) = Method::of(&rule.parse().unwrap(), GateSet::Plain, Some(true)) else {
                panic!()
            };
            for set in InstructionSet::available() {
                let program = GateProgram::new(&network, shape, set);
                assert_eq!(program.kernel.is_some(), set.name() != "SSE2", "{rule} on {}", set.name());
            }
        }
    }
}
