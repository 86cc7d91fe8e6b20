// Counting the objects of a usual soup: one in which each island of the envelope is a common object.
//
// An island is a group of touching cells of the envelope, so its cells have no live neighbour outside it. It therefore
// goes through the phases that it would alone, unless alone it would spread beyond its envelope. That is ruled out if a
// known form has the same cells and the same envelope.

#import search/census
#import search/shapes
#import search/shared
#import host { ROWS }

fn is_to_count(slot: u32) -> bool {
    return atomicLoad(&soups[slot].is_unusual) == 0u;
}

// Counts the island that starts at `cell`, if one does.
fn count_at(slot: u32, cell: vec2<i32>) {
    let corner = cell - vec2(MIDDLE, 1);
    let island = flood(rows_at(slot, corner, 1u), 1u);
    if (island[0] | (island[1] << (32 - MIDDLE))) != 0u {
        return;
    }
    let rows = rows_at(slot, corner, 0u);
    var columns = 0u;
    @unroll for (var i = 0u; i < ROWS; i++) {
        columns |= island[i];
    }
    // The stamp must be laid out as `island_of` in `forms.rs` lays it out.
    let left = firstTrailingBit(columns);
    var stamp: Rows;
    @unroll for (var i = 0u; i < WORDS; i++) {
        stamp[i] = (rows[i + 1u] & island[i + 1u]) >> left;
        stamp[i + 8u] = island[i + 1u] >> left;
    }
    stamp[15] |= 0x8000u;
    let form = form_of(stamp);
    if form == 0u || island[9] != 0u || (columns >> left) > 0xffu {
        atomicStore(&soups[slot].is_unusual, 1u);
    } else {
        add_one(slot, 1u, known.forms[form].objects);
    }
}
