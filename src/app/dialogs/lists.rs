//! Dialogs that are a list to search: all commands, and the patterns in an archive.

use std::path::Path;

use egui::{Button, RichText, Ui, vec2};
use glidefield_document::{Command, PatternSource, file_name};

use super::{main_field, title};
use crate::action::Action;
use crate::library::mentions;
use crate::look;
use crate::scope::Scope;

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

/// The actions whose label or tooltip has every word of `query`. An exact label comes first, then labels that start
/// with `query`, then other labels that match, and last the matches that need the tooltip.
fn actions(query: &str) -> Vec<Action> {
    let mentioned = |action: &&Action| mentions(&format!("{} {}", action.label(), action.tip()), query);
    let mut found: Vec<Action> = Action::ALL.iter().filter(mentioned).copied().collect();
    let start = query.trim().to_lowercase();
    found.sort_by_key(|action| {
        let label = action.label().to_lowercase();
        (label.trim_end_matches('…') != start, !label.starts_with(&start), !mentions(&label, query))
    });
    found
}

/// Shows the searchable list of all commands, and requests the one that the user picks. Returns true when the dialog
/// should close.
pub(super) fn commands(scope: &mut Scope<'_>, ui: &mut Ui, search: &mut ListFilter) -> bool {
    let row = |action: Action| {
        let label = RichText::new(action.label());
        Button::new(if scope.is_enabled(action) { label } else { label.weak() }).shortcut_text(scope.shortcut(action))
    };
    let picked = search.show(ui, "Type a command", actions, row);
    ui.separator();
    look::note(ui, actions(&search.query).get(search.row).map_or("", |action| action.tip()));
    let Some(action) = picked else { return false };
    scope.request(action);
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
