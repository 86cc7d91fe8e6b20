//! What a placement must do.

use std::str::FromStr;

use glidefield_analysis::{forms_under, normalise};
use glidefield_model::Point;
use rustc_hash::FxHashSet;

use super::piece::{cycle_of, object_named};
use crate::FindError;
use crate::drawing::Drawing;

/// What a reaction must have done by the generation at which it is judged.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Goal {
    /// The piece is whole: it has the cells that it would have had alone, and no other live cell touches them.
    Survives,
    /// The piece has been whole for [`Goal::RECOVERY`] generations running since the contact, whatever became of it
    /// later.
    Recovers,
    /// Nothing is left.
    Clears,
    /// Only the object with this apgcode or common name is left, in any phase and orientation.
    Leaves(String),
    /// A spaceship that neither the board nor the piece would have had alone is flying away.
    Ship,
    /// Anything: every reaction counts.
    Reacts,
}

impl Goal {
    /// The generations for which a piece must be whole to have recovered.
    pub const RECOVERY: u64 = 30;
}

impl FromStr for Goal {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        Ok(match text.trim().to_ascii_lowercase().as_str() {
            "survives" => Self::Survives,
            "recovers" => Self::Recovers,
            "clears" => Self::Clears,
            "spaceship" => Self::Ship,
            "reacts" => Self::Reacts,
            object if object_named(object).is_some() => Self::Leaves(object.into()),
            _ => {
                return Err("expected survives, recovers, clears, spaceship, reacts, or the object to be left, as an \
                            apgcode such as xs4_33 or a name such as block"
                    .into());
            }
        })
    }
}

/// A goal, made ready for one rule.
pub(super) struct Target {
    pub goal: Goal,
    /// Every shape that the pattern may end in, for a goal that says what is left.
    shapes: FxHashSet<Vec<Point>>,
    /// The most cells of any of those shapes.
    pub most_cells: u64,
}

impl Target {
    pub(super) fn new(goal: &Goal, drawing: &Drawing) -> Result<Self, FindError> {
        let shapes = match goal {
            Goal::Clears => vec![Vec::new()],
            Goal::Leaves(object) => {
                let Some(cells) = object_named(object).filter(|cells| !cells.is_empty()) else {
                    return Err(FindError::Refused(format!(
                        "{object} is neither an apgcode nor the name of an object"
                    )));
                };
                let Some(cycle) = cycle_of(&cells, &drawing.table) else {
                    return Err(FindError::Refused(format!("{object} does not last under {}", drawing.rule)));
                };
                forms_under(&drawing.rule.symmetries(), &cycle.phases)
            }
            Goal::Survives | Goal::Recovers | Goal::Ship | Goal::Reacts => Vec::new(),
        };
        let most_cells = shapes.iter().map(Vec::len).max().unwrap_or(0) as u64;
        Ok(Self { goal: goal.clone(), shapes: shapes.into_iter().collect(), most_cells })
    }

    /// Whether the sorted `cells` are just what the goal says must be left.
    pub(super) fn is_left(&self, cells: &[Point]) -> bool {
        let mut cells = cells.to_vec();
        normalise(&mut cells);
        self.shapes.contains(&cells)
    }
}
