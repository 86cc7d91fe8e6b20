//! What the mouse, a pen or fingers do on the board.
//!
//! Events are taken one at a time, not a frame at a time, so that a quick stroke keeps its shape on a slow display.

use egui::{CursorIcon, Event, Modifiers, PointerButton, Pos2, Response, Ui};
use glidefield_document::{BrushStroke, Command, DocumentStatus, Selected};
use glidefield_format::Fold;
use glidefield_model::{BigPoint, Bounds, Paint, Point, Topology};

use super::{Canvas, Floating};
use crate::scope::{Request, Scope};
use crate::tool::Tool;

/// A press that moves less than this many points is a click.
const CLICK_REACH: f32 = 4.0;
/// A selection of more cells than this is dragged as an outline.
const MOST_PREVIEWED_CELLS: u32 = 1 << 26;
/// The points of scrolling that double the scale.
const WHEEL_DOUBLING: f32 = 100.0;

/// What a held button is doing.
pub(super) enum Drag {
    /// `click` is where the press was, for as long as it may yet toggle a cell.
    Pan {
        last: Pos2,
        click: Option<Pos2>,
    },
    Stroke {
        last: BigPoint,
    },
    Line {
        from: BigPoint,
        to: BigPoint,
    },
    Select {
        from: BigPoint,
        to: Option<BigPoint>,
    },
    Move {
        from: BigPoint,
        to: BigPoint,
        area: Bounds,
        carried: Option<Box<Floating>>,
    },
}

/// Where the corner of `area` goes when it is dragged from one cell to another.
pub(super) fn dragged(area: &Bounds, from: &BigPoint, to: &BigPoint) -> BigPoint {
    BigPoint { x: &area.x + &to.x - &from.x, y: &area.y + &to.y - &from.y }
}

/// The fold through `cell`: along its column, or along its row while Shift is held.
pub(super) fn fold_at(cell: Point, modifiers: Modifiers) -> Fold {
    if modifiers.shift { Fold { x: None, y: Some(cell.y) } } else { Fold { x: Some(cell.x), y: None } }
}

/// `cell` in 64-bit coordinates, which the 2^64 torus always has.
pub(crate) fn point_of(status: &DocumentStatus, cell: &BigPoint) -> Option<Point> {
    if status.setting.topology == Topology::Wrap64 { Some(cell.wrapped()) } else { cell.to_point() }
}

fn selection_at<'a>(status: &'a DocumentStatus, cell: &BigPoint) -> Option<&'a Bounds> {
    status.selection.as_ref().filter(|area| area.encloses(&Bounds::spanning(cell, cell)))
}

impl Canvas {
    pub(super) fn read_pointer(&mut self, scope: &mut Scope<'_>, ui: &Ui, response: &Response, covered: bool) {
        let rect = self.rect;
        let is_ours = |position: Pos2| {
            !covered
                && rect.contains(position)
                && ui.ctx().layer_id_at(position).is_none_or(|layer| layer == ui.layer_id())
        };
        for event in ui.input(|input| input.events.clone()) {
            match event {
                Event::PointerButton { pos, button, pressed: true, modifiers }
                    if is_ours(pos) && self.drag.is_none() =>
                {
                    ui.memory_mut(|memory| memory.stop_text_input());
                    self.press(scope, pos, button, modifiers);
                }
                Event::PointerMoved(position) => self.slide(scope, position, is_ours(position)),
                Event::PointerButton { pressed: false, .. } | Event::WindowFocused(false) => self.release(scope),
                _ => {}
            }
        }
        let position = ui.input(|input| input.pointer.hover_pos()).filter(|&at| is_ours(at) || self.drag.is_some());
        if let Some(position) = position {
            self.zoom_and_pinch(ui, position);
            response.ctx.set_cursor_icon(self.cursor(scope, &self.cell_at(position)));
        }
        self.hovered = position.map(|position| self.cell_at(position));
    }

    pub(super) fn zoom_and_pinch(&mut self, ui: &Ui, position: Pos2) {
        let (wheel, pinch, touch) =
            ui.input(|input| (input.smooth_scroll_delta(), input.zoom_delta(), input.multi_touch()));
        if let Some(touch) = touch {
            self.drag.take_if(|drag| matches!(drag, Drag::Pan { .. }));
            self.pan(-touch.translation_delta);
        }
        let change = wheel.y / WHEEL_DOUBLING + pinch.log2();
        if change != 0.0 {
            self.zoom_about(touch.map_or(position, |touch| touch.center_pos), self.camera.zoom() + f64::from(change));
        }
    }

    fn cursor(&self, scope: &Scope<'_>, cell: &BigPoint) -> CursorIcon {
        match (&self.drag, self.tool) {
            (Some(Drag::Pan { click: None, .. }), _) => CursorIcon::Grabbing,
            _ if self.is_pasting() => CursorIcon::Copy,
            (_, Tool::Pan) => CursorIcon::Default,
            (_, Tool::Select) if selection_at(scope.status, cell).is_some() => CursorIcon::Move,
            _ => CursorIcon::Crosshair,
        }
    }

    fn stroke(&self, scope: &mut Scope<'_>, from: BigPoint, to: BigPoint) {
        // Under inverted colours, a cell that looks live is one that the engine does not list.
        let erases = (self.tool == Tool::Erase) != scope.style.inverts(&scope.status.setting);
        let paint = match (self.tool, scope.settings.brush) {
            (Tool::Draw, 1) => Paint::Flip,
            _ if erases => Paint::Unset,
            _ => Paint::Set,
        };
        scope.request(Command::Stroke(BrushStroke { from, to, brush: scope.settings.brush, paint }));
    }

    fn press(&mut self, scope: &mut Scope<'_>, position: Pos2, button: PointerButton, modifiers: Modifiers) {
        let cell = self.cell_at(position);
        // What is drawn must stay under the pointer, whatever bar or panel appears.
        self.fitted = None;
        if button != PointerButton::Primary {
            self.drag = Some(Drag::Pan { last: position, click: None });
            return;
        }
        if self.is_pasting() {
            self.slide(scope, position, true);
            if let Some(paste) = self.place_paste(modifiers.shift) {
                scope.request(paste);
            }
            self.drag = None;
            return;
        }
        self.drag = match self.tool {
            Tool::Pan if modifiers.shift => Some(Drag::Select { from: cell, to: None }),
            Tool::Pan => Some(Drag::Pan { last: position, click: Some(position) }),
            Tool::Draw | Tool::Erase => {
                self.stroke(scope, cell.clone(), cell.clone());
                Some(Drag::Stroke { last: cell })
            }
            Tool::Pick => {
                scope.request(Command::Pick(cell));
                self.tool = Tool::Draw;
                None
            }
            Tool::Line => Some(Drag::Line { from: cell.clone(), to: cell }),
            Tool::Select => Some(match selection_at(scope.status, &cell).cloned() {
                Some(area) => {
                    if &area.width * &area.height <= MOST_PREVIEWED_CELLS.into() {
                        scope.request(Command::Selection(Selected::Lift));
                    }
                    Drag::Move { from: cell.clone(), to: cell, area, carried: None }
                }
                None => Drag::Select { from: cell, to: None },
            }),
            tool @ (Tool::Track | Tool::Fold) => {
                match point_of(scope.status, &cell) {
                    Some(cell) if tool == Tool::Track => scope.request(Command::Track(Some(cell))),
                    Some(cell) => scope.request(Request::Fold(fold_at(cell, modifiers))),
                    None => scope.request(Request::Error("that cell is beyond the 64-bit coordinates".into())),
                }
                self.tool = Tool::Pan;
                None
            }
        };
    }

    fn slide(&mut self, scope: &mut Scope<'_>, position: Pos2, over_board: bool) {
        let cell = self.cell_at(position);
        self.keyboard_moved_last &= !over_board;
        if over_board {
            self.point_paste(position);
        }
        match &mut self.drag {
            Some(Drag::Pan { click: Some(press), .. }) if press.distance(position) < CLICK_REACH => {}
            Some(Drag::Pan { last, click }) => {
                let moved = std::mem::replace(last, position) - position;
                *click = None;
                self.pan(moved);
            }
            Some(Drag::Stroke { last }) if *last != cell => {
                let from = std::mem::replace(last, cell.clone());
                self.stroke(scope, from, cell);
            }
            Some(Drag::Line { to, .. } | Drag::Move { to, .. }) => *to = cell,
            Some(Drag::Select { from, to }) if to.is_some() || *from != cell => *to = Some(cell),
            _ => {}
        }
    }

    fn release(&mut self, scope: &mut Scope<'_>) {
        let command = match self.drag.take() {
            Some(Drag::Pan { click: Some(position), .. }) => Command::Toggle(self.cell_at(position)),
            Some(Drag::Stroke { .. }) => Command::Finish,
            Some(Drag::Line { from, to }) => {
                self.stroke(scope, from, to);
                Command::Finish
            }
            Some(Drag::Select { from, to }) => Command::Select(to.map(|to| Bounds::spanning(&from, &to))),
            Some(Drag::Move { from, to, area, .. }) if from != to => {
                Command::Selection(Selected::MoveTo(dragged(&area, &from, &to)))
            }
            _ => return,
        };
        scope.request(command);
    }
}
