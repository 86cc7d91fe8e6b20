//! How each command is queued, and what it does. `execute` has an arm for every command.

use glidefield_engine::EngineKind;
use glidefield_model::{Family, Paint, Rule, StateMeaning, Topology};
use glidefield_render::Trails;
use num_bigint::BigUint;
use num_traits::CheckedSub;

use super::{DocumentWorker, Gesture};
use crate::board::UndoableBoard;
use crate::change::{Change, overflows};
use crate::command::{BrushStroke, Command, Kind, Selected, Viewport};
use crate::edits::{middle, on_board};
use crate::error::DocumentError;
use crate::event::Event;
use crate::history::EraState;
use crate::pace::{Pace, Speed, StepSize};
use crate::status::{Activity, DocumentStatus};

/// The most that HashLife keeps of its results while its board is paused and out of sight.
const KEPT_AT_REST: u64 = 32 << 20;

impl DocumentWorker {
    /// Carries out a command that does not wait its turn, and queues any other.
    pub(crate) fn receive(&mut self, command: Command) -> Result<(), DocumentError> {
        match (command.kind(), &command) {
            (Kind::Urgent, Command::Watch(_) | Command::Foresee(Some(_)) | Command::SetHistoryBudget(_)) => {
                return self.execute(command);
            }
            (Kind::Urgent, _) => self.execute(command)?,
            (Kind::Quick, Command::Describe { .. }) if self.can_go_in_passing() => self.execute(command)?,
            (Kind::Writes, Command::Save(_)) if self.can_save_in_passing() => self.execute_or_keep(command)?,
            (kind @ (Kind::Opens | Kind::Moves | Kind::Writes | Kind::Quick | Kind::Other), _) => {
                let scrubs = |command: &Command| matches!(command, Command::Scrub(_));
                if kind == Kind::Opens {
                    self.halt();
                } else if scrubs(&command) {
                    self.waiting.pop_back_if(|last| scrubs(last));
                } else if self.is_on_a_long_trip()
                    && !is_expected_to_wait(&command)
                    && self.waiting.iter().all(is_expected_to_wait)
                {
                    self.tell(Event::Notice("That waits until the board has arrived. Cancel stops it here.".into()));
                }
                self.waiting.push_back(command);
            }
        }
        self.news |= !self.board.is_travelling() && self.waiting.is_empty();
        Ok(())
    }

    /// Whether the board is on a trip whose progress the user has been shown.
    fn is_on_a_long_trip(&self) -> bool {
        self.board.is_travelling() && self.publisher.status.progress.is_some()
    }

    /// Whether a save need not wait for the end of a run, which may never come.
    fn can_save_in_passing(&self) -> bool {
        self.can_go_in_passing() && self.is_on_a_long_trip() && !self.jobs.is_running(Activity::Saving)
    }

    /// Whether a command that leaves the cells alone may be carried out in the middle of a run.
    fn can_go_in_passing(&self) -> bool {
        self.waiting.iter().all(is_expected_to_wait) && self.board.is_travelling() && !self.board.is_replaying()
    }

    /// Stops the board, and drops the commands that would set it off again.
    fn halt(&mut self) {
        self.interrupt();
        self.waiting.retain(|command| command.kind() != Kind::Moves);
    }

    /// Gives up any board that is on its way, because another has been asked for.
    pub(crate) fn forget_opening(&mut self) {
        self.jobs.cancel(|kind| kind == Activity::Opening);
        self.waiting.retain(|command| !matches!(command, Command::Install(_)));
    }

    pub(crate) fn execute(&mut self, command: Command) -> Result<(), DocumentError> {
        if !self.gesture_survives(&command) {
            self.finish();
        }
        match command {
            Command::Open(source) => self.open(source),
            Command::Install(prepared) => self.install(prepared)?,
            Command::Adopt { pattern, label, is_new } => self.adopt(*pattern, label, is_new)?,
            Command::Clear => self.refill(None),
            Command::Random { density, seed } => self.refill(Some((density, seed))),
            Command::Recover(recovery) => self.recover(recovery),
            Command::Save(file) => self.save(file)?,
            Command::ReadClip(source) => self.read_clip(source),
            Command::Export { shot, animation, file } => self.export(shot, animation, file)?,
            Command::ExportSeries(file) => self.export_series(file),
            Command::NextCluster(seen) => self.next_cluster(seen)?,
            Command::Identify => self.identify()?,
            Command::FindShip => self.find_ship()?,
            Command::Foresee(prospect) => self.foresee(prospect),

            Command::Play => self.set_pace(true),
            Command::Pause => self.interrupt(),
            Command::PlayOrPause => match self.pace.take().map(|pace| pace.rest_of_step()) {
                None => self.set_pace(true),
                Some(rest) if rest == BigUint::ZERO => self.interrupt(),
                Some(rest) => self.board.run(&rest),
            },
            Command::ShiftSpeed(by) => self.execute(Command::SetSpeed(self.publisher.status.speed.shifted(by > 0)))?,
            Command::SetSpeed(speed) => self.set_speed(speed),
            Command::SetStepSize(step) => self.set_step_size(step),
            Command::Stride { forward } => self.stride(forward),
            Command::Step => self.stopped().run(&1u8.into()),
            Command::Run(generations) => self.stopped().run(&generations),
            Command::GoTo(generation) => self.go_to(generation)?,
            Command::Reset => self.stopped().go_to("Reset", &BigUint::ZERO),
            Command::StepBack => self.step_back(&1u8.into()),
            Command::Undo => self.stopped().turn(false),
            Command::Redo => self.stopped().turn(true),
            Command::Scrub(generation) => self.scrub(generation),
            Command::Stroke(stroke) => self.stroke(stroke)?,
            Command::Finish => self.finish(),

            Command::Select(area) => {
                self.board.selection = area.and_then(|area| on_board(area, &self.board.setting().topology))
            }
            Command::SetPen(state) => self.board.pen = state,
            Command::Pick(cell) => self.board.pen = self.board.state(&cell)?,
            Command::FindRule(text) => self.find_rule(text),
            Command::ToggleHistory => self.toggle_history()?,
            Command::SelectAll => self.board.selection = self.board.current.engine.bounds()?,
            Command::SetEngine(kind) => self.set_engine(kind)?,
            Command::KeepTrails(keep) => self.keep_trails(keep)?,
            Command::SetHistoryBudget(bytes) => self.board.set_history_budget(bytes),
            Command::Rest => self.shed_memory()?,
            Command::Watch(watch) => self.set_viewport(watch),
            Command::CancelExport => self.jobs.cancel(|kind| kind == Activity::Exporting),
            Command::Stop => self.stop_work(),
            Command::SetDevice(gpu) => self.set_device(gpu),
            Command::Abandon => self.storage.autosaves = None,
            Command::Call(call) => (call.work)(self)?,
            Command::Group(label) => self.board.history.group(label),

            Command::Toggle(cell) => {
                self.edit(|worker| {
                    worker.stroke(BrushStroke { from: cell.clone(), to: cell, brush: 1, paint: Paint::Flip })
                })?;
            }
            Command::Paste(placement) => self.paste(placement)?,
            Command::Selection(action) => self.edit_selection(action)?,
            Command::CopyDescribed => self.copy(true)?,
            Command::Describe { name, comments } => self.describe(name, comments),
            Command::SetRule(rule) if rule == self.board.setting().rule => self.finish(),
            Command::SetRule(rule) => self.edit(|worker| worker.board.change("Rule Change", Change::Rule(rule)))?,
            Command::SetBoard(topology) if topology == self.board.setting().topology => self.finish(),
            Command::SetBoard(topology) => self.edit(|worker| worker.set_board(topology))?,
            Command::Track(cell) => self.edit(|worker| worker.board.change("Track", Change::Track(cell)))?,
            Command::Transform(transform) => {
                self.edit(|worker| worker.board.change(transform.label, Change::Transform(transform)))?
            }
            Command::Stage(edit) => self.stage(*edit)?,
        }
        Ok(())
    }

    /// Whether the gesture under way stays open when `command` is carried out.
    fn gesture_survives(&self, command: &Command) -> bool {
        if command.kind() == Kind::Urgent || matches!(command, Command::Call(_)) {
            return true;
        }
        match self.gesture {
            Some(Gesture::Nudge) => matches!(command, Command::Selection(Selected::Nudge(_))),
            Some(Gesture::Describe) => matches!(command, Command::Describe { .. }),
            Some(Gesture::Stroke(_) | Gesture::Scrub) | None => true,
        }
    }

    /// Moves one step on or back.
    fn stride(&mut self, forward: bool) {
        let DocumentStatus { step, speed, .. } = &self.publisher.status;
        let stride = if step.is_one() { speed.stride().into() } else { step.generations().clone() };
        if forward { self.stopped().run(&stride) } else { self.step_back(&stride) }
    }

    fn go_to(&mut self, generation: BigUint) -> Result<(), DocumentError> {
        if generation < self.stopped().history.span().0 {
            return Err(DocumentError::Refused("the history does not reach back to that generation"));
        }
        self.board.go_to("Go to Generation", &generation);
        Ok(())
    }

    fn scrub(&mut self, generation: BigUint) {
        if self.gesture != Some(Gesture::Scrub) {
            self.interrupt();
        }
        self.gesture = Some(Gesture::Scrub);
        self.board.go_to("Scrub", &generation);
    }

    fn set_engine(&mut self, kind: EngineKind) -> Result<(), DocumentError> {
        self.board.current.options.gpu_barred = false;
        self.board.pin(kind)?;
        self.setup.engine.kind = kind;
        Ok(())
    }

    /// Moves an idle HashLife board to a fresh engine, which frees its memoised results.
    fn shed_memory(&mut self) -> Result<(), DocumentError> {
        let is_idle = self.pace.is_none() && self.is_available();
        if is_idle
            && self.board.current.engine.kind() == EngineKind::HashLife
            && self.board.current.engine.memory() > KEPT_AT_REST
        {
            self.board.pin(self.board.current.options.kind)?;
        }
        Ok(())
    }

    fn set_viewport(&mut self, watch: Viewport) {
        if let Some((trails, view)) = self.board.trails.as_mut().zip(watch.view.as_ref()) {
            trails.focus = middle(&view.area());
        }
        self.board.series = watch.graph.then(|| self.publisher.status.series.clone());
        self.publisher.watch(watch);
    }

    /// Stops the board and the background jobs that can be given up, except exports and forecasts.
    fn stop_work(&mut self) {
        // An export may be an hour's work.
        self.jobs.cancel(|kind| kind.is_stoppable() && !matches!(kind, Activity::Exporting | Activity::Foreseeing));
        self.waiting.retain(|command| !matches!(command, Command::Random { .. }));
        self.halt();
    }

    fn describe(&mut self, name: Option<String>, comments: Vec<String>) {
        if self.gesture != Some(Gesture::Describe) {
            self.finish();
        }
        self.gesture = Some(Gesture::Describe);
        self.board.describe(name, comments);
    }

    fn set_speed(&mut self, speed: Speed) {
        self.publisher.status.speed = speed;
        self.set_pace(self.pace.is_some());
    }

    fn set_step_size(&mut self, step: StepSize) {
        self.publisher.status.step = step;
        self.set_pace(self.pace.is_some());
    }

    /// Ends a series of commands that is undone as one.
    pub(crate) fn finish(&mut self) {
        self.gesture = None;
        self.board.history.seal();
    }

    /// The board, once it has stopped playing and travelling.
    fn stopped(&mut self) -> &mut UndoableBoard {
        self.interrupt();
        &mut self.board
    }

    /// Makes a `change` that is one entry of the undo list, and leaves the board playing.
    fn edit(&mut self, change: impl FnOnce(&mut Self) -> Result<(), DocumentError>) -> Result<(), DocumentError> {
        self.finish();
        let outcome = change(self);
        self.finish();
        outcome
    }

    /// Sets the clock of play anew, if the board is `playing`.
    fn set_pace(&mut self, playing: bool) {
        let DocumentStatus { speed, step, .. } = &self.publisher.status;
        self.pace = playing.then(|| Pace::new(*speed, step.clone(), self.pace.as_ref()));
    }

    fn step_back(&mut self, generations: &BigUint) {
        let before = self.stopped().setting().generation.checked_sub(generations);
        self.board.go_to("Step Back", &before.unwrap_or_default());
    }

    fn stroke(&mut self, stroke: BrushStroke) -> Result<(), DocumentError> {
        let paint = match (self.gesture, stroke.paint) {
            (Some(Gesture::Stroke(paint)), _) => paint,
            (_, paint) => {
                self.finish();
                let pen = self.board.pen();
                let erases =
                    paint == Paint::Unset || pen == 0 || paint == Paint::Flip && self.board.state(&stroke.from)? == pen;
                if erases { Paint::Unset } else { Paint::Set }
            }
        };
        self.gesture = Some(Gesture::Stroke(paint));
        self.board.stroke(BrushStroke { paint, ..stroke })
    }

    pub(crate) fn reshaped(&mut self) -> Result<(), DocumentError> {
        let bounds = self.board.current.engine.bounds()?;
        self.tell(Event::Reshaped(self.board.setting().topology.worth_seeing(bounds)));
        Ok(())
    }

    fn set_board(&mut self, topology: Topology) -> Result<(), DocumentError> {
        let cropped = self.board.current.engine.bounds()?.is_some_and(|bounds| overflows(&bounds, &topology));
        let resized = topology.extent() != self.board.setting().topology.extent();
        self.board.change("Board Change", Change::Board(topology))?;
        if cropped {
            self.tell(Event::Notice(
                "The pattern was larger than the board, so its middle was kept. Undo brings it all back.".into(),
            ));
        }
        if resized {
            self.board.selection = None;
            self.board.record_trails(true)?;
            self.reshaped()?;
        }
        Ok(())
    }

    fn toggle_history(&mut self) -> Result<(), DocumentError> {
        let rule = &self.board.setting().rule;
        let family = match (rule.state_meaning(), rule.base()) {
            (StateMeaning::DeadOrLive, Some(base)) => Family::History(base),
            (StateMeaning::Marks, Some(base)) => Family::TwoStates(base),
            _ => {
                return Err(DocumentError::Refused("only a rule of two states and range 1 has a History"));
            }
        };
        self.execute(Command::SetRule(Rule::new(family).map_err(DocumentError::Refused)?))
    }

    fn stage(&mut self, edit: Command) -> Result<(), DocumentError> {
        let era_state = EraState { stage: self.board.era_state().stage + 1, ..self.board.era_state().clone() };
        let before = self.board.here().era;
        self.execute(edit)?;
        let here = self.board.here().clone();
        if here.era != before {
            self.board.history.set_era_state(&here, era_state);
        }
        self.reshaped()
    }

    fn keep_trails(&mut self, keep: bool) -> Result<(), DocumentError> {
        if keep == self.board.trails.is_some() {
            return Ok(());
        }
        self.publisher.invalidate();
        self.board.trails = None;
        if keep {
            let mut trails = Trails::new(self.board.current.options.gpu.as_ref().ok_or(DocumentError::NO_GPU)?);
            trails.focus =
                self.publisher.status.picture.as_ref().map(|seen| middle(&seen.view.area())).unwrap_or_default();
            self.board.trails = Some(trails);
        }
        self.board.record_trails(true)
    }
}

/// Whether the user expects a command to wait for the board to arrive.
fn is_expected_to_wait(command: &Command) -> bool {
    matches!((command.kind(), command), (Kind::Moves, _) | (Kind::Quick, Command::Finish | Command::Call(_)))
}
