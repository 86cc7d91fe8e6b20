//! The puzzles' files, and the 2^64 torus, in the window.

use egui::Key;
use glidefield_model::Topology;
use glidefield_testing::boards::cells;

use super::{CTRL, GLIDER, Window};

#[test]
fn a_sheet_folds_a_step_at_a_time() {
    let mut window = Window::on("0,0\n4,0\n1,5\n\nfold along x=2\nfold along y=3\n");
    assert!(window.shows("Fold along x = 2"));
    window.click("Step");
    assert_eq!(window.cells(), cells(&[(0, 0), (1, 5)]));
    window.press(Key::Space);
    assert_eq!(window.cells(), cells(&[(0, 0), (1, 1)]));
    window.press_with(CTRL, Key::Z);
    assert!(window.shows("Fold along y = 3") && !window.status().unsaved);
}

#[test]
fn a_sheet_that_is_played_stops_at_its_letters() {
    let dots = "0,0\n0,1\n0,2\n0,3\n0,4\n0,5\n1,7\n8,5\n7,7\n";
    let mut window = Window::on(&format!("{dots}\nfold along x=5\nfold along y=6\n"));
    window.press(Key::Enter);
    window.await_text("The sheet reads L.");
    assert!(window.shows("Play") && window.generation() == 0 && !window.status().unsaved);
    window.drag_cells(&[(3, 0)]);
    window.await_text("Every fold is made.");
}

#[test]
fn the_letters_stay_past_the_last_fold() {
    let mut window = Window::on(include_str!("../../../assets/examples/fold.txt"));
    window.go_to_generation("5");
    assert!(window.shows("no generations") && window.generation() == 0);
    while window.shows("Fold along") {
        window.press(Key::Space);
    }
    let letters = window.cells();
    for key in [Key::Space, Key::Tab, Key::Enter] {
        window.press(key);
        assert!(window.shows("copy them to a new tab") && !window.status().playing, "{key:?}");
        assert_eq!((window.cells(), window.generation()), (letters.clone(), 0), "{key:?}");
    }
    window.await_text("The sheet reads");
}

#[test]
fn a_fold_that_fails_ends_play() {
    let mut window = Window::on("5,0\n\nfold along x=-9223372036854775807\n");
    window.press(Key::Enter);
    window.await_text("past the 64-bit coordinates");
    assert!(window.shows("Play") && !window.status().playing);
}

#[test]
fn any_board_can_be_folded() {
    let mut window = Window::on("2o6bo!");
    window.command("Fold by Clicking");
    window.drag_cells(&[(5, 3)]);
    window.press(Key::Space);
    assert_eq!(window.cells(), cells(&[(1, -1), (1, 0), (1, 1)]));
    window.command("Fold Along a Line");
    window.enter("y = 0");
    assert_eq!(window.cells(), cells(&[(1, -1), (1, 0)]));
}

#[test]
fn a_green_red_grid_runs_to_its_generation_and_counts_its_cell() {
    for (generations, count) in [("15", "14"), ("9223372036854775807", "9,223,372,036,854,775,806")] {
        let mut window = Window::on(&format!("4, 4\n1001\n1111\n0100\n1010\n2, 2, {generations}\n"));
        window.click("Run to generation");
        assert!(window.shows("Cell 2, 2 has been live in") && window.shows(&format!("{count} generations")));
    }
}

#[test]
fn a_picked_cell_is_counted_through_edits_and_steps_back() {
    let mut window = Window::on("3o!");
    let count = |window: &Window| window.status().census.tracking.as_ref().unwrap().count.to_string();
    window.click("Track a Cell");
    window.drag_cells(&[(0, 0)]);
    window.go_to_generation("100");
    assert_eq!(count(&window), "51");
    window.drag_cells(&[(0, 0)]);
    assert_eq!(count(&window), "50");
    window.go_to_generation("9");
    assert_eq!(count(&window), "5");
}

#[test]
fn an_image_to_enhance_is_infinite_after_one_step() {
    let mut window = Window::on(&format!("#{}\n\n#\n", ".".repeat(511)));
    window.press(Key::Space);
    assert!(window.status().census.population.is_none() && window.shows("True colours"));
    window.click("After 2 steps");
    assert_eq!(window.status().census.population, Some(1u8.into()));
}

#[test]
fn clusters_on_the_huge_torus_are_hopped_between_edited_and_saved() {
    let mut window = Window::on(GLIDER);
    for control in ["Topology", "2^64 torus"] {
        window.click(control);
    }
    assert_eq!(window.status().setting.topology, Topology::Wrap64);
    window.press(Key::G);
    window.enter("2^63-1, -2^62");
    let beyond_the_seam = window.at(i64::MAX, -1 << 62) + egui::vec2(window.app().camera().scale() as f32, 0.0);
    window.drag(&[beyond_the_seam]);
    let far = glidefield_model::Point::new(i64::MIN, -1 << 62);
    assert!(window.cells().contains(far) && window.shows(&format!("Cell {}, {}", far.x, far.y)));

    window.press(Key::M);
    for expected in [far, glidefield_model::Point::new(1, 1)] {
        window.press(Key::N);
        assert_eq!(window.app().camera().centre().wrapped(), expected);
    }
    window.command("Save As");
    window.enter_path(&window.path("far.points"));
    let saved = window.cells();
    window.press_with(CTRL, Key::N);
    window.open_file(&window.path("far.points"));
    assert_eq!(window.cells(), saved);
}

#[test]
fn a_bad_file_is_explained_and_the_board_kept() {
    let mut window = Window::on(GLIDER);
    std::fs::write(window.path("ragged.txt"), "3, 3\n000\n11\n000\n1, 0, 10\n").unwrap();
    std::fs::write(window.path("empty.rle"), "").unwrap();
    for (name, place) in [("ragged.txt", "ragged.txt:3"), ("empty.rle", "empty.rle"), ("missing.rle", "missing.rle")] {
        window.open_file(&window.path(name));
        assert!(window.shows(place), "{name}");
        assert_eq!(window.cells().count(), 5);
    }
}
