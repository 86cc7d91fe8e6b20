//! Rules that heed a cell's place or the generation: their pages, their pieces, and playing backwards.

use egui::{Key, Modifiers, vec2};
use glidefield_engine::{Board, EngineKind};
use glidefield_model::Cells;
use glidefield_testing::boards::{cells, cells_of, evolved, shape};
use glidefield_testing::process::eventually;

use super::{CTRL, Window};
use crate::explorer::Brood;

const BILLIARDS: &str = "M0,8,4,3,2,5,9,7,1,6,10,11,12,13,14,15";
const CRITTERS: &str = "M15,14,13,3,11,5,6,1,7,9,10,2,12,4,8,0";
const PARTITIONED: &str = "2PCA4,0,4,8,3,1,10,6,7,2,9,5,11,12,13,14,15";

/// A window on a patch of cells with no symmetry. The live future is off, since some of these rules explode.
fn patch(rule: &str) -> Window {
    let mut window = Window::on(&format!("x = 7, y = 5, rule = {rule}\nob2ob2o$3o2bo$b4obo$2obob2o$b3obo!"));
    window.press(Key::J);
    window
}

fn rule(window: &Window) -> String {
    window.status().setting.rule.to_string()
}

fn generation(window: &Window) -> i64 {
    window.status().setting.signed_generation().try_into().unwrap()
}

/// The shapes of the board in the next generations.
fn future(window: &Window) -> Vec<Cells> {
    let mut board = Board::new(&window.pattern(), EngineKind::Reference).unwrap();
    let mut shapes = Vec::new();
    for _ in 0..8 {
        shapes.push(shape(&cells_of(&board.pattern().unwrap())));
        board.advance(1u8).unwrap();
    }
    shapes
}

#[test]
fn a_click_toggles_the_triangle_under_the_pointer() {
    let mut window = Window::on("x = 1, y = 1, rule = B456/S34L\no!");
    let across = window.at(1, 0) - window.at(0, 0);
    let down = window.at(0, 1) - window.at(0, 0);
    // Near its tip, the column of a triangle is mostly covered by its neighbours.
    window.drag(&[window.at(0, 0) + 0.3 * across + 0.4 * down]);
    window.drag(&[window.at(4, 0) + 0.7 * across - 0.4 * down]);
    assert_eq!(window.cells(), cells(&[(0, 0), (1, 0), (4, 0)]));
}

#[test]
fn a_moved_or_turned_selection_evolves_as_it_did() {
    for rule in ["B456/S34L", "B1/S12LE", BILLIARDS, CRITTERS, PARTITIONED] {
        for start in 0..2 {
            let mut window = patch(rule);
            window.go_to_generation(&start.to_string());
            window.press(Key::A);
            let before = future(&window);
            for key in [Key::ArrowRight, Key::ArrowDown, Key::ArrowLeft] {
                let old = window.cells();
                window.press(key);
                assert!(window.cells() != old && future(&window) == before, "{rule} {key:?}");
            }
            // These rules have every symmetry of their lattices, so only the orientation of the future may change.
            let counts = |shapes: &[Cells]| shapes.iter().map(Cells::count).collect::<Vec<_>>();
            for key in [Key::X, Key::Period, Key::Y, Key::Period, Key::Comma, Key::X] {
                window.press(key);
                let turned = future(&window);
                assert_eq!(counts(&turned), counts(&before), "{rule} {key:?}");
            }
            // A flip after the steps gives what the steps give after a flip.
            window.press(Key::Y);
            let flipped_first = future(&window).remove(6);
            window.press(Key::Y);
            window.go_to_generation("+6");
            window.press(Key::A);
            window.press(Key::Y);
            assert_eq!(shape(&window.cells()), flipped_first, "{rule}");
        }
    }
}

#[test]
fn six_turns_bring_triangles_round_and_three_are_two_flips() {
    let after = |keys: &[Key]| {
        let mut window = patch("B456/S34L");
        window.press(Key::A);
        for &key in keys {
            window.press(key);
        }
        future(&window)
    };
    assert_eq!(after(&[Key::Period; 6]), after(&[]));
    assert_eq!(after(&[Key::Comma; 3]), after(&[Key::X, Key::Y]));
    assert_ne!(after(&[Key::Period; 3]), after(&[]));
}

#[test]
fn a_piece_evolves_as_it_did_wherever_and_whenever_it_is_pasted() {
    for (rule, is_tied) in [("B456/S34L", false), (BILLIARDS, false), (CRITTERS, true), ("B3/S23|B36/S125", true)] {
        for (cut_at, pasted_at, x, y) in [(0, 0, 11, 4), (0, 1, 10, 5), (1, 1, 11, 5), (1, 2, 10, 4)] {
            let mut window = patch(rule);
            window.go_to_generation(&cut_at.to_string());
            let before = future(&window);
            window.press(Key::A);
            window.command("Cut");
            let text = window.clipboard.clone();
            // The window pastes its own cells if it knows the text, and otherwise reads the text.
            for text in [text.clone(), format!("#C From a post\n{text}")] {
                window.press(Key::A);
                window.press(Key::Delete);
                window.go_to_generation(&pasted_at.to_string());
                window.paste(&text);
                window.go_to_cell(x, y);
                window.press(Key::Enter);
                let skipped = usize::from(is_tied && cut_at != pasted_at);
                assert_eq!(future(&window)[..6], before[skipped..][..6], "{cut_at} to {pasted_at}: {text}");
            }
        }
    }
}

#[test]
fn an_advanced_paste_or_selection_is_a_later_phase_of_the_same_piece() {
    for (rule, stride) in [("B456/S34L", 1), (BILLIARDS, 1), (CRITTERS, 2), ("B3/S23|B36/S125", 2)] {
        let mut window = patch(rule);
        let before = future(&window);
        window.press(Key::A);
        window.command("Advance Selection");
        assert_eq!(future(&window)[..4], before[stride..][..4], "{rule}");
        window.command("Cut");
        window.paste(&window.clipboard.clone());
        window.press(Key::Space);
        window.press(Key::Enter);
        assert_eq!(future(&window)[..4], before[2 * stride..][..4], "{rule}");
    }
}

#[test]
fn a_piece_is_pasted_as_text_under_a_rule_that_fills_space() {
    let mut window = patch("23/03/4:T32,32");
    let before = window.cells();
    window.press(Key::A);
    window.command("Cut");
    window.paste(&format!("#C From a post\n{}", window.clipboard));
    window.go_to_cell(0, 0);
    window.press(Key::Enter);
    assert_eq!(shape(&window.cells()), shape(&before));
}

#[test]
fn a_paste_is_foreseen_and_placed_in_an_odd_generation_reached_backwards() {
    let mut window = Window::on(&format!("x = 1, y = 1, rule = {BILLIARDS}\no!"));
    window.go_to_generation("-3");
    window.paste(&format!("x = 1, y = 1, rule = {BILLIARDS}\no!"));
    window.go_to_cell(5, -3);
    assert!(window.outcome().starts_with("Disturbs nothing"));
    let forecast = window.status().forecast.clone().unwrap();
    assert!(forecast.of.at.x.bit(0) && forecast.of.at.y.bit(0));
    window.press(Key::Enter);
    assert_eq!(evolved(&window.pattern(), 3), cells(&[(0, 0), (8, 0)]));
}

#[test]
fn a_reversible_rule_goes_back_past_its_start_and_returns() {
    for rule in [BILLIARDS, CRITTERS, PARTITIONED] {
        let mut window = patch(rule);
        let start = window.cells();
        window.press(Key::Space);
        for expected in [0, -1, -2] {
            window.press_with(Modifiers::SHIFT, Key::Space);
            assert_eq!(generation(&window), expected);
        }
        assert_eq!(evolved(&window.pattern(), 2), start);
        window.click("Play Backwards");
        eventually("an earlier generation", || {
            window.frame();
            generation(&window) < -3
        });
        assert!(window.shows("Generation, backwards"));
        window.press(Key::Enter);
        let reached = generation(&window);
        window.go_to_generation("5");
        assert_eq!(generation(&window), 5);
        window.go_to_generation("-5");
        assert_eq!((generation(&window), window.cells(), window.status().unsaved), (0, start.clone(), false));
        window.press(Key::Z);
        window.press(Key::Z);
        assert_eq!(generation(&window), reached);
        window.press_with(CTRL, Key::R);
        assert_eq!((generation(&window), window.cells()), (0, start));
    }
}

#[test]
fn work_before_generation_zero_is_recovered_there() {
    let mut window = patch(CRITTERS);
    window.go_to_generation("-7");
    window.press(Key::D);
    let before = future(&window);
    let mut window = window.restart(None);
    window.click("Restore");
    assert_eq!((generation(&window), future(&window)), (-7, before));
    window.press(Key::Space);
    assert_eq!(generation(&window), -6);
}

#[test]
fn an_irreversible_rule_says_so_and_stays() {
    let mut window = patch("B3/S23");
    window.press_with(Modifiers::SHIFT, Key::Enter);
    assert!(window.shows("cannot run backwards"));
    window.press_with(Modifiers::SHIFT, Key::Space);
    assert!(!window.status().playing && generation(&window) == 0);
}

#[test]
fn the_rule_page_leads_to_every_neighbourhood_and_back() {
    let mut window = patch("B36/S23");
    window.harness.set_size(vec2(1280.0, 1200.0));
    window.click("Rule");
    for (control, expected) in [
        ("Hexagonal", "B36/S23H"),
        ("von Neumann", "B3/S23V"),
        ("Investigator", "B3/S23VInvestigator"),
        ("Triangles", "B456/S34L"),
        ("Birth on 11", "B456y/S34L"),
        ("Triangles that count", "B456y/S34L"),
        ("Inner", "B456/S34LI"),
        ("Margolus", BILLIARDS),
        ("Block 1 becomes, at its north-west", "M0,9,4,3,2,5,9,7,1,6,10,11,12,13,14,15"),
    ] {
        window.click(control);
        assert_eq!(rule(&window), expected);
    }
    assert!(window.shows("Not reversible") && !window.shows("Birth on"));
    window.click("3 × 3");
    assert_eq!(rule(&window), "B3/S23VInvestigator");
}

#[test]
fn a_rule_with_no_base_has_no_toggles() {
    for text in ["B3/S23|B2/S", PARTITIONED, "B4/S3L|B5/S3L"] {
        let mut window = patch(text);
        window.click("Rule");
        assert!(!window.shows("Birth on") && !window.shows("Hexagonal"), "{text}");
        assert_eq!(rule(&window), text);
    }
}

#[test]
fn undo_crosses_a_change_to_a_rule_that_heeds_parity() {
    let mut window = patch("B3/S23");
    let before = future(&window);
    window.press(Key::R);
    window.enter(BILLIARDS);
    window.go_to_generation("-3");
    assert!(window.cells().iter().any(|cell| cell.x < 0));
    window.press(Key::Z);
    window.press(Key::Z);
    assert_eq!((rule(&window), future(&window)), ("B3/S23".into(), before));
}

#[test]
fn the_explorer_breeds_no_rule_that_fills_space() {
    for text in ["23/03/4", "B0/S/3L", "/2/3|/3/3", CRITTERS, "B456/S34L"] {
        let rules = Brood::near(&text.parse().unwrap()).rules(16, 1, None);
        assert!(rules.len() == 16 && rules.iter().all(|rule| !rule.fills_space()), "{text}");
    }
}
