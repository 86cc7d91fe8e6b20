//! The dialog that opens one of a search's soups: by its text, or from a folder of results or of finds.

use std::path::Path;
use std::sync::mpsc::Receiver;

use egui::{Context, Ui};
use glidefield_document::{PatternSource, file_name};
use glidefield_format::Rules;
use glidefield_model::Rule;
use glidefield_search::{self as search, Find, Merged, Symmetry};

use super::{buttons, main_field, title};
use crate::file_purpose::FilePurpose;
use crate::panels::search::choose_symmetry;
use crate::rule_name::rule_name;
use crate::scope::{Request, Scope};
use crate::thumbnails::{PatternLocation, Thumbnails};
use crate::{background, look, numbers};

const HINT: &str = "The seed followed by the soup's number";
const ROW: f32 = Thumbnails::LINE;
/// The most files that are listed from a folder in which `search --finds` has saved soups (random starting patterns).
const MOST_FILES: usize = 5000;
/// The largest file, in bytes, that is read as a soup (random starting pattern) that a search has saved.
const LARGEST_FIND: u64 = 1 << 16;

#[derive(Default)]
pub(crate) struct SoupForm {
    text: String,
    symmetry: Symmetry,
    /// The rows that another thread is reading from a search's folder, until they arrive.
    reading: Option<Receiver<Result<Vec<FindRow>, String>>>,
    finds: Option<FindList>,
    /// The index of the row that the arrow keys have highlighted.
    cursor: usize,
}

struct FindList {
    rows: Vec<FindRow>,
    thumbnails: Thumbnails,
}

/// A row of the dialog's list: something notable that a search found, and the soup (random start) that made it.
struct FindRow {
    /// The description of what was found.
    find: String,
    /// The text that identifies the soup (random starting pattern): the search's seed, followed by the soup's number.
    soup: String,
    rule: Rule,
    source: PatternSource,
    /// The pattern for the row's thumbnail: the rare object if it can be drawn, or else the whole random starting
    /// pattern that produced the find.
    picture: PatternLocation,
}

impl FindRow {
    /// Makes the row for a search's `find`. `soup` is the text that identifies the soup, and `source` opens the soup.
    /// `whole` is the soup again, as the thumbnail for a find that has no picture of its own.
    fn new(find: Find<'_>, soup: String, rule: Rule, source: PatternSource, whole: PatternLocation) -> Self {
        let picture = PatternLocation::of_find(find, &rule, || whole);
        Self { find: numbers::capitalised(find.describe(&rule)), soup, rule, source, picture }
    }
}

/// Makes a row of the dialog's list for each notable find in a search's results, with the soup that produced it. A soup
/// is a random starting pattern, and the `census` is the search's count of what its soups left.
fn of_results(Merged { search, census, .. }: Merged) -> Vec<FindRow> {
    let row = |(find, number): (Find<'_>, u64)| {
        let soup = search.soup(number);
        let whole = PatternLocation::of_pattern(&soup);
        FindRow::new(find, search.soup_text(number), search.rule.clone(), soup.into(), whole)
    };
    census.finds().into_iter().map(row).collect()
}

/// Makes a row of the dialog's list for each soup that `search --finds` has saved in `folder`. The list is empty if the
/// folder cannot be read. A soup is a random starting pattern, and a find is a notable result, which the file's name
/// encodes. At most `MOST_FILES` files are read.
fn of_finds(folder: &Path) -> Vec<FindRow> {
    let mut files: Vec<_> = folder.read_dir().into_iter().flatten().flatten().map(|item| item.path()).collect();
    files.retain(|file| Find::of_file(&file_name(file)).is_some() && file.is_file());
    // Sort the files by the prefix of the apgcode (the standard code for an object) in their names, so that patterns
    // that grow, move or oscillate come before still lifes (`xs`).
    files.sort_by_cached_key(|file| {
        (["yl", "zz", "ov", "xq", "xp", "xs", ""].iter().position(|it| file_name(file).starts_with(it)), file.clone())
    });
    let row = |file: std::path::PathBuf| {
        let name = file_name(&file);
        let origin = PatternLocation::File(file);
        // A file that cannot be parsed is still listed. The user sees the error on opening it.
        let pattern = origin.read(&Rules::default(), LARGEST_FIND)?.unwrap_or_default();
        let soup = pattern.name.map_or(name.clone(), |own| own.trim_start_matches("soup ").to_owned());
        Some(FindRow::new(
            Find::of_file(&name)?,
            soup,
            search::rule_for_search(&pattern.setting.rule),
            origin.source(),
            origin,
        ))
    };
    files.into_iter().take(MOST_FILES).filter_map(row).collect()
}

impl SoupForm {
    /// Makes the dialog's state, and starts to read on another thread what a soup search found. `folder` holds either
    /// the search's results, or the soups that `search --finds` saved.
    pub(crate) fn of_results(folder: std::path::PathBuf, context: &Context) -> Self {
        let read = move || match (search::merge(std::slice::from_ref(&folder)), of_finds(&folder)) {
            (Ok(merged), _) => Ok(of_results(merged)),
            (Err(error), finds) if finds.is_empty() => Err(format!("{error}, and no soups that --finds has saved")),
            (Err(_), finds) => Ok(finds),
        };
        Self { reading: Some(background::start(context, read)), ..Self::default() }
    }

    /// Shows the list of a search's finds, after moving the highlight by `down` rows (up if negative). Returns whether
    /// a row was clicked. A find is a notable result of a search of random patterns (soups).
    fn list(&mut self, scope: &Scope<'_>, ui: &mut Ui, down: isize) -> bool {
        let Some(FindList { rows, thumbnails }) = &mut self.finds else { return false };
        let height = look::list_height(ui, ROW * 6.0).min(ROW * rows.len().max(1) as f32);
        let mut area = look::list(height);
        let mut clicked = false;
        self.cursor = self.cursor.saturating_add_signed(down).min(rows.len().saturating_sub(1));
        if down != 0 {
            area = area.vertical_scroll_offset(((self.cursor as f32 + 0.5) * ROW - height / 2.0).max(0.0));
        }
        ui.spacing_mut().item_spacing.y = 0.0;
        area.show_rows(ui, ROW, rows.len(), |ui, shown| {
            for (at, row) in shown.clone().zip(&rows[shown]) {
                // `self.text` is the search seed and pattern number that the user has typed. No row is highlighted
                // while there is such text, and a click on a row clears the text.
                let is_chosen = at == self.cursor && self.text.is_empty();
                if thumbnails.line(ui, &row.picture, [&row.find, &row.soup], is_chosen, scope.settings.theme).clicked()
                {
                    self.cursor = at;
                    self.text = String::new();
                    clicked = true;
                }
            }
            if rows.is_empty() {
                ui.weak("This search has found nothing rare.");
            }
        });
        clicked
    }
}

/// Shows the dialog that opens one soup (random start) of a search: the one whose seed and number are typed in, or else
/// the one highlighted in the list of finds. Returns true when the dialog should close.
pub(super) fn show(scope: &mut Scope<'_>, ui: &mut Ui, form: &mut SoupForm) -> bool {
    if let Some(rows) = form.reading.as_ref().and_then(|reading| reading.try_recv().ok()) {
        form.reading = None;
        form.finds = match rows {
            Ok(rows) => Some(FindList { rows, thumbnails: Thumbnails::new(scope.context, Rules::default()) }),
            Err(error) => {
                scope.request(Request::Error(error));
                None
            }
        };
    }
    title(ui, "Open a search's soup");
    let chosen =
        |form: &SoupForm| form.finds.as_ref()?.rows.get(form.cursor).map(|row| (row.rule.clone(), row.source.clone()));
    let rule = chosen(form).map_or_else(|| search::rule_for_search(&scope.status.setting.rule), |(rule, _)| rule);
    let down = look::arrows(ui, ui.make_persistent_id(HINT));
    // `form.text` is what the user has typed: a search's seed, followed by the number of one of its random patterns.
    let entered = main_field(ui, &mut form.text, HINT);
    look::note(ui, format!("As glidefield search reports it. The soup opens under {}.", rule_name(&rule)));
    if !form.text.is_empty() || form.finds.is_none() {
        choose_symmetry(ui, &mut form.symmetry);
    }
    if form.reading.is_some() {
        ui.weak("Reading the results…");
    }
    let clicked = ui.scope(|ui| form.list(scope, ui, down)).inner;
    match (buttons(ui, &["Open", "Cancel", "List a search's finds…"], entered || clicked), chosen(form)) {
        (Some(0), _) if !form.text.trim().is_empty() => {
            scope.open(search::symmetric_soup(form.text.trim(), rule, form.symmetry).into())
        }
        (Some(0), Some((_, source))) => scope.open(source),
        (Some(1), _) => {}
        (Some(2), _) => scope.request(Request::Choose(FilePurpose::Results)),
        _ => return false,
    }
    true
}
