//! The states of a [`Tree`]'s cells. Its layers are trees too, so all that moves or crops one tree serves for them.
//! Here they are walked and built side by side, as one tree of planes.

use num_bigint::BigUint;
use rustc_hash::FxHashMap;

use super::{Node, NodeId, TooLarge, Tree, TreeBuilder};
use crate::{BigPoint, MOST_PLANES, StateCounts};

/// The node numbers of one square of a pattern with many states: first in the quadtree of all its cells, and then in
/// each layer (a further quadtree for one bit of `state ^ 1`).
pub type LayerNodes = [NodeId; 1 + MOST_PLANES];

/// A quadtree node of a pattern with many states. `T` is whatever the caller uses to stand for a child node.
#[derive(Clone, Copy)]
pub enum StateSquare<T> {
    /// 8 × 8 cells. Word n holds bit n of their states, with the cell (x, y) at bit 8y + x.
    Leaf([u64; MOST_PLANES]),
    /// The square's level (log2 of its side), and its quarters: north-west, north-east, south-west and south-east.
    Branch(u32, [T; 4]),
}

/// Builds the quadtree of a pattern with many states: one tree of all its cells, and one for each bit of `state ^ 1`.
pub struct StateTreeBuilder([TreeBuilder; 1 + MOST_PLANES]);

impl Default for StateTreeBuilder {
    fn default() -> Self {
        Self(std::array::from_fn(|_| TreeBuilder::new(u64::MAX)))
    }
}

impl StateTreeBuilder {
    /// Adds a square whose quarters were added before. Returns its node numbers in the tree of all cells, and then in
    /// the tree for each bit of `state ^ 1`. Fails if memory runs short.
    pub fn add(&mut self, square: StateSquare<LayerNodes>) -> Result<LayerNodes, TooLarge> {
        let mut ids = LayerNodes::default();
        for (at, (id, builder)) in ids.iter_mut().zip(&mut self.0).enumerate() {
            *id = builder.intern(match square {
                StateSquare::Leaf(planes) if at > 1 => Node::Leaf(planes[at - 1]),
                StateSquare::Leaf(planes) => {
                    // The quadtrees store `state ^ 1`. Tree 0 holds every cell that is not in state 0, and tree 1 holds
                    // those cells among them whose state has bit 0 clear.
                    Node::Leaf(planes.iter().fold(0, |all, plane| all | plane) ^ (planes[0] * at as u64))
                }
                StateSquare::Branch(level, quarters) => Node::Branch { level, children: quarters.map(|ids| ids[at]) },
            })?;
        }
        Ok(ids)
    }

    /// The tree whose root is `root`, which [`Self::add`] returned. Nodes that were added after it are dropped.
    pub fn finish(self, root: LayerNodes) -> Result<Tree, TooLarge> {
        Tree::from_layers(self.0.into_iter().zip(root).map(|(builder, root)| {
            let mut tree = builder.finish();
            tree.nodes.truncate(root as usize);
            Ok(tree)
        }))
    }
}

#[doc(hidden)]
impl Tree {
    /// Whether any cell is in a state above 1.
    pub fn has_states(&self) -> bool {
        !self.layers.is_empty()
    }

    /// Yields `self`, which holds all the cells, and then each layer (a tree for one bit of `state ^ 1`). Callers
    /// should read only each tree's own nodes, and ignore its layers.
    pub fn with_layers(&self) -> impl Iterator<Item = &Self> {
        std::iter::once(self).chain(&self.layers)
    }

    /// Assembles a tree with states from `sets`: first the tree of all cells, and then a layer for each bit of
    /// `state ^ 1`. Layers are resized to match the first tree's root, and empty layers at the end are dropped. Returns
    /// the first error in `sets`, or fails if there is no memory to resize a layer.
    pub fn from_layers(mut sets: impl Iterator<Item = Result<Self, TooLarge>>) -> Result<Self, TooLarge> {
        let mut tree = sets.next().transpose()?.unwrap_or_default();
        for layer in sets {
            let layer = layer?;
            let fits = layer.nodes.is_empty() || layer.level() == tree.level();
            tree.layers.push(if fits { layer } else { layer.reframed(tree.level(), &BigPoint::default())? });
        }
        while tree.layers.pop_if(|layer| layer.nodes.is_empty()).is_some() {}
        Ok(tree)
    }

    /// Folds the quadtree, with its cells' states, bottom up, and returns the root's value. `make` is called once for
    /// each distinct square, with a leaf's states or the values of a branch's quarters. An empty square has the default
    /// value. The first error from `make` ends the fold.
    pub fn fold_states<T: Copy + Default, E>(
        &self,
        make: &mut impl FnMut(StateSquare<T>) -> Result<T, E>,
    ) -> Result<T, E> {
        let mut roots = LayerNodes::default();
        for (root, set) in roots.iter_mut().zip(self.with_layers()) {
            *root = set.root();
        }
        self.fold_square(roots, make, &mut FxHashMap::default())
    }

    /// Calls `make` on one square, after its quarters, and returns the result. `ids` are the square's node numbers in
    /// `self` and in each layer (a further tree for one bit of `state ^ 1`). `known` memoises results, and an empty
    /// square gives the default.
    fn fold_square<T: Copy + Default, E>(
        &self,
        ids: LayerNodes,
        make: &mut impl FnMut(StateSquare<T>) -> Result<T, E>,
        known: &mut FxHashMap<LayerNodes, T>,
    ) -> Result<T, E> {
        let square = match (self.node(ids[0]), known.get(&ids)) {
            (None, _) => return Ok(T::default()),
            (_, Some(&value)) => return Ok(value),
            (Some(Node::Leaf(all)), _) => StateSquare::Leaf(self.leaf_planes(all, &ids)),
            (Some(Node::Branch { level, .. }), _) => {
                let mut quarters = [T::default(); 4];
                for (at, quarter) in quarters.iter_mut().enumerate() {
                    let mut inner = ids;
                    for (id, set) in inner.iter_mut().zip(self.with_layers()) {
                        *id = set.children(*id)[at];
                    }
                    *quarter = self.fold_square(inner, make, known)?;
                }
                StateSquare::Branch(level, quarters)
            }
        };
        make(square).map(|value| *known.entry(ids).or_insert(value))
    }

    /// The states of a leaf's 8 × 8 cells, as one word for each bit of the state. `all` marks the cells that are not in
    /// state 0, and `ids` are the leaf's node numbers in `self` and in each layer (a further tree for one bit of
    /// `state ^ 1`).
    fn leaf_planes(&self, all: u64, ids: &LayerNodes) -> [u64; MOST_PLANES] {
        std::array::from_fn(|bit| {
            let layer = self.layers.get(bit).and_then(|layer| layer.node(ids[bit + 1]));
            let differing = if let Some(Node::Leaf(cells)) = layer { cells } else { 0 };
            // The layers (quadtrees, one for each bit of the state) store `state ^ 1`, so bit 0 must be inverted for
            // every cell that is not in state 0.
            if bit == 0 { differing ^ all } else { differing }
        })
    }

    /// The number of cells in each state but 0, found without expanding the tree. States with no cells are left out.
    pub fn state_counts(&self) -> StateCounts {
        let mut squares = Vec::new();
        let Ok(root) = self.fold_states(&mut |square| {
            squares.push(square);
            Ok::<_, std::convert::Infallible>(squares.len())
        });
        // `copies[n]` is how many times quadtree node n occurs in the pattern. Parents are visited first, and add their
        // own count to that of each quarter.
        let mut copies = vec![BigUint::ZERO; root + 1];
        let mut counts = StateCounts::new();
        copies[root] = 1u8.into();
        while let Some((square, own)) = squares.pop().zip(copies.pop()) {
            match square {
                StateSquare::Branch(_, quarters) => {
                    for quarter in quarters {
                        copies[quarter] += &own;
                    }
                }
                StateSquare::Leaf(planes) => {
                    for state in StateSquare::states(&planes).into_iter().filter(|&state| state != 0) {
                        *counts.entry(state).or_default() += &own;
                    }
                }
            }
        }
        counts
    }

    /// A copy of the quadtree `self`, with each state `s` replaced by `new(s)`. Cells in state 0 stay in it. Fails if
    /// memory runs short.
    pub fn restated(&self, new: impl Fn(u8) -> u8) -> Result<Self, TooLarge> {
        // A quadtree leaf's `planes[n]` holds bit n of the states of its 8 × 8 cells.
        let mut builder = StateTreeBuilder::default();
        let root = self.fold_states(&mut |square| match square {
            StateSquare::Leaf(planes) => {
                let states = StateSquare::states(&planes).map(|state| if state == 0 { 0 } else { new(state) });
                builder.add(StateSquare::Leaf(std::array::from_fn(|bit| {
                    (0..64).map(|at| u64::from(states[at] >> bit & 1) << at).sum()
                })))
            }
            branch => builder.add(branch),
        })?;
        builder.finish(root)
    }
}

impl StateSquare<()> {
    /// The states of a leaf's 8 × 8 cells, in reading order. `planes[n]` holds bit n of every state.
    pub fn states(planes: &[u64; MOST_PLANES]) -> [u8; 64] {
        std::array::from_fn(|at| (0..).zip(planes).map(|(bit, plane)| (plane >> at & 1) << bit).sum::<u64>() as u8)
    }
}
