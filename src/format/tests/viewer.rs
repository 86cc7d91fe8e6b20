//! LifeViewer's scripts. The places that are expected here are those at which LifeViewer draws the same files.

use glidefield_format::viewer::{self, Annotation, AnnotationKind, AnnotationStyle, Interval, Opening, Script};
use glidefield_format::{Format, Pattern, Point, Topology, read_bytes, to_bytes};
use glidefield_testing::files::{GLIDER, read};

fn script_of(pattern: &Pattern) -> Script {
    Script::read(&pattern.comments, &pattern.setting)
}

fn scripted(commands: &str) -> Pattern {
    read(format!("#C [[ {commands} ]]\n{GLIDER}")).pattern
}

fn saved(pattern: &Pattern) -> String {
    String::from_utf8(to_bytes(pattern, Format::Rle).unwrap()).unwrap()
}

fn reopened(pattern: &Pattern, format: Format) -> Pattern {
    read_bytes(&to_bytes(pattern, format).unwrap(), format.name()).unwrap().pattern
}

/// Where each annotation starts, in thousandths of a cell, if it shows `later` generations after the pattern's.
fn seen(pattern: &Pattern, later: f64) -> Vec<Option<[f64; 2]>> {
    let script = script_of(pattern);
    let elapsed = script.elapsed(&pattern.setting) + later;
    let place = |annotation: &Annotation| {
        let point = annotation.clone().moved(script.travel(annotation, elapsed)).points[0];
        Some(point.map(|along| (along * 1000.0).round())).filter(|_| annotation.presence_at_time(elapsed) > 0.0)
    };
    script.annotations.iter().map(place).collect()
}

fn label(text: &str) -> Annotation {
    Annotation { text: text.into(), ..Annotation::new(AnnotationKind::Label, vec![[3.0, -4.5]], 8.0) }
}

#[test]
fn labels_and_the_view_stand_where_lifeviewer_puts_them() {
    // Both places count from the first live cell.
    for (before, rule, label, view) in [
        ("", "B3/S23", [-1.0, 2.0], [1.0, 0.0]),
        ("#CXRLE Pos=10,20", "B3/S23:T41,50", [-11.0, -18.0], [-12.0, -21.0]),
        ("#C [[ XOFFSET 5 ]]", "B3/S23", [-6.0, 2.0], [-4.0, 0.0]),
        ("", "B3/S23:T41,40", [2.0, 3.0], [1.0, 0.0]),
        ("", "B4/S34L", [-2.0, 1.0], [0.0, -1.0]),
        ("", "BBM", [-1.0, 2.0], [1.0, 0.0]),
    ] {
        let text = format!("{before}\n#C [[ X 2 Y 1 LABEL 3 4 8 \"a\" ]]\nx = 7, y = 3, rule = {rule}\n2$4b3o!");
        let pattern = read(text).pattern;
        for pattern in [reopened(&pattern, Format::Rle), reopened(&pattern, Format::Macrocell), pattern] {
            let first = pattern.body.bounds().unwrap().origin().wrapped();
            let from_first = |[x, y]: [f64; 2]| [x - first.x as f64, y - first.y as f64];
            let script = script_of(&pattern);
            assert_eq!(from_first(script.annotations[0].points[0]), label, "{before} {rule}");
            assert_eq!(from_first(script.opening.centre.map(Option::unwrap)), view, "{before} {rule}");
        }
    }
}

#[test]
fn styles_and_the_opening_are_read_and_later_views_are_not() {
    let script = script_of(&scripted(
        "Z\u{a0}-2 GPS 240 AUTOSTART COLOR LABEL SpringGreen COLOR ARROW #ff0080 COLOR POLY 1 2 3 LABELSIZE 30 FIXED \
         LABEL 1 2 4 \"two\\nlines ]] ZOOM 9\" ARROW 0 0 1/2 5 4 POLYLINE 0 0 1 1 2 0 4 FIXED \"X 3\" T 50 ZOOM 8 X 1 STOP 90",
    ));
    let opening = Opening { zoom: Some(0.5), rate: Some(60), step: Some(4), plays: true, ..Opening::default() };
    assert_eq!(script.opening, Opening { stop: Some(90), ..opening });
    let [label, arrow, line] = &script.annotations[..] else { panic!("{script:?}") };
    assert_eq!((label.text.as_str(), label.style.size, label.style.keeps_size), ("two\nlines ]] ZOOM 9", 30.0, true));
    assert_eq!([label, arrow, line].map(|it| it.style.colour), [[0, 255, 127], [255, 0, 128], [1, 2, 3]]);
    assert_eq!((arrow.points[1], line.points.len(), line.is_fixed), ([0.5, 5.0], 3, true));
}

#[test]
fn commands_that_change_cells_are_named_and_kept_but_not_run() {
    let commands = "KILLGLIDERS PASTEMODE X PASTE 3o! 9 9 PASTE 2o! 0 9 LABEL 1 \"RANDOMIZE\" THEME 4";
    let loaded = read(format!("#C [[ {commands} ]] RANDOMIZE\n{GLIDER}"));
    let [not_run, unread] = &loaded.notices[..] else { panic!("{:?}", loaded.notices) };
    assert!(not_run.ends_with(": KILLGLIDERS, PASTE") && unread.ends_with(": LABEL"), "{:?}", loaded.notices);
    assert!(!loaded.partial && loaded.pattern.body.count() == 5u8.into());
    assert!(saved(&loaded.pattern).contains(commands));
}

#[test]
fn a_script_shows_the_same_after_the_pattern_is_run_moved_and_saved() {
    let mut pattern = scripted(
        "X 4 Y -2 TRACK 1/4 1/4 LABEL 0 0 4 \"carried\" LABEL 1 1 4 FIXED \"still\" LABELTRACK -1/3 0 \
         LABELT 10 200 5 LABEL 2 2 4 FIXED \"begun\" LABELT 5 20 0 LABEL 2 2 4 \"over\" LABELT 150 300 0 \
         LABEL 2 2 4 \"to come\" ARROWTRACK 0 1 ARROW 0 0 5 5 4",
    );
    pattern.setting.advance(&100u8.into());
    pattern.body = read("#CXRLE Pos=25,25\no20bo!").pattern.body;
    for board in [Topology::Plane, Topology::Torus { width: 101, height: 64 }] {
        pattern.setting.topology = board;
        for &format in Format::WRITTEN {
            let again = reopened(&reopened(&pattern, format), format);
            for later in [0.0, 60.0, 150.0] {
                assert_eq!(seen(&again, later), seen(&pattern, later), "{format} on {board}");
            }
            assert_eq!(script_of(&again).opening.centre, [Some(30.0), Some(24.0)], "{format} on {board}");
            assert_eq!(script_of(&again).annotations.len(), 6);
        }
        assert!(!saved(&pattern).contains("glidefield/script"));
    }
    let before = script_of(&pattern).annotations[1].clone();
    viewer::shift(&mut pattern.comments, Point::new(7, -3));
    assert_eq!(script_of(&reopened(&pattern, Format::Rle)).annotations[1], before.moved([7.0, -3.0]));
}

#[test]
fn any_text_stays_the_text_of_one_label_in_every_format() {
    let pieces = [
        "\"",
        " ",
        "  ",
        "\n",
        "]]",
        "[[",
        "\\n",
        "\\",
        "#",
        "#G",
        "{",
        "}",
        "｛",
        "PASTE",
        "é💀",
        "[/code]",
        "<b>",
        "&",
        "!",
        "x = 3, y = 3",
        ", rule: B2/S, ",
        "bo$3o!",
        "@RULE a",
    ];
    let mut random = fastrand::Rng::with_seed(34);
    for round in 0..600 {
        let text: String = (0..random.usize(0..7)).map(|_| pieces[random.usize(..pieces.len())]).collect();
        let mut pattern = read(GLIDER).pattern;
        viewer::add(&mut pattern.comments, &label(&text));
        viewer::add(&mut pattern.comments, &label("next"));
        let format = Format::WRITTEN[round % Format::WRITTEN.len()];
        let again = read_bytes(&to_bytes(&pattern, format).unwrap(), format.name()).unwrap();
        assert_eq!(script_of(&again.pattern).annotations, [label(&text), label("next")], "{format}");
        assert_eq!((again.pattern.setting, again.notices), (pattern.setting, vec![]), "{format}: {text:?}");
    }
}

#[test]
fn an_edit_changes_one_annotation_and_nothing_else() {
    let file = "#C A note. [[ THEME 4 COLOR LABEL Red LABELSIZE 30 LABEL 0 0 4 \"#G\" STARS LABELALPHA 0.5 GRID ]]\n\
                #C [[ ARROW 0 0 1 1 4 LABEL 1 1 4 \"over\n#C two lines\" LABELT 5 9 1 LABEL 2 2 4 \"c\" LOOP 9 \"unclosed";
    let mut random = fastrand::Rng::with_seed(7);
    for _ in 0..100 {
        let mut pattern = read(format!("{file}\n{GLIDER}")).pattern;
        let mut expected = script_of(&pattern).annotations;
        for _ in 0..8 {
            let index = random.usize(..=expected.len());
            let mut new = expected.get(index).cloned().unwrap_or_else(|| label("new")).moved([1.25, -2.0]);
            match random.u8(..5) {
                0 => new.style = AnnotationStyle::plain(new.kind),
                1 => new.style.colour = [random.u8(..), 0, 9],
                2 => new.style.speed = [1.0 / 3.0, -0.25],
                3 => new.style.interval = Some(Interval { first: 3.0, last: 30.0, fade: 2.0 }),
                _ => {}
            }
            if index == expected.len() {
                viewer::add(&mut pattern.comments, &new);
                expected.push(new);
            } else if random.u8(..3) == 0 {
                viewer::remove(&mut pattern.comments, index);
                expected.remove(index);
            } else {
                viewer::replace(&mut pattern.comments, index, &new);
                expected[index] = new;
            }
            assert_eq!(script_of(&pattern).annotations, expected, "{:?}", pattern.comments);
        }
        let text = saved(&pattern);
        assert!(["A note.", "THEME 4", "STARS", "GRID", "LOOP 9", "\"unclosed"].iter().all(|kept| text.contains(kept)));
    }
}

#[test]
fn a_new_opening_replaces_the_old_and_moves_no_label() {
    let mut pattern = scripted("ZOOM 2 X 50 AUTOFIT THEME 1 LABEL 0 0 4 \"a\" POI X 9");
    let before = seen(&pattern, 40.0);
    let centre = [Some(-3.5), Some(7.0)];
    let opening = Opening { centre, zoom: Some(12.0), rate: Some(5), track: Some([0.5, 0.0]), ..Opening::default() };
    viewer::set_opening(&mut pattern.comments, &opening, &pattern.setting);
    let again = reopened(&pattern, Format::Rle);
    assert_eq!((script_of(&again).opening, seen(&again, 40.0)), (opening, before));
    assert!(saved(&pattern).contains("THEME 1") && saved(&pattern).contains("POI X 9"));
}

#[test]
fn a_script_on_one_long_line_is_split_between_words() {
    let pattern = scripted(&"LABEL 12345 67890 4 \"some words\" ".repeat(500));
    assert_eq!(script_of(&reopened(&pattern, Format::Rle)), script_of(&pattern));
}
