//! What real cards do to us, done by a faulty loader: the outcome is the right answer or a clear error.

use glidefield::device::Gpu;
use glidefield::document::{Command, Document, Event, Setup, Source};
use glidefield::engine::{self, Edit, Engine, EngineKind, Options, advance_by};
use glidefield::model::*;
use glidefield::tasks::Start;
use glidefield::{Board, read_path};
use num_bigint::BigUint;
use tempfile::TempDir;

use crate::conformance::{cells_of, soup};
use crate::harness::Need;
use crate::program::{self, run};
use crate::shim::{Shim, at_each_point, is_inside};

tests!([Need::Shim]:
    a_named_gpu_fails_with_the_cause_and_saves_a_good_generation,
    a_board_in_the_library_stays_whole,
    auto_finishes_on_the_cpu_in_the_library,
    auto_finishes_on_the_cpu_from_the_command_line,
    a_document_finishes_on_the_cpu,
    a_fault_during_a_test_does_not_condemn_the_kernel,
    a_wrong_kernel_gives_way_to_the_portable_one_and_is_remembered,
    with_no_right_kernel_only_auto_goes_on,
    a_picture_that_was_dropped_is_not_saved,
    an_adapter_that_will_not_open_gives_way_to_the_next,
    an_adapter_that_misstates_its_subgroups_gives_the_right_count,
    the_card_is_never_left_idle_in_steady_stepping,
    only_the_needed_kernel_is_compiled_and_not_by_the_stepping_thread,
    memory_is_capped_on_every_kind_of_adapter,
);
tests!([Need::Shim, Need::File("/usr/share/vulkan/explicit_layer.d/VkLayer_khronos_validation.json")]:
    a_discrete_card_conforms_under_the_validation_layers,
    a_discrete_card_steps_range_rules_under_the_validation_layers,
);

const SOUP: &str = "run --random 300x200 --json";

pub fn on_simd(line: &str) -> String {
    run(&format!("{line} --engine simd"), &[], "").ok().replace("\"simd\"", "\"gpu\"")
}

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

fn a_board_in_the_library_stays_whole() {
    if !is_inside() {
        let attempt = |shim: &Shim| shim.pass("a_board_in_the_library_stays_whole");
        attempt(&Shim::new(""));
        return at_each_point("", &["drop", "lose-later"], 5, attempt);
    }
    let pattern = glidefield::Pattern::new(Default::default(), soup(0, 0, 90, 90, 1).cells());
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

fn auto_finishes_on_the_cpu_from_the_command_line() {
    let line = "run --board torus:32768x32768 --random 32768x32768 --density 0.0625 -g 1 --json";
    let right = run(&format!("{line} --engine simd"), &[], "");
    for (fault, cause) in [("drop=2", "dropped work"), ("lose=3", "was lost"), ("memory=2", "out of memory")] {
        let ran = Shim::new(&format!("discrete,{fault}")).run(line);
        assert!(ran.ok() == right.ok() && ran.err.contains(cause) && ran.err.contains("CPU"), "{ran:?}");
    }
}

fn a_document_finishes_on_the_cpu() {
    if !is_inside() {
        let attempt = |shim: &Shim| shim.pass("a_document_finishes_on_the_cpu");
        attempt(&Shim::new("discrete"));
        return at_each_point("discrete", &["drop", "lose-later"], 10, attempt);
    }
    let story = |engine: Options| {
        let document = Document::new(Setup { engine, ..Setup::default() });
        let pattern = Pattern::new(
            Setting { topology: Topology::Torus { width: 128, height: 256 }, ..Setting::default() },
            Cells::new(),
        );
        let start = Start { pattern, soup: Some(soup(0, 0, 128, 256, 3)), ..Start::default() };
        let toggle = Command::Toggle(Point::new(4, 4).into());
        let commands = [Command::Run(20u8.into()), toggle, Command::Run(30u8.into()), Command::StepBack];
        document.send(Command::Open(Source::Made(Box::new(start))));
        commands.into_iter().for_each(|command| document.send(command));
        document.settle();
        let failures: Vec<Event> =
            document.events().into_iter().filter(|event| matches!(event, Event::Failed(_))).collect();
        assert!(failures.is_empty(), "{failures:?}");
        let pattern = crate::window::pattern_of(&document);
        let status = document.status();
        (
            (pattern.setting.generation.clone(), pattern.body.cells().unwrap().into_owned(), status.census.clone()),
            status.engine,
        )
    };
    let (found, engine) = story(Options { gpu: Gpu::shared().ok(), ..Options::default() });
    assert!(found == story(Options::on(EngineKind::Simd)).0 && found.0 == 49u8.into());
    assert!(engine == EngineKind::Gpu || std::env::var("SHIM_FAULTS").unwrap().contains('='));
}

fn a_fault_during_a_test_does_not_condemn_the_kernel() {
    let (cache, line) = (TempDir::new().unwrap(), format!("{SOUP} -g 9 --engine gpu"));
    for fault in ["drop=5", "lose=6"] {
        Shim::new(fault).with_cache(&cache).run(&line).refused(1, "the GPU");
    }
    let ran = Shim::new("").with_cache(&cache).run(&format!("-v {line}"));
    assert!(ran.ok() == on_simd(&format!("{SOUP} -g 9")) && ran.err.contains("passed its test"), "{ran:?}");
    assert!(!ran.err.contains("portable"), "{ran:?}");
}

fn a_wrong_kernel_gives_way_to_the_portable_one_and_is_remembered() {
    let (cache, line) = (TempDir::new().unwrap(), format!("{SOUP} -g 50"));
    let shim = Shim::new("miscompile=1").with_cache(&cache);
    for tested in [true, false] {
        let ran = shim.run(&format!("{line} --engine gpu --verbose"));
        assert!(ran.ok() == on_simd(&line) && ran.err.contains("gives wrong cells, so the portable one"), "{ran:?}");
        assert_eq!(ran.err.contains("its test"), tested, "{ran:?}");
    }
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

fn an_adapter_that_will_not_open_gives_way_to_the_next() {
    let line = format!("{SOUP} -g 9");
    Shim::new("discrete,device").run(&format!("{line} --engine gpu")).refused(1, "would not open");
    let ran = Shim::new("discrete,device").with_two_adapters().run(&format!("{line} --engine gpu"));
    assert!(ran.ok() == on_simd(&line) && ran.err.contains("would not open"), "{ran:?}");
}

fn an_adapter_that_misstates_its_subgroups_gives_the_right_count() {
    let line = format!("{SOUP} -g 200");
    let mut command =
        Shim::new("").around(program::command(&format!("{line} --engine gpu").split(' ').collect::<Vec<_>>()));
    command.env("LP_NATIVE_VECTOR_WIDTH", "1024").env("SHIM_LOG", "/dev/null");
    assert_eq!(program::finish(command, "").ok(), on_simd(&line));
}

fn the_card_is_never_left_idle_in_steady_stepping() {
    for (pose, board) in
        [("", "torus:1024x1024"), ("", "plane"), ("discrete", "torus:1024x1024"), ("discrete", "plane")]
    {
        let (shim, line) =
            (Shim::new(&format!("{pose},slow-wait=1000000")), format!("run --board {board} --random 1024x1024 --json"));
        Shim::new(pose).run(&format!("{line} -g 1 --engine gpu")).ok();
        assert_eq!(shim.run(&format!("{line} -g 5000 --engine gpu")).ok(), on_simd(&format!("{line} -g 5000")));
        // Mesa's software adapter does its waiting as it takes a submission, so the loader hides that any has ended.
        // The first survey, the end of the run and its count wait for the last submission. Nothing between does.
        let (waits, idle) = (shim.count("wait"), shim.count("wait-for-last"));
        assert!(waits >= 4 && idle <= 3, "{pose} {board}: {waits} waits with work queued, and {idle} without");
    }
}

fn only_the_needed_kernel_is_compiled_and_not_by_the_stepping_thread() {
    let shim = Shim::new("");
    let compiled = |generations: u32| {
        shim.run(&format!("{SOUP} -g {generations} --engine gpu")).ok();
        shim.events().into_iter().filter(|(event, _)| event == "compile").map(|(_, main)| main).collect::<Vec<bool>>()
    };
    assert_eq!([compiled(0), compiled(500)], [vec![], vec![false]]);
}

fn memory_is_capped_on_every_kind_of_adapter() {
    for pose in ["", "integrated", "discrete"] {
        let shim = Shim::new(pose);
        shim.run("run --random 20000x20000 -g 0 --engine gpu --memory 32M").refused(1, "the memory cap");
        shim.run("run --random 200000x200000 -g 0 --engine gpu").refused(1, "the board is too large");
    }
}

fn a_discrete_card_conforms_under_the_validation_layers() {
    pass_validated("conformance::gpu_", 4);
}

/// On a card the workgroups are larger, and several invocations share a tile.
fn a_discrete_card_steps_range_rules_under_the_validation_layers() {
    pass_validated("ranges::gpu_matches", 2);
}

/// Runs the `count` tests that match `filter`.
fn pass_validated(filter: &str, count: usize) {
    let shim = Shim::new("discrete");
    let mut tests = shim.tests(filter);
    tests.env("VK_INSTANCE_LAYERS", "VK_LAYER_KHRONOS_validation").env("VK_LOADER_DEBUG", "layer");
    tests.env("VK_LAYER_ENABLES", "VK_VALIDATION_FEATURE_ENABLE_SYNCHRONIZATION_VALIDATION_EXT");
    let ran = program::finish(tests, "");
    assert!(
        ran.ok().contains(&format!("ok. {count} passed"))
            && ran.err.contains("Inserted device layer \"VK_LAYER_KHRONOS_validation\""),
        "{}",
        ran.out
    );
    assert_eq!(ran.out.lines().find(|line| line.contains("Validation")), None);
}
