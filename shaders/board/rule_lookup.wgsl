// A large table of many states, in which each cell is looked up. `host/look_up` has `look_up`, which asks for the cells
// in the table's own order.

#import board/row
#import board/interleave
#import host/exchange
#import host/look_up
#import host { FILLS_SPACE, PLANES, ROWS }

// For a decision tree, three words of header: the number of states, the root of the decision tree, and the byte at which
// the next states start. Then come the branches of the tree, and then the next states, a byte each.
@group(1) @binding(0) var<storage, read> table: array<u32>;
const HEADER = 3u;
const LOW_BITS = 0x01010101u;

// The words of an interleaved row, and the one to their west and to their east.
struct Line {
    row: Row,
    ends: vec2<u32>,
}

fn line_of(row: Row) -> Line {
    return Line(row, vec2(rotate_right(row.halo, 27u), rotate_right(row.cells.x, 5u)));
}

// In each word, the bits of `mask` from bit `down` on, moved to bit `up`.
fn moved(line: Line, down: u32, mask: u32, up: u32) -> Line {
    let row = Row(((line.row.cells >> vec4(down)) & vec4(mask)) << vec4(up), ((line.row.halo >> down) & mask) << up);
    return Line(row, ((line.ends >> vec2(down)) & vec2(mask)) << vec2(up));
}

fn or_line(a: Line, b: Line) -> Line {
    return Line(or_row(a.row, b.row), a.ends | b.ends);
}

fn west(line: Line) -> Row {
    return Row(vec4(line.ends.x, line.row.cells.xyz), line.row.cells.w);
}

fn middle(line: Line) -> Row {
    return line.row;
}

fn east(line: Line) -> Row {
    return Row(vec4(line.row.cells.yzw, line.row.halo), line.ends.y);
}

// `a` × `times` + `b`, word by word.
fn sum(a: Row, times: u32, b: Row) -> Row {
    return Row(a.cells * times + b.cells, a.halo * times + b.halo);
}

fn words_at(at: Row) -> Row {
    return Row(vec4(table[at.cells.x], table[at.cells.y], table[at.cells.z], table[at.cells.w]), table[at.halo]);
}

fn branches_at(at: Row) -> Row {
    return words_at(sum(at, 1u, plain_row(HEADER)));
}

// The next states at five indices, in the bytes of `table` from `start` on.
fn states_at(index: Row, start: u32) -> Row {
    let at = sum(index, 1u, plain_row(start));
    let words = words_at(Row(at.cells / 4u, at.halo / 4u));
    return and_row(Row(words.cells >> (at.cells % 4u * 8u), words.halo >> (at.halo % 4u * 8u)), plain_row(0xffu));
}

fn next_rows(rows: ptr<function, array<Row, PLANES * ROWS>>, invocation: u32, generation: u32) {
    // For each plane: the row above, the invocation's own rows, and the row below.
    var lines: array<array<Line, ROWS + 2u>, PLANES>;
    var occupied = plain_row(0u);
    @unroll for (var p = 0u; p < PLANES; p++) {
        let ends = exchange((generation * PLANES + p) % 2u, invocation, (*rows)[p * ROWS], (*rows)[p * ROWS + ROWS - 1u]);
        lines[p][0] = line_of(ends[0]);
        lines[p][ROWS + 1u] = line_of(ends[1]);
        occupied = or_row(occupied, or_row(ends[0], ends[1]));
        @unroll for (var i = 0u; i < ROWS; i++) {
            lines[p][i + 1u] = line_of((*rows)[p * ROWS + i]);
            occupied = or_row(occupied, (*rows)[p * ROWS + i]);
            (*rows)[p * ROWS + i] = plain_row(0u);
        }
    }
    let head = vec3(table[0], table[1], table[2]);
    // Each iteration takes every eighth cell, with its state in a byte. Empty space is skipped if it stays empty.
    for (var bit = select(8u, 0u, FILLS_SPACE || any((occupied.cells | vec4(occupied.halo)) != vec4(0u))); bit < 8u; bit++) {
        var states = array<Line, ROWS + 2u>();
        @unroll for (var p = 0u; p < PLANES; p++) {
            states[0] = or_line(states[0], moved(lines[p][0], bit, LOW_BITS, p));
            states[1] = or_line(states[1], moved(lines[p][1], bit, LOW_BITS, p));
            @unroll for (var i = 0u; i < ROWS; i++) {
                states[i + 2u] = or_line(states[i + 2u], moved(lines[p][i + 2u], bit, LOW_BITS, p));
            }
        }
        var next = array<Row, ROWS>();
        for (var byte = 0u; byte < 32u; byte += 8u) {
            @unroll for (var i = 0u; i < ROWS; i++) {
                let found = look_up(head, moved(states[i], byte, 0xffu, 0u), moved(states[i + 1u], byte, 0xffu, 0u), moved(states[i + 2u], byte, 0xffu, 0u));
                next[i] = or_row(next[i], Row(found.cells << vec4(byte), found.halo << byte));
            }
        }
        @unroll for (var p = 0u; p < PLANES; p++) {
            @unroll for (var i = 0u; i < ROWS; i++) {
                (*rows)[p * ROWS + i] = or_row((*rows)[p * ROWS + i], moved(Line(next[i], vec2(0u)), p, LOW_BITS, bit).row);
            }
        }
    }
}
