// Finding the cluster that a cell is in, and the form that it has.

#import search/shared
#import host { ACROSS, PLACES, REACH, ROWS, SIDE }

// A window of 32 columns, of which a stage uses ROWS rows. The cell that is asked about is in the MIDDLE column.
alias Rows = array<u32, 24>;
const MIDDLE = 16;

// The window of a soup's board whose top left cell is `corner`, from one copy of the tiles.
fn rows_at(slot: u32, corner: vec2<i32>, copy: u32) -> Rows {
    let first = corner / SIDE;
    let within = vec2<u32>(corner % SIDE);
    var upper: vec3<u32>;
    var lower: vec3<u32>;
    @unroll for (var i = 0u; i < THREE; i++) {
        upper[i] = start_of(tile_at(place_at(slot, min(first + vec2(i32(i), 0), vec2(ACROSS - 1)))), copy);
        lower[i] = start_of(tile_at(place_at(slot, min(first + vec2(i32(i), 1), vec2(ACROSS - 1)))), copy);
    }
    var rows: Rows;
    @unroll for (var i = 0u; i < ROWS; i++) {
        let y = (within.y + i) % 24u;
        let at = select(upper, lower, y < i) + y / 4u;
        let words = vec3(cells[at.x][y % 4u], cells[at.y][y % 4u], cells[at.z][y % 4u]) >> vec3(4u);
        rows[i] = (words.x >> within.x) | ((words.y | (words.z << 24u)) << (24u - within.x));
    }
    return rows;
}

// All ones where cells that are two apart are joined, as in a cluster. In an island they are not.
const FAR = 0xffffffffu * (REACH - 1u);

// The cells within REACH columns of a cell of `row`.
fn spread(row: u32) -> u32 {
    let wide = row | (row << 1u) | (row >> 1u);
    return wide | (((wide << 1u) | (wide >> 1u)) & FAR);
}

// The cells that are joined to the middle one of row `first` by steps of at most REACH.
fn flood(rows: Rows, first: u32) -> Rows {
    var found: array<u32, 28>;
    @unroll for (var i = 0u; i < ROWS; i++) {
        found[i + 2u] = select(0u, rows[i] & (1u << MIDDLE), i == first);
    }
    for (var gained = 1u; gained != 0u;) {
        gained = 0u;
        @unroll for (var i = 0u; i < ROWS; i++) {
            let joined = rows[i] & spread(((found[i] | found[i + 4u]) & FAR) | found[i + 1u] | found[i + 2u] | found[i + 3u]);
            gained |= joined ^ found[i + 2u];
            found[i + 2u] = joined;
        }
    }
    var cluster: Rows;
    @unroll for (var i = 0u; i < ROWS; i++) {
        cluster[i] = found[i + 2u];
    }
    return cluster;
}

// Cells that have been moved up and left as far as they go, and by how much.
struct AlignedShape {
    rows: Rows,
    moved: vec2<i32>,
}

// Moves cells so that their bounding box starts at (0, 0).
fn shape_of(rows: Rows) -> AlignedShape {
    var columns = 0u;
    var held = 0u;
    @unroll for (var i = 0u; i < ROWS; i++) {
        columns |= rows[i];
        held |= select(0u, 1u << i, rows[i] != 0u);
    }
    let moved = vec2(firstTrailingBit(columns), firstTrailingBit(held)) % 32u;
    var shape = AlignedShape(Rows(), vec2<i32>(moved));
    @unroll for (var i = 0u; i < ROWS; i++) {
        shape.rows[i] = rows[i] >> moved.x;
    }
    // An index that is not constant would put the rows in memory.
    for (var up = 0u; up < moved.y; up++) {
        @unroll for (var i = 0u; i < ROWS; i++) {
            shape.rows[i] = select(0u, shape.rows[min(i + 1u, 23u)], i < 23u);
        }
    }
    return shape;
}

// The index of a shape's form, or 0 if it has none. It probes the hash table that `forms.rs` builds.
fn form_of(rows: Rows) -> u32 {
    var stamp: array<u32, 8>;
    var beyond = 0u;
    var hash = 0u;
    @unroll for (var i = 0u; i < WORDS; i++) {
        stamp[i] = rows[2u * i] | (rows[2u * i + 1u] << 16u);
        beyond |= ((rows[2u * i] | rows[2u * i + 1u]) >> 16u) | rows[16u + i];
        hash = (((hash << 5u) | (hash >> 27u)) ^ stamp[i]) * 0x9e3779b1u;
    }
    var form = 0u;
    for (var place = hash >> (32u - firstLeadingBit(PLACES)); beyond == 0u; place = (place + 1u) % PLACES) {
        form = known.places[place];
        var differs = 0u;
        @unroll for (var i = 0u; i < WORDS; i++) {
            differs |= known.forms[form].stamp[i] ^ stamp[i];
        }
        if form == 0u || differs == 0u {
            break;
        }
    }
    return form;
}

fn row_of(form: u32, y: u32) -> u32 {
    return (known.forms[form].stamp[y / 2u] >> (y % 2u * 16u)) & 0xffffu;
}
