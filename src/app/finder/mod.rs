//! One tab's searches for parents, still lifes, oscillators, spaceships and placements: what is asked, and what is found.
//!
//! A search works on a copy of the board or of the selection, and changes nothing. A find reaches the board only as a
//! paste that the user places. `panels/find.rs` has the controls, and `canvas/finds.rs` draws the finds on the board.

mod form;
mod job;
mod source;
mod unstable;

pub(crate) use form::{FindForm, GoalChoice, Kind, PieceChoice};
use glidefield_document::{Document, DocumentStatus};
use glidefield_find::plain_rule;
pub(crate) use job::{FoundPaste, Job, ListedFind};
pub(crate) use source::MOST_MARGIN;
pub(crate) use unstable::UnstableCells;

/// Whether the board has cells, and a rule and a shape that can be searched.
pub(crate) fn suits(status: &DocumentStatus) -> bool {
    status.census.bounds.is_some() && status.about.puzzle.is_none() && plain_rule(&status.setting).is_ok()
}

#[derive(Default)]
pub(crate) struct Finder {
    /// Whether the panel is open.
    pub is_shown: bool,
    pub form: FindForm,
    /// The latest search, which may have ended.
    pub job: Option<Job>,
    /// The cells that are about to change, while the user wants them marked.
    pub unstable: Option<UnstableCells>,
    /// Whether the user has tried to step back from the first generation, and is being offered a parent.
    pub offers_parent: bool,
}

impl Finder {
    /// Opens the panel, and starts a search of this `kind` on the board of `document`, in place of any other.
    pub(crate) fn start(&mut self, kind: Kind, document: &Document, context: &egui::Context) {
        self.is_shown = true;
        self.offers_parent = false;
        self.form.kind = kind;
        self.job = Some(Job::start(self.form.clone(), document, context));
    }

    /// Opens the panel, or closes it and stops any search. Its finds are kept.
    pub(crate) fn toggle(&mut self) {
        self.is_shown ^= true;
        self.stop();
    }

    pub(crate) fn stop(&mut self) {
        if let Some(job) = &mut self.job {
            job.stop();
        }
    }

    /// Stops showing any find as a paste, until the user chooses one.
    pub(crate) fn let_go(&mut self) {
        if let Some(job) = &mut self.job {
            job.let_go();
        }
    }

    /// The latest search, if the panel is open at its kind.
    pub(crate) fn shown_job(&mut self) -> Option<&mut Job> {
        self.job.as_mut().filter(|job| self.is_shown && job.kind == self.form.kind)
    }

    /// Takes in what the other threads have found, and keeps the unstable cells up to date with the board.
    pub(crate) fn update(&mut self, document: &Document, status: &DocumentStatus, context: &egui::Context) {
        self.offers_parent &= status.setting.generation == status.timeline.0;
        if let Some(job) = &mut self.job {
            job.update(status, context);
        }
        if let Some(unstable) = &mut self.unstable {
            unstable.update(document, status, context);
        }
    }
}
