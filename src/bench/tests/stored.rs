//! What earlier releases stored opens whole. `tests/stored` has a folder of files for each, as that release wrote them.

use glidefield_testing::files::stored;

use crate::saved_shapes;

#[test]
fn tunings_are_read() {
    let shapes = saved_shapes(&stored("0.1.0/settings/tuning.json"));
    assert!(matches!(&shapes[..], [(adapter, shape)] if adapter.starts_with("llvmpipe") && shape.lanes == 8));
}
