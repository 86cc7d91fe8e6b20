//! The Patterns tab: the library, to search, open and stamp from.

use egui::{Color32, Label, Rect, RichText, Role, ScrollArea, Sense, Ui, UiBuilder, Vec2, WidgetInfo, pos2, vec2};

use crate::app::icons::Icon;
use crate::app::library::{Entry, Library};
use crate::app::{Action, Scope, look};
use crate::document::{Command, file_name};
use crate::render::{Palette, Theme};

const ROW: f32 = 58.0;
const THUMBNAIL: f32 = 50.0;

pub(in crate::app) struct Browser {
    pub library: Library,
    pub query: String,
    /// Whether the query should take the keyboard.
    pub focus: bool,
}

impl Browser {
    pub(super) fn show(&mut self, scope: &mut Scope<'_>, ui: &mut Ui) {
        let search = ui.add(look::field(&mut self.query, "Search by name, kind or discoverer"));
        if std::mem::take(&mut self.focus) {
            search.request_focus();
        }
        self.library.update(&scope.settings.library);
        let count = self.library.search(&self.query);
        ui.horizontal_wrapped(|ui| {
            scope.text_button(ui, "Add folder…", Action::AddFolder);
            scope.settings.library.retain(|folder| {
                let chip = egui::Button::new(file_name(folder)).right_text("×").truncate();
                !ui.add(chip).on_hover_text(format!("Take {} out of the library", folder.display())).clicked()
            });
            look::note(ui, format!("{count} pattern{}", if count == 1 { "" } else { "s" }));
        });
        ui.spacing_mut().item_spacing.y = 0.0;
        ui.add_space(2.0);
        ScrollArea::vertical().id_salt(&self.query).auto_shrink(false).show_rows(ui, ROW, count, |ui, rows| {
            for row in rows {
                let Some(entry) = self.library.entry(row) else { continue };
                ui.push_id(row, |ui| self.pattern_row(scope, ui, &entry));
            }
        });
    }

    fn pattern_row(&mut self, scope: &mut Scope<'_>, ui: &mut Ui, entry: &Entry) {
        let (rect, response) = ui.allocate_exact_size(vec2(ui.available_width(), ROW), Sense::click());
        response.widget_info(|| WidgetInfo::labeled(Role::Button, true, format!("Open {}", entry.name)));
        if response.gained_focus() {
            response.scroll_to_me(None);
        }
        if response.contains_pointer() || response.has_focus() {
            ui.painter().rect_filled(rect, 6.0, ui.visuals().faint_bg_color);
        }
        self.thumbnail(scope, ui, entry, Rect::from_min_size(rect.min + Vec2::splat(4.0), Vec2::splat(THUMBNAIL)));

        let mut text = ui.new_child(
            UiBuilder::new().max_rect(Rect::from_min_max(rect.min + vec2(62.0, 5.0), rect.max - vec2(38.0, 0.0))),
        );
        text.spacing_mut().item_spacing.y = 1.0;
        let first_line = entry.about.lines().next().unwrap_or_default();
        let kind = first_line.split(" that ").next().unwrap_or_default().trim_end_matches('.');
        let refusal = self.library.refusal(&entry.origin);
        let (name, kind) = match refusal {
            Some(_) => (RichText::new(&entry.name).weak(), "Cannot be opened"),
            None => (RichText::new(&entry.name), kind),
        };
        for line in [name, RichText::new(&entry.credit).small().weak(), RichText::new(kind).small().weak()] {
            text.add(Label::new(line).truncate().show_tooltip_when_elided(false));
        }
        let mut corner = ui.new_child(
            UiBuilder::new().max_rect(Rect::from_center_size(rect.right_center() - vec2(23.0, 0.0), vec2(30.0, 28.0))),
        );
        let stamp = Icon::STAMP.button(&mut corner, &format!("Stamp {}", entry.name), false);
        if stamp.on_hover_text("Stamp it onto this board").clicked() {
            scope.request(Command::ReadClip(entry.source()));
        }
        let about = refusal.as_ref().unwrap_or(&entry.about);
        if response.on_hover_text(format!("{}\n{}\n{about}", entry.name, entry.credit).trim()).clicked() {
            scope.open(entry.source());
        }
    }

    fn thumbnail(&mut self, scope: &mut Scope<'_>, ui: &Ui, entry: &Entry, frame: Rect) {
        let thumbnail = self.library.thumbnail(&entry.origin);
        let coloured = thumbnail.is_some_and(|thumbnail| thumbnail.1);
        let palette = Palette::new(if coloured { Theme::Dark } else { scope.settings.theme }, &Default::default());
        ui.painter().rect_filled(frame, 5.0, look::colour(palette.dead));
        let Some((texture, _)) = thumbnail else { return };
        let density = ui.pixels_per_point();
        let pixels = ((THUMBNAIL - 6.0) / texture.resolution_vec2().max_elem()).min(7.0) * density;
        let size =
            (texture.resolution_vec2() * if pixels > 1.0 { pixels.floor() } else { pixels }).max(Vec2::splat(1.0));
        let corner = (frame.center() * density - size / 2.0).round() / density;
        let (whole, tint): (_, Color32) = (
            Rect::from_min_max(pos2(0.0, 0.0), pos2(1.0, 1.0)),
            if coloured { Color32::WHITE } else { look::colour(palette.live) },
        );
        ui.painter().image(texture.id(), Rect::from_min_size(corner, size / density), whole, tint);
    }
}
