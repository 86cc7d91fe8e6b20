//! What scripts rely on: options, JSON fields, streams and exit statuses.

use std::io::{BufRead, BufReader};

use glidefield_testing::process::finish;

use crate::program::{command, run};

const GLIDER: &str = "bo$2bo$3o!";

#[test]
fn run_reports_each_generation_once_and_in_order() {
    let ran =
        run("run - --generations 2^3,0,1e1,8 --json --engine simd", &[], &format!("#CXRLE Pos=5,-7 Gen=100\n{GLIDER}"));
    let first = r#"{"generation":100,"population":5,"background":0,"differing":5,"bounds":[5,-7,3,3],"engine":"simd"}"#;
    assert_eq!((ran.ok().lines().next(), ran.field("generation").as_str()), (Some(first), "100 108 110"));
    assert_eq!(run("run assets/examples/acorn.cells -g 5206 --json", &[], "").field("population"), "633");
}

#[test]
fn loose_patterns_are_centred_and_stated_ones_stay() {
    for (options, input, bounds) in [
        ("--board 10x8", "x = 9, y = 9\n2$4b3o!", "[3,3,3,1]"),
        ("--board torus:3x1", "3o!", "[0,0,3,1]"),
        ("--board 10x8", "#CXRLE Pos=1,2\n3o!", "[1,2,3,1]"),
        ("--board plane", "x = 3, y = 1, rule = B3/S23:T10,10\n3o!", "[0,0,3,1]"),
        ("--rule B3/S23:T10,10", "x = 3, y = 1\n3o!", "[-1,0,3,1]"),
        ("--board 8x8", "4,2\n1000\n0000\n0,0,0", "[2,3,1,1]"),
        ("", "x = 0, y = 0, rule = B3/S23:P10,7\no!", "[-5,-3,1,1]"),
    ] {
        assert_eq!(
            run(&format!("run - -g 0 --json {options}"), &[], input).field("bounds"),
            bounds,
            "{options} {input}"
        );
    }
    let soup = run("run --board 11x10 --random 4x4 --density 1 -g 0 --json", &[], "");
    assert_eq!(soup.field("bounds"), "[3,3,4,4]");
}

#[test]
fn rule_option_keeps_cells_grid_and_background() {
    let anti = "x = 1, y = 1, rule = B0123478/S01234678:T4,4\no!";
    let ran = run("run - -g 0 --json --rule conway", &[], anti);
    assert_eq!((ran.field("background"), ran.field("population")), ("1".into(), "15".into()));
    let ran = run("run - -g 0 --json --board torus:5x5", &[], anti);
    assert_eq!((ran.field("background"), ran.field("differing")), ("0".into(), "24".into()));
    assert_eq!(run("run - -g 0,1 --json --rule AntiLife", &[], "o!").field("background"), "0 1");
}

#[test]
fn edges_neither_lose_neighbours_nor_wrap() {
    let next = |options: &str, cells: &str| {
        let ran = run(&format!("run - -g 1 --json {options}"), &[], &format!("#CXRLE Pos=0,0\n{cells}"));
        format!("{} in {}", ran.field("population"), ran.field("bounds"))
    };
    assert_eq!(next("--board 3x3", "o$bo$o!"), "2 in [0,1,2,1]");
    assert_eq!(next("--board 3x3", "o$o$o!"), "2 in [0,1,2,1]");
    assert_eq!(next("--board 5x5", "$o$o$o!"), "2 in [0,2,2,1]");
    assert_eq!(next("--board torus:5x5", "$o$o$o!"), "3 in [0,2,5,1]");
    assert_eq!(next("--board 3x3 --border live", "b!"), "4 in [0,0,3,3]");
}

#[test]
fn patterns_that_broke_other_programs_evolve_rightly() {
    for (input, generations, differing) in [
        ("x=0,y=0,rule=/0\n!", "0,1,2,3,4", "0 0 0 0 0"),
        ("x=0,y=0,rule=/0\no!", "0,1,2,3,4", "1 9 1 9 1"),
        ("x=2,y=1,rule=B2/S\n2o!", "0,1,2,3,4", "2 4 6 8 14"),
        ("5o!", "0,1,2,3,4,5,6", "5 9 8 12 12 20 12"),
        ("x=5003,y=1\n3o4997b3o!", "2", "6"),
        ("x=3,y=3,rule=LeapLife\nb2o$2o$bo!", "100", "4"),
        ("x=3,y=3,rule=B03/S23\nb2o$2o$bo!", "0,1,2,3,4", "5 15 5 20 10"),
        ("#CXRLE Gen=1\nx=3,y=3,rule=B03/S23\nb2o$2o$bo!", "0,1", "5 0"),
    ] {
        assert_eq!(run(&format!("run - --json -g {generations}"), &[], input).field("differing"), differing, "{input}");
    }
    assert!(run("run - -g 2 -o -", &[], "x = 3, y = 5\n3o4$3o!").ok().ends_with("\n3o4$3o!\n"));
    let tight = run("convert - -", &[], "x=3,y=5,rule=B3/S23\n3o$3b$3b$3b$3o!");
    assert_eq!(tight.ok(), "x = 3, y = 5, rule = B3/S23\n3o4$3o!\n");
    run("run - -g 1", &[], "x=1,y=1,rule=LoopLife\no!").refused(1, "input:1: \"LoopLife\" is not a known");
}

#[test]
fn tracking_counts_the_first_generation() {
    assert_eq!(run("run - -g 0,1,4 --json --track -1,0", &[], "#CXRLE Pos=-1,0\n3o!").field("tracked"), "1 1 3");
}

#[test]
fn bad_input_is_status_1_and_wrong_usage_is_2() {
    for (line, status, words) in [
        ("run missing.rle -g 1", 1, "missing.rle: "),
        ("run - -g 1 --board 2x9", 1, "3 × 3 cells, and does not fit"),
        ("run - -g 1 --board 9x9 --track 9,0", 1, "9,0 is off the board"),
        (&format!("run - -g 1 --rule {}", ".".repeat(511)), 1, "has 511"),
        ("run - -g 1e30 -o no/such/folder.rle", 1, "cannot save no/such/folder.rle"),
        ("convert - out.txt", 1, "must end in"),
        ("run -", 2, "--generations"),
        ("run - -g 1,000", 2, "a comma separates"),
        ("run - -g 1 --board 9x9 --rule B3/S23:T9", 2, "not both"),
        ("run - -g 1 --border live", 2, "--border needs"),
        ("run - -g 1 --random 4x4", 2, "not from both"),
        ("run - -g 1 --engine fast", 2, "possible values"),
        ("points -2", 2, "-1"),
    ] {
        run(line, &[], GLIDER).refused(status, words);
    }
}

#[test]
fn messages_name_the_real_cause() {
    run("run - -g -1", &[], GLIDER).refused(2, "a whole number from 0");
    run("enhance - --steps -1", &[], "").refused(2, "a whole number from 0");
    run("convert - no-such-folder/a.rle", &[], GLIDER).refused(1, "its folder does not exist");
    assert!(run("run - -g 0", &[], "bo$2bo").err.contains("standard input: the data have no closing !"));
}

#[test]
fn output_goes_to_a_file_or_alone_to_a_pipe() {
    let expected = "#CXRLE Pos=1,1 Gen=4\n#N glider\n#C note\nx = 3, y = 3, rule = B3/S23\nbo$2bo$3o!\n";
    let input = format!("#N glider\n#C note\n{GLIDER}");
    assert_eq!(run("run - -g 4 --output -", &[], &input).ok(), expected);
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("a b.MC.gz");
    run("run - -g 4 --output", &[&file], &input).ok();
    assert_eq!(run("convert", &[&file, &"-".into()], "").ok(), expected);
}

#[test]
fn failed_run_saves_its_last_whole_generation() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("last.rle");
    let ran = run("run - -g 1e6 --rule Replicator --engine simd --memory 2M --output", &[&file], "o!");
    ran.refused(1, "saved the last whole generation");
    let saved = run("info --json", &[&file], "");
    let again = run(&format!("run - --rule Replicator --json -g {}", saved.field("generation")), &[], "o!");
    assert_ne!(saved.field("generation"), "0");
    assert_eq!((saved.field("population"), saved.field("bounds")), (again.field("population"), again.field("bounds")));
}

#[test]
fn a_board_that_its_format_cannot_hold_is_kept_beside_the_name() {
    let folder = tempfile::tempdir().unwrap();
    let [picture, taken, kept] = ["r.png", "r.mc", "r-2.mc"].map(|name| folder.path().join(name));
    std::fs::write(&taken, "mine").unwrap();
    let ran = run("run - -g 1e6 -o", &[&picture], "b2o$2o$bo!");
    assert!(ran.status == Some(1) && ran.err.contains("r-2.mc instead") && !picture.exists(), "{ran:?}");
    assert_eq!(run("info --json", &[&kept], "").field("generation"), "1000000");
    assert_eq!(std::fs::read_to_string(&taken).unwrap(), "mine");
    // What can be known is refused before the work, which here has no end.
    let endless = "--random 99x99 --rule W30 -g 1e30 -o";
    run(&format!("run {endless}"), &[&folder.path().join("no/r.rle")], "").refused(1, "folder does not exist");
    run(&format!("run {endless}"), &[&folder.path().join("a".repeat(300) + ".rle")], "").refused(1, "too long");
    run(&format!("render {endless}"), &[&folder.path().join("no/r.png")], "").refused(1, "folder does not exist");
}

#[test]
fn an_input_that_holds_more_is_not_saved_over() {
    let folder = tempfile::tempdir().unwrap();
    let [picture, marked] = ["i.png", "marked.rle"].map(|name| folder.path().join(name));
    run("convert -", &[&picture], GLIDER).ok();
    run("render -o", &[&folder.path().join("./i.png"), &picture], "").refused(1, "is an input");
    assert_eq!(run("info --json", &[&picture], "").field("population"), "5");
    let text = "x = 3, y = 1\n3o!\nx = 2, y = 1\n2o!";
    std::fs::write(&marked, text).unwrap();
    for line in ["convert", "run -g 1 -o"] {
        run(line, &[&marked, &marked], "").refused(1, "is an input");
        run(line, &[&picture, &picture], "").ok();
    }
    if cfg!(target_os = "linux") {
        let mut redirected = command(&["convert", "-"]);
        redirected.arg(&marked).stdin(std::fs::File::open(&marked).unwrap());
        assert_eq!(redirected.output().unwrap().status.code(), Some(1));
    }
    assert_eq!(std::fs::read_to_string(&marked).unwrap(), text);
}

#[test]
fn a_soup_can_be_converted_and_identified() {
    let soup = run("convert --random 16x16 --seed 3 -", &[], "").ok().to_owned();
    assert_eq!(soup, run("run --random 16x16 --seed 3 -g 0 -o -", &[], "").ok());
    assert_eq!(run("identify --random 16x16 --seed 3", &[], "").ok(), run("identify -", &[], &soup).ok());
    run("convert out.rle", &[], "").refused(2, "IN");
}

#[test]
fn json_has_no_raw_control_character() {
    let name = "a\u{9b}31m\u{7f}b\u{85}c";
    let folder = tempfile::tempdir().unwrap();
    let archive = folder.path().join("all.zip");
    std::fs::write(&archive, glidefield_testing::files::zip(&[(&format!("{name}.rle"), b"o!"), ("b.rle", b"o!")]))
        .unwrap();
    let info = run("info - --json", &[], &format!("#N {name}\nx = 1, y = 1\no!"));
    assert_eq!(info.json()[0]["name"], name);
    for ran in [
        info,
        run("info --json", &[&archive], ""),
        finish(command(&["search", "--json", "--soups", "1", "--seed", name]), ""),
    ] {
        assert!(!ran.ok().trim_end().contains(char::is_control), "{ran:?}");
    }
}

#[test]
fn closed_pipe_ends_the_program_quietly() {
    for arguments in [&["points", "-1", "0,0", "0,1", "0,2"][..], &["run", "--random", "9x9", "--show", "-g", "1e30"]] {
        let mut child = command(arguments).spawn().unwrap();
        assert_eq!(BufReader::new(child.stdout.take().unwrap()).lines().take(3).count(), 3);
        let ended = child.wait_with_output().unwrap();
        assert_eq!((ended.status.code(), ended.stderr), (Some(0), Vec::new()));
    }
}

#[test]
fn closed_pipe_still_saves_the_output() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("last.rle");
    let mut child = command(&["run", "-", "-g", "1,2,40", "-o", file.to_str().unwrap()]).spawn().unwrap();
    drop(child.stdout.take());
    std::io::Write::write_all(&mut child.stdin.take().unwrap(), GLIDER.as_bytes()).unwrap();
    assert!(child.wait().unwrap().success());
    assert!(std::fs::read_to_string(file).unwrap().starts_with("#CXRLE Pos=10,10 Gen=40"));
}

#[test]
fn mistyped_command_is_named_as_such() {
    run("rnu", &[], "").refused(1, "nor is it a command");
}

#[test]
fn frames_in_a_pipe_are_plain() {
    let frames = "generation 0, population 3, from 0,0\n▀▀▀\n\ngeneration 1, population 3, from 1,-1\n█\n▀\n\n";
    assert_eq!(run("points 1 0,0 1,0 2,0 --show", &[], "").ok(), frames);
    assert!(run("run - -g 1 --show", &[], "3o!").ok().starts_with(frames));
    assert!(run("points 0 0,0 4000000000000,0 --show", &[], "").ok().contains('▀'), "one of two far cells is in view");
}

#[test]
fn info_keeps_escapes_from_the_terminal() {
    let ran = run("info -", &[], "#N a\x1b[2Jb\n#C bell\x07\nx = 3, y = 1, rule = 23/36\n3o!");
    assert!(ran.ok().contains("a\\u{1b}[2Jb") && ran.out.contains("B36/S23 (HighLife)") && ran.out.contains("3 × 1"));
    assert!(!ran.out.contains(['\x1b', '\x07']));
}

#[test]
fn without_a_display_the_opening_board_runs() {
    // Elsewhere there is always a display.
    if cfg!(all(unix, not(target_os = "macos"))) {
        let folder = tempfile::tempdir().unwrap();
        let mut command = command(&["--engine", "simd"]);
        command.env("HOME", folder.path()).env_remove("XDG_CONFIG_HOME").env_remove("XDG_DATA_HOME");
        let ran = finish(command, "");
        assert!(ran.ok().contains("cells a second") && ran.err.contains("no display"), "{ran:?}");
    }
    assert!(run("--help", &[], "").ok().contains("--sprite"));
}

#[test]
fn without_an_adapter_only_the_gpu_engine_fails() {
    let on = |engine: &str| {
        let mut command = command(&["run", "--random", "4096x4096", "-g", "64", "--json", "--engine", engine]);
        command.env("WGPU_ADAPTER_NAME", "no such adapter");
        finish(command, "")
    };
    on("gpu").refused(1, "with WGPU_ADAPTER_NAME=no such adapter");
    assert_eq!(on("auto").field("engine"), "\"simd\"");
}

#[test]
fn unknown_instruction_set_gets_a_notice() {
    let mut command = command(&["run", "-", "-g", "4"]);
    command.env("GLIDEFIELD_SIMD", "bogus");
    let ran = finish(command, GLIDER);
    assert!(ran.ok().contains("population 5") && ran.err.contains("GLIDEFIELD_SIMD=bogus"), "{ran:?}");
}

#[test(Gpu)]
fn devices_lists_limits() {
    assert!(run("devices --json", &[], "").json()[0]["max_texture_side"].as_u64().unwrap() >= 2048);
}

#[test]
fn completions_and_manual_name_the_commands() {
    for shell in ["bash", "zsh", "fish"] {
        assert!(run(&format!("completions {shell}"), &[], "").ok().contains("green-red"), "{shell}");
    }
    assert!(run("man", &[], "").ok().contains(".TH glidefield 1"));
    let folder = tempfile::tempdir().unwrap();
    run("man --into", &[&folder.path().to_owned()], "").ok();
    assert!(std::fs::read_to_string(folder.path().join("glidefield-run.1")).unwrap().contains("generations"));
}

#[test(Gpu)]
fn the_log_shows_wgpu_and_the_engines() {
    let line = "run --random 9x9 -g 1 --engine gpu";
    assert_eq!(run(line, &[], "").err, "");
    for verbose in [format!("-v {line}"), format!("{line} --verbose")] {
        assert!(run(&verbose, &[], "").err.contains("compiled the inner kernel"), "{verbose}");
    }
    let mut program = crate::program::command(&line.split(' ').collect::<Vec<_>>());
    program.env("RUST_LOG", "wgpu_hal=debug");
    let ran = finish(program, "");
    assert!(ran.err.contains("wgpu_hal") && !ran.err.contains("compiled the"), "{ran:?}");
}

#[test]
fn the_doctor_fails_with_no_adapter() {
    let mut program = crate::program::command(&["doctor", "--json"]);
    program.env("WGPU_ADAPTER_NAME", "no such card");
    let ran = finish(program, "");
    assert!(ran.status == Some(1) && ran.out.contains(r#""ok":false"#) && ran.out.contains("no such card"), "{ran:?}");
}
