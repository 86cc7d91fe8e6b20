// Changes tiles, or copies them out. A workgroup takes one job, and an invocation one row.
//
// A texture cannot be read and written at once, so `change` writes the other copy and `settle`, bound the other way
// round, copies it back.

#import board/atlas

const SET = 0u;
const UNSET = 1u;
const FLIP = 2u;
// Replaces `area` by a soup. One of density 0 clears it.
const FILL = 3u;

struct EditJob {
    // The first column and row, and the last.
    area: vec4<i32>,
    slot: u32,
    action: u32,
    // The tile's corner within the soup: its word, its bit in that word, and its row.
    word: u32,
    bit: u32,
    row: u32,
    // The soup's density, in units of 2^−24, and its seed.
    threshold: u32,
    keys: vec2<u32>,
}

@group(1) @binding(0) var<storage, read> jobs: array<EditJob>;
// A slot's worth of rows for each job: the brush, or the copy.
@group(1) @binding(1) var<storage, read_write> rows: array<vec4<u32>>;

// This and `soup_word` are the twins of those in `src/model/soup.rs`.
fn mix_bits(input: u32) -> u32 {
    var value = (input ^ (input >> 16u)) * 0x7feb352du;
    value = (value ^ (value >> 15u)) * 0x846ca68bu;
    return value ^ (value >> 16u);
}

fn soup_word(job: EditJob, word: u32, row: u32) -> u32 {
    let spot = mix_bits(mix_bits((job.word + word) ^ job.keys.x) + row);
    var cells = select(0u, ALL, job.threshold >= 1u << 24u);
    for (var digit = countTrailingZeros(job.threshold); digit < 24u; digit++) {
        let noise = mix_bits(spot ^ (row + digit * 0x9e3779b9u));
        cells = select(cells & noise, cells | noise, ((job.threshold >> digit) & 1u) == 1u);
    }
    return cells;
}

fn soup_row(job: EditJob, y: u32) -> vec4<u32> {
    let row = mix_bits((job.row + y) ^ job.keys.y);
    let words = vec4(soup_word(job, 0u, row), soup_word(job, 1u, row), soup_word(job, 2u, row), soup_word(job, 3u, row));
    return (words >> vec4(job.bit)) | ((vec4(words.yzw, soup_word(job, 4u, row)) << vec4(1u)) << vec4(31u - job.bit));
}

fn place(slot: u32, plane: u32, y: u32) -> vec2<u32> {
    return texel(corner(slot * work.planes + plane), y);
}

fn row_of(job: u32, plane: u32, y: u32) -> u32 {
    return (job * work.planes + plane) * TILE_ROWS + y;
}

// Writes the edited tile to the other copy, and marks all of it as changed.
@compute @workgroup_size(TILE_ROWS)
fn change(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_index) y: u32) {
    sign_report(group.x | y);
    let job = jobs[group.x];
    // The cells that are not in state 0, and those that the job covers.
    var occupied = vec4(0u);
    var covered = vec4(0u);
    for (var plane = 0u; plane < work.planes; plane++) {
        occupied |= textureLoad(board, place(job.slot, plane, y), 0);
        if job.action != FILL {
            covered |= rows[row_of(group.x, plane, y)];
        } else if i32(y) >= job.area.y && i32(y) <= job.area.w {
            covered = left_of(job.area.z + 1) & ~left_of(job.area.x);
        }
    }
    for (var plane = 0u; plane < work.planes; plane++) {
        var cells = textureLoad(board, place(job.slot, plane, y), 0) & ~covered;
        if job.action == SET || job.action == FLIP {
            cells |= rows[row_of(group.x, plane, y)] & select(vec4(ALL), ~occupied, job.action == FLIP);
        } else if job.action == FILL && plane == 0u {
            cells |= soup_row(job, y) & covered;
        }
        textureStore(next_board, place(job.slot, plane, y), cells);
    }
    if y == 0u {
        atomicStore(&status[job.slot].occupied, 0u);
        atomicStore(&status[job.slot].changed, ALL);
    }
}

// Copies the edited tile back, and notes which of its squares are occupied.
@compute @workgroup_size(TILE_ROWS)
fn settle(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_index) y: u32) {
    sign_report(group.x | y);
    let slot = jobs[group.x].slot;
    var occupied = 0u;
    for (var plane = 0u; plane < work.planes; plane++) {
        let cells = textureLoad(board, place(slot, plane, y), 0);
        textureStore(next_board, place(slot, plane, y), cells);
        occupied |= squares(cells, y);
    }
    if (occupied & ~atomicLoad(&next_status[slot].occupied)) != 0u {
        atomicOr(&next_status[slot].occupied, occupied);
    }
}

// Copies a tile into `rows`, for the host to read back.
@compute @workgroup_size(TILE_ROWS)
fn copy_out(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_index) y: u32) {
    sign_report(group.x | y);
    for (var plane = 0u; plane < work.planes; plane++) {
        rows[row_of(group.x, plane, y)] = textureLoad(board, place(jobs[group.x].slot, plane, y), 0);
    }
}
