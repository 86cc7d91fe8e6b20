//! Dialogs that are a list to search: all commands and scripts, and the patterns in an archive.

use std::path::Path;

use egui::{Button, RichText, Ui, vec2};
use glidefield_document::{Command, PatternSource, file_name};

use super::{main_field, title};
use crate::action::Action;
use crate::library::mentions;
use crate::look;
use crate::scope::{Request, Scope};

/// The height of a row, in points.
const ROW: f32 = 27.0;
/// The most rows that are in view at once.
const ROWS: usize = 12;

/// The state of a searchable list: the search text, and the index of the row that the arrow keys have highlighted.
#[derive(Default)]
pub(crate) struct ListFilter {
    query: String,
    row: usize,
}

impl ListFilter {
    /// Shows a search field, and under it the items that `find` returns for the search text. `row` makes the button for
    /// an item. Returns the item that was clicked or chosen with Enter in this frame, if any.
    fn show<T: Copy>(
        &mut self,
        ui: &mut Ui,
        hint: &str,
        find: impl Fn(&str) -> Vec<T>,
        row: impl Fn(T) -> Button<'static>,
    ) -> Option<T> {
        let down = look::arrows(ui, ui.make_persistent_id(hint));
        let earlier = self.query.clone();
        let entered = main_field(ui, &mut self.query, hint);
        let found = find(&self.query);
        let typed = earlier != self.query;
        self.row = if typed { 0 } else { self.row.saturating_add_signed(down).min(found.len().saturating_sub(1)) };
        let mut picked = found.get(self.row).copied().filter(|_| entered);
        let rows = (look::list_height(ui, ROW * ROWS as f32) / ROW) as usize;
        let mut area = look::list(ROW * rows as f32);
        if typed || down != 0 {
            area = area.vertical_scroll_offset(
                self.row.saturating_sub(rows / 2).min(found.len().saturating_sub(rows)) as f32 * ROW,
            );
        }
        ui.scope(|ui| {
            ui.spacing_mut().item_spacing.y = 0.0;
            area.show_rows(ui, ROW, found.len(), |ui, rows| {
                for at in rows {
                    let button = row(found[at]).selected(at == self.row).frame_when_inactive(at == self.row).truncate();
                    if ui.add(button.min_size(vec2(ui.available_width() - 10.0, ROW))).clicked() {
                        picked = Some(found[at]);
                    }
                }
                if found.is_empty() {
                    ui.weak("Nothing matches.");
                }
            });
        });
        picked
    }
}

/// A row of the list of all commands.
#[derive(Clone, Copy)]
enum Runnable<'a> {
    Action(Action),
    Script(&'a Path),
}

impl Runnable<'_> {
    fn label(self) -> String {
        match self {
            Self::Action(action) => action.label().into(),
            Self::Script(file) => file_name(file),
        }
    }

    fn tip(self) -> String {
        match self {
            Self::Action(action) => action.tip().into(),
            Self::Script(file) => format!("Run the script {}", file.display()),
        }
    }

    /// The text in which the words of a search are looked for. It leaves out a script's folders, whose names would
    /// match all the scripts in them.
    fn searched_text(self) -> String {
        match self {
            Self::Action(action) => format!("{} {}", action.label(), action.tip()),
            Self::Script(file) => format!("{} run script", file_name(file)),
        }
    }
}

/// The actions and the `scripts` that mention every word of `query`. An exact label comes first, then labels that start
/// with `query`, then other labels that match, and last the rest. Among equals, actions come before scripts.
fn runnables<'a>(query: &str, scripts: &[&'a Path]) -> Vec<Runnable<'a>> {
    let mut found: Vec<_> = Action::ALL.iter().copied().map(Runnable::Action).collect();
    found.extend(scripts.iter().copied().map(Runnable::Script));
    found.retain(|runnable| mentions(&runnable.searched_text(), query));
    let start = query.trim().to_lowercase();
    found.sort_by_cached_key(|runnable| {
        let label = runnable.label().to_lowercase();
        (label.trim_end_matches('…') != start, !label.starts_with(&start), !mentions(&label, query))
    });
    found
}

/// Shows the searchable list of all commands and scripts, and requests the one that the user picks. Returns true when
/// the dialog should close.
pub(super) fn commands(scope: &mut Scope<'_>, ui: &mut Ui, search: &mut ListFilter) -> bool {
    let recent = scope.settings.recent_scripts.clone();
    let mut scripts: Vec<&Path> = recent.iter().map(|file| file.as_path()).collect();
    for folder in scope.scripts {
        folder.add_scripts(&mut scripts);
    }
    let mut seen = rustc_hash::FxHashSet::default();
    scripts.retain(|&file| seen.insert(file));
    let row = |runnable: Runnable<'_>| {
        let label = RichText::new(runnable.label());
        match runnable {
            Runnable::Action(action) if scope.is_enabled(action) => {
                Button::new(label).shortcut_text(scope.shortcut(action))
            }
            Runnable::Action(action) => Button::new(label.weak()).shortcut_text(scope.shortcut(action)),
            Runnable::Script(_) => Button::new(label).shortcut_text("Script"),
        }
    };
    let picked = search.show(ui, "Type a command or a script", |query| runnables(query, &scripts), row);
    ui.separator();
    look::note(ui, runnables(&search.query, &scripts).get(search.row).map_or(String::new(), |it| it.tip()));
    match picked {
        Some(Runnable::Action(action)) => scope.request(action),
        Some(Runnable::Script(file)) => scope.request(Request::RunScript(file.to_owned())),
        None => return false,
    }
    true
}

/// Shows a searchable list of `members`, the patterns in the archive `file`, and opens the one that the user picks.
/// Returns true when the dialog should close.
pub(super) fn archive(
    scope: &mut Scope<'_>,
    ui: &mut Ui,
    file: &Path,
    members: &[String],
    search: &mut ListFilter,
) -> bool {
    title(ui, &format!("{} holds {} patterns", file_name(file), members.len()));
    let find = |query: &str| members.iter().filter(|member| mentions(member, query)).collect();
    let picked =
        search.show(ui, "Search the archive", find, |member: &String| Button::new(member.clone()).right_text(""));
    // Once the user picks a pattern from the archive, open it with no question about unsaved changes. That question was
    // asked before the archive was opened.
    let Some(member) = picked else { return false };
    scope.request(Command::Open(PatternSource::File(file.join(member), Default::default())));
    true
}
