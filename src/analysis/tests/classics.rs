//! Each classic in the pattern library does what its comment says.

use glidefield_assets::CLASSICS;
use glidefield_engine::{self as engine, Cancel, EngineKind, Options};
use glidefield_model::{Cells, Paint, Pattern};
use glidefield_testing::boards::{cells_of, evolved, shape};
use glidefield_testing::files::{pattern, repository};

use crate::{Identity, identify};

fn populations<const N: usize>(pattern: &Pattern, stride: u32) -> [i64; N] {
    let mut engine = engine::open(pattern, &Options::on(EngineKind::Simd)).unwrap();
    std::array::from_fn(|_| {
        engine::advance_by(&mut *engine, stride).unwrap();
        engine.differing().unwrap().try_into().unwrap()
    })
}

/// The period of a pattern that repeats, and how far it then moves along each axis, the lesser first.
fn orbit(pattern: &Pattern) -> (i64, [i64; 2]) {
    let first = cells_of(pattern);
    let moved = |later: &Cells| later.bounds().unwrap().min.counted_from(first.bounds().unwrap().min);
    let repeats = |(period, later): &(i64, Cells)| {
        shape(later) == shape(&first) && pattern.setting.rule.repeats_after(moved(later), period % 2 == 1)
    };
    let mut board = engine::Board::new(pattern, EngineKind::Reference).unwrap();
    let next = |period| {
        board.advance(1u32).unwrap();
        (period, cells_of(&board.pattern().unwrap()))
    };
    let (period, last) = (1..200).map(next).find(repeats).unwrap();
    let [dx, dy] = [moved(&last).x.abs(), moved(&last).y.abs()];
    (period, [dx.min(dy), dx.max(dy)])
}

fn behaves_as_stated(pattern: &Pattern, claim: &str) -> bool {
    let numbers: Vec<i64> = claim.split([' ', '.']).filter_map(|word| word.parse().ok()).collect();
    let identity = || identify(pattern, 30_000, &Default::default(), &Cancel::default()).unwrap();
    match (claim.split(' ').next().unwrap(), &numbers[..]) {
        ("Still", &[count]) => orbit(pattern) == (1, [0, 0]) && pattern.body.count() == (count as u64).into(),
        ("Oscillator", &[period]) => orbit(pattern) == (period, [0, 0]),
        ("Spaceship", &[period, far]) => {
            orbit(pattern) == (period, [if claim.contains("diagonally") { far } else { 0 }, far])
        }
        ("Gun", &[period]) => {
            populations::<6>(pattern, period as u32).windows(2).skip(1).all(|pair| pair[1] - pair[0] == 5)
        }
        ("Dies", &[generation]) => identity() == Identity::Dies { lifespan: generation as u64 },
        ("Methuselah" | "Collision", &[generation, count]) => {
            matches!(identity(), Identity::Settles { lifespan, population, .. } if [lifespan, population] == [generation as u64, count as u64])
        }
        ("Grows", []) => populations::<5>(pattern, 2000).windows(2).all(|pair| pair[1] > pair[0] + 100),
        ("Spreads", &[count, generations]) => populations(pattern, generations as u32) == [count],
        ("Circuit", &[period]) => {
            orbit(&Pattern { body: evolved(pattern, 60).into(), ..pattern.clone() }) == (period, [0, 0])
        }
        ("Becomes", &[generations]) => {
            let mut both = Cells::new();
            [-2, 2].into_iter().for_each(|shift| both.paint(&cells_of(pattern).translated(shift, shift), Paint::Set));
            evolved(pattern, generations as u32) == both
        }
        _ => false,
    }
}

#[test]
fn each_classic_names_its_discoverer_and_behaves_as_stated() {
    let credited =
        CLASSICS.iter().filter(|text| text.lines().any(|line| line.starts_with("#O ") && !line.contains("unknown")));
    assert!(credited.count() >= 30);
    assert_eq!(CLASSICS.len(), std::fs::read_dir(repository().join("assets/patterns")).unwrap().count());
    for text in CLASSICS {
        let claim = text.lines().find_map(|line| line.strip_prefix("#C ")).unwrap();
        assert!(behaves_as_stated(&pattern(text), claim), "{text}");
    }
}
