//! What only a real GPU needs, seen on a loader that poses as one: a board stays within its memory budget, and `auto`
//! leaves it if it is slower than the CPU.

use glidefield_device::Gpu;
use glidefield_model::*;
use glidefield_testing::boards::soup;
use glidefield_testing::process::eventually;
use glidefield_testing::rules::busy_rule;
use glidefield_testing::shim::{Shim, is_inside};

use super::conformance::cells_of;
use crate as engine;
use crate::{Edit, EngineKind, Options, advance_by};

#[test(Shim)]
fn a_board_that_outgrows_the_budget_keeps_its_cells() {
    if !is_inside() {
        let shim = Shim::new("discrete,budget=64");
        shim.pass("a_board_that_outgrows_the_budget_keeps_its_cells");
        return assert_eq!(shim.count("over-budget"), 0);
    }
    let story = |kind: EngineKind| {
        let options = Options { gpu: Gpu::shared().ok(), ..Options::on(kind) };
        let mut engine = engine::open(&Pattern::default(), &options).unwrap();
        engine.edit(&Edit::Soup(soup(0, 0, 4096, 4096, 1))).unwrap();
        advance_by(&mut *engine, 5u8).unwrap();
        let before = (engine.kind(), cells_of(&mut *engine));
        let grown = engine.edit(&Edit::Soup(soup(5000, 0, 16_384, 16_384, 2)));
        (before, grown.is_ok(), engine.kind(), cells_of(&mut *engine))
    };
    let ((_, small), _, _, large) = story(EngineKind::Simd);
    assert!(story(EngineKind::Auto) == ((EngineKind::Gpu, small.clone()), true, EngineKind::Simd, large));
    assert!(story(EngineKind::Gpu) == ((EngineKind::Gpu, small.clone()), false, EngineKind::Gpu, small));
}

#[test(Shim)]
fn auto_leaves_a_gpu_that_is_slower() {
    if !is_inside() {
        return Shim::new("discrete,slow-submit=50000").pass("auto_leaves_a_gpu_that_is_slower");
    }
    for rule in ["B3/S23", "/2/3", &busy_rule(5)] {
        let topology = Topology::Torus { width: 2048, height: 2048 };
        let pattern =
            Pattern::new(Setting { rule: rule.parse().unwrap(), topology, ..Setting::default() }, Cells::new());
        let open = |options: Options| engine::open_with(&pattern, Some(soup(0, 0, 2048, 2048, 1)), &options).unwrap();
        let mut auto = open(Options { gpu: Gpu::shared().ok(), ..Options::default() });
        assert_eq!(auto.kind(), EngineKind::Gpu);
        eventually("the board to leave the GPU", || {
            advance_by(&mut *auto, 16u8).unwrap();
            auto.kind() == EngineKind::Simd
        });
        let mut simd = open(Options::on(EngineKind::Simd));
        advance_by(&mut *simd, auto.setting().generation.clone()).unwrap();
        assert!(cells_of(&mut *auto) == cells_of(&mut *simd), "{rule}");
    }
}
