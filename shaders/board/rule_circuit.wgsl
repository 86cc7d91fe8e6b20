// A rule compiled to gates. The host supplies `gates`, a function of the nine words that the three rows give.
fn next_row(a: Parts, b: Parts, c: Parts) -> Row {
    return Row(
        vec4(
            gates(a.first.cells.x, a.middle.cells.x, a.last.cells.x, b.first.cells.x, b.middle.cells.x, b.last.cells.x, c.first.cells.x, c.middle.cells.x, c.last.cells.x),
            gates(a.first.cells.y, a.middle.cells.y, a.last.cells.y, b.first.cells.y, b.middle.cells.y, b.last.cells.y, c.first.cells.y, c.middle.cells.y, c.last.cells.y),
            gates(a.first.cells.z, a.middle.cells.z, a.last.cells.z, b.first.cells.z, b.middle.cells.z, b.last.cells.z, c.first.cells.z, c.middle.cells.z, c.last.cells.z),
            gates(a.first.cells.w, a.middle.cells.w, a.last.cells.w, b.first.cells.w, b.middle.cells.w, b.last.cells.w, c.first.cells.w, c.middle.cells.w, c.last.cells.w),
        ),
        gates(a.first.halo, a.middle.halo, a.last.halo, b.first.halo, b.middle.halo, b.last.halo, c.first.halo, c.middle.halo, c.last.halo),
    );
}
