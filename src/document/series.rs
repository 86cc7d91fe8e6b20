//! The population over time, for the graph.

use std::io::{self, Write};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use glidefield_model::Setting;
use num_bigint::{BigInt, BigUint};
use num_traits::ToPrimitive;

#[derive(Debug)]
struct DataPoint {
    /// The engine's count of steps, which rises even while the board runs backwards.
    step: BigUint,
    generation: BigInt,
    /// The number of live cells, or `None` if there are infinitely many.
    population: Option<BigUint>,
    /// The number of cells that differ from the background (the state of empty space).
    differing: BigUint,
}

/// The readings of the population graph, in the order of the history. Clones share the same list.
#[derive(Clone, Debug, Default)]
pub struct Series(Arc<Mutex<Vec<DataPoint>>>);

impl Series {
    /// When the graph has this many readings, every second reading is dropped, so that a long run takes no more memory.
    const MOST_READINGS: usize = 1 << 15;

    fn readings(&self) -> MutexGuard<'_, Vec<DataPoint>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn clear(&self) {
        self.readings().clear();
    }

    /// Drops the readings that are later than this count of steps.
    pub(super) fn forget_after(&self, step: &BigUint) {
        let mut readings = self.readings();
        let kept = readings.partition_point(|reading| reading.step <= *step);
        readings.truncate(kept);
    }

    /// Stores the population of the generation in `setting`, in place of any earlier reading of that generation.
    /// `differing` is the number of cells that differ from the background. `counted` is that number less the dead cells
    /// that only carry a mark, as under a History rule. A graph that has `MOST_READINGS` readings first drops every
    /// second reading.
    pub(super) fn record(&self, setting: &Setting, counted: &BigUint, differing: BigUint) {
        let mut readings = self.readings();
        if readings.len() >= Self::MOST_READINGS {
            *readings = readings.drain(..).step_by(2).collect();
        }
        let reading = DataPoint {
            step: setting.generation.clone(),
            generation: setting.signed_generation(),
            population: setting.population(counted),
            differing,
        };
        match readings.binary_search_by(|other| other.step.cmp(&reading.step)) {
            Ok(at) => readings[at] = reading,
            Err(at) => readings.insert(at, reading),
        }
    }

    /// Thins the readings to about `most` points of `[generation, population]`, for plotting. Where the population is
    /// infinite, the number of cells that differ from the background is given instead.
    pub fn points(&self, most: usize) -> Vec<[f64; 2]> {
        let readings = self.readings();
        let point = |reading: &DataPoint| {
            let count = reading.population.as_ref().unwrap_or(&reading.differing);
            [reading.generation.to_f64(), count.to_f64()].map(|number| number.unwrap_or(0.0).clamp(-1e300, 1e300))
        };
        // From each run of consecutive readings, keep those of least and greatest population, so that no peak is lost.
        let extremes = |stretch: &[DataPoint]| {
            let mut points: Vec<[f64; 2]> = stretch.iter().map(point).collect();
            points.sort_by(|a, b| a[1].total_cmp(&b[1]));
            points.drain(1..points.len().max(2) - 1);
            points.sort_by(|a, b| a[0].total_cmp(&b[0]));
            points
        };
        readings.chunks((2 * readings.len()).div_ceil(most).max(1)).flat_map(extremes).collect()
    }

    /// Writes every reading as a row of CSV: the generation, the population, and the number of cells that differ from
    /// the background. An infinite population is an empty field.
    pub(super) fn write_csv(&self, out: &mut dyn Write) -> io::Result<()> {
        let row = |DataPoint { generation, population, differing, .. }: &DataPoint| {
            format!("{generation},{},{differing}\n", population.as_ref().map(BigUint::to_string).unwrap_or_default())
        };
        let rows: String = self.readings().iter().map(row).collect();
        write!(out, "generation,population,differing\n{rows}")
    }
}
