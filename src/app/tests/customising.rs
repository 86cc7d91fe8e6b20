//! The user's own keys and colours, and the manual.

use egui::{Event, Key, Modifiers};
use egui_kittest::kittest::Queryable;
use glidefield_testing::boards::cells_of;
use glidefield_testing::files::pattern;
use glidefield_testing::pictures::{cells_in, frames};

use super::{CTRL, GLIDER, Window};

#[test]
fn a_key_is_moved_to_another_command_and_kept() {
    let mut window = Window::on(GLIDER);
    window.press_with(CTRL, Key::Comma);
    window.send(Event::Text("next generation".into()));
    window.click("Add a key for Next Generation");
    window.press(Key::ArrowUp);
    assert!(window.shows("cannot be changed"));
    window.click("Add a key for Next Generation");
    window.press(Key::Enter);
    assert!(window.shows("Enter was taken from Play or Pause."));
    window.click("Take Space from Next Generation");

    let mut window = window.restart(None);
    window.press(Key::Space);
    window.press(Key::Enter);
    assert!(window.generation() == 1 && !window.status().playing);
    window.press_with(CTRL, Key::Comma);
    window.click("Forget My Changes");
    window.click("Close");
    window.press(Key::Space);
    assert_eq!(window.generation(), 2);
}

#[test]
fn gollys_keys_are_a_preset() {
    let mut window = Window::on("3o5$3o!");
    window.command("Change Keys");
    window.click("Golly's keys");
    window.press(Key::Escape);
    window.select((0, 0), (2, 0));
    window.press_with(Modifiers::SHIFT, Key::Space);
    assert_eq!(window.cells(), cells_of(&pattern("3o4$bo$bo$bo!")), "Shift+Space advances the outside");
    window.press_with(CTRL, Key::T);
    assert_eq!(window.app().documents().len(), 1, "Ctrl+T follows");
}

#[test(Gpu)]
fn own_colours_are_drawn_and_exported_but_are_no_edit() {
    let Window { harness, home, .. } = Window::on(GLIDER);
    drop(harness);
    std::fs::write(home.path().join("settings/settings.json"), r#"{"colours": {"dark": {"live": [255, 128, 0]}}}"#)
        .unwrap();
    let mut window = Window::launch(home, None, Some(glidefield_device::Gpu::shared().unwrap()), Default::default());
    window.select((0, 0), (4, 4));
    for (command, name) in [("Export Picture", "still.png"), ("Export Animation", "moving.gif")] {
        window.command(command);
        window.click("Export…");
        window.enter_path(&window.path(name));
    }
    let still = image::open(window.path("still.png")).unwrap().into_rgb8();
    for picture in [&still, &frames(&window.path("moving.gif"))[0]] {
        assert_eq!(cells_in(picture, [255, 128, 0]), cells_of(&pattern(GLIDER)).translated(2, 2));
    }
    assert!(!window.status().unsaved && window.status().setting.rule.file().is_none());
    window.command("Change Colours");
    window.click("Theme's colours");
    assert!(!std::fs::read_to_string(window.path("settings/settings.json")).unwrap().contains("255"));
}

#[test]
fn a_colour_is_typed_into_its_picker() {
    let mut window = Window::on(GLIDER);
    window.command("Change Colours");
    window.click("Colour of live cells");
    window.click("Hexadecimal code");
    window.press_with(CTRL, Key::A);
    window.enter("#0a141e");
    let stored = std::fs::read(window.path("settings/settings.json")).unwrap();
    let stored: serde_json::Value = serde_json::from_slice(&stored).unwrap();
    assert_eq!(stored["colours"]["dark"]["live"], serde_json::json!([10, 20, 30]));
}

#[test]
fn an_empty_selection_is_not_copied_for_a_post() {
    let mut window = Window::on(GLIDER);
    window.select((5, 5), (7, 7));
    window.command("Copy for a Post");
    assert!(window.clipboard.is_empty() && window.shows("selection is empty"));
    window.select((0, 0), (1, 1));
    window.send(Event::Copy);
    window.settle();
    assert!(!window.clipboard.is_empty() && !window.shows("name and comments."));
}

#[test]
fn help_opens_the_manual_and_its_links_lead_on() {
    let mut window = Window::on(GLIDER);
    window.click("Help");
    window.click("Manual");
    assert!(window.shows("To watch and edit a pattern"));
    let link = window.harness.get_all_by_label("the tour").next().unwrap().rect();
    window.drag(&[link.right_bottom() - egui::vec2(8.0, 8.0)]);
    assert!(window.shows("In this tour you will") && !window.shows("To watch and edit a pattern"));
    window.click("Back");
    assert!(window.shows("To watch and edit a pattern"));
}

#[test]
fn a_menu_ticks_what_is_on() {
    use egui_kittest::kittest::NodeT;
    let mut window = Window::on(GLIDER);
    let is_ticked = |window: &mut Window| {
        window.click("View");
        window.harness.get_by_label_contains("Grid Lines").accesskit_node().toggled()
    };
    assert_eq!(is_ticked(&mut window), Some(true.into()));
    window.click("Grid Lines");
    assert_eq!(is_ticked(&mut window), Some(false.into()));
}
