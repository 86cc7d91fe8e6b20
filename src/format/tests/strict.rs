//! Reading is strict. Whatever would change the cells or the rule is read rightly, or is refused with its cause.

use glidefield_format::{Format, read_bytes, read_path};
use glidefield_model::Pattern;
use glidefield_testing::files::{assert_refused, fixture, points_of, read, rle_rows, rule_of, write, zip};

#[test]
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

#[test]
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

#[test]
fn a_file_that_lacks_only_its_closing_mark_is_read() {
    for text in [
        "x = 3, y = 3\nbo$2bo$3o",
        "x = 3, y = 3\nbo$2bo$3o$\n",
        "bo$2bo$3o",
        "[code]x = 3, y = 3\nbo$2bo$3o[/code]\nNice!",
    ] {
        assert!(rle_rows(&read(text)) == "bo$2bo$3o!" && !read(text).partial, "{text}");
    }
    assert!(read("#R\n").notices[0].contains("the board is empty"));
    let table = "@RULE Own\n@TABLE\nn_states:3\nneighborhood:vonNeumann\nsymmetries:none\n";
    assert_eq!(rule_of(&format!("x = 2, y = 1, rule = Own\nAB\n{table}")), "Own");
}

#[test]
fn cells_that_cannot_fit_are_refused_with_the_size() {
    assert_refused(&[
        ("x = 9, y = 1, rule = B3/S23:T6,6\n9o!", "does not fit on its own board, :T6,6; it needs 9 × 1"),
        ("#CXRLE Pos=3,3\nx = 3, y = 3, rule = B3/S23:P10,10\nbo$2bo$3o!", "there it needs 11 × 11"),
        ("#CXRLE Pos=-9,0\nx = 1, y = 1, rule = B3/S23:S10\no!", "there it needs 18 × 1"),
        ("#MCell\n#BOARD 4x4\n#L 5A", "it needs 5 × 1"),
        ("[M2]\n#R B3/S23:P4,4\n*****$\n4 0 0 0 1", "it needs 5 × 1"),
    ]);
}

#[test]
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
    assert_eq!(rle_rows(&read("x = 3, y = 3\nBO$2BO$3O!")), "bo$2bo$3o!");
}

#[test]
fn a_field_may_hold_commas() {
    for header in [
        "x = 3, y = 1, rule = B36/S23, color = (255,0,0)\n",
        "x = 3, y = 1, color = (255, 0, 0), rule = B36/S23\n",
        "x = 3, y = 1, rule = B36/S23, pos = 1,2, author = Doe, John\n",
        "x = 3, y = 1, rule = B36/S23, note = oh wow!\n",
        "x = 3, y = 1, rule = B36/S23, color = (255, 0, 0) ",
    ] {
        let text = format!("{header}3o!");
        assert_eq!((rle_rows(&read(&text)).as_str(), rule_of(&text).as_str()), ("3o!", "B36/S23"), "{text}");
    }
}

#[test]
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

#[test]
fn catagolue_addresses_give_object_and_rule() {
    for (address, rule) in [
        ("http://catagolue.appspot.com/object?apgcode=xq4_153&rule=b3s23", "B3/S23"),
        ("https://catagolue.hatsya.com/object?rule=B36%2FS23&apgcode=xq4_153#comments", "B36/S23"),
        ("https://catagolue.hatsya.com/object/xq4_153/b36s23/?from=census", "B36/S23"),
    ] {
        assert_eq!((rle_rows(&read(address)).as_str(), rule_of(address).as_str()), ("3o$2bo$bo!", rule), "{address}");
    }
}

#[test]
fn an_unused_node_is_no_sign_of_damage() {
    let loaded = read("[M2]\n**$**$\n$***$\n4 0 0 0 2");
    assert!(
        rle_rows(&loaded) == "3o!" && loaded.partial && !loaded.notices.concat().contains("cut short"),
        "{loaded:?}"
    );
}

#[test]
fn wrapping_is_stripped_from_every_format() {
    for (format, text) in crate::reading::gliders() {
        let quoted: String = text.lines().map(|line| format!("> > {line}\n")).collect();
        let tight = format!("Here is mine: [code]{}[/code]", text.trim_end());
        for post in [quoted, tight, format!("[CODE]\n{text}[/CODE]\n"), format!("Code: Select all\n{text}")] {
            let loaded = read(&post);
            assert_eq!((loaded.format, rle_rows(&loaded).as_str()), (format, "bo$2bo$3o!"), "{post}");
        }
    }
    assert_eq!(read("#C Put it in [code] tags.\n3o!").pattern.comments, ["Put it in [code] tags."]);
    assert_refused(&[("> x = 3, y = 1\n> 2ok!", "test:2:5: ")]);
}

#[test]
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

#[test]
fn a_heading_gives_the_order_of_a_lists_columns() {
    for text in ["x,y\n1,2", "X;Y\n1;2", "y,x\n2,1", "\"Row\",\"Column\"\n2,1"] {
        assert!(points_of(text) == [(1, 2)] && read(text).notices.is_empty(), "{text}");
    }
}

#[test]
fn a_rule_of_endless_comments_is_refused_at_once() {
    let rule = format!("@RULE Long\n{}", "#\n".repeat(10_000_000));
    let archive = zip(&[("a.rle", b"x = 1, y = 1, rule = Long\nA!"), ("Long.rule", rule.as_bytes())]);
    // No line is named, since none was read.
    assert_eq!(
        read_bytes(&archive, "a.zip").unwrap_err().to_string(),
        "a.zip/Long.rule: the rule has more than 2^21 lines"
    );
}

#[test]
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
