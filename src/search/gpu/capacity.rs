//! The GPU's buffers, and how many soups they can take.

use bytemuck::{bytes_of, cast_slice};
use glidefield_device::{Gpu, bind, buffer};
use glidefield_engine::{Allowance, EngineError, Options, check_gpu_budget};
use wgpu::{BindingResource, Buffer, BufferUsages};

use super::layout::{
    ACROSS, FALLBACK_REASONS, GROUP, PASSES, SOUP_BYTES, STROKES_AT, SearchParams, SearchReport, SeedStroke,
    ShapeRecord, SoupEnding,
};
use super::{Stage, kernels, seeds};

/// The stride in bytes between the uniform parameters of successive dispatches: the largest alignment that a device may
/// ask of a dynamic offset.
pub(super) const PARAMS_BYTES: u32 = size_of::<SearchParams>() as u32;
/// The most soups that run at once on a discrete GPU, which needs some 200,000 tiles (of 24 × 24 cells) in each step to
/// be busy.
const MOST_SLOTS_DISCRETE: u64 = 1 << 15;
/// The most soups that run at once on an adapter that is not a discrete GPU.
const MOST_SLOTS_OTHERWISE: u64 = 1 << 12;
/// A short search gets four slots (each is room for one running soup) for each of its soups, up to this many slots.
const FEW_SLOTS: u64 = 512;
/// The GPU's buffers always have room for at least this many running soups.
const LEAST_SLOTS: u64 = 64;
/// The tiles (of 24 × 24 cells) that the shared pool has for each soup that may run at once.
const TILES_A_SLOT: u64 = 64;
/// The bytes of one tile: two copies of 24 rows, one to read and one to write, with four bytes for each row.
const TILE_BYTES: u64 = 2 * 24 * 4;
/// The bytes of one soup's directory, which has a word for each position of its board that may hold a tile.
const DIRECTORY_BYTES: u64 = 4 * (ACROSS * ACROSS) as u64;
/// The 32-bit words that the shader's `Lists` buffer has for each tile of the pool.
const LIST_WORDS_A_TILE: u64 = 6;
/// The counters at the start of the shader's `Lists` buffer: one of the changing tiles for each of the `PASSES`
/// stepping dispatches, and one of the free tiles.
const LIST_HEADER_WORDS: u64 = PASSES as u64 + 1;

/// The sizes in bytes of the storage buffers for running `slots` soups at once, in the order of their bindings. The
/// first is the pool of tiles. `strokes` is the table that maps a soup's hash to cells, which one buffer holds.
fn buffer_sizes(slots: u64, strokes: &[SeedStroke]) -> [u64; 6] {
    let tiles = slots * TILES_A_SLOT;
    let lists = 4 * (LIST_WORDS_A_TILE * tiles + LIST_HEADER_WORDS);
    let known = STROKES_AT + size_of_val(strokes) as u64;
    let records = (size_of::<SoupEnding>() + size_of::<ShapeRecord>()) as u64;
    let report = size_of::<SearchReport>() as u64 + slots * records;
    [tiles * TILE_BYTES, slots * DIRECTORY_BYTES, slots * SOUP_BYTES, lists, known, report]
}

/// Chooses how many soups to run at once, for a search of `soups` in all, and halves that number until its storage
/// buffers can be allocated. Returns the number and the buffers. `strokes` is the table that maps a soup's hash to
/// cells. It is an error if even the smallest buffers do not fit.
fn allocate(
    gpu: &Gpu,
    soups: u64,
    strokes: &[SeedStroke],
    options: &Options,
) -> Result<(u64, [Buffer; 6]), EngineError> {
    let sizes = |slots: u64| buffer_sizes(slots, strokes);
    let limits = gpu.device.limits();
    let allowance = Allowance::on_gpu(options, gpu.is_discrete());
    let needed = |slots: u64| u128::from(sizes(slots).iter().sum::<u64>());
    let largest = limits.max_buffer_size.min(limits.max_storage_buffer_binding_size);
    // Choose how many running soups (random starting patterns) to make room for. All soups share one pool of tiles of
    // cells, and a few soups may need far more than their share, so a short search gets spare room. Among many soups
    // the demand evens out, and unused room costs time.
    let most = if gpu.is_discrete() { MOST_SLOTS_DISCRETE } else { MOST_SLOTS_OTHERWISE };
    let usual = most.min(soups.saturating_mul(4).clamp(LEAST_SLOTS, FEW_SLOTS).max(soups / 4));
    let mut slots = options.tuning.soups_in_flight.unwrap_or(usual).max(LEAST_SLOTS).next_power_of_two();
    allowance.check(needed(LEAST_SLOTS))?;
    let free = check_gpu_budget(gpu, needed(LEAST_SLOTS), 0)?;
    let fits =
        |slots: u64| allowance.permits(needed(slots)) && needed(slots) <= free.into() && sizes(slots)[0] <= largest;
    loop {
        if slots == LEAST_SLOTS || fits(slots) {
            match gpu.allocating(|device| sizes(slots).map(|size| buffer(device, size, BufferUsages::STORAGE))) {
                Err(glidefield_device::DeviceError::OutOfMemory) if slots > LEAST_SLOTS => {}
                buffers => return Ok((slots, buffers?)),
            }
        }
        slots /= 2;
    }
}

/// The GPU buffers of a soup search, and how many soups and tiles they have room for.
pub(super) struct SearchCapacity {
    /// The most soups that run at once.
    pub(crate) slots: u32,
    /// The tiles (of 24 × 24 cells) in the pool that all soups share.
    pub tiles: u32,
    /// The shader invocations that step tiles, for each running soup. A software adapter gets few, since it runs an
    /// idle invocation for as long as a busy one.
    steppers: u32,
    pub known: Buffer,
    pub report: Buffer,
    pub(crate) bindings: wgpu::BindGroup,
    /// How many soups have ended for each of the [`FALLBACK_REASONS`], for the log.
    pub(crate) fallback_reasons: [u64; FALLBACK_REASONS.len()],
}

impl SearchCapacity {
    /// Allocates and initialises the GPU's buffers for a search of `soups` soups, to run as many at once as is useful
    /// and fits in memory. `seed` is the start of each soup's text, and `strokes` is the table that maps a soup's hash
    /// to cells.
    pub(super) fn new(
        gpu: &Gpu,
        soups: u64,
        seed: &str,
        strokes: &[SeedStroke],
        options: &Options,
    ) -> Result<Self, EngineError> {
        let (slots, buffers) = allocate(gpu, soups, strokes, options)?;
        // Some of the search's shaders have an invocation for each tile of cells, all in one dispatch. So the GPU's
        // largest dispatch limits the number of tiles.
        let most_tiles = u64::from(gpu.device.limits().max_compute_workgroups_per_dimension) * u64::from(GROUP);
        let tiles = (slots * TILES_A_SLOT).min(most_tiles) as u32;
        let slots = slots as u32;
        let (params_buffer, bindings) = gpu.allocating(|device| {
            let params_buffer = buffer(device, (PASSES * PARAMS_BYTES).into(), BufferUsages::UNIFORM);
            let params = wgpu::BufferBinding { buffer: &params_buffer, offset: 0, size: wgpu::BufferSize::new(16) };
            let all =
                [BindingResource::Buffer(params)].into_iter().chain(buffers.iter().map(Buffer::as_entire_binding));
            (params_buffer.clone(), bind(device, &kernels::bindings(device), all))
        })?;
        let [.., lists, known, report] = buffers;
        let params: Vec<SearchParams> =
            (0..PASSES).map(|step| SearchParams { step, slots, tiles, padding: [0; 61] }).collect();
        // The initial contents of the shader's `Lists` buffer: a zero count of changing tiles for each step, the count
        // of free tiles, and their indices. Every tile is free but tile 0, which stays empty.
        let free: Vec<u32> = [0; PASSES as usize].into_iter().chain([tiles - 1]).chain(1..tiles).collect();
        let hashing = seeds::hashing(seed, strokes);
        let mut encoder = gpu.device.create_command_encoder(&Default::default());
        for (bytes, target, offset) in [
            (cast_slice(&params), &params_buffer, 0),
            (cast_slice(&free), &lists, 0),
            (bytes_of(&hashing), &known, 0),
            (cast_slice(strokes), &known, STROKES_AT),
        ] {
            encoder.copy_buffer_to_buffer(&gpu.source(bytes)?, 0, target, offset, None);
        }
        gpu.wait(&gpu.submit(encoder)?)?;
        let steppers = if gpu.is_software() { 1 } else { 8 };
        Ok(Self { slots, tiles, steppers, known, report, bindings, fallback_reasons: Default::default() })
    }

    /// How many new soups the GPU may begin, when `running` soups are on it and `free_tiles` of its pool of tiles are
    /// unused. A third of the pool is left for the running soups to grow into. An idle GPU may always begin one.
    pub(crate) fn admits(&self, running: u32, free_tiles: u32) -> u32 {
        let by_tiles = free_tiles.saturating_sub(self.tiles / 3) / (3 * TILES_A_SLOT as u32);
        (self.slots - running).min(by_tiles.max(u32::from(running == 0)))
    }

    /// How many workgroups to dispatch for the shader `stage`, while `running` soups are on the GPU.
    pub(super) fn groups(&self, stage: Stage, running: u32) -> u32 {
        // `self.slots` is the most soups (random starting patterns) that run at once, and `self.tiles` is the size of
        // their shared pool of tiles.
        let invocations = match stage {
            // Each invocation of the stepping shader loops over tiles, so there need not be an invocation for each
            // tile. `self.steppers` is the stepping invocations for each running soup.
            Stage::Step => self.steppers * running.max(GROUP / 4),
            Stage::Seed | Stage::Look | Stage::End => self.slots,
            Stage::Trace | Stage::Islands | Stage::Clusters | Stage::Release => {
                self.tiles.min(running.max(1) * (ACROSS * ACROSS) as u32).max(self.slots)
            }
        };
        invocations.div_ceil(GROUP)
    }
}
