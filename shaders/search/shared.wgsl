// The data that every stage of a soup search shares. `src/search/gpu/layout.rs` has the same structures, and
// `src/search/gpu/mod.rs` explains the search as a whole.
//
// Each soup has a *slot*, and a board of ACROSS × ACROSS *squares*. A *place* is one number for a slot and a square,
// and the `directory` maps each place to its tile, if it has one. Tiles come from one pool as they are needed, and all
// soups share one list of the places that are awake, so a pass costs only as much as is changing.
//
// A tile is 24 rows of 24 cells, in bits 4 to 27 of a word, and is double-buffered: a pass reads one copy and writes
// the other. At a *look*, which comes after every PASSES passes, the first copy is the current one. A tile is woken by
// a change within four cells of it, and so every live cell has tiles for that far around it.
//
// A *flight* is a spaceship that has been lifted off the board, and is followed by arithmetic. A soup that the GPU
// cannot finish exactly is *handed back* to the CPU, with a reason.

#import host { ACROSS, COMMON, FORMS, PASSES, PLACES, SIDE }

// The words of a stamp. A window of 32 rows also has this many quads, or groups of four rows.
const WORDS = 8u;
// The quads of a tile.
const QUADS = 6u;
// The tiles that a window can cross, side by side.
const THREE = 3u;

const AREA = u32(ACROSS * ACROSS);
// The bits of a row that hold the tile's own cells.
const OWN = 0x0ffffff0u;
// An entry of the directory has a tile's number, and a bit for each of the two lists that it may be on.
const TILE = 0x3fffffffu;
const LISTED = 0x40000000u;

// The most cells of one soup that are tested, at a look, for being part of a spaceship.
const SUSPECTS = 32u;
// The most spaceships that can be lifted off one soup.
const FLIGHTS = 64u;

// A soup's states. One that must fall back to the CPU drains, until none of its tiles is on a list.
const FREE = 0u;
const RUNNING = 1u;
const DRAINING = 2u;
const DONE = 3u;

// Why a soup is handed back. Of several reasons, the highest counts. Up to LAST_INTACT the soup's cells are still
// right, and are sent with it.
const LONG_PERIOD = 1u;
const LARGE_OBJECT = 2u;
const NEAR_THE_EDGE = 3u;
const OVER_THE_EDGE = 4u;
const NO_CAPACITY = 5u;
const TOO_LARGE = 6u;
const TOO_OLD = 7u;

struct SearchParams {
    // Which pass since the last look this is.
    step: u32,
    slots: u32,
    tiles: u32,
}

struct Soup {
    state: u32,
    turn: u32,
    generation: u32,
    fallback_reason: atomic<u32>,
    // An upper bound on the soup's cells, those of its flights included.
    population: atomic<i32>,
    // The tile that the soup took last. It heads a linked list of all the soup's tiles, through TAKEN_BEFORE.
    last_tile: atomic<u32>,
    // The bounding box of the squares that have tiles: the least x and y, and then the greatest.
    box: array<atomic<i32>, 4>,
    // A hash of the changes in the pass before a look, which is 0 if there were none.
    activity: atomic<u32>,
    // How many suspects that pass found.
    suspected: atomic<u32>,
    // The activity at an earlier look. If it recurs, the soup is taken to oscillate with a period too long to sleep.
    landmark: u32,
    // How many flights the soup has.
    flying: u32,
    // Whether it has an island that is not known, so that its clusters must be counted.
    is_unusual: atomic<u32>,
    // The count of each common object, in 16 bits. The first array is for flights and clusters, and the second for
    // islands.
    counts: array<array<atomic<u32>, COMMON / 2>, 2>,
    // Cells that may be of spaceships, as x + 65536 y.
    suspects: array<u32, SUSPECTS>,
    // The form, x and y of each flight. `seed.wgsl` first uses this as scratch space, to hash the soup's text.
    flights: array<u32, 3 * FLIGHTS>,
}

struct Lists {
    // How many tiles are awake in each pass, and how many are free.
    awake: array<atomic<u32>, PASSES>,
    free: atomic<i32>,
    // The lists whose numbers follow, one after another. Each has a word for every tile.
    words: array<u32>,
}
const FREE_TILES = 0u;
// This list and the next hold the places that are awake, in alternate passes.
const AWAKE = 1u;
// The places of the tiles of the soups that are done.
const ENDING = 3u;
// A tile's place, and the tile that its soup took before it.
const PLACE_OF = 4u;
const TAKEN_BEFORE = 5u;

// A body that the CPU has studied, in one phase.
struct Form {
    // 16 rows of 16 cells.
    stamp: array<u32, 8>,
    // The indices of its `count` common objects, in four bits each. If `count` is 0, the CPU must be sent the shape.
    objects: u32,
    count: u32,
    cells: u32,
    peak: u32,
    // The box of all its phases, and how far it moves in a period.
    reach: vec4<i32>,
    shift: vec2<i32>,
    // How far a spaceship's corner moves by the next look, and its form then. What stays in place has no `later`.
    hop: vec2<i32>,
    period: u32,
    later: u32,
}

// The cells of one row of a tile that one bit of the hash makes live.
struct SeedStroke {
    bit: u32,
    cells: u32,
    at: vec2<i32>,
}

struct Known {
    // SHA-256's constants, its state after the seed's whole blocks, the rest of the seed, and the length of all of it.
    constants: array<u32, 64>,
    state: array<u32, 8>,
    tail: array<u32, 16>,
    length: vec2<u32>,
    stroke_count: u32,
    padding: u32,
    places: array<u32, PLACES>,
    forms: array<Form, FORMS>,
    strokes: array<SeedStroke>,
}

// The CPU writes the order, and zeros behind it.
struct SearchReport {
    serial: u32,
    // The soups to begin: the first one's turn and number, and how much each number is above the last, in decimal.
    turn: u32,
    count: u32,
    number: array<u32, 20>,
    stride: array<u32, 20>,
    dispatches: u32,
    begun: atomic<u32>,
    ending_tiles: atomic<u32>,
    free_tiles: u32,
    endings: atomic<u32>,
    shapes: atomic<u32>,
    // An ending for each slot: its turn, fallback reason, generation and counts. Then as many shapes: a turn, a kind, a
    // corner and 24 rows.
    words: array<u32>,
}
const ENDING_WORDS = 3u + COMMON / 2u;
const SHAPE_WORDS = 28u;
// The kinds of shape: a cluster for the CPU to name, and a piece of a soup that is handed back.
const CLUSTER = 0u;
const PIECE = 1u;

@group(0) @binding(0) var<uniform> plan: SearchParams;
@group(0) @binding(1) var<storage, read_write> cells: array<vec4<u32>>;
@group(0) @binding(2) var<storage, read_write> directory: array<atomic<u32>>;
@group(0) @binding(3) var<storage, read_write> soups: array<Soup>;
@group(0) @binding(4) var<storage, read_write> lists: Lists;
@group(0) @binding(5) var<storage, read> known: Known;
@group(0) @binding(6) var<storage, read_write> report: SearchReport;

// Shows the CPU that a dispatch has run.
fn sign_off(invocation: u32) {
    if invocation == 0u {
        report.dispatches++;
    }
}

// The index in `lists.words` of entry `at` of a list.
fn word(list: u32, at: u32) -> u32 {
    return list * plan.tiles + at;
}

fn place_at(slot: u32, square: vec2<i32>) -> u32 {
    return slot * AREA + u32(square.y * ACROSS + square.x);
}

fn square_of(place: u32) -> vec2<i32> {
    return vec2(i32(place % AREA) % ACROSS, i32(place % AREA) / ACROSS);
}

// The tile at a place. Where there is none, this is tile 0, which stays empty.
fn tile_at(place: u32) -> u32 {
    return atomicLoad(&directory[place]) & TILE;
}

// Where a copy of a tile starts in `cells`.
fn start_of(tile: u32, copy: u32) -> u32 {
    return (2u * tile + copy) * 6u;
}

// Marks a soup as one that the CPU must finish.
fn hand_back(slot: u32, fallback_reason: u32) {
    atomicMax(&soups[slot].fallback_reason, fallback_reason);
}

// Whether a square may have a tile. Those at the rim of the board may not.
fn is_inside(square: vec2<i32>) -> bool {
    return all(square > vec2(0)) && all(square < vec2(ACROSS - 1));
}

// Gives a place a tile, unless none is free. No tile is freed while any stage may take one.
fn take_tile(place: u32) -> u32 {
    let slot = place / AREA;
    let free = atomicSub(&lists.free, 1);
    if free <= 0 {
        atomicAdd(&lists.free, 1);
        hand_back(slot, NO_CAPACITY);
        return 0u;
    }
    let tile = lists.words[word(FREE_TILES, u32(free - 1))];
    let square = square_of(place);
    atomicOr(&directory[place], tile);
    lists.words[word(PLACE_OF, tile)] = place;
    lists.words[word(TAKEN_BEFORE, tile)] = atomicExchange(&soups[slot].last_tile, tile);
    atomicMin(&soups[slot].box[0], square.x);
    atomicMin(&soups[slot].box[1], square.y);
    atomicMax(&soups[slot].box[2], square.x);
    atomicMax(&soups[slot].box[3], square.y);
    return tile;
}

// Puts a place on the list of pass `step`, once.
fn wake(slot: u32, square: vec2<i32>, step: u32) {
    let place = place_at(slot, square);
    let listed = LISTED << (step % 2u);
    if !is_inside(square) {
        hand_back(slot, OVER_THE_EDGE);
    } else if (atomicOr(&directory[place], listed) & listed) == 0u {
        let at = atomicAdd(&lists.awake[step], 1u);
        if at < plan.tiles {
            lists.words[word(AWAKE + step % 2u, at)] = place;
        } else {
            atomicAnd(&directory[place], ~listed);
            hand_back(slot, NO_CAPACITY);
        }
    }
}

// Flips up to 24 cells of a row, between passes, from the cell `at` on.
fn flip_row(slot: u32, at: vec2<i32>, row: u32) {
    let first = (at + vec2(i32(firstTrailingBit(row)), 0) - 4) / SIDE;
    let last = (at + vec2(i32(firstLeadingBit(row)), 0) + 4) / SIDE;
    if !is_inside(first) || !is_inside(last) {
        hand_back(slot, OVER_THE_EDGE);
        return;
    }
    for (var x = first.x; x <= last.x; x++) {
        wake(slot, vec2(x, first.y), 0u);
        wake(slot, vec2(x, last.y), 0u);
        let right = at.x + 4 - x * SIDE;
        let own = select(row >> u32(min(-right, 31)), row << u32(min(right, 31)), right >= 0) & OWN;
        let place = place_at(slot, vec2(x, at.y / SIDE));
        var tile = tile_at(place);
        if own != 0u && tile == 0u {
            tile = take_tile(place);
        }
        if tile != 0u {
            let y = u32(at.y % SIDE);
            cells[start_of(tile, 0u) + y / 4u] ^= select(vec4(0u), vec4(own), vec4(0u, 1u, 2u, 3u) == vec4(y % 4u));
        }
    }
}
