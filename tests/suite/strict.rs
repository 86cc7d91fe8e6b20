//! Reading is strict. Whatever would change the cells or the rule is read rightly, or is refused with its cause.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use glidefield::format::{Format, Rules, read_bytes, read_path, write};
use glidefield::model::rule::RuleSpec;
use glidefield::model::{Pattern, Point};

use crate::golly::{bgolly, stepped};
use crate::harness::Need::Program;
use crate::program::run;
use crate::reading::{assert_refused, read, shape, zip};

tests!([]:
    an_extension_settles_a_tie_between_picture_and_table,
    a_labelled_comment_names_the_rule,
    a_mention_in_prose_sets_nothing,
    a_saved_label_never_changes_the_rule,
    a_file_that_is_cut_short_is_refused,
    a_file_that_lacks_only_its_closing_mark_is_read,
    cells_across_a_seam_come_in_at_the_other_side,
    cells_that_cannot_fit_are_refused_with_the_size,
    names_mean_what_they_do_in_lifeviewer,
    a_bad_letter_is_refused_with_the_right_ones,
    a_state_may_be_split_across_lines,
    mcell_lines_count_wherever_they_stand,
    mcell_tables_of_life_are_known,
    a_range_rule_has_no_infinite_side,
    an_undecodable_comment_is_never_saved_over,
    a_field_may_hold_commas,
    tables_load_as_in_golly,
    catagolue_addresses_give_object_and_rule,
    an_unused_node_is_no_sign_of_damage,
    wrapping_is_stripped_from_every_format,
    cells_outside_the_pattern_are_refused,
    a_heading_gives_the_order_of_a_lists_columns,
    members_of_an_archive_take_linear_time,
    a_rule_of_endless_comments_is_refused_at_once,
    a_zipped_pattern_takes_the_rule_beside_it,
);
tests!([Program("bgolly")]: mcell_lengthens_a_short_torus_as_golly_does);

pub fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures").join(name)
}

fn field(name: &str, generation: u32, text: &str) -> String {
    run(&format!("run - --json -g {generation}"), &[], text).field(name)
}

fn rule_of(text: &str) -> String {
    RuleSpec::of(&read(text).pattern.setting).to_string()
}

fn cells_of(text: &str) -> Vec<(i64, i64)> {
    read(text).pattern.body.cells().unwrap().sorted().into_iter().map(|Point { x, y }| (x, y)).collect()
}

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

fn a_mention_in_prose_sets_nothing() {
    for text in [
        "#C Rule: B36/S23\n#C Rule: Nowhere\nx = 3, y = 1, rule = B3/S23\n3o!",
        "#C It also works in this rule: B36/S23\n3o!",
        "#C Rule: a cell dies with a chance of 1/2\n3o!",
        "#C Rule by Nathan Thompson\n#C Rule 30 is another\n3o!",
        "#N Replicator\n#C HighLife\n3o!",
        "x = 3, y = 1\n3o!\n#C Rule: B36/S23\nx = 1, y = 1\no!",
    ] {
        assert_eq!(rule_of(text), "B3/S23", "{text}");
    }
    assert!(read("#C The rule B36/S23 has it too.\n3o!").notices[0].contains("B36/S23 is named only in a comment"));
    assert!(read("!Rule: Life\n!Rules are rules\nOOO").notices.is_empty());
}

fn a_saved_label_never_changes_the_rule() {
    let pattern = Pattern { comments: vec!["first\nRule: B36/S23".into()], ..read("3o!").pattern };
    for &format in Format::WRITTEN {
        let mut saved = Vec::new();
        write(&pattern, format, &mut saved).unwrap();
        assert_eq!(read(saved).pattern.setting, pattern.setting, "{format}");
    }
    assert_eq!(rule_of("#C Rule: Standard\n3o!"), "B3/S23");
    // Earlier releases left Conway's rule out of their comment.
    assert_eq!(rule_of("! Rule: B36/S23\n!:glidefield/1 position=3,4\nOOO"), "B3/S23");
}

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

fn a_file_that_lacks_only_its_closing_mark_is_read() {
    for text in [
        "x = 3, y = 3\nbo$2bo$3o",
        "x = 3, y = 3\nbo$2bo$3o$\n",
        "bo$2bo$3o",
        "[code]x = 3, y = 3\nbo$2bo$3o[/code]\nNice!",
    ] {
        assert!(shape(&read(text)) == "bo$2bo$3o!" && !read(text).partial, "{text}");
    }
    assert!(read("#R\n").notices[0].contains("the board is empty"));
    let table = "@RULE Own\n@TABLE\nn_states:3\nneighborhood:vonNeumann\nsymmetries:none\n";
    assert_eq!(rule_of(&format!("x = 2, y = 1, rule = Own\nAB\n{table}")), "Own");
}

fn cells_across_a_seam_come_in_at_the_other_side() {
    let glider = |grid: &str| format!("#CXRLE Pos=3,3\nx = 3, y = 3, rule = B3/S23{grid}\nbo$2bo$3o!");
    assert_eq!(cells_of(&glider(":T10,10")), [(-5, -5), (3, -5), (4, -5), (4, 3), (-5, 4)]);
    for grid in [":T10,10", ":T10+3,10", ":T10,10-2", ":T0,10", ":K10*,10", ":K10,10*+1", ":C10,20", ":T4,4"] {
        let loaded = read(glider(grid));
        assert!(!loaded.partial && loaded.notices.is_empty() && loaded.pattern.body.count() == 5u8.into(), "{grid}");
        // Only the same shape is still a glider.
        assert!(grid == ":T4,4" || field("population", 7, &glider(grid)) == "5", "{grid}");
    }
    let states = read("#CXRLE Pos=1001,0\nx = 2, y = 1, rule = /2/3:T4,4\nAB!").pattern.body;
    assert_eq!([1, -2].map(|x| states.cells().unwrap().state(Point::new(x, 0))), [1, 2]);
    assert_eq!(cells_of("#Life 1.06\n#R B3/S23:T4,4\n1 0\n2 0"), [(-2, 0), (1, 0)]);
}

fn cells_that_cannot_fit_are_refused_with_the_size() {
    assert_refused(&[
        ("x = 9, y = 1, rule = B3/S23:T6,6\n9o!", "does not fit on its own board, :T6,6; it needs 9 × 1"),
        ("#CXRLE Pos=3,3\nx = 3, y = 3, rule = B3/S23:P10,10\nbo$2bo$3o!", "there it needs 11 × 11"),
        ("#CXRLE Pos=-9,0\nx = 1, y = 1, rule = B3/S23:S10\no!", "there it needs 18 × 1"),
        ("#MCell\n#BOARD 4x4\n#L 5A", "it needs 5 × 1"),
        ("[M2]\n#R B3/S23:P4,4\n*****$\n4 0 0 0 1", "it needs 5 × 1"),
    ]);
}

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

fn a_bad_letter_is_refused_with_the_right_ones() {
    assert_refused(&[
        ("x = 3, y = 1, rule = B3/S23\noBo!", "test:2:2: the rule has no state 2"),
        ("x = 3, y = 1, rule = B3/S23\nB2o!", "test:2:1: the rule has no state 2"),
        ("x = 3, y = 1, rule = B3/S23\n3B!", "test:2:2: the rule has no state 2"),
        ("x = 3, y = 1, rule = B3/S23\noOo!", "test:2:2: the rule has no state 15"),
        ("x = 3, y = 1, rule = LifeHistory\nBOB!", "test:2:2: the rule has no state 15"),
        ("x = 3, y = 1, rule = LifeHistory\nA?A!", "test:2:2: expected ., A to F, $ or !, found \"?\""),
        ("x = 3, y = 1, rule = /2/4\nabc!", "test:2:1: expected ., A to C, $ or !"),
        ("x = 3, y = 1, rule = /2/4\nAxA!", "test:2:3: the rule has no state"),
        ("x = 3, y = 1, rule = /2/40\nAZ!", "expected ., A to X, pA to pO, $ or !"),
        ("x = 3, y = 1, rule = /2/40\np2A!", "expected the second letter of a state"),
        ("x = 3, y = 1, rule = WireWorld\nAZ!", "test:2:2: expected ., A to C, $ or !"),
        ("x = 3, y = 1\n3o\nsorry!", "test:3:1: expected b, o, $ or !"),
        ("#MCell\n#L 2o$2o", "test:2:5: expected ., A to X, aA to jX, or $"),
        ("#MCell\n#L 2A!2A", "test:2:6: expected"),
    ]);
    assert_eq!(shape(&read("x = 3, y = 3\nBO$2BO$3O!")), "bo$2bo$3o!");
}

fn a_state_may_be_split_across_lines() {
    // The count is that of the whole state.
    let mcell = "#MCell 4.20\n#GAME Generations\n#RULE 345/2/40\n#L 3Aa\n#L C$2A";
    for text in [mcell, "x = 4, y = 2, rule = 345/2/40\n3Ap\nC$2A!"] {
        assert_eq!(field("states", 0, text), r#"{"1":5,"27":1}"#, "{text}");
    }
    assert_eq!(field("states", 0, "x = 2, y = 1, rule = 345/2/40\n2p\n\nC!"), r#"{"27":2}"#);
}

fn mcell_lines_count_wherever_they_stand() {
    assert_eq!(
        field("states", 0, "#MCell\n#L ABCD\n#GAME Generations\n#RULE 345/\n#RULE 2/4"),
        r#"{"1":2,"2":1,"3":1}"#
    );
    assert_refused(&[
        ("#MCell 4.20\n#GAME Generations\n#L AB", "test:2: the game Generations needs a line #RULE"),
        ("#MCell 4.20\n#GAME Larger than Life\n#RULE\n#L A", "needs a line #RULE"),
        ("#MCell 4.20\n#RULE 23/3\n#L A\n#GAME Margolus", "test:4: MCell's game \"Margolus\""),
        ("#MCell 4.20\n#DIV #SYSTEM,act=1\n#DIV #NOISE,act=1\n#L A", "test:3: this line adds or removes cells"),
        ("#MCell 4.20\n#BOARD 9x9\n#WRAP no\n#L A", "test:3: expected 0 or 1"),
    ]);
    assert_eq!(rule_of("#MCell 4.20\n#GAME Life\n#DIV #SYSTEM,act=0\n#DIV #NOISE,act=1\n#L A"), "B3/S23");
}

fn mcell_tables_of_life_are_known() {
    let text = std::fs::read_to_string(fixture("mcell-historical.mcl")).unwrap();
    assert_eq!((rule_of(&text).as_str(), field("differing", 8, &text).as_str()), ("LifeHistory:T60,60", "15"));
    let extended = text.replace("\n#BOARD", ",0,4\n#BOARD").replace(".A$B.A$3A", "C2E3H");
    assert_eq!(field("states", 0, &extended), r#"{"3":2,"4":3,"5":1}"#);
    assert_eq!(rule_of("#MCell\n#GAME Rules table\n#RULE 1,0,0,0,0,0,1,0,0,0,0,0,0,0,0,1,1\n#L 3A"), "B3/S23");
}

fn mcell_lengthens_a_short_torus_as_golly_does() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("small.mcl");
    let text =
        "#MCell 4.20\n#GAME Larger than Life\n#RULE R5,C0,M1,S3..30,B7..9,NM\n#BOARD 8x8\n#WRAP 1\n#L 3A$A.2A$4A\n";
    std::fs::write(&file, text).unwrap();
    let pattern = read_path(&file).unwrap().pattern;
    for generation in [0, 1] {
        let (_, rule, cells) = bgolly(&file, generation, &["-a", "Larger than Life"]);
        assert_eq!(RuleSpec::of(&pattern.setting).to_string(), rule);
        assert_eq!(stepped(&pattern, glidefield::EngineKind::Simd, generation), cells);
    }
}

fn a_range_rule_has_no_infinite_side() {
    run("run - -g 1 --rule Bosco:T0,20", &[], "o!").refused(1, "no side can be infinite");
    assert_refused(&[("x = 1, y = 1, rule = R2,C0,S1,B1:P20,0\no!", "test:1: \":P20,0\" is not a grid")]);
}

fn an_undecodable_comment_is_never_saved_over() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("x.rle");
    // "Планер" in Windows-1251, and "café" in Latin-1.
    for bytes in [&b"#C \xcf\xeb\xe0\xed\xe5\xf0\r\nx = 3, y = 1\r\n3o!\r\n"[..], b"x = 3, y = 1\n3o!\ncaf\xe9"] {
        std::fs::write(&file, bytes).unwrap();
        let loaded = read_path(&file).unwrap();
        assert!(shape(&loaded) == "3o!" && loaded.partial && loaded.notices[0].contains("not UTF-8"), "{loaded:?}");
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

fn a_field_may_hold_commas() {
    for header in [
        "x = 3, y = 1, rule = B36/S23, color = (255,0,0)\n",
        "x = 3, y = 1, color = (255, 0, 0), rule = B36/S23\n",
        "x = 3, y = 1, rule = B36/S23, pos = 1,2, author = Doe, John\n",
        "x = 3, y = 1, rule = B36/S23, note = oh wow!\n",
        "x = 3, y = 1, rule = B36/S23, color = (255, 0, 0) ",
    ] {
        let text = format!("{header}3o!");
        assert_eq!((shape(&read(&text)).as_str(), rule_of(&text).as_str()), ("3o!", "B36/S23"), "{text}");
    }
}

fn tables_load_as_in_golly() {
    let head = "@RULE Test\n@TABLE\nn_states:3\nneighborhood:vonNeumann\nsymmetries:rotate4\n";
    let family = |lines: &str| read(format!("{head}{lines}")).pattern.setting.rule.family().clone();
    for line in ["0,1,0,0,0,2 birth", "0,1,0,0,0,2 // 1 neighbour", "010002 birth", "var >={1}\n0,>,0,0,0,2; born"] {
        assert_eq!(family(line), family("0,1,0,0,0,2"), "{line}");
    }
    assert_eq!(family("var >={1,2}\n>,0,0,0,0,0"), family("100000\n200000"));
    assert_refused(&[(&format!("{head}0,1,0,0,0,0,0,0,0,2"), "a transition has 6 values")]);
    assert_eq!(*read_path(&fixture("Bracket.rule")).unwrap().pattern.setting.rule.family(), family("0,2,0,0,0,1"));
    let quote = read_path(&fixture("Quote.rule")).unwrap();
    assert!(quote.notices.is_empty(), "{:?}", quote.notices);
    assert_eq!(quote.pattern.setting.rule.icon(1).unwrap().pixels[..2], [[0, 0, 0], [255, 128, 0]]);
}

fn catagolue_addresses_give_object_and_rule() {
    for (address, rule) in [
        ("http://catagolue.appspot.com/object?apgcode=xq4_153&rule=b3s23", "B3/S23"),
        ("https://catagolue.hatsya.com/object?rule=B36%2FS23&apgcode=xq4_153#comments", "B36/S23"),
        ("https://catagolue.hatsya.com/object/xq4_153/b36s23/?from=census", "B36/S23"),
    ] {
        assert_eq!((shape(&read(address)).as_str(), rule_of(address).as_str()), ("3o$2bo$bo!", rule), "{address}");
    }
}

fn an_unused_node_is_no_sign_of_damage() {
    let loaded = read("[M2]\n**$**$\n$***$\n4 0 0 0 2");
    assert!(shape(&loaded) == "3o!" && loaded.partial && !loaded.notices.concat().contains("cut short"), "{loaded:?}");
}

fn wrapping_is_stripped_from_every_format() {
    for (format, text) in crate::reading::gliders() {
        let quoted: String = text.lines().map(|line| format!("> > {line}\n")).collect();
        let tight = format!("Here is mine: [code]{}[/code]", text.trim_end());
        for post in [quoted, tight, format!("[CODE]\n{text}[/CODE]\n"), format!("Code: Select all\n{text}")] {
            let loaded = read(&post);
            assert_eq!((loaded.format, shape(&loaded).as_str()), (format, "bo$2bo$3o!"), "{post}");
        }
    }
    assert_eq!(read("#C Put it in [code] tags.\n3o!").pattern.comments, ["Put it in [code] tags."]);
    assert_refused(&[("> x = 3, y = 1\n> 2ok!", "test:2:5: ")]);
}

fn cells_outside_the_pattern_are_refused() {
    assert_refused(&[
        ("2o$2o!\nx = 3, y = 1\n3o!", "test:1: \"2o$2o!\" looks like cells"),
        ("Try this one: bo$2bo$\n3o!", "test:1: "),
        (".O.qq.\n..O\nOOO", "test:1:4: "),
        ("#Life 1.05\n#P 0 0\n###\n.#.", "test:3: this looks like cells"),
        ("#Life 1.05\n#P 0 0\n##\n##", "test:3: this looks like cells"),
        ("#Life 1.05\n#P 0 0\n**\nx = 3, y = 1\n3o!", "test:4:"),
        ("#Life 1.06\n0 0\n#Life 1.06\n5 5", "test:3: a second pattern starts here"),
        (" O\n..O\nOOO", "test:1: the blanks before this row"),
        ("#Life 1.06 0 0\n1 0", "lost its line ends"),
        ("[M2] (golly) #R B36/S23\n*$\n4 0 0 0 1", "lost its line ends"),
        ("!Name: block OO OO", "lost its line ends"),
        ("!Name: a\nOOO\n!Name: b\nOO", "test:3: a second pattern starts here"),
        ("xp2_7\n2o$2o!", "test:2: "),
        ("glider: (1,0), (2,1)\n0,2", "test:1: "),
        ("x,y\n#DIV/0!,4\n0,2", "test:2: expected a whole number"),
        ("0,2\n#N/A,4", "test:2: expected a whole number"),
        ("#U wires.r\n#P\n**\n#I :a 0 0\n#B a\n#E", "test:1: this line takes the rule"),
    ]);
}

fn a_heading_gives_the_order_of_a_lists_columns() {
    for text in ["x,y\n1,2", "X;Y\n1;2", "y,x\n2,1", "\"Row\",\"Column\"\n2,1"] {
        assert!(cells_of(text) == [(1, 2)] && read(text).notices.is_empty(), "{text}");
    }
}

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

fn a_rule_of_endless_comments_is_refused_at_once() {
    let rule = format!("@RULE Long\n{}", "#\n".repeat(10_000_000));
    let archive = zip(&[("a.rle", b"x = 1, y = 1, rule = Long\nA!"), ("Long.rule", rule.as_bytes())]);
    // No line is named, since none was read.
    assert_eq!(
        read_bytes(&archive, "a.zip").unwrap_err().to_string(),
        "a.zip/Long.rule: the rule has more than 2^21 lines"
    );
}

fn a_zipped_pattern_takes_the_rule_beside_it() {
    let rule = |states: u8| format!("@RULE Own\n@TABLE\nn_states:{states}\nneighborhood:Moore\nsymmetries:none\n");
    let (three, four, pattern) = (rule(3), rule(4), &b"x = 1, y = 1, rule = Own\nA!"[..]);
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("all.zip");
    let rules = [("a/Own.rule", three.as_bytes()), ("b/Own.rule", four.as_bytes())];
    std::fs::write(&path, zip(&[rules, [("b/p.rle", pattern), ("c/p.rle", pattern)]].concat())).unwrap();
    assert_eq!(read_path(&path.join("b/p.rle")).unwrap().pattern.setting.rule.states(), 4);
    assert!(read_path(&path.join("c/p.rle")).unwrap_err().to_string().contains("neither is beside the pattern"));
}
