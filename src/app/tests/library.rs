//! The library's tree, and the file chooser.

use egui::{Event, Key};
use glidefield_testing::process::eventually;

use super::{CTRL, GLIDER, Window};

fn with_a_collection() -> Window {
    let window = Window::empty();
    let files = [
        ("all/a-bad/x.rle", "?"),
        ("all/ships/a.rle", "x=1,y=1,rule=Nowhere\no!"),
        ("all/ships/b.rle", GLIDER),
        ("all/top.rle", "3o!"),
    ];
    for (name, text) in files {
        std::fs::create_dir_all(window.path(name).parent().unwrap()).unwrap();
        std::fs::write(window.path(name), text).unwrap();
    }
    window
}

#[test]
fn a_folder_is_a_tree_that_the_keys_walk() {
    use egui_kittest::kittest::Queryable;
    let mut window = with_a_collection();
    window.command("Add Folder");
    window.enter_path(&window.path("all"));
    window.await_text("Folder ships");
    eventually("the files to be tried", || {
        window.frame();
        let top = |name| window.harness.get_by_label(name).rect().top();
        top("Folder ships") < top("Folder a-bad")
    });
    assert!(window.shows("Open top.rle") && !window.shows("Open b.rle"));
    [Key::ArrowDown, Key::ArrowRight, Key::ArrowDown, Key::Enter].into_iter().for_each(|key| window.press(key));
    assert_eq!(window.cells().count(), 5);

    window.press_with(CTRL, Key::P);
    (0..2).for_each(|_| window.press(Key::ArrowLeft));
    assert!(!window.shows("Open b.rle"));
    window.send(Event::Text("top".into()));
    window.press_with(CTRL, Key::Enter);
    assert_eq!((window.cells().count(), window.app().documents().len()), (3, 2));
}

#[test]
fn the_keys_walk_the_chooser() {
    let mut window = with_a_collection();
    window.open_file(&window.path("all"));
    window.await_text("top.rle");
    [Key::ArrowDown, Key::PageDown, Key::Enter].into_iter().for_each(|key| window.press(key));
    assert_eq!(window.cells().count(), 3);
}
