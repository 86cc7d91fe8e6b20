//! Placements.

use std::collections::BTreeSet;

use glidefield_engine::Cancel;
use glidefield_model::{Pattern, Point, Rule, TwoStateRule};
use glidefield_testing::files::{GLIDER, pattern};

use super::{
    CellSet, Searched, after, any_rule, area, assert_refused, moved, next, normalised, scatter, shape, solve, under,
};
use crate::drawing::{bounds_of, grown, neighbourhood};
use crate::{Goal, Listing, Piece, Placements, Problem};

pub(super) fn placing(board: Pattern, piece: Piece, goal: &str, generations: u64, listing: Listing) -> Problem {
    let goal = goal.parse().unwrap();
    Problem::Placements(Placements { board, pieces: vec![piece], goal, generations, contact_by: None, listing })
}

fn named(name: &str) -> Piece {
    Piece::named(name).unwrap()
}

fn run(cells: &CellSet, rule: &TwoStateRule, generations: u64) -> Vec<CellSet> {
    std::iter::successors(Some(cells.clone()), |cells| Some(next(cells, rule))).take(generations as usize + 1).collect()
}

/// Each orientation of each phase of `piece`, with its corner at the origin.
fn forms(piece: &CellSet, rule: &TwoStateRule) -> BTreeSet<CellSet> {
    let mut phases = vec![normalised(piece)];
    let mut later = normalised(&next(piece, rule));
    while later != phases[0] {
        if phases.len() == 1024 || later.is_empty() || later.len() > 16 * piece.len() + 256 {
            phases.truncate(1);
            break;
        }
        phases.push(later.clone());
        later = normalised(&next(&later, rule));
    }
    let mut forms = BTreeSet::new();
    for symmetry in Rule::from(*rule).symmetries() {
        forms.extend(phases.iter().map(|phase| normalised(&phase.iter().map(|&it| symmetry.apply(it)).collect())));
    }
    forms
}

/// `cells`, and those that touch them.
fn zone(cells: &CellSet, rule: &TwoStateRule) -> CellSet {
    let lattice = rule.lattice();
    let around =
        |&cell: &Point| neighbourhood(cell).into_iter().filter(move |it| lattice.touches(it.counted_from(cell)));
    cells.iter().flat_map(around).collect()
}

/// The starting patterns that meet `reacts`, `survives`, `clears` and `recovers`, found by running every placement.
fn brute_force(board: &CellSet, piece: &CellSet, rule: &TwoStateRule, last: u64) -> [BTreeSet<CellSet>; 4] {
    let mut found: [BTreeSet<CellSet>; 4] = Default::default();
    let alone = run(board, rule, last);
    let barred = zone(board, rule);
    for form in forms(piece, rule) {
        let own = run(&form, rule, last);
        let [near, reach] = [&alone, &own].map(|run| grown(bounds_of(run.iter().flatten()).unwrap(), 2));
        for offset in
            glidefield_model::Rect::spanning(near.min.counted_from(reach.max), near.max.counted_from(reach.min))
                .points()
        {
            let piece = |generation: usize| moved(&own[generation], offset);
            if !piece(0).is_disjoint(&barred) {
                continue;
            }
            let together = run(&(board | &piece(0)), rule, last);
            let Some(contact) = (0..together.len()).find(|&at| together[at] != &alone[at] | &piece(at)) else {
                continue;
            };
            let is_whole = |at: usize| !own[at].is_empty() && &together[at] & &zone(&piece(at), rule) == piece(at);
            let wholes: Vec<bool> = (contact..together.len()).map(is_whole).collect();
            let recovers = wholes.windows(Goal::RECOVERY as usize).any(|window| !window.contains(&false));
            let goals = [true, is_whole(last as usize), together[last as usize].is_empty(), recovers];
            for (found, is_met) in found.iter_mut().zip(goals) {
                found.extend(is_met.then(|| together[0].clone()));
            }
        }
    }
    found
}

/// Compares the search with brute force, and returns how many placements meet each goal.
fn compare(board: &CellSet, piece: &CellSet, rule: TwoStateRule, last: u64) -> [usize; 4] {
    let expected = brute_force(board, piece, &rule, last);
    for (goal, expected) in ["reacts", "survives", "clears", "recovers"].into_iter().zip(&expected) {
        let piece = Piece::Cells(piece.iter().copied().collect());
        let searched = solve(placing(under(rule, board), piece, goal, last, Listing::Every), 0, 2);
        assert_eq!(&searched.set(), expected, "{goal} under {}", Rule::from(rule));
    }
    expected.map(|found| found.len())
}

fn compare_random_problems(cases: usize) {
    let mut random = fastrand::Rng::with_seed(5);
    let mut counts = [0; 4];
    for case in 0..cases {
        let rule = if case % 5 == 4 { TwoStateRule::CONWAY } else { any_rule(case, case % 3 != 0, &mut random) };
        let board = moved(&scatter(area(3, 3), &mut random), Point::new(-60, 55));
        let found = compare(&board, &scatter(area(2, 2), &mut random), rule, 1 + case as u64 % 6);
        counts = std::array::from_fn(|goal| counts[goal] + found[goal]);
    }
    assert!(counts[..3].iter().all(|&count| count > 0), "{counts:?}");
}

#[test]
fn placements_are_those_that_brute_force_finds() {
    compare_random_problems(24);
    assert!(compare(&shape("o2bo$b2o!"), &shape("2o$2o!"), TwoStateRule::CONWAY, 38)[3] > 0);
    assert!(compare(&shape("2o$2o!"), &shape(GLIDER), TwoStateRule::CONWAY, 15)[2] > 0);
}

#[test(Long)]
fn many_more_placements_are_those_that_brute_force_finds() {
    compare_random_problems(400);
    assert!(compare(&shape(GLIDER), &shape("2o$obo$2bo$2b2o!"), TwoStateRule::CONWAY, 42)[3] > 0);
}

#[test]
fn two_gliders_collide_in_71_ways() {
    let count = |board: &str, piece: &str, goal: &str| {
        solve(placing(pattern(board), named(piece), goal, 256, Listing::EachShape), 0, 2).set().len()
    };
    assert_eq!([count(GLIDER, "glider", "reacts"), count("x=0,y=0\n!", "gliders", "reacts")], [71, 71]);
    assert_eq!(["clears", "xs4_33", "eater"].map(|goal| count(GLIDER, "glider", goal)), [28, 6, 1]);
}

#[test]
fn hits_come_in_the_same_order_on_any_threads() {
    let problem = placing(pattern("ob2o$3o$bo!"), Piece::Catalysts, "survives", 60, Listing::Every);
    let [one, two] = [1, 2].map(|threads| solve(problem.clone(), 25, threads));
    assert!(one.shapes().len() == 25 && one.shapes() == two.shapes() && !two.summary.exhausted);
    assert!(one.solutions.is_sorted_by_key(|it| it.placement.as_ref().unwrap().contact));
}

#[test]
fn a_spaceship_comes_out_of_a_boat_and_pairs_of_gliders_are_tried_however_few_the_generations() {
    let Searched { solutions, .. } =
        solve(placing(pattern(GLIDER), named("boat"), "spaceship", 80, Listing::EachShape), 0, 2);
    let cleanest = solutions.iter().min_by_key(|it| it.placement.as_ref().unwrap().mess).unwrap();
    let outcome = cleanest.outcome(None, &Cancel::default()).unwrap().unwrap();
    let raised = Cancel::default();
    raised.cancel();
    assert!(cleanest.outcome(None, &raised).unwrap().is_none());
    assert!(cleanest.outcome(Some(std::time::Duration::ZERO), &Cancel::default()).unwrap().is_none());
    assert!(outcome.words.starts_with("Leaves a glider"), "{outcome:?}");
    assert!(outcome.traffic.ships[1].to_string().contains("turned"), "{outcome:?}");

    for last in [32, 100] {
        let searched = solve(placing(pattern("2o$2o!"), Piece::Gliders, "beehive", last, Listing::Every), 30, 2);
        let pair = searched.solutions.iter().position(|it| it.placement.as_ref().unwrap().piece.count() == 10);
        assert_eq!(after(&searched.shapes()[pair.unwrap()], &TwoStateRule::CONWAY, last).len(), 6);
    }
}

#[test]
fn what_cannot_be_placed_is_refused() {
    let refused = |board: &str, piece: Piece, goal: &str, generations: u64, words: &str| {
        assert_refused(placing(pattern(board), piece, goal, generations, Listing::Every), words);
    };
    refused("x=0,y=0\n!", named("block"), "clears", 256, "no live cells");
    refused(GLIDER, Piece::Cells(Default::default()), "clears", 256, "no live cells");
    refused(GLIDER, named("block"), "clears", 0, "from 1");
    refused(GLIDER, named("block"), "xs3_13", 256, "does not last");
    refused("x=0,y=0,rule=B2/S\n2o!", Piece::Catalysts, "clears", 9, "no common catalyst");
    refused("x=0,y=0,rule=B2/S\n2o!", Piece::Gliders, "clears", 9, "does not fly");
    refused("x=0,y=0\n3o1000000$1000000b3o!", named("block"), "clears", 9, "too large");
}

#[test]
fn listing_each_reaction_once_loses_no_early_one() {
    for (board, goal, last) in [("o$bo$2bo$3bo$4bo$5bo$6bo$7bo!", "reacts", 256), ("2o$2o!", "clears", 12)] {
        let reactions = |listing| {
            let solutions = solve(placing(pattern(board), named("glider"), goal, last, listing), 0, 2).solutions;
            let before_contact = |solution: &crate::Solution| {
                let cells = solution.pattern.body.cells().unwrap().iter().collect();
                normalised(&after(&cells, &TwoStateRule::CONWAY, solution.placement.as_ref().unwrap().contact - 1))
            };
            solutions.iter().map(before_contact).collect::<Vec<_>>()
        };
        let every = BTreeSet::from_iter(reactions(Listing::Every));
        let once = reactions(Listing::EachReaction);
        assert!(!once.is_empty() && once.len() == every.len(), "{board}: {} of {}", once.len(), every.len());
        assert_eq!(BTreeSet::from_iter(once), every);
    }
}

#[test]
fn a_search_that_leaves_something_out_names_its_space() {
    let summary = solve(placing(pattern("2o$2o!"), Piece::Gliders, "clears", 1, Listing::Every), 0, 2).summary;
    assert!(!summary.exhausted && summary.to_string().contains("among single gliders, and pairs"), "{summary}");
    let summary = solve(placing(pattern(GLIDER), named("glider"), "eater", 256, Listing::EachShape), 0, 2).summary;
    assert!(summary.to_string().contains("no others among collisions"), "{summary}");
}
