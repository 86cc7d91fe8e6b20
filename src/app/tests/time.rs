//! Playing, going back, and going far.

use egui::{Key, Modifiers};
use egui_kittest::kittest::Queryable;
use glidefield_engine::EngineKind;
use glidefield_model::{Pattern, Topology, TwoStateRule};
use glidefield_testing::boards::{cells_of, evolved, shape};
use glidefield_testing::files::pattern;
use glidefield_testing::process::eventually;

use super::{CTRL, GLIDER, Window};

#[test]
fn a_file_opens_paused_and_plays_until_paused() {
    let mut window = Window::on(GLIDER);
    assert!(!window.status().playing && window.generation() == 0);
    window.click("Play");
    eventually("three generations", || window.generation() >= 3);
    window.click("Pause");
    let generation = window.generation();
    assert_eq!(window.cells(), evolved(&pattern(GLIDER), generation as u32));
    window.click("Step");
    assert_eq!(window.generation(), generation + 1);
    (0..2).for_each(|_| window.press_with(CTRL, Key::Z));
    assert_eq!(window.generation(), 0);
}

#[test]
fn a_cell_toggles_while_the_board_runs() {
    let mut window = Window::on("x = 2, y = 2, rule = B/S012345678\n2o$2o!");
    window.press(Key::Enter);
    window.drag_cells(&[(6, 6)]);
    assert!(window.status().playing && window.cells().count() == 5);
}

#[test]
fn step_back_and_reset_return_to_earlier_generations() {
    let mut window = Window::on(GLIDER);
    window.go_to_generation("8");
    window.press_with(Modifiers::SHIFT, Key::Space);
    assert_eq!((window.generation(), shape(&window.cells())), (7, cells_of(&pattern("o$b2o$2o!"))));
    window.click("Reset");
    assert_eq!((window.generation(), window.cells()), (0, cells_of(&pattern(GLIDER))));
    window.press_with(CTRL, Key::Z);
    assert_eq!(window.generation(), 7);
}

#[test]
fn the_timeline_replays_edits_and_rule_changes() {
    let mut window = Window::on("b2o$2o$bo!");
    window.go_to_generation("20");
    window.drag_cells(&[(0, 3)]);
    window.click("Green vs. Red");
    let edited: Pattern = window.pattern();
    window.go_to_generation("+20");
    let timeline = window.harness.get_by_label("Timeline").rect();
    for (share, early) in [(0.25, true), (0.8, false)] {
        window.drag(&[timeline.center(), timeline.left_center() + egui::vec2(share * timeline.width(), 0.0)]);
        let generation = window.generation() as u32;
        assert_eq!(generation < 20, early);
        let expected =
            if early { evolved(&pattern("b2o$2o$bo!"), generation) } else { evolved(&edited, generation - 20) };
        assert_eq!((window.cells(), window.status().setting.rule == TwoStateRule::CONWAY), (expected, early));
    }
    (0..2).for_each(|_| window.press_with(CTRL, Key::Z));
    assert_eq!(window.generation(), 40);
}

#[test]
fn a_pinned_hashlife_reaches_a_far_generation() {
    let mut window = Window::on(GLIDER);
    window.click("Run on");
    window.click("hashlife");
    window.go_to_generation("2^100");
    assert_eq!((window.status().engine, window.generation()), (EngineKind::HashLife, 1 << 100));
    window.press(Key::F);
    window.press(Key::D);
    let status = window.status();
    assert_eq!((status.census.differing.clone(), status.census.bounds.as_ref().unwrap().x.bits()), (6u8.into(), 99));
    window.click("Run on");
    window.click("simd");
    assert!(window.shows("too large") && window.status().engine == EngineKind::HashLife);
}

#[test]
fn a_long_run_shows_progress_and_can_be_cancelled() {
    let mut window = Window::on_simd(GLIDER);
    window.press_with(CTRL, Key::G);
    window.send(egui::Event::Text("1e15".into()));
    window.tap(Modifiers::NONE, Key::Enter);
    eventually("the progress bar", || {
        window.frame();
        window.status().progress.is_some() && window.shows("Cancel")
    });
    window.click("Cancel");
    let generation = window.generation();
    let travelled = (generation / 4) as i64;
    assert!(generation > 0);
    assert_eq!(window.cells(), evolved(&pattern(GLIDER), (generation % 4) as u32).translated(travelled, travelled));
}

#[test]
fn reset_random_and_clear_start_again_and_are_undone() {
    let mut window = Window::on(GLIDER);
    window.click("Topology");
    window.click("Torus");
    window.press(Key::Space);
    window.click("Reset Random");
    let soup = window.cells();
    assert_eq!(
        (window.status().setting.topology, window.generation()),
        (Topology::Torus { width: 512, height: 512 }, 0)
    );
    assert!((soup.count() as f64 / 512.0 / 512.0 - 0.35).abs() < 0.01 && window.shows("edges wrap"));
    window.click("Clear");
    assert!(window.cells().is_empty());
    window.press_with(CTRL, Key::Z);
    assert_eq!(window.cells(), soup);
    window.press_with(CTRL, Key::Z);
    assert_eq!((window.generation(), window.cells().count()), (1, 5));
}

#[test]
fn a_board_that_cannot_be_held_is_refused_and_the_old_one_kept() {
    let mut window = Window::on("x = 3, y = 3, rule = B3/S23:T2000000000,2000000000\nbo$2bo$3o!");
    let before = window.cells();
    window.click("Reset Random");
    assert!(window.shows("too large"));
    assert_eq!(window.cells(), before);
}
