//! Tests of the crate as a whole.

mod backwards;
mod faults;
mod filling;
mod history;
mod memory;

use glidefield_model::Pattern;

use crate::Document;

/// The board, once all is done.
fn pattern_of(document: &Document) -> Pattern {
    document.settle();
    let pattern = document.call(|board| board.pattern()).recv().unwrap().unwrap();
    document.settle();
    pattern
}
