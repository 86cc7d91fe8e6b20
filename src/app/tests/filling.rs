//! Shift, tile, invert and flood fill, as the window offers them. The document's own tests check their cells at random.

use egui::{Key, Modifiers};
use glidefield_testing::boards::{cells, cells_of};
use glidefield_testing::files::pattern;

use super::{CTRL, GLIDER, Window};

#[test]
fn each_is_one_step_of_undo() {
    let mut window = Window::on("2o$o!");
    let mut boards = vec![window.cells()];
    window.select((0, 0), (5, 1));
    window.click("More");
    window.click("Tile…");
    window.enter("1");
    assert_eq!(window.cells(), cells_of(&pattern("2ob2o$o2bo!")));
    boards.push(window.cells());
    window.press_with(Modifiers::SHIFT, Key::I);
    assert_eq!(window.cells(), cells(&[(2, 0), (5, 0), (1, 1), (2, 1), (4, 1), (5, 1)]));
    boards.push(window.cells());
    window.click("Flood Fill");
    window.drag_cells(&[(0, 0)]);
    assert_eq!(window.cells(), cells_of(&pattern("3o2bo$3ob2o!")));
    boards.push(window.cells());
    window.press_with(Modifiers::SHIFT, Key::D);
    window.enter("1e12, -3");
    assert_eq!(window.cells(), boards[3].translated(1_000_000_000_000, -3));
    for board in boards.into_iter().rev() {
        window.press_with(CTRL, Key::Z);
        assert_eq!(window.cells(), board);
    }
}

#[test]
fn a_copy_of_a_part_does_not_borrow_the_name_and_comments() {
    let mut window = Window::on(&format!("#N Flyer\n#C It flies.\n{GLIDER}"));
    window.select((0, 2), (2, 2));
    window.command("Copy for a Post");
    assert_eq!(window.clipboard, "x = 3, y = 1, rule = B3/S23\n3o!\n");
    window.press(Key::A);
    window.command("Copy for a Post");
    assert!(window.clipboard.contains("#N Flyer") && window.clipboard.contains("It flies."));
}
