//! Making quadtrees: by padding or trimming a root, from a rectangle, and by painting one tree on another. The cost
//! follows the number of distinct squares, not the area.

use glidefield_model::{Bounds, Paint};
use num_bigint::BigInt;
use num_traits::{Signed, ToPrimitive};
use rustc_hash::FxHashMap;

use super::leaf::Leaf;
use super::store::{BLANK, Id, Stop, Store};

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

    /// Halves the side of `root` for as long as all its cells lie in its middle half, down to the lowest level that a
    /// root may have. No cell moves.
    pub(super) fn trim(&mut self, mut root: Root) -> Result<Root, Stop> {
        let inner_only = |store: &Self, (at, child): (usize, Id)| {
            (0..4).all(|part| part == 3 - at || store.children(child)[part] == BLANK)
        };
        while root.level > Root::EMPTY.level
            && self.children(root.id).into_iter().enumerate().all(|child| inner_only(self, child))
        {
            root = Root { id: self.middle(self.children(root.id), root.level)?, level: root.level - 1 };
        }
        Ok(root)
    }

    /// The quadtree that results from setting, unsetting or flipping the cells of `brush` on `base`, as `paint` says.
    pub(super) fn paint(&mut self, base: Root, brush: Root, paint: Paint) -> Result<Root, Stop> {
        let level = base.level.max(brush.level);
        let base = self.expand(base, level)?;
        let brush = self.expand(brush, level)?;
        let id = self.paint_square((base.id, brush.id), base.level, paint, &mut FxHashMap::default())?;
        Ok(Root { id, ..base })
    }

    /// Paints the second quadtree node of `pair` on the first, and returns the resulting node. Both have 2^`level`
    /// cells a side. `known` caches the pairs that have been painted already.
    fn paint_square(
        &mut self,
        pair: (Id, Id),
        level: u32,
        paint: Paint,
        known: &mut FxHashMap<(Id, Id), Id>,
    ) -> Result<Id, Stop> {
        let id = match pair {
            (base, BLANK) => return Ok(base),
            (BLANK, brush) => return Ok(if paint == Paint::Unset { BLANK } else { brush }),
            _ if known.contains_key(&pair) => return Ok(known[&pair]),
            (base, brush) if level == L::LEVEL => self.leaf(&self.cells(base).painted(self.cells(brush), paint))?,
            (base, brush) => {
                let mut four = self.children(base);
                for (id, brush) in four.iter_mut().zip(self.children(brush)) {
                    *id = self.paint_square((*id, brush), level - 1, paint, known)?;
                }
                self.join(four)?
            }
        };
        known.insert(pair, id);
        Ok(id)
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
