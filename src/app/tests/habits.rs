//! Menus, keys, the command list and the keyboard alone.

use egui::{Key, Modifiers};
use egui_kittest::kittest::{NodeT, Queryable};
use glidefield_document::{Command, PatternSource, Speed};
use glidefield_testing::boards::{cells, shape};

use super::{GLIDER, Window};
use crate::action::Action;

#[test]
fn a_menu_shows_its_shortcuts_and_acts() {
    let mut window = Window::on(GLIDER);
    window.click("Control");
    window.click("Next Generation Space");
    assert_eq!(window.generation(), 1);
    window.click("Edit");
    window.click("Undo Run Ctrl+Z");
    assert_eq!(window.generation(), 0);
    window.click("View");
    window.drag_cells(&[(8, 8)]);
    window.click("Help");
    window.press(Key::Escape);
    assert!(!window.shows("Mouse and Keys") && window.cells().count() == 5, "closing a menu does nothing else");
    window.press(Key::Plus);
    assert_eq!(window.status().speed, Speed::Rate(20));
}

#[test]
fn every_command_is_found_by_name_and_leaves_a_whole_window() {
    let mut window = Window::on(GLIDER);
    for action in Action::ALL.iter().filter(|&&action| action != Action::Quit) {
        window.tap(Modifiers::NONE, Key::F1);
        window.send(egui::Event::Text(action.label().to_lowercase()));
        assert!(window.shows(action.tip()), "{action:?}");
        window.press(Key::Enter);
        window.tap(Modifiers::NONE, Key::Escape);
        window.frame();
        assert!(window.shows("Control") && !window.app().has_quit(), "{action:?}");
    }
    // After all that, the keys still reach a board that steps rightly.
    std::fs::write(window.path("fresh.rle"), GLIDER).unwrap();
    window.app().document().send(Command::Open(PatternSource::File(window.path("fresh.rle"), Default::default())));
    window.settle();
    window.press(Key::Space);
    assert_eq!(window.cells(), glidefield_testing::boards::evolved(&glidefield_testing::files::pattern(GLIDER), 1));
}

#[test]
fn a_board_is_drawn_selected_and_run_from_the_keyboard_alone() {
    let mut window = Window::empty();
    for _ in 0..4 {
        window.press(Key::D);
        window.press_with(Modifiers::ALT, Key::ArrowRight);
    }
    window.press_with(Modifiers::SHIFT, Key::ArrowLeft);
    window.press(Key::Delete);
    assert_eq!(window.cells(), cells(&[(0, 0), (1, 0), (2, 0)]));

    window.press(Key::F10);
    let on_step =
        |window: &Window| window.harness.query_all_by_label("Step").any(|node| node.accesskit_node().is_focused());
    for _ in 0..60 {
        if !on_step(&window) {
            window.tap(Modifiers::NONE, Key::Tab);
        }
    }
    window.press(Key::Enter);
    assert_eq!((window.generation(), window.status().playing), (1, false));
    window.press(Key::Escape);
    window.press(Key::Tab);
    assert_eq!(window.generation(), 2);
}

#[test]
fn typing_in_a_field_does_not_act_on_the_board() {
    let mut window = Window::on(GLIDER);
    window.press(Key::R);
    [Key::Space, Key::D, Key::A, Key::Delete, Key::Enter].into_iter().for_each(|key| window.press(key));
    assert_eq!((window.generation(), window.cells().count(), window.status().playing), (0, 5, false));
}

#[derive(Debug)]
struct Dropped(std::path::PathBuf);

impl egui::DroppedFile for Dropped {
    fn path(&self) -> &std::path::Path {
        &self.0
    }

    fn bytes(&self) -> Result<Vec<u8>, String> {
        std::fs::read(&self.0).map_err(|error| error.to_string())
    }
}

#[test]
fn a_dropped_archive_lists_its_patterns_to_choose_from() {
    let mut window = Window::empty();
    let file = window.path("all.zip");
    let mut archive = zip::ZipWriter::new(std::fs::File::create(&file).unwrap());
    for (name, text) in [("ships/glider.rle", GLIDER), ("blinker.rle", "3o!")] {
        archive.start_file(name, zip::write::SimpleFileOptions::default()).unwrap();
        std::io::Write::write_all(&mut archive, text.as_bytes()).unwrap();
    }
    archive.finish().unwrap();
    window.harness.input_mut().dropped_files.push(std::sync::Arc::new(Dropped(file)));
    window.settle();
    window.enter("glider");
    assert_eq!((window.cells().count(), &*window.title), (5, "glider.rle - glidefield"));
}

#[test]
fn the_library_marks_a_file_that_cannot_be_opened() {
    let mut window = Window::empty();
    let folder = window.path("collection");
    std::fs::create_dir(&folder).unwrap();
    std::fs::write(folder.join("glider.rle"), GLIDER).unwrap();
    std::fs::write(folder.join("wires.rle"), "x = 3, y = 1, rule = Nowhere\nABC!").unwrap();
    window.harness.input_mut().dropped_files.push(std::sync::Arc::new(Dropped(folder)));
    window.await_text("Cannot be opened");
    assert!(window.shows(&format!("{} patterns", glidefield_assets::CLASSICS.len() + 2)));
    assert_eq!(window.harness.query_all_by_label("Cannot be opened").count(), 1);
}

#[test]
fn keys_wait_for_the_dialog_or_the_paste_that_they_are_meant_for() {
    use egui::Event::{Paste, Text};
    let key =
        |key, pressed| egui::Event::Key { key, physical_key: None, pressed, repeat: false, modifiers: Modifiers::NONE };
    let mut window = Window::empty();
    let mut in_one_frame = |events: &[egui::Event]| {
        window.harness.input_mut().events.extend_from_slice(events);
        window.harness.input_mut().events.extend([key(Key::Enter, true), key(Key::Enter, false)]);
        window.settle();
    };
    in_one_frame(&[key(Key::G, true), Text("g".into()), key(Key::G, false), Text("70, -9".into())]);
    in_one_frame(&[Paste("2o$o!".into()), key(Key::X, true), Text("x".into()), key(Key::X, false)]);
    assert_eq!(window.app().camera().centre().to_point(), Some(glidefield_model::Point::new(70, -9)));
    assert_eq!((shape(&window.cells()), window.status().playing), (cells(&[(0, 0), (1, 0), (1, 1)]), false));
}

#[test]
fn keys_wait_for_a_page_to_open_and_for_a_dialog_to_close() {
    let key =
        |key| egui::Event::Key { key, physical_key: None, pressed: true, repeat: false, modifiers: Modifiers::NONE };
    let mut window = Window::on(GLIDER);
    window.command("Manual");
    let typed = [key(Key::D), egui::Event::Text("Day & Night".into())];
    window.harness.input_mut().events.extend([key(Key::Escape), key(Key::Space), key(Key::R)].into_iter().chain(typed));
    window.settle();
    window.press(Key::Enter);
    assert_eq!((window.generation(), window.cells().count()), (1, 5));
    assert_eq!(window.status().setting.rule.to_string(), "B3678/S34678");
}
