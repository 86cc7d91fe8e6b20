//! What each action does, and when it can be done.

use egui::ViewportCommand;

use super::canvas::Tool;
use super::dialogs::{Dialog, ExportForm, Purpose, Question};
use super::panels::Tab;
use super::workspace::Intent;
use super::{Action, App};
use crate::document::{Command, Operation, Selected, Source, Speed, Turn};
use crate::engine::Options;
use crate::model::{BigPoint, Pattern, Rule, Setting};
use crate::render::{Colouring, Theme};
use crate::tasks::Start;

impl Action {
    fn tool(self) -> Option<Tool> {
        Tool::ALL.into_iter().find(|(.., action)| *action == self).map(|(tool, ..)| tool)
    }

    fn colouring(self) -> Option<Colouring> {
        let actions = [Self::ColourPlain, Self::ColourAge, Self::ColourActivity, Self::ColourEnvelope];
        actions.iter().position(|&action| action == self).map(|at| Colouring::ALL[at])
    }

    fn theme(self) -> Option<Theme> {
        [Self::DarkTheme, Self::LightTheme, Self::ColourBlindTheme]
            .iter()
            .position(|&action| action == self)
            .map(|at| Theme::ALL[at])
    }

    fn turn(self) -> Option<Turn> {
        match self {
            Self::FlipAcross => Some(Turn::FlipAcross),
            Self::FlipDown => Some(Turn::FlipDown),
            Self::RotateClockwise => Some(Turn::Clockwise),
            Self::RotateAnticlockwise => Some(Turn::Anticlockwise),
            _ => None,
        }
    }
}

impl App {
    /// Whether the action would do anything now.
    pub(super) fn is_enabled(&self, action: Action) -> bool {
        use Action::*;
        let status = &self.status;
        match action {
            Undo => status.undo.is_some(),
            Redo => status.redo.is_some(),
            StepBack | Reset => status.setting.generation > status.timeline.0,
            Cut | Copy | Deselect | ShrinkSelection | ClearSelection | ClearOutside | RandomFill | AdvanceSelection
            | FitSelection => status.selection.is_some(),
            _ if action.turn().is_some() => status.selection.is_some() || self.canvas.is_pasting(),
            _ => true,
        }
    }

    /// Whether the action is switched on, if it is a switch.
    pub(super) fn is_checked(&self, action: Action) -> Option<bool> {
        Some(match action {
            Action::Follow => self.canvas.following,
            Action::Grid => self.settings.grid,
            Action::Hexagons => self.settings.hexagons,
            Action::Minimap => self.settings.minimap,
            Action::Graph => self.settings.graph,
            Action::TrueColours => self.true_colours,
            Action::Exponential => self.status.speed == Speed::Exponential,
            Action::Explore => self.wall.is_some(),
            _ => action.tool()? == self.canvas.tool,
        })
    }

    /// Does what the user asked for.
    pub fn perform(&mut self, action: Action) {
        self.context.request_repaint();
        self.speed_chosen |= matches!(action, Action::Faster | Action::Slower | Action::Exponential);
        if let Some(turn) = action.turn().filter(|_| self.canvas.is_pasting()) {
            self.canvas.turn_paste(turn);
        } else if let Some(command) = self.command(action) {
            self.document.send(command);
        } else if let Some(tool) = action.tool() {
            self.canvas.take_up(tool);
        } else if let Some(colouring) = action.colouring() {
            self.set_colouring(colouring);
        } else if let Some(theme) = action.theme() {
            self.settings.theme = theme;
        } else if let Some(dialog) = self.dialog_for(action) {
            self.dialog = Some(dialog);
        } else {
            self.perform_on_files(action);
            self.perform_on_view(action);
        }
    }

    /// The command that is all there is to an action.
    fn command(&self, action: Action) -> Option<Command> {
        let (density, seed, status) = (self.settings.density, fastrand::u64(..), &self.status);
        let levels = Speed::levels();
        Some(match action {
            Action::Undo => Command::Undo,
            Action::Redo => Command::Redo,
            Action::Cut => Command::Selection(Selected::Cut),
            Action::Copy => Command::Selection(Selected::Copy),
            Action::SelectAll => Command::SelectAll,
            Action::Deselect => Command::Select(None),
            Action::ShrinkSelection => Command::Selection(Selected::Shrink),
            Action::ClearSelection => Command::Selection(Selected::Clear),
            Action::ClearOutside => Command::Selection(Selected::ClearOutside),
            Action::RandomFill => Command::Selection(Selected::Fill { density, seed }),
            Action::AdvanceSelection => Command::Selection(Selected::Advance),
            Action::ToggleCentre => Command::Toggle(self.canvas.camera.centre().clone()),
            Action::Random => Command::Random { density, seed },
            Action::Clear => Command::Clear,
            Action::PlayPause
                if status.progress.as_ref().is_some_and(|progress| progress.operation == Operation::Running) =>
            {
                Command::Stop
            }
            Action::PlayPause => Command::PlayOrPause,
            Action::Step => Command::Step,
            Action::Stride if status.speed.stride() == 1 => Command::Step,
            Action::Stride => Command::Run(status.speed.stride().into()),
            Action::StepBack => Command::StepBack,
            Action::Reset => Command::Reset,
            Action::Faster => Command::ShiftSpeed(1),
            Action::Slower => Command::ShiftSpeed(-1),
            Action::Exponential => {
                Command::SetSpeed(levels[levels.len() - 1 - usize::from(status.speed == Speed::Exponential)])
            }
            Action::Conway => Command::SetRule(Rule::CONWAY),
            Action::GreenRed => Command::SetRule(Rule::GREEN_RED),
            Action::NextCluster => Command::NextCluster(self.canvas.visible()),
            Action::Identify => Command::Identify,
            _ => Command::Selection(Selected::Turn(action.turn()?)),
        })
    }

    fn dialog_for(&mut self, action: Action) -> Option<Dialog> {
        Some(match action {
            Action::ExportPicture => Dialog::Export(ExportForm::new(false, &self.status)),
            Action::ExportAnimation => Dialog::Export(ExportForm::new(true, &self.status)),
            Action::Info => Dialog::Info,
            Action::Fold => Dialog::Ask(Question::Fold, String::new()),
            Action::GoToGeneration => Dialog::Ask(Question::Generation, String::new()),
            Action::GoToCell => Dialog::Ask(Question::Cell, String::new()),
            Action::OpenSoup => Dialog::Soup(Default::default()),
            Action::Commands => Dialog::Commands(Default::default()),
            Action::Controls => Dialog::Controls,
            Action::Doctor => {
                let options = Options { tuning: self.tuning.clone(), ..Options::default() };
                Dialog::Doctor(self.examiners.start(options, &self.context))
            }
            _ => return None,
        })
    }

    fn perform_on_files(&mut self, action: Action) {
        match action {
            Action::New => {
                let pattern = Pattern {
                    setting: Setting { rule: self.status.setting.rule, ..Setting::default() },
                    ..Pattern::default()
                };
                self.open(Source::Made(Box::new(Start { pattern, ..Start::default() })));
                self.canvas.take_up(Tool::Draw);
            }
            Action::Open => self.choose(Purpose::Open),
            Action::AddFolder => self.choose(Purpose::Folder),
            Action::ChooseSprite => self.choose(Purpose::Sprite),
            Action::ExportGraph => self.choose(Purpose::Series),
            Action::SaveAs => self.choose(Purpose::Save),
            // The chooser opens at once, so that a name that is typed ahead lands in it.
            Action::Save if let Some(doubt) = self.status.doubt.clone() => self.raise(doubt),
            Action::Save => self.document.send(Command::Save(None)),
            Action::Paste | Action::OpenClipboard => {
                self.opening_clipboard = action == Action::OpenClipboard;
                self.context.memory_mut(|memory| memory.stop_text_input());
                self.context.send_viewport_cmd(ViewportCommand::RequestPaste);
            }
            Action::Quit => self.guard(Intent::Quit),
            _ => {}
        }
    }

    fn perform_on_view(&mut self, action: Action) {
        let Self { canvas, settings, status, .. } = self;
        match action {
            Action::Library => (self.panel.tab, self.panel.focus, self.wall) = (Tab::Patterns, true, None),
            Action::EditRule => (self.panel.tab, self.panel.focus, self.wall) = (Tab::Rule, true, None),
            Action::CyclePasteMode => self.toasts.notice(format!("Paste mode: {:?}", canvas.next_paste_mode())),
            Action::Stop if self.wall.is_some() => self.wall = None,
            Action::Stop if canvas.is_pasting() => canvas.drop_paste(),
            Action::Stop => {
                self.document.send(Command::Stop);
                self.toasts.clear();
            }
            Action::ZoomIn => canvas.zoom_to((canvas.camera.zoom() + 1e-6).floor() + 1.0),
            Action::ZoomOut => canvas.zoom_to((canvas.camera.zoom() - 1e-6).ceil() - 1.0),
            Action::ActualSize => canvas.zoom_to(0.0),
            Action::Fit => canvas.fit(status.census.bounds.clone().or_else(|| status.area())),
            Action::FitSelection if status.selection.is_some() => canvas.fit(status.selection.clone()),
            Action::Follow => canvas.following ^= true,
            Action::Middle => canvas.look_at(BigPoint::default()),
            Action::Grid => settings.grid ^= true,
            Action::Hexagons => settings.hexagons ^= true,
            Action::Minimap => settings.minimap ^= true,
            Action::Graph => settings.graph ^= true,
            Action::TrueColours => self.true_colours ^= true,
            Action::FullScreen => {
                let full = self.context.input(|input| input.viewport().fullscreen == Some(true));
                self.context.send_viewport_cmd(ViewportCommand::Fullscreen(!full));
            }
            Action::Explore => self.toggle_wall(),
            _ => {}
        }
    }
}
