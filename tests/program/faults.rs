//! What real GPUs do to us, done by a faulty loader: the outcome is the right answer or a clear error.

use glidefield::read_path;
use glidefield_testing::process::finish;
use glidefield_testing::shim::{Shim, at_each_point};
use tempfile::TempDir;

use crate::program;
use crate::program::{RunOnShim, run};

const SOUP: &str = "run --random 300x200 --json";

pub(crate) fn on_simd(line: &str) -> String {
    run(&format!("{line} --engine simd"), &[], "").ok().replace("\"simd\"", "\"gpu\"")
}

#[test(Shim)]
fn a_named_gpu_fails_with_the_cause_and_saves_a_good_generation() {
    fails_or_is_right(SOUP, &["drop", "lose", "lose-later", "skip"], 5);
    // Small buffers share one allocation, so this board is large, and outgrows its textures as it runs.
    fails_or_is_right("run --random 8000x2000 --density 0.03 --json", &["memory", "memory-once"], 2);
}

fn fails_or_is_right(soup: &str, faults: &[&str], least: usize) {
    let (folder, line) = (TempDir::new().unwrap(), format!("{soup} --track 5,5 -g 20,70"));
    let (right, file) = (on_simd(&line), folder.path().join("out.rle"));
    let attempt = |shim: &Shim| {
        drop(std::fs::remove_file(&file));
        let ran = shim.run(&format!("{line} --engine gpu -o {}", file.display()));
        assert!(right.starts_with(&ran.out), "{ran:?}");
        assert!(if ran.status == Some(0) { ran.out == right } else { ran.err.contains("the GPU") }, "{ran:?}");
        // Only a run that never had a board has nothing to save.
        if ran.status == Some(0) || !ran.out.is_empty() || file.exists() {
            let saved = read_path(&file).unwrap().pattern;
            let twin = folder.path().join("twin.rle");
            on_simd(&format!("{soup} -g {} -o {}", saved.setting.generation, twin.display()));
            assert!(saved.body.cells().unwrap() == read_path(&twin).unwrap().pattern.body.cells().unwrap(), "{ran:?}");
            assert!(ran.out.is_empty() || saved.setting.generation >= 20u8.into(), "{ran:?}");
        }
    };
    attempt(&Shim::new(""));
    at_each_point("", faults, least, attempt);
}

#[test(Shim)]
fn auto_finishes_on_the_cpu_from_the_command_line() {
    let line = "run --board torus:32768x32768 --random 32768x32768 --density 0.0625 -g 1 --json";
    let right = run(&format!("{line} --engine simd"), &[], "");
    for (fault, cause) in [("drop=2", "dropped work"), ("lose=3", "was lost"), ("memory=2", "out of memory")] {
        let ran = Shim::new(&format!("discrete,{fault}")).run(line);
        assert!(ran.ok() == right.ok() && ran.err.contains(cause) && ran.err.contains("CPU"), "{ran:?}");
    }
}

#[test(Shim)]
fn a_fault_during_a_test_does_not_condemn_the_kernel() {
    let (cache, line) = (TempDir::new().unwrap(), format!("{SOUP} -g 9 --engine gpu"));
    for fault in ["drop=5", "lose=6"] {
        Shim::new(fault).with_cache(&cache).run(&line).refused(1, "the GPU");
    }
    let ran = Shim::new("").with_cache(&cache).run(&format!("-v {line}"));
    assert!(ran.ok() == on_simd(&format!("{SOUP} -g 9")) && ran.err.contains("passed its test"), "{ran:?}");
    assert!(!ran.err.contains("portable"), "{ran:?}");
}

#[test(Shim)]
fn a_wrong_kernel_gives_way_to_the_portable_one_and_is_remembered() {
    let (cache, line) = (TempDir::new().unwrap(), format!("{SOUP} -g 50"));
    let shim = Shim::new("miscompile=1").with_cache(&cache);
    for tested in [true, false] {
        let ran = shim.run(&format!("{line} --engine gpu --verbose"));
        assert!(ran.ok() == on_simd(&line) && ran.err.contains("gives wrong cells, so the portable one"), "{ran:?}");
        assert_eq!(ran.err.contains("its test"), tested, "{ran:?}");
    }
}

#[test(Shim, Long)]
fn the_doctor_names_the_wrong_kernels_and_finds_a_repaired_driver() {
    let (cache, line) = (TempDir::new().unwrap(), format!("{SOUP} -g 50"));
    let shim = Shim::new("miscompile=1").with_cache(&cache);
    assert!(shim.run(&format!("{line} --engine gpu")).err.contains("gives wrong cells"));
    let ran = shim.run("doctor --json");
    let lines: Vec<serde_json::Value> = ran.out.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let checks: Vec<_> =
        lines.iter().filter_map(|line| Some((line["check"].as_str()?, line["ok"].as_bool()?))).collect();
    assert!(ran.status == Some(1) && checks.len() >= 14, "{ran:?}");
    assert!(checks.iter().all(|(check, ok)| *ok != check.contains("subgroup")), "{checks:?}");

    // A repaired driver that kept its name is found out by the doctor.
    let sound = Shim::new("").with_cache(&cache);
    assert!(sound.run("doctor").ok().contains("cells a second"));
    assert_eq!(sound.run(&format!("{line} --engine gpu")).err, "");
}

#[test(Shim)]
fn with_no_right_kernel_only_auto_goes_on() {
    let cache = TempDir::new().unwrap();
    let shim = Shim::new("discrete,miscompile=2").with_cache(&cache);
    shim.run(&format!("{SOUP} -g 50 --engine gpu")).refused(1, "gives wrong cells");
    let line = "run --board torus:32768x32768 --random 32768x32768 --density 0.0625 -g 1 --json";
    let ran = shim.run(line);
    assert!(
        ran.ok() == run(&format!("{line} --engine simd"), &[], "").ok() && ran.err.contains("no kernel can be trusted"),
        "{ran:?}"
    );
}

#[test(Shim)]
fn a_picture_that_was_dropped_is_not_saved() {
    let folder = TempDir::new().unwrap();
    let file = folder.path().join("picture.png");
    let draw = |shim: &Shim| {
        drop(std::fs::remove_file(&file));
        let ran = shim.run(&format!("render --random 40x40 -g 3 --engine gpu -o {}", file.display()));
        assert_eq!(ran.status == Some(0), file.exists(), "{ran:?}");
        std::fs::read(&file).ok()
    };
    let right = draw(&Shim::new("")).unwrap();
    at_each_point("", &["drop"], 4, |shim| assert!(draw(shim).is_none_or(|picture| picture == right)));
}

#[test(Shim)]
fn an_adapter_that_will_not_open_gives_way_to_the_next() {
    let line = format!("{SOUP} -g 9");
    Shim::new("discrete,device").run(&format!("{line} --engine gpu")).refused(1, "would not open");
    let ran = Shim::new("discrete,device").with_two_adapters().run(&format!("{line} --engine gpu"));
    assert!(ran.ok() == on_simd(&line) && ran.err.contains("would not open"), "{ran:?}");
}

#[test(Shim)]
fn an_adapter_that_misstates_its_subgroups_gives_the_right_count() {
    let line = format!("{SOUP} -g 200");
    let mut command =
        Shim::new("").around(program::command(&format!("{line} --engine gpu").split(' ').collect::<Vec<_>>()));
    command.env("LP_NATIVE_VECTOR_WIDTH", "1024").env("SHIM_LOG", "/dev/null");
    assert_eq!(finish(command, "").ok(), on_simd(&line));
}

#[test(Shim)]
fn the_gpu_is_never_left_idle_in_steady_stepping() {
    for (pose, board) in
        [("", "torus:1024x1024"), ("", "plane"), ("discrete", "torus:1024x1024"), ("discrete", "plane")]
    {
        let (shim, line) =
            (Shim::new(&format!("{pose},slow-wait=1000000")), format!("run --board {board} --random 1024x1024 --json"));
        Shim::new(pose).run(&format!("{line} -g 1 --engine gpu")).ok();
        assert_eq!(shim.run(&format!("{line} -g 5000 --engine gpu")).ok(), on_simd(&format!("{line} -g 5000")));
        // Mesa's software adapter does its waiting as it takes a submission, so the loader hides that any has ended.
        // The first occupancy readback, the end of the run and its count wait for the last submission. Nothing between
        // does.
        let (waits, idle) = (shim.count("wait"), shim.count("wait-for-last"));
        assert!(waits >= 4 && idle <= 3, "{pose} {board}: {waits} waits with work queued, and {idle} without");
    }
}

#[test(Shim)]
fn only_the_needed_kernel_is_compiled_and_not_by_the_stepping_thread() {
    let shim = Shim::new("");
    let compiled = |generations: u32| {
        shim.run(&format!("{SOUP} -g {generations} --engine gpu")).ok();
        shim.events().into_iter().filter(|(event, _)| event == "compile").map(|(_, main)| main).collect::<Vec<bool>>()
    };
    assert_eq!([compiled(0), compiled(500)], [vec![], vec![false]]);
}

#[test(Shim)]
fn memory_is_capped_on_every_kind_of_adapter() {
    for pose in ["", "integrated", "discrete"] {
        let shim = Shim::new(pose);
        shim.run("run --random 20000x20000 -g 0 --engine gpu --memory 32M").refused(1, "the memory cap");
        shim.run("run --random 200000x200000 -g 0 --engine gpu").refused(1, "the board is too large");
    }
}
