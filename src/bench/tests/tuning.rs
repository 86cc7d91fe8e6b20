//! Tuning times a shape of the step kernel and remembers the best. A damaged file of tunings counts as none.

use std::time::Duration;

use glidefield_device::Gpu;
use glidefield_engine as engine;
use glidefield_engine::{Cancel, Options};

#[test(Gpu)]
fn tuning_checks_shapes_and_is_remembered() {
    let home = tempfile::tempdir().unwrap();
    let (gpu, path) = (Gpu::shared().unwrap(), home.path().join("settings/tuning.json"));
    let conditions =
        crate::Conditions { options: Options::default(), limit: Duration::from_secs(600), cancel: Cancel::default() };
    let mut rates = Vec::new();
    let shapes = [engine::gpu::KernelShape::COMPACT];
    let best = crate::tune(&gpu, &conditions, &shapes, &path, |trial| rates.push(trial.rate.clone())).unwrap();
    assert!(matches!(rates[..], [Ok(_)]) && best == Some(shapes[0]), "{rates:?}");
    assert_eq!(crate::saved_shapes(&path), [(gpu.name(), shapes[0])]);
    std::fs::write(&path, "{").unwrap();
    assert_eq!(crate::saved_shapes(&path), []);
}
