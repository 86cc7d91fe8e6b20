//! The window comes back as it was left.

use egui::{Key, Modifiers};
use glidefield_testing::boards::cells_of;
use glidefield_testing::files::{copy, stored};

use super::keeping::quit;
use super::{CTRL, GLIDER, Window, pattern_of};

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
    assert_eq!(window.names(), ["board.rle", "Acorn", "Untitled 3", "Untitled 4"]);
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
