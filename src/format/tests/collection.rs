//! The archives in Golly's collection open, each with its rule and its cells of many states.

use glidefield_format::read_path;
use glidefield_testing::golly::installed;

#[test(Program("bgolly"))]
fn zips_of_gollys_collection_open() {
    for (zip, rule) in [
        ("Life/Miscellaneous/Calcyman-primer.zip", "Primer"),
        ("Other-Rules/factorize-84.zip", "Factorizor"),
        ("WireWorld/Langtons-ant.zip", "WireWorld"),
    ] {
        let pattern = read_path(&installed("Patterns").join(zip)).unwrap().pattern;
        assert!(pattern.setting.rule.to_string() == rule && pattern.body.cells().unwrap().has_states(), "{zip}");
    }
}
