//! The labels, arrows and lines on the board: showing them, and placing, moving and reshaping them with the pointer.
//!
//! The canvas keeps its own copy of the pattern's script. A change is made to that at once, and sent to the document when
//! it is complete, as one step of undo. The copy is read afresh whenever the document's comments change.

use std::sync::Arc;

use egui::{Painter, Pos2, Shape, Stroke, Ui};
use glidefield_document::{About, Command, DocumentStatus, ScriptEdit, Speed};
use glidefield_format::viewer::{Annotation, AnnotationKind, AnnotationStyle, Opening, Script};
use glidefield_model::Setting;
use glidefield_model::rule::Rgb;
use glidefield_render::{Figure, Mark, MarkedView};
use num_traits::ToPrimitive;

use super::pointer::{CLICK_REACH, Drag};
use super::{Canvas, Following, palette};
use crate::look;
use crate::marks::{GRIP, MarkPlacing};
use crate::scope::{Request, Scope};
use crate::tool::Tool;

/// From this width of a cell, in points, annotations snap to half cells and not to whole ones.
const ROOMY_CELL: f64 = 12.0;

/// An annotation that is being made or changed, and has not been sent to the document.
pub(super) struct Draft {
    /// Its place in the script's list.
    index: usize,
    /// What stood there before. `None` if the annotation is new.
    original: Option<Annotation>,
    pub annotation: Annotation,
}

/// The text field in which a label is being typed.
pub(super) struct LabelEditor {
    /// Whether it has yet to take the keyboard's focus.
    pub is_fresh: bool,
}

/// A drag that moves the draft, or one of its points.
pub(super) struct AnnotationDrag {
    /// Where the button was pressed, until the pointer has moved too far for a click.
    click: Option<Pos2>,
    /// The place on the board where the button was pressed.
    from: [f64; 2],
    /// The draft's points at that time.
    points: Vec<[f64; 2]>,
    /// The one point that moves, or `None` if all do.
    point: Option<usize>,
    /// Whether a click, with no drag, goes on to edit a label's text.
    edits_on_click: bool,
}

/// The canvas's copy of the script, and what the user is doing to it.
pub(super) struct Annotations {
    /// The name and comments from which `script` was read.
    source: Arc<About>,
    pub script: Arc<Script>,
    /// The annotations that the last frame showed.
    marks: Vec<Mark>,
    pub selected: Option<usize>,
    pub draft: Option<Draft>,
    pub editor: Option<LabelEditor>,
    /// The colour of the next annotation.
    pub colour: Rgb,
    /// What the Arrow tool draws.
    pub line_kind: AnnotationKind,
}

impl Default for Annotations {
    fn default() -> Self {
        Self {
            source: Arc::default(),
            script: Arc::default(),
            marks: Vec::new(),
            selected: None,
            draft: None,
            editor: None,
            colour: AnnotationStyle::PLAIN_COLOUR,
            line_kind: AnnotationKind::Arrow,
        }
    }
}

impl Annotations {
    /// Reads the script again if the comments in `status` have changed. Undo may have renumbered the annotations, so the
    /// selection and a draft are kept only if their number is as expected.
    pub(super) fn update(&mut self, status: &DocumentStatus) {
        if Arc::ptr_eq(&self.source, &status.about) {
            return;
        }
        self.source = Arc::clone(&status.about);
        let script = Script::read(&status.about.comments, &status.setting);
        let unsent = self.draft.as_ref().is_some_and(|draft| draft.original.is_none());
        if script.annotations.len() + usize::from(unsent) != self.script.annotations.len() {
            self.selected = None;
            self.draft = None;
            self.editor = None;
        }
        self.script = Arc::new(script);
        self.marks.clear();
        self.show_draft();
    }

    /// Puts the draft, as it now is, in the copy of the script.
    pub(super) fn show_draft(&mut self) {
        let Some(draft) = &self.draft else { return };
        let annotations = &mut Arc::make_mut(&mut self.script).annotations;
        match annotations.get_mut(draft.index) {
            Some(shown) => shown.clone_from(&draft.annotation),
            None => annotations.push(draft.annotation.clone()),
        }
    }

    /// Selects the annotation at `index`, and makes it the draft.
    pub(super) fn begin_change(&mut self, index: usize) -> Option<&mut Annotation> {
        let annotation = self.script.annotations.get(index)?.clone();
        self.selected = Some(index);
        Some(&mut self.draft.insert(Draft { index, original: Some(annotation.clone()), annotation }).annotation)
    }

    /// Drops the draft, and shows what was there before.
    pub(super) fn cancel(&mut self) {
        self.editor = None;
        let Some(Draft { index, original, .. }) = self.draft.take() else { return };
        let annotations = &mut Arc::make_mut(&mut self.script).annotations;
        match original {
            Some(original) => annotations[index] = original,
            None => {
                annotations.truncate(index);
                self.selected = None;
            }
        }
    }

    /// Takes the selected annotation out of the copy, and returns the command that removes it from the document.
    pub(super) fn remove_selected(&mut self) -> Option<Command> {
        self.cancel();
        let index = self.selected.take()?;
        Arc::make_mut(&mut self.script).annotations.remove(index);
        self.marks.clear();
        Some(Command::EditScript(vec![ScriptEdit::Remove(index)]))
    }

    pub(super) fn selected_mark(&self) -> Option<&Mark> {
        self.marks.iter().find(|mark| Some(mark.index) == self.selected)
    }
}

/// The setting of the generation that is on show, which may be behind that of a running board.
fn shown_setting(status: &DocumentStatus) -> &Setting {
    status.picture.as_ref().map_or(&status.setting, |picture| &picture.setting)
}

/// A place at which the selected line can be taken hold of.
struct Handle {
    position: Pos2,
    /// The point that it moves.
    point: usize,
    /// Whether that point is to be inserted first.
    is_new: bool,
}

impl Canvas {
    /// The pattern's script, as the board shows it.
    pub(crate) fn script(&self) -> &Arc<Script> {
        &self.annotations.script
    }

    pub(crate) fn update_script(&mut self, status: &DocumentStatus) {
        self.annotations.update(status);
    }

    /// The command that removes the selected annotation, if there is one.
    pub(crate) fn remove_annotation(&mut self) -> Option<Command> {
        self.annotations.remove_selected()
    }

    /// The cells that the followed spaceship moves in a generation, if one is followed.
    pub(crate) fn followed_speed(&self) -> Option<[f64; 2]> {
        if let Following::Ship(drift, _) = &self.following { Some(drift.speed()) } else { None }
    }

    /// The present view and speed, as a script would open with them.
    pub(crate) fn opening(&self, status: &DocumentStatus) -> Opening {
        let is_near = self.camera.position().iter().all(|along| along.abs() < Script::FARTHEST);
        Opening {
            centre: self.camera.position().map(|along| Some(along).filter(|_| is_near)),
            zoom: Some(self.points_a_cell()),
            follows_pattern: self.following == Following::Pattern,
            track: self.followed_speed(),
            rate: if let Speed::Rate(rate) = status.speed { Some(rate) } else { None },
            step: status.step.generations().to_u32().filter(|&step| step > 1),
            ..Opening::default()
        }
    }

    pub(super) fn points_a_cell(&self) -> f64 {
        self.camera.scale() / f64::from(self.density)
    }

    pub(super) fn mark_placing(&self) -> MarkPlacing {
        let centre = self.camera.snapped((self.rect.center() * self.density).into());
        MarkPlacing { origin: Pos2::from(centre) / self.density, scale: 1.0 / self.density }
    }

    /// The place at the window position `position`, as an annotation gives it: whole numbers are the middles of cells.
    fn place_at(&self, position: Pos2) -> [f64; 2] {
        self.camera.position_at(self.pixels(position - self.rect.center())).map(|along| along - 0.5)
    }

    fn snapped(&self, place: [f64; 2]) -> [f64; 2] {
        let parts = if self.points_a_cell() >= ROOMY_CELL { 2.0 } else { 1.0 };
        place.map(|along| (along * parts).round() / parts)
    }

    /// The ends and corners of the selected line, and the middles of its sides unless it is an arrow.
    fn handles(&self) -> Vec<Handle> {
        let Some(mark) = self.annotations.selected_mark().filter(|mark| !matches!(mark.figure, Figure::Text(_))) else {
            return Vec::new();
        };
        let positions = self.mark_placing().outline(mark);
        let mut handles: Vec<Handle> =
            (0..).zip(&positions).map(|(point, &position)| Handle { position, point, is_new: false }).collect();
        if self.annotations.script.annotations.get(mark.index).is_some_and(|it| it.kind != AnnotationKind::Arrow) {
            for (point, side) in (1..).zip(positions.windows(2)) {
                handles.push(Handle { position: side[0].lerp(side[1], 0.5), point, is_new: true });
            }
        }
        handles
    }

    /// The index of the topmost annotation at the window position `position`.
    pub(super) fn annotation_at(&self, position: Pos2) -> Option<usize> {
        let placing = self.mark_placing();
        self.annotations.marks.iter().rev().find(|mark| placing.is_hit(mark, position)).map(|mark| mark.index)
    }

    /// Makes a draft of the tool's kind at `place`. While a spaceship is followed, it travels with that.
    fn begin_annotation(&mut self, status: &DocumentStatus, place: [f64; 2]) -> Result<(), &'static str> {
        if self.points_a_cell() < Script::LEAST_ZOOM {
            return Err("zoom in to place a label or an arrow: a point can cover at most 32 cells");
        }
        if place.iter().any(|along| along.abs() > Script::FARTHEST) {
            return Err("a label or an arrow must be within 10^12 cells of the origin");
        }
        let kind = if self.tool == Tool::Label { AnnotationKind::Label } else { self.annotations.line_kind };
        let points = vec![self.snapped(place); if kind == AnnotationKind::Label { 1 } else { 2 }];
        let zoom = ((self.points_a_cell() * 1e3).round() / 1e3).clamp(Script::LEAST_ZOOM, Script::GREATEST_ZOOM);
        let script = &self.annotations.script;
        let mut annotation = Annotation::new(kind, points, zoom);
        annotation.style.colour = self.annotations.colour;
        annotation.style.speed = self.followed_speed().unwrap_or_default();
        annotation.is_fixed = script.opening.track.is_some();
        let head_start = script.travel(&annotation, script.elapsed(shown_setting(status)));
        let index = script.annotations.len();
        let annotation = annotation.moved(head_start.map(|along| -along));
        self.annotations.draft = Some(Draft { index, original: None, annotation });
        self.annotations.selected = Some(index);
        Ok(())
    }

    /// Handles a press of the Label or the Arrow tool: takes hold of what is at `position`, or else starts a new
    /// annotation. A press while a label is being typed only ends that.
    pub(super) fn press_annotation(&mut self, scope: &mut Scope<'_>, position: Pos2) -> Option<Drag> {
        if self.annotations.editor.is_some() || scope.script.is_some() {
            self.commit_annotation(scope);
            return None;
        }
        scope.settings.labels = true;
        let from = self.place_at(position);
        let selected = self.annotations.selected;
        let mut point = None;
        let mut edits_on_click = true;
        if let Some(handle) = self.handles().into_iter().find(|handle| handle.position.distance(position) <= GRIP) {
            let points = &mut self.annotations.begin_change(selected?)?.points;
            if handle.is_new {
                let middle = [0, 1].map(|axis| (points[handle.point - 1][axis] + points[handle.point][axis]) / 2.0);
                points.insert(handle.point, middle);
            }
            point = Some(handle.point);
        } else if let Some(index) = self.annotation_at(position) {
            self.annotations.begin_change(index);
            edits_on_click = selected == Some(index);
        } else if let Err(reason) = self.begin_annotation(scope.status, from) {
            scope.request(Request::Refusal(reason.into()));
        } else if self.tool == Tool::Arrow {
            point = Some(1);
        }
        self.annotations.show_draft();
        let points = self.annotations.draft.as_ref()?.annotation.points.clone();
        Some(Drag::Annotation(AnnotationDrag { click: Some(position), from, points, point, edits_on_click }))
    }

    /// Continues the drag of an annotation, if there is one, to the window position `position`.
    pub(super) fn slide_annotation(&mut self, position: Pos2) {
        let Some(Drag::Annotation(drag)) = &self.drag else { return };
        if drag.click.is_some_and(|press| press.distance(position) < CLICK_REACH) {
            return;
        }
        let place = self.place_at(position);
        let [dx, dy] = self.snapped([place[0] - drag.from[0], place[1] - drag.from[1]]);
        let mut points = drag.points.clone();
        for (index, point) in points.iter_mut().enumerate() {
            if drag.point.is_none_or(|moved| moved == index) {
                *point = [point[0] + dx, point[1] + dy].map(|along| along.clamp(-Script::FARTHEST, Script::FARTHEST));
            }
        }
        if let Some(Drag::Annotation(drag)) = &mut self.drag {
            drag.click = None;
        }
        if let Some(draft) = &mut self.annotations.draft {
            draft.annotation.points = points;
        }
        self.annotations.show_draft();
    }

    /// Ends `drag`. A new label, or one that was clicked while selected, goes on to have its text typed.
    pub(super) fn release_annotation(&mut self, scope: &mut Scope<'_>, drag: AnnotationDrag) {
        let Some(Draft { annotation, original, .. }) = &self.annotations.draft else { return };
        let is_click = drag.click.is_some();
        if annotation.kind == AnnotationKind::Label && (original.is_none() || is_click && drag.edits_on_click) {
            self.annotations.editor = Some(LabelEditor { is_fresh: true });
        } else if is_click {
            self.annotations.cancel();
        } else {
            self.commit_annotation(scope);
        }
    }

    /// Sends the draft to the document. A label with no text, or an arrow with no length, is removed.
    pub(super) fn commit_annotation(&mut self, scope: &mut Scope<'_>) {
        self.annotations.show_draft();
        self.annotations.editor = None;
        let is_blank = |annotation: &Annotation| match annotation.kind {
            AnnotationKind::Label => annotation.text.trim().is_empty(),
            _ => annotation.points.iter().all(|point| *point == annotation.points[0]),
        };
        let Some(draft) = self.annotations.draft.take_if(|draft| !is_blank(&draft.annotation)) else {
            if self.annotations.draft.is_some()
                && let Some(command) = self.annotations.remove_selected()
            {
                scope.request(command);
            }
            return;
        };
        let mut edits = Vec::new();
        match draft.original {
            Some(original) if original == draft.annotation => return,
            Some(_) => edits.push(ScriptEdit::Replace(draft.index, draft.annotation)),
            None => edits.push(ScriptEdit::Add(draft.annotation)),
        }
        // A label shows only near the zoom at which it was placed, so the first makes the pattern open at that zoom.
        if draft.index == 0 && matches!(edits[0], ScriptEdit::Add(_)) && !self.script().opening.has_view() {
            let Opening { rate, step, follows_pattern, .. } = self.script().opening;
            edits.push(ScriptEdit::SetOpening(Opening { rate, step, follows_pattern, ..self.opening(scope.status) }));
        }
        scope.request(Command::EditScript(edits));
    }

    /// Draws the annotations, and the frame or the handles of the selected one.
    pub(super) fn paint_annotations(&mut self, scope: &Scope<'_>, ui: &Ui, painter: &Painter) {
        self.annotations.marks.clear();
        if !self.tool.annotates() && self.annotations.draft.is_none() {
            self.annotations.selected = None;
        }
        if !scope.settings.labels || self.script().annotations.is_empty() {
            return;
        }
        let view = MarkedView {
            camera: &self.camera,
            viewport: self.viewport(),
            density: self.density.into(),
            zoom: self.points_a_cell(),
            elapsed: self.script().elapsed(shown_setting(scope.status)),
            palette: &palette(scope),
        };
        self.annotations.marks = view.marks(self.script());
        let placing = self.mark_placing();
        for mark in &self.annotations.marks {
            placing.paint(painter, mark);
        }
        let accent = Stroke::new(1.5, look::accent(ui));
        if let Some(mark) = self.annotations.selected_mark().filter(|mark| matches!(mark.figure, Figure::Text(_))) {
            painter.add(Shape::closed_line(placing.outline(mark), accent));
        }
        for handle in self.handles() {
            let fill = if handle.is_new { ui.visuals().extreme_bg_color } else { accent.color };
            painter.circle(handle.position, 3.5, fill, accent);
        }
    }
}
