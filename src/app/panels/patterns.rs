//! The Patterns page: the library, to browse, search, open and stamp from. Its keys work while the search has them.

use egui::{Key, Label, Modifiers, Rect, RichText, Role, ScrollArea, Sense, Ui, UiBuilder, Vec2, WidgetInfo, vec2};
use glidefield_document::Command;
use glidefield_format::Rules;

use crate::action::Action;
use crate::icons::Icon;
use crate::library::{Library, LibraryEntry, LibraryRow};
use crate::scope::{Request, Scope};
use crate::thumbnails::{PatternLocation, Thumbnails};
use crate::{look, numbers};

/// The indentation of each level of the library's tree, in points.
const INDENT: f32 = 12.0;

pub(crate) struct Browser {
    library: Library,
    thumbnails: Thumbnails,
    pub(crate) query: String,
    /// Whether the search field should take the keyboard focus.
    pub focus: bool,
    /// The rows, each with its depth in the tree.
    rows: Vec<(usize, LibraryRow)>,
    /// The y of the top of each row, and then of the bottom of the last row, in points from the top of the list.
    tops: Vec<f32>,
    /// The search text that `rows` was made for, or `None` before the first time.
    shown: Option<String>,
    /// The index of the row that the arrow keys have highlighted.
    cursor: usize,
}

/// The height of a row of the library, in points. A built-in pattern has one more line of text than a file.
fn height(row: &LibraryRow) -> f32 {
    match row {
        LibraryRow::Folder { .. } => 28.0,
        LibraryRow::Pattern(entry) if matches!(entry.origin, PatternLocation::File(_)) => 44.0,
        LibraryRow::Pattern(_) => 58.0,
    }
}

/// Whether two rows of the library stand for the same folder or the same pattern.
fn is_same(a: &LibraryRow, b: &LibraryRow) -> bool {
    match (a, b) {
        (LibraryRow::Folder { path: a, .. }, LibraryRow::Folder { path: b, .. }) => a == b,
        (LibraryRow::Pattern(a), LibraryRow::Pattern(b)) => a.origin == b.origin,
        _ => false,
    }
}

/// Opens a pattern of the library in place of the board. With Shift the pattern is pasted onto the board instead, and
/// with Ctrl it opens in a new tab.
fn take(scope: &mut Scope<'_>, entry: &LibraryEntry, modifiers: Modifiers) {
    let source = entry.origin.source();
    if modifiers.shift {
        // `Command::ReadClip` reads the pattern to start a paste.
        scope.request(Command::ReadClip(source));
    } else if modifiers.command {
        scope.request(Request::OpenInTab(source));
    } else {
        scope.open(source);
    }
}

impl Browser {
    /// Makes the state of the Patterns page: a library of the built-in patterns, an empty search, and an empty cache of
    /// thumbnails. `rules` finds the `.rule` files that patterns may need.
    pub(super) fn new(context: &egui::Context, rules: Rules) -> Self {
        let library = Library::new(rules.clone());
        let thumbnails = Thumbnails::new(context, rules);
        Self {
            library,
            thumbnails,
            query: String::new(),
            focus: false,
            rows: Vec::new(),
            tops: Vec::new(),
            shown: None,
            cursor: 0,
        }
    }

    /// Rebuilds the library's rows and their positions. The highlight stays on the same folder or pattern, unless the
    /// search text has changed or the highlight is on the first row.
    fn refresh(&mut self, scope: &Scope<'_>) {
        // `self.shown` is the search text that the library's rows were last made for, and `self.cursor` is the
        // highlighted row.
        let is_same_query = self.shown.replace(self.query.clone()).as_ref() == Some(&self.query);
        let old = std::mem::replace(&mut self.rows, self.library.rows(&self.query, &scope.settings.toggled_folders));
        let kept = old.get(self.cursor).filter(|_| is_same_query && self.cursor > 0);
        self.cursor = kept.and_then(|(_, kept)| self.rows.iter().position(|(_, row)| is_same(row, kept))).unwrap_or(0);
        self.tops = vec![0.0];
        let mut top = 0.0;
        for (_, row) in &self.rows {
            top += height(row);
            self.tops.push(top);
        }
    }

    /// Expands or collapses the folder at index `row`, and highlights it. Does nothing if that row is a pattern.
    fn toggle(&mut self, scope: &mut Scope<'_>, row: usize) {
        if let Some((_, LibraryRow::Folder { path, .. })) = self.rows.get(row) {
            if !scope.settings.toggled_folders.remove(path) {
                scope.settings.toggled_folders.insert(path.clone());
            }
            self.cursor = row;
            self.refresh(scope);
        }
    }

    /// Handles the keys for the highlighted row of the library. Left and Right collapse and expand a folder, and
    /// otherwise Left goes to the parent folder. Enter toggles a folder or opens a pattern. Returns true if a pattern
    /// was opened, so that the search field should give up the focus.
    fn read_keys(&mut self, scope: &mut Scope<'_>, ui: &Ui) -> bool {
        for event in ui.input(|input| input.events.clone()) {
            let egui::Event::Key { key, pressed: true, modifiers, .. } = event else { continue };
            let Some((depth, row)) = self.rows.get(self.cursor).cloned() else { break };
            match (key, row) {
                (Key::Enter, LibraryRow::Pattern(entry)) => {
                    take(scope, &entry, modifiers);
                    return true;
                }
                (Key::Enter, LibraryRow::Folder { .. })
                | (Key::ArrowLeft, LibraryRow::Folder { is_open: true, .. })
                | (Key::ArrowRight, LibraryRow::Folder { is_open: false, .. }) => self.toggle(scope, self.cursor),
                (Key::ArrowLeft, _) => {
                    self.cursor =
                        self.rows[..self.cursor].iter().rposition(|(its, _)| *its < depth).unwrap_or(self.cursor)
                }
                _ => {}
            }
        }
        false
    }

    /// Shows the Patterns page: the search field, the number of patterns, and the library's rows.
    pub(super) fn show(&mut self, scope: &mut Scope<'_>, ui: &mut Ui) {
        let id = ui.make_persistent_id("search");
        look::take_focus(ui, &mut self.focus, id, &self.query);
        let has_keys = ui.memory(|memory| memory.has_focus(id));
        let before = self.cursor;
        let down = if has_keys { look::arrows(ui, id) } else { 0 };
        ui.add(look::field(&mut self.query, "Search by name, kind or discoverer").id(id).return_key(None));
        let golly = if scope.settings.golly_patterns { scope.golly } else { &[] };
        let golly: Vec<_> = golly.iter().map(|home| home.join("Patterns")).collect();
        let is_listed_anew = self.library.update(&scope.settings.library, &golly, scope.context);
        if is_listed_anew || self.shown.as_ref() != Some(&self.query) {
            self.refresh(scope);
        }
        self.cursor = self.cursor.saturating_add_signed(down).min(self.rows.len().saturating_sub(1));
        if has_keys && self.read_keys(scope, ui) {
            ui.memory_mut(|memory| memory.surrender_focus(id));
        }
        ui.horizontal(|ui| {
            scope.text_button(ui, "Add folder…", Action::AddFolder);
            let count = if self.query.trim().is_empty() { self.library.count() } else { self.rows.len() };
            look::note(ui, format!("{} pattern{}", numbers::count(count), if count == 1 { "" } else { "s" }));
        });
        if has_keys {
            look::note(ui, "Enter opens, Shift+Enter pastes, Ctrl+Enter opens a tab");
        }
        ScrollArea::vertical().id_salt(&self.query).auto_shrink(false).show_viewport(ui, |ui, view| {
            self.show_rows(scope, ui, view, has_keys, self.cursor != before);
        });
    }

    /// Shows those rows of the library that are within `view`, the visible part of the scroll area. `has_keys` says
    /// that the search field has the focus, so that the keyboard's row is highlighted. If `cursor_moved`, scrolls to
    /// that row.
    fn show_rows(&mut self, scope: &mut Scope<'_>, ui: &mut Ui, view: Rect, has_keys: bool, cursor_moved: bool) {
        let corner = ui.max_rect().min;
        let width = ui.available_width();
        ui.set_height(self.tops[self.rows.len()]);
        let place = |tops: &[f32], at: usize| {
            Rect::from_min_size(corner + vec2(0.0, tops[at]), vec2(width, tops[at + 1] - tops[at]))
        };
        if cursor_moved && self.cursor < self.rows.len() {
            ui.scroll_to_rect_animation(place(&self.tops, self.cursor), None, egui::style::ScrollAnimation::none());
        }
        let first = self.tops.partition_point(|&top| top <= view.min.y).saturating_sub(1);
        let mut toggled = None;
        for at in first..self.tops.partition_point(|&top| top < view.max.y).min(self.rows.len()) {
            let (depth, row) = self.rows[at].clone();
            let rect = place(&self.tops, at);
            let mut ui = ui.new_child(UiBuilder::new().max_rect(rect).id_salt(at));
            let response = ui.interact(rect, ui.scope_id(), Sense::click());
            if response.gained_focus() {
                response.scroll_to_me(None);
            }
            if has_keys && at == self.cursor {
                ui.painter().rect_filled(rect, 6.0, ui.visuals().selection.bg_fill);
            } else if response.contains_pointer() || response.has_focus() {
                ui.painter().rect_filled(rect, 6.0, ui.visuals().faint_bg_color);
            }
            let rect = rect.with_min_x(rect.min.x + INDENT * depth.min(8) as f32);
            match row {
                LibraryRow::Pattern(entry) => self.pattern_row(scope, &mut ui, rect, response, &entry),
                LibraryRow::Folder { path, name, count, is_open } => {
                    response
                        .widget_info(|| WidgetInfo::selected(Role::Button, true, is_open, format!("Folder {name}")));
                    if response.clicked() && toggled.is_none() {
                        toggled = Some(at);
                    }
                    folder_row(&mut ui, rect, &name, count, is_open);
                    if depth == 0 && scope.settings.library.contains(&path) {
                        let remove =
                            corner_button(&mut ui, rect, Icon::CLOSE, &format!("Take {name} out of the library"));
                        if remove {
                            scope.settings.library.retain(|folder| *folder != path);
                        }
                    }
                }
            }
        }
        if let Some(at) = toggled {
            self.toggle(scope, at);
        }
    }

    /// Draws a pattern's row of the library in `rect`: its thumbnail, name and credit, and a button that pastes it onto
    /// the board. A click on the row (`response`) opens the pattern, and a middle click opens it in a new tab. The
    /// credit is the pattern's discoverer, or the folder of its file. A `refusal` is the reason why the pattern cannot
    /// be opened.
    fn pattern_row(
        &mut self,
        scope: &mut Scope<'_>,
        ui: &mut Ui,
        rect: Rect,
        response: egui::Response,
        entry: &LibraryEntry,
    ) {
        response.widget_info(|| WidgetInfo::labeled(Role::Button, true, format!("Open {}", entry.name)));
        let frame = Rect::from_min_size(rect.min, Vec2::splat(rect.height())).shrink(4.0);
        let refusal = self.thumbnails.paint(ui, &entry.origin, frame, scope.settings.theme);
        let room = Rect::from_min_max(rect.min + vec2(rect.height() + 4.0, 5.0), rect.max - vec2(38.0, 0.0));
        let mut text = ui.new_child(UiBuilder::new().max_rect(room));
        text.spacing_mut().item_spacing.y = 1.0;
        let first_line = entry.about.lines().next().unwrap_or_default();
        // Take the kind of pattern from the start of the pattern's description, up to any "that".
        let kind = first_line.split(" that ").next().unwrap_or_default().trim_end_matches('.');
        let (name, credit) = if refusal.is_some() || entry.is_refused {
            (RichText::new(&entry.name).weak(), "Cannot be opened")
        } else {
            (RichText::new(&entry.name), &*entry.credit)
        };
        let small =
            [credit, kind].into_iter().filter(|line| !line.is_empty()).map(|line| RichText::new(line).small().weak());
        for line in [name].into_iter().chain(small) {
            text.add(Label::new(line).truncate().show_tooltip_when_elided(false));
        }
        if corner_button(ui, rect, Icon::STAMP, &format!("Paste {}", entry.name)) {
            take(scope, entry, Modifiers::SHIFT);
        }
        let about = refusal.as_ref().unwrap_or(&entry.about);
        let response = response.on_hover_text(format!("{}\n{}\n{about}", entry.name, entry.credit).trim());
        if response.clicked() || response.middle_clicked() {
            take(scope, entry, if response.clicked() { ui.input(|input| input.modifiers) } else { Modifiers::COMMAND });
        }
    }
}

/// Draws a folder's row of the library in `rect`: an arrow that shows whether it is expanded, its name, and its `count`
/// of patterns.
fn folder_row(ui: &mut Ui, rect: Rect, name: &str, count: usize, is_open: bool) {
    let icon = if is_open { Icon::OPEN } else { Icon::SHUT };
    icon.paint(ui.painter(), rect.left_center() + vec2(10.0, 0.0), ui.visuals().weak_text_color());
    let room = rect.with_min_x(rect.min.x + 22.0).with_max_x(rect.max.x - 40.0);
    let mut ui = ui.new_child(UiBuilder::new().max_rect(room).layout(egui::Layout::right_to_left(egui::Align::Center)));
    ui.label(RichText::new(numbers::count(count)).small().weak());
    ui.with_layout(egui::Layout::left_to_right(egui::Align::Center), |ui| ui.add(Label::new(name).truncate()));
}

/// Shows an icon button at the right end of `row`, with `name` as its tooltip. Returns whether the button was clicked.
fn corner_button(ui: &mut Ui, row: Rect, icon: Icon, name: &str) -> bool {
    let place = Rect::from_center_size(row.right_center() - vec2(23.0, 0.0), vec2(30.0, 28.0));
    icon.button(&mut ui.new_child(UiBuilder::new().max_rect(place)), name, false).on_hover_text(name).clicked()
}
