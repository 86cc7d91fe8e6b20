// Writing the next copy of a tile, a row at a time. Both slide.wgsl and sums.wgsl use this.

#import board/atlas
#import board/range/plan

// A tile that is being written.
struct Target {
    slot: u32,
    // Its patch, and its column of texels and first row in that.
    number: u32,
    place: vec2<u32>,
    // Its columns, as bits, and its rows that are on the board.
    columns: vec4<u32>,
    rows: u32,
    // An odd number made from its position, by which it counts in the board's fingerprint.
    weight: u32,
}

// What an invocation has found in the rows that it wrote.
struct Written {
    // The squares that hold cells, and those that have changed, as in a `TileStatus`.
    occupied: u32,
    changed: u32,
    // A checksum of the cells that have changed. A sleeping tile has none, so it need not be read for a fingerprint.
    checksum: u32,
}

fn target_at(tile: u32) -> Target {
    let at = start_of(TILES) + TILE_WORDS * tile;
    let inside = pair(words[at + 3u]);
    return Target(words[at], words[at + 1u], pair(words[at + 2u]), left_of(i32(inside.x)), inside.y, words[at + 4u]);
}

// Writes a row, given where a dead cell is born and where a live one stays.
fn commit_row(tile: Target, y: u32, born: vec4<u32>, stays: vec4<u32>, written: ptr<function, Written>) {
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
        atomicAdd(&reports[work.part].tracked, 1u);
    }
    (*written).occupied |= squares(occupied, y);
    (*written).changed |= squares(changed, y);
    let sum = dot(changed, vec4(1u, 3u, 5u, 7u));
    (*written).checksum += (sum ^ (sum >> 15u)) * (2u * y + 0x846ca68bu);
}

// Notes what an invocation has written of a tile, from row `first` on.
fn close_rows(tile: Target, first: u32, written: Written) {
    atomicOr(&next_status[tile.slot].occupied, written.occupied);
    atomicOr(&next_status[tile.slot].changed, written.changed);
    if work.takes_fingerprint != 0u {
        atomicAdd(&reports[work.part].fingerprint, written.checksum * tile.weight);
    }
    if first == 0u {
        atomicAdd(&reports[work.part].stepped, plan.cost);
    }
}
