//! The controls of the Label and Arrow tools: their part of the toolbar, and the field in which a label is typed.

use egui::{Area, Button, Event, Id, Key, KeyboardShortcut, Modifiers, Rect, Role, TextEdit, Ui, WidgetInfo, vec2};
use glidefield_format::viewer::{Annotation, AnnotationKind, AnnotationStyle};
use glidefield_model::rule::{Rgb, rgb};

use super::annotations::LabelEditor;
use super::bars::caption;
use super::{Canvas, palette};
use crate::look;
use crate::scope::Scope;
use crate::tool::Tool;

/// The most characters that can be typed into a label. With those, its command still fits on one line of a file.
const LONGEST_LABEL: usize = 500;
/// The factor by which Larger and Smaller change an annotation.
const GROWTH: f64 = 1.25;
/// The width of the field for a label's text, in points.
const EDITOR_WIDTH: f32 = 250.0;

struct NamedColour {
    name: &'static str,
    colour: Rgb,
}

const COLOURS: [NamedColour; 6] = [
    NamedColour { name: "Plain", colour: AnnotationStyle::PLAIN_COLOUR },
    NamedColour { name: "Yellow", colour: rgb(0xffe040) },
    NamedColour { name: "Orange", colour: rgb(0xffa030) },
    NamedColour { name: "Red", colour: rgb(0xff7070) },
    NamedColour { name: "Green", colour: rgb(0x70f070) },
    NamedColour { name: "Blue", colour: rgb(0x70b8ff) },
];

/// Whether `event` is a press of Enter without Shift. On a slow display, Shift may be up again by the end of the frame.
fn is_plain_enter(event: &Event) -> bool {
    matches!(event, Event::Key { key: Key::Enter, pressed: true, modifiers, .. } if !modifiers.shift)
}

/// Makes `annotation` larger by `factor`, within the sizes that LifeViewer allows.
fn resize(annotation: &mut Annotation, factor: f64) {
    let size = annotation.style.size * factor;
    let size = if factor > 1.0 { size.ceil() } else { size.floor() };
    let is_label = annotation.kind == AnnotationKind::Label;
    annotation.style.size = if is_label { size.clamp(4.0, 128.0) } else { size.clamp(1.0, 64.0) };
}

impl Canvas {
    /// Applies `change` to the selected annotation, as one step of undo.
    fn change_selected(&mut self, scope: &mut Scope<'_>, change: impl FnOnce(&mut Annotation)) {
        self.commit_annotation(scope);
        if let Some(annotation) = self.annotations.selected.and_then(|index| self.annotations.begin_change(index)) {
            change(annotation);
            self.commit_annotation(scope);
        }
    }

    /// Shows the colours, and either what can be done to the selected annotation or how to make one.
    pub(super) fn annotation_controls(&mut self, scope: &mut Scope<'_>, ui: &mut Ui) {
        let selected = self.annotations.selected.and_then(|index| self.script().annotations.get(index));
        let chosen_colour = selected.map_or(self.annotations.colour, |annotation| annotation.style.colour);
        let selected_kind = selected.map(|annotation| annotation.kind);
        if self.tool == Tool::Arrow {
            for (kind, name) in [(AnnotationKind::Arrow, "With head"), (AnnotationKind::Polyline, "No head")] {
                if ui.add(Button::new(name).selected(self.annotations.line_kind == kind)).clicked() {
                    self.annotations.line_kind = kind;
                }
            }
            ui.separator();
        }
        let palette = palette(scope);
        for NamedColour { name, colour } in COLOURS {
            let is_chosen = colour == chosen_colour;
            let swatch = ui.add(Button::new("").selected(is_chosen).min_size(vec2(24.0, 24.0)));
            ui.painter().circle_filled(swatch.rect.center(), 9.0, look::colour(palette.dead));
            ui.painter().circle_filled(swatch.rect.center(), 7.0, look::colour(palette.ink(colour)));
            swatch.widget_info(|| WidgetInfo::selected(Role::Button, true, is_chosen, name));
            if swatch.on_hover_text(name).clicked() {
                self.annotations.colour = colour;
                self.change_selected(scope, |annotation| annotation.style.colour = colour);
            }
        }
        let Some(kind) = selected_kind else {
            caption(ui, if self.tool == Tool::Label { "Click to write a label" } else { "Drag to draw" });
            return;
        };
        ui.separator();
        for (name, factor) in [("Smaller", 1.0 / GROWTH), ("Larger", GROWTH)] {
            if ui.button(name).clicked() {
                self.change_selected(scope, |annotation| resize(annotation, factor));
            }
        }
        if kind == AnnotationKind::Label && ui.button("Edit text").clicked() {
            self.commit_annotation(scope);
            if self.annotations.selected.and_then(|index| self.annotations.begin_change(index)).is_some() {
                self.annotations.editor = Some(LabelEditor { is_fresh: true });
            }
        }
        if ui.button("Remove").clicked()
            && let Some(command) = self.annotations.remove_selected()
        {
            scope.request(command);
        }
    }

    /// Shows the field for a label's text under the label, if one is being typed. Enter, or a click elsewhere, ends it.
    pub(super) fn label_editor(&mut self, scope: &mut Scope<'_>, ui: &Ui) {
        let outline = self.annotations.selected_mark().map(|mark| self.mark_placing().outline(mark));
        let label = outline.map_or(Rect::from_pos(self.rect.center()), |corners| Rect::from_points(&corners));
        let (Some(editor), Some(draft)) = (&mut self.annotations.editor, &mut self.annotations.draft) else { return };
        let id = Id::unique("label text");
        let mut is_done = false;
        let is_cancelled = ui.input(|input| input.key_pressed(Key::Escape));
        let corner = label.center_bottom() + vec2(-EDITOR_WIDTH / 2.0, 8.0);
        Area::new(Id::unique("label editor")).constrain_to(self.rect).fixed_pos(corner).show(ui.ctx(), |ui| {
            look::floating(ui).inner_margin(5).show(ui, |ui| {
                let was_fresh = editor.is_fresh;
                let text = &mut draft.annotation.text;
                look::take_focus(ui, &mut editor.is_fresh, id, text);
                // The click that opens the field is outside it, and so takes the focus away again.
                editor.is_fresh |= was_fresh && ui.input(|input| input.pointer.any_click());
                let longest = LONGEST_LABEL.max(text.chars().count());
                let field =
                    TextEdit::multiline(text).id(id).desired_rows(1).desired_width(EDITOR_WIDTH).char_limit(longest);
                let field = field.return_key(KeyboardShortcut::new(Modifiers::SHIFT, Key::Enter)).margin(5);
                let response = ui.name_inputs("Label text", |ui| ui.add(field.hint_text("Type a label")));
                ui.weak("Enter ends it. Shift+Enter adds a line.");
                let is_entered = ui.input(|input| input.events.iter().any(is_plain_enter));
                is_done = is_entered || !was_fresh && !response.has_focus();
            });
        });
        self.annotations.show_draft();
        if is_cancelled {
            self.annotations.cancel();
        } else if is_done {
            self.commit_annotation(scope);
        }
        if self.annotations.editor.is_none() {
            ui.memory_mut(|memory| memory.surrender_focus(id));
            ui.ctx().request_repaint();
        }
    }
}
