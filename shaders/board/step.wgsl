// One pass: up to 16 generations of each awake tile, in registers.
//
// LANES invocations share a tile's window of 160 × 288 cells, ROWS consecutive rows each. For each generation they
// trade their first and last rows, and touch no other memory. A row is a ring of five words, with both halos in the
// fifth, so the tile's own cells need no shifting:
//
//     cells.x  cells.y  cells.z  cells.w  halo
//     0 … 31   32 … 63  64 … 95  96 … 127 128 … 143, −16 … −1
//
// While it is stepped, a row is woven as in `weave.wgsl`.
//
// Errors creep in from the window's rim by one cell a generation, and never reach the tile.
//
// The host puts the shape's constants, an exchange and a `next_row` in front. It also unrolls each loop over `i`,
// because an array stays in registers only if all its indices are constant.

const ROWS = WINDOW_ROWS / LANES;

struct Queue {
    groups: vec3<u32>,
    length: u32,
}

@group(1) @binding(0) var<storage, read> queues: array<Queue>;
@group(1) @binding(1) var<storage, read_write> tracked: atomic<u32>;

struct Row {
    cells: vec4<u32>,
    halo: u32,
}

// What a row gives to the rule: the cells to the west, itself and those to the east; or, if SUMS, the low bit of their
// sum, itself and the high bit.
struct Parts {
    first: Row,
    middle: Row,
    last: Row,
}

fn choose(when: u32, set_: u32, unset: u32) -> u32 {
    return (when & (set_ ^ unset)) ^ unset;
}

fn choose_row(when: Row, set_: Row, unset: Row) -> Row {
    return Row((when.cells & (set_.cells ^ unset.cells)) ^ unset.cells, choose(when.halo, set_.halo, unset.halo));
}

fn and_row(a: Row, b: Row) -> Row {
    return Row(a.cells & b.cells, a.halo & b.halo);
}

fn xor_row(a: Row, b: Row) -> Row {
    return Row(a.cells ^ b.cells, a.halo ^ b.halo);
}

fn plain_row(word: u32) -> Row {
    return Row(vec4(word), word);
}

fn summed(cells: Parts) -> Parts {
    let differ = xor_row(cells.first, cells.last);
    let both = and_row(cells.first, cells.last);
    let carried = and_row(differ, cells.middle);
    return Parts(xor_row(differ, cells.middle), cells.middle, Row(both.cells | carried.cells, both.halo | carried.halo));
}

// Of a woven row.
fn parts(row: Row) -> Parts {
    let west = Row(vec4(rotate_right(row.halo, 27u), row.cells.xyz), row.cells.w);
    let east = Row(vec4(row.cells.yzw, row.halo), rotate_right(row.cells.x, 5u));
    if SUMS {
        return summed(Parts(west, row, east));
    }
    return Parts(west, row, east);
}

// The board's columns within a tile's window.
fn inside_columns(inside: vec4<i32>) -> Row {
    let halo = (left_of(inside.z - 127).x & 0xffffu) | (~left_of(inside.x + 32).x & 0xffff0000u);
    return Row(left_of(inside.z + 1), halo);
}

// Of the corners to the north, in the middle and to the south, the one that holds a row of the window.
fn holder(row: i32, north: vec2<u32>, middle: vec2<u32>, south: vec2<u32>) -> vec2<u32> {
    return texel(select(select(middle, south, row >= i32(TILE_ROWS)), north, row < 0), u32(row) % TILE_ROWS);
}

@compute @workgroup_size(LANES * TILES_A_GROUP)
fn main(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_index) invocation: u32) {
    let entry = group.x * TILES_A_GROUP + invocation / LANES;
    // Spare invocations in the last group step slot 0, to keep the exchange uniform, and store nothing.
    var slot = 0u;
    if entry < queues[work.queue + u32(SPECIAL_TILES)].length {
        slot = awake[select(entry, arrayLength(&awake) - 1u - entry, SPECIAL_TILES)];
    }
    let tile = tiles[slot];
    let own = corner(slot);
    let top = i32(invocation % LANES * ROWS) - i32(HALO);

    var rows: array<Row, ROWS>;
    for (var i = 0u; i < ROWS; i++) {
        let y = top + i32(i);
        let west = textureLoad(board, holder(y, corner(tile.around[0]), corner(tile.around[3]), corner(tile.around[5])), 0);
        let east = textureLoad(board, holder(y, corner(tile.around[2]), corner(tile.around[4]), corner(tile.around[7])), 0);
        let cells = textureLoad(board, holder(y, corner(tile.around[1]), own, corner(tile.around[6])), 0);
        var row = Row(cells, choose(0xffffu, east.x, west.w));
        if SPECIAL_TILES {
            let at = (tile.seam * WINDOW_ROWS + u32(y + i32(HALO))) * 5u;
            row.cells |= vec4(atomicLoad(&seams[at]), atomicLoad(&seams[at + 1u]), atomicLoad(&seams[at + 2u]), atomicLoad(&seams[at + 3u]));
            row.halo |= atomicLoad(&seams[at + 4u]);
        }
        rows[i] = woven(xor_row(row, plain_row(work.rule.background.x)));
    }

    let columns = woven(inside_columns(tile.inside));
    let tracked_cell = woven(Row(work.tracked_cell, 0u));
    var times_live = 0u;
    for (var generation = 0u; generation < work.generations; generation++) {
        if SPECIAL_TILES {
            let border = plain_row(0u - ((work.rule.border >> generation) & 1u));
            let open = select(ALL, 0u, work.walled != 0u);
            for (var i = 0u; i < ROWS; i++) {
                let within = select(0u, ALL, top + i32(i) >= tile.inside.y && top + i32(i) <= tile.inside.w);
                rows[i] = choose_row(Row((columns.cells & vec4(within)) | vec4(open), (columns.halo & within) | open), rows[i], border);
            }
        }

        let first = parts(rows[0]);
        let last = parts(rows[ROWS - 1u]);
        var above: Parts;
        var beyond: Parts;
        if SUMS {
            let low = exchange(0u, invocation, first.first, last.first);
            let high = exchange(1u, invocation, first.last, last.last);
            above = Parts(low[0], low[0], high[0]);
            beyond = Parts(low[1], low[1], high[1]);
        } else {
            let cells = exchange(generation % 2u, invocation, first.middle, last.middle);
            above = parts(cells[0]);
            beyond = parts(cells[1]);
        }
        var current = first;
        for (var i = 0u; i < ROWS; i++) {
            var below = beyond;
            if i + 2u == ROWS {
                below = last;
            } else if i + 2u < ROWS {
                below = parts(rows[(i + 1u) % ROWS]);
            }
            // Sums commute, and in this order two rows share the half of each adder that takes those two.
            if SUMS && i % 2u == 0u {
                rows[i] = next_row(below, current, above);
            } else {
                rows[i] = next_row(above, current, below);
            }
            above = current;
            current = below;
        }

        if SPECIAL_TILES {
            var row = plain_row(0u);
            for (var i = 0u; i < ROWS; i++) {
                let here = top + i32(i) == i32(work.tracked_row);
                row = Row(select(row.cells, rows[i].cells, here), select(row.halo, rows[i].halo, here));
            }
            row = and_row(row, tracked_cell);
            times_live += u32(any((row.cells | vec4(row.halo)) != vec4(0u)));
        }
    }

    var occupied = 0u;
    var changed = 0u;
    for (var i = 0u; i < ROWS; i++) {
        let y = u32(top + i32(i));
        var cells = unwoven(rows[i]).cells ^ vec4(work.rule.background.y);
        if SPECIAL_TILES {
            cells &= select(vec4(0u), left_of(tile.inside.z + 1), i32(y) <= tile.inside.w);
        }
        if y < TILE_ROWS && slot != 0u {
            occupied |= squares(cells, y);
            changed |= squares(cells ^ textureLoad(board, texel(own, y), 0), y);
            textureStore(next_board, texel(own, y), cells);
        }
    }
    if (occupied | changed) != 0u {
        atomicOr(&next_status[slot].occupied, occupied);
        atomicOr(&next_status[slot].changed, changed);
    }
    if SPECIAL_TILES && slot == work.tracked_slot && times_live != 0u {
        atomicAdd(&tracked, times_live);
    }
}
