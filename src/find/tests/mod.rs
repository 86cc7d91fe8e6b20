//! Each search against plain brute force, and against answers that are known.

mod background;
mod periodic;
mod placements;
mod sat;
mod ships;

use std::collections::BTreeSet;
use std::time::Duration;

use glidefield_model::{Cells, Pattern, Point, Rect, Setting, TwoStateRule};
use glidefield_testing::files::pattern;
use glidefield_testing::rules::{FAMILIES, random_rule};
use rustc_hash::FxHashMap;

use crate::{FindError, Limits, News, Problem, Search, Solution, Summary};

type CellSet = BTreeSet<Point>;

/// All that a search has given.
struct Searched {
    solutions: Vec<Solution>,
    summary: Summary,
}

impl Searched {
    fn shapes(&self) -> Vec<CellSet> {
        self.solutions.iter().map(|solution| solution.pattern.body.cells().unwrap().iter().collect()).collect()
    }

    /// The shapes, which must be all that there are, and all different.
    #[track_caller]
    fn set(&self) -> BTreeSet<CellSet> {
        let set = BTreeSet::from_iter(self.shapes());
        assert!(self.summary.exhausted && self.summary.found == set.len() as u64, "{:?}", self.summary);
        set
    }
}

fn finish(search: &Search) -> Result<Searched, FindError> {
    let mut solutions = Vec::new();
    loop {
        match search.news(Duration::from_secs(1)) {
            Some(News::Found(solution)) => solutions.push(*solution),
            Some(News::Ended(summary)) => return Ok(Searched { solutions, summary: summary? }),
            None => {}
        }
    }
}

/// The first `limit` solutions, or all if that is 0.
fn solve(problem: Problem, limit: u64, threads: usize) -> Searched {
    finish(&Search::start(problem, Limits { solutions: limit, time: None, threads: Some(threads) })).unwrap()
}

#[track_caller]
fn assert_refused(problem: Problem, words: &str) {
    let error = finish(&Search::start(problem, Limits::default())).err().expect(words).to_string();
    assert!(error.contains(words), "{error}");
}

fn under(rule: TwoStateRule, cells: &CellSet) -> Pattern {
    Pattern::new(Setting { rule: rule.into(), ..Setting::default() }, cells.iter().copied().collect::<Cells>())
}

/// The next generation, by the definition.
fn next(cells: &CellSet, rule: &TwoStateRule) -> CellSet {
    let mut indices = FxHashMap::default();
    for cell in cells {
        for bit in 0..9 {
            *indices.entry(cell.offset(bit % 3 - 1, bit / 3 - 1)).or_insert(0) += 1 << bit;
        }
    }
    indices.into_iter().filter(|&(_, index)| rule.next(index)).map(|(cell, _)| cell).collect()
}

fn after(cells: &CellSet, rule: &TwoStateRule, generations: u64) -> CellSet {
    (0..generations).fold(cells.clone(), |cells, _| next(&cells, rule))
}

fn shape(text: &str) -> CellSet {
    pattern(text).body.cells().unwrap().iter().collect()
}

fn moved(cells: &CellSet, by: Point) -> CellSet {
    cells.iter().map(|cell| cell.offset(by.x, by.y)).collect()
}

fn normalised(cells: &CellSet) -> CellSet {
    moved(cells, crate::drawing::bounds_of(cells).map_or(Point::default(), |bounds| bounds.min.opposite()))
}

fn area(width: u64, height: u64) -> Rect {
    Rect::sized(Point::default(), width, height).unwrap()
}

/// Every subset of `places`.
fn subsets(places: &[Point]) -> impl Iterator<Item = CellSet> {
    (0..1u32 << places.len()).map(|bits| glidefield_model::ones(bits.into()).map(|at| places[at]).collect())
}

/// A random rule of any family, without B0. If it `is_calm`, it has no birth on one neighbour either.
fn any_rule(case: usize, is_calm: bool, random: &mut fastrand::Rng) -> TwoStateRule {
    let rule: TwoStateRule = random_rule(case % FAMILIES, random).parse().unwrap();
    let is_barred = |index: usize| index == 0 || (is_calm && index.count_ones() == 1 && index != TwoStateRule::CENTRE);
    TwoStateRule::from_fn(|index| !is_barred(index) && rule.next(index))
}

/// Some of the cells of `area`, with its first among them.
fn scatter(area: Rect, random: &mut fastrand::Rng) -> CellSet {
    area.points().filter(|_| random.bool()).chain([area.min]).collect()
}
