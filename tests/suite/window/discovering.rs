//! Identify, a search's soups, and the rule explorer.

use glidefield::device::Gpu;
use glidefield::explorer::{self, Behaviour, Brood, Wall};
use glidefield::model::{Cells, Paint, Pattern, Point, Rule, Setting, Topology};
use glidefield::search;

use super::{GLIDER, Window, cells_of, evolved};
use crate::harness::Need;
use crate::program;

tests!([]: the_board_or_the_selection_is_identified, a_soup_is_opened_by_its_text_or_from_results);
tests!([Need::Gpu]:
    each_board_of_a_wall_follows_its_own_table,
    rules_are_sorted_by_behaviour,
    a_rule_is_bred_from_and_adopted,
);

fn the_board_or_the_selection_is_identified() {
    let mut window = Window::on("bo$2bo$3o7b3o!");
    window.select((0, 0), (2, 2));
    window.click("Identify");
    assert!(window.shows("xq4_153"));
    let mut window = Window::on("b2o$2o$bo!");
    window.command("Identify");
    assert!(window.shows("1103"));
}

fn a_soup_is_opened_by_its_text_or_from_results() {
    let mut window = Window::empty();
    window.command("Open a Search");
    window.enter("seed7");
    assert_eq!(window.cells(), cells_of(&search::soup("seed7", Rule::CONWAY)));

    let results = window.path("results");
    let report =
        program::run("search --rule B36/S23 --seed k --soups 200 --engine simd --json --results", &[&results], "");
    let text = report.json()[0]["finds"][0]["soup"].as_str().unwrap().to_owned();
    window.command("Open a Search");
    window.click("List a search's finds…");
    window.enter_path(&results);
    window.await_text(" seen");
    let first =
        egui_kittest::kittest::Queryable::get_all_by_label_contains(&window.harness, " seen").next().unwrap().rect();
    window.drag(&[first.center()]);
    let expected = search::soup(&text, "B36/S23".parse().unwrap());
    assert_eq!((window.cells(), window.pattern().setting), (cells_of(&expected), expected.setting));
}

fn each_board_of_a_wall_follows_its_own_table() {
    let as_cells = |block| {
        let mut cells = Cells::new();
        cells.paint_block(Point::default(), &block, Paint::Set);
        cells
    };
    let mut random = fastrand::Rng::with_seed(5);
    let rules: Vec<Rule> = (0..64).map(|_| Rule::from_fn(|_| random.bool())).collect();
    let soup = std::array::from_fn(|_| random.u64(..));
    let mut wall = Wall::new(&Gpu::shared().unwrap(), &rules, &soup).unwrap();
    wall.advance(3).unwrap();
    for (&rule, board) in rules.iter().zip(wall.boards_after(2).unwrap()) {
        let setting =
            Setting { rule: rule.into(), topology: Topology::Torus { width: 64, height: 64 }, ..Setting::default() };
        assert_eq!(as_cells(board), evolved(&Pattern::new(setting, as_cells(soup)), 5));
    }
}

fn rules_are_sorted_by_behaviour() {
    let rules = ["B/S", "B/S012345678", "B2/S", "B3/S23"].map(|text| text.parse().unwrap());
    let judged = explorer::survey(&Gpu::shared().unwrap(), &rules, &explorer::soup(1)).unwrap();
    assert_eq!(judged, rules.into_iter().rev().zip(Behaviour::ALL).collect::<Vec<_>>());
    for brood in [Brood::LifeLike, Brood::Isotropic, Brood::Near(Rule::CONWAY)] {
        let rules = brood.rules(64, 2);
        assert!(rules.len() == 64 && rules.iter().all(|rule| rule.is_isotropic() && !rule.next(0)));
    }
}

fn a_rule_is_bred_from_and_adopted() {
    let mut window = Window::drawing(GLIDER);
    window.command("Rule Explorer");
    for (rule, then) in [("B36/S23: ", "Breed"), ("B368/S23: ", "Adopt")] {
        window.await_text(rule);
        egui_kittest::kittest::Queryable::get_by_label_contains(&window.harness, rule).click_accesskit();
        window.settle();
        window.click(then);
    }
    assert_eq!((window.status().setting.rule.to_string(), window.cells().count()), ("B368/S23".into(), 5));
    assert!(!window.shows("Rule explorer"));
}
