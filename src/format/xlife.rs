//! Xlife's blocks: `#B name` to `#E` defines one, and `#I :name x y turns flip delay` places it.

use std::collections::BTreeMap;

use glidefield_model::{Cells, Point};

use super::error::ReadError;
use super::limits;
use super::strings::{is_blank, quoted};

/// The deepest nesting of Xlife sub-patterns that include one another. The limit also stops a sub-pattern that includes
/// itself.
const MAX_DEPTH: u32 = 64;

/// An Xlife `#I` line, which places a copy of a named sub-pattern.
pub(super) struct Include {
    name: String,
    offset: Point,
    /// Quarter turns clockwise, after the flip.
    turns: i64,
    /// The factor for each y coordinate: 1, or −1 to turn the sub-pattern upside down.
    flip: i64,
    /// Xlife's delay for the sub-pattern. A delay above 0 is not supported.
    delay: i64,
    line: u64,
}

impl Include {
    /// Parses the `fields` after Xlife's `#I` on line number `line`: `name x y turns flip delay`, where the numbers are
    /// optional. `None` if the text is an ordinary comment instead.
    pub(crate) fn parse(fields: &str, line: u64) -> Option<Self> {
        let mut words = fields.split(is_blank).filter(|word| !word.is_empty());
        let name = words.next()?.to_owned();
        let numbers: Vec<i64> = words.take(5).map_while(|word| word.parse().ok()).collect();
        let [x, y, turns, flip, delay] = std::array::from_fn(|at| numbers.get(at).copied().unwrap_or(0));
        let flip = if flip == -1 { -1 } else { 1 };
        let is_directive =
            numbers.len() >= 2 || name.trim_end_matches(':').contains(':') || name == fields.trim_matches(is_blank);
        is_directive.then_some(Self { name, offset: Point::new(x, y), turns, flip, delay, line })
    }

    /// Flips, rotates and then shifts a `cell` of the included sub-pattern. `None` if it leaves the 64-bit coordinates.
    fn place(&self, cell: Point) -> Option<Point> {
        let mut x = cell.x;
        let mut y = cell.y.checked_mul(self.flip)?;
        for _ in 0..self.turns.rem_euclid(4) {
            let turned_x = y.checked_neg()?;
            y = x;
            x = turned_x;
        }
        Some(Point::new(x.checked_add(self.offset.x)?, y.checked_add(self.offset.y)?))
    }

    /// The error for an `#I` line that cannot be carried out. `cause` ends the sentence.
    pub(crate) fn refusal(&self, cause: &str) -> ReadError {
        malformed!("this line includes {}, {cause}", quoted(&self.name)).on_line(self.line)
    }
}

/// The cells of an Xlife file or of one of its named sub-patterns, and the `#I` lines that include others in it.
#[derive(Default)]
pub(super) struct XlifeBlock {
    pub cells: Cells,
    pub includes: Vec<Include>,
    /// Whether any `#I` line has included this sub-pattern.
    used: bool,
}

/// The sub-patterns that an Xlife file defines between `#B` and `#E`, by name.
#[derive(Default)]
pub(super) struct Blocks {
    parts: BTreeMap<String, XlifeBlock>,
    /// The cells placed by `#I` lines so far, plus 64 for each block of 64 × 64 cells. This total is limited, since a
    /// few lines could otherwise ask for any number of cells.
    placed: u64,
    /// Whether two sub-patterns have been defined with the same name.
    pub(crate) has_repeats: bool,
}

impl Blocks {
    /// Stores the sub-pattern `part` under `name`. As in Xlife, the first definition of a name counts.
    pub(crate) fn define(&mut self, name: String, part: XlifeBlock) {
        self.has_repeats |= self.parts.contains_key(&name);
        self.parts.entry(name).or_insert(part);
    }

    /// The names of the sub-patterns that no `#I` line has included.
    pub(crate) fn unused(&self) -> Vec<&str> {
        self.parts.iter().filter(|(_, part)| !part.used).map(|(name, _)| name.as_str()).collect()
    }

    /// Draws into `part` every sub-pattern that its `#I` lines include, recursively. `depth` is the nesting so far,
    /// from 0. Fails if an inclusion is delayed, in another file, unknown, circular or too large.
    pub(crate) fn assemble(&mut self, part: &mut XlifeBlock, depth: u32) -> Result<(), ReadError> {
        for include in std::mem::take(&mut part.includes) {
            if include.delay > 0 {
                return Err(include.refusal("after a delay, which is not supported; save the pattern from Xlife"));
            }
            let elsewhere =
                || include.refusal("from another file, which is not supported; save the pattern from Xlife");
            let name = include.name.strip_prefix(':').ok_or_else(elsewhere)?;
            // A sub-pattern is removed from the map while it is assembled, so one that includes itself is not found.
            let missing = || include.refusal("which is no block of this file, or includes itself");
            let (name, mut block) = self.parts.remove_entry(name).filter(|_| depth < MAX_DEPTH).ok_or_else(missing)?;
            self.assemble(&mut block, depth + 1)?;
            self.placed += block.cells.count() + 64 * block.cells.block_count() as u64;
            if self.placed > limits::INCLUDED {
                return Err(past_limit!("the file includes too many cells").on_line(include.line));
            }
            for cell in block.cells.iter() {
                part.cells.insert(include.place(cell).ok_or_else(|| include.refusal("past the 64-bit coordinates"))?);
            }
            self.parts.insert(name, XlifeBlock { used: true, ..block });
        }
        Ok(())
    }
}
