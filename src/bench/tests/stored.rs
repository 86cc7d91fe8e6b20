//! The tunings that an earlier release stored in `tests/stored` are still read.

use glidefield_testing::files::stored;

use crate::saved_shapes;

#[test]
fn tunings_are_read() {
    let shapes = saved_shapes(&stored("0.1.0/settings/tuning.json"));
    assert!(matches!(&shapes[..], [(adapter, shape)] if adapter.starts_with("llvmpipe") && shape.lanes == 8));
}
