//! `find`: its output, its files and its refusals. The searches themselves are tested in their own crate.

use std::fs;

use glidefield_model::Point;
use glidefield_testing::boards::{cells_of, evolved};
use glidefield_testing::files::{GLIDER, pattern};
use glidefield_testing::golly::installed;
use serde_json::json;

use crate::program::run;

#[test]
fn a_solution_is_a_line_of_json_in_the_coordinates_of_the_file() {
    let child = "#CXRLE Pos=-70,9\nx = 3, y = 3, rule = B36/S23\nbo$2bo$3o!";
    let lines = run("find parent - --generations 2 --limit 2 --json", &[], child).json();
    assert_eq!(lines[2], json!({ "found": 2, "exhausted": false }));
    for line in &lines[..2] {
        let parent = pattern(line["rle"].as_str().unwrap());
        assert_eq!(parent.setting.rule.to_string(), "B36/S23");
        assert_eq!(evolved(&parent, 2), cells_of(&pattern(child)));
    }
    let block = run("find still-life - --json", &[], "2o$o!").json();
    assert_eq!(block[0]["rle"], "#CXRLE Pos=0,0\nx = 2, y = 2, rule = B3/S23\n2o$2o!\n");

    let lines = run("find placements - --piece glider --goal clears --outcomes --json", &[], "b2o$o2bo$b2o!").json();
    assert!(evolved(&pattern(lines[0]["rle"].as_str().unwrap()), 256).is_empty());
    assert_eq!(cells_of(&pattern(lines[0]["piece"].as_str().unwrap())).count(), 5);
    assert!(lines[0]["outcome"].as_str().unwrap().contains("a beehive"), "{lines:?}");
}

#[test]
fn finding_nothing_is_no_failure_and_says_whether_all_was_searched() {
    let none = run("find periodic --size 5x5 --period 3 --json", &[], "").json();
    assert_eq!(none, [json!({ "found": 0, "exhausted": true })]);
    let ran = run("find periodic --size 40x40 --period 19 --seconds 0.2", &[], "");
    assert!(ran.ok().is_empty() && ran.err.contains("may still be one"), "{ran:?}");
}

#[test]
fn a_history_file_keeps_its_unknown_cells_under_another_rule() {
    let painted = "x = 4, y = 3, rule = LifeHistory\n.AB$A2.B$.2B!";
    let ran = run("find still-life - --rule B36/S23 --limit 0 --json", &[], painted);
    let lines = ran.json();
    assert!(ran.err.is_empty() && lines[0]["rle"].as_str().unwrap().ends_with("B36/S23\nb2o$o2bo$b2o!\n"), "{ran:?}");
    assert_eq!(lines[1], json!({ "found": 1, "exhausted": true }));
}

#[test]
fn further_solutions_are_saved_beside_the_first_and_replace_nothing() {
    let folder = tempfile::tempdir().unwrap();
    let path = |name: &str| folder.path().join(name);
    fs::write(path("ship-2.rle"), "mine").unwrap();
    let ran = run("find periodic --size 4x4 --period 2 --limit 2 --output", &[&path("ship.rle")], "");
    assert!(ran.ok().is_empty() && ran.err.contains("ship.rle") && ran.err.contains("ship-3.rle"), "{ran:?}");
    assert_eq!(fs::read_to_string(path("ship-2.rle")).unwrap(), "mine");
    let [first, second] = ["ship.rle", "ship-3.rle"].map(|name| pattern(&fs::read_to_string(path(name)).unwrap()));
    assert!(cells_of(&first) != cells_of(&second) && evolved(&second, 2) == cells_of(&second));
    run("find periodic --size 5x5 --period 3 --output", &[&path("ship-2.rle")], "").ok();
    assert_eq!(fs::read_to_string(path("ship-2.rle")).unwrap(), "mine");
}

#[test]
fn a_rule_with_b0_and_s8_is_searched_on_a_live_background() {
    let block = "#CXRLE Pos=0,0\nx = 2, y = 2, rule = B0123478/S01234678\n2o$2o!\n";
    let lines = run("find periodic --size 4x4 --period 1 --rule B0123478/S01234678 --json", &[], "").json();
    assert_eq!(lines[0]["rle"], block);
    let lines = run("find still-life - --json", &[], "x = 2, y = 2, rule = B0123478/S01234678\n2o$o!").json();
    assert_eq!(lines[0]["rle"], block);
}

#[test]
fn ships_and_unstable_cells_are_listed() {
    assert_eq!(run("find ships - --json", &[], GLIDER).field("direction"), "\"south-east\"");
    assert_eq!(run("find unstable -", &[], "2o$o!").ok(), "1,1\n");
}

#[test]
fn wrong_requests_are_refused() {
    run("find parent - --rule WireWorld", &[], GLIDER).refused(1, "two states");
    run("find periodic --size 9999x9999 --period 3", &[], "").refused(1, "too large");
    run("find periodic --size 5x5 --period 3 --symmetry D3", &[], "").refused(2, "D2_+1");
    run("find periodic --size 5x5 --period 3 --seconds soon", &[], "").refused(2, "seconds");
    run("find placements - --piece eater --goal win", &[], GLIDER).refused(2, "survives");
    run("find placements - --piece missing.rle --goal clears", &[], GLIDER).refused(1, "missing.rle");
    run("find placements - --piece glidr --goal clears", &[], GLIDER).refused(1, "not a known name or apgcode");
    run("find parent - --json --output -", &[], GLIDER).refused(2, "standard output");
}

#[test(File("/usr/share/golly/Help/Lexicon/lex_g.htm"))]
fn the_orphans_of_the_lexicon_have_no_parent() {
    let page = fs::read_to_string(installed("Help/Lexicon/lex_g.htm")).unwrap();
    let entry = page.split("name=gardenofeden>").nth(1).unwrap().split("<a name=").next().unwrap();
    let orphans: Vec<&str> = entry.split("lexpatt:\">\n").skip(1).map(|it| it.split('<').next().unwrap()).collect();
    assert_eq!(orphans.len(), 2);
    for orphan in orphans {
        assert!(cells_of(&pattern(orphan)).contains(Point::new(4, 0)));
        assert_eq!(run("find parent - --json", &[], orphan).json(), [json!({ "found": 0, "exhausted": true })]);
    }
}
