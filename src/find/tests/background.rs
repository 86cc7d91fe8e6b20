//! Searches under B0 rules, against brute force on the cells that differ from the background.

use std::collections::BTreeSet;

use glidefield_model::{Pattern, Point, Rule, TwoStateRule};
use glidefield_testing::boards::evolved;
use glidefield_testing::files::pattern;

use super::periodic::{at_origin, wanted};
use super::placements::placing;
use super::{CellSet, any_rule, area, assert_refused, moved, next, scatter, solve, subsets, under};
use crate::drawing::{bounds_of, grown, shape_code};
use crate::{Listing, Parent, Piece, Problem, StillLife, unstable_cells};

/// `cells`, which differ from a background that `is_live`, under `rule`.
fn on(rule: TwoStateRule, is_live: bool, cells: &CellSet) -> Pattern {
    let mut pattern = under(rule, cells);
    pattern.setting.background = is_live;
    pattern
}

/// `cells` and each of the next `generations`, from a background that `is_live`.
fn phases(rule: &TwoStateRule, mut is_live: bool, cells: &CellSet, generations: usize) -> Vec<CellSet> {
    let mut phases = vec![cells.clone()];
    for generation in 0..generations {
        let empty = if is_live { 511 } else { 0 };
        is_live = rule.next(empty);
        phases.push(next(&phases[generation], &TwoStateRule::from_fn(|index| rule.next(index ^ empty) != is_live)));
    }
    phases
}

#[test]
fn finds_under_b0_are_those_that_brute_force_finds() {
    let mut random = fastrand::Rng::with_seed(6);
    let places: Vec<Point> = area(3, 3).points().collect();
    let mut counts = [0; 3];
    for case in 0..24 {
        // Each step follows a calm table and then inverts every cell, or else the background stays live.
        let alternates = case % 4 != 0;
        let even = if case % 3 == 0 { any_rule(case, true, &mut random) } else { TwoStateRule::CONWAY };
        let odd = if case % 2 == 0 { any_rule(case, true, &mut random) } else { TwoStateRule::CONWAY };
        let rule = TwoStateRule::from_fn(|index| match (alternates, index.count_ones() <= 4) {
            (true, true) => !even.next(index),
            (true, false) => odd.next(index ^ 511),
            (false, _) => index == 0 || !even.next(index ^ 511),
        });
        let is_live = !alternates || random.bool();

        let generations = 1 + case % 3;
        let was_live = is_live != (alternates && generations % 2 == 1);
        let child = phases(&rule, was_live, &scatter(area(2, 2), &mut random), generations).remove(generations);
        if let Some(bounds) = bounds_of(&child).filter(|bounds| bounds.points().count() <= 12) {
            let is_parent = |cells: &CellSet| phases(&rule, was_live, cells, generations)[generations] == child;
            let expected: BTreeSet<_> = subsets(&Vec::from_iter(bounds.points())).filter(is_parent).collect();
            let problem = Parent { child: on(rule, is_live, &child), generations: generations as u32, margin: 0 };
            let searched = solve(Problem::Parent(problem), 0, 1);
            assert_eq!(searched.set(), expected, "case {case}");
            for solution in searched.solutions.iter().take(2) {
                let saved = pattern(&solution.rle().unwrap());
                assert_eq!(CellSet::from_iter(evolved(&saved, generations as u32).iter()), child, "case {case}");
            }
            counts[0] += expected.len();
        }

        let middle = CellSet::from([Point::new(1, 1)]);
        let drawing = on(rule, is_live, &middle);
        assert_eq!(
            CellSet::from_iter(unstable_cells(&drawing).unwrap().iter()),
            &phases(&rule, is_live, &middle, 1)[1] ^ &middle
        );
        let runs: Vec<_> = subsets(&places).skip(1).map(|cells| phases(&rule, is_live, &cells, 2)).collect();
        let holding = |runs: &[&Vec<CellSet>]| -> BTreeSet<CellSet> {
            runs.iter().map(|run| run[0].clone()).filter(|cells| cells.is_superset(&middle)).collect()
        };
        let still = holding(&Vec::from_iter(runs.iter().filter(|run| run[1] == run[0] && run[2] == run[0])));
        assert_eq!(solve(Problem::StillLife(StillLife { drawing: drawing.clone(), margin: 1 }), 0, 1).set(), still);
        counts[1] += still.len();

        for shift in grown(area(1, 1), 1).points() {
            let fits = |run: &&Vec<CellSet>| run[1].iter().all(|cell| places.contains(cell));
            let is_sooner = |run: &Vec<CellSet>| !alternates && run[1] == run[0];
            let objects = Vec::from_iter(
                runs.iter().filter(fits).filter(|run| run[2] == moved(&run[0], shift) && !is_sooner(run)),
            );
            let problem = |known: Pattern| at_origin(wanted(known, [3, 3], 2, [shift.x, shift.y], "C1"));
            assert_eq!(solve(problem(drawing.clone()), 0, 1).set(), holding(&objects), "case {case}");
            let code = |cells: &CellSet| {
                let own = phases(&rule, is_live, cells, usize::from(!alternates));
                shape_code(&Vec::from_iter(own.into_iter().map(Vec::from_iter)), &Rule::from(rule).symmetries())
            };
            let blank = solve(problem(on(rule, is_live, &CellSet::new())), 0, 1).set();
            assert_eq!(BTreeSet::from_iter(blank.iter().map(code)), objects.iter().map(|run| code(&run[0])).collect());
            counts[2] += blank.len();
        }
    }
    assert!(counts.iter().all(|&count| count > 5), "{counts:?}");
}

#[test]
fn placements_on_a_live_background_are_those_of_the_inverted_rule() {
    let clearing = |text: &str| placing(pattern(text), Piece::named("glider").unwrap(), "clears", 24, Listing::Every);
    let inverted = solve(clearing("x=0,y=0,rule=B0123478/S01234678\n2o$2o!"), 0, 2).set();
    assert!(!inverted.is_empty() && inverted == solve(clearing("2o$2o!"), 0, 2).set());
    let flashing = "x=0,y=0,rule=B03/S23\n2o$2o!";
    assert_refused(clearing(flashing), "alternates");
    assert_refused(wanted(pattern(flashing), [4, 4], 3, [0, 0], "C1"), "every period is even");
}
