//! The age, activity and envelope of each cell, accumulated on the GPU from a sample of every generation.
//!
//! They are kept for one region, which grows with the pattern up to [`Trails::SIDE`] and then stays around a focus.
//!
//! A texel holds the past of one cell. Each generation, one render pass reads the past so far and a sample of the
//! board, and writes the next past into a second texture; the two then swap (ping-pong). The bounds of the pattern are
//! checked only every few generations, so the region keeps a margin for the distance that cells can travel between
//! checks.

use std::collections::VecDeque;

use glidefield_device::{Gpu, Submission, plain_texture, render_pipeline};
use glidefield_engine::{Budget, Engine, EngineError, View};
use glidefield_model::{BigPoint, Bounds};
use num_bigint::{BigInt, BigUint};
use num_traits::ToPrimitive;

use super::pass::Drawing;
use super::{OverlayTexture, Renderer, Style};

/// The parameters for one update of the cells' history, laid out as `TrailStep` in `shaders/trails.wgsl`.
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
struct TrailStep {
    moved: [i32; 2],
    inverted: u32,
    generations: u32,
}

/// About how far cells can travel between two checks of the pattern's bounds.
const TRAVEL: u32 = 32;
/// How many updates of the cells' age and activity may be queued on the GPU before the CPU waits. With no queue, a slow
/// display would allow only one generation a frame.
const MOST_IN_FLIGHT: usize = 8;

/// How often the pattern's bounds are checked.
struct Stride {
    generations: u32,
    /// The farthest, in cells, that the pattern can spread between two checks of its bounds.
    travel: u32,
}

/// How many generations may pass between checks of the pattern's bounds, so that cells spread about `TRAVEL` cells
/// under the engine's rule, and how far they can really spread. It is at least one generation.
fn stride(engine: &dyn Engine) -> Stride {
    let reach = engine.setting().rule.reach()[0];
    let generations = (TRAVEL / reach).max(1);
    Stride { generations, travel: generations * reach }
}

/// The two ping-pong textures for the cells' history: each update reads `past`, writes `spare`, and swaps them.
struct TrailTextures {
    past: OverlayTexture,
    /// The texture into which the cells' age and activity for the next generation are written.
    spare: wgpu::Texture,
}

/// The history of each cell in one region of a board, kept on the GPU: its age, its recent activity, and whether it was
/// ever live. The colourings other than `Plain` are drawn from it.
pub struct Trails {
    gpu: Gpu,
    pipeline: wgpu::RenderPipeline,
    textures: Option<TrailTextures>,
    /// The generations since the pattern's bounds were last checked.
    since_bounds_check: u32,
    in_flight: VecDeque<Submission>,
    /// The cell on which the record of cells' age and activity is centred, when the pattern is too large to record
    /// whole.
    pub focus: BigPoint,
}

impl Trails {
    /// The longest side, in cells, of the region in which each cell's age and activity are recorded. Every generation
    /// costs a render pass over that region.
    pub const SIDE: u32 = 2048;

    /// Compiles the shader that records cells' history, and starts with no history and the focus at the origin. Call
    /// [`Self::record`] to record the first board.
    pub fn new(gpu: &Gpu) -> Self {
        let module = gpu.device.create_shader_module(wgpu::ShaderModuleDescriptor {
            label: Some("trails"),
            source: wgpu::ShaderSource::Wgsl(glidefield_shaders::Shader::new("trails").link().into()),
        });
        let pipeline = render_pipeline(&gpu.device, (&module, "accumulate"), None, &[], Renderer::RGBA.into());
        Self {
            gpu: gpu.clone(),
            pipeline,
            textures: None,
            since_bounds_check: 0,
            in_flight: VecDeque::new(),
            focus: BigPoint::default(),
        }
    }

    /// Discards the recorded history of every cell.
    pub fn clear(&mut self) {
        self.textures = None;
    }

    /// Steps `engine` by up to `generations`, one at a time, and adds each generation to the cells' history. Stops
    /// early when `budget` is spent. Returns the generations that were run.
    pub fn advance(
        &mut self,
        engine: &mut dyn Engine,
        generations: &BigUint,
        budget: &Budget,
    ) -> Result<BigUint, EngineError> {
        let mut done = BigUint::ZERO;
        let one = BigUint::from(1u8);
        while done < *generations {
            if engine.advance(&one, budget)? == one {
                done += 1u8;
                // Update the record of each cell's age and activity. `true` says that a generation has passed, so the
                // cells age.
                self.record(engine, true)?;
            }
            if budget.is_spent() {
                break;
            }
        }
        Ok(done)
    }

    /// Adds the engine's present board to the history (age, activity, ever live) of each cell, by one render pass.
    /// `stepped` is true if one generation has passed since the last call, and false if the board is new or was edited,
    /// so that no cell ages. It waits for the GPU only if too many passes are queued.
    pub fn record(&mut self, engine: &mut dyn Engine, stepped: bool) -> Result<(), EngineError> {
        self.since_bounds_check += 1;
        let view = match &self.textures {
            Some(TrailTextures { past, .. }) if stepped && self.since_bounds_check < stride(engine).generations => {
                past.view.clone()
            }
            _ => self.region(engine)?,
        };
        let size = [view.width, view.height];
        let fresh = || self.gpu.allocating(|_| Renderer::target(&self.gpu, size, Renderer::RGBA));
        let (earlier, next) = match self.textures.take() {
            Some(TrailTextures { past, spare }) if [spare.width(), spare.height()] == size => (past, spare),
            Some(TrailTextures { past, .. }) => (past, fresh()?),
            None => (OverlayTexture { view: view.clone(), texture: fresh()? }, fresh()?),
        };
        let cells = OverlayTexture::of(&self.gpu, &view, &engine.sample(&view)?);
        // How far the recorded region of the board has moved along one axis, in cells. A move too large for 16 bits
        // becomes `i16::MAX`, at which the old and new regions do not overlap either.
        let moved = |to: &BigInt, from: &BigInt| (to - from).to_i16().unwrap_or(i16::MAX).into();
        let parameters = TrailStep {
            moved: [moved(&view.origin.x, &earlier.view.origin.x), moved(&view.origin.y, &earlier.view.origin.y)],
            inverted: Style::default().inverts(engine.setting()).into(),
            generations: stepped.into(),
        };
        let layout = self.pipeline.get_bind_group_layout(0);
        let mut encoder = self.gpu.device.create_command_encoder(&Default::default());
        let parameters = bytemuck::bytes_of(&parameters);
        let inputs = [&cells.texture, &earlier.texture];
        Drawing::new(&self.gpu, &self.pipeline, &layout, parameters, &inputs, &[]).cover(&mut encoder, &next);
        self.textures = Some(TrailTextures { past: OverlayTexture { view, texture: next }, spare: earlier.texture });
        // Keep track of the submitted render passes, to limit how many are queued on the GPU. A CPU engine would
        // otherwise queue them without end, and delay the display.
        self.in_flight.push_back(self.gpu.submit(encoder)?);
        if self.in_flight.len() > MOST_IN_FLIGHT
            && let Some(oldest) = self.in_flight.pop_front()
        {
            return Ok(self.gpu.wait(&oldest)?);
        }
        Ok(self.gpu.check()?)
    }

    /// Copies the cells' history into a new texture, which later generations do not change. `None` if nothing has been
    /// recorded, or if the device has failed.
    pub fn copy(&self) -> Option<OverlayTexture> {
        let OverlayTexture { view, texture } = &self.textures.as_ref()?.past;
        let descriptor =
            plain_texture("picture", [view.width, view.height], Renderer::RGBA, wgpu::TextureUsages::COPY_DST);
        let copy = self.gpu.device.create_texture(&descriptor);
        let mut encoder = self.gpu.device.create_command_encoder(&Default::default());
        encoder.copy_texture_to_texture(texture.as_image_copy(), copy.as_image_copy(), texture.size());
        // Submit the copy, and drop any error: the GPU device records its failure, and the next call that checks the
        // device reports the failure.
        self.gpu.submit(encoder).ok()?;
        Some(OverlayTexture { view: view.clone(), texture: copy })
    }

    /// Chooses the region in which to record history, and restarts the count of generations since the last choice. It
    /// is the whole of a finite board. Otherwise it covers the region so far and all that the pattern can reach before
    /// the next choice. A side longer than `SIDE` is cut down to that, around `focus`.
    fn region(&mut self, engine: &mut dyn Engine) -> Result<View, EngineError> {
        self.since_bounds_check = 0;
        let topology = engine.setting().topology;
        let kept = self.textures.as_ref().map(|textures| textures.past.view.area());
        // `travel` is the farthest, in cells, that the pattern can spread between two choices of the recorded region.
        let travel = stride(engine).travel;
        let area = if topology.is_finite() {
            Bounds::from(topology.extent())
        } else {
            match (engine.bounds()?, kept) {
                (Some(bounds), Some(kept)) if kept.encloses(&bounds.grown(travel)) => kept,
                (Some(bounds), Some(kept)) => kept.union(&bounds.grown(3 * travel)),
                (Some(bounds), None) => bounds.grown(2 * travel),
                (None, kept) => kept.unwrap_or_else(|| Bounds::spanning(&self.focus, &self.focus)),
            }
        };
        let around = |start: &BigInt, length: &BigUint, focus: &BigInt| match length.to_u32() {
            Some(length) if length <= Self::SIDE => (start.clone(), length),
            _ => {
                let last = start + BigInt::from(length - Self::SIDE);
                ((focus - Self::SIDE / 2).clamp(start.clone(), last), Self::SIDE)
            }
        };
        let (x, width) = around(&area.x, &area.width, &self.focus.x);
        let (y, height) = around(&area.y, &area.height, &self.focus.y);
        Ok(View { origin: BigPoint { x, y }, shift: 0, width, height })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn structures_are_laid_out_as_in_the_shader() {
        let source = glidefield_shaders::Shader::new("trails").link();
        glidefield_testing::assert_layout!(&source, "TrailStep", TrailStep { moved, inverted, generations });
    }
}
