// Changes tiles, or copies them out. A workgroup takes one job, and an invocation one row.
//
// A texture cannot be read and written at once, so `change` writes the other copy and `settle`, bound the other way
// round, copies it back.

const SET = 0u;
const UNSET = 1u;
const FLIP = 2u;
// Replaces `area` by a soup. One of density 0 clears it.
const FILL = 3u;

struct Job {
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

@group(1) @binding(0) var<storage, read> jobs: array<Job>;
// A tile's worth of rows for each job: the brush, or the copy.
@group(1) @binding(1) var<storage, read_write> rows: array<vec4<u32>>;

// This and `soup_word` are the twins of those in `src/model/soup.rs`.
fn mix_bits(input: u32) -> u32 {
    var value = (input ^ (input >> 16u)) * 0x7feb352du;
    value = (value ^ (value >> 15u)) * 0x846ca68bu;
    return value ^ (value >> 16u);
}

fn soup_word(job: Job, word: u32, row: u32) -> u32 {
    let place = mix_bits(mix_bits((job.word + word) ^ job.keys.x) + row);
    var cells = select(0u, ALL, job.threshold >= 1u << 24u);
    for (var digit = countTrailingZeros(job.threshold); digit < 24u; digit++) {
        let noise = mix_bits(place ^ (row + digit * 0x9e3779b9u));
        cells = select(cells & noise, cells | noise, ((job.threshold >> digit) & 1u) == 1u);
    }
    return cells;
}

fn soup_row(job: Job, y: u32) -> vec4<u32> {
    let row = mix_bits((job.row + y) ^ job.keys.y);
    let words = vec4(soup_word(job, 0u, row), soup_word(job, 1u, row), soup_word(job, 2u, row), soup_word(job, 3u, row));
    return (words >> vec4(job.bit)) | ((vec4(words.yzw, soup_word(job, 4u, row)) << vec4(1u)) << vec4(31u - job.bit));
}

@compute @workgroup_size(TILE_ROWS)
fn change(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_index) y: u32) {
    sign_receipt(group.x | y);
    let job = jobs[group.x];
    let at = texel(corner(job.slot), y);
    var cells = textureLoad(board, at, 0);
    if job.action != FILL {
        let brush = rows[group.x * TILE_ROWS + y];
        cells = select(select(cells ^ brush, cells & ~brush, job.action == UNSET), cells | brush, job.action == SET);
    } else if i32(y) >= job.area.y && i32(y) <= job.area.w {
        let area = left_of(job.area.z + 1) & ~left_of(job.area.x);
        cells = (cells & ~area) | (soup_row(job, y) & area);
    }
    textureStore(next_board, at, cells);
    if y == 0u {
        atomicStore(&status[job.slot].occupied, 0u);
        atomicStore(&status[job.slot].changed, ALL);
    }
}

@compute @workgroup_size(TILE_ROWS)
fn settle(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_index) y: u32) {
    sign_receipt(group.x | y);
    let slot = jobs[group.x].slot;
    let cells = textureLoad(board, texel(corner(slot), y), 0);
    textureStore(next_board, texel(corner(slot), y), cells);
    let occupied = squares(cells, y);
    if (occupied & ~atomicLoad(&next_status[slot].occupied)) != 0u {
        atomicOr(&next_status[slot].occupied, occupied);
    }
}

@compute @workgroup_size(TILE_ROWS)
fn copy_out(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_index) y: u32) {
    sign_receipt(group.x | y);
    rows[group.x * TILE_ROWS + y] = textureLoad(board, texel(corner(jobs[group.x].slot), y), 0);
}
