//! Reading is strict. Whatever would change the cells or the rule is read rightly, or is refused with its cause.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use glidefield_format::{Format, Rules, read_bytes, read_path};
use glidefield_model::Point;
use glidefield_model::rule::RuleSpec;
use glidefield_testing::files::{assert_refused, fixture, points_of, read, rle_rows, rule_of, zip};

use crate::program::run;

fn field(name: &str, generation: u32, text: &str) -> String {
    run(&format!("run - --json -g {generation}"), &[], text).field(name)
}

#[test]
fn an_extension_settles_a_tie_between_picture_and_table() {
    let file = fixture("picture.cells");
    assert_eq!(run("run --json -g 0", &[&file], "").field("population"), "256");
    let text = std::fs::read_to_string(&file).unwrap();
    assert_refused(&[(&text, "may be the top of a picture or an enhancement table")]);
    assert_eq!(Rules::default().read_path(&file, Some(Format::Enhancement)).unwrap().pattern.body.count(), 94u8.into());
    // A row more or less, and it is no table.
    assert_eq!(read(&text[33..]).format, Format::Plaintext);
    let wide = format!("{}\n\n.#.\n", "#".repeat(512));
    assert_eq!(read_bytes(wide.as_bytes(), "a.CELLS").unwrap().pattern.body.count(), 513u32.into());
    assert_eq!(read(&wide).format, Format::Enhancement);
}

#[test]
fn a_labelled_comment_names_the_rule() {
    assert_eq!(field("population", 12, "#C Rule: B36/S23\nx = 5, y = 5\n2b3o$bo2bo$o3bo$o2bo$3o!"), "24");
    for text in [
        "#C rule HighLife\n3o!",
        "#C Rule: B36/S23 (HighLife)\n3o!",
        "#C Rule: Nathan Thompson's (B36/S23).\n3o!",
        "#C Period: 2, rule: 23/36\n3o!",
        "#C Rule: HighLife\n#C Rulestring = B36/S23\n3o!",
        "#CRule: B36/S23\n3o!",
        "#C A blinker. #C Rule: B36/S23 #C Period 2\n3o!",
        "#CXRLE Pos=1,2 Rule=B36/S23\n3o!",
        "x = 3, y = 1, r = B36/S23\n3o!",
        "x = 3, y = 1, rulestring = HighLife\n3o!",
        "#U 23/36\nx = 3, y = 1\n3o!",
        "B36/S23\nx = 3, y = 1\n3o!",
        "x = 3, y = 1\n3o!\n#C Rule: B36/S23",
        "x = 3, y = 1\n3o!\n#r 23/36",
        "x = 3, y = 1\n3o! rule = B36/S23",
        "!Rule: B36/S23\nOOO",
        "!Name: blinker\nOOO\n! rule = B36/S23",
        "#R B36/S23\nOOO",
        "#Life 1.06\n#D Rule: B36/S23\n0 0",
        "[M2]\n#C Rule: B36/S23\n*$\n4 0 0 0 1",
        "#MCell\n#D Rule: B36/S23\n#L 3A",
        "0,0 # rule: B36/S23",
        "Rule: B36/S23\nxp2_7",
    ] {
        assert!(read(text).rule_stated && rule_of(text) == "B36/S23", "{text}");
    }
    assert_eq!(rule_of("#C Rule: WireWorld (by Brian Silverman)\nx = 4, y = 1\n.ABC!"), "WireWorld");
    assert_eq!(rule_of("!Rule: B3/S23:T10,20, a torus\nOOO"), "B3/S23:T10,20");
    assert_refused(&[
        ("#C Rule: B39/S23\n3o!", "test:1: "),
        ("#C Rule: Dya & Night\n3o!", "test:1: "),
        ("#C Rule: Nowhere\n3o!", "test:1: \"Nowhere\" is not"),
        ("!Rule: B36/S23\n!Rule: B2/S\nOOO", "test:2: one comment gives the rule as \"B36/S23\", and this one as"),
    ]);
}

#[test]
fn a_file_that_is_cut_short_is_refused() {
    let gun = "x = 36, y = 9, rule = B3/S23\n24bo$22bobo$12b2o6b2o12b2o$11bo3bo4b2o12b2o$2o8bo5bo3b2o$2o8bo3bob2o4bobo";
    run("identify -", &[], gun).refused(1, "cut short");
    assert_refused(&[
        (gun, "test:2: the file is cut short: the data have no closing !, and reach 36 × 6 of the header's 36 × 9"),
        ("x = 3, y = 3\nbo$2bo$", "cut short"),
        ("x = 5, y = 1\n3o", "cut short"),
        ("x = 3, y = 3, rule = B3/S2", "cut short"),
        ("x = 1, y = 1, rule = //40\np", "first letter of a state"),
        ("#N Gun\n#C It was found in 1970.", "only comments"),
        ("#C It was found in 19", "only comments"),
        ("#MCell\n#L 3A$2", "test:2: the data stop after a count"),
        ("[M2]\n***$\n**$**$", "cut short"),
        ("[M2]\n***$\n4 0 0 0 1\n**$", "cut short"),
        ("x = 3, y = 3\nbo$2bo!\n$3o!", "test:3: a ! ends the data before the header's last row"),
    ]);
}

#[test]
fn cells_across_a_seam_come_in_at_the_other_side() {
    let glider = |grid: &str| format!("#CXRLE Pos=3,3\nx = 3, y = 3, rule = B3/S23{grid}\nbo$2bo$3o!");
    assert_eq!(points_of(&glider(":T10,10")), [(-5, -5), (3, -5), (4, -5), (4, 3), (-5, 4)]);
    for grid in [":T10,10", ":T10+3,10", ":T10,10-2", ":T0,10", ":K10*,10", ":K10,10*+1", ":C10,20", ":T4,4"] {
        let loaded = read(glider(grid));
        assert!(!loaded.partial && loaded.notices.is_empty() && loaded.pattern.body.count() == 5u8.into(), "{grid}");
        // Only the same shape is still a glider.
        assert!(grid == ":T4,4" || field("population", 7, &glider(grid)) == "5", "{grid}");
    }
    let states = read("#CXRLE Pos=1001,0\nx = 2, y = 1, rule = /2/3:T4,4\nAB!").pattern.body;
    assert_eq!([1, -2].map(|x| states.cells().unwrap().state(Point::new(x, 0))), [1, 2]);
    assert_eq!(points_of("#Life 1.06\n#R B3/S23:T4,4\n1 0\n2 0"), [(-2, 0), (1, 0)]);
}

#[test]
fn names_mean_what_they_do_in_lifeviewer() {
    assert_eq!(field("population", 1, "x = 5, y = 5, rule = Majority\n2b3o$b4o$5o$4o$3o!"), "13");
    for (name, notation) in [
        ("HexLife", "B3o/S234-o6H"),
        ("Hex Life", "B2o3m56/S2-p4oH"),
        ("Hexagonal Life", "B2/S34H"),
        ("Vote", "B5678/S45678"),
    ] {
        assert_eq!(name.parse::<RuleSpec>().unwrap(), notation.parse().unwrap(), "{name}");
    }
    assert_refused(&[("x = 1, y = 1, rule = hexlife\no!", "Hex Life and HexLife are different rules")]);
}

#[test]
fn a_state_may_be_split_across_lines() {
    // The count is that of the whole state.
    let mcell = "#MCell 4.20\n#GAME Generations\n#RULE 345/2/40\n#L 3Aa\n#L C$2A";
    for text in [mcell, "x = 4, y = 2, rule = 345/2/40\n3Ap\nC$2A!"] {
        assert_eq!(field("states", 0, text), r#"{"1":5,"27":1}"#, "{text}");
    }
    assert_eq!(field("states", 0, "x = 2, y = 1, rule = 345/2/40\n2p\n\nC!"), r#"{"27":2}"#);
}

#[test]
fn mcell_lines_count_wherever_they_stand() {
    assert_eq!(
        field("states", 0, "#MCell\n#L ABCD\n#GAME Generations\n#RULE 345/\n#RULE 2/4"),
        r#"{"1":2,"2":1,"3":1}"#
    );
    assert_refused(&[
        ("#MCell 4.20\n#GAME Generations\n#L AB", "test:2: the game Generations needs a line #RULE"),
        ("#MCell 4.20\n#GAME Larger than Life\n#RULE\n#L A", "needs a line #RULE"),
        ("#MCell 4.20\n#RULE 23/3\n#L A\n#GAME Cyclic CA", "test:4: MCell's game \"Cyclic CA\""),
        ("#MCell 4.20\n#DIV #SYSTEM,act=1\n#DIV #NOISE,act=1\n#L A", "test:3: this line adds or removes cells"),
        ("#MCell 4.20\n#BOARD 9x9\n#WRAP no\n#L A", "test:3: expected 0 or 1"),
    ]);
    assert_eq!(rule_of("#MCell 4.20\n#GAME Life\n#DIV #SYSTEM,act=0\n#DIV #NOISE,act=1\n#L A"), "B3/S23");
}

#[test]
fn mcell_tables_of_life_are_known() {
    let text = std::fs::read_to_string(fixture("mcell-historical.mcl")).unwrap();
    assert_eq!((rule_of(&text).as_str(), field("differing", 8, &text).as_str()), ("LifeHistory:T60,60", "15"));
    let extended = text.replace("\n#BOARD", ",0,4\n#BOARD").replace(".A$B.A$3A", "C2E3H");
    assert_eq!(field("states", 0, &extended), r#"{"3":2,"4":3,"5":1}"#);
    assert_eq!(rule_of("#MCell\n#GAME Rules table\n#RULE 1,0,0,0,0,0,1,0,0,0,0,0,0,0,0,1,1\n#L 3A"), "B3/S23");
}

#[test]
fn a_range_rule_has_no_infinite_side() {
    run("run - -g 1 --rule Bosco:T0,20", &[], "o!").refused(1, "no side can be infinite");
    assert_refused(&[("x = 1, y = 1, rule = R2,C0,S1,B1:P20,0\no!", "test:1: \":P20,0\" is not a grid")]);
}

#[test]
fn an_undecodable_comment_is_never_saved_over() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("x.rle");
    // "Планер" in Windows-1251, and "café" in Latin-1.
    for bytes in [&b"#C \xcf\xeb\xe0\xed\xe5\xf0\r\nx = 3, y = 1\r\n3o!\r\n"[..], b"x = 3, y = 1\n3o!\ncaf\xe9"] {
        std::fs::write(&file, bytes).unwrap();
        let loaded = read_path(&file).unwrap();
        assert!(rle_rows(&loaded) == "3o!" && loaded.partial && loaded.notices[0].contains("not UTF-8"), "{loaded:?}");
        assert_eq!(run("convert", &[&file, &file], "").status, Some(1));
        assert_eq!(std::fs::read(&file).unwrap(), bytes);
    }
    assert!(!read("#C Планер \u{fffd}\n3o!").partial);
    let unmarked: Vec<u8> = "3o!".encode_utf16().flat_map(u16::to_le_bytes).collect();
    for (bytes, words) in [(&unmarked[..], "UTF-16 with no byte order mark"), (b"x = 3, y = 1\n2o\xeeo!", "test:2:3: ")]
    {
        assert!(read_bytes(bytes, "test").unwrap_err().to_string().contains(words), "{words}");
    }
}

#[test]
fn members_of_an_archive_take_linear_time() {
    let folder = tempfile::tempdir().unwrap();
    let time = |count: usize| {
        let names: Vec<String> = (0..count).map(|number| format!("{number}.rle")).collect();
        let path = folder.path().join(format!("{count}.zip"));
        std::fs::write(&path, zip(&names.iter().map(|name| (name.as_str(), &b"3o!"[..])).collect::<Vec<_>>())).unwrap();
        let members: Vec<PathBuf> = names.iter().map(|name| path.join(name)).collect();
        let once = |_| {
            let began = Instant::now();
            let ran = run("info --json", &members.iter().take(200).collect::<Vec<_>>(), "");
            assert_eq!(ran.json().len(), 200);
            began.elapsed()
        };
        (0..5).map(once).min().unwrap()
    };
    // As many members are read of each, so only the cost of the directory differs: once, or for every member.
    let (small, large) = (time(200), time(8000));
    assert!(large < 8 * small + Duration::from_millis(200), "{small:?} and {large:?}");
}
