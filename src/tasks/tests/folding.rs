//! The parts of the folding puzzle: folding dots along a line, and reading the letters that they spell.

use glidefield_format::Fold;
use glidefield_model::{Cells, Point};
use glidefield_testing::files::data;

use crate::{fold, read_letters};

#[test(Data)]
fn all_18_letters_are_read() {
    let shapes = std::fs::read_to_string(data().join("letters.txt")).unwrap();
    let mut dots = Cells::new();
    for (place, shape) in (0..).zip(shapes.lines().collect::<Vec<_>>().chunks(7)) {
        for (y, row) in (0..).zip(&shape[1..]) {
            row.match_indices('#').for_each(|(x, _)| dots.insert(Point::new(5 * place + x as i64, y)));
        }
    }
    assert_eq!(read_letters(&dots).as_deref(), Some("ABCEFGHIJKLOPRSUYZ"));
    dots.remove(Point::new(5, 0));
    assert_eq!(read_letters(&dots).as_deref(), Some("A?CEFGHIJKLOPRSUYZ"));
}

#[test]
fn folding_matches_its_definition() {
    let mut rng = fastrand::Rng::with_seed(13);
    for centre in [0, 1 << 40, i64::MAX - 200, i64::MIN + 700].repeat(20) {
        let mut near = || centre + rng.i64(-200..=200);
        let dots: Cells = (0..300).map(|_| Point::new(near(), near())).collect();
        let step = Fold { x: Some(near()).filter(|x| x % 3 != 0), y: Some(near()).filter(|y| y % 3 != 0) };
        let land = |at: i64, line: Option<i64>| line.filter(|&line| at > line).map_or(at, |line| line - (at - line));
        let expected: Cells = dots.iter().map(|dot| Point::new(land(dot.x, step.x), land(dot.y, step.y))).collect();
        assert_eq!(fold(&dots, step), Ok(expected), "{step}");
    }
}
