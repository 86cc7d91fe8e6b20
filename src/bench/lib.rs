//! Benchmarks: named workloads, timed on each engine and on the other programs that are installed.
//!
//! Only stepping is timed, never loading or compiling. All that finish a workload must reach the same count.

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
use glidefield_engine::gpu::RuleKernel;
use glidefield_engine::{self as engine, Budget, Cancel, Engine, EngineError, EngineKind, Options};
use glidefield_vector::InstructionSet;
use num_bigint::BigUint;
use num_traits::ToPrimitive;
pub(crate) use peers::Peer;
pub use tuning::{ShapeTrial, gpu_rate, saved_shapes, tune, tuning_path};
pub use workloads::{Workload, golly_hashlife_folder, named_workloads};

/// Something that can run a workload.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WorkloadRunner {
    /// One of our engines, on all the threads that the options allow.
    Engine(EngineKind),
    /// The `gpu` engine through the rule uniform, as it runs until a rule has been compiled.
    GpuUniform,
    /// The `simd` engine on one thread.
    SimdAlone,
    /// The `hashlife` engine on one thread.
    HashLifeAlone,
    /// Another program, which runs in a process of its own.
    Peer(Peer),
}

impl WorkloadRunner {
    /// The runners that are worth timing, ours first. The `reference` engine is not among them.
    pub const ALL: [Self; 11] = [
        Self::Engine(EngineKind::Auto),
        Self::Engine(EngineKind::Gpu),
        Self::GpuUniform,
        Self::Engine(EngineKind::Simd),
        Self::SimdAlone,
        Self::Engine(EngineKind::HashLife),
        Self::HashLifeAlone,
        Self::Peer(Peer::QuickLife),
        Self::Peer(Peer::HashLife),
        Self::Peer(Peer::Range),
        Self::Peer(Peer::Lifelib),
    ];

    /// What it is called on the command line and in the results.
    pub fn name(self) -> &'static str {
        match self {
            Self::Engine(kind) => kind.name(),
            Self::GpuUniform => "gpu-uniform",
            Self::SimdAlone => "simd-1-thread",
            Self::HashLifeAlone => "hashlife-1-thread",
            Self::Peer(peer) => peer.name(),
        }
    }
}

/// How a runner fared.
#[derive(Clone, Debug)]
pub enum RunnerOutcome {
    /// It stepped all of the workload's generations.
    Finished {
        /// The time of the stepping alone.
        time: Duration,
        /// The cells that differ from the background at the end. All runners must agree on it.
        differing: BigUint,
    },
    /// It was stopped at the time limit.
    TimedOut,
    /// It is not installed, or cannot do this.
    Unavailable(String),
}

/// The conditions that every runner gets.
#[derive(Clone)]
pub struct Conditions {
    /// The resources for our engines. Each runner sets its own engine, and a peer takes only the memory.
    pub options: Options,
    /// The most stepping time for one run.
    pub limit: Duration,
    /// Stops a run before its time limit.
    pub cancel: Cancel,
}

/// Short runs are repeated, by peers too, up to this many times, and the best counts.
const MAX_REPEATS: u32 = 5;
/// A run is repeated no more once its repeats have taken this long in all.
const MAX_REPEAT_TIME: Duration = Duration::from_secs(1);

/// HashLife's memory, ours and the peers', unless the user sets it.
const HASH_MEMORY: u64 = 2000 << 20;

impl Conditions {
    /// Times `runner` on `workload`. A short run is repeated, and the best time counts.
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

    fn run_once(&self, workload: &Workload, runner: WorkloadRunner) -> RunnerOutcome {
        let memory = self.options.memory.unwrap_or(HASH_MEMORY);
        let mut options = self.options.clone();
        options.tuning.rule_kernel = RuleKernel::Compiled;
        match runner {
            WorkloadRunner::Peer(peer) => return peer.run(workload, memory, self.limit, &self.cancel),
            WorkloadRunner::Engine(kind @ (EngineKind::HashLife | EngineKind::Auto)) => {
                options.kind = kind;
                options.memory = Some(memory);
            }
            WorkloadRunner::Engine(kind) => options.kind = kind,
            WorkloadRunner::GpuUniform => {
                options.kind = EngineKind::Gpu;
                options.tuning.rule_kernel = RuleKernel::Uniform;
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

    fn step(&self, workload: &Workload, options: &Options) -> Result<RunnerOutcome, EngineError> {
        let open = |options: &Options| engine::open_with(&workload.pattern, workload.soup, options);
        let mut engine = open(options)?;
        if engine.kind() == EngineKind::Gpu {
            // This compiles the kernels, which some drivers do only as they first run. Its board is thrown away.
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

/// Generations that have been stepped, and the time that they took.
#[derive(Default)]
pub struct Timed {
    /// Fewer than were asked for, if the budget was spent first.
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

/// Steps by `generations`, or until `budget` is spent, and waits until that has been done.
pub fn time_steps(engine: &mut dyn Engine, generations: &BigUint, budget: &Budget) -> Result<Timed, EngineError> {
    let started = Instant::now();
    // This does not use a `LongRun`, which may skip a cycle, since that would not be stepping.
    let mut left = generations.clone();
    while left != BigUint::ZERO && !budget.is_spent() {
        left -= engine.advance(&left, budget)?;
    }
    engine.finish()?;
    Ok(Timed { generations: generations - left, time: started.elapsed() })
}

/// What the figures were measured on.
pub struct Hardware {
    /// The processor's brand name, or "unknown CPU".
    pub cpu: String,
    /// The threads that an engine works on: one a core, unless the options allow fewer.
    pub threads: usize,
    /// The name of the vector instructions in use, such as "AVX2".
    pub instructions: &'static str,
    /// The adapter's name, and whether it is software.
    pub adapter: Option<(String, bool)>,
}

impl Hardware {
    /// Describes this machine as `options` would use it. There is an adapter only if they hold one.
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
