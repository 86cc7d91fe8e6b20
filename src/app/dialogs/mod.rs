//! The dialogs. One is open at a time, and the board goes on running behind it.
//!
//! Each dialog is a function that lays it out for one frame. A function that returns a `bool` returns true when the
//! dialog should close. Buttons are known by their index in the labels that are given to [`buttons`].

mod ask;
mod chooser;
mod controls;
mod doctor;
mod export;
mod keeping;
mod keys;
mod lists;
mod manual;

mod script;
mod soup;

use std::path::PathBuf;

pub(super) use ask::Prompt;
use chooser::SystemChooser;
pub(super) use chooser::choose;
use doctor::Examination;
pub(super) use doctor::Examiners;
use egui::{Align, Align2, Id, Key, Layout, Modal, Ui, vec2};
pub(super) use export::ExportForm;
use glidefield_document::{Doubt, Recovery};
use keys::KeysForm;
use lists::ListFilter;
pub(super) use manual::ManualView;
pub(super) use soup::SoupForm;

use crate::canvas::Canvas;
use crate::file_browser::Chooser;
use crate::look;
use crate::scope::{Intent, Request, Scope};

pub(super) enum Dialog {
    /// Asks whether to save the unsaved changes that the `Intent` (opening a board, closing a tab or quitting) would
    /// discard.
    Unsaved(Intent),
    /// Offers to restore the autosaves of an earlier run.
    Recover(Vec<Recovery>),
    /// Asks whether a save should overwrite its file, although the `Doubt` gives a reason not to, such as a change on
    /// disk.
    Replace(Doubt),
    /// Holds back a quit, or the closing of a tab, until a save or an export is written.
    Writing(Intent),
    /// The built-in file dialog.
    Choose(Chooser),
    /// The system's own file dialog is open.
    System(SystemChooser),
    /// Asks which pattern of an archive to open. Holds the archive's path and the names of its patterns.
    Archive(PathBuf, Vec<String>, ListFilter),
    Commands(ListFilter),
    /// Asks for one value. The string is what has been typed so far.
    Ask(Prompt, String),
    Export(ExportForm),
    Soup(SoupForm),

    /// A script's question. The flag is true until the answer's field has been given the keyboard focus.
    Script(Box<crate::script::ScriptQuestion>, bool),
    /// Reports a script that failed. Holds the script's name, and then its traceback.
    ScriptFailed(String, String),
    Controls,
    Keys(KeysForm),
    Manual(ManualView),
    Doctor(Examination),
}

fn title(ui: &mut Ui, text: &str) {
    ui.heading(text);
    ui.add_space(2.0);
}

/// Shows the row of buttons at a dialog's foot, from right to left. Returns the index in `labels` of the button that
/// was pressed in this frame, if any. The first button is the default, which Enter presses while no control has the
/// focus. `enter_in_field` presses it too, and says that Enter was pressed in the dialog's text field.
fn buttons(ui: &mut Ui, labels: &[&str], enter_in_field: bool) -> Option<usize> {
    ui.add_space(8.0);
    let free = ui.memory(|memory| memory.focused().is_none()) && !ui.ctx().any_popup_open();
    let is_entered = enter_in_field || free && ui.input(|input| input.key_pressed(Key::Enter));
    let mut pressed = if is_entered { Some(0) } else { None };
    let row = |ui: &mut Ui| {
        for (at, &label) in labels.iter().enumerate() {
            let button = if at == 0 { look::primary(ui, label) } else { egui::Button::new(label) };
            if ui.add(button.min_size(vec2(84.0, 28.0))).clicked() {
                pressed = Some(at);
            }
        }
    };
    ui.allocate_ui_with_layout(vec2(ui.available_width(), 28.0), Layout::right_to_left(Align::Center), row);
    pressed
}

/// Shows a dialog's main text field, which takes the keyboard focus unless another control has it. `hint` is both the
/// placeholder and the source of the field's id. Returns whether Enter was pressed in the field.
fn main_field(ui: &mut Ui, text: &mut String, hint: &str) -> bool {
    let id = ui.make_persistent_id(hint);
    if ui.memory(|memory| memory.focused().is_none()) {
        ui.memory_mut(|memory| memory.request_focus(id));
    }
    let response = ui.add(look::field(text, hint).id(id).return_key(None));
    response.has_focus() && ui.input(|input| input.key_pressed(Key::Enter))
}

impl Dialog {
    /// The dialog's width in points, where the window has room for it.
    fn width(&self) -> f32 {
        match self {
            Self::Choose(_) | Self::Archive(..) | Self::Commands(_) | Self::Soup(_) | Self::Controls => 560.0,
            Self::Doctor(_) | Self::ScriptFailed(..) | Self::Export(_) => 700.0,
            Self::Manual(_) => 820.0,
            Self::Replace(_) | Self::Keys(_) => 460.0,
            _ => 420.0,
        }
    }

    /// Shows the dialog as a modal for one frame. Returns the dialog if it stays open, or `None` once it has been
    /// answered or dismissed. The placeholder for the system's file dialog cannot be dismissed.
    pub(crate) fn show(self, scope: &mut Scope<'_>, ui: &Ui, canvas: &Canvas) -> Option<Self> {
        let id = Id::unique(std::mem::discriminant(&self));
        let width = self.width();
        let spare = if let Self::Manual(_) = self { 0.0 } else { ui.ctx().content_rect().height() - 520.0 };
        let top = (spare / 2.0).clamp(12.0, 160.0);
        let area = Modal::default_area(id).anchor(Align2::CENTER_TOP, vec2(0.0, top));
        let modal = Modal::new(id).area(area).frame(egui::Frame::window(ui.style()).inner_margin(18));
        let shown = modal.show(ui.ctx(), |ui| {
            let room = ui.ctx().content_rect().size() - vec2(60.0, top + 50.0);
            ui.set_width(width.min(room.x));
            let area = egui::ScrollArea::vertical().max_height(room.y).min_scrolled_height(room.y);
            area.show(ui, |ui| self.contents(scope, ui, canvas)).inner
        });
        let dismissed = shown.should_close();
        let kept = shown.inner.filter(|dialog| !dismissed || matches!(dialog, Self::System(_)));
        if kept.is_none() {
            if dismissed {
                // The dialog was dismissed, so cancel any action that was waiting for a save, such as quitting.
                scope.request(Request::AfterSave(None));
            }
            ui.memory_mut(|memory| memory.stop_text_input());
            ui.ctx().request_repaint();
        }
        kept
    }

    /// Lays out the inside of the dialog. Returns the dialog if it stays open, or `None` once it has been answered.
    fn contents(mut self, scope: &mut Scope<'_>, ui: &mut Ui, canvas: &Canvas) -> Option<Self> {
        let done = match &mut self {
            Self::Unsaved(_) | Self::Recover(_) | Self::Writing(_) => return keeping::decide(scope, ui, self),
            Self::Replace(doubt) => keeping::replace(scope, ui, doubt),

            Self::Choose(chooser) => chooser::show(scope, ui, chooser),
            Self::System(chooser) => chooser::show_system(scope, ui, chooser),
            Self::Archive(file, members, search) => lists::archive(scope, ui, file, members, search),
            Self::Commands(search) => lists::commands(scope, ui, search),
            Self::Ask(question, answer) => ask::show(scope, ui, *question, answer),
            Self::Export(form) => export::show(scope, ui, canvas, form),
            Self::Soup(form) => soup::show(scope, ui, form),

            Self::Doctor(examination) => examination.show(ui),

            Self::Script(question, fresh) => script::ask(scope, ui, question, fresh),
            Self::ScriptFailed(name, failure) => script::failed(ui, name, failure),
            Self::Controls => controls::show(scope, ui),
            Self::Keys(form) => form.show(ui, &mut scope.settings.keys),
            Self::Manual(view) => view.show(ui),
        };
        if done { None } else { Some(self) }
    }
}
