//! The jobs, through the command line: published answers, our own examples, and faults that other programs had.

use std::path::PathBuf;

use glidefield_model::{Cells, Point};
use glidefield_testing::files::data;

use crate::program::run;

/// The published files under `folder`, with their answers.
fn answers(folder: &str) -> Vec<(PathBuf, String)> {
    let table = std::fs::read_to_string(data().join("answers.tsv")).unwrap();
    let rows = table.lines().filter(|row| row.starts_with(folder)).map(|row| row.split('\t').collect::<Vec<_>>());
    let rows: Vec<_> = rows.map(|row| (data().join(row[0]), row[1].to_owned())).collect();
    assert!(rows.len() >= 5, "{folder}");
    rows
}

fn published_answers(engine: &str) {
    for (file, answer) in answers("day20/") {
        let ran = run(&format!("enhance --json --engine {engine}"), &[&file], "");
        assert_eq!(ran.field("population"), answer, "{file:?} on {engine}");
    }
    // HashLife holds no finite board.
    for (file, answer) in answers("greenred/").into_iter().filter(|_| engine != "hashlife") {
        let ran = run(&format!("green-red --engine {engine}"), &[&file], "");
        match answer.as_str() {
            "error" => ran.refused(1, &format!("{}:", file.display())),
            _ => assert_eq!(ran.ok(), answer + "\n", "{file:?} on {engine}"),
        }
    }
}

#[test(Data)]
fn published_answers_on_the_cpu() {
    ["auto", "reference", "simd", "hashlife"].into_iter().for_each(published_answers);
}

#[test(Data, Gpu)]
fn published_answers_on_the_gpu() {
    published_answers("gpu");
}

#[test(Data)]
fn published_sheets_spell_their_letters() {
    for (file, answer) in answers("day13/") {
        let result = &run("fold --json", &[&file], "").json()[0];
        assert_eq!(format!("{} {}", result["after_first"], result["text"].as_str().unwrap_or("")).trim(), answer);
    }
}

#[test]
fn examples_give_the_documented_answers() {
    let docs =
        [include_str!("../../docs/jobs.md"), include_str!("../../docs/cli.md"), include_str!("../../docs/search.md")]
            .concat()
            .replace("\r\n", "\n");
    let sessions = docs.split("```console\n").skip(1).map(|block| block.split("```").next().unwrap());
    let examples: Vec<&str> = sessions.flat_map(|block| block.split("$ glidefield ").skip(1)).collect();
    assert!(examples.len() >= 5);
    for example in examples {
        let (line, expected) = example.split_once('\n').unwrap();
        assert_eq!(run(line, &[], "").ok(), expected, "{line}");
    }
}

#[test]
fn repeating_grid_answers_at_once_for_any_n() {
    let ran = run("green-red - --json", &[], "4, 4\n1001\n1111\n0100\n1010\n2, 2, 9223372036854775807");
    assert_eq!(ran.ok(), "{\"count\":9223372036854775806}\n");
}

#[test]
fn row_and_column_are_not_swapped() {
    assert_eq!(run("green-red -", &[], "3, 4\n000\n000\n111\n000\n1, 3, 4\n# expected result: 2").ok(), "2\n");
}

#[test(Gpu)]
fn large_grid_is_tracked_alike_on_both_engines() {
    let line = "run --rule green-red --board 999x999 --random 999x999 --track 700,12 -g 1000 --json --engine";
    let [simd, gpu] = ["simd", "gpu"].map(|engine| run(&format!("{line} {engine}"), &[], ""));
    assert_eq!((simd.field("tracked"), simd.field("population")), (gpu.field("tracked"), gpu.field("population")));
    assert_ne!(simd.field("tracked"), "0");
}

#[test]
fn flashing_plane_is_infinite_after_odd_steps() {
    let input = format!("#{}\n\n#\n", ".".repeat(511));
    assert_eq!(run("enhance - --steps 1,2 --json", &[], &input).field("population"), "null 1");
    assert!(run("enhance - --steps 1", &[], &input).ok().contains("infinite"));
    // It starts dark even where Golly's background would be live, and then stays lit.
    let lit = format!("#{}#\n\n#\n", ".".repeat(510));
    assert_eq!(run("run - -g 0,1,2 --json", &[], &lit).field("population"), "1 null null");
}

#[test]
fn mistakes_in_a_job_name_their_place() {
    let table = ".#".repeat(256);
    for (command, input, words) in [
        (
            "enhance",
            format!("{}\n\n#.\n..\n", &table[1..]),
            "input:1: the rule's table must have 512 characters, and this one has 511",
        ),
        ("info", format!("{}\n\n#\n#\n", &table[1..]), "this one has 511"),
        ("enhance", format!("{table}\n\n#.\n.\n"), "input:4: this row has 1 pixels"),
        ("enhance", format!("{table}\n\n#.\n.o\n"), "input:4:2: expected . or #"),
        ("enhance", format!("{table}\n"), "no image"),
        ("enhance", "x = 1, y = 1\no!".into(), "the format is RLE"),
        ("green-red", " \n".into(), "is empty"),
        ("green-red", "2, 1\n01\n2, 0, 5".into(), "input:3: the cell 2,0 is off"),
        ("green-red", "2, 1\n01\n10\n1, 0, 5".into(), "input:3: after the 1 rows"),
        ("fold", "1,2\n1,\n\nfold along x=1".into(), "input:2: \"1,\""),
        ("fold", "1,2,3\n\nfold along x=1".into(), "input:1: \"1,2,3\""),
        ("fold", "1,2\n\nfold along z=1".into(), "input:3: expected x=N"),
        ("fold", "1,2\n".into(), "no fold"),
        ("fold", "9223372036854775808,2\n\nfold along x=1".into(), "input:1: the coordinate 9223372036854775808"),
        ("fold", "9223372036854775807,2\n\nfold along x=-9".into(), "past the 64-bit"),
    ] {
        run(&format!("{command} -"), &[], &input).refused(1, words);
    }
    run("points 1 1,18446744073709551616", &[], "").refused(1, "\"18446744073709551616\" does not fit");
}

#[test]
fn folds_are_about_their_line() {
    let folded = |input: &str| run("fold - --json", &[], input).ok().trim().to_owned();
    let picture = r##"{"after_first":2,"dots":2,"text":null,"picture":["#.",".#"]}"##;
    assert_eq!(folded("0,0\n1,5\n\nfold along y=3"), picture);
    assert_eq!(folded("0,0\r\n4,0\r\n1;1\r\n\r\nfold along x=2\r\n"), picture);
    assert_eq!(folded("4,4\n1,1\nFold Along X = 2, Y = 2"), picture);
    assert!(folded("0,0\n4,0\n\nfold along x=1").ends_with(r##"["#.#"]}"##), "negative dots are kept");
    assert!(
        folded("0,0\n4000000000000000000,0\n\nfold along y=1").ends_with(r#""dots":2,"text":null,"picture":null}"#)
    );
}

fn glider_crosses_the_corner(engine: &str) {
    let glider = |from: i64| {
        let cells = [(1, 0), (2, 1), (0, 2), (1, 2), (2, 2)].map(|(x, y)| Point::new(from, from).offset(x, y));
        Cells::from_iter(cells).sorted().iter().map(|cell| format!(" {},{}", cell.x, cell.y)).collect::<String>()
    };
    let ran = run(&format!("points 16{} --engine {engine}", glider(i64::MAX - 2)), &[], "");
    for (line, moved) in ran.ok().lines().step_by(4).zip(0..5) {
        assert_eq!(line, format!("{}:{}", 4 * moved, glider((i64::MAX - 2).wrapping_add(moved))), "{engine}");
    }
    assert_eq!(ran.out.lines().count(), 17);
}

#[test]
fn glider_crosses_the_corner_on_the_cpu() {
    ["auto", "reference", "simd", "hashlife"].into_iter().for_each(glider_crosses_the_corner);
}

#[test(Gpu)]
fn glider_crosses_the_corner_on_the_gpu() {
    glider_crosses_the_corner("gpu");
}

#[test]
fn points_are_listed_in_order_and_signed() {
    assert_eq!(run("points 1 1,1 1,2 1,3", &[], "").ok(), "0: 1,1 1,2 1,3\n1: 0,2 1,2 2,2\n");
    assert_eq!(run("points 1 -1,2 18446744073709551615,-7 --engine simd", &[], "").ok(), "0: -1,-7 -1,2\n1:\n");
    assert_eq!(run("points 0 - 5,5", &[], "x,y\n(1, 2)\n3;4\n").ok(), "0: 1,2 3,4 5,5\n");
}
