//! Finds on the board: a mark for each placement, the chosen find as a paste, a partial result, and unstable cells.
//!
//! The chosen find is a paste that is *pinned* to its place. So the live future shows what comes of it, and Enter
//! places it, just as for any paste.

use egui::{Color32, Painter, Pos2, Stroke, Ui};
use glidefield_document::{DocumentStatus, PasteMode};
use glidefield_model::{Bounds, Cells, Point, Rect};

use super::Canvas;
use super::bars::caption;
use crate::action::Action;
use crate::finder::{Job, Kind, ListedFind, PieceChoice};
use crate::icons::Icon;
use crate::look;
use crate::numbers::count;
use crate::scope::Scope;

/// The most cells of a partial result, or unstable cells, that are drawn.
const MOST_DRAWN: usize = 5000;
/// The radius of the dot that marks a placement, in points.
const DOT: f32 = 2.5;
/// A click chooses a placement whose dot is within this many points.
const DOT_REACH: f32 = 12.0;

impl Canvas {
    /// Remembers the paste that is in hand, if any, as the piece for which placements are to be found.
    pub(crate) fn take_piece(&mut self) {
        if let Some(paste) = self.paste.as_ref().filter(|_| self.pinned_mode().is_none()) {
            let floating = &paste.floating;
            self.finder.form.held = Some(floating.shape.as_ref().map_or(&floating.clip, |shape| &shape.clip).clone());
            self.finder.form.copied = Some(floating.clip.clone());
            self.finder.form.piece = PieceChoice::Held;
        }
    }

    /// Whether a find is on show as a paste.
    pub(crate) fn is_showing_find(&self) -> bool {
        self.pinned_mode().is_some()
    }

    /// Whether the find on show would replace the cells that it was found from, as any but a placement does.
    pub(super) fn is_showing_replacement(&self) -> bool {
        self.pinned_mode() == Some(PasteMode::Copy)
    }

    /// Keeps the pinned paste the same as the find that is chosen in the list, and brings a newly chosen one into view.
    pub(crate) fn show_chosen_find(&mut self) {
        if self.shown_find.is_some() && !self.is_showing_find() {
            // The find has been placed, or its paste cancelled.
            self.shown_find = None;
            self.finder.let_go();
        }
        let job = self.finder.shown_job();
        let chosen = job.and_then(|job| job.placeable_row().map(|row| (&*job, row)));
        let solution = chosen.map(|(job, row)| &job.finds[row].solution);
        if solution.map(std::sync::Arc::as_ptr) == self.shown_find.as_ref().map(std::sync::Arc::as_ptr) {
            return;
        }
        let paste = chosen.and_then(|(job, row)| job.paste(row));
        self.shown_find = solution.cloned();
        let Some(paste) = paste else { return self.drop_paste() };
        let area = Bounds::from(paste.area).grown(2);
        self.pin(paste);
        if !self.visible().encloses(&area) {
            let searched = self.finder.job.as_ref().and_then(|job| job.source.as_ref()?.pattern.body.bounds());
            let both = searched.map_or(area.clone(), |searched| searched.union(&area));
            self.following = Default::default();
            self.fit(Some(both.grown(12)));
        }
    }

    /// Shows the find that is `rows` farther down the list.
    pub(crate) fn walk_finds(&mut self, rows: i64) {
        if let Some(job) = self.finder.shown_job() {
            job.walk(rows);
        }
        self.show_chosen_find();
    }

    /// The search whose finds belong on the board as it is now.
    fn current_job(&self, status: &DocumentStatus) -> Option<&Job> {
        let job = self.finder.job.as_ref().filter(|job| self.finder.is_shown && job.kind == self.finder.form.kind)?;
        Some(job).filter(|job| job.source.as_ref().is_some_and(|source| source.is_current(status)))
    }

    /// The window position of the dot that marks `find`.
    fn dot(&self, find: &ListedFind) -> Pos2 {
        let [first, last] = [find.area.min, find.area.max].map(|cell| self.middle_of(&cell.into()));
        first.lerp(last, 0.5)
    }

    /// Chooses the placement whose dot is nearest to a click at `position`, if one is near.
    pub(super) fn choose_find_at(&mut self, status: &DocumentStatus, position: Pos2) {
        let Some(job) = self.current_job(status).filter(|job| job.kind == Kind::Placements) else { return };
        let distance = |row: &usize| self.dot(&job.finds[*row]).distance(position);
        let near = (0..job.finds.len()).filter(|row| distance(row) <= DOT_REACH);
        if let (Some(row), Some(job)) = (near.min_by(|a, b| distance(a).total_cmp(&distance(b))), &mut self.finder.job)
        {
            job.choose(row);
        }
    }

    /// The rectangles of those of `cells` that are in view, or of as many as are drawn.
    fn in_view(&self, cells: &Cells) -> Vec<Bounds> {
        let Some(seen) = self.visible().clipped(&Rect::ALL) else { return Vec::new() };
        let square = |cell: Point| Rect::spanning(cell, cell).into();
        cells.iter().filter(|&cell| seen.contains(cell)).take(MOST_DRAWN).map(square).collect()
    }

    /// Draws, in `colour`, the dots of the placements, or the best partial result of a search that has found nothing
    /// yet. Unstable cells are outlined in `warning`.
    pub(super) fn mark_finds(&self, status: &DocumentStatus, painter: &Painter, colour: Color32, warning: Color32) {
        if self.is_showing_replacement() {
            return;
        }
        if let Some(Ok(cells)) = self.finder.unstable.as_ref().and_then(|unstable| unstable.cells.as_ref()) {
            for cell in self.in_view(cells) {
                self.outline(painter, &cell, warning, 0.35);
            }
        }
        let Some(job) = self.current_job(status) else { return };
        if job.kind == Kind::Placements {
            for find in &job.finds {
                let is_clean = find.solution.placement.as_ref().is_some_and(|placement| !placement.mess.is_spoiled);
                let fill = colour.gamma_multiply(if is_clean { 0.8 } else { 0.3 });
                painter.circle(self.dot(find), DOT, fill, Stroke::NONE);
            }
        } else if let Some(partial) = job.progress.partial.as_ref().filter(|_| job.finds.is_empty()) {
            for cell in self.in_view(partial) {
                self.fill(painter, &cell, colour.gamma_multiply(0.55));
            }
        }
    }

    /// Hides the cells under a pinned paste that would replace them, by filling its `area` with the colour `dead`.
    pub(super) fn blank_under_find(&self, painter: &Painter, area: &Bounds, dead: Color32) {
        if self.is_showing_replacement() {
            self.fill(painter, area, dead.gamma_multiply(0.85));
        }
    }

    /// Fills the toolbar of a find that is on show: its place in the list, and buttons to go to another or place it.
    pub(super) fn find_bar(&mut self, scope: &mut Scope<'_>, ui: &mut Ui) {
        let Some(job) = self.finder.shown_job() else { return };
        let row = job.chosen_row().unwrap_or(0);
        if Icon::BACK.button(ui, "Previous find", false).on_hover_text("Previous find (Up or Left)").clicked() {
            job.walk(-1);
        }
        ui.add_sized([110.0, 28.0], egui::Label::new(format!("Find {} of {}", count(row + 1), count(job.finds.len()))));
        if Icon::STEP.button(ui, "Next find", false).on_hover_text("Next find (Down or Right)").clicked() {
            job.walk(1);
        }
        if ui.add(look::primary(ui, "Place")).on_hover_text("Put it on the board (Enter)").clicked()
            && let Some(paste) = self.place_paste(false)
        {
            scope.request(paste);
        }
        if Icon::CLOSE.button(ui, "Put the find away", false).on_hover_text("Put it away (Escape)").clicked() {
            self.drop_paste();
        }
    }

    /// Fills the toolbar that answers a step back from the first generation.
    pub(super) fn parent_bar(&mut self, scope: &mut Scope<'_>, ui: &mut Ui) {
        caption(ui, "This is the first generation.");
        scope.bind(ui.add(look::primary(ui, "Find a parent")), Action::FindParent);
        if Icon::CLOSE.button(ui, "Dismiss the offer", false).clicked() {
            self.finder.offers_parent = false;
        }
    }
}
