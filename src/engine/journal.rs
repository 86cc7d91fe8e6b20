//! Surviving a fault of the GPU, by checkpoint and replay: a copy of the board is kept on the CPU, with a journal of
//! all that has been done since.
//!
//! The invariant is that the checkpoint, with the journal's entries applied in order, is the board that the caller
//! knows. An entry is recorded only after its operation has succeeded, and consecutive steps merge into one entry. A
//! new checkpoint empties the journal. It is taken when the journal has grown large, or when enough time has been spent
//! stepping that the copy costs little in comparison, and only if there is memory for it.
//!
//! When the device is lost, drops work or runs out of memory, the `simd` engine opens the checkpoint and replays the
//! journal. Nothing that the GPU held is needed for that, so an edit that the GPU had half made is made exactly once. A
//! forked process, which cannot use its parent's GPU, gets the board in the same way.
//!
//! [`AfterFault`] says what follows. Under `auto` the run goes on, and the replay is spread over the budgets of later
//! calls. If the user named the `gpu` engine, the replay gets a few seconds, and the error is reported.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use glidefield_device::DeviceError;
use glidefield_model::{Body, Bounds, Cells, Pattern, Point, Rule, Setting};
use glidefield_process::machine::ProcessBound;
use num_bigint::BigUint;
use num_traits::Zero;

use super::memory::Allowance;
use super::tracked::TrackedEngine;
use super::{Budget, Edit, Engine, EngineError, EngineKind, Options, Sample, View};

/// The least time spent stepping between two checkpoints (copies of the GPU's board in main memory).
const MIN_CHECKPOINT_GAP: Duration = Duration::from_secs(20);
/// The time spent stepping between two copies of the board is at least this many times what a copy takes.
const CHECKPOINT_COST_MULTIPLE: u32 = 50;
/// A cautious guess at how fast a board is copied off the GPU, in bytes a second. It is used until a copy is timed.
const COPY_RATE: f64 = 1e9;
/// The estimated bytes that one block of 64 × 64 cells takes, in a copy of the board or in a recorded edit.
const SQUARE_BYTES: u64 = 600;
/// The bytes of a journal entry without its cells.
const ENTRY_BYTES: u64 = 256;
/// Once the journal of changes takes more bytes than both this and the board, a new copy of the board replaces it.
const JOURNAL_BYTES: u64 = 16 << 20;
/// After a GPU fault when the user chose the `gpu` engine, the longest that the CPU spends redoing the lost work. The
/// CPU may be hundreds of times slower than the GPU was.
const SALVAGE_TIME: Duration = Duration::from_secs(5);

/// What becomes of a board whose GPU has failed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum AfterFault {
    /// The board moves to the CPU, and the run continues with no error.
    Continue,
    /// The call fails, and so does every later change. The board can still be read, at a generation that is known to be
    /// right.
    Stop,
}

/// Puts `pattern` on the `gpu` engine, and wraps that in a journal of changes from which the CPU can recover the board
/// after a GPU fault. `after` says whether the run then continues. An interactive caller keeps its own history, and so
/// gets no journal.
pub(super) fn open_gpu(
    pattern: &Pattern,
    options: &Options,
    after: AfterFault,
) -> Result<Box<dyn Engine>, EngineError> {
    let engine = Box::new(super::gpu::open(pattern, options)?);
    if options.interactive {
        return Ok(engine);
    }
    Ok(Box::new(Journaled {
        setting: pattern.setting.clone(),
        engine: ProcessBound::new(TrackedEngine::new(engine)),
        checkpoint: Some(Checkpoint {
            pattern: Pattern::new(pattern.setting.clone(), pattern.body.clone()),
            count: None,
        }),
        journal: VecDeque::new(),
        bytes: 0,
        stepping_time: Duration::ZERO,
        copy_seconds_per_byte: None,
        fault: None,
        options: options.clone(),
        after,
    }))
}

/// A copy of the board in the CPU's memory.
struct Checkpoint {
    pattern: Pattern,
    /// The tracked cell and the number of generations in which it has been live, if a cell is tracked.
    count: Option<(Point, BigUint)>,
}

/// One change to the board, named after the method of [`Engine`] that made it.
enum JournalEntry {
    Advance(BigUint),
    Skip { generations: BigUint, tracked: BigUint },
    Rule(Rule),
    Edit(Edit),
    Track(Option<Point>),
}

/// The `gpu` engine with its checkpoint and journal, or the `simd` engine that has taken over from it.
struct Journaled {
    engine: ProcessBound<TrackedEngine>,
    /// The setting of the board as the caller knows it. During a replay, `engine` is behind this.
    setting: Setting,
    /// The last copy of the board in main memory. `None` once the CPU has taken over from the GPU.
    checkpoint: Option<Checkpoint>,
    /// The changes made since the last copy of the board. After a GPU fault, the changes that have yet to be replayed.
    journal: VecDeque<JournalEntry>,
    /// The estimated size of `journal`, in bytes.
    bytes: u64,
    /// The time spent stepping since the board was last copied.
    stepping_time: Duration,
    /// The seconds that the last copy of the board took, per byte of the engine's memory. `None` before the first copy.
    copy_seconds_per_byte: Option<f64>,
    /// Why the board left the GPU, if it has.
    fault: Option<DeviceError>,
    options: Options,
    after: AfterFault,
}

impl Journaled {
    /// Appends a change that has succeeded to the journal, merging consecutive steps into one entry, and updates the
    /// cached setting. After a GPU fault the board is on the CPU, and nothing is appended.
    fn record(&mut self, entry: JournalEntry) {
        self.setting = self.engine.setting().clone();
        if self.fault.is_some() {
            return;
        }
        if let (Some(JournalEntry::Advance(earlier)), JournalEntry::Advance(more)) = (self.journal.back_mut(), &entry) {
            *earlier += more;
            return;
        }
        let blocks =
            if let JournalEntry::Edit(Edit::Paint { cells, .. }) = &entry { cells.block_count() as u64 } else { 0 };
        self.bytes += blocks * SQUARE_BYTES + ENTRY_BYTES;
        self.journal.push_back(entry);
    }

    /// Copies the board off the GPU as a new recovery point, if enough time has been spent stepping or the journal of
    /// changes has grown too large. Does nothing after a GPU fault, or unless the old and the new copy fit in memory
    /// together.
    fn checkpoint_if_due(&mut self) -> Result<(), EngineError> {
        let bytes = self.engine.memory();
        let size = self.engine.footprint() * SQUARE_BYTES * self.setting.rule.planes() as u64;
        let cost = Duration::from_secs_f64(bytes as f64 * self.copy_seconds_per_byte.unwrap_or(1.0 / COPY_RATE));
        let due = self.stepping_time > MIN_CHECKPOINT_GAP.max(cost * CHECKPOINT_COST_MULTIPLE)
            || self.bytes > JOURNAL_BYTES.max(size);
        if !due
            || self.fault.is_some()
            || !Allowance::new(EngineKind::Simd, &Options::default()).permits(3 * u128::from(size))
        {
            return Ok(());
        }
        let began = Instant::now();
        self.bytes = 0;
        self.stepping_time = Duration::ZERO;
        match self.take_checkpoint() {
            Err(EngineError::Device(DeviceError::OutOfMemory)) => {
                log::info!("the GPU has no room to copy the board out")
            }
            copied => copied?,
        }
        self.copy_seconds_per_byte = Some(began.elapsed().as_secs_f64() / bytes as f64);
        Ok(())
    }

    /// Copies the board into main memory as the new recovery point, and empties the journal of changes.
    fn take_checkpoint(&mut self) -> Result<(), EngineError> {
        let pattern = Pattern::new(self.setting.clone(), self.engine.snapshot()?);
        self.checkpoint = Some(Checkpoint { pattern, count: self.engine.count()? });
        self.journal.clear();
        Ok(())
    }

    /// Recovers from a GPU `fault` by opening the last copy of the board on the `simd` engine. If the run is to
    /// continue, this returns `Ok`, and later calls replay the journal of changes. If the run is to stop, this replays
    /// for a few seconds and returns `fault`. It also returns `fault` if the CPU cannot hold the board.
    fn leave_gpu(&mut self, fault: &DeviceError) -> Result<(), EngineError> {
        if *fault == DeviceError::OutOfMemory
            && let Err(error) = self.take_checkpoint()
        {
            log::info!("the board could not be copied off the GPU: {error}");
        }
        let Some(Checkpoint { pattern, count }) = &self.checkpoint else { return Ok(()) };
        let options = Options { kind: EngineKind::Simd, ..self.options.clone() };
        let from = &pattern.setting.generation;
        let opened = super::open(pattern, &options).and_then(|engine| TrackedEngine::resumed(engine, count.clone()));
        let engine = opened.inspect_err(|error| log::error!("the CPU cannot take over: {error}"));
        self.engine = ProcessBound::new(engine.or(Err(fault.clone()))?);
        if self.after == AfterFault::Continue {
            self.options.notify(&format!("{fault}; going on with the CPU, from generation {from}"));
        }
        self.checkpoint = None;
        self.fault = Some(fault.clone());
        if self.after == AfterFault::Continue {
            return Ok(());
        }
        if let Err(error) = self.replay(&Budget::lasting(SALVAGE_TIME)) {
            log::warn!("the replay on the CPU stopped: {error}");
        }
        self.journal.clear();
        self.setting = self.engine.setting().clone();
        Err(fault.clone().into())
    }

    /// Moves the board to the CPU if this process was forked from the one that opened the GPU, even if the user chose
    /// the `gpu` engine. Call this before each use of the engine.
    fn leave_if_forked(&mut self) -> Result<(), EngineError> {
        if self.fault.is_some() || !self.engine.is_inherited() {
            return Ok(());
        }
        self.after = AfterFault::Continue;
        self.leave_gpu(&DeviceError::Forked)
    }

    /// After a GPU fault, redoes the journal's recorded changes on the CPU until `budget` runs out. Returns whether the
    /// board is up to date, as it always is if there was no fault.
    fn replay(&mut self, budget: &Budget) -> Result<bool, EngineError> {
        if self.fault.is_none() {
            return Ok(true);
        }
        while let Some(entry) = self.journal.front_mut() {
            let engine = &mut *self.engine;
            match entry {
                JournalEntry::Advance(left) => {
                    *left -= engine.advance(left, budget)?;
                    if !left.is_zero() {
                        if budget.is_spent() {
                            return Ok(false);
                        }
                        continue;
                    }
                }
                JournalEntry::Skip { generations, tracked } => engine.skip(generations, tracked),
                JournalEntry::Rule(rule) => engine.set_rule(rule.clone())?,
                JournalEntry::Edit(edit) => engine.edit(edit)?,
                JournalEntry::Track(cell) => self.engine.track(*cell)?,
            }
            self.journal.pop_front();
        }
        Ok(true)
    }

    /// The device error inside `error`, if it means that the board must leave the GPU, and otherwise `None`. When the
    /// user chose the `gpu` engine, running out of memory does not count, and the board stays as it was.
    fn as_fault(&self, error: &EngineError) -> Option<DeviceError> {
        match error {
            EngineError::Device(DeviceError::OutOfMemory) if self.after == AfterFault::Stop => None,
            EngineError::Device(fault) if self.fault.is_none() => Some(fault.clone()),
            _ => None,
        }
    }

    /// Runs `work` on the engine, after any pending recovery has brought the board up to date. If the GPU fails during
    /// `work`, this moves the board to the CPU and runs `work` again there, unless the run is to stop at a fault.
    fn attempt<T>(&mut self, work: impl Fn(&mut TrackedEngine) -> Result<T, EngineError>) -> Result<T, EngineError> {
        self.leave_if_forked()?;
        self.replay(&Budget::default())?;
        let outcome = work(&mut self.engine);
        let Some(fault) = outcome.as_ref().err().and_then(|error| self.as_fault(error)) else { return outcome };
        self.leave_gpu(&fault)?;
        self.attempt(work)
    }

    /// Steps by up to `generations`, and returns how many were done. It stops after a few seconds, so that the board
    /// can be copied between calls. After a GPU fault it first replays the journal of changes, and returns 0 until that
    /// is finished.
    fn advance_slice(&mut self, generations: &BigUint, budget: &Budget) -> Result<BigUint, EngineError> {
        self.leave_if_forked()?;
        if !self.replay(budget)? {
            return Ok(BigUint::ZERO);
        }
        let began = Instant::now();
        let slice = budget.at_most(MIN_CHECKPOINT_GAP / 4);
        match self.checkpoint_if_due().and_then(|()| self.engine.advance(generations, &slice)) {
            Ok(done) => {
                self.stepping_time += began.elapsed();
                self.record(JournalEntry::Advance(done.clone()));
                Ok(done)
            }
            Err(error) => {
                self.recover_from(error)?;
                Ok(BigUint::ZERO)
            }
        }
    }

    /// Moves the board to the CPU if `error` is a fault of the GPU. Any other error is returned as it is.
    fn recover_from(&mut self, error: EngineError) -> Result<(), EngineError> {
        match self.as_fault(&error) {
            Some(fault) => self.leave_gpu(&fault),
            None => Err(error),
        }
    }

    /// Returns the GPU's earlier fault as an error, if there was one and this board is set to stop after a fault.
    fn refuse_if_stopped(&self) -> Result<(), EngineError> {
        if self.after == AfterFault::Stop
            && let Some(fault) = &self.fault
        {
            return Err(fault.clone().into());
        }
        Ok(())
    }

    /// Changes the board by running `work`, and records `entry` in the recovery journal once that has succeeded.
    fn change(
        &mut self,
        entry: JournalEntry,
        work: impl Fn(&mut TrackedEngine) -> Result<(), EngineError>,
    ) -> Result<(), EngineError> {
        self.refuse_if_stopped()?;
        self.leave_if_forked()?;
        if let Err(error) = self.checkpoint_if_due() {
            self.recover_from(error)?;
        }
        self.attempt(work)?;
        self.record(entry);
        Ok(())
    }
}

impl Engine for Journaled {
    fn kind(&self) -> EngineKind {
        if self.after == AfterFault::Stop { EngineKind::Gpu } else { self.engine.kind() }
    }

    fn setting(&self) -> &Setting {
        &self.setting
    }

    fn advance(&mut self, generations: &BigUint, budget: &Budget) -> Result<BigUint, EngineError> {
        self.refuse_if_stopped()?;
        let done = budget.spend_on(generations, |left| self.advance_slice(left, budget))?;
        self.refuse_if_stopped()?;
        Ok(done)
    }

    /// Adds `generations` to the generation number without stepping, and `tracked` to the tracked cell's count of live
    /// generations. The jump is recorded in the journal, from which the board is recovered after a GPU fault.
    fn skip(&mut self, generations: &BigUint, tracked: &BigUint) {
        let entry = JournalEntry::Skip { generations: generations.clone(), tracked: tracked.clone() };
        // After a GPU fault, the recorded changes are still being replayed on the CPU. So queue this jump of the
        // generation number behind the changes that remain to be replayed.
        if self.fault.is_some() && !self.journal.is_empty() {
            self.setting.skip(generations);
            self.journal.push_back(entry);
            return;
        }
        self.engine.skip(generations, tracked);
        self.record(entry);
    }

    fn set_rule(&mut self, rule: Rule) -> Result<(), EngineError> {
        self.change(JournalEntry::Rule(rule.clone()), |engine| engine.set_rule(rule.clone()))
    }

    fn edit(&mut self, edit: &Edit) -> Result<(), EngineError> {
        self.change(JournalEntry::Edit(edit.clone()), |engine| engine.edit(edit))
    }

    fn track(&mut self, cell: Option<Point>) -> Result<(), EngineError> {
        self.change(JournalEntry::Track(cell), |engine| engine.track(cell))
    }

    fn differing(&mut self) -> Result<BigUint, EngineError> {
        self.attempt(|engine| engine.differing())
    }

    fn odd(&mut self) -> Result<BigUint, EngineError> {
        self.attempt(|engine| engine.odd())
    }

    fn bounds(&mut self) -> Result<Option<Bounds>, EngineError> {
        self.attempt(|engine| engine.bounds())
    }

    /// Copies all the cells to main memory. If the GPU has no memory for that, the board moves to the CPU, and the
    /// error is still returned.
    fn snapshot(&mut self) -> Result<Body, EngineError> {
        match self.attempt(|engine| engine.snapshot()) {
            // If the GPU has no memory left to copy the board to the CPU, the board is as good as lost. So treat
            // running out of memory here as a failure of the GPU.
            Err(EngineError::Device(fault @ DeviceError::OutOfMemory)) if self.fault.is_none() => {
                self.leave_gpu(&fault).and(Err(fault.into()))
            }
            outcome => outcome,
        }
    }

    fn read(&mut self, area: &Bounds) -> Result<Cells, EngineError> {
        self.attempt(|engine| engine.read(area))
    }

    fn sample(&mut self, view: &View) -> Result<Sample, EngineError> {
        self.attempt(|engine| engine.sample(view).and_then(|sample| engine.finish().map(|()| sample)))
    }

    fn tracked(&mut self) -> Result<Option<BigUint>, EngineError> {
        self.attempt(|engine| Ok(engine.count()?.map(|(_, count)| count)))
    }

    fn finish(&mut self) -> Result<(), EngineError> {
        self.attempt(|engine| engine.finish())
    }

    fn may_repeat(&self) -> bool {
        self.engine.may_repeat()
    }

    fn is_compiling(&self) -> bool {
        self.engine.is_compiling() || (self.fault.is_some() && !self.journal.is_empty())
    }

    fn memory(&self) -> u64 {
        self.engine.memory()
    }

    fn footprint(&self) -> u64 {
        self.engine.footprint()
    }
}
