//! The palette, from which the state to draw in is chosen.

use egui::{
    Align2, ColorImage, Label, Rect, Response, Role, ScrollArea, Sense, Stroke, StrokeKind, TextureHandle,
    TextureOptions, Ui, Vec2, WidgetInfo, pos2, vec2,
};
use glidefield_document::Command;
use glidefield_model::Rule;
use glidefield_render::{Theme, icon_pixels};

use super::Canvas;
use super::bars::bar;
use crate::action::Action;
use crate::icons::Icon;
use crate::look;
use crate::scope::Scope;

/// The side of a state's button, in points.
const SWATCH: f32 = 24.0;
/// The most cell states that the palette lists with their names. With more states, or too little room, the palette is a
/// grid.
const LISTED: usize = 10;
/// The states in each row, when the palette is a grid. Over a small board it is narrower.
const COLUMNS: usize = 6;

/// A picture of each state of a rule.
#[derive(Default)]
pub(super) struct Swatches {
    rule: Rule,
    theme: Theme,
    pictures: Vec<TextureHandle>,
}

impl Swatches {
    /// Makes a texture for each state of `rule`, from the state's icon or else its colour, unless the textures are
    /// already those of `rule` in `theme`.
    fn follow(&mut self, rule: &Rule, theme: Theme, context: &egui::Context) {
        if self.rule == *rule && self.theme == theme {
            return;
        }
        let colours = theme.state_colours(rule);
        let picture = |(state, &colour): (usize, _)| {
            let image = rule.icon(state as u8).map_or_else(
                || ColorImage::filled([1, 1], look::colour(colour)),
                |icon| {
                    ColorImage::new([icon.side; 2], icon_pixels(icon, colour, colours[0]).map(look::colour).collect())
                },
            );
            context.load_texture(
                "state",
                image,
                TextureOptions { magnification: egui::TextureFilter::Nearest, ..TextureOptions::LINEAR },
            )
        };
        *self = Self { rule: rule.clone(), theme, pictures: colours.iter().enumerate().map(picture).collect() };
    }

    /// The state's number, followed by its name if the rule gives one.
    fn name(&self, state: u8) -> String {
        format!("{state}  {}", self.rule.state_name(state).unwrap_or_default()).trim_end().to_owned()
    }

    /// Shows the palette's button for `state`. `chosen` outlines it as the state to draw in, and `wide` writes the
    /// state's name beside its picture.
    fn button(&self, ui: &mut Ui, state: u8, chosen: bool, wide: bool) -> Response {
        let name = self.name(state);
        let text = wide.then(|| {
            ui.painter().layout_no_wrap(
                name.chars().take(28).collect(),
                egui::FontId::proportional(13.0),
                ui.visuals().text_color(),
            )
        });
        let (rect, response) = ui.allocate_exact_size(
            vec2(text.as_ref().map_or(SWATCH, |text| (SWATCH + 12.0 + text.size().x).max(110.0)), SWATCH),
            Sense::click(),
        );
        response.widget_info(|| WidgetInfo::selected(Role::Button, true, chosen, format!("State {name}")));
        let swatch = Rect::from_min_size(rect.min, Vec2::splat(SWATCH));
        let painter = ui.painter();
        painter.image(
            self.pictures[usize::from(state)].id(),
            swatch.shrink(3.0),
            Rect::from_min_max(pos2(0.0, 0.0), pos2(1.0, 1.0)),
            egui::Color32::WHITE,
        );
        painter.rect_stroke(swatch.shrink(3.0), 0.0, ui.visuals().window_stroke, StrokeKind::Outside);
        if chosen || response.hovered() || response.has_focus() {
            painter.rect_stroke(
                swatch,
                3.0,
                Stroke::new(if chosen { 2.0 } else { 1.0 }, look::accent(ui)),
                StrokeKind::Inside,
            );
        }
        if let Some(text) = text {
            painter.galley(swatch.right_center() + vec2(6.0, -text.size().y / 2.0), text, egui::Color32::PLACEHOLDER);
        }
        response.on_hover_text(format!("State {name}"))
    }
}

impl Canvas {
    /// Shows the palette from which the user picks the state to draw in, at the right of the board and `top` points
    /// below its top. A rule of two states has no palette. Up to `LISTED` states are listed with their names if there
    /// is room, and otherwise they form a grid.
    pub(super) fn state_bar(&mut self, scope: &mut Scope<'_>, ui: &Ui, top: f32) {
        let rule = &scope.status.setting.rule;
        // `pen` is the cell state that the user has chosen to draw in.
        let pen = scope.status.pen;
        if rule.states() == 2 {
            return;
        }
        self.swatches.follow(rule, scope.style.theme, ui.ctx());
        let states: Vec<u8> = (0..=(rule.states() - 1) as u8).collect();
        let is_roomy = self.rect.width() > 640.0 && self.rect.height() > 400.0;
        let listed = rule.states() <= LISTED && is_roomy;
        let columns = if rule.states() <= LISTED {
            1
        } else if is_roomy {
            COLUMNS
        } else {
            2
        };
        // Limit the height of the palette of cell states, so that the palette fits below any bars, and above the
        // minimap.
        let height = (self.rect.height() - top - 60.0 - self.minimap_side()).max(3.0 * SWATCH);
        bar(ui, self.rect, "states", Align2::RIGHT_TOP, vec2(-6.0, top), |ui| {
            ui.set_max_width(if is_roomy { COLUMNS } else { columns } as f32 * (SWATCH + 3.0));
            ui.horizontal(|ui| {
                scope.icon_button(ui, Icon::PICK, Action::PickTool);
                if is_roomy {
                    ui.add(Label::new(if listed { "Draw in".into() } else { self.swatches.name(pen) }).truncate());
                }
            });
            let rows = states.chunks(columns);
            ScrollArea::vertical().max_height(height).min_scrolled_height(height).show(ui, |ui| {
                for row in rows {
                    ui.horizontal(|ui| {
                        for &state in row {
                            if self.swatches.button(ui, state, state == pen, listed).clicked() {
                                scope.request(Command::SetPen(state));
                            }
                        }
                    });
                }
            });
        });
    }
}
