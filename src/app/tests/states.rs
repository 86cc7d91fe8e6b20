//! Drawing, pasting and keeping cells of many states.

use egui::Key;
use glidefield_model::Point;
use glidefield_testing::boards::cells_of;
use glidefield_testing::files::{copy, pattern, stored};
use glidefield_testing::process::eventually;

use super::{CTRL, GLIDER, Window, is_kept};

const WIRE: &str = "x = 4, y = 1, rule = WireWorld\nBA2C!";

const TABLE: &str = "@RULE Mine\n@TABLE\nn_states:4\nneighborhood:oneDimensional\nsymmetries:none\n1,0,0,2\n";

impl Window {
    fn row(&self, y: i64) -> [u8; 5] {
        let cells = self.cells();
        std::array::from_fn(|x| cells.state(Point::new(x as i64, y)))
    }
}

#[test]
fn states_are_chosen_picked_drawn_and_stepped_back() {
    let mut window = Window::on(WIRE);
    window.click("State 3  wire");
    window.drag_cells(&[(4, 0)]);
    window.press(Key::Space);
    assert_eq!(window.row(0), [3, 2, 1, 3, 3]);
    window.press_with(egui::Modifiers::SHIFT, Key::Space);
    window.press(Key::C);
    window.drag_cells(&[(0, 0)]);
    window.drag_cells(&[(2, 0), (3, 0)]);
    assert_eq!(window.row(0), [2, 1, 2, 2, 3]);
    window.press(Key::Q);
    window.drag_cells(&[(1, 0)]);
    assert_eq!(window.row(0), [2, 0, 2, 2, 3]);
    (0..2).for_each(|_| window.press_with(CTRL, Key::Z));
    assert_eq!(window.row(0), [2, 1, 3, 3, 3]);
}

#[test]
fn a_selection_keeps_its_states_when_turned_and_copied() {
    let mut window = Window::on(WIRE);
    window.press(Key::A);
    window.press(Key::X);
    window.command("Copy");
    assert_eq!((window.row(0), &*window.clipboard), ([3, 3, 1, 2, 0], "x = 4, y = 1, rule = WireWorld\n2CAB!\n"));
    window.paste(&window.clipboard.clone());
    window.drag_cells(&[(2, 3)]);
    assert_eq!(window.row(3), [3, 3, 1, 2, 0]);
}

#[test]
fn history_is_one_key_away_and_undone_with_its_marks() {
    let mut window = Window::on(GLIDER);
    window.press(Key::H);
    window.go_to_generation("8");
    let marked = window.cells();
    assert!(marked.count() > 10 && window.status().census.population == Some(5u8.into()));
    window.press(Key::H);
    assert_eq!(window.cells(), cells_of(&pattern(GLIDER)).translated(2, 2));
    window.paste("x = 3, y = 1, rule = LifeHistory\nCDE!");
    window.drag_cells(&[(1, -3)]);
    assert_eq!(window.row(-3), [1, 0, 1, 0, 0]);
    (0..2).for_each(|_| window.press_with(CTRL, Key::Z));
    assert_eq!(window.cells(), marked);
}

#[test]
fn the_rule_page_edits_a_generations_rule() {
    let mut window = Window::on(GLIDER);
    window.click("Rule");
    window.click("Generations");
    window.click("Birth on 2");
    assert_eq!(window.status().setting.rule.to_string(), "23/23/3");
    window.click("Birth on 0");
    assert!(window.shows("give it a finite board") && window.shows("How many"));
}

#[test]
fn a_rule_is_pasted_or_found_and_read_again_when_saved() {
    let mut window = Window::on("o!");
    let file = window.path("Mine.rule");
    std::fs::write(&file, TABLE).unwrap();
    window.press(Key::R);
    window.enter("Mine");
    window.await_text("A table of 4 states");
    std::fs::write(&file, TABLE.replace(",2\n", ",3 # changed\n")).unwrap();
    window.await_text("was read again");
    window.click("Step");
    assert_eq!(window.row(0), [3, 0, 0, 0, 0]);
    std::fs::write(&file, TABLE.replace(",2\n", ",7\n")).unwrap();
    window.await_text("Mine.rule:6");
    window.paste(&TABLE.replace("Mine", "Pasted"));
    assert_eq!((window.status().setting.rule.to_string().as_str(), window.row(0)[0]), ("Pasted", 3));
}

#[test]
fn autosaves_keep_states_and_the_rule() {
    let mut window = Window::on(&format!("x = 3, y = 1, rule = Mine\nABC!\n{TABLE}"));
    window.drag_cells(&[(4, 0)]);
    eventually("the autosave", || is_kept(&window.path("autosaves")));
    restores_the_row(window.restart(None));
}

#[test]
fn a_stored_autosave_of_many_states_opens() {
    let Window { harness, home, .. } = Window::empty();
    drop(harness);
    copy(&stored("0.2.0/autosaves"), &home.path().join("autosaves"));
    restores_the_row(Window::launch(home, None, None, Default::default()));
}

fn restores_the_row(mut window: Window) {
    window.await_text("Restore unsaved work?");
    window.click("Restore");
    assert_eq!(
        (window.row(0), window.status().setting.rule.text_to_embed()),
        ([1, 2, 3, 0, 1], Some(TABLE.trim_end()))
    );
}
