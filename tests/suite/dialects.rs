//! Files as other programs write them. A reader never skips what could be cells or a rule: it reads it, or refuses it.

use glidefield::format::{Format, read_bytes, read_path};
use glidefield::model::Point;

use crate::program::run;
use crate::reading::{assert_refused, read, shape, zip};

tests!([]:
    xlife_blocks_are_placed_or_refused_by_line,
    bells_format_further_fields_and_niemiecs_letters_are_read,
    cells_within_a_comment_are_never_lost_in_silence,
    cells_after_the_end_and_mentioned_rules_get_a_notice,
    a_remark_that_resembles_a_directive_is_a_remark,
    a_rule_is_the_one_that_the_file_means,
    a_picture_as_large_as_the_board_is_the_board,
    blank_lines_between_paragraphs_are_kept,
    every_listed_path_in_an_archive_opens_its_entry,
    what_was_left_out_marks_the_file_as_partly_read,
);

fn populations(options: &str, text: &str) -> String {
    run(&format!("run - --json {options}"), &[], text).field("population")
}

fn xlife_blocks_are_placed_or_refused_by_line() {
    let two = read("#I :blk 0 0 0 1 0\n#I :blk 10 0 0 1 0\n#B blk\n#P\n**\n**\n#E\n");
    assert_eq!((two.format, shape(&two).as_str()), (Format::Xlife, "2o8b2o$2o8b2o!"));
    let hook = |fields: &str| {
        read(format!("#I :hook {fields}\n#B hook\n#P\n***\n*\n#E\n")).pattern.body.cells().unwrap().sorted()
    };
    let sorted = |cells: [(i64, i64); 4]| {
        cells.map(|(x, y)| Point::new(x, y)).into_iter().collect::<glidefield::Cells>().sorted()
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

fn bells_format_further_fields_and_niemiecs_letters_are_read() {
    for text in ["! demo\n5k13h@!\n3O\n", "x=3, y=1, h=-4, v=0\n3o!", "x = 3, y = 1\nxyz!"] {
        assert_eq!(shape(&read(text)), "3o!", "{text}");
    }
    let loaded = read("x=3, y=1, h=-4, rule=B36/S23, speed=9\n3o!");
    assert_eq!(loaded.pattern.setting.rule.to_string(), "B36/S23");
    assert!(loaded.notices[0].contains("speed = 9"));
}

fn cells_within_a_comment_are_never_lost_in_silence() {
    assert_eq!(shape(&read("#C a note x = 3, y = 1, rule = B3/S23 3o!")), "3o!");
    for text in ["#N name #C note 2o$2o!", "!Name: block OO OO", "#Life 1.06 0 0 1 0", "#MCell 4.20 #L 3A"] {
        let silent =
            |loaded: glidefield::format::Loaded| loaded.pattern.body.bounds().is_none() && loaded.notices.is_empty();
        assert!(!read_bytes(text.as_bytes(), "test").is_ok_and(silent), "{text}");
    }
}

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

fn a_remark_that_resembles_a_directive_is_a_remark() {
    let texts = [
        "#C was x = 3, y = 3, rule = B3/S23 before\n3o!",
        "#I note: hello\nx=3,y=1\n3o!",
        "#Life 1.05\n#B Smith\n#P 0 0\n***",
    ];
    for loaded in texts.map(read) {
        assert!(
            shape(&loaded) == "3o!" && loaded.notices.is_empty() && loaded.pattern.comments.len() == 1,
            "{loaded:?}"
        );
    }
    for text in ["[M2] (glidefield)\n#C 1 2\n", "#Life 1.06\n#D 1 2\n"] {
        assert!(!read(text).partial, "{text}");
    }
}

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

fn a_picture_as_large_as_the_board_is_the_board() {
    assert_eq!(populations("-g 1 --board 3x3", "#..\n#..\n#..\n"), "2");
    assert_eq!(populations("-g 1 --board 3x3", "x = 3, y = 3\no$o$o!"), "2");
    assert_eq!(populations("-g 1 --board 5x5", "#..\n#..\n#..\n"), "3");
}

fn blank_lines_between_paragraphs_are_kept() {
    for text in
        ["#C one\n#C\n#C two\n3o!", "#C one\n\n#C two\n3o!", "x = 3, y = 1\n3o!\none\n\ntwo\n\n", "!one\n\n!two\nOOO"]
    {
        assert_eq!(read(text).pattern.comments, ["one", "", "two"], "{text}");
    }
}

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

fn what_was_left_out_marks_the_file_as_partly_read() {
    for text in ["x=3,y=1,rule=B03/S23History\nABC!", "x = 3, y = 1\n3o!\nx = 2, y = 1\n2o!"] {
        assert!(read(text).partial, "{text}");
    }
    // A script of LifeViewer's is a comment, though it holds cells.
    assert_eq!(shape(&read("x = 1, y = 1\n!\n[[ RLE glider o$obo$oo! ]]")), "!");
    assert!(!read("#C one\nx = 3, y = 1\n3o!\nA note.").partial);
}
