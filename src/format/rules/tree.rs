//! `@TREE`: a decision tree, a node a line.

use glidefield_model::Rule;
use glidefield_model::rule::Decisions;

use super::compile::too_large;
use super::file::{Lines, number, words};
use crate::error::ReadError;
use crate::limits;

const KEYS: [&str; 3] = ["num_states", "num_neighbors", "num_nodes"];

pub(super) fn read(lines: Lines<'_>) -> Result<Decisions, ReadError> {
    let (mut header, mut tree, mut last) = ([None; 3], None, None);
    // The level of each node, and where it starts.
    let (mut nodes, mut entries) = (Vec::<(usize, u32)>::new(), Vec::new());
    let mut read_line = |line: &str| {
        let mut words = words(line, &['=', ',', ':']);
        let Some(first) = words.next() else { return Ok(()) };
        if let Some(key) = KEYS.iter().position(|key| key.eq_ignore_ascii_case(first)).filter(|_| tree.is_none()) {
            let range = [2..=Rule::MOST_STATES, 4..=8, 1..=Decisions::MOST_ENTRIES][key].clone();
            header[key] = Some(number(words.next().unwrap_or_default(), range, KEYS[key])?);
            return if matches!(header[1], Some(5..8)) {
                Err(ReadError::malformed("num_neighbors is 4 or 8"))
            } else {
                Ok(())
            };
        }
        let [Some(states), Some(neighbours), Some(_)] = header else {
            return Err(ReadError::malformed("expected num_states=, num_neighbors= and num_nodes= before the nodes"));
        };
        let order = || if neighbours == 4 { vec![1, 3, 5, 7, 4] } else { vec![0, 2, 6, 8, 1, 3, 5, 7, 4] };
        let (tree, level) = (
            tree.get_or_insert_with(|| Decisions::new(states, order())),
            number(first, 1..=neighbours + 1, "a level")?,
        );
        entries.clear();
        for word in words {
            let child =
                || word.parse().ok().and_then(|child: usize| nodes.get(child)).filter(|child| child.0 + 1 == level);
            let stray = || {
                ReadError::malformed(format!("{word:.40} is not the number of an earlier node of level {}", level - 1))
            };
            entries.push(if level == 1 {
                number(word, 0..=states - 1, "a state")? as u32
            } else {
                child().ok_or_else(stray)?.1
            });
        }
        if entries.len() != states {
            return Err(ReadError::malformed(format!(
                "a node has a value for each of the {states} states, and this one has {}",
                entries.len()
            )));
        }
        if nodes.len().is_power_of_two() {
            // The lists have doubled, and may do so twice more before they are next measured.
            limits::check_room_for_rule(3 * nodes.len() * (size_of::<(usize, u32)>() + states * size_of::<u32>()))?;
        }
        nodes.push((level, tree.add(level, &entries).ok_or_else(too_large)?));
        Ok(())
    };
    for (number, line) in lines {
        read_line(line).map_err(|error| error.on_line(number))?;
        last = Some(number);
    }
    let mistake = match (tree, header[2].unwrap_or(0)) {
        (None, _) => "the tree has no nodes".into(),
        (_, claimed) if claimed != nodes.len() => format!("num_nodes is {claimed}, but there are {}", nodes.len()),
        (Some(tree), _) if nodes.last().is_some_and(|root| root.0 == tree.order().len()) => return Ok(tree),
        (Some(tree), _) => format!("the last node is the root, and must be of level {}", tree.order().len()),
    };
    Err(ReadError { line: last, ..ReadError::malformed(mistake) })
}
