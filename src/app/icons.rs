//! Icons, drawn as lines and polygons on a grid of 16 × 16, so that they are sharp at any density.

use egui::{Color32, Painter, Pos2, Rect, Response, Role, Shape, Stroke, Ui, WidgetInfo, vec2};

/// One shape of an icon. A slice holds the shape's points, as x and y in turn, on a grid of 16 × 16.
enum IconPart {
    Line(&'static [f32]),
    Loop(&'static [f32]),
    /// A convex polygon.
    Solid(&'static [f32]),
    /// A circle's outline: the x and y of its centre, and its radius.
    Ring(f32, f32, f32),
}

use IconPart::{Line, Loop, Ring, Solid};

#[derive(Clone, Copy)]
pub(super) struct Icon(&'static [IconPart]);

#[rustfmt::skip]
impl Icon {
    pub(crate) const PLAY: Self = Self(&[Solid(&[4., 2., 14., 8., 4., 14.])]);
    pub(crate) const PLAY_BACKWARDS: Self = Self(&[Solid(&[12., 2., 12., 14., 2., 8.])]);
    pub(crate) const PAUSE: Self = Self(&[Solid(&[3., 2., 7., 2., 7., 14., 3., 14.]), Solid(&[9., 2., 13., 2., 13., 14., 9., 14.])]);
    pub(crate) const STEP: Self = Self(&[Solid(&[3., 3., 10., 8., 3., 13.]), Solid(&[11., 3., 13., 3., 13., 13., 11., 13.])]);
    pub(crate) const BACK: Self = Self(&[Solid(&[13., 3., 13., 13., 6., 8.]), Solid(&[3., 3., 5., 3., 5., 13., 3., 13.])]);
    pub(crate) const RESET: Self = Self(&[Solid(&[15., 3., 15., 13., 9., 8.]), Solid(&[9., 3., 9., 13., 3., 8.]), Solid(&[1., 3., 3., 3., 3., 13., 1., 13.])]);
    pub(crate) const UNDO: Self = Self(&[Line(&[6., 2., 2., 6., 6., 10.]), Line(&[2., 6., 10., 6., 12.8, 7.2, 14., 10., 12.8, 12.8, 10., 14., 7., 14.])]);
    pub(crate) const REDO: Self = Self(&[Line(&[10., 2., 14., 6., 10., 10.]), Line(&[14., 6., 6., 6., 3.2, 7.2, 2., 10., 3.2, 12.8, 6., 14., 9., 14.])]);
    pub(crate) const PAN: Self = Self(&[
        Line(&[8., 2., 8., 14.]), Line(&[2., 8., 14., 8.]), Solid(&[8., 0., 11., 3.5, 5., 3.5]), Solid(&[8., 16., 5., 12.5, 11., 12.5]),
        Solid(&[0., 8., 3.5, 5., 3.5, 11.]), Solid(&[16., 8., 12.5, 11., 12.5, 5.]),
    ]);
    pub(crate) const DRAW: Self = Self(&[Loop(&[2., 14., 3., 10., 11.5, 1.5, 14.5, 4.5, 6., 13.]), Line(&[9.5, 3.5, 12.5, 6.5])]);
    pub(crate) const ERASE: Self = Self(&[Loop(&[5., 14., 1.5, 10.5, 10., 2., 15., 7., 8., 14.]), Line(&[5.5, 6.5, 10.5, 11.5]), Line(&[8., 14., 15., 14.])]);
    pub(crate) const LINE: Self = Self(&[Line(&[4.4, 11.6, 11.6, 4.4]), Ring(3., 13., 1.8), Ring(13., 3., 1.8)]);
    pub(crate) const SELECT: Self = Self(&[
        Line(&[2., 5., 2., 2., 5., 2.]), Line(&[11., 2., 14., 2., 14., 5.]), Line(&[14., 11., 14., 14., 11., 14.]), Line(&[5., 14., 2., 14., 2., 11.]),
        Line(&[7., 2., 9., 2.]), Line(&[7., 14., 9., 14.]), Line(&[2., 7., 2., 9.]), Line(&[14., 7., 14., 9.]),
    ]);
    pub(crate) const TRACK: Self = Self(&[Ring(8., 8., 5.), Line(&[8., 0.5, 8., 5.]), Line(&[8., 11., 8., 15.5]), Line(&[0.5, 8., 5., 8.]), Line(&[11., 8., 15.5, 8.])]);
    pub(crate) const FOLD: Self = Self(&[Line(&[8., 3., 1.5, 3., 1.5, 14., 8., 14.]), Loop(&[8., 3., 14., 1., 14., 11., 8., 14.])]);
    pub(crate) const PICK: Self = Self(&[Loop(&[2., 14., 2.5, 11.5, 9., 5., 11., 7., 4.5, 13.5]), Line(&[7.5, 3.5, 12.5, 8.5]), Solid(&[9., 5., 12.5, 1., 15., 3.5, 11., 7.])]);
    pub(crate) const LABEL: Self = Self(&[Line(&[2.5, 5., 2.5, 2.5, 13.5, 2.5, 13.5, 5.]), Line(&[8., 2.5, 8., 14.]), Line(&[5.5, 14., 10.5, 14.])]);
    pub(crate) const ARROW: Self = Self(&[Line(&[2., 14., 13.5, 2.5]), Line(&[6.5, 2.5, 13.5, 2.5, 13.5, 9.5])]);
    pub(crate) const FLOOD: Self = Self(&[Loop(&[7., 2., 13., 8., 7., 14., 1., 8.]), Solid(&[1., 8., 13., 8., 7., 14.]), Solid(&[14., 10., 15.7, 13.5, 14., 15.2, 12.3, 13.5])]);
    pub(crate) const TICK: Self = Self(&[Line(&[3., 8.5, 6.5, 12., 13., 4.])]);
    pub(crate) const PLUS: Self = Self(&[Line(&[8., 3., 8., 13.]), Line(&[3., 8., 13., 8.])]);
    pub(crate) const ZOOM_IN: Self = Self(&[Ring(7., 7., 5.5), Line(&[11., 11., 15., 15.]), Line(&[4.5, 7., 9.5, 7.]), Line(&[7., 4.5, 7., 9.5])]);
    pub(crate) const ZOOM_OUT: Self = Self(&[Ring(7., 7., 5.5), Line(&[11., 11., 15., 15.]), Line(&[4.5, 7., 9.5, 7.])]);
    pub(crate) const FIT: Self = Self(&[
        Line(&[2., 6., 2., 2., 6., 2.]), Line(&[10., 2., 14., 2., 14., 6.]), Line(&[14., 10., 14., 14., 10., 14.]), Line(&[6., 14., 2., 14., 2., 10.]),
        Solid(&[6., 6., 10., 6., 10., 10., 6., 10.]),
    ]);
    pub(crate) const CLOCKWISE: Self = Self(&[Line(&[13., 5.5, 11., 3.2, 8., 2.5, 4.1, 4.1, 2.5, 8., 4.1, 11.9, 8., 13.5, 11., 12.7, 13., 10.5]), Solid(&[14.5, 1.5, 14.5, 7., 9., 7.])]);
    pub(crate) const ANTICLOCKWISE: Self = Self(&[Line(&[3., 5.5, 5., 3.2, 8., 2.5, 11.9, 4.1, 13.5, 8., 11.9, 11.9, 8., 13.5, 5., 12.7, 3., 10.5]), Solid(&[1.5, 1.5, 7., 7., 1.5, 7.])]);
    pub(crate) const FLIP_ACROSS: Self = Self(&[Line(&[8., 1., 8., 15.]), Solid(&[0.5, 8., 5.5, 4., 5.5, 12.]), Solid(&[15.5, 8., 10.5, 12., 10.5, 4.])]);
    pub(crate) const FLIP_DOWN: Self = Self(&[Line(&[1., 8., 15., 8.]), Solid(&[8., 0.5, 12., 5.5, 4., 5.5]), Solid(&[8., 15.5, 4., 10.5, 12., 10.5])]);
    pub(crate) const GRAPH: Self = Self(&[Line(&[2., 2., 2., 14., 15., 14.]), Line(&[4.5, 11., 7., 6., 10., 9., 14., 3.])]);
    pub(crate) const CLOSE: Self = Self(&[Line(&[4., 4., 12., 12.]), Line(&[12., 4., 4., 12.])]);
    pub(crate) const PANEL: Self = Self(&[Loop(&[1.5, 2.5, 14.5, 2.5, 14.5, 13.5, 1.5, 13.5]), Solid(&[10., 2.5, 14.5, 2.5, 14.5, 13.5, 10., 13.5])]);
    pub(crate) const SPLIT: Self = Self(&[Loop(&[1.5, 2.5, 14.5, 2.5, 14.5, 13.5, 1.5, 13.5]), Line(&[8., 2.5, 8., 13.5])]);
    pub(crate) const SHUT: Self = Self(&[Line(&[6., 4., 10., 8., 6., 12.])]);
    pub(crate) const OPEN: Self = Self(&[Line(&[4., 6., 8., 10., 12., 6.])]);
    pub(crate) const STAMP: Self = Self(&[Loop(&[2., 14., 2., 10., 6.5, 10., 6.5, 6.5, 9.5, 6.5, 9.5, 10., 14., 10., 14., 14.]), Ring(8., 4., 2.6)]);
}

impl Icon {
    /// Draws the icon, 16 points a side, around `centre`.
    pub(crate) fn paint(self, painter: &Painter, centre: Pos2, colour: Color32) {
        let at = |x: f32, y: f32| centre.round() + vec2(x - 8.0, y - 8.0);
        let points = |numbers: &[f32]| numbers.chunks_exact(2).map(|pair| at(pair[0], pair[1])).collect::<Vec<_>>();
        let stroke = Stroke::new(1.4, colour);
        painter.extend(self.0.iter().map(|part| match *part {
            Line(numbers) => Shape::line(points(numbers), stroke),
            Loop(numbers) => Shape::closed_line(points(numbers), stroke),
            Solid(numbers) => Shape::convex_polygon(points(numbers), colour, Stroke::NONE),
            Ring(x, y, radius) => Shape::circle_stroke(at(x, y), radius, stroke),
        }));
    }

    /// Shows a button with only this icon. `name` is what a screen reader says, and `chosen` highlights the button as
    /// switched on.
    pub(crate) fn button(self, ui: &mut Ui, name: &str, chosen: bool) -> Response {
        let (rect, response) = ui.allocate_exact_size(vec2(30.0, 28.0), egui::Sense::click());
        response.widget_info(|| WidgetInfo::selected(Role::Button, ui.is_enabled(), chosen, name));
        let framed = chosen || response.hovered() || response.has_focus();
        let colour = background(ui, rect, &response, chosen, framed);
        self.paint(ui.painter(), rect.center(), colour);
        response
    }

    /// Shows a button with this icon and the text `name`. `chosen` highlights the button.
    pub(crate) fn labelled(self, ui: &mut Ui, name: &str, chosen: bool) -> Response {
        let (rect, response) = ui.allocate_exact_size(vec2(78.0, 28.0), egui::Sense::click());
        response.widget_info(|| WidgetInfo::labeled(Role::Button, ui.is_enabled(), name));
        let colour = background(ui, rect, &response, chosen, true);
        self.paint(ui.painter(), rect.left_center() + vec2(18.0, 0.0), colour);
        let font = egui::TextStyle::Button.resolve(ui.style());
        ui.painter().text(rect.left_center() + vec2(31.0, 0.0), egui::Align2::LEFT_CENTER, name, font, colour);
        response
    }
}

/// Paints a button's background if `framed` is true, in the selection's colour if `chosen` is true. Returns the colour
/// for the button's icon and text.
fn background(ui: &Ui, rect: Rect, response: &Response, chosen: bool, framed: bool) -> Color32 {
    let widget = ui.style().interact(response);
    let selection = ui.visuals().selection;
    if framed {
        let fill = if chosen { selection.bg_fill } else { widget.bg_fill };
        ui.painter().rect(rect, widget.corner_radius, fill, widget.bg_stroke, egui::StrokeKind::Inside);
    }
    if chosen { selection.stroke.color } else { widget.text_color() }
}
