//! What each command does.

use std::sync::Arc;

use num_bigint::BigUint;
use num_traits::CheckedSub;

use super::{Gesture, Worker};
use crate::analysis::{Identity, budget_for, identify};
use crate::document::board::UndoableBoard;
use crate::document::change::{Change, overflows};
use crate::document::clusters::clusters;
use crate::document::history::Marks;
use crate::document::pace::Pace;

use crate::document::{Command, DocumentError, Event, Kind, Operation, Selected, Stroke};
use crate::model::{AnyRule, BigPoint, Bounds, Family, Paint, Topology};
use crate::render::Trails;

impl Worker {
    /// Carries out a command that does not wait its turn, and queues any other.
    pub(in crate::document) fn receive(&mut self, command: Command) -> Result<(), DocumentError> {
        match (command.kind(), &command) {
            (Kind::Urgent, Command::Watch(_)) => return self.execute(command),
            (Kind::Urgent, _) => self.execute(command)?,
            (Kind::Writes, Command::Save(_)) if self.can_save_in_passing() => self.execute_or_keep(command)?,
            (kind @ (Kind::Opens | Kind::Moves | Kind::Writes | Kind::Quick | Kind::Other), _) => {
                let scrubs = |command: &Command| matches!(command, Command::Scrub(_));
                if kind == Kind::Opens {
                    self.halt();
                } else if scrubs(&command) {
                    self.waiting.pop_back_if(|last| scrubs(last));
                } else if self.is_on_a_long_trip() && !is_patient(&command) && self.waiting.iter().all(is_patient) {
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
        let in_turn = self.waiting.iter().all(is_patient) && !self.jobs.is_running(Operation::Saving);
        in_turn && self.is_on_a_long_trip() && !self.board.is_replaying()
    }

    /// Stops the board, and drops the commands that would set it off again.
    fn halt(&mut self) {
        self.interrupt();
        self.waiting.retain(|command| command.kind() != Kind::Moves);
    }

    /// Gives up any board that is on its way, because another has been asked for.
    pub(in crate::document) fn forget_opening(&mut self) {
        self.jobs.cancel(|kind| kind == Operation::Opening);
        self.waiting.retain(|command| !matches!(command, Command::Install(_)));
    }

    pub(in crate::document) fn execute(&mut self, command: Command) -> Result<(), DocumentError> {
        match command {
            Command::Open(source) => self.open(source),
            Command::Install(prepared) => self.install(prepared)?,
            Command::Clear => self.refill(None),
            Command::Random { density, seed } => self.refill(Some((density, seed))),
            Command::Recover(recovery) => self.recover(recovery),
            Command::Save(file) => self.save(file)?,
            Command::ReadClip(source) => self.read_clip(source),
            Command::Export { shot, film, file } => self.export(shot, film, file)?,
            Command::ExportSeries(file) => self.export_series(file),
            Command::NextCluster(seen) => self.next_cluster(seen)?,
            Command::Identify => self.identify()?,

            Command::Play => self.pace = Some(Pace::new(self.publisher.status.speed)),
            Command::Pause => self.interrupt(),
            Command::PlayOrPause => self.execute(if self.pace.is_some() { Command::Pause } else { Command::Play })?,
            Command::ShiftSpeed(by) => self.execute(Command::SetSpeed(self.publisher.status.speed.shifted(by)))?,
            Command::SetSpeed(speed) => {
                (self.publisher.status.speed, self.pace) = (speed, self.pace.as_ref().map(|_| Pace::new(speed)));
            }
            Command::Step => self.stopped().run(&1u8.into()),
            Command::Run(generations) => self.stopped().run(&generations),
            Command::GoTo(generation) => {
                if generation < self.stopped().history.span().0 {
                    return Err(DocumentError::Refused("the history does not reach back to that generation"));
                }
                self.board.go_to("Go to Generation", &generation);
            }
            Command::Reset => self.stopped().go_to("Reset", &BigUint::ZERO),
            Command::StepBack => {
                let before = self.stopped().setting().generation.checked_sub(&1u8.into());
                self.board.go_to("Step Back", &before.unwrap_or_default());
            }
            Command::Undo => self.stopped().turn(false),
            Command::Redo => self.stopped().turn(true),
            Command::Scrub(generation) => {
                if self.gesture != Some(Gesture::Scrub) {
                    self.interrupt();
                }
                self.gesture = Some(Gesture::Scrub);
                self.board.go_to("Scrub", &generation);
            }
            Command::Stroke(stroke) => self.stroke(stroke)?,
            Command::Finish => self.finish(),

            Command::Select(area) => self.board.selection = area.and_then(|area| self.board.on_board(area)),
            Command::SetPen(state) => self.board.pen = state,
            Command::Pick(cell) => self.board.pen = self.board.state(&cell)?,
            Command::FindRule(text) => self.find_rule(text),
            Command::ToggleHistory => self.toggle_history()?,
            Command::SelectAll => self.board.selection = self.board.engine.bounds()?,
            Command::SetEngine(kind) => {
                self.board.options.gpu_barred = false;
                self.board.pin(kind)?;
                self.setup.engine.kind = kind;
            }
            Command::KeepTrails(keep) => self.keep_trails(keep)?,
            Command::SetHistoryBudget(bytes) => self.board.history.budget = bytes,
            Command::Watch(watch) => {
                if let Some((trails, view)) = self.board.trails.as_mut().zip(watch.view.as_ref()) {
                    trails.focus = middle(&view.area());
                }
                self.board.series = watch.graph.then(|| self.publisher.status.series.clone());
                self.publisher.watch(watch);
            }
            Command::CancelExport => self.jobs.cancel(|kind| kind == Operation::Exporting),
            Command::Stop => {
                // An export may be an hour's work.
                self.jobs.cancel(|kind| kind.is_stoppable() && kind != Operation::Exporting);
                self.waiting.retain(|command| !matches!(command, Command::Random { .. }));
                self.halt();
            }
            Command::SetDevice(gpu) => self.set_device(gpu),
            Command::Abandon => self.storage.autosaves = None,
            Command::Call(call) => (call.work)(self)?,
            Command::Group(label) => self.board.history.group(label),

            Command::Toggle(cell) => {
                self.edit(|worker| {
                    worker.stroke(Stroke { from: cell.clone(), to: cell, brush: 1, paint: Paint::Flip })
                })?;
            }
            Command::Paste { clip, at, mode } => self.edit(|worker| worker.board.paste(&clip, at, mode))?,
            Command::Selection(action) => self.edit(|worker| worker.edit_selection(action))?,
            Command::SetRule(rule) if rule == self.board.setting().rule => self.finish(),
            Command::SetRule(rule) => self.edit(|worker| worker.board.change("Rule Change", Change::Rule(rule)))?,
            Command::SetBoard(topology) if topology == self.board.setting().topology => self.finish(),
            Command::SetBoard(topology) => self.edit(|worker| worker.set_board(topology))?,
            Command::Track(cell) => self.edit(|worker| worker.board.change("Track", Change::Track(cell)))?,
            Command::Fold(fold) => self.edit(|worker| worker.board.change("Fold", Change::Fold(fold)))?,
            Command::Stage(edit) => self.stage(*edit)?,
        }
        Ok(())
    }

    /// Ends a series of commands that is undone as one.
    pub(in crate::document) fn finish(&mut self) {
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

    fn edit_selection(&mut self, action: Selected) -> Result<(), DocumentError> {
        let Self { board, .. } = self;
        match action {
            Selected::Copy => self.copy(),
            Selected::Cut => self.copy().and_then(|()| self.board.clear_selection("Cut")),
            Selected::Clear => board.clear_selection("Clear Selection"),
            Selected::ClearOutside => board.change("Clear Outside", Change::Crop(board.selected()?)),
            Selected::Fill { density, seed } => board.fill_selection(density, seed),
            Selected::Turn(turn) => board.turn_selection(turn),
            Selected::Advance => board.advance_selection(),
            Selected::Shrink => board.shrink_selection(),
            Selected::MoveTo(corner) => board.move_selection(&corner),
            Selected::Lift => board.lift().map(|clip| self.tell(Event::Lifted(Arc::new(clip)))),
        }
    }

    fn stroke(&mut self, stroke: Stroke) -> Result<(), DocumentError> {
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
        self.board.stroke(Stroke { paint, ..stroke })
    }

    pub(in crate::document) fn reshaped(&mut self) -> Result<(), DocumentError> {
        let bounds = self.board.engine.bounds()?;
        self.tell(Event::Reshaped(self.board.setting().topology.worth_seeing(bounds)));
        Ok(())
    }

    fn set_board(&mut self, topology: Topology) -> Result<(), DocumentError> {
        let cropped = self.board.engine.bounds()?.is_some_and(|bounds| overflows(&bounds, &topology));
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
        let family = match *self.board.setting().rule.family() {
            Family::TwoStates(base) => Family::History(base),
            Family::History(base) | Family::Super(base) => Family::TwoStates(base),
            Family::Generations(..) | Family::Table(_) | Family::Range(_) => {
                return Err(DocumentError::Refused("only a rule of two states and range 1 has a History"));
            }
        };
        self.execute(Command::SetRule(AnyRule::new(family).map_err(DocumentError::Refused)?))
    }

    fn stage(&mut self, edit: Command) -> Result<(), DocumentError> {
        let marks = Marks { stage: self.board.marks().stage + 1, ..self.board.marks().clone() };
        let before = self.board.here().era;
        self.execute(edit)?;
        let here = self.board.here().clone();
        if here.era != before {
            self.board.history.set_marks(&here, marks);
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
            let mut trails = Trails::new(self.board.options.gpu.as_ref().ok_or(DocumentError::NO_GPU)?);
            trails.focus =
                self.publisher.status.picture.as_ref().map(|seen| middle(&seen.view.area())).unwrap_or_default();
            self.board.trails = Some(trails);
        }
        self.board.record_trails(true)
    }

    fn next_cluster(&mut self, seen: Bounds) -> Result<(), DocumentError> {
        let body = self.board.engine.snapshot()?;
        self.start_job(Operation::Reading, move |_| {
            let found = clusters(&*body.cells()?);
            let centre = middle(&seen).wrapped();
            let distance = |&at: &usize| {
                let other = middle(&found[at].into()).wrapped();
                other.x.abs_diff(centre.x).max(other.y.abs_diff(centre.y))
            };
            let nearest = (0..found.len()).min_by_key(distance).ok_or(DocumentError::Refused("the board is empty"))?;
            let visited = seen.clipped(&found[nearest]).is_some();
            let next = (nearest + usize::from(visited)) % found.len();
            Ok(Event::Cluster { area: found[next].into(), number: next + 1, count: found.len() })
        });
        Ok(())
    }

    fn identify(&mut self) -> Result<(), DocumentError> {
        let pattern = if self.board.selection.is_some() { self.board.isolated()? } else { self.pattern()? };
        let now = self.board.setting().generation.clone();
        self.jobs.cancel(|kind| kind == Operation::Identifying);
        self.start_job(Operation::Identifying, move |control| {
            let identity = identify(&pattern, budget_for(&pattern), &Default::default(), &control.cancel)?;
            let dated = !matches!(identity, Identity::Repeats { .. } | Identity::Unknown { .. }) && now > BigUint::ZERO;
            let note = if dated { format!("\ncounting from generation {now}") } else { String::new() };
            Ok(Event::Identified(identity.describe(&pattern.setting.rule) + &note))
        });
        Ok(())
    }
}

/// Whether the user expects a command to wait for the board to arrive.
fn is_patient(command: &Command) -> bool {
    matches!((command.kind(), command), (Kind::Moves, _) | (Kind::Quick, Command::Finish | Command::Call(_)))
}

fn middle(area: &Bounds) -> BigPoint {
    let last = area.last();
    BigPoint { x: (&area.x + last.x) >> 1, y: (&area.y + last.y) >> 1 }
}
