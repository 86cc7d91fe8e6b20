//! What only a real GPU needs, seen on a loader that poses as one: that it is kept busy, and within its memory.

use glidefield::device::Gpu;
use glidefield::engine::{self, Edit, EngineKind, Options, advance_by};
use glidefield::format::save;
use glidefield::model::*;
use tempfile::TempDir;

use crate::conformance::{cells_of, soup};
use crate::faults::on_simd;
use crate::harness::Need;
use crate::program::{eventually, run};
use crate::shim::{Shim, is_inside};

tests!([Need::Shim]:
    a_board_past_the_budget_is_refused_or_runs_on_the_cpu,
    a_board_that_outgrows_the_budget_keeps_its_cells,
    a_search_and_a_range_rule_fit_themselves_to_the_budget,
    a_small_or_full_heap_for_uploads_stops_nothing,
    range_rules_fill_the_gpu,
    range_rules_keep_its_queue_full,
    auto_leaves_a_gpu_that_is_slower,
);

const VAST: &str = "run --board torus:32768x32768 --random 32768x32768 --density 0.0625 -g 1 --json";

/// A soup under this rule stays busy. Birth and survival are at about 20% to 50% of the neighbourhood.
fn busy_rule(range: u64) -> String {
    let cells = (2 * range + 1).pow(2);
    format!("R{range},C0,M1,S{0}..{1},B{0}..{2},NM", cells / 5, cells / 2, cells * 99 / 200)
}

fn a_board_past_the_budget_is_refused_or_runs_on_the_cpu() {
    let shim = Shim::new("discrete,budget=64");
    let refused = shim.run(&format!("{VAST} --engine gpu"));
    refused.refused(1, "it needs 25");
    refused.refused(1, "MiB on the gpu engine, and the free memory of the GPU");
    assert_eq!(shim.count("over-budget"), 0);
    let ran = shim.run(VAST);
    assert_eq!(ran.ok(), run(&format!("{VAST} --engine simd"), &[], "").ok());
    assert!(ran.err.contains("on the CPU") && shim.count("over-budget") == 0, "{ran:?}");
}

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

fn a_search_and_a_range_rule_fit_themselves_to_the_budget() {
    let shim = Shim::new("discrete,budget=24");
    let search = "search --json --soups 4000";
    assert_eq!(shim.run(&format!("{search} --engine gpu")).field("objects"), run(search, &[], "").field("objects"));
    assert_eq!(shim.count("over-budget"), 0);
    // Running sums for all of this board at once would take over 32 MiB.
    let shim = Shim::new("discrete,budget=48");
    let line =
        "run --rule R100,C0,M1,S3960..10100,B3960..10000,NN --board torus:4096x4096 --random 4096x4096 -g 1 --json";
    assert_eq!(shim.run(&format!("{line} --engine gpu")).ok(), on_simd(line));
    assert_eq!(shim.count("over-budget"), 0);
}

fn a_small_or_full_heap_for_uploads_stops_nothing() {
    assert_eq!(Shim::new("discrete,budget=4096,uploads=24").run(&format!("{VAST} --engine gpu")).ok(), on_simd(VAST));
    // A cell in each of 8,192 tiles makes 32 MiB of uploads.
    let folder = TempDir::new().unwrap();
    let file = folder.path().join("dots.rle");
    let dots: Cells = soup(0, 0, 128, 64, 0).area.points().map(|at| Point::new(128 * at.x, 256 * at.y)).collect();
    save(&Pattern::new(Setting::default(), dots), &file).unwrap();
    let line = format!("run {} -g 0 --json", file.display());
    for free in [24, 0] {
        let shim = Shim::new(&format!("discrete,budget=4096,uploads={free},slow-wait=1000000"));
        assert_eq!(shim.run(&format!("{line} --engine gpu")).ok(), on_simd(&line));
        assert_eq!(shim.count("uploads-full") > 0, free == 0);
    }
    // A picture goes through wgpu's own staging buffers, whose failure would lose the device.
    let picture = folder.path().join("soup.png");
    Shim::new("discrete,budget=4096,uploads=0").run(&format!("render --random 99x99 -o {}", picture.display())).ok();
}

fn range_rules_fill_the_gpu() {
    const WARP: usize = 32;
    for range in [5, 50, 500] {
        let shim = Shim::new("discrete,dispatches");
        let line = format!("run --rule {} --board torus:2048x2048 --random 2048x2048 -g 1 --json", busy_rule(range));
        assert_eq!(shim.run(&format!("{line} --engine gpu")).ok(), on_simd(&line));
        // Any earlier ones are of the kernel's test.
        let last =
            shim.events().into_iter().rev().find_map(|(event, _)| event.strip_prefix("dispatch:slide:")?.parse().ok());
        assert!(last >= Some(512 * WARP), "range {range}: {last:?}");
    }
}

fn range_rules_keep_its_queue_full() {
    // The torus runs for long enough to be watched for a cycle.
    let cases = [("", 50, "plane", 100), ("discrete", 50, "plane", 100), ("", 5, "torus:256x256", 2000)];
    for (pose, range, board, generations) in cases {
        let line = format!("run --rule {} --board {board} --random 256x256 --json", busy_rule(range));
        Shim::new(pose).run(&format!("{line} -g 1 --engine gpu")).ok();
        let shim = Shim::new(&format!("{pose},slow-wait=1000000"));
        let line = format!("{line} -g {generations}");
        assert_eq!(shim.run(&format!("{line} --engine gpu")).ok(), on_simd(&line));
        // The first survey, the end of the run and its count wait for the last submission.
        let (waits, idle) = (shim.count("wait"), shim.count("wait-for-last"));
        assert!(waits >= 4 && idle <= 4, "{pose} {board}: {waits} waits with work queued, and {idle} without");
    }
}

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
