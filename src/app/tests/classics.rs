//! The pattern library: the classics, and the user's folders.

use egui::Key;
use glidefield_testing::boards::cells_of;
use glidefield_testing::files::pattern;

use super::{CTRL, GLIDER, Window};

#[test]
fn a_classic_is_found_opened_and_stamped() {
    let mut window = Window::empty();
    window.press_with(CTRL, Key::P);
    window.enter("corderman");
    assert!(!window.shows("Open Glider"));
    window.click("Open Acorn");
    assert_eq!((window.cells().count(), &*window.title), (7, "Acorn - glidefield"));
    window.click("Paste Acorn");
    window.drag_cells(&[(3, 8)]);
    assert_eq!(window.cells().count(), 14);
}

#[test]
fn a_folder_is_listed_and_its_files_become_recent() {
    let mut window = Window::empty();
    std::fs::create_dir_all(window.path("mine/ships")).unwrap();
    std::fs::write(window.path("mine/ships/flyer.RLE"), GLIDER).unwrap();
    window.command("Add Folder to Library");
    window.enter_path(&window.path("mine"));
    window.await_text("Folder ships");
    window.click("Folder ships");
    window.click("Open flyer.RLE");
    assert_eq!(window.cells().count(), 5);

    let mut window = window.restart(None);
    for control in ["File", "Open Recent", "flyer.RLE"] {
        window.click(control);
    }
    assert_eq!(window.cells(), cells_of(&pattern(GLIDER)));
}
