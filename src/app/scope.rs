//! What panels and dialogs are given. They read the state of the window here and leave requests, which are carried out
//! at the end of the frame. None can reach a document or another panel. Only the settings are edited in place.

use std::path::PathBuf;
use std::sync::Arc;

use egui::{Button, Context, Response, Ui};
use glidefield_document::{Command, DocumentStatus, Findings, PatternSource, Recovery, Speed};
use glidefield_model::{BigPoint, Rule, Setting};
use glidefield_render::{Sprite, Style};

use crate::action::Action;
use crate::file_browser::Chooser;
use crate::file_purpose::FilePurpose;
use crate::finder;
use crate::graphics::Graphics;
use crate::icons::Icon;
use crate::look;
use crate::script_list::ScriptFolder;
use crate::settings::Settings;
use crate::tab_id::TabId;
use crate::tool::Tool;

/// An action that would discard a board, and so must wait for the user's answer if that board has unsaved changes.
pub(super) enum Intent {
    /// Opens another board in the active tab, by this document command.
    Open(Box<Command>),
    CloseTab,
    /// Quitting, which asks about each unsaved tab in turn. Tabs with a lower id than this have been asked about
    /// already.
    Quit(TabId),
}

/// Something that a panel or dialog asks the app to do at the end of the frame.
pub(super) enum Request {
    Action(Action),
    Command(Box<Command>),
    /// Folds the board along a line.
    Fold(glidefield_format::Fold),
    /// Opens the built-in file dialog in place of the system's.
    BuiltInChooser(Box<Chooser>),
    /// Opens the dialog that lists what was found by a search of random patterns. The field is the folder of the
    /// search's files.
    ListFinds(PathBuf),
    /// Asks the user for a file or a folder.
    Choose(FilePurpose),
    /// Opens a board, closes a tab or quits, but first asks about any unsaved changes that would be lost.
    Guard(Intent),
    /// Opens a board, closes a tab or goes on quitting, and discards the active tab's unsaved changes.
    Proceed(Intent),
    /// Sets the action (opening a board, closing a tab or quitting) that follows once the next save succeeds. `None`
    /// cancels any such action.
    AfterSave(Option<Intent>),
    /// Closes the tab or quits, without waiting for the file that the active tab is writing.
    LeaveNow(Intent),
    Activate(TabId),
    OpenInTab(PatternSource),
    Restore(Vec<Recovery>),
    /// Highlights one kind of object that Identify found, given by its index in Identify's list. If that kind is
    /// highlighted already, the view goes to its next object.
    ShowObjects(usize),
    /// Closes the result of the Identify command.
    ForgetFindings,
    /// Centres the view on this cell.
    LookAt(BigPoint),
    /// Turns on the forecast of what a paste will become, and sets how many generations ahead it looks.
    LookAhead(u32),
    /// Draws live cells with this picture, or with none.
    Sprite(Option<PathBuf>),
    AddFolder(PathBuf),
    AddScriptFolder(PathBuf),
    RunScript(PathBuf),
    /// Shows the side panel, or else the search's panel, in a window that has room for only one.
    SidePanelInFront(bool),
    Notice(String),
    /// Tells the user why an action did nothing.
    Refusal(String),
    Error(String),
}

impl From<Action> for Request {
    fn from(action: Action) -> Self {
        Self::Action(action)
    }
}

impl From<Command> for Request {
    fn from(command: Command) -> Self {
        Self::Command(Box::new(command))
    }
}

/// What the window shows of a script while it runs.
#[derive(Clone)]
pub(super) struct ScriptStatus {
    pub name: String,
    pub message: String,
}

/// The state of the window for one frame, and the requests that have been left in that frame.
pub(super) struct Scope<'a> {
    pub context: &'a Context,
    pub status: &'a DocumentStatus,
    pub style: Style,
    pub settings: &'a mut Settings,
    pub(crate) graphics: Option<&'a Graphics>,
    pub sprite: Option<&'a (PathBuf, Sprite)>,
    /// The letters that the live cells of a paper folding puzzle spell, once all its folds are made.
    pub letters: Option<&'a str>,
    pub(crate) tool: Tool,
    pub(crate) pasting: bool,
    pub(crate) following: bool,
    pub(crate) exploring: bool,
    pub searching: bool,
    /// Whether the Find panel is open.
    pub(crate) finding: bool,
    pub(crate) marks_unstable: bool,
    /// How many tabs there are.
    pub tabs: usize,
    /// Whether two tabs are shown side by side.
    pub split: bool,
    /// The latest result of the Identify command, which tells what the pattern is and lists its objects.
    pub(crate) findings: Option<Arc<Findings>>,
    /// The index, in the list in `findings`, of the kind of object that is highlighted on the board.
    pub(crate) shown_sort: Option<usize>,
    /// The name of the script that is running, and its latest message.
    pub script: Option<ScriptStatus>,
    /// The listing of each folder of scripts.
    pub scripts: &'a [ScriptFolder],
    /// The folders of any Golly that is installed.
    pub golly: &'a [PathBuf],
    pub(crate) requests: Vec<Request>,
}

impl Scope<'_> {
    /// Queues `request`, to be carried out at the end of the frame.
    pub(crate) fn request(&mut self, request: impl Into<Request>) {
        self.requests.push(request.into());
    }

    /// Requests that `source` be opened in the active tab, after a question about any unsaved changes.
    pub(crate) fn open(&mut self, source: PatternSource) {
        self.request(Request::Guard(Intent::Open(Command::Open(source).into())));
    }

    /// The board's setting, with a rule that has the colours in which it is drawn.
    pub(crate) fn drawn_setting(&self) -> Setting {
        let mut setting = self.status.setting.clone();
        if let Some(colours) = self.settings.cell_colours() {
            colours.apply_to(&mut setting);
        }
        setting
    }

    /// Requests a change of the board to `rule`. If `rule` is an error, its message is shown to the user instead.
    pub(crate) fn set_rule(&mut self, rule: Result<Rule, &str>) {
        self.request(rule.map_or_else(|why| Request::Error(why.into()), |rule| Command::SetRule(rule).into()));
    }

    /// Whether `action` can be used now. If not, its button or menu item is greyed out. While a script runs, only
    /// actions that leave the boards alone can be used.
    pub(crate) fn is_enabled(&self, action: Action) -> bool {
        use Action::*;
        let status = self.status;
        if self.script.is_some() && !action.leaves_boards_alone() {
            return false;
        }
        match action {
            PickTool | PreviousState | NextState => status.setting.rule.states() > 2,
            // `has_marks` is true of a History or Super rule, whose extra states annotate cells.
            History => status.setting.rule.two_states().is_some() || status.setting.rule.has_marks(),
            EditTable => status.setting.rule.base().is_some(),
            Undo => status.undo.is_some(),
            Redo => status.redo.is_some(),
            PreviousGeneration if finder::suits(status) => true,
            PlayBackwards => status.setting.rule.is_reversible(),
            PreviousGeneration | StepBack => status.can_step_back,
            Reset => status.setting.generation > status.timeline.0,
            Cut | Copy | Deselect | ShrinkSelection | ClearSelection | ClearOutside | RandomFill | AdvanceSelection
            | AdvanceOutside | FitSelection | Invert | Tile | Shift => status.selection.is_some(),
            Mark => status.selection.is_some() && self.is_enabled(History),
            AdvancePaste | RewindPaste => self.pasting,
            NextTab | PreviousTab => self.tabs > 1,
            FlipAcross | FlipDown | RotateClockwise | RotateAnticlockwise => status.selection.is_some() || self.pasting,
            _ => true,
        }
    }

    /// Whether `action` is a setting that is turned on, or the chosen tool, so that its button or menu item is
    /// highlighted or ticked.
    pub(crate) fn is_checked(&self, action: Action) -> bool {
        self.toggle_state(action).unwrap_or_else(|| self.tool.action() == action)
    }

    /// Whether what `action` switches on and off is on. `None` if it is no such switch.
    pub(crate) fn toggle_state(&self, action: Action) -> Option<bool> {
        Some(match action {
            Action::Follow => self.following,
            Action::PlayBackwards => self.status.playing && self.status.backwards,
            // `Future` is the preview of what a paste will become.
            Action::Future => self.settings.future,
            Action::SidePanel => self.settings.side_panel,
            Action::SideBySide => self.split,
            Action::Grid => self.settings.grid,
            Action::Labels => self.settings.labels,
            Action::Hexagons => self.settings.hexagons,
            Action::Icons => self.settings.icons,
            // `has_marks` is true of a History or Super rule, whose extra states annotate cells.
            Action::History => self.status.setting.rule.has_marks(),
            Action::Minimap => self.settings.minimap,
            Action::Graph => self.settings.graph,
            Action::LogGraph => self.settings.log_graph,
            Action::FullScreen => self.context.input(|input| input.viewport().fullscreen == Some(true)),
            Action::TrueColours => self.style.true_colours,
            Action::Exponential => self.status.speed == Speed::Exponential,
            Action::Explore => self.exploring,
            Action::Search => self.searching,
            Action::Find => self.finding,
            Action::Unstable => self.marks_unstable,
            _ => return None,
        })
    }

    /// The text that shows the action's first keyboard shortcut, or an empty string if it has none.
    pub(crate) fn shortcut(&self, action: Action) -> String {
        self.settings.keys.keys(action).first().map(ToString::to_string).unwrap_or_default()
    }

    /// Makes the widget of `response` a control for `action`: gives it a tooltip with the action's name, shortcut and
    /// description, and requests the action on a click.
    pub(crate) fn bind(&mut self, response: Response, action: Action) {
        let tooltip = |ui: &mut Ui| {
            ui.horizontal(|ui| {
                ui.label(action.label().trim_end_matches('…'));
                ui.weak(self.shortcut(action));
            });
            look::note(ui, action.tip());
        };
        if response.on_hover_ui(tooltip).on_disabled_hover_ui(tooltip).clicked() {
            self.request(action);
        }
    }

    /// Shows a button with `icon` that requests `action`. It is highlighted while the action is switched on, and greyed
    /// out while the action cannot be used.
    pub(crate) fn icon_button(&mut self, ui: &mut Ui, icon: Icon, action: Action) {
        let chosen = self.is_checked(action);
        // Add an enabled button directly. `add_enabled` would put the button in a child `Ui`, which keeps the button
        // from wrapping onto the next row.
        let button = |ui: &mut Ui| icon.button(ui, action.label(), chosen);
        let response = if self.is_enabled(action) { button(ui) } else { ui.add_enabled(false, button) };
        self.bind(response, action);
    }

    pub(crate) fn text_button(&mut self, ui: &mut Ui, text: &str, action: Action) {
        let response = ui.add_enabled(self.is_enabled(action), Button::new(text));
        self.bind(response, action);
    }

    pub(crate) fn checkbox(&mut self, ui: &mut Ui, text: &str, action: Action) {
        let response = ui.checkbox(&mut self.is_checked(action), text);
        self.bind(response, action);
    }
}
