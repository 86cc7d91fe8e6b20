//! Labels and arrows, a script's starting view, and the exports that show them.

use egui::{Event, Key, Modifiers};
use glidefield_document::Speed;
use glidefield_format::viewer::{Annotation, AnnotationKind, Script};
use glidefield_model::Pattern;
use glidefield_testing::files::{pattern, read};
use glidefield_testing::pictures::frames;
use glidefield_testing::process::eventually;

use super::{CTRL, GLIDER, Window};

fn annotations_of(pattern: &Pattern) -> Vec<Annotation> {
    Script::read(&pattern.comments, &pattern.setting).annotations
}

impl Window {
    fn annotations(&self) -> Vec<Annotation> {
        annotations_of(&self.pattern())
    }

    fn write_label(&mut self, x: i64, y: i64, text: &str) {
        self.press_with(Modifiers::SHIFT, Key::T);
        self.drag_cells(&[(x, y)]);
        self.enter(text);
    }
}

#[test]
fn a_label_is_written_moved_changed_and_removed_with_undo() {
    let mut window = Window::on(GLIDER);
    window.write_label(1, -3, "\"Bob\" ]] flies");
    let seen = |window: &Window| window.annotations().into_iter().map(|it| (it.text, it.points[0])).collect::<Vec<_>>();
    let written = [("\"Bob\" ]] flies".to_owned(), [1.0, -3.0])];
    assert_eq!(seen(&window), written);
    window.drag_cells(&[(1, -3), (4, 5)]);
    window.click("Yellow");
    window.drag_cells(&[(4, 5)]);
    window.send(Event::Text("Alice".into()));
    window.press_with(Modifiers::SHIFT, Key::Enter);
    window.enter("walks");
    assert_eq!(seen(&window), [("Alice\nwalks".to_owned(), [4.0, 5.0])]);
    assert_eq!(window.annotations()[0].style.colour, [0xff, 0xe0, 0x40]);
    window.press(Key::Delete);
    assert_eq!((seen(&window), window.cells().count()), (vec![], 5));
    for _ in 0..4 {
        window.press_with(CTRL, Key::Z);
    }
    assert_eq!(seen(&window), written);
    window.press_with(CTRL, Key::Z);
    assert!(window.pattern().comments.is_empty() && !window.status().unsaved);
}

#[test]
fn a_label_that_is_given_up_changes_nothing() {
    let mut window = Window::on(GLIDER);
    window.write_label(5, 5, "");
    window.drag_cells(&[(5, 5)]);
    window.send(Event::Text("never".into()));
    window.press(Key::Escape);
    assert_eq!(window.status().undo, None);
}

#[test]
fn an_arrow_and_a_line_are_drawn_and_reshaped() {
    let mut window = Window::on(GLIDER);
    window.press_with(Modifiers::SHIFT, Key::A);
    window.drag_cells(&[(-5, -5), (0, 0)]);
    window.drag_cells(&[(-5, -5), (-6, 2)]);
    window.click("No head");
    window.drag_cells(&[(4, 4), (10, 4)]);
    window.drag_cells(&[(7, 4), (7, 8)]);
    let drawn: Vec<_> = window.annotations().into_iter().map(|it| (it.kind, it.points)).collect();
    let arrow = (AnnotationKind::Arrow, vec![[-6.0, 2.0], [0.0, 0.0]]);
    assert_eq!(drawn, [arrow, (AnnotationKind::Polyline, vec![[4.0, 4.0], [7.0, 8.0], [10.0, 4.0]])]);
}

#[test]
fn a_label_on_a_followed_ship_stays_with_it_in_a_post_and_on_another_board() {
    let mut window = Window::on(&format!("#CXRLE Pos=-50,-70\n{GLIDER}"));
    window.select((-51, -71), (-46, -66));
    window.press(Key::T);
    window.write_label(-49, -73, "ship");
    window.go_to_generation("40");
    let beside_ship = |pattern: &Pattern| {
        let script = Script::read(&pattern.comments, &pattern.setting);
        let label = &script.annotations[0];
        let [x, y] = label.clone().moved(script.travel(label, script.elapsed(&pattern.setting))).points[0];
        let corner = pattern.body.bounds().unwrap().origin().wrapped();
        [x - corner.x as f64, y - corner.y as f64]
    };
    assert_eq!(beside_ship(&window.pattern()), [1.0, -3.0]);
    window.command("Copy for a Post");
    assert!(window.clipboard.contains("LABELTRACK 1/4 1/4 LABEL 1 -3 "), "{}", window.clipboard);
    assert_eq!(beside_ship(&pattern(&window.clipboard)), [1.0, -3.0]);
    let torus = glidefield_model::Topology::Torus { width: 64, height: 64 };
    window.app().document().send(glidefield_document::Command::SetBoard(torus));
    window.press_with(CTRL, Key::S);
    window.press(Key::Enter);
    assert_eq!(beside_ship(&window.pattern()), [1.0, -3.0]);
    window.press_with(CTRL, Key::Z);
    assert_eq!(beside_ship(&window.pattern()), [1.0, -3.0]);
}

#[test]
fn a_file_opens_with_its_view_and_speed_and_plays_to_its_stop() {
    let mut window =
        Window::on(&format!("#C [[ X 10 Y -4 ZOOM 4 GPS 60 STEP 7 AUTOSTART STOP 30 KILLGLIDERS ]]\n{GLIDER}"));
    assert!(window.shows("KILLGLIDERS"));
    eventually("the stop", || !window.status().playing && window.generation() > 0);
    let camera = window.app().camera();
    assert_eq!((camera.position(), camera.scale(), window.generation()), ([11.0, -3.0], 4.0, 30));
    assert_eq!((window.status().speed, window.status().step.generations()), (Speed::Rate(60), &7u8.into()));

    window.press_with(CTRL, Key::R);
    window.press(Key::Num8);
    window.command("Always Open With This View");
    window.press_with(CTRL, Key::S);
    let saved = read(std::fs::read(window.path("board.rle")).unwrap()).pattern;
    let opening = Script::read(&saved.comments, &saved.setting).opening;
    assert_eq!((opening.centre, opening.zoom, opening.stop), ([Some(11.0), Some(-3.0)], Some(8.0), Some(30)));
}

#[test(Gpu)]
fn an_animation_follows_the_selected_ship_with_its_label() {
    let mut window = Window::drawing("x = 16, y = 3\nbo12b2o$2bo11b2o$3o!");
    window.write_label(1, -3, "ship");
    window.click("Red");
    window.select((-1, -1), (3, 3));
    window.command("Export Animation");
    window.click("Follows");
    window.await_text("follows the spaceship");
    window.click("Export…");
    window.enter_path(&window.path("film"));
    let shown = frames(&window.path("film.gif"));
    let label = |frame: usize| shown[frame].pixels().position(|pixel| pixel.0 == [0xff, 0x70, 0x70]).unwrap();
    assert_eq!(label(0), label(56));
}

#[test(Gpu, Program("ffmpeg"))]
fn the_window_exports_svg_and_video() {
    let mut window = Window::drawing(&format!("#C [[ LABEL 0 -2 16 \"a < b\" ]]\n{GLIDER}"));
    window.press_with(CTRL, Key::E);
    window.click("SVG, for print");
    window.click("Export…");
    window.enter_path(&window.path("still"));
    assert!(std::fs::read_to_string(window.path("still.svg")).unwrap().contains(">a &lt; b</text>"));
    window.command("Export Animation");
    window.click("MP4 video");
    window.click("Zooms");
    window.click("Export…");
    window.enter_path(&window.path("film"));
    assert_eq!(&std::fs::read(window.path("film.mp4")).unwrap()[4..8], b"ftyp");
}
