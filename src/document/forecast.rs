//! The live forecast: what the board would be some generations on, if the piece that the user holds were put down.
//!
//! These are its request and its answer. `worker/forecasting.rs` works it out.

use std::sync::Arc;

use glidefield_model::{BigPoint, Bounds};
use glidefield_render::Raster;

use crate::clip::{Clip, PasteMode};

/// What the user holds.
#[derive(Clone, Debug)]
pub enum Held {
    /// A clip that has not been put down, already in its pose, and how it would combine with the board.
    Paste(Arc<Clip>, PasteMode),
    /// The selection, which is being moved and so would leave its old place.
    Selection,
}

/// A request for a forecast.
#[derive(Clone, Debug)]
pub struct Prospect {
    /// The piece that would be put down.
    pub held: Held,
    /// Where its top left cell would go.
    pub at: BigPoint,
    /// The generations to look ahead.
    pub ahead: u32,
    /// The part of the board to draw.
    pub view: Bounds,
}

impl PartialEq for Prospect {
    fn eq(&self, other: &Self) -> bool {
        let holds_the_same = match (&self.held, &other.held) {
            (Held::Paste(a, mode), Held::Paste(b, other)) => Arc::ptr_eq(a, b) && mode == other,
            (a, b) => matches!((a, b), (Held::Selection, Held::Selection)),
        };
        holds_the_same && (&self.at, self.ahead, &self.view) == (&other.at, other.ahead, &other.view)
    }
}

/// What the board would become if a piece were put down.
#[derive(Debug)]
pub struct Forecast {
    /// The request that it answers, which may no longer be the latest.
    pub of: Prospect,
    /// The live cells of that generation, and the top left one of their picture.
    pub ghost: Option<(Raster, BigPoint)>,
    /// What comes of it, or why that is not known.
    pub outcome: String,
}
