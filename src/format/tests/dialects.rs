//! Files as other programs write them. A reader never skips what could be cells or a rule: it reads it, or refuses it.

use glidefield_format::{Format, read_bytes};
use glidefield_model::Point;
use glidefield_testing::files::{assert_refused, read, rle_rows};

#[test]
fn xlife_blocks_are_placed_or_refused_by_line() {
    let two = read("#I :blk 0 0 0 1 0\n#I :blk 10 0 0 1 0\n#B blk\n#P\n**\n**\n#E\n");
    assert_eq!((two.format, rle_rows(&two).as_str()), (Format::Xlife, "2o8b2o$2o8b2o!"));
    let hook = |fields: &str| {
        read(format!("#I :hook {fields}\n#B hook\n#P\n***\n*\n#E\n")).pattern.body.cells().unwrap().sorted()
    };
    let sorted = |cells: [(i64, i64); 4]| {
        cells.map(|(x, y)| Point::new(x, y)).into_iter().collect::<glidefield_model::Cells>().sorted()
    };
    assert_eq!(hook("5 7 1 1 0"), sorted([(5, 7), (5, 8), (5, 9), (4, 7)]));
    assert_eq!(hook("0 0 0 -1 0"), sorted([(0, 0), (1, 0), (2, 0), (0, -1)]));
    let doubling: String =
        (0..60).map(|n| format!("#B b{n}\n#I :b{0} 0 0\n#I :b{0} {1} 0\n#E\n", n + 1, 1u64 << n)).collect();
    assert_refused(&[
        ("#P\n**\n#I glider 0 0 0 1 0\n", "test:3: this line includes \"glider\", from another file"),
        ("#I :a 0 0 0 1 5\n#B a\n#P\n**\n#E\n", "test:1: this line includes \":a\", after a delay"),
        ("#I :a 0 0\n#B a\n#I :a 1 1\n#E\n", "test:3: this line includes \":a\", which is no block"),
        (&format!("#I :b0 0 0\n{doubling}#B b60\n#P\n*\n#E\n"), "too many cells"),
    ]);
}

#[test]
fn bells_format_further_fields_and_niemiecs_letters_are_read() {
    for text in ["! demo\n5k13h@!\n3O\n", "x=3, y=1, h=-4, v=0\n3o!", "x = 3, y = 1\nxyz!"] {
        assert_eq!(rle_rows(&read(text)), "3o!", "{text}");
    }
    let loaded = read("x=3, y=1, h=-4, rule=B36/S23, speed=9\n3o!");
    assert_eq!(loaded.pattern.setting.rule.to_string(), "B36/S23");
    assert!(loaded.notices[0].contains("speed = 9"));
}

#[test]
fn cells_within_a_comment_are_never_lost_in_silence() {
    assert_eq!(rle_rows(&read("#C a note x = 3, y = 1, rule = B3/S23 3o!")), "3o!");
    for text in ["#N name #C note 2o$2o!", "!Name: block OO OO", "#Life 1.06 0 0 1 0", "#MCell 4.20 #L 3A"] {
        let silent =
            |loaded: glidefield_format::Loaded| loaded.pattern.body.bounds().is_none() && loaded.notices.is_empty();
        assert!(!read_bytes(text.as_bytes(), "test").is_ok_and(silent), "{text}");
    }
}

#[test]
fn cells_after_the_end_and_mentioned_rules_get_a_notice() {
    let after_rle = [".o.", "OOO", "##.", "obo!", "3o", "2A$2B!", "0 0", "or else 2o$2o! too"]
        .map(|rest| format!("x=3,y=1\n3o!\n{rest}"));
    for text in &after_rle {
        assert!(read(text).partial, "{text}");
    }
    for above in ["HighLife", "#C rule is B36/S23", "#C [[ RULE B36/S23 ]]"] {
        assert!(read(format!("{above}\nx = 3, y = 1\n3o!")).notices.concat().contains("B36/S23 is named"), "{above}");
    }
    assert_refused(&[(
        "x = 3, y = 1, rule = Maze\n3o! [[ STEP 2 ]] @RULE Maze @TABLE n_states:2",
        "test:2: the rule's table has lost",
    )]);
}

#[test]
fn a_remark_that_resembles_a_directive_is_a_remark() {
    let texts = [
        "#C was x = 3, y = 3, rule = B3/S23 before\n3o!",
        "#I note: hello\nx=3,y=1\n3o!",
        "#Life 1.05\n#B Smith\n#P 0 0\n***",
    ];
    for loaded in texts.map(read) {
        assert!(
            rle_rows(&loaded) == "3o!" && loaded.notices.is_empty() && loaded.pattern.comments.len() == 1,
            "{loaded:?}"
        );
    }
    for text in ["[M2] (glidefield)\n#C 1 2\n", "#Life 1.06\n#D 1 2\n"] {
        assert!(!read(text).partial, "{text}");
    }
}

#[test]
fn blank_lines_between_paragraphs_are_kept() {
    for text in
        ["#C one\n#C\n#C two\n3o!", "#C one\n\n#C two\n3o!", "x = 3, y = 1\n3o!\none\n\ntwo\n\n", "!one\n\n!two\nOOO"]
    {
        assert_eq!(read(text).pattern.comments, ["one", "", "two"], "{text}");
    }
}

#[test]
fn what_was_left_out_marks_the_file_as_partly_read() {
    for text in ["x=3,y=1,rule=B03/S23History\nABC!", "x = 3, y = 1\n3o!\nx = 2, y = 1\n2o!"] {
        assert!(read(text).partial, "{text}");
    }
    // A script of LifeViewer's is a comment, though it holds cells.
    assert_eq!(rle_rows(&read("x = 1, y = 1\n!\n[[ RLE glider o$obo$oo! ]]")), "!");
    assert!(!read("#C one\nx = 3, y = 1\n3o!\nA note.").partial);
}
