//! The fonts, colours and spacing of the panels, and the few widgets that give them one look.

use std::sync::Arc;

use egui::{
    Color32, Context, CornerRadius, FontData, FontDefinitions, FontFamily, FontId, Frame, Margin, Response, RichText,
    Shadow, Stroke, TextStyle, Ui, Visuals, vec2,
};
use glidefield_model::rule::Rgb;
use glidefield_render::Theme;

pub(super) fn colour([red, green, blue]: Rgb) -> Color32 {
    Color32::from_rgb(red, green, blue)
}

/// Gives egui its two fonts, proportional and monospaced. Each is the fallback for glyphs that the other lacks.
pub(super) fn install_fonts(context: &Context) {
    let mut fonts = FontDefinitions::empty();
    for (name, bytes) in [("text", epaint_default_fonts::UBUNTU_LIGHT), ("code", epaint_default_fonts::HACK_REGULAR)] {
        fonts.font_data.insert(name.into(), Arc::new(FontData::from_static(bytes)));
    }
    fonts.families.insert(FontFamily::Proportional, vec!["text".into(), "code".into()]);
    fonts.families.insert(FontFamily::Monospace, vec!["code".into(), "text".into()]);
    context.set_fonts(fonts);
}

/// The colours of the panels under one theme.
struct PanelColours {
    panel: Color32,
    /// The background of text fields and of framed groups.
    well: Color32,
    /// The background of a button that is neither hovered nor pressed.
    raised: Color32,
    hover: Color32,
    line: Color32,
    text: Color32,
    /// Text of less importance.
    weak: Color32,
    accent: Color32,
    /// The background of whatever is selected.
    chosen: Color32,
    error: Color32,
}

/// The colour that is written `0xRRGGBB`.
fn hex(rgb: u32) -> Color32 {
    let [_, red, green, blue] = rgb.to_be_bytes();
    Color32::from_rgb(red, green, blue)
}

/// The colours of the panels' backgrounds, text, outlines and highlights under `theme`.
fn panel_colours(theme: Theme) -> PanelColours {
    match theme {
        Theme::Dark => PanelColours {
            panel: hex(0x161c24),
            well: hex(0x0e1319),
            raised: hex(0x252e3a),
            hover: hex(0x323e4e),
            line: hex(0x2b3542),
            text: hex(0xe4ebf2),
            weak: hex(0x9aa8b8),
            accent: hex(0x6fe0c8),
            chosen: hex(0x1b4f4a),
            error: hex(0xff8f88),
        },
        Theme::Light => PanelColours {
            panel: hex(0xf2f4f6),
            well: hex(0xffffff),
            raised: hex(0xdfe4ea),
            hover: hex(0xcfd7e0),
            line: hex(0xccd3db),
            text: hex(0x0c1620),
            weak: hex(0x46535f),
            accent: hex(0x04594f),
            chosen: hex(0xb0e4da),
            error: hex(0xb3261e),
        },
        Theme::ColourBlind => PanelColours {
            panel: hex(0x16181e),
            well: hex(0x0c0e12),
            raised: hex(0x282c36),
            hover: hex(0x373d4a),
            line: hex(0x30353f),
            text: hex(0xf0f0f0),
            weak: hex(0xa8adb8),
            accent: hex(0x8fd0f7),
            chosen: hex(0x14486e),
            error: hex(0xffb62e),
        },
    }
}

/// egui's colours, outlines and shadows for `theme`.
fn visuals(theme: Theme) -> Visuals {
    let PanelColours { panel, well, raised, hover, line, text, weak, accent, chosen, error } = panel_colours(theme);
    let mut visuals = if theme == Theme::Light { Visuals::light() } else { Visuals::dark() };
    let widgets = &mut visuals.widgets;
    for (widget, fill, outline) in [
        (&mut widgets.noninteractive, panel, line),
        (&mut widgets.inactive, raised, Color32::TRANSPARENT),
        (&mut widgets.hovered, hover, Color32::TRANSPARENT),
        (&mut widgets.active, hover, accent),
        (&mut widgets.open, hover, Color32::TRANSPARENT),
    ] {
        widget.bg_fill = fill;
        widget.weak_bg_fill = fill;
        widget.bg_stroke = Stroke::new(1.0, outline);
        widget.fg_stroke = Stroke::new(1.3, text);
        widget.corner_radius = CornerRadius::same(5);
        widget.expansion = 0.0;
    }
    let color = Color32::from_black_alpha(if visuals.dark_mode { 90 } else { 35 });
    let shadow = Shadow { offset: [0, 3], blur: 12, spread: 0, color };
    Visuals {
        selection: egui::style::Selection { bg_fill: chosen, stroke: Stroke::new(1.0, accent) },
        weak_text_color: Some(weak),
        hyperlink_color: accent,
        error_fg_color: error,
        panel_fill: panel,
        window_fill: panel,
        window_stroke: Stroke::new(1.0, line),
        window_corner_radius: CornerRadius::same(10),
        menu_corner_radius: CornerRadius::same(8),
        window_shadow: shadow,
        popup_shadow: shadow,
        extreme_bg_color: well,
        faint_bg_color: raised,
        slider_trailing_fill: true,
        handle_shape: egui::style::HandleShape::Circle,
        ..visuals
    }
}

/// Sets egui's colours for `theme`, and the program's text sizes and spacing.
pub(super) fn apply(context: &Context, theme: Theme) {
    context.set_theme(if theme == Theme::Light { egui::Theme::Light } else { egui::Theme::Dark });
    context.all_styles_mut(|style| {
        style.visuals = visuals(theme);
        // Turn off the text cursor's blinking, which would make an idle window redraw for ever.
        style.visuals.text_cursor.blink = false;
        style.text_styles = [
            (TextStyle::Small, FontId::proportional(12.0)),
            (TextStyle::Body, FontId::proportional(14.0)),
            (TextStyle::Button, FontId::proportional(14.0)),
            (TextStyle::Heading, FontId::proportional(19.0)),
            (TextStyle::Monospace, FontId::monospace(13.0)),
        ]
        .into();
        style.interaction.selectable_labels = false;
        let spacing = &mut style.spacing;
        spacing.item_spacing = vec2(6.0, 6.0);
        spacing.button_padding = vec2(9.0, 3.0);
        spacing.interact_size = vec2(26.0, 24.0);
        spacing.slider_rail_height = 5.0;
        spacing.tooltip_width = 340.0;
        spacing.icon_width = 16.0;
        spacing.scroll.dormant_handle_opacity = 0.5;
    });
}

/// The theme's highlight colour, which is stored as egui's colour for hyperlinks.
pub(super) fn accent(ui: &Ui) -> Color32 {
    ui.visuals().hyperlink_color
}

/// The frame of something that floats over the board.
pub(super) fn floating(ui: &Ui) -> Frame {
    Frame::popup(ui.style()).inner_margin(5)
}

/// The frame of a panel, with margins of `across` points at the sides and `down` points above and below.
pub(super) fn panel(ui: &Ui, across: i8, down: i8) -> Frame {
    Frame::new().fill(ui.visuals().panel_fill).inner_margin(Margin::symmetric(across, down))
}

/// The frame of a group within a panel.
pub(super) fn card(ui: &Ui) -> Frame {
    Frame::new().fill(ui.visuals().extreme_bg_color).corner_radius(8).inner_margin(10)
}

/// A vertical scroll area that is always `height` points high.
pub(super) fn list(height: f32) -> egui::ScrollArea {
    egui::ScrollArea::vertical().auto_shrink(false).max_height(height).min_scrolled_height(height)
}

/// The heading of a part of a panel.
pub(super) fn section(ui: &mut Ui, title: &str) {
    ui.add_space(7.0);
    ui.label(RichText::new(title.to_uppercase()).size(11.5).extra_letter_spacing(1.0).color(accent(ui)));
}

/// Shows a line of explanation in small, faint text.
pub(super) fn note(ui: &mut Ui, text: impl Into<String>) -> Response {
    ui.add(egui::Label::new(RichText::new(text).size(12.5).weak()).wrap())
}

/// Shows an error message under an input field, as a sentence in the theme's error colour.
pub(super) fn complaint(ui: &mut Ui, text: impl ToString) {
    ui.add(
        egui::Label::new(RichText::new(crate::numbers::sentence(text)).size(12.5).color(ui.visuals().error_fg_color))
            .wrap(),
    );
}

/// A button in the highlight colour, for the main action of a dialog or a group.
pub(super) fn primary<'a>(ui: &Ui, text: impl Into<String>) -> egui::Button<'a> {
    egui::Button::new(RichText::new(text).color(accent(ui))).fill(ui.visuals().selection.bg_fill)
}

/// A one-line text field that fills the available width, and shows `hint` while it is empty.
pub(super) fn field<'a>(text: &'a mut String, hint: &str) -> egui::TextEdit<'a> {
    egui::TextEdit::singleline(text)
        .hint_text(hint.to_owned())
        .desired_width(f32::INFINITY)
        .margin(Margin::symmetric(7, 5))
}

/// A field for a whole number, which is shown with commas, and can be dragged or typed as any count can.
pub(super) fn number<T: egui::emath::Numeric>(value: &mut T) -> egui::DragValue<'_> {
    egui::DragValue::new(value)
        .custom_formatter(|value, _| crate::numbers::rounded(value, 15))
        .custom_parser(|text| num_traits::ToPrimitive::to_f64(&crate::numbers::parse_coordinate(text).ok()?))
        .update_while_editing(false)
}

/// Shows a row of buttons that fills the available width, one for each value and label in `choices`. The button whose
/// value is `chosen` is highlighted. Returns the value of the button that was clicked in this frame, if any.
pub(super) fn segments<T: Copy + PartialEq>(ui: &mut Ui, chosen: Option<T>, choices: &[(T, &str)]) -> Option<T> {
    let font = TextStyle::Button.resolve(ui.style());
    let widths: Vec<f32> = choices
        .iter()
        .map(|(_, label)| ui.painter().layout_no_wrap((*label).into(), font.clone(), Color32::WHITE).size().x.ceil())
        .collect();
    let padding = (ui.available_width() + 3.0 - widths.iter().sum::<f32>()) / choices.len() as f32 - 3.0;
    let row = ui.horizontal(|ui| {
        ui.spacing_mut().item_spacing.x = 3.0;
        ui.spacing_mut().button_padding.x = 2.0;
        let mut clicked = None;
        for (&(value, label), width) in choices.iter().zip(widths) {
            let button = egui::Button::new(label).selected(chosen == Some(value));
            if ui.add_sized([width + padding - 0.01, 26.0], button).clicked() && clicked.is_none() {
                clicked = Some(value);
            }
        }
        clicked
    });
    row.inner
}

/// Shows a row with `label` at the left and `control` at the far right, and returns what `control` returns.
pub(super) fn row<T>(ui: &mut Ui, label: &str, control: impl FnOnce(&mut Ui) -> T) -> T {
    let row = ui.horizontal(|ui| {
        let label = ui.label(label).id;
        ui.with_layout(egui::Layout::right_to_left(egui::Align::Center), |ui| ui.label_inputs_by(label, control)).inner
    });
    row.inner
}

/// Shows a table of names and values. The column of names is `width` points wide, and the values can be selected and
/// copied.
pub(super) fn table(ui: &mut Ui, width: f32, rows: &[(String, String)]) {
    for (name, value) in rows {
        ui.horizontal_top(|ui| {
            let used = ui.weak(name).rect.width();
            ui.add_space((width - used).max(0.0));
            ui.add(egui::Label::new(value).selectable(true).wrap());
        });
        ui.add_space(-4.0);
    }
    ui.add_space(6.0);
}

/// The height, in points, for a list in a dialog: `wanted`, or less if the window would leave no room for the rest of
/// the dialog, but at least 80.
pub(super) fn list_height(ui: &Ui, wanted: f32) -> f32 {
    wanted.min(ui.ctx().content_rect().height() - 260.0).max(80.0)
}

/// Consumes this frame's Up, Down, Page Up and Page Down keys, and returns by how many rows they move a list's
/// highlight: positive is down. Left alone, the keys would move the focus away from the text field `field`. Returns 0
/// if another control has the focus.
pub(super) fn arrows(ui: &Ui, field: egui::Id) -> isize {
    if ui.memory(|memory| memory.focused().is_some_and(|focused| focused != field)) {
        return 0;
    }
    let keys = [(egui::Key::ArrowDown, 1), (egui::Key::ArrowUp, -1), (egui::Key::PageDown, 8), (egui::Key::PageUp, -8)];
    let presses = keys.map(|(key, rows)| {
        rows * ui.input_mut(|input| input.count_and_consume_key(egui::Modifiers::NONE, key)) as isize
    });
    if presses != [0; 4] {
        ui.memory_mut(|memory| memory.move_focus(egui::FocusDirection::None));
    }
    presses.into_iter().sum()
}

/// If `wanted` is true, gives the text field `field` the keyboard focus with all its `text` selected, so that typing
/// replaces the text. `wanted` is cleared once the focus can hold.
pub(super) fn take_focus(ui: &Ui, wanted: &mut bool, field: egui::Id, text: &str) {
    if !*wanted {
        return;
    }
    // egui drops the focus while a new dialog is laid out invisibly to find its size, and in the frame after a dialog
    // has closed. In those frames `wanted` stays true, so that the next frame tries again.
    *wanted = ui.is_sizing_pass() || !ui.memory(|memory| memory.is_above_modal_layer(ui.layer_id()));
    if *wanted {
        ui.ctx().request_repaint();
    }
    ui.memory_mut(|memory| memory.request_focus(field));
    let mut state = egui::text_edit::TextEditState::default();
    let [start, end] = [0, text.chars().count()].map(egui::text::CCursor::new);
    state.cursor.set_char_range(Some(egui::text::CCursorRange::two(start, end)));
    state.store(ui.ctx(), field);
}
