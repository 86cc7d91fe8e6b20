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
/// The prefix of each line of a rule file embedded in a macrocell file. Golly takes such lines for comments.
const EMBEDDED: &str = "#@";

/// The quadtree level of a leaf of 8 × 8 cells. A node of level n is 2^n cells wide.
const LEAF_LEVEL: u32 = 3;

/// What is kept of each node to check the shape of the tree.
#[derive(Clone, Copy)]
struct NodeUse {
    level: u16,
    /// Whether the node is a child of a later one.
    is_used: bool,
}

/// The quadtree nodes read so far from a macrocell file. With many states, Golly also writes nodes below 8 × 8 cells.
#[derive(Default)]
struct Nodes {
    tree: Tree,
    /// The builder that is used in place of the two-state `tree` if cells may have more than two states.
    many: Option<StateTreeBuilder>,
    levels: Vec<NodeUse>,
    /// For each node of the file, its number in the tree of live cells and, with many states, in the tree of each state
    /// bit. A node smaller than 8 × 8 cells has bit planes of its cells here instead.
    words: Vec<u32>,
    highest: HighestState,
}

/// Reads Golly's macrocell format, a quadtree with one node a line, without expanding the tree. `#G` gives the
/// generation, `[M2]` is the signature, and `EMBEDDED` starts a line of an embedded rule file. `#FRAME` shows a
/// timeline of several generations, of which only the last is read. The rule's `states` are fixed at the first node.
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
            // `take_table` has stored the line as part of an embedded rule file.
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
    /// Parses `line` as the next quadtree node, a leaf or a branch, and stores it. `states` says which cell states the
    /// rule allows. Fails if the line is malformed, or the nodes exceed the limit or the memory.
    fn add(&mut self, line: &Line, states: States) -> Result<(), ReadError> {
        // `self.levels` has each node's level (log2 of its side), and `self.words` its numbers in the trees being
        // built. `self.many` is the builder for more than two states.
        if self.levels.is_empty() && matches!(states, States::Many(_)) {
            self.many = Some(StateTreeBuilder::default());
        }
        if self.levels.len() >= limits::NODES {
            return Err(past_limit!("the file has more than 2^26 nodes"));
        }
        let count = self.levels.len() as u64;
        // The lists of nodes double in capacity at each power of two, so check the memory then.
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

    /// How many `u32`s are stored for each node: one for the live cells, and with many states one for each state bit.
    fn words_per_node(&self) -> usize {
        if self.many.is_some() { 1 + MOST_PLANES } else { 1 }
    }

    /// Adds a quadtree node to the tree being built. Returns its number in the tree of live cells, followed by its
    /// numbers in the trees of the state bits, which are 0 under two states.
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

    /// Parses the macrocell line `whole`, which is `level nw ne sw se`. A child of 0 is empty, and at level 1 the
    /// children are cell states. Returns the level, and the stored node's numbers or, below 8 × 8 cells, its bit
    /// planes.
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
        // A node of at most 8 × 8 cells is kept as bit planes, eight bits to a row. Each quarter is shifted to its
        // corner.
        let plane = |bit: usize| {
            (0..4).map(|at| u64::from(quarters[at][bit]) << ((at % 2 + 8 * (at / 2)) << (level - 1))).sum::<u64>()
        };
        if level == LEAF_LEVEL {
            return Ok((level, self.store(StateSquare::Leaf(std::array::from_fn(plane)))?));
        }
        Ok((level, std::array::from_fn(|bit| plane(bit) as u32)))
    }

    /// The stored tree numbers (or bit planes, below 8 × 8 cells) of the file's node at `index`, counted from 0.
    fn node(&self, index: usize) -> LayerNodes {
        let mut words = LayerNodes::default();
        words[..self.words_per_node()]
            .copy_from_slice(&self.words[index * self.words_per_node()..][..self.words_per_node()]);
        words
    }

    /// Marks the node `number`, counted from 1, as a child. Fails unless it has already been read and is of this
    /// `level`.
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

    /// Checks that the last quadtree node is the whole pattern. Children come before their parent, so a truncated file
    /// leaves unused nodes larger than the last one, or only leaves: that is an error. Other unused nodes only give a
    /// warning.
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

    /// The finished quadtree, whose root is the last node read. A root smaller than 8 × 8 cells is centred in a leaf.
    fn finish(mut self) -> Result<Tree, ReadError> {
        // A level is the base-2 logarithm of a node's side, and `self.many` is the builder used in place of `self.tree`
        // for more than two states.
        let Some(&NodeUse { level, .. }) = self.levels.last() else { return Ok(self.tree) };
        let mut root = self.node(self.levels.len() - 1);
        if u32::from(level) < LEAF_LEVEL {
            let margin = 4 - (1 << (level - 1));
            root = self.store(StateSquare::Leaf(std::array::from_fn(|bit| u64::from(root[bit]) << (9 * margin))))?;
        }
        Ok(self.many.map_or(Ok(self.tree), |builder| builder.finish(root))?)
    }
}

/// Parses a macrocell leaf (`.` dead, `*` live, `$` end of row) to 8 × 8 cells, with cell (x, y) in bit 8y + x.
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

/// Writes `pattern` in Golly's macrocell format, with any embedded rule. Returns a warning for the user if the board's
/// border or background is saved only in a comment that other programs ignore. Fails if the quadtree is too large.
pub(super) fn write(pattern: &Pattern, out: &mut dyn Write) -> Result<Vec<String>, WriteError> {
    // `extras` holds the settings for the metadata comment, and `shift` moves the cells to Golly's coordinates.
    let (rule, shift) = rle::for_golly(&pattern.setting);
    let tree = match &pattern.body {
        // Write the quadtree unchanged only if it needs no shift and is larger than one leaf of 8 × 8 cells. Golly
        // reads a lone leaf as an empty pattern.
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
    writeln!(out, "[M2] (glidefield {})\n#R {rule:#}", env!("CARGO_PKG_VERSION"))?;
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
    // Warn of settings that other programs will not see. `true` says that a finite board is not among them, since it
    // was also written as a suffix on the rule.
    Ok(extras.notices(true))
}

/// Writes a two-state quadtree in Golly's macrocell format, a node a line. A branch is its level (log2 of its side) and
/// its four children's numbers. A leaf is 8 × 8 cells, with `*` for live, `.` for dead and `$` after each row. Trailing
/// dead cells and trailing empty rows are left out.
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

/// Writes a quadtree in Golly's macrocell form for many states: a line for each node, down to nodes of 2 × 2 states.
fn write_states(tree: &Tree, out: &mut dyn Write) -> Result<(), WriteError> {
    // The quadtree does not share nodes below 8 × 8 cells, so remember which such small nodes have been written, to
    // write each only once.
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
            // Merge the 8 × 8 states into ever larger nodes in place: each node's number overwrites its top left entry.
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
