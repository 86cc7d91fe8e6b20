// A row of a tile's window, as `step.wgsl` lays it out, and gates on whole rows.

struct Row {
    cells: vec4<u32>,
    halo: u32,
}

// A bitwise multiplexer: the bits of `set_` where `when` is 1, and those of `unset` elsewhere.
fn choose(when: u32, set_: u32, unset: u32) -> u32 {
    return (when & (set_ ^ unset)) ^ unset;
}

fn choose_row(when: Row, set_: Row, unset: Row) -> Row {
    return Row((when.cells & (set_.cells ^ unset.cells)) ^ unset.cells, choose(when.halo, set_.halo, unset.halo));
}

fn and_row(a: Row, b: Row) -> Row {
    return Row(a.cells & b.cells, a.halo & b.halo);
}

fn xor_row(a: Row, b: Row) -> Row {
    return Row(a.cells ^ b.cells, a.halo ^ b.halo);
}

// A row that has `word` in all five places.
fn plain_row(word: u32) -> Row {
    return Row(vec4(word), word);
}

fn or_row(a: Row, b: Row) -> Row {
    return Row(a.cells | b.cells, a.halo | b.halo);
}
