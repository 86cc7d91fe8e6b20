//! Saving, autosave and settings: nothing is lost.

use egui::Key;
use glidefield_document::{Command, PatternSource};
use glidefield_format as format;
use glidefield_model::Point;
use glidefield_testing::boards::cells_of;
use glidefield_testing::files::{copy, stored};
use glidefield_testing::process::eventually;

use super::{CTRL, GLIDER, Window, is_kept};
use crate::action::Action;

pub(super) fn quit(window: &mut Window) {
    window.harness.state_mut().as_mut().unwrap().perform(Action::Quit);
    window.settle();
}

#[test]
fn unsaved_changes_are_marked_and_asked_about() {
    let mut window = Window::on(GLIDER);
    window.drag_cells(&[(5, 5)]);
    assert_eq!(window.title, "*board.rle - glidefield");
    window.press_with(CTRL, Key::N);
    window.click("Cancel");
    let edited = window.cells();
    assert_eq!(edited.count(), 6);
    window.press_with(CTRL, Key::N);
    window.click("Save");
    assert!(window.cells().is_empty());
    assert_eq!(cells_of(&format::read_path(&window.path("board.rle")).unwrap().pattern), edited);
    assert_eq!(window.title, "Untitled 1 - glidefield");
}

#[test]
fn save_as_asks_before_it_replaces_and_a_failure_keeps_the_window_open() {
    let mut window = Window::on(GLIDER);
    window.press_with(CTRL, Key::N);
    window.drag_cells(&[(1, 1)]);
    quit(&mut window);
    window.click("Save");
    window.enter_path(&window.path("nowhere/new.rle"));
    assert!(window.shows("nowhere") && !window.app().has_quit());
    quit(&mut window);
    window.click("Save");
    window.enter_path(&window.path("board"));
    assert_eq!(std::fs::read_to_string(window.path("board.rle")).unwrap(), GLIDER);
    window.click("Replace");
    assert!(window.app().has_quit());
    assert_eq!(format::read_path(&window.path("board.rle")).unwrap().pattern.body.count(), 1u8.into());
}

#[test]
fn a_puzzle_input_is_never_saved_over() {
    let input = "3, 3\n000\n111\n000\n1, 0, 10\n";
    let mut window = Window::on(input);
    window.press_with(CTRL, Key::S);
    assert!(window.shows("Save as"));
    assert_eq!(std::fs::read_to_string(window.path("board.rle")).unwrap(), input);
}

#[test]
fn an_edit_is_offered_back_after_a_crash_but_not_after_a_goodbye() {
    let mut window = Window::on("#N Flyer\nx = 3, y = 3, rule = B36/S23:T30,20\nbo$2bo$3o!");
    window.go_to_generation("7");
    window.drag_cells(&[(5, 5)]);
    let (edited, autosaves) = (window.pattern(), window.path("autosaves"));
    let kept = || is_kept(&autosaves);
    eventually("the autosave", kept);
    assert!(
        !Window::launch(window.home.clone(), None, None, Default::default()).shows("Restore"),
        "a running window's work is its own"
    );

    let mut window = window.restart(None);
    window.await_text("Restore unsaved work?");
    window.click("Restore");
    let restored = window.pattern();
    assert_eq!(
        (cells_of(&restored), restored.setting, restored.name),
        (cells_of(&edited), edited.setting, edited.name)
    );
    assert_eq!(window.title, "*board.rle - glidefield");
    quit(&mut window);
    window.click("Discard");
    assert!(!window.restart(None).shows("Restore") && !kept());
}

#[test]
fn settings_persist_and_a_damaged_file_is_set_aside() {
    let mut window = Window::on(GLIDER);
    let (board, file) = (Some(window.path("board.rle")), window.path("settings/settings.json"));
    let is_light = |window: &Window| !window.harness.ctx.global_style().visuals.dark_mode;
    window.click("Look");
    window.click("Light");
    let stored = std::fs::read_to_string(&file).unwrap();
    assert!(stored.contains("\"version\": 1"));
    std::fs::write(&file, format!("\u{feff}{}", stored.replace('\n', "\r\n"))).unwrap();
    let window = window.restart(board.clone());
    assert!(is_light(&window));

    std::fs::write(&file, &stored[..40]).unwrap();
    let window = window.restart(board);
    assert!(!is_light(&window) && window.shows("set aside"));
    assert_eq!(std::fs::read_to_string(window.path("settings/settings.damaged-1.json")).unwrap(), stored[..40]);
}

#[test]
fn a_quit_that_was_called_off_does_not_follow_a_later_save() {
    let mut window = Window::on(GLIDER);
    window.press_with(CTRL, Key::N);
    window.drag_cells(&[(1, 1)]);
    quit(&mut window);
    window.click("Save");
    quit(&mut window);
    window.click("Cancel");
    window.press_with(CTRL, Key::S);
    window.enter_path(&window.path("new.rle"));
    assert!(window.path("new.rle").exists() && !window.app().has_quit());
}

#[test]
fn a_file_is_known_by_a_path_that_holds_in_any_folder() {
    const FILE: &str = "../../assets/patterns/acorn.rle";
    let window = Window::empty().restart(Some(FILE.into()));
    assert_eq!(window.status().file, Some(std::env::current_dir().unwrap().join(FILE)));
}

/// A file that takes as long to read as the test likes.
pub(super) fn pipe(window: &Window, name: &str) -> std::path::PathBuf {
    assert!(std::process::Command::new("mkfifo").arg(window.path(name)).status().unwrap().success());
    window.path(name)
}

#[test(Program("mkfifo"))]
fn an_edit_made_while_a_file_is_being_read_is_asked_about() {
    let mut window = Window::on(GLIDER);
    let slow = pipe(&window, "slow.rle");
    window.app().document().send(Command::Open(PatternSource::File(slow.clone(), Default::default())));
    window.app().document().send(Command::Toggle(Point::new(5, 5).into()));
    std::fs::write(&slow, "3o!").unwrap();
    window.settle();
    assert_eq!(window.cells().count(), 6);
    window.click("Save");
    assert_eq!(format::read_path(&window.path("board.rle")).unwrap().pattern.body.count(), 6u8.into());
    assert_eq!((window.cells().count(), &*window.title), (3, "slow.rle - glidefield"));
}

#[test(Program("mkfifo"))]
fn the_window_works_while_a_picture_is_being_read() {
    let mut window = Window::on(GLIDER);
    let slow = pipe(&window, "slow.png");
    window.click("Look");
    window.click("Your own…");
    window.enter_path(&slow);
    window.drag_cells(&[(5, 5)]);
    assert_eq!(window.cells().count(), 6);
    // Nothing is written, because the reader may give up on a pipe as soon as it is open.
    drop(std::fs::File::create(&slow).unwrap());
    window.await_text("not usable");

    window.click("bead");
    eventually("the choice to be kept", || {
        window.frame();
        std::fs::read_to_string(window.path("settings/settings.json")).is_ok_and(|text| text.contains("bead"))
    });
}

#[test]
fn work_that_is_let_go_of_after_the_start_is_offered_and_drops_no_edit() {
    let mut dying = Window::on(GLIDER);
    dying.drag_cells(&[(5, 5)]);
    let edited = dying.cells();
    eventually("the autosave", || is_kept(&dying.path("autosaves")));
    let mut window = Window::launch(dying.home.clone(), Some(dying.path("board.rle")), None, Default::default());
    window.drag_cells(&[(7, 7)]);
    drop(dying);
    window.await_text("Restore unsaved work?");
    window.click("Restore");
    assert_eq!(window.cells(), edited);
    window.press_with(CTRL, Key::Tab);
    assert!(window.cells().contains(glidefield_model::Point::new(7, 7)));
}

#[test]
fn an_autosave_that_was_never_finished_is_cleared_away() {
    let window = Window::on(GLIDER);
    let [unfinished, foreign] = ["0123456789abcdef", "mine"].map(|name| window.path("autosaves").join(name));
    for folder in [&unfinished, &foreign] {
        std::fs::create_dir_all(folder).unwrap();
        ["lock", "1.mc"].iter().for_each(|name| std::fs::write(folder.join(name), "").unwrap());
    }
    let window = window.restart(None);
    assert!(!window.shows("Restore") && !unfinished.exists() && foreign.exists());
}

#[test]
fn an_autosave_with_a_damaged_or_newer_manifest_is_offered_or_reported() {
    let start_with = |release: &str, spoil: fn(&str) -> String| {
        let home = std::sync::Arc::new(tempfile::tempdir().unwrap());
        copy(&stored(release).join("autosaves"), &home.path().join("autosaves"));
        let folder = home.path().join("autosaves").read_dir().unwrap().next().unwrap().unwrap().path();
        let manifest = folder.join("manifest.json");
        std::fs::write(&manifest, spoil(&std::fs::read_to_string(&manifest).unwrap())).unwrap();
        (Window::launch(home, None, None, Default::default()), folder)
    };
    let (mut window, _) = start_with("0.1.0", |whole| whole[..20].into());
    window.click("Restore");
    assert_eq!((window.cells().count(), window.pattern().name), (6, Some("Flyer".into())));

    let newer = start_with("0.1.0", |whole| whole.replacen(r#""version":1"#, r#""version":99"#, 1));
    let of_many_states = start_with("0.2.0", |_| String::new());
    for ((window, folder), cause) in [(newer, "version 99"), (of_many_states, "manifest is damaged")] {
        assert!(window.shows(cause) && window.shows(folder.to_str().unwrap()), "{cause}");
        drop(window.harness);
        assert_eq!(folder.read_dir().unwrap().count(), 4, "{cause}");
    }
}

#[test]
fn an_autosave_that_failed_is_tried_again() {
    let mut window = Window::on(GLIDER);
    let autosaves = window.path("autosaves");
    std::fs::write(&autosaves, "in the way").unwrap();
    window.drag_cells(&[(5, 5)]);
    window.await_text("Autosave has failed");
    std::fs::remove_file(&autosaves).unwrap();
    eventually("the autosave", || is_kept(&autosaves));
}
