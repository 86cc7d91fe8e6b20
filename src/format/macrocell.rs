//! Golly's macrocell format: a quadtree, a node a line. It is read and written as a tree, never expanded.
//!
//! Each line is a node, numbered from 1, and 0 stands for an empty square. A leaf is 8 × 8 cells, drawn with `.`, `*`
//! and `$`. Any other line is a level and the numbers of four earlier nodes of the level below. The last node is the
//! root. With more than two states, the tree goes down to level 1, whose four numbers are states.

use std::io::Write;
use std::sync::Arc;

use glidefield_model::{BigPoint, Body, LayerNodes, MOST_PLANES, Node, Pattern, StateSquare, StateTreeBuilder, Tree};
use glidefield_process::machine;
use rustc_hash::FxHashMap;

use super::error::{ReadError, WriteError};
use super::extras::Extras;
use super::loaded::{Loaded, Placement};
use super::pattern_builder::PatternBuilder;
use super::remarks::{LineMarks, write_remarks};
use super::states::{HighestState, States};
use super::strings::{after, big_number, is_blank, quoted};
use super::text::{Line, Text};
use super::{limits, rle};

const TOO_MANY: &str = "it has more than the 2^26 nodes of a macrocell file; use .rle";
/// What starts each line of an embedded rule, and makes it a comment to Golly.
const EMBEDDED: &str = "#@";

/// The level of a leaf of 8 × 8 cells.
const LEAF_LEVEL: u32 = 3;

/// What is kept of each node to check the shape of the tree.
#[derive(Clone, Copy)]
struct NodeUse {
    level: u16,
    /// Whether the node is a child of a later one.
    is_used: bool,
}

/// The nodes of a file. Golly's engines for many states also write squares smaller than our leaves.
#[derive(Default)]
struct Nodes {
    tree: Tree,
    /// Takes the place of `tree` if there may be more than two states.
    many: Option<StateTreeBuilder>,
    levels: Vec<NodeUse>,
    /// For each node, a word for the tree and one for each layer. The word is the node's number there, or below
    /// level 3 a bit plane of its cells.
    words: Vec<u32>,
    highest: HighestState,
}

pub(super) fn read(text: &mut Text<'_>, mut builder: PatternBuilder) -> Result<Loaded, ReadError> {
    let mut nodes = Nodes::default();
    let mut states = None;
    let mut is_timeline = false;
    text.each(|line| {
        let content = line.trimmed();
        if let Some(generation) = after(content, "#G").filter(|rest| !rest.starts_with(char::is_alphabetic)) {
            let digits = generation.replace(|c| c == ',' || is_blank(c), "");
            builder.extras.generation = Some(big_number(&digits, "a generation")?);
        } else if after(content, "#FRAME").is_some() {
            is_timeline = true;
            builder.notices.left_out("the file is a timeline, and only its last frame was read".into());
        } else if let Some(rest) = content.strip_prefix(EMBEDDED)
            && builder.resolver.take_table(rest.trim_start_matches(is_blank), line)?
        {
            // It is part of the rule.
        } else if content.starts_with('#') {
            builder.marked_comment(content, line)?;
        } else if let Some(rest) = after(content, "[M2]").filter(|_| states.is_none()) {
            builder.after_signature(rest, line)?;
        } else {
            let settled = match states {
                Some(settled) => settled,
                None => builder.settle_rule()?,
            };
            states = Some(settled);
            nodes.add(line, settled)?;
        }
        Ok(())
    })?;
    if !is_timeline {
        nodes.check_root(&mut builder)?;
    }
    builder.resolver.highest = nodes.highest;
    builder.finish(nodes.finish()?.into(), Placement::Stated)
}

impl Nodes {
    fn add(&mut self, line: &Line, states: States) -> Result<(), ReadError> {
        if self.levels.is_empty() && matches!(states, States::Many(_)) {
            self.many = Some(StateTreeBuilder::default());
        }
        if self.levels.len() >= limits::NODES {
            return Err(past_limit!("the file has more than 2^26 nodes"));
        }
        // A list that grows takes as much again.
        let count = self.levels.len() as u64;
        if count.is_power_of_two()
            && !machine::has_room(count * 2 * ((size_of::<Node>() + 8) * self.words_per_node()) as u64)
        {
            return Err(past_limit!("the file has over {count} nodes, more than this process has room for"));
        }
        let (level, words) = if line.trimmed().starts_with(|c: char| c.is_ascii_digit()) {
            self.branch(line, states)?
        } else {
            (LEAF_LEVEL, self.store(StateSquare::Leaf([leaf(line)?, 0, 0, 0, 0, 0, 0, 0]))?)
        };
        let width = self.words_per_node();
        self.words.extend(&words[..width]);
        self.levels.push(NodeUse { level: level as u16, is_used: false });
        Ok(())
    }

    fn words_per_node(&self) -> usize {
        if self.many.is_some() { 1 + MOST_PLANES } else { 1 }
    }

    fn store(&mut self, square: StateSquare<LayerNodes>) -> Result<LayerNodes, ReadError> {
        let node = match (&mut self.many, square) {
            (Some(builder), _) => return Ok(builder.add(square)?),
            (None, StateSquare::Leaf(planes)) => Node::Leaf(planes[0]),
            (None, StateSquare::Branch(level, quarters)) => {
                Node::Branch { level, children: quarters.map(|ids| ids[0]) }
            }
        };
        Ok([self.tree.push(node), 0, 0, 0, 0, 0, 0, 0, 0])
    }

    fn branch(&mut self, whole: &Line, states: States) -> Result<(u32, LayerNodes), ReadError> {
        let line = whole.trimmed();
        let mut words = line.split(is_blank).filter(|word| !word.is_empty()).map(|word| word.parse::<u32>().ok());
        let [Some(Some(level @ 1..)), Some(Some(nw)), Some(Some(ne)), Some(Some(sw)), Some(Some(se)), None] =
            std::array::from_fn(|_| words.next())
        else {
            return Err(malformed!("expected a level and four node numbers, found {}", quoted(line)));
        };
        if level > Tree::MAX_LEVEL {
            return Err(past_limit!("level {level} is past the highest, {}", Tree::MAX_LEVEL));
        }
        let mut quarters = [LayerNodes::default(); 4];
        for (quarter, number) in quarters.iter_mut().zip([nw, ne, sw, se]).filter(|&(_, number)| number != 0) {
            if level == 1 {
                let state = u32::from(states.kept(number)?);
                self.highest.note(state, whole.number);
                *quarter = std::array::from_fn(|bit| state >> bit & 1);
            } else {
                self.use_child(number, level - 1)?;
                *quarter = self.node(number as usize - 1);
            }
        }
        if level > LEAF_LEVEL {
            return Ok((level, self.store(StateSquare::Branch(level, quarters))?));
        }
        // A square this small is kept as bit planes, eight bits to a row. Each quarter is shifted to its own corner.
        let plane = |bit: usize| {
            (0..4).map(|at| u64::from(quarters[at][bit]) << ((at % 2 + 8 * (at / 2)) << (level - 1))).sum::<u64>()
        };
        if level == LEAF_LEVEL {
            return Ok((level, self.store(StateSquare::Leaf(std::array::from_fn(plane)))?));
        }
        Ok((level, std::array::from_fn(|bit| plane(bit) as u32)))
    }

    fn node(&self, index: usize) -> LayerNodes {
        let mut words = LayerNodes::default();
        words[..self.words_per_node()]
            .copy_from_slice(&self.words[index * self.words_per_node()..][..self.words_per_node()]);
        words
    }

    /// Checks that the node with this number is an earlier one of this level.
    fn use_child(&mut self, number: u32, level: u32) -> Result<(), ReadError> {
        let this = self.levels.len() + 1;
        let early =
            || ReadError::malformed(format!("node {this} refers to node {number}, which does not come before it"));
        let child = self.levels.get_mut(number as usize - 1).ok_or_else(early)?;
        child.is_used = true;
        let found = u32::from(child.level);
        if found != level {
            return Err(malformed!("node {this} needs children of level {level}, but node {number} has level {found}"));
        }
        Ok(())
    }

    /// Checks that the last node is the whole pattern. Children come before their parent, so a file that is cut short
    /// leaves squares that are larger than its last, or only leaves.
    fn check_root(&self, builder: &mut PatternBuilder) -> Result<(), ReadError> {
        let Some((&NodeUse { level: root, .. }, others)) = self.levels.split_last() else { return Ok(()) };
        let unused = || others.iter().filter(|node| !node.is_used).map(|node| node.level);
        let Some(largest) = unused().max() else { return Ok(()) };
        if largest > root || (largest == root && u32::from(root) <= LEAF_LEVEL) {
            return Err(malformed!(
                "the file is cut short: no node joins its last, of level {root}, to one of level {largest}"
            ));
        }
        builder
            .notices
            .left_out(format!("the pattern is the last node, which does not use {} of the others", unused().count()));
        Ok(())
    }

    fn finish(mut self) -> Result<Tree, ReadError> {
        let Some(&NodeUse { level, .. }) = self.levels.last() else { return Ok(self.tree) };
        let mut root = self.node(self.levels.len() - 1);
        if u32::from(level) < LEAF_LEVEL {
            let margin = 4 - (1 << (level - 1));
            root = self.store(StateSquare::Leaf(std::array::from_fn(|bit| u64::from(root[bit]) << (9 * margin))))?;
        }
        Ok(self.many.map_or(Ok(self.tree), |builder| builder.finish(root))?)
    }
}

fn leaf(line: &Line) -> Result<u64, ReadError> {
    let mut cells = 0;
    let mut x = 0;
    let mut y = 0;
    for (at, character) in line.text.char_indices().filter(|&(_, c)| !is_blank(c)) {
        match character {
            '$' => {
                x = 0;
                y += 1;
            }
            '.' | '*' if x >= 8 || y >= 8 => {
                return Err(line.locate(at, malformed!("a leaf is only 8 × 8 cells")));
            }
            '.' | '*' => {
                cells |= u64::from(character == '*') << (8 * y + x);
                x += 1;
            }
            _ => return Err(line.unexpected(at, "., * or $")),
        }
    }
    Ok(cells)
}

pub(super) fn write(pattern: &Pattern, out: &mut dyn Write) -> Result<Vec<String>, WriteError> {
    let (rule, shift) = rle::for_golly(&pattern.setting);
    let tree = match &pattern.body {
        // Golly reads a lone leaf as empty.
        Body::Tree(tree) if shift == BigPoint::default() && tree.level() > LEAF_LEVEL => Arc::clone(tree),
        Body::Tree(tree) => Arc::new(tree.moved(&shift)?),
        Body::Flat(cells) => Arc::new(Tree::from_cells_at(cells, &shift).map_err(|_| {
            WriteError::Unreadable("as a macrocell it needs more memory than there is; use .rle".into())
        })?),
    };
    if tree.nodes().len() > limits::NODES {
        return Err(WriteError::Unreadable(TOO_MANY.into()));
    }
    let mut extras = Extras { rule: None, ..Extras::of(pattern) };
    writeln!(out, "[M2] (glidefield {})\n#R {rule}", env!("CARGO_PKG_VERSION"))?;
    if let Some(generation) = extras.generation.take() {
        writeln!(out, "#G {generation}")?;
    }
    write_remarks(pattern, &extras, LineMarks { name: "#N ", comment: "#C" }, out)?;
    for line in rule.rule.text_to_embed().into_iter().flat_map(str::lines) {
        writeln!(out, "{EMBEDDED}{}{line}", if line.is_empty() { "" } else { " " })?;
    }
    if rule.rule.states() > 2 || rule.rule.file().is_some_and(|file| file.defines_rule) {
        write_states(&tree, out)?;
    } else {
        write_two_states(&tree, out)?;
    }
    Ok(extras.notices(true))
}

/// Writes the nodes with leaves of 8 × 8 cells. Trailing dead cells and trailing empty rows are left out.
fn write_two_states(tree: &Tree, out: &mut dyn Write) -> Result<(), WriteError> {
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
    Ok(())
}

/// Writes the nodes as Golly's engines for many states have them: down to squares of 2 × 2.
fn write_states(tree: &Tree, out: &mut dyn Write) -> Result<(), WriteError> {
    // The tree does not share squares smaller than a leaf, so those that have been written are remembered here.
    let mut small = FxHashMap::default();
    let mut count = 0;
    let mut line = |level: u32, four @ [nw, ne, sw, se]: [u32; 4]| {
        if let Some(&number) = small.get(&(level, four)) {
            return Ok(number);
        }
        if four == [0; 4] {
            return Ok(0);
        }
        if count as usize == limits::NODES {
            return Err(WriteError::Unreadable(TOO_MANY.into()));
        }
        writeln!(out, "{level} {nw} {ne} {sw} {se}")?;
        count += 1;
        if level < LEAF_LEVEL {
            small.insert((level, four), count);
        }
        Ok(count)
    };
    tree.fold_states(&mut |square| match square {
        StateSquare::Branch(level, quarters) => line(level, quarters),
        StateSquare::Leaf(planes) => {
            // Each square takes the place of its top left cell.
            let mut numbers = StateSquare::states(&planes).map(u32::from);
            for (level, half) in [(1, 1), (2, 2), (3, 4)] {
                for at in (0..64).filter(|at| ((at % 8) | (at / 8)) % (2 * half) == 0) {
                    numbers[at] = line(level, [0, 1, 8, 9].map(|step| numbers[at + step * half]))?;
                }
            }
            Ok(numbers[0])
        }
    })
    .map(drop)
}
