//! Xlife's blocks: `#B name` to `#E` defines one, and `#I :name x y turns flip delay` places it.

use std::collections::BTreeMap;

use glidefield_model::{Cells, Point};

use super::error::ReadError;
use super::limits;
use super::strings::{is_blank, quoted};

/// The most blocks within one another, which also stops a block that includes itself.
const MAX_DEPTH: u32 = 64;

/// A line `#I`.
pub(super) struct Include {
    name: String,
    offset: Point,
    /// Quarter turns clockwise, after the flip.
    turns: i64,
    /// 1, or −1 to turn the block upside down.
    flip: i64,
    delay: i64,
    line: u64,
}

impl Include {
    /// Reads what follows `#I`, unless it is a sentence.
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

    pub(crate) fn refusal(&self, cause: &str) -> ReadError {
        malformed!("this line includes {}, {cause}", quoted(&self.name)).on_line(self.line)
    }
}

/// The cells of a file or of one of its blocks, and what it includes.
#[derive(Default)]
pub(super) struct XlifeBlock {
    pub cells: Cells,
    pub includes: Vec<Include>,
    used: bool,
}

/// A file's blocks, by name.
#[derive(Default)]
pub(super) struct Blocks {
    parts: BTreeMap<String, XlifeBlock>,
    /// The cells and blocks that have been placed. A few lines could otherwise ask for any number.
    placed: u64,
    /// Whether a name has been defined twice.
    pub(crate) has_repeats: bool,
}

impl Blocks {
    /// Adds a block. As in Xlife, the first of a name counts.
    pub(crate) fn define(&mut self, name: String, part: XlifeBlock) {
        self.has_repeats |= self.parts.contains_key(&name);
        self.parts.entry(name).or_insert(part);
    }

    /// The names of the blocks that nothing has included.
    pub(crate) fn unused(&self) -> Vec<&str> {
        self.parts.iter().filter(|(_, part)| !part.used).map(|(name, _)| name.as_str()).collect()
    }

    /// Draws into `part` every block that it includes.
    pub(crate) fn assemble(&mut self, part: &mut XlifeBlock, depth: u32) -> Result<(), ReadError> {
        for include in std::mem::take(&mut part.includes) {
            if include.delay > 0 {
                return Err(include.refusal("after a delay, which is not supported; save the pattern from Xlife"));
            }
            let elsewhere =
                || include.refusal("from another file, which is not supported; save the pattern from Xlife");
            let name = include.name.strip_prefix(':').ok_or_else(elsewhere)?;
            // A block is out of the map while it is assembled, so one that includes itself is not found.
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
