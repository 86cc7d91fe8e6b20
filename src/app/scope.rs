//! What panels and dialogs are given. They read the state of the window here and leave requests, which are carried out
//! at the end of the frame. None can reach a document or another panel. Only the settings are edited in place.

use std::path::PathBuf;
use std::sync::Arc;

use egui::{Button, Context, Key, Response, Ui};
use glidefield_document::{Command, DocumentStatus, Findings, PatternSource, Recovery, Speed};
use glidefield_model::{BigPoint, Rule};
use glidefield_render::{Sprite, Style};

use crate::action::Action;
use crate::file_browser::Chooser;
use crate::file_purpose::FilePurpose;
use crate::graphics::Graphics;
use crate::icons::Icon;
use crate::look;
use crate::settings::Settings;
use crate::tab_id::TabId;
use crate::tool::Tool;

/// Something that drops the board, and so waits for an answer if it has unsaved changes.
pub(super) enum Intent {
    /// A command that opens another board.
    Open(Box<Command>),
    CloseTab,
    /// Quitting asks about each unsaved tab in turn. Tabs with a lower id than this have been asked about already.
    Quit(TabId),
}

/// What a panel asks of the window.
pub(super) enum Request {
    Action(Action),
    Command(Box<Command>),
    /// Folds the board along a line.
    Fold(glidefield_format::Fold),
    /// Opens the built-in file dialog in place of the system's.
    BuiltInChooser(Box<Chooser>),
    /// Opens the dialog that lists the finds of the search in this folder.
    ListFinds(PathBuf),
    /// Asks the user for a file or a folder.
    Choose(FilePurpose),
    /// Carries out an intent, but first asks about any unsaved changes that it would drop.
    Guard(Intent),
    /// Carries out an intent, and drops any unsaved changes.
    Proceed(Intent),
    /// Sets what to do once the next save has succeeded.
    AfterSave(Option<Intent>),
    /// Closes the tab or quits, whatever is being written.
    LeaveNow(Intent),
    Activate(TabId),
    OpenInTab(PatternSource),
    Restore(Vec<Recovery>),
    /// Shows the objects of this line of the census on the board, or the next of them.
    ShowObjects(usize),
    /// Closes the census.
    ForgetFindings,
    LookAt(BigPoint),
    /// Shows the live future, so many generations ahead.
    LookAhead(u32),
    Sprite(Option<PathBuf>),
    AddFolder(PathBuf),
    RunScript(PathBuf),
    Notice(String),
    /// Why an action did nothing.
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
    /// What a folded sheet spells.
    pub letters: Option<&'a str>,
    pub(crate) tool: Tool,
    pub(crate) pasting: bool,
    pub(crate) following: bool,
    pub(crate) exploring: bool,
    pub searching: bool,
    /// How many tabs there are.
    pub tabs: usize,
    /// Whether two tabs are shown side by side.
    pub split: bool,
    /// What Identify last found.
    pub(crate) findings: Option<Arc<Findings>>,
    /// The line of the census in `findings` whose objects are marked on the board.
    pub(crate) shown_sort: Option<usize>,
    /// The name of the script that is running, and its latest message.
    pub script: Option<ScriptStatus>,
    pub(crate) requests: Vec<Request>,
}

impl Scope<'_> {
    pub(crate) fn request(&mut self, request: impl Into<Request>) {
        self.requests.push(request.into());
    }

    pub(crate) fn open(&mut self, source: PatternSource) {
        self.request(Request::Guard(Intent::Open(Command::Open(source).into())));
    }

    /// Changes to a rule, or says why there is no such rule.
    pub(crate) fn set_rule(&mut self, rule: Result<Rule, &str>) {
        self.request(rule.map_or_else(|why| Request::Error(why.into()), |rule| Command::SetRule(rule).into()));
    }

    /// Whether the action would do anything now.
    pub(crate) fn is_enabled(&self, action: Action) -> bool {
        use Action::*;
        let status = self.status;
        if self.script.is_some() && !action.leaves_boards_alone() {
            return false;
        }
        match action {
            PickTool | PreviousState | NextState => status.setting.rule.states() > 2,
            History => status.setting.rule.two_states().is_some() || status.setting.rule.has_marks(),
            Undo => status.undo.is_some(),
            Redo => status.redo.is_some(),
            StepBack | StrideBack | Reset => status.setting.generation > status.timeline.0,
            Cut | Copy | Deselect | ShrinkSelection | ClearSelection | ClearOutside | RandomFill | AdvanceSelection
            | AdvanceOutside | FitSelection => status.selection.is_some(),
            Mark => status.selection.is_some() && self.is_enabled(History),
            AdvancePaste | RewindPaste => self.pasting,
            NextTab | PreviousTab => self.tabs > 1,
            FlipAcross | FlipDown | RotateClockwise | RotateAnticlockwise => status.selection.is_some() || self.pasting,
            _ => true,
        }
    }

    /// Whether the action is a switch that is on.
    pub(crate) fn is_checked(&self, action: Action) -> bool {
        match action {
            Action::Follow => self.following,
            Action::Future => self.settings.future,
            Action::SidePanel => self.settings.side_panel,
            Action::SideBySide => self.split,
            Action::Grid => self.settings.grid,
            Action::Hexagons => self.settings.hexagons,
            Action::Icons => self.settings.icons,
            Action::History => self.status.setting.rule.has_marks(),
            Action::Minimap => self.settings.minimap,
            Action::Graph => self.settings.graph,
            Action::TrueColours => self.style.true_colours,
            Action::Exponential => self.status.speed == Speed::Exponential,
            Action::Explore => self.exploring,
            Action::Search => self.searching,
            _ => self.tool.action() == action,
        }
    }

    pub(crate) fn shortcut(&self, action: Action) -> String {
        let Some(keys) = action.keys().first() else { return String::new() };
        match keys.logical_key {
            Key::Period => ">".into(),
            Key::Comma => "<".into(),
            key @ (Key::Plus | Key::Minus | Key::OpenBracket | Key::CloseBracket | Key::Questionmark) => {
                key.symbol_or_name().into()
            }
            _ => self.context.format_shortcut(keys),
        }
    }

    /// Gives `response` the action's tooltip, and requests the action on a click.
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

    pub(crate) fn icon_button(&mut self, ui: &mut Ui, icon: Icon, action: Action) {
        let chosen = self.is_checked(action);
        // A scope of its own would keep the button from wrapping onto the next row.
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
