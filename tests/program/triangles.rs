//! Saving a pattern, or putting it on another board, never turns its triangles over or cuts its blocks differently.

use glidefield_format::read_path;
use glidefield_model::*;
use glidefield_testing::boards::{evolved, picture};
use glidefield_testing::files::read_pasted;
use glidefield_testing::rules::named;

use crate::program::run;

#[test]
fn triangles_evolve_the_same_when_saved_or_centred() {
    let folder = tempfile::tempdir().unwrap();
    let later = |pattern: &Pattern| {
        let cells = evolved(pattern, 1);
        let corner = cells.bounds().unwrap().min;
        cells.translated(-corner.x, -corner.y)
    };
    let rule = named("R1,C0,S,B1,NL");
    let on = |board: &str| Setting { rule: rule.clone(), topology: board.parse().unwrap(), ..Setting::default() };
    for board in ["plane", "wrap64", "torus:22x20", "torus:21x23", "22x20", "20x20", ":T22,20", ":P21,23"] {
        for x in [3, 4] {
            let saved = Pattern::new(on(board), picture("o").translated(x, 3));
            for extension in ["rle", "mc", "cells", "lif", "points", "png"] {
                let file = folder.path().join(format!("{x}-{}.{extension}", board.replace(':', "")));
                glidefield_format::save(&saved, &file).unwrap();
                assert_eq!(later(&read_path(&file).unwrap().pattern), later(&saved), "{}", file.display());
            }
        }
    }
    // Golly opens one of our tori as its own grid of that size.
    let (ours, file) = (Pattern::new(on("torus:22x20"), picture("o").translated(9, 9)), folder.path().join("ours.rle"));
    glidefield_format::save(&ours, &file).unwrap();
    let text = std::fs::read_to_string(&file).unwrap();
    let gollys: Vec<&str> = text.lines().filter(|line| !line.contains("glidefield")).collect();
    assert_eq!(later(&read_pasted(&gollys.join("\n")).unwrap().pattern), later(&ours));

    let loose = "x = 1, y = 1, rule = R1,C0,S,B1,NL\no!";
    for board in ["torus:21x21", "torus:23x21", "21x23"] {
        let centred = run(&format!("run - -g 0 -o - --board {board}"), &[], loose);
        assert_eq!(later(&read_pasted(centred.ok()).unwrap().pattern), picture("ooooo/oo.oo/.ooo"), "{board}");
    }
}

#[test]
fn a_pattern_lines_up_under_any_rule_and_board() {
    let shape_after = |options: &str, text: &str| {
        let saved = run(&format!("run - -g 3 -o - {options}"), &[], text);
        let cells = read_pasted(saved.ok()).unwrap().pattern.body.into_cells().unwrap();
        let corner = cells.bounds().unwrap().min;
        cells.translated(-corner.x, -corner.y)
    };
    let file = |position: &str, rule: &str| format!("{position}x = 6, y = 3, rule = {rule}\nb5o$2b2obo$2bo!");
    for rule in ["MargSingRot", "B456/S45L"] {
        let expected = shape_after("", &file("", rule));
        for (options, text) in [
            (format!("--rule {rule} --board torus:42x40"), file("", "Life")),
            (format!("--rule {rule}:P42,42"), file("", "Life")),
            (format!("--rule {rule}"), file("", "Life:T42,40")),
            (format!("--rule {rule}:T42,40"), file("#CXRLE Pos=0,0\n", rule)),
            ("--board 41x43".into(), file("", &format!("{rule}:T42,40"))),
        ] {
            assert_eq!(shape_after(&options, &text), expected, "{options}\n{text}");
        }
    }
}
