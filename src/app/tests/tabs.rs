//! Several boards in one window.

use egui::{Event, Key};
use glidefield_model::Cells;
use glidefield_testing::boards::{cells, cells_of, shape};
use glidefield_testing::files::pattern;
use glidefield_testing::process::eventually;

use super::{CTRL, GLIDER, Window, pattern_of};

impl Window {
    fn boards(&self) -> Vec<Cells> {
        self.app().documents().into_iter().map(|document| cells_of(&pattern_of(document))).collect()
    }

    /// A glider with a stray cell, and then a new tab with one cell.
    fn with_two_edited_tabs() -> Self {
        let mut window = Self::on(GLIDER);
        window.drag_cells(&[(5, 5)]);
        window.click("New Tab");
        window.drag_cells(&[(7, 7)]);
        window
    }

    fn counts(&self) -> Vec<u64> {
        self.boards().iter().map(Cells::count).collect()
    }
}

#[test]
fn each_tab_has_its_own_board_and_history() {
    let mut window = Window::with_two_edited_tabs();
    window.press_with(CTRL, Key::D);
    window.press(Key::Space);
    assert_eq!(window.counts(), [6, 1, 0]);
    window.click("Tab *board.rle");
    window.press(Key::Z);
    assert_eq!((window.counts(), window.title.as_str()), (vec![5, 1, 0], "board.rle - glidefield"));
    (0..2).for_each(|_| window.press_with(CTRL, Key::W));
    window.click("Discard");
    window.press_with(CTRL, Key::W);
    assert!(window.shows("Save the changes?") && window.counts() == [1]);
    window.click("Discard");
    assert!(window.counts() == [0] && !window.app().has_quit());
    eventually("the autosave to go", || !super::is_kept(&window.path("autosaves")));
}

#[test]
fn a_paste_is_carried_to_the_board_beside() {
    let mut window = Window::on(GLIDER);
    window.click("Side by Side");
    let right = window.at(3, 4);
    window.press_with(CTRL, Key::Tab);
    assert!(window.at(1, 1).x < 500.0 && right.x > 500.0);
    window.press(Key::A);
    window.send(Event::Copy);
    window.settle();
    window.paste(&window.clipboard.clone());
    window.drag(&[right]);
    assert_eq!(window.boards(), [cells_of(&pattern(GLIDER)), cells_of(&pattern(GLIDER)).translated(2, 3)]);
}

#[test]
fn cells_of_a_rule_that_only_one_tab_can_find_paste_into_another() {
    let mut window = Window::empty();
    std::fs::write(window.path("Own.rule"), "@RULE Own\n@TABLE\nn_states:3\nneighborhood:Moore\nsymmetries:none\n")
        .unwrap();
    std::fs::write(window.path("own.rle"), "x = 2, y = 1, rule = Own\nAB!").unwrap();
    window.press_with(CTRL | egui::Modifiers::SHIFT, Key::T);
    window.enter_path(&window.path("own.rle"));
    window.press(Key::A);
    window.send(Event::Copy);
    window.settle();
    window.press_with(CTRL, Key::T);
    window.paste(&window.clipboard.replace('\n', "\r\n"));
    window.press(Key::Enter);
    assert_eq!((window.counts(), shape(&window.cells()).state((cells(&[(1, 0)])).sorted()[0])), (vec![0, 2, 2], 2));
}

#[test]
fn quitting_asks_about_each_tab_in_turn() {
    let mut window = Window::with_two_edited_tabs();
    window.press_with(CTRL, Key::Q);
    window.click("Discard");
    assert!(window.shows("Untitled 1 has changes"));
    window.click("Cancel");
    window.press_with(CTRL, Key::Q);
    assert!(window.shows("board.rle has changes"));
    window.click("Save");
    assert!(window.shows("Untitled 1 has changes") && !window.app().has_quit());
    window.click("Discard");
    assert!(window.app().has_quit());
    assert_eq!(glidefield_format::read_path(&window.path("board.rle")).unwrap().pattern.body.count(), 6u8.into());
}

#[test]
fn every_tab_comes_back_after_a_crash() {
    let window = Window::with_two_edited_tabs();
    let (before, file) = (window.boards(), window.path("board.rle"));
    let mut window = window.restart(Some(file));
    window.click("Restore");
    assert_eq!(window.boards(), before);
    assert!(window.app().documents().iter().all(|document| document.status().unsaved));
}
