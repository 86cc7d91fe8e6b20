//! The population over time, for the graph.

use std::io::{self, Write};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use glidefield_model::Setting;
use num_bigint::BigUint;
use num_traits::ToPrimitive;

#[derive(Debug)]
struct DataPoint {
    generation: BigUint,
    population: Option<BigUint>,
    differing: BigUint,
}

/// The generations that have been counted, in order. Clones share them.
#[derive(Clone, Debug, Default)]
pub struct Series(Arc<Mutex<Vec<DataPoint>>>);

impl Series {
    /// Past this many readings every other one is dropped, so that a long run takes no more memory.
    const MOST_READINGS: usize = 1 << 15;

    fn readings(&self) -> MutexGuard<'_, Vec<DataPoint>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn clear(&self) {
        self.readings().clear();
    }

    /// Drops the readings that are later than `generation`.
    pub(super) fn forget_after(&self, generation: &BigUint) {
        let mut readings = self.readings();
        let kept = readings.partition_point(|reading| reading.generation <= *generation);
        readings.truncate(kept);
    }

    /// Adds a reading, in place of any other of that generation. `counted` leaves out the cells that are only marks.
    pub(super) fn record(&self, setting: &Setting, counted: &BigUint, differing: BigUint) {
        let mut readings = self.readings();
        if readings.len() >= Self::MOST_READINGS {
            *readings = readings.drain(..).step_by(2).collect();
        }
        let reading =
            DataPoint { generation: setting.generation.clone(), population: setting.population(counted), differing };
        match readings.binary_search_by(|other| other.generation.cmp(&reading.generation)) {
            Ok(at) => readings[at] = reading,
            Err(at) => readings.insert(at, reading),
        }
    }

    /// About `most` points of generation and count, which is of the differing cells where the population is infinite.
    pub fn points(&self, most: usize) -> Vec<[f64; 2]> {
        let readings = self.readings();
        let point = |reading: &DataPoint| {
            let count = reading.population.as_ref().unwrap_or(&reading.differing);
            [&reading.generation, count].map(|number| number.to_f64().unwrap_or(0.0).min(1e300))
        };
        // Each stretch gives its least and greatest, so that no peak is lost.
        let extremes = |stretch: &[DataPoint]| {
            let mut points: Vec<[f64; 2]> = stretch.iter().map(point).collect();
            points.sort_by(|a, b| a[1].total_cmp(&b[1]));
            points.drain(1..points.len().max(2) - 1);
            points.sort_by(|a, b| a[0].total_cmp(&b[0]));
            points
        };
        readings.chunks((2 * readings.len()).div_ceil(most).max(1)).flat_map(extremes).collect()
    }

    /// Writes every reading. An infinite population is an empty field.
    pub(super) fn write_csv(&self, out: &mut dyn Write) -> io::Result<()> {
        let row = |DataPoint { generation, population, differing }: &DataPoint| {
            format!("{generation},{},{differing}\n", population.as_ref().map(BigUint::to_string).unwrap_or_default())
        };
        let rows: String = self.readings().iter().map(row).collect();
        write!(out, "generation,population,differing\n{rows}")
    }
}
