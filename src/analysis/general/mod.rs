//! The arena for a rule of any family whose empty space stays empty.
//!
//! It makes the proof that `ash.rs` explains, on a [`StateField`], with a [`StateCatalogue`] of known clusters. The
//! catalogue only saves work, and never changes an answer. So a run depends on its pattern alone, and not on the
//! patterns before it.
//!
//! A proof is tried when the population repeats, and at each doubling of the generation from [`FIRST_FORCED_PROOF`].
//! Proofs that fail are retried with exponential backoff.

mod catalogue;
mod field;
mod separation;
mod stepper;

use std::sync::Arc;

use glidefield_engine::Cancel;
use glidefield_model::{Rule, Tiling};
use glidefield_vector::InstructionSet;

use self::catalogue::StateCatalogue;
use self::field::StateField;
use self::stepper::TileStepper;
use super::ash::clusters;
use super::cell::StateCell;
use super::kernel::PASS;
use super::{AnyArena, Ash, Fate, LONGEST_SHIP, PeriodicCluster, Placed, series, shape};

/// The generations between samples of the population.
const SAMPLE: u64 = PASS as u64;
/// The longest period that is noticed in the population, in samples.
const LONGEST_RHYTHM: usize = 1024;
/// The population is taken to be periodic once it has repeated for this many samples.
const STEADY_SAMPLES: usize = 3;
/// The most generations that a proof watches, and so the longest period of an object.
const LONGEST_SPAN: u64 = 4096;
/// Unless the population's own period is longer, a proof watches for at most the pattern's age divided by this. In a
/// longer time, the paths of spaceships that drift apart would still overlap.
const AGE_PER_SPAN: u64 = 8;
/// Nor does it watch for more generations than this divided by the population, which bounds the envelope's memory.
const MOST_TRACED_CELLS: u64 = 1 << 22;
/// Each failed proof doubles the wait for the next one, and the generations that it watches, up to this many times.
const MAX_BACKOFF_DOUBLINGS: u32 = 16;
/// A mix of oscillators can have a common period too long to detect. So a proof is also tried when no period is seen:
/// at this generation, and at each doubling of it.
const FIRST_FORCED_PROOF: u64 = 3072;
/// No proof is forced on a pattern of more cells than this.
const FORCED_PROOF_MAX_CELLS: u64 = 16_384;
/// The most generations for which the envelope is recorded before the cells that are to be proved are taken. A spark
/// that stands apart from its spaceship is then joined to it by the cells that it came from.
const LONGEST_LEAD: u64 = 64;

/// An unbounded plane that runs a small pattern until the pattern is proved to have settled, under any rule that
/// [has a census](super::has_census).
pub struct GeneralArena {
    field: StateField,
    catalogue: StateCatalogue,
    range: i64,
    tiling: Tiling,
    heeds_generation: bool,
    /// The population in every fourth generation since the pattern was loaded.
    populations: Vec<u64>,
    /// The population is not tested for a period before this generation.
    next_test: u64,
    /// How many proofs have failed since the population was last seen not to repeat.
    failed_proofs: u32,
    next_forced_proof: u64,
}

impl GeneralArena {
    /// An empty plane under `rule`, stepped with the given SIMD `instructions`. If `starts_odd`, the rule steps the
    /// arena's generation 0 as an odd one.
    pub fn new(rule: &Rule, starts_odd: bool, instructions: InstructionSet) -> Self {
        let stepper = Arc::new(TileStepper::new(rule, starts_odd, instructions));
        Self {
            field: StateField::new(Arc::clone(&stepper)),
            range: stepper.range,
            catalogue: StateCatalogue::new(rule, stepper),
            tiling: rule.tiling(),
            heeds_generation: rule.heeds_generation(),
            populations: Vec::new(),
            next_test: 0,
            failed_proofs: 0,
            next_forced_proof: FIRST_FORCED_PROOF,
        }
    }

    /// The repeating cluster that the sorted `cells` of an even generation make when alone, or `None` if they do not
    /// repeat within `limit` generations. Under a rule that steps odd generations differently, its period is even.
    pub fn study_for(&mut self, cells: &[StateCell], limit: u64) -> Option<Arc<PeriodicCluster>> {
        let mut cells = cells.to_vec();
        shape::normalise_on(self.tiling, &mut cells);
        self.catalogue.study(&cells, limit)
    }

    /// Steps by `generations`, and samples the population on the way.
    fn advance(&mut self, generations: u64) {
        let end = self.field.generation() + generations;
        while self.field.generation() < end {
            let now = self.field.generation();
            self.field.advance((SAMPLE - now % SAMPLE).min(end - now));
            if self.field.generation().is_multiple_of(SAMPLE) {
                self.populations.push(self.field.population());
            }
        }
    }

    /// Decides whether to try now to prove that the pattern has settled, and returns how many generations the proof
    /// should watch.
    fn due_proof_span(&mut self) -> Option<u64> {
        let now = self.field.generation();
        let affordable = MOST_TRACED_CELLS / self.field.population().max(1);
        let patient = (now / AGE_PER_SPAN).min(affordable).next_multiple_of(SAMPLE).min(LONGEST_SPAN);
        if now >= self.next_forced_proof {
            self.next_forced_proof = self.next_forced_proof.saturating_mul(2);
            return (self.field.population() <= FORCED_PROOF_MAX_CELLS).then_some(patient);
        }
        if now < self.next_test {
            return None;
        }
        // A test takes longer as the series grows, so the tests come further apart.
        self.next_test = now + now / 32;
        let Some(samples) = series::rhythm(&self.populations, LONGEST_RHYTHM, STEADY_SAMPLES) else {
            self.failed_proofs = 0;
            return None;
        };
        // The cells may take several times as long to repeat as the population does.
        let period = samples as u64 * SAMPLE;
        Some((period << self.failed_proofs).min(patient).max(period))
    }

    /// Records the envelope for `lead` generations, and then tries to prove that the pattern has settled into objects
    /// that repeat within `span` more.
    fn prove_after(&mut self, lead: u64, span: u64) -> Option<Ash> {
        self.field.start_trace();
        self.advance(lead);
        // The catalogue knows clusters only as they are in even generations.
        if self.heeds_generation {
            self.advance(self.field.generation() % 2);
        }
        let (cells, since) = self.moment();
        self.advance(span);
        let mut parts = clusters(cells, self.field.end_trace(), self.range);
        // A small cluster is the quickest to show that the proof fails.
        parts.sort_by_key(Vec::len);
        let mut bodies = Vec::new();
        for mut cells in parts {
            let corner = shape::normalise_on(self.tiling, &mut cells);
            bodies.push(Placed { body: self.catalogue.study(&cells, span)?, corner, since });
        }
        Ash::of(bodies, since, span)
    }
}

impl AnyArena for GeneralArena {
    type Cell = StateCell;

    fn range(&self) -> i64 {
        self.range
    }

    fn load(&mut self, cells: &[StateCell], generation: u64) {
        self.field.load(cells, generation);
        self.populations.clear();
        self.next_test = 0;
        self.failed_proofs = 0;
        let multiple = generation.div_ceil(FIRST_FORCED_PROOF).next_power_of_two();
        self.next_forced_proof = FIRST_FORCED_PROOF.saturating_mul(multiple);
    }

    fn population(&self) -> u64 {
        self.field.population()
    }

    fn moment(&self) -> (Vec<StateCell>, u64) {
        (self.field.sorted(), self.field.generation())
    }

    fn settle(&mut self, last: u64, cancel: &Cancel) -> Fate {
        while self.field.generation() < last {
            self.advance(SAMPLE);
            if cancel.is_cancelled() {
                return Fate::Cancelled;
            }
            if self.field.population() == 0 {
                return Ash::of(Vec::new(), self.field.generation(), 0).map_or(Fate::Active, Fate::Settled);
            }
            let Some(span) = self.due_proof_span() else { continue };
            let lead = if self.failed_proofs == 0 { 0 } else { span.min(LONGEST_LEAD) };
            if self.field.generation() + lead + span > last {
                continue;
            }
            if let Some(ash) = self.prove_after(lead, span) {
                return Fate::Settled(ash);
            }
            let now = self.field.generation();
            self.next_test = now + (SAMPLE << self.failed_proofs).min(now / 2);
            self.failed_proofs = (self.failed_proofs + 1).min(MAX_BACKOFF_DOUBLINGS);
        }
        Fate::Active
    }

    /// The pattern is also stepped for a while first, so the ash may date from a later generation than the present one.
    fn prove(&mut self, span: u64) -> Option<Ash> {
        let span = span.next_multiple_of(2);
        self.prove_after(span.min(LONGEST_LEAD), span)
    }

    fn run_to(&mut self, generation: u64) {
        self.advance(generation.saturating_sub(self.field.generation()));
    }

    fn stepped(&mut self, cells: &[StateCell], generation: u64) -> Vec<StateCell> {
        self.catalogue.stepped(cells, generation)
    }

    fn study(&mut self, cells: &[StateCell]) -> Option<Arc<PeriodicCluster>> {
        self.study_for(cells, LONGEST_SHIP)
    }

    fn objects_in(&mut self, placed: &Placed) -> Option<Vec<Placed>> {
        self.catalogue.parts(placed)
    }

    fn parts_after(&mut self, span: u64) -> Vec<Vec<StateCell>> {
        self.field.start_trace();
        self.advance(span);
        clusters(self.field.sorted(), self.field.end_trace(), self.range)
    }

    fn populations(&mut self, start: &[StateCell], skipped: u64) -> impl Iterator<Item = u64> {
        self.load(start, 0);
        self.field.advance(skipped);
        std::iter::repeat_with(move || {
            let population = self.field.population();
            self.field.advance(SAMPLE);
            population
        })
    }
}
