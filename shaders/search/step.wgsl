// Steps tiles by four generations.
//
// One invocation holds a tile and its halo of four cells as 32 words, so it needs no barrier and no other invocation.
// The halo goes wrong by a cell a generation, and the tile stays right. A tile that comes out as it went in wakes
// nothing, so still lifes, and oscillators whose period divides four, cost nothing.

#import search/shared
#import host/rule
#import host { ACROSS, GROUP, PASSES, SIDE }

// The most cells that a tile with a spaceship in it is expected to change.
const MOST_SUSPECT = 48u;

// Four rows of the middle one of three tiles side by side, with its halo from the other two.
fn widened(starts: vec3<u32>, quad: u32) -> vec4<u32> {
    return (cells[starts.x + quad] >> vec4(24u)) | cells[starts.y + quad] | (cells[starts.z + quad] << vec4(24u));
}

// Where in `cells` the tiles to the west of a place, at it, and to its east start.
fn starts_around(place: u32, copy: u32) -> vec3<u32> {
    return vec3(start_of(tile_at(place - 1u), copy), start_of(tile_at(place), copy), start_of(tile_at(place + 1u), copy));
}

// The 32 × 32 cells of the tile at a place and its halo.
fn window(place: u32, copy: u32) -> array<u32, 32> {
    let own = starts_around(place, copy);
    var quads: array<vec4<u32>, 8>;
    quads[0] = widened(starts_around(place - u32(ACROSS), copy), 5u);
    quads[7] = widened(starts_around(place + u32(ACROSS), copy), 0u);
    @unroll for (var i = 0u; i < QUADS; i++) {
        quads[i + 1u] = widened(own, i);
    }
    var rows: array<u32, 32>;
    @unroll for (var i = 0u; i < WORDS; i++) {
        rows[4u * i] = quads[i].x;
        rows[4u * i + 1u] = quads[i].y;
        rows[4u * i + 2u] = quads[i].z;
        rows[4u * i + 3u] = quads[i].w;
    }
    return rows;
}

fn union_of(quad: vec4<u32>) -> u32 {
    return quad.x | quad.y | quad.z | quad.w;
}

fn count_of(quad: vec4<u32>) -> u32 {
    return dot(countOneBits(quad), vec4(1u));
}

// Steps the tile at a place, and wakes the tiles that see a change. In the pass before a look, it also adds to the
// soup's activity, and notes a newborn cell as a suspect if the change is small enough to be a spaceship's.
fn visit(place: u32) {
    let slot = place / AREA;
    let copy = plan.step % 2u;
    var tile = atomicAnd(&directory[place], ~(LISTED << copy)) & TILE;
    if atomicLoad(&soups[slot].fallback_reason) != 0u {
        return;
    }
    if tile == 0u {
        tile = take_tile(place);
    }
    if tile == 0u {
        return;
    }
    var rows = window(place, copy);
    for (var generation = 0u; generation < 4u; generation++) {
        next_rows(&rows);
    }
    // The columns that changed: in the first four rows, in any, and in the last four.
    var changed = vec3(0u);
    var gain = 0u;
    var count = 0u;
    var activity = place;
    var born = vec2(0u);
    @unroll for (var i = 0u; i < QUADS; i++) {
        let now = vec4(rows[4u * i + 4u], rows[4u * i + 5u], rows[4u * i + 6u], rows[4u * i + 7u]) & vec4(OWN);
        let before = cells[start_of(tile, copy) + i];
        cells[start_of(tile, 1u - copy) + i] = now;
        changed |= select(vec3(0u), vec3(union_of(now ^ before)), vec3(i == 0u, true, i == 5u));
        gain += count_of(now) - count_of(before);
        if plan.step == PASSES - 1u {
            let fresh = now & ~before;
            count += count_of(now ^ before);
            activity = (activity ^ (activity >> 15u)) * 0x9e3779b1u + dot(now ^ before, vec4(1u, 0x85ebca6bu, 0xc2b2ae35u, 0x27d4eb2fu));
            born = select(born, vec2(fresh.x, 4u * i), fresh.x != 0u);
            born = select(born, vec2(fresh.y, 4u * i + 1u), fresh.y != 0u);
            born = select(born, vec2(fresh.z, 4u * i + 2u), fresh.z != 0u);
            born = select(born, vec2(fresh.w, 4u * i + 3u), fresh.w != 0u);
        }
    }
    if changed.y == 0u {
        return;
    }
    let square = square_of(place);
    // For each of those three, which tiles see the change: 1 is the west one, 2 the middle one and 4 the east one.
    let across = select(vec3(0u), vec3(1u), (changed & vec3(0xf0u)) != vec3(0u))
        | select(vec3(0u), vec3(2u), changed != vec3(0u))
        | select(vec3(0u), vec3(4u), (changed & vec3(0x0f000000u)) != vec3(0u));
    for (var sides = dot(across, vec3(1u, 8u, 64u)); sides != 0u; sides &= sides - 1u) {
        let side = i32(firstTrailingBit(sides));
        wake(slot, square + vec2(side % 3, side / 3) - 1, (plan.step + 1u) % PASSES);
    }
    atomicAdd(&soups[slot].population, i32(gain));
    if plan.step == PASSES - 1u {
        // The lowest bit says that something changed. The hashes are summed, since tiles come in any order.
        atomicAdd(&soups[slot].activity, ((activity ^ (activity >> 15u)) * 0x85ebca6bu) << 1u);
        atomicOr(&soups[slot].activity, 1u);
        if born.x != 0u && count <= MOST_SUSPECT {
            let at = atomicAdd(&soups[slot].suspected, 1u);
            let cell = vec2<u32>(square * SIDE) + vec2(firstTrailingBit(born.x) - 4u, born.y);
            if at < SUSPECTS {
                soups[slot].suspects[at] = cell.x + (cell.y << 16u);
            }
        }
    }
}

// One pass. The invocations share out the list of awake places in a grid-stride loop.
@compute @workgroup_size(GROUP)
fn pass_over(@builtin(global_invocation_id) id: vec3<u32>, @builtin(num_workgroups) groups: vec3<u32>) {
    sign_off(id.x);
    if id.x == 0u {
        atomicStore(&lists.awake[(plan.step + PASSES - 1u) % PASSES], 0u);
    }
    let count = min(atomicLoad(&lists.awake[plan.step]), plan.tiles);
    for (var at = id.x; at < count; at += groups.x * GROUP) {
        visit(lists.words[word(AWAKE + plan.step % 2u, at)]);
    }
}

// Writes the envelope of a tile of a soup that sleeps to its second copy: the cells that are live in any generation.
@compute @workgroup_size(GROUP)
fn trace(@builtin(global_invocation_id) id: vec3<u32>) {
    sign_off(id.x);
    if id.x >= atomicLoad(&report.ending_tiles) {
        return;
    }
    let place = lists.words[word(ENDING, id.x)];
    var rows = window(place, 0u);
    var envelope: array<vec4<u32>, 6>;
    for (var generation = 0u; generation < 4u; generation++) {
        next_rows(&rows);
        @unroll for (var i = 0u; i < QUADS; i++) {
            envelope[i] |= vec4(rows[4u * i + 4u], rows[4u * i + 5u], rows[4u * i + 6u], rows[4u * i + 7u]) & vec4(OWN);
        }
    }
    let tile = tile_at(place);
    var more = 0u;
    @unroll for (var i = 0u; i < QUADS; i++) {
        cells[start_of(tile, 1u) + i] = envelope[i];
        more += count_of(envelope[i] & ~cells[start_of(tile, 0u) + i]);
    }
    atomicAdd(&soups[place / AREA].population, i32(more));
}
