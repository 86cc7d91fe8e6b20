//! No front end replaces a file by less than it held, writes what would reopen otherwise, or opens a file to others.

use std::fs;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use fastrand::Rng;
use glidefield::{Board, Cells, EngineKind, Format, Pattern, Point, Rect, WriteError};
use glidefield_document::{Command, Document, PatternSource, Setup};
use glidefield_testing::process::{Ran, finish};
use tempfile::TempDir;

use crate::program::command;

const GLIDER: &str = "x = 3, y = 3, rule = B3/S23\nbo$2bo$3o!\n";

const HISTORY: &str = "x = 3, y = 2, rule = LifeHistory\n2AB$2AD!\n";

const WALLED: &str = "x = 3, y = 2, rule = LifeHistory\n2A$2AF!\n";

const WIRE: &str = "x = 6, y = 3, rule = WireWorld\nBAC$3.C$4.2C!\n";

/// Under this WireWorld no electron passes a corner.
const OWN_WIREWORLD: &str = "@RULE WireWorld\n@TABLE\nn_states:4\nneighborhood:vonNeumann\nsymmetries:permute\n\
    var a={0,1,2,3}\nvar b={0,1,2,3}\nvar c={0,1,2,3}\nvar d={0,1,2,3}\n1,a,b,c,d,2\n2,a,b,c,d,3\n3,1,a,b,c,1\n";

const OWN_PARITY: &str = "@RULE Odd\n@TABLE\nn_states:2\nneighborhood:vonNeumann\nsymmetries:permute\n0,1,0,0,0,1\n";

struct Folder(TempDir);

impl Folder {
    fn with(files: &[(&str, &str)]) -> Self {
        let folder = Self(TempDir::new().unwrap());
        fs::create_dir(folder.path("elsewhere")).unwrap();
        for (name, text) in files {
            fs::create_dir_all(folder.path(name).parent().unwrap()).unwrap();
            fs::write(folder.path(name), text).unwrap();
        }
        folder
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn text(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    fn run(&self, line: &str) -> Ran {
        let mut program = command(&line.split_whitespace().collect::<Vec<_>>());
        program.current_dir(self.0.path());
        finish(program, "")
    }

    fn script(&self, code: &str, options: &str) -> Ran {
        fs::write(self.path("job.py"), format!("import golly as g\n{code}")).unwrap();
        self.run(&format!("script job.py {options}"))
    }
}

#[test]
fn a_users_own_rule_goes_with_the_pattern() {
    let folder = Folder::with(&[("own/wire.rle", WIRE), ("own/WireWorld.rule", OWN_WIREWORLD), ("usual.rle", WIRE)]);
    let states = |file: &str| folder.run(&format!("run {file} -g 3 --json")).field("states");
    for copy in ["elsewhere/wire.rle", "elsewhere/wire.mc", "own/copy.rle"] {
        folder.run(&format!("convert own/wire.rle {copy}")).ok();
        assert_eq!(states(copy), r#"{"3":6}"#, "{copy}");
    }
    #[cfg(unix)]
    {
        std::os::unix::fs::symlink("../elsewhere/linked.rle", folder.path("own/link.rle")).unwrap();
        folder.run("convert own/wire.rle own/link.rle").ok();
        assert_eq!(states("elsewhere/linked.rle"), r#"{"3":6}"#);
    }
    assert!(!folder.text("own/copy.rle").contains("@RULE"));
    assert!(folder.run("convert own/wire.rle -").ok().contains("@RULE"));
    // Our own rule must travel too, to where its name means another.
    folder.run("convert usual.rle own/usual.rle").ok();
    assert!(states("own/usual.rle") == states("usual.rle") && states("usual.rle") != states("own/wire.rle"));
    fs::write(folder.path("own/head.rle"), "x = 1, y = 1, rule = WireWorld\nA!").unwrap();
    folder.run("convert own/head.rle elsewhere/head.cells").refused(1, "cannot hold the table");
    folder.run("convert own/head.rle own/head.cells").ok();
}

#[test]
fn a_boundary_is_never_dropped() {
    let folder = Folder::with(&[("walled.rle", WALLED), ("marked.rle", HISTORY)]);
    for extension in ["cells", "lif", "points", "png"] {
        folder.run(&format!("convert walled.rle out.{extension}")).refused(1, "save it as .rle");
        assert!(!folder.path(&format!("out.{extension}")).exists());
        let ran = folder.run(&format!("convert marked.rle out.{extension}"));
        assert!(ran.ok().is_empty() && ran.err.contains("has no marks"));
    }
}

#[test]
fn an_input_is_not_replaced_by_less() {
    let (two, carrying) = (GLIDER.repeat(2), format!("x = 1, y = 1, rule = Odd\no!\n{OWN_PARITY}"));
    for (name, text, options, lost) in [
        ("a.cells", HISTORY, "", "the states"),
        ("a.rle", HISTORY, "--rule B3/S23", "the states"),
        ("a.rle", HISTORY, "--rule 23/3/9", "the states"),
        ("a.rle", &two, "", "what was not read"),
        ("a.rle", &carrying, "--rule B3/S23", "the table"),
        ("a.rle", &carrying, "--rule other/Odd.rule", "the table"),
    ] {
        let folder = Folder::with(&[(name, text), ("other/Odd.rule", &OWN_PARITY.replace("0,1,0,0", "0,1,1,0"))]);
        for line in [format!("convert {name} ./{name}"), format!("run {name} -g 1 -o elsewhere/../{name}")] {
            folder.run(&format!("{line} {options}")).refused(1, &format!("would lose {lost}"));
            assert_eq!(folder.text(name), text);
        }
        // A file that is no input is the user's to replace.
        fs::write(folder.path("other.rle"), GLIDER).unwrap();
        folder.run(&format!("convert other.rle {name}")).ok();
    }
    Folder::with(&[("a.rle", HISTORY)]).run("run a.rle -g 5 -o a.rle --rule B36/S23History").ok();
}

#[test]
fn the_library_spares_its_inputs_whatever_road_the_cells_take() {
    let folder = Folder::with(&[("two.rle", &GLIDER.repeat(2)), ("history.rle", HISTORY)]);
    let (two, history) = (folder.path("two.rle"), folder.path("history.rle"));
    let first = glidefield::read_path(&two).unwrap().pattern;
    let saved = glidefield::save(&Pattern::new(first.setting, first.body), &two);
    assert!(matches!(saved, Err(WriteError::WouldLose { .. })) && folder.text("two.rle") == GLIDER.repeat(2));

    let mut board = Board::new(&glidefield::read_path(&history).unwrap().pattern, EngineKind::Auto).unwrap();
    assert_eq!(board.state(Point::new(2, 1)).unwrap(), 4);
    glidefield::save(&board.pattern().unwrap(), &history).unwrap();
    board.set_rule(glidefield::Rule::CONWAY).unwrap();
    assert!(matches!(glidefield::save(&board.pattern().unwrap(), &history), Err(WriteError::WouldLose { .. })));
    fs::remove_file(&history).unwrap();
    glidefield::save(&board.pattern().unwrap(), &history).unwrap();

    let area = Rect::spanning(Point::new(1, 0), Point::new(5, 0));
    board.set_cells(area, &Cells::from_iter([Point::new(4, 0), Point::new(9, 9)])).unwrap();
    assert_eq!(board.cells(area).unwrap().sorted(), [Point::new(4, 0)]);
    let bytes = glidefield::to_bytes(&board.pattern().unwrap(), Format::Rle).unwrap();
    assert!(bytes.ends_with(b"o3bo$2o!\n"), "{}", String::from_utf8_lossy(&bytes));
}

#[test]
fn a_forgotten_input_replaces_nothing() {
    let folder = Folder::with(&[("good.rle", GLIDER), ("dot.rle", "x = 1, y = 1\no!")]);
    let ran = folder.run("run -g 100 -o good.rle");
    assert!(ran.status == Some(1) && ran.err.contains("not replaced") && folder.text("good.rle") == GLIDER, "{ran:?}");
    for _ in 0..2 {
        folder.run("run -g 0 --board 9x9 -o blank.rle").ok();
    }
    folder.run("run dot.rle -g 1 -o good.rle").ok();
    assert!(folder.text("good.rle").contains("x = 0"));
}

#[test(Python)]
fn scripts_spare_their_inputs() {
    let two = GLIDER.repeat(2);
    for (text, code, options) in [
        (HISTORY, "g.setrule('B3/S23')", "--open a.rle -o a.rle"),
        (HISTORY, "g.open('a.rle'); g.setrule('B3/S23'); g.save('a.rle', 'rle')", ""),
        (&two, "g.open('a.rle'); g.save('a.rle', 'mc')", ""),
        (&two, "g.store(g.load('a.rle'), 'a.rle')", ""),
        (&two, "g.putcells(g.load('a.rle'))", "-o a.rle"),
        (GLIDER, "g.exit('There is no selection.')", "-o a.rle"),
        (GLIDER, "g.run(100)", "-o a.rle"),
        (GLIDER, "g.save('other.rle', 'rle')", "-o a.rle"),
        (GLIDER, "g.setrule('B3/S23:T2,2')", "--open a.rle -o a.rle"),
        (HISTORY, "g.setrule('Life'); g.setrule('LifeHistory')", "--open a.rle -o a.rle"),
        (GLIDER, "g.new('x'); g.exit('Cancelled.')", "--open a.rle -o a.rle"),
    ] {
        let folder = Folder::with(&[("a.rle", text)]);
        let ran = folder.script(code, options);
        assert!(ran.status == Some(1) && folder.text("a.rle") == text, "{code}: {ran:?}");
    }
    let folder = Folder::with(&[("a.rle", GLIDER), ("two.rle", &two)]);
    folder.script("g.setcell(0, 0, 1); g.run(1)", "-o a.rle").ok();
    folder.script("g.paste(0, 0, 'or')", "--clipboard two.rle -o two.rle").refused(2, "--clipboard");
    for code in ["g.load('two.rle')", "g.getclip()", "g.paste(0, 0, 'or')"] {
        assert!(folder.script(code, "--clipboard two.rle").err.contains("another starts on line 3"), "{code}");
    }
}

#[test]
fn an_option_may_stand_between_converts_names() {
    let folder = Folder::with(&[("a.rle", GLIDER)]);
    folder.run("convert a.rle --rule B36/S23 b.rle").ok();
    assert!(folder.text("b.rle").contains("B36/S23"));
    folder.run("convert a.rle").refused(2, "two names");
    folder.run("convert a.rle b.rle c.rle").refused(2, "two names");
}

#[test]
fn notices_reach_the_user() {
    let folder = Folder::with(&[("a.rle", HISTORY)]);
    assert!(folder.run("run a.rle -g 0 --rule B3/S23").err.contains("lacks some of the states"));
    let heard = Arc::new(Mutex::new(Vec::new()));
    let kept = Arc::clone(&heard);
    glidefield::set_notice_handler(move |notice| kept.lock().unwrap().push(notice.to_owned()));
    glidefield::read_bytes(GLIDER.repeat(2).as_bytes(), "twins").unwrap();
    assert!(heard.lock().unwrap().iter().any(|notice| notice.starts_with("twins: ")));
}

#[cfg(unix)]
#[test]
fn saved_files_are_no_more_open_than_before() {
    use std::os::unix::fs::{MetadataExt, PermissionsExt, chown};

    let folder = Folder::with(&[("a.rle", WIRE), ("private.cells", ""), ("shared.rle", "")]);
    let access =
        |name: &str| fs::metadata(folder.path(name)).map(|it| (it.uid(), it.gid(), it.mode() & 0o777)).unwrap();
    fs::set_permissions(folder.path("private.cells"), fs::Permissions::from_mode(0o600)).unwrap();
    assert!(folder.run("run a.rle -g 1 -o private.cells").err.contains("saved to private.mc"));
    assert_eq!(access("private.mc"), access("private.cells"));

    // Root may give the file to anyone, and others to a group of their own, if they have a second.
    let shared = folder.path("shared.rle");
    if chown(&shared, Some(4321), Some(4321)).is_err() {
        let own = access("shared.rle").1;
        (0..1000).find(|&group| group != own && chown(&shared, None, Some(group)).is_ok());
    }
    fs::set_permissions(&shared, fs::Permissions::from_mode(0o640)).unwrap();
    let before = access("shared.rle");
    folder.run("convert a.rle shared.rle").ok();
    assert!(access("shared.rle") == before && folder.text("shared.rle").contains("WireWorld"));
}

/// The live cells of a file after a few generations; all its states, unless it is under History.
fn evolved(file: &std::path::Path) -> Vec<(Point, u8)> {
    let mut board = Board::new(&glidefield::read_path(file).unwrap().pattern, EngineKind::Reference).unwrap();
    board.advance(3u8).unwrap();
    let has_marks = board.setting().rule.has_marks();
    let cells = board.cells(Rect::spanning(Point::new(-30, -30), Point::new(30, 30))).unwrap();
    let states = cells.sorted().into_iter().map(|cell| (cell, cells.state(cell) % if has_marks { 2 } else { 255 }));
    states.filter(|&(_, state)| state != 0).collect()
}

#[test(Python)]
fn whatever_is_saved_evolves_the_same_or_is_refused() {
    let rules =
        [("B36/S23", 2), ("Odd", 2), ("LifeHistory", 7), ("345/2/4", 4), ("WireWorld", 4), ("R2,C0,S3-6,B4-5", 2)];
    let mut rng = Rng::with_seed(27);
    let mut saved = 0;
    for round in 0..120 {
        let (rule, states) = rules[rng.usize(..rules.len())];
        let highest = rng.u8(1..states);
        let mut letter = || match rng.u8(..=highest) {
            0 => {
                if states == 2 {
                    'b'
                } else {
                    '.'
                }
            }
            state => {
                if states == 2 {
                    'o'
                } else {
                    char::from(b'@' + state)
                }
            }
        };
        let rows: Vec<String> = (0..5).map(|_| (0..5).map(|_| letter()).collect()).collect();
        let grid = ["", ":T12,10"][rng.usize(..2)];
        let text = format!("#CXRLE Pos=-2,-1\nx = 5, y = 5, rule = {rule}{grid}\n{}!\n", rows.join("$"));
        let extension = Format::WRITTEN[rng.usize(..Format::WRITTEN.len())].extension();
        let source = format!("own/a.{extension}");
        let target = [source.clone(), format!("elsewhere/a.{extension}")][rng.usize(..2)].clone();
        let own_rules = [("own/WireWorld.rule", OWN_WIREWORLD), ("own/Odd.rule", OWN_PARITY)];
        let folder = Folder::with(&[own_rules[0], own_rules[1], (&target, GLIDER), (&source, &text)]);
        let (expected, old) = (evolved(&folder.path(&source)), folder.text(&target));
        let is_saved = match round % 6 {
            0 => folder.script("", &format!("--open {source} -o {target}")).status == Some(0),
            1 | 2 => folder.run(&format!("convert {source} {target}")).status == Some(0),
            3 => folder.run(&format!("run {source} -g 0 -o {target}")).status == Some(0),
            4 => {
                // The window's Save, and its Save As.
                let document = Document::new(Setup::default());
                document.send(Command::Open(PatternSource::File(folder.path(&source), Default::default())));
                document.settle();
                document.send(Command::Save((target != source).then(|| folder.path(&target))));
                document.settle();
                fs::read(folder.path(&target)).unwrap() != old.as_bytes()
            }
            _ => {
                let pattern = glidefield::read_path(&folder.path(&source)).unwrap().pattern;
                glidefield::save(&pattern, &folder.path(&target)).is_ok()
            }
        };
        if is_saved {
            assert_eq!(evolved(&folder.path(&target)), expected, "round {round}, {target}: {text}");
            saved += 1;
        } else {
            assert_eq!(folder.text(&target), old, "round {round}");
        }
    }
    assert!((60..115).contains(&saved), "{saved}");
}
