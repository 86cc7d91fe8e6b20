//! What identifying the selection or the board has found, and its wording for the user.

use glidefield_analysis::{Identity, Inventory, Measures};
use glidefield_model::Rule;
use num_bigint::BigInt;

/// The result of the Identify command: what kind of pattern the selection or the whole board is.
#[derive(Debug)]
pub struct Findings {
    /// What the cells do in the long run, such as repeat, settle or grow.
    pub identity: Identity,
    /// The objects that were found. The inventory's origin is in the board's coordinates.
    pub inventory: Option<Inventory>,
    /// The heat, the least and greatest rules and so on, if the cells repeat.
    pub measures: Option<Measures>,
    /// The rule under which the examined cells were run.
    pub rule: Rule,
    /// Whether the selection was run alone on the plane. Otherwise it was the whole board.
    pub is_of_selection: bool,
    /// The board's generation when it was examined. Generations in `identity` and `inventory` are relative to this.
    pub generation: BigInt,
    /// The board's era (a number that changes with every edit) when it was examined. Once the era changes, the
    /// positions in the inventory are out of date.
    pub era: u64,
}

impl Findings {
    /// Describes the findings for the user, a line each: what the cells do, any constellations (groups of objects), and
    /// the generation from which times are counted, where that matters.
    pub fn text(&self) -> String {
        let is_dated = !matches!(self.identity, Identity::Repeats { .. } | Identity::Unknown { .. });
        let date = (is_dated && self.generation != BigInt::ZERO)
            .then(|| format!("counting from generation {}", self.generation));
        let groups = self.inventory.as_ref().and_then(Inventory::constellations).map(|words| format!("with {words}"));
        let mut lines: Vec<_> =
            [Some(self.identity.describe(&self.rule)), groups, date].into_iter().flatten().collect();
        lines.extend(self.measures.iter().flat_map(Measures::table).map(|(name, value)| format!("{name} {value}")));
        lines.join("\n")
    }
}
