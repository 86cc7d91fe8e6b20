//! Drawing, selecting and pasting.

use egui::{Event, Key, Modifiers};
use glidefield_model::{Cells, Point, Rect, TwoStateRule};
use glidefield_testing::boards::{cells, cells_of, evolved, shape};
use glidefield_testing::files::pattern;

use super::{CTRL, GLIDER, Window};

#[test]
fn a_click_toggles_a_cell_and_a_drag_only_pans() {
    let mut window = Window::empty();
    window.drag_cells(&[(3, -2)]);
    assert_eq!(window.cells(), cells(&[(3, -2)]));
    window.drag_cells(&[(3, -2)]);
    let grabbed = window.at(5, 5);
    window.drag(&[grabbed, grabbed + egui::vec2(-90.0, 40.0)]);
    assert!(window.cells().is_empty());
    assert!(window.at(5, 5).distance(grabbed + egui::vec2(-90.0, 40.0)) < 0.01);
}

#[test]
fn a_quick_stroke_is_unbroken_and_undone_as_one() {
    let mut window = Window::empty();
    window.click("Draw");
    window.drag_cells(&[(-8, 0), (8, 0), (2, 6)]);
    let stroke: Cells = (-8..=8).map(|x| Point::new(x, 0)).chain((1..=6).map(|y| Point::new(8 - y, y))).collect();
    assert_eq!(window.cells(), stroke);
    window.click("Erase");
    window.drag_cells(&[(-9, 0), (0, 0)]);
    assert_eq!(window.cells().count(), stroke.count() - 9);
    window.click("Undo");
    assert_eq!(window.cells(), stroke);
    window.click("Undo");
    assert!(window.cells().is_empty());
}

#[test]
fn the_brush_has_a_size_and_the_line_tool_draws_straight() {
    use egui_kittest::kittest::Queryable;
    let mut window = Window::empty();
    window.click("Line");
    window.harness.get_by_role_and_label(egui::Role::Slider, "Brush").set_value_accesskit(3.0);
    window.settle();
    window.drag_cells(&[(0, 0), (4, 9), (10, 0)]);
    assert_eq!(window.cells(), Rect::spanning(Point::new(-1, -1), Point::new(11, 1)).points().collect());
}

#[test]
fn a_selection_is_turned_moved_and_advanced_alone() {
    let mut window = Window::on("x = 7, y = 3\nbo$2bo$3o3bo!");
    let with_bystander = |mut cells: Cells| {
        cells.insert(Point::new(6, 2));
        cells
    };
    window.select((0, 0), (2, 2));
    for (button, rle) in [
        ("Rotate Clockwise", "o$obo$2o!"),
        ("Flip Left to Right", "2bo$obo$b2o!"),
        ("Flip Top to Bottom", "b2o$obo$2bo!"),
        ("Rotate Anticlockwise", "3o$o$bo!"),
    ] {
        window.click(button);
        assert_eq!(window.cells(), with_bystander(cells_of(&pattern(rle))), "{button}");
    }
    window.drag_cells(&[(1, 1), (-4, 3)]);
    assert_eq!(window.cells(), with_bystander(cells_of(&pattern("3o$o$bo!")).translated(-5, 2)));
    window.select((-7, 0), (0, 6));
    window.click("Advance");
    assert_eq!(window.cells(), with_bystander(evolved(&pattern("3o$o$bo!"), 1).translated(-5, 2)));
    assert_eq!(window.generation(), 0);
}

#[test]
fn a_selection_is_filled_cleared_and_cropped_to() {
    let mut window = Window::empty();
    window.select((-10, -10), (9, 9));
    window.click("Random");
    let soup = window.cells();
    assert!((80..200).contains(&soup.count()) && soup.bounds().unwrap().width() <= 20, "{soup:?}");
    window.select((0, 0), (9, 9));
    window.press_with(Modifiers::SHIFT, Key::Delete);
    assert_eq!(window.cells(), soup.cropped(&Rect::spanning(Point::new(0, 0), Point::new(9, 9))));
    window.press(Key::Delete);
    assert!(window.cells().is_empty());
}

#[test]
fn the_clipboard_holds_rle_with_the_rule() {
    let mut window = Window::on("x = 3, y = 3, rule = B36/S23\nbo$2bo$3o!");
    window.press_with(CTRL, Key::A);
    window.send(Event::Cut);
    window.settle();
    assert!(window.cells().is_empty());
    assert_eq!(window.clipboard.trim(), "x = 3, y = 3, rule = B36/S23\nbo$2bo$3o!");
}

#[test]
fn a_paste_floats_turns_and_lands_in_each_mode() {
    let mut window = Window::on("x = 3, y = 1\n3o!");
    for (mode, expected) in [
        ("Or", &[(0, 0), (1, 0), (2, 0), (0, 1), (1, 1)][..]),
        ("Copy", &[(0, 0), (2, 0), (0, 1), (1, 1)]),
        ("Xor", &[(1, 0), (2, 0), (0, 1), (1, 1)]),
        ("And", &[(0, 0), (2, 0)]),
    ] {
        window.paste("bo$2o!");
        window.press_with(Modifiers::SHIFT, Key::Period);
        window.click(mode);
        assert_eq!(window.cells().count(), 3, "nothing lands before the click");
        window.drag_cells(&[(1, 1)]);
        assert_eq!(window.cells(), cells(expected), "{mode}");
        window.press_with(CTRL, Key::Z);
    }
}

#[test]
fn text_from_a_web_page_pastes_and_offers_its_rule() {
    let mut window = Window::empty();
    window
        .paste("Re: small ships\n\nLook at this:\nCode: Select all\n\nx = 3, y = 3, rule = B36/S23\nbo$2bo$3o!\n\nTop");
    assert_eq!(window.status().setting.rule, TwoStateRule::CONWAY);
    // The future's words can make its bar taller, which moves the offer under it.
    window.outcome();
    window.settle();
    window.click("Use its rule");
    window.press(Key::Enter);
    assert_eq!(window.status().setting.rule, "HighLife".parse::<glidefield_model::Rule>().unwrap());
    assert_eq!(shape(&window.cells()), cells_of(&pattern(GLIDER)));
    window.paste("Dear all, there is no pattern in this sentence.");
    assert!(window.shows("Dismiss") && !window.shows("Click to place"));
}

#[test]
fn a_turn_that_would_lose_cells_is_refused() {
    let mut window = Window::on("x = 5, y = 1, rule = B3/S23:P9,3\n5o!");
    let before = window.cells();
    window.press(Key::A);
    window.press(Key::Period);
    assert!(window.shows("would fall off the board"));
    assert_eq!(window.cells(), before);
}

#[test]
fn a_file_that_was_copied_in_a_file_manager_pastes() {
    let mut window = Window::empty();
    let file = window.path("a glider.rle");
    std::fs::write(&file, super::GLIDER).unwrap();
    for (text, count) in
        [(file.display().to_string(), 5), (format!("file://{}\r\n", file.display()).replace(' ', "%20"), 10)]
    {
        window.paste(&text);
        window.drag_cells(&[(count as i64, 0)]);
        assert_eq!(window.cells().count(), count);
    }
}
