//! A small window leaves the board clear, and keeps its controls within reach.

use egui::{Event, Key, Order, Rect, vec2};
use egui_kittest::kittest::{NodeT, Queryable};
use glidefield_model::{Border, Topology, TwoStateRule};

use super::{CTRL, GLIDER, Window};

const GUN: &str = include_str!("../../../assets/patterns/gosper-glider-gun.rle");

impl Window {
    /// At 800 × 600 points, and two pixels to a point.
    fn small(text: &str) -> Self {
        let mut window = Self::on(text);
        let viewport = window.harness.input_mut().viewports.entry(egui::ViewportId::ROOT).or_default();
        viewport.native_pixels_per_point = Some(2.0);
        // The harness keeps a margin of 8 points on each side.
        window.harness.set_size(vec2(816.0, 616.0));
        window.settle();
        assert_eq!(window.harness.ctx.pixels_per_point(), 2.0);
        window
    }

    /// Checks that bars, palettes, the minimap and messages leave 80% of the board clear, and that the board has not
    /// been made small instead.
    #[track_caller]
    fn assert_clear(&mut self, screen: &str) {
        self.send(Event::PointerGone);
        self.settle();
        let board = self.harness.get_by_label("Cells").rect();
        let floating: Vec<Rect> = self.harness.ctx.memory(|memory| {
            let layers = memory.areas().visible_layer_ids().into_iter();
            layers.filter(|layer| layer.order != Order::Background).filter_map(|it| memory.area_rect(it.id)).collect()
        });
        let covered: f32 = floating
            .iter()
            .map(|rect| rect.intersect(board).size().max(vec2(0.0, 0.0)))
            .map(|size| size.x * size.y)
            .sum();
        let clear = 1.0 - covered / board.area();
        println!("{screen}: {:.1}% of {} × {} points is clear", 100.0 * clear, board.width(), board.height());
        assert!(clear >= 0.8 && board.width() >= 490.0 && board.height() >= 320.0, "{screen}: {clear} of {board:?}");
    }
}

#[test]
fn four_fifths_of_the_board_are_clear_on_each_screen() {
    for theme in ["Dark Theme", "Light Theme"] {
        let mut window = Window::small(GUN);
        window.command(theme);
        for page in ["Rule", "Patterns", "Info", "Look", "Board"] {
            window.click(page);
            window.assert_clear(page);
        }
        for panel in ["Find", "Soup Search"] {
            window.command(panel);
            window.assert_clear(panel);
            window.command(panel);
        }
        for key in [Key::H, Key::A, Key::F2, Key::Num6] {
            window.press(key);
        }
        window.assert_clear("History, a selection, the brush and the minimap");
        window.go_to_cell(-90, -90);
        window.paste("b2o$2o$bo!");
        assert!(!window.outcome().is_empty() && window.shows("Minimap"));
        window.assert_clear("History, a paste and the minimap");
        window.press(Key::P);
        window.assert_clear("History, a paste and the graph");
    }
    let mut window = Window::small("x = 3, y = 1, rule = //256\n3A!");
    window.press(Key::P);
    window.assert_clear("256 states and the graph");
}

#[test]
fn the_future_names_all_that_is_left_and_says_where_the_piece_is() {
    let mut window = Window::small("x = 3, y = 2, rule = LifeHistory\n.2A$2A!");
    window.press(Key::P);
    window.go_to_cell(1, 2);
    window.paste("o!");
    window.outcome();
    assert!(window.shows("At 1, 2") && window.shows("4 beehives, a boat, a ship and a loaf"));
    window.assert_clear("History, a long verdict and the graph");
}

#[test]
fn the_side_panel_takes_turns_with_the_search_and_gets_what_is_typed() {
    let mut window = Window::small(GLIDER);
    window.command("Soup Search");
    assert!(window.shows("Soup search") && window.shows("Population 5"));
    window.press(Key::R);
    window.enter("HighLife");
    assert_eq!(window.status().setting.rule.to_string(), "B36/S23");
    window.click("Search");
    assert!(window.shows("Soup search"));
}

#[test]
fn the_counts_stay_while_the_side_panel_is_hidden() {
    let mut window = Window::small(GLIDER);
    window.go_to_generation("1200");
    window.press(Key::F9);
    assert!(window.shows("Generation 1,200") && window.shows("Population 5"));
}

#[test]
fn each_border_and_rule_is_one_click() {
    let mut window = Window::small(GLIDER);
    let bounded = |border| Topology::Bounded { width: 512, height: 512, border };
    for (button, topology) in [
        ("Dead", bounded(Border::Dead)),
        ("Live", bounded(Border::Live)),
        ("By rule", bounded(Border::Follow { live: false })),
        ("Wraps", Topology::Torus { width: 512, height: 512 }),
        ("None", Topology::Plane),
    ] {
        window.click(button);
        assert_eq!((window.status().setting.topology, window.cells().count()), (topology, 5));
    }
    for (button, rule) in [("Green vs. Red", TwoStateRule::GREEN_RED), ("Conway's Life", TwoStateRule::CONWAY)] {
        window.click(button);
        assert_eq!(window.status().setting.rule, rule);
    }
    window.click("Wraps");
    window.click("Width");
    window.press_with(CTRL, Key::A);
    window.enter("1,024");
    assert_eq!(window.status().setting.topology, Topology::Torus { width: 1024, height: 512 });
    window.click("512 table…");
    assert!(window.harness.get_by_label_contains("Neighbourhoods.").rect().top() < 400.0);
}

#[test]
fn a_new_border_leaves_room_on_every_side() {
    for text in [GLIDER, "o900$700bo!"] {
        let mut window = Window::on(text);
        window.click("Dead");
        let board = window.status().setting.topology.extent();
        let cells = window.cells().bounds().unwrap();
        let room = [cells.min.x, cells.min.y, board.max.x - cells.max.x, board.max.y - cells.max.y];
        assert!(room.iter().all(|&room| room > 120), "{room:?}");
    }
}

#[test]
fn follow_is_lit_and_can_be_zoomed_into() {
    let mut window = Window::on(GUN);
    window.click("Follow");
    assert_eq!(window.harness.get_by_label("Follow").accesskit_node().toggled(), Some(true.into()));
    window.go_to_generation("3000");
    let whole = window.app().camera().clone();
    window.press(Key::Num8);
    window.go_to_generation("6000");
    assert!(window.app().camera().zoom() == 3.0 && window.app().camera().centre().x > whole.centre().x);
    window.press(Key::F);
    window.go_to_generation("12000");
    assert!(window.app().camera().zoom() < whole.zoom() - 1.5, "fitting makes it keep all in view again");
}
