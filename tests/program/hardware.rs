//! What only a real GPU needs, seen on a loader that poses as one: that it is kept busy, and within its memory.

use glidefield_format::save;
use glidefield_model::*;
use glidefield_testing::boards::soup;
use glidefield_testing::rules::busy_rule;
use glidefield_testing::shim::Shim;
use tempfile::TempDir;

use crate::faults::on_simd;
use crate::program::{RunOnShim, run};

const VAST: &str = "run --board torus:32768x32768 --random 32768x32768 --density 0.0625 -g 1 --json";

#[test(Shim)]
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

#[test(Shim, Long)]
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

#[test(Shim)]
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

#[test(Shim)]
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

#[test(Shim, Long)]
fn range_rules_keep_its_queue_full() {
    // The torus runs for long enough to be watched for a cycle.
    let cases = [("", 50, "plane", 100), ("discrete", 50, "plane", 100), ("", 5, "torus:256x256", 2000)];
    for (pose, range, board, generations) in cases {
        let line = format!("run --rule {} --board {board} --random 256x256 --json", busy_rule(range));
        Shim::new(pose).run(&format!("{line} -g 1 --engine gpu")).ok();
        let shim = Shim::new(&format!("{pose},slow-wait=1000000"));
        let line = format!("{line} -g {generations}");
        assert_eq!(shim.run(&format!("{line} --engine gpu")).ok(), on_simd(&line));
        // The first occupancy readback, the end of the run and its count wait for the last submission.
        let (waits, idle) = (shim.count("wait"), shim.count("wait-for-last"));
        assert!(waits >= 4 && idle <= 4, "{pose} {board}: {waits} waits with work queued, and {idle} without");
    }
}
