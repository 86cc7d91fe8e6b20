//! A census under the other families of rules: its proofs hold, and its codes spell their objects.

use std::time::Duration;

use glidefield_analysis::{AnyArena, Cell, Fate, GeneralArena, Identity, StateCell, gun_period, identify, listed};
use glidefield_engine::{self as engine, Cancel, EngineKind, InstructionSet, Options, advance_by};
use glidefield_model::{Pattern, Rule};
use glidefield_testing::files::pattern;

use crate::{Filter, Lister, Order, Results, Search, Searcher, Shard, SpeedFilter, object, scout, soup};

/// Rules whose soups mostly settle, and one that is looked up in a table.
const RULES: [&str; 12] = [
    "12/34/3",
    "23/3/8",
    "23/3/3H",
    "Bosco",
    "R2,C4,S6-9,B7-8",
    "R2,C0,S6-9,B7-8|R2,C0,S6-10,B7-8",
    "B3/S23|B36/S23",
    "B456/S34L",
    "M0,8,4,3,2,5,9,7,1,6,10,11,12,13,14,15",
    "2PCA4,0,2,4,12,8,5,9,7,1,6,10,11,3,13,14,15",
    "B36/S125Investigator",
    "JvN29",
];

fn sorted(pattern: &Pattern) -> Vec<StateCell> {
    let mut cells = listed(&pattern.body.cells().unwrap());
    cells.sort();
    cells
}

fn searched(rule: &str, soups: u64) -> Results {
    let search = Search { rule: rule.parse().unwrap(), seed: "a".into(), symmetry: Default::default(), soups };
    let mut searcher = Searcher::new(&search, &Options::on(EngineKind::Simd)).unwrap();
    let mut results = Results::new(search, Shard::WHOLE);
    while results.remaining() > 0 {
        searcher.round(&mut results, &Cancel::default()).unwrap();
    }
    results
}

#[test]
fn the_general_arena_keeps_every_generation_exact() {
    let wider = ["R20,C3,S1-400,B120-125,NC", "R70,C0,S0-200,B300", "R1,C3,S2-3,B3,NL", "345/2/4"];
    for rule in RULES.iter().chain(&wider) {
        let start = soup("exact", rule.parse::<Rule>().unwrap());
        let mut reference = engine::open(&start, &Options::on(EngineKind::Reference)).unwrap();
        advance_by(&mut *reference, 23u8).unwrap();
        let expected = sorted(&Pattern::new(start.setting.clone(), reference.snapshot().unwrap()));
        for instructions in InstructionSet::available() {
            let mut arena = GeneralArena::new(&start.setting.rule, false, instructions);
            arena.load(&sorted(&start), 0);
            for generation in [1, 14, 23] {
                arena.run_to(generation);
            }
            let (mut cells, _) = arena.moment();
            cells.sort();
            assert!(cells == expected && arena.population() == cells.len() as u64, "{rule} on {}", instructions.name());
        }
    }
}

#[test]
fn ships_keep_their_cells_as_the_tiles_behind_them_are_dropped() {
    let ships = pattern("x=0,y=0,rule=345/2/4\n9.2A$9.2B$9.2C5$ABC14.CBA$ABC14.CBA5$9.2C$9.2B$9.2A!");
    let mut arena = GeneralArena::new(&ships.setting.rule, false, InstructionSet::best());
    arena.load(&sorted(&ships), 0);
    let ash = arena.prove(4).unwrap();
    arena.run_to(100_000);
    assert_eq!(arena.moment().0, ash.cells_with_states::<StateCell>(100_000));
}

#[test]
fn proved_objects_are_where_the_engine_has_them_long_after() {
    for rule in RULES {
        let rule: Rule = rule.parse().unwrap();
        let mut arena = GeneralArena::new(&rule, false, InstructionSet::best());
        let mut settled = 0;
        for number in 0..8 {
            let start = soup(&format!("far{number}"), rule.clone());
            arena.load(&sorted(&start), 0);
            let Fate::Settled(ash) = arena.settle(8192, &Cancel::default()) else { continue };
            settled += 1;
            let later = ash.since() + 501;
            let options = Options { threads: Some(1), ..Options::on(EngineKind::Simd) };
            let mut engine = engine::open(&start, &options).unwrap();
            advance_by(&mut *engine, later).unwrap();
            let expected = sorted(&Pattern::new(start.setting.clone(), engine.snapshot().unwrap()));
            assert!(ash.cells_with_states::<StateCell>(later) == expected, "{rule}, soup {number}");
            assert!(expected.iter().all(|cell| usize::from(cell.state()) < rule.states()));
        }
        assert!(settled > 0, "no soup settled under {rule}");
    }
}

#[test]
fn each_code_spells_an_object_that_has_that_code_and_speed() {
    for rule in RULES {
        let Results { search, census, .. } = searched(rule, if rule == "Bosco" { 40 } else { 4 });
        let rows = Lister::new(&search.rule).rows(&census, &Filter::default(), Order::Speed);
        let objects: Vec<_> = rows.iter().filter_map(|row| Some((row, object(&row.code, &search.rule)?))).collect();
        assert!(!objects.is_empty() || rule == "JvN29", "{rule}");
        for (row, object) in objects.into_iter().take(12) {
            let found = identify(&object, 9000, &Options::default(), &Cancel::default()).unwrap();
            let Identity::Repeats { period, apgcode, .. } = &found else { panic!("{rule} {}: {found}", row.code) };
            assert_eq!((apgcode.as_ref(), Some(*period)), (Some(&row.code), row.period), "{rule}");
            assert_eq!(found.speed(), row.speed.map(|speed| speed.to_string()), "{rule} {}", row.code);
        }
    }
}

#[test]
fn a_speed_is_read_as_people_write_it() {
    let Results { search, census, .. } = searched("B3/S23", 300);
    let ships = |text: &str| {
        let filter = Filter { speed: Some(text.parse().unwrap()), ..Filter::default() };
        let rows = Lister::new(&search.rule).rows(&census, &filter, Order::Commonest);
        rows.first().and_then(|row| row.name)
    };
    for text in ["c/4", "C/4 Diagonal", "2c/8", "c/4d", "(1, 1)c/4", "diagonal"] {
        assert_eq!(ships(text), Some("glider"), "{text}");
    }
    for text in ["c/4 orthogonal", "(1,0)c/4", "c", "oblique"] {
        assert_eq!(ships(text), None, "{text}");
    }
    for text in ["", "c/0", "0c", "c/", "fast", "(1)c/4", "c/4 down"] {
        assert!(text.parse::<SpeedFilter>().is_err(), "{text}");
    }
}

#[test]
fn a_gun_is_told_from_a_puffer_and_an_explosive_rule_shows_its_ships() {
    let gun = "24bo$22bobo$12b2o6b2o12b2o$11bo3bo4b2o12b2o$2o8bo5bo3b2o$2o8bo3bob2o4bobo$10bo5bo7bo$11bo3bo$12b2o!";
    let mut arena = GeneralArena::new(&Rule::CONWAY, false, InstructionSet::best());
    for (text, period) in [(gun, Some(30)), ("6bo$4bob2o$4bobo$4bo$2bo$obo!", None), ("b2o$2o$bo!", None)] {
        arena.load(&sorted(&pattern(text)), 0);
        arena.run_to(512);
        assert_eq!(gun_period(&mut arena), period, "{text}");
    }
    let found = scout(&"Brian's Brain".parse().unwrap(), Duration::ZERO, &Cancel::default());
    assert!(found.ships.iter().any(|ship| ship.code == "xq1_03_3"), "{found:?}");
}
