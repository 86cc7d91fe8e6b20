// A row of 160 cells, interleaved so that a word's neighbours are the words beside it, with no shifting.
//
// Cell x goes to word x mod 5, which is rotated right by its number. As 5 and 32 have no common factor, that sorting
// moves no bit within its word, so masks do it. Only the first and last word then need a rotation, by 5, to meet.

#import board/row

// Bit b must come from 2b mod 5 words further on. These are the bits in which that distance has a 1, a 2 and a 4.
const BY_ONE = 0x318c6318u;
const BY_TWO = 0xa5294a52u;
const BY_FOUR = 0x08421084u;

fn rotate_right(word: u32, by: u32) -> u32 {
    return (word >> by) | (word << (32u - by));
}

// The bits of `a` that are in a constant `mask`, and the others of `b`. Written so, it takes two of AMD's instructions.
fn merge(mask: u32, a: Row, b: Row) -> Row {
    return or_row(and_row(a, plain_row(mask)), and_row(b, plain_row(~mask)));
}

// The row with each word replaced by the word after it.
fn later(row: Row) -> Row {
    return Row(vec4(row.cells.yzw, row.halo), row.cells.x);
}

// The row with each word replaced by the word before it.
fn earlier(row: Row) -> Row {
    return Row(vec4(row.halo, row.cells.xyz), row.cells.w);
}

fn interleaved(plain: Row) -> Row {
    var row = merge(BY_ONE, later(plain), plain);
    row = merge(BY_TWO, later(later(row)), row);
    row = merge(BY_FOUR, earlier(row), row);
    // Each word now has the cells of one remainder: 0, 2, 4, 1 and 3.
    return Row(
        vec4(row.cells.x, rotate_right(row.cells.w, 1u), rotate_right(row.cells.y, 2u), rotate_right(row.halo, 3u)),
        rotate_right(row.cells.z, 4u),
    );
}

fn deinterleaved(mixed: Row) -> Row {
    var row = Row(
        vec4(mixed.cells.x, rotate_right(mixed.cells.z, 30u), rotate_right(mixed.halo, 28u), rotate_right(mixed.cells.y, 31u)),
        rotate_right(mixed.cells.w, 29u),
    );
    row = merge(BY_FOUR, later(row), row);
    row = merge(BY_TWO, earlier(earlier(row)), row);
    return merge(BY_ONE, earlier(row), row);
}
