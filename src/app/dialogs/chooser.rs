//! Choosing a file: with the system's dialog where there is one, and otherwise with our own.

use std::path::{Path, PathBuf};
use std::pin::Pin;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, TryRecvError};
use std::time::{Duration, Instant};
use std::{fs, io};

use egui::{Button, Context, Label, RichText, Ui, vec2};
use glidefield_document::{Command, DocumentStatus, Doubt, PatternSource, file_name};
use glidefield_format::{self as format, Format};
use glidefield_render::export::{Animation, Shot};

use super::{Dialog, SoupForm, buttons, main_field, title};
use crate::script::ScriptQuestion;
use crate::settings::Settings;
use crate::{Request, Scope, background, look};

/// A system dialog that closes sooner than this with no file never opened.
const TOO_SOON: Duration = Duration::from_millis(400);

/// What the file is for.
#[derive(Clone)]
pub(crate) enum FilePurpose {
    Open,
    OpenInTab,
    Sprite,
    Folder,
    Results,
    Save,
    Series,
    Export(Box<(Shot, Option<Animation>)>),
    Script,
    /// The answer to a script's question.
    Answer(Arc<ScriptQuestion>),
}

impl FilePurpose {
    fn title(&self) -> &str {
        match self {
            Self::Script => "Run a script",
            Self::Answer(question) => &question.title,
            Self::Open => "Open a pattern",
            Self::OpenInTab => "Open a pattern in a new tab",
            Self::Sprite => "Choose a picture for live cells",
            Self::Folder => "Add a folder to the library",
            Self::Results => "Choose a search's folder of results or of finds",
            Self::Save => "Save as",
            Self::Series | Self::Export(_) => "Export as",
        }
    }

    fn writes(&self) -> bool {
        matches!(self, Self::Save | Self::Series | Self::Export(_))
            || matches!(self, Self::Answer(it) if it.kind == "save")
    }

    fn is_folder(&self) -> bool {
        matches!(self, Self::Folder | Self::Results) || matches!(self, Self::Answer(it) if it.kind == "folder")
    }

    /// The extensions of the files that it is for, the usual one first.
    fn extensions(&self) -> Vec<&'static str> {
        match self {
            Self::Open | Self::OpenInTab => format::READ_EXTENSIONS.iter().copied().chain(["txt"]).collect(),
            Self::Sprite => vec!["png", "jpg", "jpeg"],
            Self::Folder | Self::Results | Self::Answer(_) => Vec::new(),
            Self::Script => vec!["py"],
            Self::Save => Format::WRITTEN.iter().map(|format| format.extension()).chain(["gz"]).collect(),
            Self::Series => vec!["csv"],
            Self::Export(export) => vec![if export.1.is_some() { "gif" } else { "png" }],
        }
    }

    fn suits(&self, file: &Path) -> bool {
        matches!(self, Self::Answer(_))
            || file
                .extension()
                .is_some_and(|found| self.extensions().iter().any(|known| found.eq_ignore_ascii_case(known)))
    }
}

/// A folder's subfolders and then its files, each with whether it is a folder.
type FolderListing = Vec<(bool, PathBuf)>;

pub(crate) struct Chooser {
    purpose: FilePurpose,
    folder: PathBuf,
    listing: FolderListing,
    /// That of the folder, until it has been read. A folder may be large, or far away.
    reading: Option<Receiver<io::Result<FolderListing>>>,
    context: Context,
    name: String,
    /// Whether the name should be selected, so that typing replaces it.
    fresh: bool,
    /// A file that exists, which a second confirmation replaces.
    replacing: Option<PathBuf>,
    complaint: Option<String>,
}

impl Chooser {
    fn enter(&mut self, folder: PathBuf) {
        self.folder = std::path::absolute(&folder).unwrap_or(folder);
        let (folder, purpose) = (self.folder.clone(), self.purpose.clone());
        let read = move || {
            let items =
                fs::read_dir(folder)?.flatten().filter(|item| !item.file_name().as_encoded_bytes().starts_with(b"."));
            // The format of a pattern is told from its content, so a file of any name may be one.
            let shown = |(is_folder, path): &(bool, PathBuf)| {
                *is_folder || matches!(purpose, FilePurpose::Open | FilePurpose::OpenInTab) || purpose.suits(path)
            };
            let mut listing: FolderListing =
                items.map(|item| (item.path().is_dir(), item.path())).filter(shown).collect();
            listing.sort_by_cached_key(|(is_folder, path)| (!is_folder, file_name(path).to_lowercase()));
            Ok(listing)
        };
        (self.reading, self.listing, self.complaint) = (Some(background::start(&self.context, read)), Vec::new(), None);
    }

    /// The file that the name stands for, with the usual extension if it is to be written and has none that suits.
    fn path(&self) -> PathBuf {
        let name = self.name.trim().trim_matches('"');
        let at_home = name.strip_prefix("~/").zip(std::env::home_dir()).map(|(rest, home)| home.join(rest));
        let mut path = at_home.unwrap_or_else(|| self.folder.join(name));
        if self.purpose.writes() && !path.is_dir() && !self.purpose.suits(&path) {
            path.as_mut_os_string().push(format!(".{}", self.purpose.extensions()[0]));
        }
        path
    }

    /// The chosen file, unless the name only leads on or needs confirming.
    fn confirm(&mut self) -> Option<PathBuf> {
        let path = self.path();
        match (&self.purpose, path.is_dir()) {
            (purpose, true) if purpose.is_folder() => return Some(path),
            (_, true) => {
                self.enter(path);
                self.name.clear();
            }
            (purpose, _) if !purpose.writes() => return Some(path),
            _ if path.exists() && self.replacing.as_ref() != Some(&path) => self.replacing = Some(path),
            _ => return Some(path),
        }
        None
    }

    /// Shows the folder's contents, and says whether a file was double-clicked.
    fn list(&mut self, ui: &mut Ui, down: isize) -> bool {
        match self.reading.as_ref().and_then(|reading| reading.try_recv().ok()) {
            Some(Ok(listing)) => (self.listing, self.reading) = (listing, None),
            Some(Err(cause)) => {
                (self.complaint, self.reading) = (Some(format!("{}: {cause}", self.folder.display())), None)
            }
            None => {}
        }
        let height = look::list_height(ui, 240.0);
        let (mut clicked, mut area) = (None, look::list(height).id_salt(self.folder.clone()));
        if down != 0 && !self.listing.is_empty() {
            let named = self.listing.iter().position(|(_, path)| file_name(path) == self.name);
            let row = named.map_or(0, |row| row.saturating_add_signed(down).min(self.listing.len() - 1));
            (self.name, self.fresh) = (file_name(&self.listing[row].1), true);
            area = area.vertical_scroll_offset((row as f32 * 24.0 - height / 2.0).max(0.0));
        }
        look::card(ui).inner_margin(4).show(ui, |ui| {
            ui.spacing_mut().item_spacing.y = 0.0;
            area.show_rows(ui, 24.0, self.listing.len(), |ui, rows| {
                self.reading.is_some().then(|| ui.weak("Reading the folder…"));
                for (is_folder, path) in &self.listing[rows] {
                    let name = file_name(path);
                    let folder = RichText::new(format!("{name}/")).color(look::accent(ui));
                    let text = if *is_folder { folder } else { RichText::new(&name) };
                    let row = Button::selectable(name == self.name, text).right_text("").truncate();
                    let response = ui.add(row.min_size(vec2(ui.available_width(), 24.0)));
                    if response.clicked() {
                        clicked = Some((*is_folder, path.clone(), response.double_clicked() && name == self.name));
                    }
                }
            });
        });
        match clicked {
            Some((true, folder, _)) => self.enter(folder),
            Some((false, _, true)) => return true,
            Some((false, file, _)) => self.name = file_name(&file),
            None => {}
        }
        false
    }
}

pub(crate) struct SystemChooser {
    /// Our own, in case the system's does not open.
    fallback: Option<Chooser>,
    answer: Receiver<Option<PathBuf>>,
    opened: Instant,
}

/// The dialog that asks for a file. It may be the `system`'s.
pub(crate) fn choose(
    purpose: FilePurpose,
    status: &DocumentStatus,
    settings: &Settings,
    context: &Context,
    system: bool,
) -> Dialog {
    let last = status.file.iter().chain(&settings.recent).filter_map(|file| file.parent()).find(|up| up.is_dir());
    let stem: String = status.name().split('.').next().unwrap_or_default().replace(['/', '\\', ':'], "-");
    let is_partial = matches!((&purpose, &status.doubt), (FilePurpose::Save, Some(Doubt::PartlyRead(_))));
    let stem = if is_partial { stem + "-copy" } else { stem };
    let (name, last) = match &purpose {
        FilePurpose::Answer(question) => (question.answer.clone(), Some(Path::new(&question.text))),
        _ if purpose.writes() => (format!("{stem}.{}", purpose.extensions()[0]), last),
        _ => (String::new(), last),
    };
    let start = last.unwrap_or(Path::new(".")).to_owned();
    let (folder, listing, reading, replacing, complaint) = Default::default();
    let mut chooser = Chooser {
        purpose,
        name,
        folder,
        listing,
        reading,
        context: context.clone(),
        fresh: true,
        replacing,
        complaint,
    };
    chooser.enter(start);
    // Other systems always have one. Here it is reached over the desktop's message bus.
    let exists = cfg!(any(windows, target_os = "macos")) || std::env::var_os("DBUS_SESSION_BUS_ADDRESS").is_some();
    if !(system && exists && settings.system_dialogs) {
        return Dialog::Choose(chooser);
    }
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
        | FilePurpose::Results => Box::pin(dialog.pick_file()),
        FilePurpose::Sprite | FilePurpose::Script => Box::pin(filtered.pick_file()),
        FilePurpose::Save | FilePurpose::Series | FilePurpose::Export(_) => {
            Box::pin(filtered.set_file_name(name).save_file())
        }
    };
    let answer = background::start(context, || pollster::block_on(choice).map(|file| file.path().to_owned()));
    Dialog::System(SystemChooser { fallback: Some(chooser), answer, opened: Instant::now() })
}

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
        // The name needs an extension, and the system has not asked about replacing that file.
        (Some(file), Some(mut chooser)) => {
            chooser.name = file.display().to_string();
            match chooser.confirm() {
                Some(file) => chosen(scope, chooser.purpose, file),
                None => scope.request(Request::Dialog(Box::new(Dialog::Choose(chooser)))),
            }
        }
        (None, Some(chooser)) if built_in || system.opened.elapsed() < TOO_SOON => {
            scope.request(Request::Dialog(Box::new(Dialog::Choose(chooser))))
        }
        _ => scope.request(Request::AfterSave(None)),
    }
    true
}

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
    let verb = match &chooser.purpose {
        _ if replacing.is_some() => "Replace",
        purpose if purpose.is_folder() => "Use this folder",
        FilePurpose::Script => "Run",
        purpose if purpose.writes() => "Save",
        _ => "Open",
    };
    match buttons(ui, &[verb, "Cancel"], entered || double_clicked) {
        Some(0) => chooser.confirm().map(|file| chosen(scope, chooser.purpose.clone(), file)).is_some(),
        Some(_) => {
            scope.request(Request::AfterSave(None));
            true
        }
        None => false,
    }
}

fn chosen(scope: &mut Scope<'_>, purpose: FilePurpose, file: PathBuf) {
    match purpose {
        FilePurpose::Open => scope.open(PatternSource::File(file, Default::default())),
        FilePurpose::OpenInTab => scope.request(Request::OpenInTab(PatternSource::File(file, Default::default()))),
        FilePurpose::Sprite => scope.request(Request::Sprite(Some(file))),
        FilePurpose::Script => scope.request(Request::RunScript(file)),
        FilePurpose::Answer(question) => drop(question.reply.send(file.display().to_string())),
        FilePurpose::Folder => scope.request(Request::AddFolder(file)),
        FilePurpose::Results => {
            scope.request(Request::Dialog(Box::new(Dialog::Soup(SoupForm::of_results(file, scope.context)))))
        }
        FilePurpose::Save => scope.request(Command::Save(Some(file))),
        FilePurpose::Series => scope.request(Command::ExportSeries(file)),
        FilePurpose::Export(export) => scope.request(Command::Export { shot: export.0, animation: export.1, file }),
    }
}
