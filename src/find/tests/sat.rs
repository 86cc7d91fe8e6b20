//! Parents and still lifes.

use std::collections::BTreeSet;
use std::time::Duration;

use glidefield_analysis::{Catalogue, normalise};
use glidefield_model::{Pattern, Point, TwoStateRule};
use glidefield_testing::boards::picture;
use glidefield_testing::files::pattern;
use glidefield_testing::process::eventually;

use super::{CellSet, after, any_rule, area, assert_refused, finish, next, scatter, solve, subsets, under};
use crate::drawing::{bounds_of, grown};
use crate::{Limits, Parent, Problem, Search, StillLife, unstable_cells};

fn parent(child: Pattern, generations: u32, margin: u32) -> Problem {
    Problem::Parent(Parent { child, generations, margin })
}

fn still_life(drawing: Pattern, margin: u32) -> Problem {
    Problem::StillLife(StillLife { drawing, margin })
}

#[test]
fn parents_are_those_that_brute_force_finds_and_come_smallest_first() {
    let mut random = fastrand::Rng::with_seed(1);
    let mut found = 0;
    for case in 0..48 {
        let rule = if case % 4 == 0 { TwoStateRule::CONWAY } else { any_rule(case / 2, true, &mut random) };
        let generations = 1 + case as u64 % 3;
        let child = after(&scatter(area(3, 2), &mut random), &rule, generations);
        let Some(bounds) = bounds_of(&child) else { continue };
        let fits = |margin: &u32| grown(bounds, (*margin).into()).points().count() <= 12;
        let Some(margin) = [1, 0].into_iter().find(fits) else { continue };
        let places: Vec<Point> = grown(bounds, margin.into()).points().collect();
        let expected: BTreeSet<CellSet> =
            subsets(&places).filter(|it| after(it, &rule, generations) == child).collect();
        let searched = solve(parent(under(rule, &child), generations as u32, margin), 0, 1 + case % 2);
        assert_eq!(searched.set(), expected, "case {case}");
        assert!(searched.shapes().is_sorted_by_key(CellSet::len));
        found += expected.len();
    }
    assert!(found > 100, "{found}");
}

#[test]
fn still_lifes_are_those_that_brute_force_finds_in_the_same_order_on_any_threads() {
    let mut random = fastrand::Rng::with_seed(2);
    let mut found = 0;
    for case in 0..48 {
        let rule = if case % 6 == 0 { TwoStateRule::CONWAY } else { any_rule(case, true, &mut random) };
        let kept = scatter(area(2, 2), &mut random);
        let free: Vec<Point> = grown(bounds_of(&kept).unwrap(), 1).points().filter(|it| !kept.contains(it)).collect();
        let expected: BTreeSet<CellSet> =
            subsets(&free).map(|added| &added | &kept).filter(|cells| next(cells, &rule) == *cells).collect();
        let [one, two] = [1, 2].map(|threads| solve(still_life(under(rule, &kept), 1), 0, threads));
        assert_eq!(one.set(), expected, "case {case}");
        assert!(one.shapes() == two.shapes() && one.shapes().is_sorted_by_key(CellSet::len));
        found += expected.len();
    }
    assert!(found > 30, "{found}");
}

#[test]
fn only_cells_in_state_2_are_free_and_the_strict_still_lifes_are_as_many_as_is_known() {
    let unknown = pattern(&format!("x=0,y=0,rule=LifeHistory\n{}!", "5B$".repeat(5)));
    let mut catalogue = Catalogue::new(TwoStateRule::CONWAY);
    let mut codes = BTreeSet::new();
    for shape in solve(still_life(unknown, 4), 0, 2).set() {
        assert!(!shape.is_empty() && shape.iter().all(|&cell| area(5, 5).contains(cell)));
        let mut cells = Vec::from_iter(shape);
        normalise(&mut cells);
        codes.extend(catalogue.study(&cells, 1).unwrap().apgcodes().cloned());
    }
    let count = |cells: u32| codes.iter().filter(|code| code.starts_with(&format!("xs{cells}_"))).count();
    assert_eq!([4, 5, 6, 7].map(count), [2, 1, 5, 4]);
    assert!(solve(still_life(pattern("x=0,y=0,rule=LifeHistory\n2A$AD!"), 4), 0, 1).set().is_empty());
}

#[test]
fn a_stopped_search_hands_over_what_it_was_holding() {
    let soup = scatter(area(14, 14), &mut fastrand::Rng::with_seed(3));
    let child = next(&soup, &TwoStateRule::CONWAY);
    let search = Search::start(parent(under(TwoStateRule::CONWAY, &child), 1, 2), Limits::default());
    eventually("a first parent", || search.progress().partial.is_some());
    search.stop();
    let searched = finish(&search).unwrap();
    assert!(!searched.summary.exhausted && searched.summary.found > 0);
    assert!(searched.shapes().is_sorted_by_key(CellSet::len));
    assert!(searched.shapes().iter().all(|parent| next(parent, &TwoStateRule::CONWAY) == child));

    let limits = Limits { time: Some(Duration::ZERO), ..Limits::default() };
    let summary = finish(&Search::start(parent(pattern("3o!"), 1, 2), limits)).unwrap().summary;
    assert!(summary.found == 0 && !summary.exhausted);
}

#[test]
fn unstable_cells_are_those_that_change() {
    assert_eq!(unstable_cells(&pattern("$3o3b2o$6b2o!")).unwrap(), picture(".o./o.o/.o."));
}

#[test]
fn what_does_not_suit_is_refused() {
    for (text, words) in [
        ("x=0,y=0,rule=/2/3\nA!", "two states"),
        ("x=0,y=0,rule=B3/S23:T20,20\no!", "plane"),
        ("x=0,y=0,rule=LifeHistory\nAF!", "boundary"),
        ("x=0,y=0\no100000$100000bo!", "too large"),
        ("#CXRLE Pos=9000000000000000000,0\nx=0,y=0\no!", "2^40"),
    ] {
        assert_refused(parent(pattern(text), 1, 2), words);
        assert_refused(still_life(pattern(text), 4), words);
    }
    assert_refused(parent(pattern("o!"), u32::MAX, 2), "too large");
    assert_refused(parent(pattern("o!"), 1, u32::MAX), "too large");
}

#[test]
fn an_empty_pattern_has_parents_and_completions_around_the_origin() {
    let populations = |problem| solve(problem, 2, 1).solutions.iter().map(|it| it.population()).collect::<Vec<_>>();
    assert_eq!(populations(parent(Pattern::default(), 1, 2)), [0, 1]);
    assert_eq!(populations(still_life(Pattern::default(), 1)), [4, 4]);
}
