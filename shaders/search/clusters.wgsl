// Counting the objects of an unusual soup: one that has an island which is not a common object.
//
// Clusters of the envelope are three or more cells apart, so each repeats alone. A cluster is either a known form, or
// is sent to the CPU to be named.

#import search/census
#import search/shapes
#import search/shared
#import host { ROWS }

fn is_to_count(slot: u32) -> bool {
    return atomicLoad(&soups[slot].is_unusual) != 0u;
}

// Counts the cluster of the envelope that starts at `cell`, if one does.
fn count_at(slot: u32, cell: vec2<i32>) {
    let corner = cell - vec2(MIDDLE, 2);
    let cluster = flood(rows_at(slot, corner, 1u), 2u);
    // A cell above or to the left of this one is the cluster's first, and the cluster is counted from there.
    if (cluster[0] | cluster[1] | (cluster[2] << (32 - MIDDLE))) != 0u {
        return;
    }
    var rows = rows_at(slot, corner, 0u);
    var outermost = cluster[22] | cluster[23];
    @unroll for (var i = 0u; i < ROWS; i++) {
        rows[i] &= cluster[i];
        outermost |= cluster[i] & 0xc0000003u;
    }
    if outermost != 0u {
        hand_back(slot, LARGE_OBJECT);
        return;
    }
    let shape = shape_of(rows);
    note(slot, form_of(shape.rows), shape.rows);
}
