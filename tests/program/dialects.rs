//! Files as other programs write them, through the command line: their rules, their size and paths in archives.

use glidefield_format::read_path;
use glidefield_testing::files::{assert_refused, read, zip};

use crate::program::run;

fn populations(options: &str, text: &str) -> String {
    run(&format!("run - --json {options}"), &[], text).field("population")
}

#[test]
fn a_rule_is_the_one_that_the_file_means() {
    let pentomino = |rule: &str| format!("x = 3, y = 3, rule = {rule}\nb2o$2o$bo!");
    assert_eq!(populations("-g 10", &pentomino("Conway--")), "6");
    assert_eq!(read(pentomino("Grounded Life")).pattern.setting.rule.to_string(), "B35/S23");
    assert_eq!(populations("-g 0,1,2,3,4", "x = 3, y = 2, rule = B2o/S2m34H\n2o$b2o!"), "4 6 2 2 0");
    assert_refused(&[
        (&pentomino("B2a2-a3/S23"), "test:1: "),
        (&format!("{}\n\n@RULE Maze\n@TABLE\nn_states:2\n", pentomino("Maze")), "test:5: "),
    ]);
}

#[test]
fn a_picture_as_large_as_the_board_is_the_board() {
    assert_eq!(populations("-g 1 --board 3x3", "#..\n#..\n#..\n"), "2");
    assert_eq!(populations("-g 1 --board 3x3", "x = 3, y = 3\no$o$o!"), "2");
    assert_eq!(populations("-g 1 --board 5x5", "#..\n#..\n#..\n"), "3");
}

#[test]
fn every_listed_path_in_an_archive_opens_its_entry() {
    let names = ["./a.rle", "x//b.rle", "x/./c.rle", "x/../d.rle", "/e.rle", "x\\f.rle", "a.rle", "../g.rle"];
    let rows: Vec<String> = (1..=names.len()).map(|cells| format!("{cells}o!")).collect();
    let entries: Vec<(&str, &[u8])> = names.into_iter().zip(rows.iter().map(String::as_bytes)).collect();
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("all.zip");
    std::fs::write(&path, zip(&entries)).unwrap();
    let listed = run("info", &[&path], "");
    let counts = listed.ok().lines().map(|line| read_path(line.as_ref()).expect(line).pattern.body.count().to_string());
    assert_eq!(counts.collect::<String>(), "12345678");
}
