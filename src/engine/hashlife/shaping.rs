//! Making quadtrees: by padding or trimming a root, from cells or a rectangle, and by painting one tree on another. The
//! cost follows the number of distinct squares, not the area.

use glidefield_model::{BLOCK, BlockPos, Bounds, Cells, Paint};
use num_bigint::BigInt;
use num_traits::{Signed, ToPrimitive};
use rustc_hash::{FxHashMap, FxHashSet};

use super::leaf::Leaf;
use super::reading::BLOCK_LEVEL;
use super::store::{BLANK, Branch, Id, Stop, Store};

/// The top node of a quadtree that holds a whole board, with 2^`level` cells a side. It is centred on the origin, as
/// the root of a [`glidefield_model::Tree`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Root {
    pub id: Id,
    pub level: u32,
}

impl Root {
    /// A blank board at the lowest level that a root may have: the lowest at which its central quarter is still made of
    /// whole leaves, whatever their size.
    pub(super) const EMPTY: Self = Self { id: BLANK, level: 8 };

    /// The quadtree level of a node as large as the 2^64 torus.
    pub(crate) const TORUS: u32 = 64;

    /// The board coordinates of this root's top left cell.
    pub(super) fn corner(&self) -> (BigInt, BigInt) {
        let half = BigInt::from(1) << (self.level - 1);
        (-&half, 1 - half)
    }
}

impl<L: Leaf> Store<L> {
    /// Pads `root` with blank space on all sides, until it has at least 2^`level` cells a side. No cell moves.
    pub(super) fn expand(&mut self, mut root: Root, level: u32) -> Result<Root, Stop> {
        while root.level < level {
            let mut four = self.children(root.id);
            for (at, id) in four.iter_mut().enumerate() {
                *id = self.join(std::array::from_fn(|part| if part == 3 - at { *id } else { BLANK }))?;
            }
            root = Root { id: self.join(four)?, level: root.level + 1 };
        }
        Ok(root)
    }

    /// Halves the side of `root` for as long as all its cells lie in its middle half, down to `least_level` or the
    /// lowest level that a root may have. No cell moves.
    pub(super) fn trim(&mut self, mut root: Root, least_level: u32) -> Result<Root, Stop> {
        while root.level > Root::EMPTY.level.max(least_level)
            && let Some(quarters) = self.inner_quarters(self.children(root.id))
        {
            root = Root { id: self.join(quarters)?, level: root.level - 1 };
        }
        Ok(root)
    }

    /// The quarters of the middle half of the square that the branches `four` make, if it is blank outside them.
    pub(super) fn inner_quarters(&self, four: Branch) -> Option<Branch> {
        let mut quarters = [BLANK; 4];
        for (at, quarter) in quarters.iter_mut().enumerate() {
            let mut parts = self.children(four[at]);
            *quarter = std::mem::replace(&mut parts[3 - at], BLANK);
            if parts != [BLANK; 4] {
                return None;
            }
        }
        Some(quarters)
    }

    /// The quadtree that results from setting, unsetting or flipping the cells of `brush` on `base`, as `paint` says.
    pub(super) fn paint(&mut self, base: Root, brush: Root, paint: Paint) -> Result<Root, Stop> {
        let level = base.level.max(brush.level);
        let base = self.expand(base, level)?;
        let brush = self.expand(brush, level)?;
        let id = self.builder().paint(base.id, brush.id, base.level, paint)?;
        Ok(Root { id, ..base })
    }

    /// A quadtree of `cells`, whose states have this many bit `planes`.
    pub(super) fn import_cells(&mut self, cells: &Cells, planes: usize) -> Result<Root, Stop> {
        // A tree's squares start one row below the blocks of `cells`, so a block's top row is in the square above.
        let mut places = FxHashSet::default();
        for (place, block) in cells.blocks() {
            places.insert(place);
            if block[0] != 0 {
                places.insert(BlockPos { y: place.y - 1, ..place });
            }
        }
        let mut squares = FxHashMap::default();
        let mut blocks = vec![[0; BLOCK]; planes];
        for place in places {
            for (bit, block) in blocks.iter_mut().enumerate() {
                block[..BLOCK - 1].copy_from_slice(&cells.plane(place, bit)[1..]);
                block[BLOCK - 1] = cells.plane(BlockPos { y: place.y + 1, ..place }, bit)[0];
            }
            squares.insert(place, L::of_block(self, &blocks)?);
        }
        // Join them in fours, until only the four that meet at the origin are left.
        let mut level = BLOCK_LEVEL;
        while squares.keys().any(|place| !(-1..=0).contains(&place.x) || !(-1..=0).contains(&place.y)) {
            let mut parents: FxHashMap<BlockPos, Branch> = FxHashMap::default();
            for (BlockPos { x, y }, id) in squares.drain() {
                parents.entry(BlockPos { x: x >> 1, y: y >> 1 }).or_default()[(2 * (y & 1) + (x & 1)) as usize] = id;
            }
            for (place, children) in parents {
                squares.insert(place, self.join(children)?);
            }
            squares.shrink_to_fit();
            level += 1;
        }
        let quarter = |at: i64| squares.get(&BlockPos { x: at % 2 - 1, y: at / 2 - 1 }).copied().unwrap_or(BLANK);
        let root = Root { id: self.join([0, 1, 2, 3].map(quarter))?, level: level + 1 };
        self.expand(root, Root::EMPTY.level)
    }

    /// A quadtree of 2^`level` cells a side, centred on the origin, in which exactly the cells within `area` are live.
    pub(super) fn rectangle(&mut self, area: &Bounds, level: u32) -> Result<Root, Stop> {
        let (x, y) = Root { id: BLANK, level }.corner();
        let last = area.last();
        let span = [&area.x - &x, &area.y - &y, last.x - x + 1, last.y - y + 1];
        Ok(Root { id: self.filled(span, level, &mut FxHashMap::default())?, level })
    }

    /// A quadtree node of 2^`level` cells a side, whose live cells are the rectangle `span`: its left, top, right and
    /// bottom relative to the node's corner, of which the last two are exclusive. `known` caches the nodes already
    /// built.
    fn filled(
        &mut self,
        span: [BigInt; 4],
        level: u32,
        known: &mut FxHashMap<(u32, [BigInt; 4]), Id>,
    ) -> Result<Id, Stop> {
        let side = BigInt::from(1) << level;
        let key = (level, span.map(|at| if at.is_negative() { BigInt::ZERO } else { at.min(side.clone()) }));
        let span = &key.1;
        if span[0] >= span[2] || span[1] >= span[3] {
            return Ok(BLANK);
        }
        if let Some(&id) = known.get(&key) {
            return Ok(id);
        }
        let id =
            if level == L::LEVEL {
                let [left, top, right, bottom] = span.each_ref().map(|at| at.to_usize().unwrap_or(0));
                self.leaf(&L::of_rows(|y| {
                    if (top..bottom).contains(&y) { ((1u64 << right) - (1 << left)) as u32 } else { 0 }
                }))?
            } else {
                let mut four = [BLANK; 4];
                let half = side >> 1u8;
                for (at, id) in four.iter_mut().enumerate() {
                    *id = self.filled(
                        std::array::from_fn(|edge| &span[edge] - &half * (at >> (edge % 2) & 1)),
                        level - 1,
                        known,
                    )?;
                }
                self.join(four)?
            };
        known.insert(key, id);
        Ok(id)
    }

    /// The node `id` with its diagonally opposite quarters swapped. Seen as a torus, that is a shift by half its side
    /// along both axes.
    fn half_turned(&mut self, id: Id) -> Result<Id, Stop> {
        let [nw, ne, sw, se] = self.children(id);
        self.join([se, sw, ne, nw])
    }

    /// Wraps the cells of `root` onto the 2^64 torus, by taking their coordinates modulo 2^64. The result has at most
    /// 2^64 cells a side.
    pub(crate) fn wind(&mut self, mut root: Root) -> Result<Root, Stop> {
        if root.level <= Root::TORUS {
            return Ok(root);
        }
        while root.level > Root::TORUS {
            let level = root.level - 1;
            let mut union = BLANK;
            for id in self.children(root.id) {
                union = self.paint(Root { id: union, level }, Root { id, level }, Paint::Set)?.id;
            }
            root = Root { id: union, level };
        }
        // The merged quarters each began at a multiple of 2^64, but a root is centred on the origin, so shift by half a
        // side.
        Ok(Root { id: self.half_turned(root.id)?, ..root })
    }

    /// Converts the quadtree of the 2^64 torus to one whose cells all have signed 64-bit coordinates. A full-size
    /// root's last row is y = 2^63, which must move to the top, at y = −2^63.
    pub(crate) fn unwind(&mut self, root: Root) -> Result<Root, Stop> {
        if root.level < Root::TORUS {
            return Ok(root);
        }
        let all = Bounds::from(glidefield_model::Rect::ALL);
        let turned = self.half_turned(root.id)?;
        let four_laps = Root { id: self.join([turned; 4])?, level: Root::TORUS + 1 };
        let one_lap = self.rectangle(&all, four_laps.level)?;
        let others = self.paint(four_laps, one_lap, Paint::Unset)?;
        self.paint(four_laps, others, Paint::Unset)
    }
}
