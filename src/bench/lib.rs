//! Benchmarks: named workloads, timed on each engine and on the other programs that are installed.
//!
//! An engine is timed only while it steps, never while it loads or compiles. All that finish a workload must reach the
//! same count.

#[cfg(test)]
#[macro_use]
extern crate glidefield_testing;
#[cfg(test)]
use glidefield_testing::main;

mod peers;
#[cfg(test)]
mod tests;
mod tuning;
mod workloads;

use std::time::{Duration, Instant};

use glidefield_device::Gpu;
use glidefield_engine::{self as engine, Budget, Cancel, Engine, EngineError, EngineKind, Options, RuleKernel};
use glidefield_vector::InstructionSet;
use num_bigint::BigUint;
use num_traits::ToPrimitive;
pub(crate) use peers::Peer;
pub use tuning::{ShapeTrial, gpu_rate, saved_shapes, tune, tuning_path};
pub use workloads::{Folders, Workload, golly_hashlife_folder, named_workloads};

/// One of our engines, or another program, that a benchmark can time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WorkloadRunner {
    /// One of our engines, on all the threads that the options allow.
    Engine(EngineKind),
    /// The `gpu` engine with its generic kernel, which reads the rule from a uniform buffer. The engine normally uses
    /// that kernel only until the rule's own has been compiled.
    GpuUniform,
    /// The `simd` engine on one thread.
    SimdAlone,
    /// The `hashlife` engine on one thread.
    HashLifeAlone,
    /// The reader of RLE, on the board at the start. It steps nothing.
    Reader,
    /// Another program, which runs in a process of its own.
    Peer(Peer),
}

impl WorkloadRunner {
    /// The runners that are worth timing, ours first. The `reference` engine is not among them.
    pub const ALL: [Self; 13] = [
        Self::Engine(EngineKind::Auto),
        Self::Engine(EngineKind::Gpu),
        Self::GpuUniform,
        Self::Engine(EngineKind::Simd),
        Self::SimdAlone,
        Self::Engine(EngineKind::HashLife),
        Self::HashLifeAlone,
        Self::Reader,
        Self::Peer(Peer::QuickLife),
        Self::Peer(Peer::HashLife),
        Self::Peer(Peer::Range),
        Self::Peer(Peer::Lifelib),
        Self::Peer(Peer::StreamLife),
    ];

    /// The name of this engine or program in `bench --only` and in the results.
    pub fn name(self) -> &'static str {
        match self {
            Self::Engine(kind) => kind.name(),
            Self::GpuUniform => "gpu-uniform",
            Self::SimdAlone => "simd-1-thread",
            Self::HashLifeAlone => "hashlife-1-thread",
            Self::Reader => "reader",
            Self::Peer(peer) => peer.name(),
        }
    }
}

/// The result of timing one engine or program on one benchmark.
#[derive(Clone, Debug)]
pub enum RunnerOutcome {
    /// The engine or program stepped all of the benchmark's generations.
    Finished {
        /// The time of the stepping alone.
        time: Duration,
        /// The number of cells that differ from the background (empty space) at the end. Every engine and program must
        /// reach the same number.
        differing: BigUint,
    },
    /// The run was stopped at the time limit, or was cancelled.
    TimedOut,
    /// The engine or program is not installed, or cannot run this benchmark, for the reason given.
    Unavailable(String),
}

/// The resources and limits under which every engine and program is timed.
#[derive(Clone)]
pub struct Conditions {
    /// The resources for our engines. The kind of engine is overridden for each run, and other programs, such as Golly,
    /// are given only the memory limit.
    pub options: Options,
    /// The most stepping time for one run.
    pub limit: Duration,
    /// Stops a run before its time limit.
    pub cancel: Cancel,
}

/// The most times that a short benchmark is run, by our engines or by other programs. The best time counts.
const MAX_REPEATS: u32 = 5;
/// A benchmark is not repeated again once its runs have taken this long in all.
const MAX_REPEAT_TIME: Duration = Duration::from_secs(1);

/// The memory limit in bytes for `hashlife`, `auto` and other programs, unless the user sets one.
const HASH_MEMORY: u64 = 2000 << 20;

impl Conditions {
    /// Times `runner`, an engine or another program, on `workload`. A short run is repeated, and the best time counts.
    /// If any repeat times out or fails, that outcome is returned.
    pub fn measure(&self, workload: &Workload, runner: WorkloadRunner) -> RunnerOutcome {
        let mut best: Option<(Duration, BigUint)> = None;
        let mut total = Duration::ZERO;
        for _ in 0..MAX_REPEATS {
            match self.run_once(workload, runner) {
                RunnerOutcome::Finished { time, differing } => {
                    total += time;
                    if best.as_ref().is_none_or(|(best_time, _)| time <= *best_time) {
                        best = Some((time, differing));
                    }
                }
                other => return other,
            }
            if total > MAX_REPEAT_TIME {
                break;
            }
        }
        best.map_or(RunnerOutcome::TimedOut, |(time, differing)| RunnerOutcome::Finished { time, differing })
    }

    /// Times `runner`, an engine or another program, on `workload` once, with the engine options that the runner stands
    /// for. An engine's error becomes `Unavailable`.
    fn run_once(&self, workload: &Workload, runner: WorkloadRunner) -> RunnerOutcome {
        match (runner == WorkloadRunner::Reader, workload.runners.contains(&WorkloadRunner::Reader)) {
            (true, false) => return RunnerOutcome::Unavailable("the workload is one of stepping".into()),
            (false, true) => return RunnerOutcome::Unavailable("the workload is one of reading".into()),
            _ => {}
        }
        let memory = self.options.memory.unwrap_or(HASH_MEMORY);
        let mut options = self.options.clone();
        options.tuning.rule_kernel = RuleKernel::Compiled;
        match runner {
            WorkloadRunner::Peer(peer) => return peer.run(workload, memory, self.limit, &self.cancel),
            WorkloadRunner::Reader => {
                return time_reading(workload).unwrap_or_else(|error| RunnerOutcome::Unavailable(error.to_string()));
            }
            WorkloadRunner::Engine(kind @ (EngineKind::HashLife | EngineKind::Auto)) => {
                options.kind = kind;
                options.memory = Some(memory);
            }
            WorkloadRunner::Engine(kind) => options.kind = kind,
            WorkloadRunner::GpuUniform => {
                options.kind = EngineKind::Gpu;
                options.tuning.rule_kernel = RuleKernel::General;
            }
            WorkloadRunner::SimdAlone => {
                options.kind = EngineKind::Simd;
                options.threads = Some(1);
            }
            WorkloadRunner::HashLifeAlone => {
                options.kind = EngineKind::HashLife;
                options.memory = Some(memory);
                options.threads = Some(1);
            }
        }
        self.step(workload, &options).unwrap_or_else(|error| RunnerOutcome::Unavailable(error.to_string()))
    }

    /// Opens an engine with `options`, steps the workload's warm-up generations, and then times the rest, up to the
    /// time limit.
    fn step(&self, workload: &Workload, options: &Options) -> Result<RunnerOutcome, EngineError> {
        let open = |options: &Options| engine::open_with(&workload.pattern, workload.soup, options);
        let mut engine = open(options)?;
        if engine.kind() == EngineKind::Gpu {
            // Step once and then open the engine afresh, so that compiling is not timed: some GPU drivers compile a
            // kernel only when it first runs.
            engine::advance_by(&mut *engine, 1u8)?;
            drop(engine);
            engine = open(options)?;
        }
        engine::advance_by(&mut *engine, workload.warm_up)?;
        let budget = Budget::lasting(self.limit).cancelled_by(&self.cancel);
        let Timed { generations, time } = time_steps(&mut *engine, &workload.generations, &budget)?;
        if generations < workload.generations {
            return Ok(RunnerOutcome::TimedOut);
        }
        Ok(RunnerOutcome::Finished { time, differing: engine.differing()? })
    }
}

/// Writes the board of `workload` as RLE in memory, and times reading that.
fn time_reading(workload: &Workload) -> Result<RunnerOutcome, Box<dyn std::error::Error>> {
    let text = glidefield_format::to_rle(&workload.pattern)?;
    let started = Instant::now();
    let loaded = glidefield_format::read_bytes(text.as_bytes(), &workload.name)?;
    Ok(RunnerOutcome::Finished { time: started.elapsed(), differing: loaded.pattern.body.count() })
}

/// Generations that have been stepped, and the time that they took.
#[derive(Default)]
pub struct Timed {
    /// The generations that were stepped: fewer than were asked for, if time ran out or the run was cancelled.
    pub generations: BigUint,
    /// The time on the clock, which includes the wait for the engine to finish.
    pub time: Duration,
}

impl Timed {
    /// Generations a second.
    pub fn rate(&self) -> f64 {
        self.generations.to_f64().unwrap_or(f64::INFINITY) / self.time.as_secs_f64()
    }
}

/// Steps `engine` by `generations`, or until `budget` (a time limit and a cancel flag) runs out, and waits for the
/// engine to finish. Returns the generations that were stepped, and the time that they took.
pub fn time_steps(engine: &mut dyn Engine, generations: &BigUint, budget: &Budget) -> Result<Timed, EngineError> {
    let started = Instant::now();
    // Call the engine's `advance` directly, and not through a `LongRun`. A `LongRun` may skip generations once the
    // board repeats, and the time measured would then not be the time of stepping.
    let mut left = generations.clone();
    while left != BigUint::ZERO && !budget.is_spent() {
        left -= engine.advance(&left, budget)?;
    }
    engine.finish()?;
    Ok(Timed { generations: generations - left, time: started.elapsed() })
}

/// The CPU and graphics adapter that a benchmark was measured on.
pub struct Hardware {
    /// The processor's brand name, or "unknown CPU".
    pub cpu: String,
    /// The threads that an engine works on: one a core, unless the options allow fewer.
    pub threads: usize,
    /// The name of the vector instructions in use, such as "AVX2".
    pub instructions: &'static str,
    /// The graphics adapter's name, and whether it is emulated on the CPU. `None` if there is no adapter.
    pub adapter: Option<(String, bool)>,
}

impl Hardware {
    /// Describes this machine's CPU, the threads that `options` allow, and the graphics adapter in `options`, if any.
    pub fn of(options: &Options) -> Self {
        let brand = || {
            let mut system = sysinfo::System::new().ok()?;
            system.refresh_cpu_list(sysinfo::CpuRefreshKind::nothing());
            Some(system.cpus().first()?.brand().trim().to_owned())
        };
        Self {
            cpu: brand().unwrap_or_else(|| "unknown CPU".into()),
            threads: glidefield_process::machine::threads(options.threads),
            instructions: InstructionSet::best().name(),
            adapter: options.gpu.as_ref().map(|gpu: &Gpu| (gpu.name(), gpu.is_software())),
        }
    }
}
