//! HashLife's shortcut for streams of gliders gives the cells that stepping them would.

use fastrand::Rng;
use glidefield_model::*;
use glidefield_testing::boards::{picture, shape};
use glidefield_testing::files::data;

use super::conformance::{GLIDER, Twins, cells_of, step_in_pauses, threaded};
use crate as engine;
use crate::{Edit, EngineKind, Options, advance_by};

/// `count` gliders at uneven spacing, in one lane of the falling diagonal that starts `across` cells east of the
/// origin.
pub(crate) fn tape(across: i64, goes_north: bool, count: usize, rng: &mut Rng) -> Cells {
    let glider = Pattern::new(Setting::default(), picture(GLIDER));
    let phases = [0, 1, 2, 3].map(|phase: u32| {
        let mut engine = engine::open(&glider, &Options::on(EngineKind::Reference)).unwrap();
        advance_by(engine.as_mut(), phase).unwrap();
        cells_of(engine.as_mut())
    });
    let sign = if goes_north { -1 } else { 1 };
    let mut cells = Cells::new();
    let mut along = 0;
    for _ in 0..count {
        along += rng.i64(8..120);
        for cell in phases[rng.usize(..4)].iter() {
            cells.insert(Point::new(across + along + sign * cell.x, along + sign * cell.y));
        }
    }
    cells
}

fn eager(mut paths: Vec<Options>) -> Vec<Options> {
    for options in &mut paths {
        options.tuning.eager_streams = true;
    }
    paths
}

/// The gaps between lanes run from a collision, through a near miss, to far apart.
#[test]
fn tapes_match_the_reference_on_any_number_of_threads() {
    let mut paths = eager(threaded(EngineKind::HashLife));
    paths.push(Options { memory: Some(1 << 20), ..paths[0].clone() });
    for (case, gap) in [4, 7, 9, 12, 19, 21, 23, 40, 65, 300].into_iter().enumerate() {
        let mut rng = Rng::with_seed(case as u64);
        let mut cells = tape(0, case % 4 < 2, 16, &mut rng);
        cells.paint(&tape(gap, case % 4 >= 2, 16, &mut rng), Paint::Set);
        cells.paint(&tape(-60, false, 8, &mut rng), Paint::Set);
        let mirror = if case % 2 == 0 { 1 } else { -1 };
        let cells = cells.iter().map(|cell| Point::new(mirror * cell.x, cell.y)).collect();
        let rule = if case % 3 == 2 { "B36/S23" } else { "B3/S23" };
        let mut twins = Twins::new(&paths, rule.parse::<Rule>().unwrap(), Topology::Plane, cells);
        twins.each(|engine| step_in_pauses(engine, 1024 + 3));
        // A block in the way of the third tape, and then a rule under which gliders fall apart.
        let origin = Point::new(mirror * 740, 800).into();
        twins.edit(Edit::Paint { origin, cells: picture("oo/oo"), paint: Paint::Set });
        twins.run(&[512]);
        twins.each(|engine| engine.set_rule("B3/S2".parse().unwrap()).unwrap());
        twins.run(&[256]);
    }
}

/// Steps this long move whole squares of several levels. They are too long for the reference, so `simd` stands in.
#[test]
fn long_tapes_match_brute_force() {
    let mut rng = Rng::with_seed(1);
    let mut cells = tape(0, false, 150, &mut rng);
    cells.paint(&tape(30, true, 150, &mut rng), Paint::Set);
    cells.paint(&tape(-200, true, 150, &mut rng), Paint::Set);
    cells.paint(&picture("oo/oo").translated(-1000, -800), Paint::Set);
    let pattern = Pattern::new(Setting::default(), cells);
    let after = |options: &Options| {
        let mut engine = engine::open(&pattern, options).unwrap();
        advance_by(&mut *engine, 1u32 << 13).unwrap();
        cells_of(&mut *engine)
    };
    let wanted = after(&Options::on(EngineKind::Simd));
    for options in eager(threaded(EngineKind::HashLife)) {
        assert!(after(&options) == wanted, "{:?}", options.tuning);
    }
}

#[test(Data)]
fn a_demonoid_comes_back_after_its_period() {
    let pattern = glidefield_format::read_path(&data().join("giants/0hd-demonoid-p438852.mc.gz")).unwrap().pattern;
    let mut engine = engine::open(&pattern, &Options::default()).unwrap();
    let before = cells_of(&mut *engine);
    advance_by(&mut *engine, 438_852u32).unwrap();
    let after = cells_of(&mut *engine);
    assert!(after != before && shape(&after) == shape(&before));
}
