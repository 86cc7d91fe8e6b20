//! Hexagonal rule notation: the arrangement of neighbours that each letter names.

use glidefield_model::TwoStateRule;

#[test]
fn hexagonal_letters_name_arrangements() {
    // North-west, north, east, south-east, south and west.
    let [a, b, c, d, e, _] = [256, 128, 8, 1, 2, 32];
    let examples = [a + b, a + c, b + e, c + d + e, a + b + e, a + c + e, b + c + d + e, a + c + d + e, a + b + d + e];
    let terms = ["2o", "2m", "2p", "3o", "3m", "3p", "4o", "4m", "4p"];
    for ((term, own), ways) in terms.into_iter().zip(examples).zip([6, 6, 3, 6, 12, 2, 6, 6, 3]) {
        let rule: TwoStateRule = format!("B{term}/SH").parse().unwrap();
        assert_eq!(examples.map(|index| rule.next(index)), examples.map(|index| index == own), "{term}");
        assert_eq!((0..512).filter(|&index| rule.next(index)).count(), 4 * ways, "{term}");
    }
    let counts = crate::program::run("run - --json -g 0,1,2,3,4", &[], "x = 3, y = 2, rule = B2o/S2m34H\n2o$b2o!");
    assert_eq!(counts.field("population"), "4 6 2 2 0");
}
