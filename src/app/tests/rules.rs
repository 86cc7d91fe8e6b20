//! Choosing, typing and drawing a rule.

use egui::{Key, vec2};
use egui_kittest::kittest::Queryable;
use glidefield_engine::EngineKind;
use glidefield_model::{Pattern, TwoStateRule};
use glidefield_testing::boards::{cells_of, evolved};
use glidefield_testing::files::pattern;

use super::{GLIDER, Window};

#[test]
fn a_known_rule_and_the_toggles_change_the_rule_and_keep_the_board() {
    change_the_rule(&mut Window::on(GLIDER));
}

#[test(Gpu)]
fn the_panel_changes_the_rule_of_a_board_on_the_gpu() {
    let mut window = Window::on_hardware_gpu(GLIDER);
    change_the_rule(&mut window);
    assert_eq!(window.status().engine, EngineKind::Gpu);
}

fn change_the_rule(window: &mut Window) {
    window.click("Rule");
    window.click("Known rules");
    window.click("HighLife\n");
    assert_eq!(window.status().setting.rule.to_string(), "B36/S23");
    window.click("Birth on 2");
    window.click("Survival on 3");
    assert_eq!(
        (window.status().setting.rule.to_string(), window.cells()),
        ("B236/S2".into(), cells_of(&pattern(GLIDER)))
    );
    let changed: Pattern = window.pattern();
    window.press(Key::Space);
    assert_eq!(window.cells(), evolved(&changed, 1));
}

#[test]
fn the_toggles_count_the_neighbours_that_the_rule_does() {
    for (before, after) in [("B2/S34H", "B2/S4H"), ("B2/S13V", "B2/S1V")] {
        let mut window = Window::on(&format!("x = 3, y = 1, rule = {before}\n3o!"));
        window.click("Rule");
        assert!(!window.shows("in some arrangements") && !window.shows("Birth on 7"));
        window.click("Survival on 3");
        assert_eq!(window.status().setting.rule, after.parse::<TwoStateRule>().unwrap());
    }
}

#[test]
fn a_mistyped_rule_is_explained_in_place() {
    let mut window = Window::on(GLIDER);
    window.press(Key::R);
    window.enter("B39/S23");
    let explanation = "B39/S23".parse::<TwoStateRule>().unwrap_err().to_string();
    assert!(window.shows(&explanation[1..]) && window.status().setting.rule == TwoStateRule::CONWAY);
    window.press_with(super::CTRL, Key::A);
    window.enter(&format!(".#{}", ".".repeat(510)));
    assert_eq!(window.status().setting.rule, TwoStateRule::from_fn(|index| index == 1));
}

#[test]
fn each_letter_has_a_tile() {
    for (start, tiles, end) in
        [("B3/S23", ["B2n", "Survival", "S3q"], "B2n3/S23-q"), ("B2/S34H", ["B2o", "Survival", "S2m"], "B2mp/S2m34H")]
    {
        let mut window = Window::on(&format!("x = 0, y = 0, rule = {start}\no!"));
        window.harness.set_size(vec2(1280.0, 1200.0));
        window.click("Rule");
        tiles.into_iter().for_each(|tile| window.click(tile));
        assert_eq!(window.status().setting.rule, end.parse::<TwoStateRule>().unwrap());
    }
}

#[test]
fn a_click_on_a_neighbourhood_flips_it_with_or_without_its_symmetries() {
    let mut window = Window::on(GLIDER);
    let flipped = |window: &Window| {
        let rule = window.status().setting.rule.two_states().unwrap();
        (0..512).filter(|&index| rule.next(index) != TwoStateRule::CONWAY.next(index)).collect::<Vec<_>>()
    };
    window.click("512 table…");
    let second = window.harness.get_by_label_contains("Neighbourhoods.").rect().min + vec2(25.0, 8.0);
    window.drag(&[second]);
    assert_eq!(flipped(&window), [1, 4, 64, 256]);
    window.click("With its rotations and reflections");
    window.drag(&[second]);
    assert_eq!(flipped(&window), [4, 64, 256]);
}
