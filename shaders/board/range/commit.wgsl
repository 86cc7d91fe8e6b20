// Writing the next copy of a tile, a row at a time. It is put in front of both ways of counting.

struct Target {
    slot: u32,
    // Its patch, and its column of texels and first row in that.
    number: u32,
    place: vec2<u32>,
    // Its columns, as bits, and its rows that are on the board.
    columns: vec4<u32>,
    rows: u32,
}

fn target_at(tile: u32) -> Target {
    let at = start_of(TILES) + 4u * tile;
    let inside = pair(words[at + 3u]);
    return Target(words[at], words[at + 1u], pair(words[at + 2u]), left_of(i32(inside.x)), inside.y);
}

// Writes a row, given where a dead cell is born and where a live one stays. Returns the row's squares that are occupied,
// and those that have changed.
fn commit_row(tile: Target, y: u32, born: vec4<u32>, stays: vec4<u32>) -> vec2<u32> {
    var live = vec4(ALL);
    var dead = vec4(ALL);
    var last = vec4(ALL);
    for (var plane = 0u; plane < work.planes; plane++) {
        let old = textureLoad(board, texel(corner(tile.slot * work.planes + plane), y), 0);
        live &= select(~old, old, plane == 0u);
        dead &= ~old;
        last &= select(~old, old, ((plan.states - 1u) >> plane & 1u) == 1u);
    }
    let before = vec4(work.rule.background.x);
    let after = vec4(work.rule.background.y);
    // Each cell that does not stay as it is goes up a state. With two states, that flips it.
    var carry = (((live ^ before) & stays) | (~(live ^ before) & born)) ^ after ^ live;
    var kept = select(vec4(0u), tile.columns, y < tile.rows);
    if plan.states > 2u {
        carry = ~((live & stays) | (dead & ~born));
        kept &= ~last;
    }
    var occupied = vec4(0u);
    var changed = vec4(0u);
    for (var plane = 0u; plane < work.planes; plane++) {
        let row = texel(corner(tile.slot * work.planes + plane), y);
        let old = textureLoad(board, row, 0);
        let cells = (old ^ carry) & kept;
        textureStore(next_board, row, cells);
        carry &= old;
        occupied |= cells;
        changed |= cells ^ old;
    }
    let is_tracked = tile.slot == work.tracked_slot && y == work.tracked_row;
    if is_tracked && any(((occupied ^ after) & work.tracked_cell) != vec4(0u)) {
        atomicAdd(&receipts[work.part].tracked, 1u);
    }
    return vec2(squares(occupied, y), squares(changed, y));
}

// Notes the squares of some rows that have been written, from row `first` on.
fn close_rows(tile: Target, first: u32, marks: vec2<u32>) {
    atomicOr(&next_status[tile.slot].occupied, marks.x);
    atomicOr(&next_status[tile.slot].changed, marks.y);
    if first == 0u {
        atomicAdd(&receipts[work.part].stepped, plan.cost);
    }
}
