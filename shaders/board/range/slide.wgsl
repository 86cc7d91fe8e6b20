// Counts a range rule's neighbourhoods with a sliding window, as a `SlideHeader` describes.
//
// A strip is a column of cells 128 wide. From one row to the next, each cell's total
// gains the cells that enter its neighbourhood and loses those that leave it, so the totals are running sums down the
// strip. They stay in registers, as a plane for each of their bits.
//
// STRIP_LANES invocations go down a strip together, with a row each. Each finds the change at its own row, and a prefix
// sum across the workgroup (a Hillis-Steele scan) turns those changes into totals. The last lane's totals then seed the
// first lane's, for the next rows. So a GPU gets an invocation for every other row of a tile, and lanes that are
// neighbours read texels that are neighbours. A software adapter has one lane, which needs no scan and no barrier.

#import board/atlas
#import board/range/commit
#import board/range/plan
#import host { GROUP, HAS_SEVERAL_LANES, IS_SQUARE, PLANES, SHARED_PLANES, STRIP_LANES }

// With IS_SQUARE, the rule is one move of runs, each of which lies within one texel. That kernel has no branch to speak
// of, which matters on software adapters: some run every branch, whether it is taken or not.

// The bits of a change, which is a signed number of at most two for each cell of a word.
const CHANGE_PLANES = 8u;

alias Change = array<vec4<u32>, CHANGE_PLANES>;

struct SlideHeader {
    // Where each of these ends in `table`: moves of runs, moves of cells, flips for dead cells, flips for live ones.
    ends: vec4<u32>,
    // The total amid cells that all count as 0, and as 1.
    totals: vec4<u32>,
    // A move is four places. The cells at the first and the last are added, and the others are taken away.
    table: array<vec4<i32>, 1022>,
}

@group(1) @binding(3) var windows: texture_2d<u32>;
@group(1) @binding(4) var<uniform> rule: SlideHeader;

// The texel at which the strip's window starts.
var<private> origin: vec2<i32>;
var<private> totals: array<vec4<u32>, PLANES>;
var<workgroup> shared_totals: array<vec4<u32>, SHARED_PLANES * STRIP_LANES>;

// The two texels that hold the cells at a place, as seen from row `y`. A place is a column, and above that a row. No
// cell is live above the window.
fn texels_at(place: i32, y: i32) -> array<vec4<u32>, 2> {
    let row = y + (place >> 16u);
    let at = origin + vec2(max(row, 0), (place & 0xffff) >> 7u);
    let seen = vec4(select(0u, ALL, row >= 0));
    return array(textureLoad(windows, at, 0) & seen, textureLoad(windows, at + vec2(0, 1), 0) & seen);
}

fn cells_at(place: i32, y: i32) -> vec4<u32> {
    let texels = texels_at(place, y);
    return cells_from(texels[0], texels[1], u32(place) & 127u);
}

// The cells at both places of a run, which are often in the same texels.
fn ends_at(places: vec2<i32>, y: i32) -> array<vec4<u32>, 2> {
    var texels = texels_at(places.x, y);
    let last = cells_from(texels[0], texels[1], u32(places.x) & 127u);
    if !IS_SQUARE && places.x >> 7u != places.y >> 7u {
        texels = texels_at(places.y, y);
    }
    return array(last, cells_from(texels[0], texels[1], u32(places.y) & 127u));
}

// If empty space counts as 1, a bit of a window takes away from a total.
fn move_at(at: u32, empty: u32) -> vec4<i32> {
    return select(rule.table[at], rule.table[at].zwxy, empty == 1u);
}

fn majority(a: vec4<u32>, b: vec4<u32>, c: vec4<u32>) -> vec4<u32> {
    return (a & b) | ((a ^ b) & c);
}

// a − b − c + d for each cell.
fn change_of(a: vec4<u32>, b: vec4<u32>, c: vec4<u32>, d: vec4<u32>) -> Change {
    let borrow = ~(a ^ d) & (b ^ c);
    let sign = majority(~(a & d), b & c, borrow);
    return Change(a ^ b ^ c ^ d, (a & d) ^ (b & c) ^ borrow, sign, sign, sign, sign, sign, sign);
}

// Adds to each cell's change that of the cell 2^`doublings` to its left in the same word.
fn doubled(change: Change, doublings: u32) -> Change {
    var sum = change;
    var carry = vec4(0u);
    var plane = vec4(0u);
    @unroll for (var i = 0u; i < CHANGE_PLANES; i++) {
        let left = change[i] << vec4(1u << doublings);
        // The higher planes only repeat the sign.
        plane = select(plane, change[i] ^ left ^ carry, i < doublings + 4u);
        carry = majority(change[i], left, carry);
        sum[i] = plane;
    }
    return sum;
}

// Whether the rule's totals may reach into this plane.
fn is_used(plane: u32) -> bool {
    return IS_SQUARE || plane < 8u || plane < plan.bits;
}

// All ones in each word whose number has this bit.
fn plane_of(numbers: vec4<u32>, bit: u32) -> vec4<u32> {
    return vec4<u32>(vec4<i32>(numbers << vec4(31u - bit)) >> vec4(31u));
}

// Adds a plane and a carry to a sum, and leaves the next carry.
fn added(sum: vec4<u32>, plane: vec4<u32>, carry: ptr<function, vec4<u32>>) -> vec4<u32> {
    let before = *carry;
    *carry = majority(sum, plane, before);
    return sum ^ plane ^ before;
}

// Adds a change to each cell's total, and one of `numbers` to those of all the cells of each word.
fn add(change: Change, numbers: vec4<u32>) {
    var carry = vec4(0u);
    var word_carry = vec4(0u);
    @unroll for (var p = 0u; p < PLANES; p++) {
        if is_used(p) {
            let both = added(change[min(p, CHANGE_PLANES - 1u)], plane_of(numbers, p), &word_carry);
            totals[p] = added(totals[p], both, &carry);
        }
    }
}

// A run lies after the second place of its pair, up to the first. From one cell to the next it gains the cell at one of
// those and loses that at the other, so only what it holds before the strip's first cell has to be counted.
fn move_runs(places: vec4<i32>, y: i32) {
    let entering = ends_at(places.xy, y);
    let leaving = ends_at(places.zw, y);
    let a = entering[0];
    let b = entering[1];
    let c = leaving[0];
    let d = leaving[1];
    let lengths = places.xz - places.yw;
    var held = countOneBits(b & left_of(lengths.x)) - countOneBits(d & left_of(lengths.y));
    if !IS_SQUARE {
        for (var x = 128; x < lengths.x; x += 128) {
            held += countOneBits(cells_at(places.y + x, y) & left_of(lengths.x - x));
        }
        for (var x = 128; x < lengths.y; x += 128) {
            held -= countOneBits(cells_at(places.w + x, y) & left_of(lengths.y - x));
        }
    }
    let gains = countOneBits(a.xyz) - countOneBits(b.xyz) - countOneBits(c.xyz) + countOneBits(d.xyz);
    let starts = held.x + held.y + held.z + held.w + vec4(0u, gains.x, gains.x + gains.y, gains.x + gains.y + gains.z);
    add(doubled(doubled(doubled(doubled(doubled(change_of(a, b, c, d), 0u), 1u), 2u), 3u), 4u), starts);
}

// The cells whose totals reach an odd number of the thresholds in `rule.table`, from `flips.x` up to `flips.y`. The
// cell's fate flips at each threshold.
fn judged(flips: vec2<u32>) -> vec4<u32> {
    var cells = vec4(0u);
    for (var at = flips.x; at < flips.y; at++) {
        let lacks = vec4(~u32(rule.table[at].x));
        var reaches = vec4(ALL);
        @unroll for (var p = 0u; p < PLANES; p++) {
            if is_used(p) {
                reaches = majority(totals[p], plane_of(lacks, p), reaches);
            }
        }
        cells ^= reaches;
    }
    return cells;
}

// Adds to the totals the change from the row above `y` to row `y`.
fn move_down(y: i32, empty: u32) {
    if IS_SQUARE {
        move_runs(move_at(0u, empty), y);
    } else {
        for (var at = 0u; at < rule.ends.x; at++) {
            move_runs(move_at(at, empty), y);
        }
        for (var at = rule.ends.x; at < rule.ends.y; at++) {
            let places = move_at(at, empty);
            let change = change_of(cells_at(places.x, y), cells_at(places.y, y), cells_at(places.z, y), cells_at(places.w, y));
            add(change, vec4(0u));
        }
    }
}

// Call for each plane in turn, from every lane. At every SHARED_PLANES-th, it shows so many planes to the other lanes.
fn share_planes_from(plane: u32, lane: u32) {
    if plane % SHARED_PLANES == 0u {
        workgroupBarrier();
        @unroll for (var i = 0u; i < SHARED_PLANES; i++) {
            shared_totals[i * STRIP_LANES + lane] = totals[min(plane + i, PLANES - 1u)];
        }
        workgroupBarrier();
    }
}

fn shared_plane(plane: u32, lane: u32) -> vec4<u32> {
    return shared_totals[plane % SHARED_PLANES * STRIP_LANES + lane];
}

// Adds to each lane's totals those of all the lanes before it.
fn scan(lane: u32) {
    for (var distance = 1u; distance < STRIP_LANES; distance *= 2u) {
        let has_partner = vec4(select(0u, ALL, lane >= distance));
        var carry = vec4(0u);
        @unroll for (var p = 0u; p < PLANES; p++) {
            if is_used(p) {
                share_planes_from(p, lane);
                totals[p] = added(totals[p], shared_plane(p, (lane - distance) % STRIP_LANES) & has_partner, &carry);
            }
        }
    }
}

// After a scan, gives the last lane's totals to the first lane, and clears those of the others.
fn carry_to_next_rows(lane: u32) {
    let is_first = vec4(select(0u, ALL, lane == 0u));
    @unroll for (var p = 0u; p < PLANES; p++) {
        if is_used(p) {
            share_planes_from(p, lane);
            totals[p] = shared_plane(p, STRIP_LANES - 1u) & is_first;
        }
    }
}

// STRIP_LANES invocations take a strip, or if that is a single tile, perhaps only a share of its rows.
@compute @workgroup_size(GROUP)
fn slide(@builtin(global_invocation_id) id: vec3<u32>, @builtin(workgroup_id) group: vec3<u32>) {
    sign_report(id.x);
    // Barriers need control flow that the compiler can see to be the same for the whole workgroup.
    let job = select(group.x, id.x, STRIP_LANES == 1u);
    let lane = id.x % STRIP_LANES;
    if job >= plan.strips * plan.shares {
        return;
    }
    let strip = start_of(STRIPS) + 2u * (job / plan.shares);
    let span = vec2(words[strip], words[strip + 1u]);
    let rows = TILE_ROWS / plan.shares;
    let first = job % plan.shares * rows;
    let top = target_at(span.x);
    origin = vec2<i32>(vec2(top.place.y + first, top.number * plan.texels + top.place.x));
    let empty = empty_value();
    add(Change(), vec4(select(0u, select(rule.totals.x, rule.totals.y, empty == 1u), lane == 0u)));
    // Two margins above the strip, a neighbourhood holds only empty space. Of the rows from there on only the sum is
    // needed, so each lane adds up several before the scan.
    for (var y = i32(lane) - 2 * i32(plan.margin.y); y < 0; y += i32(STRIP_LANES)) {
        move_down(y, empty);
    }
    @if(HAS_SEVERAL_LANES) {
        scan(lane);
    }
    for (var at = span.x; at < span.y; at++) {
        let tile = target_at(at);
        var written = Written();
        for (var row = 0u; row < rows; row += STRIP_LANES) {
            @if(HAS_SEVERAL_LANES) {
                carry_to_next_rows(lane);
            }
            move_down(i32((at - span.x) * TILE_ROWS + row + lane), empty);
            @if(HAS_SEVERAL_LANES) {
                scan(lane);
            }
            commit_row(tile, first + row + lane, judged(rule.ends.yz), judged(rule.ends.zw), &written);
        }
        close_rows(tile, first + lane, written);
    }
}
