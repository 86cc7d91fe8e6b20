//! What a search hands over, and its wording.

use std::time::Duration;

use glidefield_analysis::PlacementTrial;
use glidefield_engine::{Budget, Cancel};
use glidefield_format::{WriteError, to_rle};
use glidefield_model::{Cells, Paint, Pattern};
use num_traits::{ToPrimitive, Zero};
use serde_json::{Value, json};

use crate::{FindError, Traffic};

/// The generations at which a placement's outcome is judged, unless its goal was judged later. The second counts only
/// if the reaction has not settled by the first.
const HORIZONS: [u64; 2] = [1000, 6000];
/// Working out a placement's outcome is given up after this long.
const OUTCOME_TIME: Duration = Duration::from_secs(3);

/// One answer to a problem, which has been checked on the reference engine.
#[derive(Clone, Debug)]
pub struct Solution {
    /// The whole starting pattern, in the coordinates of the problem's pattern, and under its rule without any marks.
    pub pattern: Pattern,
    /// Which of those cells are the piece, if the problem was to place one.
    pub placement: Option<Placement>,
}

/// A piece in a place where it meets the goal.
#[derive(Clone, Debug)]
pub struct Placement {
    /// The piece's cells, in the board's coordinates.
    pub piece: Cells,
    /// What the piece is called, such as `eater`.
    pub name: String,
    /// The first generation in which the board and the piece together differ from the two run apart.
    pub contact: u64,
    /// The generation at which the goal was judged.
    pub generations: u64,
    /// How untidy the reaction is.
    pub mess: Mess,
}

/// How untidy a reaction is, some time after its goal was judged. The least is the cleanest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Mess {
    /// Whether a piece that was to survive or recover has been destroyed after all.
    pub is_spoiled: bool,
    /// Whether the reaction has left no trace, as when the piece only puts out a spark.
    pub is_idle: bool,
    /// The live cells that neither the board nor the piece would have had alone.
    pub debris: u64,
}

/// What a placement leads to in the long run.
#[derive(Clone, Debug)]
pub struct Outcome {
    /// A few words, such as `Leaves a blinker`.
    pub words: String,
    /// The spaceships that go into the reaction, and those that come out.
    pub traffic: Traffic,
}

/// `pattern` as RLE, after a `#CXRLE` line with its position, even if that is 0,0. Any generation but 0 is given too,
/// since it tells the background.
fn placed_rle(pattern: &Pattern) -> Result<String, WriteError> {
    let corner = pattern.body.bounds().map(|bounds| bounds.origin()).unwrap_or_default();
    let generation = &pattern.setting.generation;
    let generation = if generation.is_zero() { String::new() } else { format!(" Gen={generation}") };
    Ok(format!("#CXRLE Pos={},{}{generation}\n{}", corner.x, corner.y, to_rle(pattern)?))
}

impl Solution {
    pub(crate) fn of(pattern: Pattern) -> Self {
        Self { pattern, placement: None }
    }

    /// The live cells of the whole starting pattern.
    pub fn population(&self) -> u64 {
        self.pattern.body.count().to_u64().unwrap_or(u64::MAX)
    }

    /// The whole starting pattern as RLE, with its position.
    pub fn rle(&self) -> Result<String, WriteError> {
        placed_rle(&self.pattern)
    }

    /// The solution as JSON, with its `outcome` if that is given.
    pub fn json(&self, outcome: Option<&Outcome>) -> Result<Value, WriteError> {
        let mut answer = json!({ "rle": self.rle()?, "population": self.population() });
        if let Some(Placement { piece, name, contact, mess, .. }) = &self.placement {
            answer["piece"] = placed_rle(&Pattern::new(self.pattern.setting.clone(), piece.clone()))?.into();
            answer["name"] = name.as_str().into();
            answer["contact"] = (*contact).into();
            answer["debris"] = mess.debris.into();
        }
        if let Some(Outcome { words, traffic }) = outcome {
            answer["outcome"] = words.as_str().into();
            answer["ships"] = traffic.json();
        }
        Ok(answer)
    }

    /// Runs a placement on to see what it leads to, which takes longer than finding it did. `None` if the solution is
    /// no placement, or if `time` runs out or `cancel` is raised first.
    pub fn outcome(&self, time: Option<Duration>, cancel: &Cancel) -> Result<Option<Outcome>, FindError> {
        let Some(Placement { piece, generations, .. }) = &self.placement else { return Ok(None) };
        let budget = time.map_or_else(Budget::default, Budget::lasting).cancelled_by(cancel);
        if budget.is_spent() {
            return Ok(None);
        }
        let together = self.pattern.body.cells()?.into_owned();
        let mut board = together.clone();
        board.paint(piece, Paint::Unset);
        let trial = PlacementTrial { setting: self.pattern.setting.clone(), board, piece: piece.clone(), together };
        let patience = Budget::lasting(time.unwrap_or(OUTCOME_TIME).min(OUTCOME_TIME)).cancelled_by(cancel);
        let words = trial.outcome(&HORIZONS.map(|horizon| horizon.max(*generations)), &patience)?;
        if budget.is_spent() {
            return Ok(None);
        }
        let words = words.unwrap_or_else(|| "Too slow to tell the outcome".into());
        match Traffic::of(&self.pattern, *generations, &budget) {
            Err(FindError::Stopped) => Ok(None),
            traffic => Ok(Some(Outcome { words, traffic: traffic? })),
        }
    }
}
