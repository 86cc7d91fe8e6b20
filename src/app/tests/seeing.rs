//! The camera, the graph and the minimap.

use egui::{Event, Key};
use egui_kittest::kittest::Queryable;
use glidefield_document::Command;

use super::{GLIDER, Window};

#[test]
fn the_wheel_zooms_about_the_pointer_whose_cell_is_shown() {
    let mut window = Window::on(GLIDER);
    let (pointer, zoom) = (window.at(-7, 4), window.app().camera().zoom());
    window.send(Event::PointerMoved(pointer));
    window.send(Event::MouseWheel {
        unit: egui::MouseWheelUnit::Line,
        delta: egui::vec2(0.0, -3.0),
        phase: egui::TouchPhase::Move,
        source: egui::MouseWheelSource::Wheel,
        modifiers: Default::default(),
    });
    window.settle();
    let zoomed_out = window.app().camera().zoom();
    window.send(Event::Zoom(1.5));
    window.settle();
    assert!(zoomed_out < zoom && window.app().camera().zoom() > zoomed_out);
    assert!(window.at(-7, 4).distance(pointer) < 0.01 && window.shows("Cell -7, 4"));
}

#[test]
fn following_keeps_a_glider_in_view_and_the_minimap_leads_back_to_it() {
    let mut window = Window::on(GLIDER);
    let board = window.harness.get_by_label("Cells").rect();
    window.go_to_generation("4000");
    assert!(!board.contains(window.at(1001, 1001)));
    window.click("Minimap of the whole pattern");
    assert!(board.contains(window.at(1001, 1001)) && !window.shows("Minimap of the whole pattern"));
    window.press(Key::T);
    window.go_to_generation("8000");
    assert!(board.contains(window.at(2001, 2001)));
}

#[test]
fn every_picture_of_a_followed_pattern_holds_all_of_it() {
    let mut window = Window::on(include_str!("../../../assets/patterns/gosper-glider-gun.rle"));
    window.press(Key::T);
    // The window shows no frame meanwhile, so the view that it has asked for is far too small.
    window.app().document().send(Command::Run(100_000u32.into()));
    window.app().document().settle();
    let status = window.status();
    let bounds = status.census.bounds.as_ref().unwrap();
    assert!(bounds.width > 20_000u32.into() && status.picture.as_ref().unwrap().view.area().encloses(bounds));
}

#[test]
fn the_graph_is_exported_as_csv() {
    let mut window = Window::on("5o!");
    window.press(Key::P);
    window.press(Key::Space);
    window.go_to_generation("4");
    window.click("Reset");
    window.click("Export CSV…");
    window.enter_path(&window.path("graph"));
    let csv = std::fs::read_to_string(window.path("graph.csv")).unwrap();
    assert_eq!(csv, "generation,population,differing\n0,5,5\n1,9,9\n2,8,8\n3,12,12\n4,12,12\n");
}

#[test]
fn marks_differ_in_the_graphs_csv_but_are_no_population() {
    let mut window = Window::on("x = 3, y = 1, rule = LifeHistory\n3A!");
    window.press(Key::P);
    window.press(Key::Space);
    window.click("Export CSV…");
    window.enter_path(&window.path("graph"));
    let csv = std::fs::read_to_string(window.path("graph.csv")).unwrap();
    assert_eq!(csv, "generation,population,differing\n0,3,3\n1,3,5\n");
}

#[test]
fn no_control_leaves_a_small_window() {
    use egui_kittest::kittest::NodeT;
    for size in [egui::vec2(800.0, 600.0), egui::vec2(686.0, 405.0)] {
        let mut window = Window::on(GLIDER);
        window.harness.set_size(size);
        window.press(Key::A);
        window.press(Key::F2);
        let names = [
            "Help",
            "Search commands",
            "Side Panel",
            "New Tab",
            "Track a Cell",
            "Identify",
            "Deselect",
            "Play",
            "Step size 1",
            "10 steps/s",
            "Timeline",
            "Population Graph",
            "Look",
        ];
        let place = |name: &str| {
            let is_it = |node: &egui_kittest::Node<'_>| node.accesskit_node().role() != egui::Role::Label;
            window.harness.get_all_by_label_contains(name).find(is_it).expect(name).rect()
        };
        let places = names.map(place);
        for (at, place) in places.iter().enumerate() {
            assert!(egui::Rect::from_min_size(egui::Pos2::ZERO, size).contains_rect(*place), "{}", names[at]);
            assert!(places[..at].iter().all(|other| !other.intersects(place.shrink(0.5))), "{}", names[at]);
        }
        window.press(Key::F9);
        assert!(window.harness.get_by_label("Cells").rect().width() > size.x - 20.0);
    }
}
