//! Many states, through the command line: where rules are found, and how states are saved, counted and identified.

use std::path::PathBuf;

use glidefield_format::{Format, read_bytes};
use glidefield_model::{Pattern, Point, Setting};
use glidefield_testing::boards::soup;
use glidefield_testing::files::{read_pasted, write};
use glidefield_testing::rules::{named, turning_to};
use serde_json::json;

use crate::program::run;

#[test]
fn a_rule_is_found_in_the_stated_order() {
    let folder = tempfile::tempdir().unwrap();
    let [near, first, second] = ["near", "first", "second"].map(|name| folder.path().join(name));
    let (file, pattern) = (near.join("cell.rle"), "x = 1, y = 1, rule = Test\nA!\n");
    for (place, state) in [(&near, 3), (&first, 4), (&second, 5)] {
        std::fs::create_dir(place).unwrap();
        std::fs::write(place.join("Test.rule"), turning_to(state)).unwrap();
    }
    let ran = |more: &str, last: &[&PathBuf]| {
        run(
            &format!("run -g 1 --json {more}"),
            &[last, &[&file, &"--rules".into(), &first, &"--rules".into(), &second]].concat(),
            "",
        )
    };
    let state = |more: &str, last: &[&PathBuf]| ran(more, last).field("states");
    std::fs::write(&file, format!("{pattern}{}", turning_to(2))).unwrap();
    assert_eq!(
        [state("", &[]), state("--rule Test", &[]), state("--rule", &[&second.join("Test.rule")])],
        [r#"{"2":1}"#, r#"{"2":1}"#, r#"{"5":1}"#]
    );
    std::fs::write(&file, pattern).unwrap();
    for (place, wanted) in [(&near, 3), (&first, 4), (&second, 5)] {
        assert_eq!(state("", &[]), json!({ wanted.to_string(): 1 }).to_string());
        std::fs::remove_file(place.join("Test.rule")).unwrap();
    }
    ran("", &[]).refused(1, &format!("{}, {}, {}", near.display(), first.display(), second.display()));
    assert_eq!(state("--rule WireWorld", &[]), r#"{"2":1}"#);
}

#[test]
fn states_and_embedded_rules_survive_saving() {
    for rule in [named("//256"), named("LifeSuper"), read_pasted(&turning_to(2)).unwrap().pattern.setting.rule] {
        let mut cells = soup(-70, -3, 140, 9, 1).in_states(rule.states());
        (0..20).for_each(|word| cells.set_states(Point::new(64 * word, 9), u64::MAX, 6));
        let pattern = Pattern::new(Setting { rule, ..Setting::default() }, cells);
        for format in [Format::Rle, Format::Macrocell] {
            let mut saved = Vec::new();
            assert!(write(&pattern, format, &mut saved).unwrap().is_empty());
            let again = read_bytes(&saved, "saved").unwrap();
            assert!(!again.partial && again.pattern.comments.is_empty());
            assert_eq!(
                (again.pattern.body.cells(), &again.pattern.setting),
                (pattern.body.cells(), &pattern.setting),
                "{format}"
            );
        }
    }
    let far = read_pasted("x = 0, y = 0, rule = //256\n2pA.yO!").unwrap().pattern.body;
    assert_eq!([0, 1, 2, 3].map(|x| far.cells().unwrap().state(Point::new(x, 0))), [25, 25, 0, 255]);
    assert!(
        run("convert - - --embed-rule", &[], "x = 1, y = 1, rule = WireWorld\nA!")
            .ok()
            .contains("A!\n\n@RULE WireWorld")
    );
}

#[test]
fn a_change_of_rule_that_loses_states_spares_the_input() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("marked.rle");
    std::fs::write(&file, "x = 2, y = 1, rule = LifeHistory\nAB!").unwrap();
    run("convert --rule Life", &[&file, &file], "").refused(1, "saving over it would lose");
    run("convert --rule LifeSuper", &[&file, &file], "").ok();
}

#[test]
fn a_format_of_two_states_takes_only_live_cells() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("out.cells");
    run("convert -", &[&file], "x = 2, y = 1, rule = /2/3\nAB!").refused(1, "holds only live and dead cells");
    assert!(!file.exists());
    run("convert -", &[&file], "x = 5, y = 1, rule = LifeHistory\nABCDE!").ok();
    assert_eq!(std::fs::read_to_string(file).unwrap(), "!Name:\nO.O.O\n");
}

#[test]
fn reports_count_states_and_live_cells() {
    for command in ["run - -g 0 --json", "info - --json"] {
        let counts = |rule: &str| {
            let ran = run(command, &[], &format!("x = 4, y = 1, rule = {rule}\n2ABC!"));
            ["population", "differing", "states"].map(|name| ran.field(name)).join(" ")
        };
        assert_eq!(
            [counts("LifeHistory"), counts("345/2/4")],
            [r#"3 4 {"1":2,"2":1,"3":1}"#, r#"4 4 {"1":2,"2":1,"3":1}"#]
        );
    }
    assert_eq!(
        run("run -g 0 --json --random 99x99 --rule /2/3", &[], "").field("differing"),
        run("run -g 0 --json --random 99x99", &[], "").field("differing")
    );
}

#[test]
fn identify_finds_periods_and_speeds() {
    let cases = [
        ("/2/3\nBA$BA!", "1 [1,0]"),
        ("WireWorld\n.BAC$C3.C$.3C!", "8 [0,0]"),
        ("LifeHistory\n.C$2.A$3E4$D!", "4 [1,1]"),
        ("LifeHistory\n3A4.F!", "2 [0,0]"),
        ("/2/3\nBA$BA9$B!", "1 [1,0]"),
    ];
    for (text, wanted) in cases {
        let ran = run("identify - --json", &[], &format!("x = 0, y = 0, rule = {text}"));
        assert_eq!(["period", "displacement"].map(|name| ran.field(name)).join(" "), wanted, "{text}");
    }
}
