//! What real GPUs do to us, done by a faulty loader: the outcome is the right answer or a clear error.

use glidefield_device::Gpu;
use glidefield_model::*;
use glidefield_testing::boards::soup;
use glidefield_testing::process::finish;
use glidefield_testing::shim::{Shim, at_each_point, is_inside};
use num_bigint::BigUint;

use super::conformance::cells_of;
use crate as engine;
use crate::{Board, Edit, Engine, EngineKind, Options, advance_by};

#[test(Shim)]
fn a_board_in_the_library_stays_whole() {
    if !is_inside() {
        let attempt = |shim: &Shim| shim.pass("a_board_in_the_library_stays_whole");
        attempt(&Shim::new(""));
        return at_each_point("", &["drop", "lose-later"], 5, attempt);
    }
    let pattern = glidefield_model::Pattern::new(Default::default(), soup(0, 0, 90, 90, 1).cells());
    let Ok(mut board) = Board::new(&pattern, EngineKind::Gpu) else { return };
    let stepped = board.advance(40u8).and_then(|()| board.population());
    let whole = board.pattern().or_else(|_| board.pattern()).unwrap();
    let mut twin = Board::new(&pattern, EngineKind::Simd).unwrap();
    twin.advance(whole.setting.generation.clone()).unwrap();
    assert!(whole.body.cells().unwrap() == twin.pattern().unwrap().body.cells().unwrap());
    match stepped {
        Ok(population) => {
            assert_eq!((population, &whole.setting.generation), (twin.population().unwrap(), &40u8.into()))
        }
        Err(error) => assert_eq!(board.advance(1u8).unwrap_err().to_string(), error.to_string()),
    }
}

/// A short run, an edit that must be made exactly once, a change of rule, and the counts after each.
fn story(engine: &mut dyn Engine) -> (Vec<BigUint>, Cells, EngineKind) {
    engine.edit(&Edit::Soup(soup(0, 0, 2048, 2048, 1))).unwrap();
    let kind = engine.kind();
    advance_by(engine, 16u8).unwrap();
    let mut counts = vec![engine.differing().unwrap()];
    engine
        .edit(&Edit::Paint { origin: BigPoint::default(), cells: soup(9, 9, 200, 99, 2).cells(), paint: Paint::Flip })
        .unwrap();
    engine.set_rule(TwoStateRule::GREEN_RED.into()).unwrap();
    advance_by(engine, 1u8).unwrap();
    counts.push(engine.differing().unwrap());
    (counts, cells_of(engine), kind)
}

#[test(Shim)]
fn auto_finishes_on_the_cpu_in_the_library() {
    if !is_inside() {
        let attempt = |shim: &Shim| shim.pass("auto_finishes_on_the_cpu_in_the_library");
        attempt(&Shim::new("discrete"));
        at_each_point("discrete", &["memory"], 1, attempt);
        return at_each_point("discrete", &["drop", "lose-later"], 6, attempt);
    }
    let empty = Pattern::new(
        Setting { topology: Topology::Torus { width: 2048, height: 2048 }, ..Setting::default() },
        Cells::new(),
    );
    let [auto, simd] = [Options { gpu: Gpu::shared().ok(), ..Options::default() }, Options::on(EngineKind::Simd)]
        .map(|options| story(&mut *engine::open(&empty, &options).unwrap()));
    assert!((auto.0, auto.1) == (simd.0, simd.1));
    assert!(auto.2 == EngineKind::Gpu || std::env::var("SHIM_FAULTS").unwrap().contains('='));
}

#[test(Shim, File("/usr/share/vulkan/explicit_layer.d/VkLayer_khronos_validation.json"), Long)]
fn a_discrete_gpu_conforms_under_the_validation_layers() {
    pass_validated("conformance::gpu_", 4 + usize::from(super::conformance::has_subgroups()));
}

/// On a hardware GPU the workgroups are larger, and several invocations share a tile.
#[test(Shim, File("/usr/share/vulkan/explicit_layer.d/VkLayer_khronos_validation.json"), Long)]
fn a_discrete_gpu_steps_range_rules_under_the_validation_layers() {
    pass_validated("ranges::gpu_matches", 2);
}

/// Runs the `count` tests that match `filter`.
fn pass_validated(filter: &str, count: usize) {
    let shim = Shim::new("discrete");
    let mut tests = shim.tests(filter);
    tests.env("VK_INSTANCE_LAYERS", "VK_LAYER_KHRONOS_validation").env("VK_LOADER_DEBUG", "layer");
    tests.env("VK_LAYER_ENABLES", "VK_VALIDATION_FEATURE_ENABLE_SYNCHRONIZATION_VALIDATION_EXT");
    let ran = finish(tests, "");
    assert!(
        ran.ok().contains(&format!("ok. {count} passed"))
            && ran.err.contains("Inserted device layer \"VK_LAYER_KHRONOS_validation\""),
        "{}",
        ran.out
    );
    assert_eq!(ran.out.lines().find(|line| line.contains("Validation")), None);
}
