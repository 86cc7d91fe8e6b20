//! Files under rules that heed a cell's place or the generation, and rules in older or foreign spellings.

use std::fs;
use std::io::Write;

use glidefield_format::{Format, read_bytes, read_path, read_rule, to_bytes, to_rle};
use glidefield_model::{Cells, Family, Pattern, Point, Rule, Setting};
use glidefield_testing::files::read_pasted;

const BILLIARDS: &str = "M0,8,4,3,2,5,9,7,1,6,10,11,12,13,14,15";
const TABLE: &str = "# A comment\nn_states:3\nneighborhood:vonNeumann\nsymmetries:rotate4\n0,1,0,0,0,2\n";

fn read(text: &str) -> Pattern {
    read_pasted(text).unwrap().pattern
}

fn cells(pattern: &Pattern) -> Vec<Point> {
    pattern.body.cells().unwrap().sorted()
}

#[test]
fn a_loose_corner_starts_a_block_or_points_down() {
    for rule in ["BBM", "B4/S345L"] {
        for board in ["", ":T10,10", ":T12,10", ":P10,12", ":P12,12"] {
            for (generation, side) in [(0, 1), (0, 3), (0, 4), (1, 1), (1, 3)] {
                let text = format!("#CXRLE Gen={generation}\nx = {side}, y = 1, rule = {rule}{board}\no!");
                let pattern = read(&text);
                let cell = cells(&pattern)[0];
                assert_eq!(pattern.setting.anchor_before(cell), cell, "{text}");
            }
        }
    }
    assert_eq!(cells(&read("#CXRLE Pos=1,0\nx = 1, y = 1, rule = BBM\no!")), [Point::new(1, 0)]);
}

#[test]
fn a_full_board_wraps_or_is_refused() {
    let text = |board: &str| format!("x = 6, y = 6, rule = BBM:{board}6,6\no5$5bo!");
    assert_eq!(cells(&read(&text("T"))), [Point::new(-3, -3), Point::new(-2, -2)]);
    assert!(read_pasted(&text("P")).unwrap_err().to_string().contains("has no room"));
}

#[test]
fn place_and_phase_survive_every_format() {
    let mut rng = fastrand::Rng::with_seed(30);
    for rule in ["Critters", "PCA_4", "Life|Seeds", "B4x/S3yzL", "R1,C0,S2-3,B3,NL", "W45", "W129", "B2o/S2m34H"] {
        let rule: Rule = rule.parse().unwrap();
        for board in ["plane", "torus:10x14", "10x14", ":T10,12", ":P10,12"] {
            for generation in if rule.is_reversible() { -3..2 } else { 0..2 } {
                let mut setting =
                    Setting { rule: rule.clone(), topology: board.parse().unwrap(), ..Setting::default() };
                setting.set_generation(&generation.into());
                let first = if board == "plane" { Point::default() } else { setting.topology.extent().min };
                let body: Cells = (0..3).map(|_| first.offset(rng.i64(0..3), rng.i64(0..3))).collect();
                let mut pattern = Pattern::new(setting.clone(), body);
                pattern.setting.rule = rule.reversed().unwrap_or(rule.clone());
                for &format in Format::WRITTEN {
                    let saved = to_bytes(&pattern, format).unwrap();
                    let again = read_bytes(&saved, "saved").unwrap().pattern;
                    let text = String::from_utf8_lossy(&saved);
                    assert_eq!((&again.setting, cells(&again)), (&setting, cells(&pattern)), "{text}");
                }
            }
        }
    }
}

#[test]
fn rle_starts_at_a_block_for_programs_that_ignore_its_position() {
    let pattern = read("#CXRLE Pos=5,-3\nx = 1, y = 1, rule = BBM\no!");
    let padded = format!("x = 2, y = 2, rule = {BILLIARDS}\n$bo!\n");
    assert_eq!(to_rle(&pattern).unwrap(), padded);
    assert_eq!(to_bytes(&pattern, Format::Rle).unwrap(), format!("#CXRLE Pos=4,-4\n{padded}").as_bytes());
}

#[test]
fn a_rule_with_separators_is_read_whole() {
    for rule in ["MS,D0;8;4;3;2;5;9;7;1;6;10;11;12;13;14;15:T8,8", "B3/S23|B2/S:T8,8", "B3/S23 | B2/S"] {
        for text in [
            format!("x = 1, y = 1, rule = {rule}\no!"),
            format!("x = 1, y = 1, rule = {rule}, h = 0\no!"),
            format!("#Life 1.06\n#R {rule}\n0 0"),
            format!("!Rule: {rule} (a remark)\nO"),
            format!("!Rule: {rule}; period 2\nO"),
        ] {
            assert_eq!(read(&text).setting, read_rule(rule, &[]).unwrap(), "{text}");
        }
    }
}

#[test]
fn none_is_a_rule_in_a_field_and_a_word_in_a_comment() {
    assert_eq!(read("x = 1, y = 1, rule = none\nyO!").setting.rule.states(), 256);
    assert_eq!(read("!Rule: none\nO").setting.rule, Rule::CONWAY);
}

#[test]
fn a_table_of_blocks_is_a_margolus_rule() {
    let head = "@RULE Balls\n@TABLE\nn_states:2\nneighborhood:Margolus\nsymmetries:rotate4\n";
    for lines in
        ["1,0,0,0 : 0,0,0,1\n0,1,1,0 : 1,0,0,1", "1000:0001\n01101001", "var a={0,1}\na,0,0,0,0,0,0,a\n01101001"]
    {
        let pattern = read(&format!("{head}{lines}"));
        let plain = read_bytes(&to_bytes(&pattern, Format::Plaintext).unwrap(), "saved").unwrap().pattern;
        assert_eq!(plain.setting.rule.to_string(), BILLIARDS, "{lines}");
    }
    let falling = "@RULE Fall\n@TABLE\nn_states:3\nneighborhood:Margolus\nsymmetries:reflect_horizontal\n\
                   var grain={1,2}\nvar a={0,1,2}\nvar b={a}\ngrain,a,0,b : 0,a,grain,b";
    let rule = read(falling).setting.rule;
    let next = |block| rule.margolus().unwrap().next(block, false);
    assert_eq!([[2, 1, 0, 1], [1, 2, 1, 0], [0, 0, 1, 2]].map(next), [[0, 1, 2, 1], [1, 0, 1, 2], [0, 0, 1, 2]]);
}

#[test]
fn an_old_table_is_found_opened_and_embedded() {
    let folder = tempfile::tempdir().unwrap();
    let files = [
        ("Old.table", TABLE),
        ("Old.colors", "# Red\ncolor = 2 255 0 0 red\n"),
        ("seed.rle", "x = 1, y = 1, rule = Old\nB!"),
    ];
    let mut zip = zip::ZipWriter::new(fs::File::create(folder.path().join("all.zip")).unwrap());
    fs::create_dir(folder.path().join("loose")).unwrap();
    for (name, text) in files {
        fs::write(folder.path().join("loose").join(name), text).unwrap();
        zip.start_file(name, zip::write::SimpleFileOptions::default()).unwrap();
        zip.write_all(text.as_bytes()).unwrap();
    }
    zip.finish().unwrap();
    let expected = read(&format!("@RULE Old\n@TABLE\n{TABLE}")).setting.rule;
    for path in ["loose/seed.rle", "loose/Old.table", "all.zip", "all.zip/Old.table"] {
        let pattern = read_path(&folder.path().join(path)).unwrap().pattern;
        let rule = read(&to_rle(&pattern).unwrap()).setting.rule;
        assert_eq!((rule.to_string().as_str(), rule.family()), ("Old", expected.family()), "{path}");
        assert_eq!(rule.colours()[2], [255, 0, 0], "{path}");
    }
    let tree = folder.path().join("Still.tree");
    fs::write(&tree, "num_states=2\nnum_neighbors=4\nnum_nodes=5\n1 0 1\n2 0 0\n3 1 1\n4 2 2\n5 3 3\n").unwrap();
    let still = read_rule(&format!("{}:T8,8", tree.display()), &[]).unwrap().rule;
    assert_eq!(still.two_states(), "B/S012345678".parse().ok());
    let error = read_bytes(format!("{TABLE}0,1").as_bytes(), "Bad.table").unwrap_err().to_string();
    assert!(error.starts_with("Bad.table:6: a transition has 6"), "{error}");
}

#[test]
fn a_users_file_keeps_a_name_that_is_not_reserved() {
    let folder = tempfile::tempdir().unwrap();
    for name in ["JvN29", "Sand", "Worms"] {
        fs::write(folder.path().join(format!("{name}.rule")), format!("@RULE {name}\n@TABLE\n{TABLE}")).unwrap();
        let path = folder.path().join("seed.rle");
        fs::write(&path, format!("x = 1, y = 1, rule = {name}\nB!")).unwrap();
        let loaded = read_path(&path).unwrap();
        assert!(
            matches!(loaded.pattern.setting.rule.family(), Family::Table(_)) && loaded.notices.is_empty(),
            "{name}"
        );
    }
}

#[test]
fn mcells_games_are_read_as_our_rules() {
    for (game, text, rule) in [
        ("Vote for Life", "46789", "B4678/S35678"),
        ("Weighted Life", "NW1,NN1,NE1,WW1,ME1,EE1,SW1,SS1,SE1,HI4,RS3,RS4,RS99,RB3", "23/3/4"),
        ("Weighted Life", "NW-1,NN2,NE0,WW0,ME0,EE0,SW0,SS0,SE0,HI0,RB1", "R1,C2,S,B1,NW920000000"),
        (
            "Weighted Generations",
            "WeightedGen,C3,SW0;2;1,PW1;2;3;4;5;6;7;0,RS4;5,RB6",
            "R1,C3,S4-5,B6,NW010203040005060700,021",
        ),
        ("General binary", "C0,NN,S16a,Babbab3ab7a", "B1/SV"),
        ("General binary", "C0,NM,S,B2ab", "R1,C2,S,B9,NW010109010001010101"),
    ] {
        let pattern = read(&format!("#MCell 4.20\n#GAME {game}\n#RULE {text}\n#L A"));
        assert_eq!(pattern.setting.rule.to_string(), rule.parse::<Rule>().unwrap().to_string(), "{text}");
    }
}

#[test]
fn mcells_blocks_start_at_the_corner_of_its_board() {
    let rule = BILLIARDS.replace(',', ";").replace('M', "MS,D");
    let pattern = read(&format!("#MCell 4.20\n#GAME Margolus\n#RULE {rule}\n#BOARD 10x10\n#WRAP 1\n#L A2.A$A"));
    assert_eq!(pattern.setting.topology.to_string(), "torus:10x10");
    assert_eq!(cells(&pattern), [Point::new(3, 4), Point::new(6, 4), Point::new(3, 5)]);
}

#[test]
fn a_negative_generation_reopens_under_any_rule() {
    let pattern = read("#CXRLE Gen=-3\nx = 3, y = 1, rule = B3/S23\n3o!");
    for format in [Format::Rle, Format::Macrocell] {
        let saved = to_bytes(&pattern, format).unwrap();
        assert_eq!(read(std::str::from_utf8(&saved).unwrap()).setting.signed_generation(), (-3).into());
    }
}

#[test]
fn an_everyday_name_in_a_comment_needs_a_colon_to_set_the_rule() {
    let rule = |comment: &str| read(&format!("!{comment}\n.O\n..O\nOOO")).setting.rule.to_string();
    assert_eq!(["Rule - Sand", "R Snake", "rule Snake"].map(rule), ["B3/S23"; 3]);
    assert_eq!(["Rule: Snake", "Rule - HighLife"].map(rule), ["03467/25/6", "B36/S23"]);
}

#[test]
fn a_users_table_keeps_a_name_that_golly_3_does_not_read() {
    let folder = tempfile::tempdir().unwrap();
    for name in ["LifeInvestigator", "W129", "W45", "B4_S3L", "r1b04s06"] {
        let table =
            format!("@RULE {name}\n@TABLE\nn_states:3\nneighborhood:vonNeumann\nsymmetries:none\n0,1,0,0,0,2\n");
        fs::write(folder.path().join(format!("{name}.rule")), table).unwrap();
        let path = folder.path().join("pattern.rle");
        fs::write(&path, format!("x = 2, y = 1, rule = {name}\nAB!")).unwrap();
        let rule = read_path(&path).unwrap().pattern.setting.rule;
        assert!(rule.file().is_some_and(|file| file.defines_rule), "{name}");
    }
}
