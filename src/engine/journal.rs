//! Surviving a fault of the GPU: a copy of the board on the CPU, and a journal of all that has been done since.
//!
//! When the device is lost, drops work or runs out of memory, the CPU takes the copy and replays the journal. Nothing
//! that the GPU held is needed for that, so an edit that it had half made is made exactly once. A forked process, which
//! cannot use its parent's GPU, gets the board in the same way.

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

/// The least time spent stepping between two copies, and that time as a multiple of what a copy takes.
const COPY_GAP: (Duration, u32) = (Duration::from_secs(20), 50);
/// A cautious guess at the bytes of an engine that are copied in a second, until that has been timed.
const COPY_RATE: f64 = 1e9;
/// The bytes of a square of 64 × 64 cells in a copy, and of an entry without its cells.
const BYTES: (u64, u64) = (600, 256);
/// A journal is replaced by a copy once it is larger than both this and the board.
const JOURNAL_BYTES: u64 = 16 << 20;
/// How long a named engine replays before it gives up. The CPU may be hundreds of times slower than the GPU was.
const SALVAGE: Duration = Duration::from_secs(5);

/// What becomes of a board whose GPU has failed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum AfterFault {
    /// It goes on, on the CPU, as if nothing had happened.
    Continue,
    /// The call fails, and so does every later change. It can still be read, at a generation that is known to be right.
    Stop,
}

/// Puts `pattern` on the `gpu` engine, with a journal unless the caller keeps its own.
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
        copy: Some((Pattern::new(pattern.setting.clone(), pattern.body.clone()), None)),
        journal: VecDeque::new(),
        bytes: 0,
        worked: Duration::ZERO,
        copy_time: None,
        fault: None,
        options: options.clone(),
        after,
    }))
}

enum JournalEntry {
    Advance(BigUint),
    Skip(BigUint, BigUint),
    Rule(Rule),
    Edit(Edit),
    Track(Option<Point>),
}

struct Journaled {
    engine: ProcessBound<TrackedEngine>,
    /// That of the board as the caller knows it, which `engine` is behind while it replays.
    setting: Setting,
    /// The copy with its tracked cell and count, until the CPU has taken it.
    copy: Option<(Pattern, Option<(Point, BigUint)>)>,
    /// What has been done since the copy; or after a fault, what has yet to be replayed.
    journal: VecDeque<JournalEntry>,
    /// The size of the journal, and the time that its steps took.
    bytes: u64,
    worked: Duration,
    /// What the last copy took for each byte of the engine.
    copy_time: Option<f64>,
    fault: Option<DeviceError>,
    options: Options,
    after: AfterFault,
}

impl Journaled {
    /// Notes something that has been done to the board.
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
        self.bytes += blocks * BYTES.0 + BYTES.1;
        self.journal.push_back(entry);
    }

    /// Replaces the copy and the journal by a new copy, if that is due and there is room for both copies.
    fn keep_up(&mut self) -> Result<(), EngineError> {
        let (bytes, size) =
            (self.engine.memory(), self.engine.footprint() * BYTES.0 * self.setting.rule.planes() as u64);
        let cost = Duration::from_secs_f64(bytes as f64 * self.copy_time.unwrap_or(1.0 / COPY_RATE));
        let due = self.worked > COPY_GAP.0.max(cost * COPY_GAP.1) || self.bytes > JOURNAL_BYTES.max(size);
        if !due
            || self.fault.is_some()
            || !Allowance::new(EngineKind::Simd, &Options::default()).permits(3 * u128::from(size))
        {
            return Ok(());
        }
        let began = Instant::now();
        (self.bytes, self.worked) = (0, Duration::ZERO);
        match self.take_copy() {
            Err(EngineError::Device(DeviceError::OutOfMemory)) => {
                log::info!("the GPU has no room to copy the board out")
            }
            copied => copied?,
        }
        self.copy_time = Some(began.elapsed().as_secs_f64() / bytes as f64);
        Ok(())
    }

    fn take_copy(&mut self) -> Result<(), EngineError> {
        let pattern = Pattern::new(self.setting.clone(), self.engine.snapshot()?);
        self.copy = Some((pattern, self.engine.count()?));
        self.journal.clear();
        Ok(())
    }

    /// Gives the copy to the CPU. If that cannot hold it, the GPU's error stands.
    fn leave_gpu(&mut self, fault: &DeviceError) -> Result<(), EngineError> {
        if *fault == DeviceError::OutOfMemory
            && let Err(error) = self.take_copy()
        {
            log::info!("the board could not be copied off the GPU: {error}");
        }
        let Some((pattern, count)) = &self.copy else { return Ok(()) };
        let (options, from) = (Options { kind: EngineKind::Simd, ..self.options.clone() }, &pattern.setting.generation);
        let opened = super::open(pattern, &options).and_then(|engine| TrackedEngine::resumed(engine, count.clone()));
        let engine = opened.inspect_err(|error| log::error!("the CPU cannot take over: {error}"));
        self.engine = ProcessBound::new(engine.or(Err(fault.clone()))?);
        if self.after == AfterFault::Continue {
            self.options.notify(&format!("{fault}; going on with the CPU, from generation {from}"));
        }
        (self.copy, self.fault) = (None, Some(fault.clone()));
        if self.after == AfterFault::Continue {
            return Ok(());
        }
        if let Err(error) = self.replay(&Budget::lasting(SALVAGE)) {
            log::warn!("the replay on the CPU stopped: {error}");
        }
        self.journal.clear();
        self.setting = self.engine.setting().clone();
        Err(fault.clone().into())
    }

    /// Call before the engine is used. In a forked process the board goes on with the CPU, even if `gpu` was named.
    fn leave_if_forked(&mut self) -> Result<(), EngineError> {
        if self.fault.is_some() || !self.engine.is_inherited() {
            return Ok(());
        }
        self.after = AfterFault::Continue;
        self.leave_gpu(&DeviceError::Forked)
    }

    /// After a fault, works through the journal until `budget` is spent. Returns whether the board has caught up.
    fn replay(&mut self, budget: &Budget) -> Result<bool, EngineError> {
        while let Some(entry) = self.journal.front_mut().filter(|_| self.fault.is_some()) {
            let engine = &mut *self.engine;
            match entry {
                JournalEntry::Advance(left) => {
                    *left -= engine.advance(left, budget)?;
                    if !left.is_zero() && budget.is_spent() {
                        return Ok(false);
                    } else if !left.is_zero() {
                        continue;
                    }
                }
                JournalEntry::Skip(generations, tracked) => engine.skip(generations, tracked),
                JournalEntry::Rule(rule) => engine.set_rule(rule.clone())?,
                JournalEntry::Edit(edit) => engine.edit(edit)?,
                JournalEntry::Track(cell) => self.engine.track(*cell)?,
            }
            self.journal.pop_front();
        }
        Ok(true)
    }

    /// Whether `error` leaves the GPU of no use for this board. A named engine that is refused memory stays as it was.
    fn as_fault(&self, error: &EngineError) -> Option<DeviceError> {
        match error {
            EngineError::Device(DeviceError::OutOfMemory) if self.after == AfterFault::Stop => None,
            EngineError::Device(fault) if self.fault.is_none() => Some(fault.clone()),
            _ => None,
        }
    }

    /// Does `work` on the board as the caller knows it: again on the CPU, if the GPU fails at it.
    fn attempt<T>(&mut self, work: impl Fn(&mut TrackedEngine) -> Result<T, EngineError>) -> Result<T, EngineError> {
        self.leave_if_forked()?;
        self.replay(&Budget::default())?;
        let outcome = work(&mut self.engine);
        let Some(fault) = outcome.as_ref().err().and_then(|error| self.as_fault(error)) else { return outcome };
        self.leave_gpu(&fault)?;
        self.attempt(work)
    }

    /// Steps for a few seconds at most, so that copies can be made between slices. After a fault, the replay comes first.
    fn advance_slice(&mut self, generations: &BigUint, budget: &Budget) -> Result<BigUint, EngineError> {
        self.leave_if_forked()?;
        if !self.replay(budget)? {
            return Ok(BigUint::ZERO);
        }
        let (began, slice) = (Instant::now(), budget.at_most(COPY_GAP.0 / 4));
        match self.keep_up().and_then(|()| self.engine.advance(generations, &slice)) {
            Ok(done) => {
                self.worked += began.elapsed();
                self.record(JournalEntry::Advance(done.clone()));
                Ok(done)
            }
            Err(error) => {
                self.as_fault(&error).map_or(Err(error), |fault| self.leave_gpu(&fault)).map(|()| BigUint::ZERO)
            }
        }
    }

    fn refuse_if_stopped(&self) -> Result<(), EngineError> {
        self.fault.clone().filter(|_| self.after == AfterFault::Stop).map_or(Ok(()), |fault| Err(fault.into()))
    }

    fn change(
        &mut self,
        entry: JournalEntry,
        work: impl Fn(&mut TrackedEngine) -> Result<(), EngineError>,
    ) -> Result<(), EngineError> {
        self.refuse_if_stopped()?;
        self.leave_if_forked()?;
        if let Err(error) = self.keep_up() {
            self.as_fault(&error).map_or(Err(error), |fault| self.leave_gpu(&fault))?;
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
        self.refuse_if_stopped().map(|()| done)
    }

    fn skip(&mut self, generations: &BigUint, tracked: &BigUint) {
        let entry = JournalEntry::Skip(generations.clone(), tracked.clone());
        if self.fault.is_some() && !self.journal.is_empty() {
            self.setting.generation += generations;
            return self.journal.push_back(entry);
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

    fn snapshot(&mut self) -> Result<Body, EngineError> {
        match self.attempt(|engine| engine.snapshot()) {
            // A board that cannot be copied out is as good as lost.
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
