//! The render pass, judged by the pixels that the window's exports write.

use egui::Key;
use glidefield_testing::boards::{cells_of, evolved};
use glidefield_testing::files::pattern;
use glidefield_testing::pictures::{cells_in, dark, frames};

use super::{CTRL, GLIDER, Window};

#[test(Gpu)]
fn a_step_back_keeps_the_envelope() {
    let mut window = Window::drawing(GLIDER);
    window.command("Colour the Envelope");
    window.go_to_generation("40");
    window.press_with(egui::Modifiers::SHIFT, Key::Space);
    window.select((0, 0), (1, 1));
    window.press_with(CTRL, Key::E);
    window.click("Export…");
    window.enter_path(&window.path("trail"));
    let trail = cells_in(&image::open(window.path("trail.png")).unwrap().into_rgb8(), dark().envelope);
    assert!(trail.contains(glidefield_model::Point::new(3, 2)), "{trail:?}");
}

#[test(Gpu)]
fn the_window_exports_the_selection_as_png_and_gif() {
    let mut window = Window::drawing(GLIDER);
    window.select((0, 0), (4, 4));
    window.press_with(CTRL, Key::E);
    window.click("Export…");
    window.enter_path(&window.path("still"));
    assert_eq!(
        cells_in(&image::open(window.path("still.png")).unwrap().into_rgb8(), dark().live),
        cells_of(&pattern(GLIDER)).translated(2, 2),
        "there is a margin"
    );

    window.click("Look");
    window.click("Envelope");
    window.press(Key::Space);
    assert!(window.shows("HashLife cannot jump") && window.status().picture.as_ref().unwrap().trails.is_some());
    window.command("Export Animation");
    window.click("Export…");
    window.enter_path(&window.path("film"));
    let animation = frames(&window.path("film.gif"));
    assert_eq!(
        (animation.len(), cells_in(&animation[3], dark().live)),
        (60, evolved(&pattern(GLIDER), 4).translated(2, 2))
    );
    assert_eq!(window.generation(), 1);
}
