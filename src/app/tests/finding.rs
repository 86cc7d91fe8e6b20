//! Finding placements, parents, still lifes and spaceships, and putting the finds on the board.

use egui::{Event, Key, Modifiers};
use glidefield_model::{Paint, Point};
use glidefield_testing::boards::{cells, evolved};

use super::{CTRL, GLIDER, Window};

const BEEHIVE: &str = "x = 4, y = 3, rule = B3/S23\nb2o$o2bo$b2o!";

#[test]
fn one_key_finds_the_gliders_that_clear_a_beehive_and_enter_places_one() {
    let mut window = Window::on(BEEHIVE);
    let beehive = window.cells();
    window.stamp("glider");
    window.press(Key::O);
    window.await_text("there are no others");
    assert!(window.shows("Find 1 of") && window.shows("nothing is left"));
    window.press(Key::ArrowDown);
    // The pointer does not take a find away from its place.
    window.send(Event::PointerMoved(window.at(-3, -3)));
    window.send(Event::PointerMoved(window.at(5, 5)));
    assert!(window.shows("Find 2 of"));
    assert_eq!(window.outcome(), "Is destroyed, along with a beehive");
    assert_eq!(window.cells(), beehive);
    window.press(Key::Enter);
    assert!(window.cells().count() == 11 && evolved(&window.pattern(), 256).is_empty());
    assert!(window.shows("The board has changed since") && !window.shows("Find 2 of"));
}

#[test]
fn with_nothing_in_hand_a_catalyst_is_found() {
    let mut window = Window::on(GLIDER);
    window.press(Key::O);
    window.await_text("there are no others");
    assert_eq!(window.outcome(), "Survives, and takes a glider in 1000 generations");
    window.press(Key::Escape);
    window.press(Key::Enter);
    assert!(window.status().playing);
}

#[test]
fn stepping_back_from_the_start_offers_a_parent() {
    let mut window = Window::on("x = 0, y = 0, rule = B3/S23\n4o$o2bo!");
    let child = window.cells();
    window.press_with(Modifiers::SHIFT, Key::Space);
    window.click("Find a parent");
    window.await_text("Find 1 of");
    window.press(Key::Enter);
    assert!(window.cells() != child && evolved(&window.pattern(), 1) == child);
    window.press_with(CTRL, Key::Z);
    assert_eq!(window.cells(), child);
}

#[test]
fn a_selection_is_completed_and_its_neighbours_are_kept() {
    let mut window = Window::on("x = 0, y = 0, rule = B3/S23\nb2o$o2bo$bo5bo!");
    window.select((0, 0), (3, 2));
    window.press_with(Modifiers::SHIFT, Key::U);
    window.await_text("Find 1 of");
    let mut expected = window.cells();
    expected.paint(&cells(&[(2, 2)]), Paint::Set);
    window.press(Key::Enter);
    assert!(window.cells() == expected && expected.contains(Point::new(7, 2)));
}

#[test]
fn an_oscillator_is_found_in_the_selection() {
    let mut window = Window::empty();
    window.press_with(Modifiers::SHIFT, Key::O);
    window.await_text("Select the box");
    window.select((2, 2), (4, 4));
    window.click("Start");
    window.await_text("Found 1, and there are no others");
    window.press(Key::Enter);
    assert!(window.cells().count() == 3 && window.cells().contains(Point::new(3, 3)));
}

#[test]
fn a_ship_is_measured_and_a_rule_that_does_not_suit_is_named() {
    let mut window = Window::on(GLIDER);
    window.press_with(Modifiers::SHIFT, Key::G);
    window.await_text("glider, south-east, lane");
    let mut window = Window::on("x = 0, y = 0, rule = /2/3\n2A!");
    window.press(Key::U);
    window.await_text("needs a rule of two states");
}

#[test]
fn the_selection_that_a_piece_was_cut_or_copied_from_is_not_searched() {
    for taking in [Event::Cut, Event::Copy] {
        let mut window = Window::on("x = 0, y = 0, rule = B3/S23\nbo6b2o$2bo4bo2bo$3o5b2o!");
        window.select((0, 0), (2, 2));
        window.send(taking);
        window.send(Event::Paste("bo$2bo$3o!".into()));
        window.press(Key::O);
        window.await_text("On the whole board");
    }
    let mut window = Window::on(BEEHIVE);
    window.select((5, 5), (7, 7));
    window.press_with(Modifiers::SHIFT, Key::B);
    window.await_text("The selection has no live cells");
}

#[test]
fn a_stale_find_does_not_erase_later_edits() {
    let mut window = Window::on("x = 0, y = 0, rule = B3/S23\nb2o$o2bo$bo!");
    window.select((0, 0), (3, 2));
    window.press_with(Modifiers::SHIFT, Key::U);
    window.await_text("Find 1 of");
    window.send(Event::Cut);
    window.await_text("To place a find, undo");
    window.press(Key::Enter);
    assert!(!window.shows("Find 1 of") && window.cells().is_empty());
}

#[test]
fn a_find_is_placed_on_a_live_background() {
    let mut window = Window::on("x = 0, y = 0, rule = B0123478/S01234678\nb2o$o2bo$bo!");
    window.press_with(Modifiers::SHIFT, Key::U);
    window.await_text("Find 1 of");
    window.press(Key::Enter);
    assert!(window.cells().count() == 6 && evolved(&window.pattern(), 1) == window.cells());
    window.stamp("glider");
    window.press(Key::O);
    window.await_text("there are no others");
    window.press(Key::Enter);
    assert!(window.cells().count() == 11 && evolved(&window.pattern(), 256).is_empty());
}
