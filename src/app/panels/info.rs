//! The Info page: the pattern's name and comments, to edit, and its exact counts.

use std::sync::Arc;

use egui::{Key, TextEdit, TextStyle, Ui};
use glidefield_document::{About, Command};
use glidefield_format::viewer::is_frame_note;
use glidefield_model::rule::RuleSpec;

use crate::action::Action;
use crate::scope::Scope;
use crate::{look, numbers};

/// The most bytes of a pattern's comments that can be edited. Longer comments are read-only, and only this many bytes
/// are shown.
const MOST_EDITED: usize = 1 << 16;

#[derive(Default)]
pub(super) struct InfoForm {
    name: String,
    comments: String,
    /// Whether the comments were too long to show whole, and so cannot be edited.
    is_cut: bool,
    /// The document's name and comments when the fields were last filled in, by which a change is noticed.
    of: Arc<About>,
    /// How many times the text fields have been filled in. The count is part of their egui ids, so that undo within a
    /// field cannot bring back another board's text.
    fillings: u64,
    /// Whether the name field should take the keyboard focus.
    pub focus: bool,
}

impl InfoForm {
    /// Replaces the text of the name and comment fields with that of `about`. `about` holds the pattern's name and
    /// comments. Comments of over `MOST_EDITED` bytes are cut short.
    fn fill(&mut self, about: &Arc<About>) {
        self.of = Arc::clone(about);
        self.name = about.name.clone().unwrap_or_default();
        // `fillings` is part of the text fields' egui ids, so raising it resets undo within the fields.
        self.fillings += 1;
        self.comments =
            about.comments.iter().filter(|line| !is_frame_note(line)).cloned().collect::<Vec<_>>().join("\n");
        self.is_cut = self.comments.len() > MOST_EDITED;
        self.comments.truncate(self.comments.floor_char_boundary(MOST_EDITED));
    }

    /// Shows the Info page: fields for the pattern's name and comments, and a table of facts. Each change of a field is
    /// sent to the document at once.
    pub(super) fn show(&mut self, scope: &mut Scope<'_>, ui: &mut Ui) {
        let ids = |fillings: u64| ["name", "comments"].map(|field| ui.make_persistent_id((field, fillings)));
        // Check whether the user is typing in a field. If so, the fields are not refilled, because the document's name
        // and comments lag behind what is typed.
        let is_typing = ui.memory(|memory| ids(self.fillings).into_iter().any(|id| memory.has_focus(id)));
        // `self.of` is the pattern's name and comments from which the text fields were last filled in.
        if !is_typing && !Arc::ptr_eq(&self.of, &scope.status.about) {
            self.fill(&scope.status.about);
        }
        let [name, comments] = ids(self.fillings);
        look::take_focus(ui, &mut self.focus, name, &self.name);
        look::section(ui, "Name");
        let named =
            ui.name_inputs("Name", |ui| ui.add(look::field(&mut self.name, "Untitled").id(name).char_limit(200)));
        look::section(ui, "Comments");
        let editor =
            TextEdit::multiline(&mut self.comments).id(comments).font(TextStyle::Monospace).interactive(!self.is_cut);
        let editor =
            editor.hint_text("Who found it, and what it does").desired_width(f32::INFINITY).desired_rows(5).margin(7);
        let commented = ui.name_inputs("Comments", |ui| ui.add(editor));
        if self.is_cut {
            look::note(ui, "These comments are over 64 KiB, so only their start is shown. They are saved whole.");
        }
        if named.lost_focus() && ui.input(|input| input.key_pressed(Key::Enter)) {
            commented.request_focus();
        }
        if named.changed() || commented.changed() {
            let name = Some(self.name.trim().to_owned()).filter(|name| !name.is_empty());
            let note = self.of.comments.iter().filter(|line| is_frame_note(line)).cloned();
            let lines = || self.comments.lines().map(str::to_owned).chain(note).collect();
            scope.request(Command::Describe {
                name,
                comments: if self.is_cut { self.of.comments.clone() } else { lines() },
            });
        }
        if named.lost_focus() || commented.lost_focus() {
            scope.request(Command::Finish);
        }
        scope.text_button(ui, "Copy for a post", Action::CopyDescribed);
        look::section(ui, "Facts");
        facts(scope, ui);
    }
}

/// Shows a table of the board's file, rule, shape, generation, population and bounds. The last two are left out while
/// the cells are being counted.
fn facts(scope: &Scope<'_>, ui: &mut Ui) {
    let status = scope.status;
    // The `census` is the latest count of the board's cells.
    let census = Some(&scope.status.census).filter(|_| !scope.status.counting);
    let bounds = census.and_then(|census| census.bounds.as_ref()).map(|bounds| {
        let [width, height] = [&bounds.width, &bounds.height].map(|side| numbers::brief(side, 20));
        format!("{width} × {height} from {}", numbers::place(&bounds.origin()))
    });
    let population =
        census.map(|it| it.population.as_ref().map_or("infinite".into(), |count| numbers::brief(count, 90)));
    let rows = [
        ("File", status.file.as_ref().map(|file| file.display().to_string())),
        ("Rule", Some(RuleSpec::of(&status.setting).to_string())),
        ("Board", Some(numbers::shape(&status.setting.topology))),
        ("Generation", Some(numbers::signed(&status.setting.signed_generation(), 90))),
        ("Population", population),
        ("Bounds", bounds),
    ];
    look::table(
        ui,
        74.0,
        &rows.into_iter().filter_map(|(name, value)| Some((name.into(), value?))).collect::<Vec<_>>(),
    );
}
