//! Files of many states: rules, where they are found, and patterns that carry them.

use glidefield_format::{Format, Rules, read_bytes, read_path};
use glidefield_testing::files::{read_pasted, repository, write};
use glidefield_testing::rules::turning_to;

const HEAD: &str = "@RULE Test\n@TABLE\nn_states:3\nneighborhood:vonNeumann\nsymmetries:rotate4\n";

#[test]
fn a_bad_rule_gets_its_line_and_cause() {
    let tree = "@RULE Test\n@TREE\nnum_states=2\nnum_neighbors=4\nnum_nodes=2\n1 0 1\n";
    let cases = [
        (format!("{HEAD}\n0,1,0,0,3,1"), "7: expected a state, from 0 to 2"),
        (format!("{HEAD}0,1,0,0,1"), "6: a transition has 6 values"),
        (format!("{HEAD}0,a,0,0,0,1"), "6: \"a\" is no state"),
        (format!("{HEAD}var a={{1,2}}\n0,1,0,0,0,a"), "7: the result, \"a\", has several values"),
        (HEAD.replace("vonNeumann", "square4_cyclic"), "4: \"square4_cyclic\" is a neighbourhood of blocks"),
        (HEAD.replace("vonNeumann", "triangularMoore"), "4: \"triangularMoore\" is a neighbourhood of triangles"),
        (HEAD.replace("rotate4", "rotate8"), "5: the symmetries of vonNeumann are"),
        ("x=1 y=1 z=2 rule=3D4/5\no/o!".into(), "1: \"3D4/5\" is a three-dimensional rule"),
        (HEAD.replace(":3", ":257"), "3: expected the number of states"),
        ("@RULE Test\n@COLORS\n1 2 3 4".into(), "1: the rule \"Test\" has no line @TABLE or @TREE"),
        (format!("{tree}3 0 0"), "7: 0 is not the number of an earlier node of level 2"),
        (format!("{tree}2 0 0"), "7: the last node is the root"),
        (tree.into(), "6: num_nodes is 2, but there are 1"),
        (format!("x = 1, y = 2, rule = Test\nA$\nC!\n{HEAD}"), "3: the rule has no state 3"),
        (format!("x = 1, y = 1, rule = Test\nA!\n\n{HEAD}1,2"), "9: a transition has"),
        ("x = 1, y = 1, rule = B3/S23/D\nA!".into(), "1: \"B3/S23/D\" is a deficient rule"),
    ];
    for (text, wanted) in cases {
        let error = read_bytes(text.as_bytes(), "file").unwrap_err().to_string();
        assert!(error.starts_with(&format!("file:{wanted}")), "{error}");
    }
}

#[test]
fn a_table_that_would_explode_is_refused() {
    let all = (0..256).map(|state| state.to_string()).collect::<Vec<_>>().join(",");
    let variables: String = "abcd".chars().map(|name| format!("var {name}={{{all}}}\n")).collect();
    let text = format!(
        "@RULE Test\n@TABLE\nn_states:256\nneighborhood:Moore\nsymmetries:permute\n{variables}1,a,a,b,b,c,c,d,d,2"
    );
    assert!(read_pasted(&text).unwrap_err().to_string().contains(":10: the rule is too large"));
}

#[test]
fn a_rule_reads_as_people_type_it() {
    let family = |text: &str| read_pasted(text).unwrap().pattern.setting.rule.family().clone();
    let clean = family(&format!("{HEAD}0,1,0,0,0,2\n"));
    for line in ["010002", "0 1 0 0 0 2 # born", "var a = { 1 }\r\n0, a, 0, 0, 0, 2\r\n@TREE\njunk"] {
        assert_eq!(family(&format!("\u{feff}{HEAD}{line}")), clean, "{line}");
    }
    let pattern = "x = 1, y = 1, rule = Test\nB!\n";
    for post in [
        format!("[code]\n{HEAD}010002\n[/code]\nTry this:\n[code]\n{pattern}[/code]"),
        format!("{pattern}{HEAD}010002").replace('\n', "\n> "),
    ] {
        assert_eq!(family(&post), clean, "{post}");
    }
}

#[test]
fn a_nul_and_blank_lines_in_a_rule_survive_saving() {
    let rule = "@RULE Odd\nA stray \0\n@TABLE\nn_states:3\nneighborhood:vonNeumann\nsymmetries:none\n1,0,0,0,0,2\n\n\n";
    let pattern = read_pasted(&format!("{}x = 1, y = 1, rule = Odd\nA!\n{rule}", "\n".repeat(600))).unwrap().pattern;
    for format in [Format::Rle, Format::Macrocell] {
        let mut saved = Vec::new();
        write(&pattern, format, &mut saved).unwrap();
        assert_eq!(read_bytes(&saved, "saved").unwrap().pattern.setting, pattern.setting, "{format}");
    }
}

#[test]
fn a_saved_pattern_finds_the_rule_that_it_ran_under() {
    let table = turning_to(2);
    let described = |line: &str| table.replace("@TABLE", &format!("{line}\n@TABLE"));
    let cases = [
        ("Copy", table.replace("Test", "WireWorld")),
        ("Test", described("After @RULE comes @TABLE.")),
        ("Test", described("[/code]")),
        ("Test", described("Post it in [code] and [/code], or\n```\n> @RULE Test")),
        ("Test", described("@RULE Test")),
        ("Ant-1", table.replace("Test", "Ant-1")),
        ("LifeHistory", table.replace("Test", "LifeHistory") + "@COLORS\n1 9 9 9"),
        ("BriansBrain", "@RULE Other\n@COLORS\n1 9 9 9".into()),
        ("WireWorld", "@RULE WireWorld\n@COLORS\n1 9 9 9".into()),
    ];
    for (name, text) in cases {
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join(format!("{name}.rule")), &text).unwrap();
        std::fs::write(folder.path().join("Ant-shared.rule"), "@RULE Ant-shared\n@COLORS\n1 9 9 9").unwrap();
        let rules = Rules::default().beside(&folder.path().join("pattern.rle"));
        let mut pattern = rules.read_pasted(&format!("x = 1, y = 1, rule = {name}\nA!")).unwrap().pattern;
        let rule = pattern.setting.rule.clone();
        assert_eq!(rule.colours()[1] == [9; 3], !["Copy", "Test"].contains(&name), "{text}");
        for (format, embedded) in [(Format::Rle, false), (Format::Rle, true), (Format::Macrocell, true)] {
            pattern.setting.rule = rule.clone().embedded(embedded);
            let mut saved = Vec::new();
            write(&pattern, format, &mut saved).unwrap();
            let again = if embedded { read_bytes(&saved, "saved") } else { rules.read_bytes(&saved, "saved") }.unwrap();
            let found = again.pattern.setting.rule;
            assert!(!again.partial && found.family() == rule.family(), "{text}");
            assert!(!embedded || found.colours() == rule.colours(), "{text}");
        }
    }
}

#[test]
fn a_stray_rule_does_no_silent_harm() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("cell.rle");
    std::fs::write(&file, "x = 1, y = 1, rule = Life\no!").unwrap();
    std::fs::write(folder.path().join("Life.rule"), "junk").unwrap();
    assert!(read_path(&file).unwrap_err().to_string().contains("Life.rule: a rule file starts with"));
    std::fs::write(folder.path().join("Life.rule"), turning_to(2)).unwrap();
    let loaded = read_path(&file).unwrap();
    assert_eq!(loaded.pattern.setting.rule.states(), 9);
    assert!(matches!(&loaded.notices[..], [only] if only.contains("not the usual Life")), "{:?}", loaded.notices);
    let typed = read_pasted(&format!("x = 3, y = 3, rule = B3/S23\nBOB$2BO$3O!\n{HEAD}")).unwrap();
    assert_eq!(typed.pattern.body.count(), 5u8.into());
}

#[test]
fn the_appearance_comes_from_the_file_or_its_shared_one() {
    let folder = tempfile::tempdir().unwrap();
    let files = [
        ("Ant-1", HEAD.replace("Test", "Ant-1") + "@NAMES\n2 the ant\n"),
        (
            "Ant-shared",
            "@RULE Ant-shared\n@NAMES\n1 unused\n@COLORS\n0 0 0 100 100 100\n2 9 8 7\n1 300\n@ICONS\ndiamonds".into(),
        ),
        ("345_2_4", "@RULE 345_2_4\n@COLORS\n3 1 2 3".into()),
    ];
    files.iter().for_each(|(name, text)| std::fs::write(folder.path().join(format!("{name}.rule")), text).unwrap());
    let find = |name: &str| Rules::default().beside(&folder.path().join("pattern.rle")).find(name).unwrap();
    let (spec, notices) = find("ant-1");
    assert_eq!(
        (&spec.rule.colours()[1..], spec.rule.state_name(1), spec.rule.state_name(2)),
        (&[[0, 0, 0], [9, 8, 7]][..], None, Some("the ant"))
    );
    assert!(spec.rule.icon(2).is_some() && notices[0].contains("line 7 of @COLORS"), "{notices:?}");
    let wars = find("B2/S345/C4").0.rule;
    assert_eq!((wars.to_string().as_str(), wars.colours()[3]), ("345/2/4", [1, 2, 3]));
}

#[test]
fn the_library_reads_every_state() {
    let pattern =
        glidefield_format::read_bytes(b"x = 5, y = 1, rule = B36/S23History\nABCDE!", "file").unwrap().pattern;
    assert_eq!((pattern.setting.rule.to_string().as_str(), pattern.body.state_counts().len()), ("B36/S23History", 5));
    let live = pattern.without_marks().unwrap();
    assert_eq!((live.setting.rule.to_string().as_str(), live.body.count()), ("B36/S23", 3u8.into()));
    assert!(glidefield_format::read_bytes(HEAD.as_bytes(), "file").is_ok());
    assert!(read_path(&repository().join("assets/rules/WireWorld.rule")).is_ok());
}
