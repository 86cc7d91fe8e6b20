// The census of the soups that are done, and the freeing of their tiles and slots.

#import search/shapes
#import search/shared
#import host { COMMON, GROUP, LAST_INTACT, MAX_POPULATION, ROWS, SIDE }

// Sends the CPU a shape. Returns false if the report has no room for it.
fn send(slot: u32, kind: u32, corner: vec2<u32>, rows: Rows) -> bool {
    let at = atomicAdd(&report.shapes, 1u);
    if at < plan.slots {
        let first = plan.slots * ENDING_WORDS + at * SHAPE_WORDS;
        report.words[first] = soups[slot].turn;
        report.words[first + 1u] = kind;
        report.words[first + 2u] = corner.x;
        report.words[first + 3u] = corner.y;
        @unroll for (var i = 0u; i < ROWS; i++) {
            report.words[first + 4u + i] = rows[i];
        }
    }
    return at < plan.slots;
}

fn rows_of(form: u32) -> Rows {
    var rows: Rows;
    @unroll for (var i = 0u; i < WORDS; i++) {
        rows[2u * i] = row_of(form, 2u * i);
        rows[2u * i + 1u] = row_of(form, 2u * i + 1u);
    }
    return rows;
}

// Counts one common object. `among` is 0 for flights and clusters, and 1 for islands.
fn add_one(slot: u32, among: u32, object: u32) {
    atomicAdd(&soups[slot].counts[among][object / 2u], 1u << (object % 2u * 16u));
}

// Counts the objects of a form. If the GPU does not know them, it sends the CPU the shape in `rows` to name.
fn note(slot: u32, form: u32, rows: Rows) {
    let count = known.forms[form].count;
    for (var at = 0u; at < count; at++) {
        add_one(slot, 0u, (known.forms[form].objects >> (4u * at)) & 15u);
    }
    if count == 0u && !send(slot, CLUSTER, vec2(0u), rows) {
        hand_back(slot, NO_CAPACITY);
    }
}

// Lists the tiles of each soup that is done, and counts the soup's flights.
@compute @workgroup_size(GROUP)
fn end(@builtin(global_invocation_id) id: vec3<u32>) {
    let slot = id.x;
    sign_off(slot);
    if slot == 0u {
        report.free_tiles = u32(atomicLoad(&lists.free));
    }
    if soups[slot].state != DONE {
        return;
    }
    for (var tile = atomicLoad(&soups[slot].last_tile); tile != 0u; tile = lists.words[word(TAKEN_BEFORE, tile)]) {
        lists.words[word(ENDING, atomicAdd(&report.ending_tiles, 1u))] = lists.words[word(PLACE_OF, tile)];
    }
    for (var at = 0u; at < soups[slot].flying && atomicLoad(&soups[slot].fallback_reason) == 0u; at++) {
        let form = soups[slot].flights[3u * at];
        note(slot, form, rows_of(form));
    }
}

// Whether a soup is handed back with cells that are still right.
fn goes_back_intact(slot: u32) -> bool {
    let fallback_reason = atomicLoad(&soups[slot].fallback_reason);
    return fallback_reason != 0u && fallback_reason <= LAST_INTACT;
}

// Frees the tiles and the slots of the soups that are done, and reports those soups. Invocation n takes both tile n of
// the list and slot n. If the report has no room for one piece, the CPU uses none of the pieces.
@compute @workgroup_size(GROUP)
fn release(@builtin(global_invocation_id) id: vec3<u32>) {
    sign_off(id.x);
    if id.x < atomicLoad(&report.ending_tiles) {
        let place = lists.words[word(ENDING, id.x)];
        let tile = atomicExchange(&directory[place], 0u) & TILE;
        if goes_back_intact(place / AREA) {
            var rows: Rows;
            var columns = 0u;
            @unroll for (var i = 0u; i < ROWS; i++) {
                rows[i] = cells[start_of(tile, 0u) + i / 4u][i % 4u] >> 4u;
                columns |= rows[i];
            }
            if columns != 0u {
                send(place / AREA, PIECE, vec2<u32>(square_of(place) * SIDE), rows);
            }
        }
        @unroll for (var i = 0u; i < QUADS; i++) {
            cells[start_of(tile, 0u) + i] = vec4(0u);
            cells[start_of(tile, 1u) + i] = vec4(0u);
        }
        lists.words[word(FREE_TILES, u32(atomicAdd(&lists.free, 1)))] = tile;
    }
    let slot = id.x;
    if slot < plan.slots && soups[slot].state == DONE {
        if atomicLoad(&soups[slot].population) > MAX_POPULATION {
            hand_back(slot, TOO_LARGE);
        }
        for (var at = 0u; at < soups[slot].flying && goes_back_intact(slot); at++) {
            let corner = vec2(soups[slot].flights[3u * at + 1u], soups[slot].flights[3u * at + 2u]);
            send(slot, PIECE, corner, rows_of(soups[slot].flights[3u * at]));
        }
        let first = atomicAdd(&report.endings, 1u) * ENDING_WORDS;
        report.words[first] = soups[slot].turn;
        report.words[first + 1u] = atomicLoad(&soups[slot].fallback_reason);
        report.words[first + 2u] = soups[slot].generation;
        let is_usual = atomicExchange(&soups[slot].is_unusual, 0u) == 0u;
        for (var at = 0u; at < COMMON / 2u; at++) {
            let islands = atomicExchange(&soups[slot].counts[1][at], 0u);
            report.words[first + 3u + at] = atomicExchange(&soups[slot].counts[0][at], 0u) + select(0u, islands, is_usual);
        }
        soups[slot].state = FREE;
    }
}
