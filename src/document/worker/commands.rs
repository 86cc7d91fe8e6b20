//! How each command is queued, and what it does. `execute` has an arm for every command.

use glidefield_engine::EngineKind;
use glidefield_model::{Family, Paint, Rule, Setting, StateMeaning, Topology};
use glidefield_render::Trails;
use num_bigint::BigUint;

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

/// A HashLife engine that uses more bytes than this drops its memoised results when its board is paused and out of
/// sight.
const KEPT_AT_REST: u64 = 32 << 20;

impl DocumentWorker {
    /// Carries out an urgent command at once, and queues any other. A save, or an edit of the name and comments, may
    /// also be carried out at once in the middle of a run. A command that opens a board first stops the present board.
    /// A queued `Scrub` (a drag of the timeline) is replaced by a `Scrub` that directly follows it.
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
        // Setting `self.news` has the document's status sent to the window again.
        self.news |= !self.board.is_travelling() && self.waiting.is_empty();
        Ok(())
    }

    /// Whether a run or a replay is under way, and has lasted long enough for the user to be shown its progress.
    fn is_on_a_long_trip(&self) -> bool {
        self.board.is_travelling() && self.publisher.status.progress.is_some()
    }

    /// Whether a save may be carried out in the middle of a long run, rather than wait for an end that may never come.
    fn can_save_in_passing(&self) -> bool {
        self.can_go_in_passing() && self.is_on_a_long_trip() && !self.jobs.is_running(Activity::Saving)
    }

    /// Whether a command that leaves the cells alone may be carried out in the middle of a run.
    fn can_go_in_passing(&self) -> bool {
        self.waiting.iter().all(is_expected_to_wait) && self.board.is_travelling() && !self.board.is_replaying()
    }

    /// Stops play and any run or replay, and drops the queued commands that would move the board through time again.
    fn halt(&mut self) {
        self.interrupt();
        self.waiting.retain(|command| command.kind() != Kind::Moves);
    }

    /// Cancels the opening of any board that is being read or is queued to be installed, because another has been asked
    /// for.
    pub(crate) fn forget_opening(&mut self) {
        self.jobs.cancel(|kind| kind == Activity::Opening);
        self.waiting.retain(|command| !matches!(command, Command::Install(_)));
    }

    /// Carries out `command` now. A run, a replay or a background job is only started here, and goes on afterwards.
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
            Command::Export { shot, animation, colours, file } => self.export(shot, animation, colours, file)?,
            Command::ExportSeries(file) => {
                let series = self.publisher.status.series.clone();
                self.export_file(file, move |out| series.write_csv(out))
            }
            Command::ExportBytes { file, bytes } => self.export_file(file, move |out| out.write_all(&bytes)),
            Command::NextCluster(seen) => self.next_cluster(seen)?,
            Command::Identify => self.identify()?,
            Command::FindShip => self.find_ship()?,
            Command::Foresee(prospect) => self.foresee(prospect),

            Command::Play => self.play(false)?,
            Command::Pause => self.interrupt(),
            Command::PlayOrPause if self.pace.is_none() => self.play(false)?,
            Command::PlayBackwards if self.pace.is_none() || !self.board.setting().rule.is_reversed() => {
                self.play(true)?
            }
            Command::PlayOrPause | Command::PlayBackwards => self.pause_after_step(),
            Command::ShiftSpeed(by) => self.execute(Command::SetSpeed(self.publisher.status.speed.shifted(by > 0)))?,
            Command::SetSpeed(speed) => self.set_speed(speed),
            Command::SetStepSize(step) => self.set_step_size(step),
            Command::Stride { forward } => self.stride(forward)?,
            Command::Step => self.run_forwards(&1u8.into())?,
            Command::Run(generations) => self.run_forwards(&generations)?,
            Command::GoTo(generation) => self.stopped().go_to_generation("Go to Generation", &generation)?,
            Command::Reset => self.stopped().go_to("Reset", &BigUint::ZERO),
            Command::StepBack => self.step_back(&1u8.into())?,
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
            Command::SetNumber(number) => self.publisher.status.number = number,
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
            Command::FloodFill(cell) => self.flood(cell)?,
            Command::Paste(placement) => self.paste(placement)?,
            Command::Selection(action) => self.edit_selection(action)?,
            // Copy cells to the clipboard. `true` includes the pattern's name and comments.
            Command::CopyDescribed => self.copy(true)?,
            Command::Describe { name, comments } => self.describe(name, comments),
            Command::EditScript(edits) => self.edit_script(edits),
            Command::SetRule(rule) if rule == self.board.setting().rule.forwards() => self.finish(),
            Command::SetRule(rule) => self.edit(|worker| worker.set_rule(rule))?,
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

    /// Whether the series of commands that is being recorded as one undo entry continues past `command`. Nudges of the
    /// selection, and edits of the name and comments, end at any other command except an urgent one or a call.
    fn gesture_survives(&self, command: &Command) -> bool {
        if command.kind() == Kind::Urgent || matches!(command, Command::Call(_)) {
            return true;
        }
        // `self.gesture` says which kind of series of commands is being recorded as one undo entry, if any.
        match self.gesture {
            Some(Gesture::Nudge) => matches!(command, Command::Selection(Selected::Nudge(_))),
            Some(Gesture::Describe) => matches!(command, Command::Describe { .. }),
            Some(Gesture::Stroke(_) | Gesture::Scrub) | None => true,
        }
    }

    /// Moves the board `forward` or back by the user's step size. With a step size of 1, it moves by as many
    /// generations as play does between two pictures.
    fn stride(&mut self, forward: bool) -> Result<(), DocumentError> {
        let DocumentStatus { step, speed, .. } = &self.publisher.status;
        let stride = if step.is_one() { speed.stride().into() } else { step.generations().clone() };
        if forward { self.run_forwards(&stride) } else { self.step_back(&stride) }
    }

    /// Stops the board, and starts to run it forwards by `generations`.
    fn run_forwards(&mut self, generations: &BigUint) -> Result<(), DocumentError> {
        self.stopped().face(false)?;
        self.board.run(generations);
        Ok(())
    }

    /// Starts to play, `backwards` or forwards. A turn round in time starts a new undo entry.
    fn play(&mut self, backwards: bool) -> Result<(), DocumentError> {
        if self.board.setting().rule.is_reversed() != backwards {
            self.finish();
            self.board.face(backwards)?;
            self.pace = None;
        }
        self.stop_at = self.scripted_stop();
        self.set_pace(true);
        Ok(())
    }

    /// Ends play. A step of play may be many generations, and a board that is part way through one runs the rest first.
    fn pause_after_step(&mut self) {
        match self.pace.take().map(|pace| pace.rest_of_step()) {
            Some(rest) if rest != BigUint::ZERO => self.board.run(&rest),
            _ => self.interrupt(),
        }
    }

    /// Changes the rule. A board that is playing backwards goes on so if the new rule can, and otherwise pauses.
    fn set_rule(&mut self, rule: Rule) -> Result<(), DocumentError> {
        let was_reversed = self.board.setting().rule.is_reversed();
        let rule = rule.reversed().filter(|_| was_reversed).unwrap_or(rule);
        self.board.change("Rule Change", Change::Rule(rule))?;
        if self.board.setting().rule.is_reversed() != was_reversed {
            self.interrupt();
        }
        Ok(())
    }

    /// Starts to take the board to `generation` while the user drags the timeline. The whole drag is one undo entry.
    fn scrub(&mut self, generation: BigUint) {
        // `self.gesture` records that a drag of the timeline is under way, so that only the drag's first call stops
        // play.
        if self.gesture != Some(Gesture::Scrub) {
            self.interrupt();
        }
        self.gesture = Some(Gesture::Scrub);
        self.board.go_to("Scrub", &generation);
    }

    /// Moves the board to an engine of this `kind`, which later boards use too. It lifts any ban on the GPU from an
    /// earlier fault.
    fn set_engine(&mut self, kind: EngineKind) -> Result<(), DocumentError> {
        self.board.current.options.gpu_barred = false;
        self.board.pin(kind)?;
        self.setup.engine.kind = kind;
        Ok(())
    }

    /// Moves a HashLife board to a fresh engine, which frees its memoised results. Does nothing if the board is playing
    /// (`self.pace` is set) or busy, or if the engine uses at most `KEPT_AT_REST` bytes.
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

    /// Records what the window is looking at. It centres the area in which trails (cell ages) are kept on that view,
    /// and counts every generation for the population graph only while the graph is shown.
    fn set_viewport(&mut self, watch: Viewport) {
        if let Some((trails, view)) = self.board.trails.as_mut().zip(watch.view.as_ref()) {
            trails.focus = middle(&view.area());
        }
        self.board.series = watch.graph.then(|| self.publisher.status.series.clone());
        self.publisher.watch(watch);
    }

    /// Stops the board and the background jobs that can be given up, except exports and forecasts. Queued commands that
    /// would make a random board, or move the board through time, are dropped too.
    fn stop_work(&mut self) {
        // Cancel the background jobs that can be stopped, except forecasts and exports. An export may be an hour's
        // work.
        self.jobs.cancel(|kind| kind.is_stoppable() && !matches!(kind, Activity::Exporting | Activity::Foreseeing));
        self.waiting.retain(|command| !matches!(command, Command::Random { .. }));
        self.halt();
    }

    /// Sets the pattern's name and comments. Consecutive calls share one undo entry.
    fn describe(&mut self, name: Option<String>, comments: Vec<String>) {
        // `self.gesture` records that a series of edits of the name and comments is under way. The first edit of a
        // series calls `finish` to end the previous undo entry.
        if self.gesture != Some(Gesture::Describe) {
            self.finish();
        }
        self.gesture = Some(Gesture::Describe);
        self.board.describe("Name and Comments", name, comments);
    }

    fn set_speed(&mut self, speed: Speed) {
        self.publisher.status.speed = speed;
        self.set_pace(self.pace.is_some());
    }

    fn set_step_size(&mut self, step: StepSize) {
        self.publisher.status.step = step;
        self.set_pace(self.pace.is_some());
    }

    /// Ends the current undo entry, with any brush stroke or other series of commands that was being added to it.
    pub(crate) fn finish(&mut self) {
        self.gesture = None;
        self.board.history.seal();
    }

    /// Stops play and any run or replay, and returns the board.
    fn stopped(&mut self) -> &mut UndoableBoard {
        self.interrupt();
        &mut self.board
    }

    /// Runs `change`, and makes all that it does a single undo entry of its own. A playing board goes on playing.
    fn edit(&mut self, change: impl FnOnce(&mut Self) -> Result<(), DocumentError>) -> Result<(), DocumentError> {
        self.finish();
        let outcome = change(self);
        self.finish();
        outcome
    }

    /// If `playing`, starts or continues play with a new clock for the chosen speed and step size. Otherwise ends play.
    fn set_pace(&mut self, playing: bool) {
        let DocumentStatus { speed, step, .. } = &self.publisher.status;
        self.pace = playing.then(|| Pace::new(*speed, step.clone(), self.pace.as_ref()));
    }

    /// Stops the board, and starts to take it back by `generations`: through its history as far as that goes, and from
    /// there by the inverse of a reversible rule.
    fn step_back(&mut self, generations: &BigUint) -> Result<(), DocumentError> {
        let board = self.stopped();
        let Setting { rule, generation: step, .. } = board.setting();
        let recorded = if rule.is_reversed() { BigUint::ZERO } else { step - board.leg_start().min(step.clone()) };
        if recorded != BigUint::ZERO {
            let earlier = step - generations.min(&recorded);
            board.go_to("Step Back", &earlier);
        } else if rule.is_reversible() {
            board.face(true)?;
            board.run(generations);
        }
        Ok(())
    }

    /// Paints one segment of a brush stroke. The stroke's first segment decides whether the whole stroke draws or
    /// erases. It erases if it was asked to, if the brush's state is 0, or if it is a `Flip` that starts on a cell in
    /// the brush's state.
    fn stroke(&mut self, stroke: BrushStroke) -> Result<(), DocumentError> {
        // Until the brush stroke ends, `self.gesture` remembers whether the stroke draws or erases.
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

    /// Tells the window which area to show, after the cells have moved or the board's shape has changed.
    pub(crate) fn reshaped(&mut self) -> Result<(), DocumentError> {
        let bounds = self.board.current.engine.bounds()?;
        self.tell(Event::Reshaped(self.board.setting().topology.worth_seeing(bounds)));
        Ok(())
    }

    /// Moves the pattern to a board of this `topology`, and tells the user if the pattern had to be cropped. If the
    /// board's extent changes, the selection and the trails (cell ages) are dropped, and the window is told what area
    /// to show.
    fn set_board(&mut self, topology: Topology) -> Result<(), DocumentError> {
        let old = self.board.current.engine.bounds()?;
        let cropped = old.as_ref().is_some_and(|bounds| overflows(bounds, &topology));
        let resized = topology.extent() != self.board.setting().topology.extent();
        self.board.change("Board Change", Change::Board(topology))?;
        if let (Some(old), Some(new)) = (old, self.board.current.engine.bounds()?) {
            self.shift_script(&old, &new);
        }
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

    /// Switches a two-state rule to its History form, or a History or Super rule back to its two-state `base` rule.
    /// Those rules have `Marks`: extra states that annotate cells, such as where cells have lived. Fails for any other
    /// rule.
    fn toggle_history(&mut self) -> Result<(), DocumentError> {
        let rule = &self.board.setting().rule;
        let family = match (rule.state_meaning(), rule.base()) {
            (StateMeaning::DeadOrLive, Some(base)) => Family::History(base),
            (StateMeaning::Marks, Some(base)) => Family::TwoStates(base),
            _ => {
                return Err(DocumentError::Refused("only a rule of two states and range 1 has a History rule"));
            }
        };
        self.execute(Command::SetRule(Rule::new(family).map_err(DocumentError::Refused)?))
    }

    /// Carries out an `edit` that the board's own file asks for, such as a puzzle's fold. It adds 1 to the count of
    /// such edits (`stage`), and keeps the old revision, so that the edit does not count as unsaved work.
    fn stage(&mut self, edit: Command) -> Result<(), DocumentError> {
        let era_state = EraState { stage: self.board.era_state().stage + 1, ..self.board.era_state().clone() };
        // An era is the span of undo history that one edit begins, so a new era after the edit shows that the board was
        // changed.
        let before = self.board.here().era;
        self.execute(edit)?;
        let here = self.board.here().clone();
        if here.era != before {
            self.board.history.set_era_state(&here, era_state);
        }
        self.reshaped()
    }

    /// Starts or stops recording trails (each cell's age and past activity), as `keep` says. Starting fails without a
    /// GPU.
    fn keep_trails(&mut self, keep: bool) -> Result<(), DocumentError> {
        if keep == self.board.trails.is_some() {
            return Ok(());
        }
        self.publisher.invalidate();
        self.board.trails = None;
        if keep {
            let mut trails = Trails::new(self.board.current.options.gpu.as_ref().ok_or(DocumentError::NO_GPU)?);
            // The trails (cell ages) are recorded in an area centred on `focus`, which starts at the middle of the
            // latest picture's view.
            trails.focus =
                self.publisher.status.picture.as_ref().map(|seen| middle(&seen.view.area())).unwrap_or_default();
            self.board.trails = Some(trails);
        }
        self.board.record_trails(true)
    }
}

/// Whether the user expects `command` to wait for the present run or replay to end, and so needs no notice that it
/// waits.
fn is_expected_to_wait(command: &Command) -> bool {
    matches!((command.kind(), command), (Kind::Moves, _) | (Kind::Quick, Command::Finish | Command::Call(_)))
}
