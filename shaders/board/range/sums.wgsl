// Counts a range rule's neighbourhoods with running sums (prefix sums, as in a summed-area table), as a `Stencil`
// describes. This suits any rule, but goes through memory for each cell.
//
//   spread    makes numbers of a window's bits, and sums them along the rows
//   sum_…     sum those numbers down the columns or the diagonals
//   decide    adds up each cell's terms, and notes whether it would be born and whether it would survive
//   commit    writes the tiles
//
// Small totals leave room in a word, so one image of sums has a lane for each of up to four patches. What one lane
// carries into the next cancels when the terms are added up. An image lies column by column.

#import board/atlas
#import board/range/commit
#import board/range/plan
#import host { GROUP }

@group(1) @binding(2) var<storage, read_write> scratch: array<u32>;
@group(1) @binding(3) var windows: texture_2d<u32>;

fn image_start(image: u32) -> u32 {
    return plan.first_image + image * 32u * plan.window.x * plan.window.y;
}

// An invocation takes a row of an image.
@compute @workgroup_size(64)
fn spread(@builtin(global_invocation_id) id: vec3<u32>) {
    sign_report(id.x);
    let rows = plan.window.y;
    let image = id.x / rows;
    let y = id.x % rows;
    if image >= plan.images {
        return;
    }
    let empty = empty_value();
    let keeps = vec2(select(0u, ALL, plan.sums_along_rows > 0u), select(0u, ALL, plan.sums_along_rows > 1u));
    var sums = vec2(0u);
    for (var column = 0u; column < plan.window.x; column++) {
        var values: array<u32, 32>;
        @unroll for (var i = 0u; i < WORD; i++) {
            values[i] = 0u;
        }
        for (var lane = 0u; lane < plan.lanes; lane++) {
            for (var bit = 0u; bit < plan.value_bits; bit++) {
                let window = (image * plan.lanes + lane) * plan.value_bits + bit;
                let four = textureLoad(windows, vec2(y, window * plan.texels + column / 4u), 0);
                let cells = four[column % 4u] ^ (0u - (empty >> bit & 1u));
                let shift = lane * (32u / plan.lanes) + bit;
                @unroll for (var i = 0u; i < WORD; i++) {
                    values[i] += (cells >> i & 1u) << shift;
                }
            }
        }
        let start = image_start(image) + 32u * column * rows + y;
        @unroll for (var i = 0u; i < WORD; i++) {
            sums.x = (sums.x & keeps.x) + values[i];
            sums.y = (sums.y & keeps.y) + sums.x;
            scratch[start + i * rows] = sums.y;
        }
    }
}

// An invocation goes down an image, by `step` columns a row. Where it leaves one side it comes in at the other.
fn sum_down(invocation: u32, step: u32) {
    sign_report(invocation);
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
    return ((2u * number + live) * plan.size.x + column) * plan.size.y + y;
}

// An invocation takes 32 cells of a row, in each lane.
@compute @workgroup_size(64)
fn decide(@builtin(global_invocation_id) id: vec3<u32>) {
    sign_report(id.x);
    let y = id.x % plan.size.y;
    let column = id.x / plan.size.y % plan.size.x;
    let image = id.x / plan.size.y / plan.size.x;
    let rows = plan.window.y;
    let start = image_start(image) + (32u * column + plan.margin.x) * rows + y + plan.margin.y;
    let lane_bits = 32u / plan.lanes;
    for (var list = 0u; list < plan.lists; list++) {
        var totals: array<u32, 32>;
        @unroll for (var i = 0u; i < WORD; i++) {
            totals[i] = plan.bias;
        }
        for (var at = start_of(TERMS + list); at < start_of(TERMS + list + 1u); at += 2u) {
            let place = start + words[at];
            let factor = words[at + 1u];
            @unroll for (var i = 0u; i < WORD; i++) {
                totals[i] += factor * scratch[place + i * rows];
            }
        }
        // On a triangular lattice, the first list is for the cells with an even x + y, and the second for the others.
        // Tiles start at the board's corner, from which that is counted.
        let evens = 0x55555555u << (y & 1u);
        for (var turn = 0u; turn < 2u * plan.lanes; turn++) {
            let lane = turn / 2u;
            let live = turn % 2u;
            // A lane is compared at the top of the word, where those below it cannot tip the balance.
            let shift = 32u - (lane + 1u) * lane_bits;
            var cells = 0u;
            for (var at = start_of(FLIPS + live); at < start_of(FLIPS + live + 1u); at++) {
                let flip = words[at] << (32u - lane_bits);
                @unroll for (var i = 0u; i < WORD; i++) {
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

fn verdicts(tile: Target, live: u32, y: u32) -> vec4<u32> {
    let word = verdict_word(tile.number, live, 4u * tile.place.x, tile.place.y + y);
    let rows = plan.size.y;
    return vec4(scratch[word], scratch[word + rows], scratch[word + 2u * rows], scratch[word + 3u * rows]);
}

// A workgroup takes a tile.
@compute @workgroup_size(GROUP)
fn commit(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_index) first: u32) {
    sign_report(group.x | first);
    let tile = target_at(group.x);
    var written = Written();
    for (var y = first; y < TILE_ROWS; y += GROUP) {
        commit_row(tile, y, verdicts(tile, 0u, y), verdicts(tile, 1u, y), &written);
    }
    close_rows(tile, first, written);
}
