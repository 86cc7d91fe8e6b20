//! Golly's macrocell format: a quadtree, a node a line. It is read and written as a tree, never expanded.

use std::io::Write;
use std::sync::Arc;

use super::draft::Draft;
use super::error::{ReadError, WriteError};
use super::extras::Extras;
use super::outline::write_remarks;
use super::runs::States;
use super::text::{Line, Text, after, big_number, is_blank, quoted};
use super::{Loaded, Placement, limits, rle};
use crate::machine;
use crate::model::{BigPoint, Body, Node, NodeId, Pattern, Tree};

/// A node of the file. Golly's multi-state engines also write squares smaller than our leaves.
#[derive(Clone, Copy)]
enum Square {
    /// Level 1 or 2, with its rows a byte each, as in a leaf.
    Small {
        level: u8,
        cells: u32,
    },
    Stored(NodeId),
}

#[derive(Default)]
struct Nodes {
    tree: Tree,
    squares: Vec<Square>,
    /// Whether each is part of a later one.
    used: Vec<bool>,
}

pub(super) fn read(text: &mut Text<'_>, mut draft: Draft) -> Result<Loaded, ReadError> {
    let mut nodes = Nodes::default();
    let mut states = None;
    text.each(|line, _| {
        let content = line.trimmed();
        if let Some(generation) = after(content, "#G").filter(|rest| !rest.starts_with(char::is_alphabetic)) {
            let digits = generation.replace(|c| c == ',' || is_blank(c), "");
            draft.extras.generation = Some(big_number(&digits, "a generation")?);
        } else if after(content, "#FRAME").is_some() {
            draft.left_out("the file is a timeline, and only its last frame was read".into());
        } else if content.starts_with('#') {
            draft.marked_comment(content, line)?;
        } else if let Some(rest) = after(content, "[M2]").filter(|_| states.is_none()) {
            draft.after_signature(rest, line)?;
        } else {
            let states = *states.insert(states.map_or_else(|| draft.settle_rule(), Ok)?);
            nodes.add(line, states)?;
        }
        Ok(())
    })?;
    if let unused @ 1.. = nodes.used.iter().rev().skip(1).filter(|&&used| !used).count()
        && !draft.partial
    {
        draft.left_out(format!(
            "{unused} of its nodes are no part of the last, which is the pattern; it may be cut short"
        ));
    }
    draft.finish(nodes.finish().into(), Placement::Stated)
}

impl Nodes {
    fn add(&mut self, line: &Line, states: States) -> Result<(), ReadError> {
        if self.squares.len() >= limits::NODES {
            return Err(past_limit!("the file has more than 2^26 nodes"));
        }
        // A list that grows takes as much again.
        let count = self.squares.len() as u64;
        if count.is_power_of_two() && !machine::has_room(count * 2 * (size_of::<Node>() + size_of::<Square>()) as u64) {
            return Err(past_limit!("the file has over {count} nodes, more than this process has room for"));
        }
        let square = match line.trimmed().starts_with(|c: char| c.is_ascii_digit()) {
            true => self.branch(line.trimmed(), states)?,
            false => Square::Stored(self.tree.push(Node::Leaf(leaf(line)?))),
        };
        self.squares.push(square);
        self.used.push(false);
        Ok(())
    }

    fn branch(&mut self, line: &str, states: States) -> Result<Square, ReadError> {
        let mut words = line.split(is_blank).filter(|word| !word.is_empty()).map(|word| word.parse::<u32>().ok());
        let [Some(Some(level @ 1..)), Some(Some(nw)), Some(Some(ne)), Some(Some(sw)), Some(Some(se)), None] =
            std::array::from_fn(|_| words.next())
        else {
            return Err(malformed!("expected a level and four node numbers, found {}", quoted(line)));
        };
        if level > Tree::MAX_LEVEL {
            return Err(past_limit!("level {level} is past the highest, {}", Tree::MAX_LEVEL));
        }
        let (mut children, mut cells) = ([0; 4], 0u64);
        for (at, number) in [nw, ne, sw, se].into_iter().enumerate() {
            let part = match level {
                1 => u32::from(states.is_live(number)?),
                _ if number == 0 => continue,
                _ => match self.child(number, level - 1)? {
                    Square::Small { cells, .. } => cells,
                    Square::Stored(id) => {
                        children[at] = id;
                        continue;
                    }
                },
            };
            cells |= u64::from(part) << ((at % 2 + 8 * (at / 2)) << (level - 1));
        }
        Ok(match level {
            1 | 2 => Square::Small { level: level as u8, cells: cells as u32 },
            3 => Square::Stored(self.tree.push(Node::Leaf(cells))),
            _ => Square::Stored(self.tree.push(Node::Branch { level, children })),
        })
    }

    /// The node with this number, which must be an earlier one of this level.
    fn child(&mut self, number: u32, level: u32) -> Result<Square, ReadError> {
        let this = self.squares.len() + 1;
        let early = || malformed!("node {this} refers to node {number}, which does not come before it");
        let square = *self.squares.get(number as usize - 1).ok_or_else(early)?;
        self.used[number as usize - 1] = true;
        match match square {
            Square::Small { level, .. } => level.into(),
            Square::Stored(id) => self.tree.node(id).map_or(0, |node| node.level()),
        } {
            found if found == level => Ok(square),
            found => {
                Err(malformed!("node {this} needs children of level {level}, but node {number} has level {found}"))
            }
        }
    }

    fn finish(mut self) -> Tree {
        if let Some(&Square::Small { level, cells }) = self.squares.last() {
            let margin = 4 - (1 << (level - 1));
            self.tree.push(Node::Leaf(u64::from(cells) << (9 * margin)));
        }
        self.tree
    }
}

fn leaf(line: &Line) -> Result<u64, ReadError> {
    let (mut cells, mut x, mut y) = (0, 0, 0);
    for (at, character) in line.text.char_indices().filter(|&(_, c)| !is_blank(c)) {
        match character {
            '$' => (x, y) = (0, y + 1),
            '.' | '*' if x >= 8 || y >= 8 => {
                return Err(line.locate(at, malformed!("a leaf is only 8 × 8 cells")));
            }
            '.' | '*' => (cells, x) = (cells | u64::from(character == '*') << (8 * y + x), x + 1),
            _ => return Err(line.unexpected(at, "., * or $")),
        }
    }
    Ok(cells)
}

pub(super) fn write(pattern: &Pattern, out: &mut dyn Write) -> Result<Vec<String>, WriteError> {
    let (rule, shift) = rle::for_golly(&pattern.setting);
    let tree = match &pattern.body {
        // Golly reads a lone leaf as empty.
        Body::Tree(tree) if shift == BigPoint::default() && tree.level() > 3 => Arc::clone(tree),
        Body::Tree(tree) => Arc::new(tree.moved(&shift)?),
        Body::Flat(cells) => Arc::new(Tree::from_cells_at(cells, &shift).map_err(|_| {
            WriteError::Unreadable("as a macrocell it needs more memory than there is; use .rle".into())
        })?),
    };
    if tree.nodes().len() > limits::NODES {
        return Err(WriteError::Unreadable("it has more than the 2^26 nodes of a macrocell file; use .rle".into()));
    }
    let mut extras = Extras { rule: None, ..Extras::of(&pattern.setting) };
    writeln!(out, "[M2] (glidefield {})\n#R {rule}", env!("CARGO_PKG_VERSION"))?;
    if let Some(generation) = extras.generation.take() {
        writeln!(out, "#G {generation}")?;
    }
    write_remarks(pattern, &extras, ("#N ", "#C"), out)?;
    for node in tree.nodes() {
        match *node {
            Node::Branch { level, children: [nw, ne, sw, se] } => writeln!(out, "{level} {nw} {ne} {sw} {se}")?,
            Node::Leaf(cells) => {
                let mut line = Vec::with_capacity(73);
                for row in cells.to_le_bytes().into_iter().take(cells.max(1).ilog2() as usize / 8 + 1) {
                    line.extend((0..8 - row.leading_zeros()).map(|x| if row >> x & 1 == 1 { b'*' } else { b'.' }));
                    line.push(b'$');
                }
                line.push(b'\n');
                out.write_all(&line)?;
            }
        }
    }
    Ok(extras.notices(true))
}
