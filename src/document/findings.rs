//! What identifying the selection or the board has found, and its wording for the user.

use glidefield_analysis::{Identity, Inventory};
use glidefield_model::Rule;
use num_bigint::BigUint;

/// What the selection or the board was found to be.
#[derive(Debug)]
pub struct Findings {
    /// What the cells do in the long run, such as repeat, settle or grow.
    pub identity: Identity,
    /// The objects that were found. Its origin is a cell of the board.
    pub inventory: Option<Inventory>,
    /// The rule under which they were run.
    pub rule: Rule,
    /// Whether the selection was run alone on the plane. Otherwise it was the whole board.
    pub is_of_selection: bool,
    /// The board's generation when it was examined. Generations in the other fields count from it.
    pub generation: BigUint,
    /// The board's [era](super::DocumentStatus::era) then. Once that changes, the inventory's places no longer hold.
    pub era: u64,
}

impl Findings {
    /// All of it, in a few lines.
    pub fn text(&self) -> String {
        let is_dated = !matches!(self.identity, Identity::Repeats { .. } | Identity::Unknown { .. });
        let date = (is_dated && self.generation > BigUint::ZERO)
            .then(|| format!("counting from generation {}", self.generation));
        let groups = self.inventory.as_ref().and_then(Inventory::constellations).map(|words| format!("with {words}"));
        [Some(self.identity.describe(&self.rule)), groups, date].into_iter().flatten().collect::<Vec<_>>().join("\n")
    }
}
