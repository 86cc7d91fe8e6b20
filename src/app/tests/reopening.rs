//! The window comes back as it was left.

use std::sync::Arc;

use egui::{Key, Modifiers};
use glidefield_model::Border;
use glidefield_tasks::{BoardOptions, Random};
use glidefield_testing::boards::cells_of;
use glidefield_testing::files::{copy, stored};

use super::keeping::quit;
use super::{CTRL, GLIDER, Window, pattern_of};
use crate::action::Action;
use crate::launch::Launch;

impl Window {
    fn names(&self) -> Vec<String> {
        self.app().documents().into_iter().map(|document| document.status().name()).collect()
    }

    /// Starts the program again on no file, and waits for every tab.
    fn again(self) -> Self {
        let mut window = self.restart(None);
        for document in window.app().documents() {
            document.settle();
        }
        window.settle();
        window
    }

    /// Opens a second window with the same home folder, on the named `files` in it.
    fn another(&self, files: &[&str], board: BoardOptions) -> Self {
        let mut files = files.iter().map(|name| self.path(name));
        let launch = Launch { file: files.next(), more_files: files.collect(), board, ..Launch::default() };
        let mut window = Self::launch_with(Arc::clone(&self.home), launch, None);
        for document in window.app().documents() {
            document.settle();
        }
        window.settle();
        window
    }

    /// Quits, and starts the program again on no file.
    fn quit_and_return(mut self) -> Self {
        quit(&mut self);
        self.again()
    }

    fn kept_tabs(&self) -> String {
        std::fs::read_to_string(self.path("tabs.json")).unwrap()
    }
}

fn soup(side: u32) -> BoardOptions {
    BoardOptions {
        random: Some(Random { width: side, height: side, density: 0.5, seed: 1 }),
        ..BoardOptions::default()
    }
}

#[test]
fn a_window_keeps_the_tabs_of_other_windows() {
    let first = Window::on(GLIDER);
    let mut second = first.another(&[], soup(20));
    let cells = second.cells();
    quit(&mut second);
    first.write("other.rle", "3o!");
    quit(&mut first.another(&["other.rle", "board.rle"], BoardOptions::default()));
    let mut window = first.quit_and_return();
    assert_eq!(window.names(), ["Untitled 1", "other.rle", "board.rle"]);
    assert_eq!(cells_of(&pattern_of(window.app().documents()[0])), cells);
    window.press_with(CTRL, Key::W);
    assert_eq!(window.quit_and_return().names(), ["Untitled 1", "other.rle"]);
}

#[test]
fn a_file_comes_back_with_the_options_that_it_was_opened_with() {
    let options = BoardOptions {
        rule: Some("B36/S23".parse().unwrap()),
        rule_text: Some("B36/S23".into()),
        board: Some("30x30".parse().unwrap()),
        border: Some(Border::Live),
        ..BoardOptions::default()
    };
    let mut window = Window::on(GLIDER).another(&["board.rle"], options);
    window.go_to_generation("500");
    let before = window.pattern();
    let window = window.quit_and_return();
    assert_eq!(window.pattern().setting, before.setting);
    assert_eq!(window.cells(), cells_of(&before));
}

#[test]
fn a_changed_file_or_one_whose_edits_were_discarded_is_not_run() {
    let mut window = Window::on(GLIDER);
    window.go_to_generation("40");
    window.write("board.rle", "3o!");
    let mut window = window.quit_and_return();
    assert!(window.generation() == 0 && window.shows("board.rle has changed"));
    window.drag_cells(&[(1, 1)]);
    window.go_to_generation("40");
    quit(&mut window);
    window.click("Discard");
    assert_eq!(window.again().generation(), 0);
}

#[test]
fn a_board_with_no_file_outlives_a_crash_and_discarded_edits() {
    let mut window = Window::on(GLIDER).another(&[], soup(20)).quit_and_return();
    let cells = window.cells();
    window.write("other.rle", "3o!");
    window.press_with(CTRL | Modifiers::SHIFT, Key::T);
    window.enter_path(&window.path("other.rle"));
    let mut window = window.again();
    assert_eq!(window.names().len(), 3);
    window.press_with(CTRL | Modifiers::SHIFT, Key::Tab);
    window.drag_cells(&[(1, 1)]);
    quit(&mut window);
    window.click("Discard");
    assert_eq!(window.again().cells(), cells);
}

#[test]
fn a_board_that_is_too_large_to_keep_is_told_of_once() {
    let window = Window::on(GLIDER).another(&[], soup(1600)).quit_and_return();
    assert!(window.shows("Untitled 1 was not kept"));
    assert!(!window.again().shows("was not kept"));
}

#[test]
fn a_window_keeps_the_settings_of_another() {
    let mut first = Window::on(GLIDER);
    first.another(&["board.rle"], BoardOptions::default()).press(Key::L);
    first.press(Key::P);
    let stored = std::fs::read_to_string(first.path("settings/settings.json")).unwrap();
    assert!(stored.contains("\"grid\": false") && stored.contains("\"graph\": true"), "{stored}");
}

#[test]
fn a_tab_that_was_never_shown_comes_back_fitted() {
    let first = Window::on(GLIDER);
    first.write("far.rle", "#CXRLE Pos=5000,5000\nx = 3, y = 1\n3o!");
    let mut window = first.another(&["board.rle", "far.rle"], BoardOptions::default()).quit_and_return();
    window.press_with(CTRL, Key::Tab);
    assert_eq!(window.app().camera().centre().x, 5001.into());
}

#[test]
fn a_generation_is_kept_until_the_board_is_back_there() {
    const FAR: &str = "\"900000000000\"";
    let first = Window::on(GLIDER);
    first.write("boiling.rle", "x = 9, y = 3, rule = B2/S:T301,293\n2o3bob2o$o2bo$b2o3bo!");
    let mut window = first.another(&["board.rle", "boiling.rle"], BoardOptions::default());
    window.press_with(CTRL, Key::Tab);
    window.go_to_generation("77");
    window.press_with(CTRL, Key::Tab);
    quit(&mut window);
    window.write("tabs.json", &window.kept_tabs().replace("\"77\"", FAR));
    // A hidden tab is not run, or else the window would never settle.
    let mut window = window.again().quit_and_return();
    window.tap(CTRL, Key::Tab);
    glidefield_testing::process::eventually("the run", || window.status().setting.generation > 0u8.into());
    window.frame();
    window.harness.state_mut().as_mut().unwrap().perform(Action::Quit);
    assert!(window.app().has_quit() && window.kept_tabs().contains(FAR));
}

#[test]
fn a_file_whose_folder_is_away_comes_back_and_an_unreadable_one_leaves_no_tab() {
    let first = Window::on(GLIDER);
    first.write("drive/away.rle", "3o!");
    first.write("broken.rle", "3o!");
    let window = first.another(&["board.rle", "drive/away.rle", "broken.rle"], BoardOptions::default());
    std::fs::rename(window.path("drive"), window.path("unmounted")).unwrap();
    window.write("broken.rle", "x = 3, y = 1, rule = B9/S\n3o!");
    window.write("tabs.json", &format!("\u{feff}{}", window.kept_tabs()));
    let window = window.again();
    assert_eq!(window.names(), ["board.rle"]);
    let window = window.quit_and_return();
    assert!(!window.shows("is gone"));
    std::fs::rename(window.path("unmounted"), window.path("drive")).unwrap();
    assert_eq!(window.again().names(), ["away.rle", "board.rle"]);
}

#[test]
fn tabs_come_back_at_their_generations_and_views() {
    let mut window = Window::on(GLIDER);
    window.go_to_generation("4000");
    window.go_to_cell(1000, 990);
    window.press(Key::Num4);
    window.drag(&[egui::pos2(300.0, 300.0), egui::pos2(327.0, 311.0)]);
    let place = window.at(1001, 1001);
    window.press_with(CTRL, Key::P);
    window.send(egui::Event::Text("acorn".into()));
    window.press_with(CTRL, Key::Enter);
    window.go_to_generation("50");
    window.press_with(CTRL, Key::T);
    window.drag_cells(&[(1, 1)]);
    window.press_with(CTRL, Key::T);
    assert_eq!(window.names(), ["board.rle", "Acorn", "Untitled 1", "Untitled 2"]);
    let boards = |window: &Window| {
        let patterns = window.app().documents().into_iter().take(2).map(pattern_of);
        patterns.map(|pattern| (cells_of(&pattern), pattern.setting)).collect::<Vec<_>>()
    };
    let before = boards(&window);
    quit(&mut window);
    window.click("Discard");

    let window = window.again();
    assert_eq!(window.names(), ["board.rle", "Acorn"], "discarded edits and blank tabs do not come back");
    assert_eq!(boards(&window), before);
    assert_eq!(window.at(1001, 1001), place);
    assert!(window.shows("Add folder…"));
    assert!(window.app().documents().iter().all(|document| !document.status().unsaved));
}

#[test]
fn a_crash_brings_each_file_back_once_with_its_edits() {
    let mut window = Window::on(GLIDER);
    window.drag_cells(&[(5, 5)]);
    window.write("other.rle", "3o!");
    window.press_with(CTRL | Modifiers::SHIFT, Key::T);
    window.enter_path(&window.path("other.rle"));
    let mut window = window.again();
    window.click("Restore");
    assert_eq!((window.names(), window.cells().count()), (vec!["board.rle".into(), "other.rle".into()], 6));
}

#[test]
fn a_missing_file_or_a_damaged_list_is_told_of() {
    let window = Window::on(GLIDER);
    std::fs::remove_file(window.path("board.rle")).unwrap();
    let window = window.again();
    assert!(window.shows("board.rle is gone") && window.status().playing);
    window.write("tabs.json", "{\"version\": 1, \"tabs\": [");
    let window = window.again();
    assert!(window.shows("set aside") && window.path("tabs.damaged-1.json").exists());
}

#[test]
fn gollys_patterns_are_in_the_library_and_its_folders_stay_open() {
    let mut window = Window::empty();
    window.write("golly/Patterns/Ships/flyer.rle", GLIDER);
    window.click("Patterns");
    window.click("Folder Classics");
    window.await_text("Folder Golly's patterns");
    window.click("Folder Ships");
    let mut window = window.again();
    window.await_text("Open flyer.rle");
    window.click("Open flyer.rle");
    assert_eq!(window.cells().count(), 5);
}

#[test]
fn every_setting_of_each_release_is_kept() {
    let read = |file: std::path::PathBuf| serde_json::from_slice::<serde_json::Value>(&std::fs::read(file).unwrap());
    for release in ["0.1.0", "0.2.0"] {
        let home = std::sync::Arc::new(tempfile::tempdir().unwrap());
        copy(&stored(release).join("settings"), &home.path().join("settings"));
        let mut window = Window::launch(home, None, None, Default::default());
        window.press(Key::Escape);
        window.click("Rule");
        let now = read(window.path("settings/settings.json")).unwrap();
        assert_eq!(now["page"], "rule", "the file has been written again");
        let then = read(stored(release).join("settings/settings.json")).unwrap();
        for (name, value) in then.as_object().unwrap() {
            assert_eq!(now[name], *value, "{name} of {release}");
        }
    }
}
