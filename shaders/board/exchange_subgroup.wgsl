// The last row of the invocation before, and the first row of the one after, by subgroup shuffles. A tile's
// invocations must lie in one subgroup. The two at its ends get rubbish, which the halo absorbs.
fn exchange(channel: u32, invocation: u32, first: Row, last: Row) -> array<Row, 2> {
    return array(
        Row(subgroupShuffleUp(last.cells, 1u), subgroupShuffleUp(last.halo, 1u)),
        Row(subgroupShuffleDown(first.cells, 1u), subgroupShuffleDown(first.halo, 1u)),
    );
}
