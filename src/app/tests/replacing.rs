//! Save replaces a file unasked only if the file is what the board came from. Also, the first release's settings and
//! autosave open, and a quit waits for an export.

use std::fs;

use egui::Key;
use glidefield_document::Command;
use glidefield_format as format;
use glidefield_testing::files::{copy, stored};
use glidefield_testing::process::eventually;

use super::{CTRL, GLIDER, Window, is_kept};
use crate::action::Action;

impl Window {
    fn save(&mut self) {
        self.press_with(CTRL, Key::S);
    }

    fn perform(&mut self, action: Action) {
        self.harness.state_mut().as_mut().unwrap().perform(action);
    }

    fn text(&self) -> String {
        fs::read_to_string(self.path("board.rle")).unwrap()
    }

    /// The generation and the population in the file.
    fn saved(&self) -> String {
        let pattern = format::read_path(&self.path("board.rle")).unwrap().pattern;
        format!("{} {}", pattern.setting.generation, pattern.body.count())
    }
}

#[test]
fn a_file_that_was_partly_read_gets_another_name() {
    for text in ["x = 3, y = 1, rule = B03/S23History\nABC!".to_owned(), format!("{GLIDER}\n{GLIDER}")] {
        let mut window = Window::on(&text);
        window.save();
        assert!(window.shows("Save as") && window.shows("Not all of board.rle"));
        window.enter_path(&window.path("part.rle"));
        window.save();
        assert!(!window.shows("Save as") && window.path("part.rle").exists() && window.text() == text);
    }
}

#[test]
fn states_that_the_board_has_lost_are_asked_about() {
    let text = "x = 3, y = 2, rule = LifeHistory\n2AB$2AD!";
    let mut window = Window::on(text);
    window.perform(Action::History);
    window.settle();
    window.save();
    assert!(window.shows("would lose the states") && window.text() == text);
    window.click("Replace");
    eventually("the save", || window.saved() == "0 4");
}

#[test]
fn new_cells_are_untitled_until_they_are_undone() {
    for action in [Action::Random, Action::Clear] {
        let mut window = Window::on(GLIDER);
        window.perform(action);
        window.settle();
        assert_eq!(window.title, "*Untitled 1 - glidefield");
        window.save();
        window.enter_path(&window.path("new.rle"));
        assert_eq!((window.text().as_str(), window.title.as_str()), (GLIDER, "new.rle - glidefield"));
        window.press_with(CTRL, Key::Z);
        window.drag_cells(&[(5, 5)]);
        window.save();
        assert_eq!((window.saved().as_str(), window.title.as_str()), ("0 6", "board.rle - glidefield"));
    }
    // The window may not have heard of the new cells yet.
    let mut window = Window::on(GLIDER);
    [Action::Random, Action::Save].into_iter().for_each(|action| window.perform(action));
    window.settle();
    assert!(window.shows("Save as") && window.text() == GLIDER);
}

#[test]
fn another_generation_is_asked_about() {
    let mut window = Window::on(GLIDER);
    window.drag_cells(&[(-3, 4)]);
    window.go_to_generation("60");
    window.save();
    assert!(window.shows("holds generation 0, but the board is at 60"));
    window.click("Cancel");
    assert_eq!(window.text(), GLIDER);
    window.save();
    window.click("Go Back and Save");
    assert_eq!(window.saved(), "0 6");

    window.go_to_generation("4");
    window.drag_cells(&[(-3, 4)]);
    window.save();
    assert!(!window.shows("Go Back and Save"), "that would leave the edit behind");
    window.click("Replace");
    assert_eq!(window.saved(), "4 6");
    window.drag_cells(&[(-3, 2)]);
    window.save();
    assert_eq!(window.saved(), "4 7");
}

#[test]
fn a_change_on_disk_is_asked_about() {
    let mut window = Window::on(GLIDER);
    let theirs = GLIDER.replace("3o!", "2o!");
    fs::write(window.path("board.rle"), &theirs).unwrap();
    window.drag_cells(&[(5, 5)]);
    window.perform(Action::Quit);
    window.settle();
    window.click("Save");
    assert!(window.shows("has changed on disk") && window.text() == theirs && !window.app().has_quit());
    window.click("Replace");
    assert!(window.saved() == "0 6" && window.app().has_quit());
}

#[test]
fn restored_work_knows_what_its_file_held() {
    for (changed, question) in [(false, "Saved"), (true, "has changed on disk")] {
        let mut window = Window::on(GLIDER);
        window.drag_cells(&[(5, 5)]);
        eventually("the autosave", || is_kept(&window.path("autosaves")));
        let mut window = window.restart(None);
        fs::write(window.path("board.rle"), if changed { "3o!" } else { GLIDER }).unwrap();
        window.await_text("Restore unsaved work?");
        window.click("Restore");
        window.save();
        assert!(window.shows(question));
        assert_eq!(window.saved(), if changed { "0 3" } else { "0 6" });
    }
}

#[test]
fn the_first_releases_settings_and_autosave_open() {
    let Window { harness, home, .. } = Window::empty();
    drop(harness);
    ["settings", "autosaves"].iter().for_each(|name| copy(&stored("0.1.0").join(name), &home.path().join(name)));
    let mut window = Window::launch(home, None, None, Default::default());
    assert!(!window.harness.ctx.global_style().visuals.dark_mode);
    window.await_text("Restore unsaved work?");
    window.click("Restore");
    let (restored, opened) = (window.pattern(), format::read_path(&stored("0.1.0/board.rle")).unwrap().pattern);
    assert_eq!(restored.body.count(), 6u8.into());
    assert_eq!((restored.setting, restored.name, restored.comments), (opened.setting, opened.name, opened.comments));
    // That release did not record whether the file was read whole.
    window.save();
    assert!(window.shows("Save as"));
}

#[test(Program("mkfifo"))]
fn a_quit_waits_for_an_export() {
    let mut window = Window::on(GLIDER);
    let slow = super::keeping::pipe(&window, "slow.csv");
    window.app().document().send(Command::ExportSeries(slow.clone()));
    eventually("the export", || window.status().writing);
    window.perform(Action::Stop);
    window.perform(Action::Quit);
    (0..3).for_each(|_| window.frame());
    let waited = window.shows("still being written") && !window.app().has_quit();
    assert!(fs::read_to_string(slow).unwrap().contains("generation") && waited);
    window.settle();
    assert!(window.app().has_quit());
}
