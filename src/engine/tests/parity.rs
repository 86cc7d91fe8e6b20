//! Rules that heed where or when a cell is, and rules that run backwards: every engine against the reference.

use fastrand::Rng;
use glidefield_model::rule::{MargolusRule, PartitionedRule};
use glidefield_model::*;
use glidefield_testing::boards::{mixed, picture, soup};
use glidefield_testing::rules::named;
use rayon::prelude::*;

use super::conformance::{Twins, simd_paths};
use super::states::unbounded;
use crate::{Board, EngineKind, Options};

const CRITTERS: &str = "M15,14,13,3,11,5,6,1,7,9,10,2,12,4,8,0";
const SINGLE_ROTATION: &str = "M0,2,8,3,1,5,6,7,4,9,10,11,12,13,14,15";

/// A random permutation of 0 to 15 that leaves 0 in its place.
fn permutation(rng: &mut Rng) -> [u8; 16] {
    let mut numbers = std::array::from_fn(|at| at as u8);
    rng.shuffle(&mut numbers[1..]);
    numbers
}

fn rule(family: Family) -> Rule {
    Rule::new(family).unwrap()
}

/// Lopsided reversible rules of each family, and Critters.
fn reversible_rules() -> Vec<Rule> {
    let rng = &mut Rng::with_seed(1);
    let blocks = |rng: &mut Rng| rule(Family::Margolus(MargolusRule::from_numbers(permutation(rng)).into()));
    let mut three_states: Vec<[u8; 4]> = (0..81).map(|at| [at % 3, at / 3 % 3, at / 9 % 3, at / 27]).collect();
    rng.shuffle(&mut three_states[1..]);
    let mut three_states = three_states.into_iter();
    vec![
        named(CRITTERS),
        rule(Family::Partitioned(PartitionedRule::from_numbers(permutation(rng)))),
        blocks(rng),
        rule(Family::Alternating([blocks(rng), blocks(rng)].into())),
        rule(Family::Margolus(MargolusRule::new(3, |_| three_states.next().unwrap()).unwrap().into())),
    ]
}

/// Rules within 3 × 3 cells. The first four are those for a quick test of the GPU.
fn near_rules() -> Vec<Rule> {
    let mut rules = ["B3/S23|B2-a/S1e", "B1/S12LE"].map(named).to_vec();
    rules.extend(reversible_rules());
    let others =
        ["M0,3,3,9,12,0,7,1,2,8,15,4,4,6,11,5", "B02/S1LE", "12/1/5LE", "345/2/4|23/3/4", "B3/S23|B2/SHistory"];
    rules.extend(others.map(named));
    rules
}

fn wide_rules() -> Vec<Rule> {
    ["R2,C0,S6-9,B7-8|R3,C0,S3-9,B4-6,NN", "B456/S34L", "B13/S2LE|B3/S234LV", "23/24/3LI"].map(named).to_vec()
}

/// Steps `rule` on boards whose corners have each parity, and whose joins do and do not fall between tiles.
fn finite(paths: &[Options], rule: &Rule) {
    for (seed, board) in
        ["67x35", "torus:130x22", "torus:128x64", ":T70,20", ":T20,18", ":P30,71"].into_iter().enumerate()
    {
        let topology: Topology = board.parse().unwrap();
        let cells = mixed(Soup { area: topology.extent(), density: 0.3, seed: seed as u64 }, rule);
        let mut twins = Twins::new(paths, rule.clone(), topology, cells);
        twins.run(&[1, 11]);
        if let Some(reversed) = rule.reversed() {
            twins.each(|engine| engine.set_rule(reversed.clone()).unwrap());
            twins.run(&[3, 10]);
        }
    }
}

fn conform(paths: &[Options], rules: &[Rule], has_edges: bool) {
    rules.par_iter().enumerate().for_each(|(seed, rule)| {
        unbounded(paths, rule, &mut Rng::with_seed(seed as u64));
        if let Some(reversed) = rule.reversed() {
            Twins::new(paths, reversed, Topology::Plane, mixed(soup(-9, -9, 20, 20, 1), rule)).run(&[1, 20, 3]);
        }
        if has_edges {
            finite(paths, rule);
        }
    });
}

/// Each pattern is the same in two generations running, or after an odd number of them, and yet goes on to change.
fn nothing_sleeps_too_soon(paths: &[Options], is_wide: bool) {
    let cases = if is_wide {
        vec![("R2,C0,S0-24,B|R2,C0,S0-24,B1", "o")]
    } else {
        vec![("B/S012345678|B1/S", "o"), ("M0,1,2,3,4,5,6,7,1,9,10,11,12,13,14,15", "o"), (SINGLE_ROTATION, "oo/../oo")]
    };
    for (text, cells) in cases {
        let mut twins = Twins::new(paths, named(text), Topology::Plane, picture(cells));
        twins.run(&[1; 7]);
        twins.run(&[3, 3, 3, 3, 9, 9, 9]);
    }
}

#[test]
fn simd_matches() {
    let paths = simd_paths();
    conform(&paths, &[near_rules(), wide_rules()].concat(), true);
    nothing_sleeps_too_soon(&paths, false);
    nothing_sleeps_too_soon(&paths, true);
}

#[test]
fn hashlife_matches() {
    let paths = [Options::on(EngineKind::HashLife), Options::default()];
    conform(&paths, &near_rules(), false);
    nothing_sleeps_too_soon(&paths, false);
}

#[test(Gpu)]
fn gpu_matches() {
    let paths = [Options::on(EngineKind::Gpu)];
    conform(&paths, &[&near_rules()[..3], &wide_rules()[..1]].concat(), true);
    nothing_sleeps_too_soon(&paths, true);
}

#[test(Gpu, Long)]
fn gpu_matches_under_every_family() {
    let paths = [Options::on(EngineKind::Gpu)];
    conform(&paths, &[&near_rules()[3..], &wide_rules()[1..]].concat(), true);
    nothing_sleeps_too_soon(&paths, false);
}

fn board(rule: &Rule, topology: &str, kind: EngineKind) -> (Board, Cells) {
    let cells = mixed(soup(2, 2, 30, 30, 3), rule);
    let setting = Setting { rule: rule.clone(), topology: topology.parse().unwrap(), ..Setting::default() };
    (Board::new(&Pattern::new(setting, cells.clone()), kind).unwrap(), cells)
}

#[test]
fn a_reversible_rule_comes_back_from_either_side_of_generation_0() {
    let cases = [("torus:40x34", EngineKind::Simd), ("plane", EngineKind::HashLife), ("wrap64", EngineKind::Auto)];
    for rule in reversible_rules() {
        for (topology, kind) in cases {
            let (mut board, cells) = board(&rule, topology, kind);
            board.advance(21u8).unwrap();
            board.rewind(38u8).unwrap();
            assert_eq!(board.setting().signed_generation(), (-17).into());
            assert_ne!(board.pattern().unwrap().body.into_cells().unwrap(), cells, "{rule}");
            board.advance(20u8).unwrap();
            board.rewind(3u8).unwrap();
            assert_eq!(*board.generation(), 0u8.into());
            assert_eq!(board.pattern().unwrap().body.into_cells().unwrap(), cells, "{rule} on {topology}");
        }
    }
    let error = board(&Rule::CONWAY, "plane", EngineKind::Simd).0.rewind(1u8).unwrap_err();
    assert!(error.to_string().contains("B3/S23 cannot run backwards"), "{error}");
}

#[test]
fn a_far_generation_on_a_torus_keeps_its_phase() {
    // A lone cell circles with period 4, so the run is skipped through.
    let setting = Setting { rule: named(SINGLE_ROTATION), topology: ":T8,8".parse().unwrap(), ..Setting::default() };
    let after = |generations: u64| {
        let mut board = Board::new(&Pattern::new(setting.clone(), picture("o")), EngineKind::Simd).unwrap();
        board.advance(generations).unwrap();
        board.pattern().unwrap().body.into_cells().unwrap()
    };
    for generations in 0..4 {
        assert_eq!(after((1 << 40) + generations), after(generations));
        assert_ne!(after(generations + 1), after(generations));
    }
}

#[test]
fn a_board_on_which_a_rule_has_no_meaning_is_refused() {
    for (rule, board, words) in [
        (CRITTERS, "torus:9x8", "odd length"),
        (CRITTERS, ":T8+1,8", "odd length"),
        (CRITTERS, ":K8*,8", "twisted"),
        ("B1/S1LE", "torus:8x9", "odd length"),
        ("23/03/3", "plane", "finite board"),
        ("M1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,0", ":T8,0", "finite board"),
    ] {
        let setting = Setting { rule: named(rule), topology: board.parse().unwrap(), ..Setting::default() };
        let error = Board::new(&Pattern::new(setting, Cells::new()), EngineKind::Auto).err().unwrap();
        assert!(error.to_string().contains(words), "{rule} on {board}: {error}");
    }
}
