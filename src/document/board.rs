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
use num_bigint::BigUint;
use num_traits::{ToPrimitive, Zero};

use crate::change::{Change, Checkpoint};
use crate::error::DocumentError;
use crate::history::{EraState, History, Position, ReplayStep, Revision};
use crate::series::Series;
use crate::status::{About, Activity, ActivityProgress};

/// A checkpoint is due when replay would take this long, or [`CHECKPOINT_SHARE`] times as long as taking one does.
const CHECKPOINT_GAP: Duration = Duration::from_millis(250);
const CHECKPOINT_SHARE: u32 = 30;
/// The least gap on the GPU engine, whose checkpoints bring the board to the CPU.
const GPU_CHECKPOINT_GAP: Duration = Duration::from_secs(60);
/// A long replay leaves a checkpoint this many generations short of its goal, so that the next steps back are quick.
const FOOTHOLD: u32 = 32;
/// The largest board, in bytes, whose every generation is counted for the graph.
const MOST_COUNTED_BYTES: u64 = 1 << 20;
/// The longest run whose every generation is counted for the graph.
const MOST_COUNTED_GENERATIONS: u32 = 20_000;
/// Play at more generations a second than this is not slowed down to count each for the graph.
const MOST_COUNTED_RATE: u32 = 1000;
/// The most generations a second that are counted one by one on a GPU, where each count is a wait.
const COUNTED_ON_GPU: u32 = 120;
/// A run of up to this many generations is taken for a second of watching, and a longer one for a hurry.
const FEW_STEPS: u32 = 32;
/// A cautious guess at the bytes that a snapshot copies in a second, until one has been timed.
const SNAPSHOT_RATE: f64 = 1e9;
/// The name, in the undo list, of a replay that did not arrive.
const STOPPED: &str = "Stopped Replay";

/// A move that is under way.
struct Trip {
    steps: VecDeque<ReplayStep>,
    long_run: Option<LongRun>,
    purpose: StepPurpose,
    goal: Position,
    /// The generation to run on to afterwards, if this rebuilds a board that was lost on its way there.
    onward: Option<BigUint>,
    /// The generation from which it runs, against which progress is measured.
    first_generation: BigUint,
    began: Instant,
}

#[derive(Clone, Copy, PartialEq)]
enum StepPurpose {
    /// Into generations not seen before.
    Run,
    /// Along the timeline, as an entry of this name.
    Seek(&'static str),
    /// To the entry before or after.
    Turn { forward: bool },
    /// To where it was, after the engine was lost.
    Rebuild,
}

/// Whether a board is cheap to count.
fn is_small(engine: &dyn Engine) -> bool {
    // On a GPU even an empty board takes a row of the atlas.
    let bytes = if engine.kind() == EngineKind::Gpu { engine.footprint() * 1024 } else { engine.memory() };
    bytes <= MOST_COUNTED_BYTES
}

pub(super) struct UndoableBoard {
    /// The board as it stands. Its name and comments can be undone, so `history` has them.
    pub current: Board,
    pub history: History,
    pub trails: Option<Trails>,
    /// Where each generation of a short run of a small board is counted, while the graph is in view.
    pub series: Option<Series>,
    pub selection: Option<Bounds>,

    /// The state that was chosen to draw in.
    pub pen: u8,
    here: Position,
    trip: Option<Trip>,
    /// The time spent stepping and editing, in all.
    work: Duration,
    /// The value of `work` at the last checkpoint.
    work_at_checkpoint: Duration,
    /// The bytes of the changes since the last checkpoint.
    changed_bytes: u64,
    /// The seconds that the last checkpoint took for each byte of the engine.
    snapshot_cost: f64,
}

impl UndoableBoard {
    pub(crate) fn new(first: Checkpoint, about: About, options: &Options, budget: u64) -> Result<Self, EngineError> {
        Ok(Self::holding(first.open(options)?, first, about, options, budget))
    }

    /// A board whose history starts at `first`, from which it has been `opened` already, perhaps with other options.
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

    /// The state that is drawn: the chosen one, if the rule has it.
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

    /// The era state of the board that the user is working on. The eras that a replay passes through do not count.
    pub(crate) fn settled_era_state(&self) -> &EraState {
        self.history.era_state(if self.is_replaying() { &self.history.entry().position } else { &self.here })
    }

    pub(crate) fn revision(&self) -> Revision {
        Revision { cells: self.settled_era_state().revision, description: self.history.entry().described }
    }

    pub(crate) fn about(&self) -> &Arc<About> {
        &self.history.entry().about
    }

    /// Changes the name and the comments, as an entry of its own unless the latest is still open.
    pub(crate) fn describe(&mut self, name: Option<String>, comments: Vec<String>) {
        self.history.entry_mut().selection = self.selection.clone();
        self.history.record("Name and Comments", &self.here);
        self.history.describe(About { name, comments, puzzle: self.about().puzzle.clone() });
    }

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

    /// Makes a change, as an entry of its own unless the latest is still open.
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

    /// Records a change that has already been made on a `copy` of the board, whose engine replaces this one.
    pub(crate) fn adopt(&mut self, label: &'static str, change: Change, copy: Board) -> Result<(), DocumentError> {
        self.current.engine = copy.engine;
        // The work was slow, and a replay would be too, so a checkpoint is due.
        self.changed_bytes = self.history.budget;
        self.record_change(label, change, None, Instant::now())
    }

    /// Adds a change that has been made to the history, with its `inverse` if it has one.
    fn record_change(
        &mut self,
        label: &'static str,
        change: Change,
        inverse: Option<Change>,
        began: Instant,
    ) -> Result<(), DocumentError> {
        self.changed_bytes += change.bytes() + inverse.as_ref().map_or(0, Change::bytes);
        self.here = self.history.branch(&self.here, change, inverse);
        self.history.entry_mut().selection = self.selection.clone();
        self.history.extend(label, &self.here);
        self.account_for_work(began)?;
        self.record_trails(false)
    }

    /// Replaces the board by one that was `opened` from `first`, in a way that can be undone.
    pub(crate) fn restart(&mut self, label: &'static str, opened: Board, first: Checkpoint, about: About) {
        let before = self.here.era;
        self.current.engine = opened.engine;
        self.history.entry_mut().selection = self.selection.clone();
        self.here = self.history.begin(first, self.work);
        self.work_at_checkpoint = self.work;
        self.changed_bytes = 0;
        self.history.extend(label, &self.here);
        self.history.describe(about);
        self.history.forget_if_unused(before);
        self.history.trim(&self.here);
    }

    /// Moves the board to another engine, or leaves it where it is if that cannot hold it.
    pub(crate) fn pin(&mut self, kind: EngineKind) -> Result<(), EngineError> {
        let options = Options { kind, ..self.current.options.clone() };
        self.current = Checkpoint::of(&mut self.current)?.open(&options)?;
        Ok(())
    }

    /// Brings the trails up to date after an edit, or starts them `afresh`.
    pub(crate) fn record_trails(&mut self, afresh: bool) -> Result<(), DocumentError> {
        let Some(trails) = &mut self.trails else { return Ok(()) };
        if afresh {
            trails.clear();
        }
        Ok(trails.record(&mut *self.current.engine, false)?)
    }

    /// Whether each of the next `generations` is to be looked at, for the trails or the graph.
    fn is_watched(&self, generations: &BigUint) -> bool {
        let engine = &self.current.engine;
        let cheap = is_small(&**engine)
            && (engine.kind() != EngineKind::Gpu || *generations <= COUNTED_ON_GPU.into())
            && *generations <= MOST_COUNTED_GENERATIONS.into();
        self.trails.is_some() || self.series.is_some() && cheap
    }

    /// Steps one generation at a time, and looks at each. Returns how many were done.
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
                let counted = engine.counted()?;
                let differing = engine.differing()?;
                series.record(engine.setting(), &counted, differing);
            }
            done += stepped;
        }
        Ok(done)
    }

    /// Steps by up to `generations` at a `rate`, and returns how many were done. The graph does not slow a fast board.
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
        self.sync_generation(true);
        let done = done?;
        self.account_for_work(began)?;
        Ok(done)
    }

    /// Brings `here` up to the generation of the engine. If the board went `onward` to new generations, the timeline
    /// grows.
    fn sync_generation(&mut self, onward: bool) {
        if self.here.generation != self.setting().generation {
            self.here.generation = self.setting().generation.clone();
            if onward {
                self.history.extend("Run", &self.here);
            }
        }
    }

    /// Counts the work since `began`, and takes a checkpoint if one is due.
    fn account_for_work(&mut self, began: Instant) -> Result<(), EngineError> {
        self.work += began.elapsed();
        let gap = if self.current.engine.kind() == EngineKind::Gpu { GPU_CHECKPOINT_GAP } else { CHECKPOINT_GAP };
        let overdue = self.work - self.work_at_checkpoint > gap.max(CHECKPOINT_SHARE * self.snapshot_time());
        if overdue || self.changed_bytes > self.history.budget / 8 {
            self.checkpoint()?;
        }
        // The steps of a trip may lead through eras that trimming would drop.
        if self.trip.as_ref().is_none_or(|trip| trip.purpose == StepPurpose::Run) {
            self.history.trim(&self.here);
        }
        Ok(())
    }

    fn checkpoint(&mut self) -> Result<(), EngineError> {
        self.work_at_checkpoint = self.work;
        self.changed_bytes = 0;
        // A tiled engine holds two generations, so a copy is about half its size. HashLife's is far less.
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

    /// Plans a trip to a position, and starts it.
    fn start_trip(&mut self, purpose: StepPurpose, to: Position) {
        let steps = match purpose {
            StepPurpose::Run => VecDeque::from([ReplayStep::Run(to.clone())]),
            StepPurpose::Rebuild => self.history.route(None, &to),
            _ => self.history.route(Some(&self.here), &to),
        };
        self.start_trip_by(steps, purpose, to);
    }

    /// Starts a trip by the given steps. A replay that ends in a run gets an extra stop at the [`FOOTHOLD`].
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

    /// Starts to run `generations` on.
    pub(crate) fn run(&mut self, generations: &BigUint) {
        self.start_trip(
            StepPurpose::Run,
            Position { era: self.here.era, generation: &self.here.generation + generations },
        );
    }

    /// Starts for a generation: along the timeline if that reaches it, and otherwise onward.
    pub(crate) fn go_to(&mut self, label: &'static str, generation: &BigUint) {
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

    /// Starts to undo, or to redo if `forward`.
    pub(crate) fn turn(&mut self, forward: bool) {
        if let Some(entry) = self.history.turn(forward).cloned() {
            self.selection = entry.selection;
            self.start_trip(StepPurpose::Turn { forward }, entry.position);
        }
    }

    /// Starts to find the board again from a checkpoint, because the engine cannot be trusted.
    pub(crate) fn rebuild(&mut self) {
        self.trip.take_if(|trip| trip.purpose == StepPurpose::Rebuild);
        self.stop();
        self.start_trip(StepPurpose::Rebuild, self.history.entry().position.clone());
    }

    /// Puts the board on `kind` after a fault of the GPU: from the engine in hand if that is sound, and otherwise by
    /// replay. A trip that was under way goes on to its end.
    pub(crate) fn move_or_replay(&mut self, kind: EngineKind) {
        if !self.is_replaying() && self.pin(kind).is_ok() {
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

    /// Whether the board is passing through generations that nobody asked to see.
    pub(crate) fn is_replaying(&self) -> bool {
        self.trip.as_ref().is_some_and(|trip| trip.purpose != StepPurpose::Run)
    }

    /// How far the trip has come, once it has lasted `patience`.
    pub(crate) fn progress(&self, patience: Duration) -> Option<ActivityProgress> {
        let Trip { first_generation: from, goal: Position { generation: to, .. }, purpose, .. } =
            self.trip.as_ref().filter(|trip| trip.began.elapsed() > patience)?;
        let past = |generation: &BigUint| generation.max(from) - from;
        let done = if past(to).is_zero() { None } else { (past(&self.here.generation) * 1000u32 / past(to)).to_f32() };
        let operation = if *purpose == StepPurpose::Run { Activity::Running } else { Activity::Replaying };
        Some(ActivityProgress { operation, done: done.map(|done| done / 1000.0) })
    }

    /// Ends the trip where it has got to. A board that must be rebuilt is first restored.
    pub(crate) fn stop(&mut self) {
        let Some(mut trip) = self.trip.take() else { return };
        match trip.purpose {
            StepPurpose::Rebuild if matches!(trip.steps.front(), Some(ReplayStep::Restore(..))) => {
                trip.steps.truncate(1);
                trip.onward = None;
                self.trip = Some(trip);
            }
            StepPurpose::Rebuild => self.history.interpose(STOPPED, &self.here),
            StepPurpose::Turn { forward } if !trip.steps.is_empty() => {
                self.history.turn(!forward);
                self.history.interpose(STOPPED, &self.here);
            }
            StepPurpose::Seek(label) if self.history.entry().position != self.here => {
                self.history.record(label, &self.here)
            }
            _ => {}
        }
    }

    /// Goes on with the trip until it ends or `budget` is spent. An error ends it, unless it is the GPU's.
    pub(crate) fn travel(&mut self, budget: &Budget) -> Result<(), DocumentError> {
        let replaying = self.is_replaying();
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

    /// Works on the trip's first step, and removes it once it is done.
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
