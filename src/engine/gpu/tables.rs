//! What the kernel for a large table needs: the WGSL that reads cells in the table's order, and the table's bytes.
//!
//! Only the method and the order of neighbours are compiled in. The rest is data, so one kernel serves many rules.

use glidefield_circuit::{LookupRule, TreeLookup};

/// The words of a table's header, as in `rule_lookup.wgsl`.
const HEADER: usize = 3;

/// The most 64-bit words in a row of a table's transitions that a software adapter can search. It ends a shader's loops
/// after 65,535 turns in all, and a generation makes 64 searches, with two turns for each word.
const MOST_WORDS_IN_SOFTWARE: usize = 500;

/// The WGSL for the states of the cell number `at` of the 3 × 3 neighbourhood, in reading order.
fn cell(at: usize) -> String {
    format!("{}({})", ["west", "middle", "east"][at % 3], ["above", "own", "below"][at / 3])
}

/// Generates the WGSL function `look_up` for `rule_lookup.wgsl`, which finds cells' next states by indexing a flat
/// table, or walking a decision tree, with the states of their neighbours.
pub(super) fn look_up(lookup: &TreeLookup) -> String {
    // In the generated WGSL, `head` is the lookup table's header: the number of states, the tree's root, and the offset
    // of the next states.
    let mut cells = lookup.tree.order().iter().copied().map(cell);
    let first = cells.next().unwrap_or_default();
    let index = if lookup.is_flat() {
        cells.fold(first, |index, cell| format!("sum({index}, head.x, {cell})"))
    } else {
        let root = format!("sum(plain_row(head.y), 1u, {first})");
        cells.fold(root, |node, cell| format!("sum(branches_at({node}), 1u, {cell})"))
    };
    format!(
        "fn look_up(head: vec3<u32>, above: Line, own: Line, below: Line) -> Row {{\n    return states_at({index}, head.z);\n}}\n"
    )
}

/// Generates the WGSL function `cells_of` for `rule_match.wgsl`, which lists the states of the cells in `order`.
pub(super) fn cells_of(order: &[usize]) -> String {
    let cells: Vec<String> = order.iter().copied().map(cell).collect();
    let head = format!("fn cells_of(above: Line, own: Line, below: Line) -> array<Row, {}>", cells.len());
    format!("{head} {{\n    return array({});\n}}\n", cells.join(", "))
}

/// Whether a software adapter would cut the search of `lookup` short, and so give wrong cells.
pub(super) fn is_too_long_for_software(lookup: &LookupRule) -> bool {
    matches!(lookup, LookupRule::Transitions(matcher) if matcher.words > MOST_WORDS_IN_SOFTWARE)
}

/// Serialises a lookup rule for the `table` buffer, as `rule_lookup.wgsl` and `rule_match.wgsl` describe it: a header,
/// a tree's branches or a matrix of transitions, and then next states. It is padded to a multiple of 4 bytes.
pub(super) fn bytes(lookup: &LookupRule) -> Vec<u8> {
    // The header's second word is a tree's root, or the 32-bit words in a row of a matrix.
    let laid_out = |states: usize, root_or_width: u32, body: &[u8], next_states: &[u8]| {
        let head: [u32; HEADER] = [states as u32, root_or_width, (4 * HEADER + body.len()) as u32];
        let mut bytes = [bytemuck::cast_slice(&head), body, next_states].concat();
        bytes.resize(bytes.len().next_multiple_of(4), 0);
        bytes
    };
    match lookup {
        LookupRule::Tree(lookup) => {
            let branches = if lookup.is_flat() { &[] } else { lookup.tree.branches() };
            laid_out(lookup.tree.states(), lookup.tree.root(), bytemuck::cast_slice(branches), &lookup.next_states())
        }
        LookupRule::Transitions(matcher) => {
            laid_out(matcher.states, 2 * matcher.words as u32, bytemuck::cast_slice(&matcher.rows), &matcher.results)
        }
    }
}
