//! `@TREE`: a decision tree, a node a line.
//!
//! A line is a level, and then an entry for each state of the cell that this level asks for. At level 1 the entries are
//! states, and above it they are the numbers of earlier nodes of the level below. The last node is the root.

use glidefield_model::Rule;
use glidefield_model::rule::Decisions;

use super::compile::too_large;
use super::file::{Lines, number, words};
use crate::error::ReadError;
use crate::limits;

/// The order in which a Golly rule tree tests the cells: north, west, east, south, centre. Each is an index into the 3
/// × 3 neighbourhood in reading order.
const VON_NEUMANN_ORDER: [usize; 5] = [1, 3, 5, 7, 4];
/// The order in which a Golly rule tree tests a 3 × 3 neighbourhood, indexed in reading order: corners, sides, centre.
const MOORE_ORDER: [usize; 9] = [0, 2, 6, 8, 1, 3, 5, 7, 4];

struct TreeNode {
    level: usize,
    /// The offset of the node's entries in the decision tree's storage, by which its parents refer to it.
    start: u32,
}

#[derive(Default)]
struct TreeParser {
    states: Option<usize>,
    neighbours: Option<usize>,
    claimed_nodes: Option<usize>,
    /// The decision tree. It is created at the first node's line, after which the header's values cannot change.
    tree: Option<Decisions>,
    nodes: Vec<TreeNode>,
    /// The entries of the node being read, one for each state: next states at level 1, and child nodes above that.
    entries: Vec<u32>,
}

impl TreeParser {
    /// Reads one line of a `@TREE` section: `num_states=`, `num_neighbors=` or `num_nodes=`, or else a node.
    fn read_line(&mut self, line: &str) -> Result<(), ReadError> {
        let mut words = words(line, &['=', ',', ':']);
        let Some(first) = words.next() else { return Ok(()) };
        let is_key = |key: &str| self.tree.is_none() && key.eq_ignore_ascii_case(first);
        if is_key("num_states") {
            self.states = Some(number(words.next().unwrap_or_default(), 2..=Rule::MOST_STATES, "num_states")?);
        } else if is_key("num_neighbors") {
            let neighbours = number(words.next().unwrap_or_default(), 4..=8, "num_neighbors")?;
            if neighbours != 4 && neighbours != 8 {
                return Err(malformed!("num_neighbors is 4 or 8"));
            }
            self.neighbours = Some(neighbours);
        } else if is_key("num_nodes") {
            self.claimed_nodes =
                Some(number(words.next().unwrap_or_default(), 1..=Decisions::MOST_ENTRIES, "num_nodes")?);
        } else {
            self.read_node(first, words)?;
        }
        Ok(())
    }

    /// Adds a decision tree's node, given its `level` and, in `words`, one entry for each state. At level 1 the entries
    /// are next states; above it, they are the numbers of earlier nodes one level down.
    fn read_node<'a>(&mut self, level: &str, words: impl Iterator<Item = &'a str>) -> Result<(), ReadError> {
        let (Some(states), Some(neighbours), Some(_)) = (self.states, self.neighbours, self.claimed_nodes) else {
            return Err(malformed!("expected num_states=, num_neighbors= and num_nodes= before the nodes"));
        };
        let order: &[usize] = if neighbours == 4 { &VON_NEUMANN_ORDER } else { &MOORE_ORDER };
        let tree = self.tree.get_or_insert_with(|| Decisions::new(states, order.to_vec()));
        let level = number(level, 1..=neighbours + 1, "a level")?;
        self.entries.clear();
        for word in words {
            if level == 1 {
                self.entries.push(number(word, 0..=states - 1, "a state")? as u32);
                continue;
            }
            let child = word.parse().ok().and_then(|child: usize| self.nodes.get(child));
            let Some(child) = child.filter(|child| child.level + 1 == level) else {
                return Err(malformed!("{word:.40} is not the number of an earlier node of level {}", level - 1));
            };
            self.entries.push(child.start);
        }
        let found = self.entries.len();
        if found != states {
            return Err(malformed!("a node has a value for each of the {states} states, and this one has {found}"));
        }
        if self.nodes.len().is_power_of_two() {
            // The lists of nodes have just doubled, so check that there is memory for them to grow until they double
            // again.
            limits::check_room_for_rule(3 * self.nodes.len() * (size_of::<TreeNode>() + states * size_of::<u32>()))?;
        }
        let start = tree.add(level, &self.entries).ok_or_else(too_large)?;
        self.nodes.push(TreeNode { level, start });
        Ok(())
    }

    /// Returns the decision tree, after checking that it has as many nodes as `num_nodes` says and ends with its root.
    fn finish(self) -> Result<Decisions, ReadError> {
        let Some(tree) = self.tree else { return Err(malformed!("the tree has no nodes")) };
        let claimed = self.claimed_nodes.unwrap_or(0);
        if claimed != self.nodes.len() {
            return Err(malformed!("num_nodes is {claimed}, but there are {}", self.nodes.len()));
        }
        let root_level = tree.order().len();
        if self.nodes.last().is_none_or(|root| root.level != root_level) {
            return Err(malformed!("the last node is the root, and must be of level {root_level}"));
        }
        Ok(tree)
    }
}

/// Parses the lines of a rule file's `@TREE` section to a decision tree.
pub(super) fn read(lines: Lines<'_>) -> Result<Decisions, ReadError> {
    let mut parser = TreeParser::default();
    let mut last_line = None;
    for (number, line) in lines {
        parser.read_line(line).map_err(|error| error.on_line(number))?;
        last_line = Some(number);
    }
    parser.finish().map_err(|error| ReadError { line: last_line, ..error })
}
