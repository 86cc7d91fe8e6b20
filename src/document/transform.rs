//! An edit of the whole board that is given as a function, so that a document need not know what it is for.

use std::error::Error;
use std::fmt;
use std::sync::Arc;

use glidefield_model::Cells;

use crate::error::DocumentError;

type Function = dyn Fn(&Cells) -> Result<Cells, DocumentError> + Send + Sync;

/// A function from a board's cells to its new cells, with the name that the undo list shows for the edit.
#[derive(Clone)]
pub struct Transform {
    pub(super) label: &'static str,
    function: Arc<Function>,
}

impl Transform {
    /// Wraps `function` as an edit of the whole board, called `label` in the undo list. Undo and redo may call
    /// `function` again, so it must give the same result for the same cells.
    pub fn new<E: Error + Send + Sync + 'static>(
        label: &'static str,
        function: impl Fn(&Cells) -> Result<Cells, E> + Send + Sync + 'static,
    ) -> Self {
        let function = move |cells: &Cells| function(cells).map_err(|error| DocumentError::Transform(error.into()));
        Self { label, function: Arc::new(function) }
    }

    pub(super) fn apply(&self, cells: &Cells) -> Result<Cells, DocumentError> {
        (self.function)(cells)
    }
}

impl fmt::Debug for Transform {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.label)
    }
}
