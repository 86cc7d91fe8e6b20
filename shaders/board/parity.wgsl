// The parity of the cells that an invocation holds, for rules that heed it. Each result has a bit for each cell.

#import board/atlas
#import board/row
#import board/interleave
#import host { LANES, ROWS }

// The odd columns of an interleaved row.
fn odd_columns() -> Row {
    return interleaved(plain_row(0xaaaaaaaau >> work.odd_column));
}

// All ones if the row is odd that lies `row` rows below the one above the invocation's own. The halo is of even height.
fn odd_row(invocation: u32, row: u32) -> u32 {
    return 0u - (invocation % LANES * ROWS + row + 1u + work.odd_row) % 2u;
}

// All ones if the generation that is number `generation` of the pass is odd.
fn odd_generation(generation: u32) -> u32 {
    return 0u - (generation + work.odd_generation) % 2u;
}
