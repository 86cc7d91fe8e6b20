//! Identifying patterns under range rules: triangles, speeds above c, and published periods and speeds.

use glidefield_engine::Options;
use glidefield_format::read_path;
use glidefield_model::*;
use glidefield_testing::boards::picture;
use glidefield_testing::golly::installed;
use glidefield_testing::rules::named;

use crate::{Identity, identify};

fn identity(pattern: &Pattern) -> Identity {
    identify(pattern, 2000, &Options::default(), &Default::default()).unwrap()
}

#[test]
fn triangles_keep_their_way_up_when_identified() {
    // A cell copies the one to its west, and so moves, but is the same way up only every other generation.
    let setting = |rule: &str| Setting { rule: named(rule), ..Setting::default() };
    let moves = identity(&Pattern::new(setting("R1,C0,S1,B1,NW000100000L"), picture("o")));
    assert_eq!(moves, Identity::Repeats { period: 2, displacement: Point::new(2, 0), apgcode: Some("xq2_1".into()) });
    // Even cells look up and odd ones down, so a cell is copied only if it is odd.
    let lone = |x| identity(&Pattern::new(setting("R1,C0,S1,B1,NW010000000L"), picture("o").translated(x, 0)));
    let upright = |x| identity(&Pattern::new(setting("R1,C0,S1,B1,NW010000000L"), picture("o/o").translated(x, 0)));
    assert_eq!((lone(0), upright(7)), (lone(2), upright(1)));
    assert_ne!(upright(0), upright(1));
}

#[test]
fn a_speed_can_be_a_multiple_of_c() {
    let setting = Setting { rule: named("R2,C0,S,B1,N@002000"), ..Setting::default() };
    assert_eq!(identity(&Pattern::new(setting, picture("o"))).speed().unwrap(), "2c orthogonal");
}

#[test(Program("bgolly"))]
fn published_patterns_keep_their_periods_and_speeds() {
    for (file, period, far) in [("Bosco.mcl", 166, 0), ("Butterfly.rle", 31, 9), ("Jitterbug.rle", 40, 4)] {
        let found = identity(&read_path(&installed("Patterns/Larger-than-Life").join(file)).unwrap().pattern);
        let (Identity::Repeats { period: its, displacement: Point { x, y }, .. }
        | Identity::Becomes { period: its, displacement: Point { x, y }, .. }) = found
        else {
            panic!("{file}: {found:?}")
        };
        assert_eq!((its, x.abs() + y.abs()), (period, far), "{file}");
    }
}
