//! The cells of the board that are born or die in the next generation, kept up to date as the user draws.

use std::sync::mpsc::{Receiver, TryRecvError};

use glidefield_document::{Document, DocumentStatus};
use glidefield_find::unstable_cells;
use glidefield_model::Cells;
use num_bigint::BigUint;

use crate::background;

/// The most cells of a board whose unstable cells are marked, since it is copied after every edit.
const MOST_CELLS: u32 = 100_000;

/// What tells one state of a board from another. The count of cells changes within a stroke of the brush.
#[derive(PartialEq)]
struct Moment {
    era: u64,
    generation: BigUint,
    cells: BigUint,
}

#[derive(Default)]
pub(crate) struct UnstableCells {
    /// The latest answer, or why there is none. `None` at first, and while the board plays.
    pub cells: Option<Result<Cells, String>>,
    /// The state of the board that was last asked about.
    asked: Option<Moment>,
    reply: Option<Receiver<Result<Cells, String>>>,
}

impl UnstableCells {
    /// Takes in any answer, and asks again if the board has changed.
    pub(super) fn update(&mut self, document: &Document, status: &DocumentStatus, context: &egui::Context) {
        match self.reply.as_ref().map(Receiver::try_recv) {
            Some(Err(TryRecvError::Empty)) => return,
            Some(answer) => self.cells = answer.ok(),
            None => {}
        }
        self.reply = None;
        if status.playing {
            *self = Self::default();
            return;
        }
        let cells = status.census.differing.clone();
        let now = Some(Moment { era: status.era, generation: status.setting.generation.clone(), cells });
        if self.asked == now {
            return;
        }
        self.asked = now;
        if status.census.differing > MOST_CELLS.into() {
            self.cells = Some(Err(format!("unstable cells are marked only on a board of up to {MOST_CELLS} cells")));
            return;
        }
        let copy = document.call(|board| board.pattern());
        self.reply = Some(background::start(context, move || {
            let pattern = copy.recv().map_err(|error| error.to_string())?.map_err(|error| error.to_string())?;
            unstable_cells(&pattern).map_err(|error| error.to_string())
        }));
    }
}
