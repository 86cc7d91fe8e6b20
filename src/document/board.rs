//! A board that can move through its own history: an engine, and the position at which it stands.
//!
//! Every move through time but play is a *trip*: a run, a seek along the timeline, an undo or redo, or a rebuild after
//! the engine was lost. A trip is a queue of steps, each of which restores a checkpoint, applies a change or runs to a
//! generation. `history.rs` plans them, and [`UndoableBoard::travel`] works through them a time slice at a time.
//!
//! Between slices the engine holds exactly the board that `here` names, so a trip can be stopped anywhere. The one
//! exception is a rebuild, which must first restore its checkpoint. A stopped replay gets an undo entry of its own.
//!
//! Checkpoints are spaced by the time spent working, not by generations, because time is what a replay costs.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::{Duration, Instant};

use glidefield_engine::{Board, Budget, Engine, EngineError, EngineKind, LongRun, Options};
use glidefield_model::{Bounds, Setting};
use glidefield_render::Trails;
use num_bigint::{BigInt, BigUint};
use num_traits::{ToPrimitive, Zero};

use crate::change::{Change, Checkpoint};
use crate::error::DocumentError;
use crate::history::{EraState, History, Position, ReplayStep, Revision};
use crate::series::Series;
use crate::status::{About, Activity, ActivityProgress};

/// The least time spent stepping and editing between checkpoints (full copies of the board, from which undo replays).
const CHECKPOINT_GAP: Duration = Duration::from_millis(250);
/// Between two checkpoints (full copies of the board, kept for undo), the time spent stepping and editing is at least
/// this many times the time that a copy takes.
const CHECKPOINT_SHARE: u32 = 30;
/// The least time spent stepping and editing between checkpoints (full copies of the board, kept for undo) on the GPU
/// engine, where each copy must be downloaded to the CPU.
const GPU_CHECKPOINT_GAP: Duration = Duration::from_secs(60);
/// A long replay of history stores a copy of the board this many generations before its target, so that stepping back
/// from the target is quick.
const FOOTHOLD: u32 = 32;
/// The largest board, in bytes, whose population is counted at every generation for the population graph.
const MOST_COUNTED_BYTES: u64 = 1 << 20;
/// The longest run, in generations, in which the population is counted at every generation for the graph.
const MOST_COUNTED_GENERATIONS: u32 = 20_000;
/// Above this many generations a second, play does not stop at each generation to count the population for the graph.
const MOST_COUNTED_RATE: u32 = 1000;
/// The most generations a second whose populations are counted one by one on a GPU. Each count waits for the GPU.
const COUNTED_ON_GPU: u32 = 120;
/// For a run of up to this many generations, the engine is told that a speed of this many generations a second is
/// enough. A longer run asks for full speed.
const FEW_STEPS: u32 = 32;
/// A cautious guess at how fast a board is copied, in bytes a second. It is used until a copy has been timed.
const SNAPSHOT_RATE: f64 = 1e9;
/// The undo list's name for a replay of history that was stopped before it reached its goal.
const STOPPED: &str = "Stopped Replay";

/// A move of the board to another point of its history, while under way: a run forward, a jump to a generation, an
/// undo, a redo, or the recomputing of a lost board.
struct Trip {
    /// The steps of the replay or run that are still to do, the next step first.
    steps: VecDeque<ReplayStep>,
    /// The progress of the first remaining step of this move through history, if that step runs generations and has
    /// begun.
    long_run: Option<LongRun>,
    purpose: StepPurpose,
    goal: Position,
    /// If the board is being recomputed because a GPU fault cut a run short: the generation at which that run was to
    /// end.
    onward: Option<BigUint>,
    /// The generation at which this run or replay starts, from which its progress is measured.
    first_generation: BigUint,
    began: Instant,
}

/// Why the board is moving through time.
#[derive(Clone, Copy, PartialEq)]
enum StepPurpose {
    /// Running forward, which can add new generations to the history.
    Run,
    /// Going to a generation that the history already covers. The string names the move in the undo list.
    Seek(&'static str),
    /// A redo if `forward`, and otherwise an undo.
    Turn { forward: bool },
    /// Computing the present board again from a stored copy in the undo history, after the engine was lost.
    Rebuild,
}

/// Whether the engine's board is small enough for its population to be counted at every generation.
fn is_small(engine: &dyn Engine) -> bool {
    // Estimate the board's size. On a GPU even an empty board takes a whole row of the tile texture, so there allow
    // 1024 bytes for each occupied block of 64 × 64 cells instead.
    let bytes = if engine.kind() == EngineKind::Gpu { engine.footprint() * 1024 } else { engine.memory() };
    bytes <= MOST_COUNTED_BYTES
}

/// The undo list's name for a run.
fn run_label(backwards: bool) -> &'static str {
    if backwards { "Run Backwards" } else { "Run" }
}

/// A board with its undo history, its selection, and any move through time that is under way.
pub(super) struct UndoableBoard {
    /// The board as it is now. Its name and comments are kept in `history` instead, because edits of them can be
    /// undone.
    pub current: Board,
    pub history: History,
    /// The record of each cell's age and past activity, if the user has turned that on.
    pub trails: Option<Trails>,
    /// The population graph, while it is in view. Short runs of a small board add a reading for every generation.
    pub series: Option<Series>,
    pub selection: Option<Bounds>,

    /// The cell state that the user chose to draw with.
    pub pen: u8,
    /// The point of the history that the engine holds now.
    here: Position,
    /// The run, seek, undo, redo or rebuild that is under way, if any.
    trip: Option<Trip>,
    /// The total time spent stepping and editing this board.
    work: Duration,
    /// The total time spent stepping and editing, as it stood when the last checkpoint (full copy of the board) was
    /// stored.
    work_at_checkpoint: Duration,
    /// The bytes of memory taken by the edits recorded since the last checkpoint (full copy of the board).
    changed_bytes: u64,
    /// How long the last copy of the board took, in seconds per byte of the engine's memory.
    snapshot_cost: f64,
}

impl UndoableBoard {
    /// Puts the stored board `first` on an engine, and starts from it an undo history that may take `budget` bytes.
    pub(crate) fn new(first: Checkpoint, about: About, options: &Options, budget: u64) -> Result<Self, EngineError> {
        Ok(Self::holding(first.open(options)?, first, about, options, budget))
    }

    /// Starts an undo history, of at most `budget` bytes, at the checkpoint `first`. `opened` is the board that has
    /// already been built from `first`. Its options are replaced by `options`.
    pub(crate) fn holding(mut opened: Board, first: Checkpoint, about: About, options: &Options, budget: u64) -> Self {
        opened.options = options.clone();
        let history = History::new(first, about, budget);
        Self {
            current: opened,
            here: history.entry().position.clone(),
            history,
            trails: None,
            series: None,
            selection: None,
            pen: 1,
            trip: None,
            work: Duration::ZERO,
            work_at_checkpoint: Duration::ZERO,
            changed_bytes: 0,
            snapshot_cost: 1.0 / SNAPSHOT_RATE,
        }
    }

    pub(crate) fn setting(&self) -> &Setting {
        self.current.engine.setting()
    }

    /// The board's setting with its rule running forwards, whichever way the board last ran.
    pub(crate) fn forward_setting(&self) -> Setting {
        Setting { rule: self.setting().rule.forwards(), ..self.setting().clone() }
    }

    /// The cell state that the brush draws: the user's choice if the rule has that state and more than two, and
    /// otherwise 1.
    pub(crate) fn pen(&self) -> u8 {
        if (usize::from(self.pen) < self.setting().rule.states()) && self.setting().rule.states() > 2 {
            self.pen
        } else {
            1
        }
    }

    pub(crate) fn here(&self) -> &Position {
        &self.here
    }

    pub(crate) fn era_state(&self) -> &EraState {
        self.history.era_state(&self.here)
    }

    /// The facts (latest edit, file of origin) about the board that the user is working on. During a replay they come
    /// from the current undo entry, and not from the earlier boards that the replay passes through.
    pub(crate) fn settled_era_state(&self) -> &EraState {
        self.history.era_state(if self.is_replaying() { &self.history.entry().position } else { &self.here })
    }

    /// Identifies the latest edit of the cells and of the name and comments, to tell saved work from unsaved.
    pub(crate) fn revision(&self) -> Revision {
        Revision { cells: self.settled_era_state().revision, description: self.history.entry().described }
    }

    pub(crate) fn about(&self) -> &Arc<About> {
        &self.history.entry().about
    }

    /// Sets the pattern's name and comments. This adds an undo entry called `label`, or joins the latest entry if that
    /// is still being added to.
    pub(crate) fn describe(&mut self, label: &'static str, name: Option<String>, comments: Vec<String>) {
        self.history.entry_mut().selection = self.selection.clone();
        self.history.record(label, &self.here);
        self.history.describe(About { name, comments, puzzle: self.about().puzzle.clone() });
    }

    /// Sets the bytes that the undo history may take, and trims the history to fit unless a replay is using it.
    pub(crate) fn set_history_budget(&mut self, bytes: u64) {
        self.history.budget = bytes;
        if !self.is_replaying() {
            self.history.trim(&self.here);
        }
    }

    /// About how long a copy of the board takes.
    pub(crate) fn snapshot_time(&self) -> Duration {
        Duration::from_secs_f64(self.snapshot_cost * self.current.engine.memory() as f64)
    }

    /// Applies `change` to the board and records it for undo: in a new entry called `label`, or in the latest entry if
    /// that is still being added to. A change that fails part way is rolled back, or else the board is rebuilt from
    /// history. The rebuild is needed only for a list of several edits, since no other change can be left half made.
    pub(crate) fn change(&mut self, label: &'static str, change: Change) -> Result<(), DocumentError> {
        let began = Instant::now();
        let inverse = change.inverse(&mut self.current.engine)?;
        if let Err(error) = change.apply(&mut self.current) {
            let rolled_back = inverse.as_ref().is_some_and(|inverse| inverse.apply(&mut self.current).is_ok());
            if !rolled_back && matches!(&change, Change::Edits(edits) if edits.len() > 1) {
                self.rebuild();
            }
            return Err(error);
        }
        self.record_change(label, change, inverse, began)
    }

    /// Takes over the engine of `copy`, a copy of the board on which `change` has already been made, and records the
    /// change for undo under `label`.
    pub(crate) fn adopt(&mut self, label: &'static str, change: Change, copy: Board) -> Result<(), DocumentError> {
        self.current.engine = copy.engine;
        // This edit was slow to make, and would be slow to replay for undo. So claim that it takes the whole undo
        // budget, which forces a checkpoint (a full copy of the board) to be stored.
        self.changed_bytes = self.history.budget;
        self.record_change(label, change, None, Instant::now())
    }

    /// Records in the undo history, under `label`, a `change` that has already been made, and the `inverse` that undoes
    /// it, if any. `began` is when the work on the change started.
    fn record_change(
        &mut self,
        label: &'static str,
        change: Change,
        inverse: Option<Change>,
        began: Instant,
    ) -> Result<(), DocumentError> {
        self.changed_bytes += change.bytes() + inverse.as_ref().map_or(0, Change::bytes);
        self.here = self.history.branch(&self.here, change, inverse);
        if self.setting().rule.is_reversed() != self.era_state().calendar.last_leg().is_backwards {
            let calendar = self.era_state().calendar.turned(self.setting());
            self.history.set_era_state(&self.here, EraState { calendar, ..self.era_state().clone() });
        }
        self.history.entry_mut().selection = self.selection.clone();
        self.history.extend(label, &self.here);
        self.account_for_work(began)?;
        // Update the record of each cell's age and activity (the trails). `false` keeps what has been recorded so far.
        self.record_trails(false)
    }

    /// Replaces the board by `opened`, which was built from the checkpoint `first`, and its name and comments by
    /// `about`. The undo list calls this `label`.
    pub(crate) fn restart(&mut self, label: &'static str, opened: Board, first: Checkpoint, about: About) {
        let before = self.here.era;
        self.current.engine = opened.engine;
        self.history.entry_mut().selection = self.selection.clone();
        // Start a new era (span of undo history between edits). `self.work` is the total time spent stepping and
        // editing.
        self.here = self.history.begin(first, self.work);
        self.work_at_checkpoint = self.work;
        self.changed_bytes = 0;
        self.history.extend(label, &self.here);
        self.history.describe(about);
        self.history.forget_if_unused(before);
        self.history.trim(&self.here);
    }

    /// Moves the board to a new engine of this `kind`. After an error the board is still on its old engine.
    pub(crate) fn pin(&mut self, kind: EngineKind) -> Result<(), EngineError> {
        let options = Options { kind, ..self.current.options.clone() };
        self.current = Checkpoint::of(&mut self.current)?.open(&options)?;
        Ok(())
    }

    /// Updates the trails (each cell's age and past activity), if they are kept, after an edit. With `afresh`, the old
    /// trails are erased first.
    pub(crate) fn record_trails(&mut self, afresh: bool) -> Result<(), DocumentError> {
        let Some(trails) = &mut self.trails else { return Ok(()) };
        if afresh {
            trails.clear();
        }
        Ok(trails.record(&mut *self.current.engine, false)?)
    }

    /// Whether the next `generations` must be stepped one at a time: to update the trails (cell ages), or to count each
    /// for the population graph where that is cheap.
    fn is_watched(&self, generations: &BigUint) -> bool {
        let engine = &self.current.engine;
        let cheap = is_small(&**engine)
            && (engine.kind() != EngineKind::Gpu || *generations <= COUNTED_ON_GPU.into())
            && *generations <= MOST_COUNTED_GENERATIONS.into();
        // `self.series` is the population graph, and is set only while the graph is in view.
        self.trails.is_some() || self.series.is_some() && cheap
    }

    /// Steps up to `generations`, one at a time, updating the trails (cell ages) and the population graph after each.
    /// Stops early when the time `budget` is spent, and returns the number of generations done.
    fn advance_watched(&mut self, generations: &BigUint, budget: &Budget) -> Result<BigUint, EngineError> {
        let engine = &mut *self.current.engine;
        let mut done = BigUint::ZERO;
        let one = BigUint::from(1u8);
        while done < *generations && !budget.is_spent() {
            let stepped = match &mut self.trails {
                Some(trails) => trails.advance(engine, &one, budget)?,
                None => engine.advance(&one, budget)?,
            };
            if let Some(series) = self.series.as_ref().filter(|_| stepped == one && is_small(engine)) {
                // Add this generation to the population graph. `differing` is the number of cells that differ from the
                // background, and `counted` leaves out dead cells that only carry an annotation, as under a History
                // rule.
                let counted = engine.counted()?;
                let differing = engine.differing()?;
                series.record(engine.setting(), &counted, differing);
            }
            done += stepped;
        }
        Ok(done)
    }

    /// Steps a playing board by up to `generations` within the time `budget`, and returns how many were done. `rate` is
    /// the speed of play in generations a second, or `None` for unlimited. Fast play is not slowed to count each
    /// generation for the population graph.
    pub(crate) fn play(
        &mut self,
        generations: &BigUint,
        rate: Option<u32>,
        budget: &Budget,
    ) -> Result<BigUint, DocumentError> {
        let began = Instant::now();
        let is_fast = rate.is_none_or(|rate| rate > MOST_COUNTED_RATE);
        let counted = self.series.is_some() && !is_fast && is_small(&*self.current.engine);

        self.current.engine.set_pace(rate.filter(|&rate| !counted || rate <= COUNTED_ON_GPU));
        let done = if self.is_watched(generations) && (!is_fast || self.trails.is_some()) {
            self.advance_watched(generations, budget)
        } else {
            self.current.engine.advance(generations, budget)
        };
        // Note the generation that the engine has reached. `true` also adds the generations just stepped to the undo
        // history.
        self.sync_generation(true);
        let done = done?;
        self.account_for_work(began)?;
        Ok(done)
    }

    /// Sets the position `here` to the engine's generation. `onward` says that the board ran forward, as opposed to
    /// replaying, so that the new position is also recorded in the undo history.
    fn sync_generation(&mut self, onward: bool) {
        if self.here.generation != self.setting().generation {
            self.here.generation = self.setting().generation.clone();
            if onward {
                self.history.extend(run_label(self.setting().rule.is_reversed()), &self.here);
            }
        }
    }

    /// Adds the time since `began` to the total working time, takes a checkpoint (a copy of the board for undo) if
    /// enough time or edits have built up, and trims the history to its memory budget.
    fn account_for_work(&mut self, began: Instant) -> Result<(), EngineError> {
        self.work += began.elapsed();
        let gap = if self.current.engine.kind() == EngineKind::Gpu { GPU_CHECKPOINT_GAP } else { CHECKPOINT_GAP };
        let overdue = self.work - self.work_at_checkpoint > gap.max(CHECKPOINT_SHARE * self.snapshot_time());
        if overdue || self.changed_bytes > self.history.budget / 8 {
            self.checkpoint()?;
        }
        // Trim the undo history to its memory budget only when the board is idle or simply running forward. A replay
        // (for an undo, a redo or a seek) may still need the parts that trimming would drop.
        if self.trip.as_ref().is_none_or(|trip| trip.purpose == StepPurpose::Run) {
            self.history.trim(&self.here);
        }
        Ok(())
    }

    /// Stores a copy of the board in the undo history, unless the copy would take more than half the history's memory
    /// budget.
    fn checkpoint(&mut self) -> Result<(), EngineError> {
        self.work_at_checkpoint = self.work;
        self.changed_bytes = 0;
        // Skip a checkpoint (a full copy of the board) that would clearly be too large. A tiled engine holds two
        // generations, so a copy is about half its memory. A copy from HashLife is far smaller than that engine's
        // memory, so it is always tried.
        let bytes = self.current.engine.memory();
        if bytes / 2 > self.history.budget / 2 + self.history.budget / 8
            && self.current.engine.kind() != EngineKind::HashLife
        {
            return Ok(());
        }
        let began = Instant::now();
        let checkpoint = Checkpoint::of(&mut self.current)?;
        self.snapshot_cost = began.elapsed().as_secs_f64() / bytes.max(1 << 16) as f64;
        if checkpoint.bytes() <= self.history.budget / 2 {
            self.history.keep(&self.here, checkpoint, self.work);
        }
        Ok(())
    }

    /// Plans the steps that take the board to the position `to` of its history, and queues them for `travel` to carry
    /// out.
    fn start_trip(&mut self, purpose: StepPurpose, to: Position) {
        let steps = match purpose {
            StepPurpose::Run => VecDeque::from([ReplayStep::Run(to.clone())]),
            // Plan the replay that rebuilds the board. `None` makes the replay start from a checkpoint (a stored copy
            // of the board), and not from the present board.
            StepPurpose::Rebuild => self.history.route(None, &to),
            _ => self.history.route(Some(&self.here), &to),
        };
        self.start_trip_by(steps, purpose, to);
    }

    /// Queues `steps`, which lead to the position `to`, for `travel` to carry out. A replay that ends in a run gets an
    /// extra stop `FOOTHOLD` generations before its goal, where a checkpoint can be taken to make stepping back quick.
    fn start_trip_by(&mut self, mut steps: VecDeque<ReplayStep>, purpose: StepPurpose, to: Position) {
        let from =
            if let Some(ReplayStep::Restore(_, at)) = steps.front() { &at.generation } else { &self.here.generation };
        let first_generation = from.clone();
        if purpose != StepPurpose::Run
            && matches!(steps.back(), Some(ReplayStep::Run(_)))
            && to.generation > FOOTHOLD.into()
        {
            steps.insert(
                steps.len() - 1,
                ReplayStep::Run(Position { era: to.era, generation: &to.generation - FOOTHOLD }),
            );
        }
        self.trip = Some(Trip {
            steps,
            long_run: None,
            purpose,
            goal: to,
            onward: None,
            first_generation,
            began: Instant::now(),
        });
    }

    /// Queues a run of `generations` forward from the present generation. The stepping is done later, by the method
    /// `travel`.
    pub(crate) fn run(&mut self, generations: &BigUint) {
        // Queue the run, which is called a trip. Running stays in the same era (span of history between edits).
        self.start_trip(
            StepPurpose::Run,
            Position { era: self.here.era, generation: &self.here.generation + generations },
        );
    }

    /// Queues a move to `generation`. If the history covers that generation, the board is found by replay, and the undo
    /// list calls the move `label`. Otherwise the board runs forward. It also runs forward if trails (cell ages) are
    /// kept and no edit lies ahead.
    pub(crate) fn go_to(&mut self, label: &'static str, generation: &BigUint) {
        // `tip` is the farthest position that the undo history has reached. A position's `era` is its span of history
        // between two edits.
        let tip = &self.history.entry().tip;
        if *generation > self.here.generation
            && (*generation > tip.generation || self.trails.is_some() && tip.era == self.here.era)
        {
            return self.run(&(generation - &self.here.generation));
        }
        let to = self.history.at(generation);
        if to != self.here {
            self.start_trip(StepPurpose::Seek(label), to);
        }
    }

    /// Makes the steps that follow go `backwards` in time, or forwards. They join the same undo entry. Fails if that
    /// needs a reversible rule, and the board has none.
    pub(crate) fn face(&mut self, backwards: bool) -> Result<(), DocumentError> {
        if self.setting().rule.is_reversed() == backwards {
            return Ok(());
        }
        self.change(run_label(backwards), Change::TurnRound)
    }

    /// The earliest count of steps that the history holds since the board last turned round in time.
    pub(crate) fn leg_start(&self) -> BigUint {
        self.history.span().0.max(self.era_state().calendar.last_leg().first_step.clone())
    }

    /// Queues a move to `generation`, as users count it. That is a replay or a run if it lies on the way that the board
    /// has come since it last turned round, or ahead. Otherwise the board turns round and runs there. Fails if that
    /// needs a reversible rule, and the board has none.
    pub(crate) fn go_to_generation(&mut self, label: &'static str, generation: &BigInt) -> Result<(), DocumentError> {
        let distance = (generation - self.setting().signed_generation()).into_parts().1;
        let step = self.era_state().calendar.last_leg().step_at(generation).to_biguint();
        let Some(step) = step.filter(|step| *step >= self.leg_start()) else {
            if !self.setting().rule.is_reversible() {
                return Err(DocumentError::Refused("the timeline does not reach back to that generation"));
            }
            self.face(!self.setting().rule.is_reversed())?;
            self.run(&distance);
            return Ok(());
        };
        // The history ahead may turn round before it gets there.
        if self.history.era_state(&self.history.entry().tip).calendar.generation_at(&step) != *generation {
            self.run(&distance);
        } else {
            self.go_to(label, &step);
        }
        Ok(())
    }

    /// Queues an undo, or a redo if `forward`. Does nothing if there is nothing to undo or redo.
    pub(crate) fn turn(&mut self, forward: bool) {
        if let Some(entry) = self.history.turn(forward).cloned() {
            self.selection = entry.selection;
            self.start_trip(StepPurpose::Turn { forward }, entry.position);
        }
    }

    /// Queues a replay that computes the present board again from a checkpoint, because the engine cannot be trusted.
    pub(crate) fn rebuild(&mut self) {
        self.trip.take_if(|trip| trip.purpose == StepPurpose::Rebuild);
        self.stop();
        self.start_trip(StepPurpose::Rebuild, self.history.entry().position.clone());
    }

    /// Puts the board on an engine of this `kind` after a fault of the GPU: by copying it if the old engine still
    /// works, and otherwise by replaying history. A run, seek or undo that was under way then continues to its goal.
    pub(crate) fn move_or_replay(&mut self, kind: EngineKind) {
        if !self.is_replaying() && self.pin(kind).is_ok() {
            // `self.trip` is the run, seek or undo that is under way. Its `onward` is the generation to run on to after
            // a replay.
            if let Some(trip) = &mut self.trip {
                trip.long_run = None;
            }
            return;
        }
        self.current.options.kind = kind;
        let onward = match self.trip.take() {
            Some(Trip { purpose: StepPurpose::Run, goal, .. }) => {
                self.rebuild();
                Some(goal.generation)
            }
            Some(Trip { purpose, goal, onward, .. }) => {
                self.start_trip_by(self.history.route(None, &goal), purpose, goal);
                onward
            }
            None => return self.rebuild(),
        };
        if let Some(trip) = &mut self.trip {
            trip.onward = onward;
        }
    }

    fn is_at_start(&self) -> bool {
        self.here.generation == self.history.span().0
    }

    pub(crate) fn is_travelling(&self) -> bool {
        self.trip.is_some()
    }

    /// Whether the board is being computed again from history, for an undo, a redo, a seek or a rebuild.
    pub(crate) fn is_replaying(&self) -> bool {
        self.trip.as_ref().is_some_and(|trip| trip.purpose != StepPurpose::Run)
    }

    /// The progress of the run or replay that is under way. `None` if there is none, or it has not yet lasted
    /// `patience`. The fraction done is measured in generations.
    pub(crate) fn progress(&self, patience: Duration) -> Option<ActivityProgress> {
        // `self.trip` is the run or replay that is under way.
        let Trip { first_generation: from, goal: Position { generation: to, .. }, purpose, .. } =
            self.trip.as_ref().filter(|trip| trip.began.elapsed() > patience)?;
        let past = |generation: &BigUint| generation.max(from) - from;
        let done = if past(to).is_zero() { None } else { (past(&self.here.generation) * 1000u32 / past(to)).to_f32() };
        let operation = if *purpose == StepPurpose::Run { Activity::Running } else { Activity::Replaying };
        Some(ActivityProgress { operation, done: done.map(|done| done / 1000.0) })
    }

    /// Stops the run or replay at the board that it has reached, and makes the undo list agree. A rebuild that has not
    /// yet restored its checkpoint keeps that one step to do, because the engine cannot be trusted until then.
    pub(crate) fn stop(&mut self) {
        // `self.trip` is the run or replay that is under way. A trip whose purpose is `Turn` is an undo or a redo.
        let Some(mut trip) = self.trip.take() else { return };
        match trip.purpose {
            StepPurpose::Rebuild if matches!(trip.steps.front(), Some(ReplayStep::Restore(..))) => {
                trip.steps.truncate(1);
                trip.onward = None;
                self.trip = Some(trip);
            }
            StepPurpose::Rebuild => self.history.interpose(STOPPED, &self.here),
            StepPurpose::Turn { forward } if !trip.steps.is_empty() => {
                // The undo or redo was stopped part way. Return the undo list to the entry that was current before, and
                // add an entry for the board as it now stands.
                self.history.turn(!forward);
                self.history.interpose(STOPPED, &self.here);
            }
            StepPurpose::Seek(label) if self.history.entry().position != self.here => {
                self.history.record(label, &self.here)
            }
            _ => {}
        }
    }

    /// Continues the queued run or replay until it ends or the time `budget` is spent. An error ends the move, except
    /// that after a fault of the GPU it stays queued, so that it can go on with another engine.
    pub(crate) fn travel(&mut self, budget: &Budget) -> Result<(), DocumentError> {
        let replaying = self.is_replaying();
        // `self.trip` is the queued run or replay. Its `onward` is a generation to run on to afterwards, if a GPU fault
        // had cut a run short.
        while let Some(mut trip) = self.trip.take() {
            let began = Instant::now();
            let outcome = self.work_on_step(&mut trip, budget);
            let arrived = trip.steps.is_empty();
            let on_last_step = trip.steps.len() == 1 && trip.long_run.is_none();
            self.trip = Some(trip);
            let outcome = outcome.and_then(|()| Ok(self.account_for_work(began)?));
            if outcome.as_ref().is_err_and(|error| error.of_device().is_some()) {
                return outcome;
            }
            if arrived || outcome.is_err() {
                let onward = self.trip.as_mut().and_then(|trip| trip.onward.take()).filter(|_| outcome.is_ok());
                self.stop();
                self.trip = None;
                if let Some(generation) = onward {
                    self.run(&(generation - &self.here.generation));
                }
                outcome?;
                if replaying {
                    self.record_trails(self.is_at_start())?;
                }
                return Ok(());
            }
            // Before the last step of a slow replay, store a checkpoint (a full copy of the board), so that stepping
            // back from the replay's target generation is quick.
            if replaying
                && on_last_step
                && self.work - self.work_at_checkpoint > (CHECKPOINT_GAP / 4).max(2 * self.snapshot_time())
            {
                self.checkpoint()?;
            }
            if budget.is_spent() {
                break;
            }
        }
        Ok(())
    }

    /// Works on the first queued step of `trip`, the run or replay that is under way. A step restores a stored copy of
    /// the board, applies an edit, or runs generations, and is removed once done. A run stays in the queue if the time
    /// `budget` ends first.
    fn work_on_step(&mut self, trip: &mut Trip, budget: &Budget) -> Result<(), DocumentError> {
        match trip.steps.front() {
            Some(ReplayStep::Restore(checkpoint, at)) => {
                self.current = checkpoint.open(&self.current.options)?;
                self.here = at.clone();
                self.work_at_checkpoint = self.work;
            }
            Some(ReplayStep::Apply(change, at)) => {
                change.apply(&mut self.current)?;
                self.here = at.clone();
            }
            Some(ReplayStep::Run(to)) if to.generation > self.here.generation => {
                let remaining = &to.generation - &self.here.generation;
                let onward = trip.purpose == StepPurpose::Run;
                self.current.engine.set_pace((remaining <= FEW_STEPS.into()).then_some(FEW_STEPS));
                let outcome = if onward && trip.long_run.is_none() && self.is_watched(&remaining) {
                    self.advance_watched(&remaining, budget).map(drop)
                } else {
                    trip.long_run
                        .get_or_insert_with(|| LongRun::new(remaining))
                        .proceed(&mut *self.current.engine, budget)
                        .map(drop)
                };
                self.sync_generation(onward);
                outcome?;
                if self.here.generation < to.generation {
                    return Ok(());
                }
            }
            Some(ReplayStep::Run(_)) | None => {}
        }
        trip.steps.pop_front();
        trip.long_run = None;
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use glidefield_model::{Cells, Pattern, Point, TwoStateRule};

    use super::*;

    fn arrive(board: &mut UndoableBoard) {
        board.travel(&Budget::default()).unwrap();
        board.history.seal();
    }

    /// A board that has run, been edited and run again, whose checkpoints seem too costly to take.
    fn edited() -> UndoableBoard {
        let blinker: Cells = (0..3).map(|x| Point::new(x, 0)).collect();
        let first =
            Checkpoint { pattern: Pattern::new(Setting::default(), blinker), soup: None, tracking: None, marked: None };
        let mut board = UndoableBoard::new(first, About::default(), &Options::on(EngineKind::Simd), 1 << 20).unwrap();
        board.snapshot_cost = 1.0;
        board.run(&5u8.into());
        arrive(&mut board);
        board.change("Rule Change", Change::Rule(TwoStateRule::GREEN_RED.into())).unwrap();
        board.history.seal();
        board.run(&5u8.into());
        arrive(&mut board);
        board
    }

    /// Goes as far as the checkpoint from which the trip is replayed.
    fn restore(board: &mut UndoableBoard) {
        board.travel(&Budget::lasting(Duration::ZERO)).unwrap();
        assert!(board.is_replaying() && board.era_state().revision == 0);
    }

    #[test]
    fn a_replay_from_before_an_edit_does_not_hide_the_edit() {
        let mut board = edited();
        let revision = board.revision();
        board.go_to("Step Back", &9u8.into());
        restore(&mut board);
        assert!(revision != Revision::default() && board.revision() == revision);
    }

    #[test]
    fn undo_returns_from_where_a_replay_was_stopped() {
        for start in [UndoableBoard::rebuild, |board: &mut UndoableBoard| board.turn(false)] {
            let mut board = edited();
            let before = board.here().clone();
            start(&mut board);
            restore(&mut board);
            board.stop();
            board.turn(false);
            arrive(&mut board);
            assert_eq!(*board.here(), before);
        }
    }

    #[test]
    fn a_rebuild_that_starts_again_keeps_its_goal() {
        let mut board = edited();
        let before = board.here().clone();
        board.rebuild();
        restore(&mut board);
        board.rebuild();
        arrive(&mut board);
        assert_eq!(*board.here(), before);
    }
}
