//! Timing a soup search on the adapter and on `simd`, and comparing their censuses.
//!
//! Each engine runs the same search in stretches, called legs, for as long as its time allows. Each leg ends at four
//! times as many soups as the last. An engine's speed is that of its last leg, and the censuses are compared after
//! every leg that both engines ran.

use std::time::{Duration, Instant};

use glidefield_engine::Cancel;
use glidefield_model::Rule;
use glidefield_search::{Census, Results, Search, Searcher, Shard, Symmetry};

use super::finding::{Comparison, Speeds, Unit};
use super::steps::{EnginePair, StepError};

/// The number of soups (random starting patterns) in the first timed part of a search. It is enough for every GPU
/// kernel to have work: a few soups have clusters of cells to name, or are handed back to the CPU.
const FIRST_LEG: u64 = 1024;

/// The result of one leg (separately timed part) of a soup search.
pub(crate) struct TimedSearch {
    /// The count of each kind of object, from the start of the search to the end of this timed part.
    census: Census,
    soups_a_second: f64,
}

/// Empty results for a search of 2^40 random soups under Conway's rule, which is long enough to be given the GPU's full
/// capacity.
fn endless_search() -> Results {
    let search = Search { rule: Rule::CONWAY, seed: "doctor".into(), symmetry: Symmetry::default(), soups: 1 << 40 };
    Results::new(search, Shard::WHOLE)
}

/// Runs a soup search in legs (separately timed parts), each of which brings the total to four times as many soups. The
/// first always runs, and more follow while they should end within `limit`. Returns each leg's speed and object counts.
/// Being cancelled is an error.
fn run_legs(searcher: &mut Searcher, limit: Duration, cancel: &Cancel) -> Result<Vec<TimedSearch>, StepError> {
    let mut results = endless_search();
    results.search.soups = FIRST_LEG;
    let mut legs = Vec::new();
    let began = Instant::now();
    loop {
        let soups = results.remaining();
        let leg_began = Instant::now();
        while results.remaining() > 0 {
            searcher.round(&mut results, cancel)?;
            if cancel.is_cancelled() {
                return Err("it was stopped".into());
            }
        }
        let time = leg_began.elapsed();
        legs.push(TimedSearch { census: results.census.clone(), soups_a_second: soups as f64 / time.as_secs_f64() });
        if began.elapsed() + 4 * time > limit {
            return Ok(legs);
        }
        results.search.soups *= 4;
    }
}

/// Runs the test's soup search on the CPU for about `limit`, and returns the speed and object counts of each timed
/// part.
pub(crate) fn run_on_cpu(engines: &EnginePair, limit: Duration) -> Result<Vec<TimedSearch>, StepError> {
    run_legs(&mut Searcher::new(&endless_search().search, &engines.on_cpu)?, limit, &engines.cancel)
}

/// Runs the test's soup search on the GPU for about `limit`, and compares its speed and object counts with `cpu_legs`,
/// the timed parts of the same search on the CPU. It fails if the GPU failed, or left over half the soups to the CPU.
pub(crate) fn compare(
    engines: &EnginePair,
    cpu_legs: &[TimedSearch],
    limit: Duration,
) -> Result<Comparison, StepError> {
    let endless = endless_search();
    let mut searcher = Searcher::new(&endless.search, &engines.on_gpu)?;
    searcher.seek_gpu(&endless, &engines.cancel)?;
    let gpu_legs = run_legs(&mut searcher, limit, &engines.cancel)?;
    let (Some(on_gpu), Some(on_cpu)) = (gpu_legs.last(), cpu_legs.last()) else { unreachable!("there is a first leg") };

    // Make sure that the GPU really ran the soups (random starting patterns). A search falls back on the CPU if the GPU
    // fails or can finish no soup, and equal object counts would then say nothing of the GPU kernels.
    engines.gpu.check()?;
    let in_flight = searcher.soups_in_flight().ok_or("the search gave up the GPU")?;
    let soups = on_gpu.census.soups;
    if searcher.on_gpu() < soups / 2 {
        return Err(format!("the GPU counted only {} of {soups} soups itself", searcher.on_gpu()).into());
    }
    Ok(Comparison {
        size: format!("{soups} soups, up to {in_flight} at once"),
        speeds: vec![Speeds { unit: Unit::Soups, gpu: on_gpu.soups_a_second, cpu: on_cpu.soups_a_second }],
        results_agree: gpu_legs.iter().zip(cpu_legs).all(|(gpu, cpu)| gpu.census == cpu.census),
        is_software: engines.gpu.is_software(),
    })
}

/// Whether a short soup search counts the same objects on the GPU as on the CPU. The time limit of zero makes each run
/// only its first, smallest batch of soups.
pub(crate) fn check(engines: &EnginePair) -> Result<bool, StepError> {
    let cpu_legs = run_on_cpu(engines, Duration::ZERO)?;
    Ok(compare(engines, &cpu_legs, Duration::ZERO)?.results_agree)
}
