// One generation of a range rule for some patches, which are equal rectangles of tiles. The rule is data, so these
// kernels serve every one. In order:
//
//   gather    lays the cells that each patch can see into its window, as bits
//   spread    makes numbers of them, and sums them along the rows
//   sum_…     sum those down the columns or the diagonals
//   decide    adds up each cell's terms, and notes whether it would be born and whether it would survive
//   commit    writes the tiles
//
// Small totals leave room in a word, so one image of sums has a lane for each of up to four patches. What one lane
// carries into the next cancels when the terms are added up. Everything in `scratch` lies column by column.

// Loops up to this are unrolled.
const WORD = 32u;

struct Plan {
    // The columns of 32 cells, and the rows, of a patch and of its window; and where the patch lies in that, in cells.
    size: vec2<u32>,
    window: vec2<u32>,
    margin: vec2<u32>,
    images: u32,
    lanes: u32,
    // The bits of what a cell counts as. Bit b of `values.x` is set for state 0, and of `values.y` for state 1.
    values: vec2<u32>,
    value_bits: u32,
    sums_along_rows: u32,
    bias: u32,
    states: u32,
    // The lists of terms, and whether a patch's first cell has an odd x + y.
    lists: u32,
    is_odd: u32,
    // What a tile counts as in a receipt, and how many there are.
    cost: u32,
    tiles: u32,
    // Where the images and the verdicts start in `scratch`, which starts with the windows.
    first_image: u32,
    first_verdict: u32,
    // Where each of the tables below starts in `words`, and where the last ends.
    starts: array<u32, 12>,
    words: array<u32>,
}

// Two lists, of an offset in an image and a factor for each term.
const TERMS = 0u;
// For dead cells, and for live ones.
const FLIPS = 2u;
// For each of four bits of a value, the states in which it is not as in state 0.
const VALUE_STATES = 4u;
// For each part of a tile that a patch sees: its slot or ALL for the outside, the patch, and the places and size.
const PIECES = 8u;
// For each tile to write: its slot, its patch, and its place in that.
const TILES = 9u;

@group(1) @binding(0) var<storage, read> plan: Plan;
@group(1) @binding(1) var<storage, read_write> scratch: array<u32>;
// The same, for `gather`.
@group(1) @binding(1) var<storage, read_write> windows: array<atomic<u32>>;

fn pair(word: u32) -> vec2<u32> {
    return vec2(word & 0xffffu, word >> 16u);
}

// The cells of a row of a tile that are in `state`.
fn cells_in(slot: u32, y: u32, state: u32) -> vec4<u32> {
    var cells = vec4(ALL);
    for (var plane = 0u; plane < work.planes; plane++) {
        cells &= textureLoad(board, texel(corner(slot * work.planes + plane), y), 0) ^ vec4((state >> plane & 1u) - 1u);
    }
    return cells;
}

fn window_word(number: u32, bit: u32, column: u32, y: u32) -> u32 {
    return ((number * plan.value_bits + bit) * plan.window.x + column) * plan.window.y + y;
}

fn add_word(word: u32, cells: u32) {
    if cells != 0u {
        atomicOr(&windows[word], cells);
    }
}

// A window holds the bits of each cell's value that are not as in empty space.
@compute @workgroup_size(64)
fn gather(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_index) first: u32) {
    sign_receipt(group.x | first);
    let piece = plan.starts[PIECES] + 5u * group.x;
    let slot = plan.words[piece];
    let source = pair(plan.words[piece + 2u]);
    let place = pair(plan.words[piece + 3u]);
    let size = pair(plan.words[piece + 4u]);
    if slot != ALL && atomicLoad(&status[slot].occupied) == 0u {
        return;
    }
    let columns = left_of(i32(source.x + size.x)) & ~left_of(i32(source.x));
    // Where the tile's first column would go, which may be before the window's.
    let start = place.x - source.x;
    let shift = start & 31u;
    let outside = (0u - (work.rule.border & 1u)) ^ work.rule.background.x;
    for (var bit = 0u; bit < plan.value_bits; bit++) {
        for (var y = first; y < size.y; y += 64u) {
            var cells = vec4(0u);
            if slot == ALL {
                cells = vec4(outside * ((plan.values.x ^ plan.values.y) >> bit & 1u));
            } else {
                for (var at = plan.starts[VALUE_STATES + bit]; at < plan.starts[VALUE_STATES + bit + 1u]; at++) {
                    cells |= cells_in(slot, source.y + y, plan.words[at]);
                }
            }
            cells &= columns;
            let low = cells << vec4(shift);
            let high = cells >> vec4(1u) >> vec4(31u - shift);
            let word = window_word(plan.words[piece + 1u], bit, u32(i32(start) >> 5u), place.y + y);
            add_word(word, low.x);
            add_word(word + plan.window.y, low.y | high.x);
            add_word(word + 2u * plan.window.y, low.z | high.y);
            add_word(word + 3u * plan.window.y, low.w | high.z);
            add_word(word + 4u * plan.window.y, high.w);
        }
    }
}

fn image_start(image: u32) -> u32 {
    return plan.first_image + image * 32u * plan.window.x * plan.window.y;
}

// An invocation takes a row of an image, and leaves that row of its windows clear.
@compute @workgroup_size(64)
fn spread(@builtin(global_invocation_id) id: vec3<u32>) {
    sign_receipt(id.x);
    let rows = plan.window.y;
    let image = id.x / rows;
    let y = id.x % rows;
    if image >= plan.images {
        return;
    }
    let empty = select(plan.values.x, plan.values.y, work.rule.background.x != 0u);
    let keeps = vec2(select(0u, ALL, plan.sums_along_rows > 0u), select(0u, ALL, plan.sums_along_rows > 1u));
    var sums = vec2(0u);
    for (var column = 0u; column < plan.window.x; column++) {
        var values: array<u32, 32>;
        for (var i = 0u; i < WORD; i++) {
            values[i] = 0u;
        }
        for (var lane = 0u; lane < plan.lanes; lane++) {
            for (var bit = 0u; bit < plan.value_bits; bit++) {
                let word = window_word(image * plan.lanes + lane, bit, column, y);
                let cells = scratch[word] ^ (0u - (empty >> bit & 1u));
                scratch[word] = 0u;
                let shift = lane * (32u / plan.lanes) + bit;
                for (var i = 0u; i < WORD; i++) {
                    values[i] += (cells >> i & 1u) << shift;
                }
            }
        }
        let start = image_start(image) + 32u * column * rows + y;
        for (var i = 0u; i < WORD; i++) {
            sums.x = (sums.x & keeps.x) + values[i];
            sums.y = (sums.y & keeps.y) + sums.x;
            scratch[start + i * rows] = sums.y;
        }
    }
}

// An invocation goes down an image, by `step` columns a row. Where it leaves one side it comes in at the other.
fn sum_down(invocation: u32, step: u32) {
    sign_receipt(invocation);
    let columns = 32u * plan.window.x;
    let rows = plan.window.y;
    let start = image_start(invocation / columns);
    if invocation / columns >= plan.images {
        return;
    }
    var x = invocation % columns;
    var sum = 0u;
    for (var y = 0u; y < rows; y++) {
        sum += scratch[start + x * rows + y];
        scratch[start + x * rows + y] = sum;
        x += step;
        x = min(min(x, x - columns), x + columns);
    }
}

@compute @workgroup_size(64)
fn sum_from_north(@builtin(global_invocation_id) id: vec3<u32>) {
    sum_down(id.x, 0u);
}

@compute @workgroup_size(64)
fn sum_from_north_west(@builtin(global_invocation_id) id: vec3<u32>) {
    sum_down(id.x, 1u);
}

@compute @workgroup_size(64)
fn sum_from_north_east(@builtin(global_invocation_id) id: vec3<u32>) {
    sum_down(id.x, ALL);
}

fn verdict_word(number: u32, live: u32, column: u32, y: u32) -> u32 {
    return plan.first_verdict + ((2u * number + live) * plan.size.x + column) * plan.size.y + y;
}

// An invocation takes 32 cells of a row, in each lane.
@compute @workgroup_size(64)
fn decide(@builtin(global_invocation_id) id: vec3<u32>) {
    sign_receipt(id.x);
    let y = id.x % plan.size.y;
    let column = id.x / plan.size.y % plan.size.x;
    let image = id.x / plan.size.y / plan.size.x;
    let rows = plan.window.y;
    let start = image_start(image) + (32u * column + plan.margin.x) * rows + y + plan.margin.y;
    let lane_bits = 32u / plan.lanes;
    for (var list = 0u; list < plan.lists; list++) {
        var totals: array<u32, 32>;
        for (var i = 0u; i < WORD; i++) {
            totals[i] = plan.bias;
        }
        for (var at = plan.starts[TERMS + list]; at < plan.starts[TERMS + list + 1u]; at += 2u) {
            let place = start + plan.words[at];
            let factor = plan.words[at + 1u];
            for (var i = 0u; i < WORD; i++) {
                totals[i] += factor * scratch[place + i * rows];
            }
        }
        // On a triangular lattice, the first list is for the cells with an even x + y, and the second for the others.
        let evens = 0x55555555u << ((y + plan.is_odd) & 1u);
        for (var turn = 0u; turn < 2u * plan.lanes; turn++) {
            let lane = turn / 2u;
            let live = turn % 2u;
            // A lane is compared at the top of the word, where those below it cannot tip the balance.
            let shift = 32u - (lane + 1u) * lane_bits;
            var cells = 0u;
            for (var at = plan.starts[FLIPS + live]; at < plan.starts[FLIPS + live + 1u]; at++) {
                let flip = plan.words[at] << (32u - lane_bits);
                for (var i = 0u; i < WORD; i++) {
                    cells ^= select(0u, 1u << i, (totals[i] << shift) >= flip);
                }
            }
            let word = verdict_word(image * plan.lanes + lane, live, column, y);
            if list == 1u {
                cells = (cells & ~evens) | (scratch[word] & evens);
            }
            scratch[word] = cells;
        }
    }
}

fn verdicts(number: u32, live: u32, place: vec2<u32>) -> vec4<u32> {
    let word = verdict_word(number, live, place.x, place.y);
    let rows = plan.size.y;
    return vec4(scratch[word], scratch[word + rows], scratch[word + 2u * rows], scratch[word + 3u * rows]);
}

// The squares of the tile that are occupied, and those that have changed.
var<workgroup> found: array<atomic<u32>, 2>;

// An invocation takes a row of a tile.
@compute @workgroup_size(TILE_ROWS)
fn commit(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_index) y: u32) {
    sign_receipt(group.x | y);
    if y < 2u {
        atomicStore(&found[y], 0u);
    }
    workgroupBarrier();
    let tile = plan.starts[TILES] + 4u * group.x;
    let slot = plan.words[tile];
    let place = pair(plan.words[tile + 2u]) + vec2(0u, y);
    let born = verdicts(plan.words[tile + 1u], 0u, place);
    let stays = verdicts(plan.words[tile + 1u], 1u, place);
    let inside = pair(plan.words[tile + 3u]);
    let before = vec4(work.rule.background.x);
    let after = vec4(work.rule.background.y);
    let live = cells_in(slot, y, 1u);
    // Each cell that does not stay as it is goes up a state. With two states, that flips it.
    var carry = (((live ^ before) & stays) | (~(live ^ before) & born)) ^ after ^ live;
    var kept = select(vec4(0u), left_of(i32(inside.x)), y < inside.y);
    if plan.states > 2u {
        carry = ~((live & stays) | (cells_in(slot, y, 0u) & ~born));
        kept &= ~cells_in(slot, y, plan.states - 1u);
    }
    var occupied = vec4(0u);
    var changed = vec4(0u);
    for (var plane = 0u; plane < work.planes; plane++) {
        let row = texel(corner(slot * work.planes + plane), y);
        let old = textureLoad(board, row, 0);
        let cells = (old ^ carry) & kept;
        textureStore(next_board, row, cells);
        carry &= old;
        occupied |= cells;
        changed |= cells ^ old;
    }
    atomicOr(&found[0], squares(occupied, y));
    atomicOr(&found[1], squares(changed, y));
    if slot == work.tracked_slot && y == work.tracked_row && any(((occupied ^ after) & work.tracked_cell) != vec4(0u)) {
        atomicAdd(&receipts[work.part].tracked, 1u);
    }
    workgroupBarrier();
    if y == 0u {
        atomicStore(&next_status[slot].occupied, atomicLoad(&found[0]));
        atomicStore(&next_status[slot].changed, atomicLoad(&found[1]));
        // If the tile now falls asleep, both of its statuses must say so.
        atomicStore(&status[slot].changed, 0u);
        atomicAdd(&receipts[work.part].stepped, plan.cost);
        if group.x == 0u {
            atomicAdd(&receipts[work.part].awake[0], plan.cost * plan.tiles);
        }
    }
}
