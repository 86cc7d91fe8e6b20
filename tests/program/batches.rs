//! Ranges of generations, CSV, and several files and rules in one command.

use std::fs;

use glidefield_testing::process::finish;

use crate::program::{command, run};

const R_PENTOMINO: &str = "assets/patterns/r-pentomino.rle";

const BLOCK: &str = "assets/patterns/block.rle";

#[test]
fn a_series_is_one_command() {
    let ran = run(&format!("run {R_PENTOMINO} --generations 0..30000 --csv --engine simd"), &[], "");
    let rows: Vec<_> = ran.ok().lines().collect();
    assert_eq!(rows[0], "generation,population,background,differing,x,y,width,height,engine,file,rule");
    assert_eq!(rows[1], format!("0,5,0,5,0,0,3,3,simd,{R_PENTOMINO},B3/S23"));
    assert!(rows.len() == 30_002 && rows[1104].starts_with("1103,116,") && rows[30_001].starts_with("30000,116,"));
    assert_eq!(run("run - -g 5,0..10:4,3..4 --json", &[], "3o!").field("generation"), "0 3 4 5 8");
    let flashing = run("run - -g 1 --csv --rule B0/S --track 0,0 --engine simd", &[], "x = 0, y = 0\n!");
    assert_eq!(flashing.ok().lines().nth(1), Some("1,,1,0,,,,,simd,1,-,B0/S"));
}

#[test]
fn each_file_runs_under_each_rule() {
    let ran = run(&format!("run {R_PENTOMINO} {BLOCK} -g 1103 --rule conway --rule B36/S23 --json"), &[], "");
    assert_eq!(ran.field("population"), "116 0 4 4");
    assert_eq!(ran.field("rule"), r#""B3/S23" "B36/S23" "B3/S23" "B36/S23""#);
    assert_eq!(ran.field("file"), format!("{R_PENTOMINO:?} {R_PENTOMINO:?} {BLOCK:?} {BLOCK:?}"));
    let told = run(&format!("identify {BLOCK} --rule B3/S23 --rule B3/S2 --json"), &[], "");
    assert_eq!(told.field("kind") + &told.field("rule"), r#""still-life" "dies""B3/S23" "B3/S2""#);
    let listed = run(&format!("info {R_PENTOMINO} {BLOCK} --json"), &[], "");
    assert_eq!(listed.field("population") + &listed.field("file"), format!("5 4{R_PENTOMINO:?} {BLOCK:?}"));
}

#[test]
fn a_pipe_is_read_once_for_all_rules() {
    assert_eq!(run("run - -g 1 --rule B3/S23 --rule B3/S --json", &[], "3o!").field("population"), "3 2");
}

#[test]
fn a_bad_file_or_rule_spoils_only_its_own_results() {
    for (line, results, complaints) in [
        (format!("run none.rle {BLOCK} -g 1 --rule B3/S23 --rule B3/S3"), 2, vec!["none.rle"]),
        (format!("identify {BLOCK} --rule B9/S --rule B3/S23"), 1, vec!["B9/S"]),
        (format!("info {BLOCK} none.rle Cargo.toml {BLOCK}"), 2, vec!["none.rle", "Cargo.toml"]),
        (format!("run {R_PENTOMINO} {BLOCK} -g 1 --board 2x2"), 1, vec![R_PENTOMINO]),
    ] {
        let ran = run(&format!("{line} --json"), &[], "");
        assert_eq!(
            (ran.status, ran.out.lines().count(), ran.err.lines().count()),
            (Some(1), results, complaints.len())
        );
        assert!(ran.err.lines().zip(complaints).all(|(line, name)| line.contains(name)), "{ran:?}");
    }
}

#[test]
fn a_name_in_csv_is_never_a_formula() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("=SUM(1,2).rle"), "o!").unwrap();
    let mut program = command(&["run", "=SUM(1,2).rle", "-g", "0", "--csv", "--rule", "B3/S23:T9,9"]);
    program.current_dir(folder.path());
    assert!(finish(program, "").ok().ends_with(",\"./=SUM(1,2).rle\",\"B3/S23:T9,9\"\n"));
}

#[test]
fn what_needs_one_board_refuses_a_batch() {
    run(&format!("run {BLOCK} {BLOCK} -g 1 --output -"), &[], "").refused(2, "one board");
    run(&format!("convert {BLOCK} - --rule B3/S --rule B2/S"), &[], "").refused(2, "more than one --rule");
    run(&format!("run {BLOCK} -g 1 --csv --json"), &[], "").refused(2, "--json");
    run(&format!("run {BLOCK} -g 5..1"), &[], "").refused(2, "lower");
}

#[test]
fn convert_names_and_comments() {
    let given = ["convert", "-", "-", "--name", "Two\nlines", "--comment", "-first\n3o!", "--comment", "#N second"];
    let saved = finish(command(&given), "#N old\n#C own\nx = 1, y = 1\no!");
    let read = run("info - --json", &[], saved.ok());
    assert_eq!(read.field("name") + &read.field("population"), r#""Two lines"1"#);
    assert_eq!(read.field("comments"), r##"["own","-first","3o!","#N second"]"##);
    let bare = run("convert - - --drop-comments --comment new", &[], saved.ok());
    assert_eq!(run("info - --json", &[], bare.ok()).field("comments"), r#"["new"]"#);
}
