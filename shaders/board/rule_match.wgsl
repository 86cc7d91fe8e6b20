// `look_up` for a table that is kept as its transitions: a matrix of bits, which `matcher.rs` in the circuit crate
// explains. `table` has a header of the number of states, the words in a row of the matrix, and the byte at which the
// columns' results start. Then come the matrix and the results.
//
// `host/cells` has `cells_of`, which lists a cell and its neighbours in the table's order.

#import board/atlas
#import board/row
#import board/rule_lookup
#import host/cells
#import host { ANY_ORDER, IN_ORDER, NEIGHBOURS }

// A word of the matrix for each of the five rows in `rows`.
fn matrix_at(rows: Row, head: vec3<u32>, word: u32) -> Row {
    return words_at(sum(rows, head.y, plain_row(HEADER + word)));
}

// The lowest of the `matching` columns of `word`, or `column` if a lower one has already matched. `column` is
// ALL until one has.
fn first_match(column: Row, matching: Row, word: u32) -> Row {
    let cells = select(vec4(ALL), firstTrailingBit(matching.cells) + 32u * word, matching.cells != vec4(0u));
    let halo = select(ALL, firstTrailingBit(matching.halo) + 32u * word, matching.halo != 0u);
    return Row(min(column.cells, cells), min(column.halo, halo));
}

// The next states of five cells. All five go through one loop, since a software adapter ends a shader's loops after
// 65,535 turns in all.
fn look_up(head: vec3<u32>, above: Line, own: Line, below: Line) -> Row {
    let cells = cells_of(above, own, below);
    var column = plain_row(ALL);
    var carry = plain_row(0u);
    for (var word = 0u; word < head.y && any(max(column.cells, vec4(column.halo)) == vec4(ALL)); word++) {
        var matching = matrix_at(cells[0], head, word);
        @if(ANY_ORDER) {
            var ones = matrix_at(plain_row(2u * head.x), head, word);
            var twos = matrix_at(plain_row(2u * head.x + 1u), head, word);
            var fours = matrix_at(plain_row(2u * head.x + 2u), head, word);
            var met = plain_row(0u);
            @unroll for (var i = 0u; i < NEIGHBOURS; i++) {
                let one = matrix_at(sum(cells[i + 1u], 1u, plain_row(head.x)), head, word);
                let two = and_row(ones, one);
                let four = and_row(twos, two);
                met = or_row(met, and_row(fours, four));
                ones = xor_row(ones, one);
                twos = xor_row(twos, two);
                fours = xor_row(fours, four);
            }
            // A carry only ever enters a transition part way through, so it never meets a start.
            let total = sum(met, 1u, or_row(matrix_at(plain_row(2u * head.x + 3u), head, word), carry));
            carry = Row(vec4<u32>(total.cells < met.cells), u32(total.halo < met.halo));
            matching = and_row(matching, total);
        }
        @if(IN_ORDER) {
            @unroll for (var i = 0u; i < NEIGHBOURS; i++) {
                matching = and_row(matching, matrix_at(sum(cells[i + 1u], 1u, plain_row((i + 1u) * head.x)), head, word));
            }
        }
        column = first_match(column, matching, word);
    }
    let is_found = Row(select(vec4(0u), vec4(ALL), column.cells != vec4(ALL)), select(0u, ALL, column.halo != ALL));
    return choose_row(is_found, states_at(and_row(column, is_found), head.z), cells[0]);
}
