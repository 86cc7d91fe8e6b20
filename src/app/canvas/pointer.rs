//! What the mouse, a pen or fingers do on the board.
//!
//! Events are taken one at a time, not a frame at a time, so that a quick stroke keeps its shape on a slow display.

use egui::{CursorIcon, Event, Modifiers, PointerButton, Pos2, Response, Ui};
use glidefield_document::{BrushStroke, Command, DocumentStatus, Footing, Selected};
use glidefield_format::Fold;
use glidefield_model::{BigPoint, Bounds, Paint, Point, Topology};

use super::annotations::AnnotationDrag;
use super::{Canvas, Floating};
use crate::scope::{Request, Scope};
use crate::tool::Tool;

/// A press that moves less than this many points is a click.
pub(super) const CLICK_REACH: f32 = 4.0;
/// A selection whose rectangle has more cells than this is dragged as an outline, with no picture of its contents.
const MOST_PREVIEWED_CELLS: u32 = 1 << 26;
/// The distance of wheel scrolling, in points, that doubles the size of a cell.
const WHEEL_DOUBLING: f32 = 100.0;

/// The drag that a held mouse button is making on the board.
pub(super) enum Drag {
    /// Moving the view. `last` is the pointer's latest position. `click` is where the button was pressed, until the
    /// pointer moves too far for the press to count as a click, which toggles a cell.
    Pan {
        last: Pos2,
        click: Option<Pos2>,
    },
    /// Drawing or erasing freehand. `last` is the cell that the stroke has reached.
    Stroke {
        last: BigPoint,
    },
    Line {
        from: BigPoint,
        to: BigPoint,
    },
    /// Dragging out a selection. `to` is `None` until the pointer has left the first cell.
    Select {
        from: BigPoint,
        to: Option<BigPoint>,
    },
    /// Moving the selection `area`, which was grabbed at the cell `from`. `carried` holds its cells, once the document
    /// has sent them.
    Move {
        from: BigPoint,
        to: BigPoint,
        area: Bounds,
        carried: Option<Box<Floating>>,
    },
    Annotation(AnnotationDrag),
}

/// Where the top left corner of `area` ends up when `area` is dragged from the cell `from` to the cell `to`.
pub(super) fn dragged(area: &Bounds, from: &BigPoint, to: &BigPoint) -> BigPoint {
    BigPoint { x: &area.x + &to.x - &from.x, y: &area.y + &to.y - &from.y }
}

/// The line along which a click on `cell` folds the board: the cell's column, or its row while Shift is held.
pub(super) fn fold_at(cell: Point, modifiers: Modifiers) -> Fold {
    if modifiers.shift { Fold { x: None, y: Some(cell.y) } } else { Fold { x: Some(cell.x), y: None } }
}

/// `cell` in 64-bit coordinates, or `None` if it lies beyond them. On the 2^64 torus coordinates wrap, so every cell
/// has them.
pub(crate) fn point_of(status: &DocumentStatus, cell: &BigPoint) -> Option<Point> {
    if status.setting.topology == Topology::Wrap64 { Some(cell.wrapped()) } else { cell.to_point() }
}

fn selection_at<'a>(status: &'a DocumentStatus, cell: &BigPoint) -> Option<&'a Bounds> {
    status.selection.as_ref().filter(|area| area.encloses(&Bounds::spanning(cell, cell)))
}

impl Canvas {
    /// Handles this frame's presses, moves, releases and zooming on the board, and notes the cell under the pointer.
    /// `covered` means that a menu or a dialog is open, so that no new drag may start.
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
            response.ctx.set_cursor_icon(self.cursor(scope, position));
        }
        self.hovered = position.map(|position| self.cell_at(position));
    }

    /// Zooms by this frame's wheel or pinch, about the pointer's `position` or the middle of the fingers. Two fingers
    /// also pan the view.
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

    /// The mouse cursor that suits the present drag or tool, when the pointer is at `position`.
    fn cursor(&self, scope: &Scope<'_>, position: Pos2) -> CursorIcon {
        let cell = &self.cell_at(position);
        match (&self.drag, self.tool) {
            (Some(Drag::Pan { click: None, .. }), _) => CursorIcon::Grabbing,
            _ if self.is_showing_find() => CursorIcon::Default,
            _ if self.is_pasting() => CursorIcon::Copy,
            (_, Tool::Pan) => CursorIcon::Default,
            (_, Tool::Select) if selection_at(scope.status, cell).is_some() => CursorIcon::Move,
            (_, tool) if tool.annotates() && self.annotation_at(position).is_some() => CursorIcon::Move,
            (_, Tool::Label) => CursorIcon::Text,
            _ => CursorIcon::Crosshair,
        }
    }

    /// Asks the document to paint or erase a line of cells with the brush, as the chosen tool says. The line runs from
    /// the cell `from` to the cell `to`. The Draw tool with a one-cell brush sends `Paint::Flip`, so that a stroke that
    /// starts on a live cell erases.
    fn stroke(&self, scope: &mut Scope<'_>, from: BigPoint, to: BigPoint) {
        // When the view inverts the colours, a cell that looks live is one that the engine does not store, so drawing
        // and erasing swap.
        let erases = (self.tool == Tool::Erase) != scope.style.inverts(&scope.status.setting);
        let paint = match (self.tool, scope.settings.brush) {
            (Tool::Draw, 1) => Paint::Flip,
            _ if erases => Paint::Unset,
            _ => Paint::Set,
        };
        scope.request(Command::Stroke(BrushStroke { from, to, brush: scope.settings.brush, paint }));
    }

    /// Handles a button press at `position` on the board. Any button but the primary starts to pan. The primary button
    /// places a paste if there is one (with Shift, the paste stays for another copy), and otherwise uses the chosen
    /// tool. The Pick tool chooses the cell's state to draw in, Track counts the generations in which the cell is live,
    /// and Fold folds the board like paper.
    fn press(&mut self, scope: &mut Scope<'_>, position: Pos2, button: PointerButton, modifiers: Modifiers) {
        let cell = self.cell_at(position);
        // Stop refitting the camera to an area whenever the view is resized. The cells must stay under the pointer,
        // even if a toolbar or panel appears.
        self.fitted = None;
        if button != PointerButton::Primary {
            self.drag = Some(Drag::Pan { last: position, click: None });
            return;
        }
        if self.is_showing_find() {
            self.choose_find_at(scope.status, position);
            self.drag = Some(Drag::Pan { last: position, click: None });
            return;
        }
        if self.is_pasting() {
            // `true` tells `slide` that the mouse button is known to have been pressed over the board.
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
            Tool::Flood => {
                scope.request(Command::FloodFill(cell));
                None
            }
            Tool::Label | Tool::Arrow => self.press_annotation(scope, position),
            Tool::Line => Some(Drag::Line { from: cell.clone(), to: cell }),
            Tool::Select => Some(match selection_at(scope.status, &cell).cloned() {
                Some(area) => {
                    if &area.width * &area.height <= MOST_PREVIEWED_CELLS.into() {
                        // `Selected::Lift` asks for a copy of the selected cells, to show while they are dragged.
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

    /// Handles a move of the pointer to `position`: continues any drag, and moves any paste. `over_board` is false if
    /// the pointer is outside the board, or over a toolbar or a menu.
    fn slide(&mut self, scope: &mut Scope<'_>, position: Pos2, over_board: bool) {
        let cell = self.cell_at(position);
        self.keyboard_moved_last &= !over_board;
        if over_board {
            self.point_paste(position);
        }
        self.slide_annotation(position);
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
            Some(Drag::Line { to, .. }) => *to = cell,
            Some(Drag::Move { from, to, area, .. }) => {
                let setting = &scope.status.setting;
                let BigPoint { x, y } = dragged(area, from, &cell);
                let landed =
                    Footing::at(setting, area.origin().wrapped()).snapped(Bounds { x, y, ..area.clone() }, setting);
                *to = BigPoint { x: &from.x + landed.x - &area.x, y: &from.y + landed.y - &area.y };
            }
            Some(Drag::Select { from, to }) if to.is_some() || *from != cell => *to = Some(cell),
            _ => {}
        }
    }

    /// Ends any drag, and sends the document the command that completes it. A press of the Pan tool that did not move
    /// toggles the cell.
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
            Some(Drag::Annotation(drag)) => return self.release_annotation(scope, drag),
            _ => return,
        };
        scope.request(command);
    }
}
