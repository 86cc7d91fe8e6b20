//! Choosing a file: with the system's dialog where there is one, and otherwise with our own.

use std::path::{Path, PathBuf};
use std::pin::Pin;
use std::sync::mpsc::{Receiver, TryRecvError};
use std::time::{Duration, Instant};

use egui::{Context, Label, RichText, Ui};
use glidefield_document::{Command, DocumentStatus, Doubt, PatternSource};

use super::{Dialog, buttons, main_field, title};
use crate::file_browser::Chooser;
use crate::file_purpose::FilePurpose;
use crate::scope::{Request, Scope};
use crate::settings::Settings;
use crate::{background, look};

/// If the system's file dialog returns no file sooner than this, it is taken to have failed to open, and the built-in
/// dialog is shown.
const TOO_SOON: Duration = Duration::from_millis(400);

/// The system's file dialog, while the window waits for its answer.
pub(crate) struct SystemChooser {
    /// The built-in file dialog, to show if the system's does not open.
    fallback: Option<Chooser>,
    /// Receives the chosen path, or `None` if the dialog closed without one.
    answer: Receiver<Option<PathBuf>>,
    opened: Instant,
}

/// Makes the dialog that asks for a file or folder. It starts in the folder of the last script or export if it is for
/// another, or else in that of the open file or a recent one. It suggests a name if the file is to be written. The
/// system's own dialog is used if `system` is true, the settings allow it and the desktop has one. Otherwise the
/// built-in dialog is used.
pub(crate) fn choose(
    purpose: FilePurpose,
    status: &DocumentStatus,
    settings: &Settings,
    context: &Context,
    system: bool,
) -> Dialog {
    let last_of_its_kind = match purpose {
        FilePurpose::Script | FilePurpose::ScriptFolder => settings.recent_scripts.first(),
        _ => settings.last_export.as_ref().filter(|_| purpose.is_export()),
    };
    let files = last_of_its_kind.into_iter().chain(&status.file).chain(&settings.recent);
    let last = files.filter_map(|file| file.parent()).find(|up| up.is_dir());
    let stem: String = status.name().split('.').next().unwrap_or_default().replace(['/', '\\', ':'], "-");
    let is_partial = matches!((&purpose, &status.doubt), (FilePurpose::Save, Some(Doubt::PartlyRead(_))));
    // Suggest another name for a file that was only partly read, since saving over it would lose the rest.
    let stem = if is_partial { stem + "-copy" } else { stem };
    let (name, last) = match &purpose {
        FilePurpose::Answer(question) => (question.answer.clone(), Some(Path::new(&question.text))),
        FilePurpose::Census { stem, .. } => (format!("{stem}.csv"), last),
        _ if purpose.writes() => (format!("{stem}.{}", purpose.extensions()[0]), last),
        _ => (String::new(), last),
    };
    let start = last.unwrap_or(Path::new(".")).to_owned();
    let chooser = Chooser::new(purpose, name, start, context);
    // Check whether the system has a file dialog. Windows and macOS always do. On other systems the dialog is reached
    // over D-Bus, which may be absent.
    let exists = cfg!(any(windows, target_os = "macos")) || std::env::var_os("DBUS_SESSION_BUS_ADDRESS").is_some();
    if !(system && exists && settings.system_dialogs) {
        return Dialog::Choose(chooser);
    }
    open_system_dialog(chooser, context)
}

/// Opens the system's file dialog, and waits for its answer on another thread. `chooser` is kept as the fallback.
fn open_system_dialog(chooser: Chooser, context: &Context) -> Dialog {
    let Chooser { purpose, folder, name, .. } = &chooser;
    let dialog = rfd::AsyncFileDialog::new().set_title(purpose.title()).set_directory(folder);
    let filtered = dialog.clone().add_filter(purpose.extensions().join(", "), &purpose.extensions());
    let choice: Pin<Box<dyn Future<Output = Option<rfd::FileHandle>> + Send>> = match purpose {
        _ if purpose.is_folder() => Box::pin(dialog.pick_folder()),
        FilePurpose::Answer(_) if purpose.writes() => Box::pin(dialog.set_file_name(name).save_file()),
        FilePurpose::Open
        | FilePurpose::OpenInTab
        | FilePurpose::Answer(_)
        | FilePurpose::Folder
        | FilePurpose::ScriptFolder
        | FilePurpose::Results => Box::pin(dialog.pick_file()),
        FilePurpose::Sprite | FilePurpose::Script => Box::pin(filtered.pick_file()),
        FilePurpose::Save | FilePurpose::Series | FilePurpose::Census { .. } | FilePurpose::Export(_) => {
            Box::pin(filtered.set_file_name(name).save_file())
        }
    };
    let answer = background::start(context, || pollster::block_on(choice).map(|file| file.path().to_owned()));
    Dialog::System(SystemChooser { fallback: Some(chooser), answer, opened: Instant::now() })
}

/// Shows a placeholder while the system's file dialog is open, and acts on that dialog's answer. Falls back to the
/// built-in dialog if the system's did not open. Returns true when the placeholder should close.
pub(super) fn show_system(scope: &mut Scope<'_>, ui: &mut Ui, system: &mut SystemChooser) -> bool {
    title(ui, system.fallback.as_ref().map_or("", |chooser| chooser.purpose.title()));
    ui.label("Choose in the system's dialog.");
    let built_in = ui.button("It did not open: choose here").clicked();
    let answer = match system.answer.try_recv() {
        Err(TryRecvError::Empty) if !built_in => return false,
        answer => answer.ok().flatten(),
    };
    match (answer, system.fallback.take()) {
        (Some(file), Some(chooser)) if !chooser.purpose.writes() || chooser.purpose.suits(&file) => {
            chosen(scope, chooser.purpose, file)
        }
        // The name chosen in the system's file dialog lacks a suitable extension. With one added, it names another
        // file, and the user has not agreed to replace that file. So pass the name to the built-in dialog to check.
        (Some(file), Some(mut chooser)) => {
            chooser.name = file.display().to_string();
            match chooser.confirm() {
                Some(file) => chosen(scope, chooser.purpose, file),
                None => scope.request(Request::BuiltInChooser(Box::new(chooser))),
            }
        }
        (None, Some(chooser)) if built_in || system.opened.elapsed() < TOO_SOON => {
            scope.request(Request::BuiltInChooser(Box::new(chooser)))
        }
        // The user cancelled the file dialog, so cancel any action that was waiting for the save, such as quitting.
        _ => scope.request(Request::AfterSave(None)),
    }
    true
}

/// Shows the built-in file dialog, and requests the opening or saving of the file once one is confirmed. Returns true
/// when the dialog should close.
pub(super) fn show(scope: &mut Scope<'_>, ui: &mut Ui, chooser: &mut Chooser) -> bool {
    const HINT: &str = "A name or a path";
    title(ui, chooser.purpose.title());
    ui.horizontal(|ui| {
        if ui.button("Up").clicked() {
            chooser.enter(chooser.folder.parent().unwrap_or(&chooser.folder).to_owned());
        }
        ui.add(Label::new(RichText::new(chooser.folder.display().to_string()).weak()).truncate());
    });
    let double_clicked = chooser.list(ui, look::arrows(ui, ui.make_persistent_id(HINT)));
    look::take_focus(ui, &mut chooser.fresh, ui.make_persistent_id(HINT), &chooser.name);
    let entered = main_field(ui, &mut chooser.name, HINT);
    let replacing = chooser.replacing.as_ref().filter(|&file| *file == chooser.path());
    match (replacing, &chooser.complaint, &chooser.purpose) {
        (Some(file), ..) => look::complaint(ui, format!("{} exists. Replace it?", file.display())),
        (_, Some(complaint), _) => look::complaint(ui, complaint),
        (.., FilePurpose::Save) => drop(look::note(
            ui,
            format!("The extension sets the format: .{}", chooser.purpose.extensions().join(", .")),
        )),
        _ => {}
    }
    let verb = if replacing.is_some() { "Replace" } else { chooser.purpose.verb() };
    match buttons(ui, &[verb, "Cancel"], entered || double_clicked) {
        Some(0) => {
            let Some(file) = chooser.confirm() else { return false };
            chosen(scope, chooser.purpose.clone(), file);
            true
        }
        Some(_) => {
            // The user cancelled the file dialog, so cancel any action that was waiting for the save, such as quitting.
            scope.request(Request::AfterSave(None));
            true
        }
        None => false,
    }
}

/// Requests the action that `purpose` names, such as opening, saving or exporting, on the `file` that the user chose.
fn chosen(scope: &mut Scope<'_>, purpose: FilePurpose, file: PathBuf) {
    if purpose.is_export() && file.to_str().is_some() {
        scope.settings.last_export = Some(file.clone());
    }
    match purpose {
        FilePurpose::Open => scope.open(PatternSource::File(file, Default::default())),
        FilePurpose::OpenInTab => scope.request(Request::OpenInTab(PatternSource::File(file, Default::default()))),
        FilePurpose::Sprite => scope.request(Request::Sprite(Some(file))),
        FilePurpose::Script => scope.request(Request::RunScript(file)),
        FilePurpose::Answer(question) => drop(question.reply.send(file.display().to_string())),
        FilePurpose::Folder => scope.request(Request::AddFolder(file)),
        FilePurpose::ScriptFolder => scope.request(Request::AddScriptFolder(file)),
        FilePurpose::Results => scope.request(Request::ListFinds(file)),
        FilePurpose::Save => scope.request(Command::Save(Some(file))),
        FilePurpose::Series => scope.request(Command::ExportSeries(file)),
        FilePurpose::Census { bytes, .. } => scope.request(Command::ExportBytes { file, bytes }),
        FilePurpose::Export(export) => {
            let colours = scope.settings.cell_colours();
            scope.request(Command::Export { shot: export.shot, animation: export.animation, colours, file })
        }
    }
}
