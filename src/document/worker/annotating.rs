//! What a document does with the LifeViewer script in its comments: editing it, keeping it on its cells, and pausing
//! where it says.

use glidefield_format::viewer::{self, Script};
use glidefield_model::Bounds;
use num_bigint::BigUint;

use super::DocumentWorker;
use crate::command::ScriptEdit;
use crate::edits::middle;
use crate::status::About;

impl DocumentWorker {
    /// Makes `edits` to the script, as one undo entry.
    pub(super) fn edit_script(&mut self, edits: Vec<ScriptEdit>) {
        let About { name, mut comments, .. } = About::clone(self.board.about());
        let label = match edits.first() {
            Some(ScriptEdit::SetOpening(_)) => "Starting View",
            _ => "Label or Arrow",
        };
        for edit in edits {
            match edit {
                ScriptEdit::Add(annotation) => viewer::add(&mut comments, &annotation),
                ScriptEdit::Replace(index, annotation) => viewer::replace(&mut comments, index, &annotation),
                ScriptEdit::Remove(index) => viewer::remove(&mut comments, index),
                ScriptEdit::SetOpening(opening) => viewer::set_opening(&mut comments, &opening, self.board.setting()),
            }
        }
        self.finish();
        self.board.describe(label, name, comments);
        self.finish();
    }

    /// Moves the script along with cells that a change of board has taken from the bounds `old` to the bounds `new`. That
    /// joins the change's undo entry.
    pub(super) fn shift_script(&mut self, old: &Bounds, new: &Bounds) {
        let mut about = About::clone(self.board.about());
        viewer::shift(&mut about.comments, middle(new).wrapped().counted_from(middle(old).wrapped()));
        if about.comments != self.board.about().comments {
            self.board.history.describe(about);
        }
    }

    /// The step of the board at which the script's `STOP` pauses play, if that is still to come.
    pub(super) fn scripted_stop(&self) -> Option<BigUint> {
        let setting = self.board.setting();
        let script = Script::read(&self.board.about().comments, setting);
        let remaining = f64::from(script.opening.stop?) - script.elapsed(setting);
        Some(&setting.generation + remaining as u64).filter(|_| remaining > 0.0 && !setting.rule.is_reversed())
    }
}
