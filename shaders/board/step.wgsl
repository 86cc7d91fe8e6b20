// One pass: up to 16 generations of each awake tile, in registers.
//
// Reading and writing the board for every generation would be bound by memory. So this is temporal blocking with
// overlapped tiles: a tile is loaded once with a halo of 16 cells on each side, stepped several times, and stored once.
// The tile and its halo are its window. Errors creep in from the window's rim by one cell a generation, and so never
// reach the tile. The rule is bit-sliced: each operation acts on words of 32 cells.
//
// LANES invocations share a window of 160 × 288 cells, ROWS consecutive rows each. For each generation they exchange
// their first and last rows, and touch no other memory. A row is a ring of five words, with both halos in the fifth, so
// the tile's own cells need no shifting:
//
//     cells.x  cells.y  cells.z  cells.w  halo
//     0 … 31   32 … 63  64 … 95  96 … 127 128 … 143, −16 … −1
//
// `rows` holds ROWS such rows for each of the PLANES bits of a state. A cell is live if one of the first LIVE_PLANES is
// set. While it is stepped, a row is interleaved as in `interleave.wgsl`.
//
// `host/rule` has `next_rows`, which is one generation. `host/exchange` has `main`, and the way to exchange rows. Loops
// over `j` are unrolled only if the rows are few enough for registers, so they use an array of their own, `staged`.

#import board/atlas
#import board/row
#import board/interleave
#import host/exchange
#import host/rule
#import host { LANES, LIVE_PLANES, PLANES, ROWS, ROWS_FIT_IN_REGISTERS, SPECIAL_TILES, TILES_A_GROUP }

// The board's columns within a tile's window.
fn inside_columns(inside: vec4<i32>) -> Row {
    let halo = (left_of(inside.z - 127).x & 0xffffu) | (~left_of(inside.x + 32).x & 0xffff0000u);
    return Row(left_of(inside.z + 1), halo);
}

// Where the rows of a window, from `top` on, lie in one column of tiles: the texel that row `top` has, or would have,
// in the tile that holds the first of an invocation's rows; and the same for the tile that holds the last.
fn column(top: i32, plane: u32, north: u32, middle: u32, south: u32) -> vec4<u32> {
    let passes = top + i32(ROWS) > i32(TILE_ROWS);
    let first = corner(select(select(middle, south, top >= i32(TILE_ROWS)), north, top < 0) * PLANES + plane);
    let last = corner(select(select(middle, south, passes), north, top + i32(ROWS) <= 0) * PLANES + plane);
    return vec4(texel(first, u32(top) % TILE_ROWS), texel(last, u32(top + i32(ROWS) - 1) % TILE_ROWS + 1u - ROWS));
}

// Row `i` of the invocation's rows, from the tiles that `column` has found.
fn load(column: vec4<u32>, top: i32, i: u32) -> vec4<u32> {
    return textureLoad(board, texel(select(column.xy, column.zw, u32(top) % TILE_ROWS >= TILE_ROWS - i), i), 0);
}

// Loads, steps and stores this invocation's rows of one awake tile, and notes the tile's new status.
fn step_tiles(group: u32, invocation: u32) {
    let entry = group * TILES_A_GROUP + invocation / LANES;
    // Spare invocations in the last group step slot 0, to keep the exchange uniform, and store nothing.
    var slot = 0u;
    if entry < atomicLoad(&reports[work.part].awake[u32(SPECIAL_TILES)]) {
        slot = awake[select(entry, arrayLength(&awake) - 1u - entry, SPECIAL_TILES)];
    }
    let tile = tiles[slot];
    let top = i32(invocation % LANES * ROWS) - i32(HALO);
    let background = work.rule.background;
    var staged: array<Row, PLANES * ROWS>;
    @unroll for (var p = 0u; p < PLANES; p++) {
        let west = column(top, p, tile.around[0], tile.around[3], tile.around[5]);
        let middle = column(top, p, tile.around[1], slot, tile.around[6]);
        let east = column(top, p, tile.around[2], tile.around[4], tile.around[7]);
        @unroll(ROWS_FIT_IN_REGISTERS) for (var j = 0u; j < ROWS; j++) {
            let y = top + i32(j);
            var row = Row(load(middle, top, j), (load(east, top, j).x & 0xffffu) | (load(west, top, j).w & 0xffff0000u));
            @if(SPECIAL_TILES) {
                let at = ((tile.seam * PLANES + p) * WINDOW_ROWS + u32(y + i32(HALO))) * 5u;
                row.cells |= vec4(atomicLoad(&seams[at]), atomicLoad(&seams[at + 1u]), atomicLoad(&seams[at + 2u]), atomicLoad(&seams[at + 3u]));
                row.halo |= atomicLoad(&seams[at + 4u]);
            }
            staged[p * ROWS + j] = interleaved(xor_row(row, plain_row(background.x)));
        }
    }

    var rows = staged;
    let columns = interleaved(inside_columns(tile.inside));
    let tracked_cell = interleaved(Row(work.tracked_cell, 0u));
    var times_live = 0u;
    for (var generation = 0u; generation < work.generations; generation++) {
        @if(SPECIAL_TILES) if work.walled != 0u {
            let border = plain_row(0u - ((work.rule.border >> generation) & 1u));
            @unroll for (var i = 0u; i < ROWS; i++) {
                let within = select(0u, ALL, top + i32(i) >= tile.inside.y && top + i32(i) <= tile.inside.w);
                let inside = and_row(columns, plain_row(within));
                @unroll for (var p = 0u; p < PLANES; p++) {
                    rows[p * ROWS + i] = choose_row(inside, rows[p * ROWS + i], and_row(border, plain_row(select(0u, ALL, p == 0u))));
                }
            }
        }

        next_rows(&rows, invocation, generation);
        @if(SPECIAL_TILES) if work.tracked_slot != 0u {
            var row = plain_row(0u);
            @unroll for (var i = 0u; i < ROWS; i++) {
                let here = top + i32(i) == i32(work.tracked_row);
                @unroll for (var p = 0u; p < PLANES; p++) {
                    row = or_row(row, and_row(rows[p * ROWS + i], plain_row(select(0u, ALL, here && p < LIVE_PLANES))));
                }
            }
            row = and_row(row, tracked_cell);
            times_live += u32(any((row.cells | vec4(row.halo)) != vec4(0u)));
        }
    }

    var occupied = 0u;
    var changed = 0u;
    var sum = 0u;
    // The cells, and the changes, of the rows that have yet to be added to `occupied` and `changed`.
    var any_cells = vec4(0u);
    var any_changes = vec4(0u);
    staged = rows;
    @unroll for (var p = 0u; p < PLANES; p++) {
        let own = corner(slot * PLANES + p);
        @unroll(ROWS_FIT_IN_REGISTERS) for (var j = 0u; j < ROWS; j++) {
            let y = u32(top + i32(j));
            var cells = deinterleaved(staged[p * ROWS + j]).cells ^ vec4(background.y);
            @if(SPECIAL_TILES) {
                cells &= select(vec4(0u), left_of(tile.inside.z + 1), i32(y) <= tile.inside.w);
            }
            if y < TILE_ROWS && slot != 0u {
                any_cells |= cells;
                any_changes |= cells ^ textureLoad(board, texel(own, y), 0);
                sum += sum << 5u;
                sum += dot(cells, vec4(1u, 2u, 4u, 8u));
                textureStore(next_board, texel(own, y), cells);
            }
            // Nine rows lie in at most two rows of squares, and are noted in both.
            if j % 9u == 8u || j + 1u == ROWS {
                let ends = vec2<u32>(clamp(top + vec2(i32(j / 9u * 9u), i32(j)), vec2(0), vec2(i32(TILE_ROWS) - 1)));
                occupied |= squares(any_cells, ends.x) | squares(any_cells, ends.y);
                changed |= squares(any_changes, ends.x) | squares(any_changes, ends.y);
                any_cells = vec4(0u);
                any_changes = vec4(0u);
            }
        }
    }
    if (occupied | changed) != 0u {
        atomicOr(&next_status[slot].occupied, occupied);
        atomicOr(&next_status[slot].changed, changed);
        atomicAdd(&next_status[slot].sum, (sum ^ (sum >> 15u)) * (2u * (invocation % LANES) + 0x846ca68bu));
    }
    if slot != 0u && invocation % LANES == 0u {
        atomicAdd(&reports[work.part].stepped, 1u);
    }
    @if(SPECIAL_TILES) if slot == work.tracked_slot && times_live != 0u {
        atomicAdd(&reports[work.part].tracked, times_live);
    }
}
