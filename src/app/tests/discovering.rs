//! Identify, a search's soups, and the rule explorer.

use glidefield_document::Command;
use glidefield_engine::{Cancel, EngineKind, Options};
use glidefield_model::{Rule, TwoStateRule};
use glidefield_render::Theme;
use glidefield_search as search;
use glidefield_testing::boards::cells_of;
use glidefield_testing::process::eventually;

use super::{GLIDER, Window};
use crate::explorer;
use crate::explorer::{Behaviour, Brood, Wall};

/// A whole search under HighLife, made with no window.
fn searched(seed: &str, soups: u64) -> search::Results {
    let search =
        search::Search { rule: "B36/S23".parse().unwrap(), seed: seed.into(), symmetry: Default::default(), soups };
    let mut searcher = search::Searcher::new(&search, &Options::on(EngineKind::Simd)).unwrap();
    let mut results = search::Results::new(search, search::Shard::WHOLE);
    while results.remaining() > 0 {
        searcher.round(&mut results, &Cancel::default()).unwrap();
    }
    results
}

#[test]
fn the_board_or_the_selection_is_identified() {
    let mut window = Window::on("bo$2bo$3o7b3o!");
    window.select((0, 0), (2, 2));
    window.click("Identify");
    assert!(window.shows("xq4_153"));
    let mut window = Window::on("b2o$2o$bo!");
    window.command("Identify");
    assert!(window.shows("1,103"));
}

#[test]
fn a_line_of_the_census_leads_to_its_objects() {
    let mut window = Window::on("#CXRLE Pos=100,50\nx = 0, y = 0, rule = LifeHistory\n3A997.2A$.A998.2A!");
    window.command("Identify");
    assert!(window.shows("4 × blinker") && window.shows("1 × block"));
    for (line, cell) in [("1 × block", (1101, 51)), ("1 × traffic light", (101, 50))] {
        (0..2).for_each(|_| window.click(line));
        assert_eq!(*window.app().camera().centre(), glidefield_model::Point::new(cell.0, cell.1).into(), "{line}");
    }
    window.click("Go to generation 9");
    assert_eq!(window.status().census.population, Some(16u8.into()));
}

#[test]
fn a_soup_is_opened_by_its_text_or_from_results() {
    let mut window = Window::empty();
    window.command("Open a Search");
    window.enter("seed7");
    assert_eq!(window.cells(), cells_of(&search::soup("seed7", TwoStateRule::CONWAY)));

    let results = window.path("results");
    let mut whole = searched("k", 200);
    search::ResultsFolder::resume(&results, &mut whole).unwrap().save(&whole).unwrap();
    let text = whole.search.soup_text(whole.census.finds()[0].1);
    window.command("Open a Search");
    window.click("List a search's finds…");
    window.enter_path(&results);
    window.await_text(" seen");
    let first =
        egui_kittest::kittest::Queryable::get_all_by_label_contains(&window.harness, " seen").next().unwrap().rect();
    window.drag(&[first.center()]);
    let expected = search::soup(&text, "B36/S23".parse::<Rule>().unwrap());
    assert_eq!((window.cells(), window.pattern().setting), (cells_of(&expected), expected.setting.clone()));

    let finds = window.path("finds");
    std::fs::create_dir(&finds).unwrap();
    for (find, number) in whole.census.finds() {
        let file = finds.join(find.file_stem(number) + ".rle");
        glidefield_format::save(&whole.search.soup(number), &file).unwrap();
    }
    window.press_with(super::CTRL, egui::Key::N);
    window.command("Open a Search");
    window.click("List a search's finds…");
    window.enter_path(&finds);
    window.await_text("The soup opens under HighLife");
    window.press(egui::Key::Enter);
    assert!(window.status().file.as_ref().is_some_and(|file| file.starts_with(&finds)));
    assert_eq!(window.pattern().setting, expected.setting);
}

#[test]
fn a_search_is_watched_stopped_and_its_soup_opened() {
    use egui_kittest::kittest::Queryable;
    let mut window = Window::on("x = 0, y = 0, rule = B36/S23\n!");
    window.command("Soup Search");
    // Under a random seed, the first soup with a beehive may grow.
    let is_seed = |node: &egui_kittest::Node<'_>| node.value().is_some_and(|text| text.ends_with('_'));
    let field = window.harness.query_all_by_role(egui::Role::TextInput).find(is_seed).unwrap().rect().center();
    window.drag(&[field]);
    window.press_with(egui::Modifiers::COMMAND, egui::Key::A);
    window.enter("watched");
    let mut soups = 0;
    let mut census = serde_json::Value::Null;
    for button in ["Start", "Resume"] {
        window.click(button);
        eventually("more soups", || {
            window.frame();
            window.shows("Copy census").then(|| window.click("Copy census"));
            serde_json::from_str::<serde_json::Value>(&window.clipboard)
                .is_ok_and(|it| it["soups"].as_u64() > Some(soups))
        });
        window.click("Stop searching");
        window.await_text("Stopped");
        window.click("Copy census");
        census = serde_json::from_str(&window.clipboard).unwrap();
        soups = census["soups"].as_u64().unwrap();
    }
    assert_eq!(search::Merged::from(searched("watched", soups)).json(), census);
    let beehive = window.harness.query_all_by_label_contains("beehive").next().unwrap().rect();
    let beside = window.harness.query_all_by_label("Soup").find(|it| beehive.y_range().contains(it.rect().center().y));
    window.drag(&[beside.unwrap().rect().center()]);
    assert_eq!(window.pattern().setting.rule.to_string(), "B36/S23");
    window.command("Identify");
    window.await_text("× beehive");
}

#[test]
fn a_census_is_kept_on_disk_and_offered_again() {
    let mut window = Window::on("x = 0, y = 0, rule = B36/S23\n!");
    let searches = window.path("searches");
    let on_disk = |rule: &str| {
        let kept = search::kept_in(&searches).into_iter().map(Result::unwrap);
        kept.into_iter().find(|results| results.search.rule.to_string() == rule).filter(|it| it.census.soups > 0)
    };
    window.command("Soup Search");
    window.click("Start");
    eventually("the census, while it runs", || on_disk("B36/S23").is_some());
    window.click("Stop searching");
    window.await_text("Stopped");
    window.click("Copy census");
    let first: serde_json::Value = serde_json::from_str(&window.clipboard).unwrap();

    window.app().document().send(Command::SetRule(TwoStateRule::CONWAY.into()));
    window.settle();
    window.click("Start");
    eventually("the second census", || on_disk("B3/S23").is_some());
    let mut window = window.restart(None);
    // The change of rule was not saved.
    window.click("Later");
    let folder = on_disk("B36/S23").unwrap().search.folder_in(&searches);
    assert_eq!(search::merge(&[folder]).unwrap().json(), first);

    window.command("Soup Search");
    window.await_text("C1 soups under Conway's Life");
    egui_kittest::kittest::Queryable::get_by_value(&window.harness, "Choose a search").click();
    window.settle();
    window.click("C1 soups under HighLife");
    window.click("Copy census");
    assert_eq!(window.clipboard, first.to_string());
    window.click("Resume");
    eventually("more soups", || on_disk("B36/S23").map(|it| it.census.soups) > first["soups"].as_u64());
}

#[test]
fn a_bare_apgcode_keeps_the_tabs_rule() {
    for (text, rule) in [
        ("xq16_25d8d52", "B36/S23"),
        ("https://catagolue.hatsya.com/object/xq4_153/b38s23", "B38/S23"),
        ("bo$2bo$3o!", "B3/S23"),
    ] {
        let mut window = Window::on("x = 0, y = 0, rule = B36/S23\n!");
        window.command("Open Clipboard");
        window.paste(text);
        assert!(!window.cells().is_empty(), "{text}");
        assert_eq!(window.status().setting.rule.to_string(), rule);
    }
}

fn rules<const N: usize>(texts: [&str; N]) -> [Rule; N] {
    texts.map(|text| text.parse().unwrap())
}

#[test]
fn the_wall_draws_a_triangular_rule_in_triangles() {
    let image = Wall::new(&rules(["B456/S34L"]), 1).picture(0, 0, Theme::Dark).unwrap();
    let live: Vec<usize> = (0..image.pixels().len()).filter(|&at| image.pixels()[at] != image.pixels()[0]).collect();
    let span =
        |along: &dyn Fn(&usize) -> usize| live.iter().map(along).max().unwrap() - live.iter().map(along).min().unwrap();
    // A soup of 32 × 32 triangles is √3 times as high as it is wide, on a board that is still square.
    let ratio = span(&|at| at / image.width()) as f64 / span(&|at| at % image.width()) as f64;
    assert!((1.6..1.8).contains(&ratio) && image.width().abs_diff(image.height()) < 12, "{ratio}");
}

#[test]
fn each_board_of_a_wall_follows_its_own_rule() {
    let mut wall = Wall::new(&rules(["B/S", "B/S012345678", "//9", "R12,C0,S0-624,B"]), 1);
    for (board, (changes, empties)) in
        [(true, true), (false, false), (true, false), (false, false)].into_iter().enumerate()
    {
        let [first, later] =
            [0, 3].map(|generation| wall.picture(board, generation, Theme::Dark).unwrap().pixels().to_vec());
        assert!(first.len() == 128 * 128 && first.iter().any(|pixel| *pixel != first[0]));
        assert_eq!((first != later, later.iter().all(|pixel| *pixel == first[0])), (changes, empties), "{board}");
    }
}

#[test]
fn rules_are_sorted_by_behaviour() {
    let classify = |rules: &[Rule], seed| explorer::classify(rules.to_vec(), seed, &Default::default()).unwrap();
    let each = rules(["B/S", "B/S012345678", "B2/S", "B3/S23"]);
    assert_eq!(classify(&each, 1), each.into_iter().rev().zip(Behaviour::ALL).collect::<Vec<_>>());
    let lively = (0..20).filter(|&seed| classify(&rules(["B3/S23"]), seed)[0].1 == Behaviour::Lively);
    assert!(lively.count() >= 18);
    // The first two fill the plane with cells that hardly change.
    let growing = rules(["B12-ac/S12", "B2ac/S12", "Maze", "Brian's Brain", "Waffle"]);
    assert!(classify(&growing, 2).iter().all(|judged| judged.1 == Behaviour::Explodes), "{:?}", classify(&growing, 2));
    for brood in [Brood::LifeLike, Brood::Isotropic, Brood::near(&TwoStateRule::CONWAY.into())] {
        let rules: Vec<TwoStateRule> = brood.rules(64, 2, None).iter().filter_map(Rule::two_states).collect();
        assert!(rules.len() == 64 && rules.iter().all(|rule| rule.is_isotropic() && !rule.next(0)));
    }
    let [wide, decaying] = rules(["R100,C0,M1,S11000..19000,B11000..15000,NM", "345/2/4"]).each_ref().map(Brood::near);
    for (brood, is_wide) in [(Brood::Range, true), (wide, true), (Brood::Generations, false), (decaying, false)] {
        let rules = brood.rules(64, 3, None);
        assert!(
            rules.len() == 64 && rules.iter().all(|rule| rule.range().is_some() == is_wide && rule.reach()[0] <= 12)
        );
    }
}

#[test]
fn range_and_generations_rules_are_explored() {
    for (parent, child) in [("345/2/4", "345/2/5"), ("Bosco", "R5,C0,M1,S34..58,B34..45,NM")] {
        let mut window = Window::on(&format!("x=0,y=0,rule={parent}\n3o!"));
        window.command("Rule Explorer");
        window.await_text(&format!("{child}: "));
        let is_it = |node: &egui_kittest::kittest::AccessKitNode| {
            node.label().is_some_and(|label| label.starts_with(&format!("{child}: ")))
        };
        egui_kittest::kittest::Queryable::get_by(&window.harness, is_it).click_accesskit();
        window.settle();
        window.click("Adopt");
        assert_eq!(window.status().setting.rule.to_string(), child);
        assert!(window.cells().count() > 300, "the soup comes along");
    }
}

#[test]
fn a_rule_is_bred_from_and_adopted() {
    let mut window = Window::drawing(GLIDER);
    window.command("Rule Explorer");
    for (rule, then) in [("B36/S23: ", "Breed"), ("B368/S23: ", "Rule only")] {
        window.await_text(rule);
        egui_kittest::kittest::Queryable::get_by_label_contains(&window.harness, rule).click_accesskit();
        window.settle();
        window.click(then);
    }
    assert_eq!((window.status().setting.rule.to_string(), window.cells().count()), ("B368/S23".into(), 5));
    assert!(!window.shows("Rule explorer"));
}

#[test]
fn a_ship_of_a_generations_rule_is_taken_in_hand_and_its_census_merged_and_exported() {
    let mut window = Window::on("x = 0, y = 0, rule = 12/34/3\n!");
    window.command("Soup Search");
    let mut soups = 0;
    for seed in ["first", "second"] {
        let is_seed = |node: &egui_kittest::Node<'_>| node.value().is_some_and(|it| it.ends_with('_') || it == "first");
        let fields = egui_kittest::kittest::Queryable::query_all_by_role(&window.harness, egui::Role::TextInput);
        let field = { fields }.find(is_seed).unwrap().rect().center();
        window.drag(&[field]);
        window.press_with(egui::Modifiers::COMMAND, egui::Key::A);
        window.enter(seed);
        window.click("Start");
        window.click("Still");
        window.await_text("domino");
        window.click("Ships");
        window.await_text("c/5, p5");
        window.click("Stop searching");
        window.await_text("Stopped");
        window.click("Copy census");
        let census: serde_json::Value = serde_json::from_str(&window.clipboard).unwrap();
        assert!(census["objects"].as_object().unwrap().keys().all(|code| code.starts_with("xq")), "{census}");
        soups += census["soups"].as_u64().unwrap();
    }
    window.click("Merge with 1 earlier");
    window.click("Copy census");
    assert_eq!(serde_json::from_str::<serde_json::Value>(&window.clipboard).unwrap()["soups"], soups);

    let file = window.path("census.csv");
    window.click("CSV…");
    window.enter_path(&file);
    eventually("the CSV", || std::fs::read_to_string(&file).is_ok_and(|text| text.contains(",c/5,orthogonal,")));

    let ships = egui_kittest::kittest::Queryable::get_all_by_label_contains(&window.harness, "c/5, p5");
    let ship = { ships }.next().unwrap().rect().center();
    window.drag(&[ship]);
    window.press(egui::Key::Enter);
    window.command("Identify");
    window.await_text("at c/5 orthogonal");
    assert!(window.shows("Greatest rule"));
}

#[test]
fn the_explorer_keeps_the_selected_object_and_offers_its_ships() {
    let mut window = Window::on(GLIDER);
    window.press_with(super::CTRL, egui::Key::A);
    window.command("Rule Explorer");
    window.await_text("Only rules in which the selected object works");
    window.await_text("B36/S23: ");
    assert!(!window.shows("B3/S2: "), "a glider needs S3");
    window.await_text("c/4 diagonal ship under");
    window.click("Seek more ships");
    window.await_text("c/4 diagonal ship under");

    let glider = glidefield_testing::files::pattern(GLIDER);
    let identity = |rule: &Rule| {
        let pattern = glider.clone().under(rule.clone()).unwrap();
        glidefield_analysis::identify(&pattern, 8, &Default::default(), &Cancel::default()).unwrap()
    };
    let expected = identity(&Rule::CONWAY);
    let measures = glidefield_analysis::Measures::of(&glider, &expected, &Default::default(), &Cancel::default());
    let range = measures.unwrap().unwrap().rules;
    for brood in [Brood::Isotropic, Brood::Offspring(vec![Rule::CONWAY])] {
        let rules = brood.rules(16, 1, range.as_ref());
        assert!(rules.len() == 16 && rules.iter().all(|rule| identity(rule) == expected), "{rules:?}");
    }
}
