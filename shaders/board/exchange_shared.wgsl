// `exchange` gives each invocation the last row of the invocation before it, and the first row of the one after,
// through workgroup memory. The two invocations at a tile's ends get rubbish, which the halo absorbs.
//
// Calls alternate between two channels (double buffering). One barrier a call is then enough: no invocation writes a
// channel again before all have passed the other channel's barrier, and so have read this one.

#import board/row
#import board/step
#import host { LANES, TILES_A_GROUP }

const INVOCATIONS = LANES * TILES_A_GROUP;

var<workgroup> traded_cells: array<vec4<u32>, 4u * INVOCATIONS>;
var<workgroup> traded_halos: array<u32, 4u * INVOCATIONS>;

fn exchange(channel: u32, invocation: u32, first: Row, last: Row) -> array<Row, 2> {
    let firsts = 2u * channel * INVOCATIONS;
    let lasts = firsts + INVOCATIONS;
    traded_cells[firsts + invocation] = first.cells;
    traded_halos[firsts + invocation] = first.halo;
    traded_cells[lasts + invocation] = last.cells;
    traded_halos[lasts + invocation] = last.halo;
    workgroupBarrier();
    let before = lasts + max(invocation, 1u) - 1u;
    let after = firsts + min(invocation + 1u, INVOCATIONS - 1u);
    return array(Row(traded_cells[before], traded_halos[before]), Row(traded_cells[after], traded_halos[after]));
}

@compute @workgroup_size(INVOCATIONS)
fn main(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_index) invocation: u32) {
    step_tiles(group.x, invocation);
}
