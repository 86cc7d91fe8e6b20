//! What each action and each request does.

use std::path::{Path, PathBuf};

use egui::ViewportCommand;
use glidefield_document::{Activity, Call, Command, Kind, ScriptEdit, Selected, Speed, Turn};
use glidefield_engine::Options;
use glidefield_model::{BigPoint, Cells, Pattern, Setting, TwoStateRule};
use glidefield_render::export::FileKind;
use glidefield_render::{Colouring, Theme};

use super::App;
use super::layout::has_room_for_both_panels;
use crate::action::Action;
use crate::canvas::Following;
use crate::dialogs::{self, Dialog, ExportForm, ManualView, Prompt, SoupForm};
use crate::file_purpose::FilePurpose;
use crate::finder::{self, Kind as Wanted, UnstableCells};
use crate::page::Page;
use crate::panels::search::SearchPanel;
use crate::scope::{Intent, Request};
use crate::tab::Tab;
use crate::tool::Tool;
use crate::wall::WallView;

/// Whether `request` may be carried out while a script runs. Every `Request::Action` passes here, because
/// [`App::perform`] checks actions later. A document command is allowed only if it is `Kind::Urgent`, the kind that
/// skips the document's queue.
fn is_allowed_during_script(request: &Request) -> bool {
    match request {
        Request::Command(command) => command.kind() == Kind::Urgent,
        other => matches!(
            other,
            Request::Action(_)
                | Request::BuiltInChooser(_)
                | Request::ListFinds(_)
                | Request::AfterSave(_)
                | Request::SidePanelInFront(_)
                | Request::Notice(_)
                | Request::Error(_)
                | Request::Refusal(_)
        ),
    }
}

/// The absolute path of `folder`, if it is a folder whose path the settings can hold. The error is a message for the
/// user.
fn storable_folder(folder: &Path) -> Result<PathBuf, String> {
    match std::path::absolute(folder) {
        Ok(folder) if folder.is_dir() && folder.to_str().is_some() => Ok(folder),
        _ => Err(format!("{}: not a folder with a Unicode name", folder.display())),
    }
}

impl App {
    /// Carries out a request that a panel, a dialog or the canvas has left during this frame. While a script runs, a
    /// request that fails `is_allowed_during_script` is refused with a message.
    pub(super) fn serve(&mut self, request: Request) {
        if self.script.is_some() && !is_allowed_during_script(&request) {
            self.toasts.refusal(super::SCRIPT_IS_RUNNING);
            self.context.request_repaint();
            return;
        }
        match request {
            Request::RunScript(file) => {
                if file.is_file() {
                    self.settings.remember_script(&file);
                } else {
                    self.settings.recent_scripts.retain(|other| *other != file);
                }
                self.run_script(&file);
            }
            Request::AddScriptFolder(folder) => self.add_script_folder(folder),
            Request::SidePanelInFront(is_in_front) => self.side_panel_in_front = is_in_front,
            Request::Fold(fold) => return self.serve(crate::sheet::fold_by_hand(fold).into()),
            // Pass the command to the document without requesting a repaint. The document requests a repaint itself
            // when it has something to show.
            Request::Command(command) => {
                if command.kind() != Kind::Urgent {
                    self.toasts.clear_refusals();
                }
                if let Command::ReadClip(_) = *command {
                    // A pattern is being pasted from the library, so the pointer does not show where the user wants it.
                    // Start the paste at the centre of the view, as if the keyboard had been used.
                    self.tab.canvas.keyboard_moved_last = true;
                    self.keyboard.await_paste();
                }
                return self.tab.send(*command);
            }
            Request::Action(action) => self.perform(action),
            Request::BuiltInChooser(chooser) => self.dialog = Some(Dialog::Choose(*chooser)),
            Request::ListFinds(folder) => self.dialog = Some(Dialog::Soup(SoupForm::of_results(folder, &self.context))),
            Request::Choose(purpose) => self.choose(purpose),
            Request::Guard(intent) => self.guard(intent),
            Request::Proceed(intent) => self.proceed(intent),
            Request::AfterSave(intent) => self.after_save = intent,
            Request::LeaveNow(intent) if self.tab.status.writing => self.leave(intent),
            Request::LeaveNow(intent) => self.leave_once_written(intent),
            Request::Activate(id) => self.activate(id),
            Request::OpenInTab(source) => self.open_in_tab(Command::Open(source)),
            Request::Restore(work) => self.restore(work),
            Request::ShowObjects(sort) => self.tab.canvas.show_objects(sort, &self.tab.status),
            Request::ForgetFindings => {
                self.tab.canvas.findings = None;
                self.tab.canvas.sighting = None;
            }
            Request::Refusal(text) => self.toasts.refusal(text),
            Request::LookAt(cell) => self.tab.canvas.look_at(cell),
            Request::LookAhead(ahead) => {
                self.settings.future = true;
                self.settings.ahead = ahead;
            }
            Request::Sprite(file) => self.read_sprite(file, true),
            Request::AddFolder(folder) => self.add_folder(folder),
            Request::Notice(text) => self.toasts.notice(text),
            Request::Error(text) => self.toasts.error(text),
        }
        self.context.request_repaint();
    }

    /// Does what the user asked for. While a script runs, only actions that leave the boards alone are done.
    pub(crate) fn perform(&mut self, action: Action) {
        use Action::*;
        self.context.request_repaint();
        self.toasts.clear_refusals();
        if self.script.is_some() {
            if action == Stop {
                self.stop_script();
                return;
            }
            if action == Quit {
                self.end_script();
                for document in self.documents() {
                    document.settle();
                }
            } else if !action.leaves_boards_alone() {
                self.toasts.refusal(super::SCRIPT_IS_RUNNING);
                return;
            }
        }
        let is_searching = self.search.as_ref().is_some_and(|search| search.is_shown);
        let panels_take_turns = is_searching && !has_room_for_both_panels(&self.context);
        let Self { tab, settings, .. } = self;
        let density = settings.density;
        let seed = fastrand::u64(..);
        let status = tab.status.clone();
        let is_running = status.progress.as_ref().is_some_and(|progress| progress.operation == Activity::Running);
        // This `match` is one table of every action, so that the compiler asks for the arm of a new action. In the
        // arms, `self.wall` is the rule explorer, `self.toasts` are the messages that float over the board, and
        // `density` is the share of live cells in a random fill.
        match action {
            New | NewTab => {
                if action == NewTab {
                    self.add_tab();
                }
                let setting = Setting { rule: status.setting.rule.clone(), ..Setting::default() };
                self.open(Pattern::new(setting, Cells::new()).into());
                self.tab.canvas.take_up(Tool::Draw);
            }
            Open => self.choose(FilePurpose::Open),
            OpenInTab => self.choose(FilePurpose::OpenInTab),
            DuplicateTab => {
                let (call, reply) = Call::new(|board| board.pattern());
                tab.send(Command::Call(call.in_place_of(&Command::Identify)));
                self.duplicate = Some(reply);
                self.keyboard.await_paste();
            }
            CloseTab => self.guard(Intent::CloseTab),
            NextTab | PreviousTab => self.activate_next(action == NextTab),
            SideBySide => self.toggle_side_by_side(),
            SidePanel if tab.canvas.finder.is_shown => tab.canvas.finder.toggle(),
            SidePanel if panels_take_turns => {
                self.side_panel_in_front = !(self.side_panel_in_front && settings.side_panel);
                settings.side_panel = true;
            }
            SidePanel => settings.side_panel ^= true,
            Library => self.turn_to(Page::Patterns),
            EditRule => self.turn_to(Page::Rule),
            EditTable if status.setting.rule.base().is_none() => self
                .toasts
                .refusal("only a rule that is built on two states and 3 × 3 cells has a table of 512 entries"),
            EditTable => {
                self.turn_to(Page::Rule);
                self.panel.show_table();
            }
            ChooseColours => self.turn_to(Page::Look),
            Info => self.turn_to(Page::Info),
            RunAgain if let Some(file) = self.last_script.clone() => self.run_script(&file),
            RunScript | RunAgain => self.choose(FilePurpose::Script),
            AddScriptFolder => self.choose(FilePurpose::ScriptFolder),
            AddFolder => self.choose(FilePurpose::Folder),
            // If the status already gives a reason (`doubt`) why Save cannot simply write the board's file, ask the
            // user now, without waiting for the document's thread. The file dialog then opens at once, and catches a
            // name typed ahead.
            Save if let Some(doubt) = status.doubt.clone() => self.raise(doubt),
            Save => tab.send(Command::Save(None)),
            SaveAs => self.choose(FilePurpose::Save),
            ExportPicture | ExportAnimation => {
                // The board must stay as the preview shows it while a file is chosen.
                if status.playing {
                    tab.send(Command::Pause);
                }
                let kind = if action == ExportPicture { FileKind::Png } else { FileKind::Gif };
                self.dialog = Some(Dialog::Export(ExportForm::new(kind, &status, &tab.canvas)));
            }
            ExportGraph => self.choose(FilePurpose::Series),

            // Quit, after asking about each tab's unsaved changes. The 0 starts those questions at the first tab.
            Quit => self.guard(Intent::Quit(0)),

            Undo => tab.send(Command::Undo),
            Redo => tab.send(Command::Redo),
            Cut => tab.send(Command::Selection(Selected::Cut)),
            Copy => tab.send(Command::Selection(Selected::Copy)),
            CopyDescribed => tab.send(Command::CopyDescribed),
            Paste | OpenClipboard => {
                self.keyboard.opening_clipboard = action == OpenClipboard;
                self.context.memory_mut(|memory| memory.stop_text_input());
                self.context.send_viewport_cmd(ViewportCommand::RequestPaste);
            }
            CyclePasteMode => self.toasts.notice(format!("Paste mode: {:?}", tab.canvas.next_paste_mode())),
            SelectAll => tab.send(Command::SelectAll),
            Deselect => tab.send(Command::Select(None)),
            ShrinkSelection => tab.send(Command::Selection(Selected::Shrink)),
            ClearSelection if let Some(command) = tab.canvas.remove_annotation() => tab.send(command),
            ClearSelection => tab.send(Command::Selection(Selected::Clear)),
            ClearOutside => tab.send(Command::Selection(Selected::ClearOutside)),
            RandomFill => tab.send(Command::Selection(Selected::Fill { density, seed })),
            Invert => tab.send(Command::Selection(Selected::Invert)),
            Tile | Shift if tab.document.status().selection.is_none() => self.toasts.refusal("nothing is selected"),
            Tile => self.dialog = Some(Dialog::Ask(Prompt::Tile, String::new())),
            Shift => self.dialog = Some(Dialog::Ask(Prompt::Shift, String::new())),
            AdvanceSelection => tab.send(Command::Selection(Selected::Advance)),
            AdvanceOutside => tab.send(Command::Selection(Selected::AdvanceOutside)),
            AdvancePaste => tab.canvas.advance_paste(1, &status.setting.rule),
            RewindPaste => tab.canvas.advance_paste(-1, &status.setting.rule),
            Future => settings.future ^= true,
            FutureGeneration => self.dialog = Some(Dialog::Ask(Prompt::Ahead, String::new())),
            Mark => tab.send(Command::Selection(Selected::Mark)),
            FlipAcross => self.turn(Turn::FlipAcross),
            FlipDown => self.turn(Turn::FlipDown),
            RotateClockwise => self.turn(Turn::Clockwise),
            RotateAnticlockwise => self.turn(Turn::Anticlockwise),
            ToggleCentre => tab.send(Command::Toggle(tab.canvas.camera.centre().clone())),
            Fold => self.dialog = Some(Dialog::Ask(Prompt::Fold, String::new())),
            Random => tab.send(Command::Random { density, seed }),
            Clear => tab.send(Command::Clear),
            NextTool => tab.canvas.take_up(tab.canvas.tool.next()),
            PanTool | DrawTool | EraseTool | LineTool | FloodTool | SelectTool | TrackTool | FoldTool | PickTool
            | LabelTool | ArrowTool => {
                if let Some(tool) = Tool::ALL.into_iter().find(|tool| tool.action() == action) {
                    tab.canvas.take_up(tool);
                }
            }

            PreviousState | NextState => {
                let states = status.setting.rule.states();
                let forward_by = if action == NextState { 1 } else { states - 1 };
                let pen = (usize::from(status.pen) + forward_by) % states;
                tab.send(Command::SetPen(pen as u8));
            }
            History => tab.send(Command::ToggleHistory),
            Icons => settings.icons ^= true,
            PlayPause => tab.send(if is_running { Command::Stop } else { Command::PlayOrPause }),
            Step if status.speed.stride() > 1 || !status.step.is_one() => tab.send(Command::Stride { forward: true }),
            PlayBackwards => tab.send(if is_running { Command::Stop } else { Command::PlayBackwards }),
            StepBack => tab.send(Command::Stride { forward: false }),
            StepSize => self.dialog = Some(Dialog::Ask(Prompt::StepSize, String::new())),
            SetSpeed => self.dialog = Some(Dialog::Ask(Prompt::Speed, String::new())),
            NextGeneration | Step => tab.send(Command::Step),
            PreviousGeneration => {
                tab.canvas.finder.offers_parent = !status.can_step_back && finder::suits(&status);
                tab.send(Command::StepBack);
            }
            Reset => tab.send(Command::Reset),
            GoToGeneration => self.dialog = Some(Dialog::Ask(Prompt::Generation, String::new())),
            Faster => tab.send(Command::ShiftSpeed(1)),
            Slower => tab.send(Command::ShiftSpeed(-1)),
            Exponential if status.speed == Speed::Exponential => tab.send(Command::SetSpeed(Speed::Fastest)),
            Exponential => tab.send(Command::SetSpeed(Speed::Exponential)),
            Stop | Explore if self.wall.is_some() => self.wall = None,
            Stop if tab.canvas.is_pasting() => {
                tab.canvas.drop_paste();
                tab.canvas.finder.stop();
            }
            Stop => {
                tab.canvas.finder.stop();
                tab.canvas.finder.offers_parent = false;
                tab.send(Command::Stop);
                self.toasts.clear();
                self.tab.canvas.sighting = None;
            }
            Conway => tab.send(Command::SetRule(TwoStateRule::CONWAY.into())),
            GreenRed => tab.send(Command::SetRule(TwoStateRule::GREEN_RED.into())),

            // Go to the next whole zoom level. Adding 1e-6 makes a zoom such as 2.9999999, left by rounding error,
            // count as 3.
            ZoomIn => tab.canvas.zoom_to((tab.canvas.camera.zoom() + 1e-6).floor() + 1.0),
            ZoomOut => tab.canvas.zoom_to((tab.canvas.camera.zoom() - 1e-6).ceil() - 1.0),
            ActualSize => tab.canvas.zoom_to(0.0),
            Scale2 => tab.canvas.zoom_to(1.0),
            Scale4 => tab.canvas.zoom_to(2.0),
            Scale8 => tab.canvas.zoom_to(3.0),
            Scale16 => tab.canvas.zoom_to(4.0),
            Scale32 => tab.canvas.zoom_to(5.0),
            Fit => tab.canvas.fit(status.census.bounds.clone().or_else(|| status.area())),
            FitSelection => {
                if let Some(area) = &status.selection {
                    tab.canvas.fit(Some(area.clone()));
                }
            }
            Follow if tab.canvas.following != Following::Nothing => tab.canvas.following = Following::Nothing,
            Follow if status.selection.is_some() => tab.send(Command::FindShip),
            Follow => tab.canvas.following = Following::Pattern,
            Middle => tab.canvas.look_at(BigPoint::default()),
            GoToCell => self.dialog = Some(Dialog::Ask(Prompt::Cell, String::new())),
            NextCluster => tab.send(Command::NextCluster(tab.canvas.visible())),
            Grid => settings.grid ^= true,
            Labels => settings.labels ^= true,
            KeepView => {
                tab.send(Command::EditScript(vec![ScriptEdit::SetOpening(tab.canvas.opening(&status))]));
                self.toasts.notice("Once it is saved, the pattern opens with this view and speed.");
            }
            Hexagons => settings.hexagons ^= true,
            Minimap => settings.minimap ^= true,
            Graph => settings.graph ^= true,
            LogGraph => {
                settings.log_graph ^= true;
                settings.graph = true;
            }
            TrueColours => tab.true_colours ^= true,
            ColourPlain => tab.set_colouring(Colouring::Plain),
            ColourAge => tab.set_colouring(Colouring::Age),
            ColourActivity => tab.set_colouring(Colouring::Activity),
            ColourEnvelope => tab.set_colouring(Colouring::Envelope),
            DarkTheme => settings.theme = Theme::Dark,
            LightTheme => settings.theme = Theme::Light,
            ColourBlindTheme => settings.theme = Theme::ColourBlind,
            ChooseSprite => self.choose(FilePurpose::Sprite),
            FullScreen => {
                let full = self.context.input(|input| input.viewport().fullscreen == Some(true));
                self.context.send_viewport_cmd(ViewportCommand::Fullscreen(!full));
            }

            Identify => tab.send(Command::Identify),
            Find => tab.canvas.finder.toggle(),
            FindPlacements => self.start_finding(Wanted::Placements),
            FindParent => self.start_finding(Wanted::Parent),
            FindStillLife => self.start_finding(Wanted::StillLife),
            FindPeriodic => self.start_finding(Wanted::Periodic),
            MeasureShips => self.start_finding(Wanted::Ships),
            Unstable if tab.canvas.finder.unstable.is_some() => tab.canvas.finder.unstable = None,
            Unstable => tab.canvas.finder.unstable = Some(UnstableCells::default()),
            Explore => {
                tab.send(Command::Pause);
                let mut selection = None;
                if status.selection.is_some() {
                    let (call, reply) = Call::new(|board| board.selected());
                    tab.send(Command::Call(call));
                    selection = Some(reply);
                }
                self.wall = Some(WallView::new(&status.setting.rule, selection, &self.context));
            }
            Search if panels_take_turns && (self.side_panel_in_front || tab.canvas.finder.is_shown) => {
                self.side_panel_in_front = false;
                tab.canvas.finder.is_shown = false;
            }
            Search => {
                self.side_panel_in_front = false;
                tab.canvas.finder.is_shown &= is_searching || has_room_for_both_panels(&self.context);
                self.search.get_or_insert_with(|| SearchPanel::new(&self.context, self.searches.clone())).toggle();
                self.wall = None;
            }
            OpenSoup => self.dialog = Some(Dialog::Soup(Default::default())),
            Commands => self.dialog = Some(Dialog::Commands(Default::default())),
            Controls => self.dialog = Some(Dialog::Controls),
            Keys => self.dialog = Some(Dialog::Keys(Default::default())),
            Manual => match ManualView::new(self.manual) {
                Some(view) => self.dialog = Some(Dialog::Manual(view)),
                None => self.toasts.refusal("this program was built without its manual"),
            },
            Doctor => {
                let options = Options { tuning: self.setup.engine.tuning.clone(), ..Options::default() };
                self.dialog = Some(Dialog::Doctor(self.examiners.start(options, &self.context)));
            }
        }
    }

    /// Starts a search of this `kind` on the active tab's board. Placements are sought for any paste that is in hand.
    fn start_finding(&mut self, kind: Wanted) {
        let Tab { canvas, document, .. } = &mut self.tab;
        // Take note of any find that has just been placed or put away, while it is still the old search's.
        canvas.show_chosen_find();
        if kind == Wanted::Placements {
            canvas.take_piece();
        }
        canvas.finder.start(kind, document, &self.context);
        canvas.show_chosen_find();
        // Take the keyboard back from the panel's fields, so that the arrows, Enter and Escape act on the finds.
        self.context.memory_mut(|memory| memory.stop_text_input());
        self.wall = None;
    }

    /// Opens `page` of the side panel, and gives its text field the keyboard focus. Shows the panel if it was hidden,
    /// and closes the rule explorer and the Find panel.
    fn turn_to(&mut self, page: Page) {
        self.settings.page = page;
        self.side_panel_in_front = true;
        self.panel.focus(page);
        self.keyboard.await_field();
        self.tab.canvas.finder.is_shown = false;
        // Close the rule explorer.
        self.wall = None;
        self.settings.side_panel = true;
    }

    /// Rotates or flips the paste that is being positioned, or the selection if there is no paste.
    fn turn(&mut self, turn: Turn) {
        if self.tab.canvas.is_pasting() {
            self.tab.canvas.turn_paste(turn);
        } else {
            self.tab.send(Command::Selection(Selected::Turn(turn)));
        }
    }

    /// Opens a dialog in which the user chooses a file or a folder for `purpose`.
    pub(super) fn choose(&mut self, purpose: FilePurpose) {
        let status = &self.tab.status;
        let system = self.system_dialogs;
        self.dialog = Some(dialogs::choose(purpose, status, &self.settings, &self.context, system));
    }

    /// Lists the scripts of `folder` in the Scripts menu from now on. Shows an error instead if the path is not a
    /// folder or is not Unicode.
    fn add_script_folder(&mut self, folder: PathBuf) {
        match storable_folder(&folder) {
            Ok(folder) => {
                self.toasts.notice(format!("The Scripts menu now lists {}.", folder.display()));
                self.settings.script_folders.retain(|other| *other != folder);
                self.settings.script_folders.push(folder);
                self.list_scripts();
            }
            Err(error) => self.toasts.error(error),
        }
    }

    /// Puts `folder` first in the pattern library, and shows the library. Shows an error instead if the path is not a
    /// folder or is not Unicode.
    pub(super) fn add_folder(&mut self, folder: PathBuf) {
        match storable_folder(&folder) {
            Ok(folder) => {
                self.panel.patterns.query.clear();
                self.turn_to(Page::Patterns);
                self.settings.library.retain(|other| *other != folder);
                self.settings.library.insert(0, folder);
            }
            Err(error) => self.toasts.error(error),
        }
    }
}
