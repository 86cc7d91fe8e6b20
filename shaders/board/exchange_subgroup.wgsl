// `exchange` gives each invocation the last row of the invocation before it, and the first row of the one after, by
// subgroup shuffles. A tile's invocations must lie in one subgroup. The two at its ends get rubbish, which the halo
// absorbs.

#import board/row
#import board/step
#import host { LANES, TILES_A_GROUP }

fn exchange(channel: u32, invocation: u32, first: Row, last: Row) -> array<Row, 2> {
    return array(
        Row(subgroupShuffleUp(last.cells, 1u), subgroupShuffleUp(last.halo, 1u)),
        Row(subgroupShuffleDown(first.cells, 1u), subgroupShuffleDown(first.halo, 1u)),
    );
}

// WGSL does not promise that a subgroup's lanes follow `local_invocation_index`, so invocations are numbered from their
// subgroup and lane.
@compute @workgroup_size(LANES * TILES_A_GROUP)
fn main(
    @builtin(workgroup_id) group: vec3<u32>,
    @builtin(subgroup_id) subgroup: u32,
    @builtin(subgroup_size) size: u32,
    @builtin(subgroup_invocation_id) lane: u32,
) {
    step_tiles(group.x, subgroup * size + lane);
}
