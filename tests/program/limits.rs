//! Limits come before memory is spent, and a job that fits under the process's own limit runs.

use std::process::{Command, Stdio};

use glidefield::{Board, Border, Cells, EngineError, EngineKind, Pattern, Setting, Topology};
use glidefield_testing::files::fixture;
use glidefield_testing::process::{Ran, finish};

use crate::program::run;

/// Runs the program with at most so many MiB of data.
fn limited(mebibytes: u64, line: &str, input: &str) -> Ran {
    let mut command = Command::new("prlimit");
    command.arg(format!("--data={}", mebibytes << 20)).arg(env!("CARGO_BIN_EXE_glidefield")).args(line.split(' '));
    // Each of a software adapter's threads has a stack, which counts as data.
    command.env("LP_NUM_THREADS", "2").stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    finish(command, input)
}

/// A macrocell of a solid square, 2^`level` cells a side.
fn solid(level: u32, head: &str) -> String {
    let branches: String = (4..=level).map(|level| format!("{level} {0} {0} {0} {0}\n", level - 3)).collect();
    format!("[M2]\n{head}{}\n{branches}", "********$".repeat(8))
}

#[test]
fn a_side_of_zero_is_an_error() {
    for topology in
        [Topology::Torus { width: 0, height: 5 }, Topology::Bounded { width: 5, height: 0, border: Border::Live }]
    {
        let pattern = Pattern::new(Setting { topology, ..Setting::default() }, Cells::new());
        for kind in [EngineKind::Auto, EngineKind::Simd, EngineKind::Reference, EngineKind::Gpu] {
            assert!(matches!(Board::new(&pattern, kind), Err(EngineError::Board(_))));
        }
        assert!(glidefield::save(&pattern, &tempfile::tempdir().unwrap().path().join("board.rle")).is_err());
    }
}

#[test]
fn spare_threads_are_not_started() {
    // Their stacks alone would take terabytes.
    for line in ["run --random 2000x2000 -g 20 --engine simd", "search --soups 50"] {
        let [many, one] = [10_000_000, 1].map(|threads| run(&format!("{line} --threads {threads}"), &[], ""));
        assert_eq!(many.ok(), one.ok());
    }
}

#[test(Program("prlimit"))]
fn hashlife_runs_under_a_limit_on_data() {
    for mebibytes in [256, 2048, 6144] {
        for glider in ["[M2]\n$$..*$...*$.***$\n4 0 0 0 1\n", "bo$2bo$3o!"] {
            assert_eq!(limited(mebibytes, "run - -g 2^40 --json --threads 2", glider).field("population"), "5");
        }
    }
}

#[test(Program("prlimit"))]
fn a_tree_is_measured_before_a_cell_is_made() {
    let folder = tempfile::tempdir().unwrap();
    let (square, out) = (solid(17, ""), folder.path().join("out"));
    for (line, words) in [
        ("identify - --memory 64M".to_owned(), "memory cap"),
        ("identify -".into(), "memory cap"),
        ("run - -g 1 --engine simd --memory 64M".into(), "memory cap"),
        ("run - -g 1 --engine reference".into(), "memory cap"),
        ("run --random 3000x3000 -g 1 --engine reference".into(), "memory at hand"),
        (format!("convert - {}.png", out.display()), "too large"),
        (format!("convert - {}.cells", out.display()), "too large"),
    ] {
        limited(128, &line, &square).refused(1, words);
    }
    // The cap is heeded where the machine has room, too.
    run("identify - --memory 8M", &[], &solid(14, "")).refused(1, "memory cap");
    let on_a_torus = solid(17, "#R B3/S23:T200000,200000\n#C:glidefield/1 board=torus:200000x200000\n");
    assert_eq!(limited(128, "info - --json", &on_a_torus).field("population"), (1u64 << 34).to_string());
}

#[test(Program("prlimit"))]
fn a_board_that_outgrows_the_limit_is_saved() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("last.mc");
    // Seeds far apart, each of which soon fills its surroundings.
    let seeds = format!("x = 1, y = 1, rule = B1/S1\n{}!", format!("{}4000$", "o4000b".repeat(60)).repeat(60));
    for cap in ["", " --memory 1G"] {
        let ran = limited(128, &format!("run - -g 1e6 --engine simd --threads 2 -o {}{cap}", file.display()), &seeds);
        ran.refused(1, "saved the last whole generation");
        assert_ne!(run("info --json", &[&file], "").field("generation"), "0");
    }
}

#[test(Program("prlimit"))]
fn a_large_table_is_refused_before_memory_runs_out() {
    let line = format!("run - -g 1 --threads 2 --rule {}", fixture("Big.rule").display());
    for mebibytes in [64, 200, 512] {
        limited(mebibytes, &line, "o!").refused(1, "the rule needs more memory");
    }
}

/// The limit is only there to abort a process that spends much more than its cap.
#[test(Program("prlimit"))]
fn the_longest_range_keeps_within_the_cap() {
    let run = |cap: &str, shape: &str, cells: &str| {
        let text = format!("x = 1, y = 1, rule = R500,C0,S,B1,N{shape}\n{cells}!");
        limited(128, &format!("run - -g 1 --json --engine simd --threads 2 --memory {cap}"), &text)
    };
    let far_apart = format!("{}4000$", "o4000b".repeat(170)).repeat(170);
    run("64M", "M", &far_apart).refused(1, "memory cap of 64 MiB");
    run("8M", "M", "o").refused(1, "the memory cap allows 8 MiB");
    assert_eq!(run("64M", "M", "o").field("population"), (1001 * 1001 - 1).to_string());
    assert_eq!(run("64M", "B", "o").field("population"), (1001 * 1001 / 2).to_string());
}

#[test(Program("prlimit"), Gpu, Long)]
fn the_largest_picture_takes_about_its_own_size() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("large.png");
    limited(512, &format!("render --random 8000x8000 --threads 2 --size 8192x8192 -o {}", file.display()), "").ok();
    let mut reader =
        png::Decoder::new(std::io::BufReader::new(std::fs::File::open(file).unwrap())).read_info().unwrap();
    let mut drawn = Vec::new();
    while let Some(row) = reader.next_row().unwrap() {
        drawn.push(row.data().chunks(4).any(|pixel| pixel != &row.data()[..4]));
    }
    // The soup is drawn once, from top to bottom, though the picture is made in bands.
    let runs: Vec<_> = drawn.chunk_by(|a, b| a == b).map(|run| (run[0], run.len() / 1000)).collect();
    assert_eq!(runs, [(false, 0), (true, 7), (false, 0)]);
}
