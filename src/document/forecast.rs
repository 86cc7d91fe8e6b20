//! The live forecast: what the board would be some generations on, if the piece that the user holds were put down.
//!
//! These are its request and its answer. `worker/forecasting.rs` works it out.

use std::sync::Arc;

use glidefield_model::{BigPoint, Bounds};
use glidefield_render::Raster;

use crate::clip::{Clip, PasteMode};

/// The cells that the user is about to put down on the board: a paste, or the selection that is being dragged.
#[derive(Clone, Debug)]
pub enum Held {
    /// Cells to paste, already rotated and advanced as the user chose, and how they would combine with the board.
    Paste(Arc<Clip>, PasteMode),
    /// The selection, which is being moved and so would leave its old place.
    Selection,
}

/// A request for a forecast: what the board would become if the cells that the user holds were put down at a place.
#[derive(Clone, Debug)]
pub struct Prospect {
    /// The paste or the dragged selection that would be put down.
    pub held: Held,
    /// Where on the board the top left corner of the held cells would go.
    pub at: BigPoint,
    /// The generations to look ahead.
    pub ahead: u32,
    /// The part of the board for which the forecast is drawn.
    pub view: Bounds,
}

impl PartialEq for Prospect {
    /// Whether two requests for a forecast hold the same cells at the same place, and ask for the same number of
    /// generations and the same view. Pasted cells are compared by pointer, and not cell by cell.
    fn eq(&self, other: &Self) -> bool {
        let holds_the_same = match (&self.held, &other.held) {
            (Held::Paste(a, mode), Held::Paste(b, other)) => Arc::ptr_eq(a, b) && mode == other,
            (a, b) => matches!((a, b), (Held::Selection, Held::Selection)),
        };
        holds_the_same && (&self.at, self.ahead, &self.view) == (&other.at, other.ahead, &other.view)
    }
}

/// What the board would become if a paste or a dragged selection were put down.
#[derive(Debug)]
pub struct Forecast {
    /// The request that this forecast answers, which may no longer be the latest request.
    pub of: Prospect,
    /// A picture of the live cells in the forecast generation, and the board's cell at its top left corner. `None` if
    /// no cells are in view, or the forecast failed.
    pub ghost: Option<(Raster, BigPoint)>,
    /// Words for the user on what putting the cells down leads to, or on why that is not known.
    pub outcome: String,
}
