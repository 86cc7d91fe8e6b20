//! Oscillators and spaceships.

use std::collections::BTreeSet;
use std::time::Duration;

use glidefield_model::{Pattern, Point, Rect, Rule, TwoStateRule};
use glidefield_testing::files::pattern;
use glidefield_testing::process::eventually;

use super::{CellSet, any_rule, area, assert_refused, moved, next, normalised, solve, subsets, under};
use crate::drawing::shape_code;
use crate::{Limits, News, Periodic, Problem, Search};

pub(super) fn wanted(
    known: Pattern,
    [width, height]: [u32; 2],
    period: u32,
    [x, y]: [i64; 2],
    symmetry: &str,
) -> Problem {
    let symmetry = symmetry.parse().unwrap();
    Problem::Periodic(Periodic { known, corner: None, width, height, period, displacement: Point::new(x, y), symmetry })
}

/// The periodic `problem`, with its box fixed at the origin.
pub(super) fn at_origin(mut problem: Problem) -> Problem {
    if let Problem::Periodic(periodic) = &mut problem {
        periodic.corner = Some(Point::default());
    }
    problem
}

/// The phases of `cells`, with how far they move, if they come back within four generations and stay in `area`.
fn cycle(cells: &CellSet, rule: &TwoStateRule, area: &Rect) -> Option<(Vec<CellSet>, Point)> {
    let mut phases = vec![cells.clone()];
    while phases.len() <= 4 {
        let later = next(phases.last()?, rule);
        let shift = later.first()?.counted_from(*cells.first()?);
        if later == moved(cells, shift) {
            return Some((phases, shift));
        }
        if !later.iter().all(|&cell| area.contains(cell)) {
            return None;
        }
        phases.push(later);
    }
    None
}

fn code(phases: &[CellSet], rule: &TwoStateRule) -> String {
    let phases: Vec<Vec<Point>> = phases.iter().map(|phase| phase.iter().copied().collect()).collect();
    shape_code(&phases, &Rule::from(*rule).symmetries())
}

/// Whether `cells` have the symmetry called `name`, wherever they are.
fn has(cells: &CellSet, name: &str) -> bool {
    let keeps = |image: fn(&Point) -> Point| normalised(&cells.iter().map(image).collect()) == normalised(cells);
    let last = crate::drawing::bounds_of(&normalised(cells)).unwrap().max;
    match name {
        "C1" => true,
        "D2_+1" => {
            (keeps(|it| Point::new(-it.x, it.y)) && last.x % 2 == 0)
                || (keeps(|it| Point::new(it.x, -it.y)) && last.y % 2 == 0)
        }
        "D2|" => keeps(|it| Point::new(-it.x, it.y)),
        "C2" => keeps(|it| Point::new(-it.x, -it.y)),
        "D2_x" => keeps(|it| Point::new(it.y, it.x)) || keeps(|it| Point::new(-it.y, -it.x)),
        _ => keeps(|it| Point::new(-it.x, -it.y)) && last.x % 2 == 1 && last.y % 2 == 1,
    }
}

#[test]
fn objects_are_those_that_brute_force_finds() {
    let mut random = fastrand::Rng::with_seed(4);
    let named = ["B3/S23", "B2/S", "B2a3/S1e2", "B2ac3i/S1c2a", "B2/S34H", "B2e3/S12"].map(|it| it.parse().unwrap());
    let mut ships = 0;
    let mut symmetric = 0;
    for case in 0..40 {
        let rule = named.get(case / 2).copied().unwrap_or_else(|| any_rule(case, true, &mut random));
        let size = if case % 2 == 0 { [4, 3] } else { [3, 4] };
        let area = area(size[0].into(), size[1].into());
        let places: Vec<Point> = area.points().collect();
        let cycles: Vec<_> = subsets(&places).filter_map(|cells| cycle(&cells, &rule, &area)).collect();
        let mut motions: BTreeSet<_> = cycles.iter().map(|(phases, shift)| (phases.len(), *shift)).collect();
        motions.extend([(2, Point::default()), (4, Point::default()), (4, Point::new(0, -2))]);
        for (period, shift) in motions {
            let own = || cycles.iter().filter(|it| it.0.len() == period && it.1 == shift).map(|(phases, _)| phases);
            let problem =
                |known: &CellSet, name| wanted(under(rule, known), size, period as u32, [shift.x, shift.y], name);
            for name in ["C1", "D2_+1", "D2_x", "C2_4", "D2|", "C2"] {
                if name != "C1" && !(rule.is_isotropic() && shift == Point::default()) {
                    continue;
                }
                // A symmetric object must keep its axis or centre, as an oscillator's phases do.
                let expected: BTreeSet<_> = own().filter(|it| has(&it[0], name)).map(|it| code(it, &rule)).collect();
                let found = solve(problem(&CellSet::new(), name), 0, 1 + case % 2).set();
                let codes: BTreeSet<_> =
                    found.iter().map(|it| code(&cycle(it, &rule, &area).unwrap().0, &rule)).collect();
                assert!(codes == expected && found.len() == codes.len(), "case {case}: {period}, {shift:?}, {name}");
                ships += if shift == Point::default() { 0 } else { found.len() };
                symmetric += if name == "C1" { 0 } else { found.len() };
            }
            let known = CellSet::from([Point::new(1, 1)]);
            let expected: BTreeSet<_> = own().map(|it| it[0].clone()).filter(|it| it.is_superset(&known)).collect();
            assert_eq!(
                solve(at_origin(problem(&known, "C1")), 0, 2).set(),
                expected,
                "case {case}: {period}, {shift:?}"
            );
            // A box that slides takes a search for each of its places, so fewer cases are tried.
            if case >= 10 {
                continue;
            }
            let mut slid = BTreeSet::new();
            for phases in own() {
                slid.extend(phases[0].iter().map(|&cell| moved(&phases[0], Point::new(1, 1).counted_from(cell))));
            }
            assert_eq!(solve(problem(&known, "C1"), 0, 2).set(), slid, "case {case}: {period}, {shift:?}");
        }
    }
    assert!(ships > 20 && symmetric > 20, "{ships}, {symmetric}");
}

#[test]
fn the_known_answers_are_given() {
    let populations = |size, period, shift, symmetry| {
        let searched = solve(wanted(Pattern::default(), size, period, shift, symmetry), 1, 2);
        assert_eq!(searched.summary.exhausted, searched.solutions.is_empty());
        searched.solutions.iter().map(|it| it.population()).collect::<Vec<_>>()
    };
    assert_eq!(populations([5, 5], 3, [0, 0], "C1"), [0; 0]);
    assert_eq!(populations([10, 10], 3, [0, 1], "C1"), [0; 0]);
    assert_eq!(populations([16, 5], 3, [0, 1], "C1"), [25]);
    assert_eq!(populations([31, 8], 2, [0, -1], "C1").len(), 1);
    assert_eq!(populations([4, 4], 4, [-1, 1], "C1"), [5]);
    assert_eq!(populations([14, 15], 5, [2, 0], "D2_+1"), [44]);
}

#[test]
fn the_order_is_the_same_on_any_threads() {
    let [one, two] = [1, 2].map(|threads| solve(wanted(Pattern::default(), [7, 7], 2, [0, 0], "C1"), 200, threads));
    assert!(one.shapes().len() == 200 && one.shapes() == two.shapes());
}

#[test]
fn under_history_only_cells_in_state_2_are_free() {
    let painted = pattern("#CXRLE Pos=-40,7\nx=0,y=0,rule=LifeHistory\n.B$.A$.B!");
    let found = solve(wanted(painted, [3, 3], 2, [0, 0], "C1"), 0, 1);
    // The box starts at the painted cells' corner, where a blinker's other phase would not fit.
    assert!(found.set().is_empty());
    let painted = pattern("x=0,y=0,rule=LifeHistory\n.B$.A$.B!");
    let blinker = (0..3).map(|y| Point::new(1, y)).collect();
    assert_eq!(solve(wanted(painted, [3, 3], 2, [0, 0], "C1"), 0, 1).set(), BTreeSet::from([blinker]));
}

#[test]
fn what_makes_no_sense_is_refused() {
    let conway = Pattern::default;
    assert_refused(wanted(conway(), [u32::MAX, u32::MAX], u32::MAX, [0, 0], "C1"), "too large");
    assert_refused(wanted(conway(), [5, 5], 2, [3, 0], "C1"), "more than a cell");
    assert_refused(wanted(conway(), [5, 5], 4, [2, 0], "D2|"), "along its path");
    assert_refused(wanted(pattern("x=0,y=0,rule=B2/S34H\n!"), [5, 5], 2, [0, 0], "D2|"), "does not keep");
    assert_refused(wanted(pattern("9o!"), [5, 5], 2, [0, 0], "C1"), "do not fit");
    assert_refused(at_origin(wanted(pattern("o!"), [5, 6], 2, [0, 0], "C4")), "no centre");
}

#[test]
fn small_objects_come_first_wherever_the_box_and_its_centre_are() {
    let first = |problem| solve(problem, 1, 2).solutions[0].population();
    assert_eq!(first(wanted(Pattern::default(), [12, 12], 4, [1, 1], "C1")), 5);
    assert_eq!(first(wanted(Pattern::default(), [64, 64], 1, [0, 0], "C1")), 4);
    assert_eq!(first(wanted(Pattern::default(), [7, 7], 2, [0, 0], "C1")), 3);
    assert_eq!(first(wanted(Pattern::default(), [4, 4], 2, [0, 0], "D2|")), 3);
    assert_eq!(first(wanted(pattern("3o!"), [5, 5], 2, [0, 0], "C1")), 3);
    assert_eq!(first(wanted(pattern("3o!"), [4, 4], 2, [0, 0], "D4+")), 3);
}

#[test]
fn painted_cells_give_every_solution_and_a_blank_box_each_object_once() {
    let count = |known: &Pattern, size| solve(wanted(known.clone(), size, 1, [0, 0], "C1"), 0, 2).set().len();
    let unknown = pattern("x=0,y=0,rule=LifeHistory\n4B$4B$4B$4B!");
    assert_eq!([count(&unknown, [4, 4]), count(&unknown, [5, 4]), count(&Pattern::default(), [4, 4])], [82, 82, 13]);
}

#[test]
fn a_search_of_a_long_period_can_be_stopped() {
    let search = Search::start(wanted(Pattern::default(), [4, 4], 16_384, [0, 0], "C1"), Limits::default());
    eventually("the first turn", || search.progress().tried > 0);
    search.stop();
    let has_ended = || matches!(search.news(Duration::ZERO), Some(News::Ended(Ok(summary))) if !summary.exhausted);
    eventually("the end", has_ended);
}
